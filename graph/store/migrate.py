"""Brings a database to this release's format, or refuses it."""

import re
from collections.abc import Callable
from functools import cache
from itertools import groupby

from cypher.catalog import migrations
from graph.errors import NewerFormat, Unavailable
from graph.store.blobs import convert_blobs
from graph.store.database import Database
from graph.store.leases import Lease
from graph.store.repacking import repack
from graph.store.schema import missing_indexes

# A vector search can filter with IN since 2026.06.
_OLDEST_NEO4J = (2026, 6)
_WAIT_SECONDS = 3600
# What a format needs besides its Cypher. Each can run again after it was cut off.
_CONVERSIONS: dict[int, list[Callable[[Database, Lease], None]]] = {5: [repack, convert_blobs]}
_SCHEMA = re.compile(r"^(?:CREATE|DROP) (?:\w+ )?(?:CONSTRAINT|INDEX) ", re.MULTILINE)


@cache
def current_format() -> int:
    return migrations()[-1].number


def migrate(database: Database) -> None:
    """Creates missing indexes and runs pending migrations. An interrupted migration resumes."""
    check_server(database)
    refuse_newer(stored := _stored_format(database))
    _apply(database, [index.statement for index in missing_indexes(database)])
    if stored == current_format():
        return
    with Lease(database, "the migration").held(wait=_WAIT_SECONDS) as lease:
        if (stored := _stored_format(database)) < current_format():
            database.write("ledger.begin_migration", format=current_format(), stored=stored)
            migrate_from(database, lease, stored)
            database.write("ledger.end_migration", format=current_format())


def migrate_from(database: Database, lease: Lease, stored: int) -> None:
    """Runs the migrations after format `stored`. `import` uses this too."""
    for number, statements in migrations():
        if number > stored:
            # Schema statements share a transaction, which is faster, but cannot share it with any other kind.
            for _, alike in groupby(statements, key=lambda statement: bool(_SCHEMA.search(statement))):
                _apply(database, list(alike))
            for convert in _CONVERSIONS.get(number, ()):
                convert(database, lease)


def _stored_format(database: Database) -> int:
    state = next(iter(database.latest("ledger.state")), None)
    if state is None or state["format"] > current_format() or state["migrating_from"] is None:
        return int(state["format"]) if state else 0
    return int(state["migrating_from"])


def refuse_newer(stored: int) -> None:
    if stored > current_format():
        raise NewerFormat(
            f"this store has format {stored}, and this Lorebase reads up to format {current_format()}; "
            "upgrade Lorebase. The store was not changed"
        )


def _apply(database: Database, statements: list[str]) -> None:
    if statements:
        database.writing(lambda tx: [list(tx.stream(statement, {})) for statement in statements])
        database.write("ledger.await_indexes")


def check_server(database: Database) -> None:
    version = database.server_version()
    # Aura upgrades itself, and reports a fixed version.
    if "aura" not in version and tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_NEO4J:
        raise Unavailable(f"this Neo4j is {version}, and Lorebase needs 2026.06 or later; or unset NEO4J_URI")
