"""What a command lists, writes or pushes in a checkout is of that checkout's repo alone."""

import json
from types import SimpleNamespace

import pytest

from api.checkout.place import checkout_marks
from graph.errors import BadInput
from tests.api.agents.test_hooks import (
    context,
    hook,  # noqa: F401
)
from tests.ingest.trackers.samples import github_issue

LISTS = [("review", "list"), ("review", "gaps"), ("diff", "start"), ("run", "list"), ("run", "report"), ("snapshot",)]


@pytest.fixture(scope="module")
def world(lore, new_repo):
    """Two repos and a project, in which each text names its scope, and a checkout that is not indexed."""
    own, other, unindexed = new_repo(), new_repo(), new_repo()
    for each in (own, other, unindexed):
        each.commit({"db/a.py": f"NAME = '{each.path.name}'\n"})
    lore.index(own)
    start, project = lore.index(other).revision, f"project-{own.path.name}"
    for scope, word in ((own, "ours"), (other, "theirs"), (project, "theirs")):
        lore.claim(scope, f"A rule of {word}.", conditions=[{"path": "db/"}])
        lore.claim(scope, f"An unknown of {word}.", gap=True)
        lore.propose(scope, {"op": "add_claim", "kind": "constraint", "text": f"A proposal of {word}."})
        lore.ask("run/open", scope, goal=f"A task of {word}.")
    for each, word in ((own, "ours"), (other, "theirs")):
        lore.ask("snapshot", name=f"{word}-{own.path.name}", checkout=checkout_marks(each.path))
    return SimpleNamespace(own=own, other=other, unindexed=unindexed, start=start)


@pytest.mark.parametrize("command", [*LISTS, ("memory",)], ids=" ".join)
def test_a_list_is_of_the_checkouts_repo(world, run, command):
    text = run(world.own.path, *(world.start if each == "start" else each for each in command), "--json")
    assert ("theirs" in text, "ours" in text) == (False, command != ("run", "report"))


def test_all_lists_every_scope(world, run):
    assert run(world.own.path, "review", "list", "--all", "--limit", "1000").count("A proposal of theirs") >= 2


def test_hooks_push_nothing_of_other_scopes(world, hook):  # noqa: F811
    edit = {"tool_input": {"file_path": "db/a.py"}}
    for text in (context(hook("SessionStart", world.own.path)), context(hook("PreToolUse", world.own.path, **edit))):
        assert ("ours" in text, "theirs" in text) == (True, False)


def test_an_export_has_nothing_that_needs_access_to_another_repo(lore, world):
    lore.claim(world.own, "A rule of theirs and ours.", about=[f"{world.other.path.name}:db/a.py"])
    try:
        for command, fields in (("wiki", {}), ("skills", {}), ("memory", {"layers": ["project", "folder"]})):
            text = json.dumps(lore.ask(command, checkout=checkout_marks(world.own.path), **fields))
            assert ("ours" in text, "theirs" in text) == (True, False)
    finally:
        lore.ask("undo", target=lore.ask("status")["revision"])


@pytest.mark.parametrize(
    ("command", "fields"),
    [
        *((each, {}) for each in ("wiki", "skills", "review/list", "review/gaps", "snapshots")),
        *((each, {}) for each in ("run/list", "run/report", "run/propose", "tables", "joins", "contracts")),
        ("diff", {"old": 0}),
        ("run/open", {"goal": "A task"}),
        ("ingest", {"files": [{"name": "issues.json", "text": json.dumps(github_issue())}]}),
    ],
)
def test_an_unindexed_checkout_stands_for_no_repo(lore, world, command, fields):
    with pytest.raises(BadInput, match="--repo"):
        lore.ask(command, checkout=checkout_marks(world.unindexed.path), **fields)
