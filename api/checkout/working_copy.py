"""How a work tree differs from a commit. It takes no lock, and runs no program that git's settings name."""

import os
import subprocess
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from stat import S_ISDIR
from typing import Literal, NamedTuple

from graph.model.limits import MAX_FILE_BYTES
from ingest.code.languages import is_code, language_of
from ingest.git.process import GitFailed, offline_environment

_SECONDS = 5
_MOST_NEW_BYTES = 2_000_000
# Symbolic links and submodules are never indexed.
_REGULAR = b"100"


class Difference(NamedTuple):
    path: str
    reason: Literal["edited", "deleted", "added"]
    # Set where git saw only that the file was touched: the blob that it may still be equal to.
    unless_blob: bytes = b""


class WorkingCopy:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._environment = offline_environment() | {"GIT_OPTIONAL_LOCKS": "0"}
        self._switch_off(["core.fsmonitor", *self._filter_settings()])

    @classmethod
    def around(cls, folder: Path) -> "WorkingCopy | None":
        """None in a bare repository, and outside any."""
        try:
            root = _git(folder, offline_environment(), "rev-parse", "--show-toplevel")
        except GitFailed as failure:
            if isinstance(failure.__cause__, subprocess.TimeoutExpired):
                raise
            return None
        return cls(Path(os.fsdecode(root.removesuffix(b"\n"))))

    def has(self, commit: str) -> bool:
        try:
            self._git("cat-file", "-e", f"{commit}^{{commit}}")
        except GitFailed:
            return False
        return True

    def distance(self, commit: str) -> int | None:
        """In how many files HEAD differs from a commit. None if this clone lacks it."""
        with suppress(GitFailed):
            return len(self._paths("diff-tree", "-r", "-z", "--name-only", commit, "HEAD", "--"))
        return None

    def merge_base(self, commit: str) -> str | None:
        with suppress(GitFailed):
            return self._git("merge-base", "HEAD", commit).decode().strip()
        return None

    def differences(self, commit: str) -> Iterator[Difference]:
        """The tracked files that may differ from the commit.

        `git diff` would rule out those that were only touched, but it locks the index to do so. See `confirmed`.
        """
        fields = self._git("diff-index", "-z", "--no-renames", "--ignore-submodules", commit, "--").split(b"\0")
        for row, name in zip(fields[::2], fields[1::2], strict=False):
            old_mode, new_mode, old, new, status = row.lstrip(b":").split()
            path = os.fsdecode(name)
            if old == new and old_mode[:3] == new_mode[:3]:
                continue
            if not old_mode.startswith(_REGULAR):
                yield from [Difference(path, "added")] if new_mode.startswith(_REGULAR) else []
            elif status == b"D":
                yield Difference(path, "deleted")
            else:
                is_unread = new_mode.startswith(_REGULAR) and not new.strip(b"0")
                yield Difference(path, "edited", old if is_unread else b"")

    def patch_from(self, commit: str) -> bytes:
        """A patch from a commit to the files as they are, with those that are untracked and not ignored.

        An untracked file that is large, binary or of a kind that may hold secrets has only its name and hash there.
        """
        patch = self._git("diff-index", "--patch", "--find-renames", "--ignore-submodules", commit, "--")
        files = {each: self.root / each for each in self.untracked()}
        new = [
            path
            for path, file in files.items()
            if file.is_file() and not file.is_symlink() and os.access(file, os.R_OK)
        ]
        parts, room = [patch], _MOST_NEW_BYTES
        blobs = dict(zip(new, self._hashes(new), strict=True))
        for size, path in sorted((files[each].stat().st_size, each) for each in new):
            names = tuple(_quoted(f"{side}/{path}").rstrip() for side in "ab")
            parts.append(b"diff --git %b %b\nnew file mode 100644\nindex 0000000..%b\n" % (*names, blobs[path]))
            is_wanted = size <= min(room, MAX_FILE_BYTES) and _is_shareable(path)
            if not is_wanted or b"\0" in (data := files[path].read_bytes()):
                parts.append(b"GIT binary patch\n")
            elif lines := data.removesuffix(b"\n").split(b"\n") if data else []:
                parts.append(b"--- /dev/null\n+++ %b\n@@ -0,0 +1,%d @@\n" % (names[1], len(lines)))
                parts += [b"+%b\n" % each for each in lines]
                room -= size
        return b"".join(parts)

    def not_as_committed(self, reports: Collection[Path] = (), *, since: float | None = None) -> list[str]:
        """The files by which a run of the tests here may differ from one at HEAD.

        An untracked file counts if it is code, or if code names it, as it would a fixture. `reports` never count.
        With `since`, also those that were written after that time, as by `git stash` or a change of branch.
        """
        found = [each.path for each in self.confirmed(list(self.differences("HEAD")))]
        untracked = [each for each in self.untracked() if (self.root / each).resolve() not in reports]
        named = self._named_in_code({Path(each).name for each in untracked})
        found += [each for each in untracked if is_code(each) or Path(each).name in named]
        if since is not None:
            for path in self._paths("ls-files", "-z"):
                with suppress(OSError):
                    status = os.lstat(self.root / path)
                    # A time in the future is an archive's or another clock's, and tells nothing.
                    found += [path] if since < status.st_mtime <= time.time() and not S_ISDIR(status.st_mode) else []
        return list(dict.fromkeys(found))

    def untracked(self) -> list[str]:
        """Without those that git ignores."""
        return self._paths("ls-files", "-z", "--others", "--exclude-standard")

    def staged(self, path: str) -> bytes | None:
        """What git's index has for a path."""
        with suppress(GitFailed):
            return self._git("cat-file", "blob", f":0:{path}")
        return None

    def confirmed(self, differences: Sequence[Difference]) -> list[Difference]:
        """The differences without the files whose time changed but whose content did not."""
        unsure = [each for each in differences if each.unless_blob and os.access(self.root / each.path, os.R_OK)]
        blobs = self._hashes([each.path for each in unsure])
        same = {each for each, blob in zip(unsure, blobs, strict=True) if blob == each.unless_blob}
        return [each for each in differences if each not in same]

    def _named_in_code(self, names: Collection[str]) -> set[str]:
        if not (listed := b"\n".join(os.fsencode(each) for each in names if "\n" not in each)):
            return set()
        rows = self._git(
            "grep", "--no-color", "--no-line-number", "--no-column", "-FIowz", "-f", "-", stdin=listed, also_fine=1
        )
        hits = (row.rpartition("\0") for row in os.fsdecode(rows).split("\n"))
        return {name for path, _, name in hits if is_code(path)}

    def _hashes(self, paths: Sequence[str]) -> list[bytes]:
        return self._git("hash-object", "--stdin-paths", stdin=b"".join(map(_quoted, paths))).split() if paths else []

    def _paths(self, *arguments: str) -> list[str]:
        return os.fsdecode(self._git(*arguments)).split("\0")[:-1]

    def _filter_settings(self) -> list[str]:
        names = os.fsdecode(self._git("config", "--list", "--name-only", "-z")).split("\0")
        return [each for each in names if each.startswith("filter.")]

    def _switch_off(self, settings: Sequence[str]) -> None:
        """Through the environment, since `-c` would split a filter's name at an `=`."""
        first = int(self._environment.get("GIT_CONFIG_COUNT") or 0)
        for number, name in enumerate(settings, first):
            self._environment |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": ""}
        self._environment["GIT_CONFIG_COUNT"] = str(first + len(settings))

    def _git(self, *arguments: str, stdin: bytes = b"", also_fine: int = 0) -> bytes:
        return _git(self.root, self._environment, *arguments, stdin=stdin, also_fine=also_fine)


def _is_shareable(path: str) -> bool:
    language = language_of(path)
    return is_code(path) or path.endswith((".md", ".rst")) or bool(language and not language.startswith("settings"))


def _git(folder: Path, environment: dict[str, str], *arguments: str, stdin: bytes = b"", also_fine: int = 0) -> bytes:
    """Not `run_git`: a read must not hang on a slow work tree, and `git grep` exits with 1 if it finds nothing."""
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=environment, input=stdin, capture_output=True, timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitFailed(f"git {arguments[0]} did not finish") from error
    if done.returncode not in (0, also_fine):
        raise GitFailed(f"git {arguments[0]} failed; see what `git status` says")
    return done.stdout


def _quoted(path: str) -> bytes:
    """As in C, since a name may hold a line break or begin with a quote."""
    return b'"' + b"".join(b"\\%03o" % byte for byte in os.fsencode(path)) + b'"\n'
