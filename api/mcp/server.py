"""The MCP server that both transports share. Only who answers a call differs."""

import json
import logging
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from anyio import to_thread
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError
from mcp_types import INVALID_PARAMS, CallToolRequestParams, CallToolResult, ListToolsResult, TextContent

from api.mcp.tools import INSTRUCTIONS, TOOLS
from graph.errors import LorebaseError
from graph.model.tools import ToolCall, ToolReply
from graph.text.marks import as_data
from graph.text.terminal import printable

# It may block. Its first argument is the SDK's context, with the HTTP request if there is one.
ToolHandler = Callable[[ServerRequestContext[Any], ToolCall], ToolReply]
_log = logging.getLogger(__name__)
_SCHEMAS = {each.name: each.input_schema for each in TOOLS}


def mcp_server(answer: ToolHandler) -> Server[Any]:
    async def list_tools(*_: object) -> ListToolsResult:
        return ListToolsResult(tools=TOOLS)

    async def call_tool(context: ServerRequestContext[Any], params: CallToolRequestParams) -> CallToolResult:
        if params.name not in _SCHEMAS:
            raise MCPError(INVALID_PARAMS, f"there is no such tool; there are {', '.join(_SCHEMAS)}")
        call = ToolCall(name=params.name, arguments=params.arguments or {})
        try:
            return _result(await to_thread.run_sync(answer, context, call, abandon_on_cancel=True))
        except LorebaseError as error:
            return _failure(error)
        except Exception as error:
            _log.exception("The tool %s failed", params.name)
            return _failure(LorebaseError(f"Lorebase failed with {type(error).__name__}; its log has the details"))

    return Server(
        "lorebase",
        version=version("lorebase"),
        instructions=INSTRUCTIONS,
        get_tool_input_schema=_SCHEMAS.get,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _result(reply: ToolReply) -> CallToolResult:
    suggestions = (
        f"next: {each.tool} {json.dumps(each.arguments, ensure_ascii=False)} ({each.why})" for each in reply.next
    )
    # The suggestions hold ids, which come from the repo, so they are inside the mark too.
    data = as_data(printable("\n".join([reply.text, *suggestions])))
    text = "\n".join(filter(None, [reply.preface, data]))
    calls = [each.model_dump(exclude={"why"}) for each in reply.next]
    # Claude Code and VS Code show the model the structured content alone, so it has the text as well.
    return CallToolResult(
        content=[TextContent(text=text)], structured_content={"text": text, **reply.outline, "next": calls}
    )


def _failure(error: LorebaseError) -> CallToolResult:
    message = printable(str(error).encode(errors="replace").decode())
    text = f"error: {message}"
    return CallToolResult(
        content=[TextContent(text=text)], structured_content={"text": text, "error": error.code}, is_error=True
    )
