"""`history`: every version of a statement, a piece of code or an edge, with who changed it and why."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from graph.breadth_first import Frontier, breadth_first
from graph.errors import NotFound
from graph.model.ids import is_code_id, is_edge_id, proposal_key, repo_of
from graph.model.recall import Event, HistoryRequest, VersionHistory
from graph.model.records import BOOKKEEPING, Proposal, Record, Statement, Tombstone
from graph.query.context import ReadContext
from graph.query.lookup import edge_intervals, look_up
from graph.store.timelines import record_of


class Stamp(NamedTuple):
    revision: int
    time: str
    actor: str | None
    reason: str | None


def stamp_of(context: ReadContext, number: int) -> Stamp:
    """Who and why are withheld where the revision also wrote to a scope that the caller cannot see."""
    revision = context.revision(number)
    time = datetime.fromtimestamp(revision.time, UTC).isoformat(timespec="milliseconds")
    return Stamp(
        number,
        time,
        *((revision.actor, revision.reason) if context.view.caller.sees(revision.scopes) else (None, None)),
    )


def history(context: ReadContext, request: HistoryRequest) -> VersionHistory:
    subject = request.id
    events = _events(context, subject)
    if not events and not is_edge_id(subject):
        subject = look_up(context, subject)[0].id
        events = _events(context, subject)
    if not events:
        raise NotFound(f"nothing is known of {subject}")
    events.sort(key=lambda event: event.revision)
    if len(events) > request.limit:
        context.notes.append(f"{len(events) - request.limit:,} earlier events are left out; raise --limit")
    return context.complete(VersionHistory(id=subject, events=events[-request.limit :]))


def describe_change(before: Record | None, after: Record) -> str:
    if isinstance(after, Proposal) and (before is None or before.status != after.status):
        return after.status_reason or "proposed"
    if before is None:
        return "added"
    if isinstance(before, Proposal) and isinstance(after, Proposal) and before.edited_in != after.edited_in:
        is_newer = (after.edited_in or 0) > (before.edited_in or 0)
        return f"edited: {after.edits}" if is_newer else "its last edit was undone"
    if (before.status, before.status_reason) != (after.status, after.status_reason):
        return ": ".join(filter(None, ["restored" if after.status == "active" else after.status, after.status_reason]))
    old, new = before.model_dump(exclude=BOOKKEEPING), after.model_dump(exclude=BOOKKEEPING)
    return "changed " + (", ".join(name for name in new if new[name] != old.get(name)) or "what it cites")


def _events(context: ReadContext, subject: str) -> list[Event]:
    if not is_code_id(subject) and not is_edge_id(subject):
        return [
            event
            for each in _chain(context, subject)
            for key in (proposal_key(each), each)
            for event in _of_record(context, key)
        ]
    corpus = context.corpus_of(subject)
    ids = [*(corpus.history.former_ids(subject) if corpus else []), subject]
    events = (
        [*_of_edge(context, subject)]
        if is_edge_id(subject)
        else [event for each in ids for event in _of_code(context, each)]
    )
    return events + [
        event
        for tombstone in context.knowledge.under(subject, Tombstone)
        for event in _of_record(context, tombstone.id)
    ]


def _chain(context: ReadContext, start: str) -> list[str]:
    """The statement, all that it superseded, and all that superseded it."""

    def neighbours(frontier: Frontier[str]) -> Iterator[str]:
        for current in frontier.nodes:
            record = context.knowledge.get(current)
            yield from record.supersedes if isinstance(record, Statement) else []
            yield from (each.id for each in context.knowledge.under(current, Statement) if current in each.supersedes)

    return [start, *(each for _, each in breadth_first([start], neighbours))]


def _of_record(context: ReadContext, key: str) -> Iterator[Event]:
    before = None
    for version, _, _ in context.store.versions.history(key, context.view.at):
        record, stamp = record_of(version["body"]), stamp_of(context, version["frm"])
        if not context.knowledge.may_read(record):
            continue
        grade = record.grade_at(datetime.fromisoformat(stamp.time)) if isinstance(record, Statement) else None
        change = describe_change(before, record)
        yield Event(id=key, **stamp._asdict(), change=change, status=record.status, grade=grade, text=record.title)
        before = record


def _of_code(context: ReadContext, entity_id: str) -> Iterator[Event]:
    spans = context.store.versions.history(entity_id, context.view.at)
    starts, ends = {each.version["frm"] for each in spans}, {each.to for each in spans}
    for version, timeline, to in spans:
        change = "changed" if version["frm"] in ends else "appeared"
        yield _at_step(context, entity_id, version["frm"], change, version.get("signature"))
        if to not in starts and to <= context.view.at[timeline]:
            yield _at_step(context, entity_id, to, "gone", None)


def _of_edge(context: ReadContext, edge_id: str) -> Iterator[Event]:
    known = (edge for each in context.knowledge.under(edge_id, Record) for edge in each.edges if edge.id == edge_id)
    for each in edge_intervals(context, edge_id, next((edge.source for edge in known), None)):
        if not each.timeline.startswith("code:"):
            yield from _of_record(context, each.via or each.edge.source)
            return
        text = f"{each.edge.source} {each.edge.type} {each.edge.target} ({each.confidence})"
        yield _at_step(context, each.edge.source, each.frm, "appeared", text).model_copy(update={"id": edge_id})
        if each.to <= context.view.at[each.timeline]:
            yield _at_step(context, each.edge.source, each.to, "gone", text).model_copy(update={"id": edge_id})


def _at_step(context: ReadContext, entity_id: str, number: int, change: str, text: str | None) -> Event:
    step = context.step(repo_of(entity_id), number)
    return Event(
        id=entity_id,
        **stamp_of(context, step.revision or 0)._asdict(),
        change=f"{change} at {step.commit[:12]}",
        text=text,
    )
