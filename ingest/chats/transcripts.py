"""Reads transcripts of Claude Code, Codex and OpenAI-style tools locally, so that tools' output is never sent."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from graph.errors import BadInput
from graph.model.chats import MAX_TURN_CHARS, MAX_TURN_FILES, MAX_TURNS, ChatUpload, Transcript, Turn
from graph.model.extraction import MAX_SOURCE_CHARS
from graph.model.files import ReadOptions
from graph.model.index import Skipped
from graph.text.hashing import digest
from graph.text.phrasing import counted, some
from ingest.chats.cleaning import closing_question, own_words, sentences
from ingest.sources.destination import is_inside
from ingest.sources.reader import Content, Reader, Upload
from ingest.text.decoding import decode
from ingest.text.escapes import storable

Record = Mapping[str, Any]

_REFUSAL = re.compile(r"The user doesn't want to proceed.{0,300}?the user said:\s*(.*?)(?:\n\nNote: .*)?\Z", re.DOTALL)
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

_SNIFFED_BYTES = 2_000_000
# Every JSON file is searched, and a pattern that begins with a plain character is found many times faster.
_SIGNATURE = re.compile(
    rb"""(?x)"(?<!\\")(?: role"\s*:\s*"(?:user|assistant)" | type"\s*:\s*"(?:session_meta|response_item)"
    | (?:parentUuid|leafUuid)"\s*:)"""
)
_CONTENT = re.compile(rb'"(?:content|payload|message|summary)"\s*:')
_LISTS = ("messages", "history", "input", "items", "conversation")
_PER_UPLOAD = 10
# A message that opens as briefly as "Yes." or "Option B" means nothing without the agent's question.
_REPLY_CHARS = 24


class _Event(NamedTuple):
    # human, echo (a second record of a human's message), agent, asked, file, folder, turn_folder, session,
    # rollback (with the number of turns) or subagent (another agent is this session's user)
    kind: str
    text: str


def _events(record: Record, unknown: Counter[str]) -> Iterator[_Event]:
    kind = str(record.get("type") or record.get("record_type") or "")
    body = next((each for each in map(record.get, ("payload", "message")) if isinstance(each, dict)), record)
    if record.get("isSidechain"):  # A subagent's user is another agent. Its edits still count.
        yield from (each for each in _message(body, "assistant") if each.kind == "file")
        return
    # The folder of one of Codex's events is that of a command, and not the person's.
    if isinstance(folder := record.get("cwd") or (kind != "event_msg" and body.get("cwd")), str):
        yield _Event("turn_folder" if kind == "turn_context" else "folder", folder)
    is_head = kind == "session_meta" or (not kind and "instructions" in record and "role" not in record)
    if isinstance(session := body.get("id") if is_head else record.get("sessionId"), str):
        yield _Event("session", session)
    if is_head and "subagent" in _mapping(body.get("source")):
        yield _Event("subagent", "")
    if kind == "event_msg":
        yield from _codex_event(body)
    elif kind == "attachment":
        queued = _mapping(record.get("attachment"))
        if queued.get("type") == "queued_command" and queued.get("commandMode", "prompt") == "prompt":
            yield from [_Event("human", _content_text(queued.get("prompt")))] * _is_typed(queued)
    elif body.get("type") in _CALLS:
        yield from _files(body)
    elif role := body.get("role") or (kind if kind in ("user", "assistant") else None):
        for each in _message(body, str(role)):
            yield from [each] * (each.kind != "human" or _is_typed(record))
        yield from _feedback(record, body) if role == "user" else ()
    elif kind not in _BOOKKEEPING and not is_head:
        unknown[kind[:40] or "untyped"] += 1


def _is_typed(record: Record) -> bool:
    """Whether a person typed it. Agents also put summaries, notices and tools' output under the user's role."""
    origin = _mapping(record.get("origin")).get("kind", "human")
    marks = ("isMeta", "isCompactSummary", "is_demo", "agent", "tool_call_id")
    return origin in ("human", "cli", "user") and not any(map(record.get, marks))


def _codex_event(body: Record) -> Iterator[_Event]:
    if body.get("type") == "user_message" and body.get("kind") not in ("user_instructions", "environment_context"):
        yield _Event("echo", _content_text(body.get("message")))
    elif body.get("type") == "agent_message":
        yield _Event("agent", _content_text(body.get("message")))
    elif body.get("type") == "thread_rolled_back" and isinstance(count := body.get("num_turns"), int) and count > 0:
        yield _Event("rollback", str(count))
    elif body.get("type") == "patch_apply_end":
        yield from (_Event("file", path) for path in _mapping(body.get("changes")))


def _message(body: Record, role: str) -> Iterator[_Event]:
    content = body.get("content", body.get("message"))
    if role in ("user", "human"):
        for part in (content, *(each.get("text") for each in _list(content))):
            if isinstance(part, str) and (environment := _ENVIRONMENT.match(part)):
                yield _Event("folder", environment[1].strip())
        yield from [_Event("human", text)] if (text := _content_text(content)) else []
    elif role == "assistant":
        yield from [_Event("agent", text)] if (text := _content_text(content)) else []
        calls = [each for each in _list(content) if each.get("type") in _CALLS]
        for call in (*calls, *_list(body.get("tool_calls")), _mapping(body.get("function_call"))):
            yield from _files(call)


