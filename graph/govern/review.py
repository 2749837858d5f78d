"""The review queue: proposals, contradictions, flagged statements and feedback."""

import secrets

from graph.errors import BadInput, Conflict, NotFound, StaleProposal
from graph.govern import proposals
from graph.govern.changes import Changes
from graph.govern.dependants import CALLED_WRONG, flag
from graph.govern.outcomes import outcome_of
from graph.govern.validation import resolve_ref
from graph.model.access import EVERYTHING
from graph.model.evolution import Round
from graph.model.govern import (
    AS_IT_STANDS,
    Altered,
    FeedbackRequest,
    Outcome,
    ProposeRequest,
    Queue,
    Queued,
    QueueItem,
    Rights,
)
from graph.model.ids import proposal_key
from graph.model.operations import AddClaim, AddConcept, Adopt, Confirm, Link, Narrow, Operation, Revise, Undo
from graph.model.parts import ClaimBody, ConceptBody, RelationBody
from graph.model.records import Concept, Contradiction, Feedback, Proposal, Record, Statement
from graph.query.context import ReadContext
from graph.query.knowledge import FLAGGED, Knowledge
from graph.query.statements import kind_of, shown, subjects_of

_MOST_OPERATIONS = 10


def queue(context: ReadContext, limit: int) -> Queue:
    knowledge = context.knowledge
    waiting: list[Record] = [*knowledge.live(Contradiction), *knowledge.live(Proposal), *knowledge.live(Feedback)]
    waiting += knowledge.under(FLAGGED, Statement)
    chosen = [each for each in waiting if context.view.is_in_focus(each.scopes)]
    return Queue(
        revision=context.view.revision, total=len(chosen), items=[_item(knowledge, each) for each in chosen[:limit]]
    )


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
        return proposals.replan(changes, record) if record.is_live else _decided(changes, record)
    knowledge = changes.visible.knowledge
    involved = [record, *filter(None, map(knowledge.get, [] if isinstance(record, Statement) else subjects_of(record)))]
    cards = [Altered(id=each.id, change=AS_IT_STANDS, after=shown(knowledge, each, evidence=True)) for each in involved]
    is_open = record.status == "needs_review" if isinstance(record, Statement) else record.is_live
    return Outcome(id=item_id, revision=changes.revision, state="pending" if is_open else "unchanged", changes=cards)


def approve(changes: Changes, item_id: str, base_revision: int | None) -> Outcome:
    """`base_revision` is the one at which the reviewer read the item."""
    record = _waiting(changes, item_id)
    if isinstance(record, Proposal):
        if record.status == "retracted":
            raise Conflict(f"{item_id} is closed ({record.status_reason}); propose it anew")
        return proposals.approve(changes, record) if record.is_live else _decided(changes, record)
    changes.caller.require("proposer" if isinstance(record, Statement) else "reviewer")
    if isinstance(record, Statement):
        if base_revision is not None and not proposals.is_as_read(changes, record, base_revision):
            now = f"it is flagged: {record.status_reason}" if record.status_reason else f"it is {record.status}"
            raise StaleProposal(f"{item_id} has changed since you read it, and {now}. Read it again")
        request = ProposeRequest(operations=[Confirm(op="confirm", id=item_id)])
        proposal, _ = proposals.draft(changes.again(), request, proposals.new_proposal_id(request.operations))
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
        notes=[
            f"approved in revision {proposal.decided_in}; `lorebase history` shows what became of it"
            if proposal.decided_in
            else proposal.status_reason or ""
        ],
    )


