"""Fits the weights of `locate` to saved cases: for each of its three sums, a softmax over a case's candidates."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from evolve.eval.arms import restricted
from evolve.eval.saved import Saved
from graph.query.locate.scoring import LAYER_OF, OF_FILE, OF_SIBLINGS, OF_SYMBOLS, PRIORS, Layer, Table, Weights
from graph.snapshot.postings import Places, Scores

# Benchmarks have next to no answers in tests, examples, templates or generated code, and count a header that only
# follows its source file as an answer. So these are set and not fitted.
SET_BY_JUDGEMENT = {"is_test": -2.5, "is_sideline": -1.0, "not_source": -1.5, "not_own": -3.0, "is_declaration": -3.0}
# No benchmark has reviewed concepts or lessons. The first counts about as much as a similar past fix.
UNFITTED = {"concept": 1.0, "lesson_on_named": 0.5}
# Few reports have these, so the cases alone say little of them. Their weights start here, and all others at zero.
EXPECTED = {
    **dict.fromkeys(("named_path", "named_module", "linked_line", "cited_commit"), 2.0),
    **dict.fromkeys(("traceback", "error_phrase", "code_phrase", "named_in_title"), 1.0),
    "quoted_message": 1.0,
}
# A signal that the cases do not need still makes a hit where there is no other.
_LEAST_WEIGHT = 0.02
_MOST_ROUNDS = 40
_UNUSUAL = dict.fromkeys(("is_test", "not_source", "not_own"), 1)


class Choice(NamedTuple):
    """One case's candidates, and how the right answer is shared among them."""

    table: Table
    right: Scores
    weight: float
    offered: Places
    held: Mapping[str, float] = MappingProxyType({})  # weights that are not fitted


def fit(
    cases: Sequence[Saved],
    layers: Layer,
    *,
    ridge: float = 1.0,
    without: Collection[str] = (),
    held: Weights | None = None,
    start: Weights | None = None,
) -> Weights:
    """`ridge` pulls the weights towards `start` or `EXPECTED`. With `held`, only the semantic layer's are fitted."""
    cases = [restricted(each, layers) for each in cases]
    sizes = Counter(each.repo for each in cases)
    # A repo with many cases counts for more, but not in proportion.
    shares = np.array([sizes[each.repo] ** -0.5 for each in cases])
    shares *= len(cases) / shares.sum()
    names = [name for name, layer in LAYER_OF.items() if layer & layers and name not in (*without, *SET_BY_JUDGEMENT)]
    names = [name for name in names if name not in UNFITTED and (held is None or LAYER_OF[name] is Layer.SEMANTICS)]
    judged = UNFITTED if layers & Layer.SEMANTICS else {}
    usual = [each.tables.files.sum(_UNUSUAL) == 0 for each in cases]

    def stage(which: str, tables: Sequence[Table], more: Sequence[str]) -> dict[str, float]:
        choices, of_symbols = [], which != "files"
        kept = {name: each for name, each in (held or {}).get(which, {}).items() if name not in names}
        for case, table, share, is_usual in zip(cases, tables, shares, usual, strict=True):
            listing, gold = case.listing, case.listing.gold
            rows, wanted = (listing.symbols, gold.functions) if of_symbols else (listing.files, gold.files)
            offered = np.flatnonzero(is_usual[case.tables.file_of_symbol] if of_symbols else is_usual)
            if (right := np.isin(rows, wanted)[offered].astype(float)).any():
                choices.append(Choice(table, right / right.sum(), share, offered, kept))
        present = {name for each in tables for name, column in each.columns.items() if column.any()}
        fitted = [name for name in (*more, *names) if name not in kept and (name in present or name in more)]
        towards = EXPECTED | dict((start or {}).get(which, {}))
        return kept | (_softmax_weights(choices, fitted, ridge, towards) if fitted else {}) | judged

    evidence = stage("evidence", [each.tables.symbols for each in cases], [])
    files = [each.tables.files_given(each.tables.symbols.sum(evidence)) for each in cases]
    of_files = {OF_SYMBOLS: 0.0} | stage("files", files, [OF_SYMBOLS]) | SET_BY_JUDGEMENT
    symbols = [each.tables.symbols_given(table, table.sum(of_files)) for each, table in zip(cases, files, strict=True)]
    return {"evidence": evidence, "files": of_files, "symbols": stage("symbols", symbols, [OF_FILE, OF_SIBLINGS])}


