"""What `recall` can learn from the questions of finished runs, and from the statements that those runs then used."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from more_itertools import map_reduce

from graph.model.evolution import Candidate, JudgeRequest, Ranks, Round, ScoredCandidate
from graph.model.ids import proposal_key
from graph.model.operations import AddPhrasings, Narrow, Operation, Revise
from graph.model.parts import MAX_PHRASING_CHARS, MAX_PHRASINGS, Condition
from graph.model.recall import RecallRequest
from graph.model.records import Concept, Statement
from graph.model.runs import LoggedRead, Run
from graph.model.tuning import MOST_ENTRIES, LearnPhrasings
from graph.query.conditions import Situation
from graph.query.context import ReadContext
from graph.query.excerpts import shortened
from graph.query.recall.entries import MOST_CONFIRMED, enter
from graph.text.hashing import digest
from graph.text.terms import count_terms, words

_PLAUSIBLE = 10
_LEAST_DISMISSALS = 2
_MOST_ALIAS_TERMS = 3
Phrasings = Mapping[str, Sequence[str]]


class Asked(NamedTuple):
    """One question of a run, replayed on the present memory."""

    id: str
    run: str
    text: str
    wanted: list[str]  # the statements that it led to, closest first; none if the run used nothing for it
    ranks: tuple[int, int]

    @property
    def phrasing(self) -> str:
        return " ".join(self.text.split())

    @property
    def is_missed(self) -> bool:
        return bool(self.wanted) and not 0 < self.ranks[0] <= MOST_CONFIRMED


class Suggested(NamedTuple):
    """A change that the gate cannot vouch for, and that goes to a reviewer."""

    id: str
    operations: list[Operation]
    reason: str


class _Reply(NamedTuple):
    confirmed: list[str]
    unconfirmed: list[str]
    near: list[str]

    def ranks(self, wanted: Sequence[str]) -> tuple[int, int]:
        """The rank of the first wanted statement, or 0. Then 0 if the answer was sure and wrong, else 1."""
        places = [
            *enumerate(self.confirmed[:MOST_CONFIRMED], 1),
            *enumerate([*self.confirmed[MOST_CONFIRMED:], *self.unconfirmed], MOST_CONFIRMED + 1),
        ]
        rank = next((place for place, each in places if each in wanted), 0)
        return rank, int(not self.confirmed or not set(self.confirmed).isdisjoint(wanted))


def questions_of(context: ReadContext, runs: Sequence[Run], *, last: int) -> list[Asked]:
    """The newest `last` questions, oldest first. A failed run shows nothing to be right."""
    reads = [(run, each) for run in runs if run.result != "failed" for each in _recalls(run)]
    return [_asked(context, run, each) for run, each in reads[-last:]]


def _recalls(run: Run) -> list[LoggedRead]:
    return list({each.text: each for each in run.reads if each.command == "recall" and each.text}.values())


def _asked(context: ReadContext, run: Run, read: LoggedRead) -> Asked:
    """A run may use a statement that has nothing to do with this question, so only a plausible one counts."""
    text = read.text or ""
    reply = _reply(context, text, {})
    applied = {each.id for each in run.uses if each.is_applied} - {each.id for each in run.uses if each.harmed}
    used = [each for each in sorted(applied) if _live(context, each)]
    plausible = [*reply.confirmed, *reply.unconfirmed, *(each.id for each in read.items), *reply.near[:_PLAUSIBLE]]
    wanted = (
        used if len(used) == len(_recalls(run)) == 1 else [each for each in dict.fromkeys(plausible) if each in used]
    )
    return Asked(digest(run.id, text)[:12], run.id, text, wanted, reply.ranks(wanted))


def _reply(context: ReadContext, text: str, phrasings: Phrasings) -> _Reply:
    entries = enter(context, RecallRequest(text=text), Situation.in_view(context.view), phrasings=phrasings)
    sides = ([each.document for each in entries.chosen], entries.unconfirmed, entries.near)
    return _Reply(*([each.id for each in side if _live(context, each.id)] for side in sides))


def _live(context: ReadContext, statement_id: str) -> Statement | None:
    record = context.knowledge.get(statement_id)
    return record if isinstance(record, Statement) and record.is_live else None


def phrasings_to_judge(
    context: ReadContext, repo: str, questions: Sequence[Asked], earlier: Sequence[Round]
) -> JudgeRequest | None:
    """The missed questions as phrasings of their statements, scored for the gate. None if there is nothing new.

    Each question is scored with only the phrasings of earlier runs, so none is judged by what it taught. Those of a
    round whose phrasings were proposed are spent, and only guard against a regression.
    """
    rounds = [each for each in earlier if each.is_of_recall]
    proposed = [each for each in rounds if each.winner or context.knowledge.get(proposal_key(_id(each.id)))]
    spent = {task for each in proposed for task in each.validation}
    old, new = ([each for each in questions if (each.id in spent) is side] for side in (True, False))
    if any(each.validation == [one.id for one in new] for each in rounds):
        return None
    if not (teaching := _harmless(context, _teaching(context, new), questions)):
        return None
    ranks, before = [], set[str]()
    for run, of_run in groupby(new, lambda each: each.run):
        ranks += _ranks(context, of_run, [each for each in teaching if each.run in before])
        before.add(run)
    pairs = tuple((each.wanted[0], each.phrasing) for each in teaching)
    aim = f"answer {len(pairs):,} questions that were refused or unconfirmed, and others like them"
    own = Ranks(building=_ranks(context, old, teaching), validation=ranks)
    candidate = Candidate(change=LearnPhrasings(phrasings=pairs), aim=aim, proposer="runs")
    return JudgeRequest(
        repo=repo,
        parent=f"recall {len(proposed)}",
        building=[each.id for each in old],
        validation=[each.id for each in new],
        ranks=Ranks(building=[each.ranks for each in old], validation=[each.ranks for each in new]),
        entries=[ScoredCandidate(candidate=candidate, ranks=own)],
    )


def _teaching(context: ReadContext, questions: Sequence[Asked]) -> list[Asked]:
    """The missed questions that their statements have room for, each once."""
    has: dict[str, list[str]] = {}
    found = []
    for each in (each for each in questions if each.is_missed and 0 < len(each.phrasing) <= MAX_PHRASING_CHARS):
        statement = _live(context, each.wanted[0])
        assert statement
        phrasings = has.setdefault(statement.id, [*statement.asked_as])
        if len(phrasings) < MAX_PHRASINGS and each.phrasing not in phrasings:
            phrasings.append(each.phrasing)
            found.append(each)
    return found[:MOST_ENTRIES]


def _harmless(context: ReadContext, teaching: Sequence[Asked], questions: Sequence[Asked]) -> list[Asked]:
    """Without the phrasings of a statement that they make the sure and wrong answer to another question."""
    misleading: set[str] = set()
    for asked in (each for each in questions if each.ranks[1] and teaching):
        reply = _reply(context, asked.text, _phrasings(each for each in teaching if each is not asked))
        misleading.update([] if reply.ranks(asked.wanted)[1] else reply.confirmed)
    return [each for each in teaching if each.wanted[0] not in misleading]


def _ranks(context: ReadContext, questions: Iterable[Asked], teaching: Sequence[Asked]) -> list[tuple[int, int]]:
    learned = _phrasings(teaching)
    return [_reply(context, each.text, learned).ranks(each.wanted) if learned else each.ranks for each in questions]


def _phrasings(teaching: Iterable[Asked]) -> Phrasings:
    return map_reduce(teaching, lambda each: each.wanted[0], lambda each: each.phrasing)


def unproven_phrasings(judged: Round) -> Suggested:
    """The gate can see a gain only where later runs asked again. A reviewer can tell from the questions themselves."""
    (trial,) = judged.trials
    change = trial.candidate.change
    assert isinstance(change, LearnPhrasings)
    by_statement = map_reduce(change.phrasings, lambda each: each[0], lambda each: each[1])
    operations: list[Operation] = [
        AddPhrasings(op="add_phrasings", id=statement, asked_as=texts) for statement, texts in by_statement.items()
    ]
    reason = f"runs asked so, got no sure answer, and then used these statements; in {judged.id}, {trial.reason}"
    return Suggested(_id(judged.id), operations, reason)


def aliases(context: ReadContext, questions: Sequence[Asked]) -> Iterator[Suggested]:
    """A missed question that is only a word or two is another name for the concept that was then used."""
    for each in (each for each in questions if each.is_missed):
        name, concept = each.text.strip(" \n?？"), _live(context, each.wanted[0])
        is_name = len(words(name)) <= len(count_terms(name)) <= _MOST_ALIAS_TERMS and 0 < len(name) <= 50
        if is_name and isinstance(concept, Concept) and name not in concept.aliases:
            operation = Revise(op="revise", id=concept.id, aliases=[*concept.aliases, name])
            yield Suggested(_id("alias", concept.id, name), [operation], f"{each.run} asked for it as {name}")


def narrowings(context: ReadContext, runs: Sequence[Run]) -> Iterator[Suggested]:
    """An exception for a statement that `recall` was sure of, and that did harm, or twice did not apply."""
    wrong: defaultdict[tuple[str, str], list[tuple[Run, str]]] = defaultdict(list)
    for run in runs:
        sure = {item.id for read in _recalls(run) for item in read.items if not item.unconfirmed}
        for use in (each for each in run.uses if each.id in sure and (each.harmed or not each.is_applied)):
            wrong[use.id, run.id if use.harmed else ""].append((run, use.note))
    for (statement, harmed_run), cases in wrong.items():
        if _live(context, statement) and (harmed_run or len(cases) >= _LEAST_DISMISSALS):
            run, note = cases[-1]
            text = f'tasks such as "{shortened(" ".join(run.goal.split()), 100)}": {shortened(note, 300)}'
            what = "following it did harm" if harmed_run else "it was recalled and did not apply"
            reason = f"{what} in {', '.join(each.id for each, _ in cases[-10:])}"
            operation = Narrow(op="narrow", id=statement, exceptions=[Condition(text=text)])
            yield Suggested(_id("narrow", statement, harmed_run), [operation], reason)


def _id(*parts: str) -> str:
    """The same each time, so that what a reviewer turned down is not proposed again."""
    return f"change-{digest(*parts)[:12]}"
