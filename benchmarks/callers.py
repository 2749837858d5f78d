"""Asks "who calls this" over MCP, with the SDK's client on stdio: each call's time, and the size of its text."""

import asyncio
import json
import statistics
import time
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from mcp import Client as McpClient
from mcp import StdioServerParameters
from mcp_types import TextContent

from api.client import Client
from benchmarks.figures import Figures, percentiles
from benchmarks.peer import Peer

SAMPLES = 25
WARM_UP = 5


def called_functions(client: Client, symbols: Iterable[str]) -> list[str]:
    """Those that have a caller, since an empty answer is short and quick."""

    def is_called(symbol: str) -> bool:
        card = json.loads(client.post("resolve", {"id": symbol, "links": "callers"}))
        return card["kind"] == "function" and bool(card["links"])

    return list(islice(filter(is_called, dict.fromkeys(symbols)), WARM_UP + SAMPLES))


def ours(server: StdioServerParameters, functions: Sequence[str]) -> Figures:
    return _measured("MCP callers", server, "resolve", [{"id": each, "links": "callers"} for each in functions])


def peers(peer: Peer, functions: Sequence[str]) -> Figures:
    """`explore` is the one tool that it lists by default, and a setting adds `callers`."""
    server = peer.mcp_server("explore", "callers")
    places = [each.partition(":")[2].split("::") for each in functions]
    questions = [{"query": f"who calls {name}"} for _, name in places]
    lookups = [{"symbol": name.rpartition(".")[2], "file": path} for path, name in places]
    explored = _measured("peer MCP explore", server, "codegraph_explore", questions)
    return explored | _measured("peer MCP callers", server, "codegraph_callers", lookups)


def _measured(name: str, server: StdioServerParameters, tool: str, calls: Sequence[Mapping[str, str]]) -> Figures:
    async def run() -> list[tuple[float, int, int]]:
        async with McpClient(server, mode="legacy") as client:
            return [await call(client, each) for each in calls]

    async def call(client: McpClient, arguments: Mapping[str, str]) -> tuple[float, int, int]:
        started = time.perf_counter()
        result = await client.call_tool(tool, dict(arguments))
        seconds = time.perf_counter() - started
        text = "".join(each.text for each in result.content if isinstance(each, TextContent))
        if result.is_error:
            raise RuntimeError(f"{tool} failed: {text}")
        return seconds, len(text), len(json.dumps(result.structured_content or text, separators=(",", ":")))

    seconds, characters, structured = zip(*asyncio.run(run())[WARM_UP:], strict=True)
    return percentiles(name, seconds) | {
        f"{name} samples": len(seconds),
        f"{name} mean characters": statistics.mean(characters),
        f"{name} mean characters as JSON": statistics.mean(structured),
    }
