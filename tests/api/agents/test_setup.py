import codecs
import json
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from api.agents import json_edits
from api.cli.main import app
from graph.errors import BadInput
from tests.api.agents.skill_format import assert_valid_skill

SECRET = "lb_0123456789abcdefSECRET"
VSCODE_USER = "Library/Application Support" if sys.platform == "darwin" else ".config"
PLACES = {
    ("claude", "project"): (".mcp.json", "mcpServers", ".claude/skills"),
    ("claude", "user"): (".claude.json", "mcpServers", ".claude/skills"),
    ("codex", "project"): (".codex/config.toml", "mcp_servers", ".agents/skills"),
    ("codex", "user"): (".codex/config.toml", "mcp_servers", ".agents/skills"),
    ("cursor", "project"): (".cursor/mcp.json", "mcpServers", ".cursor/skills"),
    ("cursor", "user"): (".cursor/mcp.json", "mcpServers", ".cursor/skills"),
    ("gemini", "project"): (".gemini/settings.json", "mcpServers", ".gemini/skills"),
    ("gemini", "user"): (".gemini/settings.json", "mcpServers", ".gemini/skills"),
    ("vscode", "project"): (".vscode/mcp.json", "servers", ".github/skills"),
    ("vscode", "user"): (f"{VSCODE_USER}/Code/User/mcp.json", "servers", ".copilot/skills"),
}
JSONC = """// 我的 servers
{
\t"servers": {
\t\t/* "lorebase": {}, */
\t\t"other": {"url": "https://example.com/a//b", "args": ["x,]",]}, // stays with other
\t},
\t"inputs": []
}
"""
TOML = """# 我的 settings
model = 'o9'  # stays

[mcp_servers.other]
command = "other"

# About the profile
[profiles.fast]
effort = 1.50
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, repo):
    (tmp_path / "me").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "me"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    (repo.path / "sub").mkdir()
    monkeypatch.chdir(repo.path / "sub")
    return tmp_path / "me"


def setup(*arguments):
    return CliRunner().invoke(app, ["setup", *arguments], catch_exceptions=False).output


def tree(folder):
    found = (each for each in folder.rglob("*") if ".git" not in each.parts)
    return {each.relative_to(folder).as_posix(): each.is_file() and each.read_bytes() for each in found}


def values(path):
    return (tomllib.loads if path.suffix == ".toml" else json_edits.parse)(path.read_text())


def saved(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


@pytest.mark.parametrize(("client", "scope"), PLACES)
def test_preview_install_repeat_and_undo(client, scope, home, repo, monkeypatch):
    monkeypatch.setenv("LOREBASE_URL", "https://lore.example.com")
    monkeypatch.setenv("LOREBASE_TOKEN", SECRET)
    (root, other), (file, key, skills) = (home, repo.path)[:: 1 if scope == "user" else -1], PLACES[client, scope]
    before, untouched, command = tree(root), tree(other), (client, "--scope", scope, "--repo", "my 店")
    assert f"create {root / file}\n  + {key}.lorebase = " in setup(*command, "--preview")
    assert tree(root) == before

    assert SECRET not in setup(*command)
    entry = values(root / file)[key]["lorebase"]
    assert entry["args"][entry["args"].index("mcp") :][:3] == ["mcp", "--repo", "my 店"]
    assert entry["env"]["LOREBASE_URL"] == "https://lore.example.com"
    assert client == "claude" or "LOREBASE_TOKEN" in entry.get("env_vars", entry["env"])
    assert_valid_skill(root / skills / "lorebase")
    installed = tree(root)
    assert not any(SECRET.encode() in each for each in installed.values() if each)
    assert (setup(*command), tree(root), tree(other)) == ("Nothing to change.\n", installed, untouched)

    setup(*command, "--http")
    entry = values(root / file)[key]["lorebase"]
    assert entry["url"] == "https://lore.example.com/mcp?repo=my+%E5%BA%97"
    assert not entry.keys() & {"command", "args", "env", "env_vars"}
    named = entry["bearer_token_env_var"] if client == "codex" else entry["headers"]["Authorization"]
    prefix = "env:" if client in ("cursor", "vscode") else ""
    assert named == ("LOREBASE_TOKEN" if client == "codex" else f"Bearer ${{{prefix}LOREBASE_TOKEN}}")
    setup(*command, "--undo")
    assert tree(root) == before


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        lambda text: text.rstrip().encode("gbk"),
    ],
)
@pytest.mark.parametrize(("client", "text"), [("vscode", JSONC), ("codex", TOML)])
def test_a_file_stays_as_it_was_saved(client, text, save, repo):
    file = repo.path / PLACES[client, "project"][0]
    saved(file, text)
    setup(client)
    expected = file.read_text()
    assert set(text.splitlines()) < set(expected.splitlines())
    saved(file, save(text))
    setup(client)
    assert file.read_bytes() == save(expected)
    setup(client, "--undo")
    assert file.read_bytes() == save(text)


@pytest.mark.parametrize(
    ("client", "text"),
    [
        ("cursor", '{"mcpServers":{"a":{"command":"a"}},"b":1e400}'),
        ("cursor", '{ "a": 1 // why\n}'),
        ("cursor", '{"mcpServers": { // none yet\n}}'),
        ("codex", 'mcp_servers = {a = {command = "a"}}\n'),
        ("codex", 'mcp_servers.a.command = "a"\n'),
        ("codex", "[mcp_servers]\n"),
    ],
)
def test_other_layouts(client, text, repo):
    name, key, _ = PLACES[client, "project"]
    file = saved(repo.path / name, text)
    before = values(file)
    setup(client)
    assert "mcp" in values(file)[key]["lorebase"]["args"]
    setup(client, "--undo")
    assert values(file) == before


@pytest.mark.parametrize(
    ("client", "name", "text"),
    [
        ("claude", ".mcp.json", "{}\n"),
        ("claude", ".mcp.json", '{\n  "mcpServers": {}\n}\n'),
        ("claude", ".claude/settings.local.json", '{"hooks": {"Stop": []}}'),
        ("codex", ".codex/config.toml", ""),
    ],
)
def test_what_was_empty_before_outlives_an_update_and_an_undo(client, name, text, repo):
    file = saved(repo.path / name, text)
    for options in ([], ["--repo", "shop"], ["--undo"]):
        setup(client, *options)
    assert file.read_text() == text
    file.unlink()
    for options in ([], ["--undo"]):
        setup(client, *options)
    assert not file.exists()


def test_what_was_added_later_outlives_an_update_and_an_undo(repo):
    file = saved(repo.path / ".codex/config.toml", TOML)
    setup("codex")
    later = "\n# About the next\n[next]\na = 1\n"
    saved(file, file.read_text() + "tool_timeout_sec = 90\n" + later)
    setup("codex", "--repo", "shop")
    entry = values(file)["mcp_servers"]["lorebase"]
    assert (entry["args"][-1], entry["tool_timeout_sec"]) == ("shop", 90)
    setup("codex", "--undo")
    assert file.read_text() == TOML + later


def test_hooks_join_the_users_own_and_run_as_written(home, monkeypatch):
    monkeypatch.setenv("LOREBASE_HOME", str(home / "it's a home"))
    theirs = {"matcher": "Edit", "hooks": [{"type": "command", "command": "lint"}]}
    text = json.dumps({"hooks": {"PreToolUse": [theirs]}, "env": {"KEY": SECRET}}, indent=4)
    target = saved(home / "dotfiles/settings.json", text)
    target.chmod(0o600)
    (home / ".claude").mkdir()
    (link := home / ".claude/settings.json").symlink_to(target)
    assert SECRET not in setup("claude", "--scope", "user")
    hooks = values(link)["hooks"]
    assert list(hooks) == ["PreToolUse", "SessionStart", "UserPromptSubmit", "Stop", "PreCompact"]
    assert (hooks["PreToolUse"][0], link.is_symlink(), target.stat().st_mode & 0o777) == (theirs, True, 0o600)
    command = hooks["PreToolUse"][1]["hooks"][0]["command"]
    assert shlex.split(command)[0] == f"LOREBASE_HOME={home}/it's a home"
    event = {"hook_event_name": "PreToolUse", "tool_input": {"file_path": "a.py"}}
    done = subprocess.run(f"{command} --wait 60", shell=True, input=json.dumps(event), capture_output=True, text=True)
    assert (done.returncode, "run: lorebase up" in done.stdout) == (0, True)
    assert not (home / "it's a home/service").exists()

    setup("claude", "--scope", "user", "--hooks", "read", "--no-transcripts")
    setup("claude", "--scope", "user")
    hooks = values(link)["hooks"]
    assert list(hooks) == ["PreToolUse", "SessionStart"]
    assert [each["matcher"].split("|")[0] for each in hooks["PreToolUse"]] == ["Edit", "Read"]
    setup("claude", "--scope", "user", "--undo")
    assert target.read_text() == text


def test_hooks_stay_off_until_asked_for_and_stay_out_of_git(repo):
    setup("claude", "--hooks", "none")
    setup("claude")
    assert not (repo.path / ".claude/settings.local.json").exists()
    setup("claude", "--hooks", "edit")
    assert "Stop" in values(repo.path / ".claude/settings.local.json")["hooks"]
    untracked = repo.git("status", "--short", "--untracked-files")
    assert (".mcp.json" in untracked, "settings.local.json" in untracked) == (True, False)


@pytest.mark.parametrize(
    ("client", "name", "text", "reason"),
    [
        ("claude", ".claude/settings.local.json", '{\n"a": }', "not valid JSON.*line 2"),
        ("claude", ".claude/settings.local.json", '{"hooks": {"Stop": {}}}', "hooks.Stop should be a list"),
        ("claude", ".mcp.json", "{} // Claude Code takes no comment", "not valid JSON"),
        ("claude", ".mcp.json", '{"mcpServers": {"lorebase": {"command": "docker"}}}', "did not write"),
        ("cursor", ".cursor/mcp.json", '{"mcpServers": null}', "mcpServers should be an object"),
        ("cursor", ".cursor/mcp.json", '{"mcpServers": {}, "mcpServers": {}}', "twice"),
        ("vscode", ".vscode/mcp.json", "[]", "should be an object"),
        ("vscode", ".vscode/mcp.json", "{,}", "not valid JSON"),
        ("vscode", ".vscode/mcp.json", "{}".encode("utf-16-le"), "save it as UTF-8"),
        ("codex", ".codex/config.toml", "[a\n", "not valid TOML.*line 1"),
    ],
)
def test_a_broken_file_is_refused_and_nothing_is_touched(client, name, text, reason, repo):
    saved(repo.path / name, text)
    before = tree(repo.path)
    with pytest.raises(BadInput, match=reason):
        setup(client)
    assert tree(repo.path) == before


def test_a_secret_in_the_address_is_refused(monkeypatch):
    monkeypatch.setenv("LOREBASE_URL", f"https://me:{SECRET}@lore.example.com")
    with pytest.raises(BadInput, match="no secret") as refusal:
        setup("claude")
    assert SECRET not in str(refusal.value)


def test_an_edited_skill_stays(repo):
    setup("cursor")
    skill = repo.path / ".cursor/skills/lorebase/SKILL.md"
    saved(skill, skill.read_text() + "Mine.\n")
    assert "stays as it is" in setup("cursor", "--undo")
    assert skill.read_text().endswith("Mine.\n")


@pytest.mark.parametrize(
    ("client", "variable", "name"),
    [("claude", "CLAUDE_CONFIG_DIR", ".claude.json"), ("codex", "CODEX_HOME", "config.toml")],
)
def test_a_moved_folder_is_followed(client, variable, name, home, monkeypatch):
    monkeypatch.setenv(variable, str(home / "moved"))
    setup(client, "--scope", "user")
    assert "lorebase" in Path(home, "moved", name).read_text()


WORDS = st.text('a/*",:]}\\ \n中', max_size=5)
VALUES = st.recursive(
    st.none() | WORDS, lambda each: st.lists(each, max_size=3) | st.dictionaries(WORDS, each, max_size=3)
)


@settings(max_examples=100, deadline=None)
@given(st.dictionaries(WORDS, VALUES, min_size=1, max_size=4), VALUES, st.sampled_from([None, 0, 2, "\t"]), st.data())
def test_a_json_edit_changes_one_value_and_is_reversible(document, value, indent, data):
    text = json.dumps(document, indent=indent, ensure_ascii=False)
    added = json_edits.put(text, ("new",), value)
    assert json.loads(added) == document | {"new": value}
    assert json_edits.drop(added, ("new",)) == text
    key = data.draw(st.sampled_from(list(document)))
    assert json.loads(json_edits.drop(text, (key,))) == {name: each for name, each in document.items() if name != key}
