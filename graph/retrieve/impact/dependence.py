"""The edges that carry a change. A walk passes thousands and shows none, so they get no ids and no wire models."""

from collections.abc import Collection
from typing import NamedTuple

from graph.retrieve.across.crossings import crossings
from graph.retrieve.reading import Reading
from graph.store.edges import Hop
from graph.wire.reads import Direction

# Of two edges from one source, a walk names the one that comes first here.
_TYPES = ("CALLS", "EXTENDS", "USES", "IMPORTS")


class Inbound(NamedTuple):
    type: str
    source: str
    confidence: str
    by: str = ""  # between services or repos: the operation or the package


class Dependants(NamedTuple):
    edges: dict[str, list[Inbound]]  # for each node that was asked about
    is_cut: bool


def dependants(reading: Reading, ids: Collection[str], *, fan_out: int) -> Dependants:
    """At most `fan_out` edges of each type into each node, certain ones first."""
    (rows,) = reading.store.edges.groups(reading.sight, Hop(list(ids), _TYPES, "in", fan_out))
    edges: dict[str, list[Inbound]] = {node: [] for node in ids}
    for node, edge_type, _, sources in sorted(rows, key=lambda row: _TYPES.index(row[1])):
        edges[node] += [Inbound(edge_type, source, confidence) for source, confidence in dict(sources).items()]
    crossing = crossings(reading).dependants
    for node in crossing.keys() & edges.keys():
        edges[node] += [Inbound(each.type, each.source, each.confidence, each.by) for each in crossing[node]]
    return Dependants(edges, any(total > len(sources) for _, _, total, sources in rows))


def inheritance(reading: Reading, ids: Collection[str], direction: Direction) -> dict[str, list[str]]:
    """The direct bases (`out`) or subclasses (`in`) of these classes, and of all that they lead to."""
    found = reading.store.edges.closure(reading.sight, ids, "EXTENDS", direction)
    return {node: [] for nodes in (ids, *found.values()) for node in nodes} | found


def overridden(reading: Reading, ids: Collection[str]) -> dict[str, list[str]]:
    """The methods that these override directly, and so on upwards."""
    found = reading.store.edges.closure(reading.sight, ids, "OVERRIDES", "out")
    return {node: [] for nodes in (ids, *found.values()) for node in nodes} | found
