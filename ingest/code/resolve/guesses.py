"""The methods that a call may reach when its receiver is unknown."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from operator import itemgetter

from ingest.code import chains
from ingest.code.languages import family_of, is_source, is_test_path
from ingest.code.model import FileParse
from ingest.code.resolve.evaluator import Evaluator
from ingest.code.resolve.facts import Entry, TooDeep
from ingest.code.resolve.values import Kind

MAX_GUESSES = 3


def method_entries(path: str, parse: FileParse) -> Iterator[Entry]:
    """Methods by name. Those of a test file are guessed only within that file."""
    if is_source(path):
        audience = path if is_test_path(path) else family_of(path)
        for symbol in parse.symbols:
            bound = parse.bindings.get(symbol.qualname) if symbol.kind == "function" else None
            if bound is not None and symbol.name != symbol.qualname and chains.PROTOTYPE not in bound:
                yield ("method", audience, symbol.name), (path, symbol.qualname)


class Guesses:
    def __init__(self, evaluator: Evaluator) -> None:
        self._facts = evaluator.facts
        self._modules = evaluator.modules

    def methods(self, path: str, marked: str) -> list[tuple[str, str]]:
        name = chains.plain_name(marked)
        if name in self._modules(path).builtin_methods or name.startswith(("__", "#")):
            return []
        shared = self._facts.ask(self._shared, family_of(path), name)
        own = self._facts.filed_under("method", path, name)
        if len(shared) + len(own) <= MAX_GUESSES:
            return [*shared, *own]
        by_file = self._facts.ask(self._by_file, family_of(path), name)
        found = [*own, *(each for near in self._facts.ask(self._imported, path) for each in by_file.get(near, ()))]
        return found if len(found) <= MAX_GUESSES else []

    def extensions(self, path: str, marked: str) -> list[tuple[str, str]]:
        """C#'s, which a call on another package's value may reach."""
        found = self._facts.filed_under("extension", chains.plain_name(marked)) if family_of(path) == "csharp" else ()
        return list(found) if len(found) <= MAX_GUESSES else []

    def _shared(self, family: str, name: str) -> tuple[tuple[str, str], ...]:
        found = sorted(self._facts.filed_under("method", family, name))
        if MAX_GUESSES < len(found) <= 4 * MAX_GUESSES:
            # What a function defines for its own use is less likely to be met elsewhere.
            found = [each for each in found if self._facts.kind(each[0], each[1].partition(".")[0]) != "function"]
        return tuple(found)

    def _by_file(self, family: str, name: str) -> dict[str, list[tuple[str, str]]]:
        return {path: list(each) for path, each in groupby(self._facts.ask(self._shared, family, name), itemgetter(0))}

    def _imported(self, path: str) -> frozenset[str]:
        """The file itself, and those that it imports."""
        found = {path}
        for chain in self._facts.imports(path):
            with suppress(TooDeep):
                modules = self._modules(path).imported(path, chain)
                found.update(each.path for each in modules if each.kind in (Kind.MODULE, Kind.CLASS))
        return frozenset(found)
