"""What one file says, read from its text alone, and the encoding in which that travels and is stored."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from sys import intern
from typing import Any, NamedTuple

from ingest.code.chains import Chain
from ingest.versions import PARSE_FORMAT

KINDS = ("function", "class", "field")
MAX_SIGNATURE = 300
MAX_DOC = 600


class SymbolDef(NamedTuple):
    qualname: str
    name: str
    kind: str
    parent: str
    ranges: tuple[tuple[int, int], ...]  # first and last line, 1-based and inclusive
    signature: str = ""
    doc: str = ""


@dataclass(frozen=True, slots=True)
class FileParse:
    symbols: tuple[SymbolDef, ...] = ()
    doc: str = ""
    error_lines: tuple[int, ...] = ()
    tests: tuple[str, ...] = ()  # symbols that are test cases if the file lies on a test path
    imports: tuple[Chain, ...] = ()
    bindings: Mapping[str, tuple[Chain, ...]] = field(default_factory=dict)  # everything that a name may hold
    references: Mapping[str, Mapping[Chain, int]] = field(default_factory=dict)  # by source symbol, with counts
    settings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # a manifest's entries; `__all__`


def encode_parse(parse: FileParse) -> str:
    row = [PARSE_FORMAT, parse.symbols, parse.doc, parse.error_lines, parse.tests, parse.imports]
    return json.dumps([*row, parse.bindings, parse.references, parse.settings], separators=(",", ":"))


def decode_parse(text: str) -> FileParse:
    """Raises ValueError for anything that encode_parse could not have written."""
    try:
        return _decode(json.loads(text))
    except (TypeError, AttributeError, RecursionError, ValueError) as error:
        raise ValueError(f"not an encoded parse: {error}") from error


def _decode(row: Any) -> FileParse:
    if _list(row)[:1] != [PARSE_FORMAT]:
        raise ValueError(f"expected format {PARSE_FORMAT}; use the same release on both sides")
    _, symbols, doc, error_lines, tests, imports, bindings, references, settings = row
    parse = FileParse(
        symbols=tuple(map(_symbol, _list(symbols))),
        doc=_text(doc, MAX_DOC),
        error_lines=tuple(map(_positive, _list(error_lines))),
        tests=_strings(tests),
        imports=_strings(imports),
        bindings={intern(key): _strings(chains) for key, chains in bindings.items()},
        references={
            intern(source): {intern(chain): _positive(count) for chain, count in chains.items()}
            for source, chains in references.items()
        },
        settings={key: _strings(values) for key, values in settings.items()},
    )
    _check_names(parse)
    return parse


def _check_names(parse: FileParse) -> None:
    names = {"", *(symbol.qualname for symbol in parse.symbols)}
    if len(names) != len(parse.symbols) + 1:
        raise ValueError("a qualified name is empty or repeated")
    if not names.issuperset([*parse.tests, *parse.references, *(symbol.parent for symbol in parse.symbols)]):
        raise ValueError("a parent, test or source names no symbol")


def _symbol(row: Any) -> SymbolDef:
    qualname, name, kind, parent, ranges, signature, doc = _list(row)
    lines = tuple((_positive(first), _positive(last)) for first, last in _list(ranges))
    if kind not in KINDS or not lines or any(first > last for first, last in lines):
        raise ValueError("a symbol has a bad kind or range")
    names = map(intern, (qualname, name, kind, parent))
    return SymbolDef._make((*names, lines, _text(signature, MAX_SIGNATURE), _text(doc, MAX_DOC)))


def _list(value: Any) -> list[Any]:
    if type(value) is not list:
        raise ValueError("expected a list")
    return value


def _strings(value: Any) -> tuple[str, ...]:
    return tuple(map(intern, _list(value)))  # intern refuses anything but a string


def _text(value: Any, limit: int) -> str:
    if type(value) is not str or len(value) > limit:
        raise ValueError(f"expected a text of at most {limit} characters")
    return value


def _positive(value: Any) -> int:
    if type(value) is not int or not 0 < value < 2**31:
        raise ValueError("expected a positive integer")
    return value
