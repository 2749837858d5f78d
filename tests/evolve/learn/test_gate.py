from itertools import product

import numpy as np
import pytest
from pydantic import ValidationError

from benchmarks import controls
from benchmarks.evolution import Rehearsal
from evolve.learn.gate import judge, sign_flip_p
from evolve.learn.loop import Loop
from evolve.learn.tasks import Split, split_by_time
from graph.model.evolution import Candidate, JudgeRequest, Ranks, ScoredCandidate
from graph.model.tuning import LearnPhrasings, Reweigh
from tests.evolve.learn.made import history, luck

RIGHT, SECOND = (1, 1), (2, 1)
CANDIDATE = Candidate(change=Reweigh(shifts={"size": 1}), aim="Any.", proposer="test")


def request(*after, before=(SECOND,) * 40, old=((RIGHT,) * 20,) * 2, first=0):
    return JudgeRequest(
        repo="shop",
        parent="p",
        building=[f"b{number}" for number in range(len(old[0]))],
        validation=[f"v{first + number}" for number in range(len(before))],
        ranks=Ranks(building=old[0], validation=before),
        entries=[ScoredCandidate(candidate=CANDIDATE, ranks=Ranks(building=old[1], validation=each)) for each in after],
    )


def mending(count, of=40):
    return [RIGHT] * count + [SECOND] * (of - count)


def test_the_paired_test_is_exact():
    differences = np.array([0.5, 0.5, -0.25, 0, 0.67, -0.5, 1, 0.08])
    sums = [np.dot(signs, differences) for signs in product((1, -1), repeat=len(differences))]
    assert sign_flip_p(differences) == pytest.approx(np.mean(np.array(sums) >= differences.sum() - 1e-9))
    assert sign_flip_p(np.zeros(5)) == 1


@pytest.mark.parametrize(
    ("asked", "verdict", "reason"),
    [
        (request(mending(5)), "passed", "p = 0.031"),
        (request(mending(4)), "rejected", "may be chance"),
        (request(mending(12, 400), before=[SECOND] * 400), "rejected", "short of the margin"),
        (request(mending(20), old=([RIGHT] * 20, mending(19, 20))), "rejected", "1 lose first place"),
        (request(mending(20), old=([SECOND], [(9, 1)])), "rejected", "old tasks regress"),
        (request([(1, 3)] * 40), "rejected", "functions regress"),
    ],
)
def test_each_rule_of_the_gate(asked, verdict, reason):
    (trial,) = judge(asked, []).trials
    assert trial.verdict == verdict and reason in trial.reason and trial.risk == "low"


def test_every_try_on_the_same_validation_tasks_raises_the_bar_and_tries_on_others_do_not():
    assert not judge(request(mending(5), mending(0)), []).winner
    overlapping, apart = (judge(request(mending(0), first=first), []) for first in (39, 40))
    assert not judge(request(mending(5)), [overlapping]).winner
    assert judge(request(mending(5)), [apart]).winner


def test_only_the_best_that_passes_is_let_through():
    trials = judge(request(mending(10), mending(20)), []).trials
    assert [each.verdict for each in trials] == ["rejected", "passed"] and "gained more" in trials[0].reason


def test_one_that_takes_first_place_from_many_is_of_high_risk():
    asked = request([SECOND] * 5 + [RIGHT] * 35, before=mending(5))
    assert judge(asked, []).winner.risk == "high"


def test_ranks_must_be_paired_and_no_task_may_both_build_and_validate():
    with pytest.raises(ValidationError, match="a rank for every task"):
        request(mending(5, 39))
    with pytest.raises(ValidationError, match="only once"):
        JudgeRequest.model_validate(request(mending(5)).model_dump() | {"validation": ["b0"] + ["v"] * 39})


def test_tasks_are_split_by_time():
    tasks = history(100)
    (building, validation), test = split_by_time(tasks)
    assert [*building, *validation, *test] == tasks and min(map(len, (building, validation, test))) >= 15


def test_the_controls_are_rejected_even_when_each_is_the_only_try():
    split = Split.of(history(44, luck, every=2))

    def tried(candidate):
        memory = Rehearsal()
        return Loop(memory, split).try_out([candidate], memory.state()).round.trials[0]

    memorised = controls.memorising(split.building)
    assert {rank for rank, _ in split.entry(memorised, Rehearsal().state().tuning).ranks.building} == {1}
    assert tried(memorised).verdict == tried(controls.harmful(split.building)).verdict == "rejected"
    assert sum(tried(each).verdict == "passed" for each in controls.at_random(split.building, 100)) <= 5


def test_phrasings_that_make_one_more_answer_sure_and_wrong_are_rejected():
    asked = request([*mending(200, 399), (2, 0)], before=[SECOND] * 400)
    assert judge(asked, []).winner
    asked.entries[0].candidate = CANDIDATE.model_copy(update={"change": LearnPhrasings(phrasings=(("claim-1", "?"),))})
    assert "more answers are sure and wrong: +1" in judge(asked, []).trials[0].reason
