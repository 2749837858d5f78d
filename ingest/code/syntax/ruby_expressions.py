"""The expressions of Ruby, where every member that is named is called."""

import re
from collections.abc import Iterable

from tree_sitter import Node

from ingest.code import chains
from ingest.code.chains import Chain, then
from ingest.code.syntax.dialect import Expressions
from ingest.code.syntax.nodes import children, comment_above, first_of, of_type
from ingest.code.syntax.scopes import Definition, Regions
from ingest.code.syntax.typed import Typed
from ingest.code.syntax.typed_expressions import Derivation

CONSTANTS = ("constant", "scope_resolution")
SELF = "self"
# Slots that no variable can collide with.
METHOD_NAME = "<method>"
_PATH = re.compile(rb"(?:[A-Z]\w*+)?(?>::\w++)++")
_SENDS = ("send", "public_send", "__send__", "try", "try!")
_GIVE_RECEIVER = ("tap", "dup", "clone", "freeze", "presence", "reload")
_HAVE_LAST = {"body_statement", "block_body", "then", "else", "begin", "parenthesized_statements"}


class RubyExpressions(Typed):
    expressions = Expressions(
        names=frozenset({"identifier", "constant", "instance_variable", "class_variable"}),
        members={"scope_resolution": ("scope", "name")},
        calls={},
        indexes={"element_reference": "object"},
        wrappers=frozenset(),
        literals=frozenset(
            {"string", "chained_string", "simple_symbol", "integer", "float", "true", "false", "regex", "range"}
            | {"array", "hash", "string_array", "symbol_array", "heredoc_beginning"}
        ),
        nothing=frozenset({"nil", "return"}),
    )
    layout = None

    def __init__(self, source: bytes, root: Node) -> None:
        super().__init__(source, root)
        self.nesting = Regions[tuple[str, ...]](())  # the classes and modules around a place, outermost first
        self.targets: set[int] = set()  # of assignments

    def constant(self, name: str, nesting: Iterable[str], *, inherited: bool = True) -> Chain:
        """A base is not looked for among inherited constants, which would depend on the bases themselves."""
        around = "" if name.startswith("::") else " ".join(nesting)
        return f"{chains.GLOBAL}{'' if inherited else '!'}{around}|{name.removeprefix('::')}"

    def base(self, node: Node, nesting: Iterable[str]) -> Chain:
        if node.type not in CONSTANTS:
            return chains.LITERAL if self.text(node).startswith(("Struct.", "Data.")) else chains.UNKNOWN
        return self.constant("".join(self.text(node).split()), nesting, inherited=False)

    def ignore(self, node: Node | None) -> None:
        pending = [node] if node else []
        while pending:
            self.not_references.add((node := pending.pop()).id)
            pending += node.named_children

    def self_at(self, position: int) -> Chain:
        """At the top level, that is the file."""
        slot = self.scopes.at(position).find(SELF, position)
        return str(slot.assigned[0]) if slot else chains.MODULE

    def symbol(self, node: Node | None) -> str:
        """The name in a symbol or a plain string, or nothing."""
        is_plain = node and node.type in ("simple_symbol", "hash_key_symbol", "string", "delimited_symbol")
        return self.text(node).lstrip(":").strip("\"'") if is_plain and not first_of(node, "interpolation") else ""

    def options(self, call: Node) -> dict[str, Node | None]:
        pairs = of_type(call.child_by_field_name("arguments"), "pair")
        return {self.symbol(each.child_by_field_name("key")): each.child_by_field_name("value") for each in pairs}

    def alternatives(self, node: Node) -> list[Node] | None:
        kind, parts = node.type, children(node)
        if kind in _HAVE_LAST:
            return [each for each in parts if each.type not in ("rescue", "ensure")][-1:]
        if kind in ("conditional", "if", "unless", "elsif"):
            return parts[1:]
        if kind in ("if_modifier", "unless_modifier"):
            return parts[:1]
        if kind == "assignment":
            return parts[-1:]
        operator = self.text(node.child_by_field_name("operator"))
        if operator in ("||", "or", "||=") and kind != "call":
            return parts
        return [] if kind == "call" and self.call_parts(node) in ((None, "raise"), (None, "fail")) else None

    def call_parts(self, node: Node) -> tuple[Node | None, str] | None:
        if node.type == "identifier" and not self.scopes.at(node.start_byte).find(self.text(node), node.start_byte):
            return None, self.text(node)
        if node.type != "call":
            return None
        return node.child_by_field_name("receiver"), self.text(node.child_by_field_name("method")) or "call"

    def arguments_of(self, call: Node) -> tuple[Node | None, list[Node]]:
        listed, given = super().arguments_of(call)
        return listed, [*given, *call.children_by_field_name("block")]

    def _bare(self, name: str, position: int) -> Derivation:
        if slot := self.scopes.at(position).find(name, position):
            return self.lookup(name, position), (chains.CALL,) if slot.holder else ()
        return self.self_at(position), (chains.MEMBER + name, chains.CALL)

    def from_identifier(self, node: Node) -> Derivation:
        return self._bare(self.text(node), node.start_byte)

    from_hash_key_symbol = from_identifier

    def from_call(self, node: Node) -> Derivation:
        (receiver, name), method = self.call_parts(node) or (None, ""), node.child_by_field_name("method")
        self.not_references.update([method.id] if method else [])
        if method and method.type == "super":
            return self.from_super(node)
        given = children(node.child_by_field_name("arguments"))
        if name in (*_SENDS, "method") and given and (sent := self.symbol(given[0])):
            steps = (chains.MEMBER + sent,) if name == "method" else (chains.MEMBER + sent, chains.CALL)
            return receiver or self.self_at(node.start_byte), steps
        if receiver is None:
            slot = self.scopes.at(node.start_byte).find(name, node.start_byte)
            if slot and slot.holder:
                return self._bare(name, node.start_byte)
            # `Integer("1")` is a method, and must not be taken for the constant.
            if name[:1].isupper():
                return chains.LITERAL, ()
        elif name in _GIVE_RECEIVER:
            return receiver, ()
        name += "=" * (node.id in self.targets)
        return receiver or self.self_at(node.start_byte), (chains.MEMBER + name, chains.CALL)

    def from_super(self, node: Node) -> Derivation:
        slot, own = self.scopes.at(node.start_byte).find(METHOD_NAME, node.start_byte), self.self_at(node.start_byte)
        if slot is None or own[0] not in (chains.SELF, chains.OWN_CLASS):
            return None, (chains.CALL,)
        mark = chains.SINGLETON if own[0] == chains.OWN_CLASS else ""
        return chains.SUPER + own[1:], (f"{chains.MEMBER}{slot.key}{mark}", chains.CALL)

    def from_simple_symbol(self, node: Node) -> Derivation | None:
        """`carts.map(&:total)` calls that method of each."""
        holder = node.parent
        if holder is None or holder.type != "block_argument":
            return None
        call = holder.parent and holder.parent.parent
        receiver = call and call.child_by_field_name("receiver")
        elements = then(self.chain(receiver), chains.ITERATE) if receiver and receiver.type != "call" else None
        return elements, (chains.MEMBER + self.symbol(node), chains.CALL)

    def from_constant(self, node: Node) -> Derivation:
        return self.constant(self.text(node), self.nesting.at(node.start_byte)), ()

    def from_scope_resolution(self, node: Node) -> Derivation | None:
        """The modules before the last name only qualify it, and are not used."""
        if not _PATH.fullmatch(self.source, node.start_byte, node.end_byte):
            self.ignore(node.child_by_field_name("name"))
            return None
        self.ignore(node)
        return self.from_constant(node)

    def from_instance_variable(self, node: Node) -> Derivation:
        name, own = self.text(node), self.self_at(node.start_byte)
        if own[0] in (chains.SELF, chains.OWN_CLASS):
            return own, (chains.MEMBER + name,)
        is_bound = self.scopes.at(node.start_byte).find(name, node.start_byte)
        return self.lookup(name, node.start_byte) if is_bound else None, ()

    from_class_variable = from_instance_variable

    def from_self(self, node: Node) -> Derivation:
        return self.self_at(node.start_byte), ()

    def from_parenthesized_statements(self, node: Node) -> Derivation:
        return next(reversed(children(node)), None), ()

    def signature(self, definition: Definition) -> str:
        node = definition.node
        body = node.child_by_field_name("body") or node.child_by_field_name("block")
        parameters = node.child_by_field_name("parameters") if node.type.endswith("method") else None
        if parameters:
            return self.excerpt(node.start_byte, parameters.end_byte)
        is_block = node.type in ("block", "do_block")
        start, end = definition.extent.start_byte, node if is_block else body
        text = self.excerpt(start if is_block else node.start_byte, end.start_byte if end else node.end_byte)
        return text if definition.kind == "field" else text.partition("\n")[0].partition(";")[0]

    def doc(self, definition: Definition) -> str:
        text = comment_above(self.lines, definition.first_line, mark=b"#")
        return "" if text.startswith(("frozen_string_literal:", "typed:", "!/")) else text
