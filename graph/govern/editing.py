"""A reviewer's edits of a waiting proposal or a flagged statement. They never touch its evidence."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from graph.errors import BadInput
from graph.govern.changes import Changes
from graph.govern.planning import validated
from graph.govern.references import References
from graph.model.base import Request
from graph.model.govern import Edit
from graph.model.operations import AddClaim, Operation, Revise, Supersede
from graph.model.parts import ClaimBody, Condition, LessonParts
from graph.model.records import Proposal, Statement
from graph.model.slips import condition_of
from graph.query.context import ReadContext
from graph.query.statement_text import one_line

_PARTS = [name for name in Edit.model_fields if name != "operation"]
_MOST_EDITS_TOLD = 20


def body_of(operation: Operation) -> Request:
    """The part of an operation that has its words."""
    return operation.by if isinstance(operation, Supersede) else operation


def editable(bodies: Sequence[Request]) -> list[Edit]:
    """The parts of each operation or statement that can be edited, as they are. The others are None."""
    parts = ((number, _parts(each)) for number, each in enumerate(bodies, 1))
    return [Edit.model_construct(operation=number, **each) for number, each in parts if each]


def edited(changes: Changes, proposal: Proposal, edits: Sequence[Edit]) -> Proposal | None:
    """The proposal with the edits, and a record of them. None if they change nothing."""
    operations, told = list(proposal.operations), []
    references = _references(changes, proposal.named_scope or proposal.home)
    for edit in edits:
        if edit.operation > len(proposal.operations):
            raise BadInput(f"there is no operation {edit.operation}; this proposal has {len(proposal.operations)}")
        operation = operations[edit.operation - 1]
        body = body_of(operation)
        if not (changed := _changed(body, edit)):
            continue
        place = f"in operation {edit.operation}, " if proposal.operations[1:] else ""
        told += [place + each for each in _in_words(_parts(body), changed)]
        new: Any = validated(type(body), body.model_dump(exclude_unset=True) | _fields(body, changed, references))
        new = operation.model_copy(update={"by": new}) if isinstance(operation, Supersede) else new
        # Copies go to the end, since the id of what an operation creates follows from its place.
        operations[edit.operation - 1], *copies = _by_folder(new, references) if "about" in changed else [new]
        operations += copies
    if not told:
        return None
    more = [f"and {len(told) - _MOST_EDITS_TOLD:,} more"] if told[_MOST_EDITS_TOLD:] else []
    record = {"edited_by": changes.caller.user, "edited_in": changes.revision + 1}
    return proposal.model_copy(
        update={"operations": operations, "edits": "; ".join([*told[:_MOST_EDITS_TOLD], *more]), **record}
    )


def revision_of(changes: Changes, statement: Statement, edits: Sequence[Edit]) -> list[Revise]:
    """The operation that makes these edits of a stored statement, if they change it."""
    if any(each.operation != 1 for each in edits):
        raise BadInput(f"{statement.id} is one statement, so an edit of it names no `operation`")
    changed = {name: new for each in edits for name, new in _changed(statement, each).items()}
    fields = _fields(statement, changed, _references(changes, statement.scope))
    return [validated(Revise, {"op": "revise", "id": statement.id, **fields})] if fields else []


def _parts(body: Request) -> dict[str, Any]:
    parts: dict[str, Any] = {name: getattr(body, name, None) for name in _PARTS}
    parts["text"] = parts["text"] or getattr(body, "definition", None)
    if (mappings := getattr(body, "mappings", None)) is not None:
        parts["about"] = list(dict.fromkeys(each.target for each in mappings))
    if isinstance(body, ClaimBody) and body.kind == "lesson":
        parts["lesson"] = body.lesson or LessonParts()
    parts |= {name: list(map(str, parts[name])) for name in ("conditions", "exceptions") if parts[name]}
    return {name: each for name, each in parts.items() if each is not None}


def _changed(body: Request, edit: Edit) -> dict[str, Any]:
    """The parts that the edit gives, and that differ from the body's."""
    old, new = _parts(body), {name: each for name in _PARTS if (each := getattr(edit, name)) is not None}
    if foreign := [name for name in new if name not in old]:
        raise BadInput(f"it has no `{foreign[0]}` to edit" + (f", only {', '.join(old)}" if old else ""))
    if edit.lesson:
        new["lesson"] = old["lesson"].model_copy(update=edit.lesson.model_dump(exclude_unset=True))
    return {name: each for name, each in new.items() if each != old[name]}


def _fields(body: Request, changed: dict[str, Any], references: References) -> dict[str, Any]:
    """The changed parts under the body's own names and types."""
    fields = dict(changed)
    if "text" in fields and getattr(body, "definition", None):
        fields["definition"] = fields.pop("text")
    if "lesson" in fields:
        fields["lesson"] = fields["lesson"].model_dump()
    known: list[Condition] = [*(getattr(body, "conditions", None) or []), *(getattr(body, "exceptions", None) or [])]
    kept = {str(each): each.model_dump(exclude_unset=True) for each in known}
    for name in fields.keys() & {"conditions", "exceptions"}:
        fields[name] = [kept.get(each) or condition_of(each) for each in fields[name]]
    if "about" in fields:
        fields["about"] = [references.subject(each) for each in fields["about"]]
    if "about" in fields and (mappings := getattr(body, "mappings", None)) is not None:
        own = [[x.model_dump(exclude_unset=True) for x in mappings if x.target == each] for each in fields["about"]]
        pairs = zip(fields.pop("about"), own, strict=True)
        fields["mappings"] = [each for target, found in pairs for each in found or [{"target": target}]]
    return fields


def _by_folder(operation: Operation, references: References) -> list[Operation]:
    return list(references.by_folder(operation)) if isinstance(operation, AddClaim) else [operation]


def _references(changes: Changes, scope: str | None) -> References:
    """A name means the symbol in the proposal's own repo."""
    view = replace(changes.visible.view, focus=scope)
    return References(ReadContext(changes.visible.sources, view), changes.notes)


def _in_words(old: dict[str, Any], changed: dict[str, Any]) -> list[str]:
    before = {name: old[name] for name in changed}
    if lesson := before.pop("lesson", None):
        before |= {name: each for name, each in lesson if each != getattr(changed["lesson"], name)}
    texts = {name: "; ".join(each) if isinstance(each, list) else each for name, each in before.items()}
    return [f"`{name}` was " + (f"“{one_line(each, 400)}”" if each else "empty") for name, each in texts.items()]
