"""Running git, once or as a long-lived process that answers requests."""

import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import cast

from graph.errors import BadInput

# A hook inherits these from the git that runs it, and they would point every command at the hook's repository.
_REPOSITORY_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_NAMESPACE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_QUARANTINE_PATH",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    }
)
_NO_GIT = "git is not installed, or not on PATH. Install git 2.31 or later and run the command again."


class GitFailed(BadInput):
    """Git could not read the repository. `stderr` holds its own words."""

    def __init__(self, message: str, stderr: str = "") -> None:
        super().__init__(message)
        self.stderr = stderr


def offline_environment() -> dict[str, str]:
    """The user's environment, without network access. It is kept because its git config lists the safe folders."""
    inherited = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    return inherited | {
        "GIT_NO_LAZY_FETCH": "1",
        "GIT_ALLOW_PROTOCOL": "",  # Stops the fetch in versions of git that predate the variable above.
        "GIT_NO_REPLACE_OBJECTS": "1",
        "GIT_GRAFT_FILE": os.devnull + "/none",
        "LC_ALL": "C",  # Some failures can be told apart only by their wording.
    }


def run_git(args: Sequence[str], *, cwd: Path, env: Mapping[str, str], stdin: bytes = b"") -> bytes:
    try:
        done = subprocess.run(["git", *args], cwd=cwd, env=env, input=stdin, capture_output=True)
    except OSError as error:
        raise _not_started(error, cwd) from error
    if done.returncode:
        raise _failure(args, done.stderr)
    return done.stdout


class GitPipe:
    """A long-lived git process that answers requests on its standard input. It restarts after it has died."""

    def __init__(self, args: Sequence[str], *, cwd: Path, env: Mapping[str, str]) -> None:
        self._args, self._cwd, self._env = args, cwd, env
        self._process: subprocess.Popen[bytes] | None = None

    def send(self, request: str) -> None:
        process = self._process or self._start()
        assert process.stdin
        try:
            process.stdin.write(request.encode() + b"\n")
            process.stdin.flush()
        except BrokenPipeError:
            raise self._died() from None

    def read_line(self) -> bytes:
        line = self._replies.readline()
        if not line.endswith(b"\n"):
            raise self._died()
        return line[:-1]

    def read(self, size: int) -> bytes:
        data = self._replies.read(size)
        if len(data) < size:
            raise self._died()
        return data

    def read_until(self, end: bytes) -> bytes:
        """The reply up to `end`, which must be the last thing that git writes."""
        data = bytearray()
        while not data.endswith(end):
            chunk = self._replies.read1()
            if not chunk:
                raise self._died()
            data += chunk
        return bytes(data[: -len(end)])

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            with suppress(BrokenPipeError), self._stderr, process:
                pass

    def _start(self) -> "subprocess.Popen[bytes]":
        # A file, since git would block on a pipe full of warnings that nobody reads.
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(
                ["git", *self._args], cwd=self._cwd, env=self._env, stdin=pipe, stdout=pipe, stderr=self._stderr
            )
        except OSError as error:
            self._stderr.close()
            raise _not_started(error, self._cwd) from error
        self._replies = cast(BufferedReader, self._process.stdout)
        return self._process

    def _died(self) -> GitFailed:
        self._stderr.seek(0)
        failure = _failure(self._args, self._stderr.read()[-2000:])
        self.close()
        return failure


def _not_started(error: OSError, cwd: Path) -> BadInput:
    if isinstance(error, FileNotFoundError) and error.filename == "git":
        return BadInput(_NO_GIT)
    return BadInput(f"git could not start in {cwd}: {error.strerror}. Check the folder and its permissions.")


def _failure(args: Sequence[str], stderr: bytes) -> GitFailed:
    words = stderr.decode(errors="replace").strip()
    return GitFailed(f"git {args[0]} failed: {words or 'no message'}. Check the repository with `git fsck`.", words)
