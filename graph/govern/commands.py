"""The commands that change or review knowledge. Each checks the caller's rights and hands a plan to the `Writer`."""

from collections.abc import Callable
from functools import partial

from graph.errors import BadInput
from graph.govern import proposals, review
from graph.govern.changes import Changes
from graph.govern.lessons import rule_out
from graph.govern.ontology import extend_ontology
from graph.govern.outcomes import outcome_of
from graph.govern.queue import queue
from graph.govern.references import References
from graph.govern.undoing import revision_number, take_snapshot
from graph.govern.writer import Writer
from graph.model import govern as wire
from graph.model.access import EVERYTHING, Caller
from graph.model.govern import Duplicate, Outcome, ProposeRequest, RuleOutRequest
from graph.model.operations import Retract, Undo
from graph.model.reads import ReadRequest
from graph.model.records import Statement
from graph.query.context import ReadContext, Sources
from graph.query.knowledge import ONTOLOGY_ID
from graph.query.recall.anchors import resembling
from graph.query.statements import is_current
from graph.query.working_copy import with_working_copy
from graph.store.views import View, checkout_repos, listing_view, not_indexed_here, open_view
from graph.text.phrasing import some
from graph.text.terms import count_terms

_MOST_STATEMENTS = 25
_MOST_EACH = 3
_SIMILAR = 0.75
# Two statements about the same thing need to be less alike.
_SIMILAR_ON_ONE_SUBJECT = 0.6


class Governance:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self.writer = Writer(sources)

    def propose(self, caller: Caller, request: ProposeRequest) -> Outcome:
        caller.require("proposer")
        asked = ReadRequest(checkout=request.checkout, working_copy=request.working_copy)
        tree = None
        if request.working_copy and not request.approve:
            tree = with_working_copy(self._sources, open_view(self._sources.store, caller, asked), asked)
        act = proposals.propose_and_approve if request.approve else partial(proposals.propose, tree=tree)
        outcome = self._submit(caller, request, act, self.home_of(caller, request), tree=tree)
        return _offer_duplicates(self._context(caller), outcome)

    def retract(self, caller: Caller, request: wire.RetractRequest) -> Outcome:
        operation = Retract(op="retract", id=request.id, reason=request.reason)
        proposal = ProposeRequest(operations=[operation], **request.model_dump(exclude={"id"}))

        def act(changes: Changes, proposal: ProposeRequest, proposal_id: str) -> Outcome:
            # A client that lost the response may retry, so a second retraction is not an error.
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
        return queue(ReadContext(self._sources, listing_view(self._sources.store, caller, request.as_read())), request)

    def rights(self, caller: Caller, request: wire.Scoped) -> wire.Rights:
        return review.rights(self._context(caller)).model_copy(update={"home": self.home_of(caller, request)})

    def show(self, caller: Caller, request: wire.ShowRequest) -> Outcome:
        outcome = self.writer.preview(caller, partial(review.show, item_id=request.id))
        return _offer_duplicates(self._context(caller), review.unapproved(outcome))

    def approve(self, caller: Caller, request: wire.ApproveRequest) -> Outcome:
        plan = partial(review.approve, item_id=request.id, base_revision=request.base_revision, edits=request.edits)
        outcome = self.writer.write(caller, request, plan, reason=request.reason or f"approve {request.id}")
        return review.unapproved(outcome)

    def decide(self, caller: Caller, request: wire.DecideRequest) -> Outcome:
        reason = request.reason or f"approve {some(request.ids, 3)}"
        return self.writer.write(caller, request, partial(review.decide, request=request), reason=reason, is_long=True)

    def reject(self, caller: Caller, request: wire.ReasonedRequest) -> Outcome:
        plan = partial(review.reject, item_id=request.id, reason=request.reason)
        return self.writer.write(caller, request, plan, reason=request.reason)

    def feedback(self, caller: Caller, request: wire.FeedbackRequest) -> Outcome:
        plan = partial(review.add_feedback, request=request)
        return self.writer.write(caller, request, plan, reason="feedback", focus=self.home_of(caller, request))

    def rule_out(self, caller: Caller, request: RuleOutRequest) -> Outcome:
        return self.writer.write(caller, request, partial(rule_out, request=request), reason=f"rule out {request.id}")

    def snapshot(self, caller: Caller, request: wire.SnapshotRequest) -> Outcome:
        caller.require("reviewer")
        home = self.home_of(caller, request)

        def plan(changes: Changes) -> Outcome:
            return outcome_of(changes, id=take_snapshot(changes, request.name, home), state="applied")

        return self.writer.write(caller, request, plan, reason=f"snapshot {request.name}")

    def apply_ontology(self, caller: Caller, request: wire.ApplyOntologyRequest) -> Outcome:
        caller.require("admin", [EVERYTHING])

        def plan(changes: Changes) -> Outcome:
            extend_ontology(changes, request.extension)
            return outcome_of(changes, id=ONTOLOGY_ID, state="applied" if changes.records else "unchanged")

        return self.writer.write(caller, request, plan, reason="extend the ontology")

    def home_of(self, caller: Caller, request: wire.Scoped) -> str | None:
        """The request's default scope: the one it names, which need not exist yet, or else its checkout's repo."""
        if request.repo:
            caller.require("reader", [request.repo])
        return request.repo or next(iter(checkout_repos(self._sources.store, caller, request.checkout)), None)

    def indexed_home(self, caller: Caller, request: wire.Scoped) -> str | None:
        """Like `home_of`, but refuses a checkout that is not indexed instead of returning None."""
        if (home := self.home_of(caller, request)) is None and request.checkout:
            raise not_indexed_here()
        return home

    def _submit(
        self,
        caller: Caller,
        request: ProposeRequest,
        act: Callable[[Changes, ProposeRequest, str], Outcome],
        home: str | None,
        *,
        tree: View | None = None,
    ) -> Outcome:
        caller.require("proposer")
        proposal_id = proposals.new_proposal_id(request.operations)

        def plan(changes: Changes) -> Outcome:
            notes: list[str] = []
            operations = References((changes.in_tree(tree) if tree else changes).visible, notes).completed(
                request.operations
            )
            meant = request.model_copy(update={"operations": operations})
            outcome = (partial(_preview, tree) if request.preview else act)(changes, meant, proposal_id)
            return outcome.model_copy(update={"notes": [*dict.fromkeys(notes), *outcome.notes]})

        if request.preview:
            return review.unapproved(self.writer.preview(caller, plan, focus=home))
        return review.unapproved(
            self.writer.write(caller, request, plan, reason=request.reason or "propose", focus=home)
        )

    def _context(self, caller: Caller, repo: str | None = None) -> ReadContext:
        return ReadContext(self._sources, open_view(self._sources.store, caller, ReadRequest(repo=repo)))


