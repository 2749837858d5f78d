"""The breadth-first walk."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Set
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Frontier(Generic[T]):
    depth: int  # 0 for the starts
    nodes: list[T]
    seen: Set[Hashable]  # the keys of all that was reached so far


def breadth_first(
    starts: Iterable[T], onward: Callable[[Frontier[T]], Iterable[T]], *, key: Callable[[T], Hashable] = lambda x: x
) -> Iterator[tuple[int, T]]:
    """All that the starts lead to, once each and with its depth, nearest first. `onward` takes one hop.

    It is lazy, so a caller ends the walk by asking for no more.
    """
    nodes, depth = list(starts), 0
    seen = set(map(key, nodes))
    while nodes:
        frontier, nodes, depth = Frontier(depth, nodes, seen), [], depth + 1
        for node in onward(frontier):
            if (name := key(node)) not in seen:
                seen.add(name)
                nodes.append(node)
                yield depth, node
