"""Clues from the past: commits, tickets and lessons that resemble a report vote for the code that they concern."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from graph.model.ids import commit_id, repo_of
from graph.query.bug_report import Report
from graph.query.context import ReadContext
from graph.query.lessons.finding import Route
from graph.query.locate.clues import Clues
from graph.query.locate.meaning import Meaning
from graph.query.locate.words import TELLING, TITLE, Matches
from graph.query.statements import subjects_of
from graph.query.tickets import fixed_tickets
from graph.snapshot.changes import Changes, Incidence, changes_of
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document, Partition
from graph.snapshot.postings import Scores, best_places, bm25, idf

_VOTERS = 100
_PLACES_NOTED = 300
_MOST_CITED = 20
_SIMILAR_HALF_LIFE_DAYS = 1500
# A hash in a link to a file names a version, and not a suspect.
_HASH = re.compile(r"(?<![\w-])(?<!blob/)(?<!tree/)(?=[0-9]*[a-f])[0-9a-f]{7,64}\b")
_SIMILAR, _CITED = "a similar past {}", "a {} that the report cites"
_NUMBER = re.compile(r"(?:#|\bgh-|/(?:pull|issues|ticket|merge_requests)/)(\d{2,7})\b", re.IGNORECASE)

_TICKETS = 100
# Among a handful of tickets every word would seem common, so rarity is counted as if there were more.
_UNSEEN_TICKETS, _UNSEEN_HOLDERS = 49, 0.5
_STRONGEST = 1.3

# A lesson that resembles the report is counted under the signal `similar_fix`, at this strength.
_AS_A_FIX = 0.5


class SimilarCommit(NamedTuple):
    commit: Document
    score: float


def note_past(
    clues: Clues,
    report: Report,
    matches: Matches,
    meaning: Meaning,
    *,
    near: Future[list[Document]],
    by_tickets: Scores,
) -> list[SimilarCommit]:
    """Notes the votes of similar and cited commits, and returns the most similar fixes, best first.

    `by_tickets` is the result of `ticket_matches`.
    """
    changes = changes_of(clues.corpus)
    similarity = np.maximum(changes.with_branches(matches.overall(Partition.COMMIT)), by_tickets)
    votes = _only_best(similarity * (changes.files.votes > 0), _VOTERS) ** 3
    votes *= changes.freshness(_SIMILAR_HALF_LIFE_DAYS) / 2 + 0.5
    _note_votes(clues, "similar_commit", changes, changes.files, votes, _SIMILAR)
    fixes = _only_best(similarity * np.maximum(changes.is_fix, changes.symbols.votes > 0), _VOTERS)
    nearness = _nearness(clues, changes, meaning, fixes, near.result() if changes.is_fix.any() else [])
    cited = changes.with_branches(_cited(clues, report, matches, changes))
    _note_votes(clues, "cited_commit", changes, changes.files, cited, _CITED)
    for incidence in (changes.files, changes.symbols):
        _note_votes(clues, "similar_fix", changes, incidence, fixes**3, _SIMILAR)
        _note_votes(clues, "cited_fix", changes, incidence, cited * changes.is_fix, _CITED)
    # Nearness in meaning strengthens a match in words, and makes none by itself.
    overall = similarity * (1 + nearness)
    best = best_places(overall * changes.is_fix, _VOTERS)
    return [SimilarCommit(changes.commits[place], float(overall[place])) for place in best]


def note_changed_with_tests(clues: Clues, test_files: Mapping[str, float]) -> None:
    """The code that is usually changed together with the test files that match the report."""
    changes = changes_of(clues.corpus)
    incidence = changes.files
    fresh = changes.freshness(_SIMILAR_HALF_LIFE_DAYS) * (incidence.votes > 0)
    votes = []
    for test, strength in test_files.items():
        commits = incidence.spread({test: 1}) * fresh
        # The constant keeps a single shared commit from looking like a rule.
        shares = incidence.totals(commits) * incidence.is_product / (commits.sum() + 2)
        reason = f"was changed together with {clues.corpus.documents[test].path}"
        ends = ((incidence.documents[place], float(shares[place])) for place in best_places(shares, 30))
        votes += [(each, strength * share, reason) for each, share in ends if each.id != test]
    clues.note_sums("changed_with_test", votes)


def message_scores(matches: Matches, incidence: Incidence) -> Scores:
    """For the whole report and for its title, BM25 of all the messages of each place's commits as one text."""
    commits = matches.corpus.postings(Partition.COMMIT)
    lengths = incidence.totals(commits.lengths)
    hits = incidence.joined(matches.commit_hits)
    mean = lengths[incidence.is_product].sum() / max(incidence.is_product.sum(), 1)
    return bm25(hits, lengths, mean, matches.weights[Partition.COMMIT][[TELLING, TITLE]])


