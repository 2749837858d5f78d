"""SQLite files. SQLite does not enforce declared types, and keeps comments only in the text of CREATE TABLE."""

import re
import sqlite3
import time
from itertools import groupby
from pathlib import Path

import sqlglot
from sqlglot import TokenType
from sqlglot.errors import TokenError

from graph.errors import BadInput, Unavailable
from graph.model.data import Column, End, ForeignKey, Table, Unmeasured, ValueKind
from ingest.data.database import SAMPLE_ROWS, Database, QueryFailed, Row, first_line, kind_of, literal, quoted
from ingest.text.decoding import decode_text

_STEPS_BETWEEN_CHECKS = 100_000


class Sqlite(Database):
    engine = "sqlite"
    dialect = "sqlite"

    def __init__(self, path: Path, *, timeout: float) -> None:
        super().__init__(str(path), timeout=timeout)
        try:
            self._connection = _open(path)
        except sqlite3.Error as error:
            failure = Unavailable if "locked" in str(error) else BadInput
            raise failure(f"{path} cannot be read as a SQLite database: {error}") from error

    def rows(self, sql: str) -> list[Row]:
        deadline = time.monotonic() + self.timeout
        self._connection.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_CHECKS)
        try:
            return self._connection.execute(sql).fetchall()
        except sqlite3.Error as error:
            if str(error) != "interrupted":
                raise QueryFailed(first_line(error)) from error
            # Ctrl-C is raised inside the handler, where sqlite3 swallows it.
            raise (self._too_slow() if time.monotonic() > deadline else KeyboardInterrupt()) from error

    def close(self) -> None:
        self._connection.close()

    def value(self, column: Column) -> str:
        # A CSV import leaves '' in columns of every type.
        return super().value(column) if column.kind == "text" else f"nullif({quoted(column.name)}, '')"

    def stored(self, column: Column) -> str | None:
        # Without text affinity a column may hold both 1 and '1'.
        if column.kind == "text" and re.search("char|clob|text", column.type.lower()):
            return f"{quoted(column.name)} collate binary"
        return quoted(column.name) if column.kind == "integer" else None

    def _read_tables(self) -> list[Table]:
        listed = self.rows(
            r"select name, type, sql from sqlite_master where type in ('table', 'view')"
            r" and name not like 'sqlite\_%' escape '\' order by name"
        )
        # The storage of a full-text or spatial index. An older SQLite ignores this pragma.
        shadows = {row[1] for row in self.rows("pragma table_list") if row[2] == "shadow"}
        tables = []
        for name, kind, sql in listed:
            try:
                if name not in shadows:
                    tables.append(self._table(name, sql or "", view=kind == "view"))
            except QueryFailed as error:
                self._skip(name, str(error))
        return tables

    def _table(self, name: str, sql: str, *, view: bool) -> Table:
        described = self.rows(
            f'select name, type, "notnull", dflt_value, pk from pragma_table_xinfo({literal(name)})'
            " where hidden != 1 and name != ''"
        )
        comments, key = {} if view else _comments(sql), self._primary_key(name)
        columns = [
            Column(
                name=column,
                type=declared,
                kind=self._kind(name, column, declared, view=view),
                nullable=not required and not position,
                default=default,
                comment=comments.get(column.lower()),
            )
            for column, declared, required, default, position in described
        ]
        return Table(
            name=self._register("main", name),
            view=view,
            comment=comments.get(""),
            columns=columns,
            primary_key=key,
            unique_keys=self._unique_keys(name),
            foreign_keys=self._foreign_keys(name),
        )

    def _kind(self, table: str, column: str, declared: str, *, view: bool) -> ValueKind:
        kind = kind_of(declared)
        if kind in ("time", "boolean", "text") or (view and declared):
            return kind
        value = f"nullif({quoted(column)}, '')"
        values = f"select {value} as v from {quoted(table)} where {value} is not null limit {SAMPLE_ROWS}"
        stored = {each for (each,) in self.rows(f"select distinct typeof(v) from ({values})")}
        by_storage: dict[str, ValueKind] = {"blob": "other", "text": "text", "real": "decimal", "integer": "integer"}
        found = next((each for storage, each in by_storage.items() if storage in stored), kind)
        return kind if (kind, found) == ("decimal", "integer") else found

    def _primary_key(self, table: str) -> tuple[str, ...]:
        found = self.rows(f"select name from pragma_table_info({literal(table)}) where pk order by pk")
        return tuple(name for (name,) in found)

    def _unique_keys(self, table: str) -> list[tuple[str, ...]]:
        found = self.rows(
            f"select list.name, info.name from pragma_index_list({literal(table)}) list, pragma_index_info(list.name)"
            """ info where list."unique" and not list.partial and list.origin != 'pk' order by 1, info.seqno"""
        )
        keys = [tuple(column for _, column in rows) for _, rows in groupby(found, key=lambda row: row[0])]
        return [key for key in keys if all(key)]

    def _foreign_keys(self, table: str) -> list[ForeignKey]:
        found = self.rows(
            f'select id, "table", "from", "to" from pragma_foreign_key_list({literal(table)}) order by id, seq'
        )
        keys = []
        for (_, parent), rows in groupby(found, key=lambda row: row[:2]):
            _, _, columns, targets = zip(*rows, strict=True)
            targets = targets if all(targets) else self._primary_key(parent)
            if len(targets) == len(columns):
                keys.append(ForeignKey(columns=columns, parent=End(table=parent, columns=targets)))
            else:
                reason = f"it refers to the primary key of {parent}, which has no such key"
                self.skipped.append(Unmeasured(subject=str(End(table=table, columns=columns)), reason=reason))
        return keys


def _open(path: Path) -> sqlite3.Connection:
    with path.open("rb") as file:
        uses_log = file.read(20)[18:19] == b"\2"
    # To read a WAL database, SQLite creates two files beside it. If there is no log, nobody has the database open, so
    # it is opened as immutable and nothing is created.
    at_rest = uses_log and not Path(f"{path}-wal").exists()
    connection = sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable={at_rest:d}", uri=True, isolation_level=None)
    connection.text_factory = _text
    try:
        connection.executescript("pragma query_only = on; pragma threads = 4; select count(*) from sqlite_master")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _text(data: bytes) -> str:
    """This runs for every cell, and detecting an encoding costs far more than reading the cell, so UTF-8 goes first."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return decode_text(data)


def _comments(sql: str) -> dict[str, str]:
    """By column in lower case, and the table's under "". A comment that has a line to itself is about what follows."""
    try:
        tokens = sqlglot.tokenize(sql, read="sqlite")
    except TokenError:
        return {}
    comments: dict[str, str] = {}
    subject, depth, starts_column, waiting = "", 0, False, ""
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        if starts_column:
            subject, starts_column = token.text.lower(), False
            if waiting:
                comments[subject] = waiting
        depth += (token.token_type == TokenType.L_PAREN) - (token.token_type == TokenType.R_PAREN)
        starts_column = depth == 1 and token.token_type in (TokenType.L_PAREN, TokenType.COMMA)
        beside, _, below = sql[token.end + 1 : following.start if following else None].partition("\n")
        waiting = _comment_text(below)
        if text := _comment_text(beside):
            comments[subject if depth else ""] = text
    return comments


def _comment_text(gap: str) -> str:
    return " ".join(re.sub(r"--+|/\*+|\*+/", " ", gap).split())
