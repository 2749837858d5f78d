"""`impact`: what depends on some code, what is known about that code, and how to test it. It writes nothing."""

from collections import Counter
from collections.abc import Iterator, Sequence

from graph.errors import BadInput
from graph.model.ids import is_code_id, repo_of
from graph.model.impact import Affected, Depth, Impact, ImpactRequest
from graph.model.records import Concept, Relation, Statement
from graph.model.tables import Tabular
from graph.query.changes.edits import Edit, laid_over
from graph.query.changes.statements import statements_at
from graph.query.conditions import Situation
from graph.query.context import ReadContext
from graph.query.contracts.crossings import ROUTED_BY, crossings
from graph.query.impact.hidden import hidden_callers, outside_callers
from graph.query.impact.hierarchy import holders, members_of
from graph.query.impact.selection import tests_and_commands
from graph.query.impact.testing import tests_checking, tests_reached
from graph.query.impact.walk import Arrival, ImpactWalk
from graph.query.limits import Limiter
from graph.query.lookup import look_up
from graph.query.statements import is_current, subjects_of
from graph.query.tickets import superseded
from graph.snapshot.documents import Document
from graph.text.phrasing import some


def impact(context: ReadContext, request: ImpactRequest) -> Impact:
    situation = Situation.of(version=request.version, repo=None, path=None)
    starts, asked, edits = _starts(context, request)
    walk = ImpactWalk(context, starts, hops=request.hops, max_nodes=request.max_nodes)
    code = [each for each in walk.arrivals if each.hops and not each.document.is_test]
    statements = statements_at(context, situation, [*asked, *_places(context, [*starts, *code])])
    every_test, commands = tests_and_commands(
        context,
        (each.document for each in starts),
        required=[*tests_checking(statements), *_regression_tests(context, starts)],
        reached=tests_reached(context, walk),
        edits=edits,
    )
    known = {*(each.id for each in every_test), *(each.document.id for each in walk.arrivals)}
    changed = [each.document for each in walk.arrivals if not each.hops]
    context.notes += [] if code else outside_callers(context, changed)
    context.notes += hidden_callers(context, changed, known=known, has_callers=bool(code))
    limited = Limiter(request.limit)
    tests = limited("tests", every_test)
    counts = Counter((each.hops, bool(each.doubts)) for each in code)
    answer = Impact(
        changed=limited("changed", [each.document.id for each in starts]),
        reached=limited("reached", [_affected(each) for each in code if not each.doubts]),
        possible=limited("possible", [_affected(each) for each in code if each.doubts]),
        consumers=limited("consumers", [_affected(each) for each in code if each.is_across]),
        depths=[
            Depth(hops=hops, certain=counts[hops, False], possible=counts[hops, True])
            for hops in sorted({each.hops for each in code})
        ],
        constraints=limited("constraints", [each for each in statements if each.kind != "lesson"]),
        lessons=limited("lessons", [each for each in statements if each.kind == "lesson"]),
        tests=tests,
        commands=commands,
        stopped_by=walk.stopped_by,
    )
    answer.left_out = limited.left_out
    return context.complete(answer)


def _starts(context: ReadContext, request: ImpactRequest) -> tuple[list[Arrival], list[str], Sequence[Edit]]:
    """Where the walk starts, the ids that were asked about, which need not be code, and a diff's edits."""
    if request.id:
        thing, moved_from = look_up(context, request.id)
        context.notes += [f"{moved_from} moved to {thing.id}"] if moved_from else []
        return _starts_of_thing(context, thing), [thing.id], []
    edits = laid_over(context, request.diff or "").edits
    if loose := [each.path for each in edits if each.blob.outline and each.has_loose_lines]:
        context.notes.append(f"changed lines outside any indexed symbol were not followed in {some(loose, 2)}")
    routing = (each.file for each in edits if each.file and each.has_loose_lines and _sets_routes(context, each.file))
    starts = [*starts_of_edits(context, edits), *(Arrival.at_start(each, is_certain=False) for each in routing)]
    return starts, [each.id_of() for each in edits], edits


