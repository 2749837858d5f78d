"""`tables`, `joins` and `check --sql`."""

from typing import Literal

from pydantic import BaseModel, Field

from graph.model import options
from graph.model.data import Ground, JoinFigures, Thresholds
from graph.model.options import Grade
from graph.model.reads import Answer, ReadRequest
from graph.model.records import Status
from graph.model.schemas import ColumnFacts


class TablesRequest(options.Tables, ReadRequest):
    pass


class ListedColumn(ColumnFacts):
    id: str


class ListedTable(BaseModel):
    id: str
    name: str
    repo: str
    comment: str | None
    rows: int | None
    primary_key: tuple[str, ...]
    columns: list[ListedColumn]
    defined_in: list[str]
    used_by: list[str]


class Tables(Answer):
    tables: list[ListedTable]
    total: int


class JoinsRequest(options.Joins, TablesRequest):
    pass


class ListedJoin(BaseModel):
    id: str
    repo: str
    child: str
    parent: str
    grade: Grade
    status: Status
    reasons: list[str]
    grounds: list[Ground]
    on: str | None = Field(None, description="The condition to write, where the ids need a rewrite.")
    measured_in: str | None = None
    figures: JoinFigures | None = None
    thresholds: Thresholds | None = None


class Joins(Answer):
    joins: list[ListedJoin]
    total: int


class SqlCheckRequest(options.SqlCheck, ReadRequest):
    pass


class CheckedJoin(BaseModel):
    on: str = Field(description="The condition, in the tables' own names.")
    outcome: Literal["blocked", "flagged", "verified"]
    reason: str
    id: str | None = None
    grade: Grade | None = None


class SqlChecked(Answer):
    passed: bool = Field(description="False if a join is blocked. A flag does not fail the check.")
    joins: list[CheckedJoin]
    report: str = Field("", description="The answer as text.")
