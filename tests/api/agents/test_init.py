import shutil
import time
from pathlib import Path

import pytest

from api.checkout import auto_index
from api.checkout.auto_index import keep_current
from graph.errors import BadInput
from tests.repos import GitRepo


@pytest.fixture(autouse=True)
def me(tmp_path, monkeypatch):
    """A user with git and no agent."""
    (programs := tmp_path / "me/bin").mkdir(parents=True)
    (programs / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setenv("HOME", str(programs.parent))
    monkeypatch.setenv("LOREBASE_HOME", str(tmp_path / "home"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    return programs.parent


@pytest.fixture
def run(run, lore, monkeypatch):
    monkeypatch.setenv("LOREBASE_TOKEN", lore.token)
    return run


@pytest.fixture
def started(run, monkeypatch):
    """Runs at once what would be started in the background, and lists where."""
    folders = []
    monkeypatch.setattr(
        auto_index, "start_in_background", lambda *words, log, cwd: folders.append(cwd) or run(cwd, *words)
    )
    return folders


def head(lore, repo):
    return lore.ask("status", repo)["repos"][0]["commit"]


def test_init_connects_the_agents_that_it_finds_and_undo_disconnects_them(lore, repo, run, me, started):
    first = repo.commit({"a.py": f"# {repo.path.name}\n", ".vscode/settings.json": "{}"})
    (me / ".gemini").mkdir()
    (me / "bin/codex").touch(0o755)
    run(me, "init", repo.path)
    assert head(lore, repo) == first
    made = {each.parts[0] for each in map(Path, repo.git("ls-files", "--others").split())}
    assert made == {".gemini", ".codex", ".agents", ".vscode", ".github"}
    run(repo.path, "init", "--undo")
    assert repo.git("status", "--porcelain") == ""
    repo.commit({"b.py": ""})
    assert (keep_current(repo.path), started) == ("", [])


def test_one_clients_broken_settings_do_not_stop_the_others(repo, run):
    repo.commit({"a.py": f"# {repo.path.name}\n", ".mcp.json": "{"})
    with pytest.raises(BadInput, match=r"claude was left as it was: .*not valid JSON"):
        run(repo.path, "init", "--client", "claude", "--client", "cursor")
    assert (repo.path / ".cursor/mcp.json").exists()


def test_commits_branches_worktrees_and_merges_are_indexed_once_each(lore, repo, run, started, tmp_path):
    repo.commit({"a.py": f"# {repo.path.name}\n"})
    assert "No coding agent was found" in run(repo.path, "init")
    keep_current(repo.path)
    assert started == []

    second = repo.commit({"a.py": "def f(): pass\n"})
    keep_current(repo.path), keep_current(repo.path)
    assert (started, head(lore, repo)) == ([repo.path], second)

    repo.git("worktree", "add", "-q", "-b", "feature", str(tmp_path / "feature"))
    third = GitRepo(tmp_path / "feature").commit({"a.py": "def g(): pass\n"})
    keep_current(tmp_path / "feature")
    assert lore.ask("resolve", repo, id="g", at=third)
    assert head(lore, repo) == second

    repo.git("merge", "-q", "feature")
    keep_current(repo.path)
    assert head(lore, repo) == third


def test_nothing_goes_to_another_service_or_revives_a_retired_repo(lore, repo, run, started, monkeypatch):
    repo.commit({"a.py": f"# {repo.path.name}\n"})
    run(repo.path, "init")
    repo.commit({"a.py": "A = 1\n"})
    monkeypatch.setenv("LOREBASE_URL", f"{lore.url}/other")
    keep_current(repo.path)
    assert started == []

    monkeypatch.setenv("LOREBASE_URL", lore.url)
    lore.ask("retire", repo)
    keep_current(repo.path)
    assert "not indexed any more" in keep_current(repo.path)
    assert repo.path.name not in [each["repo"] for each in lore.ask("status")["repos"]]


def test_a_read_starts_a_real_index(lore, repo, run):
    repo.commit({"a.py": f"# {repo.path.name}\n"})
    run(repo.path, "init")
    second = repo.commit({"a.py": "def f(): pass\n"})
    assert lore.cli("browse", "a.py", cwd=repo.path).returncode == 0
    deadline = time.monotonic() + 600
    while head(lore, repo) != second:
        assert not keep_current(repo.path) and time.monotonic() < deadline
        time.sleep(0.1)
