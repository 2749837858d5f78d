"""Reads the edges that hold at a read's positions."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from operator import itemgetter
from typing import Any, Literal, NamedTuple

from cypher.catalog import queries
from graph.store.database import Database, Transaction
from graph.store.facts import OPEN, Edge, Interval
from graph.store.overlay import Overlay
from graph.store.writes import lock_graph

Direction = Literal["in", "out"]
EVERY_EDGE = 1_000_000


class Sight(NamedTuple):
    """Which edges a read may see."""

    at: Mapping[str, int]  # the position on each timeline that it may see
    hidden: Sequence[str] = ()  # no edge leads to these ids, or comes from them as its `via`
    hidden_edges: Sequence[Sequence[str]] = ()  # type, source and target
    overlay: Overlay | None = None  # Neo4j knows nothing of it, so its edges are put into what a query returns

    def parameters(self) -> dict[str, object]:
        return {"at": self.at, "hidden": self.hidden, "hidden_edges": self.hidden_edges}

    def widened(self, fan_out: int) -> int:
        """How many stored edges to ask for, so that `fan_out` are left without those that the overlay removes."""
        return fan_out + (self.overlay.most_removed if self.overlay else 0)

    def changes(self, *group: str) -> bool:
        """Whether the overlay adds to or takes from the edges of a node, direction and type."""
        return bool(self.overlay and (group in self.overlay.added_groups or group in self.overlay.removed_groups))

    def overlaid(self, stored: "Group", direction: Direction, confidences: Sequence[str]) -> "Group":
        """A group with the overlay's edges added and removed."""
        key = stored.node, direction, stored.type
        if not self.overlay or not self.changes(*key):
            return stored

        def ends(edges: Iterable[Edge]) -> Counter[tuple[str, str]]:
            return Counter(
                (end, each.confidence)
                for each in edges
                if (end := each.target if direction == "out" else each.source) not in self.hidden
                if each.confidence in confidences and list(each[:3]) not in self.hidden_edges
            )

        added, removed = (ends(each.get(key, ())) for each in (self.overlay.added_groups, self.overlay.removed_groups))
        edges = (Counter((end, confidence) for end, confidence in stored.edges) - removed + added).elements()
        total = stored.total - removed.total() + added.total()
        return stored._replace(total=total, edges=sorted(edges, key=itemgetter(1, 0)))


class Group(NamedTuple):
    """The edges of one type at one node."""

    node: str
    type: str
    total: int
    edges: Sequence[tuple[str, str]]  # far end and confidence of the first `fan_out`, certain ones first, then by id


class Edges:
    def __init__(self, database: Database) -> None:
        self._database = database

    def intervals(
        self, sources: Collection[str], at: Mapping[str, int], overlay: Overlay | None = None
    ) -> list[Interval]:
        """Every edge from these nodes that had begun by then, oldest first."""
        stored = [Interval(*row) for row in whole_rows(self._database, "edges.intervals", at=at, sources=list(sources))]
        if not overlay:
            return stored
        timeline, position = overlay.step.timeline, overlay.step.number
        kept = [each for each in stored if each.to <= position or each.edge not in overlay.removed_edges]
        added = sorted(each for each in overlay.added_edges if each.source in sources)
        return kept + [
            Interval(x.source, x.type, x.target, x.confidence, timeline, position, OPEN, None) for x in added
        ]


def whole_rows(database: Database, query: str, **parameters: object) -> list[Any]:
    """Runs a query that reads edges and returns one row with `rows`, and makes sure that the result is consistent.

    Neo4j can show a reader part of a transaction, so an edge that moves between present and past could be seen twice or
    never. As in a seqlock, the counter `Present.turn` is odd while edges move. A query that may have overlapped a move
    runs again under the writers' lock.
    """
    found = database.query(_guarded(query), parameters)
    if found and found[0]["is_whole"]:
        return list(found[0]["rows"])

    def locked(tx: Transaction) -> list[Any]:
        lock_graph(tx)
        return list(tx.run(query, **parameters)[0]["rows"])

    return database.writing(locked)


@cache
def _guarded(query: str) -> str:
    return queries()["edges.guarded"].replace("RETURN [] AS rows", queries()[query].removeprefix("CYPHER 25") + "\n")
