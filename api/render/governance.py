"""The text form of governed writes and the review queue."""

from collections import Counter
from collections.abc import Iterator, Sequence

import yaml

from api.render.admin import findings_text
from api.render.reads import code_diff_text
from graph.model.govern import (
    Altered,
    Diff,
    Erased,
    Gaps,
    Ingested,
    OntologyState,
    Outcome,
    Queue,
    Queued,
    QueueItem,
    SnapshotList,
)
from graph.model.overview import Overview
from graph.model.parts import MAX_PHRASING_CHARS
from graph.query.brief.text import brief_parts
from graph.query.paging import Block, basis, page, short_id
from graph.query.statement_text import one_line, statement_text
from graph.text.phrasing import counted, counted_from_plural, some
from graph.text.terminal import printable

_MOST_WHOLE = 20
_MOST_LINES = 15
_STATES = {"pending": "awaits review", "previewed": "preview only, nothing was stored"}


def outcome_text(outcome: Outcome, _: int) -> str:
    state = _STATES.get(outcome.state, outcome.state) + (", high risk" if outcome.risk == "high" else "")
    lines = [" ".join(filter(None, [outcome.id, f"{state} (revision {outcome.revision})"]))]
    lines += [f"high risk, since {'; '.join(outcome.risk_reasons)}"] if outcome.risk_reasons else []
    lines += _whole(outcome.changes, once_approved=outcome.once_approved)
    for each in outcome.proposed:
        lines += [f"it proposed {each.op}: {one_line(each.text, 400)}", *(f"  {one_line(x)}" for x in _limits(each))]
    lines += ["Because of:", *map(statement_text, outcome.causes)] if outcome.causes else []
    lines += map(code_diff_text, outcome.diffs)
    if outcome.dependants:
        lines += [f"As a consequence{', once approved' * outcome.once_approved}:", *_brief(outcome.dependants)]
    lines += [f"{each.of} may duplicate or contradict {each.id}: {one_line(each.text)}" for each in outcome.duplicates]
    lines += [f"not decided: {item}: {one_line(why, 400)}" for item, why in outcome.refused.items()]
    return printable("\n".join([*lines, *(f"note: {note}" for note in outcome.notes)]))


def queue_text(queue: Queue, _: int) -> str:
    of = f" of {queue.unfiltered:,}" if queue.total < queue.unfiltered else ""
    lines = [f"{queue.total:,}{of} to review at revision {queue.revision}", *map(item_text, queue.items)]
    if queue.total > len(queue.items):
        lines.append(f"and {queue.total - len(queue.items):,} more; raise --limit, or filter")
    if queue.total > len(queue.items) or (of and not queue.total):
        for name, counts in queue.choices.items():
            common = [f"{value} ({count:,})" for value, count in Counter(counts).most_common()]
            lines += [f"--{name}: {one_line(some(common, 8), 400)}"] if common else []
    return printable("\n".join(lines))


def item_text(item: QueueItem) -> str:
    marks = [
        item.kind,
        item.risk == "high" and "high risk" + (f": {item.risk_reasons[0]}" if item.risk_reasons else ""),
        item.author and f"by {' for '.join(filter(None, [item.written_by, item.author]))}",
        item.edited_by and f"edited by {item.edited_by}",
        item.value is not None and f"value {item.value:.2f}",
    ]
    head = f"- {item.id} [{', '.join(str(each) for each in marks if each)}] {one_line(item.text)}"
    return printable("\n".join([head, *([f"  {one_line(item.reason)}"] if item.reason else []), *_queued_limits(item)]))


def overview_text(answer: Overview, _: int) -> str:
    lines = [basis(answer)]
    lines += (f"{x.scope}: {counted(x.statements, 'statement')}, {x.waiting:,} to review" for x in answer.scopes)
    if answer.scope is None:
        return printable("\n".join([*lines, "name one with --repo" if answer.scopes else "nothing is indexed"]))
    kinds = [f"{kind} {count:,}" for kind, count in answer.statements.items()]
    lines += [f"Statements: {', '.join(kinds)}; {answer.flagged:,} flagged"] if kinds else []
    sources = [counted_from_plural(count, name) for name, count in answer.sources.items()]
    lines += [f"Sources: {', '.join(sources)}"] if sources else []
    lines += brief_parts(answer.brief, gaps=False).values() if answer.brief else []
    lines += ["Fixed repeatedly, with no lesson yet:"] if answer.untaught else []
    for code in answer.untaught:
        waiting = f"; {code.proposed:,} to review" if code.proposed else ""
        lines.append(f"  {one_line(short_id(answer, code.id))}: {code.fixes:,} fixes, the last on {code.last}{waiting}")
    lines.append(f"Read in {counted(answer.runs, 'task run')}:" if answer.used else "No task run has read a statement.")
    lines += (f"- {x.id} read {x.recalled:,}, applied {x.applied:,}: {x.text}" for x in answer.used)
    return printable("\n".join([*lines, *(f"note: {note}" for note in answer.notes)]))


