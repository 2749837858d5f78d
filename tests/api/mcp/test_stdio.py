import pytest

from api.agents.clients import OWN_TOOLS
from api.agents.hooks import Hook
from api.local.ports import LOOPBACK, listen
from tests.api.mcp.agents import over_stdio
from tests.shop import MAIL, build_shop


@pytest.fixture(scope="module")
def store(lore, new_repo):
    repo = new_repo()
    build_shop(repo)
    lore.index(repo)
    return repo


@pytest.fixture(scope="module")
def roots(store):
    return [store.path]


@pytest.fixture(scope="module")
def agent(lore, store, roots):
    with over_stdio(lore.url, store.path / "shop", mode="legacy", roots=roots) as agent:
        yield agent


@pytest.fixture
def undone(store):
    (store.path / "shop/mail.py").write_text(MAIL)
    yield
    store.git("checkout", "--", ".")


def test_it_knows_the_repo_of_its_folder_and_takes_absolute_paths(store, agent, shop):
    assert agent.ask("resolve", id="retry_delay")["id"] == f"{store.path.name}:shop/mail.py::retry_delay"
    assert agent.ask("resolve", id=f"{store.path}/shop/库存 管理.py::reserve")["name"] == "reserve"


def test_each_call_reads_the_files_as_they_are_by_then(store, agent):
    (new := store.path / "shop/fresh.py").write_text("def fresh():\n    return 41\n")
    found = agent.ask("resolve", id="fresh", depth="detail")["text"]
    proposed = agent.ask("propose", kind="constraint", text="It is odd.", about=[f"{new}::fresh"], preview=True)["text"]
    new.unlink()
    assert " + 1 changed file" in found and "return 41" in found
    assert "it can be approved once" in proposed
    assert agent.refusal("resolve", id="fresh")["error"] == "not_found"


def test_it_follows_the_agent_into_a_worktree(lore, store, agent, roots, tmp_path, monkeypatch):
    monkeypatch.setenv("LOREBASE_URL", lore.url)
    store.git("worktree", "add", "--detach", str(tree := tmp_path / "my task"))

    def is_there(**arguments):
        return " in my task/" in agent.ask("resolve", **{"id": "retry_delay"} | arguments)["text"]

    def hook(cwd, tool="mcp__lorebase__resolve", agent_id="", **given):
        event = {"hook_event_name": "PreToolUse", "session_id": tmp_path.name, "agent_id": agent_id, "cwd": str(cwd)}
        Hook(event | {"tool_name": tool, "tool_input": given or {"id": "retry_delay"}}, repo=None, seconds=120).answer()

    assert OWN_TOOLS.split("|") == [f"mcp__lorebase__{each.name}" for each in agent.tools()]
    assert [is_there(id=f"{tree}/shop/mail.py"), is_there(), is_there(repo=str(store.path))] == [True, True, False]
    assert "is no checkout" in agent.refusal("resolve", id="retry_delay", repo=str(tmp_path / "gone"))["text"]
    hook(tree / "shop")
    assert [is_there(), is_there()] == [True, False]
    hook(store.path, "Edit", file_path=str(tree / "shop/mail.py"))
    hook(store.path)
    assert is_there()
    hook(store.path, agent_id="another")
    assert not is_there()
    roots.append(tree)
    assert not is_there()
    roots.remove(store.path)
    assert is_there()
    store.git("worktree", "remove", str(tree))
    assert not is_there()
    roots[:] = [store.path]


def test_check_takes_the_uncommitted_changes(store, agent, undone):
    (new := store.path / "shop/new.py").write_text("def broken(:\n")
    checked = agent.ask("check")
    new.unlink()
    assert "(2 files, " in checked["text"] and "shop/new.py" in checked["text"]
    assert len(checked["undone"]) == 1
    assert "Fix newsletter queue stalling overnight" in checked["text"]


def test_check_says_when_there_is_nothing_to_check(store, agent):
    (store.path / "shop/mail.py").touch()
    assert "nothing differs from" in agent.ask("check")["text"]


def test_a_service_that_is_down_is_an_error_and_not_an_empty_answer(store):
    with listen(LOOPBACK, 0) as listener:
        url = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
    with over_stdio(url, store.path) as agent:
        assert len(agent.tools()) == 8
        assert agent.refusal("locate", text="a bug")["error"] == "unavailable"
