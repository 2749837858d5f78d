"""Keeps the clones in which `init` was run indexed, with no daemon and no git hook.

Whatever uses Lorebase in such a clone first compares its branches with those at the last run of `index`, and starts
another in the background if they differ. Every read does that, so this imports only the standard library.
"""

import fcntl
import json
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from api.checkout.place import git, is_rebasing
from api.local.background import start_in_background
from graph.errors import LorebaseError
from graph.folders import home_folder, home_path, read_record, write_private
from graph.text.hashing import digest

_RETRY_SECONDS = 60


class _WorkTree(NamedTuple):
    folder: Path  # exists if the clone is followed; all its worktrees share it
    record: Path  # the last attempt to index this work tree
    refs: str  # changes with every commit, fetch, merge and change of branch

    @classmethod
    def around(cls, path: Path) -> "_WorkTree | None":
        asked = ("--path-format=absolute", "--git-dir", "--git-common-dir", "HEAD", "--branches", "--remotes")
        if not (found := git(path, "rev-parse", *asked)):
            return None
        git_dir, common_dir, refs = found.split("\n", 2)
        # Commits go only to the service that `init` was run for.
        folder = home_path() / "followed" / digest(common_dir, os.environ.get("LOREBASE_URL", ""))
        return cls(folder, folder / digest(git_dir), digest(refs))

    def note(self, **fields: object) -> None:
        write_private(self.record, json.dumps({"refs": self.refs, "time": time.time(), **fields}))

    def last_attempt(self) -> dict[str, object]:
        """Empty if none was made since the branches moved."""
        record = read_record(self.record)
        return record if record.get("refs") == self.refs else {}


def follow(path: Path, index: Callable[[], object]) -> None:
    """Indexes the checkout now, and from then on behind the scenes."""
    tree = _WorkTree.around(path)
    index()
    if tree:
        home_folder()
        tree.folder.mkdir(parents=True, exist_ok=True)
        tree.note(done=True)


def stop_following(path: Path) -> None:
    if tree := _WorkTree.around(path):
        shutil.rmtree(tree.folder, ignore_errors=True)


def keep_current(path: Path) -> str:
    """Starts `catch-up` if it is due. Returns why the last one failed, if it did."""
    if not (home_path() / "followed").exists() or not (tree := _WorkTree.around(path)) or not tree.folder.exists():
        return ""
    last = tree.last_attempt()
    failure = str(last.get("failure", ""))
    is_recent = isinstance(began := last.get("time"), float) and 0 <= time.time() - began < _RETRY_SECONDS
    if not (last.get("done") or is_recent or is_rebasing(path)):
        try:
            tree.note(failure=failure)
            start_in_background("catch-up", log=tree.record.with_suffix(".log"), cwd=path)
        except OSError as error:
            return str(error)
    return failure


def catch_up(path: Path, index: Callable[[], object]) -> None:
    """Runs `index`, one at a time for each clone, unless the one before has left nothing to do."""
    if not (tree := _WorkTree.around(path)):
        return
    with suppress(FileNotFoundError), (tree.folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (tree := _WorkTree.around(path)) and not tree.last_attempt().get("done") and not is_rebasing(path):
            try:
                index()
            except LorebaseError as error:
                tree.note(failure=str(error))
            else:
                tree.note(done=True)
