"""What the service tells a command that is about to call a language model."""

from pydantic import BaseModel, Field

from graph.model.base import Marks, Request, ScopeName
from graph.model.ontology import Ontology
from graph.model.parts import Prose


class BriefingRequest(Request):
    repo: ScopeName | None = None
    checkout: Marks = []
    sentence: Prose | None = Field(default=None, description="Also list what this may be about.")


class Mention(BaseModel):
    id: str
    kind: str
    text: str


class Briefing(BaseModel):
    repo: str
    revision: int
    ontology: Ontology
    erasures: str = Field(description="Empty until something is erased. A change outdates all cached replies.")
    mentions: list[Mention] = []
