"""Which of many repos a report may be about. Ranking a repo costs far more than this look at all of them."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future

import numpy as np

from graph.model.records import Statement
from graph.query.bug_report import Report
from graph.query.context import ReadContext
from graph.query.lessons.finding import Route
from graph.query.locate.frames import has_frame
from graph.query.locate.semantics import concepts_in
from graph.query.locate.words import TELLING, TITLE
from graph.query.mentions import named_files
from graph.query.search import text_hits
from graph.query.statements import subjects_of
from graph.query.tickets import fixes_of
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Partition
from graph.snapshot.postings import Scores, best_places

_ALWAYS_RANKED = 3
_TERMS = 40
_NEARLY_AS_GOOD = 0.8
_MOST_RIVALS = 3
_TICKETS = 3


def likely_repos(context: ReadContext, report: Report, lessons: Future[list[Route]]) -> list[Corpus]:
    """Those whose code has the report's words best, and any that a frame, a path, a commit or knowledge points to."""
    corpora = list(context.corpora.values())
    if len(corpora) <= _ALWAYS_RANKED:
        return corpora
    partitions = (Partition.SOURCE_FILE, Partition.SYMBOL, Partition.OTHER_FILE, Partition.COMMIT)
    files, symbols, other_files, commits = (_best_matches(corpora, partition, report) for partition in partitions)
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
    chosen |= set(filter(None, map(context.corpus_of, _known_places(context, report, lessons.result()))))
    return [each for each in corpora if each in chosen]


def _best_matches(corpora: Sequence[Corpus], partition: str, report: Report) -> Scores:
    """For each repo, its best BM25 for the title and for the whole report, by the terms that tell most."""
    terms = report.query.weights
    weights = report.weights[[TITLE, TELLING]] * terms.rarity(corpora[0], partition)
    is_held = sum(each.postings(partition).holders(terms.ids(each)) for each in corpora) > np.zeros(len(terms))
    telling = sorted({term for row in weights for term in best_places(row * is_held, _TERMS)})
    scores = (each.postings(partition).scores(terms.ids(each)[telling], weights[:, telling]) for each in corpora)
    return np.array([each.max(axis=1, initial=0) for each in scores])


def _shares(matches: Scores) -> Scores:
    """Of the best of all repos, summed over the title and the whole report."""
    shares: Scores = (matches / np.maximum(matches.max(axis=0), 1e-9)).sum(axis=1)
    return shares


def _known_places(context: ReadContext, report: Report, lessons: Sequence[Route]) -> Iterator[str]:
    """What the report's concepts and lessons are about, and the fixes of the tickets that it resembles."""
    for concept, _ in concepts_in(context, report):
        yield from (
            place for each in (concept, *context.knowledge.under(concept.id, Statement)) for place in subjects_of(each)
        )
    yield from (place for lesson, *_ in lessons for place in subjects_of(lesson))
    for hit in text_hits(
        context.knowledge.corpora.values(), report.title_query, partitions=[Partition.TICKET], limit=_TICKETS
    ):
        yield from fixes_of(context, hit.document.id)
