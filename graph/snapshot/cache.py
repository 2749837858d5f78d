"""The one cache of derived data. A new snapshot is made from the nearest cached one and their difference."""

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, Generic, NamedTuple, TypeVar

from cachetools import LRUCache

from graph.collector import collector_paused
from graph.model.ports import Ports, Surface
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document, Vocabulary
from graph.snapshot.memo import Memo, Once
from graph.snapshot.references import References
from graph.store.blobs import Blob, blob_prefix
from graph.store.overlay import Overlay
from graph.store.steps import Step
from graph.store.store import Store
from graph.text.hashing import digest
from graph.text.path_kinds import Origins

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")
_POSITIONS_KEPT = 3
_TEXT_CHARS_KEPT = 24_000_000
_VALUES_KEPT = 50_000
_OVERLAYS_KEPT = 8
_SNAPSHOTS_PER_SWEEP = 16


class _ByPath(NamedTuple, Generic[T]):
    values: dict[str, T]
    hash: str


class _Timeline:
    """The snapshots of one repo, or of one set of scopes, which share most of their documents."""

    def __init__(self, name: str) -> None:
        self.empty = Corpus(name)
        self.snapshots: LRUCache[int, Corpus] = LRUCache(_POSITIONS_KEPT)
        self.references = References()  # those that were made last, from which the next ones are made
        self.kept = 0  # how many snapshots it has had
        self.size = 0  # in documents
        # Held while a difference is read, which adds to the vocabulary that the snapshots share.
        self.loading = threading.Lock()


class _Generation:
    """Everything cached between two erasures. A load that began before an erasure fills a discarded generation."""

    def __init__(self, most_documents: int) -> None:
        self.timelines: LRUCache[str, _Timeline] = LRUCache(most_documents, lambda each: min(each.size, most_documents))
        self.blobs: LRUCache[str, Blob] = LRUCache(_TEXT_CHARS_KEPT, lambda each: min(len(each.text), _TEXT_CHARS_KEPT))
        self.values: LRUCache[Hashable, Any] = LRUCache(_VALUES_KEPT)
        self.overlaid: LRUCache[tuple[str, Corpus], Once[Corpus]] = LRUCache(_OVERLAYS_KEPT)
        self.memo = Memo()


