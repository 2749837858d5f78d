"""The definitions and expressions of Go."""

import re
from collections.abc import Iterable

from tree_sitter import Node

from ingest.code import chains
from ingest.code.chains import Chain, then
from ingest.code.model import FileParse
from ingest.code.syntax.dialect import Expressions, qualify
from ingest.code.syntax.nodes import children, comment_above, first_of, last_child, of_type
from ingest.code.syntax.scopes import Scope, Slot, Term
from ingest.code.syntax.typed import Declared, Typed
from ingest.code.syntax.typed_expressions import Derivation, braces

_TEST = re.compile(r"(?:Test|Benchmark|Fuzz|Example)(?![a-z]|Main$)")
_COLLECTIONS = ("slice_type", "array_type", "implicit_length_array_type", "map_type", "struct_type")


class Go(Typed):
    type_nodes = frozenset({"type_identifier", "qualified_type", "generic_type"})
    expressions = Expressions(
        names=frozenset({"identifier"}),
        members={"selector_expression": ("operand", "field")},
        calls={"call_expression": "function", "type_conversion_expression": "type", "composite_literal": "type"},
        indexes={"index_expression": "operand"},
        wrappers=frozenset({"parenthesized_expression", "slice_expression", "type_instantiation_expression"}),
        literals=frozenset({"interpreted_string_literal", "raw_string_literal", "int_literal", "func_literal"}),
        nothing=frozenset({"nil"}),
    )
    layout = braces(rb"type\s+\w+\s+(struct|interface)", rb"func\s*(\([^()]*\)\s*)?\w+", b"|case|default")

    def __init__(self, source: bytes, root: Node) -> None:
        super().__init__(source, root)
        self._package_line = 1
        self._keys: list[tuple[Node, Node, Node]] = []  # the fields in struct literals: name, type and value

    def on_package(self, node: Node) -> None:
        self.settings["package"] = (self.text(last_child(node)),)
        self._package_line = node.start_point[0] + 1

    def module_doc(self) -> str:
        return comment_above(self.lines, self._package_line)

    def on_import(self, node: Node) -> None:
        path = self.text(node.child_by_field_name("path")).strip('"`')
        self.imports.append(module := chains.MODULE + path)
        usual = re.sub(r"^go-|[-.]go$", "", re.sub(r"[./]v\d+$", "", path).rpartition("/")[2])
        name = self.text(node.child_by_field_name("name")) or usual
        if name == ".":
            self.shared(chains.STARS).assigned.append(module)
        elif name != "_":
            self.variable(self.module, name).assigned.append(module)

    def on_class(self, node: Node) -> None:
        name, shape = self.text(node.child_by_field_name("name")), node.child_by_field_name("type")
        if shape and node.type == "type_alias":
            self.define_alias(name, node, Term(shape, is_type=True))
            return
        fields = children(first_of(shape, "field_declaration_list"))
        embedded = [each.child_by_field_name("type") for each in fields if not each.child_by_field_name("name")]
        embedded += of_type(shape, "type_elem")
        if not (owner := self.define_class(name, node, None, filter(None, embedded))):
            return
        for field in fields:
            kind = field.child_by_field_name("type")
            names = [self.text(each) for each in field.children_by_field_name("name")]
            for each in names:
                self.define_field(Declared(each, kind), field, owner=owner)
            if kind and not names:
                own_name = self.text(kind).partition("[")[0].rpartition(".")[2]
                self.shared(qualify(owner, own_name)).declared.append(Term(kind, is_type=True))
        for method in of_type(shape, "method_elem"):
            name = self._define_function(method, owner).rpartition(".")[2]
            self.shared(chains.shape_key(owner)).assigned.append(chains.MEMBER + name)

    def on_function(self, node: Node) -> None:
        receiver = next(iter(self._parameters(node.child_by_field_name("receiver"))), None)
        owner = self.text(receiver.type).partition("[")[0].strip("*() ") if receiver else ""
        qualname = self._define_function(node, owner, receiver)
        if owner:
            self.shared(chains.part_key(owner)).assigned.append(chains.GLOBAL + owner)
        if _TEST.match(qualname.rpartition(".")[2]):
            self.tests.append(qualname)

    def _define_function(self, node: Node, owner: str, receiver: Declared | None = None) -> str:
        name = self.text(node.child_by_field_name("name"))
        if not (qualname := self.define(name, "function", owner, node, node)):
            return ""
        (self.shared(qualname) if owner else self.bind(qualname, name)).assigned.append(chains.DEFINITION + qualname)
        scope = self._open(node, qualname)
        if receiver:
            self.declare(scope, receiver, (node.child_by_field_name("body") or node).start_byte)
        if owner:
            count = len(self._parameters(node.child_by_field_name("parameters")))
            self.shared(chains.shape_key(qualname)).assigned.append(f"{chains.LITERAL}{count}")
        return qualname

    def on_literal(self, node: Node) -> None:
        self._open(node, "")

    def _open(self, node: Node, qualname: str) -> Scope:
        """Only the first result is followed."""
        result = node.child_by_field_name("result")
        results = self._parameters(result) if result and result.type == "parameter_list" else []
        first = results[0].type if results else result
        parameters = self._parameters(node.child_by_field_name("parameters"))
        scope = self.open_function(qualname, node, parameters, Term(first, is_type=True) if first else None)
        for each in results:
            self.declare(scope, each, (result or node).end_byte)
        return scope

    def _parameters(self, listed: Node | None) -> list[Declared]:
        return [
            Declared(name, each.child_by_field_name("type"), None, (chains.SEQUENCE,) * ("variadic" in each.type))
            for each in children(listed)
            for name in [self.text(name) for name in each.children_by_field_name("name")] or ["_"]
        ]

    def type_parameters(self, node: Node) -> Iterable[tuple[str, Node | None]]:
        for each in self._parameters(node.child_by_field_name("type_parameters")):
            yield each.name, None if "|" in self.text(each.type) else each.type

    def on_variables(self, node: Node) -> None:
        names = [each for each in node.children_by_field_name("name") if each.is_named]
        self._declare_all(node, names, node.child_by_field_name("type"), children(node.child_by_field_name("value")))

    def on_short(self, node: Node) -> None:
        right = node.child_by_field_name("right")
        if right and first_of(node, ":="):
            values = children(right) if right.type == "expression_list" else [right]
            self._declare_all(node, children(node.child_by_field_name("left")), None, values)

    def _declare_all(self, node: Node, names: list[Node], kind: Node | None, values: list[Node]) -> None:
        for place, name in enumerate(names):
            self.not_references.add(name.id)
            variable = Declared(self.text(name), kind, values[place] if place < len(values) else None)
            if self.scope is self.module:
                slot = self.define_field(variable, node) if variable.name != "_" else Slot("_")
            elif variable.name in self.scope.slots:  # `:=` only assigns to a name that its scope has
                self.scope.slots[variable.name].written.extend(filter(None, [variable.value]))
                continue
            else:
                slot = self.declare(self.scope, variable, node.end_byte)
            if place and not variable.value and variable.name in ("err", "ok", "cancel"):
                slot.assigned[:] = [chains.LITERAL]

    def on_range(self, node: Node) -> None:
        names, source = children(node.child_by_field_name("left")), node.child_by_field_name("right")
        for place, name in enumerate(names if first_of(node, ":=") else ()):
            self.not_references.add(name.id)
            slot = self.declare(self.scope, Declared(self.text(name)), node.end_byte)
            if place and source:
                slot.assigned[:] = [Term(source, (chains.INDEX,))]

    def on_type_switch(self, node: Node) -> None:
        outer = self.open_scope("block", node)
        for alias in children(node.child_by_field_name("alias")):
            self.not_references.add(alias.id)
            self.declare(outer, Declared(self.text(alias)), (node.child_by_field_name("value") or node).end_byte)
            for case in of_type(node, "type_case"):
                kinds = case.children_by_field_name("type")
                variable = Declared(self.text(alias), kinds[0] if len(kinds) == 1 else None)
                self.declare(self.open_scope("block", case, parent=outer), variable, case.start_byte)

    def on_composite(self, node: Node) -> None:
        """A key names a field of the struct, unless the literal is a map's."""
        pending = [(node.child_by_field_name("type"), node.child_by_field_name("body"))]
        while pending:
            kind, body = pending.pop()
            is_map = kind is not None and kind.type == "map_type"
            element = kind and (kind.child_by_field_name("element") or kind.child_by_field_name("value"))
            for item in children(body):
                key = first_of(item.child_by_field_name("key"), "identifier")
                if key and not is_map:
                    self.not_references.add(key.id)
                    self._keys.extend(
                        [(key, kind, children(item)[-1])] if kind and kind.type not in _COLLECTIONS else []
                    )
                if inner := first_of(item.child_by_field_name("value") or item, "literal_value"):
                    pending.append((element, inner))

    def finish(self, error_lines: tuple[int, ...]) -> FileParse:
        for key, kind, value in self._keys:
            if field := self._shared.get(qualify(self.text(kind), self.text(key))):
                field.written.append(value)
        return super().finish(error_lines)

    def implied_chains(self) -> Iterable[tuple[int, Chain]]:
        yield from super().implied_chains()
        for key, kind, _ in self._keys:
            yield key.start_byte, then(self.named_type(kind), chains.MEMBER + self.text(key))

    def call_parts(self, node: Node) -> tuple[Node | None, str] | None:
        if node.type in ("composite_literal", "type_conversion_expression"):
            return None, self.text(node.child_by_field_name("type")).rpartition(".")[2][:100]
        return super().call_parts(node)

    def from_call_expression(self, node: Node) -> Derivation | None:
        callee, first = node.child_by_field_name("function"), children(node.child_by_field_name("arguments"))[:1]
        name = self.text(callee) if callee and callee.type == "identifier" and first else ""
        if name in ("new", "make"):
            return self.types(first[0])[0], ()
        return (first[0], ()) if name == "append" else None

    def from_composite_literal(self, node: Node) -> Derivation | None:
        kind = node.child_by_field_name("type")
        return self.cast(node) if kind and kind.type not in self.type_nodes else None

    def from_type_conversion_expression(self, node: Node) -> Derivation | None:
        return self.from_composite_literal(node)

    def from_type_assertion_expression(self, node: Node) -> Derivation:
        return self.cast(node)

    def from_unary_expression(self, node: Node) -> Derivation:
        is_received = self.text(node.child_by_field_name("operator")) == "<-"
        return node.child_by_field_name("operand"), (chains.ITERATE,) if is_received else ()
