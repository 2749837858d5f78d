"""The locations that could become anchors (the passages shown to a model), and how likely each is to be misjudged."""

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from graph.model.llm import Berth, Passage
from graph.model.origins import Source, source_id
from graph.query.chats import own_chat_id
from graph.query.context import ReadContext
from graph.query.excerpts import line_numbers
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.text.terms import count_terms, name_terms

_WORDS = {
    "states": "state status phase stage lifecycle transition enum pending cancelled expired 状态 阶段 流转 取消 完成",
    "defaults": "default fallback missing absent empty unset omitted nullable unlimited 默认 缺省 为空 未传",
    "identity": "identity identifier id uuid unique canonical normalize alias duplicate 标识 唯一 编号 主键 别名",
    "compatibility": "compat compatible compatibility legacy deprecated backward migrate v1 v2 兼容 旧版 废弃 迁移",
}
_CUES = {risk: frozenset(count_terms(words)) for risk, words in _WORDS.items()}
_ALL = frozenset[str]().union(*_CUES.values())
_IN_NAME = 3
# More cues than this show only that a text is long.
_MOST_IN_BODY = 3

ANCHOR_CHARS = 6000
# For a passage that is one of several.
SHORT_CHARS = 2000
_GAP = "⋮"


class Risk(NamedTuple):
    score: float
    names: list[str]


def risk_of_text(title: str, text: str) -> Risk:
    return _risk(name_terms(title), count_terms(text).keys())


class IndexedRisks:
    """From the terms that `index` stored, so that no text is loaded for what will not be read."""

    def __init__(self, corpus: Corpus) -> None:
        self._cues = {corpus.vocabulary[term]: term for term in _ALL if term in corpus.vocabulary}

    def of(self, document: Document) -> Risk:
        present = self._cues.keys() & np.frombuffer(document.term_ids, np.int32).tolist()
        return _risk(name_terms(document.name), {self._cues[each] for each in present})


def _risk(name: Set[str], body: Set[str]) -> Risk:
    scores = {risk: _IN_NAME * bool(cues & name) + min(len(cues & body), _MOST_IN_BODY) for risk, cues in _CUES.items()}
    return Risk(sum(scores.values()), sorted(filter(scores.__getitem__, scores), key=lambda risk: -scores[risk]))


@dataclass
class Content:
    passages: list[Passage]
    things: dict[str, str] = field(default_factory=dict)
    about: list[str] = field(default_factory=list)
    incident: str | None = None


class Location(NamedTuple):
    """A place that could become an anchor. Its text is loaded only when its turn comes."""

    id: str
    source: str  # the name of the source under which its findings are kept
    risk: Risk
    load: Callable[[], Content]
    text: str | None = None  # of that source, unless it is stored already
    paths: Sequence[str] = ()  # further paths by which a user can select it


def is_chat(berth: Berth) -> bool:
    return berth.extractor.startswith("model/chat/")


def source_of(context: ReadContext, repo: str, berth: Berth) -> Source | None:
    """The source under which an anchor's findings are kept."""
    knowledge, user, name = context.knowledge, context.view.caller.user, berth.source
    own = own_chat_id(knowledge, scope=repo, user=user, name=name) if is_chat(berth) else source_id(repo, name)
    return record if isinstance(record := knowledge.get(own), Source) else None


def passage(name: str, text: str, source: str | None, *, most: int = ANCHOR_CHARS, side: str = "") -> Passage:
    return Passage(name=name, text=next(pieces(text, "\n", most), ""), source=source, side=side, cut=len(text) > most)


def pieces(text: str, joint: str, most: int = ANCHOR_CHARS) -> Iterator[str]:
    """Splits a text into pieces of up to `most` characters. Each ends at a `joint` or line end in its second half."""
    start = 0
    while len(text) - start > most:
        ends = (text.rfind(each, start + most // 2, start + most) for each in (joint, "\n"))
        end = next((each for each in ends if each > 0), start + most)
        yield text[start:end]
        start = end
    if text[start:].strip():
        yield text[start:]


def code_of(context: ReadContext, document: Document, *, without: Sequence[Document] = (), first: int = 1) -> str:
    """A symbol or a file, with a mark where lines are left out."""
    blob = context.blobs([document])[document.id]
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
