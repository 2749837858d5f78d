"""How answers describe a past bug."""

from operator import not_
from typing import Annotated

from pydantic import BaseModel, Field

# The parts that every incident has, whether or not anybody wrote them down.
CORE_PARTS = ("version", "symptom", "conditions", "cause", "fix")
NOT_IN_CHECKOUT = "this checkout does not have that commit"
Lacking = Annotated[bool, Field(exclude_if=not_, description="The caller's checkout does not have the commit.")]


class Quote(BaseModel):
    """Word for word, apart from white space. A heuristic chose it, and nobody has checked that it is true."""

    text: str
    source: str = Field(description="A commit, a pull request or a ticket.")
    cut: bool = Field(default=False, description="The passage goes on.")


class TicketRef(BaseModel):
    id: str
    kind: str
    title: str
    url: str | None
    confidence: str
    quoted: bool = Field(description="False where the link is doubtful, or a pull request is about more than this.")


class Story(BaseModel):
    """What a commit, its pull request and its tickets say."""

    version: Quote | None = None
    symptom: Quote | None = None
    conditions: Quote | None = None
    exception: Quote | None = Field(default=None, description="Always null. A lesson has `exceptions`.")
    cause: Quote | None = None
    fix: Quote | None = None
    environment: Quote | None = None
    check: Quote | None = Field(default=None, description="How to test the fix.")
    account: Quote | None = Field(default=None, description="How the author's own explanation begins.")
    gaps: list[str] = Field(default=[], description="Those of the five core parts that no text labels.")
    tickets: list[TicketRef] = []
    superseded: str | None = Field(default=None, description="Why the fix no longer stands.")
    lacking: Lacking = False


class CommitRef(BaseModel):
    id: str
    date: str
    title: str
    confidence: str


class SourceText(BaseModel):
    id: str
    text: str
    cut: bool


class IncidentCard(Story):
    """The ends of its edges are in the answer's `links`."""

    introduced_by: list[CommitRef] = []
    edge_gaps: dict[str, str] = Field(default={}, description="For each type of edge that it lacks, why.")
    gone: list[str] = Field(default=[], description="The ends of its edges that are no longer in the code.")
    proposed_lessons: list[str] = Field(default=[], description="Those that await review.")
    texts: list[SourceText] = Field(default=[], description="At the depth `evidence`: its tickets and pull requests.")
