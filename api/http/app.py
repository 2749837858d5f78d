"""The HTTP service."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.routing import Route

from api.commands import invalid
from api.http.auth import Gate
from api.http.guard import Guard, note_failure, problem
from api.http.mcp import McpEndpoint
from api.http.metrics import Metrics, metrics_routes
from api.http.observer import Observer
from api.http.routes import routes
from api.http.webhooks import webhook_routes, webhook_secrets
from api.page.routes import PageFiles, entry_routes
from api.service import Service
from graph.errors import BadInput, LorebaseError
from graph.model.settings import Settings


def create_app(settings: Settings) -> FastAPI:
    """Connects to the database and migrates it before it returns."""
    secrets = webhook_secrets(settings)
    service = Service(settings)
    try:
        gate = Gate(service.store.tokens, settings)
    except BadInput:
        service.close()
        raise

    metrics = Metrics()
    mcp = McpEndpoint(service, observe=metrics.tool_called)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        service.start()
        async with mcp.sessions.run():
            yield
        service.close()

    app = FastAPI(
        title="Lorebase",
        version=version("lorebase"),
        description="Each command answers in JSON, or in compact text with `Accept: text/plain`.",
        lifespan=lifespan,
        # The interactive pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        telemetry={"auto_configure": False},
    )
    app.state.service = service
    app.state.metrics = metrics
    routers = [routes(service), metrics_routes(service, gate, metrics), mcp.routes()]
    routers += [webhook_routes(service, secrets), entry_routes(settings)]
    for router in routers:
        app.include_router(router)
    paths = {each.path for router in routers for each in router.routes if isinstance(each, Route)}
    app.add_middleware(Guard, gate)
    app.add_middleware(PageFiles)
    app.add_middleware(Observer, metrics, paths)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_exception_handler(LorebaseError, _failed)
    return app


def _failed(request: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, LorebaseError)
    note_failure(request.scope, error)
    return problem(error)


def _invalid(_: Request, error: Exception) -> JSONResponse:
    faults = error.errors() if isinstance(error, RequestValidationError) else []
    return problem(invalid((each["loc"][1:], each["msg"]) for each in faults), status=422)
