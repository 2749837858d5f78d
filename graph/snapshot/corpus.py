"""The snapshot of one timeline at one position: its documents, and all that is derived from them.

Term statistics are a snapshot's own, so that an answer does not change when something else is indexed.
"""

import posixpath
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from itertools import compress
from operator import attrgetter
from typing import TypeVar

import numpy as np

from graph.model.ids import edge_prefix
from graph.snapshot.documents import Document, Partition, Vocabulary
from graph.snapshot.history import History
from graph.snapshot.memo import Memo, cached_property
from graph.snapshot.postings import Places, Postings, Scores, idf
from graph.text.path_kinds import ATTRIBUTES_FILE, Origin, Origins

T = TypeVar("T")
Groups = dict[str, list[Document]]
_EMPTY_PARTITION = Postings()


class QueryTerms(dict[str, float]):
    """A query's terms and weights.

    IDF is counted `among` all the corpora searched, or a small repo would always lose.
    """

    def __init__(self, weights: Mapping[str, float], among: Iterable["Corpus"] = ()) -> None:
        super().__init__(weights)
        self._among = frozenset(among)
        self._ids: dict[Corpus, Places] = {}
        self._by_id: dict[Corpus, dict[int, str]] = {}
        self._rarity: dict[tuple[frozenset[Corpus], str], Scores] = {}
        self._weights: dict[tuple[Corpus, str], dict[str, float]] = {}
        self._scores: dict[tuple[Corpus, str], Scores] = {}

    def ids(self, corpus: "Corpus") -> Places:
        """Each term's number in the corpus, or -1."""
        if corpus not in self._ids:
            self._ids[corpus] = np.array([corpus.vocabulary.get(term, -1) for term in self], np.intp)
        return self._ids[corpus]

    def by_id(self, corpus: "Corpus") -> dict[int, str]:
        if corpus not in self._by_id:
            self._by_id[corpus] = dict(zip(self.ids(corpus).tolist(), self, strict=True))
        return self._by_id[corpus]

    def rarity(self, corpus: "Corpus", partition: str) -> Scores:
        """Each term's IDF in a partition, also where the corpus lacks the term."""
        pool = self._among if corpus in self._among else frozenset([corpus])
        if (pool, partition) not in self._rarity:
            self._rarity[pool, partition] = self.rarity_over(pool, [partition])
        return self._rarity[pool, partition]

    def rarity_over(self, corpora: Iterable["Corpus"], partitions: Sequence[str]) -> Scores:
        holders, documents = np.zeros(len(self), np.intp), 0
        for corpus in corpora:
            for postings in (each for each in map(corpus.postings, partitions) if each.ids):
                holders += postings.holders(self.ids(corpus))
                documents += len(postings.ids)
        return idf(holders, documents)

    def of_partition(self, corpus: "Corpus", partition: str, values: Scores) -> dict[str, float]:
        """The values of the terms that the partition has."""
        holders = corpus.postings(partition).holders(self.ids(corpus)).tolist()
        return {term: value for term, value, count in zip(self, values.tolist(), holders, strict=True) if count}

    def weights(self, corpus: "Corpus", partition: str) -> dict[str, float]:
        if (corpus, partition) not in self._weights:
            self._weights[corpus, partition] = self.of_partition(corpus, partition, self._row(corpus, partition))
        return self._weights[corpus, partition]

    def scores(self, corpus: "Corpus", partition: str) -> Scores:
        """BM25 of each document in a partition."""
        if (corpus, partition) not in self._scores:
            row = self._row(corpus, partition)
            self._scores[corpus, partition] = corpus.postings(partition).scores(self.ids(corpus), row[None])[0]
        return self._scores[corpus, partition]

    def _row(self, corpus: "Corpus", partition: str) -> Scores:
        row: Scores = self.rarity(corpus, partition) * np.fromiter(self.values(), float, len(self))
        return row


