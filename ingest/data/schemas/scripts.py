"""Reads SQL, from scripts or from strings in code: first all that defines tables, then all that uses them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from graph.query.data.sql.parsing import UnparsableError, dialects_for, parsed, statements
from ingest.data.schemas.ddl import Ddl, piecemeal
from ingest.data.schemas.draft import FAULTS, Draft, cause_of

_MANNERS = r"or\s+\w+|unlogged|external|transient|materialized|force|\w++\s*=\s*\S++|sql\s+security\s+\w+"
_CREATES = rf"create\s+(?:(?:{_MANNERS})\s+){{0,9}}"
_TABLE = re.compile(rf"(?i){_CREATES}table\b")
_VIEW = re.compile(rf"(?i){_CREATES}view\b")
_CHANGE = re.compile(r"(?i)alter\s+table\b|drop\s+(?:table|view)\b|comment\s+on\s+(?:table|column|view)\b")
_SHAPES = re.compile(
    r"(?i)\b(?:add|drop|modify|change|rename|alter)\s+(?!(?:table|index|key|unique|check|generated)\b)"
)
_CLUSTERED = re.compile(r"(?i)\b(primary\s+key|unique)\s+(?:non)?clustered\b")
_DEFAULT_FOR = re.compile(r"(?is)\badd\s+(?:constraint\s+\S+\s+)?default\s*+(.{1,500}?)(?<!\s)\s++for\s+(\S+)$")
_TEMPORARY = re.compile(
    r"(?i)create\s+(?:global\s+|local\s+)?temp(?:orary)?\s+table\s+(?:if\s+not\s+exists\s+)?\W?(\w+)"
)
_RENAME = re.compile(r"(?i)rename\s+table\s")
_QUERY = re.compile(r"(?is)[(\s]*(?:select|with|update|delete|merge)\b|insert\b(?:(?!\bvalues?\b).){0,4000}?\bselect\b")
_ROLLBACK_FILE = re.compile(r"(?i)(?:^|[/._-])(?:down|rollback|undo|revert)(?:\.sql$|/)|(?:^|/)U\d[\d._]*__")
_ROLLBACK_PART = re.compile(r"(?im)^[ \t]*(?:--|#)[ -]*(?:\+goose down|\+migrate down|migrate:down|!downs|//@undo)\b")


class Sql(NamedTuple):
    path: str
    text: str
    user: str | None = None  # the id of the file or symbol that holds it
    line: int | None = None  # of a string in code, which may be only a part of a statement
    cut: str | None = None  # what was left out of the text


class _Statement(NamedTuple):
    sql: Sql
    text: str
    line: int
    dialects: Sequence[str]


def read_definitions(draft: Draft, scripts: Iterable[Sql]) -> list[_Statement]:
    """Applies the definitions, and returns the queries for `read_queries`."""
    ddl = Ddl(draft)
    queries, scripts = [], sorted(scripts, key=_natural)
    for path, cut in dict.fromkeys((sql.path, sql.cut) for sql in scripts if sql.cut):
        draft.skip(path, cut)
    for each in (one for sql in scripts for one in _statements(sql)):
        if _QUERY.match(each.text):
            queries.append(each)
        elif temporary := _TEMPORARY.match(each.text):
            draft.temporary.add(temporary[1].casefold())
        elif _RENAME.match(each.text):
            for old, new in re.findall(r"(?i)(?<![\w.])([\w.]++)\s+to\s+([\w.]+)", each.text.replace("`", "")):
                ddl.rename(old, new)
        elif _TABLE.match(each.text) or _VIEW.match(each.text) or _CHANGE.match(each.text):
            _define(draft, ddl, each)
    ddl.finish()
    return queries


def read_queries(draft: Draft, queries: Iterable[_Statement]) -> None:
    for sql, text, line, dialects in queries:
        tracer = draft.tracer()
        try:
            tracer.trace(parsed(text, dialects).tree)
            draft.take(tracer, sql.path, sql.user, sql.user.partition(":")[2] if sql.user else sql.path)
        except FAULTS as error:
            if sql.line is None or re.search(r"(?i)\bjoin\b", text):
                draft.skip(sql.path, f"the query at line {line} was not read: {cause_of(error)}")


def _statements(sql: Sql) -> Iterator[_Statement]:
    """The statements of a script, without the rollback part of a migration."""
    if sql.line is not None or not _ROLLBACK_FILE.search(sql.path):
        text = _ROLLBACK_PART.split(sql.text, maxsplit=1)[0]
        dialects = dialects_for(text)
        yield from (_Statement(sql, each, sql.line or line, dialects) for each, line in statements(text, dialects[0]))


def _define(draft: Draft, ddl: Ddl, statement: _Statement) -> None:
    sql, text, line, dialects = statement
    text = _VIEW.sub("create view", text, count=1) if _VIEW.match(text) else _CLUSTERED.sub(r"\1", text)
    text = _DEFAULT_FOR.sub(r"alter column \2 set default \1", text) if _CHANGE.match(text) else text
    try:
        try:
            ddl.apply(parsed(text, dialects), text, sql.path)
        except UnparsableError:
            parts, comment = piecemeal(text, dialects) if _TABLE.match(text) else ([], None)
            if not parts:
                raise
            for place, (part, own) in enumerate(parts):
                if table := ddl.apply(part, own, sql.path, continues=place > 0):
                    table.comment = comment or table.comment
    except FAULTS as error:
        if not _CHANGE.match(text) or _SHAPES.search(text):
            draft.skip(sql.path, f"the statement at line {line} was not read: {cause_of(error)}")


def _natural(sql: Sql) -> list[tuple[int, str]]:
    """V2 runs before V10."""
    parts = re.findall(r"(\d{0,18})(\D*)", sql.path.removesuffix(".sql").replace("__", "\0"))
    return [*((int(number or -1), text) for number, text in parts), (sql.line or 0, "")]
