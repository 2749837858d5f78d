"""Keeps the plain nodes and edges in Neo4j (the "present") equal to what a default read sees.

After each write it updates the ids that the write touched. A background thread does so too, since a statement can begin
or expire with time alone, and a writer can die before it gets here.
"""

import logging
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from more_itertools import chunked

from graph.errors import LorebaseError
from graph.govern.record_facts import edges_of
from graph.model.access import SERVICE
from graph.model.ids import code_timeline, commit_id, incident_id, is_code_id, is_edge_id, repo_of
from graph.model.records import Material, Observation, Record, Statement, TicketLink, Tombstone, Tracked
from graph.query.context import ReadContext, Sources
from graph.query.contracts.crossings import crossings, visible
from graph.query.knowledge import TIMED
from graph.query.ticket_keys import links_of_ticket
from graph.query.tickets import closed_ways, reverted
from graph.snapshot.documents import Document
from graph.store import present
from graph.store.facts import OPEN, Content
from graph.store.leases import Lease, LeaseBusy
from graph.store.nodes import Node, code_node, record_node
from graph.store.present import EVERY_ID, DerivedEdge, EdgeFilter, Mark, Mover, PresentState
from graph.store.timelines import record_of
from graph.store.views import view_at

_IDS_PER_BATCH = 2000
_IDLE_SECONDS = 5
_RETRY_SECONDS = 60
_LONGEST_WAIT_SECONDS = 3600
# The groups of marks, besides one for each repo or project under its name.
_RETRACTED, _ACROSS = "#retracted", "#across"
_log = logging.getLogger(__name__)


class PresentKeeper:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._database = sources.store.database
        # Writers of one service queue here, and so do not poll for the lease.
        self._update_lock = threading.Lock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="present", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join(10)

    def follow(self, *, wait: float = _IDLE_SECONDS) -> bool:
        """Calls `settle` and logs any failure, since the write is committed already. The thread retries later.

        Returns False after an unexpected failure, which would probably recur.
        """
        try:
            self.settle(wait=wait)
        except LeaseBusy:
            _log.debug("another writer is updating the present")
        except LorebaseError as error:
            _log.warning("the plain nodes and edges are behind the ledger: %s", error)
        except Exception:
            _log.exception("the plain nodes and edges are behind the ledger")
            return False
        return True

    def follow_at_start(self) -> None:
        """Until a migration's rebuild is done, the plain nodes hold the past too. So this outwaits a dead writer."""
        if present.is_due(self._database):
            self.follow(wait=_LONGEST_WAIT_SECONDS if EVERY_ID in present.stored_state(self._database).pending else 0)

    def settle(self, *, wait: float = _LONGEST_WAIT_SECONDS) -> None:
        """Brings the present up to the newest revision."""
        if not present.is_due(self._database):
            return
        if not self._update_lock.acquire(timeout=wait):
            raise LeaseBusy("another writer is updating the present; try again when it is done")
        try:
            with Lease(self._database, "the present").held(wait=wait) as lease:
                self._update(lease, _Plan(self._sources, present.stored_state(self._database)))
        finally:
            self._update_lock.release()

    def wrong_nodes(self) -> list[str] | None:
        """The ids whose plain node is missing, changed or surplus. None while a full rebuild is pending."""
        plan = _Plan(self._sources, before := present.stored_state(self._database))
        if EVERY_ID in before.pending:
            return None
        wrong: set[str] = set()
        for ids in _batches(plan.every_id()):
            wrong |= present.differing(self._database, plan.nodes(ids))
        if wrong:
            wrong -= plan.ids | _Plan(self._sources, before).ids | plan.drafted()
        return sorted(wrong)

    def _update(self, lease: Lease, plan: "_Plan") -> None:
        mover = Mover(lease, plan.before, plan.edge_filter())
        mover.note(plan.marked)
        if plan.moved:
            mover.expect_moves()
        for ids in _batches(plan.every_id() if plan.is_whole else plan.ids):
            if self._stopping.is_set():
                raise LorebaseError("the service is stopping")
            mover.place(plan.nodes(ids))
        derived = plan.derived_edges()
        for ids in _batches(derived):
            mover.derive({each: derived[each] for each in ids})
        mover.finish(plan.after, due=plan.due())

    def _serve(self) -> None:
        pause = _IDLE_SECONDS
        while not self._stopping.wait(pause):
            pause = _IDLE_SECONDS if self.follow(wait=0) else _RETRY_SECONDS


