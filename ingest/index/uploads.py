"""The service's side of receiving a checkout's blobs, trees and commits."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from cachetools import FIFOCache

from graph.collector import collector_paused
from graph.errors import BadInput
from graph.model.index import BlameUpload, BlobUpload, CommitUpload, Plan, PlanRequest, SourceRequest, Stored
from graph.model.sources import MAX_PACK_BYTES, BlobRecord, CommitRecord, Pack, TreeEntry
from graph.store.blobs import Blobs, blob_key
from graph.store.erasures import Erasure, known_erasures, scrubbed, scrubbed_json, secrets_in
from graph.store.store import Store
from ingest.code.languages import language_of
from ingest.code.model import FileParse
from ingest.code.packs import checked_parse, parse_in
from ingest.index.code_facts import TreeFile
from ingest.versions import PARSE_FORMAT

_BYTES_KEPT = 400_000_000
# A decoded parse takes about this many times the bytes of an encoded one.
_PARSE_GROWTH = 4


class Received(NamedTuple):
    pack: bytes
    parse: FileParse | None
    size: int

    @classmethod
    def of(cls, pack: Pack) -> "Received":
        return cls(pack.encode(), parse_in(pack), 0)


class Packs:
    """The store's packs. One that was just uploaded stays in memory until its Step is written, and is not read back."""

    def __init__(self, blobs: Blobs, *, held: Mapping[str, Received] | None = None) -> None:
        """`held` are packs that the store does not have, and is not to get."""
        self._held = held or {}
        self._blobs = blobs
        self._lock = threading.Lock()
        self._received: FIFOCache[str, Received] = FIFOCache(_BYTES_KEPT, lambda each: each.size)

    def add(self, repo: str, records: Iterable[tuple[str, BlobRecord]], erasures: Sequence[Erasure]) -> int:
        packs = {}
        with collector_paused(lasting=True):
            for key, record in records:
                received = checked_pack(record, erasures)
                packs[key] = received.pack
                if received.size <= _BYTES_KEPT:
                    with self._lock:
                        self._received[key] = received
        self._blobs.add(repo, packs)
        return len(packs)

    def get(self, keys: Iterable[str]) -> Iterator[tuple[str, Pack]]:
        received, others = self._split(keys)
        yield from ((key, Pack.decode(each.pack)) for key, each in received.items())
        yield from self._blobs.packs(others)

    def parses(self, keys: Iterable[str]) -> dict[str, FileParse | None]:
        received, others = self._split(keys)
        stored = {key: parse_in(pack) for key, pack in self._blobs.packs(others)}
        return stored | {key: each.parse for key, each in received.items()}

    def release(self, keys: Iterable[str] | None = None) -> None:
        """Drops these uploads from memory, or all of them if no keys are given."""
        with self._lock:
            for key in list(self._received) if keys is None else keys:
                self._received.pop(key, None)

    def _split(self, keys: Iterable[str]) -> tuple[dict[str, Received], set[str]]:
        wanted = set(keys)
        with self._lock:
            received = {key: each for key in wanted if (each := self._held.get(key) or self._received.get(key))}
        return received, wanted - received.keys()


def plan(store: Store, request: PlanRequest, bases: Sequence[str]) -> Plan:
    """Tells a checkout which of its files and commits the service lacks."""
    files = files_of(request, request.tree)
    missing = store.blobs.missing({file.blob for file in files.values() if file.blob})
    known = store.commits.known(request.repo) if request.commits else {}
    present = [sha for sha in request.commits if sha in known]
    return Plan(
        paths=[path for path, file in files.items() if file.blob in missing],
        commits=[sha for sha in request.commits if sha not in known],
        outdated_commits=[sha for sha in present if known[sha].reader != request.reader],
        partial_commits=[sha for sha in present if known[sha].partial],
        bases=list(bases),
    )


def add_blobs(store: Store, packs: Packs, upload: BlobUpload) -> Stored:
    _check_format(upload)
    key = partial(blob_key, upload.repo, reader=upload.reader)
    records = ((key(sha=each.sha, language=each.language), each) for each in upload.blobs)
    return Stored(count=packs.add(upload.repo, records, known_erasures(store.database)))


def add_commits(store: Store, upload: CommitUpload) -> Stored:
    _check_format(upload)
    erasures = known_erasures(store.database)
    records = []
    for record in upload.commits:
        for secret in secrets_in(f"{record.message}\n{record.author}", erasures):
            record = CommitRecord.model_validate_json(scrubbed_json(record.model_dump_json(), secret))
        records.append(record)
    store.commits.add(upload.repo, records, reader=upload.reader)
    return Stored(count=len(upload.commits))


def add_blames(store: Store, upload: BlameUpload) -> Stored:
    _check_format(upload)
    known = store.commits.known(upload.repo)
    if unknown := [each.sha for each in upload.blames if each.sha not in known]:
        raise BadInput(f"commit {unknown[0]} was not sent to /v1/index/commits first")
    store.commits.add_blames(upload.repo, upload.blames, reader=upload.reader)
    return Stored(count=len(upload.blames))


def files_of(request: SourceRequest, entries: Iterable[TreeEntry]) -> Mapping[str, TreeFile]:
    _check_format(request)
    return {
        entry.path: TreeFile(None, entry.skip)
        if entry.skip
        else TreeFile(blob_key(request.repo, reader=request.reader, sha=entry.sha, language=language_of(entry.path)))
        for entry in entries
    }


def checked_pack(record: BlobRecord, erasures: Sequence[Erasure]) -> Received:
    try:
        pack = Pack.decode(data := record.pack, most_bytes=MAX_PACK_BYTES)
        parse = checked_parse(pack)
    except ValueError as error:
        raise BadInput(f"the pack of blob {record.sha} is malformed: {error}") from error
    for secret in secrets_in(pack.text, erasures):
        pack = pack.cleaned(scrubbed(pack.text, secret), partial(scrubbed, secret=secret))
        data, parse = pack.encode(), parse_in(pack)
    return Received(data, parse, len(data) + _PARSE_GROWTH * len(pack.parse))


def _check_format(request: SourceRequest) -> None:
    if request.parse_format != PARSE_FORMAT:
        raise BadInput(
            f"the command sends parse format {request.parse_format} and the service reads format {PARSE_FORMAT}; "
            "install the same release of Lorebase on both"
        )
