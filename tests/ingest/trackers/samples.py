"""Small payloads in the shapes that the trackers document."""

import json
from datetime import UTC, datetime

from ingest.tickets.trackers.reading import read_tickets

SHA = "a1" * 20
SECRET = "ghp_" + "Zq7x" * 9


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def read(content, **options):
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    return read_tickets("f", content.encode() if isinstance(content, str) else content, **options)


def only(content, **options):
    result = read(content, **options)
    assert not result.skipped
    (delivery,) = result.deliveries
    return delivery


def reasons(result):
    return [f"{each.path.removeprefix('f: ')}: {each.reason}" for each in result.skipped]


def github_issue(number=7, **fields):
    return {
        "number": number,
        "node_id": f"I_{number}",
        "html_url": f"https://github.com/acme/shop/issues/{number}",
        "title": "The total is wrong",
        "body": "It adds\r\ntwice",
        "user": {"login": "ada"},
        "state": "open",
        "comments": 2,
        "created_at": "2024-03-01T10:00:00Z",
        "updated_at": "2024-03-01T10:00:00Z",
    } | fields


def github_event(action, **parts):
    return {"action": action, "repository": {"full_name": "acme/shop"}, "sender": {"login": "bob"}, **parts}


def gitlab_event(kind, **attributes):
    path = "merge_requests" if kind == "merge_request" else "issues"
    return {
        "object_kind": kind,
        "user": {"id": 2, "username": "bob"},
        "project": {"path_with_namespace": "acme/web/shop"},
        "labels": [{"title": "bug"}],
        "object_attributes": {
            "id": 9001,
            "iid": 7,
            "author_id": 1,
            "title": "The total is wrong",
            "state": "opened",
            "url": f"https://git.example/acme/web/shop/-/{path}/7",
            "created_at": "2024-03-01 10:00:00 UTC",
            "updated_at": "2024-03-02 12:00:00 +0200",
        }
        | attributes,
    }
