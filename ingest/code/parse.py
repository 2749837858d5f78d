"""From a file's text to its definitions and references."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from tree_sitter import Language, Node, Parser, Query

from graph.collector import collector_paused
from graph.errors import BadInput, Unavailable
from ingest.code.languages import LANGUAGES
from ingest.code.model import FileParse
from ingest.code.syntax.dialect import Dialect
from ingest.code.syntax.manifests import MANIFESTS
from ingest.code.syntax.querying import captures, too_deep_lines
from ingest.code.syntax.recovery import MAX_ERROR_LINES, Repair, error_lines

# Query files mark with this comment where the patterns start that an outline can do without.
_REFERENCES = "; == references"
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


@collector_paused()
def parse(text: str, language: str) -> FileParse:
    if language in MANIFESTS:
        return MANIFESTS[language](text)
    if language in _DOCUMENTS:
        read: Callable[[str], FileParse] = resolve_name(f"ingest.code.documents.{_DOCUMENTS[language]}")
        return read(text.removeprefix("\ufeff"))
    reading, errors = _read(text, _grammar(language, references=True))
    return reading.finish(tuple(sorted({*errors, *too_deep_lines(reading.root)})[:MAX_ERROR_LINES]))


@collector_paused()
def outline(text: str, language: str) -> Outline:
    """The names and ranges that parse gives, without the cost of references, signatures and docs."""
    if language in MANIFESTS or language in _DOCUMENTS:
        return Outline((each.qualname, each.ranges) for each in parse(text, language).symbols)
    reading = _read(text, _grammar(language, references=False))[0]
    result = Outline(reading.symbols.outline())
    result.tests = frozenset(reading.tests)
    return result


def _read(text: str, grammar: _Grammar) -> tuple[Dialect, tuple[int, ...]]:
    source = text.removeprefix("\ufeff").encode("utf-8", "replace")
    parser = Parser(grammar.language)
    prepared = grammar.dialect.prepared(source)
    root = parser.parse(prepared).root_node
    reading = _scan(source, root, grammar)
    if not root.has_error or grammar.dialect.layout is None:
        return reading, error_lines(root)
    repair = Repair(parser, grammar.dialect.layout, prepared, root)
    repaired = repair.text()
    if repaired != prepared:
        second = _scan(repaired, parser.parse(repaired).root_node, grammar)
        # A repair drops whole statements, so tree-sitter's own recovery is better unless it hid a definition.
        if second.symbols.outline().keys() - reading.symbols.outline().keys():
            return second, tuple(sorted({*repair.dropped_lines, *error_lines(second.root)}))
    return reading, error_lines(root, repair.dropped_lines)


def _scan(source: bytes, root: Node, grammar: _Grammar) -> Dialect:
    reading = grammar.dialect(source, root)
    reading.scan(captures(grammar.query, root))
    return reading


@cache
def _grammar(name: str, *, references: bool) -> _Grammar:
    if name not in LANGUAGES:
        raise BadInput(f"no parser for {name!r}; the languages are {', '.join(LANGUAGES)}")
    row = LANGUAGES[name]
    try:
        language = Language(resolve_name(row.grammar)())
        Parser(language)  # only a parser checks that the grammar's ABI fits
    except (ImportError, AttributeError, OSError, TypeError, ValueError) as error:
        raise Unavailable(f"the {name} grammar cannot be loaded ({error}); reinstall {row.wheel}") from error
    texts = [(Path(__file__).parent / "queries" / f"{query}.scm").read_text("utf-8") for query in row.queries]
    patterns = "\n".join(text if references else text.partition(_REFERENCES)[0] for text in texts)
    return _Grammar(language, resolve_name(row.dialect), Query(language, patterns))
