"""Middleware that checks a request's credential and limits before it reaches a route."""

from anyio import to_thread
from fastapi.responses import JSONResponse
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api.http.auth import Gate
from api.http.limits import IMPORT, SMALL_BYTES, WEBHOOKS, Room, check_json, check_size
from graph.errors import BadInput, LorebaseError, TooMany, Unauthorized

_PROBES = ("/healthz", "/readyz")
# Every other path needs a token. A webhook has a signature in its place, and the page's entry a one-time code.
_WITHOUT_TOKEN = (WEBHOOKS, "/review/entry", "/openapi.json")
# Its route asks the gate itself, since it also answers while the database is away.
_METRICS = "/metrics"
_HEADERS = {Unauthorized: {"WWW-Authenticate": "Bearer"}, TooMany: {"Retry-After": "1"}}


def problem(error: LorebaseError, *, status: int | None = None) -> JSONResponse:
    body = {"error": error.code, "message": str(error).encode(errors="replace").decode()}
    return JSONResponse(body, status or error.http_status, _HEADERS.get(type(error)))


class Guard:
    def __init__(self, app: ASGIApp, gate: Gate) -> None:
        self._app = app
        self._gate = gate
        # Two limits, since anyone can send a webhook slowly, which would otherwise hold up every index.
        self._room, self._strangers_room = Room(), Room()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in (*_PROBES, _METRICS):
            return await self._app(scope, receive, send)
        request, path = Request(scope, receive), scope["path"]
        try:
            size = _body_size(request)
            if purpose := next(filter(path.startswith, _WITHOUT_TOKEN), None):
                self._gate.admit_stranger(request, purpose=purpose)
            else:
                request.state.caller = await to_thread.run_sync(self._gate.admit, request)
            if path == IMPORT:
                return await self._app(scope, receive, send)
            is_large = size > SMALL_BYTES
            async with (self._strangers_room if purpose else self._room).taken(size if is_large else 0):
                body = await request.body()
                if purpose != WEBHOOKS:
                    await to_thread.run_sync(check_json, body) if is_large else check_json(body)
                return await self._app(scope, _replaying(body, receive), send)
        except LorebaseError as error:
            note_failure(scope, error)
            return await problem(error)(scope, receive, send)


def note_failure(scope: Scope, error: Exception) -> None:
    """For the request's line in the log."""
    scope["lorebase.failure"] = error


def _body_size(request: Request) -> int:
    if "transfer-encoding" in request.headers:
        raise BadInput("send the body with a Content-Length")
    check_size(request.scope["path"], size := int(request.headers.get("content-length", 0)))
    return size


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
