import uuid

import psycopg
import pytest

from tests.ingest.data.databases import Maker
from tests.postgres import postgres_server


@pytest.fixture(scope="session")
def postgres():
    """Makes an empty database and returns its URL."""
    with postgres_server() as url, psycopg.connect(f"{url}/postgres", autocommit=True) as admin:

        def new_database() -> str:
            name = f"d{uuid.uuid4().hex[:8]}"
            admin.execute(f"create database {name}")
            return f"{url}/{name}"

        yield new_database


@pytest.fixture(scope="session")
def emptied_postgres(postgres):
    """One database for many tests, since each new one is hundreds of files."""
    url = postgres()

    def emptied() -> str:
        with psycopg.connect(url) as connection:
            connection.execute("drop schema public cascade; create schema public")
        return url

    return emptied


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def engine(request, tmp_path):
    return Maker(
        request.param, tmp_path, request.getfixturevalue("emptied_postgres") if request.param == "postgresql" else None
    )


@pytest.fixture
def sqlite(tmp_path):
    return Maker("sqlite", tmp_path, None)
