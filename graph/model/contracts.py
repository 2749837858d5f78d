"""What `contracts` is asked, and what it finds."""

from typing import Literal

from pydantic import BaseModel, Field

from graph.model import options
from graph.model.options import ContractKind
from graph.model.reads import Answer, ReadRequest
from graph.model.records import Confidence

Aspect = Literal["type", "default", "optionality", "number"]


class ContractsRequest(options.Contracts, ReadRequest):
    pass


class Side(BaseModel):
    repo: str
    path: str = Field(description="The service's folder, where a trace does not say which file made the call.")
    line: int | None
    service: str
    id: str | None = Field(description="The symbol or the file.")


class FieldLink(BaseModel):
    consumer: str
    provider: str


class ContractLink(BaseModel):
    kind: ContractKind
    operation: str
    confidence: Confidence
    observed: bool
    basis: str
    contract: str = Field(description="The id of the provider's Contract.")
    consumer: Side
    provider: Side = Field(description="For a topic, the publisher.")
    fields: list[FieldLink]


class Dependency(BaseModel):
    package: str
    consumer: str
    required_in: str | None = Field(description="Null if no manifest above the importing file requires it.")
    range: str | None
    provider: str
    published_in: str
    version: str | None = Field(description="That of the provider's indexed commit.")
    in_range: bool | None
    confidence: Confidence

    @property
    def title(self) -> str:
        return f"{self.package} {self.range}" if self.range else self.package


class Mismatch(BaseModel):
    claim: str = Field(description="The id under which it is proposed as a candidate claim.")
    operation: str
    aspect: Aspect
    consumer: str
    provider: str
    text: str


class Unlinked(BaseModel):
    kind: ContractKind
    operation: str
    consumer: Side
    reason: str


class Contracts(Answer):
    links: list[ContractLink]
    packages: list[Dependency]
    mismatches: list[Mismatch]
    unlinked: list[Unlinked]
    left_out: dict[str, int] = Field({}, description="What `limit` cut, by list.")
