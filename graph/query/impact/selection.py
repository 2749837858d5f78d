"""Chooses the tests to run for a change, and says how sure it is that they run the changed code.

Coverage decides where it still holds. Otherwise the choice is every test that may lead to the code. Where those are
much of the suite it is the likeliest of them, and where there are none it is the whole suite.
"""

import math
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from more_itertools import map_reduce, unique_everseen

from graph.model.check import Basis, TestCommand, TestToRun
from graph.model.ids import repo_of
from graph.query.changes.edits import Edit
from graph.query.context import ReadContext
from graph.query.impact.coverage import Coverage, coverages, observed
from graph.query.impact.hierarchy import label, last_name
from graph.query.impact.reach import Reach
from graph.query.impact.runners.commands import (
    Runner,
    commands_running,
    runner_of,
    suite_commands,
    suites_of,
    tests_run,
)
from graph.query.impact.runners.project import Invocation, Project
from graph.query.impact.testing import listed_tests
from graph.snapshot.corpus import QueryTerms
from graph.snapshot.documents import Document
from graph.snapshot.memo import cached_property
from graph.text.phrasing import counted
from graph.text.terms import count_terms

# Shares of a suite. Up to the first, all tests that may run some code are chosen, and beyond it the second.
_ALL_UP_TO, _LIKELIEST = 1 / 3, 1 / 5
_FEWEST, _MOST = 20, 1000  # of the likeliest
_BY_NAME, _MOST_FILES = 12, 8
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
    suites = list(_suites(context, changed, edits, deleted))
    seen = [each for suite in suites for choice in suite.choices for each in choice.seen]
    needless = set[str]().union(*(each.needless for each in suites))
    needless -= set[str]().union(*(each.tests.keys() - each.needless for each in suites))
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


def _runner_key(code: Document) -> tuple[str, Runner | None]:
    return repo_of(code.id), runner_of(code.path)


