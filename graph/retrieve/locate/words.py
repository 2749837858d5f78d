"""How well each view of a report matches every file, symbol and commit of a repo."""

from collections.abc import Sequence

import numpy as np

from graph.retrieve.corpus import Corpus
from graph.retrieve.documents import Document
from graph.retrieve.locate.report import VIEWS, Report
from graph.retrieve.postings import Places, Scores, best_places
from graph.retrieve.shelves import Shelf
from graph.snapshot.memo import cached_property

FILE_SHELVES = (Shelf.SOURCE_FILE, Shelf.TEST_FILE, Shelf.OTHER_FILE)
SYMBOL_SHELVES = (Shelf.SYMBOL, Shelf.TEST_SYMBOL)
TELLING, TITLE = VIEWS.index("telling"), VIEWS.index("title")


class Matches:
    def __init__(self, corpus: Corpus, report: Report) -> None:
        self.corpus = corpus
        self.scores: dict[str, Scores] = {}  # per shelf, a row for each view
        terms = self._terms = report.query.weights
        self.term_ids = terms.ids(corpus)
        self.weights: dict[str, Scores] = {}
        for shelf in (*FILE_SHELVES, *SYMBOL_SHELVES, Shelf.COMMIT):
            self.weights[shelf] = report.weights * terms.rarity(corpus, shelf)
            self.scores[shelf] = corpus.postings(shelf).scores(self.term_ids, self.weights[shelf])
        self.commit_hits = corpus.postings(Shelf.COMMIT).hits(self.term_ids)

    def rarity(self, shelf: str) -> dict[str, float]:
        """Of the report's terms that the shelf has."""
        return self._terms.of_shelf(self.corpus, shelf, self._terms.rarity(self.corpus, shelf))

    def overall(self, shelf: str) -> Scores:
        """The title and the whole report alike."""
        scores: Scores = (self.scores[shelf][TELLING] + self.scores[shelf][TITLE]) / 2
        return scores

    def best(self, shelf: str, count: int, view: int | None = None) -> dict[str, float]:
        """Ids with their scores, best first."""
        scores = self.overall(shelf) if view is None else self.scores[shelf][view]
        documents = self.corpus.postings(shelf).documents
        return {documents[place].id: float(scores[place]) for place in best_places(scores, count)}

    def best_members(self, owner: Document, count: int) -> list[str]:
        """The ids of the symbols in a file or a class, best first. Ties go by id."""
        known = self.corpus.derived("places of members", dict[str, tuple[list[str], Places]])
        if owner.id not in known:
            members, (product, tests) = self.corpus.members(owner), map(self.corpus.postings, SYMBOL_SHELVES)
            places = [
                product.places[each.id] if each.shelf == Shelf.SYMBOL else len(product.ids) + tests.places[each.id]
                for each in members
            ]
            known[owner.id] = [each.id for each in members], np.array(places, np.intp)
        ids, rows = known[owner.id]
        return [ids[row] for row in self._symbol_order[rows].argsort(kind="stable")[:count].tolist()]

    @cached_property
    def _symbol_order(self) -> Scores:
        """Over both shelves of symbols. The best is the least."""
        return (-2 * np.concatenate([self.overall(each) for each in SYMBOL_SHELVES])).round(9)

    def of(self, documents: Sequence[Document]) -> Scores:
        """A row for each view, with a column for each document."""
        scores = np.zeros((len(VIEWS), len(documents)))
        for shelf in {each.shelf for each in documents}:
            columns = [column for column, each in enumerate(documents) if each.shelf == shelf]
            places = self.corpus.postings(shelf).places_of(documents[column].id for column in columns)
            scores[:, columns] = self.scores[shelf][:, places]
        return scores


def make_relative(repos: Sequence[Matches]) -> None:
    """BM25 has no scale. All repos share one, so that the best file of an unrelated repo stays as weak as it is."""
    for shelves in (FILE_SHELVES, SYMBOL_SHELVES, (Shelf.COMMIT,)):
        best = [np.max([each.scores[shelf].max(axis=1, initial=0) for each in repos], axis=0) for shelf in shelves]
        # Where a template or a test matches far better than any code, the code's match is weak indeed.
        scale = np.maximum(best[0], np.max(best, axis=0) / 3)
        for each in repos:
            for shelf in shelves:
                each.scores[shelf] = each.scores[shelf] / np.where(scale > 0, scale, 1)[:, None]
