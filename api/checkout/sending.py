"""Sends a request with how the working copy differs from an indexed commit.

The first attempt has only hashes, and takes HEAD for that commit. The service asks for another commit, or for the
contents that it lacks, by refusing the request.
"""

import os
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from hashlib import sha1
from pathlib import Path
from stat import S_ISLNK, S_ISREG
from threading import Thread
from typing import Any, NamedTuple, TypeVar

from api.checkout.place import checkout_marks
from api.checkout.working_copy import Difference, WorkingCopy
from graph.errors import BadInput, MissingFiles, OtherBase, Unavailable
from graph.model.limits import IGNORE_FILE, MAX_CHANGED_BYTES, MAX_CHANGED_FILES, MAX_FILE_BYTES
from graph.text.phrasing import counted
from ingest.code.languages import language_of
from ingest.git.ignoring import left_out_by
from ingest.git.paths import path_skip, path_text
from ingest.git.process import GitFailed

T = TypeVar("T")
_HASH = re.compile(r"\b[0-9a-f]{40,64}\b")
# Each attempt may reach another replica, and an `index` may move the head in between.
_ATTEMPTS = 6


class _Changes(NamedTuple):
    """By path, as the service spells it."""

    contents: dict[str, bytes | None]  # None if it is deleted
    skipped: dict[str, str]
    unseen: list[str]


class Sender:
    """Reads a checkout for one request."""

    def __init__(self, folder: Path) -> None:
        marks = _begun(partial(checkout_marks, folder))
        self._changes, self._problem = _Changes({}, {}, []), ""
        self._copy: WorkingCopy | None = None
        try:
            self._copy = WorkingCopy.around(folder)
        except GitFailed as failure:
            self._problem = str(failure)
        if self._copy:
            self._untracked = _begun(self._copy.untracked)
            self._compare(self._copy, "HEAD")
        self._marks = marks()
        self._forked_at: str | None = None
        self._base = next((each.removeprefix("line:") for each in self._marks if each.startswith("line:")), "")

    def send(self, post: Callable[[dict[str, Any]], T]) -> T:
        """`post` is given the fields that describe the checkout, and sends them with the rest of the request."""
        if not (self._base and (self._copy or self._problem)):
            return post({"checkout": self._marks})
        wanted: set[str] = set()
        for _ in range(_ATTEMPTS):
            try:
                return post({"checkout": self._marks, "working_copy": self._described(wanted)})
            except OtherBase as refusal:
                self._choose(_HASH.findall(str(refusal)))
            except MissingFiles as refusal:
                # A second refusal comes from a replica, and the next may lack yet others.
                wanted = set(_hashes(self._changes.contents).values() if wanted else _HASH.findall(str(refusal)))
        raise Unavailable("the service did not take the working copy; try again, or pass --at to read a commit")

    def _choose(self, commits: Sequence[str]) -> None:
        """Takes the commit that differs least from HEAD. The head may be far ahead of where a branch began."""
        assert self._copy
        distances = {each: found for each in commits if (found := self._copy.distance(each)) is not None}
        if distances:
            self._base = min(distances, key=distances.__getitem__)
            self._forked_at = self._copy.merge_base(self._base)
            self._compare(self._copy, self._base)
        else:
            self._problem = f"this clone lacks the indexed commit {commits[0][:12]}; run `git fetch`"

    def _compare(self, copy: WorkingCopy, base: str) -> None:
        try:
            differences = copy.confirmed(list(copy.differences(base)))
            self._changes, self._problem = _changes(copy, differences, self._untracked()), ""
        except (GitFailed, BadInput) as failure:
            self._problem = str(failure)

    def _described(self, wanted: set[str]) -> dict[str, Any]:
        if self._problem or not self._copy:
            return {"unseen": f"the working copy was not read: {self._problem}"}
        contents, skipped, unseen = self._changes
        hashes = _hashes(contents)
        sent = {path: _sendable(path, contents[path] or b"") for path, sha in hashes.items() if sha in wanted}
        return {
            "name": _shown(self._copy.root.name)[:100],
            "base": self._base,
            "forked_at": None if self._forked_at == self._base else self._forked_at,
            "files": dict.fromkeys(contents) | hashes,
            "skipped": skipped,
            "contents": {path: b64encode(each).decode() for path, each in sent.items() if isinstance(each, bytes)},
            "unreadable": {path: each for path, each in sent.items() if isinstance(each, str)},
            "unseen": _unseen_note(unseen),
        }


