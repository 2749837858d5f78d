"""The shape of a Step's history: which commit a short hash means, and what a merge brought in."""

import heapq
from bisect import bisect_left

from graph.retrieve.documents import Document
from graph.retrieve.history import History
from graph.snapshot.memo import cached_property

_SHORTEST_HASH = 7


class Lineage:
    def __init__(self, history: History) -> None:
        self.history = history

    def commit(self, sha: str) -> Document:
        return self.history.commits[self.history.order[sha]]

    def find(self, abbreviated: str | None) -> str | None:
        """The one commit whose hash begins so."""
        start = (abbreviated or "").strip().lower()
        if start in self.history.order:
            return start
        if len(start) < _SHORTEST_HASH:
            return None
        place = bisect_left(self._hashes, start)
        found = [sha for sha in self._hashes[place : place + 2] if sha.startswith(start)]
        return found[0] if len(found) == 1 else None

    def parents(self, sha: str) -> list[str]:
        return [each for each in self.commit(sha).past.parents if each in self.history.order]

    def is_merge(self, sha: str) -> bool:
        return len(self.commit(sha).past.parents) > 1

    def brought_in(self, merge: str) -> list[str]:
        """The commits that a merge has and its first parent lacks, oldest first. None where that parent is unknown."""
        order, parents = self.history.order, self.parents(merge)
        if len(parents) < 2 or parents[0] != self.commit(merge).past.parents[0]:
            return []
        is_new = dict.fromkeys(parents, True) | {parents[0]: False}
        pending = sorted((-order[sha], sha) for sha in parents)
        found = []
        # Children come before their parents, so a commit's side is settled by the time that it is taken.
        while any(is_new[sha] for _, sha in pending):
            _, sha = heapq.heappop(pending)
            found += [sha] if is_new[sha] else []
            for parent in self.parents(sha):
                if parent not in is_new:
                    heapq.heappush(pending, (-order[parent], parent))
                is_new[parent] = is_new.get(parent, True) and is_new[sha]
        return found[::-1]

    @cached_property
    def _hashes(self) -> list[str]:
        return sorted(self.history.order)
