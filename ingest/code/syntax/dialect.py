"""What reading any language has in common: one sweep binds names, then references become chains."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter
from sys import intern
from typing import ClassVar, NamedTuple

from tree_sitter import Node, Parser

from ingest.code import chains
from ingest.code.chains import Chain, then
from ingest.code.model import MAX_DOC, FileParse
from ingest.code.syntax.nodes import children, first_of
from ingest.code.syntax.recovery import Layout
from ingest.code.syntax.scopes import MAX_QUALNAME, Definition, Regions, Scope, Slot, Symbols, Term
from ingest.code.syntax.sites import SiteReader

_CALLED = chains.SEPARATOR + chains.CALL
_CALLBACK_TAKERS = """forEach map flatMap filter find findLast findIndex some every sort anyMatch allMatch noneMatch
    ifPresent removeIf peek mapToInt for_each flat_map filter_map and_then any all position retain ForEach Select
    SelectMany Where Any All First FirstOrDefault Single SingleOrDefault OrderBy GroupBy Sum each each_with_index
    each_with_object find_each flat_map select reject detect collect sort_by group_by min_by max_by sum any? all? none?
    mapNotNull filterNot firstOrNull sumOf onEach sortedBy groupBy associateBy"""
EACH = frozenset(_CALLBACK_TAKERS.split())
_ARGUMENTS = ("argument_list", "annotation_argument_list", "attribute_argument_list", "arguments", "token_tree")
_HOLES = ("interpolation", "template_substitution")
_MAX_TITLE = 200
_LAMBDA = re.compile("lambda|closure|func|anonymous_method|method_definition")
_HANDED_OVER = re.compile("argument|annotated_lambda")


class Expressions(NamedTuple):
    """The node types of a grammar's expressions."""

    names: frozenset[str]
    members: Mapping[str, tuple[str, str]]  # the fields of the object and of the name
    calls: Mapping[str, str]  # the field of the callee
    indexes: Mapping[str, str]  # the field of the container
    wrappers: frozenset[str]  # these have the value of their first child
    literals: frozenset[str]
    nothing: frozenset[str]  # no member of these can be used, so they never compete with another value


class _Holder(NamedTuple):
    """The field whose definition a stretch of code lies in."""

    field: str
    owner: str  # the symbol around the field
    is_function: bool = False  # whether the stretch is an anonymous function
    is_argument: bool = False  # whether that is handed to a call, which may run it at once


_NO_HOLDER = _Holder("", "")


def qualify(parent: str, name: str) -> str:
    return f"{parent}.{name}" if parent else name


