"""Takes data out of the Markdown fence that a model put around it. Standard library only: the CLI imports this."""

import re

_OPENING = re.compile(r"(?mi)^(```+|~~~+)(?:json[lc5]?|ya?ml)?[ \t]*(?:\r?\n|(?=[\[{]))")


def unfenced(text: str) -> str:
    """What stands between the first fence and the last, without the prose around them. Other text is only stripped."""
    text = text.strip()
    if not text.startswith(("{", "[")) and (opening := _OPENING.search(text)):
        inside, closing, _ = text[opening.end() :].rpartition(opening[1])
        if closing:
            return inside.strip()
    return text
