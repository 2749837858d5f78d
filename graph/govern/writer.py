"""The one write path: under the ledger's lock, compute the changes, then store them as one revision."""

import threading
from collections.abc import Callable
from datetime import UTC, datetime
from functools import reduce
from typing import NamedTuple, TypeVar

from graph.errors import BadInput, Conflict
from graph.govern.changes import Changes
from graph.govern.dependants import reassess_restored
from graph.govern.proposals import public_id
from graph.govern.saving import PendingWrite
from graph.govern.undoing import GOVERNED
from graph.model.access import SERVICE, Caller
from graph.model.base import Request
from graph.model.govern import Outcome, Write
from graph.model.ids import proposal_key
from graph.model.parts import RelationBody
from graph.model.records import Proposal, Statement
from graph.query.context import ReadContext, Sources
from graph.store.database import Database, Transaction
from graph.store.erasures import known_erasures, scrubbed, secrets_in, strings_in
from graph.store.ledger import Cause, append
from graph.store.models import Receipt
from graph.store.schema import fetch, put
from graph.store.views import view_at
from graph.text.hashing import digest

R = TypeVar("R", bound=Request)
Plan = Callable[[Changes], Outcome]
_ATTEMPTS_AHEAD = 2


class _Planned(NamedTuple):
    changes: Changes
    outcome: Outcome
    pending: PendingWrite


class Writer:
    """Runs plans. A plan is a function that edits `Changes` and returns an `Outcome`."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self._store = sources.store
        # Writers of one service queue here, and so do not each hold a transaction open while they wait.
        self._write_lock = threading.Lock()

    def changes(self, caller: Caller, revision: int, *, focus: str | None = None) -> Changes:
        view = view_at(self._store, SERVICE, revision, datetime.now(UTC))
        return Changes(ReadContext(self.sources, view), ReadContext(self.sources, view.seen_by(caller, focus)))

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
        """Runs `plan`, and stores its changes as one revision.

        `plan` may run several times, so it must have no effect other than on its `Changes`. With `is_long` it runs
        before the lock is taken, and again under the lock only if another write came in between.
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

        with self._write_lock:
            outcome, to_embed = self._store.ledger.exclusively(work)
        for timeline in to_embed:
            self.sources.worker.embed_now(timeline, outcome.revision)
        return outcome

    def _planned(self, caller: Caller, plan: Plan, revision: int, focus: str | None) -> _Planned:
        changes = self.changes(caller, revision, focus=focus)
        outcome = plan(changes)
        reassess_restored(changes)
        outcome.notes = [*outcome.notes, *_close_dangling_links(changes)]
        return _Planned(changes, outcome, PendingWrite(changes))

    def _planned_ahead(self, caller: Caller, plan: Plan, focus: str | None) -> _Planned | None:
        revision = self._store.ledger.revision()
        for _ in range(_ATTEMPTS_AHEAD):
            planned = self._planned(caller, plan, revision, focus)
            if (revision := self._store.ledger.revision()) == planned.changes.revision:
                return planned
        return None

    def without_erased(self, request: R) -> R:
        """The request with erased text removed. A source that still contains such text must not be refused."""
        erasures, fields = known_erasures(self._store.database), request.model_dump(mode="json", exclude_unset=True)
        found = {each for text in strings_in(fields) for each in secrets_in(text, erasures)} if erasures else set()
        return type(request).model_validate(reduce(scrubbed, sorted(found), fields)) if found else request

    def refuse_erased(self, request: Request) -> None:
        erasures = known_erasures(self._store.database)
        if erasures and any(secrets_in(text, erasures) for text in strings_in(request.model_dump(mode="json"))):
            raise BadInput("this holds text that was erased; take it out and try again")


def _close_dangling_links(changes: Changes) -> list[str]:
    """Closes the proposed links of which an end is now gone. Returns a note for each that the caller may see."""
    gone = _gone(changes)
    notes = []
    for proposal in list(changes.live(Proposal)) if gone else []:
        links = [each for each in proposal.operations if isinstance(each, RelationBody)]
        ends = [end for each in links for end in (each.source, each.target) if end in gone]
        # A proposal that also has other operations is left to a reviewer.
        if ends and len(links) == len(proposal.operations):
            reason = f"its end {ends[0]} was {gone[ends[0]]}"
            status = "retracted" if gone[ends[0]] == "rejected" else "superseded"
            changes.update(proposal, status=status, status_reason=reason)
            if changes.seen(proposal.id):
                notes.append(f"{public_id(proposal)} no longer awaits review: {reason}")
    return notes


def _gone(changes: Changes) -> dict[str, str]:
    """What became of each statement, made or only proposed, that these changes end."""
    gone = {}
    for record in (each for each in changes.records.values() if not each.is_live):
        if isinstance(record, Statement):
            # After an undone approval, it awaits review again.
            if not ((proposal := changes.get(proposal_key(record.id))) and proposal.is_live):
                gone[record.id] = str(record.status)
        elif isinstance(record, Proposal) and not record.decided_in and not changes.get(public_id(record)):
            gone[public_id(record)] = "rejected" if record.status == "retracted" else "withdrawn"
    return gone


def _repeated(database: Database, key: str, request_hash: str) -> Outcome | None:
    if (receipt := fetch(database, Receipt, key, on_leader=True)) is None:
        return None
    if receipt.request != request_hash:
        raise Conflict("this idempotency key was used for another request; use a new key")
    fields = {name: getattr(receipt, name) for name in ("revision", "state", "risk")}
    return Outcome(id=receipt.record, notes=["done already under this idempotency key"], **fields)