class _Plan:
    """The ids to update to get from `before` to the newest revision, and the right node for each."""

    def __init__(self, sources: Sources, before: PresentState) -> None:
        self._store = store = sources.store
        self._context = context = ReadContext(
            sources, view_at(store, SERVICE, store.ledger.revision(), datetime.now(UTC))
        )
        self.before = before
        self.is_whole = EVERY_ID in before.pending
        steps = [step for step, _ in store.steps.heads(context.view.revision, with_retired=True)]
        heads = {step.timeline: step.number for step in steps}
        self.moved = [step for step in steps if before.heads.get(step.timeline) != step.number]
        changed = [] if self.is_whole else self._changed_records()
        marks = self._marks(changed)
        self.after = PresentState(context.view.revision, heads, {group: each for group, each in marks.items() if each})
        self._by_kind: defaultdict[str, list[Mark]] = defaultdict(list)
        for mark in (mark for each in marks.values() for mark in each):
            self._by_kind[mark[1]].append(mark)
        self._reverts = {mark[0]: mark[2] for mark in self._by_kind["reverted"]}
        self._hidden = set(context.hidden)
        self.marked = {mark[0] for group, each in marks.items() for mark in each ^ before.marks.get(group, frozenset())}
        self.ids = set() if self.is_whole else self._ids(changed)

    def every_id(self) -> set[str]:
        context = self._context
        corpora = [*map(context.code, context.view.steps), *context.knowledge.corpora.values()]
        return set(present.stored_ids(self._store.database)).union(*(each.documents for each in corpora))

    def drafted(self) -> set[str]:
        """The ids that were touched by Steps after the heads, including Steps that are still being written."""
        touched = self._store.versions.touched_code
        return {each for name, head in self.after.heads.items() for each in touched(name, after=head, until=OPEN - 1)}

    def nodes(self, ids: Iterable[str]) -> dict[str, Node | None]:
        """A repo without a head is left to the writer of its first Step."""
        headed = (each for each in ids if not is_code_id(each) or code_timeline(repo_of(each)) in self.after.heads)
        return {each: self._node(each) for each in headed}

    def edge_filter(self) -> EdgeFilter:
        vias = self._hidden | {mark[2] for mark in self._by_kind["via"]}
        return EdgeFilter(self.after.heads, vias, {(mark[2], mark[0], mark[3]) for mark in self._by_kind["edge"]})

    def derived_edges(self) -> dict[str, list[DerivedEdge]]:
        """The wanted derived edges, for each source node whose stored ones may differ."""
        edges: dict[str, list[DerivedEdge]] = {each: [] for each in {*self.marked, *self.before.pending}}
        for source, _, *edge in sorted(self._by_kind["derived"]):
            if self.is_whole or source in edges:
                edges.setdefault(source, []).append(edge)
        return {source: each for source, each in edges.items() if is_code_id(source)}

    def due(self) -> float | None:
        knowledge = self._context.knowledge
        timed = knowledge.under(TIMED, Statement)
        moments = [moment for each in timed for moment in (each.valid_from, each.expires, each.held_until)]
        moments += [each.valid_from for each in knowledge.live(Tombstone)]
        return min((each.timestamp() for each in moments if each and each > knowledge.moment), default=None)

    def _node(self, entity_id: str) -> Node | None:
        if (document := self._context.document(entity_id)) is None or entity_id in self._hidden:
            return None
        if not document.body:
            node = code_node(entity_id, _content_of(document))
            node.properties.update({"reverted_by": self._reverts[entity_id]} if entity_id in self._reverts else {})
            return node
        record, now = document.record, self._context.view.moment
        if not (record.holds_at(now) if isinstance(record, Statement) else record.is_live):
            return None
        grade = record.grade_at(now) if isinstance(record, Statement) else None
        return record_node(record, kind=document.kind, name=document.name, grade=grade)

    def _changed_records(self) -> list[Record]:
        """Each version of a record that began or ended since `before`."""
        after, versions = self.before.revision, self._store.versions
        timelines = (each for each in self._context.view.timelines if each.last > after)
        touched = (
            version for each in timelines for version in versions.touched(each.name, after=after, until=each.last)
        )
        return [record_of(version["body"]) for version in touched]

    def _ids(self, changed: list[Record]) -> set[str]:
        ids = {*self.marked, *self.before.pending}
        # Skip new source material, such as sections: it was written into the present, and a manual has thousands.
        versions = Counter(each.id for each in changed)
        doubtful = [
            each for each in changed if not (isinstance(each, Material) and each.is_live and versions[each.id] == 1)
        ]
        ids |= {source for _, source, _ in self._context.hidden_edges} if changed else set()
        for record in [*doubtful, *filter(None, map(self._context.knowledge.get, ids))]:
            ids |= {record.id, *(edge.source for edge in edges_of(record))}
        for step in self.moved:
            # A first Step is written into the present.
            after, until = sorted((self.before.heads.get(step.timeline, 1), step.number))
            ids |= (
                self._store.versions.touched_code(step.timeline, after=after, until=until) if after < until else set()
            )
        return ids

    def _marks(self, changed: list[Record]) -> dict[str, frozenset[Mark]]:
        """Only the groups that may have changed are worked out again."""
        context, marks = self._context, dict(self.before.marks)
        retracted: list[Mark] = [(each, "hidden") for each in context.hidden if not is_edge_id(each)]
        retracted += [(source, "edge", kind, target) for kind, source, target in context.hidden_edges]
        marks[_RETRACTED] = frozenset(retracted)
        affected = {mark[0] for mark in marks[_RETRACTED] ^ self.before.marks.get(_RETRACTED, frozenset())}
        repos = {repo_of(each) for each in {*affected, *self.before.pending} if is_code_id(each)}
        repos |= {step.repo for step in self.moved}
        if self.is_whole or repos or any(isinstance(each, Observation) for each in changed):
            found = visible(context, (edge for each in crossings(context).out_of.values() for edge in each))
            marks[_ACROSS] = frozenset((e.source, "derived", e.type, e.target, e.confidence, e.by) for e in found)
        if self.is_whole:
            repos |= {*context.view.steps, *(scope for each in context.view.timelines for scope in each.scopes)}
        for record in changed:
            # Of a ticket, marks depend only on whether it is live. All else reaches them through its links.
            if isinstance(record, Tracked) and not record.is_live:
                repos |= {*record.scopes, *(link.repo for link in context.knowledge.under(record.id, TicketLink))}
            elif isinstance(record, TicketLink):
                repos.add(record.repo)
        return marks | {repo: frozenset(_repo_marks(context, repo)) for repo in repos - {_RETRACTED, _ACROSS}}


