"""A store of many repos and a long history.

usage: python -m benchmarks.scale PHASE --work FOLDER --base SOURCE --history CLONE [--others CLONE...]

Phases, in this order: grow, commits, backup. Each adds to FOLDER/figures.json, and one that was cut off goes on where
it was. The store has the base, the others, the base once more, and the history's last 1,000 commits, after each of
which it is asked a `locate`. No vectors are made.
"""

import argparse
import json
import random
import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
from pydantic import SecretStr

from api.local.neo4j.local import LocalNeo4j
from benchmarks import workload
from benchmarks.figures import children_cpu_seconds
from benchmarks.scratch import Scratch, share_downloads
from graph.model.settings import Settings
from graph.progress import announce
from graph.store.database import Database
from ingest.git.checkout import Checkout
from ingest.index.push import Push

COMMITS = 1000
_COUNT = "CALL () { MATCH (n) RETURN count(n) AS nodes } CALL () { MATCH ()-[r]->() RETURN count(r) AS edges } RETURN *"
Row = dict[str, Any]


class Site:
    """A running service and its Neo4j."""

    def __init__(self, scratch: Scratch, url: str, service: int) -> None:
        self.scratch, self.client, neo4j = scratch, scratch.client(url), LocalNeo4j(scratch.home)
        address, server = neo4j.ensure(), neo4j.process()
        assert server is not None
        self._processes = {"service": psutil.Process(service), "Neo4j": psutil.Process(server.process.pid)}
        self._database = Database(Settings(neo4j_uri=address.uri, neo4j_password=SecretStr(address.password)))

    def index(self, repo: Path, name: str, commit: str | None = None) -> Row:
        """Up to the moment when its documents are read too. It blames nothing."""
        checkout, started, cpu, size = Checkout.open(repo), time.perf_counter(), self._cpu(), self.size()
        push = Push(checkout, repo=name, commit=checkout.commit(commit), post=self.client.post, report=lambda _: None)
        result = push.run(head="move", deep=True, marks=[], blame=0)
        while not self._is_read(name):
            time.sleep(1)
        return {
            "symbols": result.symbols,
            "files changed": sum(result.file_changes.model_dump().values()),
            "s": round(time.perf_counter() - started, 2),
            "CPU s": round(self._cpu() - cpu, 2),
            "nodes and edges added": self.size() - size,
            **self.memory(),
        }

    def size(self) -> int:
        return sum(self._database.query(f"CYPHER 25 {_COUNT}", {})[0].values())

    def memory(self) -> Row:
        return {f"{name} MB": each.memory_info().rss >> 20 for name, each in self._processes.items()}

    def disk_mb(self) -> int:
        files = (self.scratch.home / "neo4j" / "data" / "databases").rglob("*")
        return sum(file.stat().st_blocks for file in files) >> 11

    def _is_read(self, name: str) -> bool:
        state = json.loads(self.client.post("status", {"repo": name}))["repos"][0]
        if error := (state["documents"] or {}).get("error"):
            raise RuntimeError(f"the documents of {name} were not read: {error}")
        return bool(state["documents_done"])

    def _cpu(self) -> float:
        servers = sum(sum(each.cpu_times()[:2]) for each in self._processes.values())
        return servers + time.process_time() + children_cpu_seconds()


