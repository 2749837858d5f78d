"""Fits the weights of `locate` and of the other arms of `eval`, and says how they do on cases held out.

    python -m benchmarks.fit terms CASES            writes which words any report has; do this first
    python -m benchmarks.fit weights CASES REPOS    refits all but the semantic layer's, starting from the present ones
    python -m benchmarks.fit semantics CASES REPOS  fits that layer's weights, and holds all others

Never run it on cases whose figures are then reported.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median

from api.cli.scratch import scratch_product
from benchmarks.replay import add_history_option, replayed
from evolve.eval.arms import ARM_WEIGHTS_FILE, ARMS, PRODUCT, Arm, order_of, weights_of
from evolve.eval.cases import Case, read_cases
from evolve.eval.metrics import outcome, ranks_of
from evolve.eval.run import Evaluation, clones_in
from evolve.eval.saved import Saved
from evolve.learn.fitting import fit
from graph.folders import cache_folder
from graph.progress import announce
from graph.query.bug_report import COMMON_TERMS_FILE, RARE_SHARE
from graph.query.locate.scoring import LAYER_OF, WEIGHTS_FILE, Weights, default_weights
from graph.text.terms import count_terms

_LEAST_CASES = 15
_FOLDS = 5
_RIDGE, _SEMANTICS_RIDGE = 20, 5
_STALE_DAYS = 365


def common_terms(cases: Sequence[Case]) -> dict[str, float]:
    """The median over repos, so that no project's own words count as common."""
    reports = defaultdict(list)
    for case in cases:
        reports[case.repo].append(count_terms(case.text).keys())
    repos = [
        (Counter(term for report in each for term in report), len(each))
        for each in reports.values()
        if len(each) >= _LEAST_CASES
    ]
    terms = sorted({term for counts, _ in repos for term in counts})
    shares = {term: round(median(counts[term] / size for counts, size in repos), 3) for term in terms}
    return {term: share for term, share in shares.items() if share > RARE_SHARE}


def refit(cases: Sequence[Saved], arm: Arm) -> Weights:
    """A signal that no case has, such as one of the semantic layer, keeps its weight."""
    start = weights_of(arm)
    return {
        stage: {name: each for name, each in start[stage].items() if name in LAYER_OF} | dict(own)
        for stage, own in fit(cases, arm.layers, ridge=_RIDGE, start=start).items()
    }


def refit_semantics(cases: Sequence[Saved]) -> Weights:
    return fit(cases, PRODUCT.layers, ridge=_SEMANTICS_RIDGE, held=default_weights())


def held_out(cases: Sequence[Saved], fitter: Callable[[Sequence[Saved]], Weights], folds: Sequence[object]) -> str:
    """Each case is ranked with weights that were fitted without its fold."""
    files, functions = [], []
    for fold in dict.fromkeys(folds):
        weights = fitter([case for case, each in zip(cases, folds, strict=True) if each != fold])
        for case in (case for case, each in zip(cases, folds, strict=True) if each == fold):
            order, gold = order_of(case, PRODUCT, weights), case.listing.gold
            files.append(outcome(ranks_of(gold.files, order.files)))
            functions += [outcome(ranks_of(gold.functions, order.symbols))] if gold.functions else []
    at_1, at_5, at_10 = (
        sum(each[cut] for each in of) / (len(of) or 1) for of, cut in ((files, 0), (files, 1), (functions, 2))
    )
    return f"file Acc@1 {at_1:.1f}, Acc@5 {at_5:.1f}; function Acc@10 {at_10:.1f}"


def fit_weights(cases: Sequence[Saved]) -> None:
    if len({each.repo for each in cases}) > 1:
        print("each repo left out:", held_out(cases, partial(refit, arm=PRODUCT), [each.repo for each in cases]))
    weights = {arm.name: refit(cases, arm) for arm in ARMS if arm.layers}
    WEIGHTS_FILE.write_text(json.dumps(weights.pop(PRODUCT.name), indent=1) + "\n", encoding="utf-8")
    ARM_WEIGHTS_FILE.write_text(json.dumps(weights, indent=1) + "\n", encoding="utf-8")


def fit_semantics(cases: Sequence[Saved]) -> None:
    print(f"{_FOLDS} folds:", held_out(cases, refit_semantics, [place % _FOLDS for place in range(len(cases))]))
    WEIGHTS_FILE.write_text(json.dumps(refit_semantics(cases), indent=1) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["terms", "weights", "semantics"])
    parser.add_argument("cases", type=Path)
    parser.add_argument("repos", type=Path, nargs="?", default=Path())
    parser.add_argument("--work", type=Path, default=cache_folder() / "eval")
    add_history_option(parser)
    arguments = parser.parse_args()
    cases = read_cases(arguments.cases).cases
    if arguments.what == "terms":
        COMMON_TERMS_FILE.write_text(json.dumps(common_terms(cases)), encoding="utf-8")
        return
    evaluation = Evaluation(arguments.work, clones_in(arguments.repos), scratch_product, announce)
    if arguments.what == "weights":
        saved = replayed(cases, arguments.repos, evaluation.skipped, history=arguments.history, stale_days=_STALE_DAYS)
        fit_weights(list(saved))
    else:
        fit_semantics(sorted(evaluation.replayed(cases), key=lambda each: each.id))
    for each in evaluation.skipped:
        announce(f"skipped {each.path}: {each.reason}")


if __name__ == "__main__":
    main()
