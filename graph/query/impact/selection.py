"""Chooses the tests to run for a change, and says how sure it is that they run the changed code.

Coverage decides where it still holds. Otherwise the choice is every test that may lead to the code. Where those are
much of the suite it is the likeliest of them, and where there are none it is the whole suite.
"""

import math
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from more_itertools import map_reduce, unique_everseen

from graph.model.check import Basis, TestCommand, TestToRun
from graph.model.ids import repo_of
from graph.query.changes.edits import Edit
from graph.query.changes.sides import change_of
from graph.query.context import ReadContext
from graph.query.impact.coverage import Coverage, coverages, observed
from graph.query.impact.hierarchy import label, last_name
from graph.query.impact.likeliest import TestTable
from graph.query.impact.reach import Reach, Way
from graph.query.impact.runners.commands import (
    Runner,
    commands_running,
    runner_of,
    suite_commands,
    suites_of,
)
from graph.query.impact.runners.project import Project
from graph.query.impact.sure_tests import SureTests
from graph.query.impact.testing import listed_tests
from graph.snapshot.documents import Document
from graph.snapshot.memo import cached_property
from graph.snapshot.postings import Places
from graph.text.phrasing import counted

# Shares of a suite. Up to the first, all tests that may run some code are chosen, and beyond it the second.
_ALL_UP_TO, _LIKELIEST = 1 / 3, 1 / 5
_FEWEST, _MOST = 20, 1000  # of the likeliest
_BY_WORDS_ALONE = 5
# A command names a whole file or package in place of this many tests, if that adds at most so many for each name.
_FEWEST_NAMES, _ADDED_FOR_A_NAME = 3, 10
# Shares of a suite: that may take a command up to the first, or else add the second.
_ROUNDED_UP_TO, _ROUNDED_BY = 0.45, 0.15
# With more changed symbols, each file is taken as one; with more files, the whole suite runs.
_MOST_SUBJECTS = 30
_NEAR_HOPS = 2
_SURE_HOPS = 4
_WIDEST_FIRST: tuple[Basis, ...] = ("suite", "widened", "calls", "coverage")
_MAY_HOLD_TESTS = re.compile(r"(?i)test|spec")


class _Choice(NamedTuple):
    basis: Basis
    reason: str
    tests: Sequence[Document] = ()
    seen: Sequence[tuple[str, str]] = ()  # the ids of those that coverage saw running the code, with the reason


def tests_and_commands(
    context: ReadContext,
    changed: Iterable[Document],
    *,
    required: Iterable[tuple[str, str]],
    reached: Iterable[tuple[str, str]],
    edits: Sequence[Edit] = (),
) -> tuple[list[TestToRun], list[TestCommand]]:
    """The tests to list, and commands that run them all. `required` and `reached` hold ids with reasons.

    Coverage can show that a test in `reached` does not run the change, and then it is left out.
    """
    deleted = {each for edit in edits for each in edit.deleted}
    changed = [*changed, *(each.file for each in edits if each.file and each.new_path and each.has_loose_lines)]
    if after := _with_renamed_tests(context, edits, deleted):
        follow = after.code(edits[0].repo).history.follow
        kept = (after.document(follow(each.id)) for each in changed)
        added = [each for each in _tests_in(after, edits) if not context.document(each.id)]
        required, reached = ([(follow(test), why) for test, why in each] for each in (required, reached))
        context, changed, deleted = after, [*filter(None, kept), *added], set()
    suites = list(_suites(context, changed, edits, deleted))
    seen = [each for suite in suites for choice in suite.choices for each in choice.seen]
    needless = set[str]().union(*(each.needless for each in suites))
    needless = {test for test in needless if all(test in each.needless or not each.has(test) for each in suites)}
    found = [*required, *seen, *(each for each in reached if each[0] not in needless)]
    tests = [each for each in listed_tests(context, found) if each.id not in deleted]
    listed = map_reduce(filter(None, (context.document(each.id) for each in tests)), _runner_key)
    # A statement may name a test in another repo or language than the change.
    for (repo, runner), own in listed.items():
        if runner is None:
            context.notes.append(f"no command runs {own[0].path}: its test runner is not known")
        elif not any(each.key == (repo, runner) for each in suites):
            suites.append(_Suite(context, repo, runner, [], deleted))
    # Changed tests with a build tag of their own need not run the listed ones once more.
    of_product = {each.key for each in suites if each.has_product}
    commands = (
        command
        for each in suites
        for command in each.commands(listed.get(each.key, []) if each.has_product or each.key not in of_product else [])
    )
    return tests, list(unique_everseen(commands, key=lambda each: (each.repo, each.command)))


