"""Undoing a revision, and snapshots: naming a revision, comparing it with another, and returning to it."""

import re
from typing import TypeVar

from graph.errors import BadInput, Conflict, NotFound
from graph.govern.changes import Changes
from graph.govern.checks import stored_outcomes
from graph.govern.citations import follow_moves
from graph.govern.dependants import (
    NO_LONGER_STATED,
    flag_derived,
    flag_for,
    flag_referrers,
    flags_of,
    how_it_ended,
    meaning_of,
    reassess,
)
from graph.govern.ontology import check_coverage
from graph.govern.record_facts import all_refs
from graph.govern.reliance import files_that_state
from graph.govern.validation import check_name_is_free
from graph.model.access import EVERYTHING, SERVICE
from graph.model.documents import Section
from graph.model.govern import Altered, Diff, DiffRequest, SnapshotInfo, SnapshotList
from graph.model.ids import proposal_key
from graph.model.origins import Source
from graph.model.parts import MAX_PHRASINGS
from graph.model.records import (
    DELETED,
    WITHHELD,
    Concept,
    Contradiction,
    Feedback,
    Flag,
    Material,
    Observation,
    OntologyVersion,
    Proposal,
    Record,
    Relation,
    Snapshot,
    Statement,
    TicketLink,
    Tombstone,
    Tracked,
)
from graph.model.schemas import REPO_ORIGIN
from graph.model.study import Studied
from graph.model.tables import Table
from graph.query.context import ReadContext
from graph.query.knowledge import FLAGGED, Knowledge
from graph.query.statement_text import one_line
from graph.query.statements import shown
from graph.query.versions import describe_change, stamp_of
from graph.store.views import view_at
from graph.text.hashing import digest

T = TypeVar("T")
GOVERNED = "governance"
# The reason of a revision that extractors wrote.
EXTRACTION = "extract from sources"


def undo(changes: Changes, target: int | str, scope: str | None) -> None:
    """Reverses a revision, or returns to a snapshot. Either makes a new revision, and history is kept.

    Only decisions are undone: what was extracted from a repo's files follows the repo's head. A return to a snapshot
    changes only `scope`, or else the repo in which the snapshot was taken.
    """
    number = revision_number(target)
    if number is None:
        snapshot = _find_snapshot(changes.visible.knowledge, str(target))
        undoing = _Undoing(changes, snapshot.revision, f"undone back to snapshot {snapshot.text}")
        undoing.return_to(snapshot, scope or snapshot.home)
    else:
        is_extraction = _reason_of(changes, number) == EXTRACTION
        undoing = _Undoing(changes, number - 1, f"revision {number} was undone")
        undoing.reverse(number, is_extraction=is_extraction)
        if undoing.restored and (stamp := stamp_of(changes.visible, number)).actor:
            when = stamp.time[:19].replace("T", " ")
            changes.notes.insert(0, f"revision {number} was made by {stamp.actor} at {when} UTC: {stamp.reason}")
    if not undoing.restored:
        raise BadInput("; ".join([f"there is nothing to undo for {target}", *dict.fromkeys(changes.notes)]))
    undoing.settle()


def revision_number(target: int | str) -> int | None:
    return int(match[1]) if (match := re.fullmatch(r"r?(-?[0-9]{1,18})", str(target))) else None


def take_snapshot(changes: Changes, name: str, home: str | None) -> str:
    """Names the current revision for the scopes that the caller may see. Returns the snapshot's id."""
    if revision_number(name) is not None:
        raise BadInput(f"{name} would be taken for a revision; choose a name with a word in it")
    if any(each.text == name for each in changes.visible.knowledge.live(Snapshot)):
        raise Conflict(f"a snapshot named {name} exists, and snapshots do not move; choose another name")
    scopes = [EVERYTHING] if changes.caller.repos is None else sorted(changes.caller.repos)
    record_id = f"snapshot-{digest(name, *scopes)[:12]}"
    snapshot = Snapshot(form="snapshot", id=record_id, text=name, scopes=scopes, revision=changes.revision, home=home)
    changes.put(snapshot, direct=True)
    return record_id


def list_snapshots(context: ReadContext) -> SnapshotList:
    """A snapshot that was taken outside a checkout is listed for every repo that it covers."""
    view = context.view
    own = (
        each for each in context.knowledge.live(Snapshot) if view.is_in_focus([each.home] if each.home else each.scopes)
    )
    snapshots = sorted(own, key=lambda each: each.revision)
    return SnapshotList(snapshots=[SnapshotInfo(name=each.text, revision=each.revision) for each in snapshots])


