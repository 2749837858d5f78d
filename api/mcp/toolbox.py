"""Translates an MCP tool call into a command, and its answer into a reply with suggested next calls."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from pydantic import BaseModel, ValidationError

from api.commands import Command, commands, invalid
from api.mcp.tools import TOOLS
from api.render.study import leads_text, preface
from api.service import Service
from graph.errors import BadInput
from graph.model.access import Caller
from graph.model.check import HIDDEN_RULE, Checked
from graph.model.govern import Outcome, ProposeRequest
from graph.model.impact import Impact
from graph.model.joins import SqlChecked
from graph.model.reads import Answer, Browsed, Located, Resolved, ResolveRequest
from graph.model.recall import Recalled
from graph.model.study import LEAD_KINDS, Study
from graph.model.tools import NextCall, ToolCall, ToolReply
from graph.query.paging import is_shown

_MOST = 2
_CARRIED = {"at", "known_at", "run"}
_DEEPER = {"summary": ("detail", "its source, or how to check it"), "detail": ("evidence", "what it rests on")}

_FACTS = ("id", "kind", "name", "state", "result", "risk", "passed", "anchored", "stopped_by", "revision", "commits")
_UNSEEN = ("skipped_files", "unresolved_calls", "vectors_pending")
_LISTS = (
    *(
        "files",
        "symbols",
        "items",
        "unconfirmed",
        "near_misses",
        "incidents",
        "broken",
        "undone",
        "reached",
        "possible",
        "consumers",
        "tests",
    ),
    *("concepts", "claims", "relations", "tables", "passages", "constraints", "lessons", "joins", "commands"),
)
_OF_ENTRIES = {
    *("id", "path", "line", "kind", "confidence", "grade", "status", "conditions", "exceptions", "blocks"),
    *("on", "outcome", "command"),
}

_NAMES = [each.name for each in TOOLS]
# A list of callers has one short line for each, so more of them fit.
_LINKS_LIMIT = 25
_ANSWERING = "Call propose with the same `study`, all your `answers` in one list, and your name as `written_by`"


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
        if isinstance(answer, Study):
            return ToolReply(text=leads_text(answer), outline={}, preface=preface(answer, _ANSWERING), study=answer)
        text = self._service.runs.shown(agent, command.name, request, answer, command.text)
        assert text is not None
        return ToolReply(
            text=text,
            outline=outline(answer, text),
            next=_next_calls(request, answer),
        )

    def _translated(self, call: ToolCall) -> tuple[Command, dict[str, Any]]:
        if not self.has(call.name):
            raise BadInput(f"there is no tool {call.name!r}; there are {', '.join(_NAMES)}")
        # Some models fill in every argument, and leave those empty that they do not mean.
        given = {name: value for name, value in call.arguments.items() if value not in (None, "", [], {})}
        name, defaults = call.name, dict[str, Any](repo=call.repo)
        if name == "check":
            given |= {"diff": ""} if given.get("allow_empty") and given.keys().isdisjoint(("diff", "sql")) else {}
            if ("diff" in given) == ("sql" in given):
                raise BadInput(
                    "give either diff or sql; only a server that runs in the checkout finds the change itself"
                )
            name = "check/sql" if "sql" in given else name
        elif name == "resolve" and "links" in given:
            defaults["limit"] = _LINKS_LIMIT
        elif name == "propose" and (given.get("study") or "answers" in given):
            name, given = "study", _study(given)
        elif name == "propose":
            given.pop("study", None)
        elif name == "feedback":
            name, given = _feedback(given)
            if name in ("run/close", "run/note"):  # A run knows its own repo.
                return self._commands[name], given
        copy = {"working_copy": call.working_copy} if call.working_copy and name not in ("feedback", "study") else {}
        return self._commands[name], defaults | given | {"checkout": call.checkout} | copy


def _next_calls(request: BaseModel, answer: BaseModel) -> list[NextCall]:
    """The calls to suggest after this answer. They keep the request's `at`, `known_at` and `run`."""
    carried = request.model_dump(include=_CARRIED, exclude_none=True)
    suggestions = islice(_suggestions(request, answer), _MOST)
    return [each.model_copy(update={"arguments": each.arguments | carried}) for each in suggestions]


