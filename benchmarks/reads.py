"""The speed of reads, as ratios to a checkout of an earlier commit.

usage: python -m benchmarks.reads SOURCE --against CHECKOUT --work FOLDER [--others SOURCE...] [--prepare | --starts]

SOURCE is a git repository or a source archive. Each side indexes it into a home of its own in FOLDER, which is kept, so
that a later run only measures. This checkout's home also gets the other repos: by default, twelve installed packages.
"""

import argparse
import json
import random
import re
import shutil
import statistics
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

from benchmarks import workload
from benchmarks.figures import Figures, percentiles, publish, timed
from benchmarks.scratch import LAUNCHER, Scratch, share_downloads
from graph.progress import announce

PACKAGES = (
    *("anyio", "fastapi", "httpx", "huggingface_hub", "markdown_it", "neo4j"),
    *("neomodel", "openpyxl", "psycopg", "pydantic", "rich", "sqlglot"),
)
SAMPLES, WARM_UP, CLI_SAMPLES = 40, 25, 12
CLIENTS, LOAD_SECONDS = 32, 20
STARTS, UPDATES = 3, 7
Questions = Mapping[str, Sequence[Mapping[str, object]]]


class Side:
    """One version of Lorebase, with its own home and its own clone of the source."""

    def __init__(self, folder: Path, launcher: Path, source: Path) -> None:
        self.scratch = Scratch(folder, launcher=launcher, env={"LOREBASE_RATE": "100000"})
        self.name = re.split("[-.]", source.name)[0]
        self.repo = folder / self.name
        if not folder.exists():
            folder.mkdir(parents=True)
            share_downloads(folder / "cache")
            _as_repo(source, self.repo)

    def prepare(self, others: Sequence[Path] = ()) -> None:
        for number, source in enumerate(others, 1):
            if not (repo := self.scratch.folder / f"other-{number}").exists():
                _as_repo(source, repo)
            self.scratch.run("index", repo, "--name", repo.name, "--wait")
        self.scratch.run("index", self.repo, "--name", self.name, "--wait")
        while not all(
            each["documents_done"] and each["vectors_done"] for each in self.scratch.run("status")[1]["repos"]
        ):
            time.sleep(2)
        self.scratch.run("down")

    def start(self) -> None:
        # Otherwise `recall` would find the sentences of an earlier run embedded.
        (self.scratch.folder / "cache" / "vectors.sqlite").unlink(missing_ok=True)
        self.client = self.scratch.client()

    def start_and_stop(self) -> tuple[float, float]:
        """The wall and CPU seconds of `up`."""
        cpu_before = self.scratch.cpu_seconds()
        seconds = self.scratch.run("up")[0], self.scratch.cpu_seconds() - cpu_before
        self.scratch.run("down")
        return seconds

    def update(self) -> float:
        count = workload.git(self.repo, "rev-list", "--count", "HEAD")
        workload.add_function(self.repo, random.Random(count).choice(workload.product_files(self.repo)))
        workload.commit(self.repo)
        return self.scratch.run("index", self.repo, "--name", self.name)[0]

    def after_update(self, questions: Questions, number: int) -> float:
        """The milliseconds that one read of each kind takes in all, on a Step that was just published."""
        self.update()
        asked = ((command, {**bodies[number], "repo": self.name}) for command, bodies in questions.items())
        return 1000 * sum(timed(self.client, *each) for each in asked)

    def load(self, questions: Questions) -> Figures:
        """Many clients ask with no pause, while one commit after another is indexed. Any error ends the run."""
        stop, seconds, commands = threading.Event(), list[float](), [each for each in questions if each != "recall"]

        def ask(seed: int) -> None:
            chance = random.Random(seed)
            while not stop.is_set():
                command = chance.choice(commands)
                seconds.append(timed(self.client, command, {**chance.choice(questions[command]), "repo": self.name}))

        updates = []
        with ThreadPoolExecutor(CLIENTS) as pool:
            started, asking = time.perf_counter(), pool.map(ask, range(CLIENTS))
            try:
                while time.perf_counter() - started < LOAD_SECONDS:
                    updates.append(self.update())
                rate = len(seconds) / (time.perf_counter() - started)
            finally:
                stop.set()
            list(asking)
        return {"answers a second": rate, "update s": statistics.median(updates)} | percentiles("answer", seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=_absolute)
    parser.add_argument("--against", type=_absolute, required=True, help="a checkout of the earlier commit")
    parser.add_argument("--work", type=_absolute, required=True)
    parser.add_argument("--others", type=_absolute, nargs="+", default=list(_installed()))
    parser.add_argument("--prepare", action="store_true", help="only index, or bring the homes up to date")
    parser.add_argument("--starts", action="store_true", help="index nothing, and time only `up`")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    before = Side(options.work / "before", options.against / LAUNCHER.name, options.source)
    after = Side(options.work / "after", LAUNCHER, options.source)
    with ExitStack() as stack:
        for side in (before, after):
            stack.callback(side.scratch.run, "down")
        if options.starts:
            publish(starts(before, after), options.out)
            return
        if options.prepare or not (options.work / "prepared").exists():
            before.prepare()
            after.prepare(options.others)
            (options.work / "prepared").touch()
        if not options.prepare:
            publish(measure(before, after), options.out)


