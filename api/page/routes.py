"""Serves the review page. Its files hold no data: it asks `POST /v1/` for that, like any other client."""

from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse, JSONResponse, RedirectResponse
from pydantic import Field
from starlette.applications import Starlette
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from api.page.entry import LoginCodes
from graph.model.base import Request
from graph.model.settings import Settings

_FOLDER = Path(__file__).with_name("static")
_FILES = "/review/static"
_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With no policy allowed, the browser itself refuses to turn a string into markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    # Scripts of two releases must not meet after an upgrade.
    "Cache-Control": "no-cache",
}


class EntryRequest(Request):
    code: str = Field(max_length=200)


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


class PageFiles:
    """Answers ahead of the guard and under any host name, since a browser fetches these before it can send a token."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        # Every address is relative, so that a proxy may put the service below a path.
        self._files = Starlette(
            routes=[
                Route("/", lambda _: RedirectResponse("review")),
                Route("/review/", lambda _: RedirectResponse("../review")),
                Route("/review", lambda _: FileResponse(_FOLDER / "index.html", headers=_HEADERS)),
                Mount(_FILES, _Files(directory=_FOLDER)),
            ]
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"] if scope["type"] == "http" else ""
        is_file = path in ("/", "/review", "/review/") or path.startswith(f"{_FILES}/")
        await (self._files if is_file else self._app)(scope, receive, send)


def entry_routes(settings: Settings) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    entry = LoginCodes(settings.owner_key.get_secret_value() if settings.owner_key else None)

    @router.post("/review/entry")
    async def enter(request: EntryRequest) -> Response:
        return JSONResponse({"token": entry.redeem(request.code)}, headers={"Cache-Control": "no-store"})

    return router
