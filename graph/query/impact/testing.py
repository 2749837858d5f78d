"""The tests that changed code may fail, each with the reason."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from more_itertools import unique_everseen

from graph.model.check import TestToRun
from graph.model.ids import file_id, repo_of
from graph.model.knowledge import Shown
from graph.query.context import ReadContext
from graph.query.impact.hierarchy import Hierarchy, holders, label, last_name, members_of
from graph.query.impact.runners.commands import is_built
from graph.query.impact.walk import Arrival, ImpactWalk
from graph.snapshot.documents import Document

_TEST_AFFIX = re.compile(r"^tests?_|(?:_tests?|\.test|\.spec)?\.\w+$")
_BUILT_AFFIX = re.compile(r"^(?:[Tt]ests?(?![a-z])|Benchmark|Example|Fuzz)_?|(?:_(?:unit)?tests?|Tests?|TestCase|IT)$")


def listed_tests(context: ReadContext, found: Iterable[tuple[str, str]]) -> list[TestToRun]:
    """Each test that is present, once, with the first reason that was found for it."""
    first = unique_everseen(found, key=lambda each: each[0])
    return [TestToRun(id=test, reason=reason) for test, reason in first if context.document(test)]


def tests_checking(statements: Iterable[Shown]) -> Iterator[tuple[str, str]]:
    return ((test, f"checks {each.id}") for each in statements for test in each.card.get("checked_by", []))


def tests_reached(context: ReadContext, walk: ImpactWalk) -> Iterator[tuple[str, str]]:
    """Ids and reasons, the surest first. A test may come more than once."""
    in_tests = [each for each in walk.arrivals if each.document.is_test]
    tests = [each for each in in_tests if each.document.kind == "test"]
    certain = [each for each in tests if not each.doubts]
    yield from ((each.document.id, _reason(each)) for each in certain)
    yield from _namesakes(context, certain)
    hierarchy = Hierarchy(context)
    for arrival in (each for each in in_tests if each.document.kind != "test"):
        yield from _served(context, hierarchy, arrival, is_unused=walk.is_unused(arrival.document))
    yield from ((each.document.id, _reason(each)) for each in tests if each.doubts)


def _reason(arrival: Arrival) -> str:
    if not arrival.hops:
        return "the change may edit it" if arrival.doubts else "the change edits it"
    through = label(arrival.through)
    through = f"{arrival.through.path}::{through}" if through == label(arrival.origin) else through
    way = f" through {through}" if arrival.hops > 1 else ""
    return f"{'may reach' if arrival.doubts else 'reaches'} {label(arrival.origin)}{way}"


def _namesakes(context: ReadContext, certain: list[Arrival]) -> Iterator[tuple[str, str]]:
    """Tests named after the changed code, which may reach it through a template.

    A name counts only if another test in the same file calls that code.
    """
    subjects = {(repo_of(each.document.id), each.document.path, last_name(each.through)): each for each in certain}
    for (repo, path, name), arrival in subjects.items():
        if arrival.hops and name and (file := context.document(file_id(repo, path))):
            is_its_file = _plain(_subject_of_file(path)) == _plain(name)
            for test in _tests_in(context, file):
                if is_its_file or _is_named_after(test, arrival.through):
                    yield test.id, f"named after {name}, which {last_name(arrival.document)} beside it reaches"


def _subject_of_file(path: str) -> str:
    name = posixpath.basename(path)
    return _BUILT_AFFIX.sub("", posixpath.splitext(name)[0]) if is_built(path) else _TEST_AFFIX.sub("", name)


def _is_named_after(test: Document, subject: Document) -> bool:
    if not is_built(test.path):
        return _plain(last_name(test)) == f"test{_plain(last_name(subject))}"
    # `TestCart_Total` names a method with its type, and `Total_Empty_IsZero` one of its cases. Rust's `_` parts words.
    name = _BUILT_AFFIX.sub("", last_name(test))
    parts = name.split("_") if name != name.lower() else [name]
    names = {_plain("".join(parts[:count])) for count in (1, 2, len(parts))}
    return not names.isdisjoint(_plain("".join(subject.qualname.split(".")[-count:])) for count in (1, 2))


def _served(
    context: ReadContext, hierarchy: Hierarchy, arrival: Arrival, *, is_unused: bool
) -> Iterator[tuple[str, str]]:
    """The tests that depend on a test class or helper. A helper that nothing calls is taken to be a fixture."""
    helper = arrival.document
    scopes = [helper]
    if is_unused and helper.kind == "function" and not _tests_in(context, helper):
        scopes = [holder := next(holders(context, helper))]
        scopes += hierarchy.subclasses(holder) if holder.kind == "class" else []
    reason = f"may reach {label(arrival.origin)}" + (f" through {label(helper)}" if arrival.hops else "")
    yield from ((test.id, reason) for scope in scopes for test in _tests_in(context, scope))


def _tests_in(context: ReadContext, scope: Document) -> list[Document]:
    return [each for each in members_of(context, scope) if each.kind == "test"]


def _plain(name: str) -> str:
    return re.sub(r"[_-]", "", name).casefold()
