"""Tickets and pull requests as every tracker's reader gives them, and how far a `sync` has come."""

from operator import not_
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field

from graph.model.base import Marks, Request, ScopeName

MAX_DELIVERIES = 5000

Tracker = Literal["github", "gitlab", "jira", "zentao", "tapd", "table"]
TicketKind = Literal["issue", "pull"]
TicketState = Literal["open", "closed", "merged"]
Resolution = Literal["fixed", "duplicate", "declined"]
# `withheld` comes without any text. `released` is confidential, and was sent with --confidential.
Secrecy = Literal["withheld", "released"]


class Comment(BaseModel):
    id: str | None = Field(None, description="The tracker's own, where the source gives one.")
    author: str | None = None
    created: AwareDatetime | None = None
    updated: AwareDatetime | None = None
    text: str
    deleted: bool = False
    visibility: Secrecy | None = Field(default=None, exclude_if=not_)


class TicketEvent(BaseModel):
    kind: Literal["closed", "reopened", "merged", "referenced"]
    time: AwareDatetime | None = None
    commit: str | None = Field(None, description="The commit that closed, merged or mentioned it.")
    project: str | None = Field(None, description="Where that commit lies, if the source says.")


class TicketLink(BaseModel):
    """A link that the tracker itself recorded. Links in text are found later."""

    verb: Literal["closes", "closed_by", "duplicate_of", "mentioned_by"]
    project: str | None = Field(None, description="Null for the same project.")
    key: str = Field(min_length=1, max_length=200)
    kind: TicketKind | None = None
    time: AwareDatetime | None = None


class Delivery(BaseModel):
    """What one source says of one ticket or pull request. Null means that it does not say; empty means empty."""

    tracker: Tracker
    project: str | None = Field(None, description="`owner/name`, or a tracker's project key.")
    key: str = Field(min_length=1, max_length=200, description="`123` or `SHOP-123`; for GitLab, the iid.")
    kind: TicketKind
    visibility: Literal[Secrecy, "open", "unknown", "deleted"] | None = Field(
        default=None, description="`unknown` is for comments that come without their ticket, and wait for it."
    )
    url: str | None = None
    title: str | None = None
    body: str | None = Field(None, description="Plain text or Markdown, with lines that end in \\n.")
    author: str | None = Field(None, description="A name or a login, never an e-mail address.")
    state: TicketState | None = None
    resolution: Resolution | None = None
    category: str | None = Field(None, description="The tracker's type, such as Bug or Story.")
    labels: list[str] | None = None
    versions: list[str] | None = Field(None, description="The affected versions.")
    environment: str | None = None
    created: AwareDatetime | None = None
    updated: AwareDatetime | None = None
    closed: AwareDatetime | None = None
    merged: AwareDatetime | None = None
    base_branch: str | None = None
    head_commit: str | None = None
    merge_commit: str | None = Field(None, description="Only of a merged one: GitHub also gives test merges.")
    commits: list[str] = Field([], description="A pull request's own commits, or those that a ticket names as its fix.")
    commit_subjects: list[str] = Field([], description="Their first lines, which outlive a rebase.")
    comments: list[Comment] = []
    events: list[TicketEvent] = []
    links: list[TicketLink] = []


class TicketUpload(Request):
    repo: ScopeName | None = Field(None, description="A new name makes that scope. Default: the checkout's repo.")
    checkout: Marks = []
    deliveries: list[Delivery] = Field(max_length=MAX_DELIVERIES)


# The position of a `sync`. The service stores it, since a CI job starts with an empty disk.


class Cursor(Request):
    repo: ScopeName
    source: str = Field(min_length=1, max_length=1000, description="The address of the tracker's project.")
    reached: AwareDatetime | None = Field(
        default=None, description="All that changed before it is stored. Leave it out to read it."
    )