def _item(knowledge: Knowledge, record: Record) -> QueueItem:
    item = QueueItem(
        id=record.id, kind="needs_review", text=record.title, about=subjects_of(record), reason=record.status_reason
    )
    if isinstance(record, Proposal):
        item.id, item.kind, item.about = proposals.public_id(record), "proposal", list(record.cited | record.bases)
        item.author, item.reason, item.risk = record.author, record.reason, record.risk
        item.statements = [
            _as_proposed(knowledge, each).model_copy(update={"asked_as": _phrasings(each)})
            for each in record.operations[:_MOST_OPERATIONS]
        ]
        item.written_by, item.value = record.written_by, record.value
        if stale := proposals.stale_base(knowledge, record.bases):
            item.reason = f"stale, since {stale} has changed; it can only be rejected"
    elif isinstance(record, Feedback):
        item.kind, item.author = "feedback", record.author
        item.reason = record.verdict + (f", on the question: {record.question}" if record.question else "")
    elif isinstance(record, Contradiction):
        item.kind, item.reason = "contradiction", record.text
        sides = [side for side in map(knowledge.get, record.about) if isinstance(side, Statement)]
        item.text = " | ".join(side.title for side in sides)
        item.statements = [_as_it_stands(knowledge, side) for side in sides]
    elif isinstance(record, Statement):
        item.statements = [_as_it_stands(knowledge, record)]
    item.statement_count = len(record.operations if isinstance(record, Proposal) else item.statements)
    return item


def _as_it_stands(knowledge: Knowledge, statement: Statement) -> Queued:
    standing = {"grade": statement.grade_at(knowledge.moment), "status": statement.status}
    return Queued(kind=kind_of(statement), text=statement.title, **standing, **_limits(statement))


def _as_proposed(knowledge: Knowledge, operation: Operation) -> Queued:
    """Summarizes an operation without applying it, since planning every proposal of a long queue is too slow."""
    body = getattr(operation, "by", operation)
    if isinstance(body, ClaimBody | ConceptBody | RelationBody):
        kind = "link" if isinstance(body, RelationBody) else body.kind
        return Queued(op=operation.op, kind=kind, text=_words(knowledge, body), grade="candidate", **_limits(body))
    if isinstance(operation, Undo):
        return Queued(op=operation.op, text=str(operation.target))
    if isinstance(operation, Adopt):
        judged = knowledge.get(operation.round)
        winner = judged.winner if isinstance(judged, Round) else None
        return Queued(op=operation.op, text=str(winner.candidate.change) if winner else operation.round)
    assert not isinstance(operation, AddClaim | AddConcept | Link)
    target = knowledge.get(operation.id)
    if not isinstance(target, Statement):
        return Queued(op=operation.op, text=operation.id)
    if isinstance(operation, Revise):
        given = operation.model_fields_set & type(target).model_fields.keys()
        target = target.model_copy(update={name: new for name in given if (new := getattr(body, name)) is not None})
    elif isinstance(operation, Narrow):
        added = {name: [*getattr(target, name), *getattr(body, name)] for name in ("conditions", "exceptions")}
        target = target.model_copy(update=added)
    unreviewed = {"grade": "candidate", "status": None} if isinstance(operation, Revise | Narrow) else {}
    return _as_it_stands(knowledge, target).model_copy(update={"op": operation.op, **unreviewed})


def _phrasings(operation: Operation) -> list[str]:
    return getattr(getattr(operation, "by", operation), "asked_as", None) or []


def _limits(body: Statement | ClaimBody | ConceptBody | RelationBody) -> dict[str, object]:
    return {
        "conditions": [str(each) for each in body.conditions],
        "exceptions": [str(each) for each in body.exceptions],
        "rejected_options": getattr(body, "rejected_options", []),
    }


def _words(knowledge: Knowledge, body: ClaimBody | ConceptBody | RelationBody) -> str:
    if isinstance(body, ClaimBody):
        return body.text
    if isinstance(body, ConceptBody):
        return Concept.model_construct(**{name: getattr(body, name) for name in ConceptBody.model_fields}).title
    source, target = (getattr(knowledge.get(each), "name", each) for each in (body.source, body.target))
    return ": ".join(filter(None, [f"{source} {body.verb} {target}", body.text]))
