"""MCP over stdio: a client of the service, like the CLI, which adds what only the checkout knows."""

import json
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from threading import Thread
from typing import Any
from urllib.parse import unquote, urlsplit

import anyio
from anyio import from_thread
from mcp.server.context import ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError
from mcp_types import ListRootsRequest, ListRootsResult
from pydantic import ValidationError

from api.checkout.auto_index import keep_current
from api.checkout.call_places import is_absolute, places_of_call
from api.checkout.change import change_here
from api.checkout.lead_diffs import add_diffs
from api.checkout.place import checkout_marks, local_commit
from api.checkout.run_evidence import evidence_here
from api.checkout.sending import Sender
from api.checkout.working_copy import WorkingCopy
from api.client import Client
from api.inputs import diff_text
from api.mcp.following import Follower
from api.mcp.server import mcp_server
from api.mcp.tools import TOOLS
from api.render.study import leads_text
from graph.model.tools import ToolCall, ToolReply

_SECONDS_BETWEEN_LOOKS = 2
_ROOTS_SECONDS = 3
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
        self._repo, self._folder, self._follower = repo, folder, Follower(folder)
        self._asks_for_roots = True

    def answer(self, context: ServerRequestContext[Any], call: ToolCall) -> ToolReply:
        self._follower.see_roots(from_thread.run(self._roots, context.session))
        call_id = (context.meta or {}).get("claudecode/toolUseId")
        hooked = places_of_call(tool=call.name, arguments=call.arguments, call_id=call_id)
        folder = self._folder = self._follower.folder_for(call.arguments, hooked=hooked)
        if is_absolute(call.arguments.get("repo")):
            call = call.model_copy(update={"arguments": call.arguments | {"repo": None}})
            return _Call(folder, None).answer(call)
        return _Call(folder, self._repo).answer(call)

    def keep_indexed(self) -> None:
        """Between calls too, so that the first one after a pull finds its rules and fixes."""
        while True:
            keep_current(self._folder)
            time.sleep(_SECONDS_BETWEEN_LOOKS)

    async def _roots(self, session: ServerSession) -> list[Path]:
        """Asked at each call, since few clients announce a change. One that fails to answer is not asked again."""
        declared = session.client_capabilities
        if not (self._asks_for_roots and declared and declared.roots is not None and session.can_send_request):
            return []
        with suppress(MCPError, ValidationError), anyio.move_on_after(_ROOTS_SECONDS):
            listed = await session.send_request(ListRootsRequest(), ListRootsResult)
            return [Path(unquote(urlsplit(str(each.uri)).path)) for each in listed.roots]
        self._asks_for_roots = False
        return []


class _Call:
    """One call, about one folder."""

    def __init__(self, folder: Path, repo: str | None) -> None:
        self._repo, self._folder = repo, folder

    @cached_property
    def _copy(self) -> WorkingCopy | None:
        return WorkingCopy.around(self._folder)

    def answer(self, call: ToolCall) -> ToolReply:
        arguments = self._local(call.name, dict(call.arguments))
        client, body = Client.connect(), {"name": call.name, "arguments": arguments, "repo": self._repo}

        def post(checkout: dict[str, Any]) -> ToolReply:
            reply = ToolReply.model_validate_json(client.post("mcp/call", json.dumps(body | checkout)))
            if reply.study:
                add_diffs(reply.study, self._folder)
                reply.text = leads_text(reply.study)
            return reply

        if call.name not in _SEE_THE_WORKING_COPY or arguments.get("at") or arguments.get("known_at"):
            return post({"checkout": checkout_marks(self._folder)})
        return Sender(self._folder).send(post)

    def _local(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """Paths from the top of the checkout, and the files that a call stands for."""
        if (where := str(arguments.get("study"))).startswith("since "):
            rev = where.removeprefix("since ")
            arguments["study"] = f"since {local_commit(rev, self._folder) or rev}"
        for name in ("id", "path", "study"):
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
            arguments |= change_here(self._copy.root, str(arguments.get("base") or ""))
        return arguments

    def _relative(self, name: str) -> str:
        """Agents' editing tools deal in absolute paths."""
        path, separator, symbol = name.partition("::")
        if not is_absolute(path) or not self._copy:
            return name
        try:
            whole = Path(path).parent.resolve() / Path(path).name
            return f"{whole.relative_to(self._copy.root).as_posix()}{separator}{symbol}"
        except (ValueError, OSError):
            return name
