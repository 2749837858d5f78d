"""Task runs: what an agent set out to do, what it recalled and used, and how that ended."""

from datetime import datetime
from enum import StrEnum
from operator import not_
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from graph.model.base import Marks, Request
from graph.model.files import SentFile
from graph.model.govern import Scoped, Write
from graph.model.operations import Operation
from graph.model.options import Id, Limit, RunId
from graph.model.parts import MAX_LIST, Name, Prose, Ref, Refs
from graph.model.records import Status

# The key of the line by which a commit's message names its run.
TRAILER = "Lorebase-Run"
Said = Literal["done", "failed", "abandoned"]
# `unproven` is "done" without evidence.
Result = Literal["open", "succeeded", "unproven", "failed", "abandoned"]
CommitName = Annotated[str, Field(pattern="^[0-9a-fA-F]{7,64}$")]
Sentences = Annotated[list[Prose], Field(max_length=MAX_LIST)]


class Cause(StrEnum):
    MISSING_CONTENT = "missing_content"
    WRONG_MAPPING = "wrong_mapping"
    SCHEMA_GAP = "schema_gap"  # the ontology cannot say it
    NOT_RETRIEVED = "not_retrieved"
    NOT_APPLIED = "not_applied"
    ENVIRONMENT = "environment"  # or the observer


class Use(Request):
    """What one recalled item did to the work."""

    id: Ref
    changed: Literal["decision", "edit", "test", "nothing"]
    note: Prose = Field(description="Which decision, edit or test it changed, or why it did not apply.")
    harmed: bool = Field(False, description="Following it made the work worse.")

    @model_validator(mode="after")
    def _can_harm(self) -> Self:
        if self.harmed and not self.is_applied:
            raise ValueError("what changed nothing cannot have harmed")
        return self

    @property
    def is_applied(self) -> bool:
        return self.changed != "nothing"


class Excluded(Request):
    """An explanation of a failure that was ruled out."""

    cause: Cause
    reason: Prose


class Diagnosis(Request):
    """Why a run failed, as somebody states it."""

    cause: Cause | None = Field(None, description="Without it, the run's record decides it from `about`.")
    about: Refs = Field([], description="The concepts, claims or code concerned.")
    reason: Prose
    ruled_out: list[Excluded] = Field([], max_length=MAX_LIST)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.cause is None and not self.about:
            raise ValueError("give a `cause`, or name in `about` what the run should have followed")
        if self.cause in (Cause.WRONG_MAPPING, Cause.NOT_RETRIEVED, Cause.NOT_APPLIED) and not self.about:
            raise ValueError(f"{self.cause} is about something: name it in `about`")
        if any(each.cause == self.cause for each in self.ruled_out):
            raise ValueError(f"{self.cause} cannot be both the cause and ruled out")
        return self


class OpenRequest(Write, Scoped):
    goal: Prose
    acceptance: Sentences = Field([], description="One that is a test's id, path::name, is checked against reports.")
    ticket: Name | None = Field(None, description="The ticket whose fix ends the run: #12, SHOP-12 or its address.")


class NoteRequest(Request):
    run: RunId
    uses: list[Use] = Field([], max_length=MAX_LIST)
    failure: Diagnosis | None = None


class CloseRequest(NoteRequest):
    outcome: Said = "done"
    summary: Prose | None = None
    steps: Sentences = Field([], description="What was done, in order.")
    reports: list[SentFile] = Field([], max_length=1000, description="JUnit XML.")
    commit: CommitName | None = Field(None, description="What was tested. It need not be indexed.")
    fix: Name | None = Field(None, description="The commit or the pull request. It counts once it is merged.")

    @model_validator(mode="after")
    def _is_tied(self) -> Self:
        if self.reports and not self.commit:
            raise ValueError("a report is evidence only of a commit: give `commit`")
        return self


class ShowRunRequest(Request):
    run: RunId


class RunsRequest(Request):
    repo: str | None = Field(None, description="Default: the repo that `checkout` was indexed as, or else all.")
    checkout: Marks = []
    limit: Limit = 20


class ListRunsRequest(RunsRequest):
    result: Result | None = None


class ProposeFromRunsRequest(RunsRequest):
    ids: Refs = Field([], description="Of suggestions or their statements. Default: skills, and checks after failures.")


class Served(BaseModel):
    """One thing that an answer showed."""

    id: Id
    kind: str
    unconfirmed: bool = Field(default=False, exclude_if=not_, description="`recall` showed it only as close.")


