"""Records as answers show them: with their grade, their conditions and whatever contests them."""

from collections.abc import Iterable
from datetime import datetime

from graph.data.names import tables_of
from graph.ids import repo_of
from graph.retrieve.data.cards import data_card
from graph.retrieve.documents import Document
from graph.retrieve.knowledge import Knowledge
from graph.retrieve.lessons.parts import shown_lesson
from graph.retrieve.reading import Reading
from graph.retrieve.tickets import superseded
from graph.store.timelines import record_of
from graph.wire.knowledge import Opponent, Shown
from graph.wire.options import Grade
from graph.wire.parts import METRIC_PARTS
from graph.wire.records import (
    FORMULA,
    Claim,
    Concept,
    Contradiction,
    Proposal,
    PullRequest,
    Record,
    Relation,
    Remark,
    RuledOut,
    Statement,
)
from graph.wire.tables import Tabular

_CARD_FIELDS = {
    *("name", "definition", "aliases", "confused_with", "state_of", "advanced_by", "completion", "formula"),
    *("mappings", "invariants", "checked_by", "assertion", "rejected_options", "source", "verb", "target"),
    *("valid_from", "expires", "held_until", "supersedes"),
    *("blocking", "waives", *METRIC_PARTS),
}


def kind_of(record: Record) -> str:
    if isinstance(record, Claim | Concept):
        return record.kind
    if isinstance(record, PullRequest):
        return "pull_request"
    return "link" if isinstance(record, Relation) else record.label.lower()


def formula_of(document: Document) -> str | None:
    """For an answer that names a metric and does not show its card."""
    return record_of(document.body).title.rpartition(FORMULA)[2] if document.kind == "metric" else None


def subjects_of(record: Record) -> list[str]:
    """What it makes a statement about, as against what it rests on."""
    if isinstance(record, Concept):
        return list(
            dict.fromkeys([*(each.target for each in record.mappings), *record.sources, *tables_of(record.sources)])
        )
    if isinstance(record, Relation):
        return [*(end for pair in record.pairs for end in pair), *record.tables]
    about = record.about if isinstance(record, Claim | Remark) else []
    return [*about, *(end for edge in record.edges if edge.id in about for end in (edge.source, edge.target))]


def incidents_of(record: Record) -> list[str]:
    """Those that a lesson was learned from, or that a proposal would have one learn from."""
    bodies = [getattr(op, "by", op) for op in record.operations] if isinstance(record, Proposal) else [record]
    return list(dict.fromkeys(each for body in bodies for each in getattr(body, "learned_from", None) or []))


def is_current(record: Record, moment: datetime) -> bool:
    """Whether a default answer may show it."""
    return isinstance(record, Statement) and record.holds_at(moment) and not record.has_expired(moment)


def trust_order(statement: Statement) -> tuple[bool, bool, int]:
    return statement.status == "needs_review", statement.gap, -statement.evidence_weight


def statements_about(reading: Reading, ids: Iterable[str], *, evidence: bool = False) -> list[Shown]:
    knowledge = reading.knowledge
    found: dict[str, Statement] = {}
    for subject in ids:
        about = (each for each in knowledge.under(subject, Statement) if subject in subjects_of(each))
        found |= {each.id: each for each in sorted(about, key=trust_order) if is_current(each, knowledge.moment)}
    return [shown_in(reading, each, evidence=evidence) for each in found.values()]


def shown_in(reading: Reading, record: Record, *, evidence: bool = False) -> Shown:
    """With what only the code's history tells: that the fix behind a lesson no longer stands."""
    result = shown(reading.knowledge, record, evidence=evidence)
    if result.lesson:
        result.lesson.learned_from = [each for each in result.lesson.learned_from if each not in reading.hidden]
        incidents = filter(None, map(reading.document, result.lesson.learned_from))
        lapses = {each.id: superseded(reading, repo_of(each.id)).get(each.past.sha) for each in incidents}
        result.lesson.superseded = {incident: why for incident, why in lapses.items() if why}
    return result


def shown(knowledge: Knowledge, record: Record, *, evidence: bool = False) -> Shown:
    result = Shown(
        id=record.id,
        form=record.label.lower(),
        kind=kind_of(record),
        scopes=record.scopes,
        text=record.title,
        grade=record.grade_at(knowledge.moment) if isinstance(record, Statement) else _grade_of_remark(record),
        status=record.status,
        status_reason=record.status_reason,
        about=record.about if isinstance(record, Claim | Remark) else subjects_of(record),
    )
    result.edges = [each for each in record.edges if each.id in result.about]
    if isinstance(record, Statement):
        _add_standing(knowledge, result, record)
        result.card = record.model_dump(mode="json", include=_CARD_FIELDS, exclude_defaults=True)
        # A grade never travels without what was checked, and at which commit.
        result.checks, result.evidence = record.checks, record.evidence if evidence else []
    result.card |= data_card(knowledge, record, figures=evidence)
    if isinstance(record, Claim) and record.kind == "lesson":
        result.lesson = shown_lesson(knowledge, record.id, record)
    return result


def as_unreviewed(draft: Shown) -> Shown:
    standing = {"grade": "candidate", "status": "needs_review", "status_reason": "proposed, and not yet reviewed"}
    return draft.model_copy(update=standing)


def _grade_of_remark(record: Record) -> Grade:
    is_guess = isinstance(record, RuledOut) or (isinstance(record, Tabular) and not record.is_defined)
    return "candidate" if is_guess else "asserted"


def _add_standing(knowledge: Knowledge, result: Shown, statement: Statement) -> None:
    result.describes = statement.describes
    result.conditions = [str(each) for each in statement.conditions]
    result.exceptions = [str(each) for each in statement.exceptions]
    result.derived_from = statement.derived_from
    result.expired = statement.has_expired(knowledge.moment)
    if statement.status == "superseded":
        result.superseded_by = [
            each.id for each in knowledge.under(statement.id, Statement) if statement.id in each.supersedes
        ]
    sides = (side for each in knowledge.under(statement.id, Contradiction) if each.is_live for side in each.about)
    result.contested_by = [
        Opponent(
            id=other.id,
            text=other.title,
            conditions=[str(each) for each in other.conditions],
            has_better_evidence=other.evidence_weight > statement.evidence_weight,
        )
        for other in map(knowledge.get, dict.fromkeys(sides))
        if isinstance(other, Statement) and other.id != statement.id and is_current(other, knowledge.moment)
    ]
    result.contested = bool(result.contested_by)
