import shutil
from pathlib import Path

import pytest

from api.checkout.place import Remote
from graph.errors import NameTaken, NotFound
from tests.ingest.checkouts.team import Work, agents, started
from tests.ingest.tickets.tracker import deliver, issue


def stored(lore, name):
    query = "MATCH (n:Blob|CommitSource|Checkout|Step {repo: $name}) RETURN count(n)"
    return lore.cypher(query, name=name)[0][0], lore.ask("status")["revision"]


def test_every_spelling_of_an_address_is_one_origin():
    spellings = [
        "git@git.example:Acme/shop.git",
        "git.example:/acme/shop",
        "ssh://git@git.example:2222/acme/shop.git",
        "https://ci:p@ss@git.example/acme/shop/",
        "HTTP://git.example:80/acme/shop.git/",
    ]
    assert {Remote.at("origin", each, Path("/")).address for each in spellings} == {"git.example/acme/shop"}
    folders = ["/srv/a b/shop/.git", "file:///srv/a%20b/shop", "../a b/shop"]
    assert len({Remote.at("origin", each, Path("/srv/work")).mark for each in folders}) == 1


def test_worktrees_and_clones_are_one_repo_before_and_after_they_are_indexed(team):
    team.index(team.ada)
    team.guard()
    team.ada.commit({"later.py": ""})
    team.ada.push()
    others = [
        team.ada.worktree(team.folder / "topic", "topic"),
        team.clone("hotfix"),
        team.clone("shallow", "--depth=1"),
        team.ada.clone(team.folder / "of-a-clone"),
    ]
    for work in others:
        assert not team.passes(work)
        assert team.index(work).repo == team.name
    assert team.index(team.origin).repo == team.name
    assert not team.passes(team.ada)


def test_a_history_without_a_remote_is_known_in_a_copy_after_a_move_and_once_it_has_one(team):
    work = started(team.folder / "own" / team.name)
    team.index(work)
    copy = Work(Path(shutil.copytree(work.path, team.folder / "copy")))
    newer = work.commit({"a.py": ""})
    team.index(work)
    assert (team.index(copy).repo, team.head()) == (team.name, newer)
    moved = Work(work.path.rename(team.folder / "moved"))
    assert moved.commit({"b.py": ""}) == team.index(moved).commit == team.head()
    clone = moved.clone(team.folder / "published.git", "--bare").clone(team.folder / "colleague")
    clone.commit({"c.py": ""})
    assert clone.push() == team.index(clone).commit == team.head()


def test_a_namesake_is_refused_before_anything_is_written_and_reads_nothing(team, lore):
    team.index(team.ada)
    before, other = stored(lore, team.name), started(team.folder / "elsewhere" / team.name)
    done = lore.cli("index", other.path)
    assert (done.returncode, "--name" in done.stderr) == (2, True)
    with pytest.raises(NameTaken):
        team.index(other, name=team.name)
    shutil.rmtree(team.ada.path)
    in_its_place = started(team.ada.path)
    with pytest.raises(NameTaken):
        team.index(in_its_place)
    assert stored(lore, team.name) == before
    assert team.name not in team.ask("browse", other, text="charge", vectors=False)["commits"]
    with pytest.raises(NotFound, match="not indexed"):
        team.passes(other)
    assert team.repos_of(other) == team.repos_of(in_its_place) == []
    assert team.index(other, name=f"{team.name}-2").is_head


def test_projects_from_one_template_stay_apart(team):
    def project(folder, address):
        work = team.clone(folder)
        work.git("remote", "set-url", "origin", address)
        work.git("update-ref", "refs/remotes/origin/main", work.commit({"own.py": f"# {folder}\n"}))
        return work

    first = project(f"a/{team.name}", f"git@git.example:acme/{team.name}.git")
    team.index(first)
    second = project(f"{team.name}-billing", f"git@git.example:acme/{team.name}-billing.git")
    assert team.repos_of(second) == []
    assert team.index(second).repo == f"{team.name}-billing"
    with pytest.raises(NameTaken, match="if it is a fork"):
        team.index(project(f"b/{team.name}", f"git@git.example:other/{team.name}.git"))
    assert team.head() == first.tip


