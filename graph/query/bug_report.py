"""A bug report, split into parts that are weighted separately: its title, prose, code and errors."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from graph.query.search import Query
from graph.snapshot.corpus import Corpus
from graph.snapshot.memo import cached_property
from graph.snapshot.postings import Scores
from graph.text.prose import FENCE
from graph.text.stacks.jvm import frames_apart
from graph.text.stacks.parse import Frame, is_frame, read_stacks
from graph.text.terms import count_terms

# The share of bug reports, on any project, that have each of the commonest terms.
COMMON_TERMS_FILE = Path(__file__).with_name("common_terms.json")
RARE_SHARE = 0.02
# The ways to weight a report's terms. `all` takes them as they are. The others discount terms that most reports have:
# `telling` covers the whole report except its lists of versions, and each of the rest covers one part.
VIEWS = ("all", "telling", "title", "prose", "code", "error")
_TITLE_CHARS = 300
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# Issue templates leave their instructions in comments.
_TEMPLATE_COMMENT = re.compile(r"^<!--.{0,2000}?-->", re.DOTALL | re.MULTILINE)
_FENCE = re.compile(rf"\s*({FENCE}|\{{code\b|\{{noformat\}})(?!.*\1)")
_ERROR = re.compile(
    r"(?:E\s++|Caused by: |Uncaught |\S+:\d+: )?\s*+[\w.$]*(?:Error|Exception|Warning|WARNING|ERROR)\b:"
)
_VERSION = re.compile(r"[\s*|-]*[\w .()/`*-]{1,30}[\s:=|]+v?(\d+\.\d[\w.+-]*|None)[\s|]*")
_CODE = re.compile(r">>>|\.\.\.|In \[|Out ?\[|[$@<]|(?:from \S+ )?import \S|(?:def|class) \w+[(:]|[\w.\[\], ]{1,60} = ")
_PLAIN_WORD = re.compile(r"(?<!\S)[A-Za-z][a-z']*[.,:;?!]?(?!\S)|[^\x00-\x7f]")
_SYNTAX = re.compile(r"[(){}\[\]=<>;]")


@dataclass(frozen=True)
class Report:
    text: str
    title: str
    query: Query
    title_query: Query

    @classmethod
    def of(cls, raw: str, *, among: Collection[Corpus] = ()) -> "Report":
        raw = _COLOUR.sub("", raw).replace("\r\n", "\n").replace("\r", "\n").strip("\ufeff \t\n")
        text = _TEMPLATE_COMMENT.sub("", raw).strip() or raw
        text = frames_apart(text)
        first, last = text.partition("\n")[0], text.rpartition("\n")[2]
        # A bare Python traceback says what went wrong in its last line.
        title = (last if first.startswith("Traceback (") else first)[:_TITLE_CHARS]
        return cls(text, title, Query.of(text, among=among), Query.of(title, among=among))

    @cached_property
    def parts(self) -> defaultdict[str, str]:
        """The text of the `title`, and of the lines that are `prose`, `code`, `error`, `trace` or `version`."""
        lines = defaultdict(list)
        for part, line in _sorted_lines(self.text):
            lines[part].append(line)
        return defaultdict(str, {part: "\n".join(each) for part, each in lines.items()}, title=self.title)

    @cached_property
    def stacks(self) -> list[list[Frame]]:
        return read_stacks(self.text)

    @cached_property
    def weights(self) -> Scores:
        """A row for each of VIEWS, with a column for each of the query's terms."""
        terms = list(self.query.weights)
        texts = self.parts | {"telling": "\n".join(self.parts[each] for each in ("prose", "code", "error", "trace"))}
        telling = np.array([_telling(term) for term in terms])
        rows = [np.array(list(self.query.weights.values()), float)]
        for view in VIEWS[1:]:
            counts = count_terms(texts[view])
            rows.append(telling * [1 + math.log(counts[term]) if term in counts else 0 for term in terms])
        return np.array(rows, float)


def _sorted_lines(text: str) -> Iterator[tuple[str, str]]:
    fenced = tracing = False
    for whole in text.split("\n"):
        line = whole[:1000]
        if _FENCE.match(line):
            fenced, tracing = not fenced, False
        elif _ERROR.match(line):
            tracing = False
            yield "error", whole
        elif is_frame(line) or (tracing and (line[:1] in " \t-" or not line)):
            tracing = True
            yield "trace", whole
        elif len(line) < 80 and _VERSION.fullmatch(line) and " = " not in line:
            yield "version", whole
        else:
            tracing = False
            yield "code" if fenced or _is_code(line) else "prose", whole


def _is_code(line: str) -> bool:
    plain = len(_PLAIN_WORD.findall(line))
    return (bool(_CODE.match(line.lstrip())) and plain < 8) or len(_SYNTAX.findall(line)) > plain


def _telling(term: str) -> float:
    """From 0 to 1, lower for a term that many bug reports have. "Seems" is rare in code, but locates no bug."""
    return math.log(min(_common_terms().get(term, RARE_SHARE), 0.9)) / math.log(RARE_SHARE)


@cache
def _common_terms() -> dict[str, float]:
    shares: dict[str, float] = json.loads(COMMON_TERMS_FILE.read_text(encoding="utf-8"))
    return shares
