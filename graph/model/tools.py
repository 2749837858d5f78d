"""A call of an agent's tool, and its reply."""

from typing import Any

from pydantic import BaseModel, Field

from graph.model.base import Marks, Request
from graph.model.study import Study
from graph.model.working_copy import WorkingCopyField


class ToolCall(Request):
    name: str = Field(max_length=200)
    arguments: dict[str, Any] = {}
    repo: str | None = Field(default=None, description="The default for the argument of that name.")
    checkout: Marks = []
    working_copy: WorkingCopyField = None


class NextCall(BaseModel):
    tool: str
    arguments: dict[str, Any]
    why: str


class ToolReply(BaseModel):
    text: str
    outline: dict[str, Any] = Field(description="The verdicts and ids of the text, for a program.")
    next: list[NextCall] = []
    preface: str = Field(default="", description="What Lorebase itself asks of the agent. `text` is only data.")
    study: Study | None = Field(default=None, description="For a relay, which adds the diffs of its leads.")
