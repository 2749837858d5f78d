"""GitLab: REST replies, `glab` JSON, the files of a project export, and webhooks."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import Field

from graph.errors import BadInput
from graph.model.ticket import Comment, Delivery, TicketEvent, TicketKind, TicketLink, TicketState
from ingest.tickets.trackers.rows import (
    LeftOut,
    Many,
    Name,
    Person,
    Row,
    Shape,
    Source,
    Time,
    all_under,
    forge_address,
    one_of,
    shown,
    withheld,
)

_STATES: dict[str, TicketState] = {"closed": "closed", "merged": "merged"}
# A merge request is locked while it is being merged.
_STATES |= dict.fromkeys(["opened", "open", "reopened", "locked"], "open")
_KINDS: dict[str, TicketKind] = {"Issue": "issue", "MergeRequest": "pull"}
_PROJECT = r"(?P<project>[\w./-]+)?"
_COMMIT_NOTE = re.compile(rf"(mentioned in|closed via) commit (?:{_PROJECT}@)?(?P<commit>[0-9a-f]{{7,64}})")
_TICKET_NOTE = re.compile(
    rf"(mentioned in|closed via|marked this \w+ as a duplicate of) (?:merge request |issue )?{_PROJECT}([#!])(\d+)"
)
_VISIBILITY_NOTE = re.compile(r"made the \w+ (?:(confidential)|visible(?: to everyone)?)")
_EVENTS = ("closed", "reopened", "merged")
_VERBS = {"mentioned in": "mentioned_by", "closed via": "closed_by"}


class _Note(Shape):
    id: str | None = None
    author: Person = None
    body: str | None = one_of("body", "note")
    created_at: Time = None
    updated_at: Time = None
    system: bool = False
    internal: bool | None = None
    confidential: bool | None = None
    noteable_iid: str | None = None
    noteable_type: str | None = None


class _StateEvent(Shape):
    """A closing, reopening or merge. Before GitLab 13.3 these were notes."""

    state: str
    created_at: Time = None
    source_commit: str | None = None

    def events(self) -> list[TicketEvent]:
        fields = {"kind": self.state, "time": self.created_at, "commit": self.source_commit}
        return [TicketEvent.model_validate(fields)] if self.state in _EVENTS else []


class _Ticket(Shape):
    iid: int = Field(gt=0)
    url: str | None = one_of("web_url", "url")
    title: str | None = None
    description: str | None = None
    author: Person = None
    author_id: int | None = None
    state: str | None = None
    action: str | None = None
    confidential: bool | None = None
    issue_type: str | None = None
    labels: Many[Name] | None = None
    created_at: Time = None
    updated_at: Time = None
    closed_at: Time = None
    merged_at: Time = one_of("merged_at", "metrics.merged_at")
    target_branch: str | None = None
    head_commit: str | None = one_of("sha", "last_commit.id", "diff_head_sha")
    merge_commit_sha: str | None = None
    squash_commit_sha: str | None = None
    duplicated: str | None = one_of("_links.closed_as_duplicate_of")
    notes: Many[_Note] = all_under("notes", "Notes")
    resource_state_events: Many[_StateEvent] = []  # noqa: RUF012


class _Event(Shape):
    user: Person = None
    user_id: int | None = one_of("user.id")
    project: str | None = one_of("project.path_with_namespace")
    labels: Many[Name] | None = None


def recognises(fields: dict[str, Any]) -> bool:
    is_ticket = "iid" in fields and not fields.keys().isdisjoint(
        {"web_url", "project_id", "author_id", "target_branch"}
    )
    return is_ticket or not fields.keys().isdisjoint(
        {"object_kind", "noteable_type", "individual_note", "resource_type"}
    )


def read(rows: list[Row], source: Source) -> Iterator[Delivery]:
    """A note names its ticket's number and not its project: that is the project of the ticket before it."""
    project = None
    # A state event names its ticket only by its type and its id in GitLab's database.
    tickets: dict[tuple[object, str], Delivery] = {}

    def admitted(row: Row) -> Delivery:
        nonlocal project
        if "resource_type" in row.fields:
            kind = _KINDS.get(str(row.fields["resource_type"]))
            if not (ticket := tickets.get((kind, str(row.fields.get("resource_id"))))):
                raise BadInput("put a state event after its issue or merge request, in the same file")
            events = _StateEvent.model_validate(row.fields).events()
            return source.admit(ticket.model_copy(update={"events": events}))
        delivery = _row(row, source)
        if "iid" in row.fields:
            tickets[delivery.kind, str(row.fields.get("id"))] = delivery
        if delivery.title is None:
            delivery.project = delivery.project or project
        project = delivery.project
        return source.admit(delivery)

    return source.each(rows, admitted)


def _row(row: Row, source: Source) -> Delivery:
    if "object_kind" in row.fields:
        return _event(row, source)
    if "noteable_type" not in row.fields and "individual_note" not in row.fields:
        return _delivery(_Ticket.model_validate(row.fields), row, source)
    thread = _Ticket.model_validate({"iid": 1, "notes": row.fields.get("notes") or [row.fields]}).notes
    if not thread or not (key := thread[0].noteable_iid) or thread[0].noteable_type not in _KINDS:
        raise LeftOut("this note names no issue or merge request")
    delivery = Delivery(tracker="gitlab", key=key, kind=_KINDS[thread[0].noteable_type])
    # Only an issue can be confidential, and its notes do not say whether it is.
    delivery.visibility = "unknown" if delivery.kind == "issue" else None
    if thread[0].system and (change := _VISIBILITY_NOTE.fullmatch((thread[0].body or "").strip())):
        delivery.visibility = source.secrecy(change[1]) or "open"
        delivery.updated = thread[0].created_at
    return _with_notes(delivery, thread, row, source)


