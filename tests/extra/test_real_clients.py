"""The real agent clients load what `setup` wrote, and reach the server. `.ci/run` installs them with npm."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
import tomlkit

from api.mcp.tools import TOOLS
from tests.service import LAUNCHER

NAMES = {each.name for each in TOOLS}


@pytest.fixture
def shell(repo, tmp_path):
    """Runs programs as a new user with no account. Their proxy is a port of ours that refuses every connection."""
    repo.commit({"a.py": ""})
    (home := tmp_path / "me").mkdir()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{closed.getsockname()[1]}"
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "ANTHROPIC_BASE_URL"), nowhere),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "MCP_TIMEOUT": "600000",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

        @contextmanager
        def start(*command):
            streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            with subprocess.Popen(command, cwd=repo.path, env=environment, text=True, **streams) as process:
                try:
                    yield process
                finally:
                    process.terminate()

        start.home = home
        yield start


def output(shell, *command):
    with shell(*command) as process:
        text = process.communicate(timeout=600)[0]
    assert process.returncode == 0, text
    return text


def setup(shell, client):
    output(shell, sys.executable, "-P", LAUNCHER, "setup", client)


def reply(process, request, is_reply):
    print(json.dumps(request), file=process.stdin, flush=True)
    return next(filter(is_reply, (json.loads(line) for line in process.stdout if line.startswith("{"))))


def test_claude_code_lists_the_tools(shell):
    setup(shell, "claude")
    asking = {"type": "control_request", "request_id": "1", "request": {"subtype": "mcp_status"}}
    with shell("claude", "-p", "--input-format=stream-json", "--output-format=stream-json", "--verbose") as claude:
        servers = []
        deadline = time.monotonic() + 600
        while not servers or servers[0]["status"] == "pending":
            assert time.monotonic() < deadline
            time.sleep(0.5)
            answer = reply(claude, asking, lambda each: each["type"] == "control_response")
            servers = answer["response"]["response"]["mcpServers"]
    assert {each["name"] for each in servers[0]["tools"]} == NAMES


def test_codex_lists_the_tools(shell, repo):
    setup(shell, "codex")
    with (repo.path / ".codex/config.toml").open("a") as file:
        file.write("startup_timeout_sec = 600\n")
    settings = {
        "check_for_update_on_startup": False,
        "analytics": {"enabled": False},
        "features": {"plugins": False},
        "projects": {str(repo.path): {"trust_level": "trusted"}},
    }
    (shell.home / ".codex").mkdir()
    (shell.home / ".codex/config.toml").write_text(tomlkit.dumps(settings))
    with shell("codex", "app-server") as codex:

        def call(method, **params):
            request = {"id": method, "method": method, "params": params}
            return reply(codex, request, lambda each: each.get("id") == method)["result"]

        call("initialize", clientInfo={"name": "test", "version": "1"})
        thread = call("thread/start", cwd=str(repo.path))["thread"]
        (server,) = call("mcpServerStatus/list", threadId=thread["id"])["data"]
    assert (server["name"], set(server["tools"])) == ("lorebase", NAMES)


def test_gemini_cli_connects_and_finds_the_skill(shell, repo):
    """It lists tools only after a login."""
    setup(shell, "gemini")
    settings = json.loads((file := repo.path / ".gemini/settings.json").read_text())
    settings["mcpServers"]["lorebase"]["timeout"] = 600_000
    file.write_text(json.dumps(settings | {"privacy": {"usageStatisticsEnabled": False}}))
    assert "(stdio) - Connected" in output(shell, "gemini", "mcp", "list")
    assert "lorebase [Enabled]" in output(shell, "gemini", "skills", "list")
