"""The state of the store."""

from pydantic import BaseModel, Field

from graph.model.base import Request
from graph.model.index import Followed


class StatusRequest(Request):
    repo: str | None = None


class RepoStatus(BaseModel):
    repo: str
    commit: str
    steps: int
    history_gaps: list[str]
    vectors_done: bool
    vectors_stored: int
    vectors_pending: int
    documents_done: bool = True
    documents: Followed | None = Field(default=None, description="The latest read, if this service made it.")


class Status(BaseModel):
    revision: int
    format: int
    model: str
    vector_error: str | None
    repos: list[RepoStatus]