def _preview(tree: View | None, changes: Changes, request: ProposeRequest, proposal_id: str) -> Outcome:
    return proposals.draft_in(tree, changes, request, proposal_id).outcome.model_copy(update={"id": None})


def _offer_duplicates(context: ReadContext, outcome: Outcome) -> Outcome:
    """Lists stored statements that a new one may duplicate. It runs the model, so never call it in a transaction."""
    added = [
        each.after
        for each in outcome.changes
        if each.after and each.change == "added" and each.after.form != "tombstone"
    ]
    changed = {each.id for each in outcome.changes}
    for new in added[:_MOST_STATEMENTS]:
        terms, found = count_terms(new.text).keys(), []
        for document, cosine, _ in resembling(context, new.text, vectors=True):
            old = context.knowledge.get(document.id)
            if (
                old
                and document.partition == new.form
                and old.id not in changed
                and is_current(old, context.view.moment)
            ):
                others = count_terms(old.title).keys()
                similarity = max(cosine, len(terms & others) / max(len(terms | others), 1))
                if similarity >= (_SIMILAR if set(new.about).isdisjoint(document.keys) else _SIMILAR_ON_ONE_SUBJECT):
                    found.append(
                        Duplicate(of=new.id, id=old.id, text=old.title, similarity=round(min(similarity, 1), 2))
                    )
        outcome.duplicates += sorted(found, key=lambda each: -each.similarity)[:_MOST_EACH]
    if len(added) > _MOST_STATEMENTS:
        outcome.notes.append(f"only the first {_MOST_STATEMENTS} new statements were compared with the stored ones")
    outcome.notes += dict.fromkeys(context.notes)
    return outcome
