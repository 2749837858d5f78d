"""The definitions and expressions of C#."""

import re
from collections.abc import Iterable

from tree_sitter import Node

from ingest.code import chains
from ingest.code.chains import then
from ingest.code.syntax.dialect import Expressions, qualify
from ingest.code.syntax.nodes import children, first_of, last_child, of_type
from ingest.code.syntax.scopes import Scope, Term
from ingest.code.syntax.typed import Declared, Typed
from ingest.code.syntax.typed_expressions import Derivation, braces

_TEST_MARK = re.compile(r"\w*(?:Fact|Theory)|Test|TestCase|TestCaseSource|(?:Data)?TestMethod")
_MOST_PARAMS = 12


class CSharpExpressions(Typed):
    has_bare_members = True
    type_nodes = frozenset({"qualified_name", "alias_qualified_name"})
    expressions = Expressions(
        names=frozenset({"identifier"}),
        members={"member_access_expression": ("expression", "name")},
        calls={"invocation_expression": "function"},
        indexes={"element_access_expression": "expression"},
        wrappers=frozenset({"parenthesized_expression", "await_expression", "postfix_unary_expression"}),
        literals=frozenset(
            {"string_literal", "interpolated_string_expression", "verbatim_string_literal", "predefined_type"}
            | {"typeof_expression", "integer_literal", "boolean_literal"}
        ),
        nothing=frozenset({"null_literal"}),
    )
    layout = braces(
        rb"\s*(\w+\s+){0,4}(class|interface|struct)\s+\w+",
        rb"\s*(?!return|new|throw|else|await)([\w.<>,?\[\]]+\s+){1,8}\w+(?=\s*\()",
    )

    def __init__(self, source: bytes, root: Node) -> None:
        super().__init__(source, root)
        self.created: dict[int, Node] = {}  # the type that each `new()` makes

    def call_mark(self, call: Node) -> str:
        return f"({len(children(call.child_by_field_name('arguments')))})"

    def attribute_name(self, node: Node) -> str:
        return self.text(node.child_by_field_name("name")).rpartition(".")[2].removesuffix("Attribute")

    def alternatives(self, node: Node) -> list[Node] | None:
        if node.type == "binary_expression" and self.text(node.child_by_field_name("operator")) == "??":
            return [each for each in children(node) if each.type != "throw_expression"]
        return super().alternatives(node)

    def member_parts(self, node: Node) -> tuple[Node | None, str] | None:
        if node.type == "conditional_access_expression":
            binding = node.children[-1] if node.children[-1].type == "member_binding_expression" else None
            parts = binding and (node.child_by_field_name("condition"), self.text(binding.child_by_field_name("name")))
        else:
            parts = super().member_parts(node)
        return parts and (parts[0], parts[1].partition("<")[0])

    def call_parts(self, node: Node) -> tuple[Node | None, str] | None:
        if node.type == "attribute":
            return None, self.attribute_name(node)
        if node.type in ("object_creation_expression", "implicit_object_creation_expression"):
            made = node.child_by_field_name("type") or self.created.get(node.id)
            return None, self.text(made).partition("<")[0].rpartition(".")[2]
        parts = super().call_parts(node)
        if parts and parts[0] and not parts[1] and parts[0].type == "generic_name":
            return None, self.text(parts[0]).partition("<")[0]
        return parts

    def from_conditional_access_expression(self, node: Node) -> Derivation | None:
        """The grammar may put all that follows `?` into one node, whose innermost part begins with the dot."""
        if self.member_parts(node):
            return None
        tail = self.chain(node.children[-1]).split(chains.SEPARATOR)[1:]
        return node.child_by_field_name("condition"), tuple(tail) or (chains.INDEX,)

    def from_member_binding_expression(self, node: Node) -> Derivation:
        return chains.LITERAL, (chains.MEMBER + self.text(node.child_by_field_name("name")).partition("<")[0],)

    def from_generic_name(self, node: Node) -> Derivation:
        return self.lookup(self.text(node).partition("<")[0].strip(), node.start_byte), ()

    def from_object_creation_expression(self, node: Node) -> Derivation:
        return self.named_type(node.child_by_field_name("type")), (chains.CALL, chains.DECLARED)

    def from_implicit_object_creation_expression(self, node: Node) -> Derivation:
        made = self.created.get(node.id)
        return self.named_type(made) if made else None, (chains.CALL, chains.DECLARED)

    def from_constructor_initializer(self, node: Node) -> Derivation:
        return (self.from_base(node)[0], (chains.CALL,)) if first_of(node, "base") else (chains.LITERAL, ())

    def from_invocation_expression(self, node: Node) -> Derivation | None:
        receiver, name = super().call_parts(node) or (None, "")
        if name == "ConfigureAwait":
            return receiver, ()
        return (chains.LITERAL, ()) if name == "nameof" else None

    def from_cast_expression(self, node: Node) -> Derivation:
        return self.cast(node)

    def from_with_expression(self, node: Node) -> Derivation:
        return children(node)[0], ()

    def from_as_expression(self, node: Node) -> Derivation:
        return self.cast(node, "right")

    def from_arrow_expression_clause(self, node: Node) -> Derivation:
        return last_child(node), ()

    def from_this(self, node: Node) -> Derivation:
        return chains.SELF + self.class_at(node.start_byte), ()

    def from_base(self, node: Node) -> Derivation:
        return chains.SUPER + self.class_at(node.start_byte), ()


