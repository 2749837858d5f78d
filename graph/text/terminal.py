"""Text that is safe to print. `index` imports this, so it loads no wire models."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Source and commit messages may hold escape codes, which must not reach a terminal."""
    return _CONTROL.sub("\ufffd", text)
