"""Tables, candidate joins and their measurements. A client sends figures, and only the service grades them."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from graph.model.base import Request

Name = Annotated[str, Field(min_length=1, max_length=1000)]
Count = Annotated[int, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]

Engine = Literal["sqlite", "duckdb", "postgresql", "files"]
ValueKind = Literal["integer", "decimal", "text", "time", "boolean", "other"]
GroundKind = Literal["declared", "code", "proposed", "names"]
JoinGrade = Literal["verified", "candidate", "gap", "refused"]


class End(Request):
    """One side of a join. Several columns make a composite key, in the order of the other side's."""

    model_config = ConfigDict(frozen=True)

    table: Name
    columns: tuple[Name, ...] = Field(min_length=1, max_length=32)

    def __str__(self) -> str:
        return (
            f"{self.table}.{self.columns[0]}" if len(self.columns) == 1 else f"{self.table}.({', '.join(self.columns)})"
        )


class Column(Request):
    name: Name
    type: str = Field("", description="As the database or the DDL spells it.")
    kind: ValueKind = "other"
    nullable: bool = True
    default: str | None = None
    comment: str | None = None
    values: list[str] | None = Field(None, max_length=100, description="Every value, if it is a small enumeration.")


class ForeignKey(Request):
    columns: tuple[Name, ...]
    parent: End


class Table(Request):
    name: Name = Field(description="`schema.table`, or the bare name in the default schema.")
    view: bool = False
    comment: str | None = None
    rows: Count | None = Field(None, description="Null if they were not counted, as for DDL.")
    columns: list[Column]
    primary_key: tuple[Name, ...] = ()
    unique_keys: list[tuple[Name, ...]] = []
    foreign_keys: list[ForeignKey] = []


class Unmeasured(Request):
    """A table, a file or a join that could not be read. It says nothing against an earlier verdict."""

    subject: str
    reason: str


class Catalog(Request):
    source: str = Field(description="A path, or an address without its password.")
    engine: Engine
    tables: list[Table]
    skipped: list[Unmeasured] = []


class Ground(Request):
    """A reason to try a join. `proposed` (by a person or a model) gets it measured, and counts for nothing more."""

    kind: GroundKind
    detail: str = Field("", description="Where the JOIN is, who proposed it, or how the names agree.")
    weak: bool = Field(False, description="Names that hint at the join and are not enough to verify it.")


class Join(Request):
    child: End
    parent: End
    grounds: list[Ground] = []

    @model_validator(mode="after")
    def _ends_pair_up(self) -> Self:
        if len(self.child.columns) != len(self.parent.columns):
            raise ValueError(f"{self.child} and {self.parent} have different numbers of columns")
        return self

    def __str__(self) -> str:
        return f"{self.child} -> {self.parent}"


class Thresholds(Request):
    min_overlap: Share = Field(0.95, description="Share of the child's rows that must find a parent.")
    refuse_below: Share = Field(0.5, description="An overlap under this refuses the join.")
    min_parent_uniqueness: Share = Field(0.98, description="The parent's distinct keys over its rows with a key.")
    max_child_uniqueness: Share = Field(0.98, description="A child key more unique than this is one-to-one.")
    min_window_days: int = Field(28, ge=1, description="Rows that have a time must span this many days.")
    min_rows: int = Field(3, ge=1, description="Fewer child rows with a key cannot verify a join.")


class KeyFigures(Request):
    rows: Count
    filled: Count = Field(description="Rows that have a key: not null, blank, or a placeholder such as -1.")
    distinct: Count


class Rewrite(Request):
    """The two sides write one id in two ways, and were compared through these SQL expressions."""

    description: str
    child_sql: str
    parent_sql: str
    dropped: str = Field("", description="The letters of a prefix that only the child has.")


class Stretch(Request):
    first: date
    last: date
    rows: Count
    overlap: Share = Field(description="The mean over its days, so that one busy day cannot carry the others.")


class Window(Request):
    column: Name = Field(description="The child table's time, or else `parent.column`.")
    first: date
    last: date
    days: Count = Field(description="The span, without stray dates at either end.")
    best_day: Stretch
    worst: Stretch = Field(description="The worst stretch of `min_window_days` that has enough rows to tell.")


class Rival(Request):
    """Another parent that the same child column fits at least as well."""

    parent: End
    why: str


class Claimant(Request):
    """Another child that fits the same parent once another prefix is dropped."""

    child: End
    prefix: str


class JoinFigures(Request):
    child: KeyFigures
    parent: KeyFigures
    matched_rows: Count
    matched_distinct: Count
    commonest_rows: Count = Field(0, description="The rows of the commonest key that found a parent.")
    placeholder_rows: Count = Field(0, description="Rows with 0, -1 or the like, which no parent has.")
    rewrite: Rewrite | None = None
    window: Window | None = None
    rivals: list[Rival] = []
    claimants: list[Claimant] = []

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        sides = all(side.distinct <= side.filled <= side.rows for side in (self.child, self.parent))
        rows = self.commonest_rows <= self.matched_rows <= self.child.filled
        if not (sides and rows and self.matched_distinct <= min(self.child.distinct, self.parent.distinct)):
            raise ValueError("the figures of a join contradict each other")
        return self

    @property
    def overlap(self) -> float:
        return self.matched_rows / self.child.filled if self.child.filled else 0.0

    @property
    def parent_uniqueness(self) -> float:
        return self.parent.distinct / self.parent.filled if self.parent.filled else 0.0

    @property
    def child_uniqueness(self) -> float:
        return self.child.distinct / self.child.filled if self.child.filled else 0.0


class MeasuredJoin(Request):
    join: Join
    figures: JoinFigures


class Survey(Request):
    joins: list[MeasuredJoin]
    unmeasured: list[Unmeasured] = []
    missing: list[Join] = Field([], description="Given joins whose table or column this database does not have.")


class Verdict(Request):
    """Computed by the service from figures. No request holds one."""

    grade: JoinGrade
    reasons: list[str]


class Amount(Request):
    """One side of a reconciliation. Its SQL is in the database's dialect and may name only this table's columns."""

    table: Name
    value: str = Field(description="A column, which is summed, or an aggregate such as `count(*)`.")
    grain: list[str] = Field(
        [], description="Columns or expressions; `day(c)`, `month(c)` and `year(c)` work anywhere."
    )
    where: str | None = None


class Reconciliation(Request):
    summary: Amount
    detail: Amount
    tolerance: float = Field(0.005, ge=0, description="The absolute difference allowed in each group.")
    relative_tolerance: Share = Field(0, description="Or this share of the detail's amount, if that is more.")

    @model_validator(mode="after")
    def _grains_pair_up(self) -> Self:
        if len(self.summary.grain) != len(self.detail.grain):
            raise ValueError("the summary and the detail need the same number of grain columns")
        return self


class Difference(Request):
    """A group that disagrees. It holds row values: show it, and do not store it."""

    grain: list[str | None]
    summary: float | None
    detail: float | None


class ReconciliationFigures(Request):
    groups: Count
    differing: Count = Field(description="Groups on both sides whose amounts are further apart than the tolerance.")
    only_in_summary: Count
    only_in_detail: Count
    summary_total: float
    detail_total: float
    largest_difference: float
    worst: list[Difference] = Field([], exclude=True, description="Stays with whoever measured: it is never sent.")
