"""Replayed tasks, their split by time, and the one scorer of every candidate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from evolve.eval.arms import Order, order_under
from evolve.eval.metrics import ranks_of
from evolve.eval.saved import Saved
from graph.model.evolution import Candidate, FinishedRun, Ranks, ScoredCandidate
from graph.model.options import MAX_TEXT_CHARS
from graph.model.runs import Cause
from graph.model.tuning import Tuning
from graph.query.bug_report import Report
from graph.query.locate.learned import adjusted, title_terms
from graph.query.locate.scoring import Weights, default_weights

FEWEST_TASKS = 20
_FEWEST_TERMS = 2
_BUILDING_SHARE = 0.4
_TEST_SHARE = 0.15


@dataclass(frozen=True)
class Task:
    saved: Saved
    title: str
    terms: frozenset[str]
    run: FinishedRun | None = None

    @classmethod
    def of(cls, saved: Saved, text: str, run: FinishedRun | None = None) -> "Task":
        report = Report.of(text[:MAX_TEXT_CHARS])
        return cls(saved, report.title, title_terms(report), run)

    @property
    def id(self) -> str:
        return self.saved.id

    @property
    def wanted(self) -> list[str]:
        return self.saved.listing.gold.files

    @property
    def is_telling(self) -> bool:
        """There is nothing to learn from a report that says next to nothing, or whose run blames the environment."""
        is_misobserved = self.run and any(each.cause is Cause.ENVIRONMENT for each in self.run.attributions)
        return len(self.terms) >= _FEWEST_TERMS and not is_misobserved

    def under(self, tuning: Tuning) -> tuple[Saved, Weights]:
        paths = self.saved.listing.files
        tables, weights, _ = adjusted(self.saved.tables, default_weights(), tuning, paths, self.terms)
        return replace(self.saved, tables=tables), weights

    def order(self, tuning: Tuning) -> Order:
        return order_under(*self.under(tuning))

    def ranks(self, tuning: Tuning) -> tuple[int, int]:
        """The ranks of the first right file and the first right function, or 0 where none is listed."""
        order, gold = self.order(tuning), self.saved.listing.gold
        file, function = (
            min(filter(None, ranks_of(wanted, found)), default=0)
            for wanted, found in ((gold.files, order.files), (gold.functions, order.symbols))
        )
        return file, function


class Split(NamedTuple):
    """What learning may see. Candidates come from the older part, and are judged on the newer."""

    building: Sequence[Task]
    validation: Sequence[Task]

    @classmethod
    def of(cls, tasks: Sequence[Task]) -> "Split":
        cut = round(len(tasks) * _BUILDING_SHARE)
        return cls(tasks[:cut], tasks[cut:])

    def ranks(self, tuning: Tuning) -> Ranks:
        building, validation = ([task.ranks(tuning) for task in part] for part in self)
        return Ranks(building=building, validation=validation)

    def entry(self, candidate: Candidate, parent: Tuning) -> ScoredCandidate:
        return ScoredCandidate(candidate=candidate, ranks=self.ranks(candidate.change.applied(parent)))


def split_by_time(tasks: Sequence[Task]) -> tuple[Split, Sequence[Task]]:
    """`tasks` are oldest first. The newest are the test set."""
    cut = len(tasks) - round(len(tasks) * _TEST_SHARE)
    return Split.of(tasks[:cut]), tasks[cut:]


def older_and_newer(building: Sequence[Task]) -> tuple[Sequence[Task], Sequence[Task]]:
    """The older two thirds and the rest: for trying something out before any validation task is spent on it."""
    cut = round(len(building) * 2 / 3)
    return building[:cut], building[cut:]


def file_mrr(tasks: Sequence[Task], tuning: Tuning) -> float:
    return sum(1 / rank for task in tasks if (rank := task.ranks(tuning)[0])) / max(len(tasks), 1)
