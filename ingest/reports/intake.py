"""`ingest` of test reports: stores what passed and failed at a commit, and runs the checks that wait for it."""

from collections.abc import Mapping

from graph.errors import BadInput, Forbidden
from graph.govern.changes import Changes
from graph.govern.checks import stored_outcomes
from graph.govern.citations import follow_code
from graph.govern.outcomes import outcome_of
from graph.govern.saving import save
from graph.govern.writer import Writer
from graph.model.access import Caller
from graph.model.govern import Ingested, IngestRequest, OfCommit
from graph.model.index import Skipped
from graph.model.outcomes import CaseOutcomes, TestOutcome, by_test
from graph.model.reads import ReadRequest
from graph.model.records import Statement
from graph.query.context import ReadContext
from graph.snapshot.documents import Document
from graph.store.database import Transaction
from graph.store.ledger import Cause, append
from graph.store.steps import Step
from graph.store.views import checkout_repos, open_view
from graph.text.hashing import digest
from ingest.reports.junit import Case, read_junit
from ingest.reports.matching import TestMatcher


def tested_step(writer: Writer, caller: Caller, request: OfCommit) -> tuple[ReadContext, Step]:
    """The indexed commit that a report is of."""
    caller.require("ingester", filter(None, [request.repo]))
    store = writer.sources.store
    here = [repo for repo in checkout_repos(store, caller, request.checkout) if request.repo in (None, repo)]
    at = request.commit or (request.checkout_commit if here else None)
    view = open_view(store, caller, ReadRequest(repo=request.repo, checkout=request.checkout, at=at))
    if len(view.focused_steps) != 1 or (request.checkout and view.focus is None):
        raise BadInput("say which indexed repo was tested, with --repo")
    (step,) = view.focused_steps.values()
    if request.checkout_changes and step.commit == request.checkout_commit:
        raise BadInput(
            f"the report may not be of {step.commit[:12]}: {', '.join(request.checkout_changes)} changed since that "
            "commit, or since the report was written. Commit or stash your changes, and run the tests again"
        )
    return ReadContext(writer.sources, view), step


def ingest_reports(writer: Writer, caller: Caller, request: IngestRequest) -> Ingested:
    if caller.agent:
        raise Forbidden("a test report can verify a claim, so an agent's token cannot ingest one")
    (context, step), store = tested_step(writer, caller, request), writer.sources.store
    cases, read, skipped = _read(request, TestMatcher(context, step.repo))

    def work(tx: Transaction, newest: int) -> Ingested:
        result = Ingested(revision=newest, read=read, skipped=skipped, commit=step.commit, changes=[], notes=[])
        known = store.runs.cases(step.repo, step.commit)
        if new := {case: outcome for case, outcome in cases.items() if known.get(case) != outcome}:
            result.revision = newest + 1
            append(tx, result.revision, Cause(caller.actor, "ingest test reports", "junit", (step.repo,)))
            store.runs.add(tx, result.revision, repo=step.repo, commit=step.commit, cases=new)
            changes = writer.changes(caller, newest)
            _check(changes, step, by_test(known | new))
            outcome = outcome_of(changes, state="applied")
            result.changes, result.notes = outcome.dependants, outcome.notes
            save(tx, changes, result.revision)
        return result

    return store.ledger.exclusively(work)


def _read(request: IngestRequest, matcher: TestMatcher) -> tuple[CaseOutcomes, int, list[Skipped]]:
    seen: CaseOutcomes = {}
    read, skipped, unreadable = 0, [], []
    for file in request.files:
        try:
            cases = read_junit(file.text)
        except BadInput as error:
            unreadable.append(Skipped(path=file.name, reason=str(error)))
            continue
        read += len(cases)
        for case in cases:
            if len(tests := matcher.matches(case)) == 1:
                # A case's name holds its parameters, which may be anything, so only a hash is kept.
                key = (tests[0].id, digest(case.name) if _is_own(case, tests[0]) else digest(case.classname, case.name))
                if case.outcome != "skipped" and seen.get(key) != "failed":
                    seen[key] = case.outcome
            else:
                reason = f"matches {len(tests)} indexed tests" if tests else "matches no indexed test"
                skipped.append(Skipped(path=f"{file.name}: {case.classname} {case.name}"[:500], reason=reason))
    if len(unreadable) == len(request.files):
        raise BadInput("; ".join(f"{each.path}: {each.reason}" for each in unreadable[:5]))
    return seen, read, [*unreadable, *skipped]


def _is_own(case: Case, test: Document) -> bool:
    """False for a test that ran in a class that inherits it, where it may fail though it passes in another."""
    owner = test.qualname.rpartition(".")[0]
    return not owner or not case.classname or case.classname.endswith(owner) or test.path.endswith(case.classname)


def _check(changes: Changes, step: Step, outcomes: Mapping[str, TestOutcome]) -> None:
    if changes.code.view.steps[step.repo].commit != step.commit:
        changes.notes.append(f"{step.commit[:12]} is not the head, so the report counts only once it is")
        return
    stored = stored_outcomes(changes.code)
    for record_id in dict.fromkeys(each for test in outcomes for each in changes.ids_under(test)):
        if isinstance(statement := changes.get(record_id), Statement) and statement.is_live:
            follow_code(changes, statement, lambda repo: outcomes if repo == step.repo else stored(repo))
