"""The service's side of `evolve`: it keeps the rounds, runs the gate, and hands a winner to the write path."""

from collections.abc import Callable
from functools import partial
from itertools import count, takewhile

from evolve.learn.gate import judge, round_id
from evolve.runs.finished import finished_runs
from graph.errors import NotIndexed, StaleProposal
from graph.govern import proposals
from graph.govern.changes import Changes
from graph.govern.writer import Writer
from graph.model.access import Caller
from graph.model.evolution import (
    FinishedRun,
    FinishedRuns,
    Judged,
    JudgeRequest,
    RepoRequest,
    Round,
    State,
    StateRequest,
)
from graph.model.govern import Outcome, ProposeRequest, Write
from graph.model.operations import Adopt
from graph.model.reads import ReadRequest
from graph.model.runs import Run
from graph.model.tuning import MASKS
from graph.query.context import ReadContext
from graph.query.knowledge import Knowledge
from graph.query.locate.learned import tuning_id, tuning_of


class Evolution:
    def __init__(self, writer: Writer, context: Callable[[Caller, ReadRequest], ReadContext]) -> None:
        self._writer = writer
        self._context = context

    def state(self, caller: Caller, request: StateRequest) -> State:
        context = self._of_repo(caller, request.repo, request.known_at)
        knowledge = context.knowledge
        return State(
            repo=request.repo,
            revision=context.view.revision,
            tuning=tuning_of(knowledge, request.repo),
            has_verb=MASKS in knowledge.ontology().verbs,
            rounds=_rounds(knowledge, request.repo),
        )

    def runs(self, caller: Caller, request: RepoRequest) -> FinishedRuns:
        """Only what any reader of the repo may see, since words of a run can end up in its tuning."""
        self._of_repo(caller, request.repo)
        anyone = Caller("evolve", "", frozenset({"reader"}), frozenset({request.repo}))
        return FinishedRuns(runs=list(map(_finished, finished_runs(self._of_repo(anyone, request.repo), request.repo))))

    def judge(self, caller: Caller, request: JudgeRequest) -> Judged:
        """The round and its winner are two revisions, so that undoing the winner leaves the record of the tries."""
        caller.require("proposer", [request.repo])
        self._of_repo(caller, request.repo)
        kept = self._writer.write(caller, request, partial(_keep, request=request), reason="a round of evolve")
        rounds = self.state(caller, StateRequest(repo=request.repo, known_at=kept.revision)).rounds
        judged = next(each for each in rounds if each.id == kept.id)
        if not judged.winner:
            return Judged(revision=kept.revision, round=judged, state="unchanged")
        reason = f"{judged.winner.candidate.aim}; {judged.winner.reason}"
        proposal = ProposeRequest(operations=[Adopt(op="adopt", round=judged.id)], repo=request.repo, reason=reason)
        act = proposals.propose if judged.winner.risk == "high" else proposals.propose_and_approve
        plan = partial(act, request=proposal, proposal_id=proposals.new_proposal_id(proposal.operations))
        key = request.idempotency_key and judged.id
        outcome = self._writer.write(caller, Write(idempotency_key=key), plan, reason=reason, focus=request.repo)
        state = "applied" if outcome.state == "applied" else "pending"
        return Judged(revision=outcome.revision, round=judged, state=state, proposal=outcome.id, notes=outcome.notes)

    def _of_repo(self, caller: Caller, repo: str, known_at: int | str | None = None) -> ReadContext:
        context = self._context(caller, ReadRequest(repo=repo, known_at=known_at))
        if repo not in context.view.steps:
            raise NotIndexed(f"{repo} has no indexed code; run: lorebase index PATH --name {repo}")
        return context


def _keep(changes: Changes, request: JudgeRequest) -> Outcome:
    if tuning_of(changes, request.repo).key != request.parent:
        raise StaleProposal(f"{tuning_id(request.repo)} changed while this was scored; run `lorebase evolve` again")
    judged = changes.put(judge(request, _rounds(changes, request.repo)), direct=True)
    return Outcome(id=judged.id, revision=changes.revision, state="applied")


def _rounds(knowledge: Knowledge, repo: str) -> list[Round]:
    records = takewhile(bool, (knowledge.get(round_id(repo, number)) for number in count(1)))
    return [each for each in records if isinstance(each, Round)]


def _finished(run: Run) -> FinishedRun:
    return FinishedRun(
        id=run.id,
        text=run.searches[0].text if run.searches else run.goal,
        closed=run.closed or run.opened,
        fix_commits=run.fix.commits if run.fix and not run.fix.lapsed else [],
        attributions=[each for each in run.attributions if not each.disputed],
    )
