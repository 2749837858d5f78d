"""Checks a statement against the code graph and test reports. Only this can give it a passed `Check`."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import TypeVar

from graph.govern.reliance import citations, only_quoted
from graph.model.ids import repo_of
from graph.model.outcomes import TestOutcome, by_test
from graph.model.records import Check, Citation, Claim, Statement
from graph.query.context import ReadContext
from graph.query.structure import check_structure, commit_of
from graph.text.hashing import digest

S = TypeVar("S", bound=Statement)
_CONTENTS_KEPT = 5
# What the reports for a repo's head say of each test.
Outcomes = Callable[[str], Mapping[str, TestOutcome]]


def stored_outcomes(context: ReadContext) -> Outcomes:
    """A retired repo has none."""
    steps = context.view.steps
    return cache(lambda repo: by_test(context.store.runs.cases(repo, steps[repo].commit)) if repo in steps else {})


def with_checks(context: ReadContext, statement: S, outcomes: Outcomes) -> S:
    """The statement with its checks run again.

    Test results are remembered by a hash of the cited code. A pass counts only for the code that was tested, and counts
    again if an edit is reverted. A failure stays after an edit, until the test passes.
    """
    if not statement.checked_by:
        return statement.model_copy(update={"checks": run_checks(context, statement, outcomes)})
    tested, last = statement.tested, [each for each in statement.checks if each.kind == "test"]
    if not tested and last and statement.status == "active":
        tested = {_content(statement, statement.cites): last}  # as formats 1 to 4 kept them
    content = _content(statement, citations(context, statement.cites))
    known = tested.get(content, [each for each in last if each.outcome == "failed"])
    structure = [each for each in statement.checks if each.kind != "test"]
    checks = run_checks(context, statement.model_copy(update={"checks": structure + known}), outcomes)
    if (results := [each for each in checks if each.kind == "test"]) != known:
        tested = dict([*(each for each in tested.items() if each[0] != content), (content, results)][-_CONTENTS_KEPT:])
    return statement.model_copy(update={"checks": checks, "tested": tested})


def without_failures(statement: S) -> S:
    """Drops failed checks when a reviewer confirms the statement. A report for the current head can fail it again."""

    def passed(checks: list[Check]) -> list[Check]:
        return [each for each in checks if each.outcome != "failed"]

    tested = {content: passed(checks) for content, checks in statement.tested.items()}
    return statement.model_copy(update={"checks": passed(statement.checks) if tested else [], "tested": tested})


def run_checks(context: ReadContext, statement: Statement, outcomes: Outcomes) -> list[Check]:
    """The current results. An earlier result is kept if its outcome is the same, or if its test was not run."""
    earlier = {(each.kind, each.subject): each for each in statement.checks}
    assertion = statement.assertion if isinstance(statement, Claim) else None
    results = [check_structure(context, assertion)] if assertion else []
    for test in statement.checked_by:
        outcome = outcomes(repo_of(test)).get(test, "skipped")
        if outcome != "skipped":
            results.append(Check(kind="test", subject=test, outcome=outcome, commit=commit_of(context, test)))
        elif ("test", test) in earlier:
            results.append(earlier["test", test])
    olds = (earlier.get((each.kind, each.subject)) for each in results)
    return [old if old and old.outcome == new.outcome else new for old, new in zip(olds, results, strict=True)]


def failure_of(statement: Statement) -> str | None:
    """Why a failed check puts the statement in doubt. A requirement is never doubted because code breaks it."""
    failed = (each for each in statement.checks if each.outcome == "failed" and statement.describes != "requirement")
    return next((f"the check of {each.subject} failed at {each.commit[:12]}" for each in failed), None)


def _content(statement: Statement, cites: Mapping[str, Citation]) -> str:
    """A hash of the cited code, without files that are only quoted as evidence."""
    tested = set(statement.refs()) - {ref for ref in only_quoted(statement) if "::" not in ref}
    return digest(*sorted(each.shape_hash for ref, each in cites.items() if ref in tested))
