"""`evolve`: replays what a repo has finished, runs the loop on the older part, and tests on the newer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from evolve.eval.cases import Case, Cases
from evolve.eval.own_fixes import case_of
from evolve.eval.run import Evaluation
from evolve.learn.loop import Loop, Memory, ProposeMore
from evolve.learn.results import Evolved, frozen_test
from evolve.learn.tasks import FEWEST_TASKS, Task, split_by_time
from graph.model.evolution import FinishedRun
from ingest.git.checkout import Checkout
from ingest.git.history import read_commits


class Finished(NamedTuple):
    case: Case
    run: FinishedRun | None = None


def in_order(
    checkout: Checkout, commit: str, fixes: Sequence[Case], runs: Sequence[FinishedRun], last: int
) -> list[Finished]:
    """The newest `last` tasks, oldest first. A run replaces its fix's case, since it was asked without hindsight."""
    age = {sha: place for place, sha in enumerate(checkout.ancestry(commit))}
    found = [*_of_runs(checkout, [each for each in runs if each.fix_commits and age.keys() >= {*each.fix_commits}])]
    kept, taken = [], set[str]()
    for each in [*found, *map(Finished, fixes)]:
        if taken.isdisjoint(each.case.fix_commits):
            kept.append(each)
            taken.update(each.case.fix_commits)
    kept.sort(key=lambda each: min(age[sha] for sha in each.case.fix_commits))
    # A backport repeats its original, and would put one task on both sides of a split.
    firsts = {each.case.text: each for each in kept[:last]}
    return [each for each in reversed(kept[:last]) if firsts[each.case.text] is each]


def _of_runs(checkout: Checkout, runs: Sequence[FinishedRun]) -> Iterator[Finished]:
    for run in runs:
        if records := [each for each in read_commits(checkout, run.fix_commits) if len(each.parents) == 1]:
            yield from (Finished(each, run) for each in case_of(checkout, run.id, records, body=run.text))


def replayed_tasks(evaluation: Evaluation, finished: Sequence[Finished]) -> list[Task]:
    """In the same order, without those that `evaluation` skipped."""
    saved = {each.id: each for each in evaluation.replayed([each.case for each in finished])}
    return [
        Task.of(replace(saved[case.id], id=_task_id(case)), case.text, run)
        for case, run in finished
        if case.id in saved
    ]


def evolve(
    memory: Memory,
    evaluation: Evaluation,
    checkout: Checkout,
    commit: str,
    *,
    fixes: Cases,
    runs: Sequence[FinishedRun],
    last: int,
    propose_more: ProposeMore,
) -> Evolved:
    state, finished = memory.state(), in_order(checkout, commit, fixes.cases, runs, last)
    result = Evolved(repo=state.repo, commit=commit, revision=state.revision)
    tasks = replayed_tasks(evaluation, finished) if len(finished) >= FEWEST_TASKS else None
    result.skipped = [*fixes.skipped, *evaluation.skipped]
    if tasks is None or len(tasks) < FEWEST_TASKS:
        count = len(finished if tasks is None else tasks)
        result.notes = [
            f"nothing was tried for `locate`: the gate needs {FEWEST_TASKS} past fixes or runs, and there are {count}"
        ]
        result.notes += [] if fixes.cases else fixes.notes
        return result
    split, test = split_by_time(tasks)
    evaluation.report("Trying candidates")
    loop = Loop(memory, split, propose_more)
    loop.run()
    frozen = memory.state()
    result.revision, result.test = frozen.revision, frozen_test(test, frozen)
    result.tasks = {"building": len(split.building), "validation": len(split.validation), "test": len(test)}
    result.runs, result.rounds = sum(bool(each.run) for each in tasks), loop.rounds
    result.notes = [*fixes.notes] if result.runs < len(tasks) else []
    if loop.repeated:
        result.notes.append(f"{loop.repeated:,} candidates were tried on these very tasks before; --log shows how")
    return result


def _task_id(case: Case) -> str:
    """The hash of its fix, so that the gate knows a task again whether it came from a message, a ticket or a run."""
    return case.fix_commits[0][:12]
