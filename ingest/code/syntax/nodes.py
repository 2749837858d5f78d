"""Helpers for the syntax tree of any grammar: children, comments, and bounded queries."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from tree_sitter import Node, Query, QueryCursor

_MOST_LINES = 200
_BLANKS = b" " * 10 + b"\n" + b" " * 245
_MARKS = re.compile(r"^(?:/\*+!?|//[/!]?|\*(?!/))\s?|\s{0,200}+\*{1,200}+/$")
_MARKUP = re.compile(r"</?(?:summary|remarks|p|para|code|c)>")
_LEGAL = re.compile(r"copyright|licen[cs]e", re.IGNORECASE)

MOST_DEPTH = 4000
_MOST_STRAY_TOKENS = 2000


def children(node: Node | None) -> list[Node]:
    """Named children without comments, which may appear anywhere."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def of_type(node: Node | None, *types: str) -> list[Node]:
    return [child for child in node.children if child.type in types] if node else []


def first_of(node: Node | None, *types: str) -> Node | None:
    return next(iter(of_type(node, *types)), None)


def last_child(node: Node | None) -> Node | None:
    return next(reversed(children(node)), None)


def anonymous(function: Node) -> str:
    """A stand-in name for an anonymous function."""
    return f"@{function.start_byte}"


def blanked(text: bytes) -> bytes:
    """Spaces in place of all but the line ends, so that what follows keeps its offset and its line."""
    return text.translate(_BLANKS)


def comment_above(lines: Sequence[bytes], line: int, *, mark: bytes = b"//") -> str:
    """`line` counts from 1."""
    end = start = min(line - 1, len(lines))
    if end and lines[end - 1].rstrip().endswith(b"*/"):
        start = next((row for row in range(end - 1, max(end - _MOST_LINES, -1), -1) if b"/*" in lines[row]), end)
        start = start if start < end and lines[start].lstrip().startswith(b"/*") else end
    else:
        while start > max(end - _MOST_LINES, 0) and lines[start - 1].lstrip().startswith(mark):
            start -= 1
    if start == end:
        return ""
    text = "\n".join(
        _MARKS.sub("", each.replace(mark, b"//", 1).decode("utf-8", "replace").strip()) for each in lines[start:end]
    )
    return "" if start == 0 and _LEGAL.search(text) else _MARKUP.sub("", text).strip()


def captures(query: Query, root: Node, *, depth: int = MOST_DEPTH) -> dict[str, list[Node]]:
    """The query's captures, down to `depth`. Empty if a syntax error holds a very long run of stray tokens.

    A query's time grows with the square of a tree's depth, and with the square of such a run.
    """
    cursor = QueryCursor(query)
    cursor.set_max_start_depth(depth)
    return {} if _has_stray_run(root) else cursor.captures(root)


def captures_on(query: Query, root: Node, rows: Iterable[tuple[int, int]]) -> dict[str, list[Node]]:
    """Those that reach into these runs of rows, each given by its first and its last."""
    found: defaultdict[str, dict[int, Node]] = defaultdict(dict)
    cursor = QueryCursor(query)
    cursor.set_max_start_depth(MOST_DEPTH)
    for first, last in () if _has_stray_run(root) else rows:
        cursor.set_point_range((first, 0), (last + 1, 0))
        for name, nodes in cursor.captures(root).items():
            found[name].update((node.id, node) for node in nodes)
    return {name: list(nodes.values()) for name, nodes in found.items()}


def too_deep_lines(root: Node, *, depth: int = MOST_DEPTH) -> set[int]:
    """Where `captures` left something out. Only a node with enough descendants can reach that far."""
    level, left = [root], depth
    while level and left >= 0:
        level = [child for node in level for child in node.children if child.descendant_count >= left]
        left -= 1
    return {node.start_point[0] + 1 for node in level}


def _has_stray_run(root: Node) -> bool:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.has_error and node.descendant_count > _MOST_STRAY_TOKENS:
            pending += node.named_children
            runs = groupby(each.is_named for each in node.children)
            if any(not is_named and len(list(run)) > _MOST_STRAY_TOKENS for is_named, run in runs):
                return True
    return False
