"""The typed operations: the only way in which knowledge changes. None of them has a field for a grade."""

from typing import Annotated, Literal

from pydantic import Field

from graph.model.base import Request
from graph.model.parts import (
    Assertion,
    Ban,
    ClaimBody,
    ConceptBody,
    Conditions,
    Describes,
    Evidence,
    LessonParts,
    Mapping,
    Moment,
    Name,
    Phrasings,
    Prose,
    Ref,
    Refs,
    RejectedOption,
    RelationBody,
)


class Creates(Request):
    ref: Name | None = Field(None, description="Later operations of the proposal may refer to the result as $ref.")


class AddClaim(ClaimBody, Creates):
    op: Literal["add_claim"]
    contradicts: Refs = []


class AddConcept(ConceptBody, Creates):
    op: Literal["add_concept"]


class Link(RelationBody, Creates):
    op: Literal["link"]


class Revise(Request):
    """Replaces the fields that it names, and keeps the id."""

    op: Literal["revise"]
    id: Ref
    kind: Name | None = None
    text: Prose | None = None
    about: Refs | None = None
    assertion: Assertion | None = None
    rejected_options: list[RejectedOption] | None = None
    blocking: bool | None = None
    forbids: Ban | None = None
    lesson: LessonParts | None = Field(None, description="Replaces only the parts that it names.")
    learned_from: Refs | None = None
    describes: Describes | None = None
    gap: bool | None = None
    conditions: Conditions | None = None
    exceptions: Conditions | None = None
    derived_from: Refs | None = None
    evidence: list[Evidence] | None = None
    checked_by: Refs | None = None
    valid_from: Moment | None = None
    expires: Moment | None = None
    asked_as: Phrasings | None = None
    name: Name | None = None
    definition: Prose | None = None
    aliases: list[Name] | None = None
    confused_with: Refs | None = None
    state_of: Prose | None = None
    advanced_by: Prose | None = None
    completion: Prose | None = None
    formula: Prose | None = None
    mappings: list[Mapping] | None = None
    invariants: list[Prose] | None = None
    numerator: Prose | None = None
    denominator: Prose | None = None
    filters: list[Prose] | None = None
    grain: Prose | None = None
    sources: Refs | None = None
    built_on: list[Name] | None = None


class Narrow(Request):
    """Adds conditions and exceptions to those that it has."""

    op: Literal["narrow"]
    id: Ref
    conditions: Conditions = []
    exceptions: Conditions = []


class AddPhrasings(Request):
    """Adds to the ways in which a statement is asked for. Its id, meaning, grade and flags stay."""

    op: Literal["add_phrasings"]
    id: Ref
    asked_as: Phrasings = Field(min_length=1)


class Supersede(Creates):
    """With `by.valid_from`, the old statement stays the answer for earlier times."""

    op: Literal["supersede"]
    id: Ref
    by: ClaimBody | ConceptBody | RelationBody


class Retract(Request):
    op: Literal["retract"]
    id: Ref
    reason: Prose
    valid_from: Moment | None = Field(None, description="For a code fact: from when it is wrong. Default: always.")


class Confirm(Request):
    """It still holds as the code and its sources now stand."""

    op: Literal["confirm"]
    id: Ref


class Merge(Request):
    op: Literal["merge"]
    id: Ref
    into: Ref


class Part(ConceptBody):
    takes: Refs = Field([], description="The statements that were about the whole and are about this part.")


class Split(Request):
    op: Literal["split"]
    id: Ref
    into: list[Part] = Field(min_length=2, max_length=20)


class Undo(Request):
    op: Literal["undo"]
    target: int | Name = Field(description="A revision to reverse, or a snapshot to return to.")


class Adopt(Request):
    """Puts into effect the candidate that passed the gate in a round of `evolve`."""

    op: Literal["adopt"]
    round: Name


Operation = Annotated[
    AddClaim
    | AddConcept
    | Link
    | Revise
    | Narrow
    | AddPhrasings
    | Supersede
    | Retract
    | Confirm
    | Merge
    | Split
    | Undo
    | Adopt,
    Field(discriminator="op"),
]
