"""`ingest` of tickets and pull requests: merges deliveries into what is stored, and links them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple
from urllib.parse import quote

from pydantic import ValidationError

from graph.errors import BadInput
from graph.govern.changes import Changes
from graph.govern.dependants import flag_lapsed, flag_referrers
from graph.govern.erasing import rewrite_record
from graph.govern.saving import save
from graph.govern.writer import Writer
from graph.model.access import SERVICE, Caller
from graph.model.govern import Ingested, TicketCounts
from graph.model.index import Skipped
from graph.model.records import DELETED, WITHHELD, PullRequest, Record, Ticket, TicketLink, Tracked, Withheld
from graph.model.ticket import Delivery, TicketUpload
from graph.model.ticket_history import TicketHistory, merged
from graph.model.ticket_names import forge_project, home_project, ticket_id
from graph.query import ticket_keys as keys
from graph.store.database import Transaction
from graph.store.erasures import Erasure, each_text, known_erasures, scrubbed, secrets_in, strings_in
from graph.store.ledger import Cause, append
from graph.store.views import checkout_repo
from graph.text.phrasing import some
from graph.text.redaction import secret_spans
from ingest.tickets.linking import may_change_links, prepare, relink, repos_concerned
from ingest.tickets.withholding import (
    dated,
    is_notice,
    may_be_confidential,
    purged,
    visibility_of,
    withheld_id,
    withhold,
)

MAX_CHARS = 100_000
_MOST_NAME_CHARS = 1200
CUT_MARK = "\n[cut]"

_UNSHOWN = {
    "retracted": "not stored, since they were retracted",
    "deleted": "retracted, since they were deleted in their tracker",
    "withheld": "not stored, since their ticket is confidential",
    "waiting": "their comments are shown once the ticket itself is ingested, unless it is confidential",
}


def _cleaned(delivery: Delivery, erasures: Sequence[Erasure]) -> Delivery:
    if len(quote(delivery.key + (delivery.project or ""), errors="replace")) > _MOST_NAME_CHARS:
        raise BadInput("its key and project are too long for an id")
    if not delivery.key.strip():
        raise BadInput("its key is blank")
    result = _rewritten(delivery, erasures) if erasures or not _is_storable(delivery) else delivery
    if result.key != delivery.key or secret_spans(delivery.key):
        raise BadInput("its key holds a secret or erased text")
    return result


def _was_cut(delivery: Delivery) -> bool:
    return any(text.endswith(CUT_MARK) for text in [delivery.body or "", *(each.text for each in delivery.comments)])


def _is_storable(delivery: Delivery) -> bool:
    try:
        return len(delivery.model_dump_json()) <= MAX_CHARS
    except ValueError:  # a lone surrogate
        return False


def _rewritten(delivery: Delivery, erasures: Sequence[Erasure]) -> Delivery:
    values = each_text(delivery.model_dump(exclude_defaults=True), _without_surrogates)
    for secret in {secret for text in strings_in(values) for secret in secrets_in(text, erasures)}:
        values = scrubbed(values, secret)
    try:
        return Delivery.model_validate(each_text(values, _cut))
    except ValidationError:
        raise BadInput("erased text is part of its structure") from None


def _without_surrogates(text: str) -> str:
    """JSON can encode a lone surrogate, which cannot be stored."""
    return text.encode(errors="replace").decode()


def _cut(text: str) -> str:
    return text if len(text) <= MAX_CHARS else text[:MAX_CHARS] + CUT_MARK


class _Read(NamedTuple):
    histories: list[TicketHistory]
    skipped: list[Skipped]


def store_deliveries(writer: Writer, caller: Caller, upload: TicketUpload) -> Ingested:
    """Stores the tickets, and returns once they are committed. Deliveries with nothing new make no revision."""
    caller.require("ingester", filter(None, [upload.repo]))
    store = writer.sources.store
    # Loads what is not cached yet before the lock is taken.
    before = writer.changes(caller, store.ledger.revision())
    scope = _scope(before, upload)
    prepare(before.everything, scope)
    histories, skipped = _read(writer, upload.deliveries)
    cut = [each.present.key for each in histories if _was_cut(each.present)]

    def work(tx: Transaction, newest: int) -> tuple[Ingested, list[str]]:
        changes = writer.changes(caller, newest)
        counts, collisions = _merge_in(changes, scope, histories)
        notes = [f"texts past {MAX_CHARS:,} characters were cut in {some(cut)}"] if cut else []
        read, unread = max(0, sum(not is_notice(each) for each in histories) - len(collisions)), [*skipped, *collisions]
        result = Ingested(revision=newest, read=read, skipped=unread, changes=[], notes=notes, tickets=counts)
        if is_news := bool(changes.altered()):
            counts.links = _link(changes, scope)
        result.notes += changes.notes
        if not is_news:
            return result, []
        result.revision = newest + 1
        append(tx, result.revision, Cause(caller.actor, "ingest tickets", "tickets", (scope,)))
        return result, save(tx, changes, result.revision)

    result, to_embed = store.ledger.exclusively(work)
    _purge(writer, histories, scope)
    for timeline in to_embed:
        writer.sources.worker.embed_now(timeline, result.revision)
    return result


def _scope(changes: Changes, upload: TicketUpload) -> str:
    """The repo that the upload names, or else that of the checkout, or outside a checkout the only indexed one."""
    repos = changes.visible.view.steps
    if scope := upload.repo or checkout_repo(changes.store, changes.visible.view, upload.checkout):
        return scope
    if len(repos) != 1 or upload.checkout:
        raise BadInput("say which repo these tickets belong to, with --repo; a new name makes that scope")
    return next(iter(repos))


def _read(writer: Writer, deliveries: Sequence[Delivery]) -> _Read:
    read, erasures = _Read([], []), known_erasures(writer.sources.store.database)
    for number, delivery in enumerate(deliveries, 1):
        try:
            read.histories.append(TicketHistory.of(_cleaned(delivery, erasures)))
        except (BadInput, OverflowError) as error:
            read.skipped.append(Skipped(path=f"ticket {number} of the upload", reason=str(error)))
    return read


def _merge_in(changes: Changes, scope: str, histories: Sequence[TicketHistory]) -> tuple[TicketCounts, list[Skipped]]:
    home = _home(changes, scope)
    if home is None and (home := home_project(scope, [each.present for each in histories])):
        is_namesake = home.rpartition("/")[2] == scope.casefold()
        changes.notes += [] if is_namesake else [f"from now on, a plain #12 in {scope} means a ticket of {home}"]
    by_id = defaultdict(list)
    for each in histories:
        by_id[ticket_id(scope, each.present, home)].append(each)
    counts, collisions, unshown = TicketCounts(repo=scope), [], defaultdict(list)
    # Confidential tickets first, since comments without a project may be theirs.
    for record_id, same_id in sorted(by_id.items(), key=lambda each: "withheld" not in map(visibility_of, each[1])):
        old = _stored(changes, record_id)
        first = old.dossier if isinstance(old, Tracked) else same_id[0]
        new = [each for each in same_id if not _is_other_ticket(each, first)]
        reason = (
            f"another tracker's ticket has this id: {first.present.title!r}; ingest these under a --repo of their own"
        )
        collisions += [Skipped(path=record_id, reason=reason)] * (len(same_id) - len(new))
        if own := [each for each in new if not may_be_confidential(changes, scope, record_id, each)]:
            outcome = _merge_one(changes, scope, record_id, own)
        else:
            outcome = "withheld"
        if outcome in ("added", "updated", "unchanged"):
            setattr(counts, outcome, getattr(counts, outcome) + 1)
        elif outcome == "deleted" or not all(is_notice(each) for each in new):
            unshown[outcome].append(record_id)
    changes.notes += [f"{_UNSHOWN[outcome]}: {some(ids)}" for outcome, ids in unshown.items()]
    return counts, collisions


def _stored(changes: Changes, record_id: str) -> Record | None:
    """A superseded ticket is one of a retired repo, which had the same name."""
    record = changes.get(record_id)
    return record if record and record.status != "superseded" else None


def _merge_one(changes: Changes, scope: str, record_id: str, new: Sequence[TicketHistory]) -> str:
    """Returns what became of the ticket: a field of TicketCounts, or a key of _UNSHOWN."""
    old, held = _stored(changes, record_id), changes.get(withheld_id(record_id))
    known = [old.dossier] if isinstance(old, Tracked) else []
    waited = [held.dossier] if isinstance(held, Withheld) and not _is_other_ticket(held.dossier, new[0]) else []
    history = merged([*known, *waited, *(dated(each, [*known, *waited, *new]) for each in new)])
    outcome = visibility_of(history)
    if outcome == "waiting" and known and known[0].present.title:
        outcome = "shown"
    if waited or outcome in ("withheld", "waiting"):
        withhold(changes, record_id, scope, history)
    if outcome in ("withheld", "waiting"):
        return outcome
    if old and not old.is_live and old.status_reason != WITHHELD:
        return "deleted" if outcome == "deleted" else "retracted"
    record = _record(record_id, scope, history)
    if outcome == "deleted":
        changes.update(record, status="retracted", status_reason=DELETED)
        flag_referrers(changes, [record_id], "was deleted in its tracker")
        return outcome
    if old and old.is_live and history.model_dump() == known[0].model_dump():
        return "unchanged"
    changes.put(record)
    return "updated" if old and old.is_live else "added"


def _purge(writer: Writer, histories: Sequence[TicketHistory], scope: str) -> None:
    """Removes withheld text from earlier versions too. If that is interrupted, the same delivery completes it."""
    if notices := [each.present for each in histories if is_notice(each)]:
        now = writer.changes(SERVICE, writer.sources.store.ledger.revision())
        for each in sorted({ticket_id(scope, each, _home(now, scope)) for each in notices}):
            records = [one for one in map(now.get, (each, withheld_id(each))) if isinstance(one, Tracked | Withheld)]
            for record in records:
                rewrite_record(writer.sources, record.id, partial(purged, now=merged([one.dossier for one in records])))


def _is_other_ticket(one: TicketHistory, other: TicketHistory) -> bool:
    """Whether two tickets only share their id.

    A table may be an export of the forge's own tickets, or come from another tracker that also counts from 1.
    """
    trackers, titles = (
        [{str(seen.value) for seen in each.said.get(name, [])} for each in (one, other)]
        for name in ("tracker", "title")
    )
    # That a ticket is confidential or deleted says nothing of another tracker's.
    is_comparable = all(titles) or is_notice(one) or is_notice(other)
    return trackers[0].isdisjoint(trackers[1]) and is_comparable and titles[0].isdisjoint(titles[1])


def _link(changes: Changes, scope: str) -> int:
    """Returns how many links were made or changed, of those that the caller may see."""
    records = [each for each in changes.records.values() if isinstance(each, Tracked)]
    relink(
        changes,
        repos_concerned(changes, [each for each in records if may_change_links(changes.base.get(each.id), each)]),
    )
    links = [
        each for each in changes.records.values() if isinstance(each, TicketLink) and changes.caller.sees(each.scopes)
    ]
    for repo in sorted({each.repo for each in links if each.reopenings}):
        flag_lapsed(changes, changes.everything, repo)
    if scope not in changes.everything.view.steps and any(isinstance(each, PullRequest) for each in records):
        changes.notes.append(f"{scope} has no indexed code; its pull requests are placed once `lorebase index` has run")
    return len(links)


def _home(changes: Changes, scope: str) -> str | None:
    record = next(changes.under(keys.at_home(scope), Record), None)
    return forge_project(record.dossier.present) if isinstance(record, Tracked | Withheld) else None


def _record(record_id: str, scope: str, history: TicketHistory) -> Tracked:
    if history.present.kind == "pull":
        return PullRequest(form="pull", id=record_id, scopes=[scope], dossier=history)
    return Ticket(form="ticket", id=record_id, scopes=[scope], dossier=history)
