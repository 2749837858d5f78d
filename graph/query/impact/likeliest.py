"""Ranks a suite's tests by how likely each is to run some code. There may be tens of thousands, so they are rows."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from graph.query.impact.hierarchy import last_name
from graph.query.impact.reach import Way
from graph.query.impact.runners.commands import Runner, runner_of
from graph.query.impact.runners.project import Project
from graph.snapshot.corpus import Corpus, QueryTerms
from graph.snapshot.documents import Document, Partition
from graph.snapshot.postings import Places, Scores, spanned
from graph.text.terms import count_terms

Texts = Iterable[tuple[str, float]]  # with their weights
_BY_NAME, _MOST_FILES = 12, 8
_MOST_BODIES = 30
_NAMED_HOPS = 3
_DAMPING = 10


class TestTable:
    """The tests that a runner's suites hold in one snapshot, file by file."""

    def __init__(self, project: Project, runner: Runner) -> None:
        files = {path: own for path, own in project.tests.items() if runner_of(path) == runner}
        run = [[each for each in own if runner.is_run(project, each)] for own in files.values()]
        self.tests = [each for own in run for each in own]
        self.rows = {each.id: row for row, each in enumerate(self.tests)}
        postings = project.corpus.postings(Partition.TEST_SYMBOL)
        self._places = postings.places_of(self.rows)
        self._row_at = np.full(len(postings.ids), -1)
        self._row_at[self._places] = np.arange(len(self.tests))
        self._files = {path: number for number, path in enumerate(files)}
        self._sizes = np.array([len(own) for own in files.values()], np.intp)
        self._counts = np.array([len(own) for own in run], np.intp)
        self._file_of = np.repeat(np.arange(len(files)), self._counts)

    @classmethod
    def of(cls, project: Project, runner: Runner) -> "TestTable":
        return project.of_tests(("table", runner), lambda: cls(project, runner), settings=runner.settings)

    def at(self, rows: Places) -> list[Document]:
        return [self.tests[each] for each in rows.tolist()]

    def rows_of(self, tests: Iterable[Document]) -> Places:
        return np.array([self.rows[each.id] for each in tests], np.intp)

    def rows_in(self, paths: Iterable[str]) -> Places:
        files = np.array([self._files[each] for each in paths], np.intp)
        return spanned((self._counts.cumsum() - self._counts)[files], self._counts[files])

    def rows_on(self, way: Way) -> Places:
        """Nearest first."""
        rows: Places = self._row_at[way.tests]
        return rows[rows >= 0]

    def likeliest(self, project: Project, rows: Places, *, subject: Sequence[Document], way: Way) -> Places:
        """Reciprocal rank fusion of two orders: by the chance that a walk from the code ends there, and by words."""
        texts = [(project.code_of(each), 0.3) for each in subject[:_MOST_BODIES]]
        texts += [(f"{each.qualname} {posixpath.basename(each.path).partition('.')[0]}", 1.0) for each in subject]
        texts += [
            (last_name(x), chance / 2) for hops, x, chance in way.code(hops=_NAMED_HOPS) if hops and not x.is_test
        ]
        by_chance = _best_first(rows, way.chances[self._places[rows]])
        scores = np.zeros(len(self.tests))
        for order in (by_chance, self.by_words(project.corpus, rows, texts)):
            scores[order] += 1 / (_DAMPING + np.arange(len(order)))
        return rows[(-scores[rows]).argsort(kind="stable")]

    def by_words(self, corpus: Corpus, rows: Places, texts: Texts) -> Places:
        """The rows that share words with the texts, best first."""
        weights: defaultdict[str, float] = defaultdict(float)
        for text, weight in texts:
            for term in count_terms(text):
                weights[term] += weight
        return _best_first(rows, QueryTerms(weights).scores(corpus, Partition.TEST_SYMBOL)[self._places[rows]])

    def in_few_files(self, ranked: Places, *, room: int) -> Places:
        """The first tests, and then the files that are richest in early ones, which a command can name briefly."""
        files = self._file_of[ranked]
        worth = np.bincount(files, 1 / (_DAMPING + np.arange(len(files))), len(self._sizes)) / (self._sizes + 5)
        chosen = [ranked[:_BY_NAME]]
        for file in (-worth).argsort(kind="stable")[: min(_MOST_FILES, np.count_nonzero(worth))]:
            if self._sizes[file] <= room:
                room -= self._sizes[file]
                chosen.append(ranked[_BY_NAME:][files[_BY_NAME:] == file])
        return np.concatenate(chosen)


def _best_first(rows: Places, scores: Scores) -> Places:
    """Without those that score nothing."""
    scoring = np.flatnonzero(scores)
    return rows[scoring[(-scores[scoring]).argsort(kind="stable")]]