class Scale:
    def __init__(self, work: Path, *, base: Path, history: Path, others: Sequence[Path]) -> None:
        self._work, self._history, self._others = work, history, others
        self._file = work / "figures.json"
        self.figures: Row = json.loads(self._file.read_text()) if self._file.exists() else {}
        self._base = self._tree(base, "base")

    def grow(self) -> None:
        done = self.figures.setdefault("grow", {})
        sources = {"base": self._base} | {f"other-{n}": each for n, each in enumerate(self._others, 1)}
        with self._site("large") as large:
            for name, source in (sources | {"base-again": self._base}).items():
                if name not in done:
                    tree = self._base if source == self._base else self._tree(source, name)
                    done[name] = {"source": str(source), **large.index(tree, name), "disk MB": large.disk_mb()}
                    self._save(f"{name}: {done[name]}")

    def commits(self) -> None:
        rows = self.figures.setdefault("each commit", [])
        with self._site("large") as large:
            for commit in workload.last_commits(self._history, COMMITS + 1)[len(rows) :]:
                rows.append(large.index(self._history, "history", commit))
                large.client.post(
                    "locate", {"repo": "history", "text": workload.git(self._history, "show", "-s", commit)}
                )
                self._save(f"commit {len(rows) - 1}: {rows[-1]}")
            small_repo = self._tree(self._history, "history")
            large.index(small_repo, "history-tree")
            edits = {
                name: self._edit(large, repo, name)
                for name, repo in (("history-tree", small_repo), ("base-again", self._base))
            }
        first, *later = rows
        ends = {"first 100": later[:100], "last 100": later[-100:]}
        self.figures["commits"] = {
            "first index": first,
            "one added function": edits,
            "nodes and edges added in all": sum(each["nodes and edges added"] for each in later),
            "files changed in all": sum(each["files changed"] for each in later),
            **{
                f"{end}, median": {key: statistics.median(row[key] for row in part) for key in first}
                for end, part in ends.items()
            },
        }

    def backup(self) -> None:
        figures, path = self.figures.setdefault("backup", {}), self._work / "large.jsonl.gz"
        with self._site("large") as large, path.open("w+b") as file:
            started = time.perf_counter()
            figures["verify"] = json.loads(large.client.post("verify", {}))
            figures["verify s"] = round((verified := time.perf_counter()) - started)
            self._save(str(figures))
            large.client.download("export", file)
            figures |= {"export s": round(time.perf_counter() - verified), "export MB": file.tell() >> 20}
            figures |= large.memory()
            self._save(str(figures))
        with self._site("restored") as restored, path.open("rb") as file:
            started = time.perf_counter()
            figures["import"] = json.loads(restored.client.upload("import", file)) | restored.memory()
            figures["import s"] = round(time.perf_counter() - started)

    def run(self, phase: str) -> None:
        getattr(self, phase)()
        self._save(json.dumps({name: each for name, each in self.figures.items() if name != "each commit"}, indent=2))

    def _edit(self, site: Site, repo: Path, name: str) -> Row:
        path = random.Random(workload.git(repo, "rev-list", "--count", "HEAD")).choice(workload.product_files(repo))
        workload.add_function(repo, path)
        workload.commit(repo)
        return site.index(repo, name)

    def _tree(self, source: Path, name: str) -> Path:
        """Its newest files, as a repo of one commit."""
        folder = self._work / "repos" / name
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            archive = folder.with_suffix(".tar") if source.is_dir() else source
            if source.is_dir():
                workload.git(source, "archive", "--prefix=tree/", f"--output={archive}", "HEAD")
            workload.working_copy(archive, folder.with_suffix(".unpacked")).rename(folder)
            folder.with_suffix(".tar").unlink(missing_ok=True)
        return folder

    @contextmanager
    def _site(self, name: str) -> Iterator[Site]:
        scratch = Scratch(self._work / name)
        if not scratch.folder.exists():
            scratch.folder.mkdir()
            share_downloads(scratch.folder / "cache")
        try:
            with scratch.serving(LOREBASE_EMBEDS="false") as replica:
                yield Site(scratch, replica.url, replica.process.pid)
        finally:
            scratch.run("down")

    def _save(self, news: str) -> None:
        self._file.write_text(json.dumps(self.figures))
        announce(news)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("phases", nargs="+", choices=("grow", "commits", "backup"))
    for name in ("--work", "--base", "--history"):
        parser.add_argument(name, type=lambda path: Path(path).absolute(), required=True)
    parser.add_argument("--others", type=lambda path: Path(path).absolute(), nargs="*", default=[])
    options = parser.parse_args()
    scale = Scale(options.work, base=options.base, history=options.history, others=options.others)
    for phase in options.phases:
        scale.run(phase)


if __name__ == "__main__":
    main()
