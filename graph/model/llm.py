"""What the service gives the CLI to show a language model, and what the CLI brings back."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from graph.model.base import Marks, Request, ScopeName
from graph.model.extraction import Body, SourceName
from graph.model.ontology import Ontology
from graph.model.options import Id
from graph.model.parts import Prose

AnchorKind = Literal["code", "contract", "document", "fix", "chat", "schema"]
MAX_CANDIDATES = 200
# In place of an id: `#Name` is the concept of that name, whether it is in effect, awaits review or is proposed along.
BY_NAME = "#"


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
    lessons: dict[str, str] = Field(description="The reviewed lessons about modelling, by id.")
    erasures: str = Field(description="Changes with every erasure, which outdates all cached replies.")
    mentions: list[Mention] = []


class AnchorsRequest(Request):
    repo: ScopeName
    recipes: dict[AnchorKind, Annotated[str, Field(max_length=100)]] = Field(
        description="For each kind that is wanted, a name for the prompt and the models that will read it."
    )
    only: list[Id] = Field(default=[], max_length=200, description="Paths, folders or ids.")
    limit: int = Field(default=20, ge=1, le=1000)
    again: bool = Field(default=False, description="Also those that the same recipe has read as they are now.")


class Passage(BaseModel):
    name: str
    text: str
    source: str | None = Field(default=None, description="What a quote from it cites. Null for the anchor's source.")
    side: str = Field(default="", description="Of a contract: the consumer's or the provider's.")
    quotable: bool = Field(default=True, description="False for what is only shown to make sense of the rest.")
    cut: bool = False


class Berth(Request):
    """Where an anchor's findings are kept, apart from those of every other anchor."""

    source: SourceName
    text: str | None = Field(default=None, max_length=100_000, description="Null if it is stored already.")
    extractor: str = Field(pattern=r"^model/[a-z]+/[0-9a-f]{12}$")
    stamp: str = Field(max_length=200, description="The recipe, and a hash of the passages.")


class Anchor(BaseModel):
    """A piece of a source that a model reads in one go."""

    id: str
    kind: AnchorKind
    risks: list[str] = Field(description="Which of states, defaults, identity and compatibility it speaks of.")
    passages: list[Passage]
    things: dict[str, str] = Field(description="The ids that a candidate may refer to, by the names that it is shown.")
    about: list[str] = Field(description="What a claim is about if it names nothing.")
    incident: str | None = None
    concepts: list[str] = Field(description="The cards that exist of what it mentions.")
    berth: Berth


class Anchors(BaseModel):
    anchors: list[Anchor]
    read_before: int = Field(description="Passed over on the way to these.")
    left: int = Field(description="Further down the order, read before or not.")
    notes: list[str]


class Candidate(Request):
    key: str = Field(min_length=1, max_length=100, description="The same for a rewording.")
    statement: Body


class CandidateUpload(Request):
    repo: ScopeName
    berth: Berth
    candidates: list[Candidate] = Field(max_length=MAX_CANDIDATES)
    preview: bool = False


class Receipt(BaseModel):
    id: str | None = Field(default=None, description="Of its proposal, or of what exists in its place.")
    fate: Literal["proposed", "known", "refused"]
    reason: str | None = None
    verified: bool = Field(default=False, description="A machine check of it passed.")
    join: tuple[str, str] | None = Field(default=None, description="Its columns, as `joins` names them.")


class Receipts(BaseModel):
    revision: int
    receipts: dict[str, Receipt] = Field(description="By the candidates' keys.")
    ended: int = Field(description="Earlier findings that were withdrawn or flagged.")


class SweepRequest(Request):
    repo: ScopeName
