"""The service's side of receiving a checkout's blobs and commits."""

from collections.abc import Sequence

from graph.errors import BadInput
from graph.store.blobs import Blob, blob_key
from graph.store.erasures import Erasure, known_erasures, scrubbed, scrubbed_json, secrets_in
from graph.store.store import Store
from graph.wire.index import (
    BlameUpload,
    BlobUpload,
    CommitUpload,
    IndexRequest,
    Plan,
    PlanRequest,
    SourceRequest,
    Stored,
)
from graph.wire.sources import BlobRecord, CommitRecord
from ingest.code.languages import language_of
from ingest.publish.code_facts import TreeFile
from ingest.publish.workspace import decoded_parse
from ingest.versions import PARSE_FORMAT


def plan(store: Store, request: PlanRequest) -> Plan:
    tree = tree_of(request)
    missing = store.blobs.missing({file.blob for file in tree.values() if file.blob})
    known = store.commits.known(request.repo)
    present = [sha for sha in request.commits if sha in known]
    return Plan(
        paths=[path for path, file in tree.items() if file.blob in missing],
        commits=[sha for sha in request.commits if sha not in known],
        outdated_commits=[sha for sha in present if known[sha].reader != request.reader],
        partial_commits=[sha for sha in present if known[sha].partial],
    )


def add_blobs(store: Store, upload: BlobUpload) -> Stored:
    _check_format(upload)
    erasures = known_erasures(store.database)
    blobs = {
        blob_key(upload.repo, reader=upload.reader, sha=record.sha, language=record.language): (
            _blob(record),
            record.parse,
        )
        for record in (_without_erased(each, erasures) for each in upload.blobs)
    }
    store.blobs.add(upload.repo, blobs)
    return Stored(count=len(blobs))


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


def tree_of(request: PlanRequest | IndexRequest) -> dict[str, TreeFile]:
    _check_format(request)
    return {
        entry.path: TreeFile(None, entry.skip)
        if entry.skip
        else TreeFile(blob_key(request.repo, reader=request.reader, sha=entry.sha, language=language_of(entry.path)))
        for entry in request.tree
    }


def _without_erased(record: BlobRecord, erasures: Sequence[Erasure]) -> BlobRecord:
    for secret in secrets_in(record.text, erasures):
        parse = record.parse and scrubbed_json(record.parse, secret)
        record = record.model_copy(update={"text": scrubbed(record.text, secret), "parse": parse})
    return record


def _blob(record: BlobRecord) -> Blob:
    try:
        symbols = decoded_parse(record.parse).symbols if record.parse else ()
    except ValueError as error:
        raise BadInput(f"the parse result of blob {record.sha} is malformed: {error}") from error
    return Blob(record.text, {symbol.qualname: symbol.ranges for symbol in symbols}, record.skip)


def _check_format(request: SourceRequest) -> None:
    if request.parse_format != PARSE_FORMAT:
        raise BadInput(
            f"the command sends parse format {request.parse_format} and the service reads format {PARSE_FORMAT}; "
            "install the same release of Lorebase on both"
        )
