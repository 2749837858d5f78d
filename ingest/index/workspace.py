"""One repo's resolved tree, kept between Steps and on disk, so that an update costs only its change."""

import logging
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from copy import copy
from hashlib import blake2b
from typing import NamedTuple

import zstandard
from msgspec import msgpack

from graph.collector import collector_paused
from graph.folders import home_folder, home_path, write_private
from graph.model.ids import file_id
from graph.model.sources import Pack
from graph.store.steps import Step
from graph.store.store import Store
from graph.text.hashing import digest
from ingest.code.languages import language_of
from ingest.code.model import FileParse
from ingest.code.resolver import FileLinks, Resolver, ResolverState
from ingest.index.code_facts import ReadFile, TreeFile
from ingest.index.uploads import Packs
from ingest.versions import FACTS, extractor_of

_log = logging.getLogger(__name__)
# Takes the new parses, by path, and gives a context that lasts for as long as they are being resolved.
_WhileResolving = Callable[[Mapping[str, FileParse]], AbstractContextManager[None]]
_FOLDER = "workspaces"
# A workspace is saved again when this share of its files has been linked anew.
_UNSAVED_SHARE = 0.005
# After this many parses were fetched one by one, all the others are fetched together.
_MOST_SINGLE_LOADS = 300
# An update needs few of a large tree's parses, which take more memory than all that is searched.
_MOST_PARSES_KEPT = 1500


class Tree(NamedTuple):
    files: dict[str, TreeFile]
    checksum: int  # of `files`, in any order
    reader: str = ""
    sha: str | None = None  # git's, if the tree may be the base of another

    def changed(self, files: Mapping[str, TreeFile | None], *, reader: str, sha: str | None) -> "Tree":
        """A copy with these files replaced. A value of None removes the path."""
        result, checksum = dict(self.files), self.checksum
        for path, file in files.items():
            for each in filter(None, (result.pop(path, None), file)):
                checksum ^= int(digest(path, *each)[:15], 16)
            if file:
                result[path] = file
        return Tree(result, checksum, reader, sha)


EMPTY_TREE = Tree({}, 0)


class _Saved(NamedTuple):
    """A workspace on disk, without any file's text.

    It is valid only while the store has its Step and erased nothing.
    """

    commit: str
    fingerprint: str
    tree: Tree
    bundles: dict[str, str]
    resolver: ResolverState


