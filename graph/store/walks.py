"""Walks the graph in Neo4j: all hops, under all their budgets, in one query."""

import time
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from graph.store.database import Database
from graph.store.edges import EVERY_EDGE, Direction, Group, Sight, whole_rows
from graph.store.entities import PAST

_LONGEST_SECONDS = 300.0


class OutOfTime(Exception):
    """A walk needs more edges, and its time is used up."""


class Route(NamedTuple):
    """The edges that a walk takes, and its budgets."""

    outward: Sequence[str] = ()
    inward: Sequence[str] = ()
    confidences: Sequence[str] = ("certain", "possible")
    fan_out: int = EVERY_EDGE
    max_nodes: int = EVERY_EDGE
    seconds: float = _LONGEST_SECONDS
    uncut: Sequence[str] = ()  # types whose edges are all returned, though only `fan_out` are followed
    first_hop_only: Sequence[str] = ()  # types that are followed only from the start
    with_tests: bool = False  # a test case and the functions inside it are expanded together
    with_dispatch: bool = False  # so are a function, its test case, what it overrides, and a constructor's class


class Adjacency:
    """The edges that one read has walked, by node.

    Neo4j walks ahead from the nodes that are asked for, so the next hops are already here when the reader comes to
    them. It asks again only from a node that the query did not reach, such as one in another service.
    """

    def __init__(self, database: Database, sight: Sight, route: Route) -> None:
        self._database = database
        self._sight = sight
        self._route = route
        self._deadline = time.monotonic() + route.seconds
        self._groups: dict[str, dict[tuple[Direction, str], tuple[int, int, list[str]]]] = {}

    def __contains__(self, node: str) -> bool:
        return node in self._groups

    def group(self, node: str, direction: Direction, edge_type: str) -> Group:
        """`node` has been loaded."""
        route = self._route
        total, certain, ends = self._groups[node].get((direction, edge_type), (0, 0, ()))
        edges = [(end, "certain" if place < certain else "possible") for place, end in enumerate(ends)]
        group = Group(node, edge_type, total, edges)
        if not self._sight.overlay or edge_type not in self._types(direction):
            return group
        group = self._sight.overlaid(group, direction, route.confidences)
        return group if edge_type in route.uncut else group._replace(edges=group.edges[: route.fan_out])

    def groups(self, node: str, direction: Direction) -> list[Group]:
        """Those that have edges."""
        types = [each for way, each in self._groups[node] if way == direction]
        if overlay := self._sight.overlay:
            added = (each for each in self._types(direction) if (node, direction, each) in overlay.added_groups)
            types = list(dict.fromkeys([*types, *added]))
        return [group for each in types if (group := self.group(node, direction, each)).total]

    def _types(self, direction: Direction) -> Sequence[str]:
        return self._route.outward if direction == "out" else self._route.inward

    def hide(self, ids: Collection[str]) -> None:
        """Also hides these ids. The loaded edges may lead to them, so they are dropped."""
        if new := ids and set(ids).difference(self._sight.hidden):
            self._sight = self._sight._replace(hidden=[*self._sight.hidden, *new])
            self._groups = {}

    def load(self, ids: Iterable[str], *, hops: int = 1, probe: bool = False) -> None:
        """The edges of these nodes, and of those on the way for `hops` in all. `probe` adds a sample of one more."""
        if not (missing := [each for each in dict.fromkeys(ids) if each not in self._groups]):
            return
        if (seconds := self._deadline - time.monotonic()) < 0:
            raise OutOfTime
        route = self._route
        parameters = {
            **self._sight.parameters(),
            **route._replace(outward=_both_sides(route.outward), inward=_both_sides(route.inward))._asdict(),
            "fan_out": self._sight.widened(route.fan_out),
            "ids": missing,
            "known": list(self._groups),
            "hops": hops + probe,
            "probe": hops if probe else -1,
            "milliseconds": int(1000 * seconds),
        }
        expanded, groups, milliseconds_left = whole_rows(self._database, "walks.walk", q=parameters)
        # By the query's own clock, so that a cold server's planning does not use up the time.
        self._deadline = time.monotonic() + milliseconds_left / 1000
        self._groups |= {node: {} for node in expanded}
        for node, direction, edge_type, total, certain, ends in groups:
            self._groups[node][direction, edge_type] = total, certain, ends


def _both_sides(types: Sequence[str]) -> list[str]:
    return [*types, *(PAST + each for each in types)]
