"""Finds entry points into the graph: by words in the postings in memory, and by meaning in Neo4j's vector index."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from embeddings.backend import EmbeddingError, Vectors
from graph.query.context import ReadContext
from graph.snapshot.corpus import Corpus, QueryTerms
from graph.snapshot.documents import Document
from graph.snapshot.postings import best_places
from graph.store.vectors import as_stored
from graph.text.hashing import digest
from graph.text.terms import count_terms, pieces_of, terms_of, without_cjk, words

_MOST_NEIGHBOURS = 3200
_MOST_SPELT = 4
_MOST_NEW_VECTORS = 200
# Below this cosine, unrelated sentences are as near as related ones.
NEAR = 0.25


@dataclass(frozen=True)
class Query:
    weights: QueryTerms
    spellings: dict[str, str]  # each term as the asker wrote it: a word, or a part of an identifier

    @classmethod
    def of(cls, text: str, *, among: Iterable[Corpus] = ()) -> "Query":
        """Weights grow with the log of the count, since a pasted log may repeat a word a hundred times."""
        spellings: dict[str, str] = {}
        for word in dict.fromkeys(words(text)):
            for piece in pieces_of(word):
                for term in terms_of(piece)[-1:]:
                    spellings.setdefault(term, piece)
        weights = {term: 1 + math.log(count) for term, count in count_terms(text).items()}
        return cls(QueryTerms(weights, among), spellings)

    def spell(self, terms: Sequence[str]) -> str:
        """Matched terms as the asker wrote them. An identifier that matched whole is listed in place of its parts."""
        spelt = list(dict.fromkeys(self.spellings.get(term, term) for term in terms[: 4 * _MOST_SPELT]))
        parts = {part.lower() for word in spelt for part in pieces_of(word)[:-1]}
        return ", ".join([word for word in spelt if word.lower() not in parts][:_MOST_SPELT])


class TextHit(NamedTuple):
    corpus: Corpus
    document: Document
    score: float


def text_hits(
    corpora: Iterable[Corpus], query: Query, *, partitions: Sequence[str], limit: int, kinds: Collection[str] = ()
) -> list[TextHit]:
    """The documents with the highest BM25 in all the corpora, best first."""
    searched = [(each, partition) for each in corpora for partition in partitions if each.postings(partition).ids]
    parts = [query.weights.scores(*each) for each in searched]
    if kinds:
        wanted = (np.isin(corpus.postings(partition).kinds, list(kinds)) for corpus, partition in searched)
        parts = [scores * is_wanted for scores, is_wanted in zip(parts, wanted, strict=True)]
    scores, starts = np.concatenate([[], *parts]), np.cumsum([0, *map(len, parts)])
    best = np.array(best_places(scores, limit), np.intp)
    owners = np.searchsorted(starts, best, side="right") - 1
    documents = [corpus.postings(partition).documents for corpus, partition in searched]
    rows = zip(owners.tolist(), (best - starts[owners]).tolist(), scores[best].tolist(), strict=True)
    return [TextHit(searched[owner][0], documents[owner][place], score) for owner, place, score in rows]


def vector_hits(context: ReadContext, corpora: Mapping[str, Corpus], text: str, *, limit: int) -> dict[str, float]:
    """The cosines of the documents nearest to `text`, by id. Adds a note if some vectors are missing."""
    searchable = with_vectors(context, corpora)
    if not searchable or (vector := query_vector(context, text)) is None:
        return {}
    # Apart, so that the sections of a manual cannot crowd out the code.
    groups = [
        [each for each in searchable if (each.timeline in context.corpora) == is_code] for is_code in (True, False)
    ]
    found = nearest_documents(context, [each for each in groups if each], vector, asked=limit, enough=limit / 2)
    return {entity_id: cosine for each in found for entity_id, cosine in each.items()}


def with_vectors(context: ReadContext, corpora: Mapping[str, Corpus]) -> list[Corpus]:
    """The corpora that have vectors. Adds a note if some vectors are missing."""
    worker = context.worker
    needed = context.view.at | {each.name: each.summarised for each in context.view.timelines}
    progress = worker.progress_to({name: needed[name] for name in corpora})
    if behind := [
        each for name, each in progress.items() if _lacks(context, corpora[name], each.position, needed[name])
    ]:
        context.vectors_pending = True
        left = sum(each.pending for each in behind)
        state = f"unavailable ({worker.error})" if worker.error else f"pending ({left:,} left)" if left else "pending"
        context.notes.append(f"vectors are {state}, so matches by meaning may be missing")
    return [corpus for timeline, corpus in corpora.items() if progress[timeline].stored and corpus.by_summary]


def _lacks(context: ReadContext, corpus: Corpus, done: int, needed: int) -> bool:
    """A knowledge timeline knows only its last revision that needed vectors, which may come after the one asked for."""
    if done >= needed or corpus.timeline not in context.knowledge.corpora:
        return done < needed
    embedded = context.sources.corpora.at(corpus.timeline, done).by_summary if done else {}
    return any(key not in embedded for key in corpus.by_summary)


def query_vector(context: ReadContext, text: str) -> Vectors | None:
    """The vector of a question. None if it has no words that the model reads, or, with a note, if the model fails."""
    embedder = context.worker.embedder
    try:
        if (rest := without_cjk(text)) != text and not embedder.reads_chinese:
            context.notes.append("the embedding model does not read Chinese, so that was matched by its words alone")
            text = rest
        return embedder.embed_query(text) if words(text) else None
    except EmbeddingError as error:
        context.notes.append(f"vectors were not searched: {error}")
        return None


def overlay_vectors(context: ReadContext, timeline: str) -> dict[str, Vectors]:
    """By summary key, those of the symbols that only the read's overlay has. They are kept in memory alone."""
    if not (overlay := context.overlay) or overlay.step.timeline != timeline:
        return {}
    stored = context.sources.corpora.at(timeline, overlay.step.number).by_summary
    summaries = (each["summary"] for each in overlay.versions.values() if "summary" in each and not each["is_test"])
    new = {(timeline, key): each for each in summaries if (key := digest(each)) not in stored}
    if len(new) > _MOST_NEW_VECTORS:
        context.notes.append(f"the working copy's {len(new):,} new symbols were matched by words, and not by meaning")
        return {}
    embed = context.worker.embedder.embed_query
    found = context.sources.corpora.values(new, lambda missing: {each: as_stored(embed(new[each])) for each in missing})
    return {key: vector for (_, key), vector in found.items()}


