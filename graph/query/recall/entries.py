"""Chooses what answers a question, best first, and which other statements are close to it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from graph.model.documents import Section
from graph.model.ids import file_id
from graph.model.knowledge import Passage
from graph.model.recall import RecallRequest
from graph.model.records import Statement
from graph.model.tables import Tabular
from graph.query.conditions import Situation
from graph.query.context import ReadContext
from graph.query.recall.anchors import BY_ID, Found, asks_only_for, distinct, named, named_in_prose, only_points
from graph.query.recall.bundles import places_of
from graph.query.recall.passages import offer_of
from graph.query.recall.relevance import SURE_OF_TEXT, Fit, Question
from graph.query.sections import holding, sections_mentioning
from graph.query.statements import is_current, subjects_of
from graph.snapshot.documents import STATEMENTS, Document, Partition

MOST_CONFIRMED = 5
_MOST_UNCONFIRMED = 5
# Below this score, a statement has no more to do with a question than any other.
_CLOSE, _CLOSE_BY_WORDS_ALONE = 0.2, 0.05
_CLOSE_BESIDE_AN_ANSWER = 0.3
_FOR_THE_NAME = 0.05
# A column's comment comes after a card that fits as well, and a document's second passage after another's first.
_BEHIND = 0.1
# Shares of the best score: what is sure must come near it, and what is unconfirmed not far from it.
_NEARLY_AS_GOOD, _NOT_FAR = 0.85, 0.7
_PASSAGES = 2


@dataclass
class EntryPoint:
    document: Document
    how: str
    score: float = 0
    is_named: bool = False
    is_rule: bool = False
    is_sure: bool = False
    passage: Passage | None = None


class Entries(NamedTuple):
    chosen: list[EntryPoint]
    unconfirmed: list[Document]  # statements
    unsure_passages: list[Passage]
    near: list[Document]
    scores: dict[str, float]
    question: Question
    code: list[Document]  # what the question names as code
    plain: list[Document]  # the code that its plain words may mean


def enter(
    context: ReadContext,
    request: RecallRequest,
    situation: Situation,
    referent: Found | None = None,
    *,
    phrasings: Mapping[str, Sequence[str]] = {},
    passages: bool = True,
) -> Entries:
    """A question that only names something is answered with all that is known of it. Any other needs a good fit."""
    text, stands = request.text, partial(_stands, context, request, passages)
    names = distinct(each for each in [*filter(None, [referent]), *named(context, text)] if stands(each.document))
    plain = [each for each in named_in_prose(context, text) if each not in names]
    is_general = asks_only_for(text, (each.document for each in names))
    if not names:
        meant = [each for each in plain if asks_only_for(text, [each.document])]
        names, is_general = _asked_file(context, situation) if is_general else meant, is_general or bool(meant)
    code = [each.document for each in names if each.document.path]
    about = list({each.id: each for one in code for each in _statements_on(context, one)}.values())
    named_ids = {each.id for each in (*about, *(each.document for each in names))}
    question = Question(context, text, vectors=request.vectors, phrasings=phrasings)
    fits = question.fits([*(each.document for each in names), *about], stands)
    entries = _weighed(context, fits, named_ids)
    exact = []
    for found in (
        each for each in names if each.document.partition != Partition.SECTION or each.document.id in entries
    ):
        entry = entries.setdefault(found.document.id, EntryPoint(found.document, found.how))
        entry.how, entry.is_named = found.how, True
        is_code = not found.document.body
        entry.is_sure |= not is_code and _has_rules(context, found.document)
        if found is referent or is_general or (found.how == BY_ID and not is_code):
            exact.append(entries.pop(found.document.id))
        elif is_code:
            del entries[found.document.id]
        elif not question.is_understood:
            exact.append(entries.pop(found.document.id))
    ranked = sorted(entries.values(), key=lambda each: (-round(each.score, 6), each.document.id))
    is_pointing = bool(referent) or (only_points(text) and not names)
    close = [] if is_pointing else _applying_first(context, _close(exact, ranked, question), situation)
    unsure = [each for each in close if question.is_understood and _is_text(each) and each.score < SURE_OF_TEXT]
    close = [each for each in close if each not in unsure]
    is_anchored = exact or close or any(each.is_sure and each.is_named for each in ranked)
    chosen = [*exact, *(each for each in ranked if each in close or (each.is_named and is_anchored))]
    chosen.sort(key=_is_text)
    best = max((each.score for each in chosen), default=0)
    rest = [each for each in ranked if each not in chosen and _applies(context, each, situation)]
    return Entries(
        chosen=[*chosen, *(_on_code(context, chosen, question) if passages else [])],
        unconfirmed=[] if is_pointing else _unconfirmed(chosen, rest, named_ids, question),
        unsure_passages=[each.passage for each in unsure if each.passage and each.score > best],
        near=[each.document for each in ranked],
        scores={each.document.id: each.score for each in fits},
        question=question,
        code=code,
        plain=[each.document for each in plain],
    )


def _asked_file(context: ReadContext, situation: Situation) -> list[Found]:
    """A question that names nothing, and asks for nothing in particular, is about the file that the asker works on."""
    files = (context.document(file_id(repo, situation.path or "")) for repo in context.view.focused_steps)
    return [Found(each, "--path") for each in files if each]


def _statements_on(context: ReadContext, code: Document) -> Iterator[Document]:
    for place in (each for own in places_of(context, code) for each in context.stated_as(own)):
        about = (each for each in context.knowledge.under(place, Statement) if place in subjects_of(each))
        yield from filter(None, (context.document(each.id) for each in about))


def _close(exact: Sequence[EntryPoint], ranked: Sequence[EntryPoint], question: Question) -> list[EntryPoint]:
    """A passage must be nearly as good as the best of all, and a statement only as the best statement."""

    def is_good(entry: EntryPoint) -> bool:
        rivals = (each for each in (*exact, *ranked) if _is_statement(each) or not _is_statement(entry))
        return entry.score >= (_NEARLY_AS_GOOD if entry.is_rule else _NOT_FAR) * max(each.score for each in rivals)

    # Among cards and pages on one topic, the second or third is often the one that was meant.
    is_on_topic = question.is_understood and any(each.is_sure and _is_card(each) for each in ranked)
    good = [each for each in ranked if is_good(each) and (each.is_sure or (is_on_topic and _is_card(each)))]
    passages = [each for each in good if _is_text(each)]
    return [each for each in good if each not in passages[_PASSAGES:]]


def _unconfirmed(
    chosen: Sequence[EntryPoint], rest: Sequence[EntryPoint], named_ids: set[str], question: Question
) -> list[Document]:
    floor = _CLOSE_BESIDE_AN_ANSWER if chosen else _CLOSE if question.is_understood else _CLOSE_BY_WORDS_ALONE
    least = max([floor, *(_NOT_FAR * each.score for each in chosen if _is_statement(each))])
    is_answered = any(map(_is_statement, chosen))
    close = (each for each in rest if each.score >= least or (each.document.id in named_ids and not is_answered))
    return [each.document for each in close if _is_statement(each)][:_MOST_UNCONFIRMED]


def _is_statement(entry: EntryPoint) -> bool:
    return entry.document.partition in STATEMENTS


def _is_card(entry: EntryPoint) -> bool:
    return not entry.is_rule and not _is_text(entry)


def _is_text(entry: EntryPoint) -> bool:
    return entry.document.partition == Partition.SECTION


def _applying_first(context: ReadContext, close: Sequence[EntryPoint], situation: Situation) -> list[EntryPoint]:
    """Puts statements that do not apply to the asker last, so that they take no place from those that do."""
    apart = [each for each in close if not _applies(context, each, situation)]
    return [*[each for each in close if each not in apart][:MOST_CONFIRMED], *apart[:MOST_CONFIRMED]]


def _applies(context: ReadContext, entry: EntryPoint, situation: Situation) -> bool:
    record = context.knowledge.get(entry.document.id)
    return not isinstance(record, Statement) or situation.admits(record)


def _stands(context: ReadContext, request: RecallRequest, passages: bool, document: Document) -> bool:
    record = document.record if document.body else None
    expired_too = request.candidates and isinstance(record, Statement) and record.holds_at(context.view.moment)
    is_material = isinstance(record, Tabular | Section) and record.is_live and passages
    return record is None or is_material or expired_too or is_current(record, context.view.moment)


def _weighed(context: ReadContext, fits: Sequence[Fit], names: set[str]) -> dict[str, EntryPoint]:
    """A section stands for the statement that was drawn from it, if there is one."""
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
        bonus = _FOR_THE_NAME * (document.id in names) - _BEHIND * is_lesser
        how = "near in meaning" if fit.cosine > fit.coverage else "shared words"
        entry = entries.setdefault(
            document.id, EntryPoint(document, how, fit.score + bonus, is_rule=fit.is_rule, passage=passage)
        )
        entry.is_sure |= fit.is_sure(bonus)
    return entries


def _has_rules(context: ReadContext, document: Document) -> bool:
    """Whether statements are about it. A question that names it gets those, whatever else it asks."""
    about = context.knowledge.under(document.id, Statement)
    return any(document.id in subjects_of(each) and each.is_live for each in about)


def _on_code(context: ReadContext, chosen: Sequence[EntryPoint], question: Question) -> list[EntryPoint]:
    """What the documents say where they mention the code that was asked about."""
    taken, found = {each.document.id for each in chosen}, []
    for code in (each.document for each in chosen if each.document.path):
        for section in sections_mentioning(context, code.id)[:_PASSAGES]:
            statement, passage = offer_of(context, section, question.sentence_of(section.text))
            document = context.document((statement or section).id)
            if document and (statement or passage) and document.id not in taken:
                taken.add(document.id)
                found.append(EntryPoint(document, f"mentioning {code.name}", passage=passage))
    return found[:_PASSAGES]
