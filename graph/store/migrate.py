"""Brings a database to this release's format, or refuses it."""

import re
from functools import cache
from itertools import groupby

from cypher.catalog import migrations, queries
from graph.errors import NewerFormat, Unavailable
from graph.store.database import Database, Transaction

# A vector search can filter with IN since 2026.06.
_OLDEST_NEO4J = (2026, 6)
_SCHEMA = re.compile(r"^(?:CREATE|DROP) (?:\w+ )?(?:CONSTRAINT|INDEX) ", re.MULTILINE)


@cache
def current_format() -> int:
    return migrations()[-1].number


def migrate(database: Database) -> None:
    check_server(database)
    state = database.latest("ledger.state")
    stored = state[0]["format"] if state else 0
    refuse_newer(stored)
    migrate_from(database, stored)


def migrate_from(database: Database, stored: int) -> None:
    for number, statements in migrations():
        if number > stored:
            # Schema statements share a transaction, which is faster, but cannot share it with any other kind.
            for _, alike in groupby(statements, key=lambda statement: bool(_SCHEMA.search(statement))):
                _apply(database, list(alike))
            database.write("ledger.record_format", format=number)


def refuse_newer(stored: int) -> None:
    if stored > current_format():
        raise NewerFormat(
            f"this store has format {stored}, and this Lorebase reads up to format {current_format()}; "
            "upgrade Lorebase. The store was not changed"
        )


def _apply(database: Database, statements: list[str]) -> None:
    database.writing(lambda tx: [list(tx.stream(statement, {})) for statement in statements])


def check_server(database: Database) -> None:
    def ask(tx: Transaction) -> str:
        # A server that is too old does not know the CYPHER 25 prefix either.
        text = queries()["ledger.server_version"].removeprefix("CYPHER 25")
        return str(next(iter(list(tx.stream(text, {}))))["version"])

    version = database.reading(ask)
    # Aura upgrades itself, and reports a fixed version.
    if "aura" not in version and tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_NEO4J:
        raise Unavailable(f"this Neo4j is {version}, and Lorebase needs 2026.06 or later; or unset NEO4J_URI")
