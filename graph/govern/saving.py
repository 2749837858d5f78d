"""Changes as versions and edges on the timelines of their scopes."""

from collections import defaultdict

from graph.govern.changes import Changes
from graph.govern.record_facts import content_of, edges_of
from graph.store.database import Transaction
from graph.store.timelines import knowledge_timeline
from graph.store.writes import Difference, write_records
from graph.wire.records import Material, Statement, Tracked


def save(tx: Transaction, changes: Changes, revision: int) -> list[str]:
    """Writes the changes at `revision`, and returns the timelines that need new vectors."""
    differences: defaultdict[tuple[str, ...], Difference] = defaultdict(Difference)
    summarised = set()
    for before, after in changes.altered():
        new = differences[tuple(after.scopes)]
        stays = before is not None and before.scopes == after.scopes
        old_edges, new_edges = edges_of(before) if before else set(), edges_of(after)
        if before:
            old = differences[tuple(before.scopes)]
            old.closed_versions.append(before.id)
            old.closed_edges += old_edges - new_edges if stays else old_edges
        new.opened_versions.append((after, content_of(after, changes.keys[after.id])))
        new.opened_edges += new_edges - old_edges if stays else new_edges
        if isinstance(after, Statement | Tracked) and not (before and stays and before.title == after.title):
            summarised.add(tuple(after.scopes))
        if isinstance(after, Material) and after.words:
            summarised.add(tuple(after.scopes))
    verbs = {*changes.ontology().verbs, *changes.base.ontology().verbs}
    by_timeline = {knowledge_timeline(scopes): each for scopes, each in differences.items()}
    write_records(tx, by_timeline, revision=revision, verbs=verbs)
    rows = [
        {"name": knowledge_timeline(each), "scopes": list(each), "summarised": each in summarised}
        for each in differences
    ]
    tx.run("knowledge.touch_timelines", rows=rows, revision=revision)
    return sorted(map(knowledge_timeline, summarised))
