"""The definitions and lexical scopes of one file, and which of them a byte of the source lies in."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import Generic, NamedTuple, TypeVar

from tree_sitter import Node

from ingest.code.chains import Chain
from ingest.code.model import MAX_DOC, MAX_SIGNATURE, SymbolDef

T = TypeVar("T")

# Each level repeats its parents' names, so without a bound generated code would cost quadratic space.
MAX_QUALNAME = 1000


class Term(NamedTuple):
    """An expression or type that is read only once every name of the file is bound, as hoisting demands."""

    node: Node
    steps: tuple[str, ...] = ()
    is_type: bool = False


@dataclass(slots=True, eq=False)
class Slot:
    """A variable, a member or a function's result, with everything that the file puts into it."""

    key: str
    holder: str = ""  # the qualified name under which its members are bound
    is_field: bool = False
    is_prototype: bool = False  # declared in this file, but not defined in it
    visible_from: int = 0
    assigned: list[Term | Chain] = field(default_factory=list)
    declared: list[Term | Chain] = field(default_factory=list)  # a declared type outranks what is assigned
    declared_at: int = 0  # before this byte, the name still means the earlier slot, or one further out
    earlier: "Slot | None" = None
    # Only forms read these.
    parameter: tuple[str, int] | None = None  # of which function, and at which place
    written: list[Node] = field(default_factory=list)  # values that say nothing about its type, and defaults
    appended: list[Node] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Scope:
    kind: str  # module, class, namespace, function or block; or type, for a class whose members the resolver finds
    parent: "Scope | None" = None
    owner: str = ""  # the symbol that this scope is the body of
    slots: dict[str, Slot] = field(default_factory=dict)
    outer_names: dict[str, bool] = field(default_factory=dict)  # bound further out; true for the module

    def find(self, name: str, position: int) -> Slot | None:
        scope: Scope | None = self
        while scope is not None:
            slot = scope.slots.get(name)
            while slot and position < slot.declared_at:
                slot = slot.earlier
            # A class body's names are hidden from its methods, and from the statements above them.
            if slot and (scope.kind != "class" or (scope is self and position >= slot.visible_from)):
                return slot
            scope = scope.module() if scope.outer_names.get(name) and scope.parent else scope.parent
        return None

    def module(self) -> "Scope":
        scope = self
        while scope.parent is not None:
            scope = scope.parent
        return scope

    def outside_blocks(self) -> "Scope":
        scope = self
        while scope.kind == "block" and scope.parent is not None:
            scope = scope.parent
        return scope


class Regions(Generic[T]):
    """Nested byte ranges, filled during one sweep over the source. A range may be added before the sweep gets there."""

    def __init__(self, outermost: T) -> None:
        self._waiting: list[tuple[int, int, int, T]] = []
        self._open: list[tuple[float, T]] = [(float("inf"), outermost)]
        self._starts = [0]
        self._values = [outermost]
        self._added = 0

    def add(self, start: int, end: int, value: T) -> None:
        self._added += 1
        heappush(self._waiting, (start, -end, self._added, value))

    def advance(self, position: int) -> T:
        while self._waiting and self._waiting[0][0] <= position:
            start, negated_end, _, value = heappop(self._waiting)
            self._close(start)
            self._open.append((-negated_end, value))
            self._mark(start)
        if self._open[-1][0] <= position:
            self._close(position)
        return self._open[-1][1]

    def at(self, position: int) -> T:
        """For positions that the sweep has passed."""
        return self._values[bisect_right(self._starts, position) - 1]

    def _close(self, position: int) -> None:
        while self._open[-1][0] <= position:
            self._mark(int(self._open.pop()[0]))

    def _mark(self, position: int) -> None:
        self._starts.append(max(position, self._starts[-1]))
        self._values.append(self._open[-1][1])


class Definition(NamedTuple):
    name: str
    kind: str
    parent: str
    node: Node
    extent: Node  # the node with its decorators, modifiers and `export`
    first_line: int
    incidental: bool  # an assignment such as `self.x = 1`, which defines x only if nothing else does


class Symbols:
    def __init__(self) -> None:
        self._definitions: dict[str, list[Definition]] = {}

    def __contains__(self, qualname: str) -> bool:
        return qualname in self._definitions

    def add(self, qualname: str, definition: Definition) -> None:
        known = self._definitions.get(qualname)
        if known is None or (known[0].incidental and not definition.incidental):
            self._definitions[qualname] = [definition]
        elif not definition.incidental:
            known.append(definition)

    def definitions(self, qualname: str) -> list[Definition]:
        return self._definitions[qualname]

    def kind(self, qualname: str) -> str:
        kinds = (definition.kind for definition in self._definitions.get(qualname, ()))
        return next((kind for kind in kinds if kind != "field"), "field")

    def outline(self) -> dict[str, tuple[tuple[int, int], ...]]:
        return {qualname: _ranges(definitions) for qualname, definitions in self._definitions.items()}

    def describe(
        self, signature: Callable[[Definition], str], doc: Callable[[Definition], str]
    ) -> tuple[SymbolDef, ...]:
        symbols = []
        for qualname, definitions in self._definitions.items():
            kind = self.kind(qualname)
            main = next(definition for definition in definitions if definition.kind == kind)
            line = " ".join(signature(main).split())[:MAX_SIGNATURE]
            text = next(filter(None, map(doc, definitions)), "")[:MAX_DOC]
            parent = self._nearest(main.parent)
            symbols.append(SymbolDef(qualname, main.name, kind, parent, _ranges(definitions), line, text))
        return tuple(symbols)

    def _nearest(self, qualname: str) -> str:
        """A member's holder may be no symbol: a local object, or a class that another file defines."""
        while qualname and qualname not in self._definitions:
            qualname = qualname.rpartition(".")[0]
        return qualname


def _ranges(definitions: list[Definition]) -> tuple[tuple[int, int], ...]:
    return tuple(sorted({(each.first_line, max(each.first_line, _last_line(each.extent))) for each in definitions}))


def _last_line(node: Node) -> int:
    row, column = node.end_point
    return row + 1 if column else row
