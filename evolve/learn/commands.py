"""The service's side of `evolve`: it keeps the rounds, runs the gate, and hands a winner to the write path."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count, takewhile

from evolve.learn.gate import judge, round_id
from evolve.learn.questions import Suggested, aliases, narrowings, phrasings_to_judge, questions_of, unproven_phrasings
from evolve.runs.finished import finished_runs
from graph.errors import BadInput, NotIndexed, StaleProposal, Unavailable
from graph.govern import proposals
from graph.govern.changes import Changes
from graph.govern.writer import Plan, Writer
from graph.model.access import Caller
from graph.model.evolution import (
    FinishedRun,
    FinishedRuns,
    Judged,
    JudgeRequest,
    LearnedRecall,
    LearnRecallRequest,
    RepoRequest,
    Round,
    State,
    StateRequest,
)
from graph.model.govern import Outcome, ProposeRequest, Write
from graph.model.ids import proposal_key
from graph.model.operations import Adopt
from graph.model.reads import ReadRequest
from graph.model.runs import Run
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
            rounds=_rounds(knowledge, request.repo),
        )

    def runs(self, caller: Caller, request: RepoRequest) -> FinishedRuns:
        return FinishedRuns(runs=list(map(_finished, finished_runs(self._shared(caller, request.repo), request.repo))))

    def learn_recall(self, caller: Caller, request: LearnRecallRequest) -> LearnedRecall:
        """The service replays the questions itself, since that needs no checkout."""
        caller.require("proposer", [request.repo])
        context = self._shared(caller, request.repo)
        runs = finished_runs(context, request.repo)
        questions = questions_of(context, runs, last=request.last)
        scored = phrasings_to_judge(context, request.repo, questions, _rounds(context.knowledge, request.repo))
        if context.vectors_pending:
            raise Unavailable("some vectors are still missing, so `recall` cannot be scored; see `lorebase status`")
        result = LearnedRecall(questions=len(questions), missed=sum(each.is_missed for each in questions))
        result.judged = self._judge(caller, scored, partial(_keep, request=scored)) if scored else None
        unproven = [unproven_phrasings(result.judged.round)] if result.judged and not result.judged.proposal else []
        if suggested := [*unproven, *aliases(context, questions), *narrowings(context, runs)]:
            plan = partial(_queue, suggested=suggested, repo=request.repo)
            result.proposed = self._writer.write(caller, Write(), plan, reason="propose what runs suggest").notes
        return result

    def judge(self, caller: Caller, request: JudgeRequest) -> Judged:
        caller.require("proposer", [request.repo])
        self._of_repo(caller, request.repo)
        return self._judge(caller, request, partial(_keep_on_same_tuning, request=request))

    def _judge(self, caller: Caller, request: JudgeRequest, keep: Plan) -> Judged:
        """The round and its winner are two revisions, so that undoing the winner leaves the record of the tries."""
        kept = self._writer.write(caller, request, keep, reason="a round of evolve")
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

    def _shared(self, caller: Caller, repo: str) -> ReadContext:
        """Only what any reader of the repo may see, since words of a run can end up in what is learned."""
        self._of_repo(caller, repo)
        return self._of_repo(Caller("evolve", "", frozenset({"reader"}), frozenset({repo})), repo)

    def _of_repo(self, caller: Caller, repo: str, known_at: int | str | None = None) -> ReadContext:
        context = self._context(caller, ReadRequest(repo=repo, known_at=known_at))
        if repo not in context.view.steps:
            raise NotIndexed(f"{repo} has no indexed code; run: lorebase index PATH --name {repo}")
        return context


def _keep_on_same_tuning(changes: Changes, request: JudgeRequest) -> Outcome:
    if tuning_of(changes, request.repo).key != request.parent:
        raise StaleProposal(f"{tuning_id(request.repo)} changed while this was scored; run `lorebase evolve` again")
    return _keep(changes, request)


def _queue(changes: Changes, suggested: Sequence[Suggested], repo: str) -> Outcome:
    """Its notes are the ids of the new proposals."""
    made: list[str] = []
    for each in (each for each in suggested if not changes.get(proposal_key(each.id))):
        request = ProposeRequest(operations=each.operations, reason=each.reason, repo=repo)
        # Some statements cannot be changed by hand, such as one that the data showed.
        with suppress(BadInput):
            made += filter(None, [proposals.propose(changes, request, each.id).id])
    return Outcome(revision=changes.revision, state="pending" if made else "unchanged", notes=made)


def _keep(changes: Changes, request: JudgeRequest) -> Outcome:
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