class LoggedRead(Request):
    command: str
    time: datetime
    text: str | None = Field(description="The question or the report, redacted. A diff or SQL is not kept.")
    scopes: list[str] = Field(description="The one that it asked in particular, if any.")
    revision: int
    commit: str | None = Field(description="Of the run's repo, like `step`.")
    step: int | None
    items: list[Served] = Field(description="Best first within a kind.")
    ranking: list[str] = Field([], description="Of `locate`: the ids of its files, also those cut from a text.")
    refused: bool = False


class StatedUse(Use):
    author: str


class StatedDiagnosis(Diagnosis):
    author: str
    by: Literal["agent", "person"]


class Attribution(BaseModel):
    cause: Cause
    about: list[str]
    reason: str
    ruled_out: list[Excluded]
    by: Literal["record", "agent", "person"] = Field(description="`record` where nobody's word is needed.")
    author: str | None = None
    disputed: str | None = Field(None, description="What in the run's record speaks against a stated cause.")


class TestEvidence(BaseModel):
    commit: str
    source: Literal["run", "ingest"] = Field(description="Sent with the run, or ingested by a token that may verify.")
    passed: int
    failed: list[str]


class Fix(BaseModel):
    """What the head's history holds of a run's fix."""

    commits: list[str] = Field(description="Oldest first.")
    time: datetime
    ground: str = Field(description="Why it belongs to this run.")
    files: list[str] = Field(description="The ids of the product files that it changed, as they were then.")
    symbols: list[str] = Field(description="Known where the commit is a bug fix or closed a ticket.")
    lapsed: str | None = Field(description="Why it no longer stands.")


class Search(BaseModel):
    """A `locate` that came before the fix."""

    text: str
    commit: str
    revision: int
    wanted: list[str] = Field(description="The fix's files that existed then.")
    rank: int | None = Field(description="Of the first of them. Null if the answer had none.")


class Acceptance(BaseModel):
    text: str
    state: Literal["unchecked", "not_run", "passed", "failed"] = Field(description="No machine checks a sentence.")


class RunLine(BaseModel):
    id: str
    repo: str
    scopes: list[str] = Field(description="A reader needs every one: its repo, and its ticket's.")
    goal: str
    ticket: str | None
    author: str
    opened: datetime
    closed: datetime | None
    said: Said | None = Field(description="Null while it is open, and where a merged fix closed it.")
    result: Result
    basis: str = Field(description="Why it has that result.")


class Run(RunLine):
    commit: str | None = Field(description="The repo's head when it was opened.")
    summary: str | None
    acceptance: list[Acceptance]
    steps: list[str]
    reads: list[LoggedRead]
    uses: list[StatedUse]
    tests: list[TestEvidence]
    fix: Fix | None
    searches: list[Search]
    attributions: list[Attribution]
    notes: list[str] = []

    @property
    def recalled(self) -> dict[str, str]:
        """The kind of all that it was shown, by id. What was only close to a question counts if the run applied it."""
        applied = {each.id for each in self.uses if each.is_applied}
        items = (item for read in self.reads for item in read.items)
        return {each.id: each.kind for each in items if not each.unconfirmed or each.id in applied}


class Runs(BaseModel):
    runs: list[RunLine] = Field(description="Newest first.")
    has_more: bool


class StatementUsage(BaseModel):
    """Each figure counts runs."""

    id: str
    kind: str
    status: Status
    text: str
    recalled: int = 0
    applied: int = 0
    helped: int = Field(0, description="Applied in a run that evidence shows to have succeeded.")
    harmed: int = 0
    dismissed: int = Field(0, description="Said not to apply.")
    unexplained: int = Field(0, description="Recalled in a finished run that said nothing of it.")
    neglected: int = Field(0, description="A failure was attributed to its not being applied.")


class Suggestion(BaseModel):
    id: str = Field(description="That of its proposal.")
    of: str | None = Field(default=None, description="The statement that it would make a check.")
    text: str
    runs: list[str]
    failures: int = Field(default=0, description="How many of them were put down to its not being applied.")
    operation: Operation | None = Field(description="Null where `advice` says what a person must do first.")
    advice: str
    state: Literal["new", "pending", "decided"] = "new"


class KindUsage(BaseModel):
    """Each figure counts things."""

    kind: str
    stored: int
    recalled: int
    applied: int


class RunReport(BaseModel):
    revision: int
    results: dict[Result, int]
    causes: dict[Cause, int] = Field(description="How many runs have each.")
    unattributed: int = Field(description="Failed runs without a cause.")
    statements: list[StatementUsage]
    unapplied: list[Suggestion] = Field(description="Read but not applied, each with a check to propose.")
    kinds: list[KindUsage]
    unconsumed: list[str] = Field(description="The kinds that are stored, and that no run applied.")
    skills: list[Suggestion]
    left_out: dict[str, int] = Field({}, description="What `limit` cut, by list.")
    notes: list[str] = []
