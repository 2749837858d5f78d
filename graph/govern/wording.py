"""Splits a sentence into terms, negation and numbers, to find near-identical claims that disagree."""

import re
from functools import lru_cache
from typing import NamedTuple

from graph.text.hashing import digest
from graph.text.terms import count_terms

_NEGATION = re.compile(r"\b(?:not|no|never|cannot)\b|n['’]t\b|不会|不能|不得|不|没有|无法|禁止", re.IGNORECASE)
_AFFIRMATION = re.compile(r"\b(?:always|must|may|should|shall|is|does|ca|wo)\b|会|能|必须|总是|可以", re.IGNORECASE)
_NUMBER = re.compile(r"(?<![A-Za-z\d_.])\d+(?:\.\d+)?")


class Wording(NamedTuple):
    terms: frozenset[str]
    negated: bool
    numbers: list[str]


@lru_cache(maxsize=20_000)
def wording_of(text: str) -> Wording:
    plain, negations = _NEGATION.subn("", text)
    rest = _NUMBER.sub("", _AFFIRMATION.sub("", plain))
    return Wording(frozenset(count_terms(rest)), negations % 2 == 1, _NUMBER.findall(plain))


def wording_key(text: str) -> str:
    """A lookup key that is shared by claims with the same terms, even if they have no subject in common."""
    return "wording " + digest(*sorted(wording_of(text).terms))
