"""What `check` is asked, and what it finds."""

from typing import Literal

from pydantic import BaseModel, Field

from graph.model import options
from graph.model.brief import CoChange
from graph.model.incidents import Lacking
from graph.model.knowledge import Shown
from graph.model.reads import Answer, ReadRequest
from graph.model.records import Confidence
from graph.text.diffs.patching import Fit

# The id that stands for a blocking claim which the caller may not read.
HIDDEN_RULE = "hidden-rule"
Basis = Literal["coverage", "calls", "widened", "suite"]
BreakageKind = Literal["syntax", "import", "use", "call", "override", "contract"]
RuleOutcome = Literal["broken", "kept", "undecided"]


class CheckRequest(options.Check, ReadRequest):
    pass


class Place(BaseModel):
    """In the file as the change leaves it."""

    path: str
    line: int


class ChangedFile(BaseModel):
    path: str
    old_path: str | None = Field(description="Null for a new file.")
    deleted: bool
    fit: Fit = Field(description="How its hunks match the indexed commit.")
    symbols: list[str] = Field(description="The indexed symbols that it touches.")
    new_symbols: list[str] = []


class Breakage(BaseModel):
    """Code that the change leaves broken. Its place lies in the repo of its id."""

    id: str = Field(description="The symbol or file.")
    kind: BreakageKind
    place: Place
    cause: str = Field(description="What the change did.")
    effect: str = Field(description="What the code there still does.")
    confidence: Confidence


class Companion(CoChange):
    """A file that nearly always changes with the one at `place`, and did not."""

    place: Place


class TouchedStatement(Shown):
    place: Place
    confidence: Confidence = Field(description="`possible` where the diff does not fit, and may lie anywhere.")
    outcome: RuleOutcome | None = Field(None, description="What its ban or assertion showed in the changed tree.")
    blocks: bool = False
    waived_by: str | None = None


class TouchedIncident(BaseModel):
    id: str
    commit: str
    date: str
    title: str
    reason: str
    place: Place
    tests: list[str] = Field(description="Its regression tests that are still there.")
    superseded: str | None = Field(None, description="Why its fix no longer stands.")
    lacking: Lacking = False


class UndoneFix(TouchedIncident):
    confidence: Confidence = Field(description="`certain` if the lines from before the fix come back.")


class TestToRun(BaseModel):
    id: str
    reason: str


class TestCommand(BaseModel):
    repo: str
    command: str = Field(description="For a POSIX shell, at the top of the repo.")
    tests: list[str] = Field(description="The listed tests that it runs.")
    basis: Basis = Field(
        description="`coverage` and `calls` show that it runs the changed code. Otherwise it was widened to the tests "
        "that may, or to the whole suite."
    )
    reason: str


class UntestedCase(BaseModel):
    of: str = Field(description="A statement or an incident.")
    case: str
    reason: str
    place: Place


class Checked(Answer):
    passed: bool = Field(description="False only if a claim blocks.")
    change: str = Field(description="The key by which a waiver names this change.")
    fits: bool = Field(description="False if a file or a hunk was not found in the indexed commit.")
    base: str | None = Field(None, description="The merge base, if the change is a checkout's.")
    files: list[ChangedFile]
    broken: list[Breakage] = []
    companions: list[Companion] = []
    unexamined: list[str] = Field([], description="What `broken` and the bans could not be decided for.")
    kept: list[str] = Field([], description="The rules whose ban covers a changed file, and is not broken.")
    constraints: list[TouchedStatement] = Field(description="Every statement that is no lesson. Blocking ones first.")
    lessons: list[TouchedStatement]
    undone: list[UndoneFix]
    incidents: list[TouchedIncident] = Field(description="Other than those undone.")
    tests: list[TestToRun]
    commands: list[TestCommand] = Field([], description="They run the change and all of `tests`, even beyond `limit`.")
    untested: list[UntestedCase]
    left_out: dict[str, int] = Field({}, description="What `limit` cut, by list. It never cuts a blocking claim.")
    report: str | None = None

    @property
    def blocking(self) -> list[TouchedStatement]:
        return [each for each in (*self.constraints, *self.lessons) if each.blocks]
