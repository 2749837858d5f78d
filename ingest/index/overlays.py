"""Parses and links changed files over a Step, in memory, as `index` would if they were committed."""

import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from hashlib import sha1
from typing import NamedTuple

from cachetools import LRUCache

from graph.collector import collector_paused
from graph.errors import MissingFiles
from graph.model.ids import file_id
from graph.model.sources import BlobRecord, Pack
from graph.model.working_copy import SentCopy
from graph.snapshot.cache import SnapshotCache
from graph.store.blobs import blob_key
from graph.store.erasures import known_erasures
from graph.store.facts import Bundle, Content
from graph.store.overlay import Overlay
from graph.store.steps import Step
from graph.store.store import Store
from graph.text.hashing import digest
from ingest.code.languages import language_of
from ingest.code.model import FileParse
from ingest.code.resolver import Resolver
from ingest.git.content import TOO_LARGE, is_too_large, packed
from ingest.index.code_facts import TreeFile, code_identity, file_bundle
from ingest.index.moves import find_moves
from ingest.index.uploads import Packs, Received, checked_pack
from ingest.index.workspace import Workspace
from ingest.versions import reader_version

_BYTES_KEPT = 100_000_000
_BASES_KEPT = 4
_OVERLAYS_KEPT = 12


class _File(NamedTuple):
    entry: TreeFile
    content: Received | None = None


# By path. None stands for a deleted file.
_Files = Mapping[str, _File | None]


class _Linked(NamedTuple):
    overlay: Overlay
    files: _Files
    workspace: Workspace  # at the changed tree


class _Caches:
    def __init__(self) -> None:
        # By user, repo, the hash that the user gave, and language. So a hash alone gets nobody another's text.
        self.files: LRUCache[tuple[str, str, str, str | None], _File] = LRUCache(_BYTES_KEPT, _size)
        # By the Step's key. These workspaces are only ever forked.
        self.bases: LRUCache[str, Workspace] = LRUCache(_BASES_KEPT)
        # By the overlay's key, which only someone who has the files' contents can arrive at.
        self.linked: LRUCache[str, _Linked] = LRUCache(_OVERLAYS_KEPT)


