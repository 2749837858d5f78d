"""All that a store holds as of one revision, read while others go on writing."""

from collections.abc import Iterator
from typing import NamedTuple

from cypher.catalog import queries
from graph.backup.horizon import Horizon, Properties
from graph.errors import Conflict
from graph.store.database import Database
from graph.store.edges import whole_rows
from graph.store.ledger import Ledger
from graph.store.schema import unique_keys

# Vectors and the nodes at the ends of edges are made again from the rest, and a lease ends with its holder.
NOT_KEPT = ("Lease", "Past", "Present", "Vector", "VectorProgress")
_VERSIONS = ("FactPack", "Version")
# These tell of revisions without making one, so they are read first: none may be ahead of the revision.
_LOGS = ("SyncCursor", "Conversation", "TaskRun", "RunEntry")
_ROWS_PER_PAGE = 500
_LARGE_ROWS_PER_PAGE = 100
_LARGE = ("Blob", "FactPack", "TestRun")
_FIRST_NUMBER = -(2**63)


class Node(NamedTuple):
    label: str
    labels: list[str]
    properties: Properties


class Edge(NamedTuple):
    type: str
    target: str
    properties: Properties


class Contents:
    """To be read in the order of its methods."""

    def __init__(self, database: Database, ledger: Ledger) -> None:
        self._database = database
        self._ledger = ledger
        self.horizon = Horizon(ledger.revision(), {})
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
        self.horizon = Horizon.at(self._database, self._ledger.revision())

    def records(self) -> Iterator[Node]:
        # By name, so a Repo's serial is read after its CommitSources, and is behind none of them.
        for label in sorted(unique_keys().keys() - {*NOT_KEPT, *_LOGS, *_VERSIONS, "Ledger", "Entity"}):
            for node in self._nodes(label):
                if (properties := self.horizon.node(label, node.properties)) is not None:
                    yield node._replace(properties=properties)

    def versions(self) -> Iterator[Node]:
        """Packs, then the versions of records. Those of one owner come together, oldest first."""
        for label in _VERSIONS:
            for node in self._nodes(label):
                if (properties := self.horizon.fact(node.properties)) is not None:
                    yield node._replace(properties=properties)

    def edges(self) -> Iterator[tuple[str, list[Edge]]]:
        """By their source, under their plain types, whichever side they lie on."""
        after = ""
        while page := whole_rows(self._database, "backup.edges_page", after=after, limit=_ROWS_PER_PAGE):
            for source, edges in page:
                kept = [
                    Edge(kind, end, then) for kind, end, each in edges if (then := self.horizon.fact(each)) is not None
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
