"""What points from a report to particular files and symbols."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document


class Clue(NamedTuple):
    strength: float
    reason: str


@dataclass
class Clues:
    """For one repo: per signal, the strongest clue to each file or symbol."""

    corpus: Corpus
    signals: defaultdict[str, dict[str, Clue]] = field(default_factory=lambda: defaultdict(dict))
    lines: dict[str, int] = field(default_factory=dict)  # where the report points to in a symbol or file
    # For each message that the report quotes, the symbols and lines that have it.
    messages: dict[str, list[tuple[Document, int]]] = field(default_factory=dict)

    def note(self, signal: str, document: Document, strength: float, reason: str) -> None:
        """A clue to a symbol is one to its file too."""
        self.note_only(signal, document, strength, reason)
        self.note_only(signal, self.corpus.files[document.path], strength, reason)

    def note_only(self, signal: str, document: Document, strength: float, reason: str) -> None:
        known = self.signals[signal].get(document.id)
        if strength > (known.strength if known else 0):
            self.signals[signal][document.id] = Clue(strength, reason)

    def note_sums(self, signal: str, votes: Iterable[tuple[Document, float, str]]) -> None:
        """Votes add up to at most 1, for symbols and for their files. The strongest gives the reason."""
        cast = defaultdict(list)
        for document, strength, reason in votes:
            for entity_id in {document.id, self.corpus.files[document.path].id}:
                cast[entity_id].append((strength, reason))
        for entity_id, each in cast.items():
            total = sum([strength for strength, _ in each])
            self.note_only(signal, self.corpus.documents[entity_id], total / (1 + total), max(each)[1])

    def strongest(self, signals: Iterable[str], *, symbols: bool, count: int) -> dict[str, float]:
        """The ids of the symbols, or else the files, to which these signals point most. Best first."""
        documents, totals = self.corpus.documents, dict[str, float]()
        for signal in signals:
            for entity_id, (strength, _) in self.signals[signal].items():
                if bool(documents[entity_id].qualname) == symbols:
                    totals[entity_id] = totals.get(entity_id, 0) + strength
        return strongest(totals, count)


def strongest(strengths: Mapping[str, float], count: int) -> dict[str, float]:
    # Rounding is slow, so it is spared for those that cannot be among the best.
    least = sorted(strengths.values())[-count] - 1e-8 if len(strengths) > count > 0 else -math.inf
    best = sorted((-round(strength, 9), each) for each, strength in strengths.items() if strength >= least)
    return {each: strengths[each] for _, each in best[:count]}
