"""MCP over streamable HTTP at `/mcp`, and the route to which `lorebase mcp` relays its calls."""

import time
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Request
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from api.http.limits import MAX_BODY_BYTES
from api.mcp.server import mcp_server
from api.mcp.toolbox import Toolbox
from api.service import Service
from graph.errors import LorebaseError
from graph.model.access import Caller
from graph.model.tools import ToolCall, ToolReply


class McpEndpoint:
    """It keeps no sessions, so any number of agents share it and any replica can answer any call."""

    def __init__(self, service: Service, *, observe: Callable[..., None]) -> None:
        self._toolbox, self._observe = Toolbox(service), observe
        # The guard has asked for a token, which no page of another site can know.
        self.sessions = StreamableHTTPSessionManager(
            mcp_server(self._answer), json_response=True, stateless=True, max_request_body_size=MAX_BODY_BYTES
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.sessions.handle_request(scope, receive, send)

    def routes(self) -> APIRouter:
        router = APIRouter()
        router.routes.append(Route("/mcp", self, methods=["GET", "POST", "DELETE"]))

        @router.post("/v1/mcp/call", summary="One call of an MCP tool, as `lorebase mcp` relays it.")
        def mcp_call(request: Request, call: ToolCall) -> ToolReply:
            return self._observed(request.state.caller, call)

        return router

    def _answer(self, context: Any, call: ToolCall) -> ToolReply:
        request = context.request
        repo = request.query_params.get("repo") or None
        return self._observed(request.state.caller, call.model_copy(update={"repo": repo}))

    def _observed(self, caller: Caller, call: ToolCall) -> ToolReply:
        started, outcome = time.perf_counter(), LorebaseError.code
        try:
            reply, outcome = self._toolbox.call(caller, call), "ok"
        except LorebaseError as error:
            outcome = error.code
            raise
        finally:
            name = call.name if self._toolbox.has(call.name) else "unknown"
            self._observe(name, outcome=outcome, seconds=time.perf_counter() - started)
        return reply
