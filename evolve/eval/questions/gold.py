"""A team's gold questions. Gold SQL counts only once the data has confirmed it."""

import math
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import partial
from typing import Annotated, Any, NamedTuple, Self

import sqlglot
from pydantic import BeforeValidator, Field, ValidationError, model_validator
from sqlglot import TokenType, exp
from sqlglot.errors import SqlglotError, TokenError

from evolve.eval.cases import first_fault
from graph.errors import BadInput
from graph.model.base import Request
from graph.model.index import Skipped
from graph.model.options import Text
from ingest.data.database import Database, QueryFailed

MOST_ROWS = 10_000
Cell = int | float | str | None
Rows = list[tuple[Cell, ...]]
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,30})(\.\d+)?")


def query_rows(database: Database, sql: str) -> Rows:
    """At most one more than MOST_ROWS. It runs as a subquery, where only a query can stand."""
    try:
        tokens = sqlglot.tokenize(sql, read=database.dialect)
    except TokenError as error:
        raise QueryFailed("it is not SQL: a quote or a comment is left open") from error
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        sql = sql[: tokens.pop().start]
    if any(each.token_type == TokenType.SEMICOLON for each in tokens):
        raise QueryFailed("it is more than one statement")
    return rows_of(database.rows(f"select * from (\n{sql}\n) as answer limit {MOST_ROWS + 1}"))


def rows_of(rows: Iterable[Iterable[object]]) -> Rows:
    return [tuple(map(_cell, row)) for row in rows]


def same_rows(one: Rows, other: Rows, *, ordered: bool, tolerance: float) -> bool:
    """Columns count by their place, and not by their names."""
    if len(one) != len(other):
        return False
    pairs = zip(*((one, other) if ordered else (sorted(one, key=_order), sorted(other, key=_order))), strict=True)
    return all(len(a) == len(b) and all(_same(x, y, tolerance) for x, y in zip(a, b, strict=True)) for a, b in pairs)


def _cell(value: object) -> Cell:
    """Normalises a value. Text that spells a number becomes that number, since YAML and CSV give numbers as text."""
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == value.to_integral_value() else float(value)
    if value is None or isinstance(value, int | float):
        return value
    number = _NUMBER.fullmatch(text := str(value))
    return text if not number else float(text) if number[1] else int(text)


def _same(one: Cell, other: Cell, tolerance: float) -> bool:
    if isinstance(one, int | float) and isinstance(other, int | float) and float in (type(one), type(other)):
        return math.isclose(one, other, rel_tol=tolerance, abs_tol=1e-12) or (math.isnan(one) and math.isnan(other))
    return one == other


def _order(row: tuple[Cell, ...]) -> tuple[list[str], list[float]]:
    """A row's sort key: its texts, then its numbers, rounded so that floating-point error does not change the order."""
    texts = ["" if isinstance(each, int | float) else repr(each) for each in row]
    numbers = [each for each in row if isinstance(each, int | float)]
    return texts, [each if each % 1 == 0 else float(f"{each:.9g}") for each in numbers]


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Phrases = Annotated[list[Text], BeforeValidator(_listed)]
Table = Annotated[list[Annotated[list[str | int | float | None], BeforeValidator(_listed)]], BeforeValidator(_listed)]


class Question(Request):
    id: str | int | None = None
    question: Text
    expects: Phrases = Field([], description="Ids, names or phrases that `recall` must show.")
    refuse: bool = Field(False, description="Nothing is known of it, so the right answer is none.")
    sql: Text | None = None
    rows: Table | None = Field(None, description="What `sql` is known to give.")
    ordered: bool = False
    tolerance: float = Field(1e-6, ge=0, lt=1, description="Relative, for numbers that are not whole.")
    says: Phrases = Field([], description="What an agent's answer in words must hold.")

    @model_validator(mode="after")
    def _has_one_answer(self) -> Self:
        if not (self.expects or self.refuse or self.sql or self.says):
            raise ValueError("give `expects`, `sql`, `says` or `refuse`")
        if (self.refuse and (self.expects or self.sql or self.says)) or (self.sql and self.says):
            raise ValueError("a question has only one of `sql`, `says` and `refuse`, and a refused one expects nothing")
        if self.rows is not None and not self.sql:
            raise ValueError("`rows` are those of `sql`")
        return self


class Gold(NamedTuple):
    id: str
    asked: Question
    needs: list[str]  # what it expects, and the tables of its SQL
    rows: Rows | None


def calibrated(entries: object, name: str, database: Database | None) -> tuple[list[Gold], list[Skipped]]:
    """A question that is malformed, or whose SQL the data does not bear out, is named and left out."""
    golds: dict[str, Gold] = {}
    skipped = []
    for number, entry in enumerate(_listed(entries or []), 1):
        label = str(entry.get("id") or number) if isinstance(entry, dict) else str(number)
        try:
            if label in golds:
                raise QueryFailed("an earlier question has this id")
            golds[label] = _gold(label, Question.model_validate(entry), database)
        except ValidationError as error:
            skipped.append(Skipped(path=f"question {label}", reason=first_fault(error)))
        except QueryFailed as error:
            skipped.append(Skipped(path=f"question {label}", reason=str(error)))
    if not golds:
        raise BadInput(f"{name} has no usable question" + "".join(f"; {x.path}: {x.reason}" for x in skipped[:3]))
    return list(golds.values()), skipped


def _gold(label: str, question: Question, database: Database | None) -> Gold:
    if not question.sql:
        return Gold(label, question, question.expects, None)
    if database is None:
        raise BadInput(f"question {label} has gold SQL; name the database to run it on with --data")
    try:
        rows, again = query_rows(database, question.sql), query_rows(database, question.sql)
    except QueryFailed as error:
        raise QueryFailed(f"its gold SQL fails: {error}") from error
    if fault := next(_faults(question, rows, again), None):
        raise QueryFailed(f"its gold SQL {fault}")
    return Gold(label, question, list(dict.fromkeys([*question.expects, *_tables(question.sql, database)])), rows)


def _faults(question: Question, rows: Rows, again: Rows) -> Iterator[str]:
    agrees = partial(same_rows, rows, ordered=question.ordered, tolerance=question.tolerance)
    if len(rows) > MOST_ROWS:
        yield f"gives more than {MOST_ROWS:,} rows"
    if question.rows is not None and not agrees(rows_of(question.rows)):
        yield f"does not give the stated rows; its first of {len(rows):,} is {list(rows[0]) if rows else 'none'}"
    if question.rows is None and not any(cell for row in rows for cell in row):
        yield "gives nothing, or only nulls and zeros, as many wrong queries would. State `rows` if that is right"
    if not agrees(again):
        yield "gives other rows each time"


def _tables(sql: str, database: Database) -> list[str]:
    try:
        query = sqlglot.parse_one(sql, read=database.dialect)
    except SqlglotError as error:
        raise QueryFailed("its gold SQL runs, but cannot be parsed for its tables") from error
    local = {each.alias.lower() for each in query.find_all(exp.CTE)}
    names = (".".join(filter(None, [each.db, each.name])) for each in query.find_all(exp.Table))
    return [table.name for each in names if each.lower() not in local and (table := database.table_named(each))]
