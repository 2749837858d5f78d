"""The sections of documents, as a knowledge timeline stores them."""

import re
from typing import Literal

from pydantic import BaseModel, Field

from graph.model.base import Marks, Request, ScopeName
from graph.model.extraction import MAX_EXTRACTIONS, MAX_SOURCE_CHARS, SourceName
from graph.model.origins import source_id
from graph.model.records import Confidence, Material
from graph.text.hashing import digest

# A Sphinx role or directive, a code span, a name in prose, a relative link, a Sphinx label, a Sphinx document.
Way = Literal["role", "code", "prose", "link", "label", "page"]
_SUMMARY_CHARS = 400


def section_id(scope: str, name: str, anchor: str) -> str:
    return f"section-{digest(scope, name, anchor)[:16]}"


def label_key(scope: str, label: str) -> str:
    """The key of the sections that have a Sphinx label."""
    return f"#label {scope} {label}"


def awaits_key(scope: str, name: str) -> str:
    """The key of the sections whose links may change when something of that name comes or goes."""
    return f"#awaits {scope} {name.lower()}"


def sections_key(scope: str) -> str:
    return f"#sections {scope}"


class Mention(BaseModel, frozen=True):
    written: str
    way: Way
    context: str | None = Field(default=None, description="The module and class that Sphinx would look in first.")
    target: str | None = Field(default=None, description="Null unless it names exactly one thing.")
    confidence: Confidence = "certain"
    is_outdated: bool = Field(default=False, description="Its target was renamed or moved after this was written.")

    @property
    def names(self) -> set[str]:
        """The last part of whatever it could name: a symbol, a module, a file without its ending, or a label."""
        if self.way == "label":
            return {self.written}
        last = re.split(r"/|::", self.written.partition("#")[0] if self.way == "link" else self.written)[-1]
        parts = re.split(r"[.#]", last.removesuffix("()"))
        return set(parts[-2:]) - {""}


class Section(Material):
    """A heading and the text up to the next. It has no line numbers, which an edit above it would shift."""

    label = "Section"
    partition = "section"
    form: Literal["section"]
    scope: str
    name: str = Field(description="Of its document. For a file of the repo, its path.")
    is_file: bool = Field(description="Whether its document is an indexed file of the repo.")
    anchor: str
    headings: list[str] = Field(description="From the document's title down to its own.")
    text: str = Field(description="As written, with its heading.")
    lead: str = Field(default="", description="How its prose begins, without markup.")
    is_first: bool = False
    labels: list[str] = []
    mentions: list[Mention] = []

    @property
    def title(self) -> str:
        return " > ".join(self.headings) or self.name

    @property
    def address(self) -> str:
        return f"{self.name}#{self.anchor}" if self.anchor else self.name

    @property
    def document(self) -> str:
        return source_id(self.scope, self.name)

    @property
    def targets(self) -> dict[str, Confidence]:
        surest_last = sorted(self.mentions, key=lambda each: each.confidence == "certain")
        return {each.target: each.confidence for each in surest_last if each.target}

    def refs(self) -> list[str]:
        return [self.document, *self.targets]

    def lookup_keys(self) -> list[str]:
        awaited = sorted({awaits_key(self.scope, name) for each in self.mentions for name in each.names})
        return [sections_key(self.scope), *awaited, *(label_key(self.scope, each) for each in self.labels)]

    def links(self) -> list[tuple[str, str, str, Confidence]]:
        mentions = [("MENTIONS", self.id, target, confidence) for target, confidence in self.targets.items()]
        return [("DEFINES", self.document, self.id, "certain"), *mentions]

    @property
    def summary(self) -> str:
        return f"{self.title}: {self.lead}"[:_SUMMARY_CHARS] if self.lead else ""

    @property
    def words(self) -> str:
        return "\n".join([*self.headings, self.text])


class SentDocument(Request):
    name: SourceName
    text: str = Field(max_length=MAX_SOURCE_CHARS)


class DocumentUpload(Request):
    repo: ScopeName | None = None
    checkout: Marks = []
    documents: list[SentDocument] = Field(max_length=MAX_EXTRACTIONS)
