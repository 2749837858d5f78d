"""`GET /metrics`, for Prometheus. No label holds a name or a text that a user chose."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from importlib.metadata import version

from fastapi import APIRouter, Request, Response
from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Info,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from api.http.auth import Gate, bearer_token
from api.http.routes import Bearer
from api.service import Service
from graph.errors import BadInput, Unavailable
from graph.model.access import EVERYTHING
from graph.model.status import Status, StatusRequest

OTHER = "other"
# A read takes milliseconds, and a first index minutes.
_BUCKETS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120, 600)
_MOST_VALUES = 16


class Metrics:
    def __init__(self) -> None:
        # Not the library's global one: a process may hold several services.
        registry = self._registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        Info("lorebase_build", "The release.", registry=registry).info({"version": version("lorebase")})
        self.in_progress = Gauge("lorebase_http_requests_in_progress", "Requests being answered.", registry=registry)
        self._requests = Counter("lorebase_http_requests", "Answered requests.", ["route", "status"], registry=registry)
        self._request_seconds = Histogram(
            "lorebase_http_request_seconds", "The time to answer.", ["route"], buckets=_BUCKETS, registry=registry
        )
        self._calls = Counter("lorebase_tool_calls", "Calls of MCP tools.", ["tool", "outcome"], registry=registry)
        self._call_seconds = Histogram(
            "lorebase_tool_call_seconds", "The time of an MCP tool.", ["tool"], buckets=_BUCKETS, registry=registry
        )
        self._tools, self._outcomes = _Bounded(), _Bounded()

    def request_answered(self, route: str, *, status: int, seconds: float) -> None:
        """`route` is the pattern that matched, and never the path that was asked for."""
        self._requests.labels(route, status).inc()
        self._request_seconds.labels(route).observe(seconds)

    def tool_called(self, name: str, *, outcome: str, seconds: float) -> None:
        """`name` is one of our tools, or `OTHER`. `outcome` is `ok` or an error's code."""
        tool = self._tools.label(name)
        self._calls.labels(tool, self._outcomes.label(outcome)).inc()
        self._call_seconds.labels(tool).observe(seconds)

    def text(self, status: Status | None) -> bytes:
        """`status` is None while the database is away."""
        return generate_latest(self._registry) + generate_latest(_Store(status))


class _Bounded:
    """Limits the distinct values of a label, since each makes a time series that lives as long as the process."""

    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._lock = threading.Lock()

    def label(self, value: str) -> str:
        with self._lock:
            if len(self._seen) < _MOST_VALUES:
                self._seen.add(value)
            return value if value in self._seen else OTHER


@dataclass(frozen=True)
class _Store(Collector):
    status: Status | None

    def collect(self) -> Iterable[GaugeMetricFamily]:
        yield GaugeMetricFamily("lorebase_database_up", "Whether Neo4j answered.", self.status is not None)
        # Left out rather than zero, which would read as an empty store with nothing to do.
        if (status := self.status) is None:
            return
        repos = status.repos
        yield GaugeMetricFamily("lorebase_revision", "The newest revision.", status.revision)
        yield GaugeMetricFamily("lorebase_repos", "Indexed repos.", len(repos))
        yield GaugeMetricFamily(
            "lorebase_embedding_failing", "Whether an error delays vectors.", status.vector_error is not None
        )
        waiting = GaugeMetricFamily("lorebase_repos_waiting", "Repos whose index lacks a part.", labels=["part"])
        waiting.add_metric(["vectors"], sum(not each.vectors_done for each in repos))
        waiting.add_metric(["documents"], sum(not each.documents_done for each in repos))
        waiting.add_metric(["history"], sum(bool(each.history_gaps) for each in repos))
        yield waiting


def metrics_routes(service: Service, gate: Gate, metrics: Metrics) -> APIRouter:
    """The figures count over all repos, so the route needs a token for all of them."""
    router = APIRouter()
    # Tokens cannot be checked while the database is down, which a scrape must report. These were valid before.
    admitted: set[bytes] = set()

    @router.get("/metrics", response_class=Response)
    def scrape(request: Request, _bearer: Bearer) -> Response:
        """Metrics in Prometheus's text format."""
        scraper = sha256(bearer_token(request).encode()).digest()
        try:
            caller = gate.admit(request)
            caller.require("reader", [EVERYTHING])
            admitted.add(scraper)
            status = service.status(caller, StatusRequest())
        except BadInput:
            admitted.discard(scraper)
            raise
        except Unavailable:
            if scraper not in admitted:
                raise
            status = None
        return Response(metrics.text(status), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return router
