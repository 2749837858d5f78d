"""Protocol buffers: messages, their fields, and services."""

import re
from collections.abc import Iterator

from graph.model.ports import DataField, End, Ports
from ingest.code.model import FileParse, SymbolDef
from ingest.code.specs.result import parse_of, symbol

_TOKEN = re.compile(r"""//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)|"(?>[^"\\\n]|\\.)*+"|'[^'\n]*+'|\[[^\[\]]*+\]|[{};]""")
_BLOCK = re.compile(r"(message|enum|service) (\w+)")
_RPC = re.compile(r"rpc (\w+) ?\( ?(?:stream )?([\w.]+) ?\) ?returns ?\( ?(?:stream )?([\w.]+)")
_FIELD = re.compile(r"(?:(optional|required|repeated) )?(map ?<[^<>]*> ?|[\w.]+ )(\w+) ?= ?(\d{1,10})\b(.*)")
_VALUE = re.compile(r"(\w+) ?= ?(-?\d{1,10})\b")
_DEFAULT = re.compile(r"""\bdefault ?= ?("[^"]*"|[^\s,\]]+)""")
_MOST_DEPTH = 30


def read_proto(text: str) -> FileParse:
    ports, symbols, package = Ports(), list[SymbolDef](), ""
    blocks: list[tuple[str, str, int]] = []  # kind, qualified name, first line
    for statement, closer, first, last in _statements(text):
        kind, owner, _ = next((each for each in reversed(blocks[-_MOST_DEPTH:]) if each[0]), ("", "", 0))
        opened = ("", "", first)
        if statement.startswith("package "):
            package = statement[8:] + "."
        elif closer == "{" and len(blocks) < _MOST_DEPTH and (block := _BLOCK.fullmatch(statement)):
            opened = (block[1], f"{owner}.{block[2]}".lstrip("."), first)
        elif kind == "service" and (rpc := _RPC.match(statement)):
            symbols.append(symbol(source := f"{owner}.{rpc[1]}", "function", (first, last), statement))
            name, uses = f"{package}{owner}/{rpc[1]}", [rpc[2], rpc[3]]
            ports.ends.append(End(kind="grpc", role="declares", name=name, source=source, line=first, uses=uses))
        elif kind == "message" and (field := _FIELD.match(statement)):
            symbols.append(symbol(f"{owner}.{field[3]}", "field", (first, last), statement))
            ports.fields.append(_field(owner, field))
        elif kind == "enum" and (value := _VALUE.match(statement)):
            symbols.append(symbol(qualname := f"{owner}.{value[1]}", "field", (first, last), statement))
            ports.fields.append(DataField(shape=owner, name=value[1], place=("", qualname), number=int(value[2])))
        if closer == "{":
            blocks.append(opened)
        elif closer == "}" and blocks and (closed := blocks.pop())[0]:
            symbols.append(symbol(closed[1], "class", (closed[2], last), f"{closed[0]} {closed[1]}"))
    return parse_of(ports, symbols, [first for _, _, first in blocks])


def _field(message: str, match: re.Match[str]) -> DataField:
    label, kind, name, number, options = match.groups()
    default = _DEFAULT.search(options)
    return DataField(
        shape=message,
        name=name,
        place=("", f"{message}.{name}"),
        type=("repeated " if label == "repeated" else "") + "".join(kind.split()),
        optional=label == "optional",
        default=default and default[1],
        number=int(number),
    )


def _statements(text: str) -> Iterator[tuple[str, str, int, int]]:
    """Each on one line and without comments, with the sign that ends it and its lines."""
    parts: list[str] = []
    at, line, first = 0, 1, 0
    for token in _TOKEN.finditer(text):
        gap = text[at : token.start()]
        if not first and gap.strip():
            first = line + gap[: len(gap) - len(gap.lstrip())].count("\n")
        line, at = line + gap.count("\n") + token[0].count("\n"), token.end()
        parts += [gap, " " if token[0][0] in "/{};" else token[0]]
        if token[0] in "{};":
            yield " ".join("".join(parts).split()), token[0], first or line, line
            parts, first = [], 0
