"""Counts and lists in messages. Standard library only: every CLI read imports this."""

import re
from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def counted_from_plural(count: int, plural: str) -> str:
    """As "1 past fix" or "1 line of source", from "past fixes" and "lines of source"."""
    if count == 1:
        endings = {"ies": "y", "es": "", "s": ""}
        plural = re.sub(r"(?:ies|(?<=x)es|(?<=ch)es|s)\b", lambda found: endings[found[0]], plural, count=1)
    return f"{count:,} {plural}"


def some(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")
