"""Showing and deciding what awaits review: proposals, contradictions, flagged statements and feedback."""

import secrets
from collections.abc import Sequence

from graph.errors import BadInput, Conflict, NotFound, StaleProposal
from graph.govern import editing, proposals
from graph.govern.changes import Changes
from graph.govern.dependants import CALLED_WRONG, flag
from graph.govern.outcomes import outcome_of
from graph.govern.queue import as_proposed
from graph.govern.validation import resolve_ref
from graph.model.access import EVERYTHING
from graph.model.govern import (
    AS_IT_STANDS,
    Altered,
    DecideRequest,
    Edit,
    FeedbackRequest,
    Outcome,
    ProposeRequest,
    Rights,
)
from graph.model.ids import proposal_key
from graph.model.knowledge import Shown
from graph.model.operations import Confirm
from graph.model.reads import CodeDiff
from graph.model.records import Contradiction, Feedback, Proposal, Record, Statement, Tombstone
from graph.query.code_diffs import diff_since
from graph.query.context import ReadContext
from graph.query.knowledge import Knowledge
from graph.query.statements import shown, subjects_of

_MOST_DIFFS = 10


def rights(context: ReadContext) -> Rights:
    view, caller = context.view, context.view.caller
    return Rights(
        user=caller.user, may_propose=caller.may("proposer"), may_review=caller.may("reviewer"), scopes=view.scopes
    )


def unapproved(outcome: Outcome) -> Outcome:
    """Lowers a preview's grades to `candidate`. It was planned as if approved, but nobody has approved it yet."""
    for each in outcome.changes if outcome.once_approved else []:
        after = each.after
        if after and after.status in ("active", "needs_review") and after.grade in ("asserted", "verified"):
            each.grade_once_approved, after.grade = after.grade, "candidate"
    return outcome


def show(changes: Changes, item_id: str) -> Outcome:
    record = _waiting(changes, item_id)
    if isinstance(record, Proposal):
        return _previewed(changes, record) if record.is_live else _decided(changes, record)
    knowledge = changes.visible.knowledge
    involved = [record, *filter(None, map(knowledge.get, [] if isinstance(record, Statement) else subjects_of(record)))]
    cards = [Altered(id=each.id, change=AS_IT_STANDS, after=shown(knowledge, each, evidence=True)) for each in involved]
    is_open = record.status == "needs_review" if isinstance(record, Statement) else record.is_live
    outcome = Outcome(id=item_id, revision=changes.revision, state="pending" if is_open else "unchanged", changes=cards)
    if is_open and isinstance(record, Statement):
        outcome.causes, outcome.diffs = _causes(knowledge, record), _diffs(changes.visible, [record])
        outcome.editable = editing.editable([record])
    return outcome


def _previewed(changes: Changes, proposal: Proposal) -> Outcome:
    outcome = proposals.replan(changes, proposal)
    made = (each for each in map(changes.seen, changes.direct) if isinstance(each, Statement))
    outcome.diffs = _diffs(changes.visible, [each for each in made if each.status == "needs_review"])
    outcome.editable = editing.editable([editing.body_of(each) for each in proposal.operations])
    outcome.notes += [f"{proposal.edited_by} edited it: {proposal.edits}"] if proposal.edits else []
    return outcome


def _causes(knowledge: Knowledge, flagged: Statement) -> list[Shown]:
    """The records behind a flag: sources that ended or changed, retractions of code, and accepted feedback."""
    refs, reason = [each for each in flagged.refs() if each not in flagged.supersedes], flagged.status_reason or ""
    found: list[Record] = [each for each in map(knowledge.get, refs) if each and each.id in reason]
    found += [each for ref in refs if ref in reason for each in knowledge.under(ref, Tombstone) if each.is_live]
    if CALLED_WRONG in reason:
        said = knowledge.under(flagged.id, Feedback)
        found += [each for each in said if (each.verdict, each.status) == ("wrong", "superseded")]
    return [shown(knowledge, each) for each in found]


def _diffs(context: ReadContext, flagged: Sequence[Statement]) -> list[CodeDiff]:
    """Of the cited code that is no longer as it was approved. That which a flag names comes first."""
    cites = {ref: citation for each in flagged for ref, citation in each.cites.items()}
    reasons = " ".join(each.status_reason or "" for each in flagged)
    now = {ref: context.document(ref) for ref in cites if context.corpus_of(ref) and ref not in context.hidden}
    changed = [ref for ref, each in now.items() if not each or each.text_hash != cites[ref].text_hash]
    # Any edit changes a file, so a file is shown only if it is the cause.
    telling = [ref for ref in changed if "::" in ref or f"{ref} " in reasons]
    telling.sort(key=lambda ref: f"{ref} " not in reasons)
    return [diff_since(context, ref, cites[ref]) for ref in telling[:_MOST_DIFFS]]


def decide(changes: Changes, request: DecideRequest) -> Outcome:
    """Decides each item that can be decided, and says why the others cannot."""
    refused, waiting = dict[str, str](), list(dict.fromkeys(request.ids))
    # One may need another that stands behind it, as a link needs its ends.
    while waiting:
        refused = {each: why for each in waiting if (why := _refusal_of(changes, each, request))}
        waiting = list(refused) if len(refused) < len(waiting) else []
    state = "unchanged" if not changes.records else "applied" if request.decision == "approve" else "rejected"
    return outcome_of(changes, state=state, refused=refused)


