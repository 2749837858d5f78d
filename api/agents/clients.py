"""Where each agent keeps its servers, skills and hooks, and the entries that `setup` writes there.

An entry names the environment variable of a secret, and never holds the secret itself.
"""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

from api.local.record import OWN_COMMAND
from graph.addresses import is_loopback
from graph.errors import BadInput
from graph.folders import home_path

TOKEN = "LOREBASE_TOKEN"
# Without these a command would reach another store, or be refused.
NAMED = (TOKEN, "NEO4J_URI", "NEO4J_USERNAME", "NEO4J_PASSWORD", "NEO4J_DATABASE")
SPELT_OUT = ("LOREBASE_URL", "LOREBASE_HOME")
SERVER_KEYS = ("type", "command", "args", "url", "bearer_token_env_var")
EDITING_TOOLS = "Edit|MultiEdit|Write|NotebookEdit"
# Their hook tells the stdio server where the agent is. They are spelt out, since a pattern would match `TodoWrite` too.
OWN_TOOLS = "|".join(
    f"mcp__lorebase__{each}"
    for each in ("browse", "resolve", "locate", "recall", "impact", "check", "propose", "feedback")
)
_INHERITED = (*SPELT_OUT, *NAMED, "LOREBASE_CACHE", "LOREBASE_MODEL", "XDG_DATA_HOME", "XDG_CACHE_HOME")
_OUR_HOOK = re.compile(r"""(?:^|[\s/'"])lorebase(?:\.py)?['"]? hook(?:\s|$)""")
_HOOK_SECONDS = 5


class Places(NamedTuple):
    servers: Path
    skills: Path
    hooks: Path | None = None

    @property
    def folder(self) -> Path:
        """The client's own. Its list of servers may lie outside."""
        return (self.hooks or self.servers).parent


class AgentClient(NamedTuple):
    in_project: Places  # from the project's root
    for_user: Callable[[Path], Places]  # from the user's home
    servers_key: str
    # How a value refers to an environment variable. Without it, the client has fields that name variables.
    variable: str | None
    transports: tuple[str, ...]  # those that need a `type`
    programs: tuple[str, ...]
    next_step: str  # what the user has to do after `setup`
    allows_comments: bool = False  # in JSON
    passes_secrets: bool = True  # from the user's environment to a server whose entry does not name them
    folder: str | None = None  # what stands for the project's folder, if a server is started elsewhere

    def is_found(self, root: Path) -> bool:
        """Whether it is installed, has been run by this user, or has settings in the project at `root`."""
        folders = (self.for_user(Path.home()).folder, root / self.in_project.folder)
        return any(map(shutil.which, self.programs)) or any(each.is_dir() for each in folders)


def _claude_for_user(home: Path) -> Places:
    moved = os.environ.get("CLAUDE_CONFIG_DIR")
    folder = Path(moved).expanduser() if moved else home / ".claude"
    return Places((folder if moved else home) / ".claude.json", folder / "skills", folder / "settings.json")


def _codex_for_user(home: Path) -> Places:
    folder = Path(os.environ.get("CODEX_HOME") or home / ".codex").expanduser()
    return Places(folder / "config.toml", home / ".agents/skills")


def _gemini_for_user(home: Path) -> Places:
    folder = Path(os.environ.get("GEMINI_CLI_HOME") or home).expanduser() / ".gemini"
    return Places(folder / "settings.json", folder / "skills")


def _vscode_for_user(home: Path) -> Places:
    linux = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    folder = home / "Library/Application Support" if sys.platform == "darwin" else linux
    return Places(folder / "Code/User/mcp.json", home / ".copilot/skills")


CLIENTS = {
    "claude": AgentClient(
        # Hooks send what a person types, so they go in the file that is not shared.
        Places(Path(".mcp.json"), Path(".claude/skills"), Path(".claude/settings.local.json")),
        _claude_for_user,
        servers_key="mcpServers",
        variable="${%s}",
        transports=("stdio", "http"),
        programs=("claude",),
        next_step="Restart Claude Code, and allow the server when it asks. /mcp and /hooks show the result.",
    ),
    "codex": AgentClient(
        Places(Path(".codex/config.toml"), Path(".agents/skills")),
        _codex_for_user,
        servers_key="mcp_servers",
        variable=None,
        transports=(),
        programs=("codex",),
        next_step="Restart Codex. It reads a project's settings only if you trust the project. /mcp shows the result.",
    ),
    "cursor": AgentClient(
        Places(Path(".cursor/mcp.json"), Path(".cursor/skills")),
        lambda home: Places(home / ".cursor/mcp.json", home / ".cursor/skills"),
        servers_key="mcpServers",
        variable="${env:%s}",
        transports=("stdio",),
        programs=("cursor", "cursor-agent"),
        allows_comments=True,
        passes_secrets=False,
        folder="${workspaceFolder}",
        next_step="Restart Cursor, and enable the server in its MCP settings.",
    ),
    "gemini": AgentClient(
        Places(Path(".gemini/settings.json"), Path(".gemini/skills")),
        _gemini_for_user,
        servers_key="mcpServers",
        variable="${%s}",
        transports=("http",),
        programs=("gemini",),
        allows_comments=True,
        passes_secrets=False,
        next_step="Restart Gemini CLI. It starts servers only in a folder that you trust. /mcp shows the result.",
    ),
    "vscode": AgentClient(
        Places(Path(".vscode/mcp.json"), Path(".github/skills")),
        _vscode_for_user,
        servers_key="servers",
        variable="${env:%s}",
        transports=("stdio", "http"),
        programs=("code",),
        allows_comments=True,
        passes_secrets=False,
        # No `folder`: it starts servers in the workspace, and refuses the variable in an empty or multi-root window.
        next_step='Start the server with the command "MCP: List Servers".',
    ),
}


