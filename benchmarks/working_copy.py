"""Compares CLI reads in a working copy that has edited files with the same reads in a clean one.

    python -m benchmarks.working_copy SYMBOL [--files 20]

Run it in a checkout of a Python project whose HEAD is indexed, with the local service up. It edits a temporary
worktree, and adds nothing to the store. The two trees take turns, so that a busy machine slows both alike.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.figures import children_cpu_seconds, publish
from benchmarks.scratch import LAUNCHER
from graph.folders import home_path


def git(*arguments: object) -> str:
    return subprocess.run(["git", *map(str, arguments)], capture_output=True, text=True, check=True).stdout


@contextmanager
def worktree(folder: Path) -> Iterator[Path]:
    git("worktree", "add", "--detach", folder)
    try:
        time.sleep(1)  # Git reads every file that is as new as its index, until the index is written again.
        git("-C", folder, "status")
        yield folder
    finally:
        git("worktree", "remove", "--force", folder)


def servers() -> list[psutil.Process]:
    """This home's service and Neo4j."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if Path(process.cwd()).is_relative_to(home_path()):
                found.append(process)
    if not found:
        raise SystemExit("the local service is not running; run: lorebase up")
    return found


def edit(file: Path, number: int) -> None:
    """Adds a function, which changes what the module binds, so that files which import it are looked at again."""
    with file.open("a") as out:
        out.write(f"\n\ndef added_{os.getpid()}_{number}(value):\n    return str(value).strip()\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("symbol")
    parser.add_argument("--files", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    reads = {
        "resolve": ["resolve", options.symbol],
        "impact": ["impact", options.symbol],
        "locate": ["locate", f"{options.symbol} returns a wrong result for an empty value"],
    }
    sources = [each for each in git("ls-files", "*.py").splitlines() if "test" not in each and "locale" not in each]
    chosen = random.Random(0).sample(sources, options.files)
    running, costs = servers(), defaultdict(list)

    def cpu_seconds() -> float:
        return children_cpu_seconds() + sum(sum(each.cpu_times()[:2]) for each in running)

    def run(name: str, arguments: Sequence[str], folder: Path) -> None:
        started, cpu = time.perf_counter(), cpu_seconds()
        subprocess.run([sys.executable, "-P", LAUNCHER, *arguments], cwd=folder, capture_output=True, check=True)
        costs[f"{name} CPU ms"].append(1000 * (cpu_seconds() - cpu))
        costs[f"{name} ms"].append(1000 * (time.perf_counter() - started))

    with (
        tempfile.TemporaryDirectory() as name,
        worktree(Path(name) / "clean") as clean,
        worktree(Path(name) / "edited") as edited,
    ):
        for arguments in reads.values():
            run("warm-up", arguments, clean)
        for number, path in enumerate(chosen):
            edit(edited / path, number)
        run("first read of all the edits", reads["resolve"], edited)
        for turn in range(options.rounds):
            for number, (read, arguments) in enumerate(reads.items(), options.files + turn * len(reads)):
                run(f"{read}, clean", arguments, clean)
                edit(edited / chosen[number % len(chosen)], number)
                run(f"{read}, after one more edit", arguments, edited)
                run(f"{read}, edited", arguments, edited)
    figures = {name: statistics.median(each) for name, each in costs.items() if "warm-up" not in name}
    for name, value in list(figures.items()):
        read, _, state = name.partition(", ")
        if state and not state.startswith("clean"):
            unit = "CPU ms" if name.endswith("CPU ms") else "ms"
            figures[f"{name.removesuffix(' ms')} over clean"] = value / figures[f"{read}, clean {unit}"]
    publish(figures, options.out)


if __name__ == "__main__":
    main()
