"""The definitions and expressions of Kotlin."""

import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from ingest.code import chains
from ingest.code.chains import Chain, then
from ingest.code.forms import VERBS
from ingest.code.syntax.dialect import EACH, Expressions, qualify
from ingest.code.syntax.java import MOST_VARARGS, SETTING_MARKS, TEST_MARKS
from ingest.code.syntax.nodes import anonymous, blanked, children, first_of, last_child, of_type
from ingest.code.syntax.scopes import Definition, Regions, Scope, Slot, Term
from ingest.code.syntax.typed import Declared, Typed
from ingest.code.syntax.typed_expressions import Derivation, braces

_TYPES = ("user_type", "nullable_type", "function_type", "parenthesized_type", "non_nullable_type")
_BODIES = ("class_body", "enum_class_body")
_PRIMITIVE = re.compile(r"(?:Int|Long|Short|Byte|Float|Double|Boolean|Char|Unit|Nothing)\??")
_NESTED = rb"""(?>"(?>[^"\\]|\\.)*+"|[^()"]|%s)*+"""
_PARENTHESES = rb"\(%s\)" % (_NESTED % (rb"\(%s\)" % (_NESTED % rb"\([^()]*+\)")))
_ANNOTATION = re.compile(rb"(@(?!file:)(?:\w+:)?)([\w.]++(?:%s)?)( ?) *+" % _PARENTHESES)
_VERBATIM = rb'''//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)|"""(?s:.*?)(?:"""|\Z)|"(?>[^"\\\n]|\\.)*+"|'\\?.'|`[^`\n]*+`'''
_ANNOTATIONS = re.compile(rb"(?m)^(?>%s)++|[{}()]|%s" % (_ANNOTATION.pattern, _VERBATIM))
_TYPE_ARGUMENTS = re.compile(rb"\b([a-z]\w*+)<([A-Z][\w.]*+)([\w.<>?,* ]{0,200}?)>(?= ?\{)")
_NO_KEYWORDS = re.compile(rb"\b(?:get(?=\((?!\s*\))|<| \{)|suspend(?= \{)|dynamic(?=\())")
_CONSTRUCTOR_BELOW = re.compile(
    rb"(\bclass +\w++(?:<.*>)?)(\n\s*+(?>(?:@[\w.]++(?:%s)?|private|internal|protected|public)\s++)*+constructor *\()"
    % _PARENTHESES
)
_DELEGATE = re.compile(rb"(?m)^(.*[\w>]) by [\w.]++(?:%s)?(?= \{)" % _PARENTHESES)
_BARE_HOLE = re.compile(rb"(?<!\\)\$([A-Za-z_]\w*)")
_SUITES = {"describe", "context", "given", "Given", "When", "feature"}
_CASES = {"test", "it", "should", "then", "Then", "scenario", ""}
_GIVE_RECEIVER = ("apply", "also", "takeIf", "takeUnless")
_ROUTE_GROUPS = ("routing", "route", "router", "coRouter")


def _without_delegate(line: re.Match[bytes]) -> bytes:
    is_property = re.search(rb"\bva[lr]\b", re.sub(rb"^[^(]*\)|%s" % _PARENTHESES, b"", line[1]))
    return line[0] if is_property else line[1].ljust(len(line[0]))


