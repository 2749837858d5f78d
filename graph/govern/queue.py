"""The review queue: what awaits a reviewer, in the order of its value, and the filters on it."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from graph.govern import proposals
from graph.govern.editing import body_of
from graph.govern.undoing import revision_number
from graph.model.evolution import Round
from graph.model.govern import Queue, Queued, QueueItem, QueueRequest
from graph.model.ids import is_code_id, repo_of
from graph.model.operations import AddClaim, AddConcept, Adopt, Link, Narrow, Operation, Revise, Undo
from graph.model.parts import ClaimBody, ConceptBody, RelationBody
from graph.model.records import Claim, Concept, Contradiction, Feedback, Proposal, Record, Statement
from graph.query.brief.tree import folders_above
from graph.query.context import ReadContext
from graph.query.knowledge import FLAGGED, Knowledge
from graph.query.statement_text import one_line
from graph.query.statements import kind_of, subjects_of
from graph.query.versions import stamp_of
from graph.text.path_patterns import fixed_start, matches
from graph.text.phrasing import some

_MOST_OPERATIONS = 10
_MOST_CHOICES = 100
# A lead's value lies between 0 and 1. What misleads agents now, and what a person waits for, come before any lead.
_MISLEADING, _BY_A_PERSON, _FLAGGED = 4, 3, 2
_BY_AN_AGENT, _BY_A_PARSER, _STALE = 0.5, 0.2, -1
_FEEDBACK = {"wrong": _MISLEADING, "missing": _BY_AN_AGENT, "helpful": 0}


class _Entry(NamedTuple):
    item: QueueItem
    value: float
    paths: list[str]  # of the files and folders that it is about
    values: dict[str, set[str]]  # by filter


def waiting(context: ReadContext) -> list[Record]:
    knowledge = context.knowledge
    records: list[Record] = [*knowledge.live(Contradiction), *knowledge.live(Proposal), *knowledge.live(Feedback)]
    return [each for each in (*records, *knowledge.under(FLAGGED, Statement)) if context.view.is_in_focus(each.scopes)]


def queue(context: ReadContext, request: QueueRequest) -> Queue:
    entries, filters = [_entry(context, each) for each in waiting(context)], _filters(request)

    def passing(*, but: str = "") -> list[_Entry]:
        return [each for each in entries if all(test(each) for name, test in filters.items() if name != but)]

    def choices(name: str) -> dict[str, int]:
        counts = Counter(value for each in passing(but=name) for value in sorted(each.values[name]))
        return dict(sorted(counts.most_common(_MOST_CHOICES)))

    # Items of equal value that are about the same code lie together.
    chosen = sorted(passing(), key=lambda each: (-each.value, not each.paths, each.paths, each.item.text, each.item.id))
    return Queue(
        revision=context.view.revision,
        total=len(chosen),
        unfiltered=len(entries),
        items=[each.item for each in chosen[: request.limit]],
        choices={name: choices(name) for name in ("kind", "source", "folder")},
    )


def _filters(request: QueueRequest) -> dict[str, Callable[[_Entry], bool]]:
    def has(name: str, value: str | None) -> Callable[[_Entry], bool]:
        return lambda entry: not value or value.casefold() in map(str.casefold, entry.values[name])

    def is_within(entry: _Entry) -> bool:
        return not request.folder or any(matches(request.folder, each) for each in entry.paths)

    def has_words(entry: _Entry) -> bool:
        text = " ".join(_texts(entry.item)).casefold() if request.search else ""
        return all(word in text or word == entry.item.id for word in (request.search or "").casefold().split())

    kind, source = has("kind", request.kind), has("source", request.source)
    return {"kind": kind, "source": source, "folder": is_within, "search": has_words}


def _texts(item: QueueItem) -> Iterator[str]:
    """Without the ids that are hashes, in which any number may turn up."""
    yield from filter(None, (item.text, item.reason, item.author, item.written_by, *filter(is_code_id, item.about)))
    for each in item.statements:
        yield from (each.text, *each.conditions, *each.exceptions, *each.asked_as)


def _entry(context: ReadContext, record: Record) -> _Entry:
    item = _item(context, record)
    paths = sorted(set(filter(None, _paths(context.knowledge, record))))
    values = {
        "kind": {item.kind, *(each.kind for each in item.statements if each.kind)},
        "source": set(filter(None, (item.lead, item.written_by, item.author))),
        "folder": {f"{folder}/" for each in paths for folder in folders_above(each) if folder},
    }
    return _Entry(item, _value(context.knowledge, record), paths, values)


def _value(knowledge: Knowledge, record: Record) -> float:
    if isinstance(record, Proposal):
        if proposals.stale_base(knowledge, record.bases):
            return _STALE
        # Confirming a statement would make a proposal to change it stale.
        if flagged := [x for x in map(knowledge.get, record.bases) if x and x.status == "needs_review"]:
            return max(_BY_A_PERSON, *(_value(knowledge, each) + 0.5 for each in flagged))
        if record.value is not None:
            return record.value
        return {None: _BY_A_PERSON, "a parser": _BY_A_PARSER}.get(record.written_by, _BY_AN_AGENT)
    if isinstance(record, Statement):
        # It cannot be confirmed before its flagged sources are.
        if any(each and each.status == "needs_review" for each in map(knowledge.get, record.derived_from)):
            return _FLAGGED - 0.5
        return _MISLEADING if isinstance(record, Claim) and record.blocking else _FLAGGED
    return _FEEDBACK.get(record.verdict, 0) if isinstance(record, Feedback) else _MISLEADING


def _paths(knowledge: Knowledge, record: Record) -> Iterator[str]:
    """Of the code that it names, and that the statements which it concerns name."""
    if isinstance(record, Proposal):
        refs, bodies = [*record.cited, *record.bases], [body_of(each) for each in record.operations]
    else:
        refs, bodies = subjects_of(record), [record]
    others = [] if isinstance(record, Statement) else [x for x in map(knowledge.get, refs) if isinstance(x, Statement)]
    for ref in filter(is_code_id, (*refs, *(ref for each in others for ref in subjects_of(each)))):
        if ref.startswith(prefix := f"{repo_of(ref)}:"):
            yield ref.removeprefix(prefix).partition("::")[0]
    for each in (*bodies, *others):
        yield from (fixed_start(one.path) for one in getattr(each, "conditions", None) or [] if one.path)


def as_proposed(context: ReadContext, proposal: Proposal) -> list[Queued]:
    """Its first operations in brief. They are not applied, since that is too slow for a long queue."""
    return [
        Queued(op=each.op, text=_undone(context, proposal, each))
        if isinstance(each, Undo)
        else _as_proposed(context.knowledge, each).model_copy(update={"asked_as": _phrasings(each)})
        for each in proposal.operations[:_MOST_OPERATIONS]
    ]


def _undone(context: ReadContext, proposal: Proposal, undo: Undo) -> str:
    """What an undo reverses, who did that, and the words of what it would change."""
    number = revision_number(undo.target)
    actor = number and stamp_of(context, number).actor
    what = (
        f"revision {number}" + (f" by {actor}" if actor else "") if number else f"all since the snapshot {undo.target}"
    )
    records = list(filter(None, map(context.knowledge.get, proposal.bases)))
    records = [each for each in records if not isinstance(each, Proposal)] or records
    titles = [f"“{one_line(each.title.removeprefix('added: '), 120)}”" for each in records]
    return f"{what}, on {some(titles, 2)}" if titles else what


def _item(context: ReadContext, record: Record) -> QueueItem:
    knowledge = context.knowledge
    item = QueueItem(
        id=record.id, kind="needs_review", text=record.title, about=subjects_of(record), reason=record.status_reason
    )
    if isinstance(record, Proposal):
        item.id, item.kind, item.about = proposals.public_id(record), "proposal", list(record.cited | record.bases)
        item.author, item.reason, item.risk = record.author, record.reason, record.risk
        item.statements, item.risk_reasons = as_proposed(context, record), record.risk_reasons
        item.written_by, item.edited_by, item.value = record.written_by, record.edited_by, record.value
        item.lead = record.lead and record.lead.partition("-")[0]
        if isinstance(record.operations[0], Undo) and not record.operations[1:]:
            item.text = f"undo {item.statements[0].text}"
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
    body = body_of(operation)
    if isinstance(body, ClaimBody | ConceptBody | RelationBody):
        kind = "link" if isinstance(body, RelationBody) else body.kind
        return Queued(op=operation.op, kind=kind, text=_words(knowledge, body), grade="candidate", **_limits(body))
    if isinstance(operation, Adopt):
        judged = knowledge.get(operation.round)
        winner = judged.winner if isinstance(judged, Round) else None
        return Queued(op=operation.op, text=str(winner.candidate.change) if winner else operation.round)
    assert not isinstance(operation, AddClaim | AddConcept | Link | Undo)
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
    return getattr(body_of(operation), "asked_as", None) or []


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
