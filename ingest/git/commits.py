"""The raw form of a commit object."""

import re
from typing import NamedTuple

from ingest.text.decoding import decode_text, tidy

_LAST_TIME = 253_402_300_799
_TIME = re.compile(rb">\s*(\d{1,20})[^>]*$")


class Commit(NamedTuple):
    tree: str
    parents: tuple[str, ...]
    time: int
    author: str
    message: str


def parse_commit(data: bytes) -> Commit:
    head, _, message = data.partition(b"\n\n")
    # The further lines of a signature start with a space, so they get an empty key.
    fields = [line.partition(b" ")[::2] for line in head.split(b"\n")]
    header = dict(fields)
    encoding = header.get(b"encoding", b"utf-8").decode(errors="replace")
    time = _TIME.search(header.get(b"committer", b""))
    return Commit(
        tree=header[b"tree"].decode(),
        parents=tuple(dict.fromkeys(value.decode() for key, value in fields if key == b"parent")),
        time=min(int(time[1]), _LAST_TIME) if time else 0,
        author=_text(header.get(b"author", b"").partition(b"<")[0], encoding),
        message=_text(message, encoding),
    )


def _text(data: bytes, encoding: str) -> str:
    """As `git log` does, converts from the encoding that the commit names, if its bytes fit that."""
    try:
        # Encoding it again refuses half a surrogate pair, which some codecs give.
        return tidy(data.decode(encoding).encode().decode()).strip()
    except (LookupError, ValueError):
        return decode_text(data).strip()