def program(*, is_shared: bool) -> list[str]:
    """The command that runs this installation.

    A shared settings file gets plain `lorebase`, if that is the same one.
    """
    script = Path(sys.argv[0]).absolute()
    if script.name != "lorebase":
        return [*OWN_COMMAND]
    found = shutil.which("lorebase")
    return ["lorebase" if is_shared and found and script.samefile(found) else str(script)]


def stdio_server(client: AgentClient, command: list[str], repo: str | None) -> dict[str, Any]:
    arguments = [*command[1:], "mcp", *(["--repo", repo] if repo else [])]
    arguments += ["--folder", client.folder] if client.folder else []
    environment = _store_variables()
    if client.variable and not client.passes_secrets:
        environment |= {name: client.variable % name for name in NAMED if os.environ.get(name)}
    entry = _typed(client, "stdio") | {"command": command[0], "args": arguments}
    return (
        entry | ({"env": environment} if environment else {}) | ({} if client.variable else {"env_vars": [*_INHERITED]})
    )


def http_server(client: AgentClient, repo: str | None) -> dict[str, Any]:
    if not (url := _store_variables().get("LOREBASE_URL")):
        raise BadInput("--http needs LOREBASE_URL, the address of your team's service")
    entry = _typed(client, "http") | {
        "url": f"{url.rstrip('/')}/mcp" + (f"?{urlencode({'repo': repo})}" if repo else "")
    }
    if client.variable:
        return entry | {"headers": {"Authorization": f"Bearer {client.variable % TOKEN}"}}
    return entry | {"bearer_token_env_var": TOKEN}


def hook_groups(command: list[str], repo: str | None, *, on_read: bool, transcripts: bool) -> dict[str, dict[str, Any]]:
    """The hook entries for Claude Code's settings, by event name."""
    words = [*command, "hook", *(["--repo", repo] if repo else [])]
    line = " ".join(
        [*(f"{name}={shlex.quote(value)}" for name, value in _store_variables().items()), shlex.join(words)]
    )
    group = {"hooks": [{"type": "command", "command": line, "timeout": _HOOK_SECONDS}]}
    groups: dict[str, dict[str, Any]] = {
        "SessionStart": group,
        "PreToolUse": {"matcher": "Read|" * on_read + f"{EDITING_TOOLS}|{OWN_TOOLS}", **group},
    }
    return groups | ({"UserPromptSubmit": group, "Stop": group, "PreCompact": group} if transcripts else {})


def is_our_hook(hook: object) -> bool:
    return isinstance(hook, dict) and bool(_OUR_HOOK.search(str(hook.get("command"))))


def is_our_server(entry: dict[str, Any]) -> bool:
    """Whether `setup` wrote this entry. One that runs through a container or a wrapper is the user's own."""
    arguments = entry.get("args")
    words = [
        Path(str(each)).name for each in (entry.get("command"), *(arguments if isinstance(arguments, list) else []))
    ]
    is_ours = words[:2] == ["lorebase", "mcp"] or words[1:4] == ["-P", "lorebase.py", "mcp"]
    names_token = TOKEN in f"{entry.get('headers')} {entry.get('bearer_token_env_var')}"
    return is_ours or (names_token and str(entry.get("url")).partition("?")[0].endswith("/mcp"))


def _typed(client: AgentClient, transport: str) -> dict[str, Any]:
    return {"type": transport} if transport in client.transports else {}


def _store_variables() -> dict[str, str]:
    home = {"LOREBASE_HOME": str(home_path())} if os.environ.get("LOREBASE_HOME") else {}
    if not (url := os.environ.get("LOREBASE_URL")):
        return home
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname or re.search("[@?#]", url):
        raise BadInput(f"LOREBASE_URL must look like https://host:7690, with no secret in it; that goes in {TOKEN}")
    # The home holds the key to a `lorebase serve` on this machine.
    return {"LOREBASE_URL": url} | (home if is_loopback(parts.hostname) else {})
