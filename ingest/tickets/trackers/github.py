"""GitHub: REST replies, timelines, backups, `gh --json`, webhooks and the event file of Actions."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from pydantic import Field

from graph.errors import BadInput
from graph.model.ticket import Comment, Delivery, Resolution, TicketEvent, TicketKind, TicketLink, TicketState
from ingest.tickets.trackers.rows import LeftOut, Many, Name, Person, Row, Shape, Source, Time, all_under, one_of, shown
from ingest.tickets.trackers.vocabulary import plain

_TICKET_URL = re.compile(r"/([^/]+/[^/]+)/(issues|pulls?)/(\d+)(?:[/#?]|$)")
_API_PROJECT = re.compile(r"/repos/([^/]+/[^/]+)")
_OWN_FIELDS = frozenset({"node_id", "repository_url", "issue_url", "pull_request_url", "author_association"})
_TABLE_FIELDS = frozenset({"description", "summary", "status", "subject", "created"})
_PULL_FIELDS = frozenset({"merged_at", "merged", "base_branch", "head_commit", "merge_commit", "commits", "closes"})
_STATES = ("open", "closed", "merged", "none")
_RESOLUTIONS: dict[str, Resolution] = {"completed": "fixed", "notplanned": "declined", "duplicate": "duplicate"}


class Reference(Shape):
    number: int = Field(gt=0)
    url: str | None = one_of("html_url", "url")
    repository: str | None = one_of("repository.full_name", "repository.nameWithOwner", "base.repo.full_name")
    repository_url: str | None = None
    pull_request: dict[str, Any] | None = None


class Commit(Shape):
    sha: str | None = one_of("sha", "oid", "commit.oid")
    message: str | None = one_of("message", "commit.message")
    message_headline: str = ""
    message_body: str = ""


class TimelineEvent(Commit):
    """A comment, a review or any other entry of a timeline."""

    event: str | None = None
    id: str | None = None
    node_id: str | None = None
    url: str | None = one_of("html_url", "url")
    parent_url: str | None = one_of("issue_url", "pull_request_url")
    author: Person = one_of("user", "author")
    body: str | None = None
    created_at: Time = None
    submitted_at: Time = None
    updated_at: Time = None
    commit_id: str | None = None
    commit_url: str | None = None
    source: Reference | None = one_of("source.issue")
    comments: Many["TimelineEvent"] = []  # noqa: RUF012


class Issue(Reference):
    """Or a pull request."""

    title: str | None = None
    body: str | None = None
    author: Person = one_of("user", "author")
    state: str | None = None
    state_reason: str | None = None
    category: str | None = one_of("type.name", "issueType.name")
    labels: Many[Name] | None = None
    created_at: Time = None
    updated_at: Time = None
    closed_at: Time = None
    merged_at: Time = one_of("merged_at", "mergedAt", "pull_request.merged_at")
    merged: bool | None = None
    is_pull_request: bool = False
    base_branch: str | None = one_of("base.ref", "baseRefName")
    head_commit: str | None = one_of("head.sha", "headRefOid")
    merge_commit: str | None = one_of("merge_commit_sha", "mergeCommit.oid")
    commits: Many[Commit] = all_under("commit_data", "commits")
    comments: Many[TimelineEvent] = all_under("comment_data", "comments")
    reviews: Many[TimelineEvent] = all_under("review_data", "reviews")
    regular_comments: Many[TimelineEvent] = all_under("comment_regular_data")
    timeline: Many[TimelineEvent] = all_under("timeline", "timeline_data", "event_data", "events")
    closes: Many[Reference] = all_under("closingIssuesReferences")
    closed_by: Many[Reference] = all_under("closedByPullRequestsReferences")


class Wrapped(Shape):
    """A webhook's payload, or a backup's file: a ticket with what happened to it."""

    action: str | None = None
    issue: Issue | None = None
    pull: Issue | None = one_of("pull", "pull_request")
    repository: str | None = one_of("repository.full_name")
    comment: TimelineEvent | None = one_of("comment", "review")
    timeline: Many[TimelineEvent] = all_under("events", "timeline")
    comments: Many[TimelineEvent] = all_under("comments")


class _TicketAddress(NamedTuple):
    project: str
    key: str
    kind: TicketKind


def recognises(fields: dict[str, Any]) -> bool:
    if _wraps(fields) or not _OWN_FIELDS.isdisjoint(fields) or _is_event(fields):
        return True
    if "event" in fields and ("actor" in fields or "sha" in fields):
        return True
    if not re.fullmatch(r"\d+(?:\.0)?", str(fields.get("number"))):
        return "html_url" in fields
    return "html_url" in fields or (_TABLE_FIELDS.isdisjoint(fields) and str(fields.get("state")).lower() in _STATES)


def read(rows: list[Row], source: Source) -> Iterator[Delivery]:
    """Most entries of a timeline do not name their ticket: it is the one before them, or that which the others name."""
    ticket: Delivery | None = None
    entries: list[Row] = []
    for row in rows:
        if _is_entry(row.fields):
            entries.append(row)
            continue
        yield from _loose_entries(entries, ticket, source)
        entries, ticket = [], next(source.each([row], lambda each: source.admit(_ticket(each))), None)
        yield from filter(None, [ticket])
    yield from _loose_entries(entries, ticket, source)


def _wraps(fields: dict[str, Any]) -> bool:
    inner = (fields.get(name) for name in ("issue", "pull", "pull_request"))
    return any(isinstance(each, dict) and "number" in each for each in inner)


def _is_event(fields: dict[str, Any]) -> bool:
    """A scheduled run's event has no sender, and an organisation's has no repository."""
    repository = fields.get("repository")
    has_repository = isinstance(repository, dict) and "full_name" in repository
    return "title" not in fields and (has_repository or isinstance(fields.get("sender"), dict) or "schedule" in fields)


def _is_entry(fields: dict[str, Any]) -> bool:
    is_ticket = _wraps(fields) or "number" in fields or "title" in fields or _is_event(fields)
    return not is_ticket and not fields.keys().isdisjoint({"event", "issue_url", "pull_request_url"})


def _ticket(row: Row) -> Delivery:
    if _wraps(row.fields):
        delivery = _unwrapped(Wrapped.model_validate(row.fields))
        # A repository's list of events puts the ticket inside each.
        return _with_entries(delivery, [TimelineEvent.model_validate(row.fields)] if "event" in row.fields else [])
    if _is_event(row.fields) and row.fields.keys().isdisjoint({"issue", "pull_request"}):
        raise LeftOut("this GitHub event is about no issue or pull request")
    return _delivery(Issue.model_validate(row.fields))


def _unwrapped(wrapped: Wrapped) -> Delivery:
    issue = wrapped.pull or wrapped.issue
    assert issue
    issue.is_pull_request |= wrapped.pull is not None
    issue.repository = issue.repository or wrapped.repository
    delivery = _with_entries(_delivery(issue), [*wrapped.timeline, *wrapped.comments])
    if wrapped.comment:
        delivery.comments += _comments(wrapped.comment, deleted=wrapped.action == "deleted")
    elif wrapped.action == "deleted":
        delivery.visibility = "deleted"
    elif wrapped.action == "reopened":
        delivery.events.append(TicketEvent(kind="reopened", time=delivery.updated))
    elif wrapped.action == "closed" and delivery.state == "merged":
        delivery.events.append(TicketEvent(kind="merged", time=delivery.merged, commit=delivery.merge_commit))
    elif wrapped.action == "closed":
        delivery.events.append(TicketEvent(kind="closed", time=delivery.closed or delivery.updated))
    return delivery


def _delivery(issue: Issue) -> Delivery:
    is_pull = issue.is_pull_request or _kind(issue) == "pull" or not _PULL_FIELDS.isdisjoint(issue.model_fields_set)
    state = _state(issue)
    delivery = Delivery(
        tracker="github",
        project=_project(issue),
        key=str(issue.number),
        kind="pull" if is_pull or state == "merged" else "issue",
        url=issue.url,
        title=issue.title,
        body=issue.spelt("body"),
        author=issue.author,
        state=state,
        resolution=_RESOLUTIONS.get(plain(issue.state_reason or "")) if state == "closed" else None,
        category=issue.category,
        labels=issue.labels,
        created=issue.created_at,
        updated=issue.updated_at,
        closed=issue.closed_at,
        merged=issue.merged_at,
        base_branch=issue.base_branch,
        head_commit=issue.head_commit,
        merge_commit=issue.merge_commit if state == "merged" else None,
    )
    for verb, others in (("closes", issue.closes), ("closed_by", issue.closed_by)):
        delivery.links += [TicketLink.model_validate({"verb": verb, **_far_end(each, delivery)}) for each in others]
    for commit in issue.commits:
        _add_commit(delivery, commit)
    return _with_entries(delivery, [*issue.comments, *issue.regular_comments, *issue.reviews, *issue.timeline])


def _state(issue: Issue) -> TicketState | None:
    state = (issue.state or "").strip().lower()
    if issue.merged or issue.merged_at or state == "merged":
        return "merged"
    if state not in ("", "open", "closed"):
        raise BadInput(f"state: {shown(state)} is none of open, closed and merged")
    return "open" if state == "open" else "closed" if state else None


def _address_in(*urls: str | None) -> _TicketAddress | None:
    found = next(filter(None, (_TICKET_URL.search(url or "") for url in urls)), None)
    return _TicketAddress(found[1], found[3], "issue" if found[2] == "issues" else "pull") if found else None


def _kind(ticket: Reference) -> TicketKind | None:
    address = _address_in(ticket.url)
    return "pull" if ticket.pull_request is not None else address.kind if address else None


def _project(ticket: Reference) -> str | None:
    address = _address_in(ticket.url)
    return address.project if address else ticket.repository or _api_project(ticket.repository_url)


def _api_project(url: str | None) -> str | None:
    found = _API_PROJECT.search(url or "")
    return found[1] if found else None


def _far_end(other: Reference, delivery: Delivery) -> dict[str, str | None]:
    project = _project(other)
    return {"project": None if project == delivery.project else project, "key": str(other.number), "kind": _kind(other)}


def _with_entries(delivery: Delivery, entries: Iterable[TimelineEvent]) -> Delivery:
    for entry in entries:
        if entry.event in ("closed", "reopened", "merged", "referenced"):
            event = {"kind": entry.event, "time": entry.created_at, "commit": entry.commit_id}
            delivery.events.append(TicketEvent.model_validate(event | {"project": _api_project(entry.commit_url)}))
        elif entry.event == "committed":
            _add_commit(delivery, entry)
        elif entry.event == "cross-referenced" and entry.source:
            link = {"verb": "mentioned_by", "time": entry.created_at, **_far_end(entry.source, delivery)}
            delivery.links.append(TicketLink.model_validate(link))
        else:
            delivery.comments += [comment for each in (entry, *entry.comments) for comment in _comments(each)]
        if entry.event == "merged":
            delivery.kind, delivery.state, delivery.merged = "pull", "merged", delivery.merged or entry.created_at
    # A comment on a line can come both in the timeline and beside it.
    delivery.comments = list({each.id or each.text: each for each in delivery.comments}.values())
    return delivery


def _add_commit(delivery: Delivery, commit: Commit) -> None:
    subject = commit.message or commit.message_headline
    if subject.endswith("…") and commit.message_body.startswith("…"):
        # GraphQL cuts a long subject, and goes on with it in the body.
        subject = subject[:-1] + commit.message_body[1:]
    if commit.sha and commit.sha not in delivery.commits:
        delivery.commits.append(commit.sha)
        delivery.commit_subjects.append(subject.partition("\n")[0].strip())


def _comments(entry: TimelineEvent, *, deleted: bool = False) -> list[Comment]:
    if not (entry.body or deleted):
        return []
    # The anchor is the one id that REST and `gh` share, and it keeps the kinds of comment apart. `gh` gives none for
    # a review.
    anchor = (entry.url or "").partition("#")[2]
    known_as = entry.node_id or entry.id if entry.submitted_at else anchor or entry.id
    created = entry.submitted_at or entry.created_at
    text = entry.body or ""
    return [
        Comment(id=known_as, author=entry.author, created=created, updated=entry.updated_at, text=text, deleted=deleted)
    ]


def _loose_entries(rows: list[Row], ticket: Delivery | None, source: Source) -> Iterator[Delivery]:
    by_address: dict[tuple[str, str], Delivery] = {}
    entries = list(source.each(rows, lambda row: (row.place, TimelineEvent.model_validate(row.fields))))
    placed = [(place, entry, _address_in(entry.url, entry.parent_url)) for place, entry in entries]
    for address in filter(None, (address for _, _, address in placed)):
        by_address[address[:2]] = Delivery(
            tracker="github", project=address.project, key=address.key, kind=address.kind
        )
    if ticket and not by_address:
        by_address["", ""] = Delivery(tracker="github", project=ticket.project, key=ticket.key, kind=ticket.kind)
    only = next(iter(by_address.values())) if len(by_address) == 1 else None
    owned: dict[int, list[TimelineEvent]] = {id(each): [] for each in by_address.values()}
    for place, entry, named in placed:
        if owner := by_address[named[:2]] if named else only:
            owned[id(owner)].append(entry)
        else:
            source.skip(place, "this entry of a timeline names no issue; put the issue's JSON before it in the file")
    yield from (_with_entries(each, owned[id(each)]) for each in by_address.values() if owned[id(each)])
