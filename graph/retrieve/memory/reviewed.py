"""The statements that may be copied out of Lorebase, to be read where nobody can ask what became of them."""

import posixpath
from collections.abc import Collection
from dataclasses import replace

from graph.retrieve.reading import Reading
from graph.retrieve.recall.conditions import Situation
from graph.retrieve.showing import is_current, kind_of, shown_in, trust_order
from graph.wire.memory import Sourced
from graph.wire.origins import Source, yields_key
from graph.wire.records import Claim, Statement

_KINDS_FIRST = ("constraint", "lesson", "preference", "decision", "assumption")


def reviewed(reading: Reading) -> list[Statement]:
    """The weightiest first. A flagged one is among them, marked: a doubt is no ground for silence."""
    live, view = reading.knowledge.live_statements(), reading.view
    held = [each for each in live if view.is_in_focus(each.scopes) and is_accepted(reading, each)]
    return sorted(filter(Situation.in_view(view).admits, held), key=weight_order)


def is_accepted(reading: Reading, statement: Statement) -> bool:
    """A waiver speaks of one change only."""
    moment = reading.knowledge.moment
    is_waiver = isinstance(statement, Claim) and bool(statement.waives)
    is_graded = statement.grade_at(moment) in ("verified", "asserted", "gap")
    return is_current(statement, moment) and is_graded and not is_waiver


def weight_order(statement: Statement) -> tuple[object, ...]:
    kind = kind_of(statement)
    rank = _KINDS_FIRST.index(kind) if kind in _KINDS_FIRST else len(_KINDS_FIRST) + isinstance(statement, Claim)
    return not (isinstance(statement, Claim) and statement.blocking), rank, trust_order(statement), statement.id


def is_personal(statement: Statement) -> bool:
    return any(scope.startswith("@") for scope in statement.scopes)


def impersonal(reading: Reading) -> Reading:
    """For what a repo's other readers will see: no preference, and nothing of another repo or project.

    The view is narrowed, and not the result, since a preference could also show as the other side of a contradiction.
    """
    view = reading.view
    reader = replace(view.caller, user="", repos=frozenset(filter(None, [view.focus])))
    return Reading(reading.sources, view.seen_by(reader, view.focus))


def source_names(reading: Reading, statement: Statement) -> list[str]:
    return [
        source.name
        for source in reading.knowledge.under(yields_key(statement.id), Source)
        if any(
            each.id == statement.id and not each.ended
            for one in source.harvests.values()
            for each in one.yields.values()
        )
    ]


def is_read_from(reading: Reading, statement: Statement, file_names: Collection[str]) -> bool:
    return bool(file_names) and any(posixpath.basename(each) in file_names for each in source_names(reading, statement))


def sourced(reading: Reading, statement: Statement, *, evidence: bool = False) -> Sourced:
    shown = shown_in(reading, statement, evidence=evidence)
    if shown.lesson:
        # Nobody reviews these.
        shown.lesson.ruled_out = []
    origin = (
        "the schema or the data" if statement.is_found else f"proposed by {statement.author or 'an unknown author'}"
    )
    return Sourced(**dict(shown), source=", ".join(source_names(reading, statement)[:2]) or origin)
