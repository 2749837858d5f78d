"""`review overview`: a repo's brief, what its memory holds, and where fixes cluster with no lesson yet."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from graph.govern.queue import waiting
from graph.model.overview import Overview, ScopeCounts, Untaught
from graph.model.records import Claim, Proposal, Record, Statement
from graph.query.brief import activity, layout
from graph.query.brief.answer import ALL_TOPICS, brief_of
from graph.query.context import ReadContext, day_of
from graph.query.statements import is_current, kind_of, subjects_of
from graph.snapshot.documents import Partition

MOST_ENTRIES = 8
_SOURCES = {Partition.TICKET: "tickets and pull requests", Partition.SECTION: "sections of documents"}


def overview(context: ReadContext) -> Overview:
    """Of the scope in focus, or of the only one that there is."""
    view, items = context.view, waiting(context)
    current = [each for each in context.knowledge.live_statements() if is_current(each, view.moment)]
    held, queued = (Counter(scope for each in records for scope in each.scopes) for records in (current, items))
    names = [view.focus] if view.focus else view.scopes
    answer = Overview(
        scope=names[0] if len(names) == 1 else None,
        scopes=[ScopeCounts(scope=each, statements=held[each], waiting=queued[each]) for each in names],
        waiting=len(items),
    )
    if answer.scope is None:
        return context.complete(answer)
    context = ReadContext(context.sources, replace(view, focus=answer.scope, focus_is_named=True))
    own = [each for each in current if answer.scope in each.scopes]
    answer.statements = dict(Counter(map(kind_of, own)).most_common())
    answer.flagged = sum(each.status == "needs_review" for each in own)
    answer.sources = {name: count for name, count in _sources(context, answer.scope) if count}
    if answer.scope in view.steps:
        answer.brief = brief_of(context, answer.scope, "", ALL_TOPICS, limit=MOST_ENTRIES)
        answer.untaught = list(islice(_untaught(context, answer.scope, own, items), MOST_ENTRIES))
    return context.complete(answer)


def _sources(context: ReadContext, scope: str) -> Iterator[tuple[str, int]]:
    if scope in context.view.steps:
        corpus = context.code(scope)
        yield "files", len(corpus.files)
        yield "symbols", sum(map(len, corpus.symbols_by_path.values()))
        yield "commits", len(corpus.history.commits)
        yield "fixes", len(corpus.history.incidents)
    corpora = context.statement_corpora.values()
    counts = Counter(each.partition for corpus in corpora for each in corpus.documents.values())
    yield from ((name, counts[partition]) for partition, name in _SOURCES.items())


def _untaught(context: ReadContext, repo: str, statements: list[Statement], items: list[Record]) -> Iterator[Untaught]:
    """Functions and classes of product code, and its files without symbols. A field may be just a version number."""
    corpus = context.code(repo)
    since, paths = activity.lately(corpus) or 0, {each.path for each in layout.product_files(corpus, "")}
    lessons = [each for each in statements if isinstance(each, Claim) and each.kind == "lesson"]
    taught = {ref for each in lessons for ref in (*subjects_of(each), *each.learned_from)}
    proposed = Counter(ref for each in items if isinstance(each, Proposal) for ref in each.cited)
    clusters = [(place, fixes) for place, fixes in corpus.history.fixes.items() if fixes[1:]]
    clusters.sort(key=lambda each: (-sum(fix.past.time >= since for fix in each[1]), -len(each[1]), each[0]))
    for place, fixes in clusters:
        code = corpus.documents.get(place)
        is_product = code and code.path in paths and not code.is_test and code.kind != "field"
        if not (code and is_product and (code.qualname or not corpus.symbols_by_path.get(code.path))):
            continue
        if taught.isdisjoint([place, *(each.id for each in fixes)]):
            yield Untaught(id=place, fixes=len(fixes), last=day_of(fixes[0].past.time), proposed=proposed[place])
