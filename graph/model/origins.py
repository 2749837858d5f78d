"""The sources that statements were extracted from, as a knowledge timeline stores them."""

import re
from operator import not_
from typing import Literal

from pydantic import BaseModel, Field

from graph.model.records import Material
from graph.text.hashing import digest

_TURN = re.compile(r"(.+), turn ([0-9]{1,9})", re.DOTALL)


def source_id(scope: str, name: str) -> str:
    return f"source-{digest(scope, name)[:16]}"


def chat_id(scope: str, author: str, name: str) -> str:
    return f"chat-{digest(scope, author, name)[:16]}"


def turn_name(conversation: str, number: int) -> str:
    return f"{conversation}, turn {number}"


def chat_key(scope: str, author: str, conversation: str) -> str:
    """The key of every turn of one conversation."""
    return f"#chat {digest(scope, author, conversation)}"


def yields_key(statement_id: str) -> str:
    """The lookup key of every source from which this statement was extracted."""
    return f"#yields {statement_id}"


def extractor_key(scope: str, extractor: str) -> str:
    """The key of every file of a repo that an extractor has read."""
    return f"#extracted {scope} {extractor}"


class Yield(BaseModel):
    id: str = Field(description="Of the statement, and of its proposal.")
    said: str = Field(description="A hash of what it says.")
    quoted: str = Field(description="A hash of its evidence.")
    accepted: bool = False
    ended: bool = False


class Extracted(BaseModel):
    """What one extractor took from a source."""

    version: str
    read: str = Field(description="A hash of the text that it read.")
    yields: dict[str, Yield] = {}
    turned_down: dict[str, str] = Field(default={}, description="By key, what a reviewer rejected or retracted.")


class Source(Material):
    scope: str
    name: str
    heading: str | None = None
    text: str | None = Field(default=None, description="Null for a file of the repo.")
    harvests: dict[str, Extracted] = {}

    @property
    def title(self) -> str:
        return f"{self.heading} ({self.name})" if self.heading else self.name

    def lookup_keys(self) -> list[str]:
        keys = [yields_key(each.id) for extracted in self.harvests.values() for each in extracted.yields.values()]
        return [*keys, *(extractor_key(self.scope, each) for each in self.harvests if self.text is None)]


class Document(Source):
    label = "Document"
    form: Literal["document"]


class Chat(Source):
    """One turn of a conversation, or one that was sent whole as a text. Only its author reads it."""

    label = "Chat"
    form: Literal["chat"]
    author: str = Field(default="", description="Empty up to format 4, where it is whoever first stored it.")
    files: list[str] = Field(default=[], exclude_if=not_, description="Those that the agent changed after this turn.")

    @property
    def turn(self) -> int | None:
        return int(found[2]) if (found := _TURN.fullmatch(self.name)) else None

    @property
    def conversation(self) -> str:
        return found[1] if (found := _TURN.fullmatch(self.name)) else self.name

    def lookup_keys(self) -> list[str]:
        return [*super().lookup_keys(), chat_key(self.scope, self.author, self.conversation)]


class Skill(Source):
    label = "Skill"
    form: Literal["skill"]
