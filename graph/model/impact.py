"""What `impact` is asked, and what it finds."""

from typing import Self

from pydantic import BaseModel, Field, model_validator

from graph.model import options
from graph.model.check import TestCommand, TestToRun
from graph.model.knowledge import Shown
from graph.model.reads import Answer, ReadRequest, StopReason
from graph.model.records import Confidence


class ImpactRequest(options.Impact, ReadRequest):
    @model_validator(mode="after")
    def _names_one_change(self) -> Self:
        if (self.id is None) == (self.diff is None):
            raise ValueError("give either an id or a diff")
        return self


class Affected(BaseModel):
    id: str
    kind: str
    hops: int
    confidence: Confidence = Field(description="`certain` if every edge on the way is.")
    through: str = Field(description="The id of the next thing on its way to the change.")
    reason: str


class Depth(BaseModel):
    hops: int
    certain: int
    possible: int


class Impact(Answer):
    changed: list[str] = Field(description="Where the walk began.")
    reached: list[Affected] = Field(description="Code outside tests that certainly depends on it, nearest first.")
    possible: list[Affected] = Field(description="Code that may, the likeliest first.")
    consumers: list[Affected] = Field(description="Those of both that are reached from another service or repo.")
    depths: list[Depth] = Field(description="How much such code was found at each distance, before `limit`.")
    constraints: list[Shown] = Field(description="Every statement on the way that is no lesson.")
    lessons: list[Shown]
    tests: list[TestToRun]
    commands: list[TestCommand]
    stopped_by: StopReason | None
    left_out: dict[str, int] = Field({}, description="What `limit` cut, by list.")