def diff(context: ReadContext, request: DiffRequest) -> Diff:
    numbers = [_revision(context, each) for each in (request.old, request.new)]
    view = context.view
    old, new = (
        ReadContext(context.sources, view_at(context.store, view.caller, each, view.moment)).knowledge
        for each in numbers
    )
    changes = []
    for record_id in context.store.timelines.changed(after=min(numbers), until=max(numbers)):
        before, after = old.get(record_id), new.get(record_id)
        if isinstance(before or after, Proposal | Feedback | Snapshot | Studied):
            continue
        if not any(view.is_in_focus(each.scopes) for each in (before, after) if each):
            continue
        if not all((before, after)) and not any(each and each.status != "retracted" for each in (before, after)):
            continue
        if (before and before.model_dump()) != (after and after.model_dump()):
            change = describe_change(before, after) if after else "absent"
            sides = {"before": shown(old, before) if before else None, "after": shown(new, after) if after else None}
            changes.append(Altered(id=record_id, change=change, **sides))
    return Diff(old=numbers[0], new=numbers[1], changes=changes)


def _find_snapshot(knowledge: Knowledge, name: str) -> Snapshot:
    snapshots = list(knowledge.live(Snapshot))
    named = [each for each in snapshots if name in (each.text, each.id)]
    if len(named) > 1:
        raise BadInput(f"several snapshots are named {name}; pass one id: {', '.join(each.id for each in named)}")
    if not named:
        raise NotFound(
            f"there is no snapshot {name}; there is: {', '.join(each.text for each in snapshots[:10]) or 'none'}"
        )
    return named[0]


def _revision(context: ReadContext, target: int | str | None) -> int:
    if target is None:
        return context.view.revision
    number = revision_number(target)
    if number is not None and not 0 <= number <= context.view.revision:
        raise BadInput(f"there is no revision {number}; the newest is {context.view.revision}")
    return _find_snapshot(context.knowledge, str(target)).revision if number is None else number


def _reason_of(changes: Changes, number: int) -> str:
    revision = changes.store.ledger.record(number) if 0 < number <= changes.revision else None
    if revision is None or not changes.caller.sees(revision.scopes):
        raise NotFound(f"there is no revision {number} that this caller may see")
    if revision.source != GOVERNED:
        raise BadInput(
            f"revision {number} ({revision.reason}) is not a change of knowledge; "
            "to reverse an index, revert the commit and index again"
        )
    return revision.reason


