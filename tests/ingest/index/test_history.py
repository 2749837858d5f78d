import json
import os
import subprocess
import sys
import time

from filelock import FileLock

from graph.text.hashing import digest
from ingest.index import push
from tests.service import LAUNCHER


def commits(lore, repo, **fields):
    items = lore.ask("browse", repo, text="work", kind="commit", limit=1000, vectors=False, **fields)["items"]
    return sorted(item["name"] for item in items)


def work(repo, *numbers):
    return [repo.commit({"a.py": f"N = {number}\n"}, f"Work {number}") for number in numbers]


def shallow_clone(repo, folder):
    repo.git("clone", "--quiet", "--depth=1", repo.path.as_uri(), str(folder / repo.path.name))
    return folder / repo.path.name


def test_deep_history_is_a_step_of_its_own_and_the_gap_is_said(lore, repo, monkeypatch):
    monkeypatch.setattr(push, "RECENT_COMMITS", 2)
    work(repo, 1, 2, 3, 4)
    first = lore.index(repo, deep=False)
    assert (first.commits, first.history_pending) == (2, True)
    assert "history is incomplete" in lore.ask("resolve", repo, id="a.py")["notes"][0]
    second = lore.index(repo)
    assert (second.commits, second.history_pending, second.step) == (4, False, 2)
    assert lore.ask("resolve", repo, id="a.py")["notes"] == []
    assert commits(lore, repo, known_at=first.revision) == ["Work 3", "Work 4"]


def test_many_new_commits_never_cut_off_the_known_history(lore, repo, monkeypatch):
    monkeypatch.setattr(push, "RECENT_COMMITS", 1)
    work(repo, 1)
    lore.index(repo, deep=False)
    work(repo, 2, 3, 4)
    result = lore.index(repo, deep=False)
    assert (result.commits, result.history_pending) == (4, False)


def test_the_command_fills_deep_history_in_behind_its_answer(lore, repo):
    count = push.RECENT_COMMITS + 5
    stream = "".join(
        f"commit refs/heads/main\ncommitter T <t@example.com> {n + 1} +0000\ndata 4\nWork\n" for n in range(count)
    )
    repo.git("fast-import", "--quiet", stdin=stream)
    assert json.loads(lore.cli("index", repo.path, "--json").stdout)["history_pending"]
    deadline = time.monotonic() + 120
    while lore.ask("status", repo)["repos"][0]["history_gaps"] and time.monotonic() < deadline:
        time.sleep(0.2)
    assert len(commits(lore, repo)) == count


def test_wait_does_not_read_history_beside_the_background(lore, repo, tmp_path):
    work(repo, 1)
    (tmp_path / "history").mkdir()
    command = [sys.executable, "-P", LAUNCHER, "index", repo.path, "--name", repo.path.name, "--wait"]
    env = os.environ | {"LOREBASE_URL": lore.url, "LOREBASE_TOKEN": lore.token, "LOREBASE_HOME": str(tmp_path)}
    with FileLock(tmp_path / "history" / f"{digest(repo.path.name)}.lock"):
        waiting = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        assert waiting.stderr.readline().startswith("Waiting for the history of")
    waiting.communicate()
    assert (waiting.returncode, commits(lore, repo)) == (0, ["Work 1"])


def test_a_shallow_clone_continues_the_history_that_the_service_has(lore, repo, tmp_path):
    work(repo, 1, 2)
    lore.index(repo)
    work(repo, 3)
    lore.index(shallow_clone(repo, tmp_path))
    assert commits(lore, repo) == ["Work 1", "Work 2", "Work 3"]


def test_a_gap_left_by_a_shallow_clone_is_bridged_and_said_until_a_full_clone_closes_it(lore, repo, tmp_path):
    work(repo, 1)
    lore.index(repo)
    work(repo, 2, 3)
    assert any("taken as an ancestor" in note for note in lore.index(shallow_clone(repo, tmp_path)).notes)
    assert commits(lore, repo) == ["Work 1", "Work 3"]
    assert lore.index(repo).notes == []
    assert commits(lore, repo) == ["Work 1", "Work 2", "Work 3"]
    assert len(lore.neighbours(repo, "a.py", "TOUCHED", "in")) == 3


def test_a_shallow_clone_does_not_replace_what_a_full_one_sent(lore, repo, tmp_path):
    work(repo, 1, 2)
    first = lore.index(repo)
    assert lore.index(shallow_clone(repo, tmp_path)).step == first.step


def test_a_fix_is_linked_to_the_code_and_not_to_its_test_or_changelog(lore, repo):
    repo.commit({"a.py": "def f():\n    return 1\n\n\ndef g():\n    return 1\n"})
    files = {
        "a.py": "def f():\n    return 2\n\n\ndef g():\n    return 1\n",
        "test_a.py": "def test_f(): pass\n",
        "CHANGES.md": "f",
    }
    fix = repo.commit(files, "Fix wrong result")
    lore.index(repo)
    name = repo.path.name
    assert [e["target"] for e in lore.ask("traverse", id=f"{name}@fix-{fix[:12]}", via="FIXED_AT")["edges"]] == [
        f"{name}:a.py::f"
    ]
    assert len(lore.ask("traverse", id=f"{name}@{fix}", via="TOUCHED")["edges"]) == 3


def test_the_test_that_a_fix_adds_is_its_regression_test_and_follows_a_rename(lore, repo):
    old = "def test_old():\n    assert f()\n    assert f() == {}\n"
    repo.commit({"a.py": "def f():\n    return 1\n", "test_a.py": old.format(1)})
    new = "\n\ndef helper():\n    pass\n\n\ndef test_new():\n    assert f() > 1\n"
    adds = repo.commit({"a.py": "def f():\n    return 2\n", "test_a.py": old.format(2) + new}, "Fix wrong result")
    edits = repo.commit({"a.py": "def f():\n    return 3\n", "test_a.py": old.format(3) + new}, "Fix it again")
    repo.git("mv", "test_a.py", "test_b.py")
    repo.commit({}, "Rename")
    lore.index(repo)
    name = repo.path.name

    def tests(sha):
        edges = lore.ask("traverse", id=f"{name}@fix-{sha[:12]}", via="CHECKED_BY")["edges"]
        return [(edge["target"], edge["confidence"]) for edge in edges]

    assert tests(adds) == [(f"{name}:test_b.py::test_new", "certain")]
    assert tests(edits) == [(f"{name}:test_b.py::test_old", "possible")]