def _only_best(scores: Scores, count: int) -> Scores:
    kept, best = np.zeros(len(scores)), best_places(scores, count)
    kept[best] = scores[best]
    return kept


def _nearness(clues: Clues, changes: Changes, meaning: Meaning, fixes: Scores, near: Sequence[Document]) -> Scores:
    incidents, commits = clues.corpus.history.incidents, clues.corpus.postings(Partition.COMMIT)
    shas = {changes.commits[place].past.sha for place in np.flatnonzero(fixes).tolist()} | {
        each.past.sha for each in near
    }
    found = [incidents[sha] for sha in sorted(shas) if sha in incidents]
    nearness = np.zeros(len(fixes))
    asked = commits.places_of(commit_id(repo_of(each.id), each.past.sha) for each in found)
    nearness[asked] = meaning.nearness(clues.corpus, found).mean(axis=0)
    return nearness


def _cited(clues: Clues, report: Report, matches: Matches, changes: Changes) -> Scores:
    """Commits by their hash, or by the number of their ticket or pull request."""
    cited, commits = np.zeros(len(changes.commits)), changes.commits
    for short in list(dict.fromkeys(_HASH.findall(report.text)))[:_MOST_CITED]:
        place = bisect_left(commits, short, key=lambda each: each.past.sha)
        if place < len(commits) and commits[place].past.sha.startswith(short):
            cited[place] = 1
    terms, hits = list(report.query.weights), matches.commit_hits
    for number in list(dict.fromkeys(_NUMBER.findall(report.text)))[:_MOST_CITED]:
        holders = hits.owners[hits.terms == terms.index(number)].tolist() if number in terms else []
        titled = [place for place in holders if number in _NUMBER.findall(commits[place].name)]
        cited[titled] = np.maximum(cited[titled], 0.5 / np.sqrt(len(titled) or 1))
    return cited


def _note_votes(clues: Clues, signal: str, changes: Changes, incidence: Incidence, votes: Scores, why: str) -> None:
    if not votes.any():
        return
    totals = incidence.totals(votes)
    cast = votes[incidence.commit] * incidence.share
    pairs = np.flatnonzero(cast)
    pairs = pairs[cast[pairs].round(9).argsort(kind="stable")]
    strongest = dict(zip(incidence.place[pairs].tolist(), incidence.commit[pairs].tolist(), strict=True))
    places = best_places(totals, _PLACES_NOTED)
    reasons = {each: _reason(changes, each, why) for each in {strongest[place] for place in places}}
    for place, strength in zip(places, np.log1p(totals[places]).tolist(), strict=True):
        clues.note_only(signal, incidence.documents[place], strength, reasons[strongest[place]])


def _reason(changes: Changes, place: int, why: str) -> str:
    commit, kind = changes.commits[place], "fix" if changes.is_fix[place] else "commit"
    return f'{why.format(kind)} changed it: {commit.past.sha[:8]} "{commit.name[:60]}"'


def ticket_matches(context: ReadContext, code: Corpus, report: Report) -> Scores:
    """How well the tickets of each commit match the report. 1 is as strong as the best match among commit messages."""
    commits = code.postings(Partition.COMMIT)
    by_tickets = np.zeros(len(commits.documents))
    if not (commits.documents and context.knowledge.corpora):
        return by_tickets
    fixed = fixed_tickets(context, repo_of(commits.documents[0].id))
    for corpus in {each.corpus.timeline: each.corpus for each in fixed.values()}.values():
        tickets, shares = corpus.postings(Partition.TICKET).documents, _shares(corpus, report)
        for place in best_places(shares * [each.id in fixed for each in tickets], _TICKETS):
            fixes = commits.places_of(each.id for each in fixed[tickets[place].id].commits)
            by_tickets[fixes] = np.maximum(by_tickets[fixes], min(shares[place], _STRONGEST))
    return by_tickets


def _shares(corpus: Corpus, report: Report) -> Scores:
    """The share of the title that each ticket has, plus that of the whole report."""
    tickets = corpus.postings(Partition.TICKET)
    term_ids = report.query.weights.ids(corpus)
    rarity = idf(tickets.holders(term_ids) + _UNSEEN_HOLDERS, len(tickets.documents) + _UNSEEN_TICKETS)
    weights = report.weights[[TITLE, TELLING]] * rarity
    scores = tickets.scores(term_ids, weights)
    shares: Scores = (scores / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)).sum(axis=0)
    return shares


def note_lessons(clues: Clues, routes: Sequence[Route]) -> None:
    for lesson, strength, _ in routes:
        places = [each for each in map(clues.corpus.documents.get, subjects_of(lesson)) if each and each.path]
        for place in places if lesson.status == "active" and not lesson.gap else ():
            reason = f"the report resembles a lesson about it: {lesson.id}"
            clues.note("similar_fix", place, _AS_A_FIX * strength / len(places) ** 0.5, reason)
