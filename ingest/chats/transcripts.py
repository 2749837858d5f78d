"""Reads a transcript where it lies, so that tools' output and injected context are never sent."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from graph.errors import BadInput
from graph.ids import digest
from graph.phrasing import counted, some
from graph.wire.chats import MAX_TURN_CHARS, MAX_TURN_FILES, MAX_TURNS, ChatUpload, Transcript, Turn
from graph.wire.extraction import MAX_SOURCE_CHARS
from graph.wire.files import ReadOptions
from graph.wire.index import Skipped
from ingest.chats.cleaning import closing_question, own_words
from ingest.chats.folders import is_inside
from ingest.chats.records import Event, Record, events
from ingest.chats.replies import reply_to
from ingest.sources.reader import Content, Reader, Upload
from ingest.text.decoding import decode
from ingest.text.escapes import storable

_SNIFFED_BYTES = 2_000_000
# Every JSON file is searched, and a pattern that begins with a plain character is found many times faster.
_SIGN = re.compile(
    rb"""(?x)"(?<!\\")(?: role"\s*:\s*"(?:user|assistant)" | type"\s*:\s*"(?:session_meta|response_item)"
    | (?:parentUuid|leafUuid)"\s*:)"""
)
_CONTENT = re.compile(rb'"(?:content|payload|message|summary)"\s*:')
_LISTS = ("messages", "history", "input", "items", "conversation")
_PER_UPLOAD = 10


@dataclass
class _Typed:
    turn: Turn  # with the whole paths of its files
    folder: str  # empty if the transcript names none


class Session(NamedTuple):
    """One conversation as its file has it, in all the folders that it worked in."""

    name: str
    typed: list[_Typed]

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
    return head.startswith((b"{", b"[")) and bool(_SIGN.search(head) and _CONTENT.search(head))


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
    records = _records(_text(data), left_out)
    nested: list[list[Record]] = [
        [one for one in messages if isinstance(one, dict)] for messages in filter(None, map(_messages, records))
    ]
    if not records:
        raise BadInput("it holds no JSON records, as a transcript of Claude Code, Codex or OpenAI-style messages does")
    for conversation in nested or [records]:
        unknown = Counter[str]()
        stream = [each for record in conversation for each in events(record, unknown)]
        if unknown.total() == len(conversation):
            raise BadInput("none of its records is a message of Claude Code or Codex, or one with a `role`")
        left_out.update({f"unknown type {storable(name)}": count for name, count in unknown.items()})
        yield _session(stream, left_out)


def _text(data: bytes) -> str:
    # The last character of a file that is being written may be cut, which must not make it another encoding.
    for whole in (data, data[: data.rfind(b"\n") + 1]) if b"\0" not in data[:100] else ():
        try:
            return whole.decode("utf-8-sig") or data.decode()
        except UnicodeDecodeError as error:
            if error.end < len(data) - 3:
                break
    if not isinstance(text := decode(data), str):
        raise BadInput(text.reason)
    return text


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


def _session(stream: Sequence[Event], left_out: Counter[str]) -> Session:
    typed, size = list[_Typed](), 0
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


def _typed(stream: Sequence[Event], left_out: Counter[str]) -> list[_Typed]:
    typed: list[_Typed] = []
    folder = next((_path(each.text) for each in stream if each.kind in ("folder", "turn_folder")), "")
    previous, agent, after = Event("", ""), Event("", ""), ""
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
        elif event.kind == "file" and typed:
            path, turn = _path(event.text), typed[-1].turn
            whole = path if re.match(r"(?:\w:)?/", path) else posixpath.normpath(posixpath.join(folder, path))
            turn.files = list(dict.fromkeys([*turn.files, whole]))[:MAX_TURN_FILES]
        elif event.kind in ("human", "echo") and (said := own_words(storable(event.text), after=after)):
            if previous.text == said and previous.kind != event.kind:  # Codex records each message twice.
                previous = Event("", "")
                continue
            if len(said) > MAX_TURN_CHARS:
                left_out[f"the end of a message of over {MAX_TURN_CHARS:,} characters"] += 1
            asked = closing_question(storable(agent.text))
            is_reply = agent.kind == "asked" or reply_to(asked, said)
            typed.append(_Typed(Turn(said=said[:MAX_TURN_CHARS].strip(), asked=asked if is_reply else ""), folder))
            previous, agent = Event(event.kind, said), Event("", "")
    return typed


def _path(text: str) -> str:
    return posixpath.normpath(storable(text).replace("\\", "/")) if text else ""


def _relative(path: str, folder: str) -> str:
    """To the working folder. Of a path that lies elsewhere, the part that names a home is dropped."""
    if folder and path.startswith(folder + "/"):
        return path[len(folder) + 1 :][-1000:]
    return re.sub(r"^(?:\w:)?/(?:(?:home|Users)/[^/]+/)?", "/", path)[-1000:]


CHATS = Reader("chat", (".jsonl", ".json", ".traj"), is_transcript, read_transcripts)
