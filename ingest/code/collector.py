"""Pausing the cycle collector, whose repeated passes over a large tree's parses cost a third of resolving it."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MANY_OBJECTS = 20_000


@contextmanager
def collector_paused(*, lasting: bool = False) -> Iterator[None]:
    """For work that makes many objects and no cycles, so that reference counting alone frees them.

    With `lasting`, those that are left at the end are expected to live long.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if lasting and gc.get_count()[0] > _MANY_OBJECTS:
                # This moves them to the oldest generation, and spares a pass over them in each younger one.
                gc.freeze()
                gc.unfreeze()
            gc.enable()
