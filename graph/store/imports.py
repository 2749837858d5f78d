"""Locks the store while an export is imported, and empties it again if the import is interrupted."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from graph.errors import Importing
from graph.store.database import Database, Transaction
from graph.store.leases import LEASE_SECONDS, Lease, LeaseBusy
from graph.store.schema import unique_keys

_LEASE = "the import"
_NODES_PER_WIPE = 2000


def under_way() -> Importing:
    return Importing("an export is being imported into this store; try again when that is done")


@contextmanager
def import_lease(database: Database) -> Iterator[Lease]:
    try:
        # A holder that died has lost it by then.
        with Lease(database, _LEASE).held(wait=LEASE_SECONDS + 1) as lease:
            yield lease
    except LeaseBusy:
        raise under_way() from None


def await_import(database: Database) -> None:
    """Waits for a running import, or rolls back one that was interrupted."""
    with import_lease(database) as lease:
        if database.read("ledger.state")[0]["importing"]:
            abandon(lease)


def abandon(lease: Lease) -> None:
    wipe(lease)
    lease.writing(lambda tx: tx.run("backup.end_import", state={}))


def wipe(lease: Lease) -> None:
    """Deletes what an import has loaded. The query deletes nothing from a store that has a revision."""

    def some(label: str, tx: Transaction) -> int:
        return int(tx.run("backup.wipe", label=label, lease=_LEASE, limit=_NODES_PER_WIPE)[0]["count"])

    # Leases go first, which stops an index that is under way.
    for label in sorted(unique_keys().keys() - {"Ledger", "Present"}, key=lambda each: (each != "Lease", each)):
        while lease.writing(partial(some, label)) == _NODES_PER_WIPE:
            pass
