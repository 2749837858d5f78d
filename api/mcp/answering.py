"""In the service: from a tool's call to the command behind it, and from its answer to a reply."""

from dataclasses import replace
from typing import Any

from pydantic import BaseModel, ValidationError

from api.commands import Command, commands
from api.faults import invalid
from api.mcp.leads import next_calls
from api.mcp.outlines import outline
from api.mcp.tools import TOOLS
from api.service import Service
from graph.access import Caller
from graph.errors import BadInput
from graph.wire.govern import ProposeRequest
from graph.wire.reads import Answer
from graph.wire.tools import ToolCall, ToolReply

_NAMES = [each.name for each in TOOLS]
# A list of callers has one short line for each, so more of them fit.
_LINKS_LIMIT = 25


class Toolbox:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._commands = {each.name: each for each in commands(service)}

    def has(self, name: str) -> bool:
        return name in _NAMES

    def call(self, caller: Caller, call: ToolCall) -> ToolReply:
        command, fields = self._translated(call)
        request = _request(command, fields)
        # Whatever its token allows, what speaks MCP is an agent, and never reviews.
        answer = command.run(agent := replace(caller, agent=True), request)
        text = self._service.runs.shown(agent, command.name, request, answer, command.text)
        assert text is not None
        return ToolReply(
            text=text,
            outline=outline(answer, text),
            next=next_calls(request, answer),
            checkout=self._service.reflected(call.checkout, answer) if isinstance(answer, Answer) else None,
        )

    def _translated(self, call: ToolCall) -> tuple[Command, dict[str, Any]]:
        if not self.has(call.name):
            raise BadInput(f"there is no tool {call.name!r}; there are {', '.join(_NAMES)}")
        # Some models fill in every argument, and leave those empty that they do not mean.
        given = {name: value for name, value in call.arguments.items() if value not in (None, "", [], {})}
        name, defaults = call.name, dict[str, Any](repo=call.repo)
        if name == "check":
            if ("diff" in given) == ("sql" in given):
                raise BadInput("give either diff or sql")
            name = "check/sql" if "sql" in given else name
        elif name == "resolve" and "links" in given:
            defaults["limit"] = _LINKS_LIMIT
        elif name == "propose" and "operations" not in given:
            defaults["op"] = "add_claim"
        elif name == "feedback":
            name, given = _feedback(given)
            if name in ("run/close", "run/note"):  # A run knows its own repo.
                return self._commands[name], given
        return self._commands[name], defaults | given | {"checkout": call.checkout}


def _feedback(given: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """One tool is the way to the review queue and to a task run."""

    def fields(*dropped: str, text: str = "text") -> dict[str, Any]:
        return {text if name == "text" else name: value for name, value in given.items() if name not in dropped}

    if given.get("run") == "new":
        return "run/open", fields("run", "verdict", text="goal")
    if "outcome" in given:
        closing = fields("repo", "verdict", text="summary")
        if isinstance(reports := closing.get("reports"), list):
            closing["reports"] = [
                {"name": "a report", "text": each} if isinstance(each, str) else each for each in reports
            ]
        return "run/close", closing
    if given.keys() & {"reports", "commit", "fix", "steps"}:
        raise BadInput("evidence and steps end a run, so give outcome too")
    if given.keys() & {"uses", "failure"}:
        return "run/note", fields("repo", "verdict")
    return "feedback", fields("run")


def _request(command: Command, fields: dict[str, Any]) -> BaseModel:
    kind: type[BaseModel] = command.request_type
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        # The fields of a single operation stand at the top, and so does a fault in them.
        skipped = 3 if kind is ProposeRequest and "operations" not in fields else 0
        faults = ((each["loc"][skipped:] or each["loc"], each["msg"]) for each in error.errors())
        raise invalid(faults) from None
