"""OTLP JSON: from spans to the calls between services that they show."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple
from urllib.parse import SplitResult, urlsplit

from graph.errors import BadInput
from graph.model.traces import MAX_SIGHTINGS, Sighting, Traffic
from ingest.text.escapes import storable

_KINDS = {"2": "SERVER", "3": "CLIENT", "4": "PRODUCER", "5": "CONSUMER"}
# What looks like a value and not like a word of a route.
_VALUE = re.compile(r"(?<=/)(?!v\d{1,2}(?:/|$))[^/{:<]*[\d@%][^/]*")
_MOST_CHARS = 500


class Span(NamedTuple):
    key: tuple[str, str]
    causes: list[tuple[str, str]]  # its parent, and the spans that it links to
    service: str
    kind: str
    name: str
    start: datetime | None
    attributes: Mapping[str, str]

    def first(self, *keys: str) -> str:
        """The value of the first key that the span has. OpenTelemetry has renamed most attributes over time."""
        return next(filter(None, map(self.attributes.get, keys)), "")


def is_otlp(start: bytes) -> bool:
    return re.search(rb'"(?:resourceSpans|resource_spans)"\s*:', start.replace(b"\0", b"")) is not None


def read_spans(text: str) -> tuple[list[Span], str]:
    """One document, or several in a row. Also says why the rest was not read, if some was."""
    spans: list[Span] = []
    decoder, at = json.JSONDecoder(), 0
    while (start := re.compile(r"\S").search(text, at)) is not None:
        try:
            document, at = decoder.raw_decode(text, start.start())
            spans += [
                span for each in (document if isinstance(document, list) else [document]) for span in _spans(each)
            ]
        except (ValueError, TypeError, AttributeError, KeyError, RecursionError, OverflowError, OSError) as error:
            line = text.count("\n", 0, start.start()) + 1
            cause = error if isinstance(error, ValueError) else "a part of it is missing or of the wrong type"
            return spans, f"not OTLP JSON from line {line} on ({cause})"
    return spans, "" if spans else "it holds no spans"


def sightings_of(spans: Sequence[Span]) -> list[Sighting]:
    by_key = {each.key: each for each in spans}
    answers = {cause: each for each in spans if each.kind == "SERVER" for cause in each.causes[:1]}
    found: dict[str, Sighting] = {}
    for span in sorted(spans, key=lambda each: each.start or datetime.max.replace(tzinfo=UTC)):
        cause = next(filter(None, map(by_key.get, span.causes)), None)
        traffic = None
        if span.kind == "CLIENT":
            traffic = _request(span, answers.get(span.key))
        elif span.kind == "SERVER" and cause and cause.kind != "CLIENT" and cause.service != span.service:
            traffic = _request(cause, span)
        elif span.kind == "CONSUMER" and (topic := span.first("messaging.destination.name", "messaging.destination")):
            publisher = cause.service if cause and cause.kind == "PRODUCER" else ""
            traffic = _traffic(
                span, "topic", publisher, "", span.first("messaging.rabbitmq.destination.routing_key") or topic
            )
        if traffic:
            found.setdefault(traffic.model_dump_json(), Sighting(traffic=traffic, first=span.start))
    if len(found) > MAX_SIGHTINGS:
        raise BadInput(f"the traces show more than {MAX_SIGHTINGS:,} different calls; send fewer at a time")
    return list(found.values())


def _request(client: Span, server: Span | None) -> Traffic | None:
    both = client._replace(attributes={**client.attributes, **(server.attributes if server else {})})
    url = _url(client.first("url.full", "http.url"))
    provider = (
        server.service
        if server
        else client.first("service.peer.name", "peer.service", "server.address", "net.peer.name") or url.hostname or ""
    )
    if method := both.first("rpc.method"):
        service = both.first("rpc.service")
        return _traffic(client, "grpc", provider, "", method if "/" in method else f"{service}/{method}")
    if table := client.first("db.collection.name", "db.sql.table"):
        return _traffic(client, "table", "", "", table)
    if method := both.first("http.request.method", "http.method"):
        route = server.first("http.route") if server else ""
        path = both.first("url.path", "http.target").partition("?")[0] or url.path or "/"
        name = route if route and not route.endswith("*") else _VALUE.sub("{id}", path)
        return _traffic(client, "http", provider, method.upper(), "/" + name.lstrip("/"))
    return None


def _url(written: str) -> SplitResult:
    try:
        return urlsplit(written.replace("[", "").replace("]", ""))
    except ValueError:
        return urlsplit("")


def _traffic(span: Span, kind: Any, provider: str, method: str, name: str) -> Traffic:
    line, file = span.first("code.line.number", "code.lineno"), span.first("code.file.path", "code.filepath")
    texts = {
        "consumer": span.service,
        "provider": provider,
        "method": method,
        "name": name,
        "file": file.replace("\\", "/"),
    }
    kept = {key: text[:_MOST_CHARS] for key, text in texts.items()}
    return Traffic(kind=kind, line=int(line) if line.isdecimal() and len(line) < 9 else 0, **kept)


def _spans(document: Mapping[str, Any]) -> Iterator[Span]:
    for resource in _get(document, "resourceSpans", []):
        service = _attributes(_get(resource, "resource", {})).get("service.name", "")
        scopes = _get(resource, "scopeSpans", []) or _get(resource, "instrumentationLibrarySpans", [])
        for span in (each for scope in scopes for each in _get(scope, "spans", [])):
            trace, kind, start = _key(span)[0], _get(span, "kind", 0), int(_get(span, "startTimeUnixNano", 0))
            yield Span(
                key=_key(span),
                causes=[(trace, _get(span, "parentSpanId", "").lower()), *map(_key, _get(span, "links", []))],
                service=service,
                kind=_KINDS.get(str(kind), str(kind).removeprefix("SPAN_KIND_")),
                name=_get(span, "name", ""),
                start=datetime.fromtimestamp(start // 10**9, UTC) if start else None,
                attributes=_attributes(span),
            )


def _key(holder: Mapping[str, Any]) -> tuple[str, str]:
    return _get(holder, "traceId", "").lower(), _get(holder, "spanId", "").lower()


def _attributes(holder: Mapping[str, Any]) -> dict[str, str]:
    listed = _get(holder, "attributes", [])
    return {each["key"]: storable(str(next(iter(_get(each, "value", {}).values()), ""))) for each in listed}


def _get(holder: Mapping[str, Any], key: str, otherwise: Any) -> Any:
    """Some exporters keep protobuf's own field names."""
    return holder.get(key) or holder.get(re.sub("[A-Z]", r"_\g<0>", key).lower()) or otherwise
