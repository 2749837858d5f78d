"""Statements as answers show them."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from graph.model.options import Grade
from graph.model.parts import Describes, Evidence, LessonParts
from graph.model.records import Check, EdgeRef, Status


class Opponent(BaseModel):
    id: str
    text: str
    conditions: list[str]
    has_better_evidence: bool


class Observation(BaseModel):
    """Why somebody ruled a lesson out in one case. Nobody has reviewed it."""

    id: str
    text: str
    case: str | None
    author: str
    date: str


class ShownLesson(LessonParts):
    gaps: list[str] = Field(description="The parts that nobody knows, `exceptions` among them.")
    deeper: list[str] = Field([], description="The parts that are known, and left to the depth `detail`.")
    learned_from: list[str] = []
    superseded: dict[str, str] = Field({}, description="Those of its incidents whose fix no longer stands, and why.")
    ruled_out: list[Observation] = Field([], description="The newest first.")
    ruled_out_count: int = 0


class Passage(BaseModel):
    """A part of a document as it is written. Nobody reviewed it here, so it has no grade."""

    id: str = Field(description="Of its section.")
    form: Literal["section"] = "section"
    scope: str
    address: str
    title: str
    text: str
    is_whole: bool = Field(description="Whether it is all of the section.")
    caution: str | None = None


class Shown(BaseModel):
    """A statement with all that it must not be read without."""

    id: str
    form: str
    kind: str
    scopes: list[str]
    text: str
    grade: Grade
    status: Status
    status_reason: str | None = None
    describes: Describes = "implementation"
    conditions: list[str] = []
    exceptions: list[str] = []
    about: list[str] = []
    edges: list[EdgeRef] = Field([], description="The ends of the edges that it is about.")
    derived_from: list[str] = []
    contested: bool = False
    contested_by: list[Opponent] = []
    superseded_by: list[str] = []
    expired: bool = False
    card: dict[str, Any] = Field({}, description="The other fields of a concept, a relation or a decision.")
    lesson: ShownLesson | None = None
    evidence: list[Evidence] = []
    checks: list[Check] = []
    via: str | None = Field(None, description="How the question led here.")
