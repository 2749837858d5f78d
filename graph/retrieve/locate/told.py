"""How well the tickets behind each commit match a report. One reporter's words are nearest to another's."""

import numpy as np

from graph.ids import repo_of
from graph.retrieve.corpus import Corpus
from graph.retrieve.locate.report import Report
from graph.retrieve.locate.words import TELLING, TITLE
from graph.retrieve.postings import Scores, best_places, idf
from graph.retrieve.reading import Reading
from graph.retrieve.shelves import Shelf
from graph.retrieve.tickets import fixed_tickets

_TICKETS = 100
# Among a handful of tickets every word would seem common, so rarity is counted as if there were more.
_UNSEEN_TICKETS, _UNSEEN_HOLDERS = 49, 0.5
_STRONGEST = 1.3


def ticket_matches(reading: Reading, code: Corpus, report: Report) -> Scores:
    """For each commit on the shelf. 1 is as strong as the best match among the commits' own messages."""
    commits = code.postings(Shelf.COMMIT)
    told = np.zeros(len(commits.documents))
    fixed = fixed_tickets(reading, repo_of(commits.documents[0].id)) if commits.documents else {}
    for corpus in {each.corpus.timeline: each.corpus for each in fixed.values()}.values():
        tickets, shares = corpus.postings(Shelf.TICKET).documents, _shares(corpus, report)
        for place in best_places(shares * [each.id in fixed for each in tickets], _TICKETS):
            fixes = commits.places_of(each.id for each in fixed[tickets[place].id].commits)
            told[fixes] = np.maximum(told[fixes], min(shares[place], _STRONGEST))
    return told


def _shares(corpus: Corpus, report: Report) -> Scores:
    """The share of the title that each ticket has, plus that of the whole report."""
    tickets = corpus.postings(Shelf.TICKET)
    term_ids = report.query.weights.ids(corpus)
    rarity = idf(tickets.holders(term_ids) + _UNSEEN_HOLDERS, len(tickets.documents) + _UNSEEN_TICKETS)
    weights = report.weights[[TITLE, TELLING]] * rarity
    scores = tickets.scores(term_ids, weights)
    shares: Scores = (scores / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)).sum(axis=0)
    return shares
