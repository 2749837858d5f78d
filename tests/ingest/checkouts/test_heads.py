import json
import shutil
import time
from contextlib import nullcontext
from pathlib import Path

import pytest

from api.agents.hooks import Hook
from api.cli.index import Watch
from tests.api.mcp.agents import over_stdio
from tests.ingest.checkouts.team import PAY, Work, agents, origins_out_of_reach, started

OWN_RULE = {"AGENTS.md": agents("Always log everything.")}


@pytest.fixture(params=[nullcontext, origins_out_of_reach], ids=["folder", "host"])
def either_origin(request):
    with request.param():
        yield


def test_a_branch_an_unpushed_commit_and_a_detached_one_stay_beside_the_head(team, either_origin):
    start, ada = team.ada.tip, team.ada
    for place in (("-b", "topic"), ("--detach", "main"), ("main",)):
        ada.git("checkout", "-q", *place)
        commit = ada.commit(OWN_RULE | {"new.py": "def new(): pass\n"}, f"On {place}")
        assert not team.index(ada).is_head
        assert (team.head(), team.rules()) == (start, ["Never log a card number."])
        assert team.ask("resolve", ada, id="new")["commit"] == commit
    ada.push()
    assert (team.index(ada).is_head, team.rules()) == (True, ["Always log everything."])


@pytest.mark.parametrize("default", ["master", "production"])
def test_without_a_remote_the_default_branch_is_found_by_its_name_or_as_the_first(team, default):
    work = started(team.folder / "own" / team.name, default)
    team.index(work)
    work.git("checkout", "-qb", "a-topic")
    work.commit(OWN_RULE)
    assert not team.index(work).is_head
    work.git("checkout", "-q", default)
    work.git("merge", "-q", "a-topic")
    assert team.index(work).is_head


def test_the_origin_says_which_branch_is_the_default_unless_one_is_named(team, either_origin):
    team.ada.commit({"next.py": ""})
    team.ada.git("push", "-q", "origin", "HEAD:develop")
    team.origin.git("symbolic-ref", "HEAD", "refs/heads/develop")
    clone = team.clone("new")
    clone.git("checkout", "-q", "main")
    develop, main = team.index(clone, name=team.name, rev="develop").commit, clone.commit({"hotfix.py": ""})
    clone.push()
    assert (team.index(clone).is_head, team.head()) == (False, develop)
    assert team.index(clone, branch="main").is_head
    team.job(develop, "develop")
    assert team.head() == main


def test_a_head_that_was_never_on_the_default_branch_gives_way_to_it(team):
    whole = team.ada
    whole.git("checkout", "-qb", "topic")
    whole.commit(OWN_RULE)
    whole.git("push", "-q", "origin", "topic")
    whole.git("checkout", "-q", "main")
    with origins_out_of_reach():
        team.index(team.clone("single", "--single-branch", "--branch=topic"), name=team.name)
        assert team.index(whole).is_head
    assert team.rules() == ["Never log a card number."]


def test_a_force_push_corrects_and_no_stale_clone_takes_it_back(team, either_origin):
    ada, start, behind = team.ada, team.ada.tip, team.clone("behind")
    ada.commit(OWN_RULE)
    dropped = ada.push()
    team.index(ada)
    assert (team.index(behind).is_head, team.head()) == (False, dropped)
    ada.commit({"never_indexed.py": ""})
    ada.push()
    ahead = team.clone("ahead")
    ada.git("reset", "-q", "--hard", start)
    ada.push("--force")
    behind.pull()
    assert (team.index(behind).is_head, team.rules()) == (True, ["Never log a card number."])
    assert (team.index(ahead).is_head, team.head()) == (False, start)
    ada.commit({"other.py": ""})
    rewritten = ada.push()
    team.index(team.clone("fresh", "--depth=1"))
    assert [team.index(each).is_head for each in (ahead, behind)] == [False, False]
    assert team.head() == rewritten


def test_a_copy_of_a_stale_clone_is_no_fresher_than_that_clone(team):
    stale = team.clone("stale")
    team.ada.commit(OWN_RULE)
    team.ada.push()
    with origins_out_of_reach():
        team.index(team.ada)
        time.sleep(2)  # A reflog has whole seconds.
        copy = Path(shutil.copytree(stale.path, team.folder / "copy", copy_function=shutil.copy))
        assert not team.index(Work(copy)).is_head


@pytest.mark.parametrize("offline", [False, True])
def test_jobs_around_a_force_push_may_finish_in_any_order(team, offline):
    ada, start, now = team.ada, team.ada.tip, int(time.time())
    team.job(start, at=now - 30, offline=offline)
    ada.commit(OWN_RULE)
    team.job(dropped := ada.push(), at=now - 20, offline=offline)
    assert team.head() == dropped
    ada.commit({"late.py": ""})
    late = ada.push()
    ada.git("reset", "-q", "--hard", start)
    team.job(ada.push("--force"), at=now - 5, offline=offline)
    assert team.head() == start
    for commit, at in ((late, now - 10), (dropped, now - 20)):
        team.job(commit, at=at, offline=offline)
        assert team.head() == start


def test_a_watch_indexes_its_commit_again_once_that_is_pushed(team, monkeypatch):
    monkeypatch.setenv("LOREBASE_URL", team.lore.url)
    watch = Watch(team.ada.path, None, lambda *_: team.index(team.ada).is_head)
    start, commit = team.ada.tip, team.ada.commit(OWN_RULE)
    watch.look()
    assert team.head() == start
    team.ada.push()
    watch.look()
    assert team.head() == commit


def test_the_teams_rules_hold_for_what_a_branch_moved_or_removed(team, lore, monkeypatch):
    team.index(team.ada)
    rule, work = team.guard(), team.ada.worktree(team.folder / "topic", "topic")
    with over_stdio(lore.url, work.path, LOREBASE_TOKEN=lore.token) as agent:
        assert "pay.py" in agent.ask("resolve", id="charge")["text"]
        work.commit({"pay.py": None, "billing.py": PAY})
        team.index(work)
        work.commit({"unindexed.txt": ""})
        found = agent.ask("resolve", id="charge")["text"]
    assert "billing.py" in found and "three percent" in found
    assert (team.passes(work), team.passes(work, "-amount", "0")) == (False, True)
    assert rule in json.dumps(team.ask("recall", work, text="charge")["claims"])
    monkeypatch.setenv("LOREBASE_URL", lore.url)
    event = {"hook_event_name": "PreToolUse", "session_id": team.name, "cwd": str(work.path)}
    told = Hook(event | {"tool_input": {"file_path": "billing.py"}}, repo=None, seconds=120).answer()
    assert "three percent" in json.dumps(told)

    work.commit({"billing.py": PAY[PAY.index("def refund") :]})
    team.index(work)
    for base in ("HEAD~1", "main"):
        assert not team.ask("check", work, diff=work.git("diff", base) + "\n")["passed"]
    statement = lore.statement(rule)
    assert (statement["status"], statement["about"]) == ("active", [f"{team.name}:pay.py::charge"])
