"""What `evolve` did and how its last version does on unseen tasks, as data and as text."""

from collections.abc import Iterator, Sequence

from pydantic import BaseModel, Field

from evolve.eval.metrics import Estimate, measure, ranks_of
from evolve.eval.results import estimate_text, skipped_lines
from evolve.learn.tasks import Task
from graph.model.evolution import Judged, LearnedRecall, Round, State
from graph.model.index import Skipped
from graph.model.tuning import Strategy, Tuning
from graph.query.statement_text import one_line
from graph.text.terminal import printable

_MOST_SKIPPED = 5


class Compared(BaseModel):
    """Of files, as `eval` measures them."""

    tasks: int
    before: dict[str, Estimate]
    after: dict[str, Estimate]
    gain: dict[str, Estimate]
    won: int = Field(description="The tasks that count for Acc@1 now, and did not.")
    lost: int


class Evolved(BaseModel):
    repo: str
    commit: str
    revision: int = Field(description="The frozen version that `test` is of.")
    tasks: dict[str, int] = Field({}, description="How many served for building, validation and test.")
    runs: int = Field(default=0, description="How many of the tasks are agents' runs.")
    rounds: list[Judged] = []
    test: Compared | None = Field(default=None, description="What is in effect now, against having learned nothing.")
    recall: LearnedRecall | None = None
    skipped: list[Skipped] = []
    notes: list[str] = []


def compare(tasks: Sequence[Task], before: Sequence[Tuning], after: Sequence[Tuning]) -> Compared:
    """Measures the tasks before and after. Each side gives one tuning for each task."""
    ranks = {
        side: [ranks_of(task.wanted, task.order(tuning).files) for task, tuning in zip(tasks, tunings, strict=True)]
        for side, tunings in (("before", before), ("after", after))
    }
    measured = measure(ranks, against="before")
    firsts = [(one == [1], other == [1]) for one, other in zip(*ranks.values(), strict=True)]
    return Compared(
        tasks=len(tasks),
        before=measured["before"].values,
        after=measured["after"].values,
        gain=measured["after"].gains,
        won=firsts.count((False, True)),
        lost=firsts.count((True, False)),
    )


def frozen_test(test: Sequence[Task], frozen: State) -> Compared | None:
    """Measures the stored tuning on the test tasks, without any that an earlier round with another --rev has seen."""
    seen = {task for each in frozen.rounds for task in (*each.building, *each.validation)}
    unseen = [each for each in test if each.id not in seen]
    return compare(unseen, [Tuning()] * len(unseen), [frozen.tuning] * len(unseen)) if unseen else None


def evolved_text(result: Evolved) -> str:
    lines = [f"{result.repo} up to {result.commit[:12]}, revision {result.revision}"]
    if result.tasks:
        parts = ", ".join(f"{count:,} {name}" for name, count in result.tasks.items())
        lines.append(f"Tasks, oldest first: {parts}; {result.runs:,} are agents' runs")
    for each in result.rounds:
        lines += ["", *_round(each.round), *_fate(each)]
    lines += _recall(result.recall) if result.recall else []
    if not any(each and each.state == "applied" for each in (*result.rounds, result.recall and result.recall.judged)):
        lines += ["", "Nothing was applied."]
    lines += _test(result.test) if result.test else []
    lines += [f"note: {each}" for each in result.notes]
    lines += skipped_lines(result.skipped, _MOST_SKIPPED)
    return printable("\n".join(lines))


def log_text(state: State) -> str:
    learned = [f"- {each}" for each in _learned(state.tuning)]
    lines = [
        f"{state.repo} at revision {state.revision}",
        "In effect for `locate`:" + " nothing" * (not learned),
        *learned,
    ]
    lines += [line for each in state.rounds for line in ("", *_round(each))]
    if any(each.winner for each in state.rounds):
        lines += ["", f"A winner may await review, or have been undone; see `lorebase history tuning/{state.repo}`."]
    return printable("\n".join(lines))


def _recall(learned: LearnedRecall) -> Iterator[str]:
    yield f"\nQuestions to `recall` in finished runs: {learned.questions:,}, of which it misses {learned.missed:,}"
    if learned.judged:
        yield from (*_round(learned.judged.round), *_fate(learned.judged))
    yield from (f"A change from these runs awaits review: `lorebase review show {each}`." for each in learned.proposed)


def _learned(tuning: Tuning) -> Iterator[str]:
    yield from map(str, (*tuning.aliases, *tuning.masks))
    if tuning.shifts:
        yield "weights: " + ", ".join(f"{name} {shift:+.2f}" for name, shift in tuning.shifts.items())
    if tuning.demoted:
        yield f"ranked lower: {', '.join(tuning.demoted)}"
    if tuning.symbols_per_file:
        yield f"only a file's {tuning.symbols_per_file} best symbols speak for it"
    if tuning.strategy != Strategy():
        yield f"strategy: {tuning.strategy}"


def _round(judged: Round) -> Iterator[str]:
    yield f"{judged.id}: {judged.text}"
    for trial in judged.trials:
        candidate = trial.candidate
        change = one_line(str(candidate.change), 400)
        yield f"- {trial.verdict} [{candidate.change.level}, by {candidate.proposer}] {change}"
        yield f"  aim: {one_line(candidate.aim)}"
        yield f"  {trial.reason}"


def _fate(judged: Judged) -> Iterator[str]:
    if judged.state == "applied":
        yield f"Applied as revision {judged.revision}; `lorebase undo {judged.revision}` takes it back."
    elif judged.state == "pending":
        yield f"It awaits review: `lorebase review show {judged.proposal}`."
    yield from (f"note: {each}" for each in judged.notes)


def _test(test: Compared) -> Iterator[str]:
    yield f"\nOn the {test.tasks:,} test tasks, with all that is in effect against none (95% intervals):"
    for metric, name in (("acc@1", "Acc@1"), ("mrr", "MRR")):
        before, after = (estimate_text(metric, each[metric]) for each in (test.before, test.after))
        yield f"  file {name}: {before} to {after}, {estimate_text(metric, test.gain[metric], '+')}"
    yield f"  {test.won:,} won first place, and {test.lost:,} lost it"
