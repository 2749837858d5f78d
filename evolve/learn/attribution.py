"""Why a task's right file did not rank first. The cause decides what kind of change is proposed to fix it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from evolve.learn.tasks import Task
from graph.model.evolution import FinishedRun, State
from graph.model.ids import is_code_id
from graph.model.runs import Cause
from graph.model.tuning import Tuning
from graph.query.bug_report import Report

_FEWEST_TERMS = 2
_FEW_WORDS = 0.5


class Failure(NamedTuple):
    task: str
    title: str
    wanted: list[str]
    shown: str | None  # what came first
    cause: Cause
    reason: str


def attribute(tasks: Sequence[Task], state: State) -> list[Failure]:
    leaders = {task.id: leader_of(task, state.tuning) for task in tasks}
    led = Counter((leaders[task.id], path) for task in tasks for path in task.wanted)
    failures = []
    for task in tasks:
        if (shown := leaders[task.id]) not in task.wanted:
            least = max(state.tuning.strategy.support, led[shown, shown or ""] / 2)
            recurs = shown is not None and any(led[shown, path] >= least for path in task.wanted)
            failures.append(Failure(task.id, task.title, task.wanted, shown, *_cause(task, shown, state, recurs)))
    return failures


def of_unfixed_runs(runs: Sequence[FinishedRun], *, before: datetime) -> Iterator[Failure]:
    """With no fix there is no answer to score, but somebody may have named the files that the run should have found."""
    for run in runs:
        for each in run.attributions if run.closed < before and not run.fix_commits else ():
            paths = [ref.partition(":")[2].partition("::")[0] for ref in each.about if is_code_id(ref) and ":" in ref]
            if paths and each.cause in (Cause.MISSING_CONTENT, Cause.NOT_RETRIEVED):
                yield Failure(run.id, Report.of(run.text).title, paths, None, Cause.MISSING_CONTENT, each.reason)


def leader_of(task: Task, tuning: Tuning) -> str | None:
    return next(iter(task.order(tuning).files), None)


def is_misobserved(task: Task) -> bool:
    """Whether the task's run blames the environment, in which case there is nothing to learn from it."""
    return bool(task.run and any(each.cause is Cause.ENVIRONMENT for each in task.run.attributions))


def _cause(task: Task, shown: str | None, state: State, recurs: bool) -> tuple[Cause, str]:
    files, tuning = task.saved.listing.files, state.tuning
    if is_misobserved(task):
        return Cause.ENVIRONMENT, "its run blames the environment or the observer"
    if len(task.terms) < _FEWEST_TERMS:
        return Cause.ENVIRONMENT, "the report says next to nothing"
    if shown is None or set(files).isdisjoint(task.wanted):
        return Cause.NOT_RETRIEVED, "no signal reached the right file"
    if leader_of(task, tuning.model_copy(update={"aliases": (), "masks": ()})) in task.wanted:
        return Cause.WRONG_MAPPING, "a learned alias or link led away from the right file"
    words = task.saved.tables.files.sum({"title_words": 1, "path_in_title": 1})
    if max(words[files.index(path)] for path in task.wanted if path in files) < _FEW_WORDS * words[files.index(shown)]:
        return Cause.MISSING_CONTENT, "the right file has few of the title's words"
    if recurs:
        cause = Cause.MISSING_CONTENT if state.has_verb else Cause.SCHEMA_GAP
        return cause, f"what looks like a bug of {shown} keeps being fixed there, and no link says so"
    return Cause.NOT_RETRIEVED, "the right file was found, and outranked"
