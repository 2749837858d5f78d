"""The records of Claude Code, Codex and OpenAI-style transcripts, as one stream of events."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

Record = Mapping[str, Any]

_REFUSAL = re.compile(r"The user doesn't want to proceed.{0,300}?the user said:\s*(.*?)(?:\n\nNote: .*)?\Z", re.DOTALL)
_ANSWER = re.compile(r'"([^"\n]{1,500})"="([^"\n]{1,500})"')
_PATCHED = re.compile(
    r"\*\*\* (?:Add File|Update File|Delete File|Move to): ([^\n\"]{1,1000}?)[^\S\n]{0,20}+(?=\n|\\n|\"|$)"
)
_WRITES = re.compile(r"(?i)edit|write|creat|replace|insert|patch|append|save|modify|update_?file|delete")
_ENVIRONMENT = re.compile(r"\s*<environment_context>.*?(?:<cwd>|Current working directory: )([^<\n]+)", re.DOTALL)
_PATH_FIELDS = ("file_path", "path", "notebook_path", "filename", "file", "target_file", "filePath")
_CALLS = ("tool_use", "function_call", "custom_tool_call", "local_shell_call", "tool_call")
_BOOKKEEPING = {
    *("summary", "system", "progress", "attachment", "file-history-snapshot", "queue-operation", "turn_context"),
    *("session_meta", "event_msg", "response_item", "compacted", "reasoning", "permission-mode", "last-prompt"),
    *("function_call_output", "custom_tool_call_output", "tool_result", "custom-title", "ai-title", "state"),
}


class Event(NamedTuple):
    kind: str  # human, echo (a second record of a human's message), agent, asked, file, folder, turn_folder or session
    text: str


def events(record: Record, unknown: Counter[str]) -> Iterator[Event]:
    kind = str(record.get("type") or record.get("record_type") or "")
    body = next((each for each in map(record.get, ("payload", "message")) if isinstance(each, dict)), record)
    if record.get("isSidechain"):  # A subagent's user is another agent. Its edits still count.
        yield from (each for each in _message(body, "assistant") if each.kind == "file")
        return
    # The folder of one of Codex's events is that of a command, and not the person's.
    if isinstance(folder := record.get("cwd") or (kind != "event_msg" and body.get("cwd")), str):
        yield Event("turn_folder" if kind == "turn_context" else "folder", folder)
    is_head = kind == "session_meta" or (not kind and "instructions" in record and "role" not in record)
    if isinstance(session := body.get("id") if is_head else record.get("sessionId"), str):
        yield Event("session", session)
    if kind == "event_msg":
        yield from _codex_event(body)
    elif kind == "attachment":
        queued = _mapping(record.get("attachment"))
        if queued.get("type") == "queued_command" and queued.get("commandMode", "prompt") == "prompt":
            yield from [Event("human", _text(queued.get("prompt")))] * _is_typed(queued)
    elif body.get("type") in _CALLS:
        yield from _files(body)
    elif role := body.get("role") or (kind if kind in ("user", "assistant") else None):
        for each in _message(body, str(role)):
            yield from [each] * (each.kind != "human" or _is_typed(record))
        yield from _feedback(body) if role == "user" else ()
    elif kind not in _BOOKKEEPING and not is_head:
        unknown[kind[:40] or "untyped"] += 1


def _is_typed(record: Record) -> bool:
    """Agents' harnesses put summaries, notices and tools' output under the user's role."""
    origin = _mapping(record.get("origin")).get("kind", "human")
    marks = ("isMeta", "isCompactSummary", "is_demo", "agent", "tool_call_id")
    return origin in ("human", "cli", "user") and not any(map(record.get, marks))


def _codex_event(body: Record) -> Iterator[Event]:
    if body.get("type") == "user_message" and body.get("kind") not in ("user_instructions", "environment_context"):
        yield Event("echo", _text(body.get("message")))
    elif body.get("type") == "agent_message":
        yield Event("agent", _text(body.get("message")))
    elif body.get("type") == "patch_apply_end":
        yield from (Event("file", path) for path in _mapping(body.get("changes")))


def _message(body: Record, role: str) -> Iterator[Event]:
    content = body.get("content", body.get("message"))
    if role in ("user", "human"):
        for part in (content, *(each.get("text") for each in _list(content))):
            if isinstance(part, str) and (environment := _ENVIRONMENT.match(part)):
                yield Event("folder", environment[1].strip())
        yield from [Event("human", text)] if (text := _text(content)) else []
    elif role == "assistant":
        yield from [Event("agent", text)] if (text := _text(content)) else []
        calls = [each for each in _list(content) if each.get("type") in _CALLS]
        for call in (*calls, *_list(body.get("tool_calls")), _mapping(body.get("function_call"))):
            yield from _files(call)


def _feedback(body: Record) -> Iterator[Event]:
    """What a person types when they refuse a tool, or pick in a form, arrives as that tool's result."""
    for result in (each for each in _list(body.get("content")) if each.get("type") == "tool_result"):
        text = _text(result.get("content"))
        if (refusal := _REFUSAL.match(text)) and not refusal[1].startswith("The user "):
            yield Event("human", refusal[1])
        elif text.startswith("User has answered your questions: "):
            for question, answer in _ANSWER.findall(text):
                yield from (Event("asked", question), Event("human", answer))


def _files(call: Record) -> Iterator[Event]:
    function = {**call, **_mapping(call.get("function"))}
    given = function.get("arguments") or function.get("input") or function.get("action")
    arguments = _mapping(_decoded(given))
    texts = [given] if not arguments else [one for each in arguments.values() for one in _flat(each)]
    paths = [path for each in texts if isinstance(each, str) and "*** Begin" in each for path in _PATCHED.findall(each)]
    if _WRITES.search(str(function.get("name"))) and arguments.get("command") != "view":
        paths += [each for each in map(arguments.get, _PATH_FIELDS) if isinstance(each, str)]
    return (Event("file", each) for each in paths)


def _decoded(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return None


def _text(content: object) -> str:
    if isinstance(content, str):
        return content
    parts = (each for each in _list(content) if each.get("type", "text") in ("text", "input_text", "output_text"))
    return "\n\n".join(text for each in parts if isinstance(text := each.get("text"), str))


def _mapping(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Record]:
    return [each for each in _flat(value) if isinstance(each, dict)]


def _flat(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]
