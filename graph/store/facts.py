"""Facts as readers propose them, and the difference between two sets of them."""

from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple, Required, TypedDict

from graph.ids import digest

# An open interval ends at the largest integer, not at null: filters inside an index cannot test for null.
OPEN = 2**63 - 1


class Content(TypedDict, total=False):
    """One version of an entity. It holds no line numbers, so an edit above a symbol leaves the symbol as it was."""

    kind: Required[str]
    name: Required[str]
    shelf: str  # which documents it is searched and weighed among
    terms: dict[str, int]  # how often it has each search term
    summary: str  # for the vector index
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
    lines: list[str]  # threes: an id, and the fingerprints of the lines that a commit added and removed there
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


@dataclass
class Bundle:
    """All that one owner, a file or a commit, states. It is compared and replaced as a whole."""

    versions: dict[Identity, Content] = field(default_factory=dict)
    edges: set[Edge] = field(default_factory=set)
    # Ends of edges that may have no version, such as a file that an old commit touched.
    mentioned: set[Identity] = field(default_factory=set)


@dataclass
class StoredBundle:
    digests: dict[str, str] = field(default_factory=dict)
    edges: set[Edge] = field(default_factory=set)


@dataclass
class Difference:
    entities: set[Identity] = field(default_factory=set)
    opened_versions: list[tuple[str, str, Content]] = field(default_factory=list)  # id, digest, content
    closed_versions: list[str] = field(default_factory=list)
    opened_edges: list[Edge] = field(default_factory=list)
    closed_edges: list[Edge] = field(default_factory=list)

    def add(self, stored: StoredBundle, wanted: Bundle) -> None:
        kept = set()
        for identity, content in wanted.versions.items():
            content_digest = digest(*chain.from_iterable(sorted(content.items())))
            if stored.digests.get(identity.id) == content_digest:
                kept.add(identity.id)
                continue
            self.opened_versions.append((identity.id, content_digest, content))
            if identity.id not in stored.digests:
                self.entities.add(identity)
        self.closed_versions.extend(stored.digests.keys() - kept)
        self.entities |= wanted.mentioned
        self.opened_edges.extend(wanted.edges - stored.edges)
        self.closed_edges.extend(stored.edges - wanted.edges)


def position_key(position: int) -> str:
    """A position as text that sorts like the number, for range filters inside the full-text index."""
    return f"{min(position, 10**10 - 1):010d}"


def timeline_key(timeline: str) -> str:
    return "t" + digest(timeline)
