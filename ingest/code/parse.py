"""From a file's text to its definitions and references."""

from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from msgspec.structs import replace
from tree_sitter import Language, Node, Parser, Query, Tree

from graph.collector import collector_paused
from graph.errors import BadInput, Unavailable
from ingest.code.languages import LANGUAGES
from ingest.code.model import FileParse
from ingest.code.syntax.dialect import Dialect
from ingest.code.syntax.manifests import MANIFESTS
from ingest.code.syntax.nodes import captures, captures_on, too_deep_lines
from ingest.code.syntax.notebooks import python_of
from ingest.code.syntax.recovery import MAX_ERROR_LINES, Repair, error_lines, error_size
from ingest.code.syntax.respelling import respelt

# Query files mark with this comment where the patterns start that an outline can do without.
_REFERENCES = "; == references"
_MOST_WRAPPINGS = 4
# By name, since some are slow to import.
_DOCUMENTS = {
    "settings.yaml": "settings:read_nested",
    "settings.env": "settings:read_assignments",
    "image.docker": "settings:read_dockerfile",
    "document.yaml": "deployment:read_yaml",
    "schema.proto": "proto:read_proto",
    "schema.sql": "sql:read_sql",
}


class Outline(dict[str, tuple[tuple[int, int], ...]]):
    """Each symbol's line ranges."""

    tests: frozenset[str] = frozenset()  # those that are test cases, if the file is a test file


class _Grammar(NamedTuple):
    language: Language
    dialect: type[Dialect]
    query: Query
    is_embedded: bool
    name: str


@collector_paused()
def parse(text: str, language: str) -> FileParse:
    if language in MANIFESTS:
        return MANIFESTS[language](text)
    if language in _DOCUMENTS:
        read: Callable[[str], FileParse] = resolve_name(f"ingest.code.specs.{_DOCUMENTS[language]}")
        return read(text.removeprefix("\ufeff"))
    if language == "notebook":
        return _notebook(text)
    reader, errors = _read(text, _grammar(language, references=True))
    return reader.finish(tuple(sorted({*errors, *too_deep_lines(reader.root)})[:MAX_ERROR_LINES]))


@collector_paused()
def read_source(text: str, language: str) -> Dialect:
    """The reader that `parse` uses, when it is done. It still has the syntax tree."""
    reader, errors = _read(text, _grammar(language, references=True))
    reader.finish(errors)
    return reader


@collector_paused()
def outline(text: str, language: str) -> Outline:
    """The names and ranges that parse gives, without the cost of references, signatures and docs."""
    if language in MANIFESTS or language in _DOCUMENTS or language == "notebook":
        return Outline((each.qualname, each.ranges) for each in parse(text, language).symbols)
    return _outline(_read(text, _grammar(language, references=False))[0])


