"""Queries within bounds. Their time grows with the square of a tree's depth, and of a run of stray brackets."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

from tree_sitter import Node, Query, QueryCursor

MOST_DEPTH = 4000
_MOST_STRAY_TOKENS = 2000


def captures(query: Query, root: Node, *, depth: int = MOST_DEPTH) -> dict[str, list[Node]]:
    """Down to `depth`. None where a syntax error holds too long a run of stray tokens."""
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
