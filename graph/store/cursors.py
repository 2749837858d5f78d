"""How far each `sync` has come. It is no knowledge, so it makes no revision."""

from datetime import datetime
from functools import partial

from graph.access import Caller
from graph.ids import digest
from graph.store.database import Database
from graph.store.models import SyncCursor
from graph.store.schema import fetch, put
from graph.wire.sync import Cursor


def sync_cursor(database: Database, caller: Caller, cursor: Cursor) -> Cursor:
    caller.require("ingester", [cursor.repo])
    key = digest(cursor.repo, cursor.source)
    if cursor.reached:
        database.writing(partial(put, node=SyncCursor(key=key, reached=cursor.reached.isoformat())))
        return cursor
    found = fetch(database, SyncCursor, key)
    return cursor.model_copy(update={"reached": datetime.fromisoformat(found.reached) if found else None})
