"""Which of many repos a report may be about. Ranking a repo costs far more than this look at all of them."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future

import numpy as np

from graph.retrieve.corpus import Corpus
from graph.retrieve.lessons.finding import Route
from graph.retrieve.locate.frames import has_frame
from graph.retrieve.locate.mentions import named_files
from graph.retrieve.locate.report import Report
from graph.retrieve.locate.semantics import concepts_in
from graph.retrieve.locate.words import TELLING, TITLE
from graph.retrieve.postings import Scores, best_places
from graph.retrieve.reading import Reading
from graph.retrieve.search import text_hits
from graph.retrieve.shelves import Shelf
from graph.retrieve.showing import subjects_of
from graph.retrieve.tickets import fixes_of
from graph.wire.records import Statement

_ALWAYS_RANKED = 3
_TERMS = 40
_NEARLY_AS_GOOD = 0.8
_MOST_RIVALS = 3
_TICKETS = 3


def likely_repos(reading: Reading, report: Report, lessons: Future[list[Route]]) -> list[Corpus]:
    """Those whose code has the report's words best, and any that a frame, a path, a commit or knowledge points to."""
    corpora = list(reading.corpora.values())
    if len(corpora) <= _ALWAYS_RANKED:
        return corpora
    shelves = (Shelf.SOURCE_FILE, Shelf.SYMBOL, Shelf.OTHER_FILE, Shelf.COMMIT)
    files, symbols, other_files, commits = (_best_matches(corpora, shelf, report) for shelf in shelves)
    # As in ranking, a file that is no source counts only where it matches far better than any code.
    by_words = _shares(np.maximum(files, other_files / 2)) + _shares(symbols)
    if not by_words.any():
        return corpora
    chosen = {
        corpora[each] for each in best_places(by_words * (by_words >= _NEARLY_AS_GOOD * by_words.max()), _MOST_RIVALS)
    }
    chosen |= {corpora[each] for each in best_places(_shares(commits * (commits >= symbols.max(axis=0))), 1)}
    frames = list({frame for stack in report.stacks for frame in stack})
    chosen |= {each for each in corpora if has_frame(each, frames)}
    named = [each for each in corpora if any(certainty == 1 for _, certainty in named_files(each, report.text))]
    chosen |= set(named if len(named) <= _MOST_RIVALS else ())
    chosen |= set(filter(None, map(reading.corpus_of, _known_places(reading, report, lessons.result()))))
    return [each for each in corpora if each in chosen]


def _best_matches(corpora: Sequence[Corpus], shelf: str, report: Report) -> Scores:
    """For each repo, its best BM25 for the title and for the whole report, by the terms that tell most."""
    terms = report.query.weights
    weights = report.weights[[TITLE, TELLING]] * terms.rarity(corpora[0], shelf)
    is_held = sum(each.postings(shelf).holders(terms.ids(each)) for each in corpora) > np.zeros(len(terms))
    telling = sorted({term for row in weights for term in best_places(row * is_held, _TERMS)})
    scores = (each.postings(shelf).scores(terms.ids(each)[telling], weights[:, telling]) for each in corpora)
    return np.array([each.max(axis=1, initial=0) for each in scores])


def _shares(matches: Scores) -> Scores:
    """Of the best of all repos, summed over the title and the whole report."""
    shares: Scores = (matches / np.maximum(matches.max(axis=0), 1e-9)).sum(axis=1)
    return shares


def _known_places(reading: Reading, report: Report, lessons: Sequence[Route]) -> Iterator[str]:
    """What the report's concepts and lessons are about, and the fixes of the tickets that it resembles."""
    for concept, _ in concepts_in(reading, report):
        yield from (
            place for each in (concept, *reading.knowledge.under(concept.id, Statement)) for place in subjects_of(each)
        )
    yield from (place for lesson, *_ in lessons for place in subjects_of(lesson))
    for hit in text_hits(
        reading.knowledge.corpora.values(), report.title_query, shelves=[Shelf.TICKET], limit=_TICKETS
    ):
        yield from fixes_of(reading, hit.document.id)
