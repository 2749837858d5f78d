"""Changes one value in JSON text, which may have comments and trailing commas, and no character outside it."""

import json
import re
from typing import Any, NamedTuple

Keys = tuple[str | int, ...]

_STRING = r'"(?>[^"\\\n]++|\\.)*+"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*[\s\S]*?\*/")
_TRAILING_COMMA = re.compile(rf"({_STRING}|[\[{{]\s*,)|,(?=\s*[\]}}])")
_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def parse(text: str) -> Any:
    bare = _bare(text)
    return json.loads(bare) if bare.strip() else {}


def put(text: str, keys: Keys, value: object) -> str:
    """Its parent must exist. An index past a list's end appends."""
    text = text if _bare(text).strip() else f"{text}{{}}\n"
    opening, members, closing = _container(text, keys[:-1])
    indent = re.search(r'(?m)^([ \t]+)"', _bare(text))
    unit = indent[1] if indent else "  "
    is_inline = bool(members) and "\n" not in text[opening : members[0].start]
    margin = _margin(text, members[0].start) if members else _margin(text, opening) + unit
    written = json.dumps(value, indent=None if is_inline else unit).replace("\n", f"\n{margin}")
    if old := _find(members, keys[-1]):
        return text[: old.value] + written + text[old.end :]
    entry = written if isinstance(keys[-1], int) else f"{json.dumps(keys[-1])}: {written}"
    # After any comment, which speaks of what came before.
    at = len(text[:closing].rstrip())
    if not members:
        tail = text[at:closing] if "\n" in text[at:closing] else f"\n{_margin(text, opening)}"
        return f"{text[:at]}\n{margin}{entry}{tail}{text[closing:]}"
    end = members[-1].end
    before, after = ("", ",") if _comma(text, end) is not None else (",", "")
    gap = " " if is_inline and "//" not in text[end:at] else f"\n{margin}"
    return f"{text[:end]}{before}{text[end:at]}{gap}{entry}{after}{text[at:]}"


def drop(text: str, keys: Keys) -> str:
    opening, members, closing = _container(text, keys[:-1])
    member = next(each for each in members if each.key == keys[-1])
    place, start, end = members.index(member), member.start, member.end
    comma = _comma(text, end)
    if comma is None and place:
        comma = _comma(text, members[place - 1].end)
    line_start = len(text[:start].rstrip())
    # A line break may be what ends a comment.
    if "\n" not in text[line_start:start] or re.match(r",?[ \t\r]*\n", text[end:]):
        start = line_start
    for first, last in sorted([(start, end), *([] if comma is None else [(comma, comma + 1)])], reverse=True):
        text, closing = text[:first] + text[last:], closing - (last - first)
    return text if text[opening + 1 : closing].strip() else text[: opening + 1] + text[closing:]


def is_blank(text: str, keys: Keys) -> bool:
    """Whether the object or list there holds nothing, not even a comment."""
    opening, _, closing = _container(text, keys)
    return not text[opening + 1 : closing].strip()


def _container(text: str, keys: Keys) -> tuple[int, list[_Member], int]:
    bare = _bare(text)
    opening = _skip(bare, 0)
    members, closing = _members(bare, opening)
    for key in keys:
        if not (member := _find(members, key)):
            raise KeyError(key)
        opening = member.value
        members, closing = _members(bare, opening)
    return opening, members, closing


def _members(bare: str, opening: int) -> tuple[list[_Member], int]:
    members: list[_Member] = []
    at = _skip(bare, opening + 1)
    while bare[at] not in "]}":
        key, after = _DECODER.raw_decode(bare, at) if bare[opening] == "{" else (len(members), at)
        value = _skip(bare, after)
        members.append(_Member(key, at, value, _DECODER.raw_decode(bare, value)[1]))
        at = _skip(bare, members[-1].end)
    return members, at


def _find(members: list[_Member], key: str | int) -> _Member | None:
    found = [each for each in members if each.key == key]
    if found[1:]:
        raise ValueError(f"it has the key {key} twice")
    return found[0] if found else None


def _comma(text: str, after: int) -> int | None:
    rest = _blanked(_COMMENT, text)[after:].lstrip()
    return len(text) - len(rest) if rest.startswith(",") else None


def _skip(bare: str, at: int) -> int:
    gap = _GAP.match(bare, at)
    return gap.end() if gap else at


def _margin(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip())]


def _bare(text: str) -> str:
    """The text with comments and trailing commas turned into spaces: plain JSON with the same offsets."""
    return _blanked(_TRAILING_COMMA, _blanked(_COMMENT, text))


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda each: each[1] or re.sub(r"[^\n]", " ", each[0]), text)
