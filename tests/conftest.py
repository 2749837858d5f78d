import os
import uuid

import pytest
from httpx._config import DEFAULT_TIMEOUT_CONFIG

from graph.model.settings import Settings
from tests.repos import GitRepo
from tests.servers import neo4j_server
from tests.service import Lore, running_service
from tests.shop import build_shop

# Fixtures that start a Neo4j. The tests in `local` and `trust` start their own.
SERVERS = {"neo4j", "replay"}

# Tests write to the only database that a server has, so they never use the one that this shell points at.
for name in ("URI", "USERNAME", "PASSWORD", "DATABASE"):
    os.environ.pop(f"NEO4J_{name}", None)
for name in ("URL", "TOKEN", "ADMIN_TOKEN", "MODEL", "ACTOR", "WEBHOOK_SECRET", "WEBHOOK_SECRETS"):
    os.environ.pop(f"LOREBASE_{name}", None)

# httpx gives up after five seconds, which a busy machine can exceed. Every client that names no timeout copies this
# one object, and httpx has no public setting for it. The product's own clients all name theirs.
for phase in ("connect", "read", "write", "pool"):
    setattr(DEFAULT_TIMEOUT_CONFIG, phase, 600)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if not (SERVERS & set(item.fixturenames) or item.path.parent.name in ("local", "trust")):
            item.add_marker("quick")


@pytest.fixture(scope="session", autouse=True)
def scratch_home(tmp_path_factory):
    os.environ["LOREBASE_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def neo4j(tmp_path_factory):
    with neo4j_server(tmp_path_factory.mktemp("neo4j")) as address:
        yield address


@pytest.fixture(scope="session")
def settings(neo4j):
    return Settings(neo4j_uri=neo4j.uri, neo4j_username=neo4j.username, neo4j_password=neo4j.password)


@pytest.fixture(scope="session")
def lore(settings) -> Lore:
    with running_service(settings) as service:
        yield service


@pytest.fixture(scope="session")
def new_repo(tmp_path_factory):
    """Makes git repos with names of their own, since all tests share one store."""
    return lambda: GitRepo(tmp_path_factory.mktemp("repos") / f"r{uuid.uuid4().hex[:8]}")


@pytest.fixture
def repo(new_repo):
    return new_repo()


@pytest.fixture(scope="session")
def shop(lore, new_repo):
    repo = new_repo()
    repo.fix = build_shop(repo)
    repo.name = repo.path.name
    lore.index(repo)
    lore.await_vectors(repo)
    return repo
