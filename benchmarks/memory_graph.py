"""One repo's graph in memory, for replaying many cases of `locate` several times as fast as `eval` can.

The readers, the resolver and the snapshot are the product's. This stands in for Neo4j alone, so its search of vectors
is exact. It has no documents or tickets, and follows renamed files but not moved symbols.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from types import SimpleNamespace
from typing import Any, NamedTuple, cast

import numpy as np

from embeddings.backend import Vectors
from embeddings.embedder import Embedder
from evolve.eval.replay import REPO
from graph.model.access import SERVICE
from graph.model.ids import code_timeline, commit_id, symbol_id
from graph.model.sources import Pack, TreeEntry
from graph.query.context import ReadContext, Sources
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.snapshot.memo import Memo
from graph.snapshot.references import End
from graph.store.blobs import Blob, blob_key
from graph.store.edges import Group
from graph.store.facts import Content
from graph.store.steps import Step
from graph.store.vectors import Progress, as_stored
from graph.store.views import View
from graph.store.walks import Adjacency, Route
from graph.text.hashing import digest
from ingest.code.languages import language_of
from ingest.code.packs import parse_in
from ingest.code.resolver import Resolver
from ingest.git.blobs import MissingBlob, read_blobs
from ingest.git.checkout import Checkout
from ingest.git.history import read_commits
from ingest.index.code_facts import ReadFile, TreeFile, file_bundle
from ingest.index.history_facts import commit_bundle
from ingest.index.push import MISSING

_TIMELINE = code_timeline(REPO)
_MOST_CACHED = 30_000
_Edge = tuple[str, str, str, str]  # type, source, target and confidence


class Difference(NamedTuple):
    """What changes from one commit to the next. Owners are paths and commits' hashes."""

    commit: str
    versions: dict[str, dict[str, Content]]  # by owner and id; empty for an owner that is gone
    edges: dict[str, list[_Edge]]  # by path
    packs: dict[str, bytes]
    vectors: dict[str, Vectors]


class Differences:
    def __init__(self, checkout: Checkout, embedder: Embedder, *, history: int | None = None) -> None:
        """With `history`, a step reads only so many of its newest commits. It keeps the ancestors already read."""
        self._checkout, self._embedder, self._history = checkout, embedder, history
        self._resolver = Resolver()
        self._tree: dict[str, TreeFile] = {}
        self._commits: set[str] = set()
        self._packs: dict[str, bytes] = {}
        self._embedded: set[str] = set()

    def to(self, commit: str) -> Difference:
        entries = self._checkout.tree(commit)
        packs = self._read([each for each in entries if _key(each) not in self._packs])
        self._packs |= packs
        tree = {
            each.path: TreeFile(key) if (key := _key(each)) in self._packs else TreeFile(None, each.skip or MISSING)
            for each in entries
        }
        differing = {path for path, _ in tree.items() ^ self._tree.items()}
        blobs = {path: tree[path].blob for path in differing & tree.keys()}
        read = {path: Pack.decode(self._packs[key]) if key else Pack() for path, key in blobs.items()}
        parses = {path: parse_in(pack) for path, pack in read.items() if language_of(path)}
        links = self._resolver.update(dict.fromkeys(differing) | parses)
        ancestors = list(self._checkout.ancestry(commit))
        commits = self._commits.intersection(ancestors).union(ancestors[: self._history])
        versions: dict[str, dict[str, Content]] = {owner: {} for owner in differing | (self._commits - commits)}
        for path, pack in read.items():
            file = ReadFile(path, tree[path], pack, parses.get(path), links.get(path))
            versions[path] = {each.id: own for each, own in file_bundle(REPO, file, bundle_hash="").versions.items()}
        for record in read_commits(self._checkout, sorted(commits - self._commits)):
            bundle = commit_bundle(REPO, record, [], bundle_hash=commit_id(REPO, record.sha))
            versions[record.sha] = {each.id: own for each, own in bundle.versions.items()}
        edges = {path: list[_Edge]() for path in differing} | {
            path: sorted(
                {
                    (x.type, symbol_id(REPO, path, x.source), symbol_id(REPO, x.target_path, x.target), x.confidence)
                    for x in found.links
                }
            )
            for path, found in links.items()
        }
        self._tree, self._commits = tree, commits
        return Difference(commit, versions, edges, packs, self._embed(versions))

    def _read(self, entries: Sequence[TreeEntry]) -> dict[str, bytes]:
        return {
            blob_key(REPO, reader="", sha=each.sha, language=each.language): each.pack
            for each in read_blobs(self._checkout, entries)
            if not isinstance(each, MissingBlob)
        }

    def _embed(self, versions: Mapping[str, Mapping[str, Content]]) -> dict[str, Vectors]:
        contents = (each for own in versions.values() for each in own.values() if not each.get("is_test"))
        texts = sorted({each["summary"] for each in contents if "summary" in each} - self._embedded)
        self._embedded.update(texts)
        return dict(zip(map(digest, texts), self._embedder.embed(texts), strict=True))


