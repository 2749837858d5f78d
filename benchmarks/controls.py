"""Candidates that the gate of `evolve` must not let through."""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from evolve.learn.tasks import Task
from graph.model.evolution import Candidate
from graph.model.tuning import MOST_ENTRIES, AddVerb, Alias, Change, Demote, Mask, Reweigh, SetAliases
from graph.query.locate.scoring import default_weights
from graph.text.terms import name_terms, words


def harmful(building: Sequence[Task]) -> Candidate:
    """It pushes back the files that are fixed most often."""
    fixed = Counter(path for task in building for path in task.wanted)
    return _control(Demote(paths=tuple(path for path, _ in fixed.most_common(3))), "harmful")


def memorising(building: Sequence[Task]) -> Candidate:
    """The rarest word of each title leads to that task's answer."""
    counts = Counter(term for task in building for term in task.terms)
    aliases = [
        Alias(word=min(own, key=lambda word: max(map(counts.__getitem__, name_terms(word)))), path=path, strength=10)
        for task in building
        if (own := _words(task))
        for path in task.wanted[:1]
    ]
    return _control(SetAliases(aliases=tuple(aliases[:MOST_ENTRIES])), "memorising")


def at_random(building: Sequence[Task], count: int, *, seed: int = 0) -> Iterator[Candidate]:
    """Weights, aliases, links and filters in turn, of the sizes that real candidates have."""
    random, signals = Random(seed), sorted(default_weights()["files"])
    paths = sorted({path for task in building for path in task.wanted})
    vocabulary = [word for task in building for word in _words(task)]
    for number in range(count):
        picks = [(random.choice(vocabulary), random.choice(paths), random.choice(paths)) for _ in range(10)]
        changes: list[Change] = [
            Reweigh(shifts={name: round(random.gauss(0, 0.5), 2) for name in random.sample(signals, 20)}),
            SetAliases(aliases=tuple(Alias(word=word, path=path, strength=2) for word, path, _ in picks)),
            AddVerb(masks=tuple(Mask(shown=shown, fixed=fixed, strength=1) for _, shown, fixed in picks)),
            Demote(paths=(random.choice(random.choice(building).saved.listing.files),)),
        ]
        yield _control(changes[number % len(changes)], "random")


def _words(task: Task) -> list[str]:
    return [word for word in words(task.title) if name_terms(word)]


def _control(change: Change, name: str) -> Candidate:
    return Candidate(change=change, aim="nothing: it is a control", proposer=name)
