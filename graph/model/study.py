"""`study`: the leads that the service hands to a model, the answers that come back, and what is kept of them."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, Field

from graph.model.govern import Scoped
from graph.model.options import Id
from graph.model.parts import Name
from graph.model.records import Material
from graph.model.slips import as_list

LeadKind = Literal["fix", "hotspot", "revert", "contract", "state", "chat", "code", "document", "schema"]
LEAD_KINDS: tuple[LeadKind, ...] = get_args(LeadKind)
FactKind = Literal["states", "guards", "defaults", "reasons"]


def studied_key(scope: str) -> str:
    """The key of every answered lead of a repo or a project."""
    return f"#studied {scope}"


class Studied(Material):
    """That a lead was answered, so that it is not handed out again."""

    label = "Studied"
    form: Literal["studied"]
    scope: str
    lead: str
    author: str
    written_by: str | None = None
    nothing: str | None = Field(default=None, description="Why there was nothing to learn, if there was nothing.")

    @property
    def title(self) -> str:
        return f"{self.lead}: " + (f"nothing to learn ({self.nothing})" if self.nothing else "answered")

    def lookup_keys(self) -> list[str]:
        return [studied_key(self.scope)]


def _answers(value: Any) -> Any:
    """Also one answer alone, JSON as text, or a list inside {"answers": ...}."""
    listed = as_list(value)
    is_wrapped = len(listed) == 1 and isinstance(listed[0], dict) and "answers" in listed[0]
    return [one for each in (as_list(listed[0]["answers"]) if is_wrapped else listed) for one in as_list(each)]


class StudyRequest(Scoped):
    answers: Annotated[list[dict[str, Any]], BeforeValidator(_answers)] = Field(
        [], max_length=200, description="To earlier leads, in the form that `instructions` gives."
    )
    written_by: Name | None = Field(None, description="The agent or model that answers, for reviewers.")
    preview: bool = Field(False, description="Check the answers, and store nothing.")
    limit: int = Field(4, ge=0, le=1000, description="How many leads to hand out.")
    kinds: Annotated[list[LeadKind], BeforeValidator(as_list)] = Field(
        [], max_length=20, description="Default: all but document and schema."
    )
    only: Annotated[list[Id], BeforeValidator(as_list)] = Field(
        [], max_length=200, description="Paths, symbols, commits, pull requests or leads."
    )
    since: Name | None = Field(None, description="Only what was merged after this commit, or from this date on.")
    again: bool = Field(False, description="Also leads that were answered.")


class Diff(BaseModel):
    """A part of a commit. The service stores no diffs, so a client with a checkout reads it from git."""

    commit: str
    paths: list[str] = Field(description="The most telling first.")
    lines: list[str] = Field(default=[], description="If any: only the hunks that have a line with such a fingerprint.")
    most_chars: int


class Passage(BaseModel):
    title: str
    text: str = ""
    source: str | None = Field(default=None, description="What a quote from it cites. Null if it cannot be quoted.")
    diff: Diff | None = Field(default=None, description="What belongs in `text`.")


class Lead(BaseModel):
    id: str
    kind: LeadKind
    value: float = Field(description="From 0 to 1: how likely it is to hold something worth keeping, by its shape.")
    title: str
    about: list[str] = Field(default=[], description="What an answer is about if it names nothing.")
    incidents: list[str] = Field(default=[], description="What a lesson from it is learned from.")
    passages: list[Passage]
    known: list[str] = Field(default=[], description="What is recorded or awaits review about the same code.")


class Receipt(BaseModel):
    lead: str
    fate: Literal["proposed", "nothing", "known", "refused"]
    id: str | None = Field(default=None, description="Of its proposal.")
    text: str | None = None
    reason: str | None = None


class Study(BaseModel):
    repo: str
    commit: str | None
    revision: int
    previewed: bool
    receipts: list[Receipt] = Field(description="What became of each answer.")
    instructions: str = Field(description="How to judge these leads, and the form of an answer.")
    leads: list[Lead] = Field(description="The most valuable first.")
    left: dict[LeadKind, int] = Field(description="At most how many more there are.")
    answered: int = Field(description="Leads of this repo so far.")
    notes: list[str]


class CodeFactsRequest(Scoped):
    paths: list[Annotated[str, Field(max_length=4096)]] = Field(
        default=[], max_length=1000, description="Files, folders or globs, from the repo's root. Default: all."
    )
    kinds: list[FactKind] = Field(default=[], max_length=20, description="Default: all.")
    limit: int = Field(default=25, ge=1, le=1000)
    preview: bool = Field(default=False, description="Has no effect, since nothing is ever stored.")


class CodeFact(BaseModel):
    kind: FactKind
    path: str
    line: int
    about: str
    text: str = Field(description="The lines as they stand in the file.")


class CodeFacts(BaseModel):
    revision: int
    commit: str
    facts: list[CodeFact] = Field(description="Of the files with the most past fixes first.")
    has_more: bool
