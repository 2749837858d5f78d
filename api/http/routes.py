"""`POST /v1/<command>` for each command of the table: translation only."""

from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Body, Depends, Header, Request, Response
from fastapi.responses import PlainTextResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, ValidationError

from api.commands import Command, commands
from api.http.backups import add_backup_routes
from api.service import Service
from graph.errors import Importing
from graph.model.access import Caller
from graph.model.base import Problem
from graph.model.reads import Answer

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]
Unlisted = Annotated[str, Header(include_in_schema=False)]
Actor = Annotated[str, Header(alias="Lorebase-Actor", max_length=600, description="Who writes, percent-encoded.")]
# FastAPI builds a validator for each mention of a model, at every start. So one status names it, and the rest refer.
_AS_PROBLEM = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Problem"}}}}
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    400: {"model": Problem},
    **dict.fromkeys((401, 403, 404, 409, 413, 422, 429, 503), _AS_PROBLEM),
}


async def _caller(request: Request, _bearer: Bearer, _actor: Actor = "anonymous") -> Caller:
    """The guard has checked the two headers, which stand here for the OpenAPI document."""
    caller: Caller = request.state.caller
    return caller


def routes(service: Service) -> APIRouter:
    router = APIRouter(responses=_PROBLEMS)

    @router.get("/healthz")
    async def healthz() -> dict[str, bool]:
        """The process is alive."""
        return {"alive": True}

    @router.get("/readyz")
    def readyz() -> dict[str, bool]:
        """The database answers, and has a format that this release reads."""
        # A service that is not ready gets restarted, which would end the import.
        with suppress(Importing):
            service.store.ledger.revision()
        return {"ready": True}

    for command in commands(service):
        _add(router, command, service)
    add_backup_routes(router, service, _caller)
    return router


def _add(router: APIRouter, command: Command, service: Service) -> None:
    request_type, answer_type = command.request_type, command.answer_type

    def endpoint(caller: Annotated[Caller, Depends(_caller)], request: Any, accept: Unlisted = "") -> Response:
        answer = command.run(caller, request)
        headers = _checkout_header(service, request, answer)
        render = command.text if accept.startswith("text/plain") else None
        if (text := service.runs.shown(caller, command.name, request, answer, render)) is not None:
            return PlainTextResponse(text + "\n", headers=headers)
        return Response(answer.model_dump_json(), media_type="application/json", headers=headers)

    endpoint.__annotations__["request"] = Annotated[
        request_type, Body() if _needs_body(request_type) else Body(default_factory=request_type)
    ]
    name = command.name.replace("/", "_")
    router.post(f"/v1/{command.name}", response_model=answer_type, summary=command.summary, operation_id=name)(endpoint)


def _needs_body(request_type: type[BaseModel]) -> bool:
    try:
        request_type()
    except ValidationError:
        return True
    return False


def _checkout_header(service: Service, request: object, answer: object) -> dict[str, str]:
    if isinstance(answer, Answer) and (reflected := service.reflected(getattr(request, "checkout", []), answer)):
        repo, commit = reflected
        return {"Lorebase-Checkout": f"{commit} {quote(repo)}"}
    return {}
