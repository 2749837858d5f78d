"""The files of one dbt project: what its YAML declares, and its SQL without Jinja. No template is run."""

import ast
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from graph.query.data.sql.parsing import HOLE, MOST_CHARS, UnparsableError
from ingest.code.specs.yaml_tree import Table, documents_of
from ingest.data.schemas.draft import Draft

_TAG = re.compile(r"\{#.*?(?:#\}|\Z)|\{\{[-+]?(.*?)(?:[-+]?\}\}|\Z)|\{%[-+]?(.*?)(?:[-+]?%\}|\Z)", re.DOTALL)
_BLOCKS = {"if", "for", "macro", "call", "snapshot", "filter", "test", "materialization", "docs", "raw"}
_DATE_PARTS = {"second", "minute", "hour", "day", "week", "month", "quarter", "year"}
_MOST_WORK = 500_000  # characters of tags and values, counted each time that they are gone through

Values = Mapping[str, object]
Namer = Callable[[str, list[str]], str]  # from `ref` or `source` and its arguments to a table's name

_FOLDERS = {"model-paths": "models", "seed-paths": "seeds", "snapshot-paths": "snapshots"}
_EARLIER_KEYS = {"model-paths": "source-paths", "seed-paths": "data-paths"}
_DOCS_BLOCK = re.compile(r"\{%-?\s*docs\s+(\w+)\s*-?%\}(.*?)(?:\{%-?\s*enddocs\s*-?%\}|\Z)", re.DOTALL)
_DOC = re.compile(r"""\{\{\s*doc\(\s*(?:['"]\w+['"]\s*,\s*)?['"](\w+)['"]\s*\)\s*\}\}""")
# A description can name one long block over and over.
_MOST_DOCS, _MOST_DOC_CHARS = 10, 20_000


@dataclass
class _Block:
    head: str
    arms: list[tuple[str, list["str | _Block"]]] = field(default_factory=list)


def plain_sql(template: str, namer: Namer) -> str:
    """A dbt model's SQL without its Jinja. Nothing is run, since a template is somebody else's code.

    `ref` and `source` become names, loops over lists of constants are unrolled, an `if` that cannot be decided takes
    its first branch, and any other macro stands for a function of the columns that it is given.
    """
    parts: list[str] = []
    size = work = 0
    for part in _rendered(_tree(template), {"true": True, "false": False}, namer):
        if isinstance(part, str):
            size += len(part)
            parts.append(part)
        work += 1 if isinstance(part, str) else part
        if size > MOST_CHARS or work > _MOST_WORK:
            raise UnparsableError("its loops make it too long")
    return "".join(parts)


def references(template: str) -> Iterator[tuple[str, list[str]]]:
    """Each `ref` and `source`, in whichever arm or macro call it lies."""
    for tag in _TAG.finditer(template):
        yield from _calls_in(tag[1] or tag[2] or "")


def _calls_in(expression: str) -> Iterator[tuple[str, list[str]]]:
    for call in re.finditer(r"\b(ref|source)\s*\(([^()]*)\)", expression):
        if names := re.findall(r"""['"]([^'"]+)['"]""", re.sub(r"\b(?:v|version)\s*=.*", "", call[2])):
            yield call[1], names


def _tree(template: str) -> list[str | _Block]:
    stack, end = [_Block("", [("", [])])], 0
    for tag in _TAG.finditer(template):
        before = template[end : tag.start()]
        before = before.lstrip() if template[max(end - 3, 0) : end][:1] == "-" else before
        stack[-1].arms[-1][1].append(before.rstrip() if tag[0][2:3] == "-" else before)
        end, statement = tag.end(), (tag[2] or "").strip()
        word = re.split(r"\W", statement, maxsplit=1)[0]
        if tag[1] is not None:
            stack[-1].arms[-1][1].append(_Block(f"print {tag[1].strip()}"))
        elif word.startswith("end") and stack[1:]:
            stack.pop()
        elif word in ("elif", "else"):
            stack[-1].arms.append((statement[4:].strip(), []))
        elif statement:
            stack[-1].arms[-1][1].append(block := _Block(statement))
            if word in _BLOCKS or (word == "set" and "=" not in statement):
                block.arms.append((statement[len(word) :].strip(), []))
                stack.append(block)
    return [*stack[0].arms[0][1], template[end:]]