def _repo_marks(context: ReadContext, repo: str) -> Iterator[Mark]:
    yield from ((via.partition("/")[0], "via", via) for via in closed_ways(context, [links_of_ticket(repo)]))
    if repo not in context.view.steps:
        return
    history = context.code(repo).history
    for sha, revert in reverted(context, repo).items():
        for each in history.present([commit_id(repo, sha), incident_id(repo, sha)]):
            yield each, "reverted", revert
            yield each, "derived", "REVERTED_BY", commit_id(repo, revert), "certain", ""
    for incident in history.incidents.values():
        if incident.past.by_ticket:
            yield incident.id, "by ticket", incident.past.sha
        yield from _moved_places(context, incident)


def _moved_places(context: ReadContext, incident: Document) -> Iterator[Mark]:
    """Marks that redirect an incident's edges from the ids that the code had at the fix to its current ids."""
    history, past = context.code(repo_of(incident.id)).history, incident.past
    if past.sha not in history.order:
        return
    places = [
        (kind, then, now, confidence)
        for kind, ids, confidence in (("FIXED_AT", past.touched, "certain"), ("CHECKED_BY", past.tests, "possible"))
        for then, now in zip(ids, history.follow_all(ids, past.sha), strict=True)
    ]
    places += [("CAUSED_AT", then, now, "possible") for then, now in history.causes_of(incident).items()]
    staying = {(kind, now) for kind, then, now, _ in places if then == now}
    for kind, then, now, confidence in places:
        if then != now:
            yield incident.id, "edge", kind, then
            if history.is_present(now) and (kind, now) not in staying:
                staying.add((kind, now))
                yield incident.id, "derived", kind, now, confidence, then


def _content_of(document: Document) -> Content:
    place = Content(kind=document.kind, name=document.name, path=document.path, qualname=document.qualname)
    place["sha"], place["time"] = document.past.sha, document.past.time
    return place


def _batches(ids: Iterable[str]) -> Iterator[list[str]]:
    return chunked(sorted(ids), _IDS_PER_BATCH)
