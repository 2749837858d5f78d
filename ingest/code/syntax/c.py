"""The definitions and expressions of C and C++."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from tree_sitter import Node

from ingest.code import chains
from ingest.code.chains import Chain, then
from ingest.code.syntax.dialect import Expressions, qualify
from ingest.code.syntax.nodes import blanked, children, first_of, last_child, of_type
from ingest.code.syntax.scopes import Scope, Slot, Term
from ingest.code.syntax.typed import Declared, Typed
from ingest.code.syntax.typed_expressions import Derivation

_ATTRIBUTES = rb"NONNULL|GUARDED_BY|LOCKS?_(?:REQUIRED|EXCLUDED|FUNCTION|RETURNED)|ATTRIBUTE_\w+|DEPRECATED|NOEXCEPT"

_ATTRIBUTES += rb"|OVERRIDE|NORETURN|NODISCARD|WARN_UNUSED_RESULT|RESTRICT|_EXPORT|_API"
_TEST_MACRO = re.compile(r"(?:TYPED_)?TEST(?:_[FP])?|BOOST_\w+_TEST_CASE|START_TEST|Test")
_TITLED_TEST = re.compile(r"(?:TEST_CASE|SCENARIO)\s*\(\s*\"([^\"\t\n]{1,200})")
_KEYWORDS = {
    *("const", "public", "private", "protected", "override", "noexcept", "true", "false"),
    *("return", "if", "for", "while", "switch"),
}
_TOP_LEVELS = ("translation_unit", "compound_statement", "ERROR")
_STATEMENT_HEAD = re.compile(rb"""[^;{"'/#]{0,500}""")
_MOST_STATEMENTS_BACK = 30
_TEST_FUNCTION = re.compile(r"test_?[A-Za-z]\w*|\w+_tests?")
_CALL_IN_MACRO = re.compile(
    r"""/\*.*?(?:\*/|\Z)|"(?>[^"\\]|\\.)*+"?|(?:\.|->|##)\s*\w+|\b([A-Za-z_]\w*+)\s*\(""", re.DOTALL
)


# Without a preprocessor, macros that stand for attributes would hide the declarations that they are on.
_ATTRIBUTE_MACRO = re.compile(
    rb"""(?P<linkage>\#\ *if(?:def\ +|\ +defined\ *\(?)__cplusplus\)?\s+(?:extern\ *"C"\s*\{|\})[^\n#]*+\s++\#\ *endif)
    | //[^\n]* | /\*[\s\S]*?(?:\*/|\Z) | "(?>[^"\\\n]|\\.)*+" | \#(?>[^\n\\]|\\[\s\S])*+
    | (?:\b(?:class|struct)\ +)(?P<export>[A-Z][A-Z\d_]{2,60})(?=\ +\w+\s*(?::[^:]|\{|final\b))
    | \b(?P<macro>(?=[A-Z])[A-Z\d_]{0,60}(?:%s)\b(?:\([^()]{0,200}\))?(?!\s*[),|])
      | [A-Z][A-Z\d]{1,30}_[A-Z\d_]{1,60}(?=\s+(?!const\b)\w+[\s*&]+[A-Za-z_]))"""
    % _ATTRIBUTES,
    re.VERBOSE,
)
_USES_QT = re.compile(rb"\bQ(?:_[A-Z]|[A-Z][a-z])|\b(?:signals|slots) *:")
_QT = re.compile(
    rb"""\b(?:(?P<section>signals|Q_SIGNALS)(?=\ *:\s) | (?:slots|Q_SLOTS)(?=\ *:\s)
    | (?:emit|Q_EMIT)(?=\ +[A-Za-z_]) | (?P<endless>forever|Q_FOREVER)(?=\s*\{)
    | (?P<loop>(?:foreach|Q_FOREACH)\ *\((?>[^(),<]|<[^<>]*+>)*+,)
    | Q_(?:OBJECT|GADGET|NAMESPACE|INVOKABLE|SLOT|SIGNAL|NOREPLY|SCRIPTABLE)\b | QML_(?:ELEMENT|SINGLETON|ANONYMOUS)\b
    | QT_(?:BEGIN|END)_NAMESPACE\b
    | Q(?:ML)?_(?:PROPERTY|ENUM|FLAG|DECLARE_|DISABLE_|INTERFACES|CLASSINFO|PLUGIN_|NAMED_|UNCREATABLE|UNUSED)\w*+
      \ *\((?>[^()]|\((?>[^()]|\([^()]*+\))*+\))*+\))
    | (?P<member>(?:(?<!\)\)),\s*+)?\bS(?:IGNAL|LOT)\(\ *\w++\ *\([^()]*+\)\ *\))""",
    re.VERBOSE,
)
# Generated tables hand these to macros by the hundred thousand.
_HEXADECIMAL = re.compile(rb"[\da-f]{7,}")
_TEMPLATE_ARGUMENTS = re.compile(r"<[^<>]*>")
_CASTS = re.compile(r"(?:static|dynamic|reinterpret|const)_cast\s*<(.*)>", re.DOTALL)
_MAKERS = re.compile(r"(?:\w+::)?make_(?:unique|shared)\s*<(.*)>", re.DOTALL)


class Declarator(NamedTuple):
    name: Node | None
    steps: tuple[str, ...]  # from the declared type to what the name holds or returns
    parameters: Node | None  # if it declares a function
    value: Node | None
    is_opaque: bool  # a pointer to a function


def declarator_of(node: Node | None) -> Declarator:
    steps: tuple[str, ...] = ()
    parameters = value = None
    is_opaque = False
    while node is not None and node.type.endswith("declarator") and node.type != "structured_binding_declarator":
        if node.type == "init_declarator":
            value = node.child_by_field_name("value")
        elif "function" in node.type:
            parameters, is_opaque = node.child_by_field_name("parameters"), False
        elif "pointer" in node.type or "array" in node.type:
            is_opaque = is_opaque or parameters is not None
            steps += (chains.SEQUENCE,)
        is_bare = node.type in ("reference_declarator", "parenthesized_declarator", "attributed_declarator")
        node = next(iter(children(node)), None) if is_bare else node.child_by_field_name("declarator")
    return Declarator(node, steps, None if is_opaque else parameters, value, is_opaque)


def scoped_names(text: str) -> tuple[str, ...]:
    """The parts of `a::B<int>::c`."""
    holder, operator, rest = re.split(r"(\boperator\b)", f"{text[:400]} operator", maxsplit=1)
    for _ in range(8):
        holder = _TEMPLATE_ARGUMENTS.sub("", holder)
    names = "".join(holder.split()).split("::")
    if rest:
        sign = rest.removesuffix("operator").strip()
        converts_to = " ".join(re.split(r"[(.]", sign)[0].split())
        names[-1] = f"{operator} {converts_to}" if sign[:1].isalpha() else operator + "".join(sign.split())
    return tuple(filter(None, names)) or ("",)


class CExpressions(Typed):
    has_bare_members = True
    has_pointers = True
    type_nodes = frozenset({"type_identifier", "template_type"})
    expressions = Expressions(
        names=frozenset({"identifier"}),
        members={"field_expression": ("argument", "field"), "qualified_identifier": ("scope", "name")},
        calls={"call_expression": "function"},
        indexes={"subscript_expression": "argument"},
        wrappers=frozenset({"parenthesized_expression", "template_function"}),
        literals=frozenset({"string_literal", "number_literal", "true", "false", "primitive_type"}),
        nothing=frozenset({"null"}),
    )
    # Conditional compilation leaves errors in sound files, which a repair would only make worse.
    layout = None

    @classmethod
    def prepared(cls, source: bytes) -> bytes:
        return _ATTRIBUTE_MACRO.sub(_blanked, _QT.sub(_without_qt, source) if _USES_QT.search(source) else source)

    def from_identifier(self, node: Node) -> Derivation | None:
        return (chains.LITERAL, ()) if _HEXADECIMAL.fullmatch(self.source, node.start_byte, node.end_byte) else None

    def member_parts(self, node: Node) -> tuple[Node | None, str] | None:
        parts = super().member_parts(node)
        return parts and (parts[0], scoped_names(parts[1])[-1])

    def from_field_expression(self, node: Node) -> Derivation:
        holder, name = self.member_parts(node) or (None, "")
        if not first_of(node, "->"):
            return holder, (chains.MEMBER + name,)
        if holder and self.source.endswith(b".get()", 0, holder.end_byte):
            holder = (self.call_parts(holder) or (holder, ""))[0]
        return holder, (chains.INDEX, chains.MEMBER + name)

    def from_qualified_identifier(self, node: Node) -> Derivation:
        first, *rest = scoped_names(self.text(node))
        if self.source.startswith(b"::", node.start_byte):
            return chains.GLOBAL + first, chains.members(*rest)
        return self.type_chain((first,), node.start_byte), chains.members(*rest)

    def from_call_expression(self, node: Node) -> Derivation | None:
        callee = node.child_by_field_name("function")
        text = self.text(callee) if callee and callee.type in ("template_function", "qualified_identifier") else ""
        if cast := _CASTS.fullmatch(text):
            return self.value_of_type(cast[1], node.start_byte), ()
        if made := _MAKERS.fullmatch(text):
            return self.type_chain(scoped_names(made[1]), node.start_byte), (chains.CALL, chains.SEQUENCE)
        return (last_child(node.child_by_field_name("arguments")), ()) if text == "std::move" else None

    def from_new_expression(self, node: Node) -> Derivation:
        return self.named_type(node.child_by_field_name("type")), (chains.CALL, chains.SEQUENCE)

    def from_compound_literal_expression(self, node: Node) -> Derivation:
        return self.named_type(node.child_by_field_name("type")), (chains.CALL,)

    def from_pointer_expression(self, node: Node) -> Derivation:
        is_address = self.text(node.child_by_field_name("operator")) == "&"
        return node.child_by_field_name("argument"), (chains.SEQUENCE if is_address else chains.INDEX,)

    def from_cast_expression(self, node: Node) -> Derivation:
        return self.cast(node)

    def from_this(self, node: Node) -> Derivation:
        return then(chains.SELF + self.class_at(node.start_byte), chains.SEQUENCE), ()


def _is_under_broken_method(node: Node) -> bool:
    """Whether it is indented below a member with an error, as the body of a method that lost its brace is."""
    above = node.prev_named_sibling if node.parent and node.parent.has_error else None
    for _ in range(_MOST_STATEMENTS_BACK):
        if above is None or above.start_point[1] < node.start_point[1]:
            break
        above = above.prev_named_sibling
    if above is None or above.type != "field_declaration" or not first_of(above, "function_declarator"):
        return False
    return (
        above.has_error and above.end_point[0] <= node.start_point[0] and 0 < above.start_point[1] < node.start_point[1]
    )


def _without_qt(match: re.Match[bytes]) -> bytes:
    """What Qt's macros stand for, or near enough."""
    text = match[0]
    if match["loop"]:
        return b"for" + blanked(text[3 : text.index(b"(")]) + text[text.index(b"(") : -1] + b":"
    if match["member"]:
        first, last = text.index(b"(") + 1, text.rindex(b"(")
        arrow = b"->" if text.startswith(b",") else b"  "  # the argument before it is the object
        return blanked(text[: first - 2]) + arrow + text[first:last] + blanked(text[last:])
    kept = b"public" if match["section"] else b"for(;;)" if match["endless"] else b""
    return kept + blanked(text)[len(kept) :]


def _blanked(match: re.Match[bytes]) -> bytes:
    if match.lastgroup is None:
        return match[0]
    start = match.start(match.lastgroup) - match.start()
    return match[0][:start] + re.sub(rb"[^\n]", b" ", match[0][start:])


class C(CExpressions):
    def __init__(self, source: bytes, root: Node) -> None:
        super().__init__(source, root)
        self._namespaces: list[tuple[int, str]] = []
        self._templates: dict[int, Node] = {}
        self._typedef_names: dict[int, str] = {}
        self._prototypes: list[Slot] = []
        self._defined: set[str] = set()
        self._macro_calls: list[tuple[int, str]] = []
        self._constructed: list[Node] = []

    def bind(self, qualname: str, name: str) -> Slot:
        self._namespaces = [each for each in self._namespaces if each[0] > self.position]
        self.namespace = ".".join(part for _, part in self._namespaces if part)
        if qualname == name and not all(part for _, part in self._namespaces):
            self.note("private", name)
        return super().bind(qualname, name)

    def on_include(self, node: Node) -> None:
        path = self.text(node.child_by_field_name("path"))
        if path[:1] in ('"', "<"):
            self.imports.append(chains.MODULE + path[:-1])
            self.note("includes", path[:-1])

    def on_namespace(self, node: Node) -> None:
        self._namespaces.append((node.end_byte, ".".join(scoped_names(self.text(node.child_by_field_name("name"))))))
        self.note("namespaces", ".".join(part for end, part in self._namespaces if part and end > node.start_byte))

    def on_using(self, node: Node) -> None:
        names = scoped_names(self.text(last_child(node)))
        if first_of(node, "namespace") and node.type == "using_declaration":
            self.shared(chains.STARS).assigned.append(chains.MODULE + ":" + ".".join(names))
        elif self.scope.kind != "type":
            name = self.text(node.child_by_field_name("name")) or names[-1]
            self.note(f"using {name}", ".".join(names))

    def on_template(self, node: Node) -> None:
        if inner := last_child(node):
            self._templates[inner.id] = self._templates.get(node.id, node)
        self.bind_type_parameters(self.open_scope("block", node), node)

    def type_parameters(self, node: Node) -> Iterable[tuple[str, Node | None]]:
        for each in children(node.child_by_field_name("parameters")) if node.type == "template_declaration" else ():
            yield self.text(first_of(each, "type_identifier")), None

    def on_class(self, node: Node) -> None:
        *holders, name = scoped_names(
            self.text(node.child_by_field_name("name")) or self._typedef_names.get(node.id, "")
        )
        if name:
            clause = of_type(first_of(node, "base_class_clause"), "qualified_identifier", *self.type_nodes)
            is_open = node.type == "enum_specifier" and not first_of(node, "class", "struct")
            body = None if is_open else node.child_by_field_name("body")
            if holders and (qualname := self.define(name, "class", self._part(holders), node, node)):
                self.shared(qualname).assigned.append(chains.DEFINITION + qualname)
                self.open_class(qualname, node, body, clause)
            else:
                self.define_class(name, node, body, clause, first=self._templates.get(node.id))

    def on_typedef(self, node: Node) -> None:
        kind = node.child_by_field_name("type")
        if kind is None:
            return
        for each in map(declarator_of, node.children_by_field_name("declarator")):
            name, tag = self.text(each.name), self.text(kind.child_by_field_name("name"))
            has_body = kind.child_by_field_name("body") is not None
            if has_body and not tag and kind.id not in self._typedef_names:
                self._typedef_names[kind.id] = name
            elif name != tag or each.steps:
                self._alias(name, node, kind, each, self._typedef_names.get(kind.id) or (tag if has_body else ""))

    def _alias(self, name: str, node: Node, kind: Node, declarator: Declarator, defined: str) -> None:
        target: Term | Chain = Term(kind, declarator.steps, is_type=True)
        if declarator.is_opaque or declarator.parameters:
            target = chains.UNKNOWN
        elif defined:
            target = then(chains.DEFINITION + qualify(self.owner, defined), chains.INSTANCE, *declarator.steps)
        self.define_alias(name, node, target, owns=not defined)

    def on_alias(self, node: Node) -> None:
        if kind := node.child_by_field_name("type"):
            self.define_alias(self.text(node.child_by_field_name("name")), node, Term(kind, is_type=True))

    def on_enumerator(self, node: Node) -> None:
        field = Declared(self.text(node.child_by_field_name("name")))
        is_local = self.scope.outside_blocks().kind == "function"
        (self.declare(self.scope, field, 0) if is_local else self.define_field(field, node)).assigned[:] = [
            chains.LITERAL
        ]

    def on_macro(self, node: Node) -> None:
        name, body = self.text(node.child_by_field_name("name")), node.child_by_field_name("value")
        listed = node.child_by_field_name("parameters")
        if (body or listed) and self.define(name, "function" if listed else "field", "", node, node):
            slot = self.shared(name)
            self.note("macros", name)
            slot.holder, slot.is_field = name, self.symbols.kind(name) == "field"
            other = self.text(body).strip()
            if listed or slot.is_field:
                alias = chains.GLOBAL + other if other.isidentifier() and other != name else chains.UNKNOWN
                slot.assigned[:] = [chains.DEFINITION + name] if listed else [*slot.assigned, alias]
            own = {"sizeof", "if", "while", "for", "switch", "return", *map(self.text, children(listed))}
            called = filter(None, _CALL_IN_MACRO.findall(self.text(body))) if listed else ()
            self._macro_calls.extend((node.start_byte, each) for each in called if each not in own)

    def on_titled(self, node: Node) -> None:
        title = _TITLED_TEST.match(self.excerpt(node.start_byte, node.end_byte))
        if title and (body := node.next_named_sibling) and body.type == "compound_statement":
            self.tests.append(qualname := self.define(title[1], "function", "", node, body, node))
            self.open_scope("function", body, qualname)

    def on_function(self, node: Node) -> None:
        declarator = declarator_of(node.child_by_field_name("declarator"))
        name, given = self.text(declarator.name), [self.text(each) for each in children(declarator.parameters)]
        if name in _KEYWORDS or (declarator.parameters is None and not declarator.is_opaque and "operator" not in name):
            return  # a statement, a class or a namespace that was misread
        if node.child_by_field_name("type") or not (name.isupper() or name == "Test") or name == self.owner:
            if self.scope.outside_blocks().kind != "function":
                self._define_function(node, declarator)
        elif self.scope.outside_blocks().kind != "function" and given and all(map(str.isidentifier, given[:2])):
            # A macro makes this function. For a fixture's test, that is a method of a class derived from the fixture.
            parts = given[: 1 if name.startswith("BOOST") else 2]
            qualname = self.define(parts[-1], "function", ".".join(parts[:-1]), node, node)
            outer = self.open_scope("type", node, self._part(parts[:1])) if name.endswith(("_F", "_P")) else None
            self.open_function(qualname, node, [], None, outer)
            self.tests.extend([qualname] if _TEST_MACRO.fullmatch(name) else [])

    def _define_function(self, node: Node, declarator: Declarator) -> None:
        *holders, name = scoped_names(self.text(declarator.name))
        owner = self._part(holders) if holders else self.scope.outside_blocks().owner
        if not (qualname := self.define(name, "function", owner, node, node, self._templates.get(node.id))):
            return
        kind, is_definition = node.child_by_field_name("type"), node.type == "function_definition"
        result = Term(kind, declarator.steps, is_type=True) if kind else None
        outer: Scope | None = self.open_scope("type", node, owner) if holders else None
        self.open_function(qualname, node, self._parameters(declarator.parameters), result, outer)
        if name != owner.rpartition(".")[2]:  # a constructor would hide its class
            slot = self.shared(qualname) if holders else self.bind(qualname, name)
            slot.assigned.append(chains.DEFINITION + qualname)
            self._note_linkage(slot, node, is_definition=is_definition)
        if is_definition and not owner and _TEST_FUNCTION.fullmatch(name):
            self.note("test functions", qualname)
            self.tests.append(qualname)

    def _note_linkage(self, slot: Slot, node: Node, *, is_definition: bool) -> None:
        storage = [self.text(each) for each in of_type(node, "storage_class_specifier")]
        if "static" in storage and "." not in slot.key:
            self.note("private", slot.key)
        if is_definition and not ("extern" in storage and node.type == "declaration"):
            self._defined.add(slot.key)
        else:
            self._prototypes.append(slot)

    def _part(self, holders: list[str]) -> str:
        """The name under which this file adds members to `a::B`, without what looks like a namespace."""
        start = next((place for place, each in enumerate(holders) if each[:1].isupper()), len(holders) - 1)
        owner = ".".join(holders[start:])
        whole = then(f"{chains.TYPE}|{holders[0]}", *chains.members(*holders[1:]))
        self.shared(chains.part_key(owner)).assigned.append(whole)
        return owner

    def on_declaration(self, node: Node) -> None:
        kind, is_local = node.child_by_field_name("type"), self.scope.outside_blocks().kind == "function"
        for each in map(declarator_of, node.children_by_field_name("declarator")):
            value = each.value or node.child_by_field_name("value") or node.child_by_field_name("default_value")
            variable = Declared(self.text(each.name), None if each.is_opaque else kind, value, each.steps)
            if is_local:
                self._declare_local(variable, each, node)
            elif self._is_misread(variable.name, node):
                continue
            elif each.parameters:
                if not variable.name.isupper() and (not node.parent or node.parent.type != "friend_declaration"):
                    self._define_function(node, each)
            elif self._is_parameter(node):
                continue
            elif variable.name.isidentifier() and (node.type == "declaration" or self.scope.kind == "type"):
                self._note_linkage(self.define_field(variable, node), node, is_definition=True)

    def _is_misread(self, name: str, node: Node) -> bool:
        """After a syntax error, a keyword may pass for a name, and a function's variable for the file's."""
        if not self.root.has_error:
            return False
        around = node.parent.type if node.parent else ""
        is_in_class = self.scope.outside_blocks().kind == "type"
        is_statement = around == "for_statement" or (around == "compound_statement" and is_in_class)
        if is_statement or _is_under_broken_method(node):
            return True
        if node.has_error and self.text(node).endswith((f"class {name};", f"struct {name};")):
            return True
        holder = node.parent if self.scope.outside_blocks() is self.module else None
        if holder and holder.type == "declaration_list":  # a namespace, whose contents may all be indented
            return name in _KEYWORDS or node.start_point[1] > holder.named_children[0].start_point[1]
        return name in _KEYWORDS or bool(holder and holder.type in _TOP_LEVELS and node.start_point[1])

    def _is_parameter(self, node: Node) -> bool:
        """Of a function whose opening bracket was lost: the statement closes a bracket that it did not open."""
        head = node.has_error and _STATEMENT_HEAD.match(self.source, node.start_byte)
        return bool(head and head[0].count(b")") > head[0].count(b"("))

    def _declare_local(self, variable: Declared, declarator: Declarator, node: Node) -> None:
        is_built = declarator.parameters or (variable.value and variable.value.type == "argument_list")
        if is_built and variable.type and variable.type.type == "primitive_type" and declarator.parameters:
            return  # a prototype
        if is_built and variable.type and not variable.steps:
            self._constructed.append(variable.type)
        self.declare(self.scope, variable, node.start_byte)

    def _parameters(self, listed: Node | None) -> list[Declared]:
        read = ((each, declarator_of(each.child_by_field_name("declarator"))) for each in children(listed))
        return [
            Declared(self.text(own.name), None if own.is_opaque else each.child_by_field_name("type"), None, own.steps)
            for each, own in read
        ]

    def on_lambda(self, node: Node) -> None:
        self.open_function("", node, self._parameters(declarator_of(node.child_by_field_name("declarator")).parameters))

    def on_catch(self, node: Node) -> None:
        scope = self.open_scope("block", node)
        for each in self._parameters(node.child_by_field_name("parameters")):
            self.declare(scope, each, node.start_byte)

    def on_loop(self, node: Node) -> None:
        own = declarator_of(node.child_by_field_name("declarator"))
        variable = Declared(self.text(own.name), node.child_by_field_name("type"), None, own.steps)
        self.declare_element(node, variable, node.child_by_field_name("right"))

    def on_initializer(self, node: Node) -> None:
        self.implied.extend((node, (self.text(each),)) for each in of_type(node, "field_identifier"))

    def implied_chains(self) -> Iterable[tuple[int, Chain]]:
        yield from super().implied_chains()
        yield from ((at, then(chains.GLOBAL + name, chains.CALL)) for at, name in self._macro_calls)
        yield from ((each.start_byte, then(self.named_type(each), chains.CALL)) for each in self._constructed)
        for slot in self._prototypes:
            slot.is_prototype = slot.key not in self._defined