def nearest_documents(
    context: ReadContext,
    groups: Sequence[Sequence[Corpus]],
    vector: Vectors,
    *,
    asked: int,
    enough: float,
    tests: bool = True,
) -> list[dict[str, float]]:
    """For each group of corpora, cosines by id, best first."""
    corpora = {each.timeline: each for group in groups for each in group}
    found: list[dict[str, float]] = [{} for _ in groups]
    pending = list(range(len(groups)))
    unit = vector / np.linalg.norm(vector)
    unstored = [
        [
            (x.timeline, key, float(each @ unit))
            for x in group
            for key, each in overlay_vectors(context, x.timeline).items()
        ]
        for group in groups
    ]
    while pending:
        timelines = [[each.timeline for each in groups[place]] for place in pending]
        searched, pending = zip(pending, context.worker.vectors.nearest(timelines, vector, asked), strict=True), []
        for place, nearest in searched:
            near = [each for each in nearest if each[2] >= NEAR]
            added = (each for each in unstored[place] if each[2] >= (near[-1][2] if len(near) == asked else NEAR))
            found[place] = {}
            for timeline, key, cosine in sorted([*near, *added], key=lambda each: -each[2]):
                for each in corpora[timeline].by_summary.get(key, ()):
                    if tests or not each.is_test:
                        # A statement with phrasings has several vectors, and the nearest counts.
                        found[place].setdefault(each.id, cosine)
            # The index holds the summaries of all Steps; ask again if those of other Steps crowded these out.
            if len(found[place]) < enough and len(near) == asked < _MOST_NEIGHBOURS:
                pending.append(place)
        asked *= 4
    return found
