"""Times indexing, an update and every read on one repository, in a new home.

usage: python -m benchmarks.speed SOURCE [--peer COMMAND] [--quick] [--out FILE]

SOURCE is a git repository, or a source archive to commit to a scratch one.
"""

import argparse
import json
import os
import random
import statistics
import time
from collections.abc import Sequence
from pathlib import Path

from tree_sitter import Language, Parser
from tree_sitter_python import language

from benchmarks import callers, workload
from benchmarks.figures import Figures, children_cpu_seconds, percentiles, publish, timed
from benchmarks.peer import Peer
from benchmarks.scratch import Scratch, scratch_lorebase
from benchmarks.workload import Symbols

SAMPLES = 100
WARM_UP = 20
CLI_SAMPLES = 20
UPDATES = 5
RATIOS = {
    "cold first answer / bare parse": ("cold first answer s", "bare parse s"),
    "update / first answer": ("update median s", "first answer s"),
    "first answer / peer": ("first answer s", "peer index s"),
    "cold first answer / peer": ("cold first answer s", "peer index s"),
    "first answer / peer, CPU": ("first answer CPU s", "peer index CPU s"),
    "update / peer": ("update median s", "peer sync median s"),
    "CLI impact / peer, p50": ("CLI impact p50 ms", "peer impact p50 ms"),
    "CLI impact / peer, p95": ("CLI impact p95 ms", "peer impact p95 ms"),
    "MCP callers / peer, time": ("MCP callers p50 ms", "peer MCP explore p50 ms"),
    "MCP callers / peer, characters": ("MCP callers mean characters", "peer MCP explore mean characters"),
    "MCP callers / peer's unlisted tool, time": ("MCP callers p50 ms", "peer MCP callers p50 ms"),
    "MCP callers / peer's unlisted tool, characters": (
        "MCP callers mean characters",
        "peer MCP callers mean characters",
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--peer", type=Path, help="the path of the codegraph command, to time it too")
    parser.add_argument("--quick", action="store_true", help="wait for no vectors, and time no read but impact")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    with scratch_lorebase() as scratch:
        repo = workload.working_copy(options.source.absolute(), scratch.folder / "repo")
        *edited, last = workload.files_to_edit(repo, UPDATES + 1)
        figures = {"cores": os.cpu_count() or 0, "bare parse s": bare_parse(repo)}
        # The peer runs only while none of our servers does, and its index right before ours.
        if peer := options.peer and peer_beside(scratch, repo, options.peer.absolute()):
            figures |= peer_indexing(peer)
        figures |= indexing(scratch, repo, quick=options.quick)
        symbols = workload.random_symbols(scratch.client(), repo, SAMPLES + WARM_UP)
        called = callers.called_functions(scratch.client(), (each["id"] for each in symbols))
        figures |= reads(scratch, repo, symbols, quick=options.quick) | callers.ours(scratch.mcp_server(repo), called)
        figures |= updates(scratch, repo, edited)
        scratch.run("down")
        if peer:
            figures |= callers.peers(peer, called) | peer_work(peer, symbols, edited)
        if not options.quick:
            figures["restart s"] = scratch.run("up")[0]
            figures["update after a restart s"] = update(scratch, repo, last)
        figures["peak GB"] = scratch.peak_bytes / 1e9
    figures |= {name: figures[ours] / figures[other] for name, (ours, other) in RATIOS.items() if other in figures}
    publish(figures, options.out)


def bare_parse(repo: Path) -> float:
    """The yardstick: tree-sitter alone on every Python file, on one core."""
    parser, sources = Parser(Language(language())), [file.read_bytes() for file in repo.rglob("*.py")]
    started = time.perf_counter()
    for source in sources:
        parser.parse(source)
    return time.perf_counter() - started


def indexing(scratch: Scratch, repo: Path, *, quick: bool) -> Figures:
    started = time.perf_counter()
    start_seconds, servers = scratch.run("up")
    cpu_before = scratch.cpu_seconds()
    index_seconds, result = scratch.run("index", repo)
    locate_seconds, _ = scratch.run("locate", "An error is raised when the value is empty")
    figures = {
        "files": result["files"],
        "symbols": result["symbols"],
        "start s": start_seconds,
        "index s": index_seconds,
        "first answer s": index_seconds + locate_seconds,
        "cold first answer s": time.perf_counter() - started,
        "first answer CPU s": scratch.cpu_seconds() - cpu_before,
        "peak GB by first answer": scratch.peak_bytes / 1e9,
    }
    if quick:
        return figures
    client = scratch.client(servers["url"])
    while (state := json.loads(client.post("status", {}))["repos"][0])["history_gaps"] or not state["vectors_done"]:
        time.sleep(0.5)
    return figures | {"history and vectors done s": time.perf_counter() - started}


def reads(scratch: Scratch, repo: Path, symbols: Symbols, *, quick: bool) -> Figures:
    client, chance, prose = scratch.client(), random.Random(0), workload.prose(repo)
    questions = workload.questions(symbols, prose)
    questions["locate 20 KB"] = [{"text": workload.passage(prose, 20_000, chance)} for _ in symbols[: 2 * WARM_UP]]
    figures: Figures = {}
    for name in ["impact"] if quick else questions:
        figures |= percentiles(name, [timed(client, name.split()[0], body) for body in questions[name]][WARM_UP:])
    for name in ["impact"] if quick else ["resolve", "impact", "locate"]:
        seconds = [scratch.run(name, "--", *body.values())[0] for body in questions[name][:CLI_SAMPLES]]
        figures |= percentiles(f"CLI {name}", seconds)
    return figures


def updates(scratch: Scratch, repo: Path, paths: Sequence[str]) -> Figures:
    seconds = [update(scratch, repo, path) for path in paths]
    return {"update median s": statistics.median(seconds), "update worst s": max(seconds)}


def update(scratch: Scratch, repo: Path, path: str) -> float:
    workload.add_function(repo, path)
    workload.commit(repo)
    return scratch.run("index", repo)[0]


def peer_beside(scratch: Scratch, repo: Path, command: Path) -> Peer:
    return Peer(command, repo=workload.working_copy(repo, scratch.folder / "peer"), home=scratch.folder / "peer-home")


def peer_indexing(peer: Peer) -> Figures:
    before = children_cpu_seconds()
    return {"peer index s": peer.run("init", "-y", "."), "peer index CPU s": children_cpu_seconds() - before}


def peer_work(peer: Peer, symbols: Symbols, paths: Sequence[str]) -> Figures:
    """The same symbols and the same edits. The peer takes a bare name, and reads the working tree."""
    names = [each["name"].rpartition(".")[2] if "::" in each["id"] else each["name"] for each in symbols]
    figures = percentiles("peer impact", [peer.run("impact", name) for name in names[:CLI_SAMPLES]])
    seconds = []
    for path in paths:
        workload.add_function(peer.repo, path)
        seconds.append(peer.run("sync", "."))
    return figures | {"peer sync median s": statistics.median(seconds)}


if __name__ == "__main__":
    main()
