"""Reads a file's syntax tree in terms that hold for every grammar, and builds the candidates that rules find."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from pkgutil import resolve_name
from typing import NamedTuple

from tree_sitter import Node, Parser, Query

from graph.model.ids import file_id, symbol_id
from graph.model.parts import ClaimBody, ConceptBody, Evidence
from graph.store.blobs import Blob
from ingest.code.languages import LANGUAGES, language_of
from ingest.code.parse import load_grammar
from ingest.code.syntax.nodes import captures, children, too_deep_lines

BLOCKS = ("block", "statement_block", "compound_statement", "statement_list", "constructor_body")
IFS = ("if_statement", "if_expression", "elif_clause")
FUNCTIONS = (
    *("function_definition", "function_declaration", "method_definition", "method_declaration", "function_item"),
    *("constructor_declaration", "compact_constructor_declaration", "accessor_declaration", "arrow_function"),
    *("function_expression", "lambda", "lambda_expression", "func_literal", "closure_expression"),
    *("local_function_statement", "generator_function_declaration", "anonymous_method_expression"),
)
_MOST_DEPTH = 100  # Each rule reads the text of all that encloses it.
_WRAPPERS = ("parenthesized_expression", "condition_clause", "expression_statement")
_STRING = r"""(?:"(?>[^"\\]|\\.)*+"|'(?>[^'\\]|\\.)*+'|`[^`]*+`)"""
_PIECE = re.compile(rf"{_STRING}|[(\[{{]|[)\]}}]|&&|\|\||\band\b|\bor\b|,")
_COMMENT_START = re.compile(rb"//|/\*|#|<!--")
_RUST_TESTS = re.compile(rb"(?m)^#\[cfg\((?:all\()?test\b.*\n(?:#.*\n)*mod \w+ \{")
STRING = re.compile(_STRING)

CASES = (
    *("case_clause", "switch_case", "switch_block_statement_group", "switch_rule", "switch_section", "match_arm"),
    *("expression_case", "case_statement", "switch_expression_arm", "default_case", "switch_default", "type_case"),
)
LEAVES = re.compile(r"(?:break|return|throw|raise|continue|goto|panic|bail)\b")
_SWITCHES = ("switch_statement", "switch_expression", "match_statement", "match_expression")

_MOST_QUOTE_CHARS = 1200


class SourceFile:
    def __init__(self, path: str, blob: Blob) -> None:
        self.path = path
        self.blob = blob
        self.language = language_of(path) or ""
        self.family = LANGUAGES[self.language].family if self.language in LANGUAGES else self.language
        self._bytes = blob.text.encode()
        tests = _RUST_TESTS.search(self._bytes) if self.family == "rust" else None
        self._end = tests.start() if tests else len(self._bytes)

    @cached_property
    def root(self) -> Node:
        prepared = resolve_name(LANGUAGES[self.language].dialect).prepared(self._bytes)
        return Parser(load_grammar(self.language)).parse(prepared).root_node

    def find(self, *types: str) -> list[Node]:
        """In the order of the text. A type that the grammar lacks finds nothing, nor does broken or test code."""
        query = _query(self.language, types) if self.language in LANGUAGES else None
        found = captures(query, self.root, depth=_MOST_DEPTH).get("node", []) if query else []
        sound = (each for each in found if not each.has_error and each.start_byte < self._end)
        return sorted(sound, key=lambda each: each.start_byte)

    def left_out(self) -> str | None:
        lines = too_deep_lines(self.root, depth=_MOST_DEPTH) if self.language in LANGUAGES else ()
        return f"what is nested over {_MOST_DEPTH} deep was left out, first at line {min(lines)}" if lines else None

    def written(self, node: Node | None, last: Node | None = None) -> str:
        return self._bytes[node.start_byte : (last or node).end_byte].decode(errors="replace") if node else ""

    def text(self, node: Node | None) -> str:
        """On one line, and without comments."""
        if node is None or node.start_point[0] == node.end_point[0]:
            return self.written(node)
        pieces, at = [], node.start_byte
        parts = descendants(node) if _COMMENT_START.search(self._bytes, node.start_byte, node.end_byte) else ()
        for comment in (each for each in parts if each.type.endswith("comment")):
            pieces.append(self._bytes[at : comment.start_byte])
            at = max(at, comment.end_byte)
        text = b"".join([*pieces, self._bytes[at : node.end_byte]]).decode(errors="replace")
        text = "\n".join(filter(None, map(str.strip, text.split("\n"))))
        return re.sub(r"(?<=[(\[])\n|,?\n(?=[)\]])|\n(?=\.)", "", text).replace("\n", " ")

    def field(self, node: Node, *names: str) -> str:
        return self.text(next(filter(None, map(node.child_by_field_name, names)), None))

    def symbol_at(self, node: Node) -> str:
        """The innermost symbol that holds all of it, or nothing."""
        first, last = node.start_point[0] + 1, node.end_point[0] + 1
        holding = self.blob.symbols_at(last)
        return next((each for each in self.blob.symbols_at(first) if each in holding), "")

    def function_at(self, node: Node) -> str:
        """The named function that it lies in. By lines alone, `self.x = 1` would lie in the field `x`."""
        functions = [each for each in ancestors(node) if each.type in FUNCTIONS]
        named = (self.symbol_named(self.field(each, "name"), each) for each in functions)
        return next(filter(None, named), self.symbol_at(functions[0]) if functions else "")

    def symbol_named(self, name: str, node: Node) -> str:
        """Several symbols may share a line."""
        rows = dict.fromkeys([node.start_point[0] + 1, node.end_point[0] + 1])
        around = (each for row in rows for each in self.blob.symbols_at(row))
        return next((each for each in around if each.rpartition(".")[2] == name), "")


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def descendants(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)


