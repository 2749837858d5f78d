"""The exchange behind `index`: plan, upload what is missing, publish."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from graph.model.base import Marks, Request, ScopeName
from graph.model.sources import Blame, BlobRecord, CommitRecord, RepoPath, Sha, TreeEntry

MAX_FILES = 300_000
BLAMED_FIXES = 100
IDENTIFYING_COMMITS = 5000
BranchRule = Literal["guessed", "declared", "named"]
BranchName = Annotated[str, Field(min_length=1, max_length=1000)]


class IdentityRequest(Request):
    checkout: Marks
    commits: list[Sha] = Field([], max_length=IDENTIFYING_COMMITS, description="The newest of those to index.")
    name: ScopeName | None = Field(None, description="The repo, if the user named one.")
    default_name: ScopeName | None = Field(None, description="The name to take if the checkout is of no known repo.")


class Identity(BaseModel):
    """The repo that a checkout is to be indexed as, and what it needs to find that repo's default branch."""

    repo: str | None
    repos: list[str] = Field(description="Those that it belongs to so far, the likeliest first.")
    related: list[str] = Field(description="Other repos that share its history.")
    head: str | None = Field(default=None, description="Null for a new repo.")
    origins: list[str] = Field(description="The marks of those of its remotes that the head may follow.")
    is_hub: bool = Field(description="Whether a history without a remote lives where this checkout's comes from.")
    branch: str | None = None
    rule: BranchRule = Field(default="guessed", description="By its name, by git, or with --default-branch.")
    on_branch_at: float | None = Field(default=None, description="When the head was last seen on that branch.")
    time: float = Field(description="The service's clock.")


class Sighting(Request):
    """The default branch as a checkout saw it, with the commit to index on it. Times are on the service's clock."""

    branch: BranchName
    rule: BranchRule
    tip: Sha
    seen: float = Field(allow_inf_nan=False, description="It was at `tip` at this time or later.")
    seen_at_latest: float = Field(allow_inf_nan=False)
    sets_origin: bool = Field(False, description="The checkout's origin is the team's from now on.")
    lacks: Sha | None = Field(None, description="The repo's head, if it is not on the branch.")
    knows_head: bool = Field(False, description="Whether the checkout has that commit all the same.")


HeadChoice = Sighting | Literal["move", "keep"]


class SourceRequest(Request):
    repo: ScopeName
    reader: str = Field(pattern=r"^[0-9a-zA-Z_-]{1,64}$", description="The version of the code that read the files.")
    parse_format: int


class PlanRequest(SourceRequest):
    tree: list[TreeEntry] = Field(max_length=MAX_FILES)
    commits: list[Sha] = Field(description="The commit to index and its ancestors, as far as the clone has them.")


class Plan(BaseModel):
    paths: list[str] = Field(description="Files whose blob the service lacks.")
    commits: list[str] = Field(description="Commits that the service lacks.")
    outdated_commits: list[str] = Field(description="Commits that are to be read again, as by a newer reader.")
    partial_commits: list[str] = Field(description="Commits that a shallow or partial clone sent.")
    ticket_fixes: list[str] = Field([], description="Commits to read as closely as fixes, whatever their message says.")
    bases: list[Sha] = Field([], description="Git trees that the service holds, of which one may be sent as `base`.")


class BlobUpload(SourceRequest):
    blobs: list[BlobRecord]


class CommitUpload(SourceRequest):
    commits: list[CommitRecord]


class BlameUpload(SourceRequest):
    blames: list[Blame]


class Stored(BaseModel):
    count: int


class IndexRequest(SourceRequest):
    commit: Sha
    tree: list[TreeEntry] = Field(max_length=MAX_FILES, description="Every file, or those that differ from `base`.")
    base: Sha | None = Field(None, description="One of the plan's. If the service no longer holds it, it answers 409.")
    removed: list[RepoPath] = Field([], max_length=MAX_FILES, description="Files of `base` that are gone.")
    tree_sha: Sha | None = Field(None, description="The commit's git tree, if it may serve as a base later.")
    tags: dict[Annotated[str, Field(max_length=1000)], Sha] = {}
    head: HeadChoice = Field(
        "keep", description="Whether the head moves here: if the sighting shows that it is due, always, or never."
    )
    is_first: bool = Field(False, description="The checkout took the repo for a new one.")
    shallow: bool = False
    checkout: Marks = []
    blame: int | None = Field(
        None,
        ge=0,
        le=1_000_000,
        description=f"How many of the newest fixes are blamed, from now on. At first {BLAMED_FIXES}.",
    )


class Skipped(BaseModel):
    path: str
    reason: str


class Change(BaseModel):
    """How many files or commits a Step added, changed and removed."""

    added: int = 0
    changed: int = 0
    removed: int = 0


class FindingCounts(BaseModel):
    asserted: int = 0
    proposed: int = Field(default=0, description="They await review.")
    unchanged: int = 0
    ended: int = Field(default=0, description="Superseded, withdrawn or flagged, as the source no longer says them.")
    turned_down: int = Field(default=0, description="A reviewer rejected or retracted the same earlier.")
    refused: int = Field(default=0, description="The write path refused them; `skipped` says why.")


class Followed(BaseModel):
    """What came of reading a repo's documents, and its other files that hold knowledge."""

    revision: int = Field(default=0, description="Of the last write, if there was one.")
    findings: FindingCounts = FindingCounts()
    skipped: list[Skipped] = []
    notes: list[str] = []
    error: str | None = None


class IndexResult(BaseModel):
    repo: str
    commit: str
    revision: int
    step: int
    changed: bool = Field(description="False if this state was indexed already.")
    is_head: bool
    files: int
    symbols: int
    commits: int
    unresolved_calls: int
    file_changes: Change = Field(description="Against the head before this run.")
    skipped: list[Skipped]
    vectors_pending: bool
    history_pending: bool = False
    unblamed_fixes: int = Field(0, description="Fixes whose cause was not looked for, or only in part.")
    blame_due: list[str] = Field(
        [], description="Those of them that are among the newest, which a checkout should blame."
    )
    blame_pending: bool = False
    documents: Followed | None = None
    documents_pending: bool = False
    notes: list[str]

    def add_documents(self, documents: Followed | None) -> None:
        """None where they are still to be read."""
        self.documents, self.documents_pending = documents, documents is None
        self.revision = max(self.revision, documents.revision if documents else 0)
