"""Which methods a method stands in for, so that their callers may reach it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from ingest.code import chains
from ingest.code.languages import family_of, is_test_path
from ingest.code.model import FileParse
from ingest.code.resolve.evaluator import Evaluator
from ingest.code.resolve.facts import TooDeep
from ingest.code.resolve.modules import folders_above
from ingest.code.resolve.values import Kind, Value

_CONSTRUCTORS = ("__init__", "__new__", "constructor")
# Where more of Go's interfaces have the same methods, a type is linked to the first, and the first to the others.
MOST_TWINS = 16
# Each method's name, and the number of its parameters.
_Methods: TypeAlias = frozenset[tuple[str, tuple[str, ...]]]


class _Twins(NamedTuple):
    """Interfaces that have the same methods."""

    methods: _Methods
    public: list[Value]
    by_folder: dict[str, list[Value]]


class Overrides:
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
            is_heir = chains.bases_key(holder) in parse.bindings or chains.part_key(holder) in parse.bindings
            if is_heir and symbol.kind == "function" and symbol.name not in _CONSTRUCTORS:
                owner = Value(Kind.CLASS, path, holder)
                names = [key[len(holder) + 1 :] for key in marked.get(symbol.qualname, [symbol.qualname])]
                try:
                    for name in names:
                        found = self._above(owner, name) if is_declared else self._satisfied(owner, name)
                        yield from ((symbol.qualname, each, is_declared) for each in found)
                except TooDeep:
                    continue

    def _above(self, owner: Value, name: str) -> Iterator[Value]:
        """The nearest in each line of bases."""
        covered: set[Value] = set()
        method = Value(Kind.FUNCTION, owner.path, f"{owner.name}.{chains.plain_name(name)}")
        for base in self._classes.order(owner)[1:]:
            own = self._classes.own(base, name) if base.kind == Kind.CLASS and base not in covered else ()
            if same := [each for each in own if each.path and self._classes.takes_the_same(method, each, name)]:
                covered.update(self._classes.order(base))
                yield from (each for each in same if each.kind in (Kind.FUNCTION, Kind.FIELD))

    def _satisfied(self, owner: Value, name: str) -> Iterator[Value]:
        """Go's interfaces are met by shape. Parameters are counted, and their types are not compared."""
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
        """If this is the first of too many twins. Callers are found along rows of overrides, so none is lost."""
        first = Value(Kind.CLASS, path, interface)
        for each in self._facts.ask(self._crowds, name).get(first, ()):
            yield Value(Kind.FUNCTION, each.path, f"{each.name}.{name}")

    def _crowds(self, name: str) -> Mapping[Value, Sequence[Value]]:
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
