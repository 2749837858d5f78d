"""Tells whether a server lives, with the standard library alone: every CLI read asks, and psutil is slow to import.

A lifeline is a file that names a process, which keeps it locked. The system drops the lock when the process
dies, so neither a zombie nor a reused pid can pass for it.
"""

import json
from pathlib import Path
from typing import BinaryIO


def new_lifeline(path: Path) -> BinaryIO:
    """A locked file. The lock lasts as long as any process that inherits the file."""
    import fcntl  # Windows lacks it, but can still be a client of a team's service.

    path.unlink(missing_ok=True)
    file = path.open("xb", buffering=0)
    fcntl.flock(file, fcntl.LOCK_EX)
    return file


def holder(path: Path) -> int | None:
    """The pid of the living process that holds this lifeline."""
    try:
        with path.open("rb") as file:
            return int(json.load(file)["pid"]) if _is_locked(file) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _is_locked(file: BinaryIO) -> bool:
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False
