"""Chooses the candidate files and symbols for a report, and collects every signal for them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple

import numpy as np

from graph.query.bug_report import VIEWS, Report
from graph.query.context import ReadContext, in_background
from graph.query.lessons.finding import Route, lessons_resembling
from graph.query.locate import bodies, features, neighbours, past
from graph.query.locate.clues import Clues, strongest
from graph.query.locate.frames import note_frames, note_linked_lines
from graph.query.locate.meaning import Meaning, note_nearness
from graph.query.locate.mentions import NAMED, note_mentions
from graph.query.locate.past import SimilarCommit, note_lessons, ticket_matches
from graph.query.locate.repos import likely_repos
from graph.query.locate.scoring import LAYER_OF, MESSAGES, Layer, Table, Tables
from graph.query.locate.semantics import note_semantics
from graph.query.locate.words import Matches, make_relative, note_phrases
from graph.snapshot.changes import changes_of
from graph.snapshot.documents import Document, Partition
from graph.snapshot.postings import Scores, best_places
from graph.store.blobs import Blob

_BY_WORDS = {Partition.SYMBOL: 100, Partition.SOURCE_FILE: 30, Partition.TEST_FILE: 3, Partition.OTHER_FILE: 5}
_FILES_PER_SIGNAL = 8
_SYMBOLS_PER_SIGNAL = 15
_SYMBOLS_PER_FILE = 2
_SYMBOLS_PER_LIKELY_FILE = 25
_POINTERS = (*NAMED, "named_path", "named_module", "traceback", "linked_line")

_TESTS = 25
_TEST_FILES = 5
_NEAR_SYMBOLS = 25
_BY_MESSAGES = 12
_OF_CODE = int(Layer.WORDS | Layer.CODE)


class Candidates:
    def __init__(self, clues: Clues, matches: Matches) -> None:
        self._clues = clues
        self._matches = matches
        self._documents = clues.corpus.documents
        self.layers: defaultdict[str, int] = defaultdict(int)

    def enter(self, ids: Iterable[str], layer: int) -> None:
        bits, files = int(layer), self._clues.corpus.files
        for entity_id in ids:
            self.layers[entity_id] |= bits
            self.layers[files[self._documents[entity_id].path].id] |= bits

    def enter_by_words(self, limit: int) -> None:
        for partition, count in _BY_WORDS.items():
            self.enter(self._matches.best(partition, max(count, limit * (count > 5))), Layer.WORDS)
        for view in range(len(VIEWS)):
            self.enter(self._matches.best(Partition.SYMBOL, _SYMBOLS_PER_SIGNAL, view), Layer.WORDS)
            self.enter(self._matches.best(Partition.SOURCE_FILE, _FILES_PER_SIGNAL, view), Layer.WORDS)
        likely = defaultdict(float, self._matches.best(Partition.SOURCE_FILE, _BY_WORDS[Partition.SOURCE_FILE]))
        best_symbols = reversed(self._matches.best(Partition.SYMBOL, _BY_WORDS[Partition.SYMBOL]).items())
        for path, score in {self._documents[each].path: score for each, score in best_symbols}.items():
            likely[self._clues.corpus.files[path].id] += score
        self._enter_members(strongest(likely, 6), Layer.WORDS, _SYMBOLS_PER_LIKELY_FILE)

    def enter_by_clues(self) -> None:
        clues = self._clues
        for signal in list(clues.signals):
            self.enter(clues.strongest([signal], symbols=False, count=_FILES_PER_SIGNAL), LAYER_OF[signal])
            self.enter(clues.strongest([signal], symbols=True, count=_SYMBOLS_PER_SIGNAL), LAYER_OF[signal])
        named = clues.strongest([*NAMED, "base_class"], symbols=True, count=50)
        classes = [each for each in named if self._documents[each].kind == "class"][:4]
        pointed_at = clues.strongest(_POINTERS, symbols=False, count=4)
        self._enter_members([*classes, *pointed_at], Layer.CODE, _SYMBOLS_PER_LIKELY_FILE)
        voted_for = clues.strongest(["similar_commit", "changed_with_test"], symbols=False, count=3)
        self._enter_members(voted_for, Layer.COMMITS, _SYMBOLS_PER_SIGNAL)

    def chosen(self) -> tuple[list[Document], list[Document]]:
        """The candidate files and symbols.

        A file without symbols, as in a language with no parser, is in both lists.
        """
        for file in [each for each in self.layers if not self._documents[each].qualname]:
            self._enter_members([file], self.layers[file], _SYMBOLS_PER_FILE)
        documents = [self._documents[each] for each in sorted(self.layers)]
        parsed = self._clues.corpus.symbols_by_path
        files = [each for each in documents if not each.qualname]
        return files, [each for each in documents if each.qualname or each.path not in parsed]

    def _enter_members(self, owners: Iterable[str], layer: int, count: int) -> None:
        for owner in owners:
            self.enter(self._matches.best_members(self._documents[owner], count), layer)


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


def gather(context: ReadContext, report: Report, *, vectors: bool, limit: int) -> Gathered:
    meaning = Meaning(context, report, wanted=vectors)
    lessons = in_background(partial(lessons_resembling, context, report, vectors=vectors))
    nearest = {each: meaning.nearest(each) for each in likely_repos(context, report, lessons)}
    matches = [Matches(corpus, report) for corpus in nearest]
    make_relative(matches)
    repos = [_Repo(context, report, each, meaning, nearest[each.corpus]) for each in matches]
    for side in (0, 1):
        scale = np.max([each.best_messages(side) for each in repos], axis=0)
        for each in repos:
            each.messages[side] /= np.where(scale > 0, scale, 1)[:, None]
    similar = [commit for each in repos for commit in each.note_clues(lessons.result())]
    ranked = sorted(similar, key=lambda each: (-round(each.score, 9), each.commit.id))
    return Gathered([each.candidate_rows(limit) for each in repos], ranked, lessons.result())


class _Repo:
    def __init__(
        self, context: ReadContext, report: Report, matches: Matches, meaning: Meaning, near: Future[list[Document]]
    ) -> None:
        self._context, self._report, self._matches, self._meaning = context, report, matches, meaning
        self._clues = Clues(matches.corpus)
        changes = changes_of(matches.corpus)
        self._incidences = (changes.files, changes.symbols)
        self._near = near
        self.messages = [past.message_scores(matches, each) for each in self._incidences]

    def best_messages(self, side: int) -> Scores:
        best: Scores = (self.messages[side] * self._incidences[side].is_product).max(axis=1, initial=0)
        return best

    def note_clues(self, lessons: Sequence[Route]) -> list[SimilarCommit]:
        context, clues, report, matches = self._context, self._clues, self._report, self._matches
        note_mentions(clues, report)
        note_frames(context, clues, report)
        note_linked_lines(context, clues, report)
        seeds = neighbours.seeds_of(clues, matches.best(Partition.SYMBOL, 5))
        classes = neighbours.named_classes(clues)
        walked = in_background(partial(neighbours.walk, context, clues.corpus, seeds=seeds, classes=classes))
        past.note_changed_with_tests(clues, self._matching_test_files())
        note_lessons(clues, lessons)
        note_semantics(context, clues, report, seeds)
        by_tickets = ticket_matches(context, clues.corpus, report)
        similar = past.note_past(clues, report, matches, self._meaning, near=self._near, by_tickets=by_tickets)
        clues.signals |= walked.result().signals
        return similar

    def candidate_rows(self, limit: int) -> Features:
        clues, report, matches = self._clues, self._report, self._matches
        candidates = self._candidates(limit)
        files, symbols = candidates.chosen()
        nearness = in_background(partial(self._meaning.nearness, clues.corpus, symbols))
        importers = in_background(partial(neighbours.importers, self._context, files))
        blobs = self._context.blobs([*files, *symbols])
        of_code = {each for each, layers in candidates.layers.items() if layers & _OF_CODE}
        note_phrases(self._context, clues, report, symbols, blobs, usual=of_code)
        read = bodies.read_bodies(self._context, clues.corpus, symbols, blobs)
        bodies.note_uses(clues, report, symbols, read)
        bodies.note_messages(clues, report, symbols, read, blobs)
        features.note_owners(clues, symbols)
        file_columns = features.file_columns(report, matches, files)
        symbol_columns = features.symbol_columns(report, matches, symbols) | bodies.body_columns(read)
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
        near = [each.id for each in self._near.result() if each.partition == Partition.SYMBOL]
        candidates.enter(near[:_NEAR_SYMBOLS], Layer.CODE)
        candidates.enter(bodies.quoted_candidates(self._clues.corpus, self._report), Layer.CODE)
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
        columns.update(zip(MESSAGES, np.minimum(incidence.of(self.messages[side], documents), 1), strict=True))
        # What `eval` saves is rounded like this, so that it ranks exactly as `locate` does.
        rounded = {name: column.astype(np.float32).astype(float) for name, column in columns.items()}
        return Table(rounded, np.array([layers[each.id] for each in documents], np.intp))

    def _matching_test_files(self) -> dict[str, float]:
        corpus = self._clues.corpus
        scores = defaultdict(float, _leading(self._matches.best(Partition.TEST_FILE, _TEST_FILES)))
        for test, strength in _leading(self._matches.best(Partition.TEST_SYMBOL, _TESTS)).items():
            scores[corpus.files[corpus.documents[test].path].id] += strength / 3
        return _leading(strongest(scores, _TEST_FILES), power=1)


def _leading(scores: Mapping[str, float], *, power: int = 3) -> dict[str, float]:
    """Scores as shares of the best, raised to a power that widens the gaps."""
    best = max(scores.values(), default=0)
    return {each: (score / best) ** power for each, score in scores.items() if score > 0}
