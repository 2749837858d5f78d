"""What test reports say of a run, and the result that its evidence supports."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta

from graph.errors import BadInput
from graph.model.files import SentFile
from graph.model.ids import symbol_id
from graph.model.outcomes import TestOutcome, by_test
from graph.model.runs import Acceptance, Fix, Result, TestEvidence
from graph.query.context import ReadContext
from graph.store.task_runs import StoredRun, Tested
from ingest.files import sent_files
from ingest.reports.junit import Case, read_junit
from ingest.reports.matching import TestMatcher, is_case_of
from ingest.text.decoding import Skip, decode

_TEST = re.compile(r"(?P<path>\S+\.\w+)::(?P<name>[^\n]+)")
_NAME_CHARS = 300
# Between the clocks of the tests' machine and the service.
_SKEW = timedelta(seconds=5)


def read_reports(context: ReadContext, run: StoredRun, reports: Sequence[SentFile]) -> Tested:
    """Refuses all if one is unreadable, since that may be the one that failed."""
    cases = [case for name, content, _ in sent_files(reports) for case in cases_in(name, content)]
    if old := next((each for each in cases if each.ran and each.ran.tzinfo and each.ran < run.opened - _SKEW), None):
        raise BadInput(f"a report is of {old.ran}, before this run began; run the tests again. The run stays open")
    matcher = TestMatcher(context, run.repo) if run.repo in context.view.steps else None
    accepted = {
        place: _worst(each.outcome for each in cases if is_case_of(each, *test))
        for place, test in _named_tests(run).items()
    }
    return Tested(
        passed=sum(each.outcome == "passed" for each in cases),
        failed=list(dict.fromkeys(_name(each, matcher) for each in cases if each.outcome == "failed")),
        accepted=accepted,
    )


def cases_in(name: str, content: bytes | Skip) -> list[Case]:
    text = decode(content) if isinstance(content, bytes) else content
    try:
        if not isinstance(text, str):
            raise BadInput(text.reason)
        return read_junit(text)
    except BadInput as error:
        raise BadInput(f"{name}: {error}. The run stays open") from error


def ingested_outcomes(context: ReadContext, run: StoredRun) -> dict[str, TestOutcome]:
    """What CI reported of the commit that the run named, before or after it was closed."""
    commit = run.closing.commit if run.closing else None
    steps = context.store.steps.of_commit([run.repo], commit, context.view.revision) if commit else []
    shas = {each.commit for each in steps}
    return by_test(context.store.runs.cases(run.repo, *shas)) if len(shas) == 1 else {}


def tests_of(run: StoredRun, ingested: Mapping[str, TestOutcome]) -> list[TestEvidence]:
    if not run.closing or not (commit := run.closing.commit):
        return []
    own, failed = run.closing.tested, [test for test, outcome in ingested.items() if outcome == "failed"]
    found = [TestEvidence(commit=commit, source="run", passed=own.passed, failed=own.failed)] if own else []
    if ingested:
        found.append(TestEvidence(commit=commit, source="ingest", passed=len(ingested) - len(failed), failed=failed))
    return found


def acceptance_of(run: StoredRun, ingested: Mapping[str, TestOutcome]) -> list[Acceptance]:
    own = run.closing.tested.accepted if run.closing and run.closing.tested else {}
    conditions = [Acceptance(text=each, state="unchecked") for each in run.acceptance]
    for place, test in _named_tests(run).items():
        outcome = _worst([own.get(place, "skipped"), ingested.get(symbol_id(run.repo, *test), "skipped")])
        conditions[place].state = "not_run" if outcome == "skipped" else outcome
    return conditions


def result_of(
    run: StoredRun,
    fix: Fix | None,
    tests: Sequence[TestEvidence],
    acceptance: Sequence[Acceptance],
    *,
    tested_old: bool,
) -> tuple[Result, str]:
    """A run's result and the reason for it.

    A success needs a merged fix or passing tests. `tested_old` says that the tested commit existed before the run
    began.
    """
    if run.closing and run.closing.said != "done":
        return run.closing.said, "as its author said"
    if unmet := [each.text for each in acceptance if each.state == "failed"]:
        return "failed", f"said to be done, but {unmet[0]} failed"
    if fix and fix.lapsed:
        return "failed", f"its fix no longer stands: {fix.lapsed}"
    if fix:
        return "succeeded", f"{fix.commits[-1][:12]} was merged, and {fix.ground}"
    if not run.closing:
        return "open", "not closed, and no fix of it is merged"
    if not tests:
        named = run.closing.fix and f"{run.closing.fix} is not among what was merged and indexed since the run began"
        return "unproven", f"said to be done, but {named}" if named else "said to be done, without evidence"
    return _by_tests(tests, acceptance, tested_old)


def _by_tests(tests: Sequence[TestEvidence], acceptance: Sequence[Acceptance], is_old: bool) -> tuple[Result, str]:
    commit, states = tests[0].commit, {each.state: each.text for each in acceptance}
    if failed := [test for each in tests for test in each.failed]:
        # Where the tests that it set itself pass, another may have failed before it began.
        result: Result = "unproven" if "passed" in states else "failed"
        return result, f"said to be done, but {failed[0]} failed at {commit[:12]}"
    if "not_run" in states:
        return "unproven", f"said to be done, but no report shows {states['not_run']} to have run"
    if not (passed := max(each.passed for each in tests)):
        return "unproven", "said to be done, but no test ran"
    if is_old:
        return "unproven", f"said to be done, but what was tested is {commit[:12]}, which was there before the run"
    return "succeeded", f"tests that passed at {commit[:12]}: {passed:,}, and none failed"


def _named_tests(run: StoredRun) -> dict[int, tuple[str, str]]:
    """The path and qualified name of each acceptance condition that is a test's id, ours or pytest's."""
    found = {place: _TEST.fullmatch(each.removeprefix(f"{run.repo}:")) for place, each in enumerate(run.acceptance)}
    return {place: (test["path"], test["name"].replace("::", ".")) for place, test in found.items() if test}


def _worst(outcomes: Iterable[TestOutcome]) -> TestOutcome:
    seen = set(outcomes)
    return "failed" if "failed" in seen else "passed" if "passed" in seen else "skipped"


def _name(case: Case, matcher: TestMatcher | None) -> str:
    if matcher and len(tests := matcher.matches(case)) == 1:
        return tests[0].id
    return f"{case.classname} {case.name}".strip()[:_NAME_CHARS]
