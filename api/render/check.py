"""What `check` found, as text, as Markdown for a pull request, and as SARIF."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple
from urllib.parse import quote

from more_itertools import map_reduce

from api.render.impact import command_blocks, command_heading, implied_tests, unlisted
from api.render.markup import code_span, on_one_line, sarif_message
from graph.model.check import HIDDEN_RULE, Breakage, Checked, Place, TouchedIncident, TouchedStatement
from graph.model.ids import repo_of
from graph.model.incidents import NOT_IN_CHECKOUT
from graph.model.options import ReportFormat
from graph.query.excerpts import shortened
from graph.query.paging import Block, beyond_limit, page, short_id
from graph.query.statement_text import statement_text
from graph.text.phrasing import counted, counted_from_plural

MARKER = "<!-- lorebase check -->"
# GitHub takes 65,536 characters in a comment.
_MOST_BYTES = 55_000
_MOST_NOTE_CHARS = 400
_PLACES_FIRST = 5
_BACKGROUND_FIXES = 1
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~${}]")
# An escape does not stop these, since they are found in the rendered text.
_LINKING = re.compile(r"@|[#!%](?=\w)|:(?=//)|(?<=www)\.", re.IGNORECASE)

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def report(answer: Checked, form: ReportFormat, budget: int) -> str:
    if form == "text":
        return _checked_text(answer, budget)
    return {"markdown": _checked_markdown, "sarif": _checked_sarif}[form](answer)


def report_text(answer: Checked, budget: int) -> str:
    return answer.report or _checked_text(answer, budget)


class Rule(NamedTuple):
    id: str
    heading: str
    noun: str  # in the plural
    level: Literal["error", "warning", "note"]
    meaning: str


BLOCKING = Rule("blocking-claim", "Blocking", "blocking claims", "error", "The team marked this claim as blocking.")
BROKEN = Rule("broken-code", "Broken", "broken places", "warning", "The change leaves this code broken.")
BREACH = Rule("broken-rule", "Goes against a rule", "broken rules", "warning", "The change does what a rule forbids.")
COMPANION = Rule("companion", "Usually changes too", "files", "note", "This file nearly always changes with another.")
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
    """Everything that `check` found, the most serious first."""
    yield from (_statement(BLOCKING, each) for each in answer.blocking)
    yield from (_breakage(answer, each) for each in answer.broken)
    others = [each for each in (*answer.constraints, *answer.lessons) if not each.blocks]
    yield from (_statement(BREACH, each) for each in others if each.outcome == "broken")
    yield from (_incident(UNDONE, each, [each.confidence]) for each in answer.undone)
    for each in answer.companions:
        yield Finding(
            COMPANION,
            each.path,
            f"[in {each.shared} of the last {each.total} commits to {each.place.path}]",
            [],
            each.place,
        )
    yield from (_statement(LESSON if x.kind == "lesson" else CONSTRAINT, x) for x in others if x.outcome != "broken")
    yield from (Finding(UNTESTED, each.of, f"{each.case} [{each.reason}]", [], each.place) for each in answer.untested)
    yield from (Finding(TEST, short_id(answer, each.id), f"[{each.reason}]", []) for each in answer.tests)
    yield from (_incident(INCIDENT, each, []) for each in answer.incidents)


def verdict(answer: Checked) -> str:
    """What was established. Never "passed", which would read as if the change were known to work."""
    if not answer.files:
        return f"nothing differs from {answer.base[:12]}" if answer.base else "the diff is empty"
    symbols = sum(len(each.symbols) + len(each.new_symbols) for each in answer.files)
    size = f"{counted(len(answer.files), 'file')}, {counted(symbols, 'symbol')}"
    size += f", since {answer.base[:12]}" if answer.base else ""
    left_out, others = answer.left_out, [each for each in (*answer.constraints, *answer.lessons) if not each.blocks]
    sure = sum(each.confidence == "certain" for each in answer.broken)
    unsure = len(answer.broken) - sure
    breaches = sum(each.outcome == "broken" for each in others)
    counts = [
        ("blocked by {}", len(answer.blocking), "claim"),
        ("breaks {}", sure + left_out.get("broken", 0) * (not unsure), "place"),
        ("may break {}", unsure and unsure + left_out.get("broken", 0), "place"),
        ("goes against {}", breaches, "rule"),
        ("undoes {}", len(answer.undone) + left_out.get("undone", 0), "past fix"),
        ("leaves out {} that usually changes too", len(answer.companions), "file"),
        (
            "has {} to read",
            len(others) - breaches + left_out.get("constraints", 0) + left_out.get("lessons", 0),
            "rule",
        ),
    ]
    parts = [form.format(counted(count, noun).replace("fixs", "fixes")) for form, count, noun in counts if count]
    # It can bring a bug back in other words than those that the fix removed.
    near = counted_from_plural(len(answer.incidents) + left_out.get("incidents", 0), "past fixes")
    limits = [f"it edits the code of {near}"] if answer.incidents and not parts else []
    parts = parts or [f"no known {'rule' if answer.incidents else 'rule, fix'} or caller is affected"]
    limits += [] if answer.fits else ["the diff does not fit the indexed commit"]
    limits += [f"{each} was not examined" for each in answer.unexamined] if answer.fits else []
    return ", ".join(parts) + (f", but {' and '.join(limits)}" if limits else "") + f" ({size})"


def waiver(answer: Checked) -> str | None:
    """The proposal that would waive the blocking claims which the caller may read."""
    about = [each.id for each in answer.blocking if each.id != HIDDEN_RULE]
    proposal = {"op": "add_claim", "kind": "decision", "text": "WHY", "about": about, "waives": answer.change}
    return json.dumps(proposal) if about else None


def _statement(rule: Rule, statement: TouchedStatement) -> Finding:
    head, *lines = (line.strip() for line in statement_text(statement).splitlines())
    marks, length = head[head.index("[") : head.index("]") + 1], len(statement.text.splitlines())
    state = "broken" if statement.outcome in ("broken", "undecided") else "touched"
    how = f"{'may be ' * (statement.confidence != 'certain')}{state}: {statement.via}"
    details = [
        how,
        *(line for line in lines[length:] if line != f"about: {statement.about[0] if statement.about else ''}"),
    ]
    details += ["its assertion is not broken"] if statement.outcome == "kept" else []
    details += [f"waived for this change by {statement.waived_by}"] if statement.waived_by else []
    text = f"{marks} {' '.join(lines[:length])}"
    return Finding(rule, statement.id, text, details, statement.place, statement.waived_by)


def _breakage(answer: Checked, found: Breakage) -> Finding:
    """A place in another repo cannot be pointed at in a pull request, so it stands in the text."""
    text = f"{found.effect}{' [possible]' * (found.confidence != 'certain')}"
    if repo_of(found.id) in answer.commits:
        return Finding(BROKEN, short_id(answer, found.id), text, [found.cause], found.place)
    here = Place(path=answer.files[0].path, line=1)
    return Finding(BROKEN, found.id, f"(line {found.place.line}) {text}", [found.cause], here)


def _broken_blocks(answer: Checked) -> Iterator[Block]:
    """Each cause once, with a line for each place. The causes take turns, so that a budget cuts the longest lists."""
    for cause, group in map_reduce(answer.broken, lambda each: each.cause).items():
        for rank, found in enumerate(group):
            repo, name = repo_of(found.id), found.id.partition("::")[2]
            where = f"{'' if repo in answer.commits else f'{repo}:'}{found.place.path}:{found.place.line}"
            line = " ".join(filter(None, [where, name, found.effect, "[possible]" * (found.confidence != "certain")]))
            text = "\n  ".join(map(on_one_line, ["" if rank else f"- {cause}", line])).lstrip("\n")
            yield Block(BROKEN.heading, BROKEN.noun, -1.2 if rank < _PLACES_FIRST else rank, text)


def _incident(rule: Rule, incident: TouchedIncident, marks: list[str]) -> Finding:
    details = [incident.reason, *([f"its fix no longer stands: {incident.superseded}"] if incident.superseded else [])]
    details += [NOT_IN_CHECKOUT] if incident.lacking else []
    return Finding(
        rule, incident.id, f"[{', '.join([incident.date, *marks])}] {incident.title}", details, incident.place
    )


def _checked_text(answer: Checked, budget: int) -> str:
    blocks = [Block("", "verdicts", -3, verdict(answer))]
    seen: Counter[str] = Counter()
    guarding = {test for each in answer.undone for test in each.tests}
    implied = {short_id(answer, each) for each in implied_tests(answer.tests, answer.commands) - guarding}
    # A fix whose lines the change leaves alone is only background.
    background = [each.id for each in answer.incidents if each.reason.startswith("fixed in ")][_BACKGROUND_FIXES:]
    broken = list(_broken_blocks(answer))
    for finding in findings(answer):
        rule = finding.rule
        if rule == BROKEN:
            blocks, broken = blocks + broken, []
            continue
        if (rule == TEST and finding.id in implied) or (rule == INCIDENT and finding.id in background):
            continue
        # The other lists take turns, so that a long one does not crowd out the rest.
        blocks.append(
            Block(
                rule.heading,
                rule.noun,
                {BLOCKING: -2, BREACH: -1.1, UNDONE: -1}.get(rule, seen[rule.id]),
                _text(finding),
            )
        )
        seen[rule.id] += 1
    if background:
        more = f"- and {len(background):,} more in this code, which `resolve` lists"
        blocks.append(Block(INCIDENT.heading, "counts of incidents", seen[INCIDENT.id], more))
    blocks += command_blocks(answer.commands)
    if proposal := waiver(answer):
        blocks.append(Block("To let this change pass, propose and approve", "waivers", -1.5, proposal))
    notes = [*answer.notes, *unlisted(answer.left_out, answer.commands)]
    return page(answer.model_copy(update={"notes": notes}), blocks, budget)


def _text(finding: Finding) -> str:
    lines = [f"- {finding.id} {finding.text}", *finding.details]
    if finding.rule == INCIDENT:
        return on_one_line(f"{lines[0]} ({'; '.join(finding.details)})")
    if finding.place and finding.details:
        lines[1] = f"{finding.place.path}:{finding.place.line}: {lines[1]}"
    return "\n  ".join(" ".join(line.splitlines()) for line in lines)


def _checked_markdown(answer: Checked) -> str:
    """A comment for a pull request. What people wrote stays text: no link, mention, markup or quick action."""
    lines = [MARKER, f"### Lorebase: {verdict(answer)}"]
    room, cut = _MOST_BYTES, 0
    for rule, group in groupby(findings(answer), key=lambda each: each.rule):
        items = []
        for item in map(_item, group):
            if len(item.encode()) < room:
                items.append(item)
                room -= len(item.encode()) + 1
            else:
                cut += 1
        if rule in (TEST, INCIDENT) and items:
            lines += ["", f"<details><summary>{rule.heading} ({len(items)})</summary>", "", *items, "", "</details>"]
        elif items:
            lines += ["", f"#### {rule.heading}", "", *items]
    for command in answer.commands:
        if len((item := f"{_escaped(command_heading(command))}: {code_span(command.command)}").encode()) < room:
            lines += ["", item]
            room -= len(item.encode()) + 2
        else:
            cut += 1
    if (proposal := waiver(answer)) and len(proposal) < room:
        lines += ["", "To let this change pass, propose and approve:", "", "```json", proposal, "```"]
    notes = [
        *answer.notes,
        *beyond_limit(answer.left_out),
        *([f"cut to fit a comment: {cut:,} entries"] if cut else []),
    ]
    lines += [line for note in notes for line in ("", f"Note: {_escaped(shortened(note, _MOST_NOTE_CHARS))}")]
    basis = ", ".join(f"{code_span(repo)} at {code_span(commit[:12])}" for repo, commit in answer.commits.items())
    return "\n".join([*lines, "", f"Checked against {basis}, revision {answer.revision}."])


def _item(finding: Finding) -> str:
    place = f" at {code_span(f'{finding.place.path}:{finding.place.line}')}" if finding.place else ""
    lines = [f"- {code_span(finding.id)}{place} {_escaped(finding.text)}"]
    # Each begins with a character that no list, heading or rule does.
    return "\n".join([*lines, *(f"  - \u2060{_escaped(each)}" for each in finding.details)])


def _escaped(text: str) -> str:
    return _LINKING.sub("\\g<0>\u2060", _MARKUP.sub(r"\\\g<0>", on_one_line(text)))


def _checked_sarif(answer: Checked) -> str:
    placed = [(each, each.place) for each in findings(answer) if each.place]
    rules = list(dict.fromkeys(each.rule for each, _ in placed))
    notes = [
        {"level": "warning", "message": sarif_message(each)} for each in (*answer.notes, *beyond_limit(answer.left_out))
    ]
    run = {
        "tool": {"driver": {"name": "Lorebase", "rules": [_rule(each) for each in rules]}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": [_result(each, place, rules.index(each.rule)) for each, place in placed],
        "properties": {
            **answer.model_dump(include={"passed", "fits", "change", "commits", "revision"}),
            TEST.noun: [each.id for each in answer.tests],
        },
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1, ensure_ascii=False)


def _rule(rule: Rule) -> dict[str, object]:
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.heading},
        "fullDescription": {"text": rule.meaning},
        "help": {"text": f"{rule.meaning} `lorebase resolve ID` tells more."},
        "defaultConfiguration": {"level": rule.level},
    }


def _result(finding: Finding, place: Place, rule_index: int) -> dict[str, object]:
    artifact = {"uri": quote(place.path, errors="replace"), "uriBaseId": "%SRCROOT%"}
    waivers = [{"kind": "external", "status": "accepted", "justification": f"waived by {finding.waived_by}"}]
    return {
        "ruleId": finding.rule.id,
        "ruleIndex": rule_index,
        # GitHub ignores suppressions, and would fail the pull request for a waived error.
        "level": "note" if finding.waived_by else finding.rule.level,
        "message": sarif_message("\n".join([f"{finding.id} {finding.text}", *finding.details])),
        "locations": [{"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": place.line}}}],
        "suppressions": waivers if finding.waived_by else [],
    }
