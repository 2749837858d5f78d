"""The SDK's real client, for tests that are not async."""

import os
import sys
from contextlib import asynccontextmanager, contextmanager

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp_types import ListRootsResult, Root

from tests.service import LAUNCHER


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def call(self, tool, /, **arguments):
        return self.portal.call(self.client.call_tool, tool, arguments)

    def ask(self, tool, /, **arguments):
        """The structured content of a call that succeeds."""
        result = self.call(tool, **arguments)
        assert not result.is_error, result.content
        assert [each.text for each in result.content] == [result.structured_content["text"]]
        return result.structured_content

    def refusal(self, tool, /, **arguments):
        result = self.call(tool, **arguments)
        assert result.is_error, result.content
        return result.structured_content

    def tools(self):
        return self.portal.call(self.client.list_tools).tools


@contextmanager
def _agent(connecting):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(connecting) as client:
        yield Agent(portal, client)


def over_http(url, *, token=None, mode="auto"):
    @asynccontextmanager
    async def connecting():
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False) as http,
            Client(streamable_http_client(url, http_client=http), mode=mode) as client,
        ):
            yield client

    return _agent(connecting())


def over_stdio(url, folder, *, mode="auto", roots=None, **env):
    """`roots` is a list of the folders that the client has open, which may change."""

    async def list_roots(_):
        return ListRootsResult(roots=[Root(uri=each.as_uri()) for each in roots])

    server = StdioServerParameters(
        command=sys.executable,
        args=["-P", str(LAUNCHER), "mcp"],
        cwd=folder,
        env={**os.environ, "LOREBASE_URL": url, **env},
    )
    return _agent(Client(server, mode=mode, list_roots_callback=None if roots is None else list_roots))
