"""A Lorebase in this process, on a Neo4j of its own. It ignores NEO4J_URI and LOREBASE_URL."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pydantic import SecretStr

from api.commands import commands
from api.local.neo4j.local import LocalNeo4j
from api.service import Service
from graph.collector import tune_for_serving
from graph.errors import Unavailable
from graph.model.access import SERVICE
from graph.model.reads import ReadRequest
from graph.model.settings import Settings
from graph.model.status import StatusRequest
from graph.query.context import ReadContext
from graph.store.steps import Step


class InProcess:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._commands = {command.name: command for command in commands(service)}

    def post(self, command: str, body: str) -> str:
        known = self._commands[command]
        return str(known.run(SERVICE, known.request_type.model_validate_json(body)).model_dump_json())

    def context(self, request: ReadRequest) -> ReadContext:
        return self._service.context(SERVICE, request)

    def align(self, step: Step) -> None:
        self._service.following.align(step)

    def await_vectors(self) -> None:
        pause = 0.05
        while True:
            status = self._service.status(SERVICE, StatusRequest())
            if all(each.vectors_done for each in status.repos):
                return
            if status.vector_error:
                raise Unavailable(f"there are no vectors: {status.vector_error}")
            time.sleep(pause := min(1.5 * pause, 1))


@contextmanager
def scratch_product(home: Path) -> Iterator[InProcess]:
    tune_for_serving()
    server = LocalNeo4j(home)
    with ExitStack() as stack:
        stack.callback(server.stop)
        address = server.ensure()
        settings = Settings(
            neo4j_uri=address.uri,
            neo4j_username=address.username,
            neo4j_password=SecretStr(address.password),
            neo4j_database="neo4j",
        )
        service = Service(settings)
        stack.callback(service.close)
        # `locate` reads no vector of a section.
        service.vectors.embeds_knowledge = False
        service.following.follows_heads = False
        service.vectors.start()
        yield InProcess(service)
