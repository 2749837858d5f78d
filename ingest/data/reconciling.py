"""Compares a summary table with its detail table, group by group, in one query."""

import math
import re

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from graph.errors import BadInput, NotFound
from graph.model.data import Amount, Column, Difference, Reconciliation, ReconciliationFigures, Table
from ingest.data.database import Database, first_line, quoted
from ingest.data.days import time_column_of

WORST_SHOWN = 10

_PERIOD = re.compile(r"(day|month|year)\((.+)\)", re.IGNORECASE)
_PERIOD_CHARS = {"day": 10, "month": 7, "year": 4}
_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")
# A function that sqlglot does not know may do anything, even in a read-only transaction.
_FORBIDDEN = (exp.Query, exp.Table, exp.Window, exp.Anonymous, exp.Placeholder, exp.Parameter, exp.Alias)


def reconcile(database: Database, request: Reconciliation) -> ReconciliationFigures:
    """A group that one side lacks counts as a fault only if the other side's amount is past the tolerance."""
    # `stat_date` against `day(paid_at)` means days on both sides.
    pairs = zip(request.summary.grain, request.detail.grain, strict=True)
    periods = [
        next((found[1].lower() for each in pair if (found := _PERIOD.fullmatch(each.strip()))), None) for pair in pairs
    ]
    summary, detail = (_Side(database, each).totals(periods) for each in (request.summary, request.detail))
    grain = "".join(f"g{index}, " for index in range(len(periods)))
    by_grain = f" group by {grain[:-2]}" if periods else ""
    # A union, unlike a join, also pairs the groups whose grain is null.
    groups = (
        f"select {grain}sum(s) as s, sum(d) as d, sum(in_s) as in_s, sum(in_d) as in_d from ("
        f"select {grain}v as s, cast(null as double precision) as d, n as in_s, 0 as in_d from ({summary}) a union all "
        f"select {grain}null, v, 0, n from ({detail}) b) u{by_grain}"
    )
    gap = "abs(coalesce(s, 0) - coalesce(d, 0))"
    # The last term allows for the rounding of floating-point sums.
    off = f"{gap} > {request.tolerance!r} and {gap} > abs(coalesce(d, 0)) * {max(request.relative_tolerance, 1e-12)!r}"
    faults = ("in_s > 0 and in_d > 0", "in_d = 0", "in_s = 0")
    counts = ", ".join(f"sum(case when {off} and {fault} then 1 else 0 end) over ()" for fault in faults)
    rows = database.rows(
        f"select count(*) over (), {counts}, sum(s) over (), sum(d) over (), max({gap}) over (),"
        f" case when {off} then 1 else 0 end, {grain}s, d from ({groups}) g where in_s + in_d > 0"
        f" order by 8 desc, {gap} desc{''.join(f', g{index}' for index in range(len(periods)))} limit {WORST_SHOWN}"
    )
    totals = [float(each or 0) for each in rows[0][:7]] if rows else [0.0] * 7
    if not all(map(math.isfinite, totals)):
        raise BadInput("an amount is NaN or infinite; leave those rows out with a filter")
    return ReconciliationFigures(
        groups=int(totals[0]),
        differing=int(totals[1]),
        only_in_summary=int(totals[2]),
        only_in_detail=int(totals[3]),
        summary_total=totals[4],
        detail_total=totals[5],
        largest_difference=totals[6],
        worst=[Difference(grain=list(row[8:-2]), summary=row[-2], detail=row[-1]) for row in rows if row[7]],
    )


