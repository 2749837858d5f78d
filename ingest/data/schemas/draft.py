"""Collects the tables and joins that a set of files define or query, while the files are read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pydantic import ValidationError

from graph.model import data
from graph.model.index import Skipped
from graph.model.schemas import REPO_ORIGIN, Basis, ColumnFacts, Schema, StatedJoin, TableFacts
from graph.model.table_names import TableNames, folded, plain
from graph.query.data.sql.parsing import HOLE, UnparsableError
from graph.query.data.sql.sources import Source
from graph.query.data.sql.tracing import Known, Tracer

_SYSTEM = ("information_schema.", "pg_catalog.", "pg_", "sqlite_", "sys.", "mysql.", "performance_schema.")
_MOST_COLUMNS = 4096  # as in MySQL. Each is looked for among all the others.
# What one statement can raise. A ValidationError is of a name that is empty or too long to store.
FAULTS = (UnparsableError, ValidationError, RecursionError)


def cause_of(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return error.errors()[0]["msg"]
    return "it is nested too deeply" if isinstance(error, RecursionError) else str(error)


class Draft:
    def __init__(self, *, is_repo: bool) -> None:
        """A repo is one origin. Otherwise each file is its own."""
        self._is_repo = is_repo
        self._names = TableNames()
        self._queried: list[tuple[str, str, list[tuple[str, str]], str, str]] = []
        self._copies: dict[tuple[str, str], tuple[str, str]] = {}  # the stored column behind that of a view or a model
        self.tables: dict[str, TableFacts] = {}
        self.temporary = {"dual"}  # names that are no stored table's, unless one is defined
        self.keys: list[StatedJoin] = []
        self.skipped: list[Skipped] = []

    def origin(self, path: str) -> str:
        return REPO_ORIGIN if self._is_repo else path

    def skip(self, path: str, reason: str) -> None:
        self.skipped.append(Skipped(path=path, reason=reason))

    def table(self, name: str) -> TableFacts | None:
        return self.tables.get(folded(self._names.find(name) or name))

    def put(self, table: TableFacts) -> TableFacts:
        self._names.add(table.name)
        self.tables[folded(table.name)] = table
        return table

    def new(self, name: str, path: str, basis: Basis) -> TableFacts:
        places = [] if basis == "query" else [path]
        return TableFacts(name=plain(name), origin=self.origin(path), basis=basis, defined_in=places)

    def ensure(self, name: str, path: str, basis: Basis) -> TableFacts:
        return self.table(name) or self.put(self.new(name, path, basis))

    def column(self, table: TableFacts, name: str) -> ColumnFacts:
        if (found := table.column(name)) is None:
            self.add_column(table, found := ColumnFacts(name=name))
        return found

    def add_column(self, table: TableFacts, column: ColumnFacts) -> None:
        if len(table.columns) >= _MOST_COLUMNS:
            raise UnparsableError(f"a table may have {_MOST_COLUMNS:,} columns at most")
        table.columns = [*table.columns, column]

    def declare(self, child: data.End, parent: data.End, path: str, detail: str) -> None:
        if len(child.columns) == len(parent.columns):
            ground = data.Ground(kind="declared", detail=f"{detail} in {path}")
            self.keys.append(StatedJoin(child=child, parent=parent, grounds=[ground], origin=self.origin(path)))

    @contextmanager
    def skipping(self, path: str, what: str) -> Iterator[None]:
        """Reports a fault, such as a name that cannot be stored, and leaves out only the thing that has it."""
        try:
            yield
        except FAULTS as error:
            self.skip(path, f"{what} was left out: {cause_of(error)}")

    def tracer(self) -> Tracer:
        def known(name: str) -> Known:
            table = self.table(name)
            if table is None or table.basis == "query":
                return Known(table.name if table else plain(name))
            return Known(table.name, [each.name for each in table.columns], table.complete)

        return Tracer(known)

    def take(self, tracer: Tracer, path: str, user: str | None, place: str) -> None:
        """What a traced statement uses and joins. `user` is the id of the code that holds it."""
        tables = {
            name: self.ensure(name, path, "query")
            for name in tracer.tables
            if self.table(name)
            or not (name.casefold().startswith(_SYSTEM) or name.casefold() in self.temporary or len(name) > 300)
        }
        for name, table in tables.items():
            used = sorted(each for each in tracer.used if each.table == name and len(each.column) < 300)
            for each in (each for each in used if each.is_sure and not table.complete):
                self.column(table, each.column)
            if user:
                table.uses = table.uses | {user: sorted({*table.uses.get(user, []), *(each.column for each in used)})}
        for pairs in tracer.joins:
            sure = [(one.column, other.column) for one, other in pairs if one.is_sure and other.is_sure]
            one, other = pairs[0][0].table, pairs[0][1].table
            is_simple = all(a.is_plain and b.is_plain for a, b in pairs) or len(pairs) == 1
            if sure and is_simple and len(sure) <= 32 and {one, other} <= tables.keys():
                self._queried.append((one, other, sure, path, place))

    def select_into(self, table: TableFacts, selected: Source, tracer: Tracer) -> None:
        """Makes a view's or a model's columns those of its query."""
        table.made_from = [each for each in tracer.tables if folded(each) != folded(table.name)]
        for output in (each for each in selected.outputs.values() if HOLE not in each.name and len(each.name) < 300):
            upstream = sorted({each[:2] for each in output.origins if each.is_sure and each.table != table.name})
            self.column(table, output.name).made_from = upstream
            if len(upstream) == 1 and all(each.is_plain and each.is_sure for each in output.origins):
                self._copies[table.name, output.name.casefold()] = self._stored(*upstream[0])
        table.complete = (
            bool(table.columns) and not selected.open and not any(HOLE in each for each in selected.outputs)
        )

    def schema(self, paths: Sequence[str]) -> Schema:
        origins = [REPO_ORIGIN] if self._is_repo else list(paths)
        tables, joins = [], list(self.keys)
        for table in self.tables.values():
            with self.skipping(next(iter(table.defined_in), table.origin), f"the table {table.name[:60]}"):
                # Fields were assigned after validation.
                tables.append(TableFacts.model_validate(table.model_dump(exclude_defaults=True)))
        for one, other, pairs, path, place in self._queried:
            with self.skipping(path, f"a join of {one[:60]} and {other[:60]}"):
                joins += self._joins(one, other, pairs, path, place)
        return Schema(origins=origins, tables=tables, joins=joins)

    def _joins(self, one: str, other: str, pairs: list[tuple[str, str]], path: str, place: str) -> Iterator[StatedJoin]:
        ends = [data.End(table=one, columns=tuple(a for a, _ in pairs))]
        ends.append(data.End(table=other, columns=tuple(b for _, b in pairs)))
        child, parent = sorted(ends, key=self._keyness)
        grounds = [data.Ground(kind="code", detail=place)]
        yield StatedJoin(child=child, parent=parent, grounds=grounds, origin=self.origin(path))
        # The data at hand may be only the tables that the views or models select from.
        below = [self._below(each) for each in (child, parent)]
        if below[0] and below[1] and below != [child, parent]:
            grounds = [data.Ground(kind="code", detail=f"{place}, through {child.table} and {parent.table}")]
            yield StatedJoin(child=below[0], parent=below[1], grounds=grounds, origin=self.origin(path))

    def _stored(self, table: str, column: str) -> tuple[str, str]:
        return self._copies.get((table, column.casefold()), (table, column))

    def _below(self, end: data.End) -> data.End | None:
        tables, columns = zip(*(self._stored(end.table, each) for each in end.columns), strict=True)
        return data.End(table=tables[0], columns=columns) if len(set(tables)) == 1 else None

    def _keyness(self, end: data.End) -> int:
        """A JOIN has no direction. Until the data tells, the side that looks more like a key is the parent."""
        table, columns = self.table(end.table), {each.casefold() for each in end.columns}
        keys = [table.primary_key, *table.unique_keys] if table else []
        if any(key and {each.casefold() for each in key} <= columns for key in keys):
            return 3
        stem = end.columns[0].casefold().removesuffix("id").rstrip("_")
        return 2 if not stem else int(end.table.casefold().removesuffix("s").endswith(stem))
