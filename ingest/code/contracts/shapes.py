"""The data classes that a handler or a client uses, with the name and type of each field on the wire."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice

from graph.model.ports import DataField, Place
from ingest.code import chains
from ingest.code.contracts.tracing import Tracer
from ingest.code.languages import family_of, language_of
from ingest.code.model import SymbolDef
from ingest.code.resolve.facts import TooDeep
from ingest.code.resolve.values import Kind, Value

_MARKS = re.compile(r"#?\[[A-Za-z][^\[\]]*\]\s|@[\w.]+(?:\([^()]*\))?|`[^`]*`")
_MODIFIERS = re.compile(r"\b(?:pub(?:\(\w+\))?|public|private|protected|internal|readonly|final|required|declare)\s+")
_TYPE_AFTER = r"{name}(?P<mark>[?!]?)\s*:\s*(?P<type>[^=;]+?)\s*(?:=\s*(?P<default>.+?))?[;,]?"
_TYPE_BEFORE = r"(?P<type>.+?)\s+{name}\s*(?:\{{[^{{}}]*\}})?\s*(?:=\s*(?P<default>.+?))?;?"
_LAYOUTS = {
    "python": _TYPE_AFTER,
    "javascript": _TYPE_AFTER,
    "rust": _TYPE_AFTER,
    "kotlin": r"(?:(?:override|lateinit|open) )*va[lr] " + _TYPE_AFTER,
    "php": r"(?P<mark>\??)(?P<type>[\w\\|]+) \${name}\s*(?:=\s*(?P<default>.+?))?;?",
    "go": r"(?:\w+, )*{name}(?:, \w+)* (?P<type>.+)",
}
_RENAMED = re.compile(
    r"""(?:json:|\b(?:alias|rename)\s*=\s*|(?:JsonProperty(?:Name)?|Serial(?:ized)?Name|Column)\(\s*(?:\w+\s*=\s*)?)["']([^"',]+)"""
)
_NATURES = {
    "list": r"(?i)(?:i?list|set|vec|sequence|array|i?collection|ienumerable|ireadonlylist|vector)[<\[].*|\[\].*|.*\[\]",
    "map": r"(?i)(?:i?dict\w*|\w*map(?:ping)?|record)[<\[].*",
    "string": r"(?i)&?str(?:ing)?",
    "integer": r"(?i)u?int(?:eger|\d*)|u?long|short|[iu](?:\d+|size)|bigint",
    "number": r"(?i)float\d*|double|f32|f64|number",
    "boolean": r"(?i)bool(?:ean)?",
}
_OPTIONAL = re.compile(r"^Option(?:al)?[<\[](.*)[>\]]$|^\*(.*)|(.*)\?$|(.*?)\s*\|\s*(?:None|null|undefined)$")
_LITERAL = re.compile(r"""-?[\d_.]+[fdLm]?|"[^"]*"|'[^']*'|(?i:true|false)""")
_NO_DATA = re.compile(r"\b(?:static|const|ClassVar|JsonIgnore)\b")

_MOST_SHAPES = 8
_MOST_FIELDS = 60
_WORKER = re.compile(
    r"(?:Service|Client|Controller|Repository|Handler|Config\w{0,60}|Properties|Settings|Exception|Error)$"
)


def _declared_field(path: str, symbol: SymbolDef, shape: str) -> DataField | None:
    """Reads a field from its declaration. None for one that is static, private or not serialised."""
    family, language, text = family_of(path), language_of(path) or "", symbol.signature
    renamed = _RENAMED.search(text)
    name = renamed[1] if renamed else symbol.name
    if symbol.kind != "field" or name == "-" or name.startswith("_") or _NO_DATA.search(text):
        return None
    bare = _MODIFIERS.sub("", _MARKS.sub("", text + " ")).strip()
    if not (match := _layout(language if language in _LAYOUTS else family).fullmatch(f"{symbol.name}\n{bare}")):
        return None
    parts = match.groupdict("")
    wrapped = _OPTIONAL.match(parts["type"])
    kind = next(filter(None, wrapped.groups()), "") if wrapped else parts["type"]
    default = re.sub(r"^Field\(\s*(?:default\s*=\s*)?([^,()]*).*", r"\1", parts.get("default", ""))
    literal = default if _LITERAL.fullmatch(default) else None
    is_lenient = bool(wrapped or parts.get("mark") == "?" or re.search(r"omitempty|Nullable|serde\(.*default", text))
    is_strict = family in ("python", "javascript", "rust", "php") or language == "kotlin"
    is_strict = is_strict or bool(re.search(r"NotNull|NotBlank|[Rr]equired\b", text))
    return DataField(
        shape=shape,
        name=name,
        place=(path, symbol.qualname),
        type=kind,
        nature=next((nature for nature, pattern in _NATURES.items() if re.fullmatch(pattern, kind)), ""),
        optional=True if is_lenient else False if is_strict and default in ("", "...") else None,
        default=literal,
    )


@cache
def _layout(family: str) -> re.Pattern[str]:
    """It takes the field's name in a line above the declaration, so that one pattern serves every field."""
    return re.compile("(?P<name>.*)\n" + _LAYOUTS.get(family, _TYPE_BEFORE).format(name="(?P=name)"))


class Shapes:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._facts = tracer.facts

    def around(self, path: str, symbol: str) -> list[DataField]:
        """The fields of the classes that a symbol names, and of the classes that those fields hold."""
        own = symbol.rpartition(".")[0]
        named = [Value(Kind.CLASS, path, symbol)] if self._facts.kind(path, symbol) == "class" else []
        for chain in self._facts.whole(path).references.get(symbol, ()) if not named else ():
            parts = chain.split(chains.SEPARATOR)
            for length in range(1, min(len(parts), 3) + 1):
                values = self._tracer.values(path, chains.SEPARATOR.join(parts[:length]))
                named += sorted(each for each in values if each.kind == Kind.CLASS and each[1:3] != (path, own))
        shapes = list(dict.fromkeys((each.path, each.name) for each in named if not _WORKER.search(each.name)))
        fields: list[DataField] = []
        for place in islice(shapes, _MOST_SHAPES):
            with suppress(TooDeep):
                found = self._facts.ask(self._fields, place)
                fields += found
                shapes += [each for each in dict.fromkeys(self._held(found)) if each not in shapes]
        return fields

    def _fields(self, shape: Place) -> list[DataField]:
        order = self._tracer.evaluator.classes.order(Value(Kind.CLASS, *shape))
        members = (
            (owner.path, each)
            for owner in order
            if owner.kind == Kind.CLASS
            for each in self._facts.ask(self._members, owner.path).get(owner.name, ())
        )
        return list(islice(filter(None, (_declared_field(*each, shape[1]) for each in members)), _MOST_FIELDS))

    def _members(self, path: str) -> Mapping[str, Sequence[SymbolDef]]:
        members = defaultdict(list)
        for symbol in self._facts.whole(path).symbols:
            members[symbol.parent].append(symbol)
        return members

    def _held(self, fields: list[DataField]) -> Iterator[Place]:
        for field in fields:
            for value in sorted(self._tracer.contents(self._tracer.variable(*field.place)), key=str):
                while value.kind in (Kind.SEQUENCE, Kind.MAPPING) and value.inner:
                    value = value.inner
                if value.kind == Kind.INSTANCE and not _WORKER.search(value.name):
                    yield value.path, value.name
