"""Plain BM25 on the same files and symbols: lower-case identifiers, with no splitting, stemming or stop words."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph.query.context import ReadContext
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document, Partition, Vocabulary
from graph.snapshot.postings import Hits, best_places, bm25, idf

_WORD = re.compile(r"[a-z_][a-z0-9_]*")
_KEPT = 500


class _Counted(NamedTuple):
    names: list[str]
    sizes: list[int]
    term_ids: NDArray[np.int32]
    counts: NDArray[np.int32]


class PlainBm25:
    """Keeps the counts of the last Step's blobs, most of which the next one has too."""

    def __init__(self) -> None:
        self._vocabulary = Vocabulary()
        self._counted: dict[tuple[str, str | None], tuple[_Counted, _Counted]] = {}

    def rank(self, context: ReadContext, corpus: Corpus, text: str) -> tuple[list[str], list[str]]:
        """Paths, and symbols as `path::name`. Best first."""
        files = {(each.path, each.blob): each for each in corpus.postings(Partition.SOURCE_FILE).documents}
        blobs = context.blobs([file for key, file in files.items() if key not in self._counted])
        counted = {}
        for key, file in files.items():
            if blob := blobs.get(file.id):
                symbols = {
                    _name(each): blob.text_of(each.qualname) for each in corpus.members(file) if _is_ranked(each)
                }
                self._counted[key] = self._count({file.path: blob.text}), self._count(symbols)
            counted[key] = self._counted[key]
        self._counted = counted
        query = Counter(_WORD.findall(text.lower()))
        paths, names = (self._best(query, [each[side] for each in counted.values()]) for side in (0, 1))
        return paths, names

    def _count(self, texts: dict[str, str]) -> _Counted:
        counters = [Counter(_WORD.findall(text.lower())) for text in texts.values()]
        term_ids = np.array([self._vocabulary[term] for each in counters for term in each], np.int32)
        counts = np.array([count for each in counters for count in each.values()], np.int32)
        return _Counted(list(texts), [len(each) for each in counters], term_ids, counts)

    def _best(self, query: Counter[str], parts: Sequence[_Counted]) -> list[str]:
        names = [name for each in parts for name in each.names]
        if not names:
            return []
        term_ids = np.concatenate([each.term_ids for each in parts])
        counts = np.concatenate([each.counts for each in parts])
        owners = np.repeat(np.arange(len(names)), [size for each in parts for size in each.sizes])
        asked = [self._vocabulary[term] for term in query]
        weights = np.zeros(len(self._vocabulary))
        weights[asked] = list(query.values())
        found = np.flatnonzero(weights[term_ids])
        holders = np.bincount(term_ids[found], minlength=len(weights))
        weights *= idf(holders, len(names))
        lengths = np.bincount(owners, counts, len(names)).astype(float)
        hits = Hits(owners[found], term_ids[found].astype(np.intp), counts[found].astype(float))
        return [names[place] for place in best_places(bm25(hits, lengths, lengths.mean(), weights[None])[0], _KEPT)]


def _name(symbol: Document) -> str:
    return f"{symbol.path}::{symbol.qualname}"


def _is_ranked(symbol: Document) -> bool:
    """A whole class would always beat its methods."""
    return symbol.kind not in ("class", "field")
