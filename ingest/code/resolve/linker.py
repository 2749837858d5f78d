"""Turns the references of one file into links, with guesses for unknown receivers and overridden methods."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, TypeAlias

from graph.model.ports import Ports, Surface
from ingest.code import chains
from ingest.code.chains import Chain
from ingest.code.languages import family_of, is_source, is_test_path
from ingest.code.model import FileParse
from ingest.code.resolve.evaluator import Evaluator
from ingest.code.resolve.facts import Entry, TooDeep
from ingest.code.resolve.modules import folders_above
from ingest.code.resolve.values import ANYTHING, NOTHING, UNKNOWN, Kind, Value, Values
from ingest.code.testing import cases_in

MAX_GUESSES = 3

_CONSTRUCTORS = ("__init__", "__new__", "constructor", "__construct")
# Where more of Go's interfaces have the same methods, a type is linked to the first, and the first to the others.
MOST_TWINS = 16
# Each method's name, and the number of its parameters.
_Methods: TypeAlias = frozenset[tuple[str, tuple[str, ...]]]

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


def method_entries(path: str, parse: FileParse) -> Iterator[Entry]:
    """Methods by name. Those of a test file are guessed only within that file."""
    if is_source(path):
        audience = path if is_test_path(path) else family_of(path)
        for symbol in parse.symbols:
            keys = (symbol.qualname, symbol.qualname + chains.SINGLETON) if symbol.kind == "function" else ()
            bound = next((parse.bindings[key] for key in keys if key in parse.bindings), None)
            if bound is not None and symbol.name != symbol.qualname and chains.PROTOTYPE not in bound:
                yield ("method", audience, symbol.name), (path, symbol.qualname)


class Guesses:
    """Guesses the target of a method call on an unknown receiver, where few methods have that name."""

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


class _Twins(NamedTuple):
    """Interfaces that have the same methods."""

    methods: _Methods
    public: list[Value]
    by_folder: dict[str, list[Value]]


class Overrides:
    """Finds the methods that each method overrides or implements."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._facts = evaluator.facts
        self._classes = evaluator.classes

    def of_file(self, path: str, parse: FileParse) -> Iterator[tuple[str, Value, bool]]:
        """Each method, one that it overrides, and whether the code says so."""
        is_declared = family_of(path) != "go"
        marked: dict[str, list[str]] = {}
        for key in parse.bindings:
            if key.endswith(")"):
                marked.setdefault(chains.plain_name(key), []).append(key)
        for symbol in parse.symbols:
            holder = symbol.qualname.removesuffix(f".{symbol.name}")
            if not is_declared and chains.MEMBER + symbol.name in parse.bindings.get(chains.shape_key(holder), ()):
                yield from ((symbol.qualname, each, False) for each in self._other_twins(path, holder, symbol.name))
            is_subtype = chains.bases_key(holder) in parse.bindings or chains.part_key(holder) in parse.bindings
            is_constructor = symbol.name in _CONSTRUCTORS or (symbol.name, family_of(path)) == ("initialize", "ruby")
            if is_subtype and symbol.kind == "function" and not is_constructor:
                owner = Value(Kind.CLASS, path, holder)
                names = [key[len(holder) + 1 :] for key in marked.get(symbol.qualname, [symbol.qualname])]
                try:
                    for name in names:
                        found = self._above(owner, name) if is_declared else self._satisfied(owner, name)
                        yield from ((symbol.qualname, each, is_declared) for each in found)
                except TooDeep:
                    continue

    def _above(self, owner: Value, name: str) -> Iterator[Value]:
        """The nearest overridden method along each line of inheritance."""
        covered: set[Value] = set()
        method = Value(Kind.FUNCTION, owner.path, f"{owner.name}.{chains.plain_name(name)}")
        for base in self._classes.order(owner)[1:]:
            own = self._classes.own(base, name) if base.kind == Kind.CLASS and base not in covered else ()
            if same := [each for each in own if each.path and self._classes.takes_the_same(method, each, name)]:
                covered.update(self._classes.order(base))
                yield from (each for each in same if each.kind in (Kind.FUNCTION, Kind.FIELD))

    def _satisfied(self, owner: Value, name: str) -> Iterator[Value]:
        """The Go interface methods that this one implements. Parameters are counted; their types are not compared."""
        if not self._facts.is_filed("interface", name):
            return
        by_rarest, order = self._facts.ask(self._interfaces, name), self._classes.order(owner)
        is_open = any(each.kind != Kind.CLASS for each in order)
        for rarest in by_rarest if is_open else self._facts.ask(self._method_names, owner):
            for twins in by_rarest.get(rarest, ()):
                seen = twins.public[: None if len(twins.public) <= MOST_TWINS else 1]
                seen += twins.by_folder.get(next(folders_above(owner.path)), ())
                if len(seen) > 0 and self._facts.ask(self._meets, owner, twins.methods, is_open):
                    yield from (Value(Kind.FUNCTION, each.path, f"{each.name}.{name}") for each in seen)

    def _other_twins(self, path: str, interface: str, name: str) -> Iterator[Value]:
        """For the first of over MOST_TWINS identical interfaces, the method in the others.

        Types link only to the first.
        """
        first = Value(Kind.CLASS, path, interface)
        for each in self._facts.ask(self._large_twin_groups, name).get(first, ()):
            yield Value(Kind.FUNCTION, each.path, f"{each.name}.{name}")

    def _large_twin_groups(self, name: str) -> Mapping[Value, Sequence[Value]]:
        lists = (twins.public for each in self._facts.ask(self._interfaces, name).values() for twins in each)
        return {each[0]: each[1:] for each in lists if len(each) > MOST_TWINS}

    def _interfaces(self, name: str) -> Mapping[str, Sequence[_Twins]]:
        """Those that declare a method, by the rarest of their methods: a type that lacks it need not be compared."""
        found: dict[_Methods, _Twins] = {}
        for path, interface in sorted(self._facts.filed_under("interface", name)):
            with suppress(TooDeep):
                methods = self._methods_of(value := Value(Kind.CLASS, path, interface))
                twins = found.setdefault(methods, _Twins(methods, [], {}))
                twins.by_folder.setdefault(next(folders_above(path)), []).append(value)
                if name[:1].isupper() and not is_test_path(path):
                    twins.public.append(value)
        counts = Counter(method for methods in found for method, _ in methods)
        by_rarest = defaultdict(list)
        for methods, twins in found.items():
            by_rarest[min(((counts[each], each) for each, _ in methods), default=(0, name))[1]].append(twins)
        return by_rarest

    def _methods_of(self, interface: Value) -> _Methods:
        parts = (each for each in self._classes.order(interface) if each.kind == Kind.CLASS)
        steps = ((part, step) for part in parts for step in self._shape(part))
        return frozenset((step[1:], self._shape(part._replace(name=part.name + step))) for part, step in steps)

    def _method_names(self, owner: Value) -> list[str]:
        classes = (("go methods", next(folders_above(each.path)), each.name) for each in self._classes.order(owner))
        return sorted({name for key in classes for _, name in self._facts.filed_under(*key)})

    def _meets(self, owner: Value, methods: _Methods, is_open: bool) -> bool:
        for name, wanted in sorted(methods):
            found = self._classes.declared(owner, name)
            if not any(self._shape(each) == wanted for each in found) and (found or not is_open):
                return False
        return True

    def _shape(self, value: Value) -> tuple[str, ...]:
        return (self._facts.binding(value.path, chains.shape_key(value.name)) or ()) if value.path else ()


