"""Whether `evolve` helps on the next unseen batch of a repo's fixes, and whether its gate stops the controls.

    python -m benchmarks.evolution CLONE[@REV]... [--last N] [--work FOLDER]

Never design or tune on a repo whose figures are then reported.
"""

import argparse
import json
import time
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from api.cli.scratch import scratch_product
from benchmarks import controls
from evolve.eval.own_fixes import from_messages
from evolve.eval.results import estimate_text
from evolve.eval.run import Evaluation
from evolve.learn.gate import ALPHA, judge
from evolve.learn.loop import Loop
from evolve.learn.results import compare
from evolve.learn.run import in_order, replayed_tasks
from evolve.learn.tasks import Split, Task
from graph.folders import cache_folder
from graph.model.evolution import Judged, JudgeRequest, State
from graph.model.tuning import Tuning
from graph.progress import announce
from ingest.git.checkout import Checkout

# The shares of a repo's tasks that are finished when it learns. Each time, the tasks up to the next are its batch.
_FINISHED = (0.4, 0.6, 0.8, 1.0)
_RANDOM = 100


class Rehearsal:
    """The service's gate, with a reviewer who approves all that passes it."""

    def __init__(self) -> None:
        self._state = State(repo="repo", revision=0, tuning=Tuning(), rounds=[])

    def state(self) -> State:
        return self._state.model_copy()

    def judge(self, request: JudgeRequest) -> Judged:
        judged = judge(request, self._state.rounds)
        self._state.rounds = [*self._state.rounds, judged]
        if judged.winner:
            change = judged.winner.candidate.change
            self._state.tuning = change.applied(self._state.tuning)
        return Judged(revision=0, round=judged, state="applied" if judged.winner else "unchanged")


class Asked(NamedTuple):
    task: Task
    batch: int
    learned: Tuning
    ungated: Tuning  # with the candidate that gained most in validation, whatever the gate said of it


def tasks_of(checkout: Checkout, rev: str | None, last: int, work: Path) -> tuple[str, list[Task]]:
    commit, evaluation = checkout.commit(rev), Evaluation(work, lambda _: [checkout], scratch_product, announce)
    return commit, replayed_tasks(
        evaluation, in_order(checkout, commit, from_messages(checkout, last, rev=commit).cases, [], last)
    )


def forward(tasks: Sequence[Task]) -> tuple[list[Asked], dict[str, Any]]:
    memory, asked, seconds = Rehearsal(), [], []
    for batch, (start, end) in enumerate(pairwise(round(len(tasks) * share) for share in _FINISHED), 1):
        loop, began = Loop(memory, Split.of(tasks[:start])), time.process_time()
        loop.run()
        seconds.append(round(time.process_time() - began, 1))
        learned = ungated = memory.state().tuning
        last = loop.rounds[-1].round.trials if loop.rounds and not loop.rounds[-1].round.winner else []
        if hopeful := [each for each in last if each.gain > 0]:
            ungated = max(hopeful, key=lambda each: each.gain).candidate.change.applied(learned)
        asked += [Asked(task, batch, learned, ungated) for task in tasks[start:end]]
    trials = [(each.id, trial) for each in memory.state().rounds for trial in each.trials]
    return asked, {
        "tasks": len(tasks),
        "learning, CPU seconds": seconds,
        "trials": [f"{name} {each.candidate.change.kind} {each.verdict}: {each.reason}" for name, each in trials],
    }


def controlled(tasks: Sequence[Task]) -> dict[str, Any]:
    """Alone, a candidate meets the gate at its most lenient: with no earlier try to allow for."""
    split, start = Split.of(tasks), Rehearsal().state()
    building, validation = ([task.id for task in part] for part in split)
    parent = split.ranks(start.tuning)
    figures: dict[str, Any] = {}
    for candidate in (controls.harmful(split.building), controls.memorising(split.building)):
        (trial,) = Loop(Rehearsal(), split).try_out([candidate], start).round.trials
        old = compare(
            split.building, [start.tuning] * len(building), [candidate.change.applied(start.tuning)] * len(building)
        )
        figures[candidate.proposer] = f"{trial.verdict}: {trial.reason}; building Acc@1 {old.gain['acc@1'].value:+.1f}"
    entries = [split.entry(each, start.tuning) for each in controls.at_random(split.building, _RANDOM)]
    rounds = [
        judge(
            JudgeRequest(repo="repo", parent="", building=building, validation=validation, ranks=parent, entries=each),
            [],
        )
        for each in ([entry] for entry in entries)
    ]
    passed = [each.winner for each in rounds if each.winner]
    together = sum(each.p * _RANDOM <= ALPHA for each in passed)
    return figures | {"random that pass alone": len(passed), "random that pass as one round": together}


def compared(asked: Sequence[Asked]) -> dict[str, str]:
    tasks, figures = [each.task for each in asked], {"tasks": str(len(asked))}
    for arm, tunings in (("learning", [each.learned for each in asked]), ("ungated", [each.ungated for each in asked])):
        result = compare(tasks, [Tuning()] * len(tasks), tunings)
        for metric in ("acc@1", "acc@5", "mrr"):
            figures[f"frozen {metric}"] = estimate_text(metric, result.before[metric])
            after, gain = estimate_text(metric, result.after[metric]), estimate_text(metric, result.gain[metric], "+")
            figures[f"{arm} {metric}"] = f"{after}; {gain}"
        figures[f"{arm} won, lost"] = f"{result.won}, {result.lost}"
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", nargs="+")
    parser.add_argument("--last", type=int, default=300)
    parser.add_argument("--work", type=Path, default=cache_folder() / "eval")
    arguments = parser.parse_args()
    figures, everything = {}, list[Asked]()
    for clone in arguments.clones:
        path, _, rev = clone.partition("@")
        commit, tasks = tasks_of(Checkout.open(Path(path)), rev or None, arguments.last, arguments.work)
        asked, learning = forward(tasks)
        everything += asked
        figures[path] = {"commit": commit, **learning, "next batches": compared(asked), **controlled(tasks)}
    batches = sorted({each.batch for each in everything})
    figures |= {f"batch {n}": compared([each for each in everything if each.batch == n]) for n in batches}
    print(json.dumps(figures | {"all": compared(everything)}, indent=2))


if __name__ == "__main__":
    main()
