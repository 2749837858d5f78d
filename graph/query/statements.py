"""Statements as answers show them: with their grade, their conditions and whatever contests them."""

from collections.abc import Iterable
from datetime import datetime

from graph.model.ids import repo_of
from graph.model.knowledge import Observation, Opponent, Shown, ShownLesson
from graph.model.options import Grade
from graph.model.parts import METRIC_PARTS, ClaimBody, LessonParts
from graph.model.records import (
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
from graph.model.table_names import tables_of
from graph.model.tables import Tabular
from graph.query.context import ReadContext
from graph.query.data.cards import data_card
from graph.query.excerpts import shortened
from graph.query.knowledge import Knowledge
from graph.query.tickets import superseded
from graph.snapshot.documents import Document

_DETAIL = ("trigger", "remedy", "check")
_MOST_OBSERVATIONS = 3
# Nobody reviews an observation, so a long one must not push its lesson out of a budget.
_OBSERVATION_CHARS = 240

_CARD_FIELDS = {
    *("name", "definition", "aliases", "confused_with", "state_of", "advanced_by", "completion", "formula"),
    *("mappings", "invariants", "checked_by", "assertion", "rejected_options", "source", "verb", "target"),
    *("valid_from", "expires", "held_until", "supersedes"),
    *("blocking", "waives", *METRIC_PARTS),
}


def _shown_lesson(knowledge: Knowledge, lesson_id: str, lesson: ClaimBody) -> ShownLesson:
    parts = (lesson.lesson or LessonParts()).model_dump()
    observations = (each for each in knowledge.under(lesson_id, RuledOut) if each.is_live)
    newest = sorted(observations, key=lambda each: each.time, reverse=True)
    return ShownLesson(
        **parts,
        gaps=[name for name, known in (parts | {"exceptions": lesson.exceptions}).items() if not known],
        learned_from=lesson.learned_from,
        ruled_out=[_observation(each) for each in newest[:_MOST_OBSERVATIONS]],
        ruled_out_count=len(newest),
    )


def summarised(statement: Shown) -> Shown:
    """At the depth `summary`: the risk, its conditions and its gaps, and which parts lie deeper."""
    if statement.lesson is None:
        return statement
    deeper = [name for name in _DETAIL if getattr(statement.lesson, name)]
    lesson = statement.lesson.model_copy(update={**dict.fromkeys(deeper), "deeper": deeper})
    return statement.model_copy(update={"lesson": lesson})


def _observation(record: RuledOut) -> Observation:
    return Observation(
        id=record.id,
        text=shortened(" ".join(record.text.split()), _OBSERVATION_CHARS),
        case=record.case,
        author=record.author,
        date=record.time.date().isoformat(),
    )


def kind_of(record: Record) -> str:
    if isinstance(record, Claim | Concept):
        return record.kind
    if isinstance(record, PullRequest):
        return "pull_request"
    return "link" if isinstance(record, Relation) else record.label.lower()


def formula_of(document: Document) -> str | None:
    """For an answer that names a metric and does not show its card."""
    return document.record.title.rpartition(FORMULA)[2] if document.kind == "metric" else None


def subjects_of(record: Record) -> list[str]:
    """The ids that a record is about, as opposed to those that it rests on."""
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


def statements_about(context: ReadContext, ids: Iterable[str], *, evidence: bool = False) -> list[Shown]:
    knowledge = context.knowledge
    found: dict[str, Statement] = {}
    for subject in ids:
        about = (each for each in knowledge.under(subject, Statement) if subject in subjects_of(each))
        found |= {each.id: each for each in sorted(about, key=trust_order) if is_current(each, knowledge.moment)}
    return [shown_in(context, each, evidence=evidence) for each in found.values()]


def shown_in(context: ReadContext, record: Record, *, evidence: bool = False) -> Shown:
    """Like `shown`, and also says if the fix behind a lesson was reverted or its ticket reopened."""
    result = shown(context.knowledge, record, evidence=evidence)
    if result.lesson:
        result.lesson.learned_from = [each for each in result.lesson.learned_from if each not in context.hidden]
        incidents = filter(None, map(context.document, result.lesson.learned_from))
        lapses = {each.id: superseded(context, repo_of(each.id)).get(each.past.sha) for each in incidents}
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
    if isinstance(record, Claim) and record.forbids:
        outside = [each.path for each in record.exceptions if each.path and str(each) == f"path {each.path}"]
        where = {"in": [each.path for each in record.conditions if each.path], "outside": outside}
        result.card["forbids"] = record.forbids.model_dump(exclude_none=True) | where
    result.card |= data_card(knowledge, record, figures=evidence)
    if isinstance(record, Claim) and record.kind == "lesson":
        result.lesson = _shown_lesson(knowledge, record.id, record)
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
