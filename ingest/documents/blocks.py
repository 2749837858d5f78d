"""A document as a flat list of blocks, whichever markup it is written in."""

from typing import Literal, NamedTuple

Kind = Literal[
    "heading",
    "text",
    "item",  # the first paragraph of a list's item
    "code",
    "header",  # of a table
    "row",
    "term",  # of a definition list; deeper blocks define it
    "entry",  # a term in a Sphinx glossary
    "field",  # of the front matter or a field list, as two cells
    "label",
    "module",  # what later names are relative to
    "object",  # the name that a directive such as `.. class::` describes
]
PROSE = ("text", "item")


class Block(NamedTuple):
    kind: Kind
    text: str  # with its inline markup
    start: int  # lines from 0, and the end is exclusive
    end: int
    depth: int = 0  # a heading's level; otherwise it grows with nesting
    cells: tuple[str, ...] = ()
