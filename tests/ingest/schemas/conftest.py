import sqlite3
import uuid
from contextlib import closing

import pytest

from api.cli.measurements import ingest_data


class Store:
    """A SQLite database of a shop, and its scope."""

    def __init__(self, lore, path, name):
        self.lore, self.path, self.name = lore, path, name
        self.run(
            "create table customers (id integer, name text)",
            "create table orders (id integer, customer_id integer, amount real)",
        )
        self.run(*(f"insert into customers values ({n}, 'Private Name {n}')" for n in range(1, 41)))
        self.run(*(f"insert into orders values ({1000 + n}, {n % 30 + 1}, {n}.5)" for n in range(120)))

    def run(self, *statements):
        with closing(sqlite3.connect(self.path)) as connection:
            connection.executescript(f"pragma synchronous = off; begin; {';'.join(statements)}; commit")

    def ingest(self):
        return ingest_data([str(self.path)], repo=self.name)

    def joins(self, **fields):
        return {(each["child"], each["parent"]): each for each in self.lore.ask("joins", self.name, **fields)["joins"]}

    def grades(self, **fields):
        return {ends: each["grade"] for ends, each in self.joins(**fields).items()}

    def check(self, sql, **fields):
        return self.lore.ask("check/sql", self.name, sql=sql, **fields)


@pytest.fixture
def store(lore, tmp_path, monkeypatch):
    monkeypatch.setenv("LOREBASE_URL", lore.url)
    return Store(lore, tmp_path / "shop.db", f"d{uuid.uuid4().hex[:8]}")
