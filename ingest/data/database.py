"""What every engine offers: its tables, and the rows of a query that cannot write."""

import re
from abc import ABC, abstractmethod
from typing import Any

from graph.errors import BadInput
from graph.model.data import Column, Engine, Table, Unmeasured, ValueKind

Row = tuple[Any, ...]

SAMPLE_ROWS = 500
_SAMPLE_CHARS = 200
# The first that matches wins.
_KINDS: tuple[tuple[ValueKind, str], ...] = (
    ("other", r"\[|^(struct|map|union|interval|point|time\b|timetz)|blob|bytea|json|range|geom|vector"),
    ("boolean", r"^bool"),
    ("time", r"^(date|timestamp|smalldatetime)"),
    (
        "integer",
        r"^(unsigned )?u?(tiny|small|medium|big|huge)? ?int(eger|\d*)\b|serial|^(numeric|decimal)\(\d+(, ?0)?\)",
    ),
    ("decimal", r"^(numeric|number|decimal|real|double|float)"),
    ("text", r"char|text|clob|string|uuid|^enum|^name$"),
)


class QueryFailed(BadInput):
    """One query failed or ran out of time. The connection is still good."""


class Database(ABC):
    engine: Engine
    dialect: str
    default_schema = "main"

    def __init__(self, source: str, *, timeout: float) -> None:
        self.source = source
        self.timeout = timeout
        self.skipped: list[Unmeasured] = []
        self.unreadable: dict[str, str] = {}
        self._relations: dict[str, str] = {}
        self._tables: list[Table] | None = None
        self._samples: dict[tuple[str, str], list[str]] = {}

    @abstractmethod
    def rows(self, sql: str) -> list[Row]: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _read_tables(self) -> list[Table]: ...

    def tables(self) -> list[Table]:
        """As the database declares them, with no rows counted."""
        if self._tables is None:
            self._tables = self._read_tables()
        return self._tables

    def table_named(self, name: str) -> Table | None:
        """In any case, and with or without its schema, as long as only one table fits."""
        tables, bare = self.tables(), name.lower().removeprefix(f"{self.default_schema}.")
        found = (
            [each for each in tables if each.name == name]
            or [each for each in tables if each.name.lower() == bare]
            or [each for each in tables if each.name.lower().endswith(f".{name.lower()}")]
        )
        return found[0] if len(found) == 1 else None

    def relation(self, table: str) -> str:
        self.tables()
        return self._relations[table]

    def value(self, column: Column) -> str:
        """SQL for a column's value as a key: comparable within its kind, and null where it is blank."""
        if column.kind in ("text", "other", "boolean"):
            return f"nullif(cast({quoted(column.name)} as text), '')"
        return quoted(column.name)

    def stored(self, column: Column) -> str | None:
        """SQL that tells rows apart as `value` does, if there is any that costs less or can use an index."""
        return None

    def sample(self, table: Table, column: Column) -> list[str]:
        """The first values of a column, as text. They choose what to measure, and are neither sent nor stored."""
        key = table.name, column.name
        if key not in self._samples:
            value = self.value(column)
            found = self.rows(
                f"select substr(cast({value} as text), 1, {_SAMPLE_CHARS}) from {self.relation(table.name)}"
                f" where {value} is not null limit {SAMPLE_ROWS}"
            )
            self._samples[key] = [text for (text,) in found]
        return self._samples[key]

    def _skip(self, table: str, reason: str, *, path: str | None = None) -> None:
        self.unreadable[table.lower()] = reason
        self.skipped.append(Unmeasured(subject=path or table, reason=reason))

    def _name(self, schema: str, table: str) -> str:
        return table if schema == self.default_schema else f"{schema}.{table}"

    def _register(self, schema: str, table: str) -> str:
        name, relation = self._name(schema, table), f"{quoted(schema)}.{quoted(table)}"
        # A table may itself be called `sales.orders`, beside `orders` in the schema `sales`.
        if self._relations.get(name, relation) != relation:
            name = relation
        self._relations[name] = relation
        return name

    def _too_slow(self) -> QueryFailed:
        return QueryFailed(f"the query ran for more than {self.timeout:g} s; raise the timeout")


def quoted(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def kind_of(declared: str) -> ValueKind:
    return next((kind for kind, pattern in _KINDS if re.search(pattern, declared.lower())), "other")


def first_line(error: Exception) -> str:
    """Later lines repeat the query, and may show a row."""
    return str(error).strip().partition("\n")[0][:300]
