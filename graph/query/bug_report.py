"""A bug report, split into parts that are weighted separately: its title, prose, code and errors."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graph.query.search import Query
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Partition
from graph.snapshot.memo import cached_property
from graph.snapshot.postings import Scores
from graph.text.prose import FENCE
from graph.text.stacks.jvm import frames_apart
from graph.text.stacks.parse import Frame, is_frame, read_stacks
from graph.text.terms import count_terms, words

# The share of bug reports, on any project, that have each of the commonest terms.
COMMON_TERMS_FILE = Path(__file__).with_name("common_terms.json")
RARE_SHARE = 0.02
# The ways to weight a report's terms. `all` takes them as they are. The others discount terms that most reports have:
# `telling` covers the whole report, and each of the rest covers one part.
VIEWS = ("all", "telling", "title", "prose")
_TITLE_CHARS = 300
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# Issue templates leave their instructions in comments.
_TEMPLATE_COMMENT = re.compile(r"^<!--.{0,2000}?-->", re.DOTALL | re.MULTILINE)
_FENCE = re.compile(rf"\s*({FENCE}|\{{code\b|\{{noformat\}})(?!.*\1)")
_ERROR = re.compile(
    r"(?:E\s++|Caused by: |Uncaught |\S+:\d+: )?\s*+[\w.$]*(?:Error|Exception|Warning|WARNING|ERROR)\b:"
    r"|(?:\S+:\d+: )?\s*+(?:error(?:\[\w+\])?|fatal error|fatal|panic|what\(\)): "
)
_VERSION = re.compile(
    r"""[\s*|│├└─+`-]*+ (?: [\w .()/`*@-]{1,30} [\s:=|@]+ [v^~]? (?:\d+\.\d[\w.+-]*|None) (?:\ \([^()]*\))? [\s|`]*
    | (?i:os|operating\ system|platform|browser|compiler|cpu|(?:[\w.]+\ )?version) [*\s]*+ : .{0,60}
    | go\ version\ go.* | (?:Linux|Darwin)\ \S+\ \d+\.\d.* )""",
    re.VERBOSE,
)
# A picture, or the part of an address that says only where a site or a repo is.
_ADDRESS = re.compile(
    r"""!\[[^\]\n]{0,200}\]\([^)\s]*+\) | <img\ [^>\n]{0,500}>
    | \bhttps?://[^\s/)>"']*+ (?: (?:/[\w.-]+){2} (?:/-)? /(?:(?:blob|tree)/[^/\s]+|issues|pull|commit)/
                               | (?<=github\.com) (?:/[\w.-]+){1,2} )?""",
    re.VERBOSE,
)
_TICKED = re.compile(r"\[[xX]\]")
# A term counts as a template's once this share of a repo's tickets has it.
_TEMPLATE_SHARE = 0.5
_CODE = re.compile(r">>>|\.\.\.|In \[|Out ?\[|[$@<]|(?:from \S+ )?import \S|(?:def|class) \w+[(:]|[\w.\[\], ]{1,60} = ")
_PLAIN_WORD = re.compile(r"(?<!\S)[A-Za-z][a-z']*[.,:;?!]?(?!\S)|[^\x00-\x7f]")
_SYNTAX = re.compile(r"[(){}\[\]=<>;]")


class Boilerplate(NamedTuple):
    lines: Set[str] = frozenset()  # of issue templates, each as `line_key` gives it
    tickets: Sequence[Corpus] = ()


_NO_BOILERPLATE = Boilerplate()


@dataclass(frozen=True)
class Report:
    text: str
    title: str
    query: Query
    title_query: Query
    boilerplate: Boilerplate

    @classmethod
    def of(cls, raw: str, *, among: Collection[Corpus] = (), boilerplate: Boilerplate = _NO_BOILERPLATE) -> "Report":
        raw = _COLOUR.sub("", raw).replace("\r\n", "\n").replace("\r", "\n").strip("\ufeff \t\n")
        text = _TEMPLATE_COMMENT.sub("", raw).strip() or raw
        first, *others = frames_apart(text).split("\n")
        text = "\n".join([first, *(each for each in others if line_key(each) not in boilerplate.lines)])
        last = text.rpartition("\n")[2]
        # A bare Python traceback says what went wrong in its last line.
        title = (last if first.startswith("Traceback (") else first)[:_TITLE_CHARS]
        wording = "\n".join(line for part, line in _sorted_lines(text) if part != "version")
        query, title_query = (Query.of(_ADDRESS.sub(" ", each), among=among) for each in (wording, title))
        return cls(text, title, query, title_query, boilerplate)

    @cached_property
    def parts(self) -> defaultdict[str, str]:
        """The text of the `title`, and of the lines that are `prose`, `code`, `error`, `trace` or `version`."""
        lines = defaultdict(list)
        for part, line in _sorted_lines(self.text):
            lines[part].append(line)
        lines["title"] = [self.title]
        return defaultdict(str, {part: _ADDRESS.sub(" ", "\n".join(each)) for part, each in lines.items()})

    @cached_property
    def stacks(self) -> list[list[Frame]]:
        return read_stacks(self.text)

    @cached_property
    def telling(self) -> dict[str, float]:
        """For each term, from 0 to 1: lower if many reports have it. "Seems" is rare in code, but locates no bug."""
        terms = self.query.weights
        shares = np.array([_common_terms().get(term, RARE_SHARE) for term in terms])
        for corpus in self.boilerplate.tickets:
            tickets = corpus.postings(Partition.TICKET)
            own = tickets.holders(terms.ids(corpus)) / len(tickets.ids)
            shares = np.maximum(shares, own * (own >= _TEMPLATE_SHARE))
        return dict(zip(terms, (np.log(np.minimum(shares, 0.9)) / math.log(RARE_SHARE)).tolist(), strict=True))

    @cached_property
    def weights(self) -> Scores:
        """A row for each of VIEWS, with a column for each of the query's terms."""
        terms = list(self.query.weights)
        texts = self.parts | {"telling": "\n".join(self.parts[each] for each in ("prose", "code", "error", "trace"))}
        telling = np.array(list(self.telling.values()))
        rows = [np.array(list(self.query.weights.values()), float)]
        for view in VIEWS[1:]:
            counts = count_terms(texts[view])
            rows.append(telling * [1 + math.log(counts[term]) if term in counts else 0 for term in terms])
        return np.array(rows, float)


def line_key(line: str) -> str:
    """A line's words, whatever its markup. Empty for a fence, which a report needs even if its template has it."""
    return "" if _FENCE.match(line[:1000]) else " ".join(words(_TICKED.sub("", line).lower()))


def _sorted_lines(text: str) -> Iterator[tuple[str, str]]:
    fenced = tracing = False
    for number, whole in enumerate(text.split("\n")):
        line = whole[:1000]
        if _FENCE.match(line):
            fenced, tracing = not fenced, False
        elif _ERROR.match(line):
            tracing = False
            yield "error", whole
        elif is_frame(line) or (tracing and (line[:1] in " \t-" or not line)):
            tracing = True
            yield "trace", whole
        elif number and len(line) < 200 and " = " not in line and _VERSION.fullmatch(line):
            yield "version", whole
        else:
            tracing = False
            yield "code" if fenced or _is_code(line) else "prose", whole


def _is_code(line: str) -> bool:
    plain = len(_PLAIN_WORD.findall(line))
    return (bool(_CODE.match(line.lstrip())) and plain < 8) or len(_SYNTAX.findall(line)) > plain


@cache
def _common_terms() -> dict[str, float]:
    shares: dict[str, float] = json.loads(COMMON_TERMS_FILE.read_text(encoding="utf-8"))
    return shares
