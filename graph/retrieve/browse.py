"""Entry points by exact name, words and meaning."""

import posixpath
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from graph.errors import BadInput, NotFound
from graph.retrieve.corpus import Corpus
from graph.retrieve.data.finding import tabular_named
from graph.retrieve.documents import Document
from graph.retrieve.excerpts import shortened
from graph.retrieve.lookup import named_exactly
from graph.retrieve.names import name_key, units_of
from graph.retrieve.reading import Reading, day_of
from graph.retrieve.search import Query, TextHit, text_hits, vector_hits
from graph.retrieve.shelves import STATEMENTS, Shelf
from graph.retrieve.showing import is_current, shown_in
from graph.retrieve.terms import name_terms
from graph.retrieve.tickets import text_of
from graph.retrieve.wiki import absent_sections
from graph.store.facts import StoredVersion
from graph.store.timelines import record_of
from graph.tickets.text import state_line
from graph.wire.reads import Browsed, BrowseRequest, Item
from graph.wire.records import Material, Tracked
from graph.wire.tables import Tabular
from graph.wire.wiki import Section

_SYMBOL_KINDS = ("function", "class", "field", "test")
_KINDS = {
    kind: (kind,) for kind in (*_SYMBOL_KINDS, "file", "contract", "commit", "incident", "ticket", "pull_request")
} | {
    "symbol": _SYMBOL_KINDS,
    "method": ("function",),
    **{kind: (kind,) for kind in ("section", "table", "column")},
}
# Searched apart, so that a thousand tests and commits cannot crowd out the code.
_CODE = (Shelf.SYMBOL, Shelf.SOURCE_FILE)
_APART = ([Shelf.TICKET], [Shelf.SECTION], [Shelf.TABLE])
_REST = tuple(shelf for shelf in Shelf if shelf not in (*_CODE, *STATEMENTS) and [shelf] not in _APART)
_CANDIDATES = 200
_EXACT, _TEXT, _NAME, _MEANING, _IS_CODE = 3.0, 1.0, 0.7, 1.2, 0.35


class _Match(NamedTuple):
    corpus: Corpus
    document: Document
    exact: float
    text: float
    name: float
    cosine: float

    def score(self, best_text: float) -> float:
        lexical = _EXACT * self.exact + _TEXT * self.text / best_text + _NAME * self.name
        return lexical + _MEANING * self.cosine + _IS_CODE * (self.document.shelf in (*_CODE, *STATEMENTS, Shelf.TABLE))


def browse(reading: Reading, request: BrowseRequest) -> Browsed:
    corpora = reading.corpora | reading.statement_corpora
    if not corpora:
        raise NotFound("nothing is indexed; run: lorebase index PATH")
    kinds = _kinds(reading, request.kind)
    query = Query.of(request.text, among=corpora.values())
    cosines = (
        vector_hits(reading, corpora, request.text, limit=max(50, request.limit) * (4 if kinds else 1))
        if request.vectors
        else {}
    )
    matches = _matches(reading, list(corpora.values()), request, query, kinds, cosines)
    # A table or a column stands for the lines of SQL that define it, of which there may be many copies.
    tabular = (record_of(match.document.body) for match in matches if match.document.shelf == Shelf.TABLE)
    defining = {place for each in tabular if isinstance(each, Tabular) for place in each.defined_at if "::" in place}
    matches = [match for match in matches if match.document.id not in defining]
    best_text = max((match.text for match in matches), default=0) or 1
    best = sorted(matches, key=lambda match: (-round(match.score(best_text), 9), match.document.id))[: request.limit]
    versions = reading.versions(match.document.id for match in best)
    if not any(match.exact or match.text for match in best):
        reading.notes.append(
            "nothing indexed has these words" + ("; the items are only near in meaning" if best else "")
        )
    items = [_item(match, match.score(best_text), query, versions[match.document.id]) for match in best]
    for item in items:
        if isinstance(record := reading.knowledge.get(item.id), Tracked):
            ticket = text_of(reading, record)
            item.summary = shortened(f"{state_line(ticket)}: {ticket.title or record.title}", 200)
        elif isinstance(record, Section):
            item.address, item.summary = record.address, shortened(record.summary or record.title, 300)
        elif isinstance(record, Tabular):
            item.summary = shortened(" ".join(record.title.split()), 200)
        elif isinstance(record, Material):
            item.summary = shortened(record.summary or record.title, 200)
        elif record:
            item.statement, item.summary = shown_in(reading, record), record.title
    return reading.complete(Browsed(items=items))


