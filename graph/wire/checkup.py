"""What `doctor` asks of a service."""

from pydantic import BaseModel, Field

from graph.wire.base import Marks, Request
from graph.wire.status import Status


class CheckupRequest(Request):
    checkout: Marks = []
    reader: str | None = Field(None, max_length=100, description="The version of the client's readers.")


class Checkup(BaseModel):
    version: str
    parse_format: int
    status: Status
    interrupted: list[str] = Field(description="The repos whose last `index` was cut off.")
    checkout_repo: str | None
    checkout_commit: str | None = Field(None, description="The one that reads from this checkout use.")
    checkout_is_outdated: bool = Field(description="Another release read it, so an `index` would read it again.")
