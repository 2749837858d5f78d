"""The label and the properties that a person sees on a node."""

import re
from datetime import UTC, datetime
from typing import Any, NamedTuple

from graph.model.ids import repo_of
from graph.model.records import Concept, Record, Remark, Statement, Tracked
from graph.store.fact_packs import encode
from graph.store.facts import Content, version_key

_LABELS = {"file": "File", "contract": "Contract", "commit": "Commit", "incident": "Incident"}
# As `graph.model.ports.End.key` spells it.
_CONTRACT = re.compile(r"request-[0-9a-f]{12}|(grpc|topic|table) \S+|[A-Z*]* /\S*")


class Node(NamedTuple):
    label: str
    properties: dict[str, Any]


def code_node(entity_id: str, content: Content) -> Node:
    kind = content["kind"]
    properties = {"id": entity_id, "name": content["name"], "repo": repo_of(entity_id)}
    if content.get("sha"):
        properties |= {"sha": content["sha"], "date": _date(content["time"])}
    else:
        properties |= {"kind": kind, "path": content.get("path", ""), "qualname": content.get("qualname", "")}
    return Node(_LABELS.get(kind, "Symbol"), {name: value for name, value in properties.items() if value})


def past_code_node(entity_id: str) -> Node:
    """Builds the Past node from the id alone, since no more is known of a file that only old commits had."""
    place, _, qualname = entity_id.partition("::")
    rest = place.removeprefix(repo_of(entity_id))
    if _CONTRACT.fullmatch(qualname):
        label, name = "Contract", qualname
    elif qualname:
        label, name = "Symbol", qualname if " " in qualname else qualname.rpartition(".")[2]
    elif rest.startswith(":"):
        label, name = "File", rest[1:].rpartition("/")[2]
    else:
        label, name = ("Incident", rest[1:]) if rest.startswith("@fix-") else ("Commit", rest[1:13])
    return Node(f"Past{label}", {"id": entity_id, "name": name})


def record_node(record: Record, *, kind: str, name: str, grade: str | None) -> Node:
    properties: dict[str, Any] = {
        "id": record.id,
        "name": name,
        "kind": kind,
        "scope": "/".join(record.scopes),
        "status": record.status,
        "status_reason": record.status_reason,
        "grade": grade,
    }
    if isinstance(record, Statement | Remark):
        properties["text"] = record.title
    if isinstance(record, Statement):
        properties |= {field: list(map(str, getattr(record, field))) for field in ("conditions", "exceptions")}
        moments = {field: getattr(record, field) for field in ("valid_from", "expires", "held_until")}
        properties |= {field: moment and moment.isoformat() for field, moment in moments.items()}
    if isinstance(record, Concept):
        properties |= {"text": record.definition, "aliases": record.aliases, "formula": record.whole_formula}
    if isinstance(record, Tracked):
        properties["state"] = record.delivery.state
    return Node(record.label, {field: value for field, value in properties.items() if value is not None})


def version_row(record: Record, content: Content, *, timeline: str, frm: int, to: int) -> dict[str, Any]:
    """The properties of a record's Version, without its seal."""
    node = record_node(record, kind=content["kind"], name=content["name"], grade=content.get("grade"))
    place = {"key": version_key(record.id, frm), "label": node.label, "timeline": timeline, "frm": frm, "to": to}
    return {
        **content,
        **node.properties,
        **place,
        **({"terms": encode(content["terms"])} if "terms" in content else {}),
    }


def _date(time: int) -> str:
    """A commit may claim any time, also one outside the calendar."""
    try:
        return datetime.fromtimestamp(time, UTC).date().isoformat()
    except (ValueError, OverflowError, OSError):
        return ""
