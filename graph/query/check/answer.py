"""`check`: what a diff breaks, what is known about the code that it changes, and which tests to run."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from graph.model.check import (
    ChangedFile,
    Checked,
    CheckRequest,
    Place,
    TestCommand,
    TestToRun,
    TouchedStatement,
    UntestedCase,
)
from graph.query.changes.edits import Edit, best_overlay
from graph.query.changes.sides import Change, change_of
from graph.query.changes.statements import NewUse, touched_statements, with_hidden_rules
from graph.query.changes.trees import TreeChange, compare
from graph.query.check.assertions import decide
from graph.query.check.change_key import change_key
from graph.query.check.companions import missed_companions
from graph.query.check.inspecting import Inspected, Inspector
from graph.query.check.past import Past, past_of
from graph.query.conditions import Situation
from graph.query.context import ReadContext
from graph.query.impact.answer import starts_of_edits
from graph.query.impact.selection import tests_and_commands
from graph.query.impact.testing import tests_checking, tests_reached
from graph.query.impact.walk import ImpactWalk
from graph.query.limits import Limiter
from graph.store.views import view_at

_MOST_HOPS = 3
_MOST_WALKED = 2000
# Every broken place needs an edit, so more of them are listed than of anything else.
_LEAST_BROKEN = 50
_NEW_USES = {
    "CALLS": "newly called",
    "USES": "newly used",
    "EXTENDS": "newly extended",
    "OVERRIDES": "newly overridden",
}
_RULES = ("constraint", "assumption", "lesson")
_BOUNDARY = re.compile(
    r"\b(?:empty|blank|missing|absent|unset|null|nil|(?-i:None|NaN)|undefined|zero|negative|off[- ]by[- ]one|bounds?"
    r"|(?:over|under)flows?|boundar(?:y|ies)|(?:edge|corner) cases?|too (?:long|large|big|short|small|many)|maximum"
    r"|minimum|leading|trailing|non[- ]?ascii|duplicated?)\b"
    r"|为空|空值|空列表|空字符串|空指针|缺失|缺省|负数|为零|越界|溢出|边界|上限|下限",
    re.IGNORECASE | re.ASCII,
)


def check(context: ReadContext, present: ReadContext, request: CheckRequest, inspector: Inspector) -> Checked:
    """`context` has the commit that the diff is applied to, and `present` has the statements that hold now."""
    context, (repo, edits, fits) = best_overlay(context, request.diff, allow_empty=request.allow_empty)
    if present.view.heads:
        present = ReadContext(present.sources, present.view.at_heads())
    if (head := present.view.steps.get(repo)) and head != context.view.steps[repo]:
        own, shared = context.indexed(repo).history, present.indexed(repo).history.order
        for edit in edits:
            edit.former_ids = {each: old for each in edit.touched if (old := own.id_before(each, shared)) != each}
    situation = Situation.of(version=request.version, repo=repo, path=None)
    key, past, change = change_key(edits), past_of(context, repo, edits), change_of(context, repo, edits)
    difference = compare(change.before, change.after, repo)
    inspected = inspector.inspect(change, difference) if edits else Inspected([], [])
    touched = partial(
        touched_statements,
        situation=situation,
        edits=edits,
        change=key,
        incidents=[*past.undone, *past.incidents],
        uses=_new_uses(change, difference, present),
        decide=partial(decide, change, inspector, situation),
    )
    if present.view.focus is None:
        # Another repo's rules for a path are not this one's.
        present = ReadContext(present.sources, replace(present.view, focus=repo))
    statements = readable = touched(present)
    if unscoped := _without_scopes(present):
        statements = with_hidden_rules(readable, touched(unscoped))
    kept = [each.id for each in readable if each.outcome == "kept" and "forbids" in each.card]
    statements, readable = ([each for each in found if each.id not in kept] for found in (statements, readable))
    tests, commands = _tests_to_run(context, edits, past, readable)
    limited = Limiter(request.limit)
    lessons, constraints = ([x for x in statements if (x.kind == "lesson") == is_so] for is_so in (True, False))
    answer = Checked(
        passed=not any(each.blocks for each in statements),
        change=key,
        fits=fits,
        base=request.base,
        files=[_file(each, difference) for each in edits],
        broken=limited("broken", inspected.broken, least=_LEAST_BROKEN),
        companions=limited("companions", missed_companions(context.code(repo), edits)),
        unexamined=inspected.unexamined,
        kept=kept,
        constraints=limited(
            "constraints", constraints, least=sum(x.blocks or x.outcome == "broken" for x in constraints)
        ),
        lessons=limited("lessons", lessons, least=sum(each.blocks for each in lessons)),
        undone=limited("undone", past.undone),
        incidents=limited("incidents", past.incidents),
        tests=limited("tests", tests),
        commands=commands,
        untested=limited("untested", _untested_cases(context, edits, past, readable)),
    )
    answer.left_out = limited.left_out
    context.complete(answer)
    answer.commit, answer.commits = answer.commits[repo], {repo: answer.commits[repo]}
    return answer


def _new_uses(change: Change, difference: TreeChange, present: ReadContext) -> list[NewUse]:
    """The edges that the change adds to code of which something is known."""
    uses, had = [], {(each.type, each.target) for each in difference.removed_edges}
    for kind, source, target, confidence in sorted(each[:4] for each in difference.added_edges):
        user = change.after.document(source)
        is_new = kind in _NEW_USES and confidence == "certain" and (kind, target) not in had
        if is_new and user and user.path in change.paths and present.knowledge.has(target):
            blob, name = change.after.blobs([user])[source], re.split("[:.]", target)[-1]
            first, last = (blob.outline.get(user.qualname) or [(1, len(blob.lines))])[0]
            line = next((n for n, text in enumerate(blob.lines[first - 1 : last], first) if name in text), first)
            uses.append(NewUse(target, _NEW_USES[kind], Place(path=user.path, line=line)))
    return uses


def _tests_to_run(
    context: ReadContext, edits: Sequence[Edit], past: Past, statements: Sequence[TouchedStatement]
) -> tuple[list[TestToRun], list[TestCommand]]:
    """The tests written for what the change touches, and then the tests that call it, nearest first."""
    found = [(test, f"regression test of {each.commit[:8]}") for each in past.undone for test in each.tests]
    found += tests_checking(statements)
    standing = [each for each in past.incidents if not each.superseded]
    found += [(test, f"regression test of {each.commit[:8]}") for each in standing for test in each.tests]
    touched = [each for edit in edits for each in map(context.document, edit.touched) if each and each.qualname]
    found += [(each.id, "the change edits it") for each in touched if each.kind == "test"]
    starts = starts_of_edits(context, edits)
    reached = tests_reached(context, ImpactWalk(context, starts, hops=_MOST_HOPS, max_nodes=_MOST_WALKED))
    return tests_and_commands(context, (x.document for x in starts), required=found, reached=reached, edits=edits)


def _untested_cases(
    context: ReadContext, edits: Sequence[Edit], past: Past, statements: Sequence[TouchedStatement]
) -> list[UntestedCase]:
    deleted = {each for edit in edits for each in edit.deleted}

    def lack(tests: Sequence[str], otherwise: str) -> str | None:
        present = [each for each in tests if context.document(each)]
        if not present:
            return otherwise
        return f"the change deletes its test {present[0].partition(':')[2]}" if deleted.issuperset(present) else None

    cases = []
    incidents = {each.id: each for each in (*past.undone, *past.incidents) if not each.superseded}
    # A rule for a whole folder, such as one of AGENTS.md, is no case that a test could cover.
    for statement in (each for each in statements if each.about or not (each.via or "").startswith("applies to ")):
        taught = (incidents.get(each) for each in (statement.lesson.learned_from if statement.lesson else ()))
        tests = [*statement.card.get("checked_by", []), *(test for each in taught if each for test in each.tests)]
        if reason := lack(tests, "no test is in its checked_by"):
            cases += [
                UntestedCase(of=statement.id, case=x, reason=reason, place=statement.place) for x in _cases(statement)
            ]
    for incident in incidents.values():
        lines = past.messages.get(incident.id, incident.title).splitlines()
        boundary = next((line.strip() for line in lines if _BOUNDARY.search(line)), None)
        reason = lack(incident.tests, "no regression test is known")
        if reason and (boundary or incident.tests or incident in past.undone):
            case = (
                incident.title
                if boundary is None or boundary.startswith(incident.title)
                else f"{incident.title}: {boundary}"
            )
            cases.append(UntestedCase(of=incident.id, case=case, reason=reason, place=incident.place))
    return cases


def _cases(statement: TouchedStatement) -> Iterator[str]:
    if statement.kind in _RULES or (statement.form == "claim" and _BOUNDARY.search(statement.text)):
        case = (statement.lesson and statement.lesson.trigger) or statement.text
        limits = [*(f"only if {x}" for x in statement.conditions), *(f"not if {x}" for x in statement.exceptions)]
        yield f"{case} ({'; '.join(limits)})" if limits else case
    yield from statement.card.get("invariants", [])
    for mapping in statement.card.get("mappings", []):
        name = mapping.get("field") or statement.card["name"]
        yield from (f"{name} is {state}: {mapping[state]}" for state in ("missing", "empty") if state in mapping)


def _without_scopes(context: ReadContext) -> ReadContext | None:
    """A context with the knowledge of all repos, so that every token gets the same verdict.

    None if the caller can already read all of it.
    """
    view = context.view
    caller = replace(view.caller, repos=None)
    timelines = view_at(context.store, caller, view.revision, view.moment).timelines
    if len(timelines) == len(view.timelines):
        return None
    return ReadContext(context.sources, replace(view, caller=caller, timelines=timelines, focus_is_named=True))


def _file(edit: Edit, difference: TreeChange) -> ChangedFile:
    symbols = [name for name, touch in edit.touched.items() if touch.is_direct and name != edit.id_of()]
    added = [new.id for old, new in difference.symbols.values() if new and not old and new.path == edit.path]
    return ChangedFile(
        path=edit.path,
        old_path=edit.old_path,
        deleted=not edit.new_path,
        fit=edit.fit,
        symbols=symbols,
        new_symbols=added,
    )
