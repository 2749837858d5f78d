"""Lets only a few reads compute at once. More would take longer in all, and would starve an index."""

import statistics
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from graph.workers import usable_cores

_AT_ONCE = usable_cores() + 2
# A turn lasts a multiple of the median time of recent reads, within these bounds.
_TURN_SECONDS, _MOST_TURN_SECONDS, _TIMES_THE_USUAL = 0.5, 5, 8
_REMEMBERED = 31


class Turns:
    """A semaphore whose slots expire, so that one slow read does not keep the others waiting."""

    def __init__(self, at_once: int = _AT_ONCE) -> None:
        self._at_once = at_once
        self._queue = threading.Lock()
        self._freed = threading.Condition()
        self._ends: dict[object, float] = {}
        self._seconds = deque([0.0] * _REMEMBERED, _REMEMBERED)

    @contextmanager
    def taken(self) -> Iterator[None]:
        turn = object()
        with self._queue, self._freed:
            while len(left := [end - time.monotonic() for end in self._ends.values()]) >= self._at_once:
                if (seconds := sorted(left)[-self._at_once]) <= 0:
                    break
                self._freed.wait(seconds)
            started, usual = time.monotonic(), statistics.median(self._seconds)
            self._ends[turn] = started + max(_TURN_SECONDS, min(_TIMES_THE_USUAL * usual, _MOST_TURN_SECONDS))
        try:
            yield
        finally:
            with self._freed:
                del self._ends[turn]
                self._seconds.append(time.monotonic() - started)
                self._freed.notify()
