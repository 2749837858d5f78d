"""Progress on stderr: a bar on a terminal, plain lines in a log or a pipe."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int], None]


def announce(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def byte_progress(title: str, total: int) -> Iterator[Advance]:
    """Yields a function that any thread may call with the bytes that it gained, or lost by starting a file over."""
    if not sys.stderr.isatty():
        announce(f"{title} ({total / 1e6:.0f} MB)")
        yield _Quarters(title, total).advance
        return

    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    columns = (title, BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total)
        yield lambda count: bar.advance(task, count)


class _Quarters:
    def __init__(self, title: str, total: int) -> None:
        self._title, self._total = title, total
        self._done = self._reported = 0
        self._lock = threading.Lock()

    def advance(self, count: int) -> None:
        with self._lock:
            self._done += count
            quarter = self._done * 4 // self._total
            if quarter > self._reported:
                self._reported = quarter
                announce(f"{self._title}: {quarter * 25}%")