def _feedback(record: Record, body: Record) -> Iterator[_Event]:
    """What a person types when they refuse a tool, or pick in a form, arrives as that tool's result."""
    for result in (each for each in _list(body.get("content")) if each.get("type") == "tool_result"):
        text = _content_text(result.get("content"))
        if (refusal := _REFUSAL.match(text)) and not refusal[1].startswith("The user "):
            yield _Event("human", refusal[1])
    for question, answer in _mapping(_mapping(record.get("toolUseResult")).get("answers")).items():
        chosen = ", ".join(each for each in _flat(answer) if isinstance(each, str))
        yield from (_Event("asked", question), _Event("human", chosen))


def _files(call: Record) -> Iterator[_Event]:
    function = {**call, **_mapping(call.get("function"))}
    given = function.get("arguments") or function.get("input") or function.get("action")
    arguments = _mapping(_decoded(given))
    texts = [given] if not arguments else [one for each in arguments.values() for one in _flat(each)]
    paths = [path for each in texts if isinstance(each, str) and "*** Begin" in each for path in _PATCHED.findall(each)]
    if _WRITES.search(str(function.get("name"))) and arguments.get("command") != "view":
        paths += [each for each in map(arguments.get, _PATH_FIELDS) if isinstance(each, str)]
    return (_Event("file", each) for each in paths)


