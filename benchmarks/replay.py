"""Measures `locate` as `eval` does, but on a graph in memory and without the semantic layer.

python -m benchmarks.replay CASES REPOS
"""

import argparse
from collections.abc import Iterator, Sequence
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


def replayed(
    cases: Sequence[Case], repos: Path, skipped: list[Skipped], *, history: int | None = None, stale_days: int = 0
) -> Iterator[Saved]:
    """With `stale_days`, a case is asked at an earlier case's commit if that is at most so much older than its own."""
    embedder, find_clones = Embedder(DEFAULT_MODEL, cache=cache_folder()), clones_in(repos)
    for repo, own in map_reduce(cases, lambda each: each.repo).items():
        clones = find_clones(repo)[:1]
        if not (due := sorted(filter(None, (due_in(clones, each, skipped) for each in own)))):
            continue
        differences = Differences(clones[0], embedder, history=history)
        graph, baseline = MemoryGraph(embedder), PlainBm25()
        indexed_at = None
        for count, each in enumerate(due, 1):
            announce(f"Replaying {repo}: {each.id}, {count:,} of {len(due):,}")
            is_recent = indexed_at is not None and each.time - indexed_at < stale_days * _DAY
            if is_recent and (earlier := _as_of(each.case, graph.context().code(REPO))):
                yield saved_case(earlier, graph.context(), baseline)
            else:
                graph.apply(differences.to(each.commit))
                indexed_at = each.time
                yield saved_case(each.case, graph.context(), baseline)


def _as_of(case: Case, corpus: Corpus) -> Case | None:
    """The case without the right functions that do not exist yet.

    None if a right file does not, or if the answer is a patch, whose line numbers fit only its own commit.
    """
    if not (case.gold_files and all(each in corpus.files for each in case.gold_files)):
        return None
    existing = [each for each in case.gold_functions if f"{REPO}:{each}" in corpus.documents]
    return case.model_copy(update={"gold_functions": existing})


def add_history_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--history", type=int, help="how many commits to read before each case; the default is all")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("repos", type=Path)
    parser.add_argument("--chart", type=Path, default=Path("accuracy.svg"))
    add_history_option(parser)
    arguments = parser.parse_args()
    given, skipped, _ = read_cases(arguments.cases)
    cases = [case_result(each) for each in replayed(given, arguments.repos, skipped, history=arguments.history)]
    if not cases:
        parser.error(f"no case could be replayed: {skipped[0].reason}")
    results = Results(groups=groups_of(cases), cases=cases, skipped=skipped, notes=[], chart=str(arguments.chart))
    arguments.chart.write_text(chart_svg(results.groups), encoding="utf-8")
    print(results_text(results))


if __name__ == "__main__":
    main()
