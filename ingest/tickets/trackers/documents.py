"""JSON as tools write it: one value, JSON Lines, or pages one after another, with or without an envelope."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ingest.tickets.trackers.rows import Row, Source

_START = re.compile(r"[^\s,\x1e]")
_NEXT_LINE = re.compile(r"\n(?=[{\[])")
# Where replies keep their list. An object with a title is a ticket, whatever else it holds.
_ENVELOPES = (
    "items",
    "issues",
    "bugs",
    "stories",
    "tasks",
    "tickets",
    "merge_requests",
    "data",
    "values",
    "value",
    "results",
    "records",
    "rows",
    "nodes",
)
_MOST_ENVELOPES = 6


def is_json(text: str) -> bool:
    """Its first line may be a warning or a code fence that was copied with it."""
    return re.match(r'\s*+(?:\{\s*+["}]|\[\s*+[{\[\]]|[^\n]*+\n(?:\[\s*+)?\{\s*+")', text) is not None


def json_rows(text: str, source: Source) -> list[Row]:
    documents = list(_documents(text, source))
    rows = []
    for line, document in documents:
        items = list(_unwrapped(document))
        for number, item in enumerate(items, 1):
            parts = [f"line {line}"] * bool(len(documents) > 1 or source.skipped) + [f"row {number}"] * (len(items) > 1)
            if isinstance(item, dict):
                rows.append(Row(", ".join(parts), item))
            else:
                source.skip(", ".join(parts), "not a JSON object")
    return rows


def _documents(text: str, source: Source) -> Iterator[tuple[int, Any]]:
    decoder = json.JSONDecoder(strict=False)
    position, line, counted = 0, 1, 0
    while start := _START.search(text, position):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        try:
            document, position = decoder.raw_decode(text, start.start())
            yield line, document
        except (ValueError, RecursionError) as error:
            if not isinstance(error, json.JSONDecodeError):
                source.skip(f"line {line}", "not valid JSON: it is nested too deeply, or a number is too long")
            elif text[counted] == "[":
                source.skip(f"line {error.lineno}", f"not valid JSON from here to the list's end: {error.msg}")
                yield line, list(_items_before_fault(decoder, text, counted + 1))
            else:
                source.skip(f"line {line}", f"not valid JSON: {error.msg}")
            if len(source.skipped) >= 1000:
                source.skip(f"line {line}", "too much is not JSON; the rest was not read")
                return
            resumed = _NEXT_LINE.search(text, start.end())
            position = resumed.end() if resumed else len(text)


def _items_before_fault(decoder: json.JSONDecoder, text: str, position: int) -> Iterator[Any]:
    """A download that was cut off still holds whole tickets."""
    while start := _START.search(text, position):
        try:
            item, position = decoder.raw_decode(text, start.start())
        except ValueError:
            return
        yield item


def _unwrapped(value: Any, depth: int = 0) -> Iterator[Any]:
    inner = _content(value) if isinstance(value, dict) else value
    if depth > _MOST_ENVELOPES or not isinstance(inner, list):
        yield value
    else:
        for item in inner:
            yield from _unwrapped(item, depth + 1)


def _content(reply: dict[str, Any]) -> list[Any] | None:
    if reply.keys() & {"number", "iid", "key", "summary", "object_kind", "sender"} or {"id", "title"} <= reply.keys():
        return None
    if isinstance(reply.get("bug"), dict):
        return None
    for name in _ENVELOPES:
        inner = reply.get(name)
        if name == "data" and isinstance(inner, str) and inner.startswith("{"):
            # ZenTao's older API puts JSON inside a string.
            try:
                inner = json.loads(inner)
            except (ValueError, RecursionError):
                return None
        if isinstance(inner, dict):
            return list(inner.values()) if all(map(str.isdigit, inner)) else [inner]
        if isinstance(inner, list):
            return inner
    return None
