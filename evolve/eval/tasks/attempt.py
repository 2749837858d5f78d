"""One agent's attempt at a task: a folder with a checkout, and a log of the commands that ran there.

Every command of the agent imports this, so it stays light.
"""

import json
import os
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

MOST_CALLS = 20
MOST_CHARS = 8000
_SECONDS = 300


class Ran(NamedTuple):
    status: int | None  # None if it ran out of time
    output: str


class Call(NamedTuple):
    command: str
    reply: str


def run_shell(command: str, folder: Path, *, seconds: float) -> Ran:
    # A server that the command leaves running would hold a pipe open.
    with TemporaryFile() as output:
        process = subprocess.Popen(
            ["bash", "-c", command],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        output.seek(0)
        return Ran(status, output.read().decode(errors="replace"))


class Attempt:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.checkout, self.prompt, self.script = folder / "repo", folder / "TASK.md", folder / "run"
        self._log, self._done = folder / "calls.jsonl", folder / "done"

    def calls(self) -> list[Call]:
        return [Call(*json.loads(each)) for each in self._log.read_bytes().splitlines()] if self._log.exists() else []

    @property
    def is_finished(self) -> bool:
        return self._done.exists()

    def call(self, command: str, *, afterwards: Callable[[], str]) -> str:
        """Runs a command within the budget. `afterwards` gives what a hook adds to its output."""
        if command.strip() == "done" or self.is_finished:
            self._done.touch()
            return "The attempt is over."
        left = MOST_CALLS - len(self.calls()) - 1
        status, output = run_shell(command, self.checkout, seconds=_SECONDS)
        parts = [output[:MOST_CHARS].rstrip(), f"[cut from {len(output):,} characters]" * (len(output) > MOST_CHARS)]
        ending = f"stopped after {_SECONDS} s" if status is None else f"exit {status}"
        reply = "\n".join(filter(None, [*parts, afterwards(), f"[{ending}; {left} calls left]"]))
        with self._log.open("a", encoding="utf-8") as log:
            print(json.dumps(Call(command, reply)), file=log)
        if left <= 0:
            self._done.touch()
        return reply
