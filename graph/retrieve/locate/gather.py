"""Collects every signal for a report, in the repos of the view that it may be about."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple

import numpy as np

from graph.retrieve.documents import Document
from graph.retrieve.lessons.finding import Route, lessons_resembling
from graph.retrieve.locate import features, neighbours, past
from graph.retrieve.locate.candidates import Candidates
from graph.retrieve.locate.changes import changes_of
from graph.retrieve.locate.clues import Clues, strongest
from graph.retrieve.locate.frames import note_frames, note_linked_lines
from graph.retrieve.locate.meaning import Meaning, note_nearness
from graph.retrieve.locate.mentions import note_mentions
from graph.retrieve.locate.past import SimilarCommit
from graph.retrieve.locate.phrases import note_phrases
from graph.retrieve.locate.report import Report
from graph.retrieve.locate.repos import likely_repos
from graph.retrieve.locate.scoring import Table, Tables
from graph.retrieve.locate.semantics import note_semantics
from graph.retrieve.locate.signals import MESSAGES, Layer
from graph.retrieve.locate.taught import note_lessons
from graph.retrieve.locate.told import ticket_matches
from graph.retrieve.locate.words import Matches, make_relative
from graph.retrieve.postings import Scores, best_places
from graph.retrieve.reading import Reading, in_background
from graph.retrieve.shelves import Shelf
from graph.store.blobs import Blob

_TESTS = 25
_SEED_FILES = 5
_NEAR_SYMBOLS = 25
_BY_MESSAGES = 12
_OF_CODE = int(Layer.WORDS | Layer.CODE)


class Features(NamedTuple):
    clues: Clues
    files: list[Document]
    symbols: list[Document]  # with the files that stand in for symbols
    tables: Tables
    blobs: dict[str, Blob]


class Gathered(NamedTuple):
    features: list[Features]
    similar: list[SimilarCommit]
    lessons: list[Route]


def gather(reading: Reading, report: Report, *, vectors: bool, limit: int) -> Gathered:
    meaning = Meaning(reading, report, wanted=vectors)
    lessons = in_background(partial(lessons_resembling, reading, report, vectors=vectors))
    nearest = {each: meaning.nearest(each) for each in likely_repos(reading, report, lessons)}
    matches = [Matches(corpus, report) for corpus in nearest]
    make_relative(matches)
    repos = [_Repo(reading, report, each, meaning, nearest[each.corpus]) for each in matches]
    for side in (0, 1):
        scale = np.max([each.best_messages(side) for each in repos], axis=0)
        for each in repos:
            each.messages[side] /= np.where(scale > 0, scale, 1)[:, None]
    similar = [commit for each in repos for commit in each.note_clues(lessons.result())]
    ranked = sorted(similar, key=lambda each: (-round(each.score, 9), each.commit.id))
    return Gathered([each.candidate_rows(limit) for each in repos], ranked, lessons.result())


class _Repo:
    def __init__(
        self, reading: Reading, report: Report, matches: Matches, meaning: Meaning, near: Future[list[Document]]
    ) -> None:
        self._reading, self._report, self._matches, self._meaning = reading, report, matches, meaning
        self._clues = Clues(matches.corpus)
        self._changes = changes_of(matches.corpus)
        self._incidences = (self._changes.files, self._changes.symbols)
        self._near = near
        self._test_files: dict[str, float] = {}
        self.messages = [past.message_scores(matches, each) for each in self._incidences]

    def best_messages(self, side: int) -> Scores:
        best: Scores = (self.messages[side] * self._incidences[side].is_product).max(axis=1, initial=0)
        return best

    def note_clues(self, lessons: Sequence[Route]) -> list[SimilarCommit]:
        reading, clues, report, matches = self._reading, self._clues, self._report, self._matches
        note_mentions(clues, report)
        note_frames(reading, clues, report)
        note_linked_lines(reading, clues, report)
        seeds = neighbours.seeds_of(clues, matches.best(Shelf.SYMBOL, 5))
        tests = _leading(matches.best(Shelf.TEST_SYMBOL, _TESTS))
        self._test_files = self._matching_test_files(tests)
        classes = neighbours.named_classes(clues)
        walked = in_background(
            partial(neighbours.walk, reading, clues.corpus, seeds=seeds, classes=classes, tests=tests)
        )
        past.note_regression_tests(clues, tests)
        past.note_changed_with(clues, "changed_with_test", self._test_files)
        past.note_changed_with(clues, "changed_with_doc", _leading(matches.best(Shelf.OTHER_FILE, _SEED_FILES)))
        past.note_changed_with(clues, "changed_with_code", _leading(matches.best(Shelf.SOURCE_FILE, _SEED_FILES)))
        past.note_changed_with(clues, "fixed_with_named", seeds, symbols=True)
        note_lessons(clues, lessons)
        note_semantics(reading, clues, report, seeds)
        told = ticket_matches(reading, clues.corpus, report)
        similar = past.note_past(clues, report, matches, self._meaning, near=self._near, told=told)
        clues.signals |= walked.result().signals
        return similar

    def candidate_rows(self, limit: int) -> Features:
        clues, report, matches = self._clues, self._report, self._matches
        candidates = self._candidates(limit)
        files, symbols = candidates.chosen()
        nearness = in_background(partial(self._meaning.nearness, clues.corpus, symbols))
        importers = in_background(partial(neighbours.importers, self._reading, clues.corpus, files))
        blobs = self._reading.blobs([*files, *symbols])
        of_code = {each for each, layers in candidates.layers.items() if layers & _OF_CODE}
        note_phrases(self._reading, clues, report, symbols, blobs, usual=of_code)
        features.note_owners(clues, report, symbols)
        neighbours.note_namesakes(clues, self._test_files, files)
        file_columns = features.file_columns(report, matches, files)
        symbol_columns = features.symbol_columns(report, matches, symbols)
        note_nearness(clues, symbols, nearness.result())
        file_columns["importers"] = np.log1p(importers.result()) / 5
        places = {each.path: place for place, each in enumerate(files)}
        tables = Tables(
            self._table(0, files, file_columns, candidates.layers),
            self._table(1, symbols, symbol_columns, candidates.layers),
            np.array([places[each.path] for each in symbols], np.intp),
        )
        return Features(clues, files, symbols, tables, blobs)

    def _candidates(self, limit: int) -> Candidates:
        candidates = Candidates(self._clues, self._matches)
        candidates.enter_by_words(limit)
        near = [each.id for each in self._near.result() if each.shelf == Shelf.SYMBOL]
        candidates.enter(near[:_NEAR_SYMBOLS], Layer.CODE)
        for incidence, scores in zip(self._incidences, self.messages, strict=True):
            best = best_places(scores.sum(axis=0) * incidence.is_product, _BY_MESSAGES)
            candidates.enter((incidence.documents[place].id for place in best), Layer.MESSAGES)
        candidates.enter_by_clues()
        return candidates

    def _table(
        self, side: int, documents: Sequence[Document], columns: features.Columns, layers: Mapping[str, int]
    ) -> Table:
        incidence = self._incidences[side]
        columns |= features.clue_columns(self._clues, documents)
        columns |= features.history_columns(self._changes, incidence, documents)
        columns.update(zip(MESSAGES, np.minimum(incidence.of(self.messages[side], documents), 1), strict=True))
        # What `eval` saves is rounded like this, so that it ranks exactly as `locate` does.
        rounded = {name: column.astype(np.float32).astype(float) for name, column in columns.items()}
        return Table(rounded, np.array([layers[each.id] for each in documents], np.intp))

    def _matching_test_files(self, tests: Mapping[str, float]) -> dict[str, float]:
        corpus = self._clues.corpus
        scores = defaultdict(float, _leading(self._matches.best(Shelf.TEST_FILE, _SEED_FILES)))
        for test, strength in tests.items():
            scores[corpus.files[corpus.documents[test].path].id] += strength / 3
        return _leading(strongest(scores, _SEED_FILES), power=1)


def _leading(scores: Mapping[str, float], *, power: int = 3) -> dict[str, float]:
    """As shares of the best, with the runners-up pushed back."""
    best = max(scores.values(), default=0)
    return {each: (score / best) ** power for each, score in scores.items() if score > 0}
