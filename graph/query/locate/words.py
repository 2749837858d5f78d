"""Clues from words: how well a report matches each file, symbol and commit, and the phrases that they share."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from graph.query.bug_report import VIEWS, Report
from graph.query.context import ReadContext
from graph.query.locate.clues import Clues
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document, Partition
from graph.snapshot.memo import cached_property
from graph.snapshot.postings import Places, Scores, best_places
from graph.store.blobs import Blob

FILE_PARTITIONS = (Partition.SOURCE_FILE, Partition.TEST_FILE, Partition.OTHER_FILE)
SYMBOL_PARTITIONS = (Partition.SYMBOL, Partition.TEST_SYMBOL)
TELLING, TITLE = VIEWS.index("telling"), VIEWS.index("title")

Phrase = tuple[str, ...]
Hashes = NDArray[np.int64]
_WORD = re.compile(r"[^\W\d]\w*")
_MOST_CHARS = 40_000
_MULTIPLIER = 0x5851F42D4C957F2D
_SIEVE = 1 << 17
# Each signal's part of the report, and the number of words in a run.
_SIGNALS = {
    "title_phrase": ("title", 2),
    "prose_phrase": ("prose", 3),
    "code_phrase": ("code", 3),
    "error_phrase": ("error", 3),
}
PHRASES = tuple(_SIGNALS)


class Matches:
    """A report's BM25 scores for every file, symbol and commit of one repo."""

    def __init__(self, corpus: Corpus, report: Report) -> None:
        self.corpus = corpus
        self.scores: dict[str, Scores] = {}  # per partition, a row for each view
        terms = self._terms = report.query.weights
        self.term_ids = terms.ids(corpus)
        self.weights: dict[str, Scores] = {}
        for partition in (*FILE_PARTITIONS, *SYMBOL_PARTITIONS, Partition.COMMIT):
            self.weights[partition] = report.weights * terms.rarity(corpus, partition)
            self.scores[partition] = corpus.postings(partition).scores(self.term_ids, self.weights[partition])
        self.commit_hits = corpus.postings(Partition.COMMIT).hits(self.term_ids)

    def rarity(self, partition: str) -> dict[str, float]:
        """Of the report's terms that the partition has."""
        return self._terms.of_partition(self.corpus, partition, self._terms.rarity(self.corpus, partition))

    def overall(self, partition: str) -> Scores:
        """The mean of the scores for the title and for the whole report."""
        scores: Scores = (self.scores[partition][TELLING] + self.scores[partition][TITLE]) / 2
        return scores

    def best(self, partition: str, count: int, view: int | None = None) -> dict[str, float]:
        """Ids with their scores, best first."""
        scores = self.overall(partition) if view is None else self.scores[partition][view]
        documents = self.corpus.postings(partition).documents
        return {documents[place].id: float(scores[place]) for place in best_places(scores, count)}

    def best_members(self, owner: Document, count: int) -> list[str]:
        """The ids of the symbols in a file or a class, best first. Ties go by id."""
        known = self.corpus.derived("places of members", dict[str, tuple[list[str], Places]])
        if owner.id not in known:
            members, (product, tests) = self.corpus.members(owner), map(self.corpus.postings, SYMBOL_PARTITIONS)
            places = [
                product.places[each.id]
                if each.partition == Partition.SYMBOL
                else len(product.ids) + tests.places[each.id]
                for each in members
            ]
            known[owner.id] = [each.id for each in members], np.array(places, np.intp)
        ids, rows = known[owner.id]
        return [ids[row] for row in self._symbol_order[rows].argsort(kind="stable")[:count].tolist()]

    @cached_property
    def _symbol_order(self) -> Scores:
        """Sort keys for the product symbols followed by the test symbols. The best has the lowest."""
        return (-2 * np.concatenate([self.overall(each) for each in SYMBOL_PARTITIONS])).round(9)

    def of(self, documents: Sequence[Document]) -> Scores:
        """A row for each view, with a column for each document."""
        scores = np.zeros((len(VIEWS), len(documents)))
        for partition in {each.partition for each in documents}:
            columns = [column for column, each in enumerate(documents) if each.partition == partition]
            places = self.corpus.postings(partition).places_of(documents[column].id for column in columns)
            scores[:, columns] = self.scores[partition][:, places]
        return scores