def function_of(node: Node) -> Node | None:
    return next((each for each in ancestors(node) if each.type in FUNCTIONS), None)


def unwrapped(node: Node | None) -> Node | None:
    while node and node.type in _WRAPPERS and len(inner := children(node)) == 1:
        node = inner[0]
    return node


def statements(body: Node | None) -> list[Node]:
    found = [body] if body else []
    while len(found) == 1 and found[0].type in BLOCKS:
        found = children(found[0])
    return found


def split(text: str, *joints: str) -> list[str]:
    """Splits at those of `joints` (a comma, `&&`, `and`, `||`, `or`) that lie outside brackets and strings."""
    parts, depth, at = [], 0, 0
    for piece in _PIECE.finditer(text):
        depth += (piece[0] in "([{") - (piece[0] in ")]}")
        if not depth and piece[0] in joints:
            parts.append(text[at : piece.start()].strip())
            at = piece.end()
    return list(filter(None, [*parts, text[at:].strip()]))


def calls(text: str) -> Iterator[tuple[str, str | None]]:
    """The outermost names in a chain or a list of annotations, each with its arguments if it has any."""
    depth, name, start = 0, "", 0
    for piece in re.finditer(rf"{_STRING}|\w+(?:<[^()]{{0,300}}>)?\(?|[()]", text):
        if piece[0].endswith("("):
            name, start = (name, start) if depth else (re.split("[<(]", piece[0])[0], piece.end())
            depth += 1
        elif piece[0] == ")":
            depth -= 1
            yield from [(name, text[start : piece.start()].strip())] * (not depth)
        elif not depth and piece[0].isidentifier():
            yield piece[0], None


@cache
def _query(name: str, types: tuple[str, ...]) -> Query | None:
    grammar = load_grammar(name)
    known = " ".join(f"({each})" for each in types if grammar.id_for_node_kind(each, True))
    return Query(grammar, f"[{known}] @node") if known else None


class Test(NamedTuple):
    text: str
    holds: bool


def condition_of(file: SourceFile, branch: Node) -> str:
    test = file.text(unwrapped(branch.child_by_field_name("condition")))
    return f"{start}; {test}" if (start := file.field(branch, "initializer")) else test


def steps_up(node: Node) -> Iterator[tuple[Node, Node]]:
    """Each node with its parent, up to the function."""
    for parent in ancestors(node):
        if parent.type in FUNCTIONS:
            return
        yield node, parent
        node = parent


def tests_around(file: SourceFile, node: Node) -> Iterator[Test]:
    """The condition of each enclosing `if`, and whether it holds at the node, innermost first."""
    for child, parent in steps_up(node):
        if parent.type not in IFS:
            continue
        others = parent.children_by_field_name("alternative")
        if child == parent.child_by_field_name("consequence"):
            yield Test(condition_of(file, parent), True)
        elif child in others:
            passed = [parent, *others[: others.index(child)]]
            yield from (Test(condition_of(file, each), False) for each in reversed(passed))


def case_of(file: SourceFile, case: Node) -> tuple[str, list[str]]:
    """A switch's subject, and the labels that lead into this case. No labels if another case falls through into it."""
    switch = next((each for each in ancestors(case) if each.type.endswith(_SWITCHES)), case)
    subject = next(filter(None, map(switch.child_by_field_name, ("value", "condition", "subject"))), None)
    if switch.type == "switch_expression" and file.family == "csharp":
        subject = children(switch)[0]
    labels = [_labels(file, case)[0]]
    falls = case.type in ("switch_case", "switch_block_statement_group", "switch_section", "case_statement")
    while falls and (before := _before(case)):
        label, body = _labels(file, before)
        if body and not LEAVES.match(file.written(_last(body[-1]))):
            return file.text(unwrapped(subject)), []
        if body:
            break
        labels.insert(0, label)
        case = before
    return file.text(unwrapped(subject)), labels


def _last(body: Node) -> Node:
    return (statements(body) or [body])[-1]


def _before(case: Node) -> Node | None:
    before = case.prev_named_sibling
    while before and before.is_extra:
        before = before.prev_named_sibling
    return before if before and before.type in CASES else None


def _labels(file: SourceFile, case: Node) -> tuple[str, list[Node]]:
    """The label, which is `default` for one that has none, and the statements."""
    parts = children(case)
    head = case.child_by_field_name("pattern") or (case.type != "match_arm" and case.child_by_field_name("value"))
    heads = [head] if head else [e for e in parts if e.type.endswith(("_pattern", "switch_label", "discard"))]
    label = ", ".join(file.text(each).removeprefix("case ") for each in heads) or "default"
    return label, [each for each in parts if each not in heads]


class Candidate(NamedTuple):
    path: str
    key: str  # the same after the code was edited, as far as that can be told
    score: float  # from 0 to 10: how likely it is that somebody would misjudge the code without it
    statement: ClaimBody | ConceptBody


def place(repo: str, path: str, symbol: str) -> str:
    return symbol_id(repo, path, symbol) if symbol else file_id(repo, path)


def quoted(source: str, text: str) -> Evidence:
    return Evidence(source=source, quote=text[:_MOST_QUOTE_CHARS])


def claim(kind: str, text: str, about: str, quote: str, *, source: str | None = None) -> ClaimBody:
    return ClaimBody(kind=kind, text=text, about=[about], evidence=[quoted(source or about, quote)])


def listed(items: list[str], *, most: int = 25) -> str:
    items = [*items[:most], f"{len(items) - most} more"] if items[most:] else items
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