def starts(before: Side, after: Side) -> Figures:
    """`up` when it has run before, so the first round does not count."""
    _, *rounds = ([*before.start_and_stop(), *after.start_and_stop()] for _ in range(1 + STARTS))
    old, old_cpu, new, new_cpu = map(statistics.median, zip(*rounds, strict=True))
    return _compared("up s", old, new) | _compared("up CPU s", old_cpu, new_cpu)


def measure(before: Side, after: Side) -> Figures:
    figures = starts(before, after)
    for side in (before, after):
        side.start()
    symbols = workload.random_symbols(after.client, after.repo, 5 * (SAMPLES + WARM_UP), name=after.name)
    questions = workload.questions(symbols, workload.prose(after.repo))
    for command, bodies in questions.items():
        announce(f"Timing {command}")
        # Each question goes to both in turn, so that whatever else slows the machine slows both.
        asked = [{**each, "repo": after.name} for each in bodies[: SAMPLES + WARM_UP]]
        old, new = zip(
            *([timed(side.client, command, each) for side in (before, after)] for each in asked), strict=True
        )
        old_ms, new_ms = (percentiles(command, each[WARM_UP:]) for each in (old, new))
        for name in old_ms:
            figures |= _compared(name, old_ms[name], new_ms[name])
    runs = [
        [side.scratch.run("impact", each["id"], cwd=side.repo)[0] for side in (before, after)]
        for each in symbols[:CLI_SAMPLES]
    ]
    figures |= _compared("CLI impact p50 ms", *(1000 * statistics.median(each) for each in zip(*runs, strict=True)))
    figures |= _all_repos(after, questions)
    announce("Timing reads after updates")
    rounds = [[side.after_update(questions, number) for side in (before, after)] for number in range(UPDATES)]
    figures |= _compared("each read after an update ms", *map(statistics.median, zip(*rounds, strict=True)))
    announce("Timing many clients")
    loads = []
    for side in (before, after):
        loads.append(side.load(questions))
        side.scratch.run("down")
    for name in loads[0]:
        figures |= _compared(f"{CLIENTS} clients: {name}", loads[0][name], loads[1][name])
    return figures


def _all_repos(side: Side, questions: Questions) -> Figures:
    """With no repo named. The two ways take different questions, so that neither warms a cache for the other."""
    figures: Figures = {"repos": len(json.loads(side.client.post("status", {}))["repos"])}
    for command in ("browse", "locate"):
        seconds = defaultdict[str | None, list[float]](list)
        for number, body in enumerate(questions[command][-2 * (SAMPLES + WARM_UP) :]):
            repo = side.name if number % 2 else None
            seconds[repo].append(timed(side.client, command, {**body, "repo": repo}))
        one, every = (1000 * statistics.median(seconds[each][WARM_UP:]) for each in (side.name, None))
        figures |= {f"{command} in all repos p50 ms": every, f"{command} in all repos / in one": every / one}
    return figures


def _compared(name: str, before: float, after: float) -> Figures:
    return {f"{name}, before": before, f"{name}, after": after, f"{name}, after / before": after / before}


def _as_repo(source: Path, target: Path) -> None:
    if source.is_dir() and not (source / ".git").exists():
        shutil.copytree(source, target / source.name, ignore=shutil.ignore_patterns("__pycache__"))
        workload.imported(target)
        return
    workload.working_copy(source, target.with_suffix(".unpacked")).rename(target)


def _installed() -> Iterator[Path]:
    return (Path(spec.origin).parent for spec in map(find_spec, PACKAGES) if spec and spec.origin)


def _absolute(path: str) -> Path:
    return Path(path).absolute()


if __name__ == "__main__":
    main()
