"""Middleware that gives each request an id, a log line and metrics, and answers it if its handler crashes."""

import logging
import re
import secrets
import time
from http import HTTPMethod

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api.http.guard import note_failure, problem
from api.http.metrics import OTHER, Metrics
from api.logs import request_id
from graph.errors import LorebaseError

ID_HEADER = "X-Request-ID"
# A proxy's id is kept if it is a UUID or hexadecimal, which no token of ours and no prose is.
_GIVEN_ID = re.compile(r"[0-9a-fA-F-]{8,64}")
_POLLED = ("/healthz", "/readyz", "/metrics")
# As nginx has it: the client left before there was a reply.
_CLIENT_LEFT = 499
_log = logging.getLogger(__name__)


class Observer:
    def __init__(self, app: ASGIApp, metrics: Metrics, paths: set[str]) -> None:
        """`paths` are those of the routes, to name a request that was refused before it reached its own."""
        self._paths = paths
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given = Headers(scope=scope).get(ID_HEADER, "")
        reply = _Reply(send, given if _GIVEN_ID.fullmatch(given) else secrets.token_hex(8))
        outer, start = request_id.set(reply.id), time.perf_counter()
        try:
            with self._metrics.in_progress.track_inprogress():
                await self._app(scope, receive, reply.send)
        except ClientDisconnect:
            pass
        except Exception as error:
            note_failure(scope, error)
            if reply.status is None:
                await problem(crash(error))(scope, receive, reply.send)
        finally:
            self._record(scope, reply.status or _CLIENT_LEFT, time.perf_counter() - start)
            request_id.reset(outer)
        return None

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        route = getattr(scope.get("route"), "path", None) or (scope["path"] if scope["path"] in self._paths else OTHER)
        self._metrics.request_answered(route, status=status, seconds=seconds)
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else OTHER
        fields = {"method": method, "route": route, "status": status, "seconds": round(seconds, 4)}
        error = scope.get("lorebase.failure")
        if isinstance(error, LorebaseError):
            fields["error"] = error.code
        if status >= 500 or (error and not isinstance(error, LorebaseError)):
            _log.error("request failed", exc_info=error, extra={"fields": fields})
        else:
            is_routine = route in _POLLED and status < 400
            _log.log(logging.DEBUG if is_routine else logging.INFO, "request", extra={"fields": fields})


def crash(error: Exception) -> LorebaseError:
    """What a client is told of an error that nobody foresaw."""
    return LorebaseError(
        f"the service failed with {type(error).__name__}; its log has the details under request {request_id.get()}"
    )


class _Reply:
    def __init__(self, send: Send, request: str) -> None:
        self._send = send
        self.id = request
        self.status: int | None = None

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            message.setdefault("headers", [])
            MutableHeaders(scope=message)[ID_HEADER] = self.id
        await self._send(message)
