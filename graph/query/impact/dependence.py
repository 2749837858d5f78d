"""The edges along which a change has impact."""

from collections.abc import Collection
from typing import NamedTuple

from graph.query.context import ReadContext
from graph.query.contracts.crossings import crossings
from graph.store.walks import Adjacency, Route

# Of two edges from one source, a walk names the one that comes first here.
_TYPES = ("CALLS", "EXTENDS", "USES", "IMPORTS")


class Inbound(NamedTuple):
    type: str
    source: str
    confidence: str
    by: str = ""  # between services or repos: the operation or the package


def dependence(context: ReadContext, budgets: Route) -> Adjacency:
    """For walks from code to what depends on it, also by way of the methods that it overrides."""
    route = budgets._replace(inward=_TYPES, with_dispatch=True)
    # A module whose top level only calls the change does not pass it on to all who import it.
    return context.adjacency(route._replace(first_hop_only=["IMPORTS"]))


class Dependants(NamedTuple):
    edges: dict[str, list[Inbound]]  # for each node that was asked about
    is_cut: bool


def dependants(context: ReadContext, adjacency: Adjacency, ids: Collection[str], *, hops: int = 1) -> Dependants:
    """As many edges of each type into each node as the fan-out allows, certain ones first."""
    adjacency.load(ids, hops=hops)
    edges: dict[str, list[Inbound]] = {node: [] for node in ids}
    is_cut = False
    for node, found in edges.items():
        for _, edge_type, total, sources in sorted(adjacency.groups(node, "in"), key=lambda x: _TYPES.index(x.type)):
            found += [Inbound(edge_type, source, confidence) for source, confidence in dict(sources).items()]
            is_cut |= total > len(sources)
    crossing = crossings(context).dependants
    for node in crossing.keys() & edges.keys():
        edges[node] += [Inbound(each.type, each.source, each.confidence, each.by) for each in crossing[node]]
    return Dependants(edges, is_cut)