class Overlays:
    def __init__(
        self, store: Store, snapshots: SnapshotCache, parses: Callable[[str], Mapping[str, FileParse]]
    ) -> None:
        """`parses` gives those of a repo that are in memory anyway, by blob key."""
        self._store, self._snapshots, self._parses = store, snapshots, parses
        self._packs = Packs(store.blobs)
        self._cached = _Caches()
        # Never held during a query or a computation.
        self._lock = threading.Lock()
        self._locks: dict[str, threading.Lock] = {}
        store.ledger.on_erasure.append(self.forget)
        store.ledger.on_import.append(self.forget)

    def forget(self) -> None:
        self._cached = _Caches()

    def of_copy(self, step: Step, copy: SentCopy, *, user: str) -> Overlay | None:
        """Raises MissingFiles for the contents that this user has not sent yet. None if nothing differs."""
        cached = self._cached
        keys = {path: (user, step.repo, sha, language_of(path)) for path, sha in copy.files.items() if sha}
        with self._lock:
            known = {key: cached.files[key] for key in keys.values() if key in cached.files}
        lacking = {key: path for path, key in keys.items() if key not in known}
        sent = copy.contents | copy.unreadable
        if unsent := sorted({sha for (_, _, sha, _), path in lacking.items() if path not in sent}):
            raise MissingFiles(f"send the contents of {' '.join(unsent)}")
        parsed = self._parsed(step.repo, {path: sent[path] for path in lacking.values()})
        known |= (new := {key: parsed[path] for key, path in lacking.items()})
        with self._lock:
            cached.files.update(new)
        files = {path: known[keys[path]] if sha else None for path, sha in copy.files.items()}
        skipped = {path: _File(TreeFile(None, reason)) for path, reason in copy.skipped.items()}
        return self._overlay(cached, step, files | skipped)

    def with_files(self, step: Step, below: Overlay | None, contents: Mapping[str, bytes | None]) -> Overlay | None:
        """An overlay, or the bare Step, with these files replaced. None deletes one."""
        parsed = self._parsed(step.repo, {path: data for path, data in contents.items() if data is not None})
        files = {**(_files_of(below) if below else {}), **dict.fromkeys(contents), **parsed}
        return self._overlay(self._cached, step, files)

    def resolver(self, step: Step, overlay: Overlay | None) -> Resolver:
        """One that knows the tree of an overlay, or of the bare Step. It is the caller's own."""
        cached = self._cached
        if overlay:
            return self._linked(cached, step, overlay.key, lambda: _files_of(overlay)).workspace.resolver.fork()
        with self._linking(step.repo):
            return self._base(cached, step).resolver.fork()

    def _parsed(self, repo: str, contents: Mapping[str, bytes | str]) -> dict[str, _File]:
        """A text in place of a file's bytes says why it cannot be read."""
        erasures = known_erasures(self._store.database) if contents else []

        def parse(data: bytes, language: str | None) -> _File:
            sha = sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()
            pack = Pack(skip=TOO_LARGE).encode() if is_too_large(len(data)) else packed(data, language)
            key = blob_key(repo, reader=reader_version(), sha=sha, language=language)
            return _File(TreeFile(key), checked_pack(BlobRecord(sha=sha, language=language, pack=pack), erasures))

        return {
            path: parse(each, language_of(path)) if isinstance(each, bytes) else _File(TreeFile(None, each))
            for path, each in contents.items()
        }

    def _overlay(self, cached: _Caches, step: Step, files: _Files) -> Overlay | None:
        indexed = self._snapshots.at(step.timeline, step.number).files
        files = {
            path: file
            for path, file in files.items()
            if (file and file.entry) != (TreeFile.of(indexed[path]) if path in indexed else None)
        }
        if not files:
            return None
        key = digest(step.key, step.fingerprint, sorted((path, file and file.entry) for path, file in files.items()))
        return self._linked(cached, step, key, lambda: files).overlay

    def _linked(self, cached: _Caches, step: Step, key: str, files: Callable[[], _Files]) -> _Linked:
        def known() -> _Linked | None:
            with self._lock:
                return cached.linked.get(key)

        if linked := known():
            return linked
        with self._linking(step.repo), collector_paused():
            linked = known() or self._link(cached, step, key, files())
            with self._lock:
                cached.linked[key] = linked
        return linked

    def _linking(self, repo: str) -> AbstractContextManager[bool]:
        """Held while linking, so that reads which come together do it once."""
        with self._lock:
            return self._locks.setdefault(repo, threading.Lock())

    def _link(self, cached: _Caches, step: Step, key: str, files: _Files) -> _Linked:
        """Goes on from the most similar tree that is cached, so that one more edit costs only what it affects."""
        base = self._base(cached, step)
        entries = {path: file and file.entry for path, file in files.items()}

        def distance(other: _Linked) -> int:
            theirs = {path: file and file.entry for path, file in other.files.items()}
            return len({path for path, _ in entries.items() ^ theirs.items()})

        with self._lock:
            nearest = min(
                (each for each in cached.linked.values() if each.overlay.step == step), key=distance, default=None
            )
        nearest = nearest if nearest and distance(nearest) < len(files) else None
        contents = {
            file.entry.blob: file.content for file in files.values() if file and file.entry.blob and file.content
        }
        workspace = (nearest.workspace if nearest else base).fork(Packs(self._store.blobs, held=contents))
        workspace.move_to(base.tree.changed(entries, reader="", sha=None), while_resolving=lambda _: nullcontext())

        owners = {owner for owner, _ in workspace.bundles.items() ^ base.bundles.items()}
        paths = {owner: workspace.paths.get(owner) or base.paths[owner] for owner in owners}
        before, after = _still_true(nearest, workspace, paths) if nearest else ({}, {})
        unread = [owner for owner, path in paths.items() if owner in base.bundles and path not in before]
        before |= {paths[owner]: each for owner, each in self._store.versions.bundles(unread, step.number).items()}
        for file in workspace.read(
            path for owner, path in paths.items() if owner in workspace.bundles and path not in after
        ):
            after[file.path] = file_bundle(
                step.repo, file, bundle_hash=workspace.bundles[file_id(step.repo, file.path)]
            )
        workspace.release()
        packs = {blob: Pack.decode(each.pack) for blob, each in contents.items()}
        overlay = Overlay(step, key, frozenset(files), before, after, packs, ())
        if overlay.added_ids and overlay.removed_ids:
            overlay = Overlay(step, key, overlay.paths, before, after, packs, self._moves(overlay, base, entries))
        return _Linked(overlay, files, workspace)

    def _base(self, cached: _Caches, step: Step) -> Workspace:
        """A workspace at the Step, from that of another Step, or else from the one that `index` saved."""
        with self._lock:
            if base := cached.bases.get(step.key):
                return base
            other = next((each for each in cached.bases.values() if each.repo == step.repo), None)
        base = (
            other.fork(self._packs)
            if other
            else Workspace(self._store, self._packs, step.repo, parses=self._parses(step.repo))
        )
        files = {path: TreeFile.of(each) for path, each in self._snapshots.at(step.timeline, step.number).files.items()}
        differing = {path: files.get(path) for path, _ in files.items() ^ base.tree.files.items()}
        base.move_to(base.tree.changed(differing, reader="", sha=None), while_resolving=lambda _: nullcontext())
        base.release()
        with self._lock:
            cached.bases[step.key] = base
        return base

    def _moves(
        self, overlay: Overlay, base: Workspace, entries: Mapping[str, TreeFile | None]
    ) -> list[tuple[str, str]]:
        keys = {path: file.blob for path in entries if (file := base.tree.files.get(path)) and file.blob}
        stored = self._snapshots.blobs(keys.values())
        before = {path: stored[key] for path, key in keys.items()}
        after = {path: overlay.blobs[file.blob] for path, file in entries.items() if file and file.blob}
        repo = overlay.step.repo
        return [
            (
                code_identity(repo, each.old_path, each.old_qualname).id,
                code_identity(repo, each.new_path, each.new_qualname).id,
            )
            for each in find_moves(before, after, ())
        ]


def _still_true(
    other: _Linked, workspace: Workspace, paths: Mapping[str, str]
) -> tuple[dict[str, Bundle], dict[str, Bundle]]:
    """Those facts of another overlay, before and after, that hold for these files. `paths` has them by id."""
    before, after = other.overlay.before, other.overlay.after
    same = (path for owner, path in paths.items() if other.workspace.bundles.get(owner) == workspace.bundles.get(owner))
    return {each: before[each] for each in paths.values() if each in before}, {x: after[x] for x in same if x in after}


def _files_of(overlay: Overlay) -> _Files:
    """What an overlay was made from."""
    files: dict[str, _File | None] = dict.fromkeys(overlay.paths)
    for path in overlay.paths & overlay.after.keys():
        content = _file_content(overlay.after[path])
        key = content.get("blob")
        files[path] = (
            _File(TreeFile(key), Received.of(overlay.packs[key])) if key else _File(TreeFile(None, content["skip"]))
        )
    return files


def _file_content(bundle: Bundle) -> Content:
    return next(each for each in bundle.versions.values() if each["kind"] == "file")


def _size(file: _File) -> int:
    return min(file.content.size if file.content else 1, _BYTES_KEPT)
