"""A request to a model, and the JSON in its reply."""

import json
import re
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from graph.errors import BadInput
from graph.text.hashing import digest

_MOST_STARTS = 50


class Unanswered(BadInput):
    """This question got no usable reply. Others may."""


class Question(NamedTuple):
    model: str
    instructions: str  # Only prompts and reviewed lessons, never a source's text.
    material: str
    schema: dict[str, Any]

    @property
    def text(self) -> str:
        return self.instructions + self.material

    def sent_back(self, reason: str) -> "Question":
        """The same question, after its reply was refused."""
        advice = 'Your first reply was refused, for the reason under "refused". Give the whole reply again, corrected.'
        material = f"{self.material}\n{fenced([('refused', reason)])}"
        return self._replace(instructions=f"{self.instructions}\n\n{advice}", material=material)


def schema_of(**lists: str) -> dict[str, Any]:
    """Of an object that holds lists, from the type of each one's items."""
    properties = {name: {"type": "array", "items": {"type": each}} for name, each in lists.items()}
    return {"type": "object", "properties": properties}


def fenced(blocks: Iterable[tuple[str, str]]) -> str:
    """Wraps titled texts in tags. The tag's name is a hash of them all, so none of them can close it."""
    blocks = list(blocks)
    tag = f"data-{digest(*blocks)[:8]}"
    return "\n".join(
        f"<{tag} title={json.dumps(title, ensure_ascii=False)}>\n{text}\n</{tag}>" for title, text in blocks
    )


def object_in(reply: str, names: Collection[str]) -> dict[str, Any] | None:
    """The JSON object that has one of `names`, whatever thoughts, prose or code fence lie around it."""
    text = reply.rpartition("</think>")[2] if reply.lstrip().startswith("<think>") else reply
    for start in list(re.finditer(r'\{\s*"', text))[:_MOST_STARTS]:
        try:
            found, _ = json.JSONDecoder(strict=False).raw_decode(text, start.start())
            # Half a surrogate pair is valid JSON, and could be neither stored nor printed.
            found = json.loads(json.dumps(found, ensure_ascii=False).encode(errors="replace"))
        except (ValueError, RecursionError):
            continue
        if not found.keys().isdisjoint(names):
            return dict(found)
    return {} if re.fullmatch(r"\W*(json)?\s*\{\s*\}\W*", text) else None
