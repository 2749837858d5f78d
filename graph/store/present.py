"""Moves nodes and edges between the present and the past. `govern.present` decides what belongs where.

Reads find an edge on either side, so no answer depends on how far this has come.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from graph.model.ids import is_code_id
from graph.store.database import Database, OutOfMemory, Transaction
from graph.store.fact_packs import decode, encode
from graph.store.facts import OPEN, Interval
from graph.store.leases import Lease
from graph.store.nodes import Node
from graph.store.writes import GraphWriter, ends_of, lock_graph

EVERY_ID = "*"
# A fact about the present that no version or interval stores, such as a revert: an id, a kind of mark, and details.
Mark = tuple[str, ...]
DerivedEdge = Sequence[str]  # type, target, confidence, and what it goes by


class PresentState(NamedTuple):
    """The revision, heads and marks that the plain nodes and edges currently reflect."""

    revision: int
    heads: Mapping[str, int]  # by timeline
    marks: Mapping[str, frozenset[Mark]]  # in groups that are worked out apart
    pending: Sequence[str] = ()


@dataclass(frozen=True)
class EdgeFilter:
    """Which edges hold now, provided that both their ends are present."""

    heads: Mapping[str, int]
    closed_vias: Collection[str]
    hidden_edges: Collection[tuple[str, str, str]]  # type, source and target

    def allows(self, edge: Interval) -> bool:
        return edge.via not in self.closed_vias and (edge.type, edge.source, edge.target) not in self.hidden_edges


class _Found(NamedTuple):
    is_plain: bool
    holds: bool
    edge: Interval


def is_due(database: Database) -> bool:
    return any(due for (due,) in database.latest("present.is_due"))


def stored_state(database: Database) -> PresentState:
    revision, pending, encoded = database.write_idempotent("present.state")[0]
    heads, marks = decode(encoded) if encoded else ({}, {})
    return PresentState(revision, heads, {group: frozenset(map(tuple, each)) for group, each in marks.items()}, pending)


def stored_ids(database: Database) -> list[str]:
    return list(database.read("present.all_ids")[0]["ids"])


def differing(database: Database, wanted: Mapping[str, Node | None]) -> set[str]:
    """The ids whose plain node is not as wanted."""
    return _differing(database.read("present.nodes", ids=list(wanted))[0]["rows"], wanted)[0]


class Mover:
    """One update of the present, under its lease. Each transaction leaves its own ids consistent."""

    def __init__(self, lease: Lease, before: PresentState, edge_filter: EdgeFilter) -> None:
        self._lease = lease
        self._before = before
        self._filter = edge_filter
        self._noted = [len(before.pending)] * 2  # where its own ids begin and end among the pending ones
        self._is_moving = False

    def note(self, ids: Collection[str]) -> None:
        """Stores these ids as pending, for the next update in case this one is interrupted. Call it once."""
        if new := sorted(set(ids).difference(self._before.pending)):
            end = self._lease.writing(lambda tx: tx.run("present.add_pending", ids=new))[0]["end"]
            self._noted = [end - len(new), end]

    def expect_moves(self) -> None:
        """Tells readers, in a transaction before the first that moves anything: see `edges.whole_rows`."""
        if not self._is_moving:
            self._lease.writing(lambda tx: tx.run("present.begin_moves"))
            self._is_moving = True

    def place(self, wanted: Mapping[str, Node | None]) -> None:
        """Gives each id its plain node or none, and puts its edges on their side."""
        try:
            while not self._lease.writing(partial(self._place, wanted=wanted)):
                self.expect_moves()
        except OutOfMemory:
            if len(wanted) == 1:
                raise
            items = list(wanted.items())
            self.place(dict(items[: len(items) // 2]))
            self.place(dict(items[len(items) // 2 :]))

    def derive(self, edges: Mapping[str, Sequence[DerivedEdge]]) -> None:
        """Replaces the derived edges of each source. Call it after `place`, since both ends must exist."""

        def write(tx: Transaction) -> None:
            lock_graph(tx)
            tx.run("present.derive", rows=list(edges.items()))

        self._lease.writing(write)

    def finish(self, now: PresentState, *, due: float | None) -> None:
        is_same = (now.heads, now.marks) == (self._before.heads, self._before.marks)
        encoded = None if is_same else encode([now.heads, {group: sorted(each) for group, each in now.marks.items()}])
        state = {"revision": now.revision, "due": due, "drawn": encoded}
        self._lease.writing(
            lambda tx: tx.run("present.finish", done=len(self._before.pending), noted=self._noted, **state)
        )

    def _place(self, tx: Transaction, *, wanted: Mapping[str, Node | None]) -> bool:
        """False, with nothing written, if it would move something before readers were told."""
        graph = GraphWriter(tx)
        wrong, there = _differing(tx.run("present.nodes", ids=list(wanted))[0]["rows"], wanted)
        left, arrived = {each for each in wrong if wanted[each] is None}, wrong - there
        found = self._around(tx, wanted.keys(), "out") | self._around(tx, left | arrived, "in")
        holding = {key for key, each in found.items() if each.holds and self._filter.allows(each.edge)}
        to_past = {
            key: edge
            for key, (is_plain, _, edge) in found.items()
            if is_plain and (key not in holding or edge.source in left or edge.target in left)
        }
        candidates = {key: found[key].edge for key in holding if not found[key].is_plain}
        nodes, twins = graph.find(ends_of([*to_past.values(), *candidates.values()]))
        present = (nodes.keys() | arrived) - left
        to_plain = {key: edge for key, edge in candidates.items() if {edge.source, edge.target} <= present}
        if (moves := bool(left or to_past or to_plain)) and graph.turn % 2 == 0:
            return False
        shown = {each: node for each in wrong if (node := wanted[each])}
        graph.set_nodes([node for each, node in shown.items() if each not in arrived])
        nodes |= graph.create_nodes(shown[each] for each in sorted(arrived))
        if moves:
            graph.create_edges(plain=list(to_plain.values()), past=list(to_past.values()), nodes=nodes, twins=twins)
            emptied = ends_of(list(to_plain.values()))
            tx.run("present.remove", edges=[*to_past, *to_plain], left=list(left), twins=list(emptied))
        if records := [each for each in wanted if not is_code_id(each)]:
            tx.run("present.rename_twins", ids=records)
        return True

    def _around(self, tx: Transaction, ids: Collection[str], direction: str) -> dict[str, _Found]:
        """By element id."""
        rows = (
            tx.run("present.around", ids=list(ids), direction=direction, heads=self._filter.heads, open=OPEN)[0]["rows"]
            if ids
            else []
        )
        return {key: _Found(is_plain, holds, Interval(*edge)) for key, is_plain, holds, *edge in rows}


def _differing(
    rows: Iterable[tuple[str, list[str], object]], wanted: Mapping[str, Node | None]
) -> tuple[set[str], set[str]]:
    stored = {entity_id: (set(labels), properties) for entity_id, labels, properties in rows}
    wrong = {
        entity_id
        for entity_id, node in wanted.items()
        if stored.get(entity_id) != (node and ({"Entity", node.label}, node.properties))
    }
    return wrong, set(stored)
