"""What differs between two trees: which files, and which of their lines."""

import hashlib
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

from ingest.git.objects import ObjectStore
from ingest.git.paths import path_text
from ingest.git.process import GitFailed, GitPipe

_DIFF_TREE = ("diff-tree", "--stdin", "-r", "--no-abbrev", "-l1000")
# Git echoes a line that names no object, which shows where an answer ends.
_END = f"~{secrets.token_hex(16)}"
_PATCH_MARKS = re.compile(
    rb"^(?:index ([0-9a-f]+)\.\.([0-9a-f]+)|@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)", re.MULTILINE
)


class Change(NamedTuple):
    """A blob is None on a side where the path is absent or is no regular file."""

    path: str
    renamed_from: str | None
    old_blob: str | None
    new_blob: str | None


class Hunk(NamedTuple):
    """Line numbers, from 1, in the old and in the new version."""

    removed: range
    added: range


class TreeDiff(NamedTuple):
    changes: list[Change]
    partial: bool


class Differ:
    def __init__(self, objects: ObjectStore) -> None:
        self._objects = objects
        self.empty_tree = hashlib.new(objects.object_format, b"tree 0\0", usedforsecurity=False).hexdigest()
        self._similar = objects.pipe(*_DIFF_TREE, "--raw", "-z", "-M")
        self._identical = objects.pipe(*_DIFF_TREE, "--raw", "-z", "-M100%")
        self._patches = objects.pipe(*_DIFF_TREE, "-M", "-U0", "--full-index", "-D", "--ignore-cr-at-eol")

    def files(self, old_tree: str, new_tree: str) -> TreeDiff:
        """Without the blobs, only renames of unchanged files are seen; without the trees, nothing is."""
        if self._objects.info(old_tree) and self._objects.info(new_tree):
            for pipe in (self._similar, self._identical):
                listing = self._ask(pipe, old_tree, new_tree)
                if listing is not None:
                    return TreeDiff(list(_changes(listing)), partial=pipe is self._identical)
        return TreeDiff([], partial=True)

    def hunks(self, old_tree: str, new_tree: str) -> dict[tuple[str, str], list[Hunk]] | None:
        """The hunks of each changed file, keyed by its old and new blob. None if the clone lacks a blob."""
        patch = self._ask(self._patches, old_tree, new_tree)
        return None if patch is None else _hunks(patch)

    def _ask(self, pipe: GitPipe, old_tree: str, new_tree: str) -> bytes | None:
        try:
            answer = _answer(pipe, f"{old_tree} {new_tree}")
        except GitFailed as failure:
            if self._objects.lacks_object(failure):
                return None
            raise
        heading, _, body = answer.partition(b"\n")
        if heading != f"{old_tree} {new_tree}".encode():
            raise GitFailed(f"git could not compare trees {old_tree} and {new_tree}. Run `git fsck`.")
        return body


class FileHistory:
    """The versions of one file. Each is compared with its parents once, however many lines are followed through it."""

    def __init__(self, objects: ObjectStore, path: str) -> None:
        self._objects, self._only = objects, ("--", f":(literal){path}")
        self._patches = objects.pipe(*_DIFF_TREE, "-U0", "-w", "--text", *self._only)
        self._parents: dict[str, list[str]] = {}  # among the commits that changed the file
        self._hunks: dict[tuple[str, str], list[Hunk]] = {}

    def last_touched(self, commit: str, lines: Iterable[int]) -> dict[int, tuple[str, int]]:
        """For each line, the newest commit that changed more of it than white space, and its number there."""
        start = self._objects.run("rev-list", "-1", commit, *self._only).decode().strip()
        if start not in self._parents:
            listing = self._objects.run("rev-list", "--parents", start, *self._only).decode()
            self._parents |= {sha: parents for sha, *parents in map(str.split, listing.splitlines())}
        with closing(self._patches):
            return {line: self._follow(start, line) for line in lines}

    def _follow(self, commit: str, line: int) -> tuple[str, int]:
        while True:
            for parent in self._parents[commit]:
                if before := _line_before(line, self._between(parent, commit)):
                    commit, line = parent, before
                    break
            else:
                return commit, line

    def _between(self, parent: str, commit: str) -> list[Hunk]:
        if (hunks := self._hunks.get((parent, commit))) is None:
            marks = _PATCH_MARKS.findall(_answer(self._patches, f"{commit} {parent}"))
            hunks = self._hunks[parent, commit] = [_hunk(*numbers) for old, _, *numbers in marks if not old]
        return hunks


def _line_before(line: int, hunks: Iterable[Hunk]) -> int | None:
    before = line
    for removed, added in hunks:
        if line in added:
            return None
        if added.start >= line:
            break
        before += len(removed) - len(added)
    return before


def _answer(pipe: GitPipe, request: str) -> bytes:
    pipe.send(f"{request}\n{_END}")
    return pipe.read_until(f"{_END}\n".encode())


def _changes(listing: bytes) -> Iterator[Change]:
    fields = iter(listing.split(b"\0")[:-1])
    for record in fields:
        old_mode, new_mode, old_sha, new_sha, status = record[1:].decode().split()
        renamed_from = path_text(next(fields)) if status.startswith("R") else None
        yield Change(path_text(next(fields)), renamed_from, _blob(old_mode, old_sha), _blob(new_mode, new_sha))


def _blob(mode: str, sha: str) -> str | None:
    return sha if mode.startswith("100") else None


def _hunks(patch: bytes) -> dict[tuple[str, str], list[Hunk]]:
    by_blobs: dict[tuple[str, str], list[Hunk]] = {}
    current: list[Hunk] = []
    for old, new, *numbers in _PATCH_MARKS.findall(patch):
        if old:
            current = by_blobs[old.decode(), new.decode()] = []
        else:
            current.append(_hunk(*numbers))
    return by_blobs


def _hunk(old_start: bytes, old_count: bytes, new_start: bytes, new_count: bytes) -> Hunk:
    return Hunk(_lines(old_start, old_count), _lines(new_start, new_count))


def _lines(start: bytes, count: bytes) -> range:
    return range(int(start), int(start) + int(count or 1))
