"""Times the commands through the CLI, HTTP, MCP and hooks on some repositories, each in a home of its own.

usage: python -m benchmarks.interfaces REPO... --work FOLDER [--tickets FOLDER] [--out FILE]

The homes are kept in FOLDER, so a later run leaves out the first index. The tickets belong to the first repo.
"""

import argparse
import asyncio
import json
import random
import statistics
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from mcp import Client as McpClient

from benchmarks import workload
from benchmarks.figures import Figures, publish, timed
from benchmarks.hooks import event
from benchmarks.scratch import Scratch, share_downloads
from graph.progress import announce

SAMPLES = 5
_LISTINGS = (
    *("status", "doctor", "memory", "contracts", "tables", "joins", "study", "extract code", "ontology show"),
    *("review list", "review gaps", "review overview", "run list", "run report", "token list", "snapshot"),
)
Timings = Iterator[tuple[str, float]]


class Subject:
    def __init__(self, source: Path, work: Path) -> None:
        self.scratch, self.repo = Scratch(work), work / "repo"
        if not work.exists():
            work.mkdir(parents=True)
            share_downloads(work / "cache")
            workload.working_copy(source, self.repo)
        self.client = self.scratch.client()

    def cli(self, *arguments: object, sent: str = "") -> float:
        return self.scratch.timed(*arguments, cwd=self.repo, sent=sent)[0]

    def first_index(self, tickets: Path | None) -> Timings:
        if not json.loads(self.client.post("status", {}))["repos"]:
            yield "index", self.cli("index", ".")
            yield "index, the rest of --wait", self.cli("index", ".", "--wait")
            yield from [("ingest", self.cli("ingest", tickets))] if tickets else []
        yield from [("ingest again", self.cli("ingest", tickets))] if tickets else []

    def reads(self) -> Timings:
        """A commit's message stands in for a report."""
        reports = workload.git(self.repo, "log", "--no-merges", "-z", "--format=%B", "-99").split("\0")[:-1]
        reports = sorted(reports, key=len)[-3 * SAMPLES :]
        symbols = workload.random_symbols(self.client, self.repo, 3 * SAMPLES, pattern=self._source_files())
        questions = workload.questions(symbols, "".join(reports) * 9) | {"locate": [{"text": x} for x in reports]}
        for command, bodies in questions.items():
            for body in bodies[:SAMPLES]:
                yield f"HTTP {command}", timed(self.client, command, body)
            for body in bodies[SAMPLES : 2 * SAMPLES]:
                yield command, self.cli(command, "--", body.get("id") or body["text"])
        yield from asyncio.run(self._over_mcp({name: each[2 * SAMPLES :] for name, each in questions.items()}))
        for symbol, report in zip(symbols[:SAMPLES], reports, strict=False):
            path = symbol["id"].partition(":")[2].partition("::")[0]
            yield "history", self.cli("history", symbol["id"])
            yield "resolve a file", self.cli("resolve", path)
            edit = event("PreToolUse", tool_input={"file_path": str(self.repo / path)})
            for each in (event("SessionStart"), event("UserPromptSubmit", prompt=report), edit):
                yield f"hook {each['hook_event_name']}", self.cli("hook", sent=json.dumps(each))
        for command in _LISTINGS:
            yield from ((command, self.cli(*command.split())) for _ in range(3))

    def git_work(self) -> Timings:
        for path in random.Random(self._commits()).sample(workload.product_files(self.repo, self._source_files()), 3):
            workload.git(self.repo, "checkout", "--quiet", "-B", "topic")
            self._edit(path)
            yield "check", self.cli("check", "--base", "HEAD")
            workload.commit(self.repo)
            yield "index a branch", self.cli("index", ".")
            workload.git(self.repo, "checkout", "--quiet", "-")
            self._edit(path)
            self._edit(path)
            workload.commit(self.repo)
            yield "index a commit after it", self.cli("index", ".")
            yield "index again", self.cli("index", ".")

    def writes(self) -> Timings:
        for symbol in workload.random_symbols(self.client, self.repo, 3, pattern=self._source_files()):
            text = f"{symbol['name']} is called at most {time.time_ns()} times."
            seconds, outcome = self.scratch.run("propose", "--text", text, "--about", symbol["id"], cwd=self.repo)
            yield "propose", seconds
            yield "review approve", self.cli("review", "approve", outcome["id"])
            yield "feedback", self.cli("feedback", text, "--about", symbol["id"], "--verdict", "wrong")
            yield "undo", self.cli("undo", json.loads(self.client.post("status", {}))["revision"])
            yield "run open", self.cli("run", "open", text)
            yield from ((each, self.cli(each, self.scratch.folder / each)) for each in ("wiki", "skills"))
        yield "verify", self.cli("verify")
        yield "export", self.cli("export", backup := self.scratch.folder / "backup.jsonl.gz")
        backup.unlink()

    async def _over_mcp(self, questions: Mapping[str, Sequence[Mapping[str, object]]]) -> list[tuple[str, float]]:
        timings = []
        async with McpClient(self.scratch.mcp_server(self.repo), mode="legacy") as client:
            for tool in questions.keys() & {each.name for each in (await client.list_tools()).tools}:
                for body in questions[tool]:
                    started = time.perf_counter()
                    if (result := await client.call_tool(tool, dict(body))).is_error:
                        raise RuntimeError(f"{tool} failed: {result.content}")
                    timings.append((f"MCP {tool}", time.perf_counter() - started))
        return timings

    def _commits(self) -> str:
        return workload.git(self.repo, "rev-list", "--count", "HEAD")

    def _source_files(self) -> str:
        return "*.py" if (self.repo / "pyproject.toml").exists() else "*.[ch]"

    def _edit(self, path: str) -> None:
        if path.endswith(".py"):
            return workload.add_function(self.repo, path)
        with (self.repo / path).open("a") as file:
            file.write("\nstatic int added_by_the_benchmark(int value) { return value; }\n")
        return None


def measure(subject: Subject, tickets: Path | None) -> Figures:
    """The median milliseconds of each command."""
    seconds: dict[str, list[float]] = {}
    for timings in (subject.first_index(tickets), subject.reads(), subject.git_work(), subject.writes()):
        for name, each in timings:
            announce(f"{name}: {each:.2f} s")
            seconds.setdefault(name, []).append(each)
    return {name: 1000 * statistics.median(each) for name, each in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repos", type=Path, nargs="+", help="in Python or C")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--tickets", type=Path)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    figures, tickets = Figures(), options.tickets and options.tickets.absolute()
    for repo in options.repos:
        subject = Subject(repo.absolute(), options.work.absolute() / repo.name)
        try:
            figures |= {f"{repo.name}: {name} ms": each for name, each in measure(subject, tickets).items()}
        finally:
            subject.scratch.run("down")
        tickets = None
    publish(figures, options.out)


if __name__ == "__main__":
    main()
