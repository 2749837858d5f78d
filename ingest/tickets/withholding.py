"""Keeps confidential tickets and comments out of the graph.

The parts of a ticket arrive in any order, and most of them do not say who may see them.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from graph.govern.changes import Changes
from graph.govern.dependants import flag_referrers
from graph.model.records import WITHHELD, Proposal, Record, Tracked, Withheld
from graph.model.ticket_history import TicketHistory
from graph.model.ticket_names import local_name
from graph.query import ticket_keys as keys
from graph.text.hashing import digest

# A personal scope that no user has, since a colon in a name is escaped.
_NOBODY = "@:"
_IDENTITY = ("tracker", "project", "key", "kind", "visibility")


def withheld_id(ticket_id: str) -> str:
    return f"withheld/{digest(ticket_id)}"


def visibility_of(history: TicketHistory) -> Literal["shown", "withheld", "waiting", "deleted"]:
    """Whether a ticket may be shown. Comments are `waiting` until the ticket itself arrives.

    If it was called both open and confidential within one second, `withheld` wins.
    """
    told: dict[object, datetime] = {each.value: each.times[-1] for each in history.said.get("visibility", [])}
    if "released" not in told and "withheld" in told and ("open" not in told or told["open"] <= told["withheld"]):
        return "withheld"
    if "deleted" in told:
        return "deleted"
    return "waiting" if told.keys() == {"unknown"} and history.said.keys().isdisjoint({"created", "body"}) else "shown"


def is_notice(history: TicketHistory) -> bool:
    """Whether the delivery says only that a ticket, or some of its comments, must not be shown."""
    names_comments = bool(history.comments) and all(each.visibility == "withheld" for each in history.comments)
    return visibility_of(history) in ("withheld", "deleted") or (names_comments and "title" not in history.said)


def dated(new: TicketHistory, others: Sequence[TicketHistory]) -> TicketHistory:
    """Gives an undated notice of confidentiality the newest known time, so that it overrides all that is stored."""
    if visibility_of(new) != "withheld" or new.present.updated:
        return new
    newest = max(each.times[-1] for other in others for each in other.said["key"])
    return TicketHistory.of(new.present.model_copy(update={"updated": newest}))


def may_be_confidential(changes: Changes, scope: str, ticket_id: str, new: TicketHistory) -> bool:
    """GitLab's notes name no project, and another project of the scope may have a confidential issue of that number."""
    ticket = new.present
    if ticket.project or ticket.visibility != "unknown":
        return False
    others = (
        each
        for each in changes.under(keys.withheld_in(scope, local_name(ticket)), Withheld)
        if each.ticket != ticket_id
    )
    return any(visibility_of(each.dossier) == "withheld" for each in others)


def withhold(changes: Changes, ticket_id: str, scope: str, history: TicketHistory) -> None:
    """Stores, where nobody can read it, the comments that wait, or else only that the ticket is confidential."""
    outcome, scopes = visibility_of(history), [scope, _NOBODY]
    kept = history if outcome == "waiting" else _emptied(history)
    changes.put(
        Withheld(form="withheld", id=withheld_id(ticket_id), scopes=scopes, scope=scope, ticket=ticket_id, dossier=kept)
    )
    old = changes.get(ticket_id)
    if outcome == "withheld" and isinstance(old, Tracked):
        status, reason = ("retracted", WITHHELD) if old.is_live else (old.status, old.status_reason)
        changes.update(old, dossier=_emptied(old.dossier), status=status, status_reason=reason)
        flag_referrers(changes, [ticket_id], "was made confidential")
        for each in list(changes.under(ticket_id, Proposal)):
            changes.update(each, status="superseded", status_reason=f"{ticket_id} was made confidential")


def purged(record: Record, now: TicketHistory) -> Record:
    """An earlier version of a ticket, without what its tracker has withheld since."""
    if not isinstance(record, Tracked | Withheld):
        return record
    if visibility_of(now) == "withheld":
        return record.model_copy(update={"dossier": _emptied(record.dossier)})
    gone, old = {each.id for each in now.comments if each.visibility == "withheld"}, record.dossier
    kept = [each for each in old.comments if not (each.text and each.id in gone)]
    return record.model_copy(
        update={"dossier": TicketHistory(said=old.said, comments=kept, events=old.events, links=old.links)}
    )


def _emptied(history: TicketHistory) -> TicketHistory:
    return TicketHistory(said={name: each for name, each in history.said.items() if name in _IDENTITY})
