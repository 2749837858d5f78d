"""Measures `locate` as `eval` does, but on a graph in memory and without the semantic layer.

python -m benchmarks.replay CASES REPOS
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from more_itertools import map_reduce

from benchmarks.memory_graph import Differences, MemoryGraph
from embeddings.embedder import DEFAULT_MODEL, Embedder
from evolve.eval.baseline import PlainBm25
from evolve.eval.cases import Case, read_cases
from evolve.eval.replay import REPO, saved_case
from evolve.eval.results import Results, case_result, chart_svg, groups_of, results_text
from evolve.eval.run import clones_in, due_in
from evolve.eval.saved import Saved
from graph.folders import cache_folder
from graph.model.index import Skipped
from graph.progress import announce
from graph.snapshot.corpus import Corpus

_DAY = 86_400


def replayed(cases: Sequence[Case], repos: Path, skipped: list[Skipped], *, stale_days: int = 0) -> Iterator[Saved]:
    """With `stale_days`, a case is asked at an earlier case's commit if that is at most so much older than its own."""
    embedder, find_clones = Embedder(DEFAULT_MODEL, cache=cache_folder()), clones_in(repos)
    for repo, own in map_reduce(cases, lambda each: each.repo).items():
        clones = find_clones(repo)[:1]
        if not (due := sorted(filter(None, (due_in(clones, each, skipped) for each in own)))):
            continue
        differences, graph, baseline = Differences(clones[0], embedder), MemoryGraph(embedder), PlainBm25()
        indexed = None
        for count, each in enumerate(due, 1):
            announce(f"Replaying {repo}: {each.id}, {count:,} of {len(due):,}")
            if indexed is None or each.time - indexed.time >= stale_days * _DAY:
                graph.apply(differences.to(each.commit))
                indexed = each
            saved = saved_case(each.case, context := graph.context(), baseline)
            if found := saved if indexed is each else _as_of(saved, context.code(REPO)):
                yield found


def _as_of(saved: Saved, corpus: Corpus) -> Saved | None:
    """Without the right functions that did not exist yet. None if a right file did not."""
    gold = saved.listing.gold
    gold = gold._replace(functions=[each for each in gold.functions if f"{REPO}:{each}" in corpus.documents])
    is_whole = all(each in corpus.files for each in gold.files)
    return replace(saved, listing=saved.listing.model_copy(update={"gold": gold})) if is_whole else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("repos", type=Path)
    parser.add_argument("--chart", type=Path, default=Path("accuracy.svg"))
    arguments = parser.parse_args()
    given, skipped, _ = read_cases(arguments.cases)
    cases = [case_result(each) for each in replayed(given, arguments.repos, skipped)]
    if not cases:
        parser.error(f"no case could be replayed: {skipped[0].reason}")
    results = Results(groups=groups_of(cases), cases=cases, skipped=skipped, notes=[], chart=str(arguments.chart))
    arguments.chart.write_text(chart_svg(results.groups), encoding="utf-8")
    print(results_text(results))


if __name__ == "__main__":
    main()
