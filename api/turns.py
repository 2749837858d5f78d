"""Lets only a few reads compute at once. More would take longer in all, and would starve an index."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_AT_ONCE = (os.cpu_count() or 1) + 2
_TURN_SECONDS = 0.5


class Turns:
    """A read that outlasts its turn goes on without one, so that a cold or a long read keeps no other waiting."""

    def __init__(self, at_once: int = _AT_ONCE) -> None:
        self._at_once = at_once
        self._queue = threading.Lock()
        self._freed = threading.Condition()
        self._ends: dict[object, float] = {}

    @contextmanager
    def taken(self) -> Iterator[None]:
        turn = object()
        with self._queue, self._freed:
            while len(left := [end - time.monotonic() for end in self._ends.values()]) >= self._at_once:
                if (seconds := sorted(left)[-self._at_once]) <= 0:
                    break
                self._freed.wait(seconds)
            self._ends[turn] = time.monotonic() + _TURN_SECONDS
        try:
            yield
        finally:
            with self._freed:
                del self._ends[turn]
                self._freed.notify()