def _rendered(nodes: list[str | _Block], values: dict[str, object], namer: Namer) -> Iterator[str | int]:
    """The text, and before each tag what it costs: a loop can be long and print nothing."""
    for node in nodes:
        if isinstance(node, str):
            yield node
            continue
        yield len(node.head) + sum(len(test) for test, _ in node.arms[1:])
        word, _, rest = " ".join(node.head.split()).partition(" ")
        if word == "print":
            yield _printed(_expression(rest), values, namer)
        elif word == "set" and not node.arms:
            name, _, expression = rest.partition("=")
            values[name.strip()] = _value(_expression(expression), values, namer)
        elif word == "for":
            yield from _looped(node, values, namer)
        elif word.startswith("if"):
            arms = (body for test, body in node.arms if _value(_expression(test), values, namer) is not False)
            yield from _rendered(next(arms, []), values, namer)
        elif word == "snapshot":
            yield from _rendered(node.arms[0][1], values, namer)


def _looped(block: _Block, values: Values, namer: Namer) -> Iterator[str | int]:
    name, _, listed = " ".join(block.arms[0][0].split()).partition(" in ")
    items = found if isinstance(found := _value(_expression(listed), values, namer), list) else [None]
    for place, item in enumerate(items, 1):
        loop = {"loop.first": place == 1, "loop.last": place == len(items), "loop.index": place}
        yield len(values)
        yield from _rendered(block.arms[0][1], {**values, **loop, name: item}, namer)


def _expression(text: str) -> ast.expr:
    try:
        return ast.parse(f"({text.replace('~', '+')})", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Constant(None)


def _value(node: ast.expr, values: Values, namer: Namer) -> object:
    """None where it cannot be told."""
    match node:
        case ast.Constant(value=value):
            return None if isinstance(value, int) and value.bit_length() > 64 else value
        case ast.Name() | ast.Attribute():
            return values.get(ast.unparse(node))
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value(each, values, namer) for each in items]
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return None if (inner := _value(operand, values, namer)) is None else not inner
        case ast.BinOp(op=ast.Add(), left=left, right=right):
            one, other = _value(left, values, namer), _value(right, values, namer)
            return (one + other)[:1000] if isinstance(one, str) and isinstance(other, str) else None
        case ast.Call(func=ast.Name(id="ref" | "source" as kind), args=given):
            names = [each for each in (_value(each, values, namer) for each in given) if isinstance(each, str)]
            return ".".join(f'"{part}"' for part in namer(kind, names).split(".")) if names else None
    return None


def _printed(node: ast.expr, values: Values, namer: Namer) -> str:
    if isinstance(value := _value(node, values, namer), str | int | float):
        return str(value)
    if not isinstance(node, ast.Call):
        return HOLE
    name = ast.unparse(node.func).rpartition(".")[2]
    if name in ("config", "log", "star"):
        return f"*, {HOLE}" if name == "star" else ""
    given = [_value(each, values, namer) for each in [*node.args, *(each.value for each in node.keywords)]]
    texts = [each for one in given for each in (one if isinstance(one, list) else [one]) if isinstance(each, str)]
    columns = [each for each in texts if re.fullmatch(r"[^\W\d]\w*(\.\w+)?", each) and each not in _DATE_PARTS]
    return f"{HOLE}({', '.join(columns)})" if columns and name not in ("var", "env_var") else HOLE


class Declaration(NamedTuple):
    path: str
    fields: Table

    @property
    def name(self) -> str:
        return self.fields.text("name")


