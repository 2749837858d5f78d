"""MCP over stdio: a client of the service, like the CLI, which adds what only the checkout knows."""

import json
import time
from pathlib import Path
from threading import Thread
from typing import Any

import anyio
from mcp.server.stdio import stdio_server

from api.checkout.auto_index import keep_current
from api.checkout.place import checkout_marks
from api.checkout.run_evidence import evidence_here
from api.checkout.sending import Sender
from api.checkout.working_copy import WorkingCopy
from api.client import Client
from api.inputs import diff_text
from api.mcp.server import mcp_server
from api.mcp.tools import TOOLS
from graph.errors import BadInput
from graph.model.tools import ToolCall, ToolReply

_SECONDS_BETWEEN_LOOKS = 2
_SEE_THE_WORKING_COPY = {
    "propose",
    *(each.name for each in TOOLS if each.annotations and each.annotations.read_only_hint),
}


def serve_stdio(folder: Path, *, repo: str | None) -> None:
    """The service starts at the first call, since clients wait only seconds for a server to greet them."""
    relay = Relay(folder, repo)
    server = mcp_server(relay.answer)
    Thread(target=relay.keep_indexed, daemon=True).start()

    async def run() -> None:
        async with stdio_server() as (read_stream, write_stream):
            await server.run(read_stream, write_stream, server.create_initialization_options())

    anyio.run(run)


def _are_paths(reports: object) -> bool:
    """Not the XML itself, nor `-`, since standard input is the protocol's."""
    return isinstance(reports, list) and all(isinstance(x, str) and x != "-" and "<" not in x for x in reports)


class Relay:
    def __init__(self, folder: Path, repo: str | None) -> None:
        self._repo, self._folder, self._copy = repo, folder, WorkingCopy.around(folder)

    def answer(self, _: object, call: ToolCall) -> ToolReply:
        arguments = self._local(call.name, dict(call.arguments))
        client, body = Client.connect(), {"name": call.name, "arguments": arguments, "repo": self._repo}

        def post(checkout: dict[str, Any]) -> ToolReply:
            return ToolReply.model_validate_json(client.post("mcp/call", json.dumps(body | checkout)))

        if call.name not in _SEE_THE_WORKING_COPY or arguments.get("at") or arguments.get("known_at"):
            return post({"checkout": checkout_marks(self._folder)})
        return Sender(self._folder).send(post)

    def keep_indexed(self) -> None:
        """Between calls too, so that the first one after a pull finds its rules and fixes."""
        while True:
            keep_current(self._folder)
            time.sleep(_SECONDS_BETWEEN_LOOKS)

    def _local(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """Paths from the top of the checkout, and the files that a call stands for."""
        for name in ("id", "path"):
            if isinstance(value := arguments.get(name), str):
                arguments[name] = self._relative(value)
        if isinstance(about := arguments.get("about"), list):
            arguments["about"] = [self._relative(each) if isinstance(each, str) else each for each in about]
        if tool == "feedback" and self._copy and _are_paths(reports := arguments.get("reports") or []):
            commit = arguments.get("commit")
            arguments |= evidence_here(self._copy.root, reports, str(commit) if commit else None)
        if (diff := arguments.get("diff")) and isinstance(diff, str):
            arguments["diff"] = diff_text(diff.encode(errors="replace"), "the diff")
        elif tool == "check" and not diff and not arguments.get("sql") and self._copy:
            if not (changes := self._copy.uncommitted()):
                raise BadInput("no file has uncommitted changes; give diff or sql")
            arguments["diff"] = diff_text(changes, "the uncommitted changes")
        return arguments

    def _relative(self, name: str) -> str:
        """Agents' editing tools deal in absolute paths."""
        path, separator, symbol = name.partition("::")
        if not self._copy or not path.startswith("/") or "\0" in path:
            return name
        try:
            whole = Path(path).parent.resolve() / Path(path).name
            return f"{whole.relative_to(self._copy.root).as_posix()}{separator}{symbol}"
        except (ValueError, OSError):
            return name