class CSharp(CSharpExpressions):
    def __init__(self, source: bytes, root: Node) -> None:
        super().__init__(source, root)
        self._namespaces: list[tuple[int, str]] = []
        self._program: Scope | None = None
        self._extension: tuple[Scope, Node] | None = None  # the latest block, and the type that it extends

    def on_namespace(self, node: Node) -> None:
        end = node.end_byte if node.type == "namespace_declaration" else len(self.source)
        self._namespaces.append((end, "".join(self.text(node.child_by_field_name("name")).split())))

    def on_statement(self, node: Node) -> None:
        """Top-level statements are one function's body."""
        self._program = self._program or Scope("function", self.module)
        self.scopes.add(node.start_byte, node.end_byte, self._program)

    def on_using(self, node: Node) -> None:
        target = chains.MODULE + "".join(self.text(last_child(node)).split()).removeprefix("global::").partition("<")[0]
        self.imports.append(target)
        if alias := node.child_by_field_name("name"):
            self.shared(self.text(alias)).assigned.append(target)
            if first_of(node, "global"):
                self.note(f"alias {self.text(alias)}", target[1:])
        else:
            self.shared(chains.STARS).assigned.append(target)
            if first_of(node, "global"):
                self.note("global using", target)

    def on_class(self, node: Node) -> None:
        self._namespaces = [each for each in self._namespaces if each[0] > node.start_byte]
        self.namespace = ".".join(name for _, name in self._namespaces)
        listed = (each for each in children(first_of(node, "base_list")) if each.type != "argument_list")
        bases = [each.child_by_field_name("type") or each for each in listed]
        name, body = self.text(node.child_by_field_name("name")), node.child_by_field_name("body")
        owner = self.define_class(name, node, body, bases if node.type != "enum_declaration" else ())
        if owner == name and "partial" in self._modifiers(node):
            self.shared(chains.part_key(owner)).assigned.append(f"{chains.TYPE}|{name}")
        if owner and node.type != "delegate_declaration":
            for parameter in of_type(first_of(node, "parameter_list"), "parameter"):
                self.define_field(self._parameter(parameter), parameter, owner=owner)

    def on_extension(self, node: Node) -> None:
        scope = self.open_scope("block", node)
        self.bind_type_parameters(scope, node)
        if (receiver := first_of(node, "receiver_parameter")) and (kind := receiver.child_by_field_name("type")):
            self.declare(scope, Declared(self.text(receiver.child_by_field_name("name")), kind), receiver.end_byte)
            self._extension = scope, kind

    def _extend(self, qualname: str, kind: Node | None = None) -> None:
        """Makes a member an extension of this type, or else of that of the block around it."""
        if kind := kind or (self._extension[1] if self._extension and self._extension[0] is self.scope else None):
            self.note("extensions", qualname)
            self.shared(chains.alias_key(qualname)).assigned.append(Term(kind, is_type=True))

    def on_constant(self, node: Node) -> None:
        slot = self.define_field(Declared(self.text(node.child_by_field_name("name"))), node)
        slot.assigned[:] = [then(chains.DEFINITION + self.scope.owner, chains.INSTANCE)]

    def on_field(self, node: Node) -> None:
        for field in self._declarators(first_of(node, "variable_declaration")):
            holder = self.define_field(field, node).holder
            if holder and "ObservableProperty" in self._attributes(node) and field.type:
                name = field.name.removeprefix("m_").lstrip("_")
                slot = self.shared(qualify(self.owner, name[:1].upper() + name[1:]))  # which the MVVM Toolkit generates
                slot.holder, slot.is_field = holder, True
                slot.declared.append(Term(field.type, is_type=True))

    def on_property(self, node: Node) -> None:
        """One with code is a function, which reading it runs."""
        name, kind, value = map(node.child_by_field_name, ("name", "type", "value"))
        accessors = children(node.child_by_field_name("accessors"))
        has_code = any(each.child_by_field_name("body") for each in accessors)
        if has_code or (value and value.type == "arrow_expression_clause"):
            qualname = self.define(self.text(name), "function", self.owner, node, node)
            self.declare(self.open_scope("function", node, qualname), Declared("value", kind), 0)
            self._extend(qualname)
        self.define_field(Declared(self.text(name), kind, value), node)

    def on_method(self, node: Node) -> None:
        name = self._method_name(node)
        qualname = self.define(name, "function", self.owner, node, node)
        listed = node.child_by_field_name("parameters")
        parameters = [self._parameter(each) for each in of_type(listed, "parameter")]
        least, most = sum(each.value is None for each in parameters), len(parameters)
        if listed and (rest := listed.child_by_field_name("name")):
            parameters.append(Declared(self.text(rest), listed.child_by_field_name("type")))
            most += _MOST_PARAMS
        result = node.child_by_field_name("returns") or node.child_by_field_name("type")
        scope = self.open_function(qualname, node, parameters, Term(result, is_type=True) if result else None)
        if qualname and node.type == "local_function_statement":
            self.variable(self.scope, name).assigned.append(chains.DEFINITION + qualname)
        elif qualname and node.type == "method_declaration":
            self.bind_method(qualname, (f"({count})" for count in range(least, most + 1)))
            self.note_overload(qualname, scope, parameters)
            has_receiver = listed and parameters and "this" in self._modifiers(children(listed)[0])
            self._extend(qualname, parameters[0].type if has_receiver else None)
            if any(map(_TEST_MARK.fullmatch, self._attributes(node))):
                self.tests.append(qualname)

    def _method_name(self, node: Node) -> str:
        if name := node.child_by_field_name("name"):
            return "~" * (node.type == "destructor_declaration") + self.text(name)
        operator = node.child_by_field_name("operator") or node.child_by_field_name("type")
        return "this[]" if node.type == "indexer_declaration" else f"operator {self.text(operator).rpartition('.')[2]}"

    def on_lambda(self, node: Node) -> None:
        listed = node.child_by_field_name("parameters")
        parameters = [listed] if listed and listed.type == "implicit_parameter" else of_type(listed, "parameter")
        self.open_function("", node, [self._parameter(each) for each in parameters])

    def on_locals(self, node: Node) -> None:
        for variable in self._declarators(node):
            if variable.value and variable.type and variable.value.type == "implicit_object_creation_expression":
                self.created[variable.value.id] = variable.type
            if self.scope.kind != "type":
                self.declare(self.scope, variable, node.start_byte)

    def on_variable(self, node: Node) -> None:
        if name := node.child_by_field_name("name"):
            self.declare(self.scope, Declared(self.text(name), node.child_by_field_name("type")), node.start_byte)

    def on_loop(self, node: Node) -> None:
        variable = Declared(self.text(node.child_by_field_name("left")), node.child_by_field_name("type"))
        self.declare_element(node, variable, node.child_by_field_name("right"))

    def on_attribute(self, node: Node) -> None:
        self.decorators.append(node)

    def type_parameters(self, node: Node) -> Iterable[tuple[str, Node | None]]:
        clauses = [children(each) for each in of_type(node, "type_parameter_constraints_clause")]
        for parameter in children(first_of(node, "type_parameter_list")):
            name = self.text(parameter.child_by_field_name("name"))
            own = (each for clause in clauses if clause and self.text(clause[0]) == name for each in clause[1:])
            bounds = list(filter(None, (each.child_by_field_name("type") for each in own)))
            yield name, bounds[0] if len(bounds) == 1 else None

    def _attributes(self, node: Node) -> list[str]:
        groups = of_type(node, "attribute_list")
        return [self.attribute_name(each) for group in groups for each in of_type(group, "attribute")]

    def _modifiers(self, node: Node) -> list[str]:
        return [self.text(each) for each in of_type(node, "modifier")]

    def _declarators(self, node: Node | None) -> Iterable[Declared]:
        kind = node and node.child_by_field_name("type")
        for each in of_type(node, "variable_declarator"):
            value = last_child(each) if first_of(each, "=") else None
            yield Declared(self.text(each.child_by_field_name("name")), kind, value)

    def _parameter(self, node: Node) -> Declared:
        default = last_child(node) if first_of(node, "=") else None
        return Declared(self.text(node.child_by_field_name("name") or node), node.child_by_field_name("type"), default)
