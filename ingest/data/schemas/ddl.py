"""Applies CREATE, ALTER, DROP and COMMENT to a draft of the schema, in order."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlglot import exp

from graph.model.data import End
from graph.model.schemas import ColumnFacts, TableFacts
from graph.model.table_names import folded, may_mean, plain
from graph.query.data.sql.parsing import HOLE, Parsed, UnparsableError, name_of, parsed
from ingest.data.schemas.draft import Draft

_MOST_VALUES = 100
_AFTER_TYPE = r"""not|null|default|primary|unique|references|constraint|check|comment|collate|auto_?increment|identity
    |generated|as|character\s+set|charset|on|encode|codec|options|first|after|materialized|alias"""
_TYPE = re.compile(
    rf"""(?ix)(?:\s*+(?!(?:{_AFTER_TYPE})\b)(?:[\w."\[\]]++|\((?>'[^']*'|[^()']|\([^()]*\))*+\)|<[^;()]*>))+"""
)
_PIECE = re.compile(
    r"""--[^\n]*|/\*.*?(?:\*/|\Z)|'(?>[^'\\]|\\.)*+'|"[^"]*"|`[^`]*`|\\['\\]|[^-/'"`(),\\]+|.""", re.DOTALL
)
_NO_COLUMN = re.compile(
    r"(?i)(?:constraint|primary|unique|foreign|key|index|check|fulltext|spatial|exclude|like|period|projection)\b"
)
_KNOWN_RULE = re.compile(
    r"(?i)\bnot\s+null\b|\bprimary\s+key\b|\breferences\s+[^\s(]+(?:\s*\([^()]*\))?"
    r"|\b(?:default|comment)\s+(?:'(?:[^']|'')*'|[-\w.]+(?:\(\))?)"
)
_NAME = re.compile(r'"[^"]+"|`[^`]+`|\[[^\]]+\]|\w+')

_AFTER_BRACKET = re.compile(r"[^(]*\([ \t]*--+([^\n]+)")
_MIGRATION = re.compile(r"(?i)(?:^|/)v?\d|migrat")


def _column_facts(node: exp.ColumnDef, statement: str, dialect: str) -> ColumnFacts:
    rules = [each.kind for each in node.constraints if isinstance(each, exp.ColumnConstraint)]
    column = ColumnFacts(name=node.name[:1000], type=_type(node, statement, dialect), nullable=True)
    column.comment = " ".join(each.strip() for part in node.walk() for each in part.comments or []) or None
    if node.kind and node.kind.is_type("enum"):
        column.values = _literals(node.kind.expressions)
    if dialect == "clickhouse":
        column.nullable = "nullable(" in (column.type or "").lower()
    column.comment = _comment_of(node) or column.comment
    for rule in rules:
        if isinstance(rule, exp.NotNullColumnConstraint | exp.PrimaryKeyColumnConstraint):
            column.nullable = bool(rule.args.get("allow_null"))
        elif isinstance(rule, exp.DefaultColumnConstraint):
            column.default = _default_of(rule.this, dialect)
        elif isinstance(rule, exp.CommentColumnConstraint):
            column.comment = rule.name or None
    return column


def _comment_of(node: exp.Expr | None) -> str | None:
    """By a COMMENT among a table's options, or by BigQuery's OPTIONS(description = ...)."""
    for each in node.find_all(exp.Property) if node else ():
        if isinstance(each, exp.SchemaCommentProperty):
            return each.name
        if each.name.lower() == "description":
            return each.text("value")
    return None


def _default_of(value: exp.Expr, dialect: str) -> str | None:
    return None if isinstance(value.unnest(), exp.Null) else value.unnest().sql(dialect, comments=False)


def _allowed_values(check: exp.Expr) -> tuple[str, list[str] | None]:
    """The column of `CHECK (status IN ('new', 'paid'))`, and its values."""
    test = check.this.unnest() if isinstance(check.this, exp.Expr) else None
    return (test.this.name, _literals(test.expressions)) if isinstance(test, exp.In) else ("", None)


def piecemeal(statement: str, dialects: Sequence[str]) -> tuple[list[tuple[Parsed, str]], str | None]:
    """Splits a CREATE TABLE that does not parse into one for each column or constraint that does.

    Also returns the table's comment. Storage options are left out.
    """
    head, parts, rest = _split(statement)
    name = re.sub(r"(?is)^.*?\btable\s+(?:if\s+not\s+exists\s+)?", "", head).split()
    found = []
    for part in parts if name else []:
        for attempt in _attempts(part):
            with suppress(UnparsableError):
                text = f"create table {' '.join(name) if name[0][0] in '[`' + chr(34) else name[0]} ({attempt})"
                found.append((parsed(text, dialects[:3]), text))
                break
    comment = re.search(r"(?i)\bcomment\s*+=?\s*+'((?:[^']|'')*)'", rest)
    return found, comment[1] if comment else None


def _attempts(part: str) -> Iterator[str]:
    yield part
    name = _NAME.match(part)
    if name and not _NO_COLUMN.match(part):
        kind = _TYPE.match(part, name.end())
        quoted = name[0] if name[0][0] in '"`[' else f'"{name[0]}"'
        rules = " ".join(_KNOWN_RULE.findall(part))
        yield from (f"{each} {kind[0] if kind else ''} {rules}" for each in (name[0], quoted))
        yield f"{quoted} {rules}"
    elif key := re.match(r"(?is).*?\b(?:primary\s+key|unique|references)[^()]{0,300}+\([^()]*\)", part):
        yield key[0]


def _split(statement: str) -> tuple[str, list[str], str]:
    parts, depth = [""], 0
    for piece in _PIECE.finditer(statement):
        text = piece[0]
        depth += (text == "(") - (text == ")")
        if text == ")" and depth == 0:
            return parts[0], [each.strip() for each in parts[1:] if each.strip()], statement[piece.end() :]
        if depth == 1 and text in "(,":
            parts.append("")
        elif not text.startswith(("--", "/*")):
            parts[-1] += text
    return "", [], ""


def _type(node: exp.ColumnDef, statement: str, dialect: str) -> str | None:
    """As it is written, since the parser keeps only its own name for a type."""
    if node.kind is None:
        return None
    written = _TYPE.match(statement, node.this.meta.get("end", len(statement)) + 1)
    return re.sub(r"\[(\w+)\]", r"\1", " ".join(written[0].split())) if written else node.kind.sql(dialect)


def _literals(nodes: Sequence[exp.Expr]) -> list[str] | None:
    is_plain = all(isinstance(each, exp.Literal | exp.National) for each in nodes)
    return [each.name for each in nodes] if is_plain and 0 < len(nodes) <= _MOST_VALUES else None


@dataclass
class _Key:
    name: str
    child: TableFacts
    columns: list[str]
    parent: str
    parent_columns: list[str]
    path: str


class Ddl:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._keys: list[_Key] = []
        self._others: dict[str, list[TableFacts]] = {}  # the definitions that a later one replaced
        self._path = self._text = self._dialect = ""

    def apply(self, statement: Parsed, text: str, path: str, *, continues: bool = False) -> TableFacts | None:
        """With `continues`, a CREATE TABLE adds to the one before."""
        tree, self._path, self._text, self._dialect = statement.tree, path, text, statement.dialect
        kind = tree.text("kind").upper() or str(tree.args.get("kind")).upper()
        if isinstance(tree, exp.Create) and kind in ("TABLE", "VIEW"):
            return self._create(tree, is_view=kind == "VIEW", continues=continues)
        if isinstance(tree, exp.Alter) and (table := self._draft.table(name_of(tree.this))):
            for action in tree.args.get("actions") or []:
                self._alter(table, action)
        elif isinstance(tree, exp.Drop) and kind in ("TABLE", "VIEW"):
            for each in tree.args.get("tables") or []:
                self._drop(name_of(each))
        elif isinstance(tree, exp.Comment):
            self._comment(tree, kind)
        return None

    def rename(self, old: str, new: str) -> None:
        if table := self._draft.table(old):
            del self._draft.tables[folded(table.name)]
            for key in (each for each in self._keys if may_mean(each.parent, table.name)):
                key.parent = new
            schema = table.name.rpartition(".")[0]
            table.name = plain(f"{schema}.{new}" if schema and "." not in new else new)
            self._draft.put(table)

    def finish(self) -> None:
        for key in (each for each in self._keys if self._draft.table(each.child.name) is each.child):
            with self._draft.skipping(key.path, f"a foreign key of {key.child.name[:60]}"):
                self._declare(key)
        for name, others in self._others.items():
            if table := self._draft.tables.get(name):
                extra = (
                    (each, [one.name for one in each.columns if not table.column(one.name)])
                    for each in reversed(others)
                )
                notes = (
                    f"{each.defined_in[0]} defines it too, with {', '.join(more[:8])}" for each, more in extra if more
                )
                table.caveat = next(notes, None)

    def _declare(self, key: _Key) -> None:
        parent = self._draft.table(key.parent)
        if columns := key.parent_columns or (parent.primary_key if parent else ()):
            parent = parent or self._draft.ensure(key.parent, key.path, "query")
            for each in () if parent.complete else columns:
                self._draft.column(parent, each)
            ends = (
                End(table=key.child.name, columns=tuple(key.columns)),
                End(table=parent.name, columns=tuple(columns)),
            )
            self._draft.declare(*ends, key.path, "a foreign key")

    def _create(self, tree: exp.Create, *, is_view: bool, continues: bool) -> TableFacts | None:
        target, draft = tree.this.find(exp.Table), self._draft
        if target is None or not target.name or HOLE in target.name or tree.find(exp.TemporaryProperty):
            return None
        old = draft.tables.get(folded(name_of(target)))
        if old and old.complete and (continues or (tree.args.get("exists") and self._path in old.defined_in)):
            self._add(old, tree.this.expressions if continues else [])
            return old
        table = draft.new(name_of(target), self._path, "ddl")
        table.view, table.complete = is_view, bool(tree.this.expressions)
        if old and old.basis == "ddl" and old.defined_in[0] != self._path:
            self._others.setdefault(folded(table.name), []).append(old)
            table.defined_in = list(dict.fromkeys([self._path, *old.defined_in]))
        for each in tree.find_all(exp.LikeProperty, exp.InheritsProperty, exp.PartitionedOfProperty):
            for model in filter(None, (draft.table(name_of(one)) for one in each.find_all(exp.Table))):
                table.columns = [*table.columns, *(one.model_copy() for one in model.columns)]
                table.complete = model.complete
        if isinstance(tree.expression, exp.Query):
            tracer = draft.tracer()
            selected = tracer.trace(tree.expression).named("", [each.name for each in tree.this.expressions])
            draft.take(tracer, self._path, None, self._path)
            draft.select_into(table, selected, tracer)
        else:
            partitions = (
                each for part in tree.find_all(exp.PartitionedByProperty) for each in part.find_all(exp.ColumnDef)
            )
            self._add(table, [*tree.this.expressions, *partitions])
        remark = _AFTER_BRACKET.match(self._text)
        table.comment = _comment_of(tree.args.get("properties")) or (remark[1] if remark else None)
        return draft.put(table)

    def _add(self, table: TableFacts, parts: Iterable[exp.Expr], name: str = "") -> None:
        """Columns and constraints."""
        for part in parts:
            if isinstance(part, exp.Identifier):
                self._draft.column(table, part.name)
            elif isinstance(part, exp.ColumnDef):
                self._set(table, part.name, _column_facts(part, self._text, self._dialect))
                for each in (one for one in part.constraints if isinstance(one, exp.ColumnConstraint)):
                    self._constrain(table, each.kind, [part.name], each.name)
            elif isinstance(part, exp.Constraint | exp.AddConstraint | exp.Schema):
                self._add(table, part.expressions, part.name)
            else:
                holder = part.parent if isinstance(part, exp.PrimaryKeyColumnConstraint) else part
                listed = part.expressions or (part.this.expressions if isinstance(part.this, exp.Schema) else [])
                listed = listed or (list(holder.find_all(exp.Column)) if holder else [])
                names = [found.name for each in listed if (found := each.find(exp.Identifier))]
                self._constrain(table, part, names, name)

    def _constrain(self, table: TableFacts, rule: exp.Expr, columns: list[str], name: str) -> None:
        reference = rule.args.get("reference") if isinstance(rule, exp.ForeignKey) else rule
        if isinstance(rule, exp.PrimaryKey | exp.PrimaryKeyColumnConstraint) and columns:
            table.primary_key = tuple(columns)
            for column in filter(None, map(table.column, columns)):
                column.nullable = False
        elif isinstance(rule, exp.UniqueColumnConstraint) and columns:
            table.unique_keys = list(dict.fromkeys([*table.unique_keys, tuple(columns)]))
        elif isinstance(reference, exp.Reference) and (parent := reference.find(exp.Table)) and columns:
            theirs = [each.name for each in reference.this.expressions]
            # What PostgreSQL calls a key that was given no name.
            name = name or "_".join([table.name.rpartition(".")[2], *columns, "fkey"])
            self._keys.append(_Key(name, table, columns, name_of(parent), theirs, self._path))
        elif isinstance(rule, exp.CheckColumnConstraint):
            checked, values = _allowed_values(rule)
            if values and (limited := table.column(checked)):
                limited.values = values

    def _alter(self, table: TableFacts, action: exp.Expr) -> None:
        if isinstance(action, exp.ModifyColumn):
            self._rename_column(table, action.text("rename_from") or action.this.name, action.this.name)
            self._add(table, [action.this])
        elif isinstance(action, exp.RenameColumn):
            self._rename_column(table, action.this.name, action.args["to"].name)
        elif isinstance(action, exp.AlterRename):
            self.rename(table.name, name_of(action.this))
        elif isinstance(action, exp.AlterColumn) and (column := table.column(action.name)):
            column.nullable = action.args.get("allow_null", column.nullable)
            column.type = action.args["dtype"].sql(self._dialect) if action.args.get("dtype") else column.type
            if value := action.args.get("default"):
                column.default = _default_of(value, self._dialect)
            elif action.args.get("drop") and "allow_null" not in action.args:
                column.default = None
        elif isinstance(action, exp.Drop):
            names = {each.name.casefold() for each in action.args.get("tables") or []}
            if action.args.get("kind") == "COLUMN":
                table.columns = [each for each in table.columns if each.name.casefold() not in names]
            else:
                own = (each for each in self._keys if each.child is table)
                gone = [each for each in own if each.name.casefold() in names]
                self._keys = [each for each in self._keys if each not in gone]
        else:
            self._add(table, [action])

    def _set(self, table: TableFacts, name: str, column: ColumnFacts) -> None:
        if old := table.column(name):
            table.columns = [column if each is old else each for each in table.columns]
        else:
            self._draft.add_column(table, column)

    def _rename_column(self, table: TableFacts, old: str, new: str) -> None:
        def renamed(names: Iterable[str]) -> list[str]:
            return [new if each.casefold() == old.casefold() else each for each in names]

        if column := table.column(old):
            column.name = new
        table.primary_key = tuple(renamed(table.primary_key))
        table.unique_keys = [tuple(renamed(each)) for each in table.unique_keys]
        for key in self._keys:
            key.columns = renamed(key.columns) if key.child is table else key.columns
            key.parent_columns = renamed(key.parent_columns) if may_mean(key.parent, table.name) else key.parent_columns

    def _drop(self, name: str) -> None:
        """A script that only tears a database down says nothing of its schema."""
        table = self._draft.table(name)
        if table and (self._path in table.defined_in or _MIGRATION.search(self._path)):
            del self._draft.tables[folded(table.name)]

    def _comment(self, tree: exp.Comment, kind: str) -> None:
        parts = [each.name for each in getattr(tree.this, "parts", [])]
        table = self._draft.table(".".join(parts[-3:-1] if kind == "COLUMN" else parts[-2:]))
        if subject := table and (table.column(parts[-1]) if kind == "COLUMN" else table):
            subject.comment = tree.expression.name or None