def _decoded(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return None


def _content_text(content: object) -> str:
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


@dataclass
class _TypedTurn:
    turn: Turn  # with the whole paths of its files
    folder: str  # empty if the transcript names none


class Session(NamedTuple):
    """One conversation of a transcript file, with its turns from all the folders that it worked in."""

    name: str
    typed: list[_TypedTurn]

    @property
    def folders(self) -> list[str]:
        return list(dict.fromkeys(each.folder for each in self.typed if each.folder))

    def transcript(self, own: Collection[str]) -> Transcript:
        """The turns that were typed in those folders, or in none that is known."""
        folders = self.folders
        first = next((each for each in folders if each in own), "")

        def is_own(path: str) -> bool:
            nearest = max((each for each in folders if is_inside(path, each)), key=len, default=None)
            return nearest is None or nearest in own

        turns, follows_own = [], True
        for each in self.typed:
            if is_kept := not each.folder or each.folder in own:
                files = [_relative(path, first) for path in each.turn.files if is_own(path)]
                # The agent's question is a part of the turn before.
                turns.append(each.turn.model_copy(update={"files": files} | ({} if follows_own else {"asked": ""})))
            follows_own = is_kept
        return Transcript(name=self.name, folder="/".join(first.split("/")[-3:])[-200:], turns=turns)


def is_transcript(content: Content) -> bool:
    head = content.data[:_SNIFFED_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return head.startswith((b"{", b"[")) and bool(_SIGNATURE.search(head) and _CONTENT.search(head))


def read_transcripts(contents: Sequence[Content], _: ReadOptions) -> Iterator[Upload | Skipped | str]:
    found: dict[str, Transcript] = {}
    for content in contents:
        left_out = Counter[str]()
        try:
            sessions = list(sessions_in(content.data, left_out))
        except BadInput as error:
            yield Skipped(path=content.name, reason=str(error))
            continue
        for session in sessions:
            own = content.destination().own_folders(session.folders) if session.folders else set()
            each = session.transcript(own)
            if elsewhere := [folder for folder in session.folders if folder not in own]:
                turns = counted(len(session.typed) - len(each.turns), "turn")
                yield f"{content.name}: left out {turns} typed in {some(elsewhere, 3)}; ingest it in that checkout"
            # A subagent's file bears its parent's session.
            if each.name not in found or len(each.turns) > len(found[each.name].turns):
                found[each.name] = each
        if not any(each.typed for each in sessions):
            yield f"{content.name} holds no message that a person typed"
        if left_out:
            kinds = ", ".join(f"{name} ({count:,})" for name, count in left_out.most_common(5))
            yield f"{content.name}: left out {left_out.total():,} records: {kinds}" + ", …" * (len(left_out) > 5)
    spoken = [each for each in found.values() if each.turns]
    for start in range(0, max(len(spoken), bool(found)), _PER_UPLOAD):
        yield Upload("ingest/chats", ChatUpload(transcripts=spoken[start : start + _PER_UPLOAD]))


def sessions_in(data: bytes, left_out: Counter[str]) -> Iterator[Session]:
    """A file is one conversation, unless its records each hold a list of messages."""
    if not isinstance(text := decode(data), str):
        raise BadInput(text.reason)
    records = _records(text, left_out)
    nested: list[list[Record]] = [
        [one for one in messages if isinstance(one, dict)] for messages in filter(None, map(_messages, records))
    ]
    if not records:
        raise BadInput("it holds no JSON records, as a transcript of Claude Code, Codex or OpenAI-style messages does")
    for conversation in nested or [records]:
        unknown = Counter[str]()
        stream = [each for record in conversation for each in _events(record, unknown)]
        if unknown.total() == len(conversation):
            raise BadInput("none of its records is a message of Claude Code or Codex, or one with a `role`")
        left_out.update({f"unknown type {storable(name)}": count for name, count in unknown.items()})
        yield _session(stream, left_out)


def _records(text: str, left_out: Counter[str]) -> list[Record]:
    values: list[Any] = []
    try:
        whole = json.loads(text)
        values = whole if isinstance(whole, list) else [whole]
    except (ValueError, RecursionError):
        for line in filter(str.strip, re.split("[\r\n]", text)):
            try:
                values.append(json.loads(line))
            except (ValueError, RecursionError):
                left_out["broken JSON"] += 1
    return [each for each in values if isinstance(each, dict)]


def _messages(record: Record) -> list[object]:
    lists = () if "role" in record or "type" in record else map(record.get, _LISTS)
    return next((each for each in lists if isinstance(each, list)), [])


def _session(stream: Sequence[_Event], left_out: Counter[str]) -> Session:
    typed, size = list[_TypedTurn](), 0
    for each in _typed(stream, left_out):
        size += len(each.turn.said) + len(each.turn.asked) + 20
        if len(typed) < MAX_TURNS and size < MAX_SOURCE_CHARS:
            typed.append(each)
            each.turn.number = len(typed)
        else:
            left_out["past the most that one transcript may hold"] += 1
    session, opening = (next((storable(x.text) for x in stream if x.kind == kind), "") for kind in ("session", "agent"))
    name = session[:100] or digest(typed[0].turn.said if typed else "", opening)[:16]
    return Session(f"chat {name}", typed)


def _typed(stream: Sequence[_Event], left_out: Counter[str]) -> list[_TypedTurn]:
    if any(each.kind == "subagent" for each in stream):
        return []
    typed: list[_TypedTurn] = []
    ends = [0]  # How many turns were typed by the end of each of Codex's messages, some of which hold no own words.
    folder = next((_path(each.text) for each in stream if each.kind in ("folder", "turn_folder")), "")
    previous, agent, after = _Event("", ""), _Event("", ""), ""
    # Some releases of Codex write a turn's context before its message, and some after it.
    context_follows, placed = None, 0
    for event in stream:
        if event.kind == "folder":
            folder = _path(event.text)
        elif event.kind == "turn_folder":
            folder, context_follows = _path(event.text), bool(typed) if context_follows is None else context_follows
            for each in typed[placed:] if context_follows else ():
                each.folder = folder
            placed = len(typed)
        elif event.kind in ("agent", "asked"):
            agent, after, placed = event, event.text, len(typed)
        elif event.kind == "rollback":
            ends = ends if ends[1:] else list(range(len(typed) + 1))
            del ends[max(len(ends) - int(event.text), 1) :]
            del typed[ends[-1] :]
            previous, agent, placed = _Event("", ""), _Event("", ""), len(typed)
        elif event.kind == "file" and typed:
            path, turn = _path(event.text), typed[-1].turn
            whole = path if re.match(r"(?:\w:)?/", path) else posixpath.normpath(posixpath.join(folder, path))
            turn.files = list(dict.fromkeys([*turn.files, whole]))[:MAX_TURN_FILES]
        elif event.kind in ("human", "echo") and (said := own_words(storable(event.text), after=after)):
            if previous.text == said and previous.kind != event.kind:  # Codex records each message twice.
                previous = _Event("", "")
                ends += [len(typed)] * (event.kind == "echo")
                continue
            if len(said) > MAX_TURN_CHARS:
                left_out[f"the end of turn {len(typed) + 1}, after {MAX_TURN_CHARS:,} characters"] += 1
            asked = closing_question(storable(agent.text))
            is_reply = agent.kind == "asked" or len(sentences(said)[0]) <= _REPLY_CHARS
            typed.append(_TypedTurn(Turn(said=said[:MAX_TURN_CHARS].strip(), asked=asked if is_reply else ""), folder))
            previous, agent = _Event(event.kind, said), _Event("", "")
        ends += [len(typed)] * (event.kind == "echo")
    return typed


def _path(text: str) -> str:
    return posixpath.normpath(storable(text).replace("\\", "/")) if text else ""


def _relative(path: str, folder: str) -> str:
    """The path relative to the working folder. A path outside it loses the part that names a home folder."""
    if folder and path.startswith(folder + "/"):
        return path[len(folder) + 1 :][-1000:]
    return re.sub(r"^(?:\w:)?/(?:(?:home|Users)/[^/]+/)?", "/", path)[-1000:]


CHATS = Reader("chat", (".jsonl", ".json", ".traj"), is_transcript, read_transcripts)
