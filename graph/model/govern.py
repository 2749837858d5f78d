"""Requests that change knowledge, and what they answer."""

from operator import not_
from typing import Any, Literal

from pydantic import BaseModel, Field, computed_field, model_validator

from graph.model import options
from graph.model.base import Marks, Request, ScopeName
from graph.model.files import ReadOptions, SentFile
from graph.model.index import FindingCounts, Skipped
from graph.model.knowledge import Shown
from graph.model.ontology import Ontology
from graph.model.operations import Operation
from graph.model.options import Grade, Id, Limit
from graph.model.parts import MAX_LIST, LessonParts, Name, Phrasings, Prose, Refs, RejectedOption
from graph.model.reads import Answer, CodeDiff, ReadRequest
from graph.model.records import Risk, Status
from graph.model.slips import proposal_of
from graph.model.sources import Sha
from graph.model.working_copy import WorkingCopyField

MAX_OPERATIONS = 1000
# The `change` of what a reviewer is shown unchanged.
AS_IT_STANDS = "as it stands"


class Write(Request):
    idempotency_key: str | None = Field(None, min_length=1, max_length=200, description="A retry with it applies once.")


class Scoped(Request):
    repo: ScopeName | None = Field(None, description="The scope of what names none itself.")
    checkout: Marks = []


class ProposeRequest(Write, Scoped):
    """The fields of a single operation may also stand at the top, in place of `operations`."""

    operations: list[Operation] = Field(min_length=1, max_length=MAX_OPERATIONS)
    reason: Prose | None = None
    written_by: Name | None = Field(None, description="The agent, model or program that wrote it, for reviewers.")
    base_revision: int | None = Field(None, ge=0, description="The revision that was read. Later changes refuse it.")
    risk: Risk = Field("low", description="`high` asks for a second person even where the rules would not.")
    preview: bool = Field(False, description="Show the change, and store nothing.")
    approve: bool = Field(False, description="Approve it in the same revision, if the caller may.")
    working_copy: WorkingCopyField = None

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, body: Any) -> Any:
        return proposal_of(body, cls.model_fields) if isinstance(body, dict) else body


class Edit(Request):
    """The parts of one operation that a reviewer may change. Each that is given replaces the proposed one."""

    operation: int = Field(1, ge=1, description="Its place in the proposal.")
    name: Name | None = Field(None, description="Of a concept.")
    text: Prose | None = Field(None, description="For a concept, its definition.")
    lesson: LessonParts | None = Field(None, description="Replaces only the parts that it names.")
    conditions: list[Prose] | None = Field(None, max_length=MAX_LIST, description="As answers show them.")
    exceptions: list[Prose] | None = Field(None, max_length=MAX_LIST)
    about: Refs | None = Field(None, description="For a concept, the targets of its mappings.")
    asked_as: Phrasings | None = None


class ApproveRequest(Write):
    id: Id
    reason: Prose | None = None
    base_revision: int | None = Field(None, ge=0, description="The revision that was read. Later changes refuse it.")
    edits: list[Edit] = Field([], max_length=MAX_OPERATIONS, description="Of a proposal or a flagged statement.")


class DecideRequest(Write):
    ids: list[Id] = Field(min_length=1, max_length=1000)
    decision: Literal["approve", "reject"]
    reason: Prose | None = Field(None, description="A rejection needs one.")
    base_revision: int | None = Field(None, ge=0, description="The revision that was read. Later changes refuse it.")

    @model_validator(mode="after")
    def _has_reason(self) -> "DecideRequest":
        if self.decision == "reject" and not self.reason:
            raise ValueError("a rejection needs a `reason`")
        return self


class RetireRequest(Request):
    repo: ScopeName
    reason: Prose | None = None


class ReasonedRequest(Write):
    id: Id
    reason: Prose


class RetractRequest(ReasonedRequest, Scoped):
    preview: bool = False


class UndoRequest(Write, Scoped):
    target: int | Name
    reason: Prose | None = None
    preview: bool = False


class ShowRequest(Request):
    id: Id


class Listing(Request):
    repo: str | None = Field(None, description="Default: the checkout's repo; without a checkout, all.")
    checkout: Marks = []

    def as_read(self) -> ReadRequest:
        return ReadRequest(repo=self.repo, checkout=self.checkout)


class QueueRequest(Listing):
    limit: Limit = 50
    kind: Name | None = Field(None, description="Of an item, such as proposal, or of a statement, such as lesson.")
    source: Name | None = Field(None, description="Who or what proposed it, or the kind of its lead, such as fix.")
    folder: Name | None = Field(None, description="A folder, a file or a glob, from the repo's root.")
    search: Prose | None = Field(None, description="Words that an item must all have.")


class GapsRequest(options.Gaps, ReadRequest):
    pass


class FeedbackRequest(Write, Scoped):
    text: Prose
    about: Refs = Field([], description="What the answer showed.")
    verdict: Literal["wrong", "missing", "helpful"] = "wrong"
    question: Prose | None = None


class SnapshotRequest(Write, Scoped):
    name: Name


class DiffRequest(Listing):
    old: int | Name = Field(description="A snapshot or a revision.")
    new: int | Name | None = Field(None, description="Default: now.")


class EraseRequest(Request):
    text: str = Field(min_length=8, max_length=8000)
    reason: Prose


class OntologyRequest(Request):
    known_at: int | str | None = None


