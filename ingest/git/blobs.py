"""Reading the content of a tree's files."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from more_itertools import constrained_batches

from graph.errors import BadInput
from graph.model.sources import BlobRecord, Pack, TreeEntry
from graph.workers import Worker, WorkerDied, in_parallel, usable_cores
from ingest.code.languages import language_of
from ingest.git.checkout import Checkout
from ingest.git.content import PARSER_CRASHED, TOO_LARGE, is_too_large, packed
from ingest.git.objects import ObjectStore

# Starting a worker costs about as much as parsing this much source.
SOURCE_BYTES_PER_WORKER = 400_000
# Text that is only decoded and redacted costs a fraction of source.
_PLAIN_TEXT_COST = 0.1
_BATCH_BYTES, _BATCH_BLOBS = 256 * 1024, 64


class MissingBlob(NamedTuple):
    """A blob that this clone lacks. A fuller clone can still supply it."""

    sha: str


class _Blob(NamedTuple):
    sha: str
    language: str | None
    data: bytes

    def record(self, pack: bytes) -> BlobRecord:
        return BlobRecord(sha=self.sha, language=self.language, pack=pack)

    def read(self) -> BlobRecord:
        return self.record(packed(self.data, self.language))


def read_blobs(checkout: Checkout, entries: Sequence[TreeEntry]) -> Iterator[BlobRecord | MissingBlob]:
    """One result for each distinct hash and language, in any order. Entries that carry a skip have none."""
    wanted = dict.fromkeys((entry.sha, language_of(entry.path)) for entry in entries if not entry.skip)
    readable, work = [], 0.0
    with checkout.objects() as objects:
        for (sha, language), info in zip(wanted, objects.infos([sha for sha, _ in wanted]), strict=True):
            if info is None:
                yield MissingBlob(sha)
            elif is_too_large(info.size):
                yield BlobRecord(sha=sha, language=language, pack=Pack(skip=TOO_LARGE).encode())
            else:
                readable.append((sha, language))
                work += info.size * (1 if language else _PLAIN_TEXT_COST)
        blobs = (_load(objects, sha, language) for sha, language in readable)
        worth_starting = min(int(work // SOURCE_BYTES_PER_WORKER), len(readable))
        if worth_starting > 1:
            batches = constrained_batches(blobs, _BATCH_BYTES, _BATCH_BLOBS, lambda each: len(each.data), strict=False)
            yield from in_parallel(_read_in_worker, batches, workers=min(worth_starting, usable_cores()))
        else:
            yield from map(_Blob.read, blobs)


def _read_all(batch: Sequence[_Blob]) -> list[BlobRecord]:
    return [each.read() for each in batch]


def _read_in_worker(worker: Worker, batch: Sequence[_Blob]) -> list[BlobRecord]:
    """If the worker dies, the batch is tried blob by blob to find the one at fault."""
    try:
        return worker.call(_read_all, batch)
    except WorkerDied:
        if len(batch) == 1:
            return [batch[0].record(Pack(skip=PARSER_CRASHED).encode())]
        return [record for each in batch for record in _read_in_worker(worker, [each])]


def _load(objects: ObjectStore, sha: str, language: str | None) -> _Blob:
    data = objects.read(sha)
    if data is None:
        raise BadInput(f"Blob {sha} vanished while it was being read. Check the repository with `git fsck`.")
    return _Blob(sha, language, data)
