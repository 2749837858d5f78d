"""Proposes new weights for `locate`, fitted on past fixes. It never sees a validation or a test task."""

from collections.abc import Sequence

from evolve.learn.fitting import refit_files
from evolve.learn.gate import MARGIN
from evolve.learn.tasks import Task, file_mrr, older_and_newer
from graph.model.evolution import Candidate
from graph.model.tuning import Reweigh, Tuning

_LEAST_SHIFT = 0.02


def failures(tasks: Sequence[Task], tuning: Tuning) -> list[Task]:
    """Those for which no right file comes first."""
    return [each for each in tasks if each.is_telling and each.ranks(tuning)[0] != 1]


def promising(building: Sequence[Task], parent: Tuning) -> list[Candidate]:
    """The refitted weights, unless they fail a rehearsal.

    Each try makes the gate stricter for all. So they are dropped if, fitted on the older building tasks, they do not
    help on the newer ones.
    """
    older, newer = older_and_newer(building)
    rehearsed = _refitted(older, parent)
    if rehearsed and file_mrr(newer, rehearsed.applied(parent)) <= file_mrr(newer, parent):
        return []
    aim = f"trust the signals that were right here, against {len(failures(building, parent)):,} failures"
    return [Candidate(change=each, aim=aim, proposer="refit") for each in filter(None, [_refitted(building, parent)])]


def _refitted(building: Sequence[Task], parent: Tuning) -> Reweigh | None:
    """None unless it gains the gate's margin on the building tasks. Any other would only waste a try."""
    if not failures(tasks := [each for each in building if each.is_telling], parent):
        return None
    cases, weights = zip(*(task.under(parent) for task in tasks), strict=True)
    start = weights[-1]
    fitted = refit_files(cases, start, ridge=parent.strategy.ridge)
    shifts = {name: fitted.get(name, 0) - start["files"].get(name, 0) for name in {**start["files"], **fitted}}
    kept = {name: round(max(-10, min(each, 10)), 2) for name, each in shifts.items() if abs(each) >= _LEAST_SHIFT}
    change = Reweigh(shifts=kept) if kept else None
    return change if change and file_mrr(tasks, change.applied(parent)) >= file_mrr(tasks, parent) + MARGIN else None
