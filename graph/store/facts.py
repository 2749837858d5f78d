"""The facts that indexing produces and the store keeps: versions of entities, and edges."""

from dataclasses import dataclass, field
from typing import NamedTuple, Required, TypedDict

from graph.model.ids import code_timeline
from graph.text.hashing import digest

# An open interval ends at the largest integer, not at null: an index cannot find null.
OPEN = 2**63 - 1


class Content(TypedDict, total=False):
    """One version of an entity. It holds no line numbers, so an edit above a symbol leaves the symbol as it was."""

    kind: Required[str]
    name: Required[str]
    shelf: str  # its search partition: the documents among which it is ranked
    terms: dict[str, int]  # how often it has each search term
    summary: str  # for the vector index
    asked_as: list[str]  # a statement's phrasings, each of which has a vector too
    bundle: str  # on an owner: a hash of all that its facts were made from
    path: str
    qualname: str
    is_test: bool
    signature: str
    doc: str  # a docstring, or a commit's message
    text_hash: str
    unresolved: int  # call sites whose target is unknown
    blob: str
    language: str
    skip: str
    error_lines: list[int]
    origin_marks: list[str]  # what its text says of which files are generated or vendored
    ports: str  # a file's, as JSON
    ports_of: str  # the repo, by which an index finds the files that have ports
    surface: str
    surface_of: str
    sha: str
    time: int
    author: str
    parents: list[str]
    touched: list[str]  # the ids that a commit changed or an incident was fixed at
    symbols: list[str]  # those that a commit changed, if it fixed a bug or closed a ticket
    tests: list[str]  # an incident's regression tests
    lines: list[str]  # triples: an id, and the fingerprints of the lines that a commit added and removed there
    causes: list[str]  # an incident's, in fours: the fields of a `history.Origin`
    blamed: str  # wholly, or partly where the clone lacked history
    moves: list[str]  # pairs of ids, old then new
    changes_cut: int
    body: str  # a record, as JSON
    keys: list[str]  # what a record is looked up by
    status: str
    grade: str


class StoredVersion(Content):
    id: str
    frm: int  # the position at which this content began


def embedded_texts(content: Content) -> list[str]:
    """The texts by whose vectors a version is found."""
    return [content["summary"], *content.get("asked_as", ())] if "summary" in content else []


class Identity(NamedTuple):
    label: str
    id: str
    name: str
    owner: str


class Edge(NamedTuple):
    type: str
    source: str
    target: str
    confidence: str = "certain"
    via: str | None = None  # the owner of an edge that its source's owner did not state


class Interval(NamedTuple):
    """An edge over the positions `frm <= p < to` of a timeline."""

    source: str
    type: str
    target: str
    confidence: str
    timeline: str
    frm: int
    to: int
    via: str | None

    @property
    def edge(self) -> Edge:
        return Edge(self.type, self.source, self.target, self.confidence, self.via)


@dataclass
class Bundle:
    """All that one owner, a file or a commit, states. It is compared and replaced as a whole."""

    versions: dict[Identity, Content] = field(default_factory=dict)
    edges: set[Edge] = field(default_factory=set)


def is_code_timeline(timeline: str) -> bool:
    return timeline.startswith(code_timeline(""))


def version_key(owner: str, frm: int) -> str:
    """Of a Version or a FactPack. Those of one owner sort together, oldest first."""
    return f"{version_prefix(owner)}{frm:010d}"


def version_prefix(owner: str) -> str:
    return f"{digest(owner)}#"


def timeline_key(timeline: str) -> str:
    return "t" + digest(timeline)
