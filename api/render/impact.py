"""`impact` as text."""

from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter

from more_itertools import flatten, map_reduce

from graph.model.check import TestCommand, TestToRun
from graph.model.impact import Affected, Impact
from graph.query.paging import Block, beyond_limit, listed, page, short_id
from graph.query.statement_text import statement_text

_STOPS = {
    "hops": "more lies beyond --hops",
    "max_nodes": "the walk stopped at --max-nodes, so the counts are too low",
    "time": "the walk ran out of time, so the counts are too low",
}


def impact_text(answer: Impact, budget: int) -> str:
    blocks = [Block("", "summaries", -2, _summary(answer))]
    reached, possible = (
        [each for each in found if each not in answer.consumers] for found in (answer.reached, answer.possible)
    )
    blocks += _code(answer, "Reached", "reached", reached, 0)
    blocks += _code(answer, "Consumers in other services and repos", "consumers", answer.consumers, 0)
    blocks += _code(answer, "Possibly reached", "possible", possible, 3)
    for heading, statements in (("Constraints", answer.constraints), ("Lessons", answer.lessons)):
        blocks += [
            Block(heading, heading.lower(), place, f"{statement_text(each)}\n  via: {each.via or 'what was asked'}")
            for place, each in enumerate(statements)
        ]
    implied = implied_tests(answer.tests, answer.commands)
    blocks += [
        Block("Tests", "tests", place, _line(f"- {short_id(answer, each.id)} [{each.reason}]"))
        for place, each in enumerate(answer.tests)
        if each.id not in implied
    ]
    blocks += command_blocks(answer.commands)
    stop = [_STOPS[answer.stopped_by]] if answer.stopped_by else []
    notes = [*stop, *unlisted(answer.left_out, answer.commands), *answer.notes]
    return page(answer.model_copy(update={"notes": notes}), blocks, budget)


def implied_tests(tests: Sequence[TestToRun], commands: Sequence[TestCommand]) -> set[str]:
    """Those that need no line of their own: a command runs them, and they check no statement."""
    checking = {each.id for each in tests if each.reason.startswith("checks ")}
    return {test for each in commands for test in each.tests} - checking


def unlisted(left_out: Mapping[str, int], commands: Sequence[TestCommand]) -> list[str]:
    """A note on what `--limit` cut. No test is lost where commands run them all."""
    return beyond_limit({name: count for name, count in left_out.items() if name != "tests" or not commands})


def command_blocks(commands: Sequence[TestCommand]) -> Iterator[Block]:
    """A command stands under the reason for it, so that neither is shown alone."""
    for each in commands:
        yield Block(command_heading(each), "commands", -1, each.command)


def command_heading(command: TestCommand) -> str:
    kind = {"widened": ", widened", "suite": ", the whole suite"}.get(command.basis, "")
    return _line(f"Run in {command.repo}{kind} ({command.reason})")


def _summary(answer: Impact) -> str:
    more = len(answer.changed[1:]) + answer.left_out.get("changed", 0)
    if not answer.changed:
        return "no indexed code is changed"
    changed = short_id(answer, answer.changed[0]) + (f" and {more:,} more" if more else "")
    depths = [
        f"{each.certain:,}{f' (+{each.possible:,} possible)' if each.possible else ''} at depth {each.hops}"
        for each in answer.depths
    ]
    unresolved = 0 if depths else answer.unresolved_calls
    doubt = f"; {unresolved:,} unresolved calls may hide callers" if unresolved else ""
    found = ", ".join(depths) or "no known caller outside tests"
    return _line(f"{changed}: {found}; tests: {len(answer.tests) + answer.left_out.get('tests', 0):,}{doubt}")


def _code(answer: Impact, heading: str, noun: str, found: Sequence[Affected], first: int) -> Iterator[Block]:
    files = map_reduce(enumerate(found, first), lambda each: (each[1].hops, each[1].id.partition("::")[0]))
    for place, each in flatten(files[key] for key in sorted(files, key=itemgetter(0))):
        doubt = " (possible)" if noun == "consumers" and each.confidence == "possible" else ""
        # That it calls the one thing asked about, or depends on code that is nearer, goes without saying.
        is_call = each.reason == f"calls {each.through.partition('::')[2]}"
        is_further = each.hops > 1 and "::" in each.through and (is_call or noun == "possible")
        is_plain = noun != "consumers" and (is_further or (is_call and len(answer.changed) == 1))
        reason = "" if is_plain else f" [{each.reason}]"
        yield listed(heading, noun, place, _line(f"{each.hops}  {short_id(answer, each.id)}{reason}{doubt}"))


def _line(text: str) -> str:
    return " ".join(text.splitlines())
