"""The inverted index of one partition of a corpus, and BM25. All text search and ranking is done with these."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph.snapshot.documents import Document
from graph.snapshot.memo import Memo, cached_property

Scores = NDArray[np.float64]
Places = NDArray[np.intp]
_K1 = 1.2
_B = 0.75


class Hits(NamedTuple):
    """Each occurrence of a query's term in a document."""

    owners: Places
    terms: Places  # the term's place in the query
    counts: Scores


class Postings:
    """An immutable inverted index. A document's place is its index in the order of ids."""

    def __init__(self) -> None:
        self.documents: list[Document] = []
        self.ids: list[str] = []
        self.lengths: Scores = np.zeros(0)
        # The entries of term `t` lie from `_starts[t]` to `_starts[t + 1]`. The last term is one that nothing has.
        self._starts = np.zeros(2, np.int32)
        self._owners = np.zeros(0, np.int32)
        self._counts = np.zeros(0, np.uint8)
        # For what follows from these documents alone. Snapshots share a partition that their difference leaves alone.
        self.derived = Memo()

    def changed(self, *, removed: Sequence[Document], added: Iterable[Document]) -> "Postings":
        """Sorts only the entries of the added documents, and merges them into the others."""
        new = sorted(added, key=attrgetter("id"))
        gone = np.array([bisect_left(self.ids, each.id) for each in removed], np.intp)
        stays = np.ones(len(self.ids), bool)
        stays[gone] = False
        after = np.array([bisect_left(self.ids, each.id) for each in new], np.intp)
        new_places = after - np.searchsorted(np.sort(gone), after) + np.arange(len(new))
        is_old = np.ones(len(self.ids) - len(gone) + len(new), bool)
        is_old[new_places] = False
        moved_to = np.full(len(self.ids), -1, np.int32)
        moved_to[stays] = np.flatnonzero(is_old)

        result = Postings()
        result.documents = _merged(_objects(self.documents)[stays], _objects(new), is_old).tolist()
        result.ids = _merged(_objects(self.ids)[stays], _objects([each.id for each in new]), is_old).tolist()
        result.lengths = _merged(self.lengths[stays], np.array([each.length for each in new], float), is_old)

        new_terms = _term_ids(new)
        order = new_terms.argsort()
        new_terms = new_terms[order]
        width = max(len(self._starts) - 1, int(new_terms.max(initial=0)) + 2)
        sizes = -np.bincount(_term_ids(removed), minlength=width)
        sizes[: len(self._starts) - 1] += np.diff(self._starts)
        is_old = np.ones(sizes.sum() + len(new_terms), bool)
        is_old[sizes.cumsum()[new_terms] + np.arange(len(new_terms))] = False
        result._starts = np.append(0, (sizes + np.bincount(new_terms, minlength=width)).cumsum()).astype(np.int32)
        owners = moved_to.take(self._owners)
        stays = owners >= 0
        new_owners = np.repeat(new_places.astype(np.int32), [len(each.counts) for each in new])
        new_counts = np.frombuffer(b"".join([each.counts for each in new]), np.uint8)
        result._owners = _merged(owners[stays], new_owners[order], is_old)
        result._counts = _merged(self._counts[stays], new_counts[order], is_old)
        return result

    def places_of(self, ids: Iterable[str]) -> Places:
        return np.fromiter(map(self.places.__getitem__, ids), np.intp)

    def holders(self, term_ids: Places) -> Places:
        """How many documents have each term. A negative id stands for a term that no document has."""
        return self._spans(term_ids)[1]

    def hits(self, term_ids: Places) -> Hits:
        """In the order of the terms."""
        starts, sizes = self._spans(term_ids)
        entries = spanned(starts, sizes)
        terms = np.repeat(np.arange(len(sizes)), sizes)
        return Hits(self._owners.take(entries).astype(np.intp), terms, self._counts.take(entries).astype(float))

    def scores(self, term_ids: Places, weights: Scores) -> Scores:
        """BM25: for each row of term weights, a score for each document."""
        starts, sizes = self._spans(term_ids)
        scores = np.zeros((len(weights), len(self.ids)))
        entries = spanned(starts, sizes)
        owners, gains = self._owners.take(entries).astype(np.intp), self._gains.take(entries)
        offsets = sizes.cumsum() - sizes
        for row, total in zip(weights, scores, strict=True):
            used = np.flatnonzero(row)
            if 2 * sizes[used].sum() > len(entries):
                total[:] = np.bincount(owners, np.repeat(row, sizes) * gains, len(total))
            elif len(used):
                some = spanned(offsets[used], sizes[used])
                total[:] = np.bincount(owners[some], np.repeat(row[used], sizes[used]) * gains[some], len(total))
        return scores

    @cached_property
    def places(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self.ids)), strict=True))

    @cached_property
    def kinds(self) -> NDArray[np.str_]:
        return np.array([each.kind for each in self.documents], str)

    @cached_property
    def _gains(self) -> Scores:
        return _gains(self._owners, self._counts, self.lengths, self.lengths.sum() / max(len(self.lengths), 1))

    def _spans(self, term_ids: Places) -> tuple[Places, Places]:
        unknown = len(self._starts) - 2
        known = np.where((term_ids < 0) | (term_ids > unknown), unknown, term_ids)
        starts = self._starts[known].astype(np.intp)
        return starts, self._starts[known + 1] - starts


def idf(holders: NDArray[Any], documents: int) -> Scores:
    """The inverse document frequency of each term, given that `holders` of the documents have it."""
    rarity: Scores = np.log1p((documents - holders + 0.5) / (holders + 0.5))
    return rarity


def bm25(hits: Hits, lengths: Scores, mean_length: float, weights: Scores) -> Scores:
    """For each row of term weights, a score for each document."""
    gains = _gains(hits.owners, hits.counts, lengths, mean_length)
    return np.array([np.bincount(hits.owners, row[hits.terms] * gains, len(lengths)) for row in weights], float)


def best_places(scores: Scores, count: int) -> list[int]:
    """The indexes of the highest positive scores, best first. Ties go to the lower index."""
    positive = np.flatnonzero(scores > 0)
    values = scores[positive].round(9)
    if len(positive) > count > 0:
        high = values >= np.partition(values, -count)[-count]
        positive, values = positive[high], values[high]
    best: list[int] = positive[(-values).argsort(kind="stable")[:count]].tolist()
    return best


def spanned(starts: Places, sizes: Places) -> Places:
    """All the numbers in some ranges, one range after another."""
    numbers = np.repeat(starts - (sizes.cumsum() - sizes), sizes)
    numbers += np.arange(len(numbers))
    return numbers


def _gains(owners: NDArray[Any], counts: NDArray[Any], lengths: Scores, mean_length: float) -> Scores:
    """What each occurrence adds for a term of weight 1."""
    damping = _K1 * (1 - _B + _B * lengths / (mean_length or 1))
    gains: Scores = counts * (_K1 + 1) / (counts + damping.take(owners))
    return gains


def _term_ids(documents: Iterable[Document]) -> NDArray[np.int32]:
    return np.frombuffer(b"".join([each.term_ids for each in documents]), np.int32)


def _objects(items: Sequence[object]) -> NDArray[Any]:
    return np.fromiter(items, object, len(items))


def _merged(old: NDArray[Any], new: NDArray[Any], is_old: NDArray[np.bool_]) -> NDArray[Any]:
    merged = np.empty(len(is_old), old.dtype)
    merged[is_old], merged[~is_old] = old, new
    return merged
