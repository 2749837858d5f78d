"""Writes nodes, edges and the versions of records."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from graph.errors import BadInput, LorebaseError, Unavailable
from graph.model.ids import is_code_id
from graph.model.records import Record
from graph.store.database import Transaction
from graph.store.entities import PAST, edge_types, entity_labels
from graph.store.facts import OPEN, Content, Edge, Interval
from graph.store.nodes import Node, past_code_node, record_node, version_row
from graph.store.seals import Sums, sealed

# By an entity's id, the element id of its node in Neo4j.
Elements = dict[str, str]


def lock_graph(tx: Transaction) -> int:
    """Keeps other writers of nodes and edges out until `tx` ends. Returns `Present.turn`."""
    if not (found := tx.run("writes.lock")):
        raise Unavailable("the database has lost its Present node; import an export into a new store")
    return int(found[0]["turn"])


def create_nodes(tx: Transaction, *groups: tuple[Sequence[str], Sequence[Any]]) -> list[str]:
    """Each group is some labels, and the properties of each node that gets them. Returns the element ids in order."""
    filled = [[list(labels), rows] for labels, rows in groups if rows]
    return list(tx.run("writes.create_nodes", groups=filled)[0]["nodes"]) if filled else []


class GraphWriter:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self.turn = lock_graph(tx)

    def create_nodes(self, nodes: Iterable[Node], *, side: str = "Entity") -> Elements:
        """Raises KeyTaken if one is there already."""
        by_label = defaultdict(list)
        for label, properties in nodes:
            by_label[label].append(properties)
        groups = [([side, label], rows) for label, rows in by_label.items()]
        ids = (row["id"] for rows in by_label.values() for row in rows)
        return dict(zip(ids, create_nodes(self._tx, *groups), strict=True))

    def set_nodes(self, nodes: Sequence[Node]) -> None:
        if unknown := {node.label for node in nodes} - entity_labels():
            raise BadInput(f"the ontology has no kind of node called {min(unknown)}")
        if nodes:
            self._tx.run("writes.set_nodes", rows=list(map(list, nodes)))

    def find(self, ids: Collection[str]) -> tuple[Elements, Elements]:
        """The plain nodes and the Past twins that these ids have."""
        rows = self._tx.run("writes.find_nodes", ids=list(ids))[0]["rows"] if ids else []
        plain = {entity_id: element for entity_id, is_plain, element in rows if is_plain}
        return plain, {entity_id: element for entity_id, is_plain, element in rows if not is_plain}

    def add_edges(self, edges: Sequence[Interval], *, are_present: bool, known: Mapping[str, str] = {}) -> None:
        """Writes plain edges if `are_present` and both ends are present, else past ones. `known` saves lookups."""
        ends = ends_of(edges)
        plain = {each: known[each] for each in ends if each in known}
        plain |= self.find(ends - plain.keys())[0] if are_present else {}
        if are_present and len(plain) == len(ends):
            return self.create_edges(plain=edges, past=(), nodes=plain, twins={})
        now: list[Interval] = []
        past: list[Interval] = []
        for edge in edges:
            (now if are_present and edge.source in plain and edge.target in plain else past).append(edge)
        return self.create_edges(plain=now, past=past, nodes=plain, twins=self.find(ends_of(past))[1])

    def create_edges(
        self, *, plain: Sequence[Interval], past: Sequence[Interval], nodes: Elements, twins: Elements
    ) -> None:
        """`twins` has those that exist. The others are made."""
        twins = twins | self._create_twins(ends_of(past) - twins.keys())
        places: dict[str, int] = {}
        runs: defaultdict[tuple[Any, ...], list[int]] = defaultdict(list)
        for prefix, edges, elements in (("", plain, nodes), (PAST, past, twins)):
            for source, kind, target, confidence, timeline, frm, to, via in edges:
                run = runs[prefix + kind, confidence, timeline, frm, to, via]
                run.append(places.setdefault(elements[source], len(places)))
                run.append(places.setdefault(elements[target], len(places)))
        if runs:
            self._tx.run("writes.create_edges", nodes=list(places), runs=[[*run, ends] for run, ends in runs.items()])

    def close_edges(self, edges: Iterable[Edge], *, timeline: str, position: int) -> list[list[str]]:
        """Returns the fields of those that were open."""
        by_source: defaultdict[str, dict[str, bool]] = defaultdict(dict)
        for edge in edges:
            by_source[edge.source][f"{edge.type} {edge.via or ''} {edge.target}"] = True
        if not by_source:
            return []
        place = {"timeline": timeline, "position": position, "open": OPEN}
        return list(self._tx.run("writes.close_edges", rows=list(by_source.items()), **place)[0]["closed"])

    def _create_twins(self, ids: set[str]) -> Elements:
        twins = self.create_nodes((past_code_node(each) for each in sorted(ids) if is_code_id(each)), side="Past")
        if records := sorted(ids - twins.keys()):
            twins.update(self._tx.run("writes.create_past_records", ids=records)[0]["rows"])
        if len(twins) != len(ids):
            raise LorebaseError(
                f"an edge leads to {min(ids - twins.keys())}, which is not stored. Run: lorebase verify"
            )
        return twins


def ends_of(edges: Sequence[Interval]) -> set[str]:
    return {edge.source for edge in edges} | {edge.target for edge in edges}


def opened_at(edges: Collection[Edge], *, timeline: str, position: int, verbs: Collection[str] = ()) -> list[Interval]:
    """`verbs` are the types that the ontology adds."""
    if unknown := {edge.type for edge in edges}.difference(edge_types(), verbs):
        raise BadInput(f"the ontology has no kind of edge called {min(unknown)}")
    return [
        Interval(source, kind, target, confidence, timeline, position, OPEN, via)
        for kind, source, target, confidence, via in edges
    ]


@dataclass
class Difference:
    """What one revision changes on one timeline of knowledge."""

    opened_versions: list[tuple[Record, Content]] = field(default_factory=list)
    closed_versions: list[str] = field(default_factory=list)
    opened_edges: list[Edge] = field(default_factory=list)
    closed_edges: list[Edge] = field(default_factory=list)


def write_records(tx: Transaction, changes: Mapping[str, Difference], *, revision: int, verbs: Collection[str]) -> None:
    """What is live goes straight into the present. `govern.present` takes out what should not be there."""
    graph, sums = GraphWriter(tx), Sums()
    versions: list[dict[str, Any]] = []
    nodes: list[Node] = []
    edges: list[Interval] = []
    for timeline, each in changes.items():
        place: dict[str, Any] = {"timeline": timeline, "position": revision}
        if each.closed_versions:
            for item in tx.run("writes.close_versions", ids=each.closed_versions, open=OPEN, **place)[0]["closed"]:
                sums.count(timeline, revision, "closed_versions", item)
        for item in graph.close_edges(each.closed_edges, **place):
            sums.count(timeline, revision, "closed_edges", item)
        for record, content in each.opened_versions:
            sums.count(timeline, revision, "opened_versions", [record.id])
            versions.append(sealed("Version", version_row(record, content, timeline=timeline, frm=revision, to=OPEN)))
            if record.is_live:
                nodes.append(
                    record_node(record, kind=content["kind"], name=content["name"], grade=content.get("grade"))
                )
        for edge in each.opened_edges:
            sums.count(timeline, revision, "opened_edges", edge)
        edges += opened_at(each.opened_edges, verbs=verbs, **place)
    create_nodes(tx, (["Version"], versions))
    graph.set_nodes(nodes)
    graph.add_edges(edges, are_present=True)
    sums.add_to_tallies(tx)
