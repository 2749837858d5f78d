"""The request and answer for proposing statements that are extracted from the code itself."""

from typing import Annotated, Literal, get_args

from pydantic import BaseModel, Field

from graph.model.govern import Scoped
from graph.model.index import FindingCounts, Skipped

RuleKind = Literal["states", "guards", "defaults", "reasons"]
RULE_KINDS: tuple[RuleKind, ...] = get_args(RuleKind)


class ExtractCodeRequest(Scoped):
    paths: list[Annotated[str, Field(max_length=4096)]] = Field(
        default=[], max_length=1000, description="Files, folders or globs, from the repo's root. Default: all."
    )
    kinds: list[RuleKind] = Field(default=[], max_length=20, description="Default: all.")
    limit: int = Field(default=25, ge=1, le=1000, description="The most that may await review at one time.")
    preview: bool = Field(default=False, description="Show the candidates, and store nothing.")


class CodeCandidate(BaseModel):
    id: str
    kind: RuleKind
    path: str
    about: str
    text: str


class ExtractedCode(BaseModel):
    revision: int
    commit: str
    previewed: bool
    read: int = Field(description="Files.")
    findings: FindingCounts
    candidates: list[CodeCandidate] = Field(description="The new ones, best first. Each awaits review under its id.")
    left: dict[RuleKind, int] = Field(description="How many more were found than the limit allows.")
    skipped: list[Skipped]
    notes: list[str]
