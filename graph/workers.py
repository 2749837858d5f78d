"""Child processes that call functions, for work that should use every core.

`multiprocessing` does not fit: its children start with the current folder on their path, where a user's `graph/` hides
ours; they outlive a killed parent; and one crash breaks the whole pool. These workers end when their input closes.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

from graph.errors import LorebaseError, Unavailable
from graph.overlapping import map_ahead

B = TypeVar("B")
T = TypeVar("T")
_ROOT = Path(__file__).parents[__name__.count(".")]
_BOOTSTRAP = f"import sys; sys.path.insert(0, sys.argv[1]); from {__name__} import serve; serve()"
_BATCHES_AHEAD = 8  # for each worker


class WorkerDied(Exception):
    """It crashed, or met an error that is none of ours."""


class Worker:
    """It starts at its first call, and again after it has died. It serves one thread at a time."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def is_alive(self) -> bool:
        """As far as its last call showed."""
        return self._process is not None

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        """Everything is pickled, so `function` must be one that the worker can import."""
        process = self._process or self._start()
        assert process.stdin
        with suppress(BrokenPipeError):  # The missing reply reports it.
            process.stdin.write(pickle.dumps((function, arguments)))
            process.stdin.flush()
        result: T = self._receive(process)
        return result

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            with suppress(BrokenPipeError), process:
                pass

    def _start(self) -> "subprocess.Popen[bytes]":
        command = [sys.executable, "-P", "-c", _BOOTSTRAP, str(_ROOT)]
        try:
            self._process = process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            self._receive(process)
        except (OSError, WorkerDied) as error:
            raise Unavailable("A worker process could not start. Check free memory, or reinstall Lorebase.") from error
        return process

    def _receive(self, process: "subprocess.Popen[bytes]") -> Any:
        assert process.stdout
        try:
            reply = pickle.load(process.stdout)
        except (EOFError, pickle.UnpicklingError) as error:
            self.close()
            raise WorkerDied from error
        if isinstance(reply, LorebaseError):
            raise reply
        return reply


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(work: Callable[[Worker, B], Iterable[T]], batches: Iterable[B], *, workers: int) -> Iterator[T]:
    """Gives each batch to `work` with an idle worker, and yields the results in order."""
    idle: SimpleQueue[Worker] = SimpleQueue()

    def on_idle_worker(batch: B) -> list[T]:
        worker = idle.get()
        try:
            return list(work(worker, batch))
        finally:
            idle.put(worker)

    with ExitStack() as cleanup:
        for _ in range(workers):
            idle.put(cleanup.enter_context(closing(Worker())))
        threads = ThreadPoolExecutor(workers)
        cleanup.callback(threads.shutdown, cancel_futures=True)
        for results in map_ahead(on_idle_worker, batches, pool=threads, ahead=_BATCHES_AHEAD * workers):
            yield from results


def serve() -> None:
    """The main loop of a worker: signals that it is ready, then answers each call until its input closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to report.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A stray print must not end up among the replies.
    reply: object = None
    # The parent deals with any other error, whose message may quote a user's text.
    with suppress(Exception), replies:
        while True:
            replies.write(pickle.dumps(reply))
            replies.flush()
            function, arguments = pickle.load(sys.stdin.buffer)
            try:
                reply = function(*arguments)
            except LorebaseError as error:
                reply = error
