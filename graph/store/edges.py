"""Reads the edges that hold at a read's positions."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from graph.store.database import Database

Direction = Literal["in", "out"]
EVERY_EDGE = 1_000_000


class Sight(NamedTuple):
    """What a walk may take."""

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


class Interval(NamedTuple):
    source: str
    type: str
    target: str
    confidence: str
    timeline: str
    frm: int
    to: int
    via: str | None


class Edges:
    def __init__(self, database: Database) -> None:
        self._database = database

    def groups(self, sight: Sight, *hops: Hop) -> list[list[Group]]:
        """For each hop, its groups. All take one query."""
        found: list[list[Group]] = [[] for _ in hops]
        asked = [
            hop._asdict() | {"ids": list(hop.ids), "place": place}
            for place, hop in enumerate(hops)
            if hop.ids and hop.types
        ]
        for place, *group in self._rows("edges.groups", sight, hops=asked) if asked else ():
            found[place].append(Group(*group))
        return found

    def closure(self, sight: Sight, ids: Collection[str], edge_type: str, direction: Direction) -> dict[str, list[str]]:
        """The far ends of these nodes, and of all that they lead to: certain ones first, then by id."""
        return dict(self._rows(f"edges.closure_{direction}", sight, ids=list(ids), type=edge_type)) if ids else {}

    def intervals(self, sources: Collection[str], at: Mapping[str, int]) -> list[Interval]:
        """Every edge from these nodes that had begun by then, oldest first."""
        return [Interval(*row) for row in self._rows("edges.intervals", Sight(at), sources=list(sources))]

    def _rows(self, query: str, sight: Sight, **parameters: object) -> list[Any]:
        return list(self._database.read(query, **sight._asdict(), **parameters)[0]["rows"])
