"""`impact`: what depends on some code, what is known on the way, and how to test it. It writes nothing."""

from collections import Counter
from collections.abc import Iterator, Sequence

from graph.ids import repo_of
from graph.phrasing import some
from graph.retrieve.check.fitting import laid_over
from graph.retrieve.check.statements import statements_at
from graph.retrieve.impact.commands import commands_for
from graph.retrieve.impact.hierarchy import holders
from graph.retrieve.impact.spread import Arrival, Spread
from graph.retrieve.impact.starts import sets_routes, starts_of_edits, starts_of_thing
from graph.retrieve.impact.testing import listed_tests, tests_checking, tests_reached
from graph.retrieve.impact.unseen import hidden_callers
from graph.retrieve.limits import Limiter
from graph.retrieve.lookup import look_up
from graph.retrieve.reading import Reading
from graph.retrieve.recall.conditions import Situation
from graph.retrieve.tickets import superseded
from graph.wire.impact import Affected, Depth, Impact, ImpactRequest


def impact(reading: Reading, request: ImpactRequest) -> Impact:
    situation = Situation.of(version=request.version, repo=None, path=None)
    starts, asked = _starts(reading, request)
    spread = Spread(reading, starts, hops=request.hops, max_nodes=request.max_nodes)
    code = [each for each in spread.arrivals if each.hops and not each.document.is_test]
    statements = statements_at(reading, situation, [*asked, *_places(reading, [*starts, *code])])
    found = [*tests_checking(statements), *_regression_tests(reading, starts), *tests_reached(reading, spread)]
    every_test = listed_tests(reading, found)
    known = {*(each.id for each in every_test), *(each.document.id for each in spread.arrivals)}
    reading.notes += hidden_callers(reading, (each.document for each in spread.arrivals if not each.hops), known=known)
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
        commands=commands_for(reading, [each.id for each in every_test]),
        stopped_by=spread.stopped_by,
    )
    answer.left_out = limited.left_out
    return reading.complete(answer)


def _starts(reading: Reading, request: ImpactRequest) -> tuple[list[Arrival], list[str]]:
    """And the ids that were named, which need not be code."""
    if request.id:
        thing, moved_from = look_up(reading, request.id)
        reading.notes += [f"{moved_from} moved to {thing.id}"] if moved_from else []
        return starts_of_thing(reading, thing), [thing.id]
    edits = laid_over(reading, request.diff or "").edits
    if loose := [each.path for each in edits if each.blob.outline and each.has_loose_lines]:
        reading.notes.append(f"changed lines outside any indexed symbol were not followed in {some(loose, 2)}")
    routing = (each.file for each in edits if each.file and each.has_loose_lines and sets_routes(reading, each.file))
    starts = [*starts_of_edits(reading, edits), *(Arrival.at_start(each, is_certain=False) for each in routing)]
    return starts, [each.id_of() for each in edits]


def _places(reading: Reading, arrivals: Sequence[Arrival]) -> Iterator[str]:
    for arrival in arrivals:
        yield arrival.document.id
        yield from (each.id for each in holders(reading, arrival.document))
        if not arrival.hops:
            fixes = reading.code(repo_of(arrival.document.id)).history.fixes
            yield from (each.id for each in fixes.get(arrival.document.id, ()))


def _regression_tests(reading: Reading, starts: Sequence[Arrival]) -> Iterator[tuple[str, str]]:
    symbols = [each.document.id for each in starts if each.document.qualname]
    for repo in dict.fromkeys(map(repo_of, symbols)):
        history, lapsed = reading.code(repo).history, superseded(reading, repo)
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
