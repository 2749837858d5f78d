"""Decides whether a candidate is adopted. It runs in the service, and no request or setting changes its thresholds."""

from collections.abc import Sequence
from typing import Final

import numpy as np

from graph.model.evolution import JudgeRequest, Ranks, Round, ScoredCandidate, Trial
from graph.model.records import Risk
from graph.model.tuning import LearnPhrasings, Reweigh
from graph.snapshot.postings import Scores

MARGIN: Final = 0.02
ALPHA: Final = 0.05
# Of the tasks whose right file came first, the share that may lose that place without a reviewer's word.
MOST_LOST: Final = 0.1
_FILE, _FUNCTION = 0, 1
_STEPS = 100
_DEEPEST = 20


def round_id(repo: str, number: int) -> str:
    return f"round/{repo}/{number}"


def judge(request: JudgeRequest, earlier: Sequence[Round]) -> Round:
    """Each candidate was scored against the parent alone, so only the best of those that pass is let through."""
    tasks = set(request.validation)
    tried = len(request.entries) + sum(len(each.trials) for each in earlier if not tasks.isdisjoint(each.validation))
    unwanted = {each.winner.candidate.change.kind for each in earlier if each.winner and each.parent == request.parent}
    trials = [_trial(request.ranks, each, tried, each.candidate.change.kind in unwanted) for each in request.entries]
    passing = sorted((each for each in trials if each.verdict == "passed"), key=lambda each: -each.gain)
    for each in passing[1:]:
        each.verdict, each.reason = "rejected", f"it passed with MRR {each.gain:+.3f}, but the winner gained more"
    return Round(
        form="round",
        id=round_id(request.repo, len(earlier) + 1),
        scopes=[request.repo],
        text=f"{len(trials):,} candidates on {len(tasks):,} validation tasks; {'one' if passing else 'none'} won",
        parent=request.parent,
        building=request.building,
        validation=request.validation,
        tried=tried,
        trials=trials,
    )


def sign_flip_p(differences: Scores) -> float:
    """Exact and one-sided: the chance of so high a sum if each difference could as well have had the other sign."""
    steps = np.rint(differences * _STEPS).astype(int)
    chances = np.ones(1)
    for size in np.abs(steps[steps != 0]):
        chances = (np.pad(chances, (0, size)) + np.pad(chances, (size, 0))) / 2
    return min(float(chances[steps[steps > 0].sum() :].sum()), 1.0)


def _trial(parent: Ranks, entry: ScoredCandidate, tried: int, was_unwanted: bool) -> Trial:
    gain = float(_gains(parent.validation, entry.ranks.validation, _FILE).mean())
    p = sign_flip_p(_depths(parent.validation) - _depths(entry.ranks.validation))
    fault = _fault(parent, entry, gain, p, tried)
    impact = None if fault else _impact(parent, entry, was_unwanted)
    risk: Risk = "high" if impact else "low"
    passed = f"it gained {gain:+.3f}, p = {p:.2g} with {tried:,} tried" + (f"; {impact}" if impact else "")
    verdict = "rejected" if fault else "passed"
    return Trial(
        candidate=entry.candidate, verdict=verdict, reason=fault or passed, gain=round(gain, 4), p=p, risk=risk
    )


def _fault(parent: Ranks, entry: ScoredCandidate, gain: float, p: float, tried: int) -> str | None:
    own = entry.ranks
    if gain < MARGIN:
        return f"it gained {gain:+.3f}, short of the margin of {MARGIN}"
    if p * tried > ALPHA:
        return f"its gain of {gain:+.3f} may be chance: p = {p:.2g}, and {tried:,} tried allow {ALPHA / tried:.2g}"
    lost, won = _lost(parent.building, own.building), _lost(own.building, parent.building)
    if lost > won:
        return f"old tasks regress: {lost:,} lose first place, and {won:,} win it"
    if (old := _gains(parent.building, own.building, _FILE).sum()) < -1e-9:
        return f"old tasks regress: their MRR changes by {old / len(own.building):+.3f}"
    second = _gains(parent.building + parent.validation, own.building + own.validation, _FUNCTION)
    if isinstance(entry.candidate.change, LearnPhrasings):
        return f"more answers are sure and wrong: {-second.sum():+,.0f}" if second.sum() < 0 else None
    functions = second.mean()
    return f"functions regress: their MRR changes by {functions:+.3f}" if functions < -MARGIN / 2 else None


def _impact(parent: Ranks, entry: ScoredCandidate, was_unwanted: bool) -> str | None:
    """Why a candidate that passed still needs a reviewer, or None if it does not."""
    change = entry.candidate.change
    if was_unwanted:
        return "an earlier change of its kind was undone, or was not approved"
    if not isinstance(change, Reweigh | LearnPhrasings):
        return "`evolve` proposes no change of its kind"
    before, after = parent.building + parent.validation, entry.ranks.building + entry.ranks.validation
    lost, right = _lost(before, after), sum(each[_FILE] == 1 for each in before)
    return f"it takes first place from {lost:,} of {right:,} tasks" if lost > MOST_LOST * right else None


def _depths(ranks: Sequence[tuple[int, int]]) -> Scores:
    """Log ranks, from 0 to 1. They also see a file rise from tenth to third, so a gain shows on fewer tasks."""
    depths: Scores = np.log([min(each[_FILE] or _DEEPEST, _DEEPEST) for each in ranks]) / np.log(_DEEPEST)
    return depths


def _gains(parent: Sequence[tuple[int, int]], own: Sequence[tuple[int, int]], side: int) -> Scores:
    before, after = (
        np.array([1 / each[side] if each[side] else 0 for each in ranks], float) for ranks in (parent, own)
    )
    gains: Scores = after - before
    return gains


def _lost(before: Sequence[tuple[int, int]], after: Sequence[tuple[int, int]]) -> int:
    return sum(one[_FILE] == 1 != other[_FILE] for one, other in zip(before, after, strict=True))
