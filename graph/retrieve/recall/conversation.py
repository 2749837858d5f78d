"""What "it" and "该产线" mean: the object that the same conversation last anchored on."""

import re

from graph.ids import digest
from graph.retrieve.documents import Document
from graph.retrieve.names import units_of
from graph.retrieve.reading import Reading
from graph.retrieve.recall.anchors import Found
from graph.retrieve.terms import count_terms
from graph.store import models
from graph.store.schema import fetch
from graph.wire.records import Concept

_REMEMBERED = 10
_PRONOUN = re.compile(
    r"\b(?i:it|its|this one|that one)\b(?<!IT)|(?<!其)它|(?<![应不活])(?P<pointer>该|这个|那个|这条|那条|上述)(?=\w)"
)


def only_points(text: str) -> bool:
    """A question such as "Who sends it?" says too little to be matched by resemblance."""
    return _PRONOUN.search(text) is not None and len(count_terms(text)) < 2


class Conversation:
    def __init__(self, reading: Reading, name: str | None) -> None:
        self._reading = reading
        caller = reading.view.caller
        self._key = digest(caller.user, caller.actor, name) if name else None

    def referent(self, text: str) -> tuple[Found | None, str]:
        """What a pronoun stands for, and the question without the words that only point."""
        match = _PRONOUN.search(text)
        recent = [each for each in map(self._reading.document, self._recent()) if each] if match else []
        if not match or not recent:
            return None, text
        nouns = [self._noun_length(each, text[match.end() :]) if match["pointer"] else 0 for each in recent]
        document, noun = next((each for each in zip(recent, nouns, strict=True) if each[1]), (recent[0], 0))
        pronoun = text[match.start() : match.end() + noun]
        self._reading.notes.append(f'"{pronoun}" is taken to mean {document.name} ({document.id}), anchored earlier')
        return Found(document, f'"{pronoun}"'), f"{text[: match.start()]} {text[match.end() + noun :]}"

    def remember(self, anchor: Document) -> None:
        if self._key:
            self._reading.store.database.write(
                "knowledge.remember_anchor", key=self._key, anchor=anchor.id, most=_REMEMBERED
            )

    def _recent(self) -> list[str]:
        """Newest first."""
        found = fetch(self._reading.store.database, models.Conversation, self._key) if self._key else None
        return list(found.anchors) if found else []

    def _noun_length(self, document: Document, rest: str) -> int:
        """In 该产线, 产线 describes the referent (一号产线), and is not a concept of its own."""
        concept = self._reading.knowledge.get(document.id)
        names = (
            [concept.name, *concept.aliases, concept.definition] if isinstance(concept, Concept) else [document.name]
        )
        joined = " ".join("".join(units_of(name)) for name in names)
        return next((length for length in range(min(8, len(rest)), 1, -1) if rest[:length] in joined), 0)
