"""The key by which a waiver names a change: what it changes and where, in a way that a rebase keeps."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby

from graph.query.changes.edits import Edit
from graph.text.diffs.patching import Row
from graph.text.diffs.unified import Hunk
from graph.text.hashing import digest

_LINES_ABOVE = (0, 1, 2, 3, 5, 8, 13, 21)


def change_key(edits: Sequence[Edit]) -> str:
    parts: list[object] = []
    for edit in sorted(edits, key=lambda each: each.path):
        parts += [edit.old_path, edit.new_path]
        parts += [(diff.mode, diff.new_blob[:7] if diff.is_binary else "") for diff in edit.diffs]
        if edit.fit in ("exact", "shifted", "applied"):
            parts += _placed_changes(edit.rows)
        else:
            parts += [_as_written(hunk) for diff in edit.diffs for hunk in diff.hunks]
    return digest(*parts)


def _placed_changes(rows: Sequence[Row]) -> Iterator[object]:
    """Each run of changed lines, with its symbol and the fewest lines above it that occur only once in that symbol.

    Line numbers and a diff's whole context would not do, since a rebase changes both.
    """
    old = [row for row in rows if row.in_old]
    texts, owners = [*(row.text.rstrip() for row in old), ""], [(), *(row.owners for row in old)]

    places = defaultdict(list)
    for at, text in enumerate(texts):
        places[text].append(at)

    def context(at: int, above: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return owners[at], tuple(texts[max(at - above, 0) : at + 1])

    @cache
    def counts(text: str, above: int) -> Counter[object]:
        return Counter(context(at, above) for at in places[text])

    def position(at: int, least_above: int) -> object:
        found = ((above, context(at, above)) for above in _LINES_ABOVE[least_above:])
        return next((each for above, each in found if any(each[1]) and counts(texts[at], above)[each] == 1), at)

    at = 0
    for is_changed, group in groupby(rows, key=lambda row: row.is_changed):
        run = list(group)
        removed = [row.text.rstrip() for row in run if row.in_old]
        if is_changed:
            # Lines that are only added stand between two others, and both say where.
            yield position(at, 0 if removed else 1), removed, [row.text.rstrip() for row in run if row.in_new]
        at += len(removed)


def _as_written(hunk: Hunk) -> object:
    """A hunk's lines, for a file whose text is unknown. Its line number counts only if it has no context lines."""
    has_context = any(sign == " " and text.strip() for sign, text in hunk.lines)
    return None if has_context else hunk.old_start, [sign + text.rstrip() for sign, text in hunk.lines]