class KotlinExpressions(Typed):
    has_bare_members = True
    type_nodes = frozenset({"user_type"})
    expressions = Expressions(
        names=frozenset({"identifier"}),
        members={},
        calls={},
        indexes={"index_expression": "object"},
        # The grammar reads `!a.b()` as `(!a).b()`.
        wrappers=frozenset({"parenthesized_expression", "unary_expression", "spread_expression"}),
        literals=frozenset({"string_literal", "multiline_string_literal", "number_literal", "float_literal"}),
        nothing=frozenset({"return_expression", "throw_expression"}),
    )
    layout = braces(rb"\s*(\w+\s+){0,4}(class|interface|object)\s+\w+", rb"\s*(\w+\s+){0,4}fun\s+\w+(?=\s*\()")

    def __init__(self, source: bytes, root: Node) -> None:
        super().__init__(source, root)
        self.receivers = Regions("")  # classes, and inside them the extensions and lambdas that have a receiver
        self.targets: set[int] = set()  # of assignments
        self.objects: dict[int, str] = {}

    @classmethod
    def prepared(cls, source: bytes) -> bytes:
        """Works around what the grammar misreads.

        It takes an annotated top-level declaration for an expression, so those annotations become statements of their
        own. It takes `mock<Cart> { }` for two comparisons, so that type argument goes into parentheses. It takes
        some names for keywords, such as a call of `get` below a variable, so those are respelt. It takes the body
        of `class A : B by b { }` for a lambda, so that delegate is left out. It takes a constructor below its class's
        name for a secondary one, so that parenthesis moves up.
        """

        depth = 0

        def as_statements(token: re.Match[bytes]) -> bytes:
            nonlocal depth
            depth += (token[0] in b"{(") - (token[0] in b")}")
            if depth > 0 or not token[0].startswith(b"@"):
                return token[0]
            return _ANNOTATION.sub(
                lambda each: (blanked(each[1]) + each[2] + b";" * len(each[3])).ljust(len(each[0])), token[0]
            )

        source = _CONSTRUCTOR_BELOW.sub(lambda each: each[1] + b"(" + blanked(each[2])[:-1], source)
        source = _ANNOTATIONS.sub(as_statements, source) if b"\n@" in b"\n" + source else source
        source = _DELEGATE.sub(_without_delegate, source) if b" by " in source else source
        source = _NO_KEYWORDS.sub(lambda each: each[0][:-1] + b"_", source)
        return _TYPE_ARGUMENTS.sub(lambda each: b"%s(%s%s)" % (each[1], each[2], blanked(each[3])), source)

    def name(self, node: Node | None) -> str:
        return self.text(node).strip("`")

    def lookup(self, name: str, position: int) -> Chain:
        chain = super().lookup(name, position)
        return f"{chains.INSIDE}{self.receivers.at(position)}|{name}" if chain[0] == chains.INSIDE else chain

    def value_of_type(self, text: str, position: int) -> Chain:
        if "->" in text or text in ("Any", "Any?"):
            return chains.UNKNOWN
        plain = re.sub(r"(?<=[<,])\s*(?:out|in) ", "", text)
        return chains.LITERAL if _PRIMITIVE.fullmatch(text) else super().value_of_type(plain, position)

    def alternatives(self, node: Node) -> list[Node] | None:
        parts = children(node)
        if node.type == "binary_expression" and self.text(node.child_by_field_name("operator")) == "?:":
            return parts
        if node.type == "identifier" and self.text(node) == "null":
            return []
        return {"if_expression": parts[1:], "block": parts[-1:]}.get(node.type)

    def member_parts(self, node: Node) -> tuple[Node | None, str] | None:
        parts = children(node) if node.type == "navigation_expression" else None
        return (parts[0], self.name(parts[-1])) if parts else None

    def callee(self, call: Node) -> Node:
        """The grammar reads `f(a) { }` as a call of `f(a)`, and `a + f<T>()` as a call of `a + f`."""
        callee = call.children[0]
        if callee.type == "call_expression" and not first_of(call, "value_arguments"):
            callee = callee.children[0]
        while callee.type in ("binary_expression", "unary_expression") and children(callee):
            callee = children(callee)[-1]
        return callee

    def call_parts(self, node: Node) -> tuple[Node | None, str] | None:
        if node.type in ("annotation", "constructor_invocation"):
            written = first_of(first_of(node, "constructor_invocation") or node, "user_type")
            return None, self.text(written).rpartition(".")[2]
        if node.type != "call_expression":
            return None
        callee = self.callee(node)
        return (None, self.name(callee)) if callee.type == "identifier" else self.member_parts(callee) or (callee, "")

    def arguments_of(self, call: Node) -> tuple[Node | None, list[Node]]:
        inner = first_of(call, "constructor_invocation", "call_expression")
        listed = first_of(call, "value_arguments") or first_of(inner, "value_arguments")
        return listed, [*children(listed), *of_type(first_of(call, "annotated_lambda"), "lambda_literal")]

    def holes(self, string: Node) -> Iterable[tuple[int, int, Node | str | None]]:
        found = list(super().holes(string))
        for name in _BARE_HOLE.finditer(self.source, string.start_byte, string.end_byte):
            if not any(start <= name.start() < end for start, end, _ in found):
                found.append((*name.span(), name[1].decode()))
        return sorted(found, key=lambda each: each[0])

    def called(self, call: Node) -> Derivation:
        """What a call calls. A constructor has no mark, since its class stands for all its overloads."""
        receiver, name = self.call_parts(call) or (None, "")
        listed, given = self.arguments_of(call)
        has_type_argument = bool(listed and self.source.startswith(b"<", listed.start_byte))
        mark = "" if name[:1].isupper() else f"({len(given) - has_type_argument})"
        if receiver:
            return receiver, (chains.MEMBER + name + mark,) if name else ()
        head = self.lookup(name, call.start_byte)
        return head + mark if head[0] == chains.INSIDE else head, ()

    def from_call_expression(self, node: Node) -> Derivation:
        inner, steps = self.called(node)
        self.not_references.update(each.id for each in (node.children[0], self.callee(node)) if self._is_part(each))
        if steps and chains.plain_name(steps[0][1:]) in _GIVE_RECEIVER:
            return inner, ()
        return inner, (*steps, chains.CALL)

    def _is_part(self, callee: Node) -> bool:
        """Whether it means nothing without the call around it."""
        is_head = callee.type == "call_expression" and not first_of(callee.parent, "value_arguments")
        return is_head or callee.type in ("identifier", "navigation_expression")

    def from_identifier(self, node: Node) -> Derivation:
        name = self.name(node)
        head = chains.LITERAL if name in ("true", "false", "null") else self.lookup(name, node.start_byte)
        return head + self._property_mark(node, name) if head[0] == chains.INSIDE else head, ()

    def from_navigation_expression(self, node: Node) -> Derivation:
        holder, name = self.member_parts(node) or (None, "")
        if first_of(node, "::"):
            return holder, () if name == "class" else (chains.MEMBER + name,)
        return holder, (chains.MEMBER + name + self._property_mark(node, name),)

    def _property_mark(self, node: Node, name: str) -> str:
        return "" if name[:1].isupper() else chains.WRITTEN if node.id in self.targets else chains.READ

    def from_callable_reference(self, node: Node) -> Derivation:
        *holder, name = children(node) or [node]
        if not holder:
            return self.lookup(self.name(name), node.start_byte), ()
        return holder[0], (chains.MEMBER + self.name(name),)

    def from_infix_expression(self, node: Node) -> Derivation:
        left, name = children(node)[:2]
        return left, (f"{chains.MEMBER}{self.name(name)}(1)", chains.CALL)

    def from_constructor_invocation(self, node: Node) -> Derivation:
        return self.named_type(first_of(node, "user_type")), (chains.CALL,)

    def from_constructor_delegation_call(self, node: Node) -> Derivation:
        is_super = self.text(node).startswith("super")
        return (self.from_super_expression(node)[0], (chains.CALL,)) if is_super else (chains.LITERAL, ())

    def from_object_literal(self, node: Node) -> Derivation:
        return chains.DEFINITION + self.objects[node.id] if node.id in self.objects else None, (chains.INSTANCE,)

    def from_as_expression(self, node: Node) -> Derivation:
        return self.cast(node, "right")

    def from_this_expression(self, node: Node) -> Derivation:
        if label := first_of(node, "identifier"):
            return self.type_chain((self.name(label),), node.start_byte), (chains.INSTANCE,)
        return chains.SELF + self.receivers.at(node.start_byte), ()

    def from_super_expression(self, node: Node) -> Derivation:
        if base := first_of(node, "user_type"):
            return self.named_type(base), (chains.INSTANCE,)
        return chains.SUPER + self.class_at(node.start_byte), ()


