"""Saves a write's changes as versions and edges, on the timelines of their scopes."""

from collections import defaultdict

from graph.govern.changes import Changes
from graph.govern.record_facts import content_of, edges_of
from graph.model.records import Material, Record, Statement, Tracked
from graph.store.database import Transaction
from graph.store.timelines import knowledge_timeline
from graph.store.writes import Difference, write_records


class PendingWrite:
    """The rows to write. Building it touches no database, so it needs no lock."""

    def __init__(self, changes: Changes) -> None:
        self._differences: defaultdict[tuple[str, ...], Difference] = defaultdict(Difference)
        self._summarised: set[tuple[str, ...]] = set()
        self._verbs = {*changes.ontology().verbs, *changes.base.ontology().verbs}
        for before, after in changes.altered():
            self._add(before, after, changes.keys[after.id])

    def __bool__(self) -> bool:
        return bool(self._differences)

    def save(self, tx: Transaction, revision: int) -> list[str]:
        """Writes the changes at `revision`, and returns the timelines that need new vectors."""
        by_timeline = {knowledge_timeline(scopes): each for scopes, each in self._differences.items()}
        write_records(tx, by_timeline, revision=revision, verbs=self._verbs)
        rows = [
            {"name": knowledge_timeline(each), "scopes": list(each), "summarised": each in self._summarised}
            for each in self._differences
        ]
        tx.run("knowledge.touch_timelines", rows=rows, revision=revision)
        return sorted(map(knowledge_timeline, self._summarised))

    def _add(self, before: Record | None, after: Record, keys: list[str]) -> None:
        new = self._differences[tuple(after.scopes)]
        stays = before is not None and before.scopes == after.scopes
        old_edges, new_edges = edges_of(before) if before else set(), edges_of(after)
        if before:
            old = self._differences[tuple(before.scopes)]
            old.closed_versions.append(before.id)
            old.closed_edges += old_edges - new_edges if stays else old_edges
        new.opened_versions.append((after, content_of(after, keys)))
        new.opened_edges += new_edges - old_edges if stays else new_edges
        if isinstance(after, Statement | Tracked) and not (before and stays and before.title == after.title):
            self._summarised.add(tuple(after.scopes))
        if isinstance(after, Statement) and after.asked_as != getattr(before, "asked_as", []):
            self._summarised.add(tuple(after.scopes))
        if isinstance(after, Material) and after.words:
            self._summarised.add(tuple(after.scopes))


def save(tx: Transaction, changes: Changes, revision: int) -> list[str]:
    return PendingWrite(changes).save(tx, revision)
