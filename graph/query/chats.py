"""Who may read a stored chat and what is proposed from it, and how its turns are found."""

from graph.model.access import SERVICE, Caller
from graph.model.origins import Chat, chat_id, chat_key, source_id
from graph.model.records import Proposal, Record
from graph.query.knowledge import Knowledge
from graph.store.facts import OPEN
from graph.store.store import Store
from graph.store.timelines import knowledge_timeline


def may_read(store: Store, caller: Caller, record: Record) -> bool:
    """The access rules beyond scopes: a chat is its author's, and reviewers may also read proposals from it."""
    if caller is SERVICE:
        return True
    if isinstance(record, Chat):
        # Up to format 4, a chat lay on its repo's timeline and named no author.
        return caller.user == (record.author or _first_writer(store, record))
    if isinstance(record, Proposal) and record.is_from_chat:
        return caller.user == record.author or caller.may("reviewer")
    return True


def _first_writer(store: Store, chat: Chat) -> str:
    """The user whose token wrote the first version of the chat."""

    def read() -> str:
        first = store.versions.history(chat.id, {knowledge_timeline(chat.scopes): OPEN})[0].version["frm"]
        actor, tokens = store.ledger.record(first).actor, store.database.read("tokens.all")
        users = [each.get("user") for (each,) in tokens if each["name"] == actor and each["issued"] < first]
        return str((users and users[-1]) or actor)

    return store.ledger.cached(("first writer", chat.id), read)


def own_chat_id(knowledge: Knowledge, *, scope: str, user: str, name: str) -> str:
    """The id under which the reader's chat of that name is stored, or would be."""
    old = knowledge.get(source_id(scope, name))
    return old.id if isinstance(old, Chat) else chat_id(scope, user, name)


def turns_of(knowledge: Knowledge, chat: Chat) -> list[Chat]:
    """All the turns of the conversation that `chat` is one turn of, in their order."""
    if chat.turn is None or not chat.is_live:
        return [chat]
    turns = knowledge.under(chat_key(chat.scope, chat.author, chat.conversation), Chat)
    return sorted((each for each in turns if each.text), key=lambda each: each.turn or 0)


def chat_text(knowledge: Knowledge, chat: Chat) -> str:
    return "\n\n".join(each.text or "" for each in turns_of(knowledge, chat))
