"""The requests to a model, put together from the prompts and an anchor, and the JSON in its replies."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from pydantic import Field

from graph.errors import BadInput
from graph.model.llm import Anchor, AnchorKind
from graph.text.hashing import digest
from ingest.llm.prompts_library import Library
from ingest.llm.shapes import PROPOSABLE, Line, Shape, outline_of, schema_of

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


class Verdict(Shape):
    number: int
    reason: Line = Field(default="no reason was given", description="one sentence")
    veto: bool


class Wording:
    """Builds the questions that ask a model to propose entries for an anchor, and to review them."""

    def __init__(self, library: Library, *, model: str, reviewers: Sequence[str], reviews: int, most: int) -> None:
        """`most` is the number of entries of each sort that one anchor may yield."""
        if reviews > len(library.review.angles):
            raise BadInput(f"review.yaml has {len(library.review.angles)} angles, and each review needs its own")
        if len(reviewers) > reviews:
            raise BadInput(f"{len(reviewers)} review models need at least as many --reviews")
        self.library = library
        self.model = model
        self.reviewers = [reviewers[seat % len(reviewers)] if reviewers else model for seat in range(reviews)]
        self.most = most

    def recipe(self, kind: AnchorKind) -> str:
        """A hash of all that could change what an anchor yields, so a prompt edited without a new version counts."""
        library = self.library
        parts = [self._instructions(kind), library.sources[kind], library.frame, library.review]
        return f"{self.label(kind)} {digest(*parts, self.model, *self.reviewers)}"

    def label(self, kind: AnchorKind) -> str:
        return f"{kind} v{self.library.sources[kind].version}"

    def proposing(self, anchor: Anchor, vetoed: Sequence[dict[str, Any]] = ()) -> Question:
        instructions, blocks = self._instructions(anchor.kind), _passages(anchor)
        blocks += [("names", ", ".join(anchor.things))] if anchor.things else []
        blocks += [("concepts that exist already", "\n".join(anchor.concepts))] if anchor.concepts else []
        if vetoed:
            instructions += f"\n\n{self.library.frame.send_back.strip()}"
            blocks.append(("vetoed", "\n".join(map(_compact, vetoed))))
        return Question(self.model, instructions, fenced(blocks), schema_of(self.lists(anchor.kind), most=self.most))

    def reviewing(self, anchor: Anchor, entries: Sequence[dict[str, Any]]) -> list[Question]:
        """No review sees another, nor the proposer's prompt."""
        numbered = "\n".join(f"{number}. {_compact(each)}" for number, each in enumerate(entries, 1))
        material, lists = fenced([*_passages(anchor), ("entries", numbered)]), {"verdicts": Verdict}
        prompt, schema = self.library.review, schema_of(lists, most=len(entries))
        return [
            Question(model, self.library.filled(prompt.text, angle=angle, shape=outline_of(lists)), material, schema)
            for model, angle in zip(self.reviewers, prompt.angles, strict=False)
        ]

    def lists(self, kind: AnchorKind) -> dict[str, Any]:
        return {name: shape for name, shape in PROPOSABLE.items() if name in self.library.sources[kind].proposes}

    def _instructions(self, kind: AnchorKind) -> str:
        library = self.library
        parts = {"task": library.filled(library.sources[kind].text), "lessons": library.lessons_for(kind)}
        return library.filled(library.frame.text, shape=outline_of(self.lists(kind)), most=self.most, **parts)


def _passages(anchor: Anchor) -> list[tuple[str, str]]:
    return [(each.name + " (it goes on)" * each.cut, each.text) for each in anchor.passages]


def _compact(entry: dict[str, Any]) -> str:
    return json.dumps(entry, ensure_ascii=False)
