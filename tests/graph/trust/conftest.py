import pytest
from pydantic import SecretStr

from graph.model.settings import Settings
from graph.store.database import Database
from tests.servers import neo4j_server
from tests.service import running_service

OWNER = "the-owner's-key"


@pytest.fixture(scope="session")
def spare(tmp_path_factory):
    """The settings for a second Neo4j, which tests may empty."""
    with neo4j_server(tmp_path_factory.mktemp("spare")) as address:
        yield Settings(
            neo4j_uri=address.uri,
            neo4j_username=address.username,
            neo4j_password=address.password,
            owner_key=SecretStr(OWNER),
        )


@pytest.fixture(scope="session")
def new_store(spare):
    """Gives a context with a service on an empty store. The one before it must have ended."""

    def start():
        database = Database(spare)
        database.writing(lambda tx: list(tx.stream("MATCH (n) DETACH DELETE n", {})))
        database.close()
        return running_service(spare, token=OWNER)

    return start