def _begun(work: Callable[[], T]) -> Callable[[], T]:
    """Starts work, and returns a function that waits for its result. An executor would hold up a hook's exit."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future.result


def _changes(copy: WorkingCopy, differences: Sequence[Difference], untracked: Sequence[str]) -> _Changes:
    """As many as the limits allow: the tracked files, the newest first, and then the untracked, folder by folder."""
    rules = _content(copy, IGNORE_FILE) if _status(copy.root / IGNORE_FILE) else None
    is_left_out = left_out_by(rules if isinstance(rules, bytes) else None)
    differences = [each for each in differences if not is_left_out(each.path)]
    untracked = [each for each in untracked if not is_left_out(each)]
    deleted = {each.path for each in differences if each.reason == "deleted"}.difference(untracked)
    # Git lists a repository inside this one as a folder.
    new = [each for each in untracked if not each.endswith("/")]
    statuses = {each.path: _status(copy.root / each.path) for each in differences if each.path not in deleted}
    tracked = sorted([*statuses, *deleted], key=lambda path: -each.st_mtime if (each := statuses.get(path)) else 0)
    changes, room = _Changes({}, {}, []), MAX_CHANGED_BYTES
    for group in [*([each] for each in tracked), *_by_folder([each for each in new if each not in statuses])]:
        if len(changes.contents) + len(changes.skipped) + len(group) > MAX_CHANGED_FILES:
            changes.unseen.extend(map(_shown, group))
            continue
        for path in group:
            content = None if path in deleted else _content(copy, path)
            if isinstance(content, str):
                changes.skipped[_shown(path)] = content
            elif len(content or b"") > room:
                changes.unseen.append(_shown(path))
            else:
                changes.contents[_shown(path)] = content
                room -= len(content or b"")
    return changes


def _by_folder(paths: Sequence[str]) -> list[list[str]]:
    """Small groups first, so that a folder of downloads or build output cannot crowd out a new source file.

    A group is the files below the deepest folder that holds too many, or else a single file.
    """
    folders = {path: [path[: found.end()] for found in re.finditer("/", path)] for path in paths}
    counts = Counter(folder for each in folders.values() for folder in each)
    groups: dict[str, list[str]] = {}
    for path, above in folders.items():
        crowded = [each for each in above if counts[each] > MAX_CHANGED_FILES // 2]
        groups.setdefault(crowded[-1] if crowded else path, []).append(path)
    return sorted(groups.values(), key=lambda group: (len(group), language_of(group[0]) is None))


def _content(copy: WorkingCopy, path: str) -> bytes | str | None:
    """A file's bytes, or why it is skipped in the words of `index`, or None if it is gone."""
    if skip := path_skip(os.fsencode(path)):
        return skip
    if (status := _status(copy.root / path)) is None:
        return copy.staged(path)  # A sparse checkout leaves files out.
    if not S_ISREG(status.st_mode):
        return "symlink" if S_ISLNK(status.st_mode) else None
    try:
        return "too large" if status.st_size > MAX_FILE_BYTES else (copy.root / path).read_bytes()
    except OSError:
        return "unreadable"


def _status(file: Path) -> os.stat_result | None:
    with suppress(OSError):
        return file.lstat()
    return None


def _sendable(path: str, data: bytes) -> bytes | str:
    """What to send of a file, or why it has no text. Secrets do not leave this machine, as they do not for `index`."""
    if not os.environ.get("LOREBASE_URL"):
        return data
    from ingest.git.content import readable_text  # slow to import, so the local service does this itself

    text = readable_text(data, language_of(path))
    return text.encode(errors="replace") if isinstance(text, str) else text.reason


def _hashes(contents: Mapping[str, bytes | None]) -> dict[str, str]:
    return {path: sha1(data, usedforsecurity=False).hexdigest() for path, data in contents.items() if data is not None}


def _unseen_note(paths: Sequence[str]) -> str:
    if not paths:
        return ""
    limit = f"{MAX_CHANGED_FILES:,} files and {MAX_CHANGED_BYTES // 2**20} MB"
    return (
        f"{counted(len(paths), 'changed file')} not seen, such as {paths[0][-100:]}: a read takes {limit}. "
        "Ignore them in git, or commit and index them"
    )


def _shown(path: str) -> str:
    return path_text(os.fsencode(path))
