"""Cursors: how far `sync` has come, and at which Step a repo's documents were last read. They make no revision."""

from collections.abc import Iterable
from datetime import datetime
from functools import partial

from graph.model.access import Caller
from graph.model.ticket import Cursor
from graph.store.database import Database, Transaction
from graph.store.leases import Lease
from graph.store.models import SyncCursor
from graph.store.schema import fetch, put
from graph.text.hashing import digest

# Before the first read, and while one is under way.
NO_STEP = 0


def sync_cursor(database: Database, caller: Caller, cursor: Cursor) -> Cursor:
    """Stores the cursor if it has a time, and otherwise reads it."""
    caller.require("ingester", [cursor.repo])
    key = digest(cursor.repo, cursor.source)
    if cursor.reached:
        database.writing(partial(put, node=SyncCursor(key=key, reached=cursor.reached.isoformat())))
        return cursor
    found = fetch(database, SyncCursor, key)
    return cursor.model_copy(update={"reached": datetime.fromisoformat(found.reached) if found else None})


def followed_steps(database: Database, repos: Iterable[str]) -> dict[str, int]:
    """For each repo, the Step at which knowledge was last extracted from its files."""
    keys = {_key(repo): repo for repo in repos}
    found = database.read("cursors.get_many", keys=list(keys)) if keys else []
    return dict.fromkeys(keys.values(), NO_STEP) | {keys[key]: int(number) for key, number in found}


def set_followed(tx: Transaction, *, repo: str, number: int) -> None:
    put(tx, SyncCursor(key=_key(repo), reached=str(number)))


def _key(repo: str) -> str:
    return f"followed-{digest(repo)}"


def documents_lease(database: Database, repo: str) -> Lease:
    """Held while knowledge is read from a repo's files. Whoever also needs the repo's own lease takes this first."""
    return Lease(database, f"the documents of {repo}")
