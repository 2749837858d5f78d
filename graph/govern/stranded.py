"""A link that awaits review can never be approved once one of its ends is gone, so it leaves the queue with it."""

from graph.govern.changes import Changes
from graph.govern.proposals import public_id
from graph.ids import proposal_key
from graph.wire.parts import RelationBody
from graph.wire.records import Proposal, Statement


def close_stranded(changes: Changes) -> list[str]:
    """Returns a note for each that the writer may see."""
    gone = _gone(changes)
    notes = []
    for proposal in list(changes.live(Proposal)) if gone else []:
        links = [each for each in proposal.operations if isinstance(each, RelationBody)]
        ends = [end for each in links for end in (each.source, each.target) if end in gone]
        # A proposal of more than links holds somebody's other work, which a reviewer should see.
        if ends and len(links) == len(proposal.operations):
            reason = f"its end {ends[0]} was {gone[ends[0]]}"
            status = "retracted" if gone[ends[0]] == "rejected" else "superseded"
            changes.update(proposal, status=status, status_reason=reason)
            if changes.seen(proposal.id):
                notes.append(f"{public_id(proposal)} no longer awaits review: {reason}")
    return notes


def _gone(changes: Changes) -> dict[str, str]:
    """What became of each statement, made or only proposed, that these changes end."""
    gone = {}
    for record in (each for each in changes.records.values() if not each.is_live):
        if isinstance(record, Statement):
            # After an undone approval, it awaits review again.
            if not ((proposal := changes.get(proposal_key(record.id))) and proposal.is_live):
                gone[record.id] = str(record.status)
        elif isinstance(record, Proposal) and not record.decided_in and not changes.get(public_id(record)):
            gone[public_id(record)] = "rejected" if record.status == "retracted" else "withdrawn"
    return gone
