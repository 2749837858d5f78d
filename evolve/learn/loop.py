"""The loop: propose, score against the parent, hand to the gate, and revise a strategy that keeps failing."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple, Protocol

from evolve.learn.attribution import Failure
from evolve.learn.candidates import Proposer
from evolve.learn.tasks import Split, Task, older_and_newer
from graph.model.evolution import Candidate, Judged, JudgeRequest, Ranks, ScoredCandidate, State
from graph.model.runs import Cause
from graph.model.tuning import Change, Reweigh, SetAliases, SetStrategy, Strategy, Tuning
from graph.query.locate.learned import holds

_RECURS = 3

MOST_ROUNDS = 3
ProposeMore = Callable[[Proposer], list[Candidate]]


class Contest(NamedTuple):
    split: Split  # neither strategy saw any of these tasks
    present: Ranks
    revised: ScoredCandidate


def contest(split: Split, state: State) -> Contest | None:
    """Compares the present strategy with a revised one, or returns None if the present one shows no defect.

    Both propose from the older building tasks. Defects show on the newer ones, and the validation tasks decide.
    """
    (history, later), strategy = older_and_newer(split.building), state.tuning.strategy
    output = _output(history, state, strategy)
    if not (defects := list(_defects(output, later, state.tuning))):
        return None
    remedies = {name: value for _, remedy in defects for name, value in remedy.items()}
    revised = Strategy.model_validate(strategy.model_dump() | remedies | {"version": strategy.version + 1})
    aim = "propose what helps later tasks, since " + ", and ".join(defect for defect, _ in defects)
    candidate = Candidate(change=SetStrategy(strategy=revised), aim=aim, proposer=f"strategy {strategy.version}")
    unseen = Split(later, split.validation)
    present, own = (unseen.ranks(_all_of(each, state.tuning)) for each in (output, _output(history, state, revised)))
    return Contest(unseen, present, ScoredCandidate(candidate=candidate, ranks=own))


def _output(history: Sequence[Task], state: State, strategy: Strategy) -> list[Change]:
    under = state.model_copy(update={"tuning": SetStrategy(strategy=strategy).applied(state.tuning)})
    return [each.change for each in Proposer(history, under).candidates()]


def _all_of(changes: Sequence[Change], parent: Tuning) -> Tuning:
    return reduce(lambda tuning, change: change.applied(tuning), changes, parent)


def _defects(
    output: Sequence[Change], later: Sequence[Task], parent: Tuning
) -> Iterator[tuple[str, dict[str, object]]]:
    """The faults in what a strategy proposed, each with the strategy's fields that should fix it."""
    strategy = parent.strategy
    aliases = [alias for each in output if isinstance(each, SetAliases) for alias in each.aliases]
    met = [[alias.path in task.wanted for task in later if holds(alias, task.terms)] for alias in aliases]
    if (unbounded := sum(True in each and False in each for each in met)) >= _RECURS and not strategy.conditions:
        yield f"{unbounded:,} aliases held only in part, and had no conditions", {"conditions": True}
    if (wrong := sum(bool(each) and True not in each for each in met)) >= _RECURS:
        yield f"{wrong:,} aliases were never right again", {"support": min(2 * strategy.support, 100)}
    for refit in (each.applied(parent) for each in output if isinstance(each, Reweigh)):
        ranks = [(task.ranks(parent)[0], task.ranks(refit)[0]) for task in later]
        lost, won = (sum(each[side] == 1 != each[1 - side] for each in ranks) for side in (0, 1))
        if lost >= max(_RECURS, won):
            yield f"refitted weights broke {lost:,} later tasks", {"ridge": min(4 * strategy.ridge, 10_000)}


class Memory(Protocol):
    """One repo of a service."""

    def state(self) -> State: ...

    def judge(self, request: JudgeRequest) -> Judged: ...


@dataclass
class Loop:
    memory: Memory
    split: Split
    told: Sequence[Failure] = ()
    propose_more: ProposeMore = lambda _: []
    causes: Counter[Cause] = field(default_factory=Counter)  # of the failures at the start
    rounds: list[Judged] = field(default_factory=list)
    repeated: int = 0

    def run(self) -> None:
        """A winner that awaits review ends it, since a further one would make that proposal stale."""
        state = self.memory.state()
        if (found := contest(self.split, state)) and self._untried([found.revised.candidate], state):
            judged = self._submit(state, found.split, found.present, [found.revised])
            if judged.state == "pending":
                return
        for number in range(MOST_ROUNDS):
            state = self.memory.state()
            proposer = Proposer(self.split.building, state, self.told)
            candidates = proposer.promising()
            if number == 0:
                self.causes.update(each.cause for each in proposer.failures)
                candidates += self.propose_more(proposer)
            if not (untried := self._untried(candidates, state)) or self.try_out(untried, state).state != "applied":
                return

    def try_out(self, candidates: Sequence[Candidate], state: State) -> Judged:
        entries = [self.split.entry(each, state.tuning) for each in candidates]
        return self._submit(state, self.split, self.split.ranks(state.tuning), entries)

    def _untried(self, candidates: Sequence[Candidate], state: State) -> list[Candidate]:
        """The same candidate, parent and tasks would only give the same figures, and count as a try."""
        tasks = [each.id for each in self.split.validation]
        same = [each for each in state.rounds if (each.parent, each.validation) == (state.tuning.key, tasks)]
        tried = {trial.candidate.key for each in same for trial in each.trials}
        distinct = {each.key: each for each in reversed(candidates)}
        self.repeated += len(tried & distinct.keys())
        return [each for key, each in reversed(distinct.items()) if key not in tried]

    def _submit(self, state: State, split: Split, ranks: Ranks, entries: list[ScoredCandidate]) -> Judged:
        building, validation = ([task.id for task in part] for part in split)
        request = JudgeRequest(
            repo=state.repo,
            parent=state.tuning.key,
            building=building,
            validation=validation,
            ranks=ranks,
            entries=entries,
        )
        self.rounds.append(self.memory.judge(request))
        return self.rounds[-1]
