"""Locks between processes. The system releases one when its holder dies, so none goes stale."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from graph.errors import Unavailable
from graph.progress import announce

PATIENCE_SECONDS = 2
LONGEST_WAIT_SECONDS = 3600


@contextmanager
def exclusively(path: Path, *, waiting_for: str) -> Iterator[None]:
    lock = FileLock(path)
    try:
        _acquire(lock, waiting_for)
    except Timeout as error:
        raise Unavailable(f"Gave up waiting for {waiting_for}. End the process that holds {path}.") from error
    except OSError as error:
        raise Unavailable(
            f"Cannot write to {path.parent}: {error.strerror}. Point LOREBASE_HOME and LOREBASE_CACHE elsewhere."
        ) from error
    try:
        yield
    finally:
        lock.release()


def _acquire(lock: FileLock, waiting_for: str) -> None:
    try:
        lock.acquire(timeout=PATIENCE_SECONDS)
    except Timeout:
        announce(f"Waiting for {waiting_for}")
        lock.acquire(timeout=LONGEST_WAIT_SECONDS)
