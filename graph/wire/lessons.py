"""Drafting lessons, and ruling one out."""

from pydantic import BaseModel, Field

from graph.wire.govern import Scoped, Write
from graph.wire.knowledge import Shown
from graph.wire.options import Id
from graph.wire.parts import Name, Prose


class DraftRequest(Write, Scoped):
    incidents: list[Id] = Field([], max_length=200, description="Default: all of the repo, newest first.")
    limit: int = Field(10, ge=1, le=200, description="The most lessons to propose.")
    preview: bool = Field(False, description="Show the drafts, and store nothing.")


class Drafts(BaseModel):
    revision: int
    previewed: bool = False
    lessons: list[Shown] = Field([], description="Each awaits review under its id.")
    passed_over: dict[str, int] = Field({}, description="How many incidents gave no draft, by the reason.")
    unread: int = Field(0, description="Incidents that were not looked at, since the limit was reached.")
    notes: list[str] = []


class RuleOutRequest(Write):
    id: Id
    observation: Prose = Field(description="What was seen that shows that the lesson does not explain this case.")
    case: Name | None = Field(None, description="The ticket, report or task at hand.")
