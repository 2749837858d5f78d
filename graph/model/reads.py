"""Questions and answers. One set of models serves HTTP and `--json`."""

from datetime import datetime
from operator import not_
from typing import Literal

from pydantic import BaseModel, Field

from graph.model import options
from graph.model.base import Marks, Request
from graph.model.brief import Brief
from graph.model.documents import Mention
from graph.model.incidents import CommitRef, IncidentCard, Story
from graph.model.knowledge import Shown
from graph.model.ticket import Comment
from graph.model.working_copy import CopyRead, WorkingCopyField

Direction = Literal["in", "out"]
StopReason = Literal["hops", "max_nodes", "fan_out", "time"]


class ReadRequest(options.Read, Request):
    checkout: Marks = Field([], description="Hashes by which the CLI identifies its working folder.")
    working_copy: WorkingCopyField = None


class LocateRequest(options.Locate, ReadRequest):
    pass


class BrowseRequest(options.Browse, ReadRequest):
    pass


class ResolveRequest(options.Resolve, ReadRequest):
    pass


class TraverseRequest(options.Traverse, ReadRequest):
    pass


class Answer(BaseModel):
    """What an answer reflects, and what it could not see."""

    revision: int = 0
    commit: str | None = Field(None, description="Null where the answer spans several repos.")
    commits: dict[str, str] = {}
    working_copy: CopyRead | None = Field(None, description="The caller's, if it was read over its repo's commit.")
    skipped_files: int = 0
    unresolved_calls: int = 0
    vectors_pending: bool = False
    notes: list[str] = []


class Line(BaseModel):
    number: int
    text: str


class FileHit(BaseModel):
    id: str
    repo: str
    path: str
    score: float
    reasons: list[str]
    excerpt: list[Line]


class SymbolHit(FileHit):
    name: str
    kind: str
    line: int


class IncidentHit(BaseModel):
    id: str
    commit: str
    date: str
    title: str
    reasons: list[str]
    fixed_at: list[str]
    tests: list[str] = Field(default=[], description="The tests that the fix added, or else those that it edited.")
    story: Story | None = None
    excerpt: list[Line] = Field([], description="Lines of the fix's commit message.")


class Rationale(BaseModel):
    """A commit that added lines which the code still has, and what was said of it."""

    id: str = Field(description="Its incident's, if it is a fix.")
    commit: str
    date: str
    title: str
    lines: list[Line]
    line_count: int
    story: Story


class Located(Answer):
    files: list[FileHit]
    symbols: list[SymbolHit]
    incidents: list[IncidentHit]
    lessons: list[Shown] = []
    ticket: str | None = Field(default=None, exclude_if=not_, description="The unfixed ticket whose report this is.")


class Node(BaseModel):
    id: str
    kind: str
    name: str
    formula: str | None = Field(default=None, exclude_if=not_, description="Of a metric, or that it is missing.")


class Item(Node):
    score: float
    reasons: list[str]
    summary: str
    statement: Shown | None = None
    address: str | None = Field(default=None, description="Of a section.")


class Browsed(Answer):
    items: list[Item]


class Reached(Node):
    hops: int
    present: bool = Field(True, description="False for code that only the history knows.")
    status: str | None = Field(None, description="Of a statement.")


class Link(BaseModel):
    id: str
    type: str
    source: str
    target: str
    confidence: str
    observed: bool = Field(False, description="Whether a trace showed it.")
    by: str | None = Field(None, description="Between services or repos: the operation, or the package and its range.")
    from_test: bool = Field(default=False, exclude_if=not_, description="In `resolve`: its source is test code.")

    def far_end(self, direction: Direction) -> str:
        return self.target if direction == "out" else self.source


class PossibleCaller(BaseModel):
    id: str
    reason: str


class Walk(Answer):
    nodes: list[Reached]
    edges: list[Link]
    stopped_by: StopReason | None = Field(description="Null for a complete walk: one more hop would find nothing new.")


class LinkGroup(BaseModel):
    type: str
    direction: Direction
    total: int
    edges: list[Link]
    from_tests: int = Field(default=0, exclude_if=not_, description="In `resolve`: how many come from test code.")


class TicketLinkShown(Link):
    basis: str = Field(description="What it was concluded from.")
    superseded: str | None = Field(None, description="Why a fix no longer stands.")


class TicketCard(BaseModel):
    tracker: str
    project: str | None = None
    key: str
    url: str | None = None
    title: str | None = None
    body: str | None = None
    state: str | None = None
    resolution: str | None = None
    standing: str | None = Field(None, description="The state and the resolution in words.")
    category: str | None = None
    labels: list[str] = []
    versions: list[str] = []
    environment: str | None = None
    created: datetime | None = None
    closed: datetime | None = None
    merged: datetime | None = None
    ties: list[TicketLinkShown] = Field([], description="What fixed a ticket, or where a pull request was merged.")
    comments: list[Comment] = []
    comment_count: int = 0


class Provenance(BaseModel):
    """Where this version came from: its revision, and for code the Step that first held it."""

    revision: int
    recorded: str
    actor: str | None
    commit: str | None = None
    step: int | None = None
    extractor: str | None = None
    content_hash: str | None = None


class SectionHit(BaseModel):
    id: str
    address: str = Field(description="Its document and anchor, which `resolve` takes too.")
    title: str
    lead: str
    confidence: str


class CodeDiff(BaseModel):
    """How a file or a symbol differs between two commits."""

    id: str
    lines: list[str] = Field(default=[], description="The hunks of a unified diff.")
    more_lines: int = 0
    missing: str | None = Field(default=None, description="Why it has no lines.")
    commits: list[CommitRef] = Field(default=[], description="One or more of these made the change. Newest first.")
    more_commits: int = 0


class Resolved(Answer, Node):
    moved_from: str | None = Field(None, description="The id that was asked for, if it has moved.")
    former_ids: list[str] = []
    path: str | None = None
    ranges: list[tuple[int, int]] = []
    signature: str | None = None
    doc: str | None = None
    author: str | None = None
    date: str | None = None
    links: list[LinkGroup]
    possible_callers: list[PossibleCaller] = Field([], description="By dynamic dispatch, the likeliest first.")
    possible_caller_count: int = 0
    brief: Brief | None = Field(default=None, exclude_if=not_, description="Of a repo, a folder or a file.")
    ticket: TicketCard | None = Field(None, description="If it is a ticket or a pull request.")
    incident: IncidentCard | None = Field(default=None, description="If it is itself an incident.")
    why: list[Rationale] = Field(default=[], description="Of a symbol, newest first.")
    incidents: list[IncidentHit] = Field(default=[], description="Those that were fixed, caused or surfaced here.")
    incident_count: int = 0
    excerpt: list[Line] = []
    diffs: list[CodeDiff] = Field(default=[], exclude_if=not_, description="Of a commit or a fix, by file.")
    provenance: Provenance | None = None
    claims: list[Shown] = Field([], description="The statements about it.")
    claim_count: int = 0
    mentioned_in: list[SectionHit] = []
    mention_count: int = 0
    sections: list[SectionHit] = Field(
        [], description="Of a document; that a section links to; that a statement quotes."
    )
    section_count: int = 0
    address: str | None = Field(None, description="If it is a section, like `headings` and `mentions`.")
    headings: list[str] = []
    mentions: list[Mention] = []
    statement: Shown | None = Field(None, description="If it is itself a claim, a concept or a relation.")
    text: str | None = None
    grade: str | None = None
    status: str | None = None
