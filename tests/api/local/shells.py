"""Runs the real `lorebase` command in a scratch home."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parents[3]
# Not a measure of speed: it only keeps a hang from stalling the run.
HANG_SECONDS = 600
_KEPT_VARIABLES = ("LOREBASE_CACHE", "LOREBASE_MAVEN_MIRROR")


class Shell:
    def __init__(self, home: Path, *program: str | Path, cwd: Path | None = None) -> None:
        self.home, self.cwd = home, cwd
        self.program = program or (sys.executable, "-P", CHECKOUT / "lorebase.py")

    def start(self, *arguments: str, **variables: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [*self.program, *arguments],
            cwd=self.cwd,
            env=self._environment() | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
        )

    def run(self, *arguments: str, expect: int = 0, **variables: str) -> subprocess.CompletedProcess[str]:
        return finish(self.start(*arguments, **variables), expect=expect)

    def json(self, *arguments: str, **variables: str) -> Any:
        return json.loads(self.run(*arguments, "--json", **variables).stdout)

    def _environment(self) -> dict[str, str]:
        return {name: value for name, value in os.environ.items() if not is_setting(name)} | {
            "LOREBASE_HOME": str(self.home)
        }


def is_setting(variable: str) -> bool:
    """Whether a variable of the developer's own shell could point a test at their data."""
    return variable.startswith(("NEO4J_", "LOREBASE_", "PYTHONPATH")) and variable not in _KEPT_VARIABLES


def finish(process: subprocess.Popen[str], *, expect: int = 0) -> subprocess.CompletedProcess[str]:
    try:
        stdout, stderr = process.communicate(timeout=HANG_SECONDS)
    finally:
        process.kill()
    assert process.returncode == expect, stdout + stderr
    assert "Traceback" not in stderr, stderr
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def copy_of_checkout(target: Path) -> Path:
    """The work tree as a newcomer would get it, uncommitted edits included."""
    ignored = [line.rstrip("/") for line in (CHECKOUT / ".gitignore").read_text().splitlines()]
    return shutil.copytree(CHECKOUT, target, ignore=shutil.ignore_patterns(".git", *ignored))
