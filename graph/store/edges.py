"""Reads the edges that hold at a read's positions."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple

from cypher.catalog import queries
from graph.store.database import Database, Transaction
from graph.store.entities import PAST
from graph.store.facts import Interval
from graph.store.writes import lock_graph

Direction = Literal["in", "out"]
EVERY_EDGE = 1_000_000


class Sight(NamedTuple):
    """Which edges a read may see."""

    at: Mapping[str, int]  # the position on each timeline that it may see
    hidden: Sequence[str] = ()  # no edge leads to these ids, or comes from them as its `via`
    hidden_edges: Sequence[Sequence[str]] = ()  # type, source and target


class Hop(NamedTuple):
    ids: Sequence[str]
    types: Sequence[str]
    direction: Direction
    fan_out: int
    confidences: Sequence[str] = ("certain", "possible")


class Group(NamedTuple):
    """The edges of one type at one node."""

    node: str
    type: str
    total: int
    edges: Sequence[tuple[str, str]]  # far end and confidence of the first `fan_out`, certain ones first, then by id


class Edges:
    def __init__(self, database: Database) -> None:
        self._database = database

    def groups(self, sight: Sight, *hops: Hop) -> list[list[Group]]:
        """The groups of each hop, all from one query."""
        found: list[list[Group]] = [[] for _ in hops]
        asked = [
            hop._asdict() | {"ids": list(hop.ids), "place": place, "past_types": [PAST + each for each in hop.types]}
            for place, hop in enumerate(hops)
            if hop.ids and hop.types
        ]
        for place, *group in self._rows("edges.groups", sight, hops=asked) if asked else ():
            found[place].append(Group(*group))
        return found

    def intervals(self, sources: Collection[str], at: Mapping[str, int]) -> list[Interval]:
        """Every edge from these nodes that had begun by then, oldest first."""
        return [Interval(*row) for row in self._rows("edges.intervals", Sight(at), sources=list(sources))]

    def _rows(self, query: str, sight: Sight, **parameters: object) -> list[Any]:
        return whole_rows(self._database, query, **sight._asdict(), **parameters)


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