class Workspace:
    def __init__(self, store: Store, packs: Packs, repo: str, *, parses: Mapping[str, FileParse] | None = None) -> None:
        """`parses` are at hand by their blob keys, and need not be fetched."""
        self._store, self.packs, self.repo = store, packs, repo
        self._file = f"{digest(repo)}.{store.ledger.erasures()}"
        saved = self._load()
        self.tree = saved.tree if saved else EMPTY_TREE
        # By the id of each file, a hash of all that its facts are made from.
        self.bundles = saved.bundles if saved else {}
        # The `bundle` hashes that the store holds, and the Step that they are true of.
        self.stored: tuple[int, dict[str, str]] | None = None
        self.paths = {file_id(repo, path): path for path in self.tree.files}
        self.resolver = Resolver(saved and saved.resolver, _SavedParses(packs, self.tree, parses or {}).__getitem__)
        self._links: dict[str, FileLinks] = {}
        self._unsaved = 0
        self._step: Step | None = None  # the last that was published from it

    def fork(self, packs: Packs) -> "Workspace":
        """A copy that can move to another tree. This one must not move afterwards."""
        fork = copy(self)
        fork.packs, fork.bundles, fork.paths = packs, dict(self.bundles), dict(self.paths)
        fork.resolver = self.resolver.fork()
        return fork

    def move_to(self, tree: Tree, *, while_resolving: _WhileResolving) -> None:
        """Resolves the files that differ in `tree`. Call `settle` once that tree is published."""
        differing = {path for path, _ in self.tree.files.items() ^ tree.files.items()}
        self.tree, present = tree, differing & tree.files.keys()
        for path in differing - present:
            del self.bundles[owner := file_id(self.repo, path)], self.paths[owner]
        keys = {path: key for path in present if (key := tree.files[path].blob) and language_of(path)}
        by_key = self.packs.parses(keys.values())
        parses = {path: parse for path, key in keys.items() if (parse := by_key[key])}
        with while_resolving(parses):
            self._links = self.resolver.update({**dict.fromkeys(differing), **parses})
            for path in present | self._links.keys():
                self.paths[owner := file_id(self.repo, path)] = path
                self.bundles[owner] = _bundle_hash(tree.files[path], self._links.get(path))
        self._unsaved += len(differing | self._links.keys())

    def read(self, paths: Iterable[str]) -> Iterable[ReadFile]:
        entries = {path: self.tree.files[path] for path in paths}
        packs = dict(self.packs.get(entry.blob for entry in entries.values() if entry.blob))
        for path, entry in entries.items():
            parse = self.resolver.parse_of(path)
            links = (self._links.pop(path, None) or self.resolver.link(path)) if parse else None
            yield ReadFile(path, entry, packs[entry.blob] if entry.blob else Pack(), parse, links)

    def loaded_parses(self) -> dict[str, FileParse]:
        """By blob key."""
        return {key: each for path, each in self.resolver.loaded().items() if (key := self.tree.files[path].blob)}

    def release(self) -> None:
        """Frees what resolving needed."""
        self._links = {}
        self.resolver.release()

    def settle(self, step: Step) -> None:
        """Frees what resolving needed, and saves the workspace if enough has changed. Call it after publishing."""
        self.release()
        self._step = step
        if self._unsaved > _UNSAVED_SHARE * len(self.tree.files):
            self.save()
        if len(self.resolver.loaded()) > _MOST_PARSES_KEPT:
            self.resolver = Resolver(self.resolver.state(), _SavedParses(self.packs, self.tree, {}).__getitem__)

    def save(self) -> None:
        """Unless nothing has changed since the last time."""
        if not (self._unsaved and self._step):
            return
        self._unsaved = 0
        saved = _Saved(self._step.commit, self._step.fingerprint, self.tree, self.bundles, self.resolver.state())
        data = zstandard.ZstdCompressor(1, write_checksum=True).compress(msgpack.encode(saved))
        try:
            (folder := home_folder() / _FOLDER).mkdir(exist_ok=True)
            write_private(folder / self._file, data)
        except OSError as error:
            _log.warning("the first update after a restart will resolve the whole tree: %s", error)

    def blobs_at(self, timeline: str, position: int) -> dict[str, str]:
        """The blob key of each file that has one at a published position."""
        if self.stored and self.stored[0] == position:
            return {path: file.blob for path, file in self.tree.files.items() if file.blob}
        return self._store.blobs.tree_at(timeline, position)

    def _load(self) -> _Saved | None:
        try:
            with collector_paused(lasting=True):
                data = zstandard.decompress((home_path() / _FOLDER / self._file).read_bytes())
                saved = msgpack.decode(data, type=_Saved)
        except (OSError, ValueError, zstandard.ZstdError):
            return None
        steps = self._store.steps.of_commit([self.repo], saved.commit)
        made = saved.fingerprint, extractor_of(saved.tree.reader)
        return saved if any((each.fingerprint, each.extractor) == made for each in steps) else None


def delete_saved(store: Store) -> None:
    """Deletes the workspaces that were saved before the store's latest erasure."""
    suffix = f".{store.ledger.erasures()}"
    for file in (home_path() / _FOLDER).glob("*"):
        if file.suffix != suffix:
            with suppress(OSError):
                file.unlink()


class _SavedParses:
    """The parses of a saved tree, fetched as a resolver or its forks ask for them."""

    def __init__(self, packs: Packs, tree: Tree, known: Mapping[str, FileParse]) -> None:
        self._packs = packs
        self._keys = {path: file.blob for path, file in tree.files.items() if file.blob}
        self._fetched: dict[str, FileParse | None] = dict(known)
        self._loads = 0

    def __getitem__(self, path: str) -> FileParse:
        if (key := self._keys[path]) not in self._fetched:
            self._loads += 1
            others = self._keys.items() if self._loads > _MOST_SINGLE_LOADS else ()
            self._fetched |= self._packs.parses(
                [key, *(each for other, each in others if language_of(other) and each not in self._fetched)]
            )
        parse = self._fetched[key]
        assert parse
        return parse


def _bundle_hash(file: TreeFile, links: FileLinks | None) -> str:
    resolved = links and (
        links.links,
        sorted(links.tests),
        sorted(links.unresolved.items()),
        [each and each.model_dump_json() for each in (links.ports, links.surface)],
    )
    return blake2b(msgpack.encode((FACTS, file, resolved)), digest_size=10).hexdigest()
