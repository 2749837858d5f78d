"""Stores each turn of a transcript once, for its author alone. `study` hands the turns out as leads."""

from collections.abc import Iterator

from graph.govern.changes import Changes
from graph.govern.extraction import SourceUpdater
from graph.govern.writer import Writer
from graph.model.access import Caller, personal_scope
from graph.model.chats import ChatUpload, Transcript, Turn
from graph.model.govern import Ingested
from graph.model.index import Skipped
from graph.model.origins import Chat, chat_id, chat_key, source_id, turn_name
from ingest.sources.intake import apply_extraction, scope_of


def store_chats(writer: Writer, caller: Caller, upload: ChatUpload) -> Ingested:
    upload = writer.without_erased(upload)
    scope = scope_of(writer, caller, upload.repo, upload.checkout)

    def work(changes: Changes, updater: SourceUpdater) -> None:
        for transcript in upload.transcripts:
            turns = {each.number or place: each for place, each in enumerate(transcript.turns, 1)}
            if _is_retracted(changes, scope, transcript, max(turns, default=0)):
                updater.skipped.append(Skipped(path=transcript.name, reason="it was retracted"))
                continue
            for record in list(_records(changes, scope, transcript.name, turns)):
                changes.put(record, direct=True)

    result = apply_extraction(writer, caller, scope, work, sent=upload)
    notes = [*result.notes, "chats are stored as leads; `lorebase study --kind chat` has your agent learn from them"]
    return result.model_copy(update={"read": len(upload.transcripts), "notes": notes})


def _is_retracted(changes: Changes, scope: str, chat: Transcript, last: int) -> bool:
    """Retracting one turn retracts the chat. Turns are looked up by id, since no key lists retracted ones."""
    ids = (chat_id(scope, changes.caller.user, turn_name(chat.name, each)) for each in range(1, last + 1))
    return any(each and each.is_withdrawn for each in (_whole(changes, scope, chat.name), *map(changes.get, ids)))


def _whole(changes: Changes, scope: str, name: str) -> Chat | None:
    """Up to format 4, a chat was one record. It stays as it is, since proposals and statements quote it."""
    return record if isinstance(record := changes.seen(source_id(scope, name)), Chat) else None


def _records(changes: Changes, scope: str, name: str, sent: dict[int, Turn]) -> Iterator[Chat]:
    """The turns to store. If one's words have changed, the chat was rewound, so the later ones are emptied."""
    user, whole = changes.caller.user, _whole(changes, scope, name)
    stored = {each.turn or 0: each for each in changes.under(chat_key(scope, user, name), Chat)}
    held = f"\n{whole.text}\n" if whole and whole.is_live else ""
    has_changed = (x for x in sent if x in stored and stored[x].text and not _says(stored[x].text or "", sent[x]))
    if rewound := min(has_changed, default=None):
        yield from (x.model_copy(update={"text": ""}) for number, x in stored.items() if number > rewound)
    for number, turn in sent.items():
        if f"\nUser: {turn.said}\n" not in held:
            own = turn_name(name, number)
            text = (f"Agent: {turn.asked}\n" if turn.asked else "") + f"User: {turn.said}"
            scopes = [scope, personal_scope(user)]
            new = Chat(form="chat", id=chat_id(scope, user, own), scopes=scopes, scope=scope, name=own, author=user)
            yield stored.get(number, new).model_copy(update={"text": text, "files": turn.files})


def _says(text: str, turn: Turn) -> bool:
    return f"\n{text}".endswith(f"\nUser: {turn.said}")
