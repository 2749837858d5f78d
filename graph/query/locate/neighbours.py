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
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.store.edges import Group, Hop

_SEEDS = 12
_FAN_OUT = 40
_REFERS, _EXTENDS = ("CALLS", "USES"), ("EXTENDS",)
Strengths = Mapping[str, float]


class _Expansion(NamedTuple):
    seeds: Strengths
    types: Sequence[str]
    direction: Direction
    fan_out: int = _FAN_OUT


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
    """A query for each hop.

    A report names the function that the user called, and the fault often lies a call further in. What a named
    class does is often written in a class that it extends.
    """
    clues = Clues(corpus)
    callees, callers, bases = _spread(
        context,
        corpus,
        _Expansion(seeds, _REFERS, "out"),
        _Expansion(seeds, _REFERS, "in", 2 * _FAN_OUT),
        _Expansion(classes, _EXTENDS, "out"),
    )
    for signal, votes in (("callee", callees), ("caller", callers)):
        clues.note_sums(signal, votes)
    (second_bases,) = _spread(context, corpus, _above(bases))
    (third_bases,) = _spread(context, corpus, _above(second_bases))
    for base in (*bases, *second_bases, *third_bases):
        clues.note("base_class", *base)
    return clues


def importers(context: ReadContext, corpus: Corpus, files: Sequence[Document]) -> list[int]:
    """Each file's degree is counted once for a snapshot."""
    degrees = corpus.derived("importers", dict[str, int], given=tuple(context.hidden))
    if missing := [each.id for each in files if each.id not in degrees]:
        (groups,) = context.store.edges.groups(context.sight, Hop(missing, ["IMPORTS"], "in", 0))
        degrees |= dict.fromkeys(missing, 0) | {each.node: each.total for each in groups}
    return [degrees[each.id] for each in files]


def _above(bases: Sequence[Vote]) -> _Expansion:
    strengths = {base.document.id: 0.7 * base.strength for base in sorted(bases, key=lambda each: each.strength)}
    return _Expansion(strengths, _EXTENDS, "out")


def _spread(context: ReadContext, corpus: Corpus, *expansions: _Expansion) -> list[list[Vote]]:
    hops = (Hop(list(each.seeds), each.types, each.direction, each.fan_out) for each in expansions)
    found = context.store.edges.groups(context.sight, *hops)
    return [list(_votes(corpus, expansion, groups)) for expansion, groups in zip(expansions, found, strict=True)]


def _votes(corpus: Corpus, expansion: _Expansion, groups: Sequence[Group]) -> Iterator[Vote]:
    by_seed = {(each.node, each.type): each for each in groups}
    for seed, edge_type, total, edges in filter(None, map(by_seed.get, product(expansion.seeds, expansion.types))):
        ends = ((corpus.documents.get(end), confidence) for end, confidence in edges)
        voted = [(end, confidence) for end, confidence in ends if end and not end.is_test and end.id != seed]
        share, near = (
            expansion.seeds[seed] / math.sqrt(len(voted) + total - len(edges) or 1),
            _called(corpus.documents[seed]),
        )
        for end, confidence in voted:
            certain = confidence == "certain"
            verb = ("" if certain else "possibly ") + edge_type.lower()
            reason = (
                f"{near} {verb} {_called(end)}" if expansion.direction == "out" else f"{_called(end)} {verb} {near}"
            )
            yield Vote(end, share * (1 if certain else 0.5), reason)


def _called(document: Document) -> str:
    return f'the test "{document.qualname[-60:]}"' if document.is_test else document.qualname or document.path
