"""Retracting a statement, or a fact of the code."""

from graph.govern.changes import Changes
from graph.govern.dependants import flag_referrers
from graph.ids import digest, is_edge_id, repo_of
from graph.retrieve.chats import turns_of
from graph.retrieve.tombstones import buried_ids
from graph.wire.operations import Retract
from graph.wire.origins import Chat
from graph.wire.records import Tombstone


def retract(changes: Changes, op: Retract) -> None:
    fallen = {op.id}
    if record := changes.get(op.id):
        for each in turns_of(changes, record) if isinstance(record, Chat) else [record]:
            changes.update(each, direct=True, status="retracted", status_reason=op.reason)
            fallen.add(each.id)
    else:
        if not is_edge_id(op.id):
            fallen = buried_ids(changes.code.code(repo_of(op.id)), frozenset(fallen))
        tombstone = Tombstone(
            form="tombstone",
            id=f"tombstone-{digest(op.id)[:12]}",
            text=op.reason,
            about=[op.id],
            edges=[changes.known_edges[op.id]] if is_edge_id(op.id) else [],
            valid_from=op.valid_from,
        )
        changes.put(tombstone, direct=True)
    flag_referrers(changes, sorted(fallen), "was retracted")
