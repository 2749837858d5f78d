"""Stores documents from outside a repo, with their text."""

import posixpath
from functools import partial

from graph.access import Caller
from graph.govern.desk import Desk
from graph.retrieve.reading import Reading
from graph.wire.govern import Ingested
from graph.wire.index import Skipped
from graph.wire.origins import Document
from graph.wire.wiki import DocumentUpload
from ingest.sources.intake import apply_extraction, scope_of
from ingest.wiki.decisions import DECISION
from ingest.wiki.library import EXTRACTOR, read_documents, store_documents
from ingest.wiki.paths import documents_among


def store_sent_documents(desk: Desk, caller: Caller, upload: DocumentUpload) -> Ingested:
    upload = desk.without_erased(upload)
    scope = scope_of(desk, caller, upload.repo, upload.checkout)
    caller.require("proposer" if caller.may("proposer") else "ingester", [scope])
    reading = desk.changes(caller, desk.sources.store.ledger.revision()).visible
    texts = {each.name: each.text for each in upload.documents}
    copies = _indexed_copies(reading, scope, texts)
    texts = {name: text for name, text in texts.items() if name not in copies}
    reads = read_documents(_records_beside(reading, scope, texts) | texts, scope, are_files=False)
    result = apply_extraction(desk, caller, scope, partial(store_documents, reads, [], scope), sent=upload)
    reason = "`lorebase index` reads it as {}; commit any change, and index that"
    skipped = [Skipped(path=name, reason=reason.format(path)) for name, path in copies.items()]
    return result.model_copy(update={"read": len(texts), "skipped": [*skipped, *result.skipped]})


def _indexed_copies(reading: Reading, scope: str, texts: dict[str, str]) -> dict[str, str]:
    """A file in a checkout is named by the checkout's folder and its path."""
    own = documents_among(reading.indexed(scope).files) if scope in reading.view.steps else set()
    return {name: path for name in texts if (path := name.removeprefix(f"{scope}/")) in own}


def _records_beside(reading: Reading, scope: str, texts: dict[str, str]) -> dict[str, str]:
    """The decision records in force that these may replace. One that awaits review is not this caller's to accept."""
    folders = set(map(posixpath.dirname, texts))
    return {
        each.name: each.text
        for each in reading.knowledge.live(Document)
        if each.scope == scope and each.text and posixpath.dirname(each.name) in folders
        if EXTRACTOR in each.harvests and (said := each.harvests[EXTRACTOR].yields.get(DECISION)) and said.accepted
    }
