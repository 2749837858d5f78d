"""What is sent of a transcript: a person's own words, and the names of the files that the agent changed."""

from typing import Annotated

from pydantic import AfterValidator, Field

from graph.model.base import Marks, Request, ScopeName
from graph.model.extraction import SourceName
from graph.text.spoken_secrets import redact_spoken

MAX_TURNS = 5_000
MAX_TURN_CHARS = 8_000
MAX_TURN_FILES = 50

Words = Annotated[str, Field(max_length=MAX_TURN_CHARS), AfterValidator(lambda text: redact_spoken(text).strip())]


class Turn(Request):
    number: int | None = Field(
        default=None,
        ge=1,
        le=MAX_TURNS,
        description="In the whole transcript, of which only new turns need be sent. Default: its place in the list.",
    )
    said: Words = Field(description="By the person.")
    asked: Words = Field(default="", description="The agent's question that this answers, with its options.")
    files: list[Annotated[str, Field(max_length=4096)]] = Field(
        default=[], max_length=MAX_TURN_FILES, description="Those that the agent changed before the next turn."
    )


class Transcript(Request):
    name: SourceName = Field(
        max_length=4000, description="Unique in its scope, and the same after the transcript has grown."
    )
    folder: str = Field(default="", max_length=4096, description="The last parts of the agent's working folder.")
    turns: list[Turn] = Field(max_length=MAX_TURNS)


class ChatUpload(Request):
    repo: ScopeName | None = None
    checkout: Marks = []
    transcripts: list[Transcript] = Field(max_length=100)
