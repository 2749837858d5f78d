"""The loop for `locate`: propose, score against the parent, and hand to the gate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from evolve.learn.candidates import promising
from evolve.learn.tasks import Split, Task
from graph.model.evolution import Candidate, Judged, JudgeRequest, State
from graph.model.tuning import Tuning

MOST_ROUNDS = 3
ProposeMore = Callable[[Sequence[Task], Tuning], list[Candidate]]


class Memory(Protocol):
    """One repo of a service."""

    def state(self) -> State: ...

    def judge(self, request: JudgeRequest) -> Judged: ...


@dataclass
class Loop:
    memory: Memory
    split: Split
    propose_more: ProposeMore = lambda *_: []
    rounds: list[Judged] = field(default_factory=list)
    repeated: int = 0

    def run(self) -> None:
        """A winner that awaits review ends it, since a further one would make that proposal stale."""
        for number in range(MOST_ROUNDS):
            state = self.memory.state()
            candidates = promising(self.split.building, state.tuning)
            if number == 0:
                candidates += self.propose_more(self.split.building, state.tuning)
            if not (untried := self._untried(candidates, state)) or self.try_out(untried, state).state != "applied":
                return

    def try_out(self, candidates: Sequence[Candidate], state: State) -> Judged:
        building, validation = ([task.id for task in part] for part in self.split)
        request = JudgeRequest(
            repo=state.repo,
            parent=state.tuning.key,
            building=building,
            validation=validation,
            ranks=self.split.ranks(state.tuning),
            entries=[self.split.entry(each, state.tuning) for each in candidates],
        )
        self.rounds.append(self.memory.judge(request))
        return self.rounds[-1]

    def _untried(self, candidates: Sequence[Candidate], state: State) -> list[Candidate]:
        """The same candidate, parent and tasks would only give the same figures, and count as a try."""
        tasks = [each.id for each in self.split.validation]
        same = [each for each in state.rounds if (each.parent, each.validation) == (state.tuning.key, tasks)]
        tried = {trial.candidate.key for each in same for trial in each.trials}
        distinct = {each.key: each for each in reversed(candidates)}
        self.repeated += len(tried & distinct.keys())
        return [each for key, each in reversed(distinct.items()) if key not in tried]