class _Side:
    def __init__(self, database: Database, amount: Amount) -> None:
        self._database = database
        self._amount = amount
        self._table = _table(database, amount.table)

    def totals(self, periods: list[str | None]) -> str:
        grain = [self._grain(text.strip(), period) for text, period in zip(self._amount.grain, periods, strict=True)]
        columns = "".join(f"{each} as g{index}, " for index, each in enumerate(grain))
        where = f" where {self._sql(self._parsed(self._amount.where))}" if self._amount.where else ""
        by_grain = f" group by {', '.join(str(index + 1) for index in range(len(grain)))}" if grain else ""
        value = f"cast({self._value()} as double precision) as v, count(*) as n"
        return f"select {columns}{value} from {self._database.relation(self._table.name)}{where}{by_grain}"

    def _value(self) -> str:
        value = self._parsed(self._amount.value)
        value = value if value.find(exp.AggFunc) else exp.Sum(this=value)
        for total in list(value.find_all(exp.Sum)):
            if isinstance(total.this, exp.Column):
                column = self._column(total.this.name)
                # SQLite would read `1,200.50` as 1.
                if not all(map(_NUMBER.fullmatch, self._database.sample(self._table, column))):
                    raise BadInput(f"{self._table.name}.{column.name} holds values that are not plain numbers")
                if column.kind == "text" or column.type.lower() in ("real", "float"):
                    number = f"cast({self._database.value(column)} as double precision)"
                    total.set("this", sqlglot.parse_one(number, read=self._database.dialect))
        return self._sql(value)

    def _grain(self, text: str, period: str | None) -> str:
        found = _PERIOD.fullmatch(text)
        parsed = self._parsed(found[2] if found else text)
        if period is None or not (found or isinstance(parsed, exp.Column)):
            return f"cast({self._sql(parsed)} as text)"
        if not isinstance(parsed, exp.Column):
            raise BadInput(f"{period}() takes a column, not {text}")
        chars = _PERIOD_CHARS[found[1].lower() if found else period]
        return f"substr({self._iso_date(self._column(parsed.name))}, 1, {chars})"

    def _iso_date(self, column: Column) -> str:
        sample, text = self._database.sample(self._table, column), f"cast({quoted(column.name)} as text)"
        time_column = time_column_of(self._database, self._table, column)
        if time_column and time_column.notation == "epoch":
            sqlite = self._database.dialect == "sqlite"
            return (
                f"date({time_column.sql} * 86400, 'unixepoch')"
                if sqlite
                else f"cast(date '1970-01-01' + cast({time_column.sql} as integer) as text)"
            )
        if all(re.match(r"\d{4}($|[-/.]\d\d($|[-/.]\d\d))", each) for each in sample):
            return f"replace(replace({text}, '/', '-'), '.', '-')"
        if all(re.fullmatch(r"(19|20)\d{4,12}", each) for each in sample):
            return f"substr({text}, 1, 4) || '-' || substr({text}, 5, 2) || '-' || substr({text}, 7, 2)"
        raise BadInput(
            f"{self._table.name}.{column.name} does not hold dates like 2024-03-01; give an expression for it"
        )

    def _parsed(self, text: str) -> exp.Expr:
        """An expression over this table's columns, and nothing more."""
        if any(column.name == text for column in self._table.columns):
            return exp.column(text, quoted=True)
        try:
            statements = sqlglot.parse(text, read=self._database.dialect)
        except SqlglotError as error:
            raise BadInput(
                f"{text!r} is neither a column of {self._table.name} nor SQL: {first_line(error)}"
            ) from error
        parsed = statements[0] if len(statements) == 1 else None
        if not isinstance(parsed, exp.Condition) or parsed.find(*_FORBIDDEN):
            raise BadInput(f"{text!r} must be one expression over {self._table.name}, with standard functions only")
        for column in parsed.find_all(exp.Column):
            column.set("this", exp.to_identifier(self._column(column.name).name, quoted=True))
            for qualifier in ("table", "db", "catalog"):
                column.set(qualifier, None)
        return parsed

    def _sql(self, parsed: exp.Expr) -> str:
        return parsed.sql(dialect=self._database.dialect, comments=False)

    def _column(self, name: str) -> Column:
        columns = self._table.columns
        found = [each for each in columns if each.name == name] or [
            each for each in columns if each.name.lower() == name.lower()
        ]
        if not found:
            raise NotFound(
                f"{self._table.name} has no column {name}. It has {', '.join(each.name for each in columns[:30])}"
            )
        return found[0]


def _table(database: Database, name: str) -> Table:
    if table := database.table_named(name):
        return table
    raise NotFound(f"{database.source} has no table {name}")
