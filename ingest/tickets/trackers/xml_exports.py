"""The XML exports of Jira, Bugzilla and Redmine, as the objects that their JSON would hold."""

import re
from collections import defaultdict
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from graph.errors import BadInput
from graph.model.ticket import Tracker
from ingest.tickets.trackers.rows import Row
from ingest.tickets.trackers.vocabulary import resolution_of

# Each export's root element, and where its tickets lie.
_TICKETS = {"rss": "channel/item", "bugzilla": "bug", "issues": "issue", "issue": "."}
_ROOT = re.compile(r"\s*+(?>(?:<!--.*?-->|<[?!][^>]*+>)\s*+)*+<([\w:.-]+)", re.DOTALL)
# Trackers copy control characters from pasted logs, although XML forbids them.
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def is_xml_export(text: str) -> bool:
    return bool((root := _ROOT.match(text)) and root[1] in _TICKETS)


def xml_rows(text: str) -> tuple[list[Row], Tracker]:
    try:
        root = fromstring(_FORBIDDEN.sub("", text).lstrip())
    except (ParseError, DefusedXmlException, ValueError) as error:
        raise BadInput(f"it is not valid XML: {error}") from error
    is_jira = root.tag == "rss"
    tickets = map(_jira if is_jira else _object, root.findall(_TICKETS[root.tag]))
    return [Row(f"ticket {number}", each) for number, each in enumerate(tickets, 1)], "jira" if is_jira else "table"


def _object(element: Element) -> dict[str, Any]:
    children = defaultdict(list)
    for child in element:
        children[child.tag].append(_value(child))
    return element.attrib | {tag: values if values[1:] else values[0] for tag, values in children.items()}


def _value(element: Element) -> Any:
    if element.get("type") == "array":
        return list(map(_value, element))
    return _object(element) if len(element) else element.get("name") or (element.text or "").strip()


def _jira(item: Element) -> dict[str, Any]:
    def html(element: Element | None) -> str:
        return f"<div>{element.text}</div>" if element is not None and element.text else ""

    named = ("summary", "type", "status", "resolution", "reporter", "created", "updated", "resolved", "link")
    category = item.find("statusCategory")
    return {name: found.text for name in named if (found := item.find(name)) is not None} | {
        "issue key": item.findtext("key"),
        "status category": None if category is None else category.get("key"),
        "security level": item.findtext("security"),
        **{name: html(found) for name in ("description", "environment") if (found := item.find(name)) is not None},
        "labels": [each.text for each in item.findall("labels/label")],
        "affects versions": [each.text for each in item.findall("version")],
        "comments": [each.attrib | {"body": html(each)} for each in item.findall("comments/comment") if each.text],
        "duplicate of": [
            key.text
            for kind in item.findall("issuelinks/issuelinktype")
            if resolution_of(kind.findtext("name", ""), "") == "duplicate"
            for key in kind.findall("outwardlinks/issuelink/issuekey")
        ],
    }
