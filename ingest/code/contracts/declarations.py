"""A field's name on the wire, its type, its default and whether it may be missing, read from its declaration."""

import re
from functools import cache

from graph.wire.ports import DataField
from ingest.code.languages import family_of
from ingest.code.model import SymbolDef

_MARKS = re.compile(r"#?\[[A-Za-z][^\[\]]*\]\s|@[\w.]+(?:\([^()]*\))?|`[^`]*`")
_MODIFIERS = re.compile(r"\b(?:pub(?:\(\w+\))?|public|private|protected|internal|readonly|final|required|declare)\s+")
_TYPE_AFTER = r"{name}(?P<mark>[?!]?)\s*:\s*(?P<type>[^=;]+?)\s*(?:=\s*(?P<default>.+?))?[;,]?"
_TYPE_BEFORE = r"(?P<type>.+?)\s+{name}\s*(?:\{{[^{{}}]*\}})?\s*(?:=\s*(?P<default>.+?))?;?"
_LAYOUTS = {
    "python": _TYPE_AFTER,
    "javascript": _TYPE_AFTER,
    "rust": _TYPE_AFTER,
    "go": r"(?:\w+, )*{name}(?:, \w+)* (?P<type>.+)",
}
_RENAMED = re.compile(
    r"""(?:json:|\b(?:alias|rename)\s*=\s*|(?:JsonProperty(?:Name)?|SerializedName|Column)\(\s*(?:\w+\s*=\s*)?)["']([^"',]+)"""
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


def declared_field(path: str, symbol: SymbolDef, shape: str) -> DataField | None:
    """None for what is no data of an instance."""
    family, text = family_of(path), symbol.signature
    renamed = _RENAMED.search(text)
    name = renamed[1] if renamed else symbol.name
    if symbol.kind != "field" or name == "-" or name.startswith("_") or _NO_DATA.search(text):
        return None
    bare = _MODIFIERS.sub("", _MARKS.sub("", text + " ")).strip()
    if not (match := _layout(family).fullmatch(f"{symbol.name}\n{bare}")):
        return None
    parts = match.groupdict("")
    wrapped = _OPTIONAL.match(parts["type"])
    kind = next(filter(None, wrapped.groups()), "") if wrapped else parts["type"]
    default = re.sub(r"^Field\(\s*(?:default\s*=\s*)?([^,()]*).*", r"\1", parts.get("default", ""))
    literal = default if _LITERAL.fullmatch(default) else None
    is_lenient = bool(wrapped or parts.get("mark") == "?" or re.search(r"omitempty|Nullable|serde\(.*default", text))
    is_strict = family in ("python", "javascript", "rust") or re.search(r"NotNull|NotBlank|[Rr]equired\b", text)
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
