"""Reading the content of a tree's files."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graph.errors import BadInput
from graph.model.sources import BlobRecord, Pack, TreeEntry
from ingest.code.languages import language_of
from ingest.git.checkout import Checkout
from ingest.git.content import TOO_LARGE, is_too_large, packed
from ingest.git.objects import ObjectStore
from ingest.git.workers import Blob, records_in_parallel, usable_cores

# Starting a worker costs about as much as parsing this much source.
SOURCE_BYTES_PER_WORKER = 400_000
# Text that is only decoded and redacted costs a fraction of source.
_PLAIN_TEXT_COST = 0.1


class MissingBlob(NamedTuple):
    """A blob that this clone lacks. A fuller clone can still supply it."""

    sha: str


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
            yield from records_in_parallel(blobs, workers=min(worth_starting, usable_cores()))
        else:
            yield from (blob.record(packed(blob.data, blob.language)) for blob in blobs)


def _load(objects: ObjectStore, sha: str, language: str | None) -> Blob:
    data = objects.read(sha)
    if data is None:
        raise BadInput(f"Blob {sha} vanished while it was being read. Check the repository with `git fsck`.")
    return Blob(sha, language, data)
