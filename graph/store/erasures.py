"""Finds and removes erased text. Only a salted hash of it is stored, which keeps it from being ingested again.

Both the erased text and the searched text are normalized, so wrapping, comment leaders and escapes do not hide it.
"""

import json
import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

from graph.store.database import Database
from graph.text.prose import FULL_WIDTH

MARK = "[erased]"
_START_CHARS = 2
_CUT_COPY_CHARS = 8
# Titles, signatures and docs are cut at this length or later.
_SHORTEST_CUT = 80

_ESCAPE = re.compile(r"\\++(?:u([dD][89abAB][\da-fA-F]{2})\\++u([\da-fA-F]{4})|u([\da-fA-F]{4})|([nrt]))?")
# White space with the comment leaders that follow it, and the quotes of a string that goes on in the next line.
_GAP = re.compile(
    r"""(?!\ \w)(?> ["'`][ \t+.,]{0,9}+[\r\n]\s{0,200}+(?:[+.]\ )?[bfru]?["'`] | \s(?>\s|[#*/>;%]|--|(?<=/)!)*+ )++""",
    re.VERBOSE,
)
# Lines are also broken after a hyphen, and anywhere in Chinese and Japanese.
_JOINT = re.compile(rf" (?:(?<=[-{FULL_WIDTH}] )|(?=[{FULL_WIDTH}]))")


def _unescaped(escape: re.Match[str]) -> str:
    high, low, single, space = escape.groups()
    if high or single:
        return str(json.loads(f'"\\u{high}\\u{low}"' if high else f'"\\u{single}"'))
    return "\n" if space else ""


# Each step makes a text plainer than the one before.
_STEPS: tuple[tuple[re.Pattern[str], Callable[[re.Match[str]], str] | str], ...] = (
    (_ESCAPE, _unescaped),
    (_GAP, " "),
    (_JOINT, ""),
    (re.compile(" "), ""),
)


class Erasure(NamedTuple):
    salt: str
    hash: str
    start: str  # its first characters, so that few places need hashing
    length: int

    @classmethod
    def of(cls, text: str) -> "Erasure":
        salt, text = secrets.token_hex(16), plain(text)
        return cls(salt, _hash(salt, text), text[:_START_CHARS], len(text))

    def found_in(self, form: str) -> str | None:
        place = form.find(self.start)
        while place >= 0:
            if _hash(self.salt, piece := form[place : place + self.length]) == self.hash:
                return piece
            place = form.find(self.start, place + 1)
        return None


def known_erasures(database: Database) -> list[Erasure]:
    return [Erasure(*(node[name] for name in Erasure._fields)) for (node,) in database.read("erasure.all")]


def plain(text: str) -> str:
    """The normalized text to search for. A phrase keeps single spaces. A key can wrap anywhere, so it keeps none."""
    *_, phrase, squeezed = _forms(f" {text.strip()}")
    return phrase.strip() if any(" " in _forms(line.strip())[-2] for line in text.split("\n")) else squeezed


def secrets_in(text: str, erasures: Sequence[Erasure]) -> list[str]:
    forms = set(_forms(text)) if erasures else ()
    return sorted({secret for erasure in erasures for form in forms if (secret := erasure.found_in(form))})


def holds(text: str, secret: str) -> bool:
    return any(secret in form for form in _forms(text))


def scrubbed(value: Any, secret: str, mark: str = MARK) -> Any:
    """`value`, a text or anything that JSON holds, without `secret`. Line numbers stay as they were."""
    return each_text(value, lambda text: _without(text, secret, mark))


def scrubbed_json(encoded: str, secret: str) -> str:
    return changed_json(encoded, lambda value: scrubbed(value, secret))


def changed_json(encoded: str, change: Callable[[Any], Any]) -> str:
    value = json.loads(encoded)
    cleaned = change(value)
    return encoded if cleaned == value else json.dumps(cleaned, ensure_ascii=False, separators=(",", ":"))


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """Applies `change` to every string in a JSON value, and to every key that is not an identifier."""
    if isinstance(value, list):
        return [each_text(each, change) for each in value]
    if isinstance(value, dict):
        return {key if key.isidentifier() else change(key): each_text(each, change) for key, each in value.items()}
    return change(value) if isinstance(value, str) else value


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings_in(each)


def _forms(text: str) -> list[str]:
    """The text, followed by the result of each normalization step."""
    forms = [text]
    for pattern, replacement in _STEPS[:-1]:
        forms.append(pattern.sub(replacement, forms[-1]))
    return [*forms, forms[-1].replace(" ", "")]


def _without(text: str, secret: str, mark: str) -> str:
    if len(text) < min(len(secret), _SHORTEST_CUT) and not text.endswith("…"):
        return text
    forms, spans = _forms(text), []
    is_cut = len(text) >= _SHORTEST_CUT or text.endswith("…")
    for depth, form in enumerate(forms):
        found = [each.span() for each in re.finditer(re.escape(secret), form)] if secret in form else []
        if found := found + (_cut_copy(form, secret) if is_cut else []):
            starts, ends = _origins(forms[: depth + 1])
            spans += [(starts[start], ends[end - 1]) for start, end in found]
    pieces, position = [], 0
    for start, end in sorted(spans):
        if end > position:
            breaks = (gap for gap in _GAP.findall(text[max(start, position) : end]) if "\n" in gap)
            pieces += [text[position:start], mark if start >= position else "", *breaks]
            position = end
    return "".join([*pieces, text[position:]])


def _cut_copy(text: str, secret: str) -> list[tuple[int, int]]:
    """A signature or a title may have been cut off in the middle of the secret."""
    body = text.rstrip("….")
    place = body.rfind(secret[:_CUT_COPY_CHARS])
    return [(place, len(body))] if place >= 0 and secret.startswith(body[place:]) else []


def _origins(forms: Sequence[str]) -> tuple[list[int], list[int]]:
    """Where each character of the last form starts and ends in the first."""
    starts, ends = list(range(len(forms[0]))), list(range(1, len(forms[0]) + 1))
    for form, (pattern, replacement) in zip(forms[:-1], _STEPS, strict=False):
        new_starts, new_ends, position = [], [], 0
        for found in pattern.finditer(form):
            length = len(replacement if isinstance(replacement, str) else replacement(found))
            new_starts += starts[position : found.start()] + [starts[found.start()]] * length
            new_ends += ends[position : found.start()] + [ends[found.end() - 1]] * length
            position = found.end()
        starts, ends = new_starts + starts[position:], new_ends + ends[position:]
    return starts, ends


def _hash(salt: str, text: str) -> str:
    return sha256((salt + text).encode(errors="surrogatepass")).hexdigest()
