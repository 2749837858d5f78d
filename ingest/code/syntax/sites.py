"""Finds a file's sites, the expressions that may communicate with another service, and keeps them as forms."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from sys import intern
from typing import TYPE_CHECKING

from tree_sitter import Node

from ingest.code import chains
from ingest.code.forms import (
    CONFIGURED,
    EITHER,
    INDEXED,
    JOINED,
    LIST,
    QUERY,
    RECORD,
    WITHIN,
    Call,
    Form,
    Function,
    Name,
    Parameter,
    encode_form,
)
from ingest.code.syntax.nodes import anonymous, children, first_of, last_child
from ingest.code.syntax.scopes import Slot, Term

if TYPE_CHECKING:
    from ingest.code.syntax.dialect import Dialect

_SUMS = frozenset({"binary_expression", "binary_operator", "binary"})
_STRINGS = {"string", "template_string", "concatenated_string", "interpolated_string_expression"}
_STRINGS |= {"encapsed_string"}
_FUNCTIONS = {"lambda", "lambda_expression", "arrow_function", "function_expression", "func_literal"}
_FUNCTIONS |= {"closure_expression", "method_definition", "lambda_literal", "anonymous_function", "block", "do_block"}

# Wide on purpose: the rules that decide come later, when imports are resolved.
_HINT = re.compile(
    rb"""["'`]/|[}sdv]/|/["'`{$%]|ur[li]|http|request|fetch|axios|client|endpoint|rout|ap[ip]\b|api[/_]|mux|blueprint
    |host|addr|\bbase\b|env|group|prefix|mount|serv(?:ic|er)|topic|queue|channel|subject|publish|subscri|produc|consum|kafka
    |listen|send|regist|\bv\d\b|setup\(|\bemit|\b(?:re_)?path\(|\.(?:map|nest|handle)\w*\(["`]""",
    re.VERBOSE,
)
_SQL = re.compile(rb"""["'`]\s{0,80}(?:select\s|insert\s+into|update\s|delete\s+from|with\s|create\s+table)""")
_HINT_BYTES = 300
_SHORT_STRING = 120
_MOST_VALUES = 6
_MOST_GROUPS = 10


_LISTS = {"list", "tuple", "set", "array", "array_expression", "element_value_array_initializer", "array_initializer"}
_LISTS |= {"collection_expression", "initializer_list", "tuple_expression", "collection_literal", "symbol_array"}
_LISTS |= {"string_array"}
_RECORDS = {"dictionary", "object", "literal_value", "hash"}
_INITIALIZERS = ("literal_value", "initializer_expression", "field_initializer_list")
_LABELLED = {"keyword_argument", "pair", "element_value_pair", "keyed_element", "field_initializer"}
_HAVE_LAST = {"argument", "attribute_argument", "literal_element", "arrow_expression_clause", "reference_expression"}
_HAVE_LAST |= {"unary_expression", "pointer_expression", "cast_expression", "array_creation_expression"}
_HAVE_LAST |= {"compound_literal_expression", "value_argument", "array_element_initializer"}
_MAY_BE_LABELLED = {"argument", "attribute_argument", "assignment_expression", "value_argument"}
_MAY_BE_LABELLED |= {"array_element_initializer"}
_HAVE_FIRST = {"try_expression", "as_expression", "postfix_unary_expression", "expression_element"}
_OPENING = re.compile(rb"""[\w@$]{0,3}#*(?:\"\"\"|'''|["'`])""")
_CLOSING = re.compile(rb"""(?:\"\"\"|'''|["'`])#*$""")
_ESCAPE = re.compile(r"\\(?:[nrt\n]|(?=[\"'`]|\$\{))")
_MOST_NODES = 150
_MOST_DEPTH = 30
_MOST_CHARS = 4000


class SiteReader:
    """Selects the sites by hints in their text, such as a path or the word `topic`."""

    def __init__(self, dialect: "Dialect") -> None:
        self._dialect = dialect
        self._lowered = dialect.source.lower()
        self._sites: defaultdict[str, list[Form]] = defaultdict(list)
        self._forms = _FormReader(dialect)

    @cached_property
    def _tests(self) -> set[str]:
        return set(self._dialect.tests)

    @cached_property
    def _decorators(self) -> set[int]:
        return {each.id for each in self._dialect.decorators}

    def offer(self, call: Node) -> None:
        """Keeps the outermost call of a method chain, if it may be a site."""
        owner = self._dialect.owners.at(call.start_byte)
        is_grouped = self._dialect.groups.at(call.start_byte) is not None
        if owner not in self._tests and call.id not in self._decorators and (is_grouped or self._has_hint(call)):
            self._sites[owner].append(self._in_groups(call, _MOST_GROUPS))

    def _in_groups(self, call: Node, depth: int) -> Form:
        form, group = self._forms.read(call), self._dialect.groups.at(call.start_byte)
        if group is None or not depth or not isinstance(form, Call):
            return form
        return form._replace(keywords=(*form.keywords, (WITHIN, self._in_groups(group, depth - 1))))

    def bindings(self, shared: Iterable[Slot]) -> dict[str, tuple[str, ...]]:
        """The encoded sites and forms, as entries of FileParse.bindings. Call it after the last `offer`."""
        self._read_decorators()
        self._read_queries()
        for key, value in self._dialect.configured:
            if (owner := self._dialect.owners.at(key.start_byte)) not in self._tests and self._has_hint(value):
                self._sites[owner].append(Call(CONFIGURED, (self._forms.read(key), self._forms.read(value))))
        found = {chains.sites_key(owner): forms for owner, forms in self._sites.items()}
        for slot in list(shared):
            nodes = _value_nodes(slot)
            if len(nodes) <= _MOST_VALUES and any(self._may_hold_address(node, slot.key) for node in nodes):
                found[chains.forms_key(slot.key)] = [self._forms.read_slot(slot)]
        return {intern(key): tuple(map(encode_form, forms)) for key, forms in found.items()}

    def _has_hint(self, node: Node) -> bool:
        start, end = node.start_byte, node.end_byte
        if end - start <= 2 * _HINT_BYTES:
            return _HINT.search(self._lowered, start, end) is not None
        return any(_HINT.search(self._lowered, at, at + _HINT_BYTES) for at in (start, end - _HINT_BYTES))

    def _may_hold_address(self, node: Node, key: str) -> bool:
        if _is_string(node) and node.end_byte - node.start_byte < _SHORT_STRING:
            return b" " not in self._lowered[node.start_byte : node.end_byte] or self._has_hint(node)
        if key.endswith(("\tbases", "\talias")) or node.type.endswith(("function", "definition", "lambda", "class")):
            return False
        local = (
            self._dialect.scopes.at(node.start_byte).find(self._dialect.text(node), node.start_byte)
            if node.type == "identifier"
            else None
        )
        if local and not self._dialect.is_shared(local) and any(map(self._has_hint, _value_nodes(local))):
            return True
        return self._has_hint(node) or _HINT.search(key.rpartition(".")[2].lower().encode()) is not None

    def _read_decorators(self) -> None:
        for node in self._dialect.decorators:
            owner = self._dialect.owners.at(node.start_byte)
            is_irrelevant = owner in self._tests and not self._has_hint(node)
            if not is_irrelevant and isinstance(form := self._forms.read(node), Call):
                self._sites[owner].append(form._replace(is_decorator=True))

    def _read_queries(self) -> None:
        seen = set()
        for match in _SQL.finditer(self._lowered):
            owner = self._dialect.owners.at(match.start())
            node = self._dialect.root.named_descendant_for_byte_range(match.start(), match.end())
            if owner in self._tests or node is None or not _is_string(node):
                continue
            for _ in range(100):
                if (parent := node.parent) is None or not (parent.type in _SUMS or _is_string(parent)):
                    break
                node = parent
            if node.id not in seen:
                seen.add(node.id)
                self._sites[owner].append(Call(QUERY, (self._forms.read(node),), line=node.start_point[0] + 1))


def _is_string(node: Node) -> bool:
    return node.type in _STRINGS or node.type.endswith("string_literal")


def _value_nodes(slot: Slot) -> list[Node]:
    terms = (each for each in slot.assigned if isinstance(each, Term) and not each.is_type and not each.steps)
    return [*(each.node for each in terms), *slot.written]


class _FormReader:
    """Turns syntax nodes into forms. The grammars name these nodes so alike that one reader serves them all."""

    def __init__(self, dialect: "Dialect") -> None:
        self._dialect = dialect
        self._table = dialect.expressions
        self._budget = 0
        self._depth = 0
        self._open: set[str] = set()

    def read(self, node: Node) -> Form:
        self._budget = _MOST_NODES
        return self._form(node)

    def read_slot(self, slot: Slot) -> Form:
        self._budget = _MOST_NODES
        return self._values(slot)

    def _values(self, slot: Slot) -> Form:
        if slot.key in self._open:
            return None
        self._open.add(slot.key)
        values = [self._form(node) for node in _value_nodes(slot) if node.type not in self._table.nothing]
        form = values[0] if len(values) == 1 else Call(EITHER, tuple(values)) if values else None
        if slot.appended:
            form = Call(JOINED, (form, *map(self._form, slot.appended)))
        self._open.discard(slot.key)
        return form

    def _form(self, node: Node | None) -> Form:
        if node is None or self._budget <= 0 or self._depth > _MOST_DEPTH:
            return None
        self._budget -= 1
        self._depth += 1
        try:
            return self._read(node)
        finally:
            self._depth -= 1

    def _read(self, node: Node) -> Form:
        kind, dialect = node.type, self._dialect
        if parts := dialect.call_parts(node):
            return self._call(node, *parts)
        if kind in self._table.names:
            return self._name(dialect.text(node), node.start_byte, node)
        if kind in ("simple_symbol", "bare_symbol", "bare_string"):
            return dialect.text(node).lstrip(":")
        if _is_string(node):
            return self._string(node)
        if parts := dialect.member_parts(node):
            return Name(parts[1], dialect.chain(node), self._form(parts[0]))
        if kind in self._table.wrappers or kind in _HAVE_FIRST:
            return self._form(next(iter(children(node)), None))
        if (options := dialect.alternatives(node)) is not None:
            return Call(EITHER, tuple(map(self._form, options)))
        is_list = kind == "array_creation_expression" and first_of(node, "array_element_initializer")  # PHP's
        if is_list:
            return self._collection(node)
        return self._form(last_child(node)) if kind in _HAVE_LAST else self._compound(node)

    def _collection(self, node: Node) -> Form:
        given, named = self._arguments(children(node))
        return Call(RECORD if named else LIST, given, named, line=node.start_point[0] + 1)

    def _compound(self, node: Node) -> Form:
        if node.type in _SUMS:
            return self._sum(node)
        if node.type in _FUNCTIONS:
            return Function(anonymous(node))
        if node.type in _LISTS or node.type in _RECORDS:
            return self._collection(node)
        if node.type in self._table.indexes:
            holder = node.child_by_field_name(self._table.indexes[node.type]) or children(node)[0]
            key = last_child(node)
            key = last_child(key) if key and key.type.endswith("argument_list") else key
            return Call(INDEXED, (self._form(key),), receiver=self._form(holder))
        if node.type in ("class_literal", "typeof_expression", "method_reference"):
            return Name(self._dialect.text(last_child(node)), self._dialect.chain(node))
        return self._dialect.text(node) if "integer" in node.type or node.type in ("number", "int_literal") else None

    def _name(self, name: str, position: int, node: Node | None = None) -> Form:
        dialect = self._dialect
        slot = dialect.scopes.at(position).find(name, position)
        chain = dialect.chain(node) if node else dialect.lookup(name, position)
        name = name.removeprefix("$") if node and node.type == "variable_name" else name
        if slot and not dialect.is_shared(slot):
            if slot.parameter:
                return Parameter(name, chain, *slot.parameter, self._values(slot))
            if (form := self._values(slot)) is not None:
                return form
        return Name(name, chain)

    def _string(self, node: Node) -> Form:
        if node.type == "concatenated_string":
            return Call(JOINED, tuple(map(self._form, children(node))))
        source, parts = self._dialect.source, list[Form]()
        opening = _OPENING.match(source, node.start_byte, node.end_byte - 1)
        at = opening.end() if opening else node.start_byte
        for start, end, inner in self._dialect.holes(node):
            value = self._name(inner, start) if isinstance(inner, str) else self._form(inner)
            parts += [_literal(source[at:start]), value]
            at = end
        closing = _CLOSING.search(source, max(at, node.end_byte - 8), node.end_byte)
        parts.append(_literal(source[at : closing.start() if closing else node.end_byte]))
        return parts[0] if len(parts) == 1 else Call(JOINED, tuple(each for each in parts if each != ""))

    def _sum(self, node: Node) -> Form:
        """In a loop, since a long query is a sum that leans to the left."""
        parts: list[Node | None] = []
        left: Node | None = node
        while left is not None and left.type in _SUMS and self._operator(left) == self._dialect.concatenation:
            parts.append(left.child_by_field_name("right"))
            left = left.child_by_field_name("left")
        if parts:
            return Call(JOINED, tuple(map(self._form, [left, *reversed(parts)][:_MOST_NODES])))
        if self._operator(node) != "%":
            return None
        right = node.child_by_field_name("right")
        values = children(right) if right and right.type == "tuple" else [right]
        return Call("format", tuple(map(self._form, values)), receiver=self._form(node.child_by_field_name("left")))

    def _operator(self, node: Node) -> str:
        return self._dialect.text(node.child_by_field_name("operator"))

    def _call(self, node: Node, receiver: Node | None, name: str) -> Form:
        listed, items = self._dialect.arguments_of(node)
        # The receiver is read first: in a row of calls, it holds what the last one is about.
        holder = self._form(receiver)
        given, named = self._arguments([*items, *children(first_of(node, *_INITIALIZERS))])
        callee = self._dialect.chain(node).rpartition(chains.SEPARATOR + chains.CALL)[0]
        row, column = listed.start_point if listed and receiver else node.start_point
        return Call(name, given, named, holder, callee, row + 1, column)

    def _arguments(self, nodes: list[Node]) -> tuple[tuple[Form, ...], tuple[tuple[str, Form], ...]]:
        read = [(label, self._form(value)) for label, value in self._labelled(nodes[:_MOST_NODES])]
        return tuple(form for label, form in read if not label), tuple(each for each in read if each[0])

    def _labelled(self, nodes: list[Node]) -> Iterator[tuple[str, Node | None]]:
        for node in nodes:
            inner = children(node)
            is_named = node.type in _MAY_BE_LABELLED and len(inner) == 2
            if inner and (is_named or node.type in _LABELLED):
                yield self._dialect.text(inner[0]).lstrip(":").strip("\"'")[:100], inner[-1]
            elif node.type in ("shorthand_property_identifier", "method_definition"):
                yield self._dialect.text(node.child_by_field_name("name") or node), node
            else:
                yield "", node


def _literal(raw: bytes) -> str:
    return _ESCAPE.sub(lambda match: " " * (len(match[0]) - 1), raw[:_MOST_CHARS].decode("utf-8", "ignore"))