def _refusal_of(changes: Changes, item_id: str, request: DecideRequest) -> str | None:
    """Decides one of many items, or leaves `changes` as they are and says why not."""
    trial = changes.nested()
    try:
        if request.decision == "reject":
            outcome = reject(trial, item_id, request.reason or "")
        elif (record := _waiting(trial, item_id)).status == "active" and isinstance(record, Statement):
            return "it is no longer flagged"
        else:
            outcome = approve(trial, item_id, request.base_revision)
    except BadInput as refusal:
        return str(refusal)
    if outcome.state == "unchanged":
        return "it no longer awaits review"
    if outcome.risk == "high":
        return f"it is high risk, since {outcome.risk_reasons[0]}; approve it by itself"
    changes.absorb(trial)
    return None


def approve(changes: Changes, item_id: str, base_revision: int | None, edits: Sequence[Edit] = ()) -> Outcome:
    """`base_revision` is the one at which the reviewer read the item."""
    record = _waiting(changes, item_id)
    if edits and not (isinstance(record, Proposal | Statement) and record.is_live):
        raise Conflict(f"{item_id} is no waiting proposal and no flagged statement, so it cannot be edited here")
    if isinstance(record, Proposal):
        if record.status == "retracted":
            raise Conflict(f"{item_id} is closed ({record.status_reason}); propose it anew")
        if not record.is_live:
            return _decided(changes, record)
        if base_revision is not None and base_revision < (record.edited_in or 0):
            raise StaleProposal(f"{record.edited_by} has edited {item_id} since you read it. Read it again")
        edited = editing.edited(changes, record, edits)
        return proposals.approve_edited(changes, edited) if edited else proposals.approve(changes, record)
    changes.caller.require("proposer" if isinstance(record, Statement) else "reviewer")
    if isinstance(record, Statement):
        if base_revision is not None and not proposals.is_as_read(changes, record, base_revision):
            now = f"it is flagged: {record.status_reason}" if record.status_reason else f"it is {record.status}"
            raise StaleProposal(f"{item_id} has changed since you read it, and {now}. Read it again")
        request = ProposeRequest(
            operations=[*editing.revision_of(changes, record, edits), Confirm(op="confirm", id=item_id)]
        )
        proposal_id = proposals.new_proposal_id(request.operations)
        if request.operations[1:]:
            return proposals.propose_and_approve(changes, request, proposal_id)
        proposal, _ = proposals.draft(changes.again(), request, proposal_id)
        return proposals.approve(changes, proposal).model_copy(update={"id": item_id})
    if not isinstance(record, Feedback):
        raise BadInput(f"retract or supersede a side of {item_id}, or reject it if both can be true")
    if record.is_live:
        changes.update(record, direct=True, status="superseded", status_reason="accepted")
        for target in map(changes.get, record.about if record.verdict == "wrong" else []):
            if isinstance(target, Statement) and target.is_live:
                flag(changes, target, CALLED_WRONG)
    return outcome_of(changes, id=item_id, state="applied" if record.is_live else "unchanged")


def reject(changes: Changes, item_id: str, reason: str) -> Outcome:
    record = _waiting(changes, item_id)
    is_own = isinstance(record, Proposal) and record.author == changes.caller.user
    changes.caller.require("proposer" if is_own else "reviewer")
    if isinstance(record, Statement) or record.status == "superseded":
        raise Conflict(f"{item_id} is in effect or settled; take it back with `lorebase retract` or `lorebase undo`")
    if not record.is_live:
        # Say so, or the caller could take the newest revision, which may be anybody's, for their own and undo it.
        notes = [f"it was closed already ({record.status_reason})"]
        return Outcome(id=item_id, revision=changes.revision, state="unchanged", notes=notes)
    changes.update(record, direct=True, status="retracted", status_reason=f"rejected: {reason}")
    return Outcome(id=item_id, revision=changes.revision, state="rejected")


def add_feedback(changes: Changes, request: FeedbackRequest) -> Outcome:
    about = [resolve_ref(changes, {}, ref) for ref in request.about]
    focus, repos = changes.visible.view.focus, changes.caller.repos
    # Feedback without a subject or a repo may mention anything that its author can see, so it gets all their scopes.
    scopes = [] if about else [focus] if focus else [EVERYTHING] if repos is None else sorted(repos)
    changes.caller.require("reader", scopes)
    feedback = Feedback(
        form="feedback",
        id=f"feedback-{secrets.token_hex(6)}",
        scopes=scopes,
        about=about,
        edges=list(changes.known_edges.values()),
        author=changes.caller.user,
        **request.model_dump(include={"text", "verdict", "question"}),
    )
    changes.put(feedback, direct=True)
    return Outcome(id=feedback.id, revision=changes.revision, state="pending")


def _waiting(changes: Changes, item_id: str) -> Record:
    """The item to review. A statement and its proposal share an id, which means the statement while it is flagged."""
    record = changes.seen(item_id)
    if record is None or record.status != "needs_review":
        record = changes.seen(proposal_key(item_id)) or record
    if not isinstance(record, Proposal | Statement | Contradiction | Feedback):
        raise NotFound(f"there is nothing to review named {item_id}; see `lorebase review list`")
    return record


def _decided(changes: Changes, proposal: Proposal) -> Outcome:
    return Outcome(
        id=proposals.public_id(proposal),
        revision=proposal.decided_in or changes.revision,
        state="unchanged" if proposal.decided_in else "rejected",
        risk=proposal.risk,
        proposed=as_proposed(changes.visible, proposal),
        notes=[
            f"approved in revision {proposal.decided_in}; `lorebase history` shows what became of it"
            if proposal.decided_in
            else proposal.status_reason or ""
        ],
    )
