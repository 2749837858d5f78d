"""What `check` found, as one list that every format writes out."""

import json
from collections.abc import Iterator
from typing import Literal, NamedTuple

from graph.phrasing import counted
from graph.render.page import short_id
from graph.render.statements import statement_text
from graph.wire.check import HIDDEN_RULE, Checked, Place, TouchedIncident, TouchedStatement


class Rule(NamedTuple):
    id: str
    heading: str
    noun: str  # in the plural
    level: Literal["error", "warning", "note"]
    meaning: str


BLOCKING = Rule("blocking-claim", "Blocking", "blocking claims", "error", "The team marked this claim as blocking.")
UNDONE = Rule("undoes-fix", "Undoes a past fix", "undone", "warning", "The change takes back the lines of a past fix.")
CONSTRAINT = Rule("constraint", "Constraints", "constraints", "note", "A reviewed statement covers the changed code.")
LESSON = Rule("lesson", "Lessons", "lessons", "note", "A lesson covers the changed code.")
UNTESTED = Rule("untested-case", "Cases with no linked test", "untested", "note", "No test is linked to this case.")
TEST = Rule("test", "Tests to run", "tests", "note", "This test bears on the changed code.")
INCIDENT = Rule(
    "past-incident", "Past incidents", "incidents", "note", "A bug was fixed or caused in the changed code."
)


class Finding(NamedTuple):
    rule: Rule
    id: str
    text: str
    details: list[str]
    place: Place | None = None
    waived_by: str | None = None


def findings(answer: Checked) -> Iterator[Finding]:
    """The weightiest first."""
    yield from (_statement(BLOCKING, each) for each in answer.blocking)
    yield from (_incident(UNDONE, each, [each.confidence]) for each in answer.undone)
    yield from (_statement(CONSTRAINT, each) for each in answer.constraints if not each.blocks)
    yield from (_statement(LESSON, each) for each in answer.lessons if not each.blocks)
    yield from (Finding(UNTESTED, each.of, f"{each.case} [{each.reason}]", [], each.place) for each in answer.untested)
    yield from (Finding(TEST, short_id(answer, each.id), f"[{each.reason}]", []) for each in answer.tests)
    yield from (_incident(INCIDENT, each, []) for each in answer.incidents)


def verdict(answer: Checked) -> str:
    counts = {"file": len(answer.files), "symbol": sum(len(each.symbols) for each in answer.files)}
    size = ", ".join(counted(count, noun) for noun, count in counts.items())
    parts = ["passed" if answer.passed else f"blocked by {counted(len(answer.blocking), 'claim')}"]
    parts += [f"with {counted(len(answer.undone) + answer.left_out.get('undone', 0), 'warning')}"] * bool(answer.undone)
    touched = {"constraint": answer.constraints, "lesson": answer.lessons}
    to_read = [counted(count, noun) for noun, found in touched.items() if (count := sum(not x.blocks for x in found))]
    parts += [f"with {' and '.join(to_read)} to read"] * bool(answer.passed and to_read)
    parts += [] if answer.fits else ["but the diff does not fit the indexed commit"]
    return f"{', '.join(parts)} ({size})"


def waiver(answer: Checked) -> str | None:
    """The proposal that would waive the blocking claims which the caller may read."""
    about = [each.id for each in answer.blocking if each.id != HIDDEN_RULE]
    proposal = {"op": "add_claim", "kind": "decision", "text": "WHY", "about": about, "waives": answer.change}
    return json.dumps(proposal) if about else None


def _statement(rule: Rule, statement: TouchedStatement) -> Finding:
    head, *lines = (line.strip() for line in statement_text(statement).splitlines())
    marks, length = head[head.index("[") : head.index("]") + 1], len(statement.text.splitlines())
    how = f"{'touched' if statement.confidence == 'certain' else 'may be touched'}: {statement.via}"
    details = [
        how,
        *(line for line in lines[length:] if line != f"about: {statement.about[0] if statement.about else ''}"),
    ]
    details += [f"waived for this change by {statement.waived_by}"] if statement.waived_by else []
    text = f"{marks} {' '.join(lines[:length])}"
    return Finding(rule, statement.id, text, details, statement.place, statement.waived_by)


def _incident(rule: Rule, incident: TouchedIncident, marks: list[str]) -> Finding:
    details = [incident.reason, *([f"its fix no longer stands: {incident.superseded}"] if incident.superseded else [])]
    return Finding(
        rule, incident.id, f"[{', '.join([incident.date, *marks])}] {incident.title}", details, incident.place
    )
