"""The expressions, types, patterns and comments of JavaScript and TypeScript."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from ingest.code import chains
from ingest.code.chains import Chain, then
from ingest.code.syntax.dialect import Dialect, Expressions
from ingest.code.syntax.nodes import children
from ingest.code.syntax.recovery import Layout
from ingest.code.syntax.scopes import Definition

FUNCTIONS = frozenset({"function_expression", "generator_function", "arrow_function"})
_SEE_THROUGH = {"Promise", "PromiseLike", "Awaited", "Readonly", "Partial", "Required", "NonNullable"}
_SEQUENCES = {"Array", "ReadonlyArray", "Set", "ReadonlySet", "Iterable", "AsyncIterable"}
_TYPE_GROUPS = {"type_annotation", "union_type", "parenthesized_type", "readonly_type"}
_NAME = rb"[\w$#\x80-\xff]+"


class JavaScriptExpressions(Dialect):
    expressions = Expressions(
        names=frozenset({"identifier", "type_identifier", "shorthand_property_identifier", "this", "super"}),
        members={
            "member_expression": ("object", "property"),
            "nested_identifier": ("object", "property"),
            "nested_type_identifier": ("module", "name"),
        },
        calls={"call_expression": "function", "new_expression": "constructor"},
        indexes={"subscript_expression": "object"},
        wrappers=frozenset(
            {"parenthesized_expression", "await_expression", "non_null_expression", "satisfies_expression"}
            | {"instantiation_expression", "generic_type"}
        ),
        literals=frozenset({"string", "template_string", "number", "regex", "true", "false", "array"}),
        nothing=frozenset({"null", "undefined"}),
    )
    layout = Layout(
        opener=re.compile(rb"\{\s*(//.*)?$"),
        closer=b"}",
        filler=b"",
        continuation=re.compile(rb"[)\]}>{.?:|&]|(else|catch|finally)\b"),
        class_header=re.compile(rb"\s*(export\s+)?(default\s+)?(abstract\s+)?(class|interface)\s+" + _NAME),
        function_header=re.compile(
            rb"\s*((export|default|async|static|public|private|protected|function\*?)\s+)*%s(?=\s*[(<])" % _NAME
        ),
        class_stub=b" {",
        function_stub=b"() {",
    )

    def __init__(self, source: bytes, root: Node) -> None:
        super().__init__(source, root)
        self.known_values: dict[int, Chain] = {}  # function, class and object expressions that got a name

    def head(self, node: Node) -> Chain | None:
        if node.type == "as_expression":
            values = self.types(children(node)[-1]) if len(children(node)) == 2 else []
            return values[0] if len(values) == 1 else chains.UNKNOWN
        return self.required(node) or self.known_values.get(node.id)

    def lookup(self, name: str, position: int) -> Chain:
        chain = super().lookup(name, position)
        return chains.MODULE if chain == chains.GLOBAL + "exports" else chain

    def chain(self, start: Node, seen: set[int] | None = None) -> Chain:
        chain = super().chain(start, seen)
        own = then(chains.GLOBAL + "module", chains.MEMBER + "exports")
        return chains.MODULE + chain[len(own) :] if then(chain, "").startswith(then(own, "")) else chain

    def required(self, node: Node) -> Chain | None:
        """The module of `require('x')` or `import('x')`."""
        callee = node.child_by_field_name("function") if node.type == "call_expression" else None
        if callee is None or callee.type not in ("identifier", "import"):
            return None
        if self.text(callee) not in ("require", "import"):
            return None
        arguments = children(node.child_by_field_name("arguments"))
        return self.module_of(arguments[0]) if arguments and arguments[0].type == "string" else chains.UNKNOWN

    def module_of(self, specifier: Node) -> Chain:
        name = self.name(specifier)
        return chains.MODULE + name if name else chains.UNKNOWN

    def name(self, node: Node | None) -> str:
        """A property name, title or specifier, without quotes and on one line."""
        if node is None or node.type == "computed_property_name":
            return ""
        text = self.text(node)
        return " ".join(text[1:-1].split()) if node.type in ("string", "template_string") else text

    def unwrap(self, node: Node | None) -> Node | None:
        """The expression inside parentheses, casts and chained assignments."""
        while node is not None:
            if node.type == "assignment_expression":
                node = node.child_by_field_name("right")
            elif node.type in ("parenthesized_expression", "satisfies_expression", "as_expression"):
                node = next(iter(children(node)), None)
            else:
                break
        return node

    def dotted(self, node: Node | None) -> list[str]:
        names = []
        while node is not None and node.type == "member_expression":
            names.append(self.text(node.child_by_field_name("property")))
            node = node.child_by_field_name("object")
        return [self.text(node), *reversed(names)] if node and node.type in ("identifier", "this") else []

    def alternatives(self, node: Node) -> list[Node] | None:
        parts = children(node)
        if node.type == "ternary_expression":
            return parts[1:]
        if node.type == "binary_expression" and self.text(node.child_by_field_name("operator")) in ("||", "??", "&&"):
            return parts
        if node.type == "as_expression" and parts:
            inner = self.unwrap(node)
            return parts[:1] if len(parts) == 1 or (inner and inner.id in self.known_values) else None
        return parts[-1:] if node.type == "assignment_expression" else None

    def types(self, node: Node) -> list[Chain]:
        values = []
        pending: list[tuple[Node, tuple[str, ...]]] = [(node, ())]
        while pending:
            node, steps = pending.pop()
            generic = self.text(node.child_by_field_name("name")) if node.type == "generic_type" else ""
            arguments = children(node.child_by_field_name("type_arguments"))
            if node.type in _TYPE_GROUPS or generic in _SEE_THROUGH:
                pending.extend((inner, steps) for inner in arguments or children(node))
            elif node.type == "array_type" or generic in _SEQUENCES:
                pending.extend((inner, (chains.SEQUENCE, *steps)) for inner in (arguments or children(node))[:1])
            elif generic == "Record":
                pending.extend((inner, (chains.MAPPING, *steps)) for inner in arguments[1:])
            elif value := self._plain_type(node):
                values.append(then(value, *steps))
        return values

    def _plain_type(self, node: Node) -> Chain | None:
        if node.type in ("type_identifier", "nested_type_identifier", "generic_type"):
            return then(self.chain(node), chains.INSTANCE)
        if node.type == "this_type":
            return self.lookup("this", node.start_byte)
        if node.type == "type_query" and children(node):
            return self.chain(children(node)[0])
        if node.type not in ("predefined_type", "literal_type"):
            return chains.UNKNOWN
        if self.text(node) in ("null", "undefined", "void", "never"):
            return None
        return chains.UNKNOWN if self.text(node) in ("any", "unknown", "object") else chains.LITERAL

    def destructure(self, pattern: Node | None) -> Iterator[tuple[Node, tuple[str, ...] | None]]:
        """Each name that a pattern binds, with the steps from the whole value to it, or None if they are unknown."""
        pending: list[tuple[Node | None, tuple[str, ...] | None]] = [(pattern, ())]
        while pending:
            node, steps = pending.pop()
            if node is None:
                continue
            if node.type == "identifier":
                yield node, steps
            elif node.type == "shorthand_property_identifier_pattern":
                yield node, None if steps is None else (*steps, chains.MEMBER + self.text(node))
            elif node.type == "pair_pattern":
                key = self.name(node.child_by_field_name("key"))
                inner = (*steps, chains.MEMBER + key) if key and steps is not None else None
                pending.append((node.child_by_field_name("value"), inner))
            elif node.type in ("assignment_pattern", "object_assignment_pattern"):
                pending.append((node.child_by_field_name("left"), steps))
            elif node.type in ("object_pattern", "array_pattern", "rest_pattern"):
                inner = steps if node.type == "object_pattern" else None
                pending.extend((child, inner) for child in reversed(children(node)))

    def signature(self, definition: Definition) -> str:
        node, extent = definition.node, definition.extent
        body = node.child_by_field_name("body") if definition.kind != "field" else None
        start = next((child for child in extent.children if child.type not in ("decorator", "comment")), extent)
        return self.excerpt(start.start_byte, body.start_byte if body else extent.end_byte).rstrip("; \n")

    def doc(self, definition: Definition) -> str:
        extent = definition.extent
        # Looking at the text first spares most sibling look-ups, which tree-sitter makes from the root.
        if b"*/" not in self.source[max(0, extent.start_byte - 200) : extent.start_byte]:
            return ""
        previous = extent.prev_named_sibling
        while previous and previous.type == "decorator":
            previous = previous.prev_named_sibling
        is_near = previous is not None and previous.end_point[0] + 3 >= definition.first_line
        return self._jsdoc(previous) if previous and is_near else ""

    def module_doc(self) -> str:
        nodes = [node for node in self.root.named_children[:3] if node.type != "hash_bang_line"]
        if len(nodes) > 1 and nodes[1].start_point[0] - nodes[0].end_point[0] < 2:
            attached = nodes[1].type not in ("import_statement", "comment")
            if attached and not re.search(r"@(module|file)", self.text(nodes[0])):
                return ""
        return self._jsdoc(nodes[0]) if nodes else ""

    def _jsdoc(self, node: Node) -> str:
        if node.type != "comment" or not self.source.startswith(b"/**", node.start_byte):
            return ""
        text = self.excerpt(node.start_byte + 3, node.end_byte - 2)
        return re.sub(r"(?m)^[ \t]*\*? ?", "", text).strip()
