"""The tests that may run some code, at any distance. The walk can pass most of a repo, so it works on numbers."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from graph.query.impact.runners.project import Project
from graph.query.impact.users import Users
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document, Partition
from graph.snapshot.postings import Places, Scores

_MOST_NODES = 2000
# Tests come first, so that the number of each is its place in the postings.
_CODE = (Partition.TEST_SYMBOL, Partition.SYMBOL, Partition.SOURCE_FILE, Partition.TEST_FILE, Partition.OTHER_FILE)


class _Numbering:
    """Of a snapshot's files and symbols."""

    def __init__(self, corpus: Corpus) -> None:
        self._postings = {each.value: corpus.postings(each) for each in _CODE}
        firsts = accumulate((len(each.ids) for each in self._postings.values()), initial=0)
        self._firsts = dict(zip(self._postings, firsts, strict=False))
        self.documents = [each for postings in self._postings.values() for each in postings.documents]
        self.is_case = np.zeros(len(self.documents), bool)
        self.is_case[np.flatnonzero(corpus.postings(Partition.TEST_SYMBOL).kinds == "test")] = True

    def of(self, code: Iterable[Document]) -> Places:
        return np.fromiter(
            (self._firsts[x.partition] + self._postings[x.partition].places[x.id] for x in code), np.intp
        )


class Way(NamedTuple):
    """All that may lead to some code."""

    documents: Sequence[Document]  # by number
    levels: Sequence[Places]  # what is no test case, by its hops from the code
    tests: Places  # nearest first
    chances: Scores  # by number, that a random walk away from the code comes by

    def code(self, *, hops: int) -> Iterator[tuple[int, Document, float]]:
        """What is no test case and at most so far off, with its hops and its chance."""
        for depth, level in enumerate(self.levels[: hops + 1]):
            for number, chance in zip(level.tolist(), self.chances[level].tolist(), strict=True):
                yield depth, self.documents[number], chance


class Reach:
    """Walks from changed code to whatever may lead to it. All its walks share one limit on nodes."""

    def __init__(self, project: Project) -> None:
        self._users = Users(project)
        corpus, hidden_edges = project.corpus, repr(project.context.hidden_edges)
        self._numbering = corpus.derived("numbers of code", lambda: _Numbering(corpus))
        self._known = corpus.derived("users of code", dict[tuple[int, bool], Places], given=hidden_edges)
        self._changed = {each.id for each in project.changed}
        self._expanded: set[int] = set()
        self.is_cut = False

    def leading_to(self, starts: Iterable[Document], *, hops: int = _MOST_NODES) -> Way:
        is_case, found = self._numbering.is_case, self._numbering.of(starts)
        is_seen, chances = np.zeros(len(is_case), bool), np.zeros(len(is_case))
        chances[found] = 1
        levels, tests = list[Places](), list[Places]()
        while True:
            is_seen[found] = True
            tests.append(found[is_case[found]])
            levels.append(level := found[~is_case[found]])
            if not len(level) or len(levels) > hops or not self._has_room(level, is_first=not levels[1:]):
                return Way(self._numbering.documents, levels, np.concatenate(tests), chances)
            groups = list(map(self._users_of, level.tolist()))
            users, sizes = np.concatenate(groups), np.array(list(map(len, groups)))
            shares = np.repeat(chances[level] / np.maximum(sizes, 1), sizes)
            chances += np.bincount(users, shares * (is_case[users] | ~is_seen[users]), len(chances))
            new = users[~is_seen[users]]
            found = new[np.sort(np.unique(new, return_index=True)[1])]

    def _has_room(self, level: Places, *, is_first: bool) -> bool:
        expanded = self._expanded.union(level.tolist())
        if has_room := is_first or len(expanded) <= _MOST_NODES:
            self._expanded = expanded
        self.is_cut |= not has_room
        return has_room

    def _users_of(self, number: int) -> Places:
        code = self._numbering.documents[number]
        if (key := (number, code.id in self._changed)) not in self._known:
            self._known[key] = self._numbering.of(self._users.of(code, is_changed=key[1]))
        return self._known[key]