class Corpus:
    """Never changed once made, so that readers need no lock. Each list of documents is in the order of their ids."""

    def __init__(self, timeline: str) -> None:
        self.timeline = timeline
        self.position = 0
        self.vocabulary = Vocabulary()
        self.documents: Mapping[str, Document] = {}
        self.files: Mapping[str, Document] = {}
        self.files_by_name: Groups = {}
        self.symbols_by_path: Groups = {}  # in the order of their qualified names
        self.symbols_by_name: Groups = {}  # by the last part of the name, in lower case
        self.by_summary: Groups = {}
        self.by_key: Groups = {}
        self.skipped: list[Document] = []
        self.unresolved = 0
        self.below: Corpus | None = None  # for one with an overlay, the same commits and the files without it
        # For whatever else follows from this snapshot. It ends with the snapshot.
        self.derived = Memo()
        # For what holds at every position of the timeline, such as what a commit's message says.
        self.shared = Memo()
        self._postings: dict[str, Postings] = {}
        # The position that this was made from, and the ids that only one of the two has.
        self._since: tuple[int, Set[str]] | None = None

    def moved(self, position: int, *, removed: Iterable[str], added: Sequence[Document]) -> "Corpus":
        """The snapshot at another position. It shares with this one whatever the difference does not touch."""
        documents = dict(self.documents)
        gone = [documents.pop(entity_id) for entity_id in removed]
        added = sorted(added, key=attrgetter("id"))
        documents.update((each.id, each) for each in added)

        def regrouped(groups: Groups, keys: Callable[[Document], Iterable[str]], order: str = "id") -> Groups:
            return _regrouped(groups, _by(keys, gone), _by(keys, sorted(added, key=attrgetter(order))), order)

        new = Corpus(self.timeline)
        new.position, new.documents, new.vocabulary, new.shared = position, documents, self.vocabulary, self.shared
        if self.documents:
            new._since = self.position, {each.id for each in gone} ^ {each.id for each in added}
        new.files_by_name = regrouped(self.files_by_name, _file_name)
        new.files = self._files(gone, added)
        new.symbols_by_path = regrouped(
            self.symbols_by_path, lambda each: (each.path,) if each.qualname else (), "qualname"
        )
        new.symbols_by_name = regrouped(self.symbols_by_name, _symbol_name)
        new.by_summary = regrouped(self.by_summary, attrgetter("vector_keys"))
        new.by_key = regrouped(self.by_key, attrgetter("keys"))
        new.skipped = [each for each in new.files.values() if each.skip]
        new.unresolved = self.unresolved + sum(e.unresolved for e in added) - sum(e.unresolved for e in gone)
        left, came = (_grouped((each.partition, each) for each in side) for side in (gone, added))
        new._postings = self._postings | {
            partition: self.postings(partition).changed(removed=left.get(partition, ()), added=came.get(partition, ()))
            for partition in left.keys() | came.keys()
        }
        return new

    def came_or_went(self, other: "Corpus") -> Set[str]:
        """The ids that only one of two snapshots of a timeline has."""
        if self._since and self._since[0] == other.position and self.vocabulary is other.vocabulary:
            return self._since[1]
        return self.documents.keys() ^ other.documents.keys()

    def postings(self, partition: str) -> Postings:
        return self._postings.get(partition, _EMPTY_PARTITION)

    def having(self, partition: str, terms: Iterable[str]) -> list[Document]:
        """The documents of a partition that have all the terms, of which there is at least one."""
        postings = self.postings(partition)
        term_ids = np.array([self.vocabulary.get(term, -1) for term in set(terms)], np.intp)
        places, counts = np.unique(postings.hits(term_ids).owners, return_counts=True)
        return [postings.documents[place] for place in places[counts == len(term_ids)].tolist()]

    def weights(self, partition: str, query: QueryTerms) -> dict[str, float]:
        """Each query term that the partition has, weighted by its rarity there."""
        return query.weights(self, partition)

    def score(self, documents: Sequence[Document], query: QueryTerms) -> Scores:
        """BM25, each document by the statistics of its own partition."""
        scores, partitions = np.zeros(len(documents)), list(map(attrgetter("partition"), documents))
        for partition in set(partitions):
            is_in = list(map(partition.__eq__, partitions))
            places = self.postings(partition).places_of(map(attrgetter("id"), compress(documents, is_in)))
            scores[np.array(is_in)] = query.scores(self, partition)[places]
        return scores

    def matched(self, document: Document, query: QueryTerms) -> list[str]:
        """The query's terms that the document has, weightiest first."""
        terms, weights = query.by_id(self), query.weights(self, document.partition)
        shared = terms.keys() & memoryview(document.term_ids).cast("i")
        return sorted((terms[each] for each in shared), key=lambda term: (-weights[term], term))

    def members(self, document: Document) -> list[Document]:
        """The symbols inside a file or a symbol, at any depth."""
        symbols = self.symbols_by_path.get(document.path, [])
        if not document.qualname:
            return list(symbols)
        # "/" sorts right after ".", so these two bound all names that begin with `qualname.`.
        first, last = (bisect_left(symbols, document.qualname + end, key=attrgetter("qualname")) for end in "./")
        return symbols[first:last]

    def has_folder(self, path: str) -> bool:
        # "0" sorts right after "/".
        return bisect_left(self._paths, f"{path}/") < bisect_left(self._paths, f"{path}0")

    @cached_property
    def _paths(self) -> list[str]:
        return list(self.files)

    def origin_of(self, path: str) -> Origin:
        """Whether a file is the repo's own, generated or vendored."""
        return self._origins.of(path)

    @cached_property
    def _origins(self) -> Origins:
        attributes = {each.path: each.origin_marks for each in self.files_by_name.get(ATTRIBUTES_FILE, ())}
        return Origins(attributes, {path for path, each in self.files.items() if each.origin_marks} - attributes.keys())

    @cached_property
    def symbols(self) -> list[Document]:
        return sorted((each for group in self.symbols_by_path.values() for each in group), key=attrgetter("id"))

    @cached_property
    def edge_sources(self) -> dict[str, list[str]]:
        """The ids that edges may start at, by how the ids of those edges begin."""
        moved = (old for each in self.history.commits for old in each.past.moves[::2])
        return _grouped((edge_prefix(source), source) for source in {*self.documents, *moved})

    @cached_property
    def history(self) -> History:
        commits, incidents = (
            self.postings(partition).documents for partition in (Partition.COMMIT, Partition.INCIDENT)
        )
        return History(self.documents, commits, incidents, self.shared)

    def _files(self, gone: Sequence[Document], added: Sequence[Document]) -> dict[str, Document]:
        new = {each.path: each for each in added if each.kind == "file"}
        files = {**self.files, **new}
        for each in gone:
            if each.kind == "file" and each.path not in new:
                del files[each.path]
        return files if new.keys() <= self.files.keys() else dict(sorted(files.items()))


def _file_name(document: Document) -> tuple[str, ...]:
    return (posixpath.basename(document.path),) if document.kind == "file" else ()


def _symbol_name(document: Document) -> tuple[str, ...]:
    return (document.qualname.rpartition(".")[2].lower(),) if document.qualname else ()


def _by(keys: Callable[[Document], Iterable[str]], documents: Iterable[Document]) -> Groups:
    return _grouped((key, each) for each in documents for key in keys(each))


def _regrouped(groups: Groups, gone: Groups, added: Groups, order: str) -> Groups:
    if not groups or not (gone or added):
        return groups or added
    changed = dict(groups)
    for key in gone.keys() | added.keys():
        ids = {each.id for each in gone.get(key, ())}
        members = [each for each in changed.pop(key, ()) if each.id not in ids] + added.get(key, [])
        if members:
            changed[key] = sorted(members, key=attrgetter(order))
    return changed


def _grouped(pairs: Iterable[tuple[str, T]]) -> dict[str, list[T]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return dict(groups)
