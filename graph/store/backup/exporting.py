"""`export`: all that a store holds as of one revision, read while others go on writing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import IO, Any, NamedTuple

from cypher.catalog import queries
from graph.errors import Conflict
from graph.store.backup.archive import Line, write_archive
from graph.store.database import Database
from graph.store.edges import whole_rows
from graph.store.facts import OPEN, is_code_timeline
from graph.store.ledger import Ledger
from graph.store.schema import unique_keys
from graph.store.steps import Steps

Properties = dict[str, Any]
# The property that holds the revision which made a node.
MADE_IN = {
    "Erasure": "revision",
    "Receipt": "revision",
    "Revision": "number",
    "Step": "revision",
    "Tag": "revision",
    "TestRun": "revision",
    "Timeline": "first",
    "Token": "issued",
}

# Vectors and the nodes at the ends of edges are made again from the rest, and a lease ends with its holder.
NOT_KEPT = ("Lease", "Past", "Present", "Vector", "VectorProgress")
_VERSIONS = ("FactPack", "Version")
# These refer to revisions without making one. They are read first, so that none is ahead of the exported revision.
_LOGS = ("SyncCursor", "Conversation", "TaskRun", "RunEntry")
_ROWS_PER_PAGE = 500
_LARGE_ROWS_PER_PAGE = 100
_LARGE = ("Blob", "FactPack", "TestRun")
_FIRST_NUMBER = -(2**63)


@dataclass
class Cutoff:
    """Reverts what was written after one revision, so that an export is consistent without a lock.

    That works because a write only adds facts, or closes an interval at its own position. A value of the wrong type is
    passed through for `verify` to report.
    """

    revision: int
    steps: dict[str, int]
    # The furthest position of anything that was left out, by timeline.
    beyond: dict[str, int] = field(default_factory=dict)

    @classmethod
    def at(cls, database: Database, revision: int) -> "Cutoff":
        heads = Steps(database).heads(revision, with_retired=True)
        return cls(revision, {step.timeline: newest for step, newest in heads})

    def position(self, timeline: str) -> int:
        return self.steps.get(timeline, 0) if is_code_timeline(timeline) else self.revision

    def is_later(self, timeline: object, position: object) -> bool:
        if not isinstance(timeline, str) or not isinstance(position, int) or position <= self.position(timeline):
            return False
        self.beyond[timeline] = max(self.beyond.get(timeline, 0), position)
        return True

    def fact(self, properties: Properties) -> Properties | None:
        """A pack, version or edge as it was at the cutoff. None if it is later."""
        timeline, end = properties.get("timeline"), properties.get("to")
        if self.is_later(timeline, properties.get("frm")):
            return None
        if end != OPEN and self.is_later(timeline, end):
            return properties | {"to": OPEN}
        return properties

    def node(self, label: str, properties: Properties) -> Properties | None:
        def is_later(name: str) -> bool:
            return self.is_later("ledger", properties.get(name))

        if label == "Tally":
            return None if self.is_later(properties.get("timeline"), properties.get("position")) else properties
        if (label in MADE_IN and is_later(MADE_IN[label])) or (label == "Step" and "revision" not in properties):
            return None
        if label == "Timeline":
            return properties | {name: self.revision for name in ("last", "summarised") if is_later(name)}
        if label == "Repo" and isinstance(retired := properties.get("retired_in"), list):
            properties = properties | {"retired_in": [each for each in retired if not self.is_later("ledger", each)]}
        later = [name for name in ("revoked", "first_revision") if is_later(name)]
        return {name: value for name, value in properties.items() if name not in later}


class Node(NamedTuple):
    label: str
    labels: list[str]
    properties: Properties


class Edge(NamedTuple):
    type: str
    target: str
    properties: Properties


class Contents:
    """Reads the whole store. Call `logs`, `records`, `versions` and `edges` in that order."""

    def __init__(self, database: Database, ledger: Ledger) -> None:
        self._database = database
        self._ledger = ledger
        self.cutoff = Cutoff(ledger.revision(), {})
        self.state = database.read("ledger.state")[0]

    def logs(self) -> Iterator[Node]:
        entries = {}
        for label in _LOGS:
            for node in self._nodes(label):
                get = node.properties.get
                if label == "TaskRun":
                    entries[get("id")] = get("entries")
                if label != "RunEntry" or _is_within(get("number"), entries.get(str(get("run")))):
                    yield node
        self.cutoff = Cutoff.at(self._database, self._ledger.revision())

    def records(self) -> Iterator[Node]:
        # By name, so a Repo's serial is read after its CommitSources, and is behind none of them.
        for label in sorted(unique_keys().keys() - {*NOT_KEPT, *_LOGS, *_VERSIONS, "Ledger", "Entity"}):
            for node in self._nodes(label):
                if (properties := self.cutoff.node(label, node.properties)) is not None:
                    yield node._replace(properties=properties)

    def versions(self) -> Iterator[Node]:
        """Packs, then the versions of records. Those of one owner come together, oldest first."""
        for label in _VERSIONS:
            for node in self._nodes(label):
                if (properties := self.cutoff.fact(node.properties)) is not None:
                    yield node._replace(properties=properties)

    def edges(self) -> Iterator[tuple[str, list[Edge]]]:
        """By their source, under their plain types, whichever side they lie on."""
        after = ""
        while page := whole_rows(self._database, "backup.edges_page", after=after, limit=_ROWS_PER_PAGE):
            for source, edges in page:
                kept = [
                    Edge(kind, end, then) for kind, end, each in edges if (then := self.cutoff.fact(each)) is not None
                ]
                yield source, sorted(kept, key=lambda edge: (edge.type, edge.target, _start(edge.properties)))
            after = page[-1][0]
        if self._database.read("ledger.state")[0]["erasures"] != self.state["erasures"]:
            raise Conflict("text was erased while the store was being read; try again")

    def _nodes(self, label: str) -> Iterator[Node]:
        key = unique_keys()[label]
        text = queries()["backup.page" if key else "backup.keyless_page"]
        text = text.replace("_LABEL_", label).replace("_KEY_", key or "")
        limit = _LARGE_ROWS_PER_PAGE if label in _LARGE else _ROWS_PER_PAGE
        after: int | str = _FIRST_NUMBER if label == "Revision" else ""
        keyless = []
        while page := self._database.query(text, {"after": after, "limit": limit})[0]["rows"]:
            nodes = [Node(label, sorted(labels), properties) for _, labels, properties in page]
            keyless += [] if key else nodes
            yield from nodes if key else []
            after = page[-1][0]
        yield from sorted(keyless, key=lambda node: [str(node.properties.get(each)) for each in ("revision", "name")])


def _is_within(number: object, count: object) -> bool:
    return isinstance(number, int) and isinstance(count, int) and number <= count


def _start(properties: Properties) -> tuple[int, str, str, str]:
    frm, get = properties.get("frm"), properties.get
    return frm if isinstance(frm, int) else 0, str(get("timeline")), str(get("via")), str(get("confidence"))


def export(database: Database, ledger: Ledger, file: IO[bytes]) -> None:
    contents = Contents(database, ledger)
    write_archive(file, _lines(contents), store_format=contents.state["format"])


def _lines(contents: Contents) -> Iterator[Line]:
    for node in chain(contents.logs(), contents.records()):
        yield {"node": node.labels, "properties": node.properties}
    state = {
        "revision": contents.cutoff.revision,
        **{name: contents.state[name] for name in ("sealed_after", "redaction")},
    }
    yield {"node": ["Ledger"], "properties": {name: value for name, value in state.items() if value is not None}}
    for node in contents.versions():
        yield {"node": node.labels, "properties": node.properties}
    for source, edges in contents.edges():
        for edge in edges:
            yield {"edge": edge.type, "source": source, "target": edge.target, "properties": edge.properties}
