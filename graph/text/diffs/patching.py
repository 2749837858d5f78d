"""Applies a diff's hunks to a file's indexed text, and finds the symbols that the changed lines lie in."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, takewhile
from operator import attrgetter
from typing import Literal, NamedTuple

from graph.text.diffs.unified import FileDiff, Hunk
from graph.text.redaction import REDACTED, could_be

Fit = Literal["exact", "shifted", "applied", "misfit", "unread", "unknown"]

_MOST_PLACES_TRIED = 50
_MOST_CONTEXT_DROPPED = 3
_MOST_LOOKUPS = 500

_NAME = attrgetter("name")


@dataclass(slots=True, eq=False)
class Row:
    text: str
    number: int | None  # its line in the indexed file
    in_old: bool = True
    in_new: bool = True
    line: int = 1  # its line in the new file, or that of what follows it
    owners: tuple[str, ...] = ()  # the indexed symbols around it

    @property
    def is_changed(self) -> bool:
        return self.in_old != self.in_new


class Patched(NamedTuple):
    rows: list[Row]
    fit: Fit


def patched(lines: Sequence[str], blob: str, diffs: Sequence[FileDiff]) -> Patched:
    """`diffs` change one file, one after another. `blob` is the hash of `lines`, which may be either side of them."""
    is_old, is_new = (bool(sha) and blob.startswith(sha) for sha in (diffs[0].old_blob, diffs[-1].new_blob))
    trusts_numbers = is_old or not diffs[0].old_blob
    # Lines that were added at the end of a file would fit there a second time.
    only_adds = all(sign != "-" for diff in diffs for hunk in diff.hunks for sign, _ in hunk.lines)
    result = _applied(lines, diffs, trusts_numbers=trusts_numbers, is_lenient=False)
    if not is_old and (is_new or only_adds or result.fit == "misfit") and any(each.hunks for each in diffs):
        back = _applied(lines, [each.inverted() for each in diffs[::-1]], trusts_numbers=is_new, is_lenient=is_new)
        if back.fit == "exact" or (back.fit == "shifted" and (is_new or result.fit == "misfit")):
            for row in back.rows:
                row.in_old, row.in_new = row.in_new, row.in_old
            result = Patched(back.rows, "applied")
    if result.fit == "misfit":
        result = _applied(lines, diffs, trusts_numbers=trusts_numbers, is_lenient=True)
    line = 1
    for row in result.rows:
        row.line, line = line, line + row.in_new
    for row in result.rows:
        row.line = max(min(row.line, line - 1), 1)
    return Patched(result.rows, "exact" if is_old and result.fit == "shifted" else result.fit)


def _applied(lines: Sequence[str], diffs: Sequence[FileDiff], *, trusts_numbers: bool, is_lenient: bool) -> Patched:
    rows = [Row(text, number) for number, text in enumerate(lines, 1)]
    fits: set[Fit] = {"shifted" if is_lenient else "exact"}
    for diff in diffs:
        live = [row for row in rows if row.in_new]
        finder = _Finder(live, _skeleton if is_lenient else str.rstrip, trusts_numbers)
        inserted: defaultdict[Row | None, list[Row]] = defaultdict(list)
        for whole in diff.hunks:
            found = None if diff.old is None and live else finder.find(whole, is_lenient)
            fits.add("misfit" if found is None else "exact" if found[0] == whole.old_start else "shifted")
            at, hunk = found or (0, Hunk(0, 0, []))
            for sign, text in hunk.lines:
                if sign == "+":
                    inserted[live[at] if at < len(live) else None].append(Row(text, None, in_old=False))
                else:
                    live[at].in_new = sign == " "
                    at += 1
        rows = [*(each for row in rows for each in (*inserted.get(row, ()), row)), *inserted[None]]
        for row in rows if diff.new is None else ():
            row.in_new = False
    fit: Fit = "misfit" if "misfit" in fits else "shifted" if "shifted" in fits else "exact"
    return Patched([row for row in rows if row.in_old or row.in_new], fit)


class _Finder:
    """Finds hunks in their order, each as near as can be to where it says."""

    def __init__(self, rows: Sequence[Row], key: Callable[[str], str], trusts_numbers: bool) -> None:
        self._key = key
        self._keys = [key(row.text) for row in rows]
        self._trusts_numbers = trusts_numbers
        self._places = defaultdict(list)
        for at, text in enumerate(self._keys):
            self._places[text].append(at)
        self._redacted = sorted((each for each in self._places if REDACTED in each), key=len, reverse=True)
        self._floor = self._shift = self._lookups = 0

    def find(self, whole: Hunk, is_lenient: bool) -> tuple[int, Hunk] | None:
        """Where it begins, and as much of it as was matched."""
        for dropped in range(_MOST_CONTEXT_DROPPED + 1 if is_lenient else 1):
            hunk = _trimmed(whole, dropped)
            wanted = [self._indexed(self._key(text)) for sign, text in hunk.lines if sign != "+"]
            starts = self._starts(wanted, hunk.old_start + self._shift) if wanted or not dropped else []
            # With less to go by, a second match would make it a guess.
            if starts and not (dropped and starts[1:]):
                self._floor, self._shift = starts[0] + len(wanted), starts[0] - hunk.old_start
                return starts[0], hunk
        return None

    def _indexed(self, line: str) -> str:
        """A hunk's line as the index has it.

        A hunk has less context than its file, so it may be redacted differently.
        """
        if line in self._places or self._lookups >= _MOST_LOOKUPS:
            return line
        self._lookups += 1
        less = (each for each in self._redacted if could_be(each, line))
        more = (each for each in self._places if could_be(line, each)) if REDACTED in line else ()
        return next(chain(less, more), line)

    def _starts(self, wanted: list[str], expected: int) -> list[int]:
        if not wanted:
            is_known = self._trusts_numbers or not self._keys
            return [expected] if is_known and self._floor <= expected <= len(self._keys) else []
        rarest = min(range(len(wanted)), key=lambda at: len(self._places.get(wanted[at], ())))
        places = self._places.get(wanted[rarest], [])
        middle = bisect_left(places, expected + rarest)
        near = (at - rarest for at in places[max(middle - _MOST_PLACES_TRIED, 0) : middle + _MOST_PLACES_TRIED])
        starts = [at for at in near if at >= self._floor and self._keys[at : at + len(wanted)] == wanted]
        return sorted(starts, key=lambda at: abs(at - expected))


def _trimmed(hunk: Hunk, dropped: int) -> Hunk:
    changed = [at for at, (sign, _) in enumerate(hunk.lines) if sign != " "] or [0]
    first, end = min(dropped, changed[0]), max(len(hunk.lines) - dropped, changed[-1] + 1)
    return Hunk(hunk.old_start + first, hunk.new_start + first, hunk.lines[first:end])


def _skeleton(text: str) -> str:
    """What is left of a line after `diff -w`, or a shell that garbles whatever is not ASCII."""
    return "".join(text.encode("ascii", errors="ignore").decode().replace("?", "").split())


class _Span(NamedTuple):
    name: str
    first: int
    last: int


def assign_owners(rows: Sequence[Row], outline: Mapping[str, Sequence[Sequence[int]]]) -> None:
    """Sets the symbols that each row lies in. A line that the indexed file lacks is placed by its indentation."""
    indexed = {row.number: row for row in rows if row.number}
    spans: defaultdict[int, list[_Span]] = defaultdict(list)
    for span in (_Span(name, first, last) for name, ranges in outline.items() for first, last in ranges):
        for number in range(span.first, span.last + 1):
            spans[number].append(span)
    at = written = 0
    for is_indexed, group in groupby(rows, key=lambda row: row.number is not None):
        run = list(group)
        if is_indexed:
            for row in run:
                at += 1
                written = at if row.text.strip() else written
                row.owners = tuple(map(_NAME, spans[at]))
            continue
        around = [each.name for each in spans[at] if each.last > at]
        ended = [each for each in spans[written] if each.last <= at]
        for row in run:
            ended = [each for each in ended if _continues(row, each, indexed[each.first])]
            row.owners = (*around, *(each.name for each in ended if row.text.strip()))
        for row in _decorators(run):
            row.owners += tuple(each.name for each in spans[at + 1] if each.first == at + 1)


def innermost(names: Sequence[str]) -> list[str]:
    """The names that enclose no other.

    Names are compared, not ranges, so for `self.x = 1` both field and method count.
    """
    return [name for name in names if not any(other.startswith(f"{name}.") for other in names)]


def _continues(row: Row, span: _Span, head: Row) -> bool:
    if not row.text.strip() or _depth(row) > _depth(head):
        return True
    return head.is_changed and _depth(row) == _depth(head) and span.name.rpartition(".")[2] in row.text


def _decorators(run: Sequence[Row]) -> list[Row]:
    """Those at the end of new lines belong to the definition that follows."""
    block = list(takewhile(lambda row: row.text.strip(), reversed(run)))[::-1]
    depth = min(map(_depth, block), default=0)
    heads = [at for at, row in enumerate(block) if _depth(row) == depth and row.text.lstrip()[0] not in ")]}#"]
    marks = list(takewhile(lambda at: block[at].text.lstrip().startswith("@"), reversed(heads)))
    # `@Override void run() {}` is a definition of its own.
    whole = [at for at in marks if block[at].text.rstrip().endswith(("}", ";"))]
    marks = [at for at in marks if at > max(whole, default=-1)]
    return block[marks[-1] :] if marks else []


def _depth(row: Row) -> int:
    text = row.text.expandtabs()
    return len(text) - len(text.lstrip())