class SnapshotCache:
    def __init__(self, store: Store, *, most_documents: int) -> None:
        self._store = store
        self._most_documents = most_documents
        # Never held during a query or a computation.
        self._lock = threading.Lock()
        self._cached = _Generation(most_documents)
        store.ledger.on_erasure.append(self.clear)
        store.ledger.on_import.append(self.clear)

    def clear(self) -> None:
        self._cached = _Generation(self._most_documents)

    def at(self, timeline: str, position: int) -> Corpus:
        """The snapshot at a published position, whose facts no longer change."""
        cached = self._cached
        with self._lock:
            line = self._timeline(cached, timeline)
            if corpus := line.snapshots.get(position):
                return corpus
        with line.loading:
            corpus = self._load(line, position)
            self._keep(cached, line, corpus)
        return corpus

    def over(self, overlay: Overlay, below: Corpus) -> Corpus:
        """A snapshot of an overlay's Step, with its changes. What was retracted from that snapshot stays out."""

        def make() -> Corpus:
            edited = {each for each in overlay.versions if each in below.documents}
            # A vocabulary of its own, so that the words of a working copy reach no other snapshot.
            vocabulary = Vocabulary(below.vocabulary)
            added = [Document.of(each, overlay.versions[each], vocabulary) for each in edited | overlay.added_ids]
            removed = edited | {each for each in overlay.removed_ids if each in below.documents}
            corpus = below.moved(below.position, removed=removed, added=added)
            corpus.vocabulary, corpus.below = vocabulary, below
            corpus.history = below.history.over(corpus.documents, overlay.moves)
            return corpus

        with self._lock:
            once = self._cached.overlaid.setdefault((overlay.key, below), Once())
        return once.get(make)

    def keep(self, corpus: Corpus) -> None:
        """Caches the snapshot of a published position."""
        cached = self._cached
        with self._lock:
            line = self._timeline(cached, corpus.timeline)
        self._keep(cached, line, corpus)

    def unpublished(self, timeline: str, position: int) -> Corpus:
        """For the writer of that position. It is not cached, since it may yet be rolled back."""
        with self._lock:
            line = self._timeline(self._cached, timeline)
        if position > 1 and not line.snapshots:
            self.at(timeline, position - 1)  # So that the whole is loaded once, and kept.
        with line.loading:
            return self._load(line, position)

    def references(self, step: Step) -> References:
        """They belong to the Step's snapshot, and are read when they are first needed."""

        @collector_paused(lasting=True)
        def make() -> References:
            with self._lock:
                line = self._timeline(self._cached, step.timeline)
            base = line.references
            removed, added = self._store.versions.link_changes(step.timeline, base=base.position, position=step.number)
            line.references = made = base.moved(step.number, removed=removed, added=added)
            return made

        return self.at(step.timeline, step.number).derived("references", make)

    def blobs(self, keys: Iterable[str]) -> dict[str, Blob]:
        """A key names a file's content, so all snapshots share these."""
        return self._through(self._cached.blobs, keys, self._store.blobs.get)

    def values(self, keys: Iterable[K], read: Callable[[list[K]], Mapping[K, T]]) -> dict[K, T]:
        """Small values that never change under their key. `read` is asked once for all that are missing."""
        return self._through(self._cached.values, keys, read)

    def value(self, key: Hashable, read: Callable[[], T]) -> T:
        return self.values([key], lambda _: {key: read()})[key]

    def derived(self, name: Hashable, make: Callable[[], T], *, given: Hashable) -> T:
        """Caches a value that depends on several timelines, or that is needed without loading a snapshot."""
        return self._cached.memo(name, make, given=given)

    def ports(self, step: Step, overlay: Overlay | None = None) -> dict[str, Ports]:
        """What each file serves and uses of contracts, by path. Vendored files are left out."""
        stored = self._stored_ports(step).values
        ports = _changed(stored, overlay.changed_json("ports"), Ports.model_validate_json) if overlay else stored
        if not (attributes := {path: each.attributes for path, each in ports.items() if each.attributes}):
            return ports
        origins = self.derived(("origins", step.repo), lambda: Origins(attributes, ()), given=repr(attributes))
        return {path: each for path, each in ports.items() if not each.attributes and origins.of(path) != "vendored"}

    def surfaces(self, step: Step, overlay: Overlay | None = None) -> dict[str, Surface]:
        stored = self._by_path("surfaces", step, self._store.versions.surfaces, Surface.model_validate_json).values
        return _changed(stored, overlay.changed_json("surface"), Surface.model_validate_json) if overlay else stored

    def ports_hash(self, step: Step) -> str:
        """The same for Steps that have the same ports, as most in a row do."""
        return self._stored_ports(step).hash

    def _stored_ports(self, step: Step) -> _ByPath[Ports]:
        return self._by_path("ports", step, self._store.versions.ports, Ports.model_validate_json)

    def _by_path(
        self, name: str, step: Step, read: Callable[[str, int], dict[str, str]], decode: Callable[[str], T]
    ) -> _ByPath[T]:
        def make() -> _ByPath[T]:
            rows = read(step.repo, step.number).items()
            # Most files are the same from one Step to the next.
            decoded = self.values(((name, text) for _, text in rows), lambda new: {key: decode(key[1]) for key in new})
            return _ByPath({path: decoded[name, text] for path, text in rows}, digest(step.repo, list(rows)))

        return self.derived((name, step.repo), make, given=step.number)

    def _through(
        self, cache: LRUCache[Any, T], keys: Iterable[K], read: Callable[[list[K]], Mapping[K, T]]
    ) -> dict[K, T]:
        wanted = dict.fromkeys(keys)
        with self._lock:
            found = {key: cache[key] for key in wanted if key in cache}
        if missing := [key for key in wanted if key not in found]:
            found |= (new := read(missing))
            with self._lock:
                cache.update(new)
        return found

    def _timeline(self, cached: _Generation, name: str) -> _Timeline:
        if (line := cached.timelines.get(name)) is None:
            line = cached.timelines[name] = _Timeline(name)
        return line

    def _keep(self, cached: _Generation, line: _Timeline, corpus: Corpus) -> None:
        with self._lock:
            line.snapshots[corpus.position] = corpus
            line.size = max(line.size, len(corpus.documents))
            # Set again, so that it counts with its new size.
            cached.timelines[corpus.timeline] = line
            line.kept += 1
            is_due = line.kept % _SNAPSHOTS_PER_SWEEP == 0
        if is_due:
            self._sweep(cached, line)

    def _sweep(self, cached: _Generation, line: _Timeline) -> None:
        """Drops the texts that no snapshot of a repo has any more, and the values whose keys name one of those."""
        with self._lock:
            snapshots, texts, values = list(line.snapshots.values()), list(cached.blobs), list(cached.values)
        if not (live := {file.blob for each in snapshots for file in each.files.values() if file.blob}):
            return
        of_repo = blob_prefix(next(iter(live)))

        def is_outdated(part: object) -> bool:
            return isinstance(part, str) and part.startswith(of_repo) and part not in live

        texts = list(filter(is_outdated, texts))
        values = [key for key in values if isinstance(key, tuple) and any(map(is_outdated, key))]
        with self._lock:
            for text in texts:
                cached.blobs.pop(text, None)
            for key in values:
                cached.values.pop(key, None)

    @collector_paused(lasting=True)
    def _load(self, line: _Timeline, position: int) -> Corpus:
        with self._lock:
            nearest = min(line.snapshots, key=lambda each: abs(each - position), default=None)
            base = line.empty if nearest is None else line.snapshots[nearest]
        if base.position == position:
            return base
        removed, added = self._store.versions.changes(base.timeline, base=base.position, position=position)
        documents = [Document.of(each["id"], each, base.vocabulary) for each in added]
        return base.moved(position, removed=removed, added=documents)


def _changed(stored: Mapping[str, T], changes: Mapping[str, str | None], decode: Callable[[str], T]) -> dict[str, T]:
    kept = {path: each for path, each in stored.items() if path not in changes}
    return dict(sorted((kept | {path: decode(text) for path, text in changes.items() if text}).items()))