class Project:
    def __init__(self, texts: Mapping[str, str], draft: Draft) -> None:
        """`texts` holds its models, seeds, YAML and docs. Of a seed, the first line is enough."""
        self.texts = texts
        self.unread: set[str] = set()
        self._documents: list[Declaration] = []
        for path in self.paths(".yml", ".yaml"):
            try:
                self._documents += [Declaration(path, each) for each in documents_of(texts[path])]
            except ValueError as error:
                self.unread.add(path)
                draft.skip(path, f"it is no YAML: {' '.join(str(error).split())[:200]}")
        self._docs: dict[str, str] = {}
        for path in self.paths(".md"):
            for name, text in _DOCS_BLOCK.findall(texts[path]):
                self._docs[name] = text[:_MOST_DOC_CHARS]
                if len(text) > _MOST_DOC_CHARS:
                    draft.skip(path, f"the docs block {name} was cut to {_MOST_DOC_CHARS:,} characters")
        self.sources = {
            (source.name, table.text("name")): (Declaration(source.path, table), _source_name(source.fields, table))
            for source in self.entries("sources")
            for table in source.fields.tables("tables")
            if table.text("name")
        }
        names = Counter(name.rpartition(".")[2].casefold() for _, name in self.sources.values())
        # A source keeps its schema only where its name alone would be another table's too.
        self._shared = {each for each, count in names.items() if count > 1}
        self._shared |= {stem(each).casefold() for each in self.paths(".sql")}

    def paths(self, *endings: str) -> list[str]:
        return sorted(path for path in self.texts if path.lower().endswith(endings))

    def entries(self, *sections: str) -> list[Declaration]:
        found = (
            Declaration(path, each)
            for path, fields in self._documents
            for name in sections
            for each in fields.tables(name)
        )
        return [each for each in found if each.name and is_enabled(each.fields)]

    def table_name(self, kind: str, arguments: list[str]) -> str:
        if kind == "ref":
            return arguments[-1]
        _, name = self.sources.get((arguments[0], arguments[-1]), (None, ".".join(arguments[-2:])))
        bare = name.rpartition(".")[2]
        return name if bare.casefold() in self._shared else bare

    def referred(self, expression: str) -> str | None:
        """The table of `ref('orders')` or `source('shop', 'orders')`."""
        return next((self.table_name(*each) for each in _calls_in(expression)), None)

    def description(self, fields: Table) -> str | None:
        text = _DOC.sub(lambda match: self._docs.get(match[1], ""), fields.text("description"), count=_MOST_DOCS)
        return text.strip() or None


def stem(path: str) -> str:
    return posixpath.basename(path).rpartition(".")[0]


def is_true(text: str) -> bool:
    return text.lower() in ("true", "yes")


def is_enabled(fields: Table) -> bool:
    return all(each.text("enabled").lower() not in ("false", "no") for each in (fields, fields.at("config")))


def project_files(settings_path: str, settings: str, paths: Iterable[str]) -> Iterator[str]:
    """The files in the folders that a dbt_project.yml names for models, seeds and snapshots."""
    try:
        fields = next(iter(documents_of(settings)), Table())
    except ValueError:
        fields = Table()
    folders = {}
    for key, default in _FOLDERS.items():
        for name in fields.listed(key) or fields.listed(_EARLIER_KEYS.get(key, "")) or [default]:
            folder = posixpath.normpath(posixpath.join(posixpath.dirname(settings_path), str(name)))
            folders[f"{folder}/".removeprefix("./")] = ".csv" if key == "seed-paths" else ".sql"
    for path in paths:
        if any(
            path.startswith(each) and path.lower().endswith((own, ".yml", ".yaml", ".md"))
            for each, own in folders.items()
        ):
            yield path


def _source_name(source: Table, table: Table) -> str:
    """A name that is a template is known only when dbt runs."""
    schema, identifier = source.text("schema"), table.text("identifier")
    schema = schema if schema and "{" not in schema else source.text("name")
    return f"{schema}.{identifier if identifier and '{' not in identifier else table.text('name')}"
