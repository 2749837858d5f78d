"""Cleans up escapes in JSON and HTML that stand for no valid character."""

import re

_PAST_UNICODE = re.compile(r"&#\d{9,};?")


def storable(text: str) -> str:
    """Replaces lone surrogates and drops NUL. JSON can encode both, and neither can be stored."""
    return text.encode(errors="replace").decode().replace("\0", "")


def without_endless_references(markup: str) -> str:
    """Replaces overlong numeric character references: `html.unescape` raises on one of thousands of digits."""
    return _PAST_UNICODE.sub("\ufffd", markup)
