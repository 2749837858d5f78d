"""A repository's objects, and nothing else of it.

Git runs in an empty scratch repository that borrows the real one's object folder. So no config, attribute, replace
ref or graft can change an answer, and there is no remote from which a partial clone could fetch.
"""

import os
import re
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, Self

from ingest.git.process import GitFailed, GitPipe, run_git

SHA = re.compile(r"\b(?:[0-9a-f]{64}|[0-9a-f]{40})\b")
_CONFIG = "[core]\nrepositoryformatversion = 1\nbare = true\n[extensions]\nobjectformat = {}\n"


class ObjectInfo(NamedTuple):
    sha: str
    kind: str
    size: int


class ObjectStore:
    """A context manager that owns the git processes which read the objects. It serves one thread."""

    def __init__(self, folder: Path, object_format: str) -> None:
        self.object_format = object_format
        self._cleanup = ExitStack()
        self._scratch = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="lorebase-git-")))
        (self._scratch / "refs").mkdir()
        (self._scratch / "HEAD").write_bytes(b"ref: refs/heads/none\n")
        (self._scratch / "config").write_text(_CONFIG.format(object_format))
        self._env = _sealed_environment(self._scratch, folder)
        self._infos = self.pipe("cat-file", "--batch-check")
        self._contents = self.pipe("cat-file", "--batch")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def run(self, *args: str) -> bytes:
        return run_git(args, cwd=self._scratch, env=self._env)

    def pipe(self, *args: str) -> GitPipe:
        pipe = GitPipe(args, cwd=self._scratch, env=self._env)
        self._cleanup.callback(pipe.close)
        return pipe

    def info(self, name: str) -> ObjectInfo | None:
        """None if the clone lacks the object."""
        return _ask(self._infos, name)

    def infos(self, names: Sequence[str]) -> list[ObjectInfo | None]:
        """As `info`, without waiting for git after each."""
        asked = "".join(f"{name}\n" for name in names).encode()
        listing = run_git(["cat-file", "--batch-check", "--buffer"], cwd=self._scratch, env=self._env, stdin=asked)
        return list(map(_info, listing.splitlines()))

    def read(self, sha: str) -> bytes | None:
        """None if the clone lacks the object."""
        info = _ask(self._contents, sha)
        return self._contents.read(info.size + 1)[:-1] if info else None

    def peel(self, sha: str) -> str | None:
        """The commit that an object is or tags, if there is one."""
        info = self.info(sha + "^{commit}")
        return info.sha if info else None

    def cut_history_at(self, commits: Iterable[str]) -> None:
        """Make walks treat these commits as having no parents."""
        (self._scratch / "shallow").write_bytes("".join(f"{sha}\n" for sha in commits).encode())

    def lacks_object(self, failure: GitFailed) -> bool:
        """Whether git failed over an object that is absent, rather than for another reason."""
        return any(self.info(sha) is None for sha in SHA.findall(failure.stderr.rpartition("\n")[2]))


def _ask(pipe: GitPipe, name: str) -> ObjectInfo | None:
    pipe.send(name)
    return _info(pipe.read_line())


def _info(line: bytes) -> ObjectInfo | None:
    fields = line.decode().split()
    return None if fields[-1] == "missing" else ObjectInfo(fields[0], fields[1], int(fields[2]))


def _sealed_environment(scratch: Path, objects: Path) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return inherited | {
        "GIT_DIR": str(scratch),
        "GIT_OBJECT_DIRECTORY": str(objects),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ATTR_NOSYSTEM": "1",
        "HOME": str(scratch),
        "XDG_CONFIG_HOME": str(scratch),
        "LC_ALL": "C",
    }
