"""Each governed command: who may ask for it, and the plan that the desk runs for it."""

from collections.abc import Callable
from functools import partial

from graph.access import EVERYTHING, Caller
from graph.errors import BadInput
from graph.govern import proposals, review
from graph.govern.changes import Changes
from graph.govern.desk import Desk
from graph.govern.drafting import draft_lessons
from graph.govern.duplicates import offer_duplicates
from graph.govern.outcomes import outcome_of
from graph.govern.ruling_out import rule_out
from graph.govern.snapshots import revision_number, take_snapshot
from graph.govern.vocabulary import extend_ontology
from graph.retrieve.knowledge import ONTOLOGY_ID
from graph.retrieve.reading import Reading, Sources
from graph.store.views import checkout_repos, listing_view, not_indexed_here, open_view
from graph.wire import govern as wire
from graph.wire.base import Request
from graph.wire.govern import Outcome, ProposeRequest
from graph.wire.lessons import DraftRequest, Drafts, RuleOutRequest
from graph.wire.operations import Retract, Undo
from graph.wire.reads import ReadRequest
from graph.wire.records import Statement


class Governance:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self.desk = Desk(sources)

    def propose(self, caller: Caller, request: ProposeRequest) -> Outcome:
        outcome = self._submit(caller, request, proposals.propose, self.home_of(caller, request))
        return offer_duplicates(self._reading(caller), outcome)

    def retract(self, caller: Caller, request: wire.RetractRequest) -> Outcome:
        operation = Retract(op="retract", id=request.id, reason=request.reason)
        proposal = ProposeRequest(operations=[operation], **request.model_dump(exclude={"id"}))

        def act(changes: Changes, proposal: ProposeRequest, proposal_id: str) -> Outcome:
            # Whoever lost the answer to a retraction runs it again.
            if isinstance(record := changes.seen(request.id), Statement) and record.status == "retracted":
                notes = [f"it was retracted already ({record.status_reason})"]
                return Outcome(id=request.id, revision=changes.revision, state="unchanged", notes=notes)
            return proposals.propose_and_approve(changes, proposal, proposal_id)

        return self._submit(caller, proposal, act, self.home_of(caller, request))

    def undo(self, caller: Caller, request: wire.UndoRequest) -> Outcome:
        fields = request.model_dump(exclude={"target"}) | {"reason": request.reason or f"undo {request.target}"}
        proposal = ProposeRequest(operations=[Undo(op="undo", target=request.target)], **fields)
        home = self.home_of(caller, request)
        if request.checkout and home is None and revision_number(request.target) is None:
            raise BadInput("this checkout is not indexed, so name the repo or project to take back with --repo")
        return self._submit(caller, proposal, proposals.propose_and_approve, home)

    def queue(self, caller: Caller, request: wire.QueueRequest) -> wire.Queue:
        return review.queue(
            Reading(self._sources, listing_view(self._sources.store, caller, request.as_read())), request.limit
        )

    def rights(self, caller: Caller, _: Request) -> wire.Rights:
        return review.rights(self._reading(caller))

    def show(self, caller: Caller, request: wire.ShowRequest) -> Outcome:
        outcome = self.desk.preview(caller, partial(review.show, item_id=request.id))
        return offer_duplicates(self._reading(caller), review.unapproved(outcome))

    def approve(self, caller: Caller, request: wire.ApproveRequest) -> Outcome:
        plan = partial(review.approve, item_id=request.id, base_revision=request.base_revision)
        return self.desk.write(caller, request, plan, reason=request.reason or f"approve {request.id}")

    def reject(self, caller: Caller, request: wire.ReasonedRequest) -> Outcome:
        plan = partial(review.reject, item_id=request.id, reason=request.reason)
        return self.desk.write(caller, request, plan, reason=request.reason)

    def feedback(self, caller: Caller, request: wire.FeedbackRequest) -> Outcome:
        plan = partial(review.add_feedback, request=request)
        return self.desk.write(caller, request, plan, reason="feedback", focus=self.home_of(caller, request))

    def draft_lessons(self, caller: Caller, request: DraftRequest) -> Drafts:
        return draft_lessons(self.desk, caller, request, self._reading(caller, self.indexed_home(caller, request)))

    def rule_out(self, caller: Caller, request: RuleOutRequest) -> Outcome:
        return self.desk.write(caller, request, partial(rule_out, request=request), reason=f"rule out {request.id}")

    def snapshot(self, caller: Caller, request: wire.SnapshotRequest) -> Outcome:
        caller.require("reviewer")
        home = self.home_of(caller, request)

        def plan(changes: Changes) -> Outcome:
            return outcome_of(changes, id=take_snapshot(changes, request.name, home), state="applied")

        return self.desk.write(caller, request, plan, reason=f"snapshot {request.name}")

    def apply_ontology(self, caller: Caller, request: wire.ApplyOntologyRequest) -> Outcome:
        caller.require("admin", [EVERYTHING])

        def plan(changes: Changes) -> Outcome:
            extend_ontology(changes, request.extension)
            return outcome_of(changes, id=ONTOLOGY_ID, state="applied" if changes.records else "unchanged")

        return self.desk.write(caller, request, plan, reason="extend the ontology")

    def home_of(self, caller: Caller, request: wire.Scoped) -> str | None:
        """A write may name a scope that does not exist yet."""
        if request.repo:
            caller.require("reader", [request.repo])
        return request.repo or next(iter(checkout_repos(self._sources.store, caller, request.checkout)), None)

    def indexed_home(self, caller: Caller, request: wire.Scoped) -> str | None:
        """For a write that would otherwise choose a repo by itself. None only outside a checkout."""
        if (home := self.home_of(caller, request)) is None and request.checkout:
            raise not_indexed_here()
        return home

    def _submit(
        self,
        caller: Caller,
        request: ProposeRequest,
        act: Callable[[Changes, ProposeRequest, str], Outcome],
        home: str | None,
    ) -> Outcome:
        caller.require("proposer")
        proposal_id = proposals.new_proposal_id(request.operations)
        if request.preview:
            outcome = self.desk.preview(
                caller, lambda changes: proposals.draft(changes, request, proposal_id).outcome, focus=home
            )
            return review.unapproved(outcome.model_copy(update={"id": None}))
        reason = request.reason or "propose"
        outcome = self.desk.write(
            caller, request, lambda changes: act(changes, request, proposal_id), reason=reason, focus=home
        )
        return review.unapproved(outcome)

    def _reading(self, caller: Caller, repo: str | None = None) -> Reading:
        return Reading(self._sources, open_view(self._sources.store, caller, ReadRequest(repo=repo)))