def _key(entry: TreeEntry) -> str:
    return "" if entry.skip else blob_key(REPO, reader="", sha=entry.sha, language=language_of(entry.path))


class _Ends(defaultdict[tuple[str, str, str], set[End]]):
    """By node, type and direction. It stands in for a snapshot's `References`, and for any walk's `Adjacency`."""

    def ends(self, node: str, direction: str, edge_type: str) -> list[End]:
        return sorted(self.get((node, edge_type, direction), ()))

    def load(self, ids: Iterable[str], *, hops: int = 1) -> None:
        """All edges are here already."""

    def group(self, node: str, direction: str, edge_type: str) -> Group:
        ends = self.ends(node, direction, edge_type)
        return Group(node, edge_type, len(ends), [(end, confidence) for confidence, end in ends])


class _Context(ReadContext):
    def adjacency(self, route: Route) -> Adjacency:
        return cast(Adjacency, self.store)


class MemoryGraph:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._corpus = Corpus(_TIMELINE)
        self._commit = ""
        self._ids: dict[str, list[str]] = {}
        self._edges: dict[str, list[_Edge]] = {}
        self._ends = _Ends(set)
        self._packs: dict[str, bytes] = {}
        self._vectors: dict[str, Vectors] = {}
        self._cached: dict[Hashable, Any] = {}

    def apply(self, difference: Difference) -> None:
        corpus, versions = self._corpus, difference.versions
        removed = [each for owner in versions for each in self._ids.get(owner, ())]
        added = [Document.of(*each, corpus.vocabulary) for own in versions.values() for each in own.items()]
        self._corpus, self._commit = corpus.moved(corpus.position + 1, removed=removed, added=added), difference.commit
        self._ids |= {owner: list(own) for owner, own in versions.items()}
        for path, edges in difference.edges.items():
            for kind, source, target, confidence in set(self._edges.get(path, ())).symmetric_difference(edges):
                self._ends[source, kind, "out"] ^= {(confidence, target)}
                self._ends[target, kind, "in"] ^= {(confidence, source)}
        self._edges |= difference.edges
        self._cached = self._cached if len(self._cached) < _MOST_CACHED else {}
        self._packs |= difference.packs
        self._vectors |= {key: as_stored(each) for key, each in difference.vectors.items()}

    def context(self) -> ReadContext:
        corpus = self._corpus
        step = Step(REPO, corpus.position, self._commit, 0, corpus.position, "", "", [])
        worker = SimpleNamespace(
            embedder=self._embedder,
            progress_to=lambda positions: {name: Progress(each, stored=1) for name, each in positions.items()},
            vectors=SimpleNamespace(
                nearest=self._nearest,
                get=lambda _, keys: {key: self._vectors[key] for key in self._vectors.keys() & keys},
            ),
        )
        corpora = SimpleNamespace(
            at=lambda *_: corpus,
            values=self._values,
            blobs=self._blobs,
            derived=Memo(),
            references=lambda _: self._ends,
        )
        sources = cast(Sources, SimpleNamespace(store=self._ends, corpora=corpora, worker=worker))
        return _Context(sources, View(SERVICE, 1, datetime.now(UTC), {REPO: step}, [], frozenset([REPO])))

    def _values(self, keys: Iterable[Any], read: Callable[[list[Any]], Mapping[Any, Any]]) -> dict[Any, Any]:
        found = {key: self._cached.get(key) for key in keys}
        self._cached.update(new := read([key for key, each in found.items() if each is None]))
        return {key: each for key, each in (found | dict(new)).items() if each is not None}

    def _blobs(self, keys: Iterable[str]) -> dict[str, Blob]:
        return self._values(keys, lambda new: {key: Blob.of(Pack.decode(self._packs[key])) for key in new})

    def _nearest(self, groups: Sequence[object], vector: Vectors, limit: int) -> list[list[tuple[str, str, float]]]:
        keys = self._corpus.derived("embedded", lambda: sorted(self._corpus.by_summary.keys() & self._vectors.keys()))
        matrix = self._corpus.derived("vectors", lambda: np.array([self._vectors[key] for key in keys]))
        cosines = matrix @ (vector / np.linalg.norm(vector))
        return [[(_TIMELINE, keys[row], float(cosines[row])) for row in (-cosines).argsort()[:limit]] for _ in groups]
