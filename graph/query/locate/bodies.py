"""Clues from what a symbol's code does, whatever its comments say: the names that it uses, and its messages."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from graph.query.bug_report import Report
from graph.query.context import ReadContext
from graph.query.excerpts import line_numbers
from graph.query.locate.clues import Clues
from graph.query.locate.words import own_lines
from graph.query.mentions import possible_identifiers
from graph.query.search import Query, text_hits
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document, Partition
from graph.snapshot.postings import Scores
from graph.store.blobs import Blob

_STRING = r"""(?P<string>"(?>[^"\\\n]|\\.)*+"|'(?>[^'\\\n]|\\.)*+'|`[^`]*+`)"""
_SCRIPT_TOKEN = re.compile(rf"""(?P<comment>\#.*|(?s:\"\"\".*?(?:\"\"\"|\Z)|'''.*?(?:'''|\Z)))|{_STRING}""")
_C_TOKEN = re.compile(rf"(?P<comment>//.*|/\*(?s:.*?)(?:\*/|\Z))|{_STRING}")
_SCRIPTS = (".py", ".pyi", ".ipynb", ".rb")
_PLACEHOLDER = re.compile(r"\\.|%(?:\(\w+\))?[-+#.\d]*[a-zA-Z]|[$#]?\{[^{}]*\}")
_CONDITION = re.compile(r"\b(?:if|elif|elsif|unless|while|switch|match|when|case)\b")
_NAME = re.compile(r"[A-Za-z_]\w{2,}")
_FLAG = re.compile(r"(?<![\w-])--([a-z]\w+(?:-\w+)*)")
_WORD = re.compile(r"\w+")
_QUOTATION = re.compile(r'["`“]([^"`“”\n]{12,300})["`”]')
_MOST_LINES = 1000
_MOST_LINE_CHARS = 1000  # A minified file has all its symbols on one line.
_MOST_QUOTATIONS = 8
_SYMBOLS_PER_QUOTATION = 8
_LEAST_WORDS, _LEAST_CHARS = 3, 14


class Body(NamedTuple):
    names: frozenset[str]  # outside comments, as `_key` spells them
    messages: Mapping[str, list[int]]  # the fixed parts of its strings, with their lines, from 0 at the symbol's first
    has_branch: bool
    comment_share: float


def read_bodies(
    context: ReadContext, corpus: Corpus, symbols: Sequence[Document], blobs: Mapping[str, Blob]
) -> list[Body]:
    keys = [("body", corpus.files[each.path].blob, each.id) for each in symbols]
    owners = dict(zip(keys, symbols, strict=True))

    def body_of(symbol: Document) -> Body:
        blob = blobs[symbol.id]
        text = "\n".join(blob.lines[number - 1][:_MOST_LINE_CHARS] for number in _numbers(corpus, symbol, blob))
        return _body(text, _SCRIPT_TOKEN if symbol.path.endswith(_SCRIPTS) else _C_TOKEN)

    found = context.sources.corpora.values(keys, lambda new: {key: body_of(owners[key]) for key in new})
    return [found[key] for key in keys]


def body_columns(bodies: Sequence[Body]) -> dict[str, Scores]:
    return {
        "no_branch": np.array([not each.has_branch for each in bodies], float),
        "comment_share": np.array([each.comment_share for each in bodies]),
    }


def note_uses(clues: Clues, report: Report, symbols: Sequence[Document], bodies: Sequence[Body]) -> None:
    """A report names an option. Comments and its declaration describe it, and the code that uses it is at fault."""
    for signal, part in (("uses_title_name", "title"), ("uses_name", "prose")):
        names = _names_in(report.parts[part])
        used = map(frozenset(names).intersection, (each.names for each in bodies))
        shared = [found and found - {_key(each.name)} for each, found in zip(symbols, used, strict=True)]
        holders = Counter(name for each in shared for name in each)
        for symbol, found in zip(symbols, shared, strict=True):
            if found:
                total = math.fsum(holders[each] ** -0.5 for each in found)
                rarest = names[min(found, key=lambda each: (holders[each], each))]
                clues.note(signal, symbol, total / (total + 1), f"{symbol.name} uses {rarest}")


def quoted_candidates(corpus: Corpus, report: Report) -> Iterator[str]:
    """Each error and quotation is searched for by itself, so that a long report drowns none."""
    quotations = [*report.parts["error"].split("\n"), *_QUOTATION.findall(report.parts["prose"])]
    worded = [each[:300] for each in dict.fromkeys(quotations) if len(each.split()) >= _LEAST_WORDS]
    for each in worded[:_MOST_QUOTATIONS]:
        hits = text_hits([corpus], Query.of(each), partitions=[Partition.SYMBOL], limit=_SYMBOLS_PER_QUOTATION)
        yield from (hit.document.id for hit in hits)


def note_messages(
    clues: Clues, report: Report, symbols: Sequence[Document], bodies: Sequence[Body], blobs: Mapping[str, Blob]
) -> None:
    """The symbols with a string that the report quotes."""
    said = f" {_spelling(report.text)} "
    quoted = [[message for message in each.messages if f" {message} " in said] for each in bodies]
    holders = Counter(message for each in quoted for message in each)
    for symbol, body, found in zip(symbols, bodies, quoted, strict=True):
        if found and not symbol.is_test:
            message = max(found, key=len)
            numbers = _numbers(clues.corpus, symbol, blobs[symbol.id])
            lines = [numbers[each] for each in body.messages[message]]
            strength = min(len(message) / 40, 1) / math.sqrt(holders[message])
            clues.note("quoted_message", symbol, strength, f'has the quoted message "{message[:60]}"')
            clues.lines.setdefault(symbol.id, lines[0])
            clues.messages.setdefault(message, []).extend((symbol, line) for line in lines)


def _numbers(corpus: Corpus, symbol: Document, blob: Blob) -> list[int]:
    if not symbol.qualname:
        return []
    own = own_lines(corpus, symbol, blob)
    return line_numbers(blob.lines, [own] if own else blob.outline[symbol.qualname])[:_MOST_LINES]


def _body(text: str, token: re.Pattern[str]) -> Body:
    messages: dict[str, list[int]] = {}

    def without_comment(found: re.Match[str]) -> str:
        if found["string"] and " " in found[0]:
            for piece in map(_spelling, _PLACEHOLDER.split(found[0])):
                if len(piece) >= _LEAST_CHARS and piece.count(" ") >= _LEAST_WORDS - 1:
                    messages.setdefault(piece, []).append(text.count("\n", 0, found.start()))
            return '""'
        return found["string"] or ""

    code = token.sub(without_comment, text)
    names, has_branch = frozenset(_NAME.findall(_key(code))), _CONDITION.search(code) is not None
    return Body(names, messages, has_branch, 1 - len(code) / len(text) if text else 0)


def _names_in(text: str) -> dict[str, str]:
    """What is surely an identifier or a command's flag, by its key."""
    dotted = (name for name, certainty in possible_identifiers(text).items() if certainty == 1)
    return {_key(each): each for each in (*(part for name in dotted for part in name.split(".")), *_FLAG.findall(text))}


def _key(name: str) -> str:
    """The same for `max_size`, `maxSize` and `max-size`."""
    return name.lower().replace("_", "").replace("-", "")


def _spelling(text: str) -> str:
    return " ".join(_WORD.findall(text.lower()))