def test_a_fork_reads_the_rules_and_only_its_upstream_moves_the_head(team):
    start = team.index(team.ada).commit
    team.guard()
    fork = team.origin.clone(team.folder / "forks" / f"{team.name}.git", "--bare").clone(team.folder / "mine")
    fork.commit({"AGENTS.md": agents("Always log everything.")})
    fork.push()
    assert not team.passes(fork)
    assert (team.index(fork).repo, team.head()) == (team.name, start)
    team.ada.commit({"merged.py": ""})
    merged = team.ada.push()
    fork.git("remote", "add", "-f", "upstream", str(team.origin.path))
    assert (team.index(fork).is_head, team.head()) == (False, merged)


def test_a_project_that_moves_keeps_its_repo_and_its_head_follows(team):
    team.index(team.ada)
    team.ada.git("remote", "set-url", "origin", str(team.origin.path.rename(team.folder / "renamed.git")))
    team.ada.commit({"a.py": ""})
    assert team.ada.push() == team.index(team.ada).commit == team.head()


def test_another_name_for_one_checkout_rebinds_no_other(team):
    team.index(team.ada)
    linked, fresh = team.ada.worktree(team.folder / "topic", "topic"), team.clone("fresh")
    team.index(linked, name=f"{team.name}-topic")
    assert [team.repos_of(each)[0] for each in (team.ada, fresh, linked)] == [team.name] * 2 + [f"{team.name}-topic"]


def test_of_the_duplicates_of_format_4_the_one_with_rules_is_taken(team, lore):
    linked, clone = team.ada.worktree(team.folder / "topic", "topic"), team.clone("hotfix")
    linked.commit({"AGENTS.md": agents("Always log everything.")})
    names = [f"{team.name}-hotfix", team.name, f"{team.name}-topic"]
    for work, name in zip((clone, team.ada, linked), names, strict=True):
        team.index(work, name=name)
    team.guard()
    lore.cypher(
        """MATCH (repo:Repo) WHERE repo.name IN $names
        REMOVE repo.origins, repo.hub, repo.branch, repo.branch_rule, repo.on_branch_at, repo.at_tip_at
        WITH repo MATCH (mark:Checkout {repo: repo.name})
        CALL (mark) { WHEN mark.kind IN ['place', 'common'] THEN REMOVE mark.kind, mark.origin ELSE DELETE mark }""",
        names=names,
    )
    for work in (team.clone("fresh"), linked, clone, team.ada):
        assert not team.passes(work)
    assert "lorebase retire" in lore.cli("index", clone.path).stdout
    assert team.repos_of(clone)[0] == team.name


def test_a_retired_repo_frees_its_name_and_its_checkouts_and_keeps_its_past(team, lore):
    name, first = team.name, team.index(team.ada)
    rule = team.guard()
    deliver(lore, name, issue(1, "The newsletter stalls"))
    rules, then = team.rules(), lore.ask("status")["revision"]
    assert "is retired" in lore.cli("retire", name).stdout
    assert (lore.ask("status", name)["repos"], team.repos_of(team.ada)) == ([], [])
    assert lore.ask("resolve", name, id="charge", known_at=then)["commit"] == first.commit
    assert lore.statement(rule, known_at=then)["status"] == "active"
    with pytest.raises(NotFound):
        lore.ask("retire", name)

    other = started(team.folder / "elsewhere" / name)
    other.commit({"AGENTS.md": agents("Always use tabs.")})
    team.index(other)
    assert (team.rules(), team.passes(other), team.repos_of(team.ada)) == (["Always use tabs."], True, [])
    assert lore.ask("browse", name, text="newsletter stalls", kind="ticket", vectors=False)["items"] == []

    lore.ask("retire", name)
    team.index(team.ada)
    deliver(lore, name, issue(1, "The newsletter stalls"))
    assert team.rules() == [each for each in rules if "fee" not in each] == ["Never log a card number."]
    assert lore.ask("browse", name, text="newsletter stalls", kind="ticket", vectors=False)["items"]


def test_a_rule_about_two_repos_outlives_the_retirement_of_one(team, lore):
    other = team.index(started(team.folder / f"{team.name}-other")).repo
    team.index(team.ada)
    rule = lore.claim(None, "Both charge alike.", about=[f"{each}:pay.py::charge" for each in (team.name, other)])
    lore.ask("retire", team.name)
    assert lore.statement(rule)["status"] == "needs_review"
    team.index(team.ada)
    assert lore.statement(rule)["status"] == "active"


def test_a_retired_duplicate_gives_its_checkout_back(team, lore):
    team.index(team.ada)
    team.guard()
    team.index(clone := team.clone("hotfix"), name=f"{team.name}-hotfix")
    lore.ask("retire", f"{team.name}-hotfix")
    assert not team.passes(clone)
