"""The definitions and expressions of Java."""

from collections.abc import Iterable
from functools import cached_property

from tree_sitter import Node

from ingest.code import chains
from ingest.code.chains import then
from ingest.code.model import FileParse
from ingest.code.syntax import java_members
from ingest.code.syntax.dialect import Expressions
from ingest.code.syntax.nodes import children, first_of, last_child, of_type
from ingest.code.syntax.scopes import Term
from ingest.code.syntax.typed import Declared, Typed
from ingest.code.syntax.typed_expressions import Derivation, braces

_ANNOTATIONS = ("annotation", "marker_annotation")
TEST_MARKS = {"Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Theory"}
SETTING_MARKS = ("Value", "ConfigProperty")
MOST_VARARGS = 12


class Java(Typed):
    has_bare_members = True
    type_nodes = frozenset({"type_identifier", "scoped_type_identifier", "generic_type"})
    expressions = Expressions(
        names=frozenset({"identifier"}),
        members={"field_access": ("object", "field")},
        calls={"object_creation_expression": "type"},
        indexes={"array_access": "array"},
        wrappers=frozenset({"parenthesized_expression"}),
        literals=frozenset({"string_literal", "class_literal", "binary_expression", "true", "false"}),
        nothing=frozenset({"null_literal"}),
    )
    layout = braces(
        rb"\s*(\w+\s+){0,4}(class|interface)\s+\w+",
        rb"\s*(?!return|new|throw|else)([\w.<>,?\[\]]+\s+){1,8}\w+(?=\s*\()",
    )

    def __init__(self, source: bytes, root: Node) -> None:
        super().__init__(source, root)
        self._generated: list[java_members.Implied] = []
        self._lombok: dict[str, java_members.Annotations] = {}  # by class

    def on_package(self, node: Node) -> None:
        self.namespace = "".join(self.text(last_child(node)).split())

    def on_import(self, node: Node) -> None:
        dotted = "".join(self.text(next(iter(children(node)), None)).split())
        if first_of(node, "asterisk"):
            self.shared(chains.STARS).assigned.append(chains.MODULE + dotted)
        else:
            self.shared(dotted.rpartition(".")[2]).assigned.append(chains.MODULE + dotted)
        self.imports.append(chains.MODULE + dotted)

    def on_class(self, node: Node) -> None:
        clauses = of_type(node, "superclass", "super_interfaces", "extends_interfaces")
        bases = [base for each in clauses for base in children(first_of(each, "type_list") or each)]
        name, body = self.text(node.child_by_field_name("name")), node.child_by_field_name("body")
        owner = self.define_class(name, node, body, bases)
        if not owner:
            return
        marks = self._lombok[owner] = self._lombok_marks(node)
        self._generated += java_members.of_class(owner, marks, is_enum=node.type == "enum_declaration")
        for component in children(node.child_by_field_name("parameters")):
            self.define_field(field := self._parameter(component), component, owner=owner)
            self._generated += java_members.of_field(owner, field, marks, is_component=True)

    def _lombok_marks(self, node: Node) -> dict[str, str]:
        found = self._annotations(node) if self._has_lombok else []
        return {self._annotation_name(each): self.text(each) for each in found}

    @cached_property
    def _has_lombok(self) -> bool:
        return b"lombok" in self.source

    def finish(self, error_lines: tuple[int, ...]) -> FileParse:
        """A method that is written out takes the place of a generated one."""
        for key, value, field in self._generated:
            for name in (key, chains.plain_name(key)):
                if name not in self._shared and name not in self.symbols:
                    slot = self.shared(name)
                    slot.declared.append(value)
                    slot.holder, slot.is_field = field, bool(field)
        return super().finish(error_lines)

    def on_anonymous(self, body: Node) -> None:
        base = body.parent.child_by_field_name("type") if body.parent else None
        if base and children(body):
            name = self.text(base).partition("<")[0].rpartition(".")[2].strip()
            if qualname := self.define(f"new {name}", "class", self.owner, body, body):
                self.open_class(qualname, body, body, [base])

    def on_constant(self, node: Node) -> None:
        slot = self.define_field(Declared(self.text(node.child_by_field_name("name"))), node)
        slot.assigned[:] = [then(chains.DEFINITION + self.scope.owner, chains.INSTANCE)]

    def on_field(self, node: Node) -> None:
        for field in self._declarators(node):
            self.define_field(field, node).written.extend(self._settings(node))
            if self._has_lombok:
                is_static = first_of(first_of(node, "modifiers"), "static") is not None
                own = {name: text for name, text in self._lombok_marks(node).items() if name != "Value"}  # Spring's
                marks = {**({} if is_static else self._lombok.get(self.owner, {})), **own}
                self._generated += java_members.of_field(self.owner, field, marks, is_component=False)

    def on_method(self, node: Node) -> None:
        name = self.text(node.child_by_field_name("name"))
        qualname = self.define(name, "function", self.owner, node, node)
        listed = of_type(node.child_by_field_name("parameters"), "formal_parameter", "spread_parameter")
        result = node.child_by_field_name("type")
        parameters = [self._parameter(each) for each in listed]
        scope = self.open_function(qualname, node, parameters, Term(result, is_type=True) if result else None)
        if qualname and result:
            is_open = bool(listed) and listed[-1].type == "spread_parameter"
            counts = range(len(listed) - 1, len(listed) + MOST_VARARGS) if is_open else [len(listed)]
            self.bind_method(qualname, (f"({count})" for count in counts))
            self.note_overload(qualname, scope, parameters)
            is_old_style = name.startswith("test") and not listed and b"junit.framework" in self.source
            if is_old_style or not TEST_MARKS.isdisjoint(map(self._annotation_name, self._annotations(node))):
                self.tests.append(qualname)

    def on_lambda(self, node: Node) -> None:
        listed = node.child_by_field_name("parameters")
        parameters = [listed] if listed and listed.type == "identifier" else children(listed)
        self.open_function("", node, [self._parameter(each) for each in parameters])

    def on_locals(self, node: Node) -> None:
        for variable in self._declarators(node):
            self.declare(self.scope, variable, node.start_byte)

    def on_variable(self, node: Node) -> None:
        parts = children(node)
        name = node.child_by_field_name("name") or (parts[-1] if "pattern" in node.type and parts else None)
        if name:
            written = node.child_by_field_name("type") or parts[max(parts.index(name) - 1, 0)]
            kind = None if "|" in self.text(written) else written
            self.declare(self.scope, Declared(self.text(name), kind, node.child_by_field_name("value")), name.end_byte)

    def on_loop(self, node: Node) -> None:
        variable = Declared(self.text(node.child_by_field_name("name")), node.child_by_field_name("type"))
        self.declare_element(node, variable, node.child_by_field_name("value"))

    def on_annotation(self, node: Node) -> None:
        if name := node.child_by_field_name("name"):
            self._type_mentions.append(name)
            self.decorators.extend([] if self.text(name) in ("Override", "SuppressWarnings") else [node])

    def type_parameters(self, node: Node) -> Iterable[tuple[str, Node | None]]:
        for parameter in children(node.child_by_field_name("type_parameters")):
            bounds = children(first_of(parameter, "type_bound"))
            yield self.text(first_of(parameter, "type_identifier")), bounds[0] if len(bounds) == 1 else None

    def _declarators(self, node: Node) -> Iterable[Declared]:
        for each in node.children_by_field_name("declarator"):
            steps = (chains.SEQUENCE,) if each.child_by_field_name("dimensions") else ()
            name, value = each.child_by_field_name("name"), each.child_by_field_name("value")
            yield Declared(self.text(name), node.child_by_field_name("type"), value, steps)

    def _parameter(self, node: Node) -> Declared:
        if node.type == "spread_parameter" and len(parts := children(node)) > 1:
            return Declared(self.text(parts[-1]), parts[-2], None, (chains.SEQUENCE,))
        name, kind = node.child_by_field_name("name") or node, node.child_by_field_name("type")
        steps = (chains.SEQUENCE,) if node.child_by_field_name("dimensions") else ()
        return Declared(self.text(name), kind, next(iter(self._settings(node)), None), steps)

    def _annotations(self, node: Node) -> list[Node]:
        return of_type(first_of(node, "modifiers"), *_ANNOTATIONS)

    def _annotation_name(self, node: Node) -> str:
        return self.text(node.child_by_field_name("name")).rpartition(".")[2]

    def _settings(self, node: Node) -> list[Node]:
        """The annotations by which a framework puts a setting there."""
        return [each for each in self._annotations(node) if self._annotation_name(each) in SETTING_MARKS]

    def call_parts(self, node: Node) -> tuple[Node | None, str] | None:
        if node.type == "method_invocation":
            return node.child_by_field_name("object"), self.text(node.child_by_field_name("name"))
        if node.type == "object_creation_expression":
            return None, self.text(node.child_by_field_name("type")).partition("<")[0].rpartition(".")[2]
        return (None, self._annotation_name(node)) if node.type in _ANNOTATIONS else None

    def from_method_invocation(self, node: Node) -> Derivation:
        count = len(children(node.child_by_field_name("arguments")))
        name = f"{self.text(node.child_by_field_name('name'))}({count})"
        if receiver := node.child_by_field_name("object"):
            return receiver, (chains.MEMBER + name, chains.CALL)
        if name.startswith("super("):  # after other statements, where it was respelt
            return self.from_super(node)[0], (chains.CALL,)
        return self.lookup(name, node.start_byte), (chains.CALL,)

    def from_explicit_constructor_invocation(self, node: Node) -> Derivation:
        is_super = self.text(node.child_by_field_name("constructor")) == "super"
        return (self.from_super(node)[0], (chains.CALL,)) if is_super else (chains.LITERAL, ())

    def from_field_access(self, node: Node) -> Derivation | None:
        is_outer = self.text(node.child_by_field_name("field")) == "this"
        return (node.child_by_field_name("object"), (chains.INSTANCE,)) if is_outer else None

    def from_method_reference(self, node: Node) -> Derivation:
        name = self.text(node.children[-1])
        return node.children[0], () if name == "new" else (chains.MEMBER + name,)

    def from_cast_expression(self, node: Node) -> Derivation:
        return self.cast(node)

    def from_this(self, node: Node) -> Derivation:
        return chains.SELF + self.class_at(node.start_byte), ()

    def from_super(self, node: Node) -> Derivation:
        return chains.SUPER + self.class_at(node.start_byte), ()
