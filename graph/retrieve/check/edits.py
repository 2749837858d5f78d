"""A diff as edits of indexed files and symbols."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from graph.diffs.owners import assign_owners, innermost
from graph.diffs.patching import Row, patched
from graph.diffs.unified import FileDiff
from graph.ids import file_id, symbol_id
from graph.retrieve.corpus import Corpus
from graph.retrieve.documents import Document
from graph.retrieve.reading import Reading
from graph.store.blobs import Blob, blob_sha
from graph.wire.check import Fit, Place
from graph.wire.records import Confidence

_MOST_GUESSES = 5
# A shorter line, such as `else:`, stands in too many files to tell them apart.
_LEAST_TELLING_CHARS = 8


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
        """By id: the file, and each symbol around a changed line. Where that is not known, every symbol may be."""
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
        """Whether half of the lines that its hunks expect stand in that file."""
        lines = (text.strip() for hunk in self.diffs[0].hunks for sign, text in hunk.lines if sign != "+")
        expected = {each for each in lines if len(each) >= _LEAST_TELLING_CHARS}
        return 2 * len(expected.intersection(map(str.strip, blob.lines))) >= max(len(expected), 1)

    @cached_property
    def deleted(self) -> set[str]:
        """The ids of the symbols of which no line is left."""
        kept = {name for row in self.rows if row.in_new and row.text.strip() for name in row.owners}
        return {self.id_of(name) for name in self.blob.outline if name not in kept and self.rows}


def edits_of(reading: Reading, repo: str, diffs: Sequence[FileDiff]) -> list[Edit]:
    corpus, series = reading.code(repo), _by_file(diffs)
    choices = [list(dict.fromkeys(_files_for(corpus, each))) for each in series]
    blobs = reading.blobs([corpus.files[path] for paths in choices for path in paths])
    edits = []
    for steps, paths in zip(series, choices, strict=True):
        tried = [_edit(repo, steps, corpus.files[path], blobs[file_id(repo, path)]) for path in paths]
        named = [each for each in tried if each.file and each.file.path in (steps[0].old, steps[-1].new)]
        fitting = [each for each in tried if each.fit not in ("misfit", "unread")]
        # A path that the diff does not spell out is believed only where the text bears it out.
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
