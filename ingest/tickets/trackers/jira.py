"""Jira's REST replies and webhook payloads, of Cloud and of Data Center. Its CSV is a table like any other."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field

from graph.errors import BadInput
from graph.model.ticket import Comment, Delivery, TicketEvent, TicketLink, TicketState
from ingest.tickets.trackers.markup import Node, adf_text, wiki_text
from ingest.tickets.trackers.rows import LeftOut, Many, Name, Person, Row, Shape, Source, Time, one_of, withheld
from ingest.tickets.trackers.vocabulary import resolution_of, state_of


class _Comment(Shape):
    id: str | None = None
    author: Person = None
    body: Node | str | None = None
    created: Time = None
    updated: Time = None
    visibility: Any = None
    jsd_public: bool = True
    properties: Any = None

    @property
    def is_restricted(self) -> bool:
        """To a role or a group, or to the agents of a service desk."""
        listed = (
            [each for each in self.properties if isinstance(each, dict)] if isinstance(self.properties, list) else []
        )
        marks = (each.get("value") for each in listed if each.get("key") == "sd.public.comment")
        is_internal = any(isinstance(each, dict) and str(each.get("internal")).lower() == "true" for each in marks)
        return bool(self.visibility) or not self.jsd_public or is_internal


class _Link(Shape):
    kind: str | None = one_of("type.name")
    outward: str | None = one_of("outwardIssue.key")


class _Fields(Shape):
    summary: str | None = None
    description: Node | str | None = None
    environment: Node | str | None = None
    status: Name | None = None
    stage: str | None = one_of("status.statusCategory.key")
    resolution: Name | None = None
    issuetype: Name | None = None
    reporter: Person = None
    creator: Person = None
    labels: Many[Name] | None = None
    versions: Many[Name] | None = None
    created: Time = None
    updated: Time = None
    resolutiondate: Time = None
    comments: list[_Comment] | None = one_of("comment.comments")
    comment_count: int | None = one_of("comment.total")
    issuelinks: Many[_Link] = []  # noqa: RUF012
    security: Any = None


class _Change(Shape):
    field: str = ""
    from_string: str | None = None
    to_string: str | None = None


class _History(Shape):
    created: Time = None
    items: Many[_Change] = []  # noqa: RUF012


class _Issue(Shape):
    key: str = Field(pattern=r"^\w+-\d+$")
    address: str | None = one_of("self")
    fields: _Fields
    histories: list[_History] | None = one_of("changelog.histories")


def recognises(fields: dict[str, Any]) -> bool:
    is_issue = "key" in fields and isinstance(fields.get("fields"), dict)
    is_bare = "id" in fields and fields.keys() <= {"id", "key", "self", "expand"}
    return is_issue or is_bare or "webhookEvent" in fields


def read(rows: list[Row], source: Source) -> Iterator[Delivery]:
    return source.each(rows, lambda row: source.admit(_delivery(row, source)))


def _delivery(row: Row, source: Source) -> Delivery:
    event = row.fields.get("webhookEvent")
    if event and "issue" not in row.fields:
        raise LeftOut("this Jira event tells of no issue that exists")
    if not event and "fields" not in row.fields:
        raise BadInput("it has only an id, as Jira's search gives by default; ask it with fields=*all")
    issue = _Issue.model_validate(row.fields["issue"] if event else row.fields)
    fields, key = issue.fields, issue.key.upper()
    if (fields.comment_count or 0) > len(fields.comments or []):
        source.note("Jira gave only the first comments of some issues")
    state, site = _state(fields), re.match(r"(https?://.+?)/rest/", issue.address or "")
    comments = [
        *(fields.comments or []),
        *([_Comment.model_validate(row.fields["comment"])] if _has_comment(row) else []),
    ]
    delivery = Delivery(
        tracker="jira",
        project=key.rpartition("-")[0],
        key=key,
        kind="issue",
        url=f"{site[1]}/browse/{key}" if site else None,
        title=fields.summary,
        body=_text(fields.description) if "description" in fields.model_fields_set else None,
        author=fields.reporter or fields.creator,
        state=state,
        resolution=resolution_of(fields.resolution or "", fields.status or "") if state == "closed" else None,
        category=fields.issuetype,
        labels=fields.labels,
        versions=fields.versions,
        environment=_text(fields.environment) if "environment" in fields.model_fields_set else None,
        created=fields.created,
        updated=fields.updated,
        closed=fields.resolutiondate if state != "open" else None,
        events=list(_events(issue.histories or [])),
        links=[
            TicketLink(verb="duplicate_of", key=each.outward, kind="issue")
            for each in fields.issuelinks
            if each.outward and resolution_of(each.kind or "", "") == "duplicate"
        ],
    )
    # The event of a comment has a few fields of its issue, and the security level is not among them.
    is_told = "security" in fields.model_fields_set or event in ("jira:issue_created", "jira:issue_updated")
    unsaid: Literal["unknown"] | None = "unknown" if _has_comment(row) else None
    delivery.visibility = source.secrecy(fields.security) or ("open" if is_told else unsaid)
    if event == "jira:issue_deleted" and delivery.visibility != "withheld":
        delivery.visibility = "deleted"
    if delivery.visibility != "withheld":
        delivery.comments = list(_comments(comments, row, source))
    return delivery


def _has_comment(row: Row) -> bool:
    return "webhookEvent" in row.fields and "comment" in row.fields


def _state(fields: _Fields) -> TicketState | None:
    """A status has a team's own name, in its language. Its category's key is the same everywhere."""
    return state_of(fields.stage or "") or state_of(fields.status or "") or ("closed" if fields.resolution else None)


def _text(body: Node | str | None) -> str:
    return adf_text(body) if isinstance(body, Node) else wiki_text(body or "")


def _comments(comments: list[_Comment], row: Row, source: Source) -> Iterator[Comment]:
    for each in comments:
        if (secrecy := source.secrecy(each.is_restricted)) == "withheld":
            source.skip(row.place, withheld(f"comment {each.id}"), is_fault=False)
        if text := _text(each.body):
            deleted = row.fields.get("webhookEvent") == "comment_deleted" and each is comments[-1]
            yield Comment(
                id=each.id,
                author=each.author,
                created=each.created,
                updated=each.updated,
                text=text,
                deleted=deleted,
                visibility=secrecy,
            )


def _events(histories: list[_History]) -> Iterator[TicketEvent]:
    for history in histories:
        for change in history.items:
            if change.field == "resolution" and bool(change.from_string) != bool(change.to_string):
                yield TicketEvent(kind="closed" if change.to_string else "reopened", time=history.created)
