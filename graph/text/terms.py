"""Text to search terms and name keys, the same way for documents and questions."""

import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from itertools import chain

import Stemmer

from graph.text.prose import CJK_LETTERS

_CJK = rf"{CJK_LETTERS}\uf900-\ufaff"
_WORD = re.compile(rf"[{_CJK}]+|[^\W{_CJK}]+")
_CJK_CHARACTER = re.compile(f"[{_CJK}]")
_IS_CJK, _HAS_CJK = _CJK_CHARACTER.match, _CJK_CHARACTER.search
_PART = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
# Turns the ASCII characters that are in no word into spaces, and leaves the bytes of all others.
_SEPARATE = bytes(byte if byte > 127 or _WORD.match(chr(byte)) else ord(" ") for byte in range(256))
_MAX_WORD_CHARS = 80
_WORDS_KEPT = 250_000
_STOP_WORDS = frozenset(
    "a an and are as at be been but by can could did do does for from had has have how i if in into is it its "  # noqa: SIM905
    "me my no not of on or our so such than that the their them then there these they this those to was we were "
    "what when where which while who will with would you your self def const var let".split()
)
_stemmer = Stemmer.Stemmer("english", 0)
# A stemmer keeps state between calls.
_stemmer_lock = threading.Lock()

_UNIT = re.compile(rf"[{CJK_LETTERS}]|\w+")


def count_terms(text: str) -> Counter[str]:
    """Identifiers count whole and in their parts; Chinese, Japanese and Korean count as pairs of characters."""
    return Counter(chain.from_iterable(map(terms_of, _runs(text))))


@lru_cache(maxsize=100_000)
def name_terms(name: str) -> frozenset[str]:
    return frozenset(chain.from_iterable(map(terms_of, _runs(name))))


def weight_of(text: str, weights: Mapping[str, float]) -> float:
    """The sum for the distinct terms of a line or a sentence."""
    return sum(filter(None, map(weights.get, _distinct_terms(text))))


@lru_cache(maxsize=50_000)
def _distinct_terms(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(chain.from_iterable(map(terms_of, _runs(text)))))


def words(text: str) -> list[str]:
    return _WORD.findall(text if text.isascii() else unicodedata.normalize("NFKC", text))


def without_cjk(text: str) -> str:
    return re.sub(f"[{_CJK}]+", " ", text)


def stored_terms(counts: Counter[str], *, most: int = 16) -> dict[str, int]:
    """Past `most` repeats, BM25 has nearly stopped counting."""
    return {term: count if count < most else most for term, count in counts.items()}


@lru_cache(maxsize=4096)
def plain_words(identifier: str) -> str:
    """`getHTTPStatus` and `get_http/status` as "get http status", for a model that was trained on prose."""
    parts = _PART.findall(identifier) if identifier.isascii() else chain.from_iterable(map(_parts, words(identifier)))
    return " ".join(parts).lower()


class _KnownWords(dict[str, tuple[str, ...]]):
    """A cache of each word's terms. A hit costs much less than in `lru_cache`, which reorders its entries each time."""

    def __missing__(self, word: str) -> tuple[str, ...]:
        if len(self) >= _WORDS_KEPT:
            self.clear()
        terms = self[word] = _terms_of(word)
        return terms


terms_of = _KnownWords().__getitem__


def _terms_of(word: str) -> tuple[str, ...]:
    """The terms of a word, or of several that are joined by non-ASCII punctuation."""
    is_plain = (word.islower() or word.istitle()) if word.isascii() else not _HAS_CJK(word)
    if is_plain and word.isalpha() and len(word) <= _MAX_WORD_CHARS:  # most words, and nearly all of a translation's
        if len(part := word.casefold()) < 2 or part in _STOP_WORDS:
            return ()
        with _stemmer_lock:
            return (_stemmer.stemWord(part),)
    if not word.isascii() and (inner := _WORD.findall(word)) != [word]:
        return tuple(chain.from_iterable(map(terms_of, inner)))
    if _IS_CJK(word):
        return tuple(word[start : start + 2] for start in range(max(1, len(word) - 1)))
    if len(word) > _MAX_WORD_CHARS:
        return ()
    parts = [part.casefold() for part in _parts(word)]
    # Joined without separators, `get_user`, `getUser` and `GetUser` are one term.
    kept = [*parts, "".join(parts)] if len(parts) > 1 else parts
    with _stemmer_lock:
        return tuple(_stemmer.stemWords([part for part in kept if len(part) > 1 and part not in _STOP_WORDS]))


def _runs(text: str) -> list[str]:
    """Splits at ASCII punctuation and at spaces only, several times as fast as `words`."""
    normal = text if text.isascii() else unicodedata.normalize("NFKC", text)
    return normal.encode(errors="replace").translate(_SEPARATE).decode().split()


def pieces_of(word: str) -> list[str]:
    """What `terms_of` makes its terms from, in its own spelling."""
    if _IS_CJK(word):
        return list(terms_of(word))
    return [*parts, word] if len(parts := _parts(word)) > 1 else [word]


def _parts(word: str) -> list[str]:
    return _PART.findall(word) if word.isascii() else [part for part in word.split("_") if part]


def units_of(text: str) -> list[str]:
    """Each word's stem, and each Chinese character."""
    pieces = _UNIT.findall(re.sub(r"(?<=[\u3040-\ud7af])", " ", plain_words(unicodedata.normalize("NFKC", text))))
    return [(terms_of(piece) or (piece,))[-1] for piece in pieces]


def name_key(units: list[str]) -> str:
    return "name " + " ".join(units)
