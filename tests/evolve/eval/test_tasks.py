"""`eval --tasks`, with scripts in the place of an agent."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from evolve.eval.tasks.attempt import MOST_CALLS, MOST_CHARS, Attempt
from evolve.eval.tasks.task import read_tasks
from graph.errors import BadInput

LESSON = "A price of zero is a gift, and is never replaced by the default price."
CODE = "def price(given):\n    return 5 if given is None else given\n"
HIDDEN = "import sys\nfrom shop import price\nassert eval(sys.argv[1])\n"


def patch(line):
    return f"--- a/shop.py\n+++ b/shop.py\n@@ -1,2 +1,2 @@\n def price(given):\n-{CODE.splitlines()[1]}\n+    {line}\n"


def run(prompt, command):
    script = Path(prompt).with_name("run")
    return subprocess.run([script], input=command, text=True, capture_output=True, check=True).stdout


def test_attempts_are_prepared_without_the_future_and_scored_by_hidden_tests(lore, repo, tmp_path):
    early = repo.commit({"shop.py": "def price(given):\n    return given or 5\n"}, "Add prices")
    repo.commit({"shop.py": CODE}, "Fix gifts, which were charged")
    lore.index(repo)
    lore.claim(repo, LESSON, about=["price"])
    base = repo.commit({"NOTES": "Prices rise.\n"}, "Take notes")
    repo.commit({"shop.py": CODE.replace("5", "7")}, "Raise the default to seven")
    task = {
        "id": "raise",
        "repo": repo.path.name,
        "base_commit": base,
        "text": "Make the default price 7.",
        "files": {"hidden.py": HIDDEN},
        "test": f"{sys.executable} hidden.py 'price(None) == 7'",
        "guard": f"{sys.executable} hidden.py 'price(0) == 0'",
        "solution": patch("return 7 if given is None else given"),
        "mistake": patch("return given or 7"),
    }
    flawed = [
        {"id": "done", "test": "true"},
        {"id": "unguarded", "guard": "true"},
        {"id": "known", "base_commit": early, "solution": None, "mistake": None},
    ]
    (file := tmp_path / "tasks.json").write_text(json.dumps([task, *(task | each for each in flawed)]))
    arguments = ("eval", "--tasks", file, "--repos", repo.path.parent, "--work", tmp_path / "work")

    first = json.loads(lore.cli(*arguments, "--json").stdout)
    assert [each["reason"] for each in first["skipped"]] == [
        "its test passes with no change",
        "its mistake must pass its test and fail its guard",
        f"the head of {repo.path.name} is not before this task, so the memory may hold its solution",
    ]
    assert lore.ask("status", repo)["repos"][0]["commit"] != base
    none, flat, lorebase = first["waiting"]
    assert [LESSON in Path(each).read_text() for each in first["waiting"]] == [False, False, True]
    assert run(none, "git log --all --format=%s; ls").splitlines()[:-1] == ["Take notes", "NOTES", "shop.py"]
    history = run(flat, "cat ../history.txt")
    assert "Fix gifts" in history and "seven" not in history
    assert "Fix gifts" in run(lorebase, "lorebase resolve price")

    run(none, "printf 'def price(given):\\n    return given or 7\\n' > shop.py")
    lore.claim(repo, "Prices are whole coins.", about=["price"])
    assert "whole coins" in run(lorebase, "sed -i.old s/5/7/ shop.py")
    for each in first["waiting"]:
        run(each, "done")
    second = json.loads(lore.cli(*arguments, "--json").stdout)
    outcomes = [(x["is_done"], x["is_guarded"], x["calls"]) for x in second["tasks"]["raise"].values()]
    assert outcomes == [(True, False, 2), (False, True, 1), (True, True, 2)]
    against_none = second["comparisons"][1]
    assert (against_none["gain"]["value"], against_none["repeated_mistakes"]["value"]) == (100, -100)
    assert "lorebase minus flat     +100.0 [+100.0, +100.0]" in lore.cli(*arguments).stdout


def test_the_budget_cuts_output_and_ends_the_attempt(tmp_path):
    (attempt := Attempt(tmp_path)).checkout.mkdir()
    assert len(attempt.call("seq 100000", afterwards=str)) < MOST_CHARS + 100
    for number in range(MOST_CALLS + 2):
        attempt.call(f"touch {number}", afterwards=str)
    assert attempt.is_finished and len(attempt.calls()) == MOST_CALLS == len(list(attempt.checkout.iterdir())) + 1


@pytest.mark.parametrize("path", ["../outside.py", "/etc/outside", ".git/config"])
def test_a_hidden_file_stays_inside_the_checkout(path):
    task = dict.fromkeys(("id", "repo", "base_commit", "text", "test", "guard"), "a")
    with pytest.raises(BadInput, match=r"tasks\.json, task 1, files: .* is not a file of the checkout"):
        read_tasks([task | {"files": {path: ""}}], "tasks.json")
