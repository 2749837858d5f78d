"""The tests that ingested coverage saw running each function, and what has changed since it saw them."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial

from graph.model.coverage import places_in
from graph.model.ids import symbol_id
from graph.query.context import ReadContext
from graph.query.impact.runners.project import Project
from graph.snapshot.documents import Document
from graph.store.blobs import Blob
from graph.store.test_runs import StoredCoverage
from graph.text.fingerprints import code_of

# A run of part of the suite leaves what earlier runs saw of the other tests.
_MOST_COMMITS = 4
_NAME = re.compile(r"\w+")


class Coverage:
    """The coverage of one commit, under the ids that the code has in the commit or working copy being read."""

    def __init__(self, context: ReadContext, repo: str, commit: str, stored: StoredCoverage) -> None:
        self.commit = commit
        corpus = context.indexed(repo)
        follow = corpus.history.follow
        self._tests = [follow(each, commit) for each in stored.tests]
        self._ran = {follow(each, commit): bits for each, bits in stored.ran.items()}
        # Each symbol, or file's top level, whose code differs now, with the names that it no longer has.
        self.edited: dict[str, frozenset[str]] = {}
        self._old: set[str] = set()
        self._same_files = {
            path for path, key in stored.blobs.items() if (file := corpus.files.get(path)) and file.blob == key
        }
        changed = {path: key for path, key in stored.blobs.items() if path not in self._same_files}
        then, project = context.sources.corpora.blobs(changed.values()), Project(context, repo)
        project.load(changed.keys() & project.corpus.files.keys())
        code_now = cache(lambda path: _own_code(path, project.blob(path)))
        for path, key in changed.items():
            for qualname, old in _own_code(path, then[key]).items():
                self._old.add(present := follow(symbol_id(repo, path, qualname), commit))
                new = code_now(now.path).get(now.qualname) if (now := corpus.documents.get(present)) else None
                if new != old:
                    self.edited[present] = frozenset(_NAME.findall(old)).difference(_NAME.findall(new or ""))
        self._test_ids = frozenset(self._tests)
        self.tests = self._test_ids.difference(self.edited)  # those that it knows as they are now

    def tests_running(self, function: str) -> list[str]:
        return [self._tests[each] for each in places_in(self._ran.get(function, 0) >> 1)]

    def is_test(self, symbol: str) -> bool:
        return symbol in self._test_ids

    def is_measured(self, function: str) -> bool:
        return function in self._ran

    def never_ran(self, function: str) -> bool:
        return self._ran.get(function) == 0

    def is_newer(self, code: Document) -> bool:
        """Whether it was written or edited since."""
        return code.id in self.edited or not (code.path in self._same_files or code.id in self._old)


def coverages(context: ReadContext, repo: str) -> list[Coverage]:
    """Newest first. Only ancestors of the commit being read count, so a branch's coverage stays with that branch."""
    corpus, runs = context.indexed(repo), context.store.runs
    read = partial(runs.covered_commits, repo, context.view.revision)
    if not (covered := context.store.ledger.cached(("covered", repo, context.view.revision), read)):
        return []
    order = corpus.history.order
    newest = sorted(covered.keys() & order.keys(), key=order.__getitem__, reverse=True)[:_MOST_COMMITS]

    def load(commit: str) -> Coverage:
        revision = covered[commit]
        stored = corpus.shared("coverage", lambda: runs.coverage(repo, commit, revision), given=revision)
        return Coverage(context, repo, commit, stored)

    found: list[Coverage] = []
    for commit in newest:
        each = corpus.derived("coverage", partial(load, commit), given=covered[commit])
        if not found or not each.tests <= frozenset().union(*(newer.tests for newer in found)):
            found.append(each)
    return found


def observed(found: Sequence[Coverage], function: str) -> Iterator[tuple[Coverage, list[str]]]:
    """The tests that ran a function, each by the newest coverage that has both."""
    superseded: set[str] = set()
    for coverage in (each for each in found if each.is_measured(function)):
        if tests := [each for each in coverage.tests_running(function) if each not in superseded]:
            yield coverage, tests
        superseded |= coverage.tests


def _own_code(path: str, blob: Blob) -> dict[str, str]:
    """By qualified name: each symbol's own code, without comments, blank lines and the symbols inside it."""
    lines: dict[str, list[str]] = {qualname: [] for qualname in ("", *blob.outline)}
    for line, owner in zip(code_of(blob.lines, path), blob.owners()[1:], strict=False):
        lines[owner] += [line.rstrip()] if line.strip() else []
    return {qualname: "\n".join(own) for qualname, own in lines.items()}
