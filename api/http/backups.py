"""`POST /v1/export` and `POST /v1/import`, whose bodies are a file and no JSON.

Each passes through a temporary file, so that a failure is a status and never half a body or half a store.
"""

import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Annotated, Any

from fastapi import APIRouter, Depends, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from api.service import Service
from graph.errors import Unavailable
from graph.model.access import EVERYTHING, Caller
from graph.model.admin import Imported
from graph.store.backup.exporting import export
from graph.store.backup.importing import import_archive

MEDIA_TYPE = "application/gzip"
_CHUNK_BYTES = 1024 * 1024
_FILE: dict[str, Any] = {"content": {MEDIA_TYPE: {"schema": {"type": "string", "format": "binary"}}}}


def add_backup_routes(router: APIRouter, service: Service, identify: Callable[..., Awaitable[Caller]]) -> None:
    def admin(caller: Annotated[Caller, Depends(identify)]) -> None:
        caller.require("admin", [EVERYTHING])

    @router.post(
        "/v1/export",
        summary="The whole store with all its history, as one file.",
        operation_id="export",
        dependencies=[Depends(admin)],
        response_class=StreamingResponse,
        responses={200: _FILE},
    )
    def export_store() -> StreamingResponse:
        with ExitStack() as stack:
            file = stack.enter_context(_spool())
            export(service.store.database, service.store.ledger, file)
            file.flush()
            headers = {"Content-Length": str(file.tell())}
            return StreamingResponse(_chunks(file, stack.pop_all()), media_type=MEDIA_TYPE, headers=headers)

    @router.post(
        "/v1/import",
        summary="Restores an export into an empty store, whole or not at all.",
        operation_id="import",
        dependencies=[Depends(admin)],
        openapi_extra={"requestBody": {"required": True, **_FILE}},
    )
    async def import_store(request: Request) -> Imported:
        with _spool() as file:
            async for chunk in request.stream():
                await run_in_threadpool(file.write, chunk)
            answer = await run_in_threadpool(import_archive, service.store.database, file)
        await run_in_threadpool(service.present.settle)
        service.vectors.wake()
        return answer


@contextmanager
def _spool() -> Iterator[IO[bytes]]:
    try:
        with tempfile.TemporaryFile() as file:
            yield file
    except OSError as error:
        raise Unavailable(f"the service cannot keep the file in its TMPDIR: {error.strerror}") from error


def _chunks(file: IO[bytes], closing: ExitStack) -> Iterator[bytes]:
    with closing:
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
