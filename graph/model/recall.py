"""`recall` and `history`."""

from operator import not_
from typing import Literal

from pydantic import BaseModel, Field

from graph.model import options
from graph.model.brief import Brief
from graph.model.incidents import Lacking
from graph.model.knowledge import Passage, Shown
from graph.model.reads import Answer, Node, ReadRequest


class RecallRequest(options.Recall, ReadRequest):
    pass


class Anchor(Node):
    how: str


class CodeNote(BaseModel):
    """A comment, or the message of a fix or a commit. Nobody reviewed it here, so it has no grade."""

    id: str = Field(description="Of the incident or the commit. For a comment, of the code.")
    about: str = Field(description="The code that the question names.")
    kind: Literal["comment", "fix", "commit"]
    text: str
    line: int | None = None
    date: str | None = None
    superseded: str | None = Field(default=None, description="Why the fix or the commit no longer stands.")
    lacking: Lacking = False


class Recalled(Answer):
    anchored: bool = Field(description="Whether something fits the question well enough to be given as its answer.")
    anchors: list[Anchor] = []
    briefs: list[Brief] = Field(default=[], exclude_if=not_, description="Facts that the question asks for.")
    claims: list[Shown] = []
    concepts: list[Shown] = []
    relations: list[Shown] = []
    tables: list[Shown] = Field([], description="Tables and columns. Their joins are among the relations.")
    passages: list[Passage] = []
    bundles: list[list[str]] = Field([], description="The ids of all that is shown, bundle by bundle. Best first.")
    unconfirmed: list[Shown] = Field([], description="The next closest statements. Judge whether each applies.")
    code_notes: list[CodeNote] = []
    near_misses: list[Node] = Field([], description="Without an answer: the code that it names, and what is closest.")
    tokens: int = Field(0, description="An estimate for all that is shown.")
    dropped: int = Field(0, description="Whole bundles that the budget or the limit left out.")
    filtered: int = Field(0, description="Statements whose conditions rule out the asker's version, repo or path.")


class HistoryRequest(options.History, ReadRequest):
    pass


class Event(BaseModel):
    id: str
    revision: int
    time: str
    actor: str | None
    reason: str | None
    change: str
    status: str | None = None
    grade: str | None = None
    text: str | None = None


class VersionHistory(Answer):
    id: str
    events: list[Event] = Field(description="Oldest first.")
