"""How runs used the memory, counted by statement and by kind."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from evolve.runs.suggestions import check_suggestion, skill_suggestions, with_state
from graph.model.records import Statement
from graph.model.runs import Cause, KindUsage, Run, RunReport, StatementUsage
from graph.query.context import ReadContext
from graph.query.statement_text import one_line
from graph.query.statements import kind_of
from graph.snapshot.documents import Document, Partition

# For each item, the ids of the runs that count towards each figure of `StatementUsage`.
Tally = defaultdict[str, defaultdict[str, list[str]]]


def report(context: ReadContext, runs: Sequence[Run]) -> RunReport:
    tally: Tally = defaultdict(lambda: defaultdict(list))
    for run in runs:
        for figure, items in _figures(run).items():
            for item in items:
                tally[item][figure].append(run.id)
    statements = [each for each in map(context.knowledge.get, tally) if isinstance(each, Statement)]
    rows = sorted(((_usage(each, tally), each) for each in statements), key=lambda row: _urgency(row[0]))
    checks = [
        check_suggestion(statement, tally[usage.id]["neglected"] or tally[usage.id]["unexplained"], usage.neglected)
        for usage, statement in rows
        if statement.is_live and (usage.neglected or (usage.unexplained and not usage.applied))
    ]
    kinds = _kinds(context, tally)
    causes = [{each.cause for each in run.attributions if not each.disputed} for run in runs]
    return RunReport(
        revision=context.view.revision,
        results=Counter(each.result for each in runs),
        causes=Counter(cause for each in causes for cause in sorted(each)),
        unattributed=sum(run.result == "failed" and not found for run, found in zip(runs, causes, strict=True)),
        statements=[usage for usage, _ in rows],
        unapplied=[with_state(context, each) for each in checks],
        kinds=kinds,
        unconsumed=[each.kind for each in kinds if not each.applied] if runs else [],
        skills=[with_state(context, each) for each in skill_suggestions(runs)],
        notes=[] if runs else ["there are no runs, so nothing is known of what is used; see `lorebase run open`"],
    )


def _figures(run: Run) -> dict[str, set[str]]:
    def blamed(cause: Cause) -> set[str]:
        return {item for each in run.attributions if each.cause == cause and not each.disputed for item in each.about}

    recalled, spoken_of = set(run.recalled), {each.id for each in run.uses}
    applied = {each.id for each in run.uses if each.is_applied}
    harmed = {each.id for each in run.uses if each.harmed} | (applied & blamed(Cause.WRONG_MAPPING))
    return {
        "recalled": recalled,
        "applied": applied,
        "helped": applied - harmed if run.result == "succeeded" else set(),
        "harmed": harmed,
        "dismissed": spoken_of - applied,
        "unexplained": recalled - spoken_of if run.closed else set(),
        "neglected": blamed(Cause.NOT_APPLIED),
    }


def _usage(statement: Statement, tally: Tally) -> StatementUsage:
    figures = {name: len(runs) for name, runs in tally[statement.id].items()}
    kind, text = kind_of(statement), one_line(statement.title)
    return StatementUsage(id=statement.id, kind=kind, status=statement.status, text=text, **figures)


def _urgency(usage: StatementUsage) -> tuple[int, int, int, str]:
    return -usage.harmed, -usage.neglected, -usage.recalled, usage.id


def _kinds(context: ReadContext, tally: Tally) -> list[KindUsage]:
    ids = defaultdict(list)
    for document in _memory(context):
        ids[document.kind].append(document.id)

    def count(items: list[str], figure: str) -> int:
        return sum(each in tally and bool(tally[each][figure]) for each in items)

    return [
        KindUsage(kind=kind, stored=len(items), recalled=count(items, "recalled"), applied=count(items, "applied"))
        for kind, items in sorted(ids.items())
    ]


def _memory(context: ReadContext) -> Iterator[Document]:
    """All that a read can show, but for the code itself. A project's memory is judged by the project's own runs."""
    view = replace(context.view, focus_is_named=True)
    for timeline in view.timelines:
        if view.is_in_focus(timeline.scopes):
            documents = context.knowledge.corpora[timeline.name].documents.values()
            yield from (each for each in documents if each.partition != Partition.UNSEARCHED)
    for corpus in context.corpora.values():
        yield from corpus.history.incidents.values()
