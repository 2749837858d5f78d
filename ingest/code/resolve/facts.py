"""The parses of a tree, behind an interface that records every read, so that an update knows whom it affects."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Set
from typing import Any, TypeAlias, TypeVar, TypeVarTuple
from zlib import crc32

import numpy as np

from ingest.code.chains import Chain
from ingest.code.model import FileParse

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
Entry: TypeAlias = tuple[tuple[str, ...], tuple[str, str]]  # an index key, and the path and name filed under it
Index: TypeAlias = dict[tuple[str, ...], set[tuple[str, str]]]

MAX_DEPTH = 40
# An answer that rests on more reads than this passes them on as one group.
_MOST_LOOSE_READS = 48
_EMPTY = FileParse()


class TooDeep(Exception):
    """A look-up depends on itself, or on more than MAX_DEPTH nested look-ups."""


class _Lazy(dict[str, T]):
    def __init__(self, load: Callable[[str], T]) -> None:
        self._load = load

    def __missing__(self, path: str) -> T:
        value = self[path] = self._load(path)
        return value


class Facts:
    """Looks up parses and index entries, and records each look-up in `reads`.

    A read is kept as a checksum, which is small and the same in every process. A collision only relinks a file
    needlessly.
    """

    def __init__(self, load: Callable[[str], FileParse]) -> None:
        """`load` gives the parse of a file that is in `paths` but never went through `replace`."""
        self.paths: set[str] = set()
        self.parses = _Lazy(load)
        self._origin: Facts | None = None  # of a fork, the first in its line
        self.index: Index = {}
        # A group is a packed set of reads that other sets refer to as one read. It comes after the groups in it.
        self.groups: dict[bytes, int] = {}
        self.reads: set[int] = set()
        self._kinds = _Lazy(lambda path: _kinds_of(self.parses[path]))
        self._binders: defaultdict[str, set[str]] = defaultdict(set)
        self._in_binders: set[str] = set()
        self._answers: dict[Hashable, tuple[Any, Collection[int], int]] = {}
        self._open: set[Hashable] = set()
        self._height = 0

    def share(self, other: "Facts") -> None:
        """Takes over the parses of facts that no longer change. The sets of the index are theirs too, until changed."""
        self._origin = other._origin or other
        self.parses = _Lazy(self._origin.parses.__getitem__)
        self.parses.update(other.parses)

    def exists(self, path: str) -> bool:
        self.reads.add(_read("exists", path))
        return path in self.paths

    def binding(self, path: str, key: str) -> tuple[Chain, ...] | None:
        self.reads.add(_read(path, key))
        return self.parses[path].bindings.get(key)

    def kind(self, path: str, qualname: str) -> str | None:
        self.reads.add(_read(path, qualname))
        return self._kinds[path].get(qualname)

    def settings(self, path: str) -> Mapping[str, tuple[str, ...]]:
        self.reads.add(_read("header", path))
        return self.parses[path].settings if path in self.paths else {}

    def whole(self, path: str) -> FileParse:
        """The file's whole parse. A caller that reads it is relinked at any change to the file."""
        self.reads.add(_read("whole", path))
        return self.parses[path]

    def imports(self, path: str) -> tuple[Chain, ...]:
        self.reads.add(_read("header", path))
        return self.parses[path].imports

    def filed_under(self, *key: str) -> Set[tuple[str, str]]:
        """The paths and names that are indexed under this key."""
        self.reads.add(_read("index", "\0".join(key)))
        return self.index.get(key, frozenset())

    def is_filed(self, *key: str) -> bool:
        """Whether anything is indexed under this key. Unlike `filed_under`, a further entry there relinks nobody."""
        self.reads.add(_read("filed", "\0".join(key)))
        return key in self.index

    def binders(self, paths: frozenset[str], key: str) -> frozenset[str]:
        """Those of `paths` that bind the key. It counts as one read, however many paths there are."""
        self.reads.add(_read("binders", key))
        self.ask(self._list_bindings, paths)
        return paths.intersection(self._binders[key])

    def _list_bindings(self, paths: frozenset[str]) -> None:
        for path in paths - self._in_binders:
            for key in self.parses[path].bindings:
                self._binders[key].add(path)
        self._in_binders |= paths

    def replace(self, path: str, parse: FileParse | None) -> set[int]:
        """Returns the reads whose answer is now different."""
        old, new = self.parses[path] if path in self.paths else _EMPTY, parse or _EMPTY
        changed = set() if old == new else {_read("whole", path)}
        if old.imports != new.imports or list(old.settings.items()) != list(new.settings.items()):
            changed.add(_read("header", path))
        if (path in self.paths) != (parse is not None):
            changed.add(_read("exists", path))  # whoever read a file's contents has also asked this
        else:
            changed.update(_read(path, key) for key, _ in old.bindings.items() ^ new.bindings.items())
            changed.update(_read(path, key) for key, _ in _kinds_of(old).items() ^ _kinds_of(new).items())
            changed.update(_read("binders", key) for key in old.bindings.keys() ^ new.bindings.keys())
        self._kinds.pop(path, None)
        if parse is None:
            self.paths.discard(path)
            self.parses.pop(path, None)
        else:
            self.paths.add(path)
            self.parses[path] = parse
        return changed

    def refile(self, old: Iterable[Entry], new: Iterable[Entry]) -> set[int]:
        """Replaces a file's index entries, and returns the reads whose answer is now different."""
        before, after = set(old), set(new)
        was_filed = {key: key in self.index for key, _ in before ^ after}
        if self._origin:
            self.index.update({key: set(self.index[key]) for key, was in was_filed.items() if was})
        for key, item in before - after:
            self.index[key].discard(item)
            if not self.index[key]:
                del self.index[key]
        for key, item in after - before:
            self.index.setdefault(key, set()).add(item)
        changed = {_read("index", "\0".join(key)) for key in was_filed}
        flipped = (key for key, was in was_filed.items() if was != (key in self.index))
        return changed | {_read("filed", "\0".join(key)) for key in flipped}

    def drop_groups(self, changed: set[int]) -> None:
        """Drops the groups that hold a changed read, and adds them to `changed`."""
        groups, new = list(self.groups), changed
        holding = ReadSets(groups).holding
        while new := {self.groups.pop(groups[each]) for each in holding(new) if groups[each] in self.groups}:
            changed |= new

    def keep_groups(self, read: set[int]) -> None:
        """Drops the groups that are not among these reads, at any depth."""
        for members, group in reversed(list(self.groups.items())):
            if group in read:
                read.update(unpacked(members))
            else:
                del self.groups[members]

    def forget_answers(self) -> None:
        """Clears the memoised answers. Call it before any parse is replaced."""
        self._answers.clear()
        self._binders.clear()
        self._in_binders.clear()

    def ask(self, question: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """Memoises an answer with the reads behind it.

        Whether TooDeep is raised must not depend on what happens to be memoised, or links would depend on the order of
        files. So a failure is never stored, and a stored answer counts with the depth that it took.
        """
        key, asked = (question, arguments), self._open
        if (entry := self._answers.get(key)) is None:
            if key in asked or len(asked) >= MAX_DEPTH:
                raise TooDeep
            outer_reads, outer_height = self.reads, self._height
            reads = self.reads = set()
            self._height = 0
            asked.add(key)
            try:
                found = question(*arguments)
                kept = tuple(reads) if len(reads) <= _MOST_LOOSE_READS else (self._group(reads),)
                entry = self._answers[key] = found, kept, self._height + 1
            except TooDeep:
                outer_reads.update(reads)
                raise
            finally:
                asked.discard(key)
                self.reads, self._height = outer_reads, outer_height
        answer: T = entry[0]
        self.reads.update(entry[1])
        if entry[2] + len(asked) > MAX_DEPTH:
            raise TooDeep
        if entry[2] > self._height:
            self._height = entry[2]
        return answer

    def _group(self, reads: set[int]) -> int:
        members = packed(sorted(reads))
        return self.groups.setdefault(members, crc32(members))


class ReadSets:
    """Packed sets of reads, to be searched together. A large tree has millions of reads."""

    def __init__(self, sets: Collection[bytes]) -> None:
        self._reads = np.frombuffer(b"".join(sets), np.uintc)
        self._low_bits = self._reads.astype(np.uint16)
        self._ends = np.cumsum(np.fromiter(map(len, sets), np.intp, len(sets)) // self._reads.itemsize)

    def holding(self, reads: Collection[int]) -> list[int]:
        """The places of the sets that have one of these reads."""
        wanted, sieve = np.fromiter(reads, np.uintc, len(reads)), np.zeros(1 << 16, bool)
        sieve[wanted.astype(np.uint16)] = True
        likely = np.flatnonzero(sieve[self._low_bits])
        found = likely[np.isin(self._reads[likely], wanted)]
        places: list[int] = np.unique(self._ends.searchsorted(found, "right")).tolist()
        return places


def packed(reads: Iterable[int]) -> bytes:
    return array("I", reads).tobytes()


def unpacked(reads: bytes) -> Iterable[int]:
    return memoryview(reads).cast("I")


def _read(place: str, key: str) -> int:
    return crc32(f"{place}\0{key}".encode())


def _kinds_of(parse: FileParse) -> dict[str, str]:
    return {symbol.qualname: symbol.kind for symbol in parse.symbols}
