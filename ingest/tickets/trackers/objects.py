"""Flat JSON objects as the rows of a table: ZenTao, TAPD, Azure DevOps, Bugzilla and any with known keys."""

from collections.abc import Iterator
from typing import Any

from graph.model.ticket import Delivery, Tracker
from ingest.tickets.trackers.grids import Line, Sheet
from ingest.tickets.trackers.markup import html_text
from ingest.tickets.trackers.rows import Row, Source, name_of, person, shown, withheld
from ingest.tickets.trackers.table import read_sheets
from ingest.tickets.trackers.vocabulary import Header

_TAPD_KINDS = ("Bug", "Story", "Task")
_PRIVATE = ("confidential", "internal", "private", "is_private", "isprivate", "private_notes")
_TRUE = (True, "1", "true")


def is_zentao(fields: dict[str, Any]) -> bool:
    return "openedDate" in _unwrapped(fields)


def is_tapd(fields: dict[str, Any]) -> bool:
    return "workspace_id" in fields or any(isinstance(fields.get(kind), dict) for kind in _TAPD_KINDS)


def read(rows: list[Row], source: Source, *, tracker: Tracker) -> Iterator[Delivery]:
    sheets = []
    for row in rows:
        fields = _ADAPTERS.get(tracker, _flattened)(row.fields)
        pairs = [(name, cell) for name, value in fields.items() for cell in _cells(_admitted(value, row, source))]
        header = Header.of([name for name, _ in pairs])
        if tracker == "zentao" and fields.get("deleted") in (True, "1"):
            source.skip(row.place, "it was deleted in ZenTao", is_fault=False)
        elif header.holds_tickets(trusting=tracker != "table" or bool(source.options.format)):
            sheets.append(Sheet(header, [Line(row.place, [cell for _, cell in pairs])]))
        else:
            keys = shown(", ".join(fields))
            source.skip(
                row.place, f"a ticket has a title, and an id, a description, a status or a date; this has {keys}"
            )
    return read_sheets(sheets, source, tracker=None if tracker == "table" else tracker)


def _admitted(value: Any, row: Row, source: Source) -> Any:
    """A list without the comments that are marked as private."""
    value = value["nodes"] if isinstance(value, dict) and "nodes" in value else value  # GraphQL
    if not isinstance(value, list):
        return value

    def is_private(each: Any) -> bool:
        return bool(isinstance(each, dict) and _first(each, "body", "text", "notes")) and _is_private(each)

    kept = [each for each in value if source.secrecy(is_private(each)) != "withheld"]
    if len(kept) < len(value):
        source.skip(row.place, withheld("a comment"), is_fault=False)
    return kept


def _is_private(comment: dict[str, Any]) -> bool:
    return comment.get("public") is False or any(comment.get(name) in _TRUE for name in _PRIVATE)


def _first(fields: dict[str, Any], *names: str) -> Any:
    return next(filter(None, map(fields.get, names)), None)


def _flattened(reply: dict[str, Any]) -> dict[str, Any]:
    fields = _unwrapped(reply)
    if isinstance(inner := fields.get("fields"), dict):  # Azure DevOps
        return {"id": fields.get("id"), **inner}
    if "short_desc" in fields or {"summary", "product", "component"} <= fields.keys():
        return _bugzilla(fields)
    return fields


def _bugzilla(bug: dict[str, Any]) -> dict[str, Any]:
    """The description is the first comment, `url` is the page where the bug shows, and a group restricts it."""
    listed = _first(bug, "comments", "long_desc") or []
    comments = [
        each | {"body": _first(each, "text", "thetext"), "author": _first(each, "creator", "who")}
        for each in (listed if isinstance(listed, list) else [listed])
        if isinstance(each, dict)
    ]
    described = {"description": comments.pop(0)["body"]} if comments and not _is_private(comments[0]) else {}
    is_wish = str(_first(bug, "severity", "bug_severity")).lower() == "enhancement"
    return _without(bug, "url", "long_desc") | {
        **described,
        "comments": comments,
        "type": bug.get("type") or ("Enhancement" if is_wish else "Bug"),
        "private": bool(_first(bug, "groups", "group")),
    }


def _unwrapped(fields: dict[str, Any]) -> dict[str, Any]:
    inner = (fields.get(name) for name in (*_TAPD_KINDS, "bug", "issue", "ticket"))
    return next((each for each in inner if isinstance(each, dict)), fields)


def _zentao(reply: dict[str, Any]) -> dict[str, Any]:
    fields = _unwrapped(reply)
    actions = fields.get("actions") or reply.get("actions") or []
    comments = [
        {"created": each.get("date"), "author": each.get("actor"), "body": html_text(str(each["comment"]))}
        for each in (actions.values() if isinstance(actions, dict) else actions if isinstance(actions, list) else [])
        if isinstance(each, dict) and each.get("comment")
    ]
    kind = "Task" if "estStarted" in fields else "Story" if "stage" in fields else "Bug"
    # `type` is the kind of flaw, and `version` counts a story's edits.
    return _without(fields, "issueKey", "bug", "type", "version") | {"issue type": kind, "comments": comments}


def _tapd(reply: dict[str, Any]) -> dict[str, Any]:
    kind = next((each for each in _TAPD_KINDS if each in reply), "Bug" if "title" in reply else "Story")
    fields = _without(_unwrapped(reply), "issue_id", "ticket_id", "bug_id", "workitem_id")
    fields |= {"issue type": kind, "project key": fields.get("workspace_id")}
    key, workspace = str(fields.get("id") or ""), str(fields["project key"])
    # The API's id is two digits, the workspace, and the short id that people and exports use.
    return fields | {"id": key[-9:].lstrip("0") if key[2:-9] == workspace else key}


def _without(fields: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in names}


def _cells(value: Any) -> list[str]:
    """A list is a column that repeats, as in Jira's CSV."""
    return [_cell(each) for each in value or [None]] if isinstance(value, list) else [_cell(value)]


def _cell(value: Any) -> str:
    if isinstance(value, dict):
        if text := _first(value, "body", "text", "notes"):
            date = _first(
                value, "created", "created_at", "createdAt", "created_on", "creation_time", "bug_when", "date"
            )
            author = person(_first(value, "author", "user")) or ""
            return f"{date};{author.replace(';', ',')};{text}" if date else str(text)
        value = name_of(value) or person(value)
    return "" if value is None or value is False else str(value).strip()


_ADAPTERS = {"zentao": _zentao, "tapd": _tapd}
