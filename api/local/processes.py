"""Background processes that outlive the command which started them."""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO

import psutil

from api.local.lifelines import new_lifeline
from graph.folders import read_record

POLL_SECONDS = 0.02
LOG_TAIL_LINES = 15
LOG_LINE_CHARACTERS = 400
# The shell becomes the command once it reads a line. If its parent dies first, it reads the end of the pipe and exits.
_GATE = ("/bin/sh", "-c", 'read -r _ && exec "$@" </dev/null', "sh")


@dataclass(frozen=True)
class KnownProcess:
    """A pid together with its start time, since the system hands a dead process's pid to others."""

    pid: int
    start_time: float

    @classmethod
    def of(cls, pid: int) -> "KnownProcess":
        return cls(pid, _start_time(psutil.Process(pid)))

    @classmethod
    def on(cls, lifeline: Path) -> "KnownProcess | None":
        """The process that `detached` started with this lifeline, if it lives."""
        match read_record(lifeline):
            case {"pid": int(pid), "start_time": float(start_time)} if pid > 0 and cls(pid, start_time).is_alive():
                return cls(pid, start_time)
        return None

    def is_alive(self) -> bool:
        return self._find() is not None

    def stop(self, *, grace_seconds: float, kill: bool = False) -> None:
        """Asks the process to end and waits. Kills it if it outlasts the grace period, or with `kill` at once."""
        for end in (psutil.Process.kill if kill else psutil.Process.terminate, psutil.Process.kill):
            if process := self._find():
                with suppress(psutil.NoSuchProcess):
                    end(process)
                self.await_exit(grace_seconds)

    def await_exit(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self.is_alive() and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)

    def _find(self) -> psutil.Process | None:
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            if _start_time(process) == self.start_time and not _is_zombie(process):
                return process
        return None


def _is_zombie(process: psutil.Process) -> bool:
    # Linux reports a zombie as soon as the first thread is gone, while the others still hold ports and file locks.
    return process.status() == psutil.STATUS_ZOMBIE and (sys.platform != "linux" or process.num_threads() <= 1)


def _start_time(process: psutil.Process) -> float:
    # Linux keeps it relative to the boot time, which moves whenever the clock is set.
    origin = psutil.boot_time() if sys.platform == "linux" else 0
    return round(process.create_time() - origin, 2)


@contextmanager
def detached(
    command: Sequence[str], *, cwd: Path, env: Mapping[str, str], log: Path, lifeline: Path
) -> Iterator[KnownProcess]:
    """Runs `command` in a session of its own, but only after the block has ended.

    Record the process inside the block: then not even `kill -9` leaves a server that no record names.
    """
    with _new_log(log) as output, new_lifeline(lifeline) as line:
        child = subprocess.Popen(
            [*_GATE, *command],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            cwd=cwd,
            # By default, glibc keeps the freed memory of up to eight threads for each core apart.
            env={"MALLOC_ARENA_MAX": "2", **env},
            pass_fds=[line.fileno()],
            start_new_session=True,
        )
        process = KnownProcess.of(child.pid)
        line.write(json.dumps(asdict(process)).encode())
    # A long-lived parent would otherwise collect zombies.
    threading.Thread(target=child.wait, daemon=True).start()
    assert child.stdin is not None
    with child.stdin as gate:
        yield process
        gate.write(b"\n")


def _new_log(log: Path) -> BinaryIO:
    log.parent.mkdir(parents=True, exist_ok=True)
    if log.exists():
        log.replace(log.with_suffix(".previous.log"))
    return log.open("ab")


def read_log(log: Path) -> str:
    return log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""


def log_tail(log: Path) -> str:
    """The end of a log for an error message. Java's stack frames would crowd out the cause, so they are left out."""
    lines = [line for line in read_log(log).splitlines() if line.strip() and not line.startswith(("\tat ", "\t... "))]
    return "\n".join([f"The end of {log}:", *(f"  {line[:LOG_LINE_CHARACTERS]}" for line in lines[-LOG_TAIL_LINES:])])
