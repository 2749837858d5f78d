from dataclasses import replace
from datetime import UTC, datetime

import pytest

from benchmarks.evolution import Rehearsal
from evolve.learn.attribution import attribute, of_unfixed_runs
from evolve.learn.candidates import Proposer
from evolve.learn.loop import Loop
from evolve.learn.results import frozen_test
from evolve.learn.tasks import Split, file_mrr, split_by_time
from graph.model.evolution import FinishedRun
from graph.model.runs import Attribution, Cause
from graph.model.tuning import Alias, Strategy, Tuning
from tests.evolve.learn import made
from tests.evolve.learn.made import API, CACHE, ENGINE, MAIL, history, rare_word, task


def state(**fields):
    return Rehearsal().state().model_copy(update=fields)


def run(cause, *about, text="", day=1):
    blamed = Attribution(cause=cause, about=list(about), reason="So.", ruled_out=[], by="agent")
    closed = datetime(2024, 1, day, tzinfo=UTC)
    return FinishedRun(id=f"run-{day}", text=text, closed=closed, fix_commits=[], attributions=[blamed])


@pytest.mark.parametrize(
    ("lesson", "cause", "level", "learned"),
    [
        (made.jargon, Cause.MISSING_CONTENT, "content", f'"quetzal" means {ENGINE}'),
        (made.facade, Cause.SCHEMA_GAP, "schema", f"{API} masks {ENGINE}"),
        (made.underrated, Cause.NOT_RETRIEVED, "tool", "weights: near_fix +"),
        (made.stale_copy, Cause.SCHEMA_GAP, "tool", "ranked lower: old/"),
    ],
)
def test_each_cause_leads_to_a_change_of_its_level_that_helps_unseen_tasks(lesson, cause, level, learned):
    (split, test), memory = split_by_time(history(90, lesson)), Rehearsal()
    loop = Loop(memory, split)
    loop.run()
    assert loop.causes.most_common(1)[0][0] is cause
    trials = {str(each.candidate.change): each for each in loop.rounds[0].round.trials}
    (trial,) = [each for text, each in trials.items() if learned in text]
    assert trial.candidate.change.level == level and trial.gain == loop.rounds[0].round.winner.gain
    result = frozen_test(test, memory.state())
    assert result.after["acc@1"].value == 100 > result.before["acc@1"].value


def test_a_link_is_content_once_the_ontology_has_its_verb():
    found = Proposer(history(30, made.facade), state(has_verb=True)).candidates()
    assert [each.change.level for each in found if "masks" in str(each.change)] == ["content"]


def test_an_alias_that_misleads_is_narrowed():
    def mailed(number):
        return task(f"m{number}", f"Fix quetzal letters {rare_word(number)}", MAIL, title_words={MAIL: 4.0})

    tasks = [*map(made.jargon, range(4)), *map(mailed, range(4, 8))]
    parent = state(tuning=Tuning(aliases=(Alias(word="quetzal", path=ENGINE, strength=2),)))
    assert {each.cause for each in attribute(tasks, parent)} == {Cause.WRONG_MAPPING}
    (narrowed,) = Proposer(tasks, parent).candidates()
    assert str(narrowed.change) == f'"quetzal" means {ENGINE} unless letters'
    assert file_mrr(tasks, narrowed.change.applied(parent.tuning)) == 1


def test_what_runs_blame_on_the_environment_teaches_nothing():
    tasks = [replace(each, run=run(Cause.ENVIRONMENT)) for each in history(9, made.jargon, every=1)]
    proposer = Proposer(tasks, state())
    assert {each.cause for each in proposer.failures} == {Cause.ENVIRONMENT} and not proposer.candidates()


def test_runs_without_a_fix_propose_aliases_unless_they_are_as_late_as_the_validation_tasks():
    runs = [run(Cause.NOT_RETRIEVED, f"shop:{CACHE}::get", text="Ocelot", day=day) for day in (1, 2)]

    def proposed(day):
        told = list(of_unfixed_runs(runs, before=datetime(2024, 1, day, tzinfo=UTC)))
        return [str(each.change) for each in Proposer(history(9), state(), told).candidates()]

    assert (proposed(3), proposed(2)) == ([f'"Ocelot" means {CACHE}'], [])


def coincidences(count):
    """Early on, each of six words went twice with a file. Ever since, it has come with another."""

    def one(number):
        title = f"Fix {rare_word(5000 + number % 6)} {rare_word(number)}"
        wanted, shown = (ENGINE, made.PATHS[number % 2]) if number < 12 else (MAIL, MAIL)
        return task(f"t{number}", title, wanted, title_words={shown: 4.0})

    tasks = history(count)
    for number in (*range(12), *range(32, count)):
        tasks[number] = one(number)
    return tasks


def test_a_recurring_defect_revises_the_strategy_and_the_winner_drives_the_next_round():
    tasks, memory = coincidences(100), Rehearsal()
    tasks[12:16] = map(made.jargon, range(12, 16))
    tasks[28:30] = map(made.jargon, range(28, 30))
    tasks[60::2] = map(made.jargon, range(60, 100, 2))
    loop = Loop(memory, Split.of(tasks))
    loop.run()
    contest, following = (each.round.winner.candidate for each in loop.rounds[:2])
    assert contest.change.strategy == Strategy(version=2, support=4) and "never right again" in contest.aim
    assert following.proposer == "strategy 2"


def test_a_strategy_whose_output_gains_nothing_more_is_rejected():
    tasks, memory = coincidences(100), Rehearsal()
    tasks[40:] = history(100)[40:]
    Loop(memory, Split.of(tasks)).run()
    (trial,) = memory.state().rounds[0].trials
    assert (trial.candidate.change.level, trial.verdict) == ("strategy", "rejected")
    assert memory.state().tuning == Tuning()


def test_the_test_set_decides_nothing_and_loses_what_a_round_has_seen():
    tasks, outcomes = history(60, made.jargon), []
    for test in (tasks[51:], history(60, made.luck, every=1)[51:]):
        memory = Rehearsal()
        Loop(memory, split_by_time([*tasks[:51], *test])[0]).run()
        outcomes.append(memory.state())
    assert outcomes[0] == outcomes[1] and outcomes[0].tuning.aliases
    assert frozen_test(tasks[45:], outcomes[0]).tasks == 9 and frozen_test(tasks[:51], outcomes[0]) is None