def _starts_of_thing(context: ReadContext, thing: Document) -> list[Arrival]:
    """A file or a class stands for all that is in it, and a statement for the code that it is about."""
    if isinstance(statement := context.knowledge.get(thing.id), Statement):
        code = list(_code_of(context, statement))
        if not code:
            context.notes.append(f"{thing.id} is linked to no code that is present, so its impact is not known")
    elif isinstance(statement, Tabular):
        code = list(filter(None, map(context.document, statement.defined_at or statement.used_by)))
        users = f"{len(statement.used_by):,} places; `lorebase traverse {statement.id} --via USES` lists them"
        context.notes.append(f"queries name {statement.name} in {users}")
    elif thing.kind == "contract":
        return [Arrival.at_start(thing)]
    elif thing.path:
        code = [thing]
        context.notes += [f"{thing.id} was not read: {thing.skip}"] if thing.skip else []
    else:
        raise BadInput(
            f"{thing.id} is a {thing.kind}; `impact` takes a symbol, a file, a contract, a concept, a claim or --diff"
        )
    whole = {each.id: each for outer in code for each in (outer, *members_of(context, outer))}
    return [Arrival.at_start(each) for each in whole.values()]


def starts_of_edits(context: ReadContext, edits: Sequence[Edit]) -> list[Arrival]:
    starts = []
    for edit in edits:
        is_gone = edit.old_path is not None and edit.old_path != edit.new_path
        for place, touch in edit.touched.items():
            is_changed = touch.is_direct or touch.confidence == "possible" or (is_gone and place == edit.id_of())
            if is_changed and (document := context.document(place)):
                starts.append(Arrival.at_start(document, is_certain=touch.confidence == "certain"))
    return starts


def _sets_routes(context: ReadContext, file: Document) -> bool:
    """Whether its top level has routes that another service calls."""
    return any(each.type == ROUTED_BY for each in crossings(context).dependants.get(file.id, ()))


def _code_of(context: ReadContext, statement: Statement) -> Iterator[Document]:
    knowledge = context.knowledge
    statements = [statement]
    if not isinstance(statement, Concept):
        statements += [each for each in map(knowledge.get, subjects_of(statement)) if isinstance(each, Concept)]
    for each in statements:
        links = (link for link in knowledge.under(each.id, Relation) if is_current(link, knowledge.moment))
        for place in filter(is_code_id, [*subjects_of(each), *(link.target for link in links)]):
            corpus = context.corpus_of(place)
            if corpus and (document := corpus.documents.get(corpus.history.follow(place))) and document.path:
                yield document


def _places(context: ReadContext, arrivals: Sequence[Arrival]) -> Iterator[str]:
    for arrival in arrivals:
        yield arrival.document.id
        yield from (each.id for each in holders(context, arrival.document))
        if not arrival.hops:
            fixes = context.code(repo_of(arrival.document.id)).history.fixes
            yield from (each.id for each in fixes.get(arrival.document.id, ()))


def _regression_tests(context: ReadContext, starts: Sequence[Arrival]) -> Iterator[tuple[str, str]]:
    symbols = [each.document.id for each in starts if each.document.qualname]
    for repo in dict.fromkeys(map(repo_of, symbols)):
        history, lapsed = context.code(repo).history, superseded(context, repo)
        for fix in (fix for each in symbols for fix in history.fixes.get(each, ())):
            if fix.past.sha not in lapsed:
                yield from ((test, f"regression test of {fix.past.sha[:8]}") for test in history.tests_of(fix))


def _affected(arrival: Arrival) -> Affected:
    return Affected(
        id=arrival.document.id,
        kind=arrival.document.kind,
        hops=arrival.hops,
        confidence="possible" if arrival.doubts else "certain",
        through=arrival.through.id,
        reason=arrival.reason,
    )
