"""Does the command from `impact` run the function that was asked about, and how much of the suite does it run?

python -m benchmarks.commands CHECKOUT --traces FOLDER [--python PYTHON] [--age 20]

The checkout has a pytest or Go suite at its top; PYTHON has its dependencies and pytest-cov. The suite is traced once.
A sample of the functions that it enters is asked about, first with no coverage, then with coverage from `--age` commits
earlier, and then with that of the same commit. Commands are compared with the trace, and not run.
"""

import argparse
import json
import random
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import mean

from api.client import Client
from benchmarks.figures import Figures, publish
from benchmarks.scratch import Scratch, scratch_lorebase
from benchmarks.suites import Trace, selected, traced
from graph.errors import NotFound
from ingest.code.languages import is_test_path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkouts", type=Path, nargs="+")
    parser.add_argument("--traces", type=Path, required=True, help="keeps the traces, for the next run")
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--age", type=int, default=20, help="in first-parent commits; 0 leaves that round out")
    parser.add_argument("--sample", type=int, default=100)
    parser.add_argument("--out", type=Path)
    given = parser.parse_args()
    with scratch_lorebase(embeds=False) as scratch:
        figures = {
            f"{checkout.name}, {name}": value
            for checkout in given.checkouts
            for name, value in _measured(scratch, checkout.resolve(), given)
        }
    publish(figures, given.out)


def _measured(scratch: Scratch, checkout: Path, given: argparse.Namespace) -> Iterator[tuple[str, float]]:
    folder = given.traces.resolve() / checkout.name
    trace = traced(checkout, folder, given.python)
    rounds = {"no coverage": None, "coverage": (folder, "HEAD")}
    if given.age:
        if not (old := folder / "old" / checkout.name).exists():
            subprocess.run(["git", "clone", "-q", "--shared", checkout, old], check=True)
            subprocess.run(["git", "checkout", "-q", f"HEAD~{given.age}"], cwd=old, check=True)
        traced(old, old.parent, given.python)
        scratch.run("index", checkout, "--rev", f"HEAD~{given.age}")
        rounds = {"no coverage": None, "old coverage": (old.parent, f"HEAD~{given.age}")} | rounds
    scratch.run("index", checkout)
    for name, coverage in rounds.items():
        if coverage:
            reports = [each for each in (coverage[0] / "coverage").rglob("*") if each.is_file()]
            scratch.run("ingest", *reports, "--commit", coverage[1], cwd=checkout)
        figures = scores(scratch.client(), checkout.name, trace, given.sample)
        print(checkout.name, name, figures, file=sys.stderr)
        yield from ((f"{name}: {figure}", value) for figure, value in figures.items())


def scores(client: Client, repo: str, trace: Trace, sample: int) -> Figures:
    running = defaultdict(set)
    for test, functions in trace.items():
        for function in (each for each in functions if not is_test_path(each.partition("::")[0])):
            running[function].add(test)
    rows: list[tuple[bool, float, float, int]] = []
    for function in random.Random(0).sample(sorted(running), len(running)):
        if len(rows) == sample:
            break
        with suppress(NotFound):
            commands = json.loads(client.post("impact", {"id": f"{repo}:{function}", "repo": repo}))["commands"]
            chosen = set[str]().union(*(selected(each["command"], trace) for each in commands))
            if not (found := chosen & running[function]):
                print("missed:", function, [each["reason"] for each in commands[:1]], file=sys.stderr)
            length = sum(len(each["command"]) for each in commands)
            rows.append((bool(found), len(chosen) / len(trace), len(found) / len(running[function]), length))
    names = ("runs the function", "share of the suite", "share of the tests that run it", "characters")
    return {"functions": len(rows)} | dict(zip(names, map(mean, zip(*rows, strict=True)), strict=True))


if __name__ == "__main__":
    main()
