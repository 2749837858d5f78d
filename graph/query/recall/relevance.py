"""How well statements, sections and tables fit a question: by meaning, sentence by sentence, and by rare words."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from embeddings.backend import EmbeddingError, Vectors
from graph.model.documents import Section
from graph.model.records import Claim, Concept, Material, Record
from graph.query.context import ReadContext, in_background
from graph.query.recall.passages import telling_sentences
from graph.query.search import Query, nearest_documents, query_vector, text_hits, with_vectors
from graph.snapshot.documents import STATEMENTS, Document, Partition
from graph.text.terms import count_terms, without_cjk

_GROUPS = (STATEMENTS, (Partition.SECTION, Partition.TABLE))
_PARTITIONS = [each for group in _GROUPS for each in group]
_CANDIDATES = 60
_READ_CLOSELY = 12
_SENTENCES = 4
_WORDS_WEIGHT = 0.5
_LEAST_READ = 0.6
_CORES = min(os.cpu_count() or 1, 8)


@dataclass
class Fit:
    document: Document
    cosine: float
    coverage: float  # the share of the question's words that it has
    rare_coverage: float  # the same, with each word weighed by its rarity
    sentence: str = ""

    @property
    def score(self) -> float:
        return self.cosine + _WORDS_WEIGHT * self.rare_coverage


class Question:
    def __init__(self, context: ReadContext, text: str, *, vectors: bool) -> None:
        self._context, self._query = context, Query.of(text)
        self._corpora = list(context.statement_corpora.values())
        self._with_vectors = with_vectors(context, context.statement_corpora) if vectors else []
        self._vector = query_vector(context, text) if self._with_vectors else None
        terms = self._query.weights
        self.rarity = dict(zip(terms, terms.rarity_over(self._corpora, _PARTITIONS).tolist(), strict=True))
        # A model that left out the Chinese would find all that shares one English word to be the answer.
        is_chinese = len(count_terms(without_cjk(text))) < _LEAST_READ * len(self.rarity)
        if self._vector is not None and is_chinese and not context.worker.embedder.reads_chinese:
            self._vector = None

    @property
    def is_understood(self) -> bool:
        """Whether the embedding model could read the question. If not, a low cosine means nothing."""
        return self._vector is not None

    def fits(self, named: Sequence[Document], wanted: Callable[[Document], bool]) -> list[Fit]:
        """The fit of each `named` document and of the best search results, best first."""
        found = [each for each in self._candidates(named) if wanted(each.document)]
        named_ids = {each.id for each in named[:_READ_CLOSELY]}
        ordered = _best_first(found)
        closely = [each for place, each in enumerate(ordered) if place < _READ_CLOSELY or each.document.id in named_ids]
        self._read_closely(closely)
        return _best_first(found)

    def sentence_of(self, text: str) -> str:
        return next(iter(telling_sentences(text, self.rarity, 1)), "")

    def _candidates(self, named: Sequence[Document]) -> Iterable[Fit]:
        weights, cosines = self._query.weights, dict[str, float]()
        if self._vector is not None:
            groups = [[each] for each in self._with_vectors]
            for near in nearest_documents(
                self._context, groups, self._vector, asked=_CANDIDATES, enough=_CANDIDATES / 4
            ):
                cosines |= near
        ids = {*cosines, *(each.id for each in named)}
        for corpus, partitions in product(self._corpora, _GROUPS):
            ids |= {
                each.document.id for each in text_hits([corpus], self._query, partitions=partitions, limit=_CANDIDATES)
            }
        found = ((corpus, corpus.documents[each]) for corpus in self._corpora for each in ids & corpus.documents.keys())
        for corpus, document in (each for each in found if each[1].partition in _PARTITIONS):
            matched = corpus.matched(document, weights)
            rare = sum(self.rarity[term] for term in matched) / (sum(self.rarity.values()) or 1)
            # One word is no question, however rare it is.
            share = min(len(weights) / 2, 1)
            yield Fit(document, cosines.get(document.id, 0), len(matched) / max(len(weights), 2), share * rare)

    def _read_closely(self, fits: Sequence[Fit]) -> None:
        """Embeds single sentences, since a stored vector covers only the beginning of a text."""
        unread: list[tuple[Fit, list[str], list[str]]] = []
        for fit in fits:
            record = self._context.knowledge.get(fit.document.id)
            heading, text = _prose(record) if record else ("", "")
            sentences = telling_sentences(text, self.rarity, _SENTENCES)
            fit.sentence = next(iter(sentences), "")
            texts = [f"{heading}: {each}" if heading else each for each in sentences]
            # The store holds the vector of a text that is one sentence.
            if texts and record and (not fit.cosine or texts != [record.title]):
                unread.append((fit, sentences, texts))
        if self._vector is None:
            return
        try:
            vectors = self._context.sources.corpora.values(
                (each for *_, texts in unread for each in texts), self._embed
            )
        except EmbeddingError as error:
            self._context.notes.append(f"vectors were not searched in full: {error}")
            self._vector = None
            return
        for fit, sentences, texts in unread:
            cosines = np.stack([vectors[each] for each in texts]) @ self._vector
            fit.cosine, fit.sentence = max(fit.cosine, float(cosines.max())), sentences[int(cosines.argmax())]

    def _embed(self, texts: list[str]) -> dict[str, Vectors]:
        """Embeds the texts, split over all cores."""
        shares = [texts[start::_CORES] for start in range(min(_CORES, len(texts)))]
        made = [in_background(partial(self._context.worker.embedder.embed, each)) for each in shares]
        return {
            text: row
            for some, rows in zip(shares, made, strict=True)
            for text, row in zip(some, rows.result(), strict=True)
        }


def _best_first(fits: Iterable[Fit]) -> list[Fit]:
    return sorted(fits, key=lambda each: (-round(each.score, 6), each.document.id))


def _prose(record: Record) -> tuple[str, str]:
    """A heading that each sentence is read under, and the sentences."""
    if isinstance(record, Section):
        return record.title, record.text
    if isinstance(record, Concept):
        names = f"{record.name} ({', '.join(record.aliases[:3])})" if record.aliases else record.name
        return names.replace("_", " "), "\n\n".join([record.definition, *record.invariants])
    if isinstance(record, Claim):
        options = (": ".join(filter(None, [each.option, each.reason])) for each in record.rejected_options)
        return "", "\n\n".join([record.text, *options])
    return "", record.summary if isinstance(record, Material) else record.title
