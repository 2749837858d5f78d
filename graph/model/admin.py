"""Requests and answers of the commands that administer a store: tokens, backups and `doctor`."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from graph.model.base import Marks, Request, ScopeName
from graph.model.status import Status

Role = Literal["reader", "proposer", "ingester", "reviewer", "admin"]
TokenName = Annotated[str, Field(pattern=r"^[\w.@-]{1,100}$")]

Check = Literal["ledger", "intervals", "provenance", "seals", "indexes"]


class TokenInfo(Request):
    name: TokenName
    roles: list[Role] = Field(["reader"], min_length=1)
    repos: list[ScopeName] | None = Field(None, description="The repos and projects that it may see. Null is all.")
    agent: bool = Field(False, description="An agent holds it, so it cannot review.")
    user: TokenName | None = Field(None, description="The person whom it acts for. Default: its name.")


class ListedToken(TokenInfo):
    revoked: bool = False


class IssuedToken(TokenInfo):
    token: str = Field(description="Shown once. Only its hash is kept.")
    revision: int


class RevokeRequest(Request):
    name: TokenName


class Tokens(BaseModel):
    revision: int
    tokens: list[ListedToken]


class Imported(BaseModel):
    revision: int
    records: int
    format: int = Field(description="The file's. The store has this release's.")
    changed: bool = Field(description="False if this very file was the last thing written to the store.")


class Fault(BaseModel):
    check: Check
    subject: str
    message: str


class Verified(BaseModel):
    revision: int
    ok: bool
    checked: dict[str, int]
    faults: list[Fault] = Field(description="The first of each check.")
    fault_counts: dict[Check, int]
    notes: list[str]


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
