"""Accuracy and reciprocal rank, with bootstrap intervals that pair the arms case by case."""

from collections.abc import Mapping, Sequence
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
    count = len(outcomes[against])
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES) / count
    return {
        arm: Measured(_estimates(each, draws), _estimates(each - outcomes[against], draws))
        for arm, each in outcomes.items()
    }


def _estimates(outcomes: Scores, draws: Scores) -> dict[str, Estimate]:
    table = np.vstack([outcomes.mean(axis=0), np.percentile(draws @ outcomes, [2.5, 97.5], axis=0)]).round(4).T
    return {name: Estimate(value=row[0], low=row[1], high=row[2]) for name, row in zip(METRICS, table, strict=True)}
