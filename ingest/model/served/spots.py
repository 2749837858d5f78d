"""A place that could become an anchor. Its text is loaded only if its turn comes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from graph.retrieve.chats import own_chat_id
from graph.retrieve.documents import Document
from graph.retrieve.excerpts import line_numbers
from graph.retrieve.reading import Reading
from graph.wire.modelling import Berth, Passage
from graph.wire.origins import Source, source_id
from ingest.model.served.risks import Risk

ANCHOR_CHARS = 6000
# For a passage that is one of several.
SHORT_CHARS = 2000
_GAP = "⋮"


@dataclass
class Content:
    passages: list[Passage]
    things: dict[str, str] = field(default_factory=dict)
    about: list[str] = field(default_factory=list)
    incident: str | None = None


class Spot(NamedTuple):
    id: str
    source: str  # the name of the source under which its findings are kept
    risk: Risk
    load: Callable[[], Content]
    text: str | None = None  # of that source, unless it is stored already
    paths: Sequence[str] = ()  # further files that choose it


def is_chat(berth: Berth) -> bool:
    return berth.extractor.startswith("model/chat/")


def source_of(reading: Reading, repo: str, berth: Berth) -> Source | None:
    """The source under which an anchor's findings are kept."""
    knowledge, user, name = reading.knowledge, reading.view.caller.user, berth.source
    own = own_chat_id(knowledge, scope=repo, user=user, name=name) if is_chat(berth) else source_id(repo, name)
    return record if isinstance(record := knowledge.get(own), Source) else None


def passage(name: str, text: str, source: str | None, *, most: int = ANCHOR_CHARS, side: str = "") -> Passage:
    return Passage(name=name, text=next(pieces(text, "\n", most), ""), source=source, side=side, cut=len(text) > most)


def pieces(text: str, joint: str, most: int = ANCHOR_CHARS) -> Iterator[str]:
    """Each ends at a `joint` where there is one in its second half."""
    start = 0
    while len(text) - start > most:
        ends = (text.rfind(each, start + most // 2, start + most) for each in (joint, "\n"))
        end = next((each for each in ends if each > 0), start + most)
        yield text[start:end]
        start = end
    if text[start:].strip():
        yield text[start:]


def code_of(reading: Reading, document: Document, *, without: Sequence[Document] = (), first: int = 1) -> str:
    """A symbol or a file, with a mark where lines are left out."""
    blob = reading.blobs([document])[document.id]
    ranges = blob.outline.get(document.qualname, []) if document.qualname else [(1, len(blob.lines))]
    left_out = {number for each in without for number in line_numbers(blob.lines, blob.outline.get(each.qualname, []))}
    numbers = line_numbers(blob.lines, ranges)
    return lines_of(blob.lines, [each for each in numbers if each not in left_out and each >= min(first, numbers[-1])])


def lines_of(lines: Sequence[str], numbers: Sequence[int]) -> str:
    shown: list[str] = []
    written = [number for number in numbers if lines[number - 1].strip()]
    for before, number in zip([*written[:1], *written], written, strict=False):
        is_apart = any(each.strip() for each in lines[before : number - 1])
        shown += [*[_GAP] * is_apart, lines[number - 1]]
    return "\n".join(shown)
