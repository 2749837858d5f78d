"""A round of `evolve`: the scored candidates, the gate's decision, and the records that store it."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from graph.model.base import Request, ScopeName
from graph.model.govern import Write
from graph.model.parts import Name, Prose
from graph.model.records import Remark, Risk
from graph.model.runs import Attribution
from graph.model.tuning import MOST_ENTRIES, Change, LearnPhrasings, Tuning
from graph.text.hashing import digest

MOST_TASKS = 10_000
Rank = Annotated[int, Field(ge=0, le=1_000_000, description="Of the first right answer, from 1; 0 if none is listed.")]
TaskIds = Annotated[list[Annotated[str, Field(min_length=1, max_length=200)]], Field(max_length=MOST_TASKS)]


class Candidate(Request):
    change: Change
    aim: Prose = Field(description="What it should improve.")
    proposer: Name

    @property
    def key(self) -> str:
        return digest(self.change.model_dump_json())


class Ranks(Request):
    """For each task, the rank of its file and that of its function.

    For a question to `recall`: the rank of its statement, and 0 if the answer was sure and wrong, else 1.
    """

    building: list[tuple[Rank, Rank]]
    validation: list[tuple[Rank, Rank]]


class ScoredCandidate(Request):
    candidate: Candidate
    ranks: Ranks


class JudgeRequest(Write):
    """It has no field for a margin, a level of significance or a verdict."""

    repo: ScopeName
    parent: str = Field(max_length=64, description="The key of the tuning that the candidates would change.")
    building: TaskIds
    validation: TaskIds = Field(min_length=1)
    ranks: Ranks = Field(description="The parent's.")
    entries: list[ScoredCandidate] = Field(min_length=1, max_length=MOST_ENTRIES)

    @model_validator(mode="after")
    def _is_paired(self) -> Self:
        if len({*self.building, *self.validation}) < len(self.building) + len(self.validation):
            raise ValueError("a task may stand only once, for building or for validation")
        for each in (self.ranks, *(entry.ranks for entry in self.entries)):
            if (len(each.building), len(each.validation)) != (len(self.building), len(self.validation)):
                raise ValueError("the parent and every candidate need a rank for every task")
        return self


class Trial(Request):
    candidate: Candidate
    verdict: Literal["passed", "rejected"]
    reason: str
    gain: float = Field(description="In MRR on the validation tasks.")
    p: float = Field(description="Of the paired test, before it is corrected.")
    risk: Risk


class Round(Remark):
    """At most one of its trials passed. It counts whatever its status, so that no undo buys a new try."""

    label = "Round"
    form: Literal["round"]
    parent: str
    building: list[str]
    validation: list[str]
    tried: int = Field(description="All candidates so far on any of these validation tasks.")
    trials: list[Trial]

    @property
    def winner(self) -> Trial | None:
        return next((each for each in self.trials if each.verdict == "passed"), None)

    @property
    def is_of_recall(self) -> bool:
        return any(isinstance(each.candidate.change, LearnPhrasings) for each in self.trials)


class Tuned(Remark):
    """A repo's present tuning. Its text tells of the last change."""

    label = "Tuned"
    form: Literal["tuned"]
    tuning: Tuning
    risk: Risk


class RepoRequest(Request):
    repo: ScopeName


class StateRequest(RepoRequest):
    known_at: int | str | None = None


class LearnRecallRequest(RepoRequest):
    last: int = Field(300, ge=1, le=MOST_TASKS, description="How many of the newest questions.")


class State(BaseModel):
    repo: str
    revision: int
    tuning: Tuning
    rounds: list[Round]


class FinishedRun(BaseModel):
    """As much of a task run as learning needs."""

    id: str
    text: str = Field(description="What it asked `locate` before the fix, or else its goal.")
    closed: datetime
    fix_commits: list[str] = Field(description="Empty unless a fix was merged and stands.")
    attributions: list[Attribution] = Field(description="Without those that its record disputes.")


class FinishedRuns(BaseModel):
    runs: list[FinishedRun]


class Judged(BaseModel):
    revision: int
    round: Round
    state: Literal["applied", "pending", "unchanged"]
    proposal: str | None = None
    notes: list[str] = []


class LearnedRecall(BaseModel):
    questions: int = Field(description="That finished runs asked `recall`.")
    missed: int = Field(description="Those whose statement a run used, and that `recall` does not answer for sure.")
    judged: Judged | None = Field(default=None, description="Null if there was nothing new to try.")
    proposed: list[str] = Field(default=[], description="Proposals of phrasings, aliases and exceptions.")
