"""Has a model turn a user's sentence into typed operations. The service previews them, and nothing is stored."""

import json
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

from pydantic import Field, ValidationError

from graph.errors import BadInput, Forbidden, Unauthorized
from graph.model.govern import Outcome, ProposeRequest
from graph.model.llm import Briefing
from graph.model.parts import MAX_PROSE_CHARS
from graph.text.terminal import printable
from ingest.llm import shapes
from ingest.llm.asking import Asker
from ingest.llm.prompts_library import Library
from ingest.llm.questions import Question, Unanswered, fenced
from ingest.llm.shapes import Line, Lines, Shape, Unless, When

_MOST_EACH = 5


class NewClaim(shapes.Rule):
    kind: Line = "constraint"  # type: ignore[assignment]  # A user may state a claim of any kind.
    about: Lines = Field(default=[], description="id")
    describes: Literal["implementation", "requirement", "hypothesis"] = "implementation"


class NewPlace(shapes.Place):
    target: Line = Field(description="id")


class NewConcept(shapes.Card):
    mappings: list[NewPlace] = Field(default=[], max_length=12)  # type: ignore[assignment]
    formula: Line | None = None


class NewLink(shapes.Link):
    target: Line = Field(description="a concept, or an id")


class Change(Shape):
    id: Line


class Revise(Change):
    text: Line | None = Field(default=None, description="of a claim")
    definition: Line | None = Field(default=None, description="of a concept")
    aliases: Lines = Field(default=[], description="all of them")


class Narrow(Change):
    conditions: When = Field(default=[])
    exceptions: Unless = Field(default=[])


class Supersede(Change):
    by: NewClaim


class Retract(Change):
    reason: Line


class Merge(Change):
    into: Line


class Unclear(Shape):
    why: Line


# In the order of applying: what is added first can be referred to.
_LISTS: dict[str, type[Shape]] = {
    "add_concept": NewConcept,
    "add_claim": NewClaim,
    "link": NewLink,
    "revise": Revise,
    "narrow": Narrow,
    "supersede": Supersede,
    "retract": Retract,
    "merge": Merge,
    "unclear": Unclear,
}


class Told(NamedTuple):
    proposal: dict[str, Any]  # as `lorebase propose` takes it
    preview: Outcome


class NotUnderstood(BadInput):
    pass


def tell(
    sentence: str, briefing: Briefing, library: Library, model: str, asker: Asker, post: Callable[[str, str], str]
) -> Told:
    """If the service refuses the operations, the model gets the reason and one more try."""
    instructions = library.filled(library.sentence.text, shape=shapes.outline_of(_LISTS))
    blocks = [*((each.id, f"{each.kind}: {each.text}") for each in briefing.mentions), ("the sentence", sentence)]
    schema: dict[str, Any] = shapes.schema_of(_LISTS, most=_MOST_EACH) | {"required": []}
    replies: list[str] = []

    def previewed(reply: dict[str, Any]) -> Told:
        replies.append(json.dumps(reply, ensure_ascii=False))
        try:
            head = {"repo": briefing.repo, "reason": sentence, "base_revision": briefing.revision}
            proposal = head | {"operations": _operations(reply, briefing, sentence)}
            request = ProposeRequest.model_validate(proposal | {"preview": True})
            preview = post("propose", request.model_dump_json(exclude_unset=True))
        except ValidationError as error:
            raise Unanswered(shapes.fault_of(error)) from None
        except (NotUnderstood, Forbidden, Unauthorized):
            raise
        except BadInput as refusal:
            raise Unanswered(str(refusal)) from None
        return Told(proposal, Outcome.model_validate_json(preview))

    question = Question(model, instructions, fenced(blocks), schema)
    try:
        return asker.ask(question, previewed)
    except Unanswered as first:
        blocks.append(("refused", "\n".join([*replies, f"reason: {first}"])))
    try:
        instructions += f"\n\n{library.sentence.send_back.strip()}"
        return asker.ask(Question(model, instructions, fenced(blocks), schema), previewed, corrects=question)
    except Unanswered as second:
        raise NotUnderstood(f"{model} made no valid operations of the sentence in two tries: {second}") from None


def _operations(reply: dict[str, Any], briefing: Briefing, sentence: str) -> list[dict[str, Any]]:
    items = list(_items(reply))
    doubts = [each.why for _, each in items if isinstance(each, Unclear)]
    if doubts or not items:
        why = printable("; ".join(doubts)) or "it found nothing to change"
        raise NotUnderstood(f"the model made no operations of the sentence: {why}")
    added = {each.name.casefold(): f"new{n}" for n, (_, each) in enumerate(items, 1) if isinstance(each, NewConcept)}
    shown = {each.id for each in briefing.mentions}
    evidence = [{"note": f"a model's reading of: {sentence}"[:MAX_PROSE_CHARS], "basis": "person"}]

    def ref(name: str) -> str:
        return f"${added[name.casefold()]}" if name.casefold() in added else name

    def stated(item: Shape) -> dict[str, Any]:
        fields: dict[str, Any] = item.fields() | {"evidence": evidence}
        fields |= {name: ref(fields[name]) for name in ("source", "target") if name in fields}
        fields |= {"about": list(map(ref, fields["about"]))} if "about" in fields else {}
        return fields | ({"kind": item.kind} if isinstance(item, NewClaim | NewConcept) else {})

    operations = []
    for op, item in items:
        if isinstance(item, Change) and item.id not in shown:
            raise Unanswered(f"{item.id!r} is not the id of anything that was shown")
        fields = item.fields() if isinstance(item, Change) else stated(item)
        fields |= {"by": stated(item.by)} if isinstance(item, Supersede) else {}
        fields |= {"ref": added[item.name.casefold()]} if isinstance(item, NewConcept) else {}
        operations.append({"op": op, **fields})
    return operations


def _items(reply: dict[str, Any]) -> Iterator[tuple[str, Shape]]:
    for op, shape in _LISTS.items():
        written = reply.get(op) or []
        for each in written if isinstance(written, list) else [written]:
            try:
                yield op, shape.model_validate({"why": each} if shape is Unclear and isinstance(each, str) else each)
            except ValidationError as error:
                raise Unanswered(f"in {op}, {shapes.fault_of(error)}") from None