def _suggestions(request: BaseModel, answer: BaseModel) -> Iterator[NextCall]:
    match answer:
        case Located():
            for place in [*answer.symbols, *answer.files][:1]:
                yield _call("resolve", "its source and what broke there before", id=place.id, depth="detail")
            for past in [*(each.id for each in answer.lessons), *(each.id for each in answer.incidents)][:1]:
                yield _call("resolve", "whether it is the same bug", id=past, depth="detail")
        case Browsed():
            yield from (_call("resolve", "its links and past", id=each.id) for each in answer.items[:1])
        case Resolved() if isinstance(request, ResolveRequest):
            if answer.path:
                yield _call("impact", "before you edit it", id=answer.id)
            if request.links:
                yield _call("resolve", "its rules and past bugs", id=answer.id)
            elif deeper := _DEEPER.get(request.depth):
                yield _call("resolve", deeper[1], id=answer.id, depth=deeper[0])
        case Recalled(anchored=True):
            yield from (_call("resolve", "its evidence", id=each[0], depth="evidence") for each in answer.bundles[:1])
        case Recalled():
            closest = [*(each.id for each in answer.unconfirmed), *(each.id for each in answer.near_misses)]
            yield from (_call("resolve", "if this is what you meant", id=each) for each in closest[:1])
            yield _call("feedback", "if the team should record it", verdict="missing", text="<what you needed>")
        case Impact():
            yield from (_call("resolve", "how to check it", id=each.id, depth="detail") for each in answer.lessons[:1])
            yield _call("check", "after you edit", diff="<git diff>")
        case Checked():
            ids = (each.id for found in (answer.blocking, answer.undone, answer.lessons) for each in found)
            ids = (each for each in ids if each != HIDDEN_RULE)
            yield from (_call("resolve", "why it matters", id=each, depth="detail") for each in islice(ids, 1))
        case SqlChecked():
            doubted = (each.id for each in answer.joins if each.id and each.outcome != "verified")
            yield from (_call("resolve", "its figures", id=each, depth="detail") for each in islice(doubted, 1))
        case Outcome():
            for twin in answer.duplicates[:1]:
                yield _call("resolve", "whether it is known already", id=twin.id, depth="detail")


def _call(tool: str, why: str, **arguments: Any) -> NextCall:
    return NextCall(tool=tool, arguments=arguments, why=why)


def outline(answer: BaseModel, text: str) -> dict[str, Any]:
    """An answer's structured content: its verdicts, and the ids of what its text shows.

    Some clients give the model this in place of the text, so it stays small, and every statement in it has its grade.
    """

    def is_named(entity_id: str | None) -> bool:
        return not entity_id or not isinstance(answer, Answer) or is_shown(answer, entity_id, text)

    found = {name: value for name in _FACTS if (value := getattr(answer, name, None)) is not None}
    found |= {name: value for name in _UNSEEN if (value := getattr(answer, name, None))}
    for name in _LISTS:
        entries = getattr(answer, name, [])
        if shown := [each for each in entries if is_named(getattr(each, "address", None) or getattr(each, "id", None))]:
            found[name] = list(map(_entry, shown))
    if isinstance(answer, Resolved):
        found |= _entry(answer.statement) if answer.statement else {}
        links = {name: shown for name, ends in _links(answer) if (shown := list(filter(is_named, ends)))}
        found |= {"links": links} if links else {}
    return found


def _entry(entry: BaseModel) -> dict[str, Any]:
    fields = (getattr(entry, "statement", None) or entry).model_dump(include=_OF_ENTRIES, mode="json")
    if "line" in fields:
        del fields["path"]  # A symbol's id holds it.
    return {name: value for name, value in fields.items() if value}


def _links(answer: Resolved) -> Iterator[tuple[str, list[str]]]:
    for group in answer.links:
        for doubt, mark in (("certain", ""), ("possible", " possible")):
            ends = [each.far_end(group.direction) for each in group.edges if each.confidence == doubt]
            yield f"{group.type} {group.direction}{mark}", ends
    yield "by dispatch", [each.id for each in answer.possible_callers]


def _study(given: dict[str, Any]) -> dict[str, Any]:
    """The fields of `study`, whose argument is `next`, a kind of lead, `since X`, or a place."""
    fields = dict(given)
    where = str(fields.pop("study", None) or "next").strip()
    if where in LEAD_KINDS:
        return fields | {"kinds": [where]}
    if where.startswith("since "):
        return fields | {"since": where.removeprefix("since ")}
    return fields if where.lower() in ("next", "true", "new", "start", "all") else fields | {"only": [where]}


def _feedback(given: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The command and the fields for a call of `feedback`, which serves both the review queue and task runs."""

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
        raise invalid(((each["loc"], each["msg"]) for each in error.errors()), skipped=skipped) from None
