"""What DDL, queries, dbt and databases say of tables, as it is sent to the service."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from graph.model import data
from graph.model.base import Marks, Request, ScopeName
from graph.model.extraction import MAX_EXTRACTIONS, Extraction

REPO_ORIGIN = "the repo"
METRICS = "dbt-metrics"  # the extractor
_MOST_CHARS = 4000

Remark = Annotated[str, AfterValidator(lambda text: text.strip()[:_MOST_CHARS])]
Origin = Annotated[str, Field(min_length=1, max_length=4096)]
# Best first: a database shows what is there, and a query only what somebody expects.
Basis = Literal["data", "ddl", "model", "query"]


class ColumnFacts(Request):
    name: data.Name
    type: Remark | None = None
    nullable: bool | None = Field(default=None, description="Null where nothing says.")
    default: Remark | None = None
    comment: Remark | None = None
    values: list[Remark] | None = Field(default=None, max_length=100, description="Those of a small enumeration.")
    made_from: list[tuple[data.Name, data.Name]] = Field(default=[], description="Tables and columns upstream.")


class TableFacts(Request):
    """What one origin says of a table."""

    name: data.Name
    origin: Origin = Field(default=REPO_ORIGIN, description="A database, a file that was ingested, or the repo.")
    basis: Basis
    view: bool = False
    comment: Remark | None = None
    rows: data.Count | None = None
    columns: list[ColumnFacts] = []
    complete: bool = Field(default=False, description="It has no columns but these.")
    primary_key: tuple[data.Name, ...] = ()
    unique_keys: list[tuple[data.Name, ...]] = []
    made_from: list[data.Name] = Field(default=[], description="The tables that a view or a model selects from.")
    defined_in: list[Origin] = []
    caveat: Remark | None = None
    uses: dict[str, list[str]] = Field(default={}, description="The columns that each file or symbol names, by its id.")

    def column(self, name: str) -> ColumnFacts | None:
        return next((each for each in self.columns if each.name.casefold() == name.casefold()), None)


class StatedJoin(data.Join):
    """A declared key, or a JOIN in code."""

    origin: Origin = REPO_ORIGIN


class Schema(Request):
    """All that some origins say now. What they said earlier and leave out has ended."""

    origins: list[Origin]
    tables: list[TableFacts] = Field(default=[], max_length=20_000)
    joins: list[StatedJoin] = []
    is_partial: bool = Field(default=False, description="The tables that it leaves out stay as they were.")


class MeasuredReconciliation(Request):
    asked: data.Reconciliation
    figures: data.ReconciliationFigures


class Measurements(Request):
    source: Origin
    survey: data.Survey = data.Survey(joins=[])
    reconciliations: list[MeasuredReconciliation] = []


class SchemaUpload(Request):
    repo: ScopeName | None = None
    checkout: Marks = []
    described: Schema
    measured: Measurements | None = None
    metrics: list[Extraction] = Field(default=[], max_length=MAX_EXTRACTIONS)


class DataPlanRequest(Request):
    repo: ScopeName | None = None
    checkout: Marks = []


class DataPlan(Request):
    """What the service wants a database to measure."""

    repo: str
    thresholds: data.Thresholds
    joins: list[data.Join]
    reconciliations: list[data.Reconciliation]
    comments: dict[str, dict[str, str]] = Field(description="From DDL and dbt, by table and column. '' is the table.")
