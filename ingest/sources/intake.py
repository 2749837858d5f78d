"""Stores what extractors found, through the governed path, in one revision."""

from collections.abc import Callable
from dataclasses import replace

from graph.errors import BadInput
from graph.govern.changes import Changes
from graph.govern.extraction import SourceUpdater
from graph.govern.undoing import EXTRACTION
from graph.govern.writer import Writer
from graph.model.access import Caller
from graph.model.base import Request
from graph.model.extraction import ExtractionUpload
from graph.model.govern import Ingested, Outcome, Write
from graph.store.views import checkout_repo

Work = Callable[[Changes, SourceUpdater], None]


def store_extractions(writer: Writer, caller: Caller, upload: ExtractionUpload) -> Ingested:
    upload = writer.without_erased(upload)
    scope = scope_of(writer, caller, upload.repo, upload.checkout)
    result = apply_extraction(
        writer, caller, scope, lambda _, each: each.take(upload.extractions), sent=upload, preview=upload.preview
    )
    return result.model_copy(update={"read": len(upload.extractions)})


def scope_of(writer: Writer, caller: Caller, repo: str | None, checkout: list[str]) -> str:
    store = writer.sources.store
    scope = repo or checkout_repo(store, writer.changes(caller, store.ledger.revision()).visible.view, checkout)
    if scope is None:
        raise BadInput("this folder is no indexed checkout, so name a repo or a project with --repo")
    return scope


def apply_extraction(
    writer: Writer, caller: Caller, scope: str, work: Work, *, sent: Request | None = None, preview: bool = False
) -> Ingested:
    """Runs `work` in one write, which may be retried.

    `sent` is the upload that `work` stores. It takes effect without review only if a reviewer sends it. Without `sent`,
    `work` reads the repo's indexed files, which people accepted by merging them.
    """
    caller.require("proposer" if sent and caller.may("proposer") else "ingester", [scope])
    if sent:
        writer.refuse_erased(sent)
    vouched = sent is None or caller.may("reviewer")
    proposer = replace(caller, roles=caller.roles | {"proposer"})
    done: list[SourceUpdater] = []

    def plan(changes: Changes) -> Outcome:
        done[:] = [SourceUpdater(changes, scope, vouched=vouched)]
        work(changes, done[0])
        return Outcome(revision=changes.revision, state="applied", notes=list(dict.fromkeys(changes.notes)))

    if preview:
        outcome = writer.preview(proposer, plan, focus=scope)
    else:
        # `erase` waits for the lease under which files are read. For an upload, it waits only for the lock.
        outcome = writer.write(proposer, Write(), plan, reason=EXTRACTION, focus=scope, is_long=sent is None)
    counts, skipped = done[0].counts, done[0].skipped
    return Ingested(
        revision=outcome.revision, read=0, skipped=skipped, changes=[], notes=outcome.notes, findings=counts
    )
