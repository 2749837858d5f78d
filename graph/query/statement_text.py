"""A statement in text, always with its grade and its conditions.

Budgets count this text, so it lies below the adapters.
"""

import re
from collections.abc import Iterator
from typing import Any

from graph.model.knowledge import Passage, Shown, ShownLesson
from graph.model.parts import LessonParts
from graph.model.records import FORMULA, Record, Statement
from graph.query.excerpts import shortened
from graph.text.phrasing import some

_MOST_PLACES = 2
_MOST_VALUES = 12

_WIDE = re.compile(r"[^\x00-\u07ff]")
_INLINE = "; formula: "
_LABELS = {"state_of": "state of", "advanced_by": "advanced by", "completion": "complete when", "formula": "formula"}
_LISTS = {
    "aliases": "also called",
    "invariants": "invariant",
    "confused_with": "not to be confused with",
    "checked_by": "checked by",
}
_LESSON_PARTS = {"check": "how to check", "exceptions": "when it does not apply"}
_MAPPING_PARTS = {
    "field": "field",
    "unit": "unit",
    "default": "default",
    "missing": "missing means",
    "empty": "empty means",
    "version": "version",
}


def _data_lines(card: dict[str, Any]) -> Iterator[str]:
    if "denominator" in card:
        yield from (f"{part}: {card[part]}" for part in ("numerator", "denominator") if part in card)
    yield from (f"grain: {card[name]}" for name in ("grain",) if name in card)
    for name in ("built_on", "source_columns", "primary_key", "made_from", "values"):
        yield from [f"{name.replace('_', ' ')}: {', '.join(card[name])}"] if name in card else []
    yield from (f"lineage: {each}" for each in card.get("lineage", []))
    yield from (f"needs: {each}" for each in card.get("joins", []))
    yield from (f"warning: {each}" for each in [*card.get("warnings", []), *filter(None, [card.get("caveat")])])
    if "on" in card:
        yield f"join on: {card['on']}"
    if "reasons" in card:
        yield (f"measured in {card['measured_in'].rpartition('/')[2]}: " if "measured_in" in card else "") + "; ".join(
            card["reasons"]
        )
    if places := card.get("read_from"):
        rows = f"{card['rows']:,} rows; " if "rows" in card else ""
        yield f"{rows}{'a view, ' if card.get('view') else ''}read from {some(places, _MOST_PLACES)}"
    yield from _columns(card)


def _columns(card: dict[str, Any]) -> Iterator[str]:
    """Those with nothing but a name and a type share a line."""
    columns = card.get("columns", [])
    if bare := [column_text(each) for each in columns if each.keys() == {"name", "signature"}]:
        yield f"columns: {', '.join(bare)}"
    yield from (f"column {column_text(each)}" for each in columns if each.keys() != {"name", "signature"})
    if more := card.get("more_columns"):
        yield f"and {more:,} more columns; resolve the table, or table.column"


def column_text(column: dict[str, Any]) -> str:
    remarks = [
        shortened(" ".join(column.get("comment", "").split()), 160),
        column.get("values") and f"values {some(column['values'], _MOST_VALUES)}",
        column.get("caveat"),
    ]
    head = f"{column['name']} {column['signature']}".rstrip()
    return ": ".join(filter(None, [head, "; ".join(filter(None, remarks))]))


def marks_of(statement: Shown) -> str:
    marks = [statement.kind, statement.grade]
    marks += [each for each in (statement.describes, statement.status) if each not in ("implementation", "active")]
    marks += [word for word, is_so in (("contested", statement.contested), ("expired", statement.expired)) if is_so]
    marks += ["blocking"] if statement.card.get("blocking") else []
    return ", ".join(marks)


def statement_text(statement: Shown, *, gaps: bool = False) -> str:
    """`gaps` names the parts that a lesson lacks, for a reader who could fill them in."""
    head = f"- {statement.id} [{marks_of(statement)}] in {', '.join(statement.scopes) or 'all scopes'}"
    # Every line is indented, so that a statement's own text cannot pass for another statement's heading.
    # Nor can the further lines of a part, which may quote a ticket, pass for another part.
    details = ("\n    | ".join(part.splitlines()) for part in detail_lines(statement, gaps=gaps))
    return "\n  ".join([head, *statement.text.splitlines(), *details])


def one_line(title: str, most: int = 200) -> str:
    """A title on one line. It is shortened, but a metric's formula is kept whole. Applying it twice changes nothing."""
    words, *formulas = (" ".join(each.split()) for each in title.replace(FORMULA, _INLINE).split(_INLINE))
    return _INLINE.join([shortened(words, most), *formulas])


