"""What an agent is given unasked: the memory index, the rules for a file or a task, and exported pages."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from graph.model import options
from graph.model.brief import Brief
from graph.model.knowledge import Shown
from graph.model.options import Limit
from graph.model.reads import Answer, ReadRequest

Layer = Literal["user", "project", "folder"]
RepoPath = Annotated[str, Field(max_length=4096, description="From the root of the repo.")]
Loaded = Annotated[
    list[str], Field(max_length=20, description="Names such as CLAUDE.md, whose rules the agent loads by itself.")
]


class Sourced(Shown):
    source: str = Field(description="The file or chat that it was read from, or else who proposed it.")


class MemoryRequest(options.Memory, ReadRequest):
    folder: RepoPath = ""
    layers: list[Layer] = ["user", "project", "folder"]
    loaded: Loaded = []
    limit: Limit = 100
    about_code: bool = Field(
        True, description="False leaves out claims about single files and symbols, unless they block a change."
    )
    brief_seconds: float | None = Field(
        None, ge=0, le=3600, description="Leave out the brief if it takes longer, as it may just after a start."
    )


class Memory(Answer):
    scope: str | None = Field(description="Null where the checkout is not indexed, and no repo was named.")
    folder: str
    brief: Brief | None = Field(default=None, description="Of a repo with code, if the layer `project` is asked for.")
    layers: dict[Layer, list[Sourced]] = Field(description="Each with its weightiest first.")
    left_out: dict[str, int] = Field(description="What `limit` cut, by layer.")
    about_code: int = Field(default=0, description="How many claims the request's `about_code` left out.")
    flagged: int = Field(description="How many of its statements need review. Their `status` marks them.")


class FileMemoryRequest(options.FileMemory, ReadRequest):
    path: RepoPath
    told: list[str] = Field([], max_length=100_000, description="The keys of what the conversation has had.")
    loaded: Loaded = []


class TaskMemoryRequest(options.FileMemory, ReadRequest):
    text: options.Text = Field(description="The task, as the user stated it. It is not stored.")
    told: list[str] = Field([], max_length=100_000, description="The keys of what the conversation has had.")
    loaded: Loaded = []


class Reminder(BaseModel):
    id: str
    key: str = Field(description="It changes with what the statement says.")
    text: str


class FileMemory(Answer):
    scope: str | None = Field(description="Null where the checkout is not indexed, and no repo was named.")
    heading: str = ""
    reminders: list[Reminder] = []
    cut: int = 0


class ExportedFile(BaseModel):
    path: str
    text: str


class Exported(Answer):
    owner: str = Field(description="In each file's seal. A later export replaces only files with the same.")
    statements: int
    files: list[ExportedFile]
