"""From the references in an operation to ids of things that exist and that the writer may see."""

from graph.errors import BadInput, NotFound
from graph.govern.changes import Changes
from graph.ids import is_edge_id
from graph.retrieve.edges import present_edge
from graph.retrieve.lookup import look_up
from graph.wire.origins import Chat
from graph.wire.records import Material, RuledOut, Statement, Tie, Tracked


def resolve_ref(changes: Changes, local: dict[str, str], ref: str, *, is_stored: bool = False) -> str:
    """`local` holds the `$names` of earlier operations. A stored proposal may quote a chat of its author's."""
    if ref.startswith("$"):
        if ref[1:] not in local:
            raise BadInput(f"no earlier operation has the `ref` {ref[1:]}")
        return local[ref[1:]]
    if is_edge_id(ref):
        return _edge(changes, ref)
    is_quoted_chat = is_stored and isinstance(changes.get(ref), Chat)
    found = ref if is_quoted_chat or changes.seen(ref) else look_up(changes.visible, ref)[0].id
    if record := changes.get(found):
        if not isinstance(record, Statement | Material | RuledOut | Tracked | Tie):
            raise BadInput(
                f"{found} is no statement; decide it with `lorebase review`, or reverse it with `lorebase undo`"
            )
        if not record.is_live:
            raise NotFound(f"{found} was {record.status}; see `lorebase history {found}`")
    return found


def _edge(changes: Changes, ref: str) -> str:
    found = present_edge(changes.visible, ref)
    if found is None:
        raise NotFound(f"there is no edge {ref}; `lorebase traverse --json` gives edges' ids")
    if found.timeline.startswith("code:"):
        changes.known_edges[ref] = found.edge
        return ref
    if found.via and isinstance(changes.seen(found.via), Statement | Tie):
        # The edge of a link stands for the link.
        return found.via
    raise BadInput(f"{ref} is only a part of {found.via or found.edge.source}; change that instead")
