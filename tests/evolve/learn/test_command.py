import pytest

from api.cli.evolve import ServedMemory
from evolve.eval.own_fixes import from_messages
from evolve.learn.run import in_order
from graph.errors import NotFound
from ingest.git.checkout import Checkout
from tests.evolve.learn.conftest import report
from tests.ingest.llm.endpoint import running_model


def first_file(lore, name):
    return lore.ask("locate", name, text=report(22))["files"][0]["path"]


def test_it_learns_from_a_repos_own_fixes_and_a_second_run_changes_nothing(lore, twin, evolve):
    assert first_file(lore, twin.name) == "desk/front.py"
    result = evolve(twin, "--name", twin.name)
    assert result["tasks"] == {"building": 7, "validation": 10, "test": 3}
    (applied,) = result["rounds"]
    assert applied["round"]["building"] + applied["round"]["validation"] == [each[:12] for each in twin.fixes[:17]]
    assert (applied["state"], result["test"]["won"]) == ("applied", 3)
    assert first_file(lore, twin.name) == "desk/boiler.py"
    assert "Nothing was applied" in evolve(twin, "--name", twin.name, as_json=False)
    lore.ask("undo", target=applied["revision"])
    again = evolve(twin, "--name", twin.name)
    assert again["rounds"] == [] and "tried on these very tasks" in again["notes"][-1]
    assert first_file(lore, twin.name) == "desk/front.py"
    assert "- passed [" in evolve(twin, "--name", twin.name, "--log", as_json=False)


def test_fixes_after_rev_are_no_tasks_and_too_few_are_said_to_be(lore, twin, evolve):
    revision = lore.ask("status")["revision"]
    for rev, count in ((twin.fixes[4], 5), (f"{twin.fixes[0]}~", 0)):
        result = evolve(twin, "--name", twin.name, "--rev", rev)
        assert result["revision"] == revision and result["notes"][0].endswith(f"there are {count}")


def test_a_repo_that_is_not_indexed_is_refused_before_any_replay(hotel, evolve):
    with pytest.raises(NotFound, match="no repo named 'nowhere'"):
        evolve(hotel, "--name", "nowhere")


def test_a_model_proposes_more_from_building_tasks_alone_and_cannot_step_outside(twin, evolve):
    shift = {"signal": "size", "shift": 0.01}
    with running_model() as model:
        model.propose = lambda _: {
            "candidates": [
                {"aim": "Size tells.", "shifts": [shift]},
                {"aim": "An easier gate.", "shifts": [shift], "margin": -1},
                {"aim": "A signal that is not there.", "shifts": [shift | {"signal": "none"}]},
                "nonsense",
            ]
        }
        result = evolve(twin, "--name", twin.name, "--endpoint", model.url, "--model", "small")
    (trial,) = [
        each for each in result["rounds"][0]["round"]["trials"] if each["candidate"]["proposer"] == "model small"
    ]
    assert trial["verdict"] == "rejected" and sum("was dropped" in each for each in result["notes"]) == 3
    (call,) = model.calls
    assert call.material.count("Fix crash") == result["tasks"]["building"]


def test_a_finished_run_stands_in_for_its_fix_with_what_it_asked_and_a_backport_counts_once(lore, repo):
    name = repo.path.name
    repo.commit({"vans.py": "def route():\n    return 0\n"})
    first = repo.commit({"vans.py": "def route():\n    return 1\n"}, "Fix the route")
    lore.index(repo)
    run = lore.ask("run/open", repo, goal="Mend the vans")["id"]
    lore.ask("locate", repo, text="The route is too long", run=run)
    fix = repo.commit({"vans.py": "def route():\n    return 2\n"}, "Fix its length")
    head = repo.commit({"vans.py": "def route():\n    return 3\n"}, "Fix the route")
    lore.index(repo)
    lore.ask("run/close", run=run, fix=fix)
    checkout, runs = Checkout.open(repo.path), ServedMemory(lore.client, name).runs().runs

    def tasks(commit):
        finished = in_order(checkout, commit, from_messages(checkout, 9, rev=commit).cases, runs, 9)
        return [(each.case.id, each.case.text) for each in finished]

    assert tasks(head) == [(first[:12], "Fix the route"), (run, "The route is too long")]
    assert tasks(first) == tasks(head)[:1]
