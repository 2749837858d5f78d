"""Turning blobs into records on every core.

`multiprocessing` does not fit: its children start with the current folder on their path, where a user's `graph/` hides
ours; they outlive a killed parent; and one crash breaks the whole pool. These workers end when their input closes.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, as_completed, wait
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

from graph.errors import Unavailable
from graph.model.sources import BlobRecord, Pack
from ingest.git.content import PARSER_CRASHED, packed

_ROOT = Path(__file__).parents[__name__.count(".")]
_BOOTSTRAP = f"import sys; sys.path.insert(0, sys.argv[1]); from {__name__} import serve; serve()"
_BATCH_BYTES = 256 * 1024
_BATCH_BLOBS = 64


class Blob(NamedTuple):
    sha: str
    language: str | None
    data: bytes

    def record(self, pack: bytes) -> BlobRecord:
        return BlobRecord(sha=self.sha, language=self.language, pack=pack)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def records_in_parallel(blobs: Iterable[Blob], *, workers: int) -> Iterator[BlobRecord]:
    """In any order. At most two batches for each worker are in memory."""
    with ExitStack() as cleanup:
        idle: SimpleQueue[_Worker] = SimpleQueue()
        for _ in range(workers):
            idle.put(worker := _Worker())
            cleanup.callback(worker.close)
        threads = ThreadPoolExecutor(workers)
        cleanup.callback(threads.shutdown, cancel_futures=True)
        pending: set[Future[list[BlobRecord]]] = set()
        for batch in _batches(blobs):
            pending.add(threads.submit(_read_on_idle_worker, idle, batch))
            if len(pending) >= 2 * workers:
                done, pending = wait(pending, return_when=FIRST_COMPLETED)
                yield from (record for future in done for record in future.result())
        yield from (record for future in as_completed(pending) for record in future.result())


def serve() -> None:
    """The main loop of a worker: signals that it is ready, then answers each batch until its input closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to report.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A stray print must not end up among the replies.
    reply: list[bytes] | str = []  # packs, or why none can be made
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), replies:
        while True:
            pickle.dump(reply, replies)
            replies.flush()
            try:
                reply = [packed(*blob) for blob in pickle.load(sys.stdin.buffer)]
            except Unavailable as error:
                reply = str(error)


class _WorkerDied(Exception):
    pass


class _Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, batch: list[Blob]) -> list[BlobRecord]:
        """A worker that dies is replaced, and the batch is tried blob by blob to find the one at fault."""
        with suppress(_WorkerDied):
            return self._exchange(batch)
        return [self._read_alone(blob) for blob in batch]

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            with suppress(BrokenPipeError), process:
                pass

    def _read_alone(self, blob: Blob) -> BlobRecord:
        try:
            return self._exchange([blob])[0]
        except _WorkerDied:
            return blob.record(Pack(skip=PARSER_CRASHED).encode())

    def _exchange(self, batch: list[Blob]) -> list[BlobRecord]:
        process = self._process or self._start()
        assert process.stdin
        with suppress(BrokenPipeError):  # The missing reply reports it.
            pickle.dump([(blob.data, blob.language) for blob in batch], process.stdin)
            process.stdin.flush()
        return list(map(Blob.record, batch, self._receive(process)))

    def _start(self) -> "subprocess.Popen[bytes]":
        command = [sys.executable, "-P", "-c", _BOOTSTRAP, str(_ROOT)]
        try:
            self._process = process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            self._receive(process)
        except (OSError, _WorkerDied) as error:
            raise Unavailable("A parser process could not start. Check free memory, or reinstall Lorebase.") from error
        return process

    def _receive(self, process: "subprocess.Popen[bytes]") -> list[bytes]:
        assert process.stdout
        try:
            reply: list[bytes] | str = pickle.load(process.stdout)
        except (EOFError, pickle.UnpicklingError) as error:
            self.close()
            raise _WorkerDied from error
        if isinstance(reply, str):
            raise Unavailable(reply)
        return reply


def _read_on_idle_worker(idle: SimpleQueue[_Worker], batch: list[Blob]) -> list[BlobRecord]:
    worker = idle.get()
    try:
        return worker.read(batch)
    finally:
        idle.put(worker)


def _batches(blobs: Iterable[Blob]) -> Iterator[list[Blob]]:
    """Not `more_itertools.constrained_batches`, since every worker imports this module as it starts."""
    batch: list[Blob] = []
    size = 0
    for blob in blobs:
        batch.append(blob)
        size += len(blob.data)
        if size >= _BATCH_BYTES or len(batch) >= _BATCH_BLOBS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