class _Undoing:
    def __init__(self, changes: Changes, revision: int, reason: str) -> None:
        """`revision` is the one whose records come back."""
        self._changes = changes
        self._reason = reason
        view = view_at(changes.store, SERVICE, revision, changes.moment)
        self._then = ReadContext(changes.everything.sources, view)
        self.restored: list[Record] = []
        self._rewound: set[str] = set()

    def reverse(self, number: int, *, is_extraction: bool) -> None:
        changes = self._changes
        ids = changes.store.timelines.changed(after=number - 1, until=number)
        before, after = (changes.store.timelines.records_at(ids, each) for each in (number - 1, number))
        if is_extraction and any(_from_files(before.get(key)) != _from_files(each) for key, each in after.items()):
            raise BadInput(
                f"revision {number} only read the repo's merged files; change the file, or retract the statement"
            )
        for made in sorted(after.values(), key=_restore_order):
            old, now = before.get(made.id), changes.get(made.id) or made
            if isinstance(made, Proposal) and old is None:
                if made.decided_in:
                    continue
                raise BadInput(
                    f"revision {number} only proposed something; reject that, or undo the revision that approved it"
                )
            is_consequence = (
                isinstance(made, Statement)
                and isinstance(old, Statement)
                and _decided_parts(old) == _decided_parts(made)
            )
            if not is_consequence and meaning_of(now) != meaning_of(made):
                if changes.seen(made.id):
                    raise Conflict(
                        f"{made.id} has changed since revision {number}; undo that first "
                        f"(see `lorebase history {made.id}`)"
                    )
                continue
            if isinstance(old, Statement) and isinstance(made, Statement) and isinstance(now, Statement):
                flags = _reversed(*(flags_of(changes, each) for each in (old, made, now)))
                phrasings = _reversed(old.asked_as, made.asked_as, now.asked_as)[:MAX_PHRASINGS]
                old = (now if is_consequence else old).model_copy(update={"flags": flags, "asked_as": phrasings})
            self._restore(now, old, direct=not is_consequence)

    def return_to(self, snapshot: Snapshot, scope: str | None) -> None:
        changes = self._changes
        ids = changes.store.timelines.changed(after=snapshot.revision, until=changes.revision)
        then = changes.store.timelines.records_at(ids, snapshot.revision)
        for now in sorted(filter(None, map(changes.seen, ids)), key=_restore_order):
            old = then.get(now.id)
            scopes = {*now.scopes, *(old.scopes if old else [])}
            covered = EVERYTHING in snapshot.scopes or (bool(scopes) and scopes <= set(snapshot.scopes))
            is_here = scope is None or (now.scope == scope if isinstance(now, Statement) else scope in scopes)
            if not (covered and is_here) or any(each.startswith("@") for each in scopes):
                continue
            is_found = isinstance(now, Statement) and now.is_found
            if is_found or isinstance(now, Tracked | TicketLink | Observation | Material):
                # Ingested data is not a decision, so it stays. Only a manual retraction or replacement is undone.
                if (old is None or old.is_live) and (now.is_withdrawn or self._successors(now)):
                    self._restore(now, _active(now))
            elif isinstance(now, Statement) and isinstance(old, Statement):
                self._return_statement(now, old)
            elif self._was_decided(now, old):
                self._restore(now, old)
        changes.notes += [f"only {scope} is taken back; another repo or project needs --repo"] if scope else []

    def _return_statement(self, now: Statement, old: Statement) -> None:
        changes = self._changes
        flags = [each for each in flags_of(changes, old) if each.reason != NO_LONGER_STATED]
        flags += [each for each in flags_of(changes, now) if each.reason == NO_LONGER_STATED]
        raised = [[each for each in side if not each.until] for side in (flags, flags_of(changes, now))]
        if _decided_parts(old) != _decided_parts(now) or raised[0] != raised[1]:
            self._restore(now, old.model_copy(update={"flags": flags}))

    def _was_decided(self, now: Record, old: Record | None) -> bool:
        if isinstance(now, Proposal):
            return bool(old and old.is_live and now.decided_in)
        differs = old.model_dump() != now.model_dump() if old else now.status != "retracted" or now.is_withdrawn
        return differs and not isinstance(now, Feedback | Snapshot)

    def _successors(self, record: Record) -> list[Statement]:
        referrers = self._changes.base.under(record.id, Statement) if record.status == "superseded" else []
        return [each for each in referrers if each.is_live and record.id in each.supersedes]

    def _restore(self, now: Record, old: Record | None, *, direct: bool = True) -> None:
        changes = self._changes
        if isinstance(now, Tracked) and now.status_reason in (WITHHELD, DELETED):
            return  # Only its tracker can show it again.
        if any(now.status_reason == f"{x} was retired" for x in now.scopes if x not in changes.code.view.steps):
            changes.notes += ["what ended with a retired repo stays ended"] * changes.caller.sees(now.scopes)
            return
        if isinstance(now, OntologyVersion):
            changes.caller.require("admin", [EVERYTHING])
            old = old and old.model_copy(update={"version": now.version + 1})
        elif isinstance(now, Statement):
            old = self._as_the_files_allow(now, old)
        elif isinstance(now, Contradiction):
            is_settled = not all(each and each.is_live for each in map(changes.get, now.about))
            is_stated = all(files_that_state(changes, each) for each in now.about)
            old = now if (old and old.is_live and is_settled) or (old is None and is_stated) else old
        if old is now or (old is None and now.status == "retracted"):
            return
        direct = direct and changes.caller.sees([*now.scopes, *(old.scopes if old else [])])
        old = old or now.model_copy(update={"status": "retracted", "status_reason": self._reason})
        self.restored.append(changes.put(old, direct=direct))
        self._rewound.add(old.id)
        if isinstance(old, Proposal) and old.is_live and direct:
            words = f": {one_line(old.text.removeprefix('added: '))}" if changes.seen(old.id) and old.text else ""
            changes.notes.append(f"{old.id.removeprefix(proposal_key(''))} awaits review again{words}")

    def _as_the_files_allow(self, now: Statement, old: Record | None) -> Record | None:
        """The version to restore. Undo neither ends what a repo's file states nor revives what a file dropped."""
        changes = self._changes
        is_stated = bool(files_that_state(changes, now.id))
        if any(files_that_state(changes, each.id) for each in self._successors(now)):
            return now
        if is_stated and (old is None or old.is_undone or (old.status == "superseded" and not self._was_stated(now))):
            return now if now.is_live else _active(now)
        if not is_stated and old and old.is_live and not now.is_live and self._was_stated(now):
            ended = {"status": "superseded", "status_reason": NO_LONGER_STATED}
            return now if now.status_reason == NO_LONGER_STATED else old.model_copy(update=ended)
        return old

    def _was_stated(self, statement: Statement) -> bool:
        return bool(files_that_state(self._then.knowledge, statement.id))

    def settle(self) -> None:
        """Checks the restored records against the current code and statements, and updates their flags."""
        changes, ids = self._changes, [each.id for each in self.restored]
        for record in self.restored:
            # Their scopes were worked out before all that they refer to was back.
            changes.put(record)
        if any(isinstance(each, OntologyVersion | Statement) for each in self.restored):
            check_coverage(changes, set(ids))
        outcomes = stored_outcomes(changes.code)
        for record in sorted(self.restored, key=_restore_order):
            if isinstance(record, Concept) and record.is_live:
                check_name_is_free(changes, record)
            if isinstance(record, Tombstone) and record.is_live:
                follow_moves(changes, record, outcomes)
                flag_referrers(changes, record.about, "was retracted")
            elif isinstance(record, Tombstone):
                # What is back in the code may decide a check that could not be decided without it.
                ids += [each for ref in (*record.about, FLAGGED) for each in changes.ids_under(ref)]
            elif isinstance(record, Statement | Material | Tracked | TicketLink) and not record.is_live:
                flag_referrers(changes, [record.id], f"was {record.status}")
            else:
                ids += changes.ids_under(record.id)
                self._catch_up(record)
        for current in map(changes.get, dict.fromkeys(ids)):
            if isinstance(current, Statement) and current.is_live:
                follow_moves(changes, current, outcomes)
        reassess(changes, ids)

    def _catch_up(self, record: Record) -> None:
        """Flags a restored statement if its sources changed meanwhile, and flags what relied on its undone wording."""
        changes, then = self._changes, self._then
        if not isinstance(current := changes.get(record.id), Statement) or not current.is_live:
            return
        flags = list(flags_of(changes, current))
        for ref in all_refs(current):
            is_known = ref in current.supersedes or any(each.until == ref for each in flags)
            if not is_known and (how := how_it_ended(changes.code, ref)) and not how_it_ended(then, ref):
                flags.append(flag_for(current, ref, how))
        replaced = changes.base.get(current.id) or current
        if not replaced.is_live:
            revised = filter(self._was_revised, current.derived_from)
            flags += [Flag(reason=f"its source {ref} was revised", revision=changes.revision + 1) for ref in revised]
        changes.update(current, flags=flags)
        if replaced.is_live and meaning_of(replaced) != meaning_of(current):
            flag_derived(changes, current.id, "was revised", spare=self._rewound)

    def _was_revised(self, ref: str) -> bool:
        now = self._changes.get(ref)
        then = self._then.knowledge.get(ref) if isinstance(now, Statement) and now.is_live else None
        return bool(now and then and then.is_live and meaning_of(then) != meaning_of(now))


