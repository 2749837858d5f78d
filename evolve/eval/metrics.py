"""Accuracy, reciprocal rank and other means, with bootstrap intervals that pair the arms case by case."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from graph.snapshot.postings import Scores

CUTS = (1, 5, 10)
METRICS = (*(f"acc@{cut}" for cut in CUTS), "mrr")
_RESAMPLES = 2000
# The place of each gold answer, from 1, or None if it is not ranked.
Ranks = list[int | None]


class Estimate(BaseModel):
    value: float
    low: float = Field(description="With `high`, a 95% interval.")
    high: float

    def text(self, sign: str = "", digits: int = 1) -> str:
        value, low, high = (f"{each:{sign},.{digits}f}" for each in (self.value, self.low, self.high))
        return f"{value} [{low}, {high}]"


class Comparison(BaseModel):
    arm: str
    against: str
    gain: Estimate = Field(description="In points.")
    won: int
    lost: int

    @classmethod
    def of(cls, right: Mapping[str, Sequence[bool]], arm: str, against: str) -> "Comparison":
        gains = [100 * (ours - theirs) for ours, theirs in zip(right[arm], right[against], strict=True)]
        return cls(arm=arm, against=against, gain=mean_of(gains), won=gains.count(100), lost=gains.count(-100))

    def text(self) -> str:
        return f"{self.arm} minus {self.against}: {self.gain.text('+')}; won {self.won:,}, lost {self.lost:,}"


class Measured(NamedTuple):
    """Per metric."""

    values: dict[str, Estimate]
    gains: dict[str, Estimate]  # over the arm that it is compared with


def ranks_of(gold: Sequence[str], order: Sequence[str]) -> Ranks:
    places = {name: place for place, name in enumerate(order, 1)}
    return [places.get(each) for each in gold]


def outcome(ranks: Ranks) -> list[float]:
    """In the order of METRICS. A case counts at k only if all its answers are in the top k; MRR takes the first."""
    found = [each for each in ranks if each]
    hits = [100.0 * (len(found) == len(ranks) and max(found) <= cut) for cut in CUTS]
    return [*hits, 1 / min(found) if found else 0.0]


def measure(ranks: Mapping[str, Sequence[Ranks]], *, against: str) -> dict[str, Measured]:
    """Per arm. All arms have the same cases, at least one, in the same order."""
    outcomes = {arm: np.array([outcome(each) for each in cases]) for arm, cases in ranks.items()}
    return {arm: Measured(_metrics(each), _metrics(each - outcomes[against])) for arm, each in outcomes.items()}


def mean_of(values: Sequence[float]) -> Estimate:
    return _estimates(np.array(values)[:, None])[0]


def _metrics(outcomes: Scores) -> dict[str, Estimate]:
    return dict(zip(METRICS, _estimates(outcomes), strict=True))


@lru_cache(maxsize=1)
def _draws(count: int) -> Scores:
    """Each case's weight in each sample. All arms get the same, which pairs them."""
    return np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES) / count


def _estimates(outcomes: Scores) -> list[Estimate]:
    """Of each column."""
    draws = _draws(len(outcomes))
    table = np.vstack([outcomes.mean(axis=0), np.percentile(draws @ outcomes, [2.5, 97.5], axis=0)]).round(4).T
    return [Estimate(value=value, low=low, high=high) for value, low, high in table]
