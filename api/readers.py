"""More processes for reads. One interpreter computes on one core, so a busy service starts others to share its reads.

Each is a replica with snapshots of its own, so it gives the same answers, and it holds nothing that could be lost.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any, TypeVar

import psutil

from graph.collector import tune_for_serving
from graph.errors import LorebaseError
from graph.model.access import Caller
from graph.model.reads import ReadRequest
from graph.workers import Worker, WorkerDied

T = TypeVar("T")
Read = tuple[str, Caller, ReadRequest]  # with the name of its command
# A reader is started when so many reads in a row found two others under way in this process.
CROWDED_READS = 30
IDLE_SECONDS = 120.0
_log = logging.getLogger(__name__)
_service: Any = None  # in a reader


class Readers:
    def __init__(self, open_service: Callable[[], object], *, most: int) -> None:
        """A reader calls `open_service`, whose result has a method for each command."""
        self._open_service = open_service
        self._room = most
        self._lock = threading.Lock()
        self._idle: dict[Worker, float] = {}  # since when
        self._here = self._crowded = 0
        self._is_starting = False
        self._closing = threading.Event()

    def run(self, read: Read, here: Callable[[Caller, Any], T]) -> T:
        """In this process, unless that is computing another read and a reader is idle."""
        if reader := self._idle_reader(read):
            with suppress(WorkerDied):
                answer: T = self._in_reader(reader, read)
                return answer
        with self._lock:
            self._here += 1
        try:
            return here(*read[1:])
        finally:
            with self._lock:
                self._here -= 1

    def close(self) -> None:
        self._closing.set()

    def _idle_reader(self, read: Read) -> Worker | None:
        if _has_changes(read[2]):
            return None
        with self._lock:
            if self._here and self._idle:
                return self._idle.popitem()[0]
            self._crowded = self._crowded + 1 if self._here > 1 else 0
            if self._crowded >= CROWDED_READS and self._room and not self._is_starting:
                self._crowded, self._room, self._is_starting = 0, self._room - 1, True
                threading.Thread(target=self._keep_reader, args=(read,), name="reader", daemon=True).start()
        return None

    def _in_reader(self, reader: Worker, read: Read) -> Any:
        try:
            return reader.call(_answer, *read)
        finally:
            with self._lock:
                self._idle |= {reader: time.monotonic()} if reader.is_alive else {}

    def _keep_reader(self, first: Read) -> None:
        """For as long as it is used. It takes reads once it has loaded the snapshot that `first` needs."""
        with closing(Worker()) as reader:
            try:
                if psutil.virtual_memory().available > 2 * psutil.Process().memory_info().rss:
                    reader.call(_open, self._open_service)
                    with suppress(LorebaseError):
                        self._in_reader(reader, first)
            except (LorebaseError, WorkerDied) as error:
                _log.warning("another process for reads could not start: %s", type(error).__name__)
                reader.close()
            self._is_starting = False
            while reader.is_alive and not self._closing.wait(IDLE_SECONDS / 4) and not self._retire(reader):
                pass
        with self._lock:
            self._idle.pop(reader, None)
            self._room += 1

    def _retire(self, reader: Worker) -> bool:
        with self._lock:
            is_unused = time.monotonic() - self._idle.get(reader, time.monotonic()) > IDLE_SECONDS
            return is_unused and bool(self._idle.pop(reader))


def _has_changes(request: ReadRequest) -> bool:
    """Changed files are linked against the whole tree, which only this process holds."""
    copy = request.working_copy
    return bool(getattr(request, "diff", None) or (copy and (copy.files or copy.skipped)))


def _open(open_service: Callable[[], object]) -> None:
    global _service
    logging.disable()  # What goes wrong here is done again by the service, which logs it.
    _service = open_service()
    tune_for_serving()


def _answer(command: str, caller: Caller, request: ReadRequest) -> Any:
    return getattr(_service, command)(caller, request)