class _Target(NamedTuple):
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
        self._named: dict[tuple[Values, bool, bool], tuple[list[_Target], bool]] = {}
        self._walked: dict[Chain, tuple[list[_Target], int]] = {}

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

    def _add(self, source: str, reaches: list[_Target]) -> None:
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
            self._add("", [_Target("IMPORTS", path, "", len(modules) == 1) for path in files])
            self._add("", self._routes("IMPORTS", modules))

    def _link_used_files(self) -> None:
        for (_, _, path, name), is_certain in list(self._found.items()) if self._modules.imports_by_use else ():
            if is_certain and self._modules.is_top_level(path, name):
                self._add("", [_Target("IMPORTS", path, "", True)])

    def _link_prototypes(self) -> None:
        for symbol in (each for each in self._parse.symbols if self._modules.is_typed and each.kind == "function"):
            with suppress(TooDeep):
                prototypes = self._modules.prototypes(self._path, symbol)
                self._add(symbol.qualname, [_Target("USES", *each, True) for each in prototypes])

    def _link_overrides(self) -> None:
        for source, base, is_certain in self._overrides.of_file(self._path, self._parse):
            if self._facts.kind(base.path, base.name) == "function":
                self._add(source, [_Target("OVERRIDES", base.path, base.name, is_certain)])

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

    def _walk(self, chain: Chain) -> tuple[list[_Target], int]:
        """What each part of a chain names or calls, and how many of its calls stay unresolved."""
        parts = chain.split(chains.SEPARATOR)
        reaches: list[_Target] = []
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
                elif part.endswith(chains.READ) and not any(each.path for each in values):
                    reaches += self._extensions("USES", part[1:], values)
                elif is_called and UNKNOWN in values and self._modules.has_implicit_receivers and "|" in part:
                    reaches += self._guessed(part.partition("|")[2], values)
        return reaches, misses

    def _name(self, values: Values, is_name: bool, is_called: bool) -> tuple[list[_Target], bool]:
        """What one part of a chain reaches, and whether it is a call that stays unresolved."""
        used = self._reaches("USES", values, (Kind.FIELD,) if is_called else _NAMED) if is_name else []
        callees = self._callees(values) if is_called else NOTHING
        if is_called and used and all(map(self._holds_function, values)):
            used, callees = [each._replace(type="CALLS") for each in used], callees - ANYTHING
        return used + self._reaches("CALLS", callees, _CALLED), UNKNOWN in callees

    def _holds_function(self, value: Value) -> bool:
        is_own = value.kind == Kind.FIELD and value.key == value.name
        return is_own and self._facts.binding(value.path, chains.code_key(value.name)) is not None

    def _guessed(self, name: str, values: Values) -> list[_Target]:
        results = (each for each in values if each.kind == Kind.EXTERNAL and (chains.CALL in each.key or not each.key))
        is_unknown = UNKNOWN in values or (self._modules.has_magic_results and any(results))
        methods = self._guesses.methods(self._path, name) if is_unknown else []
        found = [_Target("CALLS", *each, False) for each in methods]
        return found if any(each.path for each in values) else found + self._extensions("CALLS", name, values)

    def _extensions(self, link_type: str, name: str, values: Values) -> list[_Target]:
        try:
            found, is_sure = self._modules.extensions(self._path, name, values)
        except TooDeep:
            return []
        return [_Target(link_type, *each, is_sure) for each in found if len(found) <= MAX_GUESSES]

    def _routes(self, link_type: str, values: Values) -> list[_Target]:
        """The route into another package, as a target without a path."""
        value = next(iter(values)) if len(values) == 1 else UNKNOWN
        is_foreign = value.key and value.kind in (Kind.EXTERNAL, Kind.INHERITED)
        return [_Target(link_type, "", value.key, True)] if is_foreign else []

    def _callees(self, values: Values) -> Values:
        try:
            return values if values is ANYTHING else self._facts.ask(self._evaluator.callees, values)
        except TooDeep:
            return ANYTHING

    def _reaches(self, link_type: str, values: Values, kinds: tuple[Kind, ...]) -> list[_Target]:
        if not values:
            return []
        if kinds != (Kind.FIELD,) and (routes := self._routes(link_type, values)):
            return routes
        targets = {(value.path, value.name) if value.kind in kinds else None for value in values}
        present = (target for target in targets if target and self._is_target(link_type, *target))
        return [_Target(link_type, *target, len(targets) == 1) for target in present]

    def _is_target(self, link_type: str, path: str, name: str) -> bool:
        kind = self._facts.kind(path, name)
        return kind is not None and (link_type == "USES" or kind != "field")