def _notebook(text: str) -> FileParse:
    """Its lines are those of the JSON file, which is what git, grep and a text editor show."""
    try:
        code, lines = python_of(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        return FileParse(error_lines=(getattr(error, "lineno", 1),))
    found = parse(code, "python")
    symbols = (
        each._replace(ranges=tuple(sorted({(lines[first], lines[last]) for first, last in each.ranges})))
        for each in found.symbols
    )
    return replace(found, symbols=tuple(symbols), error_lines=tuple(sorted({lines[n] for n in found.error_lines})))


@cache
def load_grammar(name: str) -> Language:
    """The tree-sitter grammar for a key of LANGUAGES."""
    row = LANGUAGES[name]
    try:
        language = Language(resolve_name(row.grammar)())
        Parser(language)  # only a parser checks that the grammar's ABI fits
    except (ImportError, AttributeError, OSError, TypeError, ValueError) as error:
        raise Unavailable(f"the {name} grammar cannot be loaded ({error}); reinstall {row.wheel}") from error
    return language


class SyntaxTree:
    """Outlines a few lines of a large file.

    `like` is another version of it, which is reused for incremental parsing.
    """

    def __init__(self, text: str, language: str, *, like: "SyntaxTree | None" = None) -> None:
        self._grammar = _grammar(language, references=False)
        self._source = text.removeprefix("\ufeff").encode("utf-8", "replace")
        prepared, parser = self._grammar.dialect.prepared(self._source), Parser(self._grammar.language)
        # How tree-sitter recovers from an error depends on what it used again.
        old = like._edited_into(_paragraphs(prepared)) if like and not like._tree.root_node.has_error else None
        tree = parser.parse(prepared, old) if old else None
        tree = tree if tree and not tree.root_node.has_error else parser.parse(prepared)
        prepared, tree = _accepted(prepared, tree, parser, self._grammar)
        self._paragraphs = _paragraphs(prepared)
        self._tree: Tree = tree

    def needs_repair(self, lines: Iterable[int]) -> bool:
        """Whether a syntax error may have changed how one of these lines is read."""
        root = self._tree.root_node
        if not root.has_error or self._grammar.dialect.layout is None:
            return False
        # What follows an error is read at the top level, but its indentation gives it away.
        doubtful = [root] if root.is_error else [each for each in root.children if each.has_error or _is_indented(each)]
        rows = {row for each in doubtful for row in range(each.start_point[0], each.end_point[0] + 1)}
        return any(line - 1 in rows for line in lines)

    @collector_paused()
    def outline_on(self, lines: Iterable[int]) -> Outline:
        """The definitions that reach into these lines, as if the file had no others."""
        root, runs = self._tree.root_node, list[tuple[int, int]]()
        for row in sorted({line - 1 for line in lines}):
            first = runs.pop()[0] if runs and runs[-1][1] == row - 1 else row
            runs.append((first, row))
        reader = self._grammar.dialect(self._source, root)
        reader.scan(captures_on(self._grammar.query, root, runs))
        return _outline(reader)

    def heads_of(self, lines: Iterable[int]) -> Iterator[int]:
        """The lines of definitions that hold these lines, although their nodes do not."""
        for line in lines:
            cursor = self._tree.walk()
            while cursor.goto_first_child_for_point((line - 1, 0)) is not None and (node := cursor.node):
                if node.type == "compound_statement" and (title := node.prev_named_sibling):  # of a test case in C
                    yield title.start_point[0] + 1
                elif node.type in ("decorator", "comment"):  # TypeScript's stand before their method
                    while node and node.type in ("decorator", "comment"):
                        node = node.next_named_sibling
                    yield from [node.start_point[0] + 1] if node else []

    def _edited_into(self, paragraphs: list[bytes]) -> Tree:
        tree, start, point = self._tree.copy(), 0, (0, 0)
        for step, a, b, c, d in SequenceMatcher(None, self._paragraphs, paragraphs).get_opcodes():
            new = b"".join(paragraphs[c:d])
            end = _after(point, new)
            if step != "equal":
                old = b"".join(self._paragraphs[a:b])
                tree.edit(start, start + len(old), start + len(new), point, _after(point, old), end)
            start, point = start + len(new), end
        return tree


def _paragraphs(text: bytes) -> list[bytes]:
    *paragraphs, last = text.split(b"\n\n")
    return [*(each + b"\n\n" for each in paragraphs), last]


def _is_indented(statement: Node) -> bool:
    return statement.start_point[1] > 0 and statement.type != "comment"


def _after(point: tuple[int, int], text: bytes) -> tuple[int, int]:
    rows = text.count(b"\n")
    return point[0] + rows, len(text) - text.rfind(b"\n") - 1 if rows else point[1] + len(text)


def _outline(reader: Dialect) -> Outline:
    result = Outline(reader.symbols.outline())
    result.tests = frozenset(reader.tests)
    return result


def _read(text: str, grammar: _Grammar) -> tuple[Dialect, tuple[int, ...]]:
    source = text.removeprefix("\ufeff").encode("utf-8", "replace")
    parser = Parser(grammar.language)
    code = grammar.dialect.prepared(source)
    prepared, tree = _accepted(code, parser.parse(code), parser, grammar)
    root = tree.root_node
    reader = _scan(code if grammar.is_embedded else source, root, grammar)
    if not root.has_error or grammar.dialect.layout is None:
        return reader, error_lines(root)
    repair = Repair(parser, grammar.dialect.layout, prepared, root)
    repaired = repair.text()
    if repaired != prepared:
        lines = zip(*(each.split(b"\n") for each in (reader.source, prepared, repaired)), strict=True)
        written = b"\n".join(own if old == new and len(own) == len(new) else new for own, old, new in lines)
        second = _scan(written, parser.parse(repaired).root_node, grammar)
        # A repair drops whole statements, so tree-sitter's own recovery is better unless it hid a definition.
        if second.symbols.outline().keys() - reader.symbols.outline().keys():
            return second, tuple(sorted({*repair.dropped_lines, *error_lines(second.root)}))
    return reader, error_lines(root, repair.dropped_lines)


def _accepted(text: bytes, tree: Tree, parser: Parser, grammar: _Grammar) -> tuple[bytes, Tree]:
    """The text and its tree, after the changes that help the grammar to read valid code."""
    if tree.root_node.has_error and (other := respelt(text, grammar.name)) != text:
        second = parser.parse(other)
        if error_size(second.root_node) < error_size(tree.root_node):
            text, tree = other, second
    for _ in range(_MOST_WRAPPINGS):
        if (other := grammar.dialect.unwrapped(text, tree.root_node, parser)) == text:
            break
        text, tree = other, parser.parse(other)
    return text, tree


def _scan(source: bytes, root: Node, grammar: _Grammar) -> Dialect:
    reader = grammar.dialect(source, root)
    reader.scan(captures(grammar.query, root))
    return reader


@cache
def _grammar(name: str, *, references: bool) -> _Grammar:
    if name not in LANGUAGES:
        raise BadInput(f"no parser for {name!r}; the languages are {', '.join(LANGUAGES)}")
    row, language = LANGUAGES[name], load_grammar(name)
    texts = [(Path(__file__).parent / "queries" / f"{query}.scm").read_text("utf-8") for query in row.queries]
    patterns = "\n".join(text if references else text.partition(_REFERENCES)[0] for text in texts)
    return _Grammar(language, resolve_name(row.dialect), Query(language, patterns), row.is_embedded, name)
