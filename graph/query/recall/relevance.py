"""How well statements, sections and tables fit a question, by meaning and by rare words.

The weights and thresholds were chosen on the tuning questions of `benchmarks/recall.py`.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from embeddings.backend import EmbeddingError, Vectors
from graph.model.documents import Section
from graph.model.records import Claim, Concept, Material, Record, Statement
from graph.query.context import ReadContext, in_background
from graph.query.recall.passages import telling_sentences
from graph.query.search import Query, nearest_documents, query_vector, text_hits, with_vectors
from graph.snapshot.documents import STATEMENTS, Document, Partition
from graph.text.terms import count_terms, name_terms, without_cjk
from graph.workers import usable_cores

# A rule that scores this much answers the question.
SURE_OF_RULE = 0.52
# A card is about a topic, and many questions on that topic have no answer in it.
SURE_OF_TOPIC = 0.6
# Among the many sentences of a manual, some are near any question, and about half of the nearest answer it.
SURE_OF_TEXT = 0.9
# Without a vector, the share of a question's words that a text must have.
COVERED = 0.6
_WORDS_WEIGHT = 0.15
# Where the model cannot read the question, words must tell more, and so many must be shared for an answer. Its
# English words, if it has any, only help to order the guesses.
_WORDS_ALONE_WEIGHT, _LEAST_SHARED, _HINT_WEIGHT = 0.75, 3, 0.3
# A statement's own text counts as so many phrasings.
_OWN_WEIGHT = 2
# One phrasing is near a question by chance more often than the mean of all is.
_FOR_ONE_PHRASING = 0.2
# `Embedder.unrelated_cosine` of the default model.
_UNRELATED_BY_DEFAULT = 0.119

_GROUPS = (STATEMENTS, (Partition.SECTION, Partition.TABLE))
_PARTITIONS = [each for group in _GROUPS for each in group]
_CANDIDATES = 60
_READ_CLOSELY = 10
_SENTENCES = 4
_SHORT_CHARS = 400
_LEAST_READ = 0.6
_CORES = min(usable_cores(), 8)


@dataclass
class Fit:
    document: Document
    cosine: float
    shared: int  # how many of the question's terms it has
    overlap: float  # their rarities, over the length of the vector of all the question's rarities
    coverage: float  # their share of the question's terms, by count or by rarity, whichever is less
    is_rule: bool  # a claim, a link, or a card with phrasings
    by_words_alone: bool  # the model could not read the question
    sentence: str = ""

    @property
    def score(self) -> float:
        if self.by_words_alone:
            return _HINT_WEIGHT * self.cosine + _WORDS_ALONE_WEIGHT * self.overlap
        return self.cosine + _WORDS_WEIGHT * self.overlap

    def is_sure(self, bonus: float = 0) -> bool:
        if self.by_words_alone:
            tells = self.shared >= _LEAST_SHARED and _WORDS_ALONE_WEIGHT * self.overlap + bonus >= SURE_OF_RULE
            return self.coverage >= COVERED or (self.is_rule and tells)
        if self.is_rule:
            return self.coverage >= COVERED or self.score + bonus >= SURE_OF_RULE
        return self.score + bonus >= SURE_OF_TOPIC


class Question:
    def __init__(
        self, context: ReadContext, text: str, *, vectors: bool, phrasings: Mapping[str, Sequence[str]]
    ) -> None:
        """`phrasings` are taken as if those statements had them too, which is how `evolve` tries them out."""
        self._context, self._query, self._trial = context, Query.of(text), phrasings
        self._corpora = list(context.statement_corpora.values())
        self._with_vectors = with_vectors(context, context.statement_corpora) if vectors else []
        terms = self._query.weights
        self.rarity = dict(zip(terms, terms.rarity_over(self._corpora, _PARTITIONS).tolist(), strict=True))
        self._text, self._wants_vector = text, vectors
        self._vector = query_vector(context, text) if self._with_vectors else None

    @property
    def is_understood(self) -> bool:
        """Whether the embedding model could read the question. If not, a low cosine means nothing."""
        return self._vector is not None and self._is_readable(self._text)

    def fits(self, named: Sequence[Document], wanted: Callable[[Document], bool]) -> list[Fit]:
        """The fit of each `named` document and of the best search results, best first."""
        found = _best_first(each for each in self._candidates(named) if wanted(each.document))
        named_ids = {each.id for each in named[:_READ_CLOSELY]}
        # Apart, so that the sections of a manual cannot crowd out the team's statements.
        best = [[each for each in found if each.document.partition in group][:_READ_CLOSELY] for group in _GROUPS]
        chosen = {each.document.id for group in best for each in group} | named_ids
        self._read_closely(fits := [each for each in found if each.document.id in chosen])
        return _best_first(fits)

    def sentence_of(self, text: str) -> str:
        return next(iter(telling_sentences(text, self.rarity, 1)), "")

    def scores_of(self, texts: Sequence[str], rarity: Mapping[str, float]) -> list[float]:
        """Of texts that are in no index, on the scale of `Fit.score`. Only the terms in `rarity` count."""
        if texts and self._wants_vector and not self._with_vectors and self._vector is None:
            self._vector = query_vector(self._context, self._text)
        vectors = self._vectors_of(texts) if self.is_understood else {}
        return [
            (self._scaled(float(vectors[each] @ self._vector)) if vectors and self._vector is not None else 0)
            + _WORDS_WEIGHT * _overlap(name_terms(each) & rarity.keys(), rarity)
            for each in texts
        ]

    def _is_readable(self, text: str) -> bool:
        """A model that left out the Chinese would find all that shares one English word to be the answer."""
        is_chinese = len(count_terms(without_cjk(text))) < _LEAST_READ * len(count_terms(text))
        return not is_chinese or self._context.worker.embedder.reads_chinese

    def _candidates(self, named: Sequence[Document]) -> Iterable[Fit]:
        weights, cosines, is_unread = self._query.weights, dict[str, float](), not self.is_understood
        if self._vector is not None:
            groups = [[each] for each in self._with_vectors]
            asked = 2 * _CANDIDATES
            for near in nearest_documents(self._context, groups, self._vector, asked=asked, enough=_CANDIDATES / 4):
                cosines |= near
            vectors = self._vectors_of(text for texts in self._trial.values() for text in texts)
            for key, texts in self._trial.items() if vectors else ():
                cosines[key] = max(cosines.get(key, 0), *(float(vectors[each] @ self._vector) for each in texts))
        ids = {*cosines, *self._trial, *(each.id for each in named)}
        for corpus, partitions in product(self._corpora, _GROUPS):
            hits = text_hits([corpus], self._query, partitions=partitions, limit=_CANDIDATES)
            ids |= {each.document.id for each in hits}
        found = ((corpus, corpus.documents[each]) for corpus in self._corpora for each in ids & corpus.documents.keys())
        for corpus, document in (each for each in found if each[1].partition in _PARTITIONS):
            tried = self._trial.get(document.id, ())
            shared = {*corpus.matched(document, weights), *(name_terms(" ".join(tried)) & weights.keys())}
            by_rarity = sum(self.rarity[term] for term in shared) / (sum(self.rarity.values()) or 1)
            is_card = document.partition not in (Partition.CLAIM, Partition.RELATION)
            is_rule = not is_card or bool(document.phrasing_keys or tried)
            # One word is no question, however rare it is.
            by_count = len(shared) / max(len(weights), 2)
            coverage = by_count if is_rule else min(by_count, by_rarity)
            cosine = cosines.get(document.id, 0)
            yield Fit(document, cosine, len(shared), _overlap(shared, self.rarity), coverage, is_rule, is_unread)

    def _read_closely(self, fits: Sequence[Fit]) -> None:
        """Compares a long text sentence by sentence, and a statement by the mean of its text and its phrasings."""
        readings = []
        for fit in fits:
            record = self._context.knowledge.get(fit.document.id)
            assert record
            heading, text = _prose(record)
            sentences = telling_sentences(text, self.rarity, _SENTENCES)
            fit.sentence = next(iter(sentences), "")
            own = (
                [record.title, *record.asked_as, *self._trial.get(record.id, ())]
                if isinstance(record, Statement)
                else []
            )
            is_whole = own and not heading and text == record.title and len(text) <= _SHORT_CHARS
            parts = {f"{heading}: {each}" if heading else each: each for each in ([] if is_whole else sentences)}
            readings.append((fit, parts, own))
        if self._vector is None:
            return
        lone = {fit.document.id for fit, _, own in readings if len(own) == 2}
        readings = [(fit, parts, own[:1] + list(filter(self._is_readable, own[1:]))) for fit, parts, own in readings]
        vectors = self._vectors_of(each for _, parts, own in readings for each in (*parts, *own))
        for fit, parts, own in readings:
            if self._vector is None:
                fit.cosine, fit.by_words_alone = 0, True
                continue
            if own:
                rows = np.stack([vectors[each] for each in own])
                fit.cosine = _cosine_of_statement(rows, self._vector, is_lone=fit.document.id in lone)
            if parts:
                cosines = np.stack([vectors[each] for each in parts]) @ self._vector
                fit.cosine = max(fit.cosine, float(cosines.max()))
                fit.sentence = list(parts.values())[int(cosines.argmax())]
            fit.cosine = self._scaled(fit.cosine)

    def _scaled(self, cosine: float) -> float:
        """As the default model would have it, so that the same thresholds serve a model that finds all texts nearer."""
        return 1 - (1 - cosine) * (1 - _UNRELATED_BY_DEFAULT) / (1 - self._context.worker.embedder.unrelated_cosine)

    def _vectors_of(self, texts: Iterable[str]) -> dict[str, Vectors]:
        """Empty if the question has no vector. If the model fails, it has none from then on."""
        try:
            return self._context.sources.corpora.values(texts, self._embed) if self._vector is not None else {}
        except EmbeddingError as error:
            self._context.notes.append(f"vectors were not searched in full: {error}")
            self._vector = None
            return {}

    def _embed(self, texts: list[str]) -> dict[str, Vectors]:
        """Embeds the texts, split over all cores."""
        shares = [texts[start::_CORES] for start in range(min(_CORES, len(texts)))]
        made = [in_background(partial(self._context.worker.embedder.embed, each)) for each in shares]
        return {
            text: row
            for some, rows in zip(shares, made, strict=True)
            for text, row in zip(some, rows.result(), strict=True)
        }


def _cosine_of_statement(vectors: Vectors, question: Vectors, *, is_lone: bool) -> float:
    """The first row is its own text, and the others are those of its phrasings that the model can read."""
    mean = vectors.sum(axis=0) + (_OWN_WEIGHT - 1) * vectors[0]
    cosines, of_mean = vectors @ question, float(mean @ question / np.linalg.norm(mean))
    # A lone phrasing, as one that a run taught, would draw every question of its sort to the statement.
    of_all = (of_mean + float(cosines[0])) / 2 if is_lone else of_mean
    return max(of_all, float(cosines.max()) - _FOR_ONE_PHRASING)


def _overlap(shared: Iterable[str], rarity: Mapping[str, float]) -> float:
    """It falls with the root of a question's length, so a task's many other words do not hide the few that matter."""
    return sum(rarity[term] for term in shared) / (math.hypot(*rarity.values()) or 1)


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