class Dialect(ABC):
    """Reads one file. A subclass has a method `on_x` for each capture `@x` of its queries."""

    expressions: ClassVar[Expressions]
    layout: ClassVar[Layout | None]
    concatenation: ClassVar[str] = "+"

    def __init__(self, source: bytes, root: Node) -> None:
        self.source = source
        self.root = root
        self.symbols = Symbols()
        self.module = self.scope = Scope("module")
        self.owner = ""
        self.position = 0
        self.scopes = Regions(self.module)
        self.owners = Regions("")
        self._field: tuple[str, Node, Scope] | None = None  # the latest, with its extent and its scope
        self._holders = Regions(_NO_HOLDER)
        self.tests: list[str] = []
        self.imports: list[Chain] = []
        self.settings: dict[str, tuple[str, ...]] = {}
        self.not_references: set[int] = set()
        self.invoked: set[int] = set()
        self.decorators: list[Node] = []
        self.configured: list[tuple[Node, Node]] = []  # keys and values
        self.groups = Regions[Node | None](None)  # the blocks of the calls that group routes
        self.implied: list[tuple[Node, tuple[str, ...]]] = []  # dotted names that are no expression in the tree
        self.reference_nodes: list[Node] = []
        self.located: list[tuple[int, Chain]] = []  # each reference, with the byte at which it starts
        self.token_calls: list[tuple[Node, Chain]] = []  # in a macro's arguments: the parentheses, and the callee
        self._shared: dict[str, Slot] = {}
        self._locals: dict[str, int] = {}
        self._wanted: dict[str, Slot] = {}
        self._unwritten: list[Slot] = []
        self._rebindings: list[tuple[Scope, str, Term | Chain]] = []

    @classmethod
    def prepared(cls, source: bytes) -> bytes:
        """The text that the grammar parses in place of the source. Every byte must keep its offset."""
        return source

    @classmethod
    def unwrapped(cls, source: bytes, root: Node, parser: Parser) -> bytes:
        """Like `prepared`, for changes that need the syntax tree."""
        return source

    @abstractmethod
    def head(self, node: Node) -> Chain | None:
        """The chain for a call with a special meaning, or for a node that the expression tables do not cover."""

    @abstractmethod
    def alternatives(self, node: Node) -> list[Node] | None:
        """The expressions whose value this one may have, such as the branches of a conditional. None for others."""

    @abstractmethod
    def types(self, node: Node) -> list[Chain]:
        """The values that a type annotation admits."""

    @abstractmethod
    def signature(self, definition: Definition) -> str: ...

    @abstractmethod
    def doc(self, definition: Definition) -> str: ...

    @abstractmethod
    def module_doc(self) -> str: ...

    def scan(self, captures: dict[str, list[Node]]) -> None:
        self.reference_nodes = captures.pop("reference", [])
        events = [(node, getattr(self, f"on_{name}")) for name in sorted(captures) for node in captures[name]]
        events.sort(key=lambda event: _outer_first(event[0]))
        for node, handle in events:
            self.position = position = node.start_byte
            self.scope = self.scopes.advance(position)
            self.owner = self.owners.advance(position)
            handle(node)
        self.scopes.advance(len(self.source))
        self.owners.advance(len(self.source))
        self._holders.advance(len(self.source))
        self.groups.advance(len(self.source))

    def on_invoked(self, node: Node) -> None:
        """A decorator without arguments is called all the same."""
        self.decorators.append(node)
        if node.type not in self.expressions.calls:
            self.invoked.add(node.id)

    def on_yield(self, node: Node) -> None:
        self.returns(chains.UNKNOWN)

    def on_appended(self, node: Node) -> None:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if right and (slot := self.scope.find(self.text(left), node.start_byte)):
            slot.appended.append(right)

    def call_parts(self, node: Node) -> tuple[Node | None, str] | None:
        """A call's receiver, and the name that is called. None for any other node."""
        if node.type not in self.expressions.calls:
            return None
        callee = node.child_by_field_name(self.expressions.calls[node.type])
        while callee is not None and callee.type in self.expressions.wrappers:
            callee = next(iter(children(callee)), None)
        if callee is None or callee.type in self.expressions.names:
            return None, self.text(callee)
        return self.member_parts(callee) or (callee, "")

    def member_parts(self, node: Node) -> tuple[Node | None, str] | None:
        fields = self.expressions.members.get(node.type)
        return fields and (node.child_by_field_name(fields[0]), self.text(node.child_by_field_name(fields[1])))

    def arguments_of(self, call: Node) -> tuple[Node | None, list[Node]]:
        """The list as it is written, and each argument, with a block that follows the list."""
        listed = call.child_by_field_name("arguments") or first_of(call, *_ARGUMENTS)
        return listed, [listed] if listed and listed.type.endswith("string") else children(listed)

    def holes(self, string: Node) -> Iterable[tuple[int, int, Node | str | None]]:
        """Where a string interpolates, and what: an expression, or a name that has no node of its own."""
        for hole in (each for each in string.named_children if each.type in _HOLES):
            inner = next((each for each in children(hole) if not each.type.startswith("interpolation_")), None)
            yield hole.start_byte, hole.end_byte, inner

    def element_for(self, function: Node) -> Term | None:
        """What the first parameter of a callback holds, as in `carts.forEach(cart => ...)`."""
        call = function.parent
        while call is not None and "argument" in call.type:
            call = call.parent
        receiver, name = (call and call != function.parent and self.call_parts(call)) or (None, "")
        return Term(receiver, (chains.ITERATE,)) if receiver and name in EACH else None

    def text(self, node: Node | None) -> str:
        return self.source[node.start_byte : node.end_byte].decode("utf-8", "replace") if node else ""

    def excerpt(self, start: int, end: int) -> str:
        return self.source[start : min(end, start + 4 * MAX_DOC)].decode("utf-8", "ignore")

    def define(
        self,
        name: str,
        kind: str,
        parent: str,
        node: Node,
        extent: Node,
        first: Node | None = None,
        *,
        incidental: bool = False,
        owns: bool = True,
    ) -> str:
        """Returns the qualified name, or '' if there can be none. `first` is a decorator that precedes the extent."""
        qualname = intern(qualify(parent, name))
        if not name or len(qualname) > MAX_QUALNAME:
            return ""
        first = first or extent
        self.symbols.add(qualname, Definition(name, kind, parent, node, extent, first.start_point[0] + 1, incidental))
        if owns and kind != "field":
            self.owners.add(first.start_byte, extent.end_byte, qualname)
        elif owns and (not self.owner or self.symbols.kind(self.owner) == "class"):
            self._field = qualname, extent, self.scope
            if not self.owner:
                self._holders.add(extent.start_byte, extent.end_byte, _Holder(qualname, self.owner))
        return qualname

    def define_block(self, title: str, body: Node, call: Node, *, is_case: bool) -> str:
        """A test, or a group of tests, that is written as a call with a title and a block."""
        qualname = self.define(" ".join(title.split())[:_MAX_TITLE], "function", self.owner, body, call)
        self.tests.extend([qualname] if qualname and is_case else [])
        return qualname

    def open_scope(self, kind: str, node: Node, owner: str = "", parent: Scope | None = None) -> Scope:
        scope = Scope(kind, parent or self.scope, owner)
        if kind == "function" and not owner and _LAMBDA.search(node.type):
            self.note_anonymous(node)
        self.scopes.add(node.start_byte, node.end_byte, scope)
        return scope

    def note_anonymous(self, function: Node) -> None:
        """Gives its code to the field in whose definition it stands, if there is one."""
        field, extent, around = self._field or ("", function, None)
        if around is self.scope and extent.start_byte <= function.start_byte < extent.end_byte:
            is_argument = function.parent is not None and _HANDED_OVER.search(function.parent.type) is not None
            self._holders.add(function.start_byte, function.end_byte, _Holder(field, self.owner, True, is_argument))
            self.shared(chains.code_key(field))

    def shared(self, key: str) -> Slot:
        """A slot that other files can reach."""
        return self._shared.get(key) or self._shared.setdefault(key, Slot(key))

    def variable(self, scope: Scope, name: str) -> Slot:
        if name not in scope.slots:
            if scope.kind == "module" or (scope.kind in ("class", "namespace") and scope.owner):
                scope.slots[name] = self.shared(qualify(scope.owner, name))
            else:
                scope.slots[name] = self.local(name)
        return scope.slots[name]

    def local(self, name: str) -> Slot:
        number = self._locals[name] = self._locals.get(name, 0) + 1
        return Slot(f"{name}#{number}")

    def is_shared(self, slot: Slot) -> bool:
        return slot.key in self._shared

    def rebind(self, name: str, value: Term | Chain) -> None:
        """Assigns to a variable that some enclosing scope declares, perhaps further down."""
        self._rebindings.append((self.scope, name, value))

    def returns(self, value: Term | Chain) -> None:
        if owner := self.scope.outside_blocks().owner:
            self.shared(chains.returns_key(owner)).assigned.append(value)

    def receiver(self, name: Node) -> str:
        """The class whose method has this name as its receiver, if any."""
        slot = self.scope.find(self.text(name), name.start_byte)
        value = slot.assigned[0] if slot and slot.assigned else None
        return value[1:] if isinstance(value, str) and value[0] in (chains.SELF, chains.OWN_CLASS) else ""

    def lookup(self, name: str, position: int) -> Chain:
        slot = self.scopes.at(position).find(name, position)
        if slot is None:
            return chains.GLOBAL + name
        if slot.key not in self._shared and slot.key not in self._wanted:
            if len(slot.assigned) == 1 and not slot.declared:
                only = slot.assigned[0]
                if isinstance(only, str) and chains.SEPARATOR not in only:
                    return only
            self._wanted[slot.key] = slot
            self._unwritten.append(slot)
        return chains.VARIABLE + slot.key

    def chain(self, start: Node, seen: set[int] | None = None) -> Chain:
        """Walks down to the head in a loop, since builder-style code chains thousands of calls."""
        table = self.expressions
        steps: list[str] = []
        node: Node | None = start
        head: Chain | None = None
        while node is not None and head is None:
            kind = node.type
            if seen is not None:
                seen.add(node.id)
            if kind in table.names:
                head = self.lookup(self.text(node), node.start_byte)
            elif kind in table.members:
                holder, name = table.members[kind]
                steps.append(chains.MEMBER + self.text(node.child_by_field_name(name)))
                node = node.child_by_field_name(holder)
            elif kind in table.calls:
                if (head := self.head(node)) is None:
                    steps.append(chains.CALL)
                    node = node.child_by_field_name(table.calls[kind])
            elif kind in table.indexes:
                if node.named_children[-1].type != "slice":
                    steps.append(chains.INDEX)
                node = node.child_by_field_name(table.indexes[kind])
            elif kind in table.wrappers:
                node = next(iter(children(node)), None)
            else:
                head = chains.LITERAL if kind in table.literals else self.head(node) or chains.UNKNOWN
        steps.append(head or chains.UNKNOWN)
        return chains.SEPARATOR.join(reversed(steps))

    def finish(self, error_lines: tuple[int, ...]) -> FileParse:
        for scope, name, value in self._rebindings:
            if slot := scope.find(name, len(self.source)):
                slot.assigned.append(value)
        sites = SiteReader(self)
        references = self._read_references(sites)
        forms = sites.bindings(self._shared.values())
        return FileParse(
            symbols=self.symbols.describe(self.signature, self.doc),
            doc=self.module_doc()[:MAX_DOC],
            error_lines=error_lines,
            tests=tuple(dict.fromkeys(self.tests)),
            imports=tuple(dict.fromkeys(map(intern, self.imports))),
            bindings=self._read_bindings() | forms,
            references=references,
            settings=self.settings,
        )

    def _read_references(self, sites: SiteReader) -> dict[str, dict[Chain, int]]:
        references: dict[str, dict[Chain, int]] = {}
        self.located = list(self._reference_chains(sites))
        for position, chain in self.located:
            if not self.is_irrelevant(chain):
                for source in self._sources(position, chain):
                    counts = references.setdefault(source, {})
                    counts[intern(chain)] = counts.get(chain, 0) + 1
        return references

    def _sources(self, position: int, chain: Chain) -> tuple[str, ...]:
        """A field has the code of the functions that it holds. One at the top level also has what it is given."""
        owner, holder = self.owners.at(position), self._holders.at(position)
        if not holder.field or holder.owner != owner:
            return (owner,)
        if holder.is_function:
            return (owner, holder.field) if holder.is_argument else (holder.field,)
        is_given = _CALLED not in chain and chain[0] != chains.TYPE and chain[1:] != holder.field
        return (owner, holder.field) if is_given else (owner,)

    def is_irrelevant(self, chain: Chain) -> bool:
        """Whether a reference cannot name any symbol."""
        if chain[0] in (chains.UNKNOWN, chains.LITERAL):
            return chains.CALL not in chain
        return chain[0] in (chains.SELF, chains.OWN_CLASS) and chains.SEPARATOR not in chain

    def _reference_chains(self, sites: SiteReader) -> Iterator[tuple[int, Chain]]:
        seen = self.not_references
        # Outer first, by two stable sorts: their keys run in C, and this is the longest list of a parse.
        self.reference_nodes.sort(key=attrgetter("end_byte"), reverse=True)
        self.reference_nodes.sort(key=attrgetter("start_byte"))
        for node in self.reference_nodes:
            if node.id not in seen:
                chain = self.chain(node, seen)
                if _CALLED in chain:
                    sites.offer(node)
                yield node.start_byte, then(chain, chains.CALL) if node.id in self.invoked else chain
        yield from self.implied_chains()

    def implied_chains(self) -> Iterable[tuple[int, Chain]]:
        for node, (name, *rest) in self.implied:
            yield node.start_byte, then(self.lookup(name, node.start_byte), *chains.members(*rest))

    def _read_bindings(self) -> dict[str, tuple[Chain, ...]]:
        bindings = {}
        self._unwritten.extend(self._shared.values())
        while self._unwritten:  # reading one slot can make further locals wanted
            slot = self._unwritten.pop()
            values = [chain for term in slot.declared or slot.assigned for chain in self.values_of(term)]
            values = _without_own_value(slot.key, values)
            if slot.is_prototype:
                values.append(chains.PROTOTYPE)
            if slot.is_field:
                values.append(chains.FIELD + slot.holder)
            bindings[intern(slot.key)] = tuple(dict.fromkeys(map(intern, values)))
        return bindings

    def values_of(self, term: Term | Chain) -> list[Chain]:
        if isinstance(term, str):
            return [term]
        if term.is_type:
            return [then(chain, *term.steps) for chain in self.types(term.node)]
        values, pending = [], [term.node]
        while pending:
            node = pending.pop()
            options = children(node)[:1] if node.type in self.expressions.wrappers else self.alternatives(node)
            if options is not None:
                pending.extend(reversed(options))
            elif node.type not in self.expressions.nothing:
                values.append(then(self.chain(node), *term.steps))
        return values


def _outer_first(node: Node) -> tuple[int, int]:
    return node.start_byte, -node.end_byte


def _without_own_value(key: str, values: list[Chain]) -> list[Chain]:
    """`x = x or y` adds only y. `x = x.next()` is a cycle, cut here so that x's other values survive."""
    owner, _, name = key.rpartition(".")
    own = (chains.VARIABLE + key, then(chains.SELF + owner, chains.MEMBER + name))
    derived = (own[0] + chains.SEPARATOR, own[1] + chains.SEPARATOR)
    return [chains.UNKNOWN if chain.startswith(derived) else chain for chain in values if chain not in own]
