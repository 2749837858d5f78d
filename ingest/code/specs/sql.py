"""SQL: the tables that a script creates, and those that a query uses."""

import re
from collections.abc import Iterator
from functools import lru_cache

from sqlglot import exp
from sqlglot.errors import SqlglotError

from graph.model.ports import DataField, End, Ports
from graph.query.data.sql.parsing import HOLE, UnparsableError, tree_of
from ingest.code.model import FileParse, SymbolDef
from ingest.code.specs.result import parse_of, symbol

_DIALECTS = ("postgres", "mysql", "sqlite", "tsql")
_TOKEN = re.compile(r"--[^\n]*|/\*[\s\S]*?(?:\*/|\Z)|'(?>[^'\\]|\\.)*+'|\\['\\]|;|(?m:^GO\b)|\Z")
_WANTED = re.compile(r"(?i)(?:create\s+(?:unlogged\s+)?table|alter\s+table\s[^;]{1,200}?\sadd)\b")
_PLACEHOLDER = re.compile(r"\$\d+|%\(\w+\)s|%[sdv]|[#$]?\{[^{}]*\}|(?<![:\w])[:@]\w+|\?\d*")
_MOST_CHARS = 100_000
_NATURES = (("integer", exp.DataType.INTEGER_TYPES), ("number", exp.DataType.REAL_TYPES))


def read_sql(text: str) -> FileParse:
    ends: dict[str, End] = {}
    symbols, errors = list[SymbolDef](), []
    for statement, first in _statements(text):
        tree = _parsed(statement)
        if tree is None or (table := tree.find(exp.Table)) is None:
            errors.append(first)
            continue
        name = table.name.replace(".", "_")
        role = "provides" if isinstance(tree, exp.Create) else "declares"
        end = ends.setdefault(name, End(kind="table", role=role, name=name, source=name, line=first))
        symbols.append(symbol(name, "class", (first, first + statement.count("\n")), f"table {name}"))
        for column in tree.find_all(exp.ColumnDef):
            line = first + int(column.this.meta.get("line", 1)) - 1
            end.fields.append(field := _column(name, column))
            symbols.append(symbol(field.place[1], "field", (line, line), column.sql()))
    return parse_of(Ports(ends=list(ends.values())), symbols, errors)


@lru_cache(maxsize=4096)
def tables_in(query: str) -> tuple[End, ...]:
    """The tables that a query uses or creates. Empty for a text that does not parse as SQL."""
    tree = _parsed(_PLACEHOLDER.sub(HOLE, query))
    if tree is None:
        return ()
    own = {each.alias for each in tree.find_all(exp.CTE)}
    names = dict.fromkeys(each.name for each in tree.find_all(exp.Table) if each.name and HOLE not in each.name)
    if isinstance(tree, exp.Create):
        made = list(names)[:1]
        fields = [_column(name, each) for name in made for each in tree.find_all(exp.ColumnDef)]
        return tuple(End(kind="table", role="provides", name=name, fields=fields) for name in made)
    words = {each.name for each in tree.find_all(exp.Identifier, exp.Star)} - {HOLE, *names}
    return tuple(End(kind="table", role="consumes", name=name, uses=sorted(words)) for name in names if name not in own)


def _parsed(statement: str) -> exp.Expr | None:
    for dialect in _DIALECTS if len(statement) <= _MOST_CHARS else ():
        try:
            tree = tree_of(statement, dialect)
        except SqlglotError:
            continue
        except UnparsableError:
            return None
        if not isinstance(tree, exp.Command):
            return tree
    return None


def _column(table: str, column: exp.ColumnDef) -> DataField:
    kind = column.kind
    nature = next((name for name, types in _NATURES if kind and kind.this in types), "")
    nature = "string" if kind and kind.this in exp.DataType.TEXT_TYPES else nature
    default, not_null = column.find(exp.DefaultColumnConstraint), column.find(exp.NotNullColumnConstraint)
    is_required = bool(not_null and not not_null.args.get("allow_null"))
    return DataField(
        shape=table,
        name=column.name,
        place=("", f"{table}.{column.name.replace('.', '_')}"),
        type=kind.sql() if kind else "",
        nature="" if kind and kind.is_type("tinyint", "bit") else nature,  # those also stand for booleans
        optional=None if column.find(exp.PrimaryKeyColumnConstraint) or default else not is_required,
        default=default.this.sql() if default and isinstance(default.this, exp.Literal | exp.Boolean) else None,
    )


def _statements(text: str) -> Iterator[tuple[str, int]]:
    """Those that define tables, with their first lines. A dump's rows are never parsed."""
    start = counted = 0
    line = 1
    for token in _TOKEN.finditer(text):
        is_comment = token[0].startswith(("--", "/*"))
        if is_comment and not text[start : token.start()][:200].strip():
            start = token.end()
        elif not is_comment and not token[0].startswith(("'", "\\")):
            statement = text[start : token.start()].lstrip()
            if _WANTED.match(statement):
                line += text.count("\n", counted, counted := token.start() - len(statement))
                yield statement.rstrip(), line
            start = token.end()
