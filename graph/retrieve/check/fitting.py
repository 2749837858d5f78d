"""Lays a diff over the indexed commit of the repo that it is for, and notes where it does not fit."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graph.diffs.unified import Diff, read_diff
from graph.errors import BadInput, NotFound
from graph.phrasing import some
from graph.retrieve.check.edits import Edit, edits_of
from graph.retrieve.reading import Reading
from graph.wire.check import Fit

_REMEDY = "Index the commit that the diff was made against, and pass it to --at"
_FIT_NOTES: dict[Fit, str] = {
    "misfit": f"the diff does not fit the indexed commit in {{}}. Every rule of such a file counts. {_REMEDY}",
    "unknown": f"the indexed commit has no {{}}. Rules for its path count, and those of files like it. {_REMEDY}",
    "unread": "the lines of {} were not compared: binary, or skipped by the index",
    "applied": "the indexed commit already holds the change to {}",
    "shifted": "the diff was made against another version of {}; its hunks were found by their text",
}
_MISFIT: dict[Fit, int] = {"shifted": 1, "applied": 2, "misfit": 3, "unknown": 4}


class Overlay(NamedTuple):
    repo: str
    edits: list[Edit]
    fits: bool


def best_overlay(reading: Reading, text: str, *, allow_empty: bool) -> tuple[Reading, Overlay]:
    """In a checkout beside the head, a diff may be of uncommitted edits, or of the whole branch against the head."""
    own = laid_over(reading, text, allow_empty=allow_empty)
    if own.repo not in reading.view.heads or not _misfit(own):
        return reading, own
    at_head = Reading(reading.sources, reading.view.at_heads())
    theirs = laid_over(at_head, text, allow_empty=allow_empty)
    return (at_head, theirs) if _misfit(theirs) < _misfit(own) else (reading, own)


def _misfit(overlay: Overlay) -> int:
    return sum(_MISFIT.get(each.fit, 0) for each in overlay.edits)


def laid_over(reading: Reading, text: str, *, allow_empty: bool = False) -> Overlay:
    diff = read_diff(text)
    if diff.unlisted:
        raise BadInput(f"the diff leaves out what is only in {some(diff.unlisted, 2)}; make it with `diff -ruN`")
    if not (diff.files or allow_empty):
        raise BadInput("the diff is empty; did the command that makes it fail?")
    repo = _repo(reading, diff)
    edits = edits_of(reading, repo, diff.files)
    reading.notes += _notes(edits)
    return Overlay(repo, edits, all(each.fit not in ("misfit", "unknown") for each in edits))


def _repo(reading: Reading, diff: Diff) -> str:
    """A diff names none, so without --repo or a checkout its paths have to tell."""
    repos = list(reading.view.focused_steps)
    if not repos:
        raise NotFound(f"{reading.view.focus or 'this service'} has no indexed code; run: lorebase index PATH")
    if len(repos) > 1:
        paths = {each.old for each in diff.files if each.old}
        repos = [repo for repo in repos if paths <= reading.code(repo).files.keys()] or repos
    if len(repos) > 1:
        raise BadInput(f"the diff could be for any of {len(repos):,} repos; pass --repo, as in --repo {repos[0]}")
    return repos[0]


def _notes(edits: Sequence[Edit]) -> Iterator[str]:
    for fit, note in _FIT_NOTES.items():
        if paths := [each.path for each in edits if each.fit == fit]:
            yield note.format(some(paths, 2))
    if not edits:
        yield "the diff is empty, so nothing was checked"
    if unparsed := [each.path for each in edits if each.file and each.file.error_lines]:
        yield f"syntax errors may hide symbols in {some(unparsed, 2)}"
