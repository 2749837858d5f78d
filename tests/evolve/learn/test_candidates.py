from dataclasses import replace
from datetime import UTC, datetime

from benchmarks.evolution import Rehearsal
from evolve.learn.candidates import promising
from evolve.learn.loop import Loop
from evolve.learn.results import frozen_test
from evolve.learn.tasks import split_by_time
from graph.model.evolution import FinishedRun
from graph.model.runs import Attribution, Cause
from graph.model.tuning import Tuning
from tests.evolve.learn import made
from tests.evolve.learn.made import history


def test_a_signal_that_is_always_right_gains_weight_and_helps_unseen_tasks():
    (split, test), memory = split_by_time(history(90, made.underrated)), Rehearsal()
    loop = Loop(memory, split)
    loop.run()
    assert "weights: cited_fix +" in str(loop.rounds[0].round.winner.candidate.change)
    result = frozen_test(test, memory.state())
    assert result.after["acc@1"].value == 100 > result.before["acc@1"].value


def test_what_runs_blame_on_the_environment_teaches_nothing():
    blamed = Attribution(cause=Cause.ENVIRONMENT, about=[], reason="So.", ruled_out=[], by="agent")
    run = FinishedRun(id="run", text="", closed=datetime(2024, 1, 1, tzinfo=UTC), fix_commits=[], attributions=[blamed])
    tasks = history(30, made.underrated)
    assert promising(tasks, Tuning()) and not promising([replace(each, run=run) for each in tasks], Tuning())


def test_the_test_set_decides_nothing_and_loses_what_a_round_has_seen():
    tasks, outcomes = history(60, made.underrated), []
    for test in (tasks[51:], history(60, made.luck, every=1)[51:]):
        memory = Rehearsal()
        Loop(memory, split_by_time([*tasks[:51], *test])[0]).run()
        outcomes.append(memory.state())
    assert outcomes[0] == outcomes[1] and outcomes[0].tuning.shifts
    assert frozen_test(tasks[45:], outcomes[0]).tasks == 9 and frozen_test(tasks[:51], outcomes[0]) is None
