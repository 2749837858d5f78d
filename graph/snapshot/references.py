"""Who refers to each file and symbol at one position, and what each class and method inherits from."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from graph.store.edges import Direction
from graph.store.facts import Edge

End = tuple[str, str]  # an edge's confidence, and its far end
_Groups = Mapping[tuple[Direction, str], Mapping[str, Sequence[End]]]
_INWARD = frozenset(["CALLS", "EXTENDS", "USES", "IMPORTS"])
_OUTWARD = frozenset(["EXTENDS", "OVERRIDES"])


class References:
    """Never changed once made."""

    def __init__(self, position: int = 0, groups: _Groups | None = None) -> None:
        self.position = position
        self._groups = groups or {}

    def ends(self, node: str, direction: Direction, edge_type: str) -> Sequence[End]:
        """Certain ones first, and then by id."""
        groups = self._groups.get((direction, edge_type))
        return groups.get(node, ()) if groups else ()

    def moved(self, position: int, *, removed: Iterable[Edge], added: Iterable[Edge]) -> "References":
        """An edge may be among both, and then it stays."""
        gone, new, groups = _grouped(removed), _grouped(added), dict(self._groups)
        for kind in gone.keys() | new.keys():
            groups[kind] = by_node = dict(groups.get(kind, {}))
            for node in gone[kind].keys() | new[kind].keys():
                kept = set(by_node.pop(node, ())).difference(gone[kind].get(node, ()))
                if ends := kept.union(new[kind].get(node, ())):
                    by_node[node] = tuple(sorted(ends))
        return References(position, groups)


def _grouped(edges: Iterable[Edge]) -> defaultdict[tuple[Direction, str], defaultdict[str, list[End]]]:
    @cache  # so that the edges from one symbol share a tuple
    def end(confidence: str, node: str) -> End:
        return sys.intern(confidence), sys.intern(node)

    groups: defaultdict[tuple[Direction, str], defaultdict[str, list[End]]] = defaultdict(lambda: defaultdict(list))
    for edge_type, source, target, confidence, _ in edges:
        if edge_type in _INWARD:
            groups["in", edge_type][target].append(end(confidence, source))
        if edge_type in _OUTWARD:
            groups["out", edge_type][source].append(end(confidence, target))
    return groups
