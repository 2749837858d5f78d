"""Lets threads work on batches while the next ones are being made, and keeps the maker from getting far ahead."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

B = TypeVar("B")
T = TypeVar("T")


def map_ahead(work: Callable[[B], T], batches: Iterable[B], *, pool: Executor, ahead: int) -> Iterator[T]:
    """Like `pool.map`, which would take all the batches at once."""
    pending: deque[Future[T]] = deque()
    for batch in batches:
        pending.append(pool.submit(work, batch))
        while pending and (pending[0].done() or len(pending) > ahead):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def send_in_order(send: Callable[[B], object], batches: Iterable[B], *, ahead: int) -> None:
    """On one other thread. No batch is sent after one that failed."""
    has_failed = False

    def send_unless_failed(batch: B) -> None:
        nonlocal has_failed
        if not has_failed:
            has_failed = True
            send(batch)
            has_failed = False

    sender = ThreadPoolExecutor(1, "sender")
    try:
        deque(map_ahead(send_unless_failed, batches, pool=sender, ahead=ahead), maxlen=0)
    finally:
        sender.shutdown(cancel_futures=True)
