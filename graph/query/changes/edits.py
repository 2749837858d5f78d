"""Applies a diff to the indexed files of its repo, to find which files and symbols it edits."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from graph.errors import BadInput, NotFound
from graph.model.check import Place
from graph.model.ids import file_id, symbol_id
from graph.model.records import Confidence
from graph.query.context import ReadContext
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.store.blobs import Blob, blob_sha
from graph.text.diffs.patching import Fit, Row, assign_owners, innermost, patched
from graph.text.diffs.unified import Diff, FileDiff, read_diff
from graph.text.phrasing import some

_MOST_GUESSES = 5
# A shorter line, such as `else:`, occurs in too many files to tell them apart.
_LEAST_TELLING_CHARS = 8

_REMEDY = "Index the commit that the diff was made against, and pass it to --at"
_FIT_NOTES: dict[Fit, str] = {
    "misfit": f"the diff does not fit the indexed commit in {{}}. Every rule of such a file counts. {_REMEDY}",
    "unknown": f"the indexed commit has no {{}}. Rules for its path count, and those of files like it. {_REMEDY}",
    "unread": "the lines of {} were not compared: binary, or skipped by the index",
    "applied": "the indexed commit already holds the change to {}",
    "shifted": "the diff was made against another version of {}; its hunks were found by their text",
}
_MISFIT: dict[Fit, int] = {"shifted": 1, "applied": 2, "misfit": 3, "unknown": 4}


@dataclass(frozen=True)
class Touch:
    place: Place
    confidence: Confidence = "certain"
    is_direct: bool = True  # False for what only encloses the changed lines


@dataclass
class Edit:
    repo: str
    diffs: Sequence[FileDiff]
    old_path: str | None
    new_path: str | None
    file: Document | None
    blob: Blob
    rows: list[Row]
    fit: Fit
    # The ids of its file and symbols before the moves that the head has not seen, where they differ.
    former_ids: dict[str, str] = field(default_factory=dict)

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""

    def id_of(self, qualname: str = "") -> str:
        return symbol_id(self.repo, self.file.path if self.file else self.path, qualname)

    def place_of(self, row: Row | None) -> Place:
        return Place(path=self.path, line=row.line if row else 1)

    @cached_property
    def touched(self) -> dict[str, Touch]:
        """The file and each symbol around a changed line, by id. If the lines are unknown, every symbol is possible."""
        changed = [row for row in self.rows if row.is_changed]
        touched = {self.id_of(): Touch(self.place_of(next(iter(changed), None)), is_direct=not self.blob.outline)}
        for row in (each for each in changed if each.text.strip()):
            for name in row.owners:
                known, is_direct = touched.get(self.id_of(name)), name in innermost(row.owners)
                if known is None or (is_direct and not known.is_direct):
                    touched[self.id_of(name)] = Touch(self.place_of(row), is_direct=is_direct)
        for name, ranges in self.blob.outline.items() if self.fit in ("misfit", "unread") else ():
            touched.setdefault(self.id_of(name), Touch(Place(path=self.path, line=ranges[0][0]), "possible", False))
        return touched

    @property
    def has_loose_lines(self) -> bool:
        """Whether it changes what belongs to no indexed symbol: imports, top-level statements, new definitions."""
        return any(row.is_changed and row.text.strip() and not row.owners for row in self.rows)

    def resembles(self, blob: Blob) -> bool:
        """Whether `blob` contains at least half of the lines that the hunks expect."""
        lines = (text.strip() for hunk in self.diffs[0].hunks for sign, text in hunk.lines if sign != "+")
        expected = {each for each in lines if len(each) >= _LEAST_TELLING_CHARS}
        return 2 * len(expected.intersection(map(str.strip, blob.lines))) >= max(len(expected), 1)

    @cached_property
    def deleted(self) -> set[str]:
        """The ids of the symbols of which no line is left."""
        kept = {name for row in self.rows if row.in_new and row.text.strip() for name in row.owners}
        return {self.id_of(name) for name in self.blob.outline if name not in kept and self.rows}


def edits_of(context: ReadContext, repo: str, diffs: Sequence[FileDiff]) -> list[Edit]:
    corpus, series = context.code(repo), _by_file(diffs)
    choices = [list(dict.fromkeys(_files_for(corpus, each))) for each in series]
    blobs = context.blobs([corpus.files[path] for paths in choices for path in paths])
    edits = []
    for steps, paths in zip(series, choices, strict=True):
        tried = [_edit(repo, steps, corpus.files[path], blobs[file_id(repo, path)]) for path in paths]
        named = [each for each in tried if each.file and each.file.path in (steps[0].old, steps[-1].new)]
        fitting = [each for each in tried if each.fit not in ("misfit", "unread")]
        # A guessed path is accepted only if the hunks fit that file.
        edits.append(next(iter(fitting[:1] + named), None) or _edit(repo, steps, None, Blob("", {})))
    return edits


def _by_file(diffs: Sequence[FileDiff]) -> list[list[FileDiff]]:
    """A series of patches may change one file again and again, also under a new name."""
    series: list[list[FileDiff]] = []
    by_path: dict[str | None, list[FileDiff]] = {}
    for diff in diffs:
        steps = None if diff.is_copy else by_path.pop(diff.old or diff.new, None)
        if steps is None:
            series.append(steps := [])
        steps.append(diff)
        by_path[diff.new or diff.old] = steps
    return [each for each in series if each[0].old or each[-1].new]


def _files_for(corpus: Corpus, steps: Sequence[FileDiff]) -> Iterator[str]:
    first, last = steps[0], steps[-1]
    named = [path for path in (first.old, last.new) if path and path in corpus.files]
    yield from named
    if first.old and first.old == (last.new or first.old) and not (named and first.new_blob):
        # As from `git diff --relative`, or `diff -u` in a folder of the repository.
        same_name = corpus.files_by_name.get(posixpath.basename(first.old), [])
        deeper = [each.path for each in same_name if each.path.endswith(f"/{first.old}")]
        yield from [*(path for path in first.other_paths if path in corpus.files), *deeper][:_MOST_GUESSES]


def _edit(repo: str, steps: Sequence[FileDiff], file: Document | None, blob: Blob) -> Edit:
    old, new = steps[0].old, steps[-1].new
    if file and file.path not in (old, new):
        old, new = old and file.path, new and file.path
    edit = Edit(repo, steps, old, new, file, blob, [], "unknown")
    if (file and file.skip) or (any(each.is_binary for each in steps) and (file or not old)):
        edit.fit = "unread"
    elif file or not old:
        sha = blob_sha(file.blob) if file and file.blob else ""
        edit.rows, edit.fit = patched(blob.lines if blob.text else [], sha, steps)
        assign_owners(edit.rows, blob.outline)
    if steps[0].is_copy and file and file.path == old:
        # What was copied stays as it is, and all of the copy is new.
        rows = [Row(row.text, None, in_old=False, line=row.line) for row in edit.rows if row.in_new]
        return Edit(repo, steps, None, new, None, Blob("", {}), rows, edit.fit)
    return edit


class Overlay(NamedTuple):
    repo: str
    edits: list[Edit]
    fits: bool


def best_overlay(context: ReadContext, text: str, *, allow_empty: bool) -> tuple[ReadContext, Overlay]:
    """Applies the diff to the checkout's commit or to the head, whichever it fits better.

    On a branch, a diff may hold only the uncommitted edits, or the whole branch against the head.
    """
    own = laid_over(context, text, allow_empty=allow_empty)
    if own.repo not in context.view.heads or not _misfit(own):
        return context, own
    at_head = ReadContext(context.sources, context.view.at_heads())
    theirs = laid_over(at_head, text, allow_empty=allow_empty)
    return (at_head, theirs) if _misfit(theirs) < _misfit(own) else (context, own)


def _misfit(overlay: Overlay) -> int:
    return sum(_MISFIT.get(each.fit, 0) for each in overlay.edits)


def laid_over(context: ReadContext, text: str, *, allow_empty: bool = False) -> Overlay:
    diff = read_diff(text)
    if diff.unlisted:
        raise BadInput(f"the diff leaves out what is only in {some(diff.unlisted, 2)}; make it with `diff -ruN`")
    if not (diff.files or allow_empty):
        raise BadInput("the diff is empty; did the command that makes it fail?")
    repo = _repo(context, diff)
    edits = edits_of(context, repo, diff.files)
    context.notes += _notes(edits)
    return Overlay(repo, edits, all(each.fit not in ("misfit", "unknown") for each in edits))


def _repo(context: ReadContext, diff: Diff) -> str:
    """The repo that a diff is for. Without --repo or a checkout, the diff's paths must identify it."""
    repos = list(context.view.focused_steps)
    if not repos:
        raise NotFound(f"{context.view.focus or 'this service'} has no indexed code; run: lorebase index PATH")
    if len(repos) > 1:
        paths = {each.old for each in diff.files if each.old}
        repos = [repo for repo in repos if paths <= context.code(repo).files.keys()] or repos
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
