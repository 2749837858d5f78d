"""`browse`: one ranked list of everything that matches a text by exact name, by words or by meaning."""

import heapq
import posixpath
import re
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from operator import attrgetter
from typing import NamedTuple

from graph.errors import BadInput, NotFound
from graph.model.documents import Section
from graph.model.reads import Browsed, BrowseRequest, Item
from graph.model.records import Material, Tracked
from graph.model.tables import Tabular
from graph.model.ticket_text import state_line
from graph.query.context import ReadContext, day_of, in_background
from graph.query.data.finding import tabular_named
from graph.query.excerpts import shortened
from graph.query.lookup import named_exactly
from graph.query.search import Query, TextHit, text_hits, vector_hits
from graph.query.sections import absent_sections
from graph.query.statements import is_current, shown_in
from graph.query.tickets import text_of
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import STATEMENTS, Document, Partition
from graph.snapshot.history import Lineage
from graph.text.terms import name_key, name_terms, units_of

_SYMBOL_KINDS = ("function", "class", "field", "test")
_KINDS = {
    kind: (kind,) for kind in (*_SYMBOL_KINDS, "file", "contract", "commit", "incident", "ticket", "pull_request")
} | {
    "symbol": _SYMBOL_KINDS,
    "method": ("function",),
    **{kind: (kind,) for kind in ("section", "table", "column")},
}
# Searched apart, so that a thousand tests and commits cannot crowd out the code.
_CODE = (Partition.SYMBOL, Partition.SOURCE_FILE)
_APART = ([Partition.TICKET], [Partition.SECTION], [Partition.TABLE])
_REST = tuple(
    partition for partition in Partition if partition not in (*_CODE, *STATEMENTS) and [partition] not in _APART
)
_FAVOURED = frozenset([*_CODE, *STATEMENTS, Partition.TABLE])
_CANDIDATES = 200
_HASH = re.compile("[0-9a-fA-F]{7,64}")
_EXACT, _TEXT, _NAME, _MEANING, _IS_CODE = 3.0, 1.0, 0.7, 1.2, 0.35


class _Match(NamedTuple):
    corpus: Corpus
    document: Document
    exact: float
    text: float
    cosine: float


def browse(context: ReadContext, request: BrowseRequest) -> Browsed:
    corpora = context.corpora | context.statement_corpora
    if not corpora:
        raise NotFound("nothing is indexed; run: lorebase index PATH")
    kinds = _kinds(context, request.kind)
    asked = max(50, request.limit) * (4 if kinds else 1)
    near = in_background(lambda: vector_hits(context, corpora, request.text, limit=asked) if request.vectors else {})
    query = Query.of(request.text, among=corpora.values())
    matches = _matches(context, list(corpora.values()), request, query, kinds, near)
    best = _best(matches, query, request.limit, is_wanted=lambda each: _is_wanted(context, each, kinds))
    if not any(match.exact or match.text for match, _ in best):
        context.notes.append(
            "nothing indexed has these words" + ("; the items are only near in meaning" if best else "")
        )
    items = [_item(match, score, query) for match, score in best]
    for item in items:
        if isinstance(record := context.knowledge.get(item.id), Tracked):
            ticket = text_of(context, record)
            item.summary = shortened(f"{state_line(ticket)}: {ticket.title or record.title}", 200)
        elif isinstance(record, Section):
            item.address, item.summary = record.address, shortened(record.summary or record.title, 300)
        elif isinstance(record, Tabular):
            item.summary = shortened(" ".join(record.title.split()), 200)
        elif isinstance(record, Material):
            item.summary = shortened(record.summary or record.title, 200)
        elif record:
            item.statement, item.summary = shown_in(context, record), record.title
    return context.complete(Browsed(items=items))


def _kinds(context: ReadContext, kind: str | None) -> Collection[str]:
    ontology = context.knowledge.ontology()
    groups = {"concept": list(ontology.concept_kinds), "claim": list(ontology.claim_kinds), "link": ["link"]}
    choices = {**_KINDS, **{each: [each] for kinds in groups.values() for each in kinds}, **groups}
    if kind is None:
        return ()
    if chosen := choices.get(kind) or choices.get(kind.lower()):
        return chosen
    raise BadInput(f"there is no kind {kind[:100]!r}; choose from {', '.join(choices)}")


