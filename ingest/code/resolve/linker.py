"""Turns the references of one file into links."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from graph.wire.ports import Ports, Surface
from ingest.code import chains
from ingest.code.chains import Chain
from ingest.code.resolve.evaluator import Evaluator
from ingest.code.resolve.facts import TooDeep
from ingest.code.resolve.guesses import Guesses
from ingest.code.resolve.overrides import Overrides
from ingest.code.resolve.values import ANYTHING, NOTHING, UNKNOWN, Kind, Values
from ingest.code.testing import cases_in

_NAMED = (Kind.FUNCTION, Kind.CLASS, Kind.FIELD)
_CALLED = (Kind.FUNCTION, Kind.CLASS, Kind.OWN_CLASS)


class Link(NamedTuple):
    type: str  # IMPORTS, CALLS, EXTENDS, OVERRIDES or USES
    source: str  # a qualified name in this file, or '' for the file itself
    target_path: str
    target: str  # a qualified name, or '' for the file
    confidence: str  # certain or possible


class FileLinks(NamedTuple):
    links: tuple[Link, ...]
    tests: frozenset[str]
    unresolved: Mapping[str, int]  # by source: call sites that are neither resolved nor known to be external
    outward: tuple[tuple[str, str, str], ...] = ()  # type, source, and the route into another package
    ports: Ports | None = None
    surface: Surface | None = None


class _Reach(NamedTuple):
    type: str
    path: str
    name: str
    is_certain: bool


class Linker:
    def __init__(self, evaluator: Evaluator, overrides: Overrides, guesses: Guesses, path: str) -> None:
        self._overrides = overrides
        self._guesses = guesses
        self._evaluator = evaluator
        self._facts = evaluator.facts
        self._path = path
        self._parse = evaluator.facts.parses[path]
        self._modules = evaluator.modules(path)
        self._outward: set[tuple[str, str, str]] = set()
        self._found: dict[tuple[str, str, str, str], bool] = {}
        self._named: dict[tuple[Values, bool, bool], tuple[list[_Reach], bool]] = {}
        self._walked: dict[Chain, tuple[list[_Reach], int]] = {}

    def link(self) -> FileLinks:
        tests = cases_in(self._path, self._parse)
        self._link_imports()
        self._link_bases()
        unresolved = self._link_references()
        self._link_overrides()
        self._link_prototypes()
        self._link_used_files()
        links = (
            Link(*key, "certain" if is_certain else "possible")
            for key, is_certain in sorted(self._found.items())
            if key[0] != "USES" or ("EXTENDS", *key[1:]) not in self._found
        )
        return FileLinks(tuple(links), tests, unresolved, tuple(sorted(self._outward)))

    def _add(self, source: str, reaches: list[_Reach]) -> None:
        for kind, path, name, is_certain in reaches:
            is_itself = name == source and path == self._path
            if not path:
                self._outward.add((kind, source, name))
            elif not is_itself or (kind == "CALLS" and is_certain):  # only recursion links a symbol to itself
                key = (kind, source, path, name)
                self._found[key] = is_certain or self._found.get(key, False)

    def _link_imports(self) -> None:
        for chain in self._parse.imports:
            try:
                modules = self._modules.imported(self._path, chain)
            except TooDeep:
                continue
            files = [module.path for module in modules if module.kind == Kind.MODULE]
            self._add("", [_Reach("IMPORTS", path, "", len(modules) == 1) for path in files])
            self._add("", self._routes("IMPORTS", modules))

    def _link_used_files(self) -> None:
        for (_, _, path, name), is_certain in list(self._found.items()) if self._modules.imports_by_use else ():
            if is_certain and "." not in name:
                self._add("", [_Reach("IMPORTS", path, "", True)])

    def _link_prototypes(self) -> None:
        for symbol in (each for each in self._parse.symbols if self._modules.is_typed and each.kind == "function"):
            with suppress(TooDeep):
                announced = self._modules.prototypes(self._path, symbol)
                self._add(symbol.qualname, [_Reach("USES", *each, True) for each in announced])

    def _link_overrides(self) -> None:
        for source, base, is_certain in self._overrides.of_file(self._path, self._parse):
            if self._facts.kind(base.path, base.name) == "function":
                self._add(source, [_Reach("OVERRIDES", base.path, base.name, is_certain)])

    def _link_bases(self) -> None:
        for symbol in self._parse.symbols:
            if symbol.kind == "class":
                try:
                    bases = self._evaluator.classes.bases(self._path, symbol.qualname)
                except TooDeep:
                    continue
                for values in bases:
                    self._add(symbol.qualname, self._reaches("EXTENDS", values, (Kind.CLASS, Kind.FUNCTION)))

    def _link_references(self) -> dict[str, int]:
        unresolved: Counter[str] = Counter()
        for source, counts in self._parse.references.items():
            for chain, count in counts.items():
                if chain not in self._walked:
                    self._walked[chain] = self._walk(chain)
                reaches, misses = self._walked[chain]
                if reaches:
                    self._add(source, reaches)
                if misses:
                    unresolved[source] += misses * count
        return dict(unresolved)

    def _walk(self, chain: Chain) -> tuple[list[_Reach], int]:
        """What each part of a chain names or calls, and how many of its calls stay unresolved."""
        parts = chain.split(chains.SEPARATOR)
        reaches: list[_Reach] = []
        misses, last = 0, len(parts) - 1
        values = NOTHING
        for position, part in enumerate(parts):
            is_called = position < last and parts[position + 1] == chains.CALL
            is_name = position == 0 or part[:1] == chains.MEMBER
            if not is_name and position == last:
                break
            try:
                values = self._evaluator.step(values, part) if position else self._evaluator.head(self._path, part)
            except TooDeep:
                values = ANYTHING
            if is_name or is_called:
                key = values, is_name, is_called
                found, is_missed = self._named.get(key) or self._named.setdefault(key, self._name(*key))
                reaches += found
                misses += is_missed
                if position and is_name and is_called:
                    reaches += self._guessed(part[1:], values)
        return reaches, misses

    def _name(self, values: Values, is_name: bool, is_called: bool) -> tuple[list[_Reach], bool]:
        """What one part of a chain reaches, and whether it is a call that stays unresolved."""
        used = self._reaches("USES", values, (Kind.FIELD,) if is_called else _NAMED) if is_name else []
        callees = self._callees(values) if is_called else NOTHING
        return used + self._reaches("CALLS", callees, _CALLED), UNKNOWN in callees

    def _guessed(self, name: str, values: Values) -> list[_Reach]:
        if UNKNOWN in values:
            found = self._guesses.methods(self._path, name)
        else:
            found = [] if any(each.path for each in values) else self._guesses.extensions(self._path, name)
        return [_Reach("CALLS", *each, False) for each in found]

    def _routes(self, link_type: str, values: Values) -> list[_Reach]:
        """A reach without a path leads out of the repo."""
        value = next(iter(values)) if len(values) == 1 else UNKNOWN
        is_foreign = value.key and value.kind in (Kind.EXTERNAL, Kind.INHERITED)
        return [_Reach(link_type, "", value.key, True)] if is_foreign else []

    def _callees(self, values: Values) -> Values:
        try:
            return values if values is ANYTHING else self._facts.ask(self._evaluator.callees, values)
        except TooDeep:
            return ANYTHING

    def _reaches(self, link_type: str, values: Values, kinds: tuple[Kind, ...]) -> list[_Reach]:
        if not values:
            return []
        if kinds != (Kind.FIELD,) and (routes := self._routes(link_type, values)):
            return routes
        targets = {(value.path, value.name) if value.kind in kinds else None for value in values}
        present = (target for target in targets if target and self._is_target(link_type, *target))
        return [_Reach(link_type, *target, len(targets) == 1) for target in present]

    def _is_target(self, link_type: str, path: str, name: str) -> bool:
        kind = self._facts.kind(path, name)
        return kind is not None and (link_type == "USES" or kind != "field")
