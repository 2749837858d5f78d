"""Writing a Step: many transactions that no read sees, then a small one that publishes them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from operator import methodcaller
from typing import Any, NamedTuple

from more_itertools import chunked

from graph.overlapping import send_in_order
from graph.store.database import Database, KeyTaken, OutOfMemory, Transaction
from graph.store.fact_packs import Pack, bucket_of, links_in, packed, versions_in
from graph.store.facts import OPEN, Bundle, Content, Edge, Identity
from graph.store.leases import Lease
from graph.store.nodes import Node, code_node
from graph.store.seals import Sums, sealed, tally_key, tally_records
from graph.store.steps import Step
from graph.store.versions import Versions
from graph.store.writes import Elements, GraphWriter, create_nodes, lock_graph, opened_at

_OWNERS_PER_ROUND = 400
_ROWS_PER_BATCH = 10_000
_BATCHES_AHEAD = 32

# Makes the bundles of some owners. An owner that it leaves out states nothing any more.
BundleMaker = Callable[[Sequence[str]], Mapping[str, Bundle]]


class Batch(NamedTuple):
    """The rows of one transaction. `write` returns the nodes that it made, if they are to be remembered."""

    write: Callable[[Transaction, Sequence[Any]], Elements | None]
    rows: Sequence[Any]

    def split(self, size: int) -> Iterator["Batch"]:
        return (self._replace(rows=rows) for rows in chunked(self.rows, size))


class Draft:
    """The next Step of a repo, written under that repo's lease.

    Its edges are written as past edges, and move to the present when the head reaches the Step. Two kinds of Step write
    straight to the present: a repo's first, and one that `is_present`, which only adds facts about the head's commit.
    """

    def __init__(self, database: Database, lease: Lease, step: Step, *, is_present: bool = False) -> None:
        self._database = database
        self._lease = lease
        self._step = step
        self._is_present = is_present or step.number == 1
        self._place: dict[str, Any] = {"timeline": step.timeline, "position": step.number}
        self._declared: set[str] = set()
        # Only of a first Step, whose nodes nobody else can take away.
        self._elements: Elements = {}

    def begin(self) -> None:
        """Rolls back what an earlier holder left unpublished, and records this attempt."""
        record = methodcaller("run", "steps.begin", step={**asdict(self._step), "key": self._step.key})
        try:
            self._lease.writing(record)
        except KeyTaken:
            self._roll_back()
            self._lease.writing(record)

    def stored_bundles(self) -> dict[str, str]:
        """Each owner's `bundle` hash at the previous Step. Call it after `begin` and before `write`."""
        return dict(self._database.read("writes.bundles", timeline=self._step.timeline, open=OPEN)[0]["bundles"])

    @contextmanager
    def declaring(self, entities: Iterable[tuple[Identity, Content]]) -> Iterator[None]:
        """Writes the nodes of a first Step while the block runs, when Neo4j would otherwise be idle."""
        with ThreadPoolExecutor(1, thread_name_prefix="draft") as writer:
            written = writer.submit(self._run_all, self._new_nodes(entities))
            yield
            written.result()

    def write(
        self, owners: Sequence[str], *, known: Mapping[str, str], make: BundleMaker, meanwhile: Callable[[], object]
    ) -> None:
        """Replaces the facts of `owners`. `known` holds those that have facts already.

        `meanwhile` is called once every bundle is made, while Neo4j is still writing the last of them.
        """

        def batches() -> Iterator[Batch]:
            yield from self._batches(owners, known, make)
            meanwhile()

        send_in_order(self._run_all, batches(), ahead=_BATCHES_AHEAD)

    def publish(self, tx: Transaction, revision: int) -> None:
        self._lease.fence(tx)
        tx.run("steps.publish", repo=self._step.repo, key=self._step.key, revision=revision)
        tally_records(tx, revision, "Step", [{**asdict(self._step), "key": self._step.key, "revision": revision}])

    def _batches(self, owners: Sequence[str], known: Mapping[str, str], make: BundleMaker) -> Iterator[Batch]:
        closed: list[Edge] = []
        ready: list[Edge] = []
        waiting: list[Edge] = []  # for an end that a later round may make
        for some in chunked(owners, _OWNERS_PER_ROUND):
            stored, wanted = self._stored([owner for owner in some if owner in known]), make(some)
            yield Batch(self._replace_packs, [(stored.get(each), self._pack(each, stored, wanted)) for each in some])
            if self._is_present:
                yield self._new_nodes(entity for bundle in wanted.values() for entity in bundle.versions.items())
            for owner in some:
                old = links_in(stored[owner]) if owner in stored else set()
                new = wanted[owner].edges if owner in wanted else set()
                closed += old - new
                for edge in new - old:
                    is_ready = not self._is_present or (edge.source in self._declared and edge.target in self._declared)
                    (ready if is_ready else waiting).append(edge)
            if len(ready) >= _ROWS_PER_BATCH:
                yield Batch(self._open_edges, ready)
                ready = []
        yield Batch(self._close_edges, closed)
        yield Batch(self._open_edges, ready + waiting)

    def _stored(self, owners: list[str]) -> dict[str, Pack]:
        asked = [[bucket_of(owner), owner] for owner in owners]
        packs = self._database.read("writes.open_packs", owners=asked, open=OPEN)[0]["packs"] if owners else []
        return {pack["owner"]: pack for pack in packs}

    def _pack(self, owner: str, stored: Mapping[str, Pack], wanted: Mapping[str, Bundle]) -> Pack | None:
        """A version whose content is as it was keeps the Step at which it began."""
        if owner not in wanted:
            return None
        before = {each["id"]: each for each in versions_in(stored[owner])} if owner in stored else {}
        versions = []
        for identity, content in wanted[owner].versions.items():
            version = {"terms": {}, **content, "id": identity.id, "frm": self._step.number}
            old = before.get(identity.id)
            versions.append(old if old and old == version | {"frm": old["frm"]} else version)
        pack = packed(owner, versions, wanted[owner].edges, timeline=self._step.timeline, frm=self._step.number)
        return sealed("FactPack", pack)

    def _new_nodes(self, entities: Iterable[tuple[Identity, Content]]) -> Batch:
        new = {each.id: code_node(each.id, content) for each, content in entities if each.id not in self._declared}
        self._declared.update(new)
        return Batch(self._add_nodes, list(new.values()))

    def _add_nodes(self, tx: Transaction, nodes: Sequence[Node]) -> Elements | None:
        graph = GraphWriter(tx)
        if self._step.number == 1:
            return graph.create_nodes(nodes)
        there, _ = graph.find([node.properties["id"] for node in nodes])
        graph.create_nodes(node for node in nodes if node.properties["id"] not in there)
        return None

    def _replace_packs(self, tx: Transaction, pairs: Sequence[tuple[Pack | None, Pack | None]]) -> None:
        old, new = ([pair[side] for pair in pairs if pair[side]] for side in (0, 1))
        sums = Sums()
        for pack in filter(None, old):
            sums.count(self._step.timeline, self._step.number, "closed_packs", [pack["owner"]])
        for pack in filter(None, new):
            sums.count(self._step.timeline, self._step.number, "opened_packs", [pack["owner"]])
        if old:
            tx.run("writes.close_packs", keys=[pack["key"] for pack in filter(None, old)], position=self._step.number)
        create_nodes(tx, (["FactPack"], new))
        sums.add_to_tallies(tx)

    def _open_edges(self, tx: Transaction, edges: Sequence[Edge]) -> None:
        GraphWriter(tx).add_edges(opened_at(edges, **self._place), are_present=self._is_present, known=self._elements)

    def _close_edges(self, tx: Transaction, edges: Sequence[Edge]) -> None:
        GraphWriter(tx).close_edges(edges, **self._place)

    def _run_all(self, whole: Batch) -> None:
        for batch in whole.split(2 * _ROWS_PER_BATCH if whole.write == self._open_edges else _ROWS_PER_BATCH):
            self._run(batch)

    def _run(self, batch: Batch) -> None:
        try:
            created = self._lease.writing(lambda tx: batch.write(tx, batch.rows))
            self._elements.update(created or {})
        except OutOfMemory:
            if len(batch.rows) == 1:
                raise
            for half in batch.split((len(batch.rows) + 1) // 2):
                self._run(half)

    def _roll_back(self) -> None:
        timeline, number = self._step.timeline, self._step.number
        if number > 1:
            # Some of these may have been given a plain node.
            ids = Versions(self._database).touched_code(timeline, after=number - 1, until=number)
            self._lease.writing(lambda tx: tx.run("present.add_pending", ids=sorted(ids)))
        for query in ("undo_edges", "undo_opened_packs", "undo_closed_packs", "undo_nodes"):
            while self._undo_some(f"steps.{query}") == _ROWS_PER_BATCH:
                pass
        # The Step's own record goes last: while it stands, the next holder knows that there is more to undo.
        self._lease.writing(lambda tx: tx.run("steps.undo_step", key=self._step.key, tally=tally_key(timeline, number)))

    def _undo_some(self, query: str) -> int:
        def undo(tx: Transaction) -> int:
            lock_graph(tx)
            prefixes = [self._step.repo + each for each in ":@"]
            return int(tx.run(query, prefixes=prefixes, open=OPEN, limit=_ROWS_PER_BATCH, **self._place)[0]["count"])

        return self._lease.writing(undo)