def gaps_text(answer: Gaps, budget: int) -> str:
    lists = (
        ("Gaps", "gaps", answer.gaps, answer.gap_count),
        ("Stale", "stale statements", answer.stale, answer.stale_count),
        ("Expired", "expired statements", answer.expired, answer.expired_count),
    )
    blocks = [Block("", "headings", 0, ", ".join(f"{noun}: {count:,}" for _, noun, _, count in lists))]
    for title, noun, statements, count in lists:
        section = title + (f" ({len(statements)} of {count:,}; raise --limit)" if count > len(statements) else "")
        blocks += [Block(section, noun, rank, statement_text(each)) for rank, each in enumerate(statements, 1)]
    return page(answer, blocks, budget)


def diff_text(diff: Diff, _: int) -> str:
    return printable(
        "\n".join([f"revision {diff.old} to {diff.new}: {len(diff.changes):,} differences", *_whole(diff.changes)])
    )


def snapshots_text(listed: SnapshotList, _: int) -> str:
    return printable("\n".join(f"{each.name}: revision {each.revision}" for each in listed.snapshots) or "no snapshots")


def erased_text(erased: Erased, _: int) -> str:
    places = ", ".join(f"{count:,} {what}" for what, count in erased.erased.items() if count)
    return (
        f"revision {erased.revision}: "
        + (f"erased from {places}" if places else "the text was not found")
        + "; it will not be stored again"
    )


def ontology_text(state: OntologyState, _: int) -> str:
    body = yaml.safe_dump(
        state.ontology.model_dump(exclude_defaults=True),
        allow_unicode=True,
        sort_keys=False,
        default_flow_style=None,
        width=120,
    )
    return printable(f"# version {state.version}\n{body.rstrip()}")


def ingested_text(result: Ingested, _: int) -> str:
    lines = [
        f"revision {result.revision}: read {result.read:,} {_what_was_read(result)}",
        *_brief(result.changes),
    ]
    lines += [findings_text(result.findings)] if result.findings else []
    lines += [f"skipped {one_line(each.path)}: {each.reason}" for each in result.skipped[:_MOST_LINES]]
    lines += _rest(len(result.skipped) - _MOST_LINES)
    return printable("\n".join([*lines, *(f"note: {note}" for note in result.notes)]))


def _what_was_read(result: Ingested) -> str:
    if result.covered and result.commit:
        what = "test cases and files" if result.covered != result.read else "file" if result.read == 1 else "files"
        return f"{what} covered at {result.commit[:12]}"
    if result.tables:
        return "tables" if result.tables == result.read else f"things, {result.tables:,} of them tables"
    if counts := result.tickets:
        stored = f"{counts.added:,} new, {counts.updated:,} updated, {counts.unchanged:,} unchanged"
        cases = f"test cases for {result.commit[:12]}, " if result.commit else ""
        cases += "sources, " if result.findings else ""
        return f"{cases}tickets and pull requests into {counts.repo} ({stored}); {counts.links:,} links made or changed"
    return f"test cases for {result.commit[:12]}" if result.commit else "sources" if result.findings else "spans"


def _queued_limits(item: QueueItem) -> Iterator[str]:
    """Among several statements, each one's limits stand under its own words."""
    for each in item.statements:
        limits = [one_line(line, 400) for line in _limits(each)]
        if limits and item.statement_count > 1:
            yield from [f"  of: {one_line(each.text, 100)}", *(f"    {line}" for line in limits)]
        else:
            yield from (f"  {line}" for line in limits)
    if more := item.statement_count - len(item.statements):
        yield f"  and {more:,} more operations; see `lorebase review show {item.id}`"


def _limits(statement: Queued) -> Iterator[str]:
    yield from (f"only if: {each}" for each in statement.conditions)
    yield from (f"not if: {each}" for each in statement.exceptions)
    for each in statement.rejected_options:
        yield f"rejected: {each.option}" + (f", because {each.reason}" if each.reason else "")
    yield from (f"asked as: {each}" for each in statement.asked_as)


def _whole(changes: Sequence[Altered], *, once_approved: bool = False) -> Iterator[str]:
    for each in changes[:_MOST_WHOLE]:
        grade = f", with the grade {each.grade_once_approved}" if each.grade_once_approved else ""
        yield f"{'once approved, ' * once_approved}{each.change}{grade}:"
        if shown := each.after or each.before:
            yield statement_text(shown, gaps=True)
        yield from (f"  asked as: {one_line(text, MAX_PHRASING_CHARS)}" for text in each.asked_as)
        yield from (f"  no longer asked as: {one_line(text)}" for text in each.no_longer_asked_as)
        if each.before and each.after and each.before.text != each.after.text:
            yield f"  was: {one_line(each.before.text)}"
    yield from _rest(len(changes) - _MOST_WHOLE)


def _brief(changes: Sequence[Altered]) -> Iterator[str]:
    for each in changes[:_MOST_LINES]:
        yield f"- {each.id} {each.change}" + (
            f"\n  [{each.after.kind}, {each.after.grade}] {one_line(each.after.text)}" if each.after else ""
        )
    yield from _rest(len(changes) - _MOST_LINES)


def _rest(count: int) -> list[str]:
    return [f"and {count:,} more; use --json"] if count > 0 else []