def _reversed(had: list[T], got: list[T], has: list[T]) -> list[T]:
    """What a list `has` now, without the change from `had` to `got`. What was added since stays."""
    back = [each for each in had if each not in got and each not in has]
    return back + [each for each in has if each in had or each not in got]


def _restore_order(record: Record) -> int:
    """Sorts sources and tombstones first, then statements, then contradictions, since each affects the next."""
    return 2 if isinstance(record, Contradiction) else isinstance(record, Statement)


def _active(record: Record) -> Record:
    return record.model_copy(update={"status": "active", "status_reason": None})


def _decided_parts(statement: Statement) -> object:
    """What people decided about a statement, apart from flags: its meaning, evidence, phrasings and approved code."""
    cited = sorted((each.origin or ref, each.text_hash) for ref, each in statement.cites.items())
    quoted = [(each.quote, each.note) for each in statement.evidence]
    return meaning_of(statement), quoted, statement.asked_as, cited, len(statement.despite)


def _from_files(record: Record | None) -> object:
    """The part of a record that `index` takes from a repo's files. None if it has none."""
    if record is None or record.status == "superseded":
        return None
    if isinstance(record, Source) and record.text is None:
        return {name: (each.read, each.version, each.yields) for name, each in record.harvests.items()} or None
    if isinstance(record, Section) and record.is_file:
        return record.text, record.mentions
    if isinstance(record, Table):
        return record.origins.get(REPO_ORIGIN)
    return record.join.grounds.get(REPO_ORIGIN) if isinstance(record, Relation) and record.join else None
