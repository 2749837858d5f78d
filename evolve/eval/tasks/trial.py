"""`eval --tasks`: prepares an attempt at each task in each arm, and scores those that are finished."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from pydantic import BaseModel, Field

from evolve.eval.metrics import Comparison, Estimate, mean_of
from evolve.eval.run import FindClones, clone_with
from evolve.eval.tasks.attempt import MOST_CALLS, MOST_CHARS, Attempt
from evolve.eval.tasks.task import Task, check_out, flaw_of, git, judge
from graph.errors import BadInput
from graph.folders import read_record, write_private
from graph.model.index import Skipped
from graph.text.hashing import digest
from graph.text.terminal import printable
from ingest.git.checkout import Checkout

ARMS = ("none", "flat", "lorebase")
_PROMPT = """\
# Task

{text}

# How to work

Change the checkout so that it does this, and breaks nothing. Hidden tests judge the change, so you need not write any.
Do all your reading, editing and testing through this program, which runs one bash script in the checkout's root:

    {script} <<'END'
    grep -rn "some text" .
    END

You have {calls} calls, and the output of each is cut at {chars:,} characters. Read nothing outside the checkout, except
what is named below. When you have finished, run `{script} done`.
{memory}"""
_FLAT = """
# The project's memory

`../history.txt` has every earlier commit of this project, the newest first, with its message and its diff. Search it
for why code is as it is, before and after you change it.
"""


class Memory(Protocol):
    def script(self, attempt: Attempt, *, is_withheld: bool) -> str:
        """The program through which the agent runs its commands."""

    def briefing(self, task: Task, clone: Checkout, attempt: Attempt) -> str:
        """What an agent that is connected to Lorebase has been told when it starts on the task."""


class Outcome(BaseModel):
    is_done: bool = Field(description="The task's `test` passed.")
    is_guarded: bool = Field(description="Its `guard` passed.")
    calls: int
    characters: int = Field(description="Of the prompt and of all replies.")


class ArmResult(BaseModel):
    success: Estimate = Field(description="In percent: both `test` and `guard` passed.")
    repeated_mistakes: Estimate = Field(description="In percent: `test` passed, and `guard` failed.")
    calls: Estimate
    characters: Estimate


class Difference(Comparison):
    repeated_mistakes: Estimate
    calls: Estimate
    characters: Estimate


class Trial(BaseModel):
    arms: dict[str, ArmResult] = Field(description="Over the tasks that are finished in every arm.")
    comparisons: list[Difference]
    tasks: dict[str, dict[str, Outcome]] = Field(description="By id and arm.")
    waiting: list[Path] = Field(description="The prompts of the attempts that are not finished.")
    skipped: list[Skipped]


class Experiment:
    def __init__(self, work: Path, find_clones: FindClones, memory: Memory, *, seconds: float) -> None:
        self._work, self._find_clones, self._memory, self._seconds = work, find_clones, memory, seconds

    def trial(self, tasks: Sequence[Task], announce: Callable[[str], None]) -> Trial:
        scored, waiting, skipped = {}, [], []
        for number, given in enumerate(tasks, 1):
            announce(f"Task {number:,} of {len(tasks):,}: {given.id}")
            try:
                clone, base = clone_with(self._find_clones(given.repo), given.repo, given.base_commit)
                task = given.model_copy(update={"base_commit": base})  # All that follows takes it for a full hash.
                attempts = self._prepared(task, clone)
                if unfinished := [each.prompt for each in attempts.values() if not each.is_finished]:
                    waiting += unfinished
                else:
                    scored[task.id] = {arm: self._outcome(task, clone, each) for arm, each in attempts.items()}
            except BadInput as error:
                skipped.append(Skipped(path=given.id, reason=str(error)))
        if not (scored or waiting):
            raise BadInput(f"no task could be prepared; {skipped[0].path}: {skipped[0].reason}")
        by_arm = {arm: [each[arm] for each in scored.values()] for arm in ARMS if scored}
        pairs = [("flat", "none"), ("lorebase", "none"), ("lorebase", "flat")] if scored else []
        return Trial(
            arms={arm: _arm(each) for arm, each in by_arm.items()},
            comparisons=[_difference(by_arm, *pair) for pair in pairs],
            tasks=scored,
            waiting=waiting,
            skipped=skipped,
        )

    def _prepared(self, task: Task, clone: Checkout) -> dict[str, Attempt]:
        folder = self._work / f"{task.id}-{digest(task.base_commit, task.text)[:6]}"
        attempts = {arm: Attempt(folder / arm) for arm in ARMS}
        # The prompt is written last, so an attempt that has one is whole.
        due = {arm: each for arm, each in attempts.items() if not each.prompt.exists()}
        if due and (flaw := flaw_of(task, clone, seconds=self._seconds)):
            raise BadInput(flaw)
        for arm, attempt in due.items():
            shutil.rmtree(attempt.folder, ignore_errors=True)
            check_out(clone, task.base_commit, attempt.checkout)
            attempt.script.write_text(self._memory.script(attempt, is_withheld=arm != "lorebase"), encoding="utf-8")
            attempt.script.chmod(0o755)
            told = self._told(arm, task, clone, attempt)
            text = _PROMPT.format(
                text=task.text, script=attempt.script, calls=MOST_CALLS, chars=MOST_CHARS, memory=told
            )
            write_private(attempt.prompt, text)
        return attempts

    def _told(self, arm: str, task: Task, clone: Checkout, attempt: Attempt) -> str:
        if arm == "flat":
            with clone.objects() as objects:
                objects.cut_history_at(clone.shallow_boundary())
                history = objects.run("log", "--patch", "--unified=2", task.base_commit, "--")
            (attempt.folder / "history.txt").write_bytes(history.replace(b"\0", b""))
            return _FLAT
        return self._memory.briefing(task, clone, attempt) if arm == "lorebase" else ""

    def _outcome(self, task: Task, clone: Checkout, attempt: Attempt) -> Outcome:
        git(attempt.checkout, "add", "--all")
        patch = git(attempt.checkout, "diff-index", "--cached", "--binary", task.base_commit, "--")
        saved = attempt.folder / f"verdict-{digest(task.files, task.test, task.guard, ascii(patch))[:12]}.json"
        if known := read_record(saved):
            return Outcome.model_validate(known)
        verdict, calls = judge(task, clone, patch, seconds=self._seconds), attempt.calls()
        characters = len(attempt.prompt.read_text("utf-8")) + sum(len(each.reply) for each in calls)
        outcome = Outcome(**verdict._asdict(), calls=len(calls), characters=characters)
        write_private(saved, outcome.model_dump_json())
        return outcome


def _figures(outcome: Outcome) -> dict[str, int]:
    mistakes = 100 * (outcome.is_done and not outcome.is_guarded)
    return {"repeated_mistakes": mistakes, "calls": outcome.calls, "characters": outcome.characters}


def _means(rows: Sequence[dict[str, int]]) -> dict[str, Estimate]:
    return {name: mean_of([each[name] for each in rows]) for name in rows[0]}


def _successes(outcomes: Sequence[Outcome]) -> list[bool]:
    return [each.is_done and each.is_guarded for each in outcomes]


def _arm(outcomes: Sequence[Outcome]) -> ArmResult:
    success = mean_of([100 * each for each in _successes(outcomes)])
    return ArmResult(success=success, **_means(list(map(_figures, outcomes))))


def _difference(by_arm: dict[str, list[Outcome]], arm: str, against: str) -> Difference:
    comparison = Comparison.of({name: _successes(each) for name, each in by_arm.items()}, arm, against)
    pairs = zip(map(_figures, by_arm[arm]), map(_figures, by_arm[against]), strict=True)
    rows = [{name: ours[name] - theirs[name] for name in ours} for ours, theirs in pairs]
    return Difference(**dict(comparison), **_means(rows))


def trial_text(trial: Trial) -> str:
    lines = [f"{len(trial.tasks):,} tasks are finished in every arm", *_table(trial)]
    lines += ["", "Give each of these prompts to a new agent, and run this command again:"] if trial.waiting else []
    lines += [*map(str, trial.waiting), *(f"skipped {each.path}: {each.reason}" for each in trial.skipped)]
    return printable("\n".join(lines))


def _table(trial: Trial) -> Iterator[str]:
    def row(name: str, success: Estimate, rest: ArmResult | Difference, sign: str = "") -> str:
        cells = [each.text(sign) for each in (success, rest.repeated_mistakes, rest.calls)]
        return "".join(f"{each:24}" for each in (name, *cells)) + rest.characters.text(sign, digits=0)

    if trial.arms:
        yield "\n" + "".join(f"{x:24}" for x in ("arm", "% success", "% repeated mistakes", "calls")) + "characters"
    yield from (row(name, each.success, each) for name, each in trial.arms.items())
    yield from (row(f"{each.arm} minus {each.against}", each.gain, each, "+") for each in trial.comparisons)
