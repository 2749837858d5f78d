"""Clues from the code graph: what lies next to the code that a report names."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from graph.model.reads import Direction
from graph.query.context import ReadContext
from graph.query.locate.clues import Clues, strongest
from graph.query.locate.mentions import NAMED
from graph.query.references import VisibleReferences
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.store.walks import Adjacency, Route

_SEEDS = 12
_FAN_OUT = 40
_BASE_HOPS = 3
_REFERS, _EXTENDS = ("CALLS", "USES"), ("EXTENDS",)
Strengths = Mapping[str, float]


class Vote(NamedTuple):
    document: Document
    strength: float
    reason: str


def seeds_of(clues: Clues, best_by_words: Mapping[str, float]) -> dict[str, float]:
    """The symbols that a report is most plainly about."""
    seeds = defaultdict(float, {each: score**3 / 2 for each, score in best_by_words.items()})
    for signal, weight in zip((*NAMED, "traceback", "linked_line"), (1, 0.5, 0.3, 0.5, 1), strict=True):
        for entity_id, strength in clues.strongest([signal], symbols=True, count=4 * _SEEDS).items():
            seeds[entity_id] += weight * strength
    return {each: min(strength, 1) for each, strength in strongest(seeds, _SEEDS).items()}


def named_classes(clues: Clues) -> dict[str, float]:
    named = clues.strongest(NAMED, symbols=True, count=4 * _SEEDS)
    classes = {each: min(named[each], 1) for each in named if clues.corpus.documents[each].kind == "class"}
    return strongest(classes, _SEEDS)


def walk(context: ReadContext, corpus: Corpus, *, seeds: Strengths, classes: Strengths) -> Clues:
    """A report names the function that the user called, and the fault often lies a call further in.

    What a named class does is often written in a class that it extends.
    """
    clues = Clues(corpus)
    calls = context.adjacency(Route(outward=_REFERS, inward=_REFERS, fan_out=2 * _FAN_OUT))
    calls.load(seeds)
    clues.note_sums("callee", list(_votes(corpus, calls, seeds, _REFERS, "out")))
    clues.note_sums("caller", list(_votes(corpus, calls, seeds, _REFERS, "in", fan_out=2 * _FAN_OUT)))
    inheritance = context.adjacency(Route(outward=_EXTENDS, fan_out=_FAN_OUT))
    for hops in range(_BASE_HOPS, 0, -1):
        inheritance.load(classes, hops=hops)
        bases = list(_votes(corpus, inheritance, classes, _EXTENDS, "out"))
        for base in bases:
            clues.note("base_class", *base)
        classes = {base.document.id: 0.7 * base.strength for base in sorted(bases, key=lambda each: each.strength)}
    return clues


def importers(context: ReadContext, files: Sequence[Document]) -> list[int]:
    references = VisibleReferences(context)
    return [len(references.ends(each.id, "in", "IMPORTS")) for each in files]


def _votes(
    corpus: Corpus,
    adjacency: Adjacency,
    seeds: Strengths,
    types: Sequence[str],
    direction: Direction,
    *,
    fan_out: int = _FAN_OUT,
) -> Iterator[Vote]:
    for seed, edge_type in product(seeds, types):
        group = adjacency.group(seed, direction, edge_type)
        total, edges = group.total, group.edges[:fan_out]
        ends = ((corpus.documents.get(end), confidence) for end, confidence in edges)
        voted = [(end, confidence) for end, confidence in ends if end and not end.is_test and end.id != seed]
        share, start = seeds[seed] / math.sqrt(len(voted) + total - len(edges) or 1), corpus.documents[seed]
        for end, confidence in voted:
            certain = confidence == "certain"
            verb = ("" if certain else "possibly ") + edge_type.lower()
            near, far = _called(start, beside=end), _called(end, beside=start)
            reason = f"{near} {verb} {far}" if direction == "out" else f"{far} {verb} {near}"
            yield Vote(end, share * (1 if certain else 0.5), reason)


def _called(document: Document, *, beside: Document) -> str:
    if document.is_test:
        return f'the test "{document.qualname[-60:]}"'
    place = f" in {document.path}" if document.qualname == beside.qualname else ""
    return document.qualname + place if document.qualname else document.path
