"""Measures the first index, updates, disk and memory on one repository, in a new home.

usage: python -m benchmarks.speed SOURCE [--peer COMMAND] [--quick] [--mcp] [--out FILE]

SOURCE is a git repository, or a source archive to commit to a scratch one.
"""

import argparse
import json
import os
import statistics
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from tree_sitter import Language, Parser
from tree_sitter_python import language

from benchmarks import callers, workload
from benchmarks.figures import Figures, children_cpu_seconds, percentiles, publish
from benchmarks.peer import Peer
from benchmarks.scratch import Scratch, scratch_lorebase
from benchmarks.workload import Symbols

SAMPLES = 120
CLI_SAMPLES = 20
UPDATES = 5
PAUSE_SECONDS = 20
RATIOS = {
    "index / peer": ("index s", "peer index s"),
    "index / peer, CPU": ("index CPU s", "peer index CPU s"),
    "first answer / peer": ("first answer s", "peer index s"),
    "cold first answer / peer": ("cold first answer s", "peer index s"),
    "cold first answer / bare parse": ("cold first answer s", "bare parse s"),
    "all done / peer": ("all done s", "peer index s"),
    "update / peer": ("update median s", "peer sync median s"),
    "update after a restart / peer": ("update after a restart s", "peer sync median s"),
    "update after a restart and a pause / peer": ("update after a restart and a pause s", "peer sync median s"),
    "disk / peer": ("home MB", "peer MB"),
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
    parser.add_argument("--quick", action="store_true", help="make no vectors")
    parser.add_argument("--mcp", action="store_true", help="time 'who calls this' over MCP too")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    with scratch_lorebase(embeds=not options.quick) as scratch:
        repo = workload.working_copy(options.source.absolute(), scratch.folder / "repo")
        *edited, last, very_last = workload.files_to_edit(repo, UPDATES + 2)
        figures = {"cores": os.cpu_count() or 0, "bare parse s": bare_parse(repo)}
        # The peer runs only while none of our servers does, and its index right before ours.
        if peer := options.peer and peer_beside(scratch, repo, options.peer.absolute()):
            figures |= peer_indexing(peer)
        figures |= indexing(scratch, repo, quick=options.quick)
        symbols = workload.random_symbols(scratch.client(), repo, SAMPLES if options.mcp else CLI_SAMPLES)
        figures |= cli_read(scratch, "impact", [{"id": each["id"]} for each in symbols])
        if options.mcp:
            called = callers.called_functions(scratch.client(), (each["id"] for each in symbols))
            figures |= callers.ours(scratch.mcp_server(repo), called)
        figures |= updates(scratch, repo, edited)
        scratch.run("down")
        figures["home MB"] = megabytes(scratch.home)
        if peer:
            figures |= (callers.peers(peer, called) if options.mcp else {}) | peer_work(peer, symbols, edited)
        figures["restart s"] = scratch.run("up")[0]
        figures["update after a restart s"] = update(scratch, repo, last)
        scratch.run("down")
        scratch.run("up")
        time.sleep(PAUSE_SECONDS)
        figures["update after a restart and a pause s"] = update(scratch, repo, very_last)
        figures["peak GB"] = scratch.peak_bytes / 1e9
    known = ((name, *sides) for name, sides in RATIOS.items() if figures.keys() >= set(sides))
    publish(figures | {name: figures[ours] / figures[other] for name, ours, other in known}, options.out)


def megabytes(folder: Path) -> float:
    return sum(each.lstat().st_blocks for each in folder.rglob("*")) * 512 / 1e6


def bare_parse(repo: Path) -> float:
    """The yardstick: tree-sitter alone on every Python file, on one core."""
    parser, sources = Parser(Language(language())), [file.read_bytes() for file in repo.rglob("*.py")]
    started = time.perf_counter()
    for source in sources:
        parser.parse(source)
    return time.perf_counter() - started


def indexing(scratch: Scratch, repo: Path, *, quick: bool) -> Figures:
    start_seconds, servers = scratch.run("up")
    cpu_before, started = scratch.cpu_seconds(), time.perf_counter()
    index_seconds, result = scratch.run("index", repo)
    cpu_seconds = scratch.cpu_seconds() - cpu_before
    locate_seconds, _ = scratch.run("locate", "An error is raised when the value is empty")
    figures = {
        "files": result["files"],
        "symbols": result["symbols"],
        "start s": start_seconds,
        "index s": index_seconds,
        "index CPU s": cpu_seconds,
        "first answer s": index_seconds + locate_seconds,
        "cold first answer s": start_seconds + index_seconds + locate_seconds,
        "peak GB by first answer": scratch.peak_bytes / 1e9,
    }
    client = scratch.client(servers["url"])
    while True:
        state = json.loads(client.post("status", {}))["repos"][0]
        if state["documents_done"] and not state["history_gaps"] and (quick or state["vectors_done"]):
            return figures | {"documents done s" if quick else "all done s": time.perf_counter() - started}
        time.sleep(0.5)


def cli_read(scratch: Scratch, command: str, bodies: Sequence[Mapping[str, object]]) -> Figures:
    return percentiles(
        f"CLI {command}", [scratch.run(command, "--", *each.values())[0] for each in bodies[:CLI_SAMPLES]]
    )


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
    figures = {"peer index s": peer.run("init", "-y", "."), "peer index CPU s": children_cpu_seconds() - before}
    return figures | {"peer MB": megabytes(peer.repo / ".codegraph")}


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
