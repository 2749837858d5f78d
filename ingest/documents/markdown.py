"""Markdown as blocks, with front matter, tables, definition lists and MyST's directives."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from ingest.documents.blocks import Block
from ingest.documents.rst import rst_blocks

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(.*?\n)??(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"([^\W\d][\w -]{0,40}?) ?[:=：][ \t]*(.*)")
_LABEL = re.compile(r"\(([^()\s]+)\)=")
_DIRECTIVE = re.compile(r"\{([\w:-]+)\}[ \t]*(.*)")
_DEFINITION = re.compile(r" {0,3}:[ \t]+(?=\S)")
_MOST_TOKENS = 100_000
_NESTING = {"list_item_open": 1, "list_item_close": -1}


def markdown_blocks(text: str) -> tuple[list[Block], dict[str, str]]:
    """The blocks, and where each reference link leads."""
    fields, skipped = _front_matter(text)
    environment: dict[str, Any] = {}
    body = "\n" * skipped + "\n".join(text.split("\n")[skipped:])
    blocks = [*fields, *_blocks(block_parser().parse(body, environment))]
    return blocks, {label.lower(): each["href"] for label, each in environment.get("references", {}).items()}


@cache
def block_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock, table

    def affordable_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        """Short rows are padded, so each kilobyte can make 65,000 cells. Past the limit, a table is read as text."""
        return len(state.tokens) < _MOST_TOKENS and table(state, start, end, silent)

    # Inline markup is read later, together with that of reStructuredText.
    parser = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])
    parser.block.ruler.at("table", affordable_table, {"alt": ["paragraph", "reference"]})
    return parser


def _front_matter(text: str) -> tuple[list[Block], int]:
    """Read line by line, as YAML would refuse an unquoted colon and turn a title into a date."""
    found = _FRONT_MATTER.match(text)
    lines = found[0].removesuffix("\n").split("\n") if found else []
    fields = [
        Block("field", line, number, number + 1, cells=(field[1], field[2].strip().strip("\"'")))
        for number, line in enumerate(lines)
        if (field := _FIELD.fullmatch(line))
    ]
    return fields, len(lines) if fields else 0


def _blocks(tokens: Sequence["Token"]) -> list[Block]:
    blocks: list[Block] = []
    depth = 0
    for place, token in enumerate(tokens):
        depth += _NESTING.get(token.type, 0)
        start, end = token.map or (0, 0)
        if token.type == "heading_open":
            is_quoted = token.level > 0
            level = depth if is_quoted else int(token.tag[1])
            blocks.append(Block("text" if is_quoted else "heading", tokens[place + 1].content, start, end, level))
        elif token.type == "paragraph_open":
            is_item = place > 0 and tokens[place - 1].type == "list_item_open"
            _add_paragraph(blocks, Block("item" if is_item else "text", tokens[place + 1].content, start, end, depth))
        elif token.type == "tr_open":
            last = next(each for each in range(place, len(tokens)) if tokens[each].type == "tr_close")
            cells = tuple(each.content for each in tokens[place:last] if each.type == "inline")
            is_header = tokens[place + 1].type == "th_open"
            blocks.append(Block("header" if is_header else "row", " | ".join(cells), start, end, depth, cells))
        elif token.type == "fence" and (directive := _DIRECTIVE.match(token.info.strip())):
            blocks += _directive(directive[1], directive[2], token.content, start, end)
        elif token.type in ("fence", "code_block"):
            blocks.append(Block("code", token.content, start, end, depth))
    return blocks


def _add_paragraph(blocks: list[Block], paragraph: Block) -> None:
    lines, (start, depth) = paragraph.text.split("\n"), (paragraph.start, paragraph.depth)
    if label := _LABEL.fullmatch(lines[-1].strip()):
        blocks += [paragraph._replace(text="\n".join(lines[:-1]), end=paragraph.end - 1)] if lines[1:] else []
        blocks.append(Block("label", label[1], paragraph.end - 1, paragraph.end))
        return
    marks = [place for place, line in enumerate(lines) if _DEFINITION.match(line)]
    if not marks or paragraph.kind == "item":
        blocks.append(paragraph)
        return
    if marks[0] == 0 and blocks and blocks[-1].kind == "text" and blocks[-1].depth == depth:
        blocks[-1] = blocks[-1]._replace(kind="term")
    before = {place - 1 for place in marks}.difference(marks)
    for place, line in enumerate(lines):
        if place < marks[0] or place in before:
            blocks.append(Block("term", line, start + place, start + place + 1, depth))
        elif place in marks:
            blocks.append(Block("text", _DEFINITION.sub("", line, 1), start + place, start + place + 1, depth + 1))
        else:
            blocks[-1] = blocks[-1]._replace(text=f"{blocks[-1].text}\n{line.strip()}", end=start + place + 1)


def _directive(name: str, argument: str, content: str, start: int, end: int) -> Iterator[Block]:
    if name == "eval-rst":
        inner, offset = rst_blocks(content), start + 1
    else:
        indented = "".join(f"   {line}\n" for line in content.split("\n"))
        inner, offset = rst_blocks(f".. {name}:: {argument}\n{indented}"), start
    for each in inner:
        kind = "text" if each.kind == "heading" else each.kind
        yield each._replace(kind=kind, start=each.start + offset, end=min(each.end + offset, end))