def _with_renamed_tests(context: ReadContext, edits: Sequence[Edit], deleted: Collection[str]) -> ReadContext | None:
    """The tree after the edits, if a test has another name or file there. A command for the old one would run none."""
    if not (tests := _tests_in(context, edits)):
        return None
    after = change_of(context, edits[0].repo, edits).after
    after.notes = context.notes
    has_new = any(not context.document(each.id) for each in _tests_in(after, edits))
    return after if any(not after.document(x.id) and (has_new or x.id not in deleted) for x in tests) else None


def _tests_in(context: ReadContext, edits: Sequence[Edit]) -> list[Document]:
    paths = dict.fromkeys((each.repo, path) for each in edits for path in (each.old_path, each.new_path) if path)
    return [x for repo, path in paths for x in context.code(repo).symbols_by_path.get(path, ()) if x.kind == "test"]


def _runner_key(code: Document) -> tuple[str, Runner | None]:
    return repo_of(code.id), runner_of(code.path)


def _suites(
    context: ReadContext, changed: Iterable[Document], edits: Sequence[Edit], deleted: Collection[str]
) -> Iterator["_Suite"]:
    code = {each.id: each for each in changed if not (each.is_test and each.id in deleted)}
    new = {
        (repo_of(each.id_of()), runner_of(each.path)): each.path
        for each in edits
        if not each.file and each.new_path and not context.document(each.id_of()) and _MAY_HOLD_TESTS.search(each.path)
    }
    groups = {key: list[Document]() for key in new} | map_reduce(code.values(), _runner_key)
    for (repo, runner), own in groups.items():
        if runner:
            project = Project(context, repo)
            variants = {path: runner.variant(project, path) for path in {each.path for each in own}}
            for variant in dict.fromkeys(variants[each.path] for each in own) or [None]:
                together = [each for each in own if variants[each.path] == variant]
                yield _Suite(context, repo, runner, together, deleted, new_tests=new.get((repo, runner)))


