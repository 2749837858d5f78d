"""A real Neo4j for a test run. It ignores NEO4J_URI: tests write to the only database, and nothing in it is deleted."""

import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import docker
from docker.errors import DockerException

from api.local.neo4j.conf import SHARED_SETTINGS, image_variable
from api.local.neo4j.installation import USERNAME
from api.local.neo4j.jars import NEO4J_VERSION
from api.local.neo4j.local import LocalNeo4j, Neo4jAddress
from api.local.ports import LOOPBACK

IMAGE = f"neo4j:{NEO4J_VERSION}"
BOLT_PORT = 7687


@contextmanager
def neo4j_server(scratch: Path) -> Iterator[Neo4jAddress]:
    with _container() if _local_docker_runs() else _local_server(scratch) as address:
        yield address


def _local_docker_runs() -> bool:
    """A remote engine does not count: a port that it publishes on its loopback is out of our reach."""
    try:
        with closing(docker.from_env(version="1.44", timeout=5)) as client:
            return client.api.base_url == "http+docker://localhost" and client.ping()
    except (DockerException, OSError):
        return False


@contextmanager
def _local_server(scratch: Path) -> Iterator[Neo4jAddress]:
    server = LocalNeo4j(scratch)
    try:
        yield server.ensure()
    finally:
        server.stop()


@contextmanager
def _container() -> Iterator[Neo4jAddress]:
    from testcontainers.community.neo4j import Neo4jContainer
    from testcontainers.core.config import testcontainers_config

    # The reaper container publishes a port on every interface. The block below removes our container without it.
    testcontainers_config.ryuk_disabled = True
    password = secrets.token_hex(24)
    container = Neo4jContainer(IMAGE, username=USERNAME, password=password)
    for setting, value in SHARED_SETTINGS.items():
        container.with_env(image_variable(setting), value)
    # `with_bind_ports` cannot name an interface, but this mapping goes to the Docker client as it is.
    container.ports = {f"{BOLT_PORT}/tcp": (LOOPBACK, None)}
    with container:
        yield Neo4jAddress(f"bolt://{LOOPBACK}:{container.get_exposed_port(BOLT_PORT)}", USERNAME, password, None)