def _event(row: Row, source: Source) -> Delivery:
    is_note, attributes = row.fields["object_kind"] == "note", row.fields.get("object_attributes")
    about = (row.fields.get("merge_request") or row.fields.get("issue")) if is_note else attributes
    if row.fields["object_kind"] not in ("issue", "work_item", "merge_request", "note") or (is_note and not about):
        raise LeftOut("this GitLab event is about no issue or merge request")
    event, ticket = _Event.model_validate(row.fields), _Ticket.model_validate(about)
    # Some releases tell of an internal note, or of a confidential issue, only by the type of the event.
    is_secret = str(row.fields.get("event_type")).startswith("confidential_")
    if is_secret and (not is_note or ticket.confidential is None) and "merge_request" not in row.fields:
        ticket.confidential = True
    if is_note:
        note = _Note.model_validate(attributes)
        ticket.notes = [note.model_copy(update={"author": event.user, "internal": note.internal or is_secret})]
    elif ticket.action == "open" or (event.user_id and event.user_id == ticket.author_id):
        # The event's user is whoever acted.
        ticket.author = event.user
    ticket.labels = event.labels if ticket.labels is None else ticket.labels
    delivery = _delivery(ticket, row, source)
    delivery.project = delivery.project or event.project
    if ticket.action == "merge" and delivery.state == "merged":
        delivery.merged = delivery.merged or delivery.updated
        delivery.events.append(TicketEvent(kind="merged", time=delivery.merged, commit=delivery.merge_commit))
    elif ticket.action == "close":
        delivery.events.append(TicketEvent(kind="closed", time=delivery.closed or delivery.updated))
    elif ticket.action == "reopen":
        delivery.events.append(TicketEvent(kind="reopened", time=delivery.updated))
    return delivery


def _delivery(ticket: _Ticket, row: Row, source: Source) -> Delivery:
    address = forge_address(ticket.url or "")
    if not address and re.search(r"/(?:milestones|epics|pipelines|iterations)/\d", ticket.url or ""):
        raise LeftOut("it is no issue or merge request")
    state = _STATES.get((ticket.state or "").strip().lower())
    if ticket.state and not state and not ticket.confidential:
        raise BadInput(f"state: {shown(ticket.state)} is none of opened, closed, locked and merged")
    is_pull = ticket.target_branch or state == "merged" or (address and address.kind == "pull")
    delivery = Delivery(
        tracker="gitlab",
        project=address.project if address else None,
        key=str(ticket.iid),
        kind="pull" if is_pull else "issue",
        visibility=source.secrecy(ticket.confidential) or ("open" if ticket.confidential is False else None),
        url=ticket.url,
        title=ticket.title,
        body=ticket.spelt("description"),
        author=ticket.author,
        state=state,
        resolution="duplicate" if ticket.duplicated and state == "closed" else None,
        category=None if ticket.issue_type == "issue" else ticket.issue_type,
        labels=ticket.labels,
        created=ticket.created_at,
        updated=ticket.updated_at,
        # GitLab keeps the time of an earlier closing.
        closed=None if state == "open" else ticket.closed_at,
        merged=ticket.merged_at,
        base_branch=ticket.target_branch,
        head_commit=ticket.head_commit,
        merge_commit=(ticket.merge_commit_sha or ticket.squash_commit_sha) if state == "merged" else None,
        events=[event for each in ticket.resource_state_events for event in each.events()],
    )
    return _with_notes(delivery, ticket.notes, row, source)


def _with_notes(delivery: Delivery, notes: list[_Note], row: Row, source: Source) -> Delivery:
    for note in notes if delivery.visibility != "withheld" else []:
        secrecy = source.secrecy(note.internal or note.confidential)
        if secrecy == "withheld":
            source.skip(row.place, withheld(f"note {note.id}"), is_fault=False)
        if note.system and secrecy != "withheld":
            _add_system_note(delivery, note)
        elif note.body:
            times = {"created": note.created_at, "updated": note.updated_at}
            delivery.comments.append(
                Comment(id=note.id, author=note.author, text=note.body, visibility=secrecy, **times)
            )
    return delivery


def _add_system_note(delivery: Delivery, note: _Note) -> None:
    """GitLab has no timeline. It writes what happened as notes, always in English."""
    text = (note.body or "").strip()
    if found := _COMMIT_NOTE.fullmatch(text):
        event = {"kind": "closed" if found[1] == "closed via" else "referenced", "time": note.created_at}
        delivery.events.append(TicketEvent.model_validate(event | found.groupdict()))
    elif found := _TICKET_NOTE.fullmatch(text):
        link = {"verb": _VERBS.get(found[1], "duplicate_of"), "project": found["project"], "key": found[4]}
        link |= {"kind": "pull" if found[3] == "!" else "issue", "time": note.created_at}
        delivery.links.append(TicketLink.model_validate(link))
    elif text in _EVENTS:
        delivery.events.append(TicketEvent.model_validate({"kind": text, "time": note.created_at}))
