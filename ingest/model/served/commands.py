"""The service's part in the work of a model. The service never calls one, and never learns its key."""

from dataclasses import replace

from graph.access import Caller
from graph.govern.changes import Changes
from graph.govern.desk import Desk
from graph.govern.extraction import Harvester
from graph.ids import file_id
from graph.retrieve.reading import Reading
from graph.store.views import open_view
from graph.wire import modelling as wire
from graph.wire.origins import Document
from graph.wire.reads import ReadRequest
from ingest.model.served.anchors import choose_anchors
from ingest.model.served.briefing import briefing
from ingest.model.served.intake import Intake
from ingest.model.served.precedents import unfounded
from ingest.sources.intake import apply_extraction, scope_of


class Modelling:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    def briefing(self, caller: Caller, request: wire.BriefingRequest) -> wire.Briefing:
        """The sentence is about to be sent to a model, so it must hold nothing that was erased."""
        repo = scope_of(self._desk, caller, request.repo, request.checkout)
        caller.require("reader", [repo])
        self._desk.refuse_erased(request)
        return briefing(self._reading(caller, repo, may_be_new=True), repo, request.sentence)

    def anchors(self, caller: Caller, request: wire.AnchorsRequest) -> wire.Anchors:
        # Now, and not when the first reply has been paid for.
        caller.require("proposer" if caller.may("proposer") else "ingester", [request.repo])
        return choose_anchors(self._reading(caller, request.repo), request)

    def candidates(self, caller: Caller, request: wire.CandidateUpload) -> wire.Receipts:
        done: list[Intake] = []

        def work(changes: Changes, harvester: Harvester) -> None:
            done[:] = [Intake(changes, request)]
            done[0].take(harvester)

        result = apply_extraction(self._desk, caller, request.repo, work, sent=request, preview=request.preview)
        ended = result.findings.ended if result.findings else 0
        return wire.Receipts(revision=result.revision, receipts=done[0].receipts, ended=ended)

    def sweep(self, caller: Caller, request: wire.SweepRequest) -> wire.Receipts:
        caller.require("reader", [request.repo])
        reading = self._reading(caller, request.repo)
        lapsed, sources = unfounded(reading, request.repo), reading.knowledge.live(Document)
        files = (each for each in sources if each.scope == request.repo and each.text is None)
        gone = [each.id for each in files if not reading.document(file_id(each.scope, each.name))]

        def work(changes: Changes, _: Harvester) -> None:
            for each in (each for each in map(changes.get, lapsed) if each and each.is_live):
                changes.update(each, direct=True, status="superseded", status_reason="its quote is gone")
            for source in map(changes.get, gone):
                if isinstance(source, Document) and all(name.startswith("model/") for name in source.harvests):
                    changes.update(
                        source, direct=True, harvests={}, status="superseded", status_reason="the file is gone"
                    )

        revision = apply_extraction(self._desk, caller, request.repo, work, sent=request).revision
        return wire.Receipts(revision=revision, receipts={}, ended=len(lapsed))

    def _reading(self, caller: Caller, repo: str, *, may_be_new: bool = False) -> Reading:
        """Projects are in focus too, since a team's lessons about modelling may lie in one."""
        view = open_view(self._desk.sources.store, caller, ReadRequest(repo=None if may_be_new else repo))
        return Reading(self._desk.sources, replace(view, focus=repo, focus_is_named=False))
