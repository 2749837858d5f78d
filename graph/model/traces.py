"""What is kept of a trace: which service called which operation. No id, value or duration is."""

from typing import Annotated

from pydantic import Field

from graph.model.base import Marks, Request, ScopeName
from graph.model.options import ContractKind
from graph.model.parts import Moment

MAX_SIGHTINGS = 10_000
Short = Annotated[str, Field(max_length=500)]


class Traffic(Request):
    kind: ContractKind
    consumer: Short
    provider: Short = Field("", description="A service's name, or a host.")
    method: Short = ""
    name: Short
    file: Short = ""
    line: int = Field(0, ge=0, le=10**9)

    @property
    def title(self) -> str:
        operation = f"{self.method or self.kind} {self.name}"
        return f"{self.consumer} > {self.provider}: {operation}" if self.provider else f"{self.consumer}: {operation}"


class Sighting(Request):
    traffic: Traffic
    first: Moment | None = None


class TraceUpload(Request):
    repo: ScopeName | None = Field(None, description="Default: that of `checkout`, or else those of the two services.")
    checkout: Marks = []
    sightings: list[Sighting] = Field(max_length=MAX_SIGHTINGS)
    spans: int = Field(0, ge=0, description="How many were read.")
