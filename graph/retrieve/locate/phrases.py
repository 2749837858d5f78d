"""Clues from runs of words that a report and a symbol share: an error message, a quoted line of code."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from graph.retrieve.corpus import Corpus
from graph.retrieve.documents import Document
from graph.retrieve.locate.clues import Clues
from graph.retrieve.locate.report import Report
from graph.retrieve.reading import Reading
from graph.store.blobs import Blob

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


def note_phrases(
    reading: Reading,
    clues: Clues,
    report: Report,
    documents: Sequence[Document],
    blobs: Mapping[str, Blob],
    *,
    usual: Collection[str],
) -> None:
    """A phrase counts less the more of the `usual` documents have it."""
    texts = _hashed_texts(reading, clues.corpus, documents, blobs)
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
    reading: Reading, corpus: Corpus, documents: Sequence[Document], blobs: Mapping[str, Blob]
) -> list[Hashes]:
    """The words of each document, and a break that no run of the report crosses."""
    keys = [(corpus.files[each.path].blob, each.id, _own_lines(corpus, each, blobs[each.id])) for each in documents]
    owners = dict(zip(keys, documents, strict=True))

    def words_of(document: Document, lines: tuple[int, int] | None) -> Hashes:
        blob = blobs[document.id]
        if lines:
            text = "\n".join(blob.lines[lines[0] - 1 : lines[1]])
        else:
            text = blob.text_of(document.qualname) if document.qualname else blob.text
        return _hashed([*_words(text[:_MOST_CHARS]), " "])

    found = reading.sources.corpora.values(keys, lambda new: {key: words_of(owners[key], key[2]) for key in new})
    return [found[key] for key in keys]


def _own_lines(corpus: Corpus, document: Document, blob: Blob) -> tuple[int, int] | None:
    """Of a class, whose methods speak for themselves."""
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
