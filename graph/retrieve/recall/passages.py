"""The part of a long text that bears most on a question."""

import re
from collections.abc import Mapping

from graph.retrieve.terms import weight_of

_FENCED = re.compile(r"(?ms)^ *(```|~~~).*?(?:^ *\1|\Z)|\A---\n.*?\n---$|<!--.*?-->")
_SENTENCE_END = re.compile(r"(?<=[。；！？])|(?<=[.!?])\s+|\n\s*\n|\n(?= *(?:[-*#|]|\d+\. ))")
_LEAST_CHARS, _MOST_CHARS = 13, 400
_MOST_READ = 20_000
_SHOWN_CHARS = 600


def telling_sentences(text: str, weights: Mapping[str, float], count: int) -> list[str]:
    """Those with most of the question's words, and failing that the first. Each is a piece of `text`."""
    pieces = (each.strip() for each in _SENTENCE_END.split(_FENCED.sub("\n\n", text[:_MOST_READ])))
    sentences = [each[:_MOST_CHARS] for each in pieces if len(each) >= _LEAST_CHARS and not each.startswith("#")]
    return sorted(sentences, key=lambda each: -weight_of(each, weights))[:count]


def around(text: str, sentence: str) -> tuple[int, int]:
    """Where the whole paragraphs around a sentence start and end. Its own is never cut, unless it is very long."""
    place = max(text.find(sentence), 0)
    breaks = [0, *(each.end() for each in re.finditer(r"\n\s*\n", text)), len(text)]
    first = max(at for at, each in enumerate(breaks[:-1]) if each <= place)
    last = first + 1
    if breaks[last] - breaks[first] > 2 * _SHOWN_CHARS:
        return place, min(place + _SHOWN_CHARS, breaks[last])
    while last + 1 < len(breaks) and breaks[last + 1] - breaks[first] <= _SHOWN_CHARS:
        last += 1
    while first and breaks[last] - breaks[first - 1] <= _SHOWN_CHARS:
        first -= 1
    return breaks[first], breaks[last]
