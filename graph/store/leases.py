"""Leases: locks in the database that outlast a transaction. A holder that dies loses its lease within seconds."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from graph.errors import Unavailable
from graph.store.database import Database, Transaction

T = TypeVar("T")
LEASE_SECONDS = 12.0
_log = logging.getLogger(__name__)


class LeaseBusy(Unavailable):
    pass


class Lease:
    def __init__(self, database: Database, key: str) -> None:
        self._database = database
        self._key = key
        self._parameters = {"key": key, "holder": uuid.uuid4().hex, "millis": int(LEASE_SECONDS * 1000)}

    def fence(self, tx: Transaction) -> None:
        """Fails unless the lease is still ours, and keeps it ours until `tx` ends."""
        if not tx.run("leases.extend", **self._parameters):
            raise Unavailable(f"another writer took over {self._key} after this one stalled; try again")

    def writing(self, work: Callable[[Transaction], T]) -> T:
        def fenced(tx: Transaction) -> T:
            self.fence(tx)
            return work(tx)

        return self._database.writing(fenced)

    @contextmanager
    def held(self, *, wait: float) -> Iterator["Lease"]:
        deadline = time.monotonic() + wait
        while not self._database.write_idempotent("leases.take", **self._parameters):
            if time.monotonic() >= deadline:
                raise LeaseBusy(f"another writer still holds {self._key}; try again when it is done")
            time.sleep(0.1)
        done = threading.Event()
        threading.Thread(target=self._renew, args=(done,), name=f"lease {self._key}", daemon=True).start()
        try:
            yield self
        finally:
            done.set()
            self._attempt("leases.release")

    def _renew(self, done: threading.Event) -> None:
        while not done.wait(LEASE_SECONDS / 4):
            self._attempt("leases.extend")

    def _attempt(self, query: str) -> None:
        try:
            self._database.write_idempotent(query, **self._parameters)
        except Unavailable as error:
            # The lease then runs out by itself, and the fence stops any write that comes too late.
            _log.warning("%s on %s failed: %s", query, self._key, error)
