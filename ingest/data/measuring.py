"""The figures of one join. The database does the counting, and only counts come back."""

from collections import Counter
from datetime import date
from typing import NamedTuple

from graph.model.data import Column, End, JoinFigures, KeyFigures, Rewrite, Table, Thresholds, Window
from ingest.data.database import SAMPLE_ROWS, Database, Row, literal
from ingest.data.days import TimeColumn, span_of, time_columns_of, window_of
from ingest.data.spellings import Respelling, is_text, respelling, spelling_of

# What stands for "none" where a column may not be null. It counts as a key only if the parent has it.
PLACEHOLDERS = ("0", "-1", "-", "--", "N/A", "n/a", "NULL", "null", "None", "UNKNOWN", "unknown", "未知", "无")


class Side(NamedTuple):
    """One end of a join as SQL. `keys` are written in terms of `r0`, `r1`, ..., which are the `values`."""

    relation: str
    values: tuple[str, ...]
    keys: tuple[str, ...]
    stored: tuple[str | None, ...]

    def rows(self, *more: str) -> str:
        columns = (f"{value} as r{index}" for index, value in enumerate(self.values))
        return f"(select {', '.join((*columns, *more))} from {self.relation}) t"

    def grouped(self) -> str:
        """A row for each key, as `k0`, `k1`, ... and `n`. A rewrite runs once for each value, not for each row."""
        places = [str(index + 1) for index in range(len(self.keys))]
        raw = _raw(len(self.keys))
        values = ", ".join(f"{value} as {name}" for value, name in zip(self.values, raw, strict=True))
        groups = ", ".join(stored or place for stored, place in zip(self.stored, places, strict=True))
        counted = f"(select {values}, count(*) as n from {self.relation} group by {groups}) v"
        keys = ", ".join(f"{key} as k{index}" for index, key in enumerate(self.keys))
        if self.keys == raw:
            return f"select {keys}, n from {counted}"
        return f"select {keys}, sum(n) as n from {counted} group by {', '.join(places)}"


class Comparison(NamedTuple):
    child: Side
    parent: Side
    placeholders: str
    rewrite: Rewrite | None

    def orphans(self, select: str, *more: str) -> str:
        """A query over the child's rows that have a key and no parent."""
        keys = self.child.keys
        on = " and ".join(f"{key} = p.k{index}" for index, key in enumerate(keys))
        rows = f"{self.child.rows(*more)} left join ({self.parent.grouped()}) p on {on}"
        return f"select {select} from {rows} where p.n is null and {_filled(keys)}"

    def is_placeholder(self, key: str) -> str:
        return f"{key} in ({self.placeholders})" if self.placeholders else "1 = 0"


