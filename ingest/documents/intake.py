"""Stores documents from outside a repo, with their text."""

import posixpath
from functools import partial

from graph.govern.writer import Writer
from graph.model.access import Caller
from graph.model.documents import DocumentUpload
from graph.model.govern import Ingested
from graph.model.index import Skipped
from graph.model.origins import Document
from graph.query.context import ReadContext
from ingest.documents.decisions import DECISION
from ingest.documents.paths import documents_among
from ingest.documents.storing import EXTRACTOR, read_documents, store_documents
from ingest.sources.intake import apply_extraction, scope_of


def store_sent_documents(writer: Writer, caller: Caller, upload: DocumentUpload) -> Ingested:
    upload = writer.without_erased(upload)
    scope = scope_of(writer, caller, upload.repo, upload.checkout)
    caller.require("proposer" if caller.may("proposer") else "ingester", [scope])
    context = writer.changes(caller, writer.sources.store.ledger.revision()).visible
    texts = {each.name: each.text for each in upload.documents}
    copies = _indexed_copies(context, scope, texts)
    texts = {name: text for name, text in texts.items() if name not in copies}
    reads = read_documents(_records_beside(context, scope, texts) | texts, scope, are_files=False)
    result = apply_extraction(writer, caller, scope, partial(store_documents, reads, [], scope), sent=upload)
    reason = "`lorebase index` reads it as {}; commit any change, and index that"
    skipped = [Skipped(path=name, reason=reason.format(path)) for name, path in copies.items()]
    return result.model_copy(update={"read": len(texts), "skipped": [*skipped, *result.skipped]})


def _indexed_copies(context: ReadContext, scope: str, texts: dict[str, str]) -> dict[str, str]:
    """The sent documents that `index` reads already, each with its path in the repo."""
    own = documents_among(context.indexed(scope).files) if scope in context.view.steps else set()
    return {name: path for name in texts if (path := name.removeprefix(f"{scope}/")) in own}


def _records_beside(context: ReadContext, scope: str, texts: dict[str, str]) -> dict[str, str]:
    """The decision records in force that these may replace. One that awaits review is not this caller's to accept."""
    folders = set(map(posixpath.dirname, texts))
    return {
        each.name: each.text
        for each in context.knowledge.live(Document)
        if each.scope == scope and each.text and posixpath.dirname(each.name) in folders
        if EXTRACTOR in each.harvests and (said := each.harvests[EXTRACTOR].yields.get(DECISION)) and said.accepted
    }
