"""A document, cut into a part for each heading."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from graph.text.prose import DOCUMENT_SENTENCE_END, HAN
from ingest.documents.blocks import PROSE, Block
from ingest.documents.inline import plain
from ingest.documents.markdown import markdown_blocks
from ingest.documents.paths import stem_of
from ingest.documents.rst import rst_blocks

_NUMBER = re.compile(
    rf"(?:\d+(?:\.\d+)*(?:[.、)）]\s*|\s+|(?<=\d)(?<=\.\d)(?=[{HAN}]))|[一二三四五六七八九十]+[、.]\s*)(?=\D)"
)
_EXPLICIT_ANCHOR = re.compile(r"\{#([\w-]+)\}$")
_MOST_HEADING_CHARS = 200
_MOST_QUOTE_CHARS = 1500

_SPOKEN = ("text", "item", "term", "header", "row", "heading")
_CUT = "[…]"


@dataclass
class Part:
    """The text before the first heading has no heading, and is of level 0."""

    heading: Block | None
    start: int
    end: int = 0
    anchor: str = ""
    headings: Sequence[str] = ()
    labels: list[str] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    children: list["Part"] = field(default_factory=list)

    @property
    def level(self) -> int:
        return self.heading.depth if self.heading else 0

    @cached_property
    def topic(self) -> str:
        """Its heading without a number, a closing colon or an ornament."""
        return unnumbered(self.headings[-1]) if self.heading else ""

    @property
    def prose(self) -> list[Block]:
        return [each for each in self.blocks if each.kind in PROSE]

    def descendants(self) -> Iterator["Part"]:
        for child in self.children:
            yield child
            yield from child.descendants()


@dataclass
class Page:
    name: str
    lines: list[str]
    parts: list[Part]
    targets: Mapping[str, str]  # of reference links

    @classmethod
    def of(cls, name: str, text: str) -> "Page":
        blocks, targets = (rst_blocks(text), {}) if _is_rst(name, text) else markdown_blocks(text)
        lines = text.split("\n")
        return cls(name, lines, _parts(blocks, len(lines)), targets)

    @cached_property
    def fields(self) -> dict[str, Block]:
        """Those before the second heading, by their name in lower case."""
        blocks = (block for part in self.parts[:2] for block in part.blocks if block.kind == "field")
        return {each.cells[0].lower(): each for each in blocks}

    @cached_property
    def title(self) -> str:
        stated = self.fields["title"].cells[1].strip() if "title" in self.fields else ""
        levels = [each.level for each in self.parts[1:]]
        has_title = bool(levels) and (levels[0] == 1 or levels[0] < min(levels[1:], default=7))
        return ((has_title and self.parts[1].headings[-1]) or stated or stem_of(self.name))[:_MOST_HEADING_CHARS]

    def text_of(self, start: int, end: int) -> str:
        return "\n".join(self.lines[start:end]).strip("\n").rstrip()

    def quote(self, start: int, end: int) -> str:
        """Whole lines where they fit, so that no cut makes a word look like a secret."""
        text = self.text_of(start, end).strip()
        return text if len(text) <= _MOST_QUOTE_CHARS else text[:_MOST_QUOTE_CHARS].rsplit("\n", 1)[0]


def unnumbered(heading: str) -> str:
    number = _NUMBER.match(heading)
    return re.sub(r"^[^\w(（\[.@$\"'“]+|[^\w)）\]?？+#\"'”>]{1,20}$", "", heading[number.end() if number else 0 :])


def _slug(heading: str) -> str:
    """As GitHub makes an anchor."""
    return re.sub(r"[^\w -]", "", unicodedata.normalize("NFC", heading).lower()).replace(" ", "-")


def _is_rst(name: str, text: str) -> bool:
    if name.lower().endswith((".md", ".markdown", ".mdx")):
        return False
    return (
        name.lower().endswith(".rst")
        or (name.endswith(".txt") and not re.match(r"\s*#+ ", text))
        or bool(re.search(r"(?m)^\.\. [\w-]+::", text) and not re.search(r"(?m)^(#+ |```)", text))
    )


def _parts(blocks: Sequence[Block], length: int) -> list[Part]:
    parts, above, anchors = [Part(None, 0)], list[Part](), Counter[str]([""])
    for block in blocks:
        if block.kind != "heading":
            parts[-1].blocks.append(block)
            continue
        # A label belongs to the heading that follows it.
        labels = []
        while parts[-1].blocks and parts[-1].blocks[-1].kind == "label":
            labels.append(parts[-1].blocks.pop())
        explicit = _EXPLICIT_ANCHOR.search(block.text)
        heading = plain(block.text[: explicit.start() if explicit else None])[:_MOST_HEADING_CHARS]
        anchor = base = explicit[1] if explicit else _slug(heading)
        while anchors[anchor]:
            anchor, anchors[base] = f"{base}-{anchors[base]}", anchors[base] + 1
        anchors[anchor] = 1
        above = [each for each in above if each.level < block.depth]
        part = Part(block, block.start, anchor=anchor, labels=[each.text for each in labels])
        part.headings = [*(above[-1].headings if above else ()), heading]
        (above[-1] if above else parts[0]).children.append(part)
        parts[-1].end = labels[-1].start if labels else block.start
        parts.append(part)
        above.append(part)
    parts[-1].end = length
    return parts


def sentences(text: str) -> list[str]:
    return [each.strip() for line in text.split("\n") for each in DOCUMENT_SENTENCE_END.split(line) if each.strip()]


def prose_of(blocks: Sequence[Block], most: int) -> str:
    """A line for each block. It ends with a mark where more follows, or where code that it leads up to is left out."""
    lines: list[str] = []
    room = most
    for block in blocks:
        if block.kind == "code" and lines and lines[-1].endswith((":", "：")):
            lines[-1] += f" {_CUT}"
        if block.kind not in _SPOKEN or not (text := plain(block.text)):
            continue
        text = f"- {text}" if block.kind == "item" and blocks[1:] else text
        if len(text) > room:
            return "\n".join([*lines, _CUT]) if room < most / 2 else "\n".join([*lines, f"{_head(text, room)} {_CUT}"])
        lines.append(text)
        room -= len(text) + 1
    return "\n".join(lines)


def _head(text: str, most: int) -> str:
    ends = [each.start() for each in DOCUMENT_SENTENCE_END.finditer(text[:most])]
    return text[: ends[-1] if ends else most]
