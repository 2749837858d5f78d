"""What a question is about: things that it names, or failing that, statements that it resembles."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from graph.retrieve.corpus import Corpus
from graph.retrieve.data.mentions import named_tabular
from graph.retrieve.documents import Document
from graph.retrieve.locate.mentions import named_files, possible_identifiers
from graph.retrieve.lookup import named_exactly
from graph.retrieve.names import name_key, units_of
from graph.retrieve.reading import Reading
from graph.retrieve.search import Query, text_hits, vector_hits
from graph.retrieve.shelves import STATEMENTS
from graph.retrieve.terms import count_terms
from graph.wire.records import Concept

_MOST_UNITS = 400
_LONGEST_NAME = 16
_MOST_NAMESAKES = 5
_CANDIDATES = 60
BY_ID = "its id"
# A statement anchors a question by meaning alone, by words alone, or by a fair share of both.
_CLOSE, COVERED, _TOGETHER = 0.42, 0.6, 0.8


class Found(NamedTuple):
    document: Document
    how: str


class Resemblance(NamedTuple):
    document: Document
    cosine: float
    coverage: float  # the share of the question's words that it has

    @property
    def score(self) -> float:
        return self.cosine + self.coverage

    @property
    def anchors(self) -> bool:
        return self.cosine >= _CLOSE or self.coverage >= COVERED or (self.cosine > 0 and self.score >= _TOGETHER)


def named(reading: Reading, text: str) -> list[Found]:
    tabular = (Found(each, "its name") for each in named_tabular(reading, text))
    ids = (reading.document(word.strip("`'\",.?()")) for word in [text.strip(), *text.split()[:_MOST_UNITS]])
    return [
        *(Found(each, BY_ID) for each in ids if each),
        *named_concepts(reading, text),
        *tabular,
        *_code(reading, text),
    ]


def distinct(found: Iterable[Found]) -> list[Found]:
    first: dict[str, Found] = {}
    for each in found:
        first.setdefault(each.document.id, each)
    return list(first.values())


def resembling(reading: Reading, text: str, *, vectors: bool) -> list[Resemblance]:
    """Best first."""
    corpora, query = reading.statement_corpora, Query.of(text)
    cosines = vector_hits(reading, corpora, text, limit=_CANDIDATES // 2) if vectors else {}
    found = []
    for corpus in corpora.values():
        ids = {each.document.id for each in text_hits([corpus], query, shelves=STATEMENTS, limit=_CANDIDATES)}
        for document in map(corpus.documents.__getitem__, ids | (cosines.keys() & corpus.documents.keys())):
            coverage = len(corpus.matched(document, query.weights)) / max(len(query.weights), 2)
            found.append(Resemblance(document, cosines.get(document.id, 0), coverage))
    return sorted(found, key=lambda each: (-round(each.score, 6), each.document.id))


def named_concepts(reading: Reading, text: str) -> Iterator[Found]:
    """The longest name wins: "sales order" is not also about "order"."""
    corpora = reading.knowledge.corpora.values()
    known = [found for each in corpora if (found := each.derived("name prefixes", partial(_name_prefixes, each)))]
    if not known:
        return
    units = units_of(text)[:_MOST_UNITS]
    endings = [[], *map(units_of, reading.knowledge.ontology().name_suffixes)]
    start = 0
    while start < len(units):
        longest, last = start, min(len(units), start + _LONGEST_NAME)
        while longest < last and any(tuple(units[start : longest + 1]) in each for each in known):
            longest += 1
        for end in range(longest, start, -1):
            keys = (name_key(units[start:end] + ending) for ending in endings)
            concepts = [each for key in keys for each in reading.knowledge.under(key, Concept)]
            if concepts := [each for each in concepts if reading.view.is_in_focus(each.scopes)]:
                for concept in concepts:
                    if document := reading.document(concept.id):
                        is_alias = units_of(concept.name)[: end - start] != units[start:end]
                        yield Found(document, "an alias" if is_alias else "its name")
                start = end - 1
                break
        start += 1


def _name_prefixes(corpus: Corpus) -> set[tuple[str, ...]]:
    """The units with which the names of its concepts begin."""
    names = (key.split(" ")[1:] for key in corpus.by_key if key.startswith(name_key([])))
    return {tuple(name[:end]) for name in names for end in range(1, len(name) + 1)}


def _code(reading: Reading, text: str) -> Iterator[Found]:
    """A plain word counts only if it is all that was asked, or is capitalised and something is known about it."""
    identifiers = possible_identifiers(text)
    alone = len(count_terms(text)) <= 1 or not re.search(r"\s", text.strip())
    for corpus in reading.corpora.values():
        for files, certainty in named_files(corpus, text):
            yield from (Found(each, "its path") for each in files if certainty == 1 and len(files) <= _MOST_NAMESAKES)
        for name, certainty in identifiers.items():
            symbols = named_exactly(corpus, name)
            known = [each for each in symbols if reading.knowledge.ids_under(each.id)]
            if certainty == 1 or alone:
                yield from (Found(each, "its name") for each in (known or symbols)[:_MOST_NAMESAKES])
            elif name[0].isupper():
                yield from (Found(each, "its name") for each in known[:_MOST_NAMESAKES])
