"""Definitions and variables in the languages that declare the types of their names."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from ingest.code import chains
from ingest.code.chains import Chain
from ingest.code.model import FileParse
from ingest.code.syntax.dialect import qualify
from ingest.code.syntax.nodes import anonymous, children, comment_above
from ingest.code.syntax.scopes import Definition, Scope, Slot, Term
from ingest.code.syntax.typed_expressions import TYPE_MARK, TypedExpressions

_INFERRED = ("var", "auto")
_NOT_SIGNATURE = ("annotation", "marker_annotation", "attribute_list")


class Declared(NamedTuple):
    """A parameter or a variable."""

    name: str
    type: Node | None = None
    value: Node | None = None
    steps: tuple[str, ...] = ()  # from its type as written to what it holds


class Typed(TypedExpressions):
    def __init__(self, source: bytes, root: Node) -> None:
        super().__init__(source, root)
        self.namespace = ""
        self._exports: dict[str, dict[str, None]] = {}  # the top-level names of each namespace
        self._plain_methods: list[str] = []
        self._bases: list[tuple[str, Node]] = []
        self._writes: list[tuple[Node, Node]] = []

    @cached_property
    def lines(self) -> list[bytes]:
        return self.source.split(b"\n")

    def note(self, key: str, *values: str) -> None:
        self.settings[key] = (*self.settings.get(key, ()), *values)

    def bind(self, qualname: str, name: str) -> Slot:
        """Where the resolver finds a definition: in its scope, its type or its namespace."""
        scope = self.scope
        if scope.kind in ("function", "block") and scope.outside_blocks().kind == "function":
            return self.variable(scope, name)
        if scope.outside_blocks().kind == "type" or self.has_bare_members:
            if qualname == name:
                self._exports.setdefault(self.namespace, {})[name] = None
            return self.shared(qualname)
        return self.variable(scope.outside_blocks(), name)

    def define_class(
        self, name: str, node: Node, body: Node | None, bases: Iterable[Node] = (), *, first: Node | None = None
    ) -> str:
        qualname = self.define(name, "class", self.owner, node, node, first)
        if qualname:
            is_local = self.scope.outside_blocks().kind == "function"
            self.bind(qualname, name).assigned.append(chains.DEFINITION + qualname)
            if is_local:
                self.variable(self.scope, TYPE_MARK + name).assigned.append(chains.DEFINITION + qualname)
            self.open_class(qualname, node, body, bases)
        return qualname

    def open_class(self, qualname: str, node: Node, body: Node | None, bases: Iterable[Node] = ()) -> Scope:
        """The header lies outside the class: its bases cannot be found among its own members."""
        header = self.open_scope("block", node)
        self.bind_type_parameters(header, node)
        self._bases.extend((qualname, each) for each in bases)
        return self.open_scope("type", body, qualname, header) if body else header

    def define_alias(
        self, name: str, node: Node, target: Term | Chain, *, first: Node | None = None, owns: bool = True
    ) -> None:
        if qualname := self.define(name, "class", self.owner, node, node, first, owns=owns):
            is_local = self.has_bare_members and self.scope.outside_blocks().kind == "function"
            slot = self.variable(self.scope, TYPE_MARK + name) if is_local else self.bind(qualname, name)
            slot.holder, slot.is_field = qualname, True
            slot.declared.append(target)

    def define_field(self, field: Declared, node: Node, *, first: Node | None = None, owner: str | None = None) -> Slot:
        parent = self.scope.outside_blocks().owner if owner is None else owner
        qualname = self.define(field.name, "field", parent, node, node, first)
        if not qualname:
            return Slot(field.name)
        slot = self.bind(qualname, field.name) if owner is None else self.shared(qualname)
        slot.holder, slot.is_field = qualname, True
        self._fill(slot, field)
        return slot

    def bind_method(self, qualname: str, marks: Iterable[str]) -> None:
        """A field may share the name, so the plain key is the method's only if no field takes it."""
        for mark in marks:
            self.shared(qualname + mark).assigned.append(chains.DEFINITION + qualname)
        self._plain_methods.append(qualname)

    def open_function(
        self,
        qualname: str,
        node: Node,
        parameters: Sequence[Declared],
        result: Term | None = None,
        parent: Scope | None = None,
    ) -> Scope:
        scope = self.open_scope("function", node, qualname, parent)
        self.bind_type_parameters(scope, node)
        body = node.child_by_field_name("body")
        for place, parameter in enumerate(parameters):
            slot = self.declare(scope, parameter._replace(value=None), body.start_byte if body else node.end_byte)
            slot.parameter = qualname or anonymous(node), place
            slot.written.extend([parameter.value] if parameter.value else [])
            if not qualname and not place and not parameter.type and (element := self.element_for(node)):
                slot.assigned[:] = [element]
        if qualname and result:
            self.shared(chains.returns_key(qualname)).declared.append(result)
        return scope

    def bind_type_parameters(self, scope: Scope, node: Node) -> None:
        for name, bound in self.type_parameters(node):
            slot = self.variable(scope, TYPE_MARK + name)
            slot.assigned.append(Term(bound, is_type=True) if bound else chains.UNKNOWN)

    def type_parameters(self, node: Node) -> Iterable[tuple[str, Node | None]]:
        """Each with its bound, if it has just one."""
        return ()

    def declare(self, scope: Scope, variable: Declared, visible_from: int) -> Slot:
        slot = self.local(variable.name)
        slot.declared_at, slot.earlier = visible_from, scope.slots.get(variable.name)
        scope.slots[variable.name] = slot
        self._fill(slot, variable)
        return slot

    def _fill(self, slot: Slot, variable: Declared) -> None:
        if variable.type and self.text(variable.type) not in _INFERRED:
            slot.declared.append(Term(variable.type, variable.steps, is_type=True))
            slot.written.extend([variable.value] if variable.value else [])
        else:
            slot.assigned.append(Term(variable.value) if variable.value else chains.UNKNOWN)

    def declare_element(self, loop: Node, variable: Declared, iterable: Node | None) -> None:
        slot = self.declare(self.open_scope("block", loop), variable, (iterable or loop).end_byte)
        if iterable and not slot.declared:
            slot.assigned[:] = [Term(iterable, (chains.ITERATE,))]

    def on_bound(self, name: Node) -> None:
        """A variable whose type is not followed. It still hides a member of the same name."""
        self.declare(self.scope, Declared(self.text(name)), name.start_byte)

    def note_overload(self, qualname: str, scope: Scope, parameters: Sequence[Declared]) -> None:
        """The simple names of its parameters' types, with nothing for a type variable."""
        names = (re.sub(r"(?s)<.*>|\s|\?", "", self.text(each.type)).rpartition(".")[2] for each in parameters)
        known = ("" if scope.find(TYPE_MARK + each.rstrip("[]"), 0) else each for each in names)
        key = chains.shape_key(f"{qualname}({len(parameters)})")
        self.shared(key).assigned.append(chains.LITERAL + ",".join(known))

    def on_block(self, node: Node) -> None:
        self.open_scope("block", node)

    def on_return(self, node: Node) -> None:
        for value in children(node)[:1]:
            self.returns(Term(children(value)[0] if value.type == "expression_list" else value))

    def returns(self, value: Term | Chain) -> None:
        """The type of a result is declared. Its value matters only to forms."""
        key = chains.returns_key(self.scope.outside_blocks().owner)
        if isinstance(value, Term) and key in self._shared:
            self._shared[key].written.append(value.node)

    def on_assignment(self, node: Node) -> None:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if left and right:
            if left.type == "expression_list":
                left, right = children(left)[0], children(right)[0]
            self._writes.append((left, right))

    def finish(self, error_lines: tuple[int, ...]) -> FileParse:
        for owner, base in self._bases:
            self.shared(chains.bases_key(owner)).assigned.append(self.named_type(base))
        for qualname in self._plain_methods:
            if not (slot := self.shared(qualname)).is_field:
                slot.assigned.append(chains.DEFINITION + qualname)
        for target, value in self._writes:
            if written := self._slot_of(target):
                written.written.append(value)
        self.settings.update((f"in {namespace}", tuple(names)) for namespace, names in self._exports.items())
        return super().finish(error_lines)

    def _slot_of(self, target: Node) -> Slot | None:
        text, position = self.text(target), target.start_byte
        name = text.removeprefix("this.").removeprefix("this->").removeprefix("self.")
        local = self.scopes.at(position).find(name, position) if name == text else None
        return local or self._shared.get(qualify(self.class_at(position), name))

    def signature(self, definition: Definition) -> str:
        node = definition.node
        if definition.kind == "field":
            # With the annotations above it, which say what it is called on the wire.
            above = self.lines[definition.first_line - 1 : node.start_point[0]]
            return b" ".join(above).decode("utf-8", "replace") + " " + self.excerpt(node.start_byte, node.end_byte)
        marks = [*node.children, *(node.children[0].children if node.children else ())]
        start = max((each.end_byte for each in marks if each.type in _NOT_SIGNATURE), default=node.start_byte)
        body = node.child_by_field_name("body")
        return self.excerpt(start, body.start_byte if body else node.end_byte).partition("{\n")[0].rstrip("; \n")

    def doc(self, definition: Definition) -> str:
        return comment_above(self.lines, definition.first_line)

    def module_doc(self) -> str:
        return ""