class JoinMeasurer:
    def __init__(self, database: Database, tables: dict[str, Table], thresholds: Thresholds) -> None:
        self._database = database
        self._tables = tables
        self._thresholds = thresholds
        self._answers: dict[str, list[Row]] = {}
        self._time_columns: dict[str, list[TimeColumn]] = {}

    def key(self, end: End) -> KeyFigures:
        side = self._side(end, [None] * len(end.columns))
        filled = _filled(tuple(f"k{index}" for index in range(len(end.columns))))
        counts = f"sum(n), sum(case when {filled} then n end), sum(case when {filled} then 1 end)"
        rows, filled_rows, distinct = _integers(self._rows(f"select {counts} from ({side.grouped()}) g"))
        return KeyFigures(rows=rows, filled=filled_rows, distinct=distinct)

    def figures(self, child: End, parent: End) -> JoinFigures:
        comparison = self._comparison(child, parent)
        figures = self._counted(comparison)
        if figures.matched_rows < figures.child.filled and any(map(is_text, self._columns(child))):
            # The spelling may have changed since the first rows were written, so ask for some that found no parent.
            listed = ", ".join(f"cast({each} as text)" for each in _raw(len(child.columns)))
            orphans = self._rows(f"{comparison.orphans(listed)} limit {SAMPLE_ROWS}")
            other = self._comparison(child, parent, orphans=orphans)
            retried = self._counted(other)
            unique_enough = min(figures.parent_uniqueness, self._thresholds.min_parent_uniqueness)
            if retried.matched_rows > figures.matched_rows and retried.parent_uniqueness >= unique_enough:
                comparison, figures = other, retried
        if figures.matched_rows:
            figures.window = self._window(self._tables[child.table], comparison, figures)
        return figures

    def time_columns(self, table: str) -> list[TimeColumn]:
        if table not in self._time_columns:
            self._time_columns[table] = time_columns_of(self._database, self._tables[table])
        return self._time_columns[table]

    def _comparison(self, child: End, parent: End, *, orphans: list[Row] | None = None) -> Comparison:
        changes: list[Respelling | None] = []
        for index, (ours, theirs) in enumerate(zip(self._columns(child), self._columns(parent), strict=True)):
            if is_text(ours) != is_text(theirs) or (orphans and ours.kind == "text"):
                sample = self._database.sample(self._tables[child.table], ours) + [row[index] for row in orphans or []]
                parents = self._database.sample(self._tables[parent.table], theirs)
                changes.append(respelling(spelling_of(ours, sample), spelling_of(theirs, parents)))
            else:
                changes.append(None)
        sides = self._side(child, changes), self._side(parent, changes, is_parent=True)
        first = self._columns(child)[0]
        placeholders = ", ".join(map(literal, PLACEHOLDERS)) if changes[0] or is_text(first) else "0, -1"
        rewrites = [change.described() for change in changes if change]
        rewrite = Rewrite(
            description="; ".join(each.description for each in rewrites),
            child_sql=", ".join(each.child_sql for each in rewrites),
            parent_sql=", ".join(each.parent_sql for each in rewrites),
            dropped=", ".join(each.dropped for each in rewrites if each.dropped),
        )
        return Comparison(*sides, placeholders if len(changes) == 1 else "", rewrite if rewrites else None)

    def _side(self, end: End, changes: list[Respelling | None], *, is_parent: bool = False) -> Side:
        columns = self._columns(end)
        # As text, a date meets a date that another table keeps as text.
        values = [
            self._database.value(each.model_copy(update={"kind": "text"}) if is_text(each) else each)
            for each in columns
        ]
        keys = [
            (change.parent if is_parent else change.child).sql(raw, as_number=change.as_number) if change else raw
            for raw, change in zip(_raw(len(columns)), changes, strict=True)
        ]
        stored = tuple(map(self._database.stored, columns))
        return Side(self._database.relation(end.table), tuple(values), tuple(keys), stored)

    def _counted(self, comparison: Comparison) -> JoinFigures:
        """In one statement, so that the figures agree with each other while the tables are written to."""
        keys = [f"k{index}" for index in range(len(comparison.child.keys))]
        found, parent_filled = "p.n is not null", _filled(tuple(keys))
        placeholder = f"p.n is null and {comparison.is_placeholder('c.k0')}"
        filled = f"{_filled(tuple(f'c.{key}' for key in keys))} and not ({placeholder})"
        counts = _integers(
            self._rows(
                f"with lorebase_parent as materialized ({comparison.parent.grouped()}) select * from (select sum(c.n),"
                f" sum(case when {filled} then c.n end), sum(case when {filled} then 1 end),"
                f" sum(case when {found} then c.n end), sum(case when {found} then 1 end),"
                f" max(case when {found} then c.n end), sum(case when {placeholder} then c.n end)"
                f" from ({comparison.child.grouped()}) c left join lorebase_parent p"
                f" on {' and '.join(f'c.{key} = p.{key}' for key in keys)}) a,"
                f" (select sum(n), sum(case when {parent_filled} then n end), sum(case when {parent_filled} then 1 end)"
                " from lorebase_parent) b"
            )
        )
        return JoinFigures(
            child=KeyFigures(rows=counts[0], filled=counts[1], distinct=counts[2]),
            parent=KeyFigures(rows=counts[7], filled=counts[8], distinct=counts[9]),
            matched_rows=counts[3],
            matched_distinct=min(counts[4], counts[9]),
            commonest_rows=counts[5],
            placeholder_rows=counts[6],
            rewrite=comparison.rewrite,
        )

    def _window(self, table: Table, comparison: Comparison, figures: JoinFigures) -> Window | None:
        child = comparison.child
        for time_column in self.time_columns(table.name):
            # Where every row has a key, all of a table's joins make the same query, which is cached.
            rows = child._replace(values=()).rows(f"{time_column.sql} as d")
            if figures.child.filled + figures.placeholder_rows < figures.child.rows:
                rows = f"{child.rows(f'{time_column.sql} as d')} where {_filled(_raw(len(child.keys)))}"
            counted = self._rows(f"select d, count(*) from {rows} group by 1")
            days = time_column.days_of(counted)
            daily, orphans = _by_day(counted, days), Counter[date]()
            if 2 * daily.total() < figures.child.filled:
                continue
            if figures.matched_rows < figures.child.filled + figures.placeholder_rows:
                kind = f"case when {comparison.is_placeholder(child.keys[0])} then 1 else 0 end"
                lost = self._rows(
                    f"{comparison.orphans(f'd, count(*), {kind}', f'{time_column.sql} as d')} group by 1, 3"
                )
                daily -= _by_day([row for row in lost if row[2]], days)
                orphans = _by_day([row for row in lost if not row[2]], days)
            if not daily:
                continue
            # One bulk update or load gives every row the same stamp, which says nothing about the sample.
            if time_column.meaning != "touched" or span_of(daily) >= self._thresholds.min_window_days:
                return window_of(time_column.column.name, daily, orphans, self._thresholds)
        return None

    def _columns(self, end: End) -> list[Column]:
        columns = {column.name: column for column in self._tables[end.table].columns}
        return [columns[name] for name in end.columns]

    def _rows(self, sql: str) -> list[Row]:
        if sql not in self._answers:
            self._answers[sql] = self._database.rows(sql)
        return self._answers[sql]


def _raw(count: int) -> tuple[str, ...]:
    return tuple(f"r{index}" for index in range(count))


def _filled(keys: tuple[str, ...]) -> str:
    return " and ".join(f"{key} is not null" for key in keys)


def _integers(answer: list[Row]) -> list[int]:
    return [int(each or 0) for each in answer[0]]


def _by_day(counts: list[Row], days: dict[object, date]) -> Counter[date]:
    daily = Counter[date]()
    for key, count, *_ in counts:
        if key in days:
            daily[days[key]] += count
    return daily