def _kinds(reading: Reading, kind: str | None) -> Collection[str]:
    ontology = reading.knowledge.ontology()
    groups = {"concept": list(ontology.concept_kinds), "claim": list(ontology.claim_kinds), "link": ["link"]}
    choices = {**_KINDS, **{each: [each] for kinds in groups.values() for each in kinds}, **groups}
    if kind is None:
        return ()
    if chosen := choices.get(kind) or choices.get(kind.lower()):
        return chosen
    raise BadInput(f"there is no kind {kind[:100]!r}; choose from {', '.join(choices)}")


def _matches(
    reading: Reading,
    corpora: Sequence[Corpus],
    request: BrowseRequest,
    query: Query,
    kinds: Collection[str],
    cosines: Mapping[str, float],
) -> list[_Match]:
    name = request.text.strip().strip("`").removesuffix("()")
    key = name_key(units_of(name[:200]))
    exact = {entity_id: share for corpus in corpora for entity_id, share in _exact(corpus, name, key).items()}
    exact |= {each.id: 1.0 for each in tabular_named(reading, request.text.strip()[:2000])}
    found = {
        hit.document.id: hit
        for shelves in (_CODE, _REST, STATEMENTS, *_APART)
        for hit in text_hits(corpora, query, shelves=shelves, kinds=kinds, limit=_CANDIDATES + request.limit)
    }
    others = {*exact, *cosines} - found.keys()
    for corpus in corpora:
        documents = [corpus.documents[each] for each in others & corpus.documents.keys()]
        scores = corpus.score(documents, query.weights).tolist()
        found |= {each.id: TextHit(corpus, each, score) for each, score in zip(documents, scores, strict=True)}
    absent = absent_sections(reading, [each.id for _, each, _ in found.values() if each.shelf == Shelf.SECTION])
    return [
        _Match(corpus, each, exact.get(each.id, 0), text, _name_overlap(each, query), cosines.get(each.id, 0))
        for corpus, each, text in found.values()
        if each.id not in absent and _is_wanted(reading, corpus, each, kinds)
    ]


def _is_wanted(reading: Reading, corpus: Corpus, document: Document, kinds: Collection[str]) -> bool:
    if record := record_of(document.body) if document.body else None:
        view = reading.view
        is_there = record.is_live if isinstance(record, Material) else is_current(record, view.moment)
        if not (record.existed_at(view.as_at) if isinstance(record, Tracked) else is_there):
            return False
    if kinds:
        return document.kind in kinds
    # A fix is shown once, as its incident.
    return document.kind != "commit" or document.past.sha not in corpus.history.incidents


def _exact(corpus: Corpus, text: str, key: str) -> dict[str, float]:
    """An id, a path or a name; half as much for a name in another letter case."""
    exact = {each.id: 0.5 for each in corpus.symbols_by_name.get(text.lower(), [])}
    exact |= {each.id: 1.0 for each in named_exactly(corpus, text)}
    files = corpus.files_by_name.get(posixpath.basename(text), [])
    exact |= {each.id: 1.0 for each in files if f"/{each.path}".endswith(f"/{text}")}
    exact |= {each.id: 1.0 for each in corpus.by_key.get(key, ())}
    return exact | ({text: 1.0} if text in corpus.documents else {})


def _name_overlap(document: Document, query: Query) -> float:
    terms = name_terms(document.name.rpartition(" > ")[2] if document.kind == "section" else document.name)
    shared = len(terms & query.weights.keys())
    return shared / (len(terms) + len(query.weights) - shared) if shared else 0


def _item(match: _Match, score: float, query: Query, version: StoredVersion) -> Item:
    document = match.document
    reasons = ["exact name"] if match.exact else []
    if match.text and not match.exact:
        reasons.append(f"words: {query.spell(match.corpus.matched(document, query.weights))}")
    if match.cosine:
        reasons.append("near in meaning")
    if document.past.sha:
        summary = f"{day_of(document.past.time)} {document.name}"
    else:
        doc = version.get("doc", "").partition("\n")[0]
        summary = " — ".join(
            filter(None, [version.get("signature"), doc, document.skip and f"not read: {document.skip}"])
        )
    return Item(
        id=document.id,
        kind=document.kind,
        name=document.name,
        score=round(score, 4),
        reasons=reasons,
        summary=shortened(summary, 200),
    )
