"""Stores which functions each test ran. Lines become ids here, at the tested commit, so that they may move later."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import takewhile
from operator import or_

from graph.errors import BadInput
from graph.govern.writer import Writer
from graph.model.access import Caller
from graph.model.coverage import CoverageUpload, CoveredFile, places_in
from graph.model.govern import Ingested
from graph.model.index import Skipped
from graph.query.impact.runners.commands import is_built
from graph.query.impact.runners.project import Project
from graph.snapshot.documents import Document
from graph.store.database import Transaction
from graph.store.ledger import Cause, append
from graph.store.test_runs import StoredCoverage
from graph.text.fingerprints import code_of
from graph.text.path_kinds import is_foreign
from graph.text.phrasing import counted, some
from ingest.reports.intake import tested_step
from ingest.reports.junit import Case
from ingest.reports.matching import TestMatcher


def store_coverage(writer: Writer, caller: Caller, upload: CoverageUpload) -> Ingested:
    context, step = tested_step(writer, caller, upload)
    project, matcher, store = Project(context, step.repo), TestMatcher(context, step.repo), context.store
    named = [_tests_named(project, matcher, each) for each in upload.contexts]
    tests = sorted({test.id for each in named for test in each})
    bit_of = {test: 2 << place for place, test in enumerate(tests)}
    of_context = [reduce(or_, (bit_of[test.id] for test in each), 1) for each in named]
    of_set = [reduce(or_, map(of_context.__getitem__, each), 0) for each in upload.sets]
    ran: dict[str, int] = {}
    blobs, skipped = {}, []
    for file, path in _placed(project, upload.files):
        if max(file.lines, default=(0, 0))[0] > len(project.blob(path).lines):
            skipped.append(Skipped(path=file.path, reason=f"it has lines that {path} lacks at {step.commit[:12]}"))
            continue
        blobs[path] = project.corpus.files[path].blob or ""
        hits = {line: of_set[place] for line, place in file.lines}
        for function, lines in _bodies(project, path).items():
            ran[function] = reduce(or_, (hits.get(each, 0) for each in lines), ran.get(function, 0))
    if not blobs:
        reason = skipped[0].reason if skipped else f"none is indexed in {step.repo}"
        raise BadInput(f"the coverage measured {some([x.path for x in skipped or upload.files], 2)}, but {reason}")
    measured = len(blobs)
    blobs |= {
        path: x.blob for path, x in project.corpus.files.items() if x.blob and (x.is_test or path in project.tests)
    }
    found = StoredCoverage(blobs, tests, ran)

    def work(tx: Transaction, newest: int) -> int:
        earlier = store.runs.covered_commits(step.repo, newest).get(step.commit)
        known = store.runs.coverage(step.repo, step.commit, earlier) if earlier else None
        if (merged := _merged(known, found) if known else found) == known:
            return newest
        append(tx, newest + 1, Cause(caller.actor, "ingest coverage", "coverage", (step.repo,)))
        store.runs.add_coverage(tx, newest + 1, repo=step.repo, commit=step.commit, found=merged)
        return newest + 1

    notes = [
        f"{sum(map(bool, ran.values())):,} of {counted(len(ran), 'function')} ran, in {counted(len(tests), 'test')}"
    ]
    if not tests:
        notes = [
            f"{notes[0].partition(', in')[0]}. The coverage does not say in which tests, so it cannot narrow a test "
            "command: use pytest --cov --cov-context=test, or name each report after the one test that it measured"
        ]
    elif unknown := [label for label, each in zip(upload.contexts, named, strict=True) if label and not each]:
        notes.append(f"these contexts name no indexed test: {some(unknown, 3)}")
    revision = store.ledger.exclusively(work)
    return Ingested(
        revision=revision, read=measured, covered=measured, skipped=skipped, commit=step.commit, changes=[], notes=notes
    )


def _tests_named(project: Project, matcher: TestMatcher, label: str) -> list[Document]:
    """Where a label stands for several tests, they count as having run together."""
    if not label:
        return []
    path, _, rest = label.partition("::")
    if rest and path.endswith(".py"):
        *classes, name = rest.split("::")
        return matcher.matches(Case(path, ".".join([path[:-3].replace("/", "."), *classes]), name, "passed"))
    holder, _, name = label.replace("#", ".").rpartition(".")
    if found := matcher.matches(Case("", holder, name, "passed")) or matcher.matches(Case("", "", label, "passed")):
        return found
    # LCOV allows only letters, digits and underscores in a name.
    end = "_" + re.sub(r"\W", "_", label)
    spelled = project.corpus.derived("test files as labels", lambda: _spellings(project))
    return [test for path in spelled.get(end, ()) for test in project.tests[path]]


def _spellings(project: Project) -> dict[str, list[str]]:
    """The test files that each label may name: by the end of their path, with or without the suffix."""
    spelled = defaultdict(list)
    for path in project.tests:
        for whole in (path, posixpath.splitext(path)[0]):
            parts = re.sub(r"[^\w/]", "_", whole).split("/")
            for start in range(len(parts)):
                spelled["_" + "_".join(parts[start:])].append(path)
    return spelled


def _placed(project: Project, files: Sequence[CoveredFile]) -> Iterator[tuple[CoveredFile, str]]:
    """Each file with its indexed path. A report's paths begin elsewhere: at another machine's root, or at a package.

    The longest common end decides, and then the pair of beginnings that most files agree on.
    """
    options = [list(_options(project, each.path)) for each in files]
    votes = Counter(starts for each in options for _, starts, _ in each)
    best: dict[str, tuple[tuple[int, int], CoveredFile]] = {}
    for file, own in zip(files, options, strict=True):
        ranked = sorted((((shared, votes[starts]), path) for shared, starts, path in own), reverse=True)
        if ranked and not (ranked[1:] and ranked[1][0] == ranked[0][0]):
            score, path = ranked[0]
            best[path] = max(best.get(path, (score, file)), (score, file), key=lambda each: each[0])
    return ((file, path) for path, (_, file) in sorted(best.items()))


def _options(project: Project, reported: str) -> Iterator[tuple[int, tuple[str, str], str]]:
    parts = posixpath.normpath(reported).split("/")
    for file in project.corpus.files_by_name.get(parts[-1], ()):
        own = file.path.split("/")
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(parts[::-1], own[::-1], strict=False))))
        starts = "/".join(parts[:-shared]), "/".join(own[:-shared])
        # A file's name alone says little where the folders differ, as they do for an installed library's `utils.py`.
        is_elsewhere = is_foreign(f"{starts[0]}/") or (all(starts) and not file.path.endswith(".go"))
        if file.blob and not (shared == 1 and is_elsewhere):
            yield shared, starts, file.path


def _bodies(project: Project, path: str) -> dict[str, list[int]]:
    """By each function's id, the lines that run only when it is called."""
    blob = project.blob(path)
    code, owners, bodies = code_of(blob.lines, path), blob.owners(), {}
    for function in (each for each in project.corpus.symbols_by_path.get(path, ()) if each.kind == "function"):
        lines: list[int] = []
        for first, last in blob.outline.get(function.qualname, ()):
            start = first if is_built(path) else first + _head_length(code[first - 1 : last], function.name)
            lines += range(start, min(last, len(code)) + 1)
        if own := [each for each in lines if owners[each] == function.qualname and code[each - 1].strip()] or lines:
            bodies[function.id] = own
    return bodies


