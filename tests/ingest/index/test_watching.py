import json
import os
import signal
import subprocess
import sys

import pytest

from api import client
from api.cli.index import Watch
from graph.errors import TooLarge, Unauthorized, Unavailable
from tests.service import LAUNCHER


@pytest.fixture
def starts(monkeypatch):
    """Counts the starts of a local service that is never found running."""
    started = []
    monkeypatch.setattr(client, "_start_local", lambda: started.append(1) or "http://127.0.0.1:1")
    return started


def watching(repo, failures=()):
    indexed, failures = [], list(failures)

    def index(_, commit):
        if failures:
            raise failures.pop(0)
        indexed.append(commit)

    return Watch(repo.path, None, index), indexed


def test_a_branch_of_a_bare_repo_is_followed_through_a_force_push_until_sigterm(lore, repo, tmp_path):
    first, second = repo.commit({"a.py": "def f(): pass\n"}), repo.commit({"a.py": "def g(): pass\n"})
    bare = tmp_path / f"{repo.path.name}.git"
    repo.git("clone", "-q", "--bare", ".", str(bare))
    repo.git("push", "-q", str(bare), "main:release")
    command = [sys.executable, "-P", LAUNCHER, "index", bare, "--watch", "--rev", "release", "--json"]
    command += ["--default-branch", "release", "--name", repo.path.name]
    environment = {**os.environ, "LOREBASE_URL": lore.url}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert json.loads(process.stdout.readline())["commit"] == second
            repo.git("push", "-q", "--force", str(bare), f"{first}:release")
            assert json.loads(process.stdout.readline())["commit"] == first
        finally:
            process.send_signal(signal.SIGTERM)
        output, errors = process.communicate()
    assert (process.returncode, output, b"Traceback" in errors) == (0, b"", False)
    assert lore.ask("resolve", repo, id="f")["commit"] == first


def test_each_place_of_head_is_indexed_once_but_not_the_middle_of_a_rebase(repo, starts):
    watch, indexed = watching(repo)
    watch.look()
    commits = [repo.commit({"a.py": str(number)}) for number in range(3)]
    watch.look()
    watch.look()
    repo.git("-c", "sequence.editor=printf 'break\\n' >", "rebase", "-i", commits[0])
    watch.look()
    assert indexed == [commits[2]]
    repo.git("rebase", "--continue")
    watch.look()
    repo.git("checkout", "-q", commits[1])
    watch.look()
    assert indexed == [commits[2], commits[0], commits[1]]


def test_a_service_that_is_away_is_tried_again_and_said_once(repo, monkeypatch, capsys):
    monkeypatch.setenv("LOREBASE_URL", "http://127.0.0.1:1")
    commit = repo.commit({"a.py": ""})
    watch, indexed = watching(repo, [Unavailable("away")] * 2)
    for _ in range(6):
        watch.look()
    assert indexed == [commit]
    assert capsys.readouterr().err.count("tried again: away") == 1


def test_only_a_new_commit_starts_a_service_that_was_stopped(repo, starts):
    repo.commit({"a.py": ""})
    watch, indexed = watching(repo, [Unavailable("stopped")])
    for _ in range(4):
        watch.look()
    assert (len(starts), indexed) == (1, [])
    commit = repo.commit({"a.py": "x"})
    watch.look()
    assert (len(starts), indexed) == (2, [commit])


def test_a_refused_commit_is_left_out_and_a_refused_token_ends_the_watch(repo, starts):
    repo.commit({"a.py": ""})
    watch, _ = watching(repo, [TooLarge("large"), Unauthorized("token")])
    watch.look()
    watch.look()
    repo.commit({"a.py": "x"})
    with pytest.raises(Unauthorized):
        watch.look()
