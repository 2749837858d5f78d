"""Holds back Python's garbage collector, whose passes cost a third of the time of resolving or loading a large tree."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_MANY_OBJECTS = 20_000
_MOST_PROMOTED = 3_000_000
_promoted = 0


def tune_for_serving() -> None:
    # A service holds millions of objects that form no cycles, which the collector would walk over and over.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    # After each reply from Neo4j, a thread waits this long for one that computes. The default is 5 ms.
    sys.setswitchinterval(0.0005)


@contextmanager
def collector_paused(*, lasting: bool = False) -> Iterator[None]:
    """For work that makes many objects and no cycles, so that reference counting alone frees them.

    With `lasting`, those that are left at the end are expected to live long.
    """
    if not gc.isenabled():  # Whoever paused it resumes it, perhaps in another thread and at any moment.
        yield
        return
    gc.disable()
    before = gc.get_count()[0]
    try:
        yield
    finally:
        # Only this work's objects count. Each query leaves cycles in Neo4j's driver, and if every small update
        # promoted those, the young generation would never be collected.
        if lasting and (count := gc.get_count()[0]) - before > _MANY_OBJECTS:
            _promote(count)
        gc.enable()


def _promote(count: int) -> None:
    """Moves all objects to the oldest generation, which spares a pass over them in each younger one.

    The collector does not count those towards its next full pass, so that is done here.
    """
    global _promoted
    if _promoted > _MOST_PROMOTED:
        _promoted = 0
        gc.collect()
    else:
        _promoted += count
        gc.freeze()
        gc.unfreeze()