class _Suite:
    """The tests of one repo and runner, and changed code that is built together."""

    def __init__(
        self,
        context: ReadContext,
        repo: str,
        runner: Runner,
        changed: Sequence[Document],
        deleted: Collection[str],
        *,
        new_tests: str | None = None,
    ) -> None:
        """`new_tests` is the path of a file that may hold tests, and is not indexed."""
        self.key = repo, runner
        self.has_product = not all(each.is_test for each in changed)
        self._repo, self._runner, self._new_tests = repo, runner, new_tests
        self._project = Project(context, repo, changed)
        self._reach = Reach(self._project)
        self._table, self._deleted = TestTable.of(self._project, runner), deleted
        self._deleted_rows = [self._table.rows[each] for each in deleted if each in self._table.rows]
        self._size = len(self._table.tests) - len(self._deleted_rows)
        self._coverages = coverages(context, repo) if changed and self._size else []
        self.choices = list(self._choose(changed)) if self._size else []

    def has(self, test: str) -> bool:
        return test in self._table.rows and test not in self._deleted

    @cached_property
    def needless(self) -> set[str]:
        """The tests that coverage saw, and that no changed code needs."""
        if any(each.basis != "coverage" for each in self.choices):
            return set()
        known = (test for coverage in self._coverages for test in coverage.tests if self.has(test))
        return set(known).difference(test.id for each in self.choices for test in each.tests)

    def commands(self, listed: Sequence[Document]) -> Iterator[TestCommand]:
        project, changed = self._project, self._project.changed
        choices = sorted(self.choices, key=lambda each: _WIDEST_FIRST.index(each.basis))
        basis, reason = choices[0][:2] if choices else ("widened", "these tests are linked to it, and may not run it")
        if alike := sum(each.basis == basis for each in choices[1:]):
            reason += f"; likewise for {alike:,} more"
        chosen = list({each.id: each for each in (*listed, *(x for one in choices for x in one.tests))}.values())
        chosen = chosen if basis == "coverage" else self._rounded_up(chosen)
        found = commands_running(project, self._runner, chosen) if basis != "suite" else {}
        if not found and (paths := [*filter(None, [self._new_tests]), *(each.path for each in changed)]):
            for path in {posixpath.dirname(each): each for each in paths}.values():
                found |= suite_commands(project, self._runner, path)
            if basis != "suite":
                basis, reason, paths = "suite", "its tests cannot be run by name", [each.path for each in chosen]
                found = {command: own for command, own in found.items() if any(x.path in paths for x in own)}
            covered = {each.path for own in found.values() for each in own}
            found |= commands_running(project, self._runner, [each for each in chosen if each.path not in covered])
        for command, own in found.items():
            ids = {each.id for each in own}
            tests = [each.id for each in listed if each.id in ids]
            yield TestCommand(repo=self._repo, command=command, tests=tests, basis=basis, reason=reason)

    def _rounded_up(self, chosen: Sequence[Document]) -> list[Document]:
        """With the other tests of the files or packages that many are from, which makes for a far shorter command."""

        @cache
        def group_at(path: str) -> Hashable:
            runner = self._runner
            return path if runner.selects_files else (posixpath.dirname(path), runner.variant(self._project, path))

        ids, names = {each.id for each in chosen}, Counter(group_at(each.path) for each in chosen)
        paths = map_reduce((each for each in self._project.tests if runner_of(each) == self._runner), group_at)
        room = max(_ROUNDED_UP_TO * self._size - len(chosen), _ROUNDED_BY * self._size)
        added: list[Document] = []
        for group, count in names.most_common():
            members = (each for path in paths.get(group, ()) for each in self._project.tests[path])
            rest = [each for each in members if self.has(each.id) and each.id not in ids]
            if count >= _FEWEST_NAMES and len(rest) <= min(_ADDED_FOR_A_NAME * count, room - len(added)):
                added += rest
        return [*chosen, *added]

    def _choose(self, changed: Sequence[Document]) -> Iterator[_Choice]:
        if self._new_tests:
            yield _Choice("suite", f"{self._new_tests} is not indexed, so its tests are not known")
        # Whatever runs a function has also loaded the class and the file around it.
        around = {(x.path, x.qualname.rpartition(".")[0]) for x in changed if x.kind == "function" and not x.is_test}
        around |= {(path, "") for path, _ in around}
        functions = (each for each in changed if each.kind == "function")
        nested = {inner.id for each in functions for inner in self._project.corpus.members(each)}
        changed = [each for each in changed if each.id not in nested or each.kind == "test"]
        rest = []
        for code in (each for each in changed if (each.path, each.qualname) not in around or each.kind == "function"):
            if code.kind == "test":
                yield _Choice("calls", f"it runs {label(code)} itself", [code])
            elif choice := self._by_coverage(code):
                yield choice
            else:
                rest.append(code)
        subjects = [[each] for each in rest]
        if len(subjects) > _MOST_SUBJECTS:
            subjects = list(map_reduce(rest, lambda each: each.path).values())
        if len(subjects) > _MOST_SUBJECTS:
            yield _Choice("suite", f"the change touches {len(subjects):,} files")
        else:
            yield from (self._by_calls(each, among=len(subjects)) for each in subjects)

    def _by_coverage(self, code: Document) -> _Choice | None:
        """None unless a test ran the code, and nothing that has changed since is likely to have ended that."""
        for coverage, ids in observed(self._coverages, code.id):
            edited = {each.partition("::")[0] for each in ids if each not in coverage.tests}
            intact = [each for each in ids if self.has(each) and each.partition("::")[0] not in edited]
            if intact and set(intact) - self._diverted(coverage, code):
                break
        else:
            return None
        seen = self._seen(code)
        tests = self._tests(each for each, _ in seen)
        reason = f"{counted(len(tests), 'test')} ran {label(code)} at {coverage.commit[:8]}"
        if len(tests) > self._all_up_to:
            tests = self._some([code], self._table.rows_of(tests), self._reach.leading_to([code], hops=0), among=1)
            reason += f", and this has the {len(tests):,} most like it"
        reason += ", before it was edited" if coverage.is_newer(code) else ""
        chosen = {each.id for each in tests}
        unknown = self._unknown_tests(code)
        reason += f"; {len(unknown):,} more that this coverage cannot speak for may run it" if unknown else ""
        return _Choice("coverage", reason, [*tests, *unknown], [each for each in seen if each[0] in chosen])

    def _seen(self, code: Document) -> list[tuple[str, str]]:
        found = (
            (test, f"ran {label(code)} at {coverage.commit[:8]}")
            for coverage, ids in observed(self._coverages, code.id)
            for test in ids
        )
        return [each for each in found if self.has(each[0])]

    def _diverted(self, coverage: Coverage, code: Document) -> set[str]:
        """The tests whose way to the code may be gone: a near caller was edited, or an edit dropped a name on it."""
        if not coverage.edited:
            return set()
        way = self._reach.leading_to([code], hops=_SURE_HOPS)
        names = {last_name(each) for _, each, _ in way.code(hops=_SURE_HOPS)}
        near = {each.id for _, each, _ in way.code(hops=_NEAR_HOPS) if each.kind == "function"}
        diverted: set[str] = set()
        for place, lost in coverage.edited.items():
            if place != code.id and not coverage.is_test(place) and (place in near or lost & names):
                diverted.update(coverage.tests_running(place) if coverage.is_measured(place) else coverage.tests)
        return diverted

    def _unknown_tests(self, code: Document) -> list[Document]:
        """Those that may run the code though no coverage saw it: they are new or edited, or a caller is."""
        known = frozenset[str]().union(*(each.tests for each in self._coverages))
        unknown = (self._table.rows.keys() - known).difference(self._deleted)
        if not unknown and not self._coverages[0].edited:
            return []
        newest, way = self._coverages[0], self._reach.leading_to([code], hops=_SURE_HOPS)
        callers = (
            x for hops, x, _ in way.code(hops=_NEAR_HOPS) if hops and x.kind == "function" and newest.is_newer(x)
        )
        unknown.update(test for each in callers for test in newest.tests_running(each.id))
        unknown.difference_update(each for each, _ in self._seen(code))
        found = [each for each in self._table.at(self._on(self._reach.leading_to([code]))) if each.id in unknown]
        if len(found) <= _FEWEST:
            return found
        return self._table.at(self._likeliest([code], self._table.rows_of(found), way)[:_FEWEST])

    def _by_calls(self, subject: Sequence[Document], *, among: int) -> _Choice:
        first = subject[0]
        name = first.path if subject[1:] else label(first)
        sure = None if subject[1:] or first.kind != "function" else SureTests(self._project).of(first)
        sure = sure if sure and self.has(sure.id) else None
        way = self._reach.leading_to(subject, hops=_SURE_HOPS) if sure else self._reach.leading_to(subject)
        reached = self._on(way)
        seen = [each for code in subject for each in self._seen(code)]
        ran = self._tests(dict(seen))
        verb = "run" if first.kind == "function" else "use"
        doubt = f"no test is {'sure' if len(reached) else 'known'} to {verb} {name}"
        measuring = next((each for each in self._coverages if each.is_measured(first.id)), None)
        if ran:
            doubt = f"the tests that ran {name}, or their way to it, have changed since the coverage"
        elif measuring and measuring.never_ran(first.id) and not measuring.is_newer(first) and not subject[1:]:
            doubt, sure = f"no test in the coverage of {measuring.commit[:8]} ran {name}, so it may lack a test", None
        if len(ran) > self._all_up_to:
            ran = self._some(subject, self._table.rows_of(ran), way, among=among)
        if len(reached) > self._all_up_to or self._reach.is_cut:
            at_home = self._at_home(first)
            tests = self._some(subject, at_home if len(at_home) else reached, way, among=among)
            rest = "many may, so this has the likeliest"
        elif len(reached) or ran:
            tests, rest = self._table.at(reached), "this has the tests that may"
            if not sure:
                names = [(each.qualname, 1.0) for each in subject]
                alike = self._table.by_words(self._project.corpus, self._at_home(first), names)
                tests += self._table.at(alike[:_BY_WORDS_ALONE])
        else:
            return _Choice("suite", doubt)
        kept = {each.id for each in ran}
        tests, seen = [*filter(None, [sure]), *ran, *tests], [each for each in seen if each[0] in kept]
        if sure:
            return _Choice("calls", f"{label(sure)} calls {name}", tests, seen)
        return _Choice("widened", f"{doubt}; {rest}", tests, seen)

    @property
    def _all_up_to(self) -> float:
        return max(min(_ALL_UP_TO * self._size, _MOST), _FEWEST)

    def _tests(self, ids: Iterable[str]) -> list[Document]:
        return [self._table.tests[self._table.rows[each]] for each in ids]

    def _at_home(self, code: Document) -> Places:
        suites = suites_of(self._project, self._runner, code.path)
        return self._undeleted(self._table.rows_in(path for paths in suites.values() for path in paths))

    def _on(self, way: Way) -> Places:
        return self._undeleted(self._table.rows_on(way))

    def _undeleted(self, rows: Places) -> Places:
        return rows[~np.isin(rows, self._deleted_rows)]

    def _likeliest(self, subject: Sequence[Document], rows: Places, way: Way) -> Places:
        return self._table.likeliest(self._project, rows, subject=subject, way=way)

    def _some(self, subject: Sequence[Document], rows: Places, way: Way, *, among: int) -> list[Document]:
        # The tests of several subjects overlap, so each keeps more than an equal part.
        room = max(round(min(_LIKELIEST * self._size, _MOST) / math.sqrt(among)), _FEWEST)
        ranked = self._likeliest(subject, rows, way)
        return self._table.at(
            self._table.in_few_files(ranked, room=room) if self._runner.selects_files else ranked[:room]
        )