def _matches(
    context: ReadContext,
    corpora: Sequence[Corpus],
    request: BrowseRequest,
    query: Query,
    kinds: Collection[str],
    near: Future[dict[str, float]],
) -> list[_Match]:
    name = request.text.strip().strip("`").removesuffix("()")
    key = name_key(units_of(name[:200]))
    exact = {entity_id: share for corpus in corpora for entity_id, share in _exact(corpus, name, key).items()}
    exact |= {each.id: 1.0 for each in tabular_named(context, request.text.strip()[:2000])}
    found = {
        hit.document.id: hit
        for partitions in (_CODE, _REST, STATEMENTS, *_APART)
        for hit in text_hits(corpora, query, partitions=partitions, kinds=kinds, limit=_CANDIDATES + request.limit)
    }
    cosines = near.result()
    others = {*exact, *cosines} - found.keys()
    for corpus in corpora:
        documents = [corpus.documents[each] for each in others & corpus.documents.keys()]
        scores = corpus.score(documents, query.weights).tolist()
        found |= {each.id: TextHit(corpus, each, score) for each, score in zip(documents, scores, strict=True)}
    # A table or a column stands for the lines of SQL that define it, of which there may be many copies.
    tables = (
        each for _, each, _ in found.values() if each.partition == Partition.TABLE and (not kinds or each.kind in kinds)
    )
    tabular = (record for each in tables if isinstance(record := each.record, Tabular) and record.is_live)
    defining = {place for each in tabular for place in each.defined_at if "::" in place}
    return [
        _Match(corpus, each, exact.get(each.id, 0), text, cosines.get(each.id, 0))
        for corpus, each, text in found.values()
        if each.id not in defining
    ]


def _best(
    matches: Sequence[_Match], query: Query, limit: int, *, is_wanted: Callable[[_Match], bool]
) -> list[tuple[_Match, float]]:
    """The best matches and their scores. Names and records are read only for matches that can still make the list."""
    by_text = sorted(matches, key=attrgetter("text"), reverse=True)
    best_text = next((each.text for each in by_text if is_wanted(each)), 0) or 1
    unnamed = [
        _EXACT * exact + _TEXT * text / best_text + _MEANING * cosine + _IS_CODE * (document.partition in _FAVOURED)
        for _, document, exact, text, cosine in matches
    ]
    scored: list[tuple[_Match, float]] = []
    highest = [-1.0] * limit
    for place in sorted(range(len(matches)), key=unnamed.__getitem__, reverse=True):
        match, least = matches[place], highest[0] - 1e-8
        if unnamed[place] + _NAME < least:
            break
        if (score := unnamed[place] + _NAME * _name_overlap(match.document, query)) >= least and is_wanted(match):
            scored.append((match, score))
            heapq.heappushpop(highest, score)
    return sorted(scored, key=lambda each: (-round(each[1], 9), each[0].document.id))[:limit]


def _is_wanted(context: ReadContext, match: _Match, kinds: Collection[str]) -> bool:
    corpus, document = match.corpus, match.document
    if document.partition == Partition.SECTION and absent_sections(context, [document.id]):
        return False
    if record := document.record if document.body else None:
        view = context.view
        is_there = record.is_live if isinstance(record, Material) else is_current(record, view.moment)
        if not (record.existed_at(view.as_at) if isinstance(record, Tracked) else is_there):
            return False
    if kinds:
        return document.kind in kinds
    # A fix is shown once, as its incident.
    return document.kind != "commit" or document.past.sha not in corpus.history.incidents


def _exact(corpus: Corpus, text: str, key: str) -> dict[str, float]:
    """Scores by id: 1 for an exact id, path or name, and 0.5 for a name in another letter case."""
    exact = {each.id: 0.5 for each in corpus.symbols_by_name.get(text.lower(), [])}
    exact |= {each.id: 1.0 for each in named_exactly(corpus, text)}
    files = corpus.files_by_name.get(posixpath.basename(text), [])
    exact |= {each.id: 1.0 for each in files if f"/{each.path}".endswith(f"/{text}")}
    exact |= {each.id: 1.0 for each in corpus.by_key.get(key, ())}
    if _HASH.fullmatch(text) and (sha := (lineage := Lineage(corpus.history)).find(text)):
        exact |= {each.id: 1.0 for each in (lineage.commit(sha), corpus.history.incidents.get(sha)) if each}
    return exact | ({text: 1.0} if text in corpus.documents else {})


def _name_overlap(document: Document, query: Query) -> float:
    terms = name_terms(document.name.rpartition(" > ")[2] if document.kind == "section" else document.name)
    shared = len(terms & query.weights.keys())
    return shared / (len(terms) + len(query.weights) - shared) if shared else 0


def _item(match: _Match, score: float, query: Query) -> Item:
    document = match.document
    reasons = ["exact name"] if match.exact else []
    if match.text and not match.exact:
        reasons.append(f"words: {query.spell(match.corpus.matched(document, query.weights))}")
    if match.cosine:
        reasons.append("near in meaning")
    if document.past.sha:
        summary = f"{day_of(document.past.time)} {document.name}"
    else:
        parts = [document.signature, document.lead, document.skip and f"not read: {document.skip}"]
        summary = " — ".join(filter(None, parts))
    return Item(
        id=document.id,
        kind=document.kind,
        name=document.name,
        score=round(score, 4),
        reasons=reasons,
        summary=shortened(summary, 200),
    )
