"""Chooses the entry points for a question, best first. There are none if nothing known fits it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from graph.model.documents import Section
from graph.model.knowledge import Passage
from graph.model.recall import RecallRequest
from graph.model.records import Statement
from graph.model.tables import Tabular
from graph.query.conditions import Situation
from graph.query.context import ReadContext
from graph.query.recall.anchors import BY_ID, COVERED, Found, Resemblance, distinct, named, only_points
from graph.query.recall.passages import offer_of
from graph.query.recall.relevance import Fit, Question
from graph.query.sections import holding, sections_mentioning
from graph.query.statements import is_current, subjects_of
from graph.snapshot.documents import Document, Partition

# A card, a decision or a page is about a topic, and many questions on that topic have no answer in it.
_ANSWERS = 0.6
_FOR_THE_NAME = 0.05
# A column's comment comes after a card that fits as well, and a document's second passage after another's first.
_BEHIND = 0.1
_NEARLY_AS_GOOD = 0.75
_MOST_RESEMBLING = 5
_MOST_WEIGHED = 20
_PASSAGES_ON_CODE = 3


@dataclass
class EntryPoint:
    document: Document
    how: str
    score: float = 0
    is_named: bool = False
    has_rules: bool = False
    is_sure: bool = False
    passage: Passage | None = None


class Entries(NamedTuple):
    chosen: list[EntryPoint]
    near: list[Document]
    scores: dict[str, float]


def enter(
    context: ReadContext, request: RecallRequest, text: str, referent: Found | None, situation: Situation
) -> Entries:
    """`text` is the question without the words that point to the `referent`."""
    stands = partial(_stands, context, request)
    names = distinct(each for each in [*filter(None, [referent]), *named(context, text)] if stands(each.document))
    question = Question(context, text, vectors=request.vectors)
    fits = question.fits([each.document for each in names], stands)
    entries = _weighed(context, fits, {each.document.id for each in names})
    exact = []
    for found in (
        each for each in names if each.document.partition != Partition.SECTION or each.document.id in entries
    ):
        entry = entries.setdefault(found.document.id, EntryPoint(found.document, found.how))
        entry.how, entry.is_named, entry.has_rules = found.how, True, _has_rules(context, found.document)
        entry.is_sure |= entry.has_rules
        if found is referent or found.how == BY_ID or not found.document.body or not question.is_understood:
            exact.append(entries.pop(found.document.id))
    ranked = sorted(entries.values(), key=lambda each: (-round(each.score, 6), each.document.id))
    close = [] if referent or only_points(request.text) else _close(exact, ranked, question)
    close = _applying_first(context, close, situation)
    is_anchored = exact or close or any(each.is_sure and each.is_named for each in ranked)
    chosen = [*exact, *(each for each in ranked if each in close or (each.is_named and is_anchored))]
    scores = {each.document.id: each.score for each in fits}
    return Entries([*chosen, *_on_code(context, chosen, question)], [each.document for each in ranked], scores)


def _close(exact: Sequence[EntryPoint], ranked: Sequence[EntryPoint], question: Question) -> list[EntryPoint]:
    least = _NEARLY_AS_GOOD * max((each.score for each in [*exact, *ranked]), default=0)
    good = [each for each in ranked if each.score >= least]
    # Among cards and pages on one topic, the second or third is often the one that was meant.
    is_on_topic = question.is_understood and any(each.is_sure and not _is_rule(each.document) for each in ranked)
    return [each for each in good if each.is_sure or (is_on_topic and not _is_rule(each.document))]


def _applying_first(context: ReadContext, close: Sequence[EntryPoint], situation: Situation) -> list[EntryPoint]:
    """Puts statements that do not apply to the asker last, so that they take no place from those that do."""
    records = ((each, context.knowledge.get(each.document.id)) for each in close)
    apart = [each for each, record in records if isinstance(record, Statement) and not situation.admits(record)]
    return [*[each for each in close if each not in apart][:_MOST_RESEMBLING], *apart[:_MOST_RESEMBLING]]


def _stands(context: ReadContext, request: RecallRequest, document: Document) -> bool:
    record = document.record if document.body else None
    expired_too = request.candidates and isinstance(record, Statement) and record.holds_at(context.view.moment)
    is_material = isinstance(record, Tabular | Section) and record.is_live
    return record is None or is_material or expired_too or is_current(record, context.view.moment)


def _weighed(context: ReadContext, fits: Sequence[Fit], names: set[str]) -> dict[str, EntryPoint]:
    """A section stands for the statement that was drawn from it, if there is one."""
    fits = [each for place, each in enumerate(fits) if place < _MOST_WEIGHED or each.document.id in names]
    records = (context.knowledge.get(each.document.id) for each in fits)
    sections = {each.id: each for each in holding(context, (each for each in records if isinstance(each, Section)))}
    entries: dict[str, EntryPoint] = {}
    quoted: set[str] = set()
    for fit in fits:
        document, passage = fit.document, None
        is_lesser = document.partition == Partition.TABLE and document.id not in names
        if document.partition == Partition.SECTION:
            section = sections.get(document.id)
            statement, passage = offer_of(context, section, fit.sentence) if section else (None, None)
            if not (statement or passage):
                continue
            document = (statement and context.document(statement.id)) or document
            if section and not statement:
                is_lesser = section.document in quoted
                quoted.add(section.document)
        score = fit.score + _FOR_THE_NAME * (document.id in names) - _BEHIND * is_lesser
        how = "near in meaning" if fit.cosine > fit.coverage else "shared words"
        entry = entries.setdefault(document.id, EntryPoint(document, how, score, passage=passage))
        entry.is_sure |= _is_sure(fit, score)
    return entries


def _is_sure(fit: Fit, score: float) -> bool:
    if _is_rule(fit.document):
        return Resemblance(fit.document, fit.cosine, fit.coverage).anchors
    # A long page has most words.
    return score >= _ANSWERS or (not fit.cosine and min(fit.coverage, fit.rare_coverage) >= COVERED)


def _is_rule(document: Document) -> bool:
    return document.partition in (Partition.CLAIM, Partition.RELATION) and document.kind != "decision"


def _has_rules(context: ReadContext, document: Document) -> bool:
    """Whether statements are about it. A question that names it gets those, whatever else it asks."""
    about = context.knowledge.under(document.id, Statement)
    return any(document.id in subjects_of(each) and each.is_live for each in about)


def _on_code(context: ReadContext, chosen: Sequence[EntryPoint], question: Question) -> list[EntryPoint]:
    """What the documents say where they mention the code that was asked about."""
    taken, found = {each.document.id for each in chosen}, []
    for code in (each.document for each in chosen if each.document.path):
        for section in sections_mentioning(context, code.id)[:_PASSAGES_ON_CODE]:
            statement, passage = offer_of(context, section, question.sentence_of(section.text))
            document = context.document((statement or section).id)
            if document and (statement or passage) and document.id not in taken:
                taken.add(document.id)
                found.append(EntryPoint(document, f"mentioning {code.name}", passage=passage))
    return found[:_PASSAGES_ON_CODE]
