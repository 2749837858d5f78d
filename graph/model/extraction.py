"""What an extractor makes of one source."""

from typing import Annotated, Literal

from pydantic import Field

from graph.model.base import Marks, Request, ScopeName
from graph.model.parts import ClaimBody, ConceptBody, Name, Prose, RelationBody

MAX_SOURCE_CHARS = 2_000_000
MAX_FINDINGS = 2_000
MAX_EXTRACTIONS = 500

SourceKind = Literal["document", "chat", "skill"]
SourceName = Annotated[str, Field(min_length=1, max_length=4096)]
Body = ClaimBody | ConceptBody | RelationBody


class Finding(Request):
    """One statement of a source. Evidence that names no `source` quotes this one."""

    key: str = Field(
        min_length=1,
        max_length=500,
        description="Stays the same when the wording changes. Later findings refer to an accepted one as $key.",
    )
    statement: Body
    accepted: bool = Field(default=False, description="People accepted the source, so it needs no review.")
    ended: Prose | None = Field(default=None, description="Why the source itself says that it no longer holds.")
    supersedes: list[SourceName] = Field(default=[], description="Sources whose finding of the same key it replaces.")


class Extraction(Request):
    """All that one extractor finds in a source now. What it found there earlier and leaves out has ended."""

    kind: SourceKind = "document"
    name: SourceName = Field(description="Unique in its scope. For a file of the repo, its path.")
    title: Name | None = None
    text: str | None = Field(
        default=None,
        max_length=MAX_SOURCE_CHARS,
        description="Null for an indexed file of the repo, whose text is stored already.",
    )
    extractor: str = Field(pattern=r"^[a-z][a-z0-9/-]{0,59}$")
    version: str = Field(default="1", max_length=200)
    findings: list[Finding] = Field(default=[], max_length=MAX_FINDINGS)


class ExtractionUpload(Request):
    repo: ScopeName | None = None
    checkout: Marks = []
    extractions: list[Extraction] = Field(max_length=MAX_EXTRACTIONS)
    preview: bool = False
