"""A read as a run's log keeps it: what was asked, and only what the asker was shown."""

from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel

from graph.render.page import short_id
from graph.store.steps import Step
from graph.wire.check import TestToRun, TouchedIncident
from graph.wire.impact import Impact
from graph.wire.joins import CheckedJoin, ListedJoin, ListedTable
from graph.wire.knowledge import Passage
from graph.wire.reads import Answer, FileHit, IncidentHit, Located, Rationale, ReadRequest, Resolved, SectionHit
from graph.wire.recall import Chronicle, Recalled
from graph.wire.runs import LoggedRead, Served

# These name things, and tell nothing of them.
_POINTERS = ("near_misses", "anchors", "edges", "links", "events", "possible_callers")
_KINDS = (
    (FileHit, "file"),
    (IncidentHit | TouchedIncident | Rationale, "incident"),
    (Passage | SectionHit, "section"),
    (TestToRun, "test"),
    (ListedTable, "table"),
    (ListedJoin | CheckedJoin, "link"),
)


def logged(command: str, request: ReadRequest, answer: Answer, text: str | None, step: Step | None) -> LoggedRead:
    """`text` is the form that the asker got, if that was not JSON. `step` is what it read of the run's repo."""
    asked = getattr(request, "text", None)
    entries: list[Any] = [answer] if isinstance(answer, Resolved | Chronicle) else []
    lists = (value for name, value in answer if name not in _POINTERS and isinstance(value, list))
    entries += [Served(id=each, kind="other") for each in answer.changed] if isinstance(answer, Impact) else []
    entries += [each for value in lists for each in value if getattr(each, "id", None)]
    shown = {each.id: _kind(each) for each in entries if text is None or _is_in(text, answer, each)}
    return LoggedRead(
        command=command,
        time=datetime.now(UTC),
        text=asked,
        scopes=[request.repo] if request.repo else list(answer.commits) if len(answer.commits) == 1 else [],
        revision=answer.revision,
        commit=step.commit if step else None,
        step=step.number if step else None,
        items=[Served(id=name, kind=kind) for name, kind in shown.items()],
        ranking=[each.id for each in answer.files] if isinstance(answer, Located) else [],
        refused=isinstance(answer, Recalled) and not answer.anchored,
    )


def _kind(entry: BaseModel) -> str:
    return getattr(entry, "kind", None) or next((kind for form, kind in _KINDS if isinstance(entry, form)), "other")


def _is_in(text: str, answer: Answer, entry: BaseModel) -> bool:
    label = entry.name if isinstance(entry, ListedTable) else getattr(entry, "address", None)
    return short_id(answer, getattr(entry, "id", "")) in text or bool(label and label in text)
