"""Rust macros that only wrap items, such as `cfg_if!` and `lazy_static!`. Their items are read as if bare."""

import re
from collections.abc import Iterator

from tree_sitter import Node, Parser

from ingest.code.syntax.nodes import blanked, of_type

_HOLDERS = ("mod_item", "impl_item", "trait_item", "foreign_mod_item", "declaration_list", "expression_statement")
_ITEM = re.compile(r"\w+_item|(?:use|extern_crate)_declaration|macro_(?:definition|invocation)|associated_type")
_BRANCHING = (b"cfg_if", b"cfg_select", b"cfg_match")


def unwrapped(source: bytes, root: Node, parser: Parser) -> bytes:
    """The source without one level of such macros. Every item keeps its offset."""
    code = bytearray(source)
    for macro, tokens in _invocations(root):
        name = source[macro.start_byte : tokens.start_byte]
        is_branching = name.rstrip(b"! \n").endswith(_BRANCHING)
        blocks = [each for each in of_type(tokens, "token_tree") if each.children[0].type == "{"]
        spans = [(each.start_byte + 1, each.end_byte - 1) for each in (blocks if is_branching else [tokens])]
        if spans := [span for span in spans if _are_items(source[slice(*span)], parser)]:
            start = macro.start_byte
            code[start : macro.end_byte] = blanked(source[start : macro.end_byte])
            for span in spans:
                code[slice(*span)] = source[slice(*span)]
            if name.endswith(b"! "):  # there is room to keep the use of the macro
                code[start : tokens.start_byte + 1] = name[:-1] + b"{}"
    return bytes(code)


def _invocations(root: Node) -> Iterator[tuple[Node, Node]]:
    """Those that stand where an item may, with their tokens."""
    pending = [root]
    while pending:
        for node in pending.pop().named_children:
            if node.type in _HOLDERS:
                pending.append(node)
            elif node.type == "macro_invocation" and not node.has_error:
                yield from ((node, each) for each in of_type(node, "token_tree"))


def _are_items(text: bytes, parser: Parser) -> bool:
    root = parser.parse(text).root_node
    nodes = (each.named_children[0] if each.type == "expression_statement" else each for each in root.named_children)
    kinds = [] if root.has_error else [each.type for each in nodes if not each.is_extra]
    return bool(kinds) and all(_ITEM.fullmatch(each) or each == "empty_statement" for each in kinds)