def _suites(
    context: ReadContext, changed: Iterable[Document], edits: Sequence[Edit], deleted: Collection[str]
) -> Iterator["_Suite"]:
    loose = (each.file for each in edits if each.file and each.new_path and each.has_loose_lines)
    code = {each.id: each for each in (*changed, *loose) if not (each.is_test and each.id in deleted)}
    new = {
        (repo_of(each.id_of()), runner_of(each.path)): each.path
        for each in edits
        if not each.file and each.new_path and _MAY_HOLD_TESTS.search(each.path)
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
        self._reach = Reach(self._project, changed)
        self.tests = dict(tests_run(self._project, runner))
        for each in deleted:
            self.tests.pop(each, None)
        self._homes: dict[tuple[Invocation, ...], list[Document]] = {}
        self._coverages = coverages(context, repo) if changed and self.tests else []
        self.choices = list(self._choose(changed)) if self.tests else []

    @cached_property
    def needless(self) -> set[str]:
        """The tests that coverage saw, and that no changed code needs."""
        if any(each.basis != "coverage" for each in self.choices):
            return set()
        known = (test for coverage in self._coverages for test in coverage.tests if test in self.tests)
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
        room = max(_ROUNDED_UP_TO * len(self.tests) - len(chosen), _ROUNDED_BY * len(self.tests))
        added: list[Document] = []
        for group, count in names.most_common():
            members = (each for path in paths.get(group, ()) for each in self._project.tests[path])
            rest = [each for each in members if each.id in self.tests and each.id not in ids]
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
            intact = [each for each in ids if each in self.tests and each.partition("::")[0] not in edited]
            if intact and set(intact) - self._diverted(coverage, code):
                break
        else:
            return None
        seen = self._seen(code)
        tests = [self.tests[each] for each, _ in seen]
        reason = f"{counted(len(tests), 'test')} ran {label(code)} at {coverage.commit[:8]}"
        if len(tests) > self._all_up_to:
            tests = self._some(self._likeliest([code], tests, []), among=1)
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
        return [each for each in found if each[0] in self.tests]

    def _diverted(self, coverage: Coverage, code: Document) -> set[str]:
        """The tests whose way to the code may be gone: a near caller was edited, or an edit dropped a name on it."""
        if not coverage.edited:
            return set()
        way = [(hops, x) for hops, x in self._reach.leading_to([code], hops=_SURE_HOPS) if x.kind != "test"]
        names = {last_name(each) for _, each in way}
        near = {each.id for hops, each in way if hops <= _NEAR_HOPS and each.kind == "function"}
        diverted: set[str] = set()
        for place, lost in coverage.edited.items():
            if place != code.id and not coverage.is_test(place) and (place in near or lost & names):
                diverted.update(coverage.tests_running(place) if coverage.is_measured(place) else coverage.tests)
        return diverted

    def _unknown_tests(self, code: Document) -> list[Document]:
        """Those that may run the code though no coverage saw it: they are new or edited, or a caller is."""
        known = frozenset[str]().union(*(each.tests for each in self._coverages))
        unknown = self.tests.keys() - known
        if not unknown and not self._coverages[0].edited:
            return []
        newest, way = self._coverages[0], self._reach.leading_to([code], hops=_SURE_HOPS)
        callers = (x for hops, x in way if 0 < hops <= _NEAR_HOPS and x.kind == "function" and newest.is_newer(x))
        unknown.update(test for each in callers for test in newest.tests_running(each.id))
        unknown.difference_update(each for each, _ in self._seen(code))
        if (
            len(found := [x for _, x in self._reach.leading_to([code]) if x.id in unknown and x.id in self.tests])
            <= _FEWEST
        ):
            return found
        return self._likeliest([code], found, way)[:_FEWEST]

    def _by_calls(self, subject: Sequence[Document], *, among: int) -> _Choice:
        first = subject[0]
        name = first.path if subject[1:] else label(first)
        sure = None if subject[1:] or first.kind != "function" else self._reach.sure_test(first)
        sure = sure if sure and sure.id in self.tests else None
        way = self._reach.leading_to(subject, hops=_SURE_HOPS) if sure else self._reach.leading_to(subject)
        tests = [each for _, each in way if each.id in self.tests]
        seen = [each for code in subject for each in self._seen(code)]
        ran = [self.tests[each] for each in dict(seen)]
        doubt = f"no test is known to {'run' if first.kind == 'function' else 'use'} {name}"
        measuring = next((each for each in self._coverages if each.is_measured(first.id)), None)
        if ran:
            doubt = f"the tests that ran {name}, or their way to it, have changed since the coverage"
        elif measuring and measuring.never_ran(first.id) and not measuring.is_newer(first) and not subject[1:]:
            doubt, sure = f"no test in the coverage of {measuring.commit[:8]} ran {name}, so it may lack a test", None
        if len(ran) > self._all_up_to:
            ran = self._some(self._likeliest(subject, ran, way), among=among)
        if len(tests) > self._all_up_to or self._reach.is_cut:
            tests = self._some(self._likeliest(subject, self._at_home(first) or tests, way), among=among)
            rest = "many may, so this has the likeliest"
        elif tests or ran:
            rest = "this has the tests that may"
            if not sure:
                at_home, named = self._at_home(first), [(each.qualname, 1.0) for each in subject]
                tests += [at_home[place] for place in self._by_words(at_home, named)[:_BY_WORDS_ALONE]]
        else:
            return _Choice("suite", doubt)
        kept = {each.id for each in ran}
        tests, seen = [*filter(None, [sure]), *ran, *tests], [each for each in seen if each[0] in kept]
        if sure:
            return _Choice("calls", f"{label(sure)} calls {name}", tests, seen)
        return _Choice("widened", f"{doubt}; {rest}", tests, seen)

    @property
    def _all_up_to(self) -> float:
        return max(min(_ALL_UP_TO * len(self.tests), _MOST), _FEWEST)

    def _at_home(self, code: Document) -> list[Document]:
        suites = suites_of(self._project, self._runner, code.path)
        if (key := tuple(suites)) not in self._homes:
            self._homes[key] = [each for own in suites.values() for each in own if each.id in self.tests]
        return self._homes[key]

    def _some(self, ranked: Sequence[Document], *, among: int) -> list[Document]:
        """The first tests, and then the files that are richest in early ones, which a command can name briefly."""
        # The tests of several subjects overlap, so each keeps more than an equal part.
        room = max(round(min(_LIKELIEST * len(self.tests), _MOST) / math.sqrt(among)), _FEWEST)
        if not self._runner.selects_files:
            return list(ranked[:room])
        chosen = list(ranked[:_BY_NAME])
        files = map_reduce(enumerate(ranked), lambda each: each[1].path)
        sizes = {path: len(self._project.tests[path]) for path in files}
        worth = {path: sum(1 / (10 + place) for place, _ in own) / (sizes[path] + 5) for path, own in files.items()}
        for path in sorted(files, key=lambda each: -worth[each])[:_MOST_FILES]:
            if sizes[path] <= room:
                room -= sizes[path]
                chosen += [test for place, test in files[path] if place >= _BY_NAME]
        return chosen

    def _likeliest(
        self, subject: Sequence[Document], tests: Sequence[Document], way: Sequence[tuple[int, Document]]
    ) -> list[Document]:
        """Reciprocal rank fusion of two orders: by the chance that a walk from the code ends there, and by words."""
        chances = self._reach.chances(way)
        reached = {place: chances[each.id] for place, each in enumerate(tests) if each.id in chances}
        by_calls = sorted(reached, key=lambda place: -reached[place])
        texts = [(self._reach.text(each), 0.3) for each in subject[:_MOST_SUBJECTS]]
        texts += [(f"{each.qualname} {posixpath.basename(each.path).partition('.')[0]}", 1.0) for each in subject]
        texts += [(last_name(x), chances[x.id] / 2) for hops, x in way if 0 < hops < _SURE_HOPS and not x.is_test]
        scores = np.zeros(len(tests))
        for order in (by_calls, self._by_words(tests, texts)):
            scores[order] += 1 / (10 + np.arange(len(order)))
        return [tests[place] for place in (-scores).argsort(kind="stable").tolist()]

    def _by_words(self, tests: Sequence[Document], texts: Iterable[tuple[str, float]]) -> list[int]:
        """The indexes of the tests that share words with some weighted texts, best first."""
        weights: defaultdict[str, float] = defaultdict(float)
        for text, weight in texts:
            for term in count_terms(text):
                weights[term] += weight
        scores = self._project.corpus.score(tests, QueryTerms(weights))
        ranked: list[int] = (-scores).argsort(kind="stable")[: np.count_nonzero(scores)].tolist()
        return ranked