def passage_text(passage: Passage) -> str:
    extent = "document text" if passage.is_whole else "an excerpt of document text"
    head = f"- {passage.id} [{', '.join(filter(None, [extent, passage.caution]))}] in {passage.scope}"
    lines = (f"| {each}" for each in passage.text.splitlines() if each.strip())
    return "\n  ".join([head, " ".join(f"{passage.title} ({passage.address})".split()), *lines])


def token_count(text: str) -> int:
    """An estimate that needs no model: four Latin characters to a token, and one for each Chinese character."""
    wide = len(_WIDE.findall(text))
    return wide + -(-(len(text) - wide) // 4)


def detail_lines(statement: Shown, *, gaps: bool = False) -> Iterator[str]:
    yield from (f"only if: {each}" for each in statement.conditions)
    yield from (f"not if: {each}" for each in statement.exceptions)
    if statement.lesson:
        yield from _lesson(statement.lesson, gaps=gaps)
    if statement.status_reason:
        yield f"{statement.status.replace('_', ' ')}: {statement.status_reason}"
    yield from (f"superseded by {each}" for each in statement.superseded_by)
    for other in statement.contested_by:
        conditions = f" (only if: {'; '.join(other.conditions)})" if other.conditions else ""
        stronger = ", on better evidence" if other.has_better_evidence else ""
        yield f"contested by {other.id}{stronger}: {other.text}{conditions}"
    yield from _card(statement.kind, statement.card)
    if statement.about and statement.form not in ("concept", "relation"):
        yield f"about: {some(statement.about)}"
    yield from (f"{each.id} is {each.source} {each.type} {each.target}" for each in statement.edges)
    for each in statement.evidence:
        place = f"{each.source}:{each.lines[0]} at {(each.commit or '')[:12]}" if each.lines else each.source
        yield f"evidence ({each.basis}): {' '.join(filter(None, [place, each.quote and repr(each.quote), each.note]))}"
    for check in statement.checks:
        yield f"check {check.outcome} at {check.commit[:12]}: {check.subject}" + (
            f" ({check.detail})" if check.detail else ""
        )


def _lesson(lesson: ShownLesson, *, gaps: bool) -> Iterator[str]:
    def named(parts: list[str]) -> str:
        return ", ".join(_LESSON_PARTS.get(each, each) for each in parts)

    yield from (f"{named([name])}: {text}" for name in LessonParts.model_fields if (text := getattr(lesson, name)))
    if lesson.deeper:
        yield f"with --depth detail: {named(lesson.deeper)}"
    if gaps and lesson.gaps:
        yield f"gap: {named(lesson.gaps)}"
    if lesson.learned_from:
        yield f"learned from: {some(lesson.learned_from)}"
    yield from (
        f"the remedy may not hold, since {each} is superseded: {why}" for each, why in lesson.superseded.items()
    )
    for each in lesson.ruled_out:
        case = f" for {each.case}" if each.case else ""
        yield f"ruled out{case} by {each.author} on {each.date} ({each.id}, not reviewed): {each.text}"
    if more := lesson.ruled_out_count - len(lesson.ruled_out):
        yield f"ruled out {more:,} {'more ' * bool(lesson.ruled_out)}times; see its history"


def _card(kind: str, card: dict[str, Any]) -> Iterator[str]:
    # A metric's text ends in its formula.
    said = [name for name in _LABELS if name in card and (kind, name) != ("metric", "formula")]
    yield from (f"{_LABELS[name]}: {card[name]}" for name in said)
    ban = card.get("forbids", {})
    yield from (f"forbids: {name} {ban[name]}" for name in ("imports", "calls") if name in ban)
    if "waives" in card:
        yield f"waives the change {card['waives']}"
    yield from _data_lines(card)
    yield from (f"{label}: {'; '.join(card[name])}" for name, label in _LISTS.items() if card.get(name))
    for mapping in card.get("mappings", []):
        parts = (f"{label} {mapping[name]}" for name, label in _MAPPING_PARTS.items() if name in mapping)
        yield "; ".join([f"in code: {mapping['target']}", *parts])
    for option in card.get("rejected_options", []):
        yield f"rejected: {option['option']}" + (f", because {option['reason']}" if "reason" in option else "")
    yield from (
        f"{name.replace('_', ' ')} {card[name]}" for name in ("valid_from", "expires", "held_until") if name in card
    )


def with_limits(record: Record) -> str:
    """A record's words with its conditions and exceptions, for a model's prompt."""
    if not isinstance(record, Statement):
        return record.title
    limits = {"when": record.conditions, "except": record.exceptions}
    return record.title + "".join(f" ({word}: {'; '.join(map(str, each))})" for word, each in limits.items() if each)
