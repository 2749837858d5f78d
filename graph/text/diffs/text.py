"""A diff's lines without colour codes, carriage returns and secrets. The CLI imports this, so keep it light."""

import re

from graph.errors import TooLarge
from graph.text.redaction import redact

MAX_DIFF_CHARS = 10_000_000
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
# Source code may hold escape codes too, but in a diff without colour no line begins with one.
_COLOURED = re.compile(r"^\x1b\[[0-9;]*m", re.MULTILINE)


def plain_lines(diff: str) -> list[str]:
    if len(diff) > MAX_DIFF_CHARS:
        raise TooLarge(f"a diff may have {MAX_DIFF_CHARS:,} characters; leave generated files out of it")
    text = diff.lstrip("\ufeff")
    text = _COLOUR.sub("", text) if _COLOURED.search(text) else text
    lines = [line.rstrip("\r") for line in text.split("\n" if "\n" in text else "\r")]
    # Without its first column, code reads as it does in its file.
    code = redact("\n".join(line[1:] for line in lines)).split("\n")
    return [line[:1] + rest for line, rest in zip(lines, code, strict=True)]
