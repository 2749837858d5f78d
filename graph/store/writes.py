"""The statements that write a Difference at one position of a timeline."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from graph.errors import BadInput, LorebaseError
from graph.ids import digest
from graph.store.database import Transaction
from graph.store.entities import edge_types, entity_labels
from graph.store.facts import OPEN, Content, Difference, Edge, Identity, position_key, timeline_key
from graph.store.seals import Kind, seal_of, tally


@dataclass(frozen=True)
class Batch:
    query: str
    rows: list[Any]
    parameters: dict[str, Any]
    # Turns the rows into the query's parameters. It runs late, since a batch may still be split.
    pack: Callable[[list[Any]], dict[str, Any]] = lambda rows: {"rows": rows}
    fallback: str | None = None  # the query to run instead if a key is taken
    kind: Kind | None = None  # what the position's tally counts the rows as

    def run(self, tx: Transaction) -> None:
        found = tx.run(self.query, **self.pack(self.rows), **self.parameters)
        if self.kind is None:
            return
        if self.kind.startswith("closed"):
            items = found[0]["closed"]
        elif found[0]["count"] != len(self.rows):
            raise LorebaseError("an edge or a version lacks its entity; nothing was published. Run: lorebase verify")
        else:
            items = self.rows if self.kind == "opened_edges" else ([row["id"]] for row in self.rows)
        tally(tx, self.kind, items, timeline=self.parameters["timeline"], position=self.parameters["position"])

    def split(self, size: int) -> Iterator["Batch"]:
        return (replace(self, rows=self.rows[start : start + size]) for start in range(0, len(self.rows), size))


@dataclass(frozen=True)
class Writes:
    scope: str
    timeline: str
    position: int
    verbs: Collection[str] = ()  # the edge types that the ontology adds

    def of_entities(self, entities: Iterable[Identity], *, are_new: bool = False) -> Iterator[Batch]:
        """Batches that take their entities to be new raise KeyTaken if one is not."""
        by_label = defaultdict(list)
        shared = {"scope": self.scope, "timeline": self.timeline, "born": self.position}
        for label, entity_id, name, owner in sorted(entities):
            seal = seal_of(["Entity", label], {"id": entity_id, "name": name, "owner": owner, **shared})
            by_label[label].append([entity_id, name, owner, seal])
        for label, rows in by_label.items():
            if label not in entity_labels():
                raise BadInput(f"the ontology has no kind of node called {label}")
            batch = self._batch("facts.add_entities", rows, label=label, scope=self.scope)
            yield replace(batch, query="facts.create_entities", fallback=batch.query) if are_new else batch

    def of_nodes(self, difference: Difference) -> Iterator[Batch]:
        yield from self.of_entities(difference.entities)
        closing = self._batch(
            "facts.close_versions", difference.closed_versions, position_key=position_key(self.position)
        )
        yield replace(closing, kind="closed_versions")
        interval = {
            "timeline": self.timeline,
            "frm": self.position,
            "to": OPEN,
            "timeline_key": timeline_key(self.timeline),
            "frm_key": position_key(self.position),
            "to_key": position_key(OPEN),
        }
        versions = [
            version_row(entity_id, content) | {"digest": key} for entity_id, key, content in difference.opened_versions
        ]
        for row in versions:
            row["seal"] = seal_of(["Version"], row | interval)
        yield replace(self._batch("facts.open_versions", versions, interval=interval), kind="opened_versions")

    def of_edges(self, *, closed: Iterable[Edge], opened: Iterable[Edge]) -> Iterator[Batch]:
        """These follow all nodes, since an edge needs both its ends."""
        parts: list[tuple[str, Kind, list[Edge]]] = [
            ("facts.close_edges", "closed_edges", list(closed)),
            ("facts.open_edges", "opened_edges", list(opened)),
        ]
        for query, kind, edges in parts:
            if unknown := {edge.type for edge in edges}.difference(edge_types(), self.verbs):
                raise BadInput(f"the ontology has no kind of edge called {min(unknown)}")
            if edges:
                yield replace(self._batch(query, edges), pack=_with_shared_ends, kind=kind)

    def _batch(self, query: str, rows: list[Any], **more: object) -> Batch:
        return Batch(query, rows, {"timeline": self.timeline, "position": self.position, "open": OPEN, **more})


def version_row(entity_id: str, content: Content) -> dict[str, object]:
    row: dict[str, object] = {**content, "id": entity_id}
    if "terms" in content:
        row["terms"] = "".join([f"{term} " * count for term, count in content["terms"].items()])
    if "summary" in content:
        row["summary_key"] = digest(content["summary"])
    return row


def _with_shared_ends(edges: list[Edge]) -> dict[str, Any]:
    """Rows name their ends by place in `ids`. Neighbouring edges share most ends, which are then looked up once."""
    places: dict[str, int] = {}
    rows = [
        [kind, places.setdefault(source, len(places)), places.setdefault(target, len(places)), confidence, via]
        for kind, source, target, confidence, via in edges
    ]
    return {"ids": list(places), "rows": rows}
