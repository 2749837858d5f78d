"""`recall` and `history`."""

from operator import not_

from pydantic import BaseModel, Field

from graph.model import options
from graph.model.brief import Brief
from graph.model.knowledge import Passage, Shown
from graph.model.reads import Answer, Node, ReadRequest


class RecallRequest(options.Recall, ReadRequest):
    pass


class Anchor(Node):
    how: str


class Recalled(Answer):
    anchored: bool
    anchors: list[Anchor] = []
    briefs: list[Brief] = Field(default=[], exclude_if=not_, description="Facts that the question asks for.")
    claims: list[Shown] = []
    concepts: list[Shown] = []
    relations: list[Shown] = []
    tables: list[Shown] = Field([], description="Tables and columns. Their joins are among the relations.")
    passages: list[Passage] = []
    bundles: list[list[str]] = Field([], description="The ids of all that is shown, bundle by bundle. Best first.")
    near_misses: list[Node] = []
    tokens: int = Field(0, description="An estimate for the bundles shown.")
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
