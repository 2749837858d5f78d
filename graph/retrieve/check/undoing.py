"""Whether a change takes back the lines of a past fix. Rewriting, reformatting or moving them is no undoing."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

from graph.codelines import code_of, fingerprint, squeezed, without_layout
from graph.diffs.patching import Row
from graph.retrieve.check.edits import Edit
from graph.wire.check import Place

Effect = Literal["restores", "removes", "edits"]
# Shorter lines, such as `else:` and `return rv`, come and go with any change.
_TELLING_CHARS = 12
_WORD = re.compile(r"\w+")


class Part(NamedTuple):
    """What a fix did in one symbol."""

    added: Counter[str]
    removed: Counter[str]


class Verdict(NamedTuple):
    effect: Effect
    place: Place
    lost: int  # lines of the fix that the change removes
    back: int  # lines from before the fix that it brings back


class _Line(NamedTuple):
    key: str
    code: str
    row: Row


class CodeChange:
    """An edit's lines of code, without comments and layout."""

    def __init__(self, edit: Edit) -> None:
        self.edit = edit
        self._old = _code([row for row in edit.rows if row.in_old], edit.path)
        new = _code([row for row in edit.rows if row.in_new], edit.path)
        self.removed, self.added = _lines_only_in(self._old, new), _lines_only_in(new, self._old)
        self._before: dict[str, Counter[str]] = {}
        runs = enumerate(groupby(edit.rows, key=lambda row: row.is_changed))
        self._run_of = {row: number for number, (_, rows) in runs for row in rows}

    def before(self, symbol: str) -> Counter[str]:
        """The keys of the lines that a symbol had before the edit. For "", those of the file."""
        if symbol not in self._before:
            own = (code for row, code in self._old.items() if not symbol or symbol in row.owners)
            self._before[symbol] = Counter(map(fingerprint, filter(squeezed, own)))
        return self._before[symbol]

    def within(self, symbol: str) -> tuple[list[_Line], list[_Line]]:
        """The lines removed from a symbol, and those added to it or in their place. For "", those of the file."""
        removed = [each for each in self.removed if not symbol or symbol in each.row.owners]
        runs = {self._run_of[each.row] for each in removed}
        added = [
            each for each in self.added if not symbol or symbol in each.row.owners or self._run_of[each.row] in runs
        ]
        return removed, added


class Undoing:
    def __init__(self, changes: Iterable[CodeChange]) -> None:
        self._changes = list(changes)

    @cached_property
    def _balance(self) -> Counter[str]:
        """Over the whole change, so a line that moves to another file counts for nothing."""
        balance = _keys(line for each in self._changes for line in each.added)
        balance.subtract(_keys(line for each in self._changes for line in each.removed))
        return balance

    def verdict(self, change: CodeChange, symbol: str, part: Part, whole: Sequence[Part]) -> Verdict | None:
        """For the `part` of a fix that lies in `symbol`, or anywhere in the file for "". None if it is left alone."""
        removed, added = change.within(symbol)
        went, came = _keys(removed) - _keys(added), _keys(added) - _keys(removed)
        lost, back = part.added & went, part.removed & came
        if not (lost or back):
            return None
        standing = part.added & change.before(symbol)
        lines = {each.key: each for each in (*removed[::-1], *added[::-1]) if each.key in lost or each.key in back}
        place = change.edit.place_of(min((each.row for each in lines.values()), key=lambda row: row.line))
        is_telling = any(len(squeezed(each.code)) >= _TELLING_CHARS for each in lines.values())
        edited = Verdict("edits", place, lost.total(), back.total()) if lost and is_telling else None
        # What only moves is neither lost nor back, unless the fix itself moved it the other way.
        lost = Counter({k: n for k, n in lost.items() if self._balance[k] < 0 or any(k in p.removed for p in whole)})
        back = Counter({k: n for k, n in back.items() if self._balance[k] > 0 or any(k in p.added for p in whole)})
        is_most = 2 * (lost.total() + back.total()) > went.total() + came.total()
        if not (is_telling or is_most) or (part.added and not standing) or 2 * lost.total() < standing.total():
            return edited
        if _is_rewrapped([each for each in removed if each.key in lost], added):
            return edited
        if back and 2 * back.total() >= part.removed.total() and (lost or is_most):
            return Verdict("restores", place, lost.total(), back.total())
        is_gone = lost == standing and 2 * lost.total() >= part.added.total() > 2 * part.removed.total()
        if is_gone and is_most and not self._is_rewritten([each for each in removed if each.key in lost]):
            return Verdict("removes", place, lost.total(), back.total())
        return edited

    def _is_rewritten(self, lost: Sequence[_Line]) -> bool:
        words = _words(lost)
        return 2 * len(words & self._added_words) >= len(words)

    @cached_property
    def _added_words(self) -> set[str]:
        return _words(line for each in self._changes for line in each.added if self._balance[line.key] > 0)


def _is_rewrapped(lost: Sequence[_Line], added: Sequence[_Line]) -> bool:
    """Breaking a line can leave a first half that is the line from before the fix."""
    parts = [without_layout(each.code) for each in added]
    whole, texts = "".join(parts), [without_layout(each.code) for each in lost]
    return bool(texts) and all(text in whole and not any(text in part for part in parts) for text in texts)


def _code(rows: Sequence[Row], path: str) -> dict[Row, str]:
    return dict(zip(rows, code_of([row.text for row in rows], path), strict=True))


def _lines_only_in(side: Mapping[Row, str], other: Mapping[Row, str]) -> list[_Line]:
    """A line that a new comment mark or docstring swallows is gone, though the diff does not list it."""
    differing = ((row, code) for row, code in side.items() if code != other.get(row))
    return [
        _Line(fingerprint(code), code, row)
        for row, code in differing
        if squeezed(code) not in ("", squeezed(other.get(row, "")))
    ]


def _keys(lines: Iterable[_Line]) -> Counter[str]:
    return Counter(each.key for each in lines)


def _words(lines: Iterable[_Line]) -> set[str]:
    return {word for each in lines for word in _WORD.findall(each.code)}