def _head_length(lines: Sequence[str], name: str) -> int:
    """An interpreter runs a function's decorators and signature when it defines the function."""
    word, depth, is_named = re.compile(rf"(?<![\w@.]){re.escape(name)}\b|\b(?:def|function)\b"), 0, False
    for count, line in enumerate(lines, 1):
        is_named = is_named or (not line.lstrip().startswith("@") and (depth == 0 or word.search(line) is not None))
        depth += sum(map(line.count, "([")) - sum(map(line.count, ")]"))
        if is_named and (depth <= 0 or re.search(r"(?:\)[^()]*|=>\s*)\{\s*$", line)):
            return count
    return len(lines)


def _merged(known: StoredCoverage, new: StoredCoverage) -> StoredCoverage:
    """Reports of one commit add up, as those of a suite's shards must."""
    had = set(known.tests)
    tests = [*known.tests, *(each for each in new.tests if each not in had)]
    places = {test: place for place, test in enumerate(tests, 1)}
    bits = [1, *(1 << places[each] for each in new.tests)]
    moved = {old: sum(bits[place] for place in places_in(old)) for old in set(new.ran.values())}
    ran = known.ran | {function: known.ran.get(function, 0) | moved[old] for function, old in new.ran.items()}
    return StoredCoverage(known.blobs | new.blobs, tests, ran)