def make_relative(repos: Sequence[Matches]) -> None:
    """Divides BM25 scores by the best of all repos, so that the best file of an unrelated repo still scores low."""
    for partitions in (FILE_PARTITIONS, SYMBOL_PARTITIONS, (Partition.COMMIT,)):
        best = [
            np.max([each.scores[partition].max(axis=1, initial=0) for each in repos], axis=0)
            for partition in partitions
        ]
        # Where a template or a test matches far better than any code, the code's match is weak indeed.
        scale = np.maximum(best[0], np.max(best, axis=0) / 3)
        for each in repos:
            for partition in partitions:
                each.scores[partition] = each.scores[partition] / np.where(scale > 0, scale, 1)[:, None]


def note_phrases(
    context: ReadContext,
    clues: Clues,
    report: Report,
    documents: Sequence[Document],
    blobs: Mapping[str, Blob],
    *,
    usual: Collection[str],
) -> None:
    """A phrase counts less the more of the `usual` documents have it."""
    texts = _hashed_texts(context, clues.corpus, documents, blobs)
    hashes, ends = np.concatenate([_hashed([]), *texts]), np.cumsum([len(each) for each in texts])
    runs = {size: _runs(hashes, size) for size in (2, 3)}
    shared: dict[str, dict[str, set[Phrase]]] = {signal: defaultdict(set) for signal in _SIGNALS}
    for signal, (part, size) in _SIGNALS.items():
        words = _words(report.parts[part])
        own = _runs(_hashed(words), size)
        starts = dict(zip(own.tolist(), range(len(own)), strict=True))
        # Nearly all runs are ruled out by the low bits of their hash.
        sieve = np.zeros(_SIEVE, bool)
        sieve[own & (_SIEVE - 1)] = True
        likely = np.flatnonzero(sieve[runs[size] & (_SIEVE - 1)])
        for row, run in zip(ends.searchsorted(likely, "right").tolist(), runs[size][likely].tolist(), strict=True):
            if (start := starts.get(run)) is not None:
                shared[signal][documents[row].id].add(tuple(words[start : start + size]))
    for signal, found in shared.items():
        holders = Counter(chain.from_iterable(each for entity_id, each in found.items() if entity_id in usual))
        for entity_id, phrases in found.items():
            total = math.fsum(1 / (holders[each] or 1) for each in phrases)
            rarest = min(phrases, key=lambda each: (holders[each], -len("".join(each)), each))
            reason = f'shares "{" ".join(rarest)[:60]}" with the report\'s {_SIGNALS[signal][0]}'
            clues.note(signal, clues.corpus.documents[entity_id], total / (total + 3), reason)


def _hashed_texts(
    context: ReadContext, corpus: Corpus, documents: Sequence[Document], blobs: Mapping[str, Blob]
) -> list[Hashes]:
    """The words of each document, and a break that no run of the report crosses."""
    keys = [(corpus.files[each.path].blob, each.id, own_lines(corpus, each, blobs[each.id])) for each in documents]
    owners = dict(zip(keys, documents, strict=True))

    def words_of(document: Document, lines: tuple[int, int] | None) -> Hashes:
        blob = blobs[document.id]
        if lines:
            text = "\n".join(blob.lines[lines[0] - 1 : lines[1]])
        else:
            text = blob.text_of(document.qualname) if document.qualname else blob.text
        return _hashed([*_words(text[:_MOST_CHARS]), " "])

    found = context.sources.corpora.values(keys, lambda new: {key: words_of(owners[key], key[2]) for key in new})
    return [found[key] for key in keys]


def own_lines(corpus: Corpus, document: Document, blob: Blob) -> tuple[int, int] | None:
    """For a class, the lines before its first method, since methods are scored separately."""
    if document.kind != "class":
        return None
    first, last = blob.outline[document.qualname][0]
    starts = (blob.outline[each.qualname][0][0] for each in corpus.members(document) if each.kind != "field")
    return first, min(starts, default=last + 1) - 1


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _hashed(words: Sequence[str]) -> Hashes:
    return np.fromiter(map(hash, words), np.int64, len(words))


def _runs(words: Hashes, size: int) -> Hashes:
    """A 64-bit hash of each run of words."""
    runs = words
    for _ in range(size - 1):
        runs = runs[:-1] * _MULTIPLIER + words[len(words) - len(runs) + 1 :]
    return runs
