"""The passages of documents that may be added to an answer."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from graph.model.documents import Section
from graph.model.ids import proposal_key
from graph.model.knowledge import Passage
from graph.model.origins import Source
from graph.model.records import Claim, Concept, Proposal, Record, Statement
from graph.query.context import ReadContext
from graph.query.statements import is_current
from graph.text.prose import FENCE, MARKDOWN_SENTENCE_END
from graph.text.terms import weight_of

_FENCED = re.compile(rf"(?ms)^ *({FENCE}).*?(?:^ *\1|\Z)|\A---\n.*?\n---$|<!--.*?-->")
_LEAST_CHARS, _MOST_CHARS = 13, 400
_MOST_READ = 20_000
_SHOWN_CHARS = 600
_MOST_LINES_OF_LINKS = 5

_DOCUMENTS = "document"
_MOST_SUCCESSIONS = 10


class Offer(NamedTuple):
    statement: Statement | None  # what the passage says, or must not be read without
    passage: Passage | None


def offer_of(context: ReadContext, section: Section, sentence: str) -> Offer:
    """What a section may add to an answer. Text is withheld if a statement drawn from it is no longer current."""
    if 2 * section.text.count("](#") > section.text.count("\n") > _MOST_LINES_OF_LINKS:
        return Offer(None, None)  # A table of contents has the words of every question, and answers none.
    moment = context.knowledge.moment
    records = list(_drawn_from(context, section))
    for is_decision, record in records:
        if is_decision and isinstance(record, Statement):
            if is_current(record, moment):
                return Offer(record, None if _quotes(record, sentence) else _passage(section, sentence))
            return Offer(_successor(context, record), None)
        if is_decision:
            caution = "from a decision record that is not accepted"
            return Offer(None, _passage(section, sentence, caution) if record.is_live else None)
    for _, record in records:
        if isinstance(record, Statement) and _quotes(record, sentence):
            return Offer(record if is_current(record, moment) else None, None)
    passage = _passage(section, sentence)
    defined = [each for _, each in records if isinstance(each, Concept) and _is_quoted_from(each, section.text)]
    if len(defined) == 1:
        return Offer(defined[0], passage) if is_current(defined[0], moment) else Offer(None, None)
    # The rest of the passage must not repeat a statement that is no longer current.
    outdated = (each for _, each in records if isinstance(each, Statement) and not is_current(each, moment))
    return Offer(None, None if any(_is_quoted_from(each, passage.text) for each in outdated) else passage)


def telling_sentences(text: str, weights: Mapping[str, float], count: int) -> list[str]:
    """The sentences with most of the question's words, or else the first ones. Each is a substring of `text`."""
    pieces = (each.strip() for each in MARKDOWN_SENTENCE_END.split(_FENCED.sub("\n\n", text[:_MOST_READ])))
    sentences = [each[:_MOST_CHARS] for each in pieces if len(each) >= _LEAST_CHARS and not each.startswith("#")]
    return sorted(sentences, key=lambda each: -weight_of(each, weights))[:count]


def around(text: str, sentence: str) -> tuple[int, int]:
    """Where the whole paragraphs around a sentence start and end. Its own is never cut, unless it is very long."""
    place = max(text.find(sentence), 0)
    breaks = [0, *(each.end() for each in re.finditer(r"\n\s*\n", text)), len(text)]
    first = max(at for at, each in enumerate(breaks[:-1]) if each <= place)
    last = first + 1
    if breaks[last] - breaks[first] > 2 * _SHOWN_CHARS:
        return place, min(place + _SHOWN_CHARS, breaks[last])
    while last + 1 < len(breaks) and breaks[last + 1] - breaks[first] <= _SHOWN_CHARS:
        last += 1
    while first and breaks[last] - breaks[first - 1] <= _SHOWN_CHARS:
        first -= 1
    return breaks[first], breaks[last]


def _drawn_from(context: ReadContext, section: Section) -> Iterator[tuple[bool, Record]]:
    """The statements and proposals of the section's document, and whether each is the document's own decision."""
    knowledge = context.knowledge
    source = knowledge.get(section.document)
    for extractor, extracted in source.harvests.items() if isinstance(source, Source) else ():
        for each in extracted.yields.values():
            if record := knowledge.get(each.id) or knowledge.get(proposal_key(each.id)):
                body = record.operations[0] if isinstance(record, Proposal) else record
                yield extractor == _DOCUMENTS and getattr(getattr(body, "by", body), "kind", "") == "decision", record


def _quotes(statement: Statement, sentence: str) -> bool:
    return bool(sentence) and any(sentence in (each.quote or "") for each in statement.evidence)


def _is_quoted_from(statement: Statement, text: str) -> bool:
    return any(each.quote and each.quote[:100] in text for each in statement.evidence)


def _successor(context: ReadContext, old: Statement) -> Statement | None:
    for _ in range(_MOST_SUCCESSIONS):
        new = next((each for each in context.knowledge.under(old.id, Claim) if old.id in each.supersedes), None)
        if new is None or is_current(new, context.knowledge.moment):
            return new
        old = new
    return None


def _passage(section: Section, sentence: str, caution: str | None = None) -> Passage:
    start, end = around(section.text, sentence)
    return Passage(
        id=section.id,
        scope=section.scope,
        address=section.address,
        title=section.title,
        text=section.text[start:end].strip(),
        is_whole=not section.text[:start].partition("\n")[2].strip() and not section.text[end:].strip(),
        caution=caution,
    )
