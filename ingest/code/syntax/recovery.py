"""Syntax errors: where they are, and a repair for those that make tree-sitter lose the definitions after them.

An unclosed bracket swallows what follows it, but the indentation still shows what the author meant. The repair splits
the text into statements by indentation, parses each inside its enclosing headers, and drops the smallest that fail.
Line numbers stay as they were.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node, Parser

MAX_ERROR_LINES = 50
_MAX_DEPTH = 8
_VERBATIM = re.compile("string|comment|jsx_text")


class Layout(NamedTuple):
    """How a language's blocks look as text."""

    opener: re.Pattern[bytes]  # the end of a block's header
    closer: bytes
    filler: bytes  # a statement that does nothing
    continuation: re.Pattern[bytes]  # a line that goes on with the statement above, at the same indentation
    class_header: re.Pattern[bytes]  # up to the end of the name
    function_header: re.Pattern[bytes]
    class_stub: bytes  # what makes a valid header of that
    function_stub: bytes


def error_size(root: Node) -> int:
    """For comparing two readings of one text."""
    return sum(1 + each.end_byte - each.start_byte for each in _errors(root))


def _errors(root: Node) -> Iterator[Node]:
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        inner = [child for child in node.children if child.has_error]
        if node.is_error or not inner:
            yield node
        else:
            pending.extend(inner)


def error_lines(root: Node, suspects: Sequence[int] = ()) -> tuple[int, ...]:
    spans = {(each.start_point[0] + 1, each.end_point[0] + 1) for each in _errors(root)}
    # An error node may span the whole file; a statement inside it that fails on its own is the better address.
    lines = {line for first, last in spans for line in [n for n in suspects if first <= n <= last] or [first]}
    return tuple(sorted(lines)[:MAX_ERROR_LINES])


def is_taken_from_body(definition: Node, name: Node | None) -> bool:
    """Whether the parser skipped a broken header, and took a word on a later line for the definition's name."""
    if name is None or not definition.has_error:
        return False
    return any(each.is_error and each.start_point[0] < name.start_point[0] for each in definition.children)


class Repair:
    def __init__(self, parser: Parser, layout: Layout, source: bytes, root: Node) -> None:
        self._parser = parser
        self._layout = layout
        self._root = root
        self._lines = source.split(b"\n")
        self._dropped: list[int] = []

    @property
    def dropped_lines(self) -> list[int]:
        return sorted(self._dropped)[:MAX_ERROR_LINES]

    def text(self) -> bytes:
        self._repair_block(0, len(self._lines), [], [])
        return b"\n".join(self._lines)

    def _repair_block(self, start: int, end: int, before: list[bytes], after: list[bytes]) -> None:
        for first, stop in pairwise([*self._statement_starts(start, end), end]):
            while not self._lines[stop - 1].strip():
                stop -= 1
            if not self._parses(before + self._lines[first:stop] + after):
                self._repair_statement(first, stop, before, after)

    def _statement_starts(self, start: int, end: int) -> list[int]:
        starts: list[int] = []
        level, decorated = None, False
        for row in range(start, end):
            line = self._lines[row]
            code = line.lstrip()
            depth = len(line) - len(code)
            if not code or (level is not None and (depth > level or self._layout.continuation.match(code))):
                continue
            if not self._inside_text(row, depth):
                if not decorated:
                    starts.append(row)
                level, decorated = max(depth, level or 0), code.startswith(b"@")
        return starts

    def _inside_text(self, row: int, column: int) -> bool:
        node = self._root.descendant_for_point_range((row, column), (row, column + 1))
        if node is None or not _VERBATIM.search(node.type):
            return False
        if node.start_point[0] == row and node.type != "string_end":
            return False
        # Around an error, what the tree takes for text may be code after a stray quote.
        return node.type == "comment" or (node.parent is not None and not node.parent.has_error)

    def _repair_statement(self, first: int, stop: int, before: list[bytes], after: list[bytes]) -> None:
        lines, layout = self._lines, self._layout
        body = next((row + 1 for row in range(first, stop - 1) if layout.opener.search(lines[row])), None)
        if body is None or len(after) >= _MAX_DEPTH:
            self._drop(first, stop, before, after)
            return
        indent = _indent(lines[first])
        closed = bool(layout.closer) and lines[stop - 1].startswith(indent + layout.closer)
        closer = lines[stop - 1] if closed else layout.closer
        header = b"\n".join(lines[first:body])
        if not self._parses([*before, header, indent + b" " + layout.filler, closer, *after]):
            self._drop(first, stop, before, after)
            return
        self._repair_block(body, stop - closed, [*before, header], [closer, *after])
        if layout.closer and not closed:
            lines[stop - 1] += b" " + closer
            self._dropped.append(stop)
        if not self._parses(before + lines[first:stop] + after):
            self._drop(first, stop, before, after)

    def _drop(self, first: int, stop: int, before: list[bytes], after: list[bytes]) -> None:
        """Keeps a definition's name and extent. A function's body goes, since its parameters are now unknown."""
        lines, layout = self._lines, self._layout
        indent = _indent(lines[first])
        row = next((row for row in range(first, stop) if lines[row].lstrip()[:1] != b"@"), first)
        self._dropped.append(row + 1)
        as_class, as_function = layout.class_header.match(lines[row]), layout.function_header.match(lines[row])
        if as_class and self._stub_class(as_class[0] + layout.class_stub, row, stop, before, after):
            return
        lines[first:stop] = [b""] * (stop - first)
        if as_function:
            lines[row] = as_function[0] + layout.function_stub
            lines[stop - 1] += indent + b" " + layout.filler + layout.closer
            # Twice, since a lone `call() {}` in braces would pass as an object with a method.
            if self._parses(before + lines[first:stop] * 2 + after):
                return
            lines[row] = lines[stop - 1] = b""
        lines[first] = indent + layout.filler

    def _stub_class(self, header: bytes, row: int, stop: int, before: list[bytes], after: list[bytes]) -> bool:
        if self._lines[row] == header or row + 1 == stop:
            return False
        self._lines[row] = header
        if not self._parses(before + self._lines[row:stop] + after):
            self._repair_statement(row, stop, before, after)
        return True

    def _parses(self, lines: list[bytes]) -> bool:
        return not self._parser.parse(b"\n".join(lines) + b"\n").root_node.has_error


def _indent(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip())]
