"""Which commit changed which present file and symbol, as arrays. It is made once for a Step."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document, Partition
from graph.snapshot.postings import Hits, Places, Scores, spanned

# A commit that changes more is a sweep, such as a reformatting, and says nothing of any one place.
_MOST_PLACES = 40
_DAY = 86_400


class Incidence:
    """A sparse matrix of commits and the places that they changed. A commit is its index in the commit postings."""

    def __init__(self, corpus: Corpus, changed: Iterable[tuple[int, Sequence[str]]]) -> None:
        self.places: dict[str, int] = {}
        commits, places = [], []
        for commit, ids in changed:
            for entity_id in ids if len(ids) <= _MOST_PLACES else ():
                if entity_id in corpus.documents:
                    commits.append(commit)
                    places.append(self.places.setdefault(entity_id, len(self.places)))
        self.commit: Places = np.array(commits, np.intp)
        self.place: Places = np.array(places, np.intp)
        self._weigh(corpus)

    def over(self, corpus: Corpus) -> "Incidence":
        """The same for a corpus with an overlay, without another pass over the history."""
        new, documents = copy(self), corpus.documents
        new.places = {}
        now = (each if each in documents else corpus.history.follow(each) for each in self.places)
        numbers = [new.places.setdefault(each, len(new.places)) if each in documents else -1 for each in now]
        places = np.array(numbers, np.intp)[self.place]
        new.commit, new.place = self.commit[places >= 0], places[places >= 0]
        new._weigh(corpus)
        return new

    def _weigh(self, corpus: Corpus) -> None:
        self.documents = [corpus.documents[each] for each in self.places]
        partitions = (Partition.SOURCE_FILE, Partition.SYMBOL)
        self.is_product = np.array([each.partition in partitions for each in self.documents], bool)
        self._commits = len(corpus.postings(Partition.COMMIT).documents)
        product, is_test = self.is_product[self.place], np.array([each.is_test for each in self.documents], bool)
        has_product = np.bincount(self.commit, product, self._commits) > 0
        # A commit's vote goes to the product code that it changed, or else to what it changed besides tests.
        voted = np.where(has_product[self.commit], product, ~is_test[self.place])
        self.votes = np.bincount(self.commit, voted, self._commits)
        self.share: Scores = voted / np.sqrt(np.maximum(self.votes, 1)[self.commit])

    def spread(self, strengths: Mapping[str, float]) -> Scores:
        """For each commit, the greatest strength among the places that it changed."""
        per_commit = np.zeros(self._commits)
        for entity_id in sorted(strengths.keys() & self.places.keys(), key=strengths.__getitem__):
            per_commit[self.commit[self.place == self.places[entity_id]]] = strengths[entity_id]
        return per_commit

    def totals(self, per_commit: Scores) -> Scores:
        """For each place, its share of the commits' values."""
        return np.bincount(self.place, per_commit[self.commit] * self.share, len(self.documents)).astype(float)

    def joined(self, hits: Hits) -> Hits:
        """The hits in commits' messages, as if each place's messages were one text."""
        order = hits.owners.argsort(kind="stable")
        voting = self.share > 0
        commit, place = self.commit[voting], self.place[voting]
        sizes = np.bincount(hits.owners, minlength=self._commits)
        counts = sizes[commit]
        rows = order[spanned((np.cumsum(sizes) - sizes)[commit], counts)]
        width = int(hits.terms.max(initial=0)) + 1
        keys, pairs = np.unique(np.repeat(place, counts) * width + hits.terms[rows], return_inverse=True)
        weights = np.repeat(self.share[voting], counts) * hits.counts[rows]
        return Hits(keys // width, keys % width, np.bincount(pairs, weights, len(keys)).astype(float))

    def of(self, values: Scores, documents: Sequence[Document]) -> Scores:
        """From each row, the values of these places, and 0 for one that no commit changed."""
        picked: Scores = np.pad(values, ((0, 0), (0, 1)))[:, [self.places.get(each.id, -1) for each in documents]]
        return picked


class Changes(NamedTuple):
    commits: Sequence[Document]
    files: Incidence
    symbols: Incidence
    is_fix: Scores
    age: Scores  # in days
    merged_by: Places  # the merge that brought it to the main line, or itself
    branch_size: Scores

    def freshness(self, half_life_days: float) -> Scores:
        return np.power(0.5, self.age / half_life_days)

    def with_branches(self, values: Scores) -> Scores:
        """A merge's message is often the pull request's title, and its changes are those of its branch."""
        return np.maximum(values, values[self.merged_by] / self.branch_size)


def changes_of(corpus: Corpus) -> Changes:
    return corpus.derived("changes", lambda: _changes(corpus))


def _changes(corpus: Corpus) -> Changes:
    if corpus.below:
        below = changes_of(corpus.below)
        return below._replace(files=below.files.over(corpus), symbols=below.symbols.over(corpus))
    history, commits = corpus.history, corpus.postings(Partition.COMMIT).documents
    fixes = {place: fix for place, each in enumerate(commits) if (fix := history.incidents.get(each.past.sha))}
    now = history.commits[-1].past.time if history.commits else 0
    merged_by = _merged_by(commits, history.commits[-1].past.sha) if commits else np.zeros(0, np.intp)

    def symbols(place: int) -> list[str]:
        """An incident has no edge to what was retracted of it."""
        changed = history.touched(fixes[place]) if place in fixes else history.symbols_of(commits[place])
        return [each for each in changed if "::" in each]

    return Changes(
        commits=commits,
        files=Incidence(corpus, ((place, history.touched(each)) for place, each in enumerate(commits))),
        symbols=Incidence(corpus, ((place, symbols(place)) for place, each in enumerate(commits) if each.past.symbols)),
        is_fix=np.array([place in fixes for place in range(len(commits))], float),
        age=np.maximum(now - np.array([each.past.time for each in commits], float), 0) / _DAY,
        merged_by=merged_by,
        branch_size=np.maximum(np.bincount(merged_by, minlength=len(commits)) - 1.0, 1)[merged_by],
    )


def _merged_by(commits: Sequence[Document], head: str) -> Places:
    places = {each.past.sha: place for place, each in enumerate(commits)}
    main_line, sha = [], head
    while sha in places:
        main_line.append(places[sha])
        sha = next(iter(commits[places[sha]].past.parents), "")
    merged_by = np.arange(len(commits))
    seen = set(main_line)
    for merge in reversed(main_line):
        pending = list(commits[merge].past.parents[1:])
        while pending:
            if (place := places.get(pending.pop())) is not None and place not in seen:
                seen.add(place)
                merged_by[place] = merge
                pending.extend(commits[place].past.parents)
    return merged_by
