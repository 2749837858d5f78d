"""System time: one counter of revisions, and the lock under which every write is published."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

from graph.errors import LorebaseError, Unavailable
from graph.store.database import Database, Transaction
from graph.store.imports import await_import, under_way
from graph.store.migrate import refuse_newer
from graph.store.models import Revision
from graph.store.schema import fetch
from graph.store.seals import seal_of
from graph.text.redaction import RULES_VERSION

T = TypeVar("T")
_MOST_CACHED = 1000


@dataclass(frozen=True)
class Cause:
    """Who wrote, why, from which source, and into which scopes."""

    actor: str
    reason: str
    source: str
    scopes: tuple[str, ...]


class Ledger:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._settled = 0
        self._known: tuple[object, dict[Hashable, Any]] = None, {}
        self._erasures = 0
        self._imports = 0
        self._last_seen: tuple[int, float | None] = (0, None)  # a revision, and its time
        # Only an erasure changes what was published, so only it makes a cache wrong.
        self.on_erasure: list[Callable[[], None]] = []
        # An import clears away what was sent and never published.
        self.on_import: list[Callable[[], None]] = []
        # Called after each write of knowledge.
        self.on_write: list[Callable[[], object]] = []
        # Passes stored text through the present rules of redaction. Nothing is read before that.
        self.redact_stored: Callable[[], None] | None = None

    def revision(self) -> int:
        """The newest revision, all of whose writes are visible."""
        state = self._database.latest("ledger.state")
        if not state:
            raise Unavailable("the database has lost its ledger; restart the service to set up a new store")
        refuse_newer(state[0]["format"])
        if state[0]["importing"]:
            await_import(self._database)
            return self.revision()
        if state[0]["redaction"] < RULES_VERSION and self.redact_stored:
            self.redact_stored()
            return self.revision()
        self._notice_replacement(state[0]["revision"], state[0]["time"])
        if state[0]["imports"] != self._imports:
            for drop_cache in self.on_import:
                drop_cache()
            self._imports = state[0]["imports"]
        if state[0]["erasures"] > self._erasures:
            for drop_cache in self.on_erasure:
                drop_cache()
            self._erasures = state[0]["erasures"]
        if state[0] != self._known[0]:
            self._known = state[0], {}
        revision: int = state[0]["revision"]
        if revision > self._settled:
            # Neo4j shows a reader parts of a transaction while it is being applied. Its lock outlasts that.
            self._database.write_idempotent("ledger.lock")
            self._settled = max(self._settled, revision)
        return revision

    def cached(self, key: Hashable, read: Callable[[], T]) -> T:
        """Memoizes `read` until `revision` finds a new write, commit or checkout. Call `revision` first."""
        known = self._known[1]
        if key in known:
            value: T = known[key]
        else:
            value = read()
            known.update({key: value} if len(known) < _MOST_CACHED else {})
        return value

    def _notice_replacement(self, revision: int, time: float | None) -> None:
        """Drops all caches if the database was restored or swapped, since revision numbers then mean other things."""
        seen, seen_time = last_seen = self._last_seen
        if (revision, time) == last_seen:
            return
        found = fetch(self._database, Revision, seen, on_leader=True)
        if seen and not (found and found.time == seen_time):
            for drop_cache in (*self.on_import, *self.on_erasure):
                drop_cache()
            self._settled = self._erasures = 0
        self._last_seen = revision, time

    def erasures(self) -> int:
        """How often stored text was changed. A cache on disk holds only while this stays the same."""
        return int(self._database.latest("ledger.state")[0]["erasures"])

    def publish(self, cause: Cause, write: Callable[[Transaction, int], object]) -> int:
        """Runs `write` under the next revision number, in one transaction with that revision's record."""

        def work(tx: Transaction) -> int:
            number = self._lock(tx) + 1
            append(tx, number, cause)
            write(tx, number)
            return number

        published = self._database.writing(work)
        self._settled = max(self._settled, published)
        return published

    def exclusively(self, work: Callable[[Transaction, int], T]) -> T:
        """Runs `work` with the newest revision, which stays the newest. It calls `append` if it writes."""
        result = self._database.writing(lambda tx: work(tx, self._lock(tx)))
        for follow in self.on_write:
            follow()
        return result

    def _lock(self, tx: Transaction) -> int:
        """Takes the lock, and notes that all earlier revisions are fully visible, so readers need not wait for it."""
        newest = lock(tx)
        self._settled = max(self._settled, newest)
        return newest

    def record(self, number: int) -> Revision:
        if (record := fetch(self._database, Revision, number)) is None:
            raise LorebaseError(f"the store has lost revision {number}; run: lorebase verify")
        return record

    def revision_by(self, time: float) -> int:
        """The last revision published by `time`, or 0."""
        found = self._database.read("ledger.revision_by_time", time=time)
        return int(found[0]["number"]) if found else 0


def lock(tx: Transaction) -> int:
    """Takes the ledger's lock until `tx` ends, and returns the newest revision."""
    state = tx.run("ledger.lock")[0]
    refuse_newer(state["format"])
    if state["importing"]:
        raise under_way()
    return int(state["revision"])


def append(tx: Transaction, number: int, cause: Cause) -> None:
    (found,) = tx.run(
        "ledger.append",
        number=number,
        actor=cause.actor,
        reason=cause.reason,
        source=cause.source,
        scopes=list(cause.scopes),
    )
    tx.run("seals.revision", number=number, changes={"seal": seal_of(["Revision"], found["revision"])})
