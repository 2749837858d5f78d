"""Detects the files and symbols that were renamed or moved between two trees."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

from graph.store.blobs import Blob
from graph.store.commits import Move

_TOKEN = re.compile(r"\w+|[^\w\s]")
_SIMILAR_FILES = 0.5
_SIMILAR_SYMBOLS = 0.7
# `def close(self): pass` is the same everywhere, and proves nothing.
_FEWEST_TOKENS = 10
_MOST_COMPARISONS = 40_000


class _Place(NamedTuple):
    path: str
    qualname: str = ""

    @property
    def name(self) -> str:
        return self.qualname.rpartition(".")[2]

    @property
    def parent(self) -> "_Place":
        return _Place(self.path, self.qualname.rpartition(".")[0])


class _Pairing:
    """Matches what vanished with what appeared. A pair is made only where there is exactly one candidate."""

    def __init__(self, gone: Mapping[_Place, list[str]], new: Mapping[_Place, list[str]]) -> None:
        self.gone = dict(gone)
        self.new = dict(new)
        self.pairs: dict[_Place, tuple[_Place, str]] = {}

    def join(self, old: _Place, new: _Place, confidence: str) -> None:
        if old in self.gone and new in self.new:
            del self.gone[old], self.new[new]
            self.pairs[old] = (new, confidence)

    def join_equal(self, key: Callable[[_Place, list[str]], Hashable]) -> None:
        for olds, news in self._groups(key):
            if len(olds) == len(news) == 1:
                self.join(olds[0], news[0], "certain")

    def join_similar(self, key: Callable[[_Place, list[str]], Hashable], threshold: float) -> None:
        for olds, news in self._groups(key):
            if len(olds) * len(news) > _MOST_COMPARISONS:
                continue
            before = {place: Counter(self.gone[place]) for place in olds}
            after = {place: Counter(self.new[place]) for place in news}
            close = [(old, new) for old in olds for new in news if _overlap(before[old], after[new]) >= threshold]
            uses = Counter(place for pair in close for place in pair)
            for old, new in close:
                if uses[old] == uses[new] == 1:
                    self.join(old, new, "possible")

    def _groups(self, key: Callable[[_Place, list[str]], Hashable]) -> list[tuple[list[_Place], list[_Place]]]:
        groups: defaultdict[Hashable, tuple[list[_Place], list[_Place]]] = defaultdict(lambda: ([], []))
        for side, places in enumerate((self.gone, self.new)):
            for place, pieces in places.items():
                if (value := key(place, pieces)) is not None:
                    groups[value][side].append(place)
        return list(groups.values())


def find_moves(before: Mapping[str, Blob], after: Mapping[str, Blob], renames: Iterable[tuple[str, str]]) -> list[Move]:
    """`before` and `after` hold the files that differ, by path. `renames` are those that git reported in between."""
    files = _Pairing(_lines(before, without=after), _lines(after, without=before))
    for old, new in renames:
        files.join(_Place(old), _Place(new), "certain")
    files.join_equal(lambda _, lines: tuple(lines) or None)
    files.join_similar(lambda place, lines: posixpath.splitext(place.path)[1] if lines else None, _SIMILAR_FILES)

    symbols = _Pairing(_tokens(before, without=after), _tokens(after, without=before))
    _follow_parents(symbols, files)
    symbols.join_equal(lambda place, tokens: (place.name, *tokens) if len(tokens) >= _FEWEST_TOKENS else None)
    _follow_parents(symbols, files)
    symbols.join_equal(lambda _, tokens: tuple(tokens) if len(tokens) >= _FEWEST_TOKENS else None)
    _follow_parents(symbols, files)
    for near in (lambda place: place.name, lambda place: place.parent):
        symbols.join_similar(_if_long(near), _SIMILAR_SYMBOLS)
        _follow_parents(symbols, files)
    return sorted(Move(*old, *new, confidence) for old, (new, confidence) in (files.pairs | symbols.pairs).items())


def _if_long(key: Callable[[_Place], Hashable]) -> Callable[[_Place, list[str]], Hashable]:
    return lambda place, tokens: key(place) if len(tokens) >= 2 * _FEWEST_TOKENS else None


def _follow_parents(symbols: _Pairing, files: _Pairing) -> None:
    """What kept its name inside a file or class that moved has moved with it."""
    for old in sorted(symbols.gone):
        if moved := symbols.pairs.get(old.parent):
            symbols.join(old, _Place(moved[0].path, f"{moved[0].qualname}.{old.name}"), moved[1])
        elif moved := files.pairs.get(_Place(old.path)):
            symbols.join(old, _Place(moved[0].path, old.qualname), moved[1])


def _lines(files: Mapping[str, Blob], *, without: Mapping[str, Blob]) -> dict[_Place, list[str]]:
    return {
        _Place(path): [line.strip() for line in blob.lines if line.strip()]
        for path, blob in files.items()
        if path not in without
    }


def _tokens(files: Mapping[str, Blob], *, without: Mapping[str, Blob]) -> dict[_Place, list[str]]:
    """Each symbol's tokens with its own name left blank, so that a rename leaves them equal."""
    return {
        place: ["" if token == place.name else token for token in _TOKEN.findall(blob.text_of(place.qualname))]
        for place, blob in _only_here(files, without)
    }


def _only_here(files: Mapping[str, Blob], other: Mapping[str, Blob]) -> Iterator[tuple[_Place, Blob]]:
    for path, blob in files.items():
        kept = other[path].outline if path in other else {}
        yield from ((_Place(path, qualname), blob) for qualname in blob.outline if qualname not in kept)


def _overlap(one: Counter[str], other: Counter[str]) -> float:
    return (one & other).total() / (one | other).total()