class Kotlin(KotlinExpressions):
    def __init__(self, source: bytes, root: Node) -> None:
        super().__init__(source, root)
        self._handed: list[tuple[Slot, Node, str]] = []
        self._top_annotations: dict[int, list[Node]] = {}
        waiting: list[Node] = []
        for node in children(root):
            if node.type in ("identifier", "call_expression", "navigation_expression") and node.start_point[1]:
                waiting.append(node)
            elif waiting:
                self._top_annotations[node.id], waiting = waiting, []

    def scan(self, captures: dict[str, list[Node]]) -> None:
        super().scan(captures)
        self.receivers.advance(len(self.source))
        for slot, call, what in self._handed:  # read last, when every name is bound
            inner, steps = self.called(call)
            callee = self.chain(inner) if isinstance(inner, Node) else inner or chains.UNKNOWN
            slot.assigned[:] = [then(callee, *steps, chains.HANDED + what)]

    def on_package(self, node: Node) -> None:
        self.namespace = "".join(self.text(last_child(node)).replace("`", "").split())

    def on_file_annotation(self, node: Node) -> None:
        if named := re.search(r'JvmName\("(\w+)"', self.text(node)):
            self.note("facade", named[1])

    def on_import(self, node: Node) -> None:
        if parts := children(node):
            dotted = "".join(self.text(parts[0]).replace("`", "").split())
            name = self.name(parts[1]) if parts[1:] else dotted.rpartition(".")[2]
            self.shared(chains.STARS if first_of(node, "*") else name).assigned.append(chains.MODULE + dotted)
            self.imports.append(chains.MODULE + dotted)

    def on_class(self, node: Node) -> None:
        name, body = self.name(node.child_by_field_name("name")) or "Companion", first_of(node, *_BODIES)
        outer = self.owner
        owner = self.define_class(name, node, body, self._bases_of(node), first=self._first(node))
        if not owner:
            return
        self._note_visibility(node, owner)
        if node.type == "companion_object" and name != "Companion":
            self.shared(qualify(outer, "Companion")).assigned.append(chains.DEFINITION + owner)
        self.receivers.add(body.start_byte if body else node.end_byte, node.end_byte, owner)
        header = self.scopes.advance(node.start_byte)
        listed = of_type(first_of(first_of(node, "primary_constructor"), "class_parameters"), "class_parameter")
        for place, parameter in enumerate(listed):
            declared = self._declared(parameter, last_child(parameter) if first_of(parameter, "=") else None)
            if first_of(parameter, "val", "var"):
                self.define_field(declared, parameter, owner=owner).written.extend(self._settings(parameter))
            else:
                slot = self.declare(header, declared, node.start_byte)
                slot.parameter = qualify(owner, name), place
                slot.written.extend(self._settings(parameter))

    def on_anonymous(self, node: Node) -> None:
        bases, body = self._bases_of(node), first_of(node, *_BODIES)
        name = self.text(bases[0]).partition("<")[0].rpartition(".")[2].strip() if bases else "Any"
        if body and children(body) and (qualname := self.define(f"new {name}", "class", self.owner, node, node)):
            self.open_class(qualname, node, body, bases)
            self.receivers.add(body.start_byte, body.end_byte, qualname)
            self.objects[node.id] = qualname

    def _bases_of(self, node: Node) -> list[Node]:
        listed = children(first_of(node, "delegation_specifiers"))
        holders = (first_of(each, "constructor_invocation", "explicit_delegation") or each for each in listed)
        return [base for each in holders if (base := first_of(each, "user_type"))]

    def on_alias(self, node: Node) -> None:
        if target := first_of(node, *_TYPES):
            name = self.name(first_of(node, "identifier"))
            self.define_alias(name, node, Term(target, is_type=True), first=self._first(node))

    def on_constant(self, node: Node) -> None:
        slot = self.define_field(Declared(self.name(first_of(node, "identifier"))), node)
        slot.assigned[:] = [then(chains.DEFINITION + self.scope.owner, chains.INSTANCE)]
        if (body := first_of(node, "class_body")) and slot.holder:
            self.owners.add(body.start_byte, body.end_byte, slot.holder)
            self.open_class(slot.holder, node, body)
            self.shared(chains.bases_key(slot.holder)).assigned.append(chains.DEFINITION + self.scope.owner)

    def on_function(self, node: Node) -> None:
        named = node.child_by_field_name("name")
        name = self.name(named) if named else self.owner.rpartition(".")[2]
        qualname = self.define(name, "function", self.owner, node, node, self._first(node))
        listed = first_of(node, "function_value_parameters")
        parameters = list(self._parameters(listed))
        types = of_type(node, *_TYPES)
        extended = next((each for each in types if named and each.end_byte <= named.start_byte), None)
        result = next((each for each in types if each != extended), None)
        self._open(qualname, node, parameters, result)
        if extended:
            self._open_receiver(first_of(node, "function_body")).assigned.append(Term(extended, is_type=True))
        if self.text(extended) in ("Route", "Routing") and (body := first_of(node, "function_body")):
            self.groups.add(body.start_byte, body.end_byte, node)
        if not (qualname and named):
            return
        self._note_visibility(node, qualname)
        if self.scope.outside_blocks().kind == "function":
            self.variable(self.scope, name).assigned.append(chains.DEFINITION + qualname)
        else:
            self.bind(qualname, name)
        is_open = "vararg " in self.text(listed)
        least = sum(each.value is None for each in parameters) - is_open
        self.bind_method(qualname, (f"({n})" for n in range(least, len(parameters) + 1 + is_open * MOST_VARARGS)))
        self._note_callback(qualname, parameters[-1].type if parameters else None)
        if extended:
            self._note_extension(qualname, extended)
        elif any(
            not TEST_MARKS.isdisjoint(re.findall(r"\w+", self.text(each).partition("(")[0]))
            for each in self._annotations(node)
        ):
            self.tests.append(qualname)

    def _open(self, qualname: str, node: Node, parameters: list[Declared], result: Node | None) -> Scope:
        scope = self.open_function(qualname, node, parameters, Term(result, is_type=True) if result else None)
        for slot in scope.slots.values():
            slot.declared_at = 0
        body = first_of(node, "function_body")
        if qualname and first_of(body, "=") and (value := last_child(body)):
            self.shared(chains.returns_key(qualname)).assigned.append(Term(value))
        return scope

    def _open_receiver(self, body: Node | None) -> Slot:
        """The slot for the receiver whose members this code names without `this`."""
        if body is None:
            return Slot("")
        owner = qualify(self.receivers.advance(self.position), anonymous(body))
        self.receivers.add(body.start_byte, body.end_byte, owner)
        return self.shared(chains.alias_key(owner))

    def _note_extension(self, qualname: str, extended: Node) -> None:
        self.note("extensions", qualname)
        self.shared(chains.alias_key(qualname)).assigned.append(Term(extended, is_type=True))

    def _note_callback(self, function: str, kind: Node | None) -> None:
        """What a function hands to the lambda that follows a call of it."""
        while kind and kind.type in ("nullable_type", "parenthesized_type"):
            kind = first_of(kind, *_TYPES)
        if kind and kind.type == "function_type" and (parts := children(kind)):
            first = next(iter(children(first_of(kind, "function_type_parameters"))), None)
            handed = {
                "this": parts[0],
                "it": first_of(first, *_TYPES) if first and first.type == "parameter" else first,
            }
            for what, each in handed.items():
                if each and each.type in _TYPES:
                    self.shared(chains.callback_key(function, what)).declared.append(Term(each, is_type=True))

    def on_property(self, node: Node) -> None:
        for each in children(first_of(node, "multi_variable_declaration")):
            self.declare(self.scope, self._declared(each), node.end_byte)
        if (variable := first_of(node, "variable_declaration")) is None:
            return
        declared = self._declared(variable, self._initial_value(node))
        if self.scope.outside_blocks().kind == "function":
            self.declare(self.scope, declared, node.end_byte)
            return
        accessors = [each for each in of_type(node, "getter", "setter") if first_of(each, "function_body")]
        if accessors or first_of(node, "property_delegate"):  # reading it runs code
            qualname = self.define(declared.name, "function", self.owner, node, node, self._first(node))
            self.open_scope("function", node, qualname)
        slot = self.define_field(declared, node, first=self._first(node))
        slot.written.extend(self._settings(node))
        self._note_visibility(node, slot.holder)
        if extended := first_of(node, *_TYPES):
            self._note_extension(slot.holder, extended)
            for each in accessors:
                self._open_receiver(each).assigned.append(Term(extended, is_type=True))

    def _initial_value(self, node: Node) -> Node | None:
        if equals := first_of(node, "="):
            return next((each for each in children(node) if each.start_byte >= equals.end_byte), None)
        delegate = last_child(first_of(node, "property_delegate"))
        if delegate and self.call_parts(delegate) == (None, "lazy"):
            return last_child(first_of(first_of(delegate, "annotated_lambda"), "lambda_literal"))
        body = first_of(first_of(node, "getter"), "function_body")
        return last_child(body) if first_of(body, "=") else None

    def on_initializer(self, node: Node) -> None:
        self.open_scope("function", node)

    def on_lambda(self, node: Node) -> None:
        if node.type == "anonymous_function":
            self._open("", node, list(self._parameters(first_of(node, "function_value_parameters"))), None)
            return
        call = node.parent.parent if node.parent and node.parent.type == "annotated_lambda" else None
        receiver, name = (call and self.call_parts(call)) or (None, "")
        listed = children(first_of(node, "lambda_parameters"))
        variables = [inner for each in listed for inner in of_type(each, "variable_declaration") or [each]]
        is_receiver = bool(receiver and name in ("apply", "run")) or (name == "with" and not receiver)
        implicit = [] if is_receiver else [Declared("it")]
        scope = self._open("", node, [self._declared(each) for each in variables] or implicit, None)
        if call is None:
            return
        given = self.arguments_of(call)[1]
        self._note_block(call, node, receiver, name, last_child(given[0]) if given[1:] else None)
        first = next(iter(scope.slots.values()), Slot("")) if listed == variables else Slot("")
        if is_receiver:
            subject = receiver or last_child(given[0])
            self._open_receiver(node).assigned.append(Term(subject) if subject else chains.UNKNOWN)
        elif receiver and name in ("let", "also", "use", "takeIf", "takeUnless"):
            first.assigned[:] = [Term(receiver)]
        elif receiver and name in EACH:
            first.assigned[:] = [Term(receiver, (chains.ITERATE,))]
        else:
            self._handed += [(first, call, "it"), (self._open_receiver(node), call, "this")]

    def _note_block(self, call: Node, block: Node, receiver: Node | None, name: str, title: Node | None) -> None:
        """Ktor's groups of routes, and Kotest's tests."""
        is_installed = name == "install" and self.text(title) == "Routing"
        if (name in _ROUTE_GROUPS and not receiver) or name == "nest" or is_installed:
            self.groups.add(block.start_byte, block.end_byte, call)
        elif name.lower() in VERBS:
            self.groups.add(block.start_byte, block.end_byte, None)
        title = receiver if not name else None if receiver else title
        if title and title.type == "string_literal" and name in _SUITES | _CASES and b"io.kotest" in self.source:
            self.define_block(self.text(title)[1:-1], block, call, is_case=name in _CASES)

    def on_loop(self, node: Node) -> None:
        variable = first_of(node, "variable_declaration", "multi_variable_declaration")
        iterable = variable and variable.next_named_sibling
        for each in of_type(variable, "variable_declaration") or of_type(node, "variable_declaration"):
            self.declare_element(node, self._declared(each), iterable if each == variable else None)
            self.scope = self.scopes.advance(node.start_byte)

    def on_variable(self, node: Node) -> None:
        if node.type == "catch_block":
            self.declare(self.open_scope("block", node), self._declared(node), node.start_byte)
        elif variable := first_of(node, "variable_declaration"):
            self.declare(self.scope, self._declared(variable, last_child(node)), node.end_byte)

    def on_narrowing(self, node: Node) -> None:
        """After `x is Cart`, x is a Cart in that branch."""
        parts = children(node)
        if len(parts) < 2 or parts[0].type not in ("is_expression", "type_test") or not first_of(parts[0], "is"):
            return
        subject = first_of(node.parent, "when_subject") if parts[0].type == "type_test" else parts[0]
        variable = next(iter(children(subject)), None)
        if variable and variable.type in ("identifier", "variable_declaration") and parts[1].type != "type_test":
            name = self.name(first_of(variable, "identifier") or variable)
            self.declare(self.open_scope("block", parts[1]), Declared(name, last_child(parts[0])), 0)

    def on_return(self, node: Node) -> None:
        if (value := last_child(node)) and not node.child_by_field_name("label"):
            self.returns(Term(value))

    def on_assignment(self, node: Node) -> None:
        self.targets.update(each.id for each in children(node)[:1])
        if first_of(node, "="):
            super().on_assignment(node)
        elif first_of(node, "+="):
            self.on_appended(node)

    def on_annotation(self, node: Node) -> None:
        self.decorators.extend([] if self._annotation_name(node) in ("Suppress", "JvmStatic") else [node])

    def on_type(self, node: Node) -> None:
        self._type_mentions.append(node)

    def type_parameters(self, node: Node) -> Iterable[tuple[str, Node | None]]:
        for each in children(first_of(node, "type_parameters")):
            yield self.name(first_of(each, "identifier")), first_of(each, *_TYPES)

    def signature(self, definition: Definition) -> str:
        node = definition.node
        if definition.kind == "field":
            return super().signature(definition)
        marks = of_type(first_of(node, "modifiers"), "annotation")
        body = first_of(node, "function_body", "block", "getter", "property_delegate", *_BODIES)
        start = max((each.end_byte for each in marks), default=node.start_byte)
        return self.excerpt(start, body.start_byte if body else node.end_byte)

    def _first(self, node: Node) -> Node | None:
        """The first annotation of a top-level declaration, which lies outside its node."""
        annotations = self._top_annotations.get(node.id, [])
        self.decorators.extend(each for each in annotations if each not in self.decorators[-len(annotations) :])
        self.not_references.update(each.id for each in annotations if each.type == "call_expression")
        return next(iter(annotations), None)

    def _note_visibility(self, node: Node, qualname: str) -> None:
        modifier = first_of(first_of(node, "modifiers"), "visibility_modifier")
        if self.scope is self.module and self.text(modifier) == "private":
            self.note("private", qualname)

    def _declared(self, node: Node, value: Node | None = None) -> Declared:
        return Declared(self.name(first_of(node, "identifier")), first_of(node, *_TYPES), value)

    def _parameters(self, listed: Node | None) -> Iterator[Declared]:
        """Modifiers and defaults stand beside their parameter."""
        parts = children(listed)
        for before, node, after in zip([None, *parts], parts, [*parts[1:], None], strict=False):
            if node.type == "parameter":
                has_default = after is not None and after.type not in ("parameter", "parameter_modifiers")
                is_open = before is not None and before.type == "parameter_modifiers" and "vararg" in self.text(before)
                declared = self._declared(node, after if has_default else None)
                yield declared._replace(steps=(chains.SEQUENCE,) if is_open else ())

    def _annotations(self, node: Node) -> list[Node]:
        return [*self._top_annotations.get(node.id, ()), *of_type(first_of(node, "modifiers"), "annotation")]

    def _annotation_name(self, node: Node) -> str:
        return (self.call_parts(node) or (None, self.text(node)))[1]

    def _settings(self, node: Node) -> list[Node]:
        return [each for each in self._annotations(node) if self._annotation_name(each) in SETTING_MARKS]
