"""Markdown as passages that each stand alone: an item keeps its lead-in, and a sentence the example below it."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markdown_it.tree import SyntaxTreeNode

from graph.text.prose import HAN
from ingest.documents.markdown import block_parser

_BULLET = re.compile(r"\A\s*(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?")
_LEADS_IN = re.compile(r"[:：][*_\s]*+$")
_LABEL = re.compile(r"\W{0,20}\*\*[^*\n]++\*\*\W*+")
_BOLD = re.compile(r"(`[^`]*`)|(?<![/*])\*\*(?![/*])")
_GOES_ON = re.compile(
    r"(?:This (?!file|repo|project)|That |It |Otherwise|Instead|For example|Exception|Except |这样|否则|例如|除非)"
)
_CODE = ("fence", "code_block")
_TEXT_TAG = re.compile(r"<!--.*?(?:-->|\Z)|</?[A-Za-z][^<>\n]*>", re.DOTALL)


class Passage(NamedTuple):
    headings: tuple[str, ...]
    text: str
    quote: str
    form: str  # item, paragraph, steps or table


def passages(text: str, *, with_title: bool = False) -> list[Passage]:
    """The one heading above all others names the file, and is left out unless asked for."""
    blocks, lines = SyntaxTreeNode(block_parser().parse(text.replace("\xa0", " "))).children, text.split("\n")
    titles = [each for each in blocks if each.tag == "h1"]
    title = titles[0] if len(titles) == 1 and not with_title and len(blocks) > 1 else None
    has_sections = any(each.type == "heading" and each is not title for each in blocks)
    found: list[Passage] = []
    trail: dict[str, str] = {}
    section: list[SyntaxTreeNode] = []
    for block in (*blocks, None):
        if block and block.type != "heading":
            section.append(block)
            continue
        found += (Passage(tuple(trail.values()), *each) for each in _section(section, lines))
        section = []
        if block:
            trail = {tag: words for tag, words in trail.items() if tag < block.tag}
            words = block.children[0].content.strip("*_:： ")
            if words and (block is not title or not (has_sections or re.search(r"(?i)agents|claude", words))):
                trail[block.tag] = words
    return found


def _section(blocks: Sequence[SyntaxTreeNode], lines: list[str]) -> Iterator[tuple[str, str, str]]:
    def written(first: SyntaxTreeNode, last: SyntaxTreeNode) -> str:
        assert first.map and last.map
        return "\n".join(lines[first.map[0] : last.map[1]]).strip("\n")

    at = 0
    while at < len(blocks):
        first, lead = blocks[at], ""
        words = written(first, first)
        follows = blocks[at + 1].type if at + 1 < len(blocks) else None
        if first.type == "paragraph" and follows and (_LEADS_IN.search(words) or _LABEL.fullmatch(words)):
            lead, at = _flowing(words), at + 1
        block = blocks[at]
        items = [written(each, each) for each in block.children if each.type == "list_item"]
        if items and (_is_rulebook(lead, items) if block.type == "ordered_list" else not _is_enumeration(items)):
            yield from ((f"{lead} {_flowing(_BULLET.sub('', each))}".strip(), each, "item") for each in items)
        elif block.type == "html_block":
            prose = _TEXT_TAG.sub("", written(block, block))
            yield from [(f"{lead} {_flowing(prose)}".strip(), written(first, block), "paragraph")] * bool(prose.strip())
        elif block.type != "hr":
            while at + 1 < len(blocks) and _belongs_above(blocks[at + 1], written(blocks[at + 1], blocks[at + 1])):
                at += 1
            quote = written(first, blocks[at])
            is_steps = block.type == "ordered_list" or re.search(r"(?m)^[ \t]*```(?:(?:ba|z)?sh|shell|console)", quote)
            yield _flowing(quote), quote, "steps" if is_steps else "table" if block.type == "table" else "paragraph"
        at += 1


def _belongs_above(block: SyntaxTreeNode, words: str) -> bool:
    return block.type in _CODE or bool(_GOES_ON.match(words) and not _LEADS_IN.search(words))


def _is_enumeration(items: Sequence[str]) -> bool:
    """Names, paths, commands or the parts of one sentence, which say nothing one by one."""
    if items[1:] and all(each.rstrip().endswith((";", ",", " and", " or")) for each in items[:-1]):
        return True
    words = (re.sub(r"`[^`]*`", "", _BULLET.sub("", each)) for each in items)
    return all(len(re.findall(rf"[A-Za-z]+|[{HAN}]{{2}}", each)) < 2 for each in words)


def _is_rulebook(lead: str, items: Sequence[str]) -> bool:
    """Numbered rules, as opposed to steps, whose order matters."""
    if re.search(r"(?i)\b(?:order|steps?)\b|步骤|顺序|依次", lead):
        return False
    rules = re.compile(r"(?i)\b(?:never|always|must|do not|don't|avoid|prefer)\b|禁止|必须|不要|不得|严禁")
    return 2 * sum(bool(rules.search(each)) for each in items) >= len(items)


def _flowing(text: str) -> str:
    """Wrapped lines are joined. Code, lists and tables keep theirs."""
    first, _, rest = text.replace("\xa0", " ").strip().partition("\n")
    lines, in_code = list[str](), False
    for line in (first, *textwrap.dedent(rest).split("\n")):
        is_fence = line.lstrip().startswith(("```", "~~~"))
        if in_code or is_fence:
            lines.append(line)
        elif line := _BOLD.sub(lambda each: each[1] or "", re.sub(r"^>\s?", "", line)).rstrip():
            if lines and not re.match(r"\s*(?:[-*+] |\d+[.)] |\|)| {4}", line) and "```" not in lines[-1]:
                lines[-1] += ("" if "\u4e00" <= line.strip()[:1] <= "\u9fff" else " ") + line.strip()
            else:
                lines.append(line)
        in_code ^= is_fence
    return "\n".join(lines).strip()
