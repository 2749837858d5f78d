"""The one write path: under the ledger's lock, work out the changes, then store them as one revision."""

import threading
from collections.abc import Callable
from datetime import UTC, datetime
from functools import reduce
from typing import NamedTuple, TypeVar

from graph.access import SERVICE, Caller
from graph.errors import BadInput, Conflict
from graph.govern.changes import Changes
from graph.govern.dependants import clear_returned
from graph.govern.saving import PendingWrite
from graph.govern.stranded import close_stranded
from graph.govern.undoing import GOVERNED
from graph.ids import digest
from graph.retrieve.reading import Reading, Sources
from graph.store.database import Database, Transaction
from graph.store.erasures import known_erasures, scrubbed, secrets_in, strings_in
from graph.store.ledger import Cause, append
from graph.store.models import Receipt
from graph.store.schema import fetch, put
from graph.store.views import view_at
from graph.wire.base import Request
from graph.wire.govern import Outcome, Write

R = TypeVar("R", bound=Request)
Plan = Callable[[Changes], Outcome]
_ATTEMPTS_AHEAD = 2


class _Planned(NamedTuple):
    changes: Changes
    outcome: Outcome
    pending: PendingWrite


class Desk:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self._store = sources.store
        # Writers of one service queue here, and so do not each hold a transaction open while they wait.
        self._turn = threading.Lock()

    def changes(self, caller: Caller, revision: int, *, focus: str | None = None) -> Changes:
        view = view_at(self._store, SERVICE, revision, datetime.now(UTC))
        return Changes(Reading(self.sources, view), Reading(self.sources, view.seen_by(caller, focus)))

    def preview(self, caller: Caller, plan: Plan, *, focus: str | None = None) -> Outcome:
        return plan(self.changes(caller, self._store.ledger.revision(), focus=focus))

    def write(
        self,
        caller: Caller,
        request: Write,
        plan: Plan,
        *,
        reason: str,
        focus: str | None = None,
        is_long: bool = False,
    ) -> Outcome:
        """`plan` may run several times, and has no effect but on the changes that it is given.

        One that `is_long` runs before the lock is taken. It runs under the lock only if other writes overtake it.
        """
        self.refuse_erased(request)
        if is_long:
            ahead = self._planned_ahead(caller, plan, focus)
        else:
            ahead = None
            # Loads what is not cached yet before the lock is taken.
            self.changes(caller, self._store.ledger.revision())
        key = digest(caller.actor, request.idempotency_key) if request.idempotency_key else None
        request_hash = digest(type(request).__name__, request.model_dump_json(exclude={"checkout"}))

        def work(tx: Transaction, newest: int) -> tuple[Outcome, list[str]]:
            if key and (repeated := _repeated(self._store.database, key, request_hash)):
                return repeated, []
            is_current = ahead and ahead.changes.revision == newest
            changes, outcome, pending = ahead if ahead and is_current else self._planned(caller, plan, newest, focus)
            to_embed = []
            if pending:
                outcome.revision = newest + 1
                append(tx, outcome.revision, Cause(caller.actor, reason, GOVERNED, tuple(changes.direct_scopes())))
                to_embed = pending.save(tx, outcome.revision)
            if key:
                receipt = outcome.model_dump(include={"revision", "state", "risk"})
                put(tx, Receipt(key=key, request=request_hash, record=outcome.id, **receipt))
            return outcome, to_embed

        with self._turn:
            outcome, to_embed = self._store.ledger.exclusively(work)
        for timeline in to_embed:
            self.sources.worker.embed_now(timeline, outcome.revision)
        return outcome

    def _planned(self, caller: Caller, plan: Plan, revision: int, focus: str | None) -> _Planned:
        changes = self.changes(caller, revision, focus=focus)
        outcome = plan(changes)
        clear_returned(changes)
        outcome.notes = [*outcome.notes, *close_stranded(changes)]
        return _Planned(changes, outcome, PendingWrite(changes))

    def _planned_ahead(self, caller: Caller, plan: Plan, focus: str | None) -> _Planned | None:
        revision = self._store.ledger.revision()
        for _ in range(_ATTEMPTS_AHEAD):
            planned = self._planned(caller, plan, revision, focus)
            if (revision := self._store.ledger.revision()) == planned.changes.revision:
                return planned
        return None

    def without_erased(self, request: R) -> R:
        """For a source, which must stay readable though it still holds the text."""
        erasures, fields = known_erasures(self._store.database), request.model_dump(mode="json", exclude_unset=True)
        found = {each for text in strings_in(fields) for each in secrets_in(text, erasures)} if erasures else set()
        return type(request).model_validate(reduce(scrubbed, sorted(found), fields)) if found else request

    def refuse_erased(self, request: Request) -> None:
        erasures = known_erasures(self._store.database)
        if erasures and any(secrets_in(text, erasures) for text in strings_in(request.model_dump(mode="json"))):
            raise BadInput("this holds text that was erased; take it out and try again")


def _repeated(database: Database, key: str, request_hash: str) -> Outcome | None:
    if (receipt := fetch(database, Receipt, key, on_leader=True)) is None:
        return None
    if receipt.request != request_hash:
        raise Conflict("this idempotency key was used for another request; use a new key")
    fields = {name: getattr(receipt, name) for name in ("revision", "state", "risk")}
    return Outcome(id=receipt.record, notes=["done already under this idempotency key"], **fields)
