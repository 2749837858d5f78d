"""Bytes to text: the same text, however the file was saved."""

import re
from typing import NamedTuple

from more_itertools import unique_everseen

# These two encodings use only ASCII bytes, so source code can be mistaken for them.
_NEVER = ("hz", "utf-7")
_NON_ASCII_WORD = re.compile(rb"[\x80-\xff][\x40-\xff]*")


class Skip(NamedTuple):
    reason: str


def decode(data: bytes) -> str | Skip:
    """A file's text, with no byte order mark and with \\n wherever an editor starts a new line."""
    encoding = _encoding(data)
    # Source code sometimes holds a literal NUL in a string, so one alone does not make a file binary.
    if encoding is None or (text := data.decode(encoding, errors="replace")).count("\0") > 1:
        return Skip("binary")
    return tidy(text)


def decode_text(data: bytes) -> str:
    """The same for bytes that are known to be text, such as a commit's message."""
    return tidy(data.decode(_encoding(data) or "utf-8", errors="replace"))


def _encoding(data: bytes) -> str | None:
    import chardet

    return chardet.detect(
        data if data.isascii() else _without_repeats(data),
        max_bytes=len(data) + 1,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=_NEVER,
        prefer_superset=True,
    )["encoding"]


def _without_repeats(data: bytes) -> bytes:
    """One of the lines that have the same non-ASCII words. In a table, a word on every row would outvote the others."""
    return b"\n".join(unique_everseen(data.split(b"\n"), key=lambda line: tuple(_NON_ASCII_WORD.findall(line)) or line))


def tidy(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")
