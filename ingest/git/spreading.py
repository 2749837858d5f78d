"""Spreads the reading of many commits over all cores."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from more_itertools import chunked

from graph.workers import Worker, WorkerDied, in_parallel, usable_cores

T = TypeVar("T")
Read = Callable[[Sequence[str]], Iterable[T]]
_BATCHES_PER_WORKER = 3


def on_all_cores(read: Read[T], shas: Sequence[str], *, least: int) -> Iterator[T]:
    """As `read`. Reading `least` commits takes about as long as to start a worker.

    Each batch is a run of neighbours, since those share versions of files.
    """
    if (workers := min(len(shas) // least, usable_cores())) < 2:
        return iter(read(shas))

    def in_worker(worker: Worker, batch: Sequence[str]) -> Iterable[T]:
        try:
            return worker.call(_listed, read, batch)
        except WorkerDied:
            return read(batch)  # If it fails here too, it shows why.

    size = min(max(len(shas) // (workers * _BATCHES_PER_WORKER), least), 5 * least)
    return in_parallel(in_worker, chunked(shas, size), workers=workers)


def _listed(read: Read[T], shas: Sequence[str]) -> list[T]:
    return list(read(shas))
