"""Nearness in meaning. The vector index only supplies candidates; each cosine is then computed exactly."""

from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from itertools import islice

import numpy as np

from embeddings.backend import Vectors
from graph.query.bug_report import Report
from graph.query.context import ReadContext, in_background
from graph.query.locate.clues import Clues
from graph.query.search import NEAR, nearest_documents, overlay_vectors, query_vector, with_vectors
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.snapshot.postings import Scores

_LEAD_CHARS = 700
_NEAREST = 80
MEANING = ("title_meaning", "meaning")


class Meaning:
    """The vectors of a report's title and of its beginning. They are made and searched while the words are scored."""

    def __init__(self, context: ReadContext, report: Report, *, wanted: bool) -> None:
        self._context = context
        self._corpora = with_vectors(context, context.corpora) if wanted else []
        lead = "\n".join(report.parts[each] for each in ("prose", "error", "code"))[:_LEAD_CHARS]
        self._vectors = in_background(partial(self._embed, (report.title, lead) if self._corpora else ()))

    def nearest(self, corpus: Corpus) -> Future[list[Document]]:
        """Symbols and incidents, best first."""

        def search() -> list[Document]:
            if corpus not in self._corpora or not (vectors := self._vectors.result()):
                return []
            both = vectors[0] + vectors[1]
            (found,) = nearest_documents(
                self._context, [[corpus]], both, asked=2 * _NEAREST, enough=_NEAREST, tests=False
            )
            return [corpus.documents[each] for each in islice(found, _NEAREST)]

        return in_background(search)

    def nearness(self, corpus: Corpus, documents: Sequence[Document]) -> Scores:
        """From 0 for what is unrelated to 1: a row for the title and one for the beginning."""
        table = np.zeros((2, len(documents)))
        if corpus in self._corpora and (asked := self._vectors.result()):
            keys = {each.summary_key for each in documents if each.summary_key and not each.is_test}
            stored = self._stored(corpus.timeline, keys)
            if rows := [row for row, each in enumerate(documents) if each.summary_key in stored]:
                vectors = np.array([stored[documents[row].summary_key] for row in rows])
                table[:, rows] = np.einsum("ad,rd->ar", np.array(asked, float), vectors)
        nearness: Scores = np.clip((table - NEAR) / (1 - NEAR), 0, 1).round(5)
        return nearness

    def _stored(self, timeline: str, keys: set[str]) -> dict[str, Vectors]:
        def read(missing: list[tuple[str, str]]) -> dict[tuple[str, str], Vectors]:
            found = self._context.worker.vectors.get(timeline, [key for _, key in missing])
            return {(timeline, key): vector for key, vector in found.items()}

        new = overlay_vectors(self._context, timeline)
        found = self._context.sources.corpora.values(((timeline, key) for key in keys - new.keys()), read)
        return new | {key: vector for (_, key), vector in found.items()}

    def _embed(self, texts: Sequence[str]) -> list[Vectors]:
        made = {text: query_vector(self._context, text) for text in dict.fromkeys(texts)}
        vectors = [each for each in made.values() if each is not None]
        return [vectors[0], vectors[-1]] if vectors else []


def note_nearness(clues: Clues, symbols: Sequence[Document], nearness: Scores) -> None:
    for signal, row in zip(MEANING, nearness.tolist(), strict=True):
        for symbol, strength in zip(symbols, row, strict=True):
            if strength:
                clues.note_only(signal, symbol, strength, f"{symbol.name} is near in meaning")
