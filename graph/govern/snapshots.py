"""Names for revisions, and the difference between two."""

import re

from graph.access import EVERYTHING
from graph.errors import BadInput, Conflict, NotFound
from graph.govern.changes import Changes
from graph.ids import digest
from graph.retrieve.chronicle import describe_change
from graph.retrieve.knowledge import Knowledge
from graph.retrieve.reading import Reading
from graph.retrieve.showing import shown
from graph.store.views import view_at
from graph.wire.govern import Altered, Diff, DiffRequest, SnapshotInfo, SnapshotList
from graph.wire.records import Feedback, Proposal, Snapshot


def revision_number(target: int | str) -> int | None:
    return int(match[1]) if (match := re.fullmatch(r"r?(-?[0-9]{1,18})", str(target))) else None


def take_snapshot(changes: Changes, name: str, home: str | None) -> str:
    """It covers the scopes that its taker may see."""
    if revision_number(name) is not None:
        raise BadInput(f"{name} would be taken for a revision; choose a name with a word in it")
    if any(each.text == name for each in changes.visible.knowledge.live(Snapshot)):
        raise Conflict(f"a snapshot named {name} exists, and snapshots do not move; choose another name")
    scopes = [EVERYTHING] if changes.caller.repos is None else sorted(changes.caller.repos)
    record_id = f"snapshot-{digest(name, *scopes)[:12]}"
    snapshot = Snapshot(form="snapshot", id=record_id, text=name, scopes=scopes, revision=changes.revision, home=home)
    changes.put(snapshot, direct=True)
    return record_id


def find_snapshot(knowledge: Knowledge, name: str) -> Snapshot:
    snapshots = list(knowledge.live(Snapshot))
    named = [each for each in snapshots if name in (each.text, each.id)]
    if len(named) > 1:
        raise BadInput(f"several snapshots are named {name}; pass one id: {', '.join(each.id for each in named)}")
    if not named:
        raise NotFound(
            f"there is no snapshot {name}; there is: {', '.join(each.text for each in snapshots[:10]) or 'none'}"
        )
    return named[0]


def list_snapshots(reading: Reading) -> SnapshotList:
    """One that was taken outside a checkout is listed for every repo that it covers."""
    view = reading.view
    own = (
        each for each in reading.knowledge.live(Snapshot) if view.is_in_focus([each.home] if each.home else each.scopes)
    )
    snapshots = sorted(own, key=lambda each: each.revision)
    return SnapshotList(snapshots=[SnapshotInfo(name=each.text, revision=each.revision) for each in snapshots])


def diff(reading: Reading, request: DiffRequest) -> Diff:
    numbers = [_revision(reading, each) for each in (request.old, request.new)]
    view = reading.view
    old, new = (
        Reading(reading.sources, view_at(reading.store, view.caller, each, view.moment)).knowledge for each in numbers
    )
    changes = []
    for record_id in reading.store.timelines.changed(after=min(numbers), until=max(numbers)):
        before, after = old.get(record_id), new.get(record_id)
        if isinstance(before or after, Proposal | Feedback | Snapshot):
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


def _revision(reading: Reading, target: int | str | None) -> int:
    if target is None:
        return reading.view.revision
    number = revision_number(target)
    if number is not None and not 0 <= number <= reading.view.revision:
        raise BadInput(f"there is no revision {number}; the newest is {reading.view.revision}")
    return find_snapshot(reading.knowledge, str(target)).revision if number is None else number