def refit_files(cases: Sequence[Saved], start: Weights, *, ridge: float = 1.0) -> dict[str, float]:
    """The sum for files alone, pulled towards that of `start`: for cases that name no functions."""
    choices = []
    for case in cases:
        table = case.tables.files_given(case.tables.symbols.sum(start["evidence"]))
        offered = np.flatnonzero(table.sum(_UNUSUAL) == 0)
        if (right := np.isin(case.listing.files, case.listing.gold.files)[offered].astype(float)).any():
            choices.append(Choice(table, right / right.sum(), 1.0, offered))
    present = {name for each in choices for name, column in each.table.columns.items() if column.any()}
    names = [name for name in (OF_SYMBOLS, *LAYER_OF) if name in present and name not in SET_BY_JUDGEMENT]
    kept = {name: weight for name, weight in start["files"].items() if name not in names}
    return kept | _softmax_weights(choices, names, ridge, start["files"])


def _softmax_weights(
    choices: Sequence[Choice], names: Sequence[str], ridge: float, towards: Mapping[str, float]
) -> dict[str, float]:
    """By Newton's method. Only a prior may count against a place: evidence never does."""
    if not choices:
        return {}
    rows = np.concatenate([_matrix(each.table.columns, names, each.offered) for each in choices])
    offsets = np.concatenate([each.table.sum(each.held)[each.offered] for each in choices])
    sizes = [len(each.offered) for each in choices]
    starts, right = np.cumsum(sizes) - sizes, np.concatenate([each.right for each in choices])
    case_weights = np.array([each.weight for each in choices])
    row_weights = np.repeat(case_weights, sizes)
    floor = np.array([-np.inf if name in PRIORS or name == OF_SIBLINGS else _LEAST_WEIGHT for name in names])
    expected = np.array([towards.get(name, 0) for name in names], float)

    def loss(weights: Scores) -> tuple[float, Scores]:
        scores = rows @ weights + offsets
        scores -= np.repeat(np.maximum.reduceat(scores, starts), sizes)
        scores -= np.repeat(np.log(np.add.reduceat(np.exp(scores), starts)), sizes)
        return float(ridge * np.square(weights - expected).sum() / 2 - (row_weights * right) @ scores), np.exp(scores)

    weights = np.maximum(expected, floor)
    present, chances = loss(weights)
    for _ in range(_MOST_ROUNDS):
        weighted = rows * (row_weights * chances)[:, None]
        sums = np.add.reduceat(weighted, starts)
        slope = sums.sum(axis=0) - (row_weights * right) @ rows + ridge * (weights - expected)
        curve = weighted.T @ rows - (sums / case_weights[:, None]).T @ sums + ridge * np.eye(len(names))
        target = _bounded_minimum(weights, slope, curve, floor)
        for size in 0.5 ** np.arange(20):
            lower, chances = loss(tried := weights + size * (target - weights))
            if lower <= present:
                break
        gained, weights, present = present - lower, tried, lower
        if gained < 1e-3:
            break
    return {name: round(float(each), 3) for name, each in zip(names, weights, strict=True) if round(each, 3)}


def _bounded_minimum(start: Scores, slope: Scores, curve: Scores, floor: Scores) -> Scores:
    """The minimum of the quadratic around `start` that respects `floor`, by coordinate descent."""
    point, slope = start.copy(), slope.copy()
    for _ in range(200):
        before = point.copy()
        for place in range(len(point)):
            moved = max(point[place] - slope[place] / curve[place, place], floor[place])
            slope += curve[place] * (moved - point[place])
            point[place] = moved
        if np.abs(point - before).max() < 1e-4:
            break
    return point


def _matrix(columns: Mapping[str, Scores], names: Sequence[str], rows: Places) -> Scores:
    return np.array([columns[name][rows] if name in columns else np.zeros(len(rows)) for name in names]).T
