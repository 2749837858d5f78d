"""The service's side of `extract model`. The service never calls a model, and never learns its key."""

from dataclasses import replace

from graph.govern.changes import Changes
from graph.govern.extraction import SourceUpdater
from graph.govern.writer import Writer
from graph.model import llm as wire
from graph.model.access import Caller
from graph.model.ids import file_id
from graph.model.llm import Briefing, Mention
from graph.model.origins import Document
from graph.model.reads import ReadRequest
from graph.model.records import Claim, Record, Statement
from graph.query.context import ReadContext
from graph.query.excerpts import shortened
from graph.query.recall.anchors import named, resembling
from graph.query.statements import is_current
from graph.store.erasures import known_erasures
from graph.store.views import open_view
from graph.text.hashing import digest
from ingest.llm.service.anchors import choose_anchors
from ingest.llm.service.intake import Intake, proposals_without_quote
from ingest.sources.intake import apply_extraction, scope_of

_MOST_NAMED = 10
_MOST_MENTIONS = 20


class Modelling:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer

    def briefing(self, caller: Caller, request: wire.BriefingRequest) -> wire.Briefing:
        """The sentence is about to be sent to a model, so it must hold nothing that was erased."""
        repo = scope_of(self._writer, caller, request.repo, request.checkout)
        caller.require("reader", [repo])
        self._writer.refuse_erased(request)
        return _briefing(self._context(caller, repo, may_be_new=True), repo, request.sentence)

    def anchors(self, caller: Caller, request: wire.AnchorsRequest) -> wire.Anchors:
        # Now, and not when the first reply has been paid for.
        caller.require("proposer" if caller.may("proposer") else "ingester", [request.repo])
        return choose_anchors(self._context(caller, request.repo), request)

    def candidates(self, caller: Caller, request: wire.CandidateUpload) -> wire.Receipts:
        done: list[Intake] = []

        def work(changes: Changes, updater: SourceUpdater) -> None:
            done[:] = [Intake(changes, request)]
            done[0].take(updater)

        result = apply_extraction(self._writer, caller, request.repo, work, sent=request, preview=request.preview)
        ended = result.findings.ended if result.findings else 0
        return wire.Receipts(revision=result.revision, receipts=done[0].receipts, ended=ended)

    def sweep(self, caller: Caller, request: wire.SweepRequest) -> wire.Receipts:
        caller.require("reader", [request.repo])
        context = self._context(caller, request.repo)
        lapsed, sources = proposals_without_quote(context, request.repo), context.knowledge.live(Document)
        files = (each for each in sources if each.scope == request.repo and each.text is None)
        gone = [each.id for each in files if not context.document(file_id(each.scope, each.name))]

        def work(changes: Changes, _: SourceUpdater) -> None:
            for each in (each for each in map(changes.get, lapsed) if each and each.is_live):
                changes.update(each, direct=True, status="superseded", status_reason="its quote is gone")
            for source in map(changes.get, gone):
                if isinstance(source, Document) and all(name.startswith("model/") for name in source.harvests):
                    changes.update(
                        source, direct=True, harvests={}, status="superseded", status_reason="the file is gone"
                    )

        revision = apply_extraction(self._writer, caller, request.repo, work, sent=request).revision
        return wire.Receipts(revision=revision, receipts={}, ended=len(lapsed))

    def _context(self, caller: Caller, repo: str, *, may_be_new: bool = False) -> ReadContext:
        """Projects are in focus too, since a team's lessons about modelling may lie in one."""
        view = open_view(self._writer.sources.store, caller, ReadRequest(repo=None if may_be_new else repo))
        return ReadContext(self._writer.sources, replace(view, focus=repo, focus_is_named=False))


def _briefing(context: ReadContext, repo: str, sentence: str | None) -> Briefing:
    """Only a lesson that a reviewer approved, and that nothing has put in doubt, may instruct a model."""
    view = context.view
    claims = (each for each in context.knowledge.live(Claim) if each.kind == "modelling" and not each.gap)
    standing = (each for each in claims if each.status == "active" and is_current(each, view.moment))
    return Briefing(
        repo=repo,
        revision=view.revision,
        ontology=context.knowledge.ontology(),
        lessons={each.id: _with_conditions(each) for each in standing if view.is_in_focus(each.scopes)},
        erasures=digest(*sorted(each.salt for each in known_erasures(context.store.database))),
        mentions=_mentions(context, sentence) if sentence else [],
    )


def _mentions(context: ReadContext, sentence: str) -> list[Mention]:
    knowledge = context.knowledge
    things = [each.document.id for each in named(context, sentence)][:_MOST_NAMED]
    alike = [each.document.id for each in resembling(context, sentence, vectors=True) if each.anchors]
    about = [each.id for thing in things for each in knowledge.under(thing, Statement)]
    found = []
    for document in filter(None, map(context.document, dict.fromkeys([*things, *alike, *about]))):
        record = knowledge.get(document.id)
        if record is None or record.is_live:
            text = (
                shortened(_with_conditions(record), 600)
                if record
                else document.qualname or document.path or document.name
            )
            found.append(Mention(id=document.id, kind=document.kind, text=text))
    return found[:_MOST_MENTIONS]


def _with_conditions(record: Record) -> str:
    if not isinstance(record, Statement):
        return record.title
    limits = {"when": record.conditions, "except": record.exceptions}
    return record.title + "".join(f" ({word}: {'; '.join(map(str, each))})" for word, each in limits.items() if each)
