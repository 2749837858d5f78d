"""The classes of data that a function deals in, and what each of their fields is on the wire."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from graph.wire.ports import DataField, Place
from ingest.code import chains
from ingest.code.contracts.declarations import declared_field
from ingest.code.contracts.tracing import Tracer
from ingest.code.model import SymbolDef
from ingest.code.resolve.facts import TooDeep
from ingest.code.resolve.values import Kind, Value

_MOST_SHAPES = 8
_MOST_FIELDS = 60
_WORKER = re.compile(
    r"(?:Service|Client|Controller|Repository|Handler|Config\w{0,60}|Properties|Settings|Exception|Error)$"
)


class Shapes:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._facts = tracer.facts

    def around(self, path: str, symbol: str) -> list[DataField]:
        """Of the classes that it names, and of those that their fields hold."""
        own = symbol.rpartition(".")[0]
        named = [Value(Kind.CLASS, path, symbol)] if self._facts.kind(path, symbol) == "class" else []
        for chain in self._facts.whole(path).references.get(symbol, ()) if not named else ():
            parts = chain.split(chains.SEPARATOR)
            for length in range(1, min(len(parts), 3) + 1):
                values = self._tracer.values(path, chains.SEPARATOR.join(parts[:length]))
                named += sorted(each for each in values if each.kind == Kind.CLASS and each[1:3] != (path, own))
        shapes = list(dict.fromkeys((each.path, each.name) for each in named if not _WORKER.search(each.name)))
        fields: list[DataField] = []
        for place in islice(shapes, _MOST_SHAPES):
            with suppress(TooDeep):
                found = self._facts.ask(self._fields, place)
                fields += found
                shapes += [each for each in dict.fromkeys(self._held(found)) if each not in shapes]
        return fields

    def _fields(self, shape: Place) -> list[DataField]:
        order = self._tracer.evaluator.classes.order(Value(Kind.CLASS, *shape))
        members = (
            (owner.path, each)
            for owner in order
            if owner.kind == Kind.CLASS
            for each in self._facts.ask(self._members, owner.path).get(owner.name, ())
        )
        return list(islice(filter(None, (declared_field(*each, shape[1]) for each in members)), _MOST_FIELDS))

    def _members(self, path: str) -> Mapping[str, Sequence[SymbolDef]]:
        members = defaultdict(list)
        for symbol in self._facts.whole(path).symbols:
            members[symbol.parent].append(symbol)
        return members

    def _held(self, fields: list[DataField]) -> Iterator[Place]:
        for field in fields:
            for value in sorted(self._tracer.contents(self._tracer.variable(*field.place)), key=str):
                while value.kind in (Kind.SEQUENCE, Kind.MAPPING) and value.inner:
                    value = value.inner
                if value.kind == Kind.INSTANCE and not _WORKER.search(value.name):
                    yield value.path, value.name
