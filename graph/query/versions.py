"""`history`: every version of a statement, a piece of code or an edge, with who changed it and why."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import takewhile
from typing import NamedTuple

from graph.breadth_first import Frontier, breadth_first
from graph.errors import NotFound
from graph.model.ids import is_code_id, is_edge_id, proposal_key, repo_of
from graph.model.recall import Event, HistoryRequest, VersionHistory
from graph.model.records import BOOKKEEPING, Proposal, Record, Statement, Tombstone
from graph.query.context import ReadContext
from graph.query.lookup import edge_intervals, look_up
from graph.store.facts import is_code_timeline
from graph.store.timelines import record_of


class Stamp(NamedTuple):
    revision: int
    time: str
    actor: str | None
    reason: str | None


class _Span(NamedTuple):
    frm: int
    to: int
    content: object
    text: str | None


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
    spans = [
        _Span(version["frm"], to, {**version, "frm": 0}, version.get("signature"))
        for version, _, to in context.store.versions.history(entity_id, context.view.at)
    ]
    return _at_steps(context, repo_of(entity_id), entity_id, spans)


def _of_edge(context: ReadContext, edge_id: str) -> Iterator[Event]:
    known = (edge for each in context.knowledge.under(edge_id, Record) for edge in each.edges if edge.id == edge_id)
    intervals = edge_intervals(context, edge_id, next((edge.source for edge in known), None))
    of_code = list(takewhile(lambda each: is_code_timeline(each.timeline), intervals))
    if of_code:
        text = f"{(edge := of_code[0].edge).source} {edge.type} {edge.target}"
        spans = [_Span(each.frm, each.to, each.confidence, f"{text} ({each.confidence})") for each in of_code]
        yield from _at_steps(context, repo_of(edge.source), edge_id, spans)
    for each in intervals[len(of_code) :][:1]:
        yield from _of_record(context, each.via or each.edge.source)


def _at_steps(context: ReadContext, repo: str, subject: str, spans: Sequence[_Span]) -> Iterator[Event]:
    """From head to head, since the Steps between two heads are of other branches, up to the Step that is read."""
    if not spans:
        return
    last = context.view.steps[repo]
    heads = context.store.steps.heads_before(last)
    if last.head != last.number:
        heads = [each for each in heads if each[1] in context.indexed(repo).history.order]
    changes = list(_changes([*(number for number, _ in heads), last.number], spans))
    for number, change, text in changes or [(spans[0].frm, "not in this commit, but", spans[0].text)]:
        step = context.step(repo, number)
        stamp = stamp_of(context, step.revision or 0)
        yield Event(id=subject, **stamp._asdict(), change=f"{change} at {step.commit[:12]}", text=text)


def _changes(line: Sequence[int], spans: Sequence[_Span]) -> Iterator[tuple[int, str, str | None]]:
    """What happened at each of these Steps, compared with the one before it among them."""
    placed = (each._replace(frm=bisect_left(line, each.frm), to=bisect_left(line, each.to)) for each in spans)
    seen = [each for each in placed if each.frm < each.to]
    starts, ends = {each.frm for each in seen}, {each.to: each.content for each in seen}
    for first, end, content, text in seen:
        if first not in ends or ends[first] != content:
            yield line[first], "changed" if first in ends else "appeared", text
        if end < len(line) and end not in starts:
            yield line[end], "gone", None
