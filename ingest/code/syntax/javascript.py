"""The functions, classes, types and test blocks of JavaScript and TypeScript."""

from tree_sitter import Node

from ingest.code import chains
from ingest.code.chains import Chain, then
from ingest.code.syntax.dialect import qualify
from ingest.code.syntax.javascript_expressions import FUNCTIONS
from ingest.code.syntax.javascript_variables import JavaScriptVariables
from ingest.code.syntax.javascript_wrappers import Naming
from ingest.code.syntax.nodes import anonymous, children, first_of
from ingest.code.syntax.scopes import Scope, Term

_SUITES = {"describe", "suite", "context", "xdescribe", "fdescribe"}
_CASES = {"it", "test", "specify", "xit", "fit", "xtest"}
_MODIFIERS = {"only", "skip", "each", "for", "concurrent", "serial", "parallel", "failing", "fails", "skipIf", "runIf"}
_METHODS = {"method_definition", "method_signature", "abstract_method_signature"}
_PROPERTIES = {"field_definition", "public_field_definition", "property_signature"}


class JavaScript(JavaScriptVariables):
    def __init__(self, source: bytes, root: Node) -> None:
        super().__init__(source, root)
        self._first_decorators: dict[int, Node] = {}

    def on_function(self, node: Node) -> None:
        naming, qualname = self._define(node, "function")
        scope = self.open_scope("function", node, qualname)
        value = chains.DEFINITION + qualname if qualname else chains.UNKNOWN
        if node.type in FUNCTIONS and (own_name := node.child_by_field_name("name")):
            self.bind_name(scope, own_name, value)
        if node.type != "arrow_function":
            is_constructor = naming is not None and naming.name[:1].isupper() and naming.receiver == chains.UNKNOWN
            receiver = chains.SELF + qualname if is_constructor else naming.receiver if naming else chains.UNKNOWN
            self.variable(scope, "this").assigned.append(receiver)
        if naming and node.type in _METHODS and any(child.type in ("get", "set") for child in node.children):
            self.known_values[node.id] = then(value, chains.CALL)
            slot = self.shared(qualname)
            slot.holder, slot.is_field = qualname, True
        self._bind_parameters(scope, node, naming.parent if naming else "")
        if qualname and (annotation := node.child_by_field_name("return_type")):
            self.shared(chains.returns_key(qualname)).declared.append(Term(annotation, is_type=True))
        if body := node.child_by_field_name("body"):
            self.bodies.add(body.id)
            if body.type != "statement_block":
                self.return_value(qualname, body)

    def _define(self, node: Node, kind: str) -> tuple[Naming | None, str]:
        """A declaration names itself; an expression or member was named by the code around it, or is anonymous."""
        name = node.child_by_field_name("name")
        is_declaration = node.type.endswith(("_declaration", "function_signature"))
        naming = self.namings.get(node.id)
        if is_declaration:
            naming = Naming(self.text(name), self.owner, self.extents.get(node.id, node))
        elif naming is None and name and node.type not in _METHODS:
            naming = Naming(self.text(name), self.owner, node) if self._is_fresh(self.text(name)) else None
        first = self._first_decorators.get(node.id)
        qualname = self.define(naming.name, kind, naming.parent, node, naming.extent, first) if naming else ""
        value = self.known_values[node.id] = chains.DEFINITION + qualname if qualname else chains.UNKNOWN
        if is_declaration:
            self.bind_name(self.scope, name, value).holder = qualname
        return naming if qualname else None, qualname

    def _is_fresh(self, name: str) -> bool:
        return qualify(self.owner, name) not in self.symbols

    def on_signature(self, node: Node) -> None:
        self._bind_parameters(self.open_scope("block", node), node, "")

    def _bind_parameters(self, scope: Scope, node: Node, owner: str) -> None:
        self._bind_type_parameters(scope, node)
        parameters = [*node.children_by_field_name("parameter"), *children(node.child_by_field_name("parameters"))]
        for place, parameter in enumerate(parameters):
            pattern = parameter.child_by_field_name("pattern") or parameter
            annotation = parameter.child_by_field_name("type")
            declared = Term(annotation, is_type=True) if annotation else None
            if pattern.type == "this" and declared:
                self.variable(scope, "this").declared.append(declared)
            element = None if declared or node.type not in FUNCTIONS else self._handed(node, place)
            self._note_callback(scope.owner, place, annotation)
            default = parameter.child_by_field_name("value") or parameter.child_by_field_name("right")
            for _, bound in self.bind_pattern(scope, pattern, declared or element):
                if pattern.type in ("identifier", "assignment_pattern"):
                    bound.parameter = scope.owner or anonymous(node), place
                    bound.written.extend([default] if default else [])
            if owner and any(child.type in ("accessibility_modifier", "readonly") for child in parameter.children):
                slot = self.shared(qualify(owner, self.text(pattern)))
                slot.holder, slot.is_field = self.define(self.text(pattern), "field", owner, parameter, parameter), True
                slot.declared.append(declared or chains.UNKNOWN)
                slot.written.extend([default] if default else [])

    def _handed(self, function: Node, place: int) -> Term | None:
        """A callback's parameter needs no type of its own where the function that takes it declares one."""
        listed = function.parent
        call = listed.parent if listed and listed.type == "arguments" else None
        if call is None or (element := self.element_for(function)):
            return None if place or call is None else element
        callee = call.child_by_field_name(self.expressions.calls.get(call.type, "function"))
        return callee and Term(callee, (f"{chains.HANDED}{children(listed).index(function)} {place}",))

    def _note_callback(self, function: str, place: int, annotation: Node | None) -> None:
        callback = first_of(annotation, "function_type") if function else None
        parameters = children(callback.child_by_field_name("parameters")) if callback else []
        given = [each for each in parameters if self.text(each.child_by_field_name("pattern")) != "this"]
        for inner, parameter in enumerate(given):
            if kind := parameter.child_by_field_name("type"):
                self.shared(chains.callback_key(function, f"{place} {inner}")).declared.append(Term(kind, is_type=True))

    def _bind_type_parameters(self, scope: Scope, node: Node) -> None:
        for parameter in children(node.child_by_field_name("type_parameters")):
            self.bind_name(scope, parameter.child_by_field_name("name"))

    def on_type_variable(self, node: Node) -> None:
        if self.scope.kind == "block":
            self.bind_name(self.scope, node)

    def on_class(self, node: Node) -> None:
        if not node.is_named:
            return
        _, qualname = self._define(node, "class")
        scope = self.open_scope("function", node)
        self._bind_type_parameters(scope, node)
        if node.type == "class" and (own_name := node.child_by_field_name("name")):
            self.bind_name(scope, own_name, self.known_values[node.id])
        self.variable(scope, "this").assigned.append(chains.SELF + qualname if qualname else chains.UNKNOWN)
        self.variable(scope, "super").assigned.append(chains.SUPER + qualname if qualname else chains.UNKNOWN)
        if qualname:
            self._bind_heritage(node, qualname)
            self._name_members(node.child_by_field_name("body"), qualname)

    def _bind_heritage(self, node: Node, qualname: str) -> None:
        pending = [child for child in children(node) if child.type in ("class_heritage", "extends_type_clause")]
        while pending:
            part = pending.pop()
            if part.type.endswith(("_heritage", "_clause")):
                pending.extend(reversed(children(part)))
            elif part.type != "type_arguments":
                self.shared(chains.bases_key(qualname)).assigned.append(Term(part))

    def _name_members(self, body: Node | None, owner: str) -> None:
        decorator = None
        for member in children(body):
            if member.type == "decorator":  # TypeScript's grammar puts a method's decorators beside it
                decorator = decorator or member
                continue
            name = self.name(member.child_by_field_name("name") or member.child_by_field_name("property"))
            if name and (member.type in _METHODS or member.type in _PROPERTIES):
                is_static = any(child.type == "static" for child in member.children)
                receiver = (chains.OWN_CLASS if is_static else chains.SELF) + owner
                self.namings[member.id] = Naming(name, owner, member, receiver)
                if member.type in _METHODS:
                    self.shared(qualify(owner, name)).assigned.append(Term(member))
                if decorator:
                    self._first_decorators[member.id] = decorator
            decorator = None

    def on_property(self, node: Node) -> None:
        naming = self.namings.get(node.id)
        if naming is None:
            return
        value, annotation = node.child_by_field_name("value"), node.child_by_field_name("type")
        slot = self.shared(qualify(naming.parent, naming.name))
        slot.assigned.extend([Term(value)] if value else [])
        if not self.name_value(value, naming):
            slot.holder, slot.is_field = self.define(naming.name, "field", naming.parent, node, node), True
            # A method that the constructor assigns is still that function, whatever its declared type.
            is_callable = any(child.type == "function_type" for child in children(annotation))
            if annotation:
                (slot.assigned if is_callable else slot.declared).append(Term(annotation, is_type=True))

    def on_static_block(self, node: Node) -> None:
        self.open_scope("function", node)

    def on_alias(self, node: Node) -> None:
        _, qualname = self._define(node, "class")
        self._bind_type_parameters(self.open_scope("block", node), node)
        pending = [value] if qualname and (value := node.child_by_field_name("value")) else []
        while pending:
            part = pending.pop()
            if part.type == "intersection_type":
                pending.extend(reversed(children(part)))
            elif part.type == "object_type":
                self._name_members(part, qualname)
            else:
                aliased: Term | Chain = chains.UNKNOWN if part.type == "union_type" else Term(part, is_type=True)
                self.shared(chains.alias_key(qualname)).assigned.append(aliased)

    def on_enum(self, node: Node) -> None:
        _, qualname = self._define(node, "class")
        for member in children(node.child_by_field_name("body")) if qualname else ():
            name = self.name(member.child_by_field_name("name") or member)
            slot = self.shared(qualify(qualname, name))
            slot.holder, slot.is_field = self.define(name, "field", qualname, member, member), True
            slot.assigned.append(chains.LITERAL)

    def on_namespace(self, node: Node) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name is None or body is None:
            return
        self.bodies.add(body.id)
        self.not_references.add(name.id)
        scope, qualname = self.scope, self.owner
        for part in [self.name(name)] if name.type == "string" else "".join(self.text(name).split()).split("."):
            qualname = self.define(part, "class", qualname, node, self.extents.get(node.id, node))
            if name.type != "string":  # `declare module 'x'` describes another module and binds nothing here
                self.variable(scope, part).assigned.append(chains.DEFINITION + qualname)
            scope = self.open_scope("namespace" if qualname else "function", body, qualname, scope)

    def on_titled_call(self, node: Node) -> None:
        if module := self.required(node):
            self.imports.append(module)
            return
        callee = node.child_by_field_name("function")
        if callee and callee.type == "call_expression":  # it.each(table)('title', ...)
            callee = callee.child_by_field_name("function")
        names = [name for name in self.dotted(callee) if name not in _MODIFIERS]
        is_block = (len(names) == 1 and names[0] in _SUITES | _CASES) or names in (
            ["test", "describe"],
            ["Deno", "test"],
        )
        arguments = children(node.child_by_field_name("arguments")) if is_block else []
        if len(arguments) > 1 and any(each.type not in self.expressions.literals for each in arguments[1:]):
            body = next((each for each in arguments if each.type in FUNCTIONS), node)
            self.define_block(self.name(arguments[0]), body, node, is_case=names[-1] in _CASES)

    def on_element(self, node: Node) -> None:
        is_html = node.type == "identifier" and self.text(node)[:1].islower()
        (self.not_references if is_html else self.invoked).add(node.id)

    def on_ignored(self, node: Node) -> None:
        self.not_references.update(each.id for each in (node, *node.named_children))