class ApplyOntologyRequest(Write):
    extension: Ontology = Field(description="Replaces the team's earlier extension.")


class OfCommit(Scoped):
    """Says which commit a report is of."""

    commit: str | None = Field(None, max_length=1000, description="The indexed commit that was tested. Default: head.")
    checkout_commit: Sha | None = Field(None, description="The default instead, if `checkout` is of the same repo.")
    checkout_changes: list[str] = Field(
        [], max_length=100, description="Files that may not have been as in `checkout_commit` when the tests ran."
    )


class IngestRequest(OfCommit, ReadOptions):
    files: list[SentFile] = Field(min_length=1, max_length=1000)


class Altered(BaseModel):
    id: str
    change: str
    before: Shown | None = None
    after: Shown | None = None
    grade_once_approved: Grade | None = Field(default=None, description="Until then, `after` is a candidate.")
    asked_as: list[str] = Field([], description="The phrasings that it gains. Only a reviewer is shown phrasings.")
    no_longer_asked_as: list[str] = []


class Duplicate(BaseModel):
    of: str = Field(description="The new statement.")
    id: str
    text: str
    similarity: float


class Queued(BaseModel):
    """A statement in brief, as it stands or as an operation would have it."""

    op: str | None = None
    kind: str | None = None
    text: str
    grade: Grade | None = None
    status: Status | None = Field(default=None, description="Null for words that are only proposed.")
    conditions: list[str] = []
    exceptions: list[str] = []
    rejected_options: list[RejectedOption] = []
    asked_as: list[str] = Field([], description="The phrasings that the operation gives it.")


class Outcome(BaseModel):
    id: str | None = None
    revision: int
    state: Literal["previewed", "pending", "applied", "rejected", "unchanged"]
    risk: Risk = "low"
    risk_reasons: list[str] = Field([], exclude_if=not_, description="Why the risk is high.")
    changes: list[Altered] = []
    dependants: list[Altered] = Field([], description="What changes as a consequence.")
    duplicates: list[Duplicate] = []
    causes: list[Shown] = Field([], exclude_if=not_, description="Of a flag: sources that ended, and feedback.")
    diffs: list[CodeDiff] = Field([], exclude_if=not_, description="How the code that it cites has changed.")
    proposed: list[Queued] = Field([], exclude_if=not_, description="What a closed proposal said.")
    editable: list[Edit] = Field([], exclude_if=not_, description="What `review/approve` can change, as it is now.")
    refused: dict[str, str] = Field({}, exclude_if=not_, description="Of many items, why these were not decided.")
    notes: list[str] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def once_approved(self) -> bool:
        """Each `after` is what approval would bring about. None is in effect."""
        return self.state in ("previewed", "pending") and any(each.change != AS_IT_STANDS for each in self.changes)


class QueueItem(BaseModel):
    id: str
    kind: Literal["proposal", "contradiction", "needs_review", "feedback"]
    text: str
    about: list[str]
    author: str | None = None
    written_by: str | None = Field(default=None, description="The agent, model or program that wrote a proposal.")
    edited_by: str | None = None
    lead: str | None = Field(default=None, description="The kind of lead that `study` drew it from.")
    value: float | None = Field(default=None, description="Of that lead, from 0 to 1.")
    reason: str | None = None
    risk: Risk | None = None
    risk_reasons: list[str] = []
    statements: list[Queued] = Field([], description="Its first operations, its two sides, or what is flagged.")
    statement_count: int = 0


class Queue(BaseModel):
    revision: int
    total: int = Field(description="Of those that pass the filters.")
    unfiltered: int
    items: list[QueueItem]
    choices: dict[str, dict[str, int]] = Field(description="For each filter, how many items each value would leave.")


class Rights(BaseModel):
    user: str
    may_propose: bool
    may_review: bool
    scopes: list[str] = Field(description="The repos and projects that the caller sees.")
    home: str | None = Field(None, description="The repo of the request's checkout.")


class Gaps(Answer):
    gaps: list[Shown] = Field(description="Known unknowns.")
    gap_count: int
    stale: list[Shown] = Field(description="Those with the status `needs_review`.")
    stale_count: int
    expired: list[Shown]
    expired_count: int


class SnapshotInfo(BaseModel):
    name: str
    revision: int


class SnapshotList(BaseModel):
    snapshots: list[SnapshotInfo]


class Diff(BaseModel):
    old: int
    new: int
    changes: list[Altered]


class Erased(BaseModel):
    revision: int
    erased: dict[str, int] = Field(description="How many records of each kind held the text.")


class OntologyState(BaseModel):
    version: int
    revision: int
    ontology: Ontology
    extension: Ontology


class TicketCounts(BaseModel):
    repo: str
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    links: int = Field(default=0, description="Those that were made or changed.")


class Ingested(BaseModel):
    revision: int
    read: int
    skipped: list[Skipped]
    commit: str | None = Field(default=None, description="Of test reports.")
    changes: list[Altered]
    notes: list[str]
    tickets: TicketCounts | None = None
    tables: int = Field(default=0, description="How many of the things read are tables.")
    covered: int = Field(default=0, description="How many of the things read are files with coverage.")
    findings: FindingCounts | None = None


class RuleOutRequest(Write):
    id: Id
    observation: Prose = Field(description="What was seen that shows that the lesson does not explain this case.")
    case: Name | None = Field(None, description="The ticket, report or task at hand.")
