"""A Lorebase of its own for a benchmark: a new home, no cached vectors, and a watch on its memory."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE
from typing import Any, NamedTuple

import psutil
from mcp import StdioServerParameters

from api.client import Client
from api.local.ports import LOOPBACK, free_ports
from benchmarks.figures import children_cpu_seconds
from graph.errors import Unavailable
from graph.folders import cache_folder

LAUNCHER = Path(__file__).parents[1] / "lorebase.py"


class Replica(NamedTuple):
    url: str
    process: subprocess.Popen[bytes]


class Scratch:
    def __init__(
        self,
        folder: Path,
        model: str | None = None,
        *,
        home: Path | None = None,
        embeds: bool = True,
        launcher: Path = LAUNCHER,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self._launcher = str(launcher)
        self.folder = folder
        self.home = home or folder / "home"
        # An installed Lorebase has its bytecode, and does not compile itself for each command.
        ours = ("LOREBASE_", "NEO4J_", "PYTHONDONTWRITEBYTECODE")
        self._env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self._env |= {"LOREBASE_HOME": str(self.home), "LOREBASE_CACHE": str(folder / "cache")}
        self._env |= {"LOREBASE_MODEL": model} if model else {}
        self._env |= {} if embeds else {"LOREBASE_EMBEDS": "false"}
        self._env |= {"PYTHONPATH": str(launcher.parent), **(env or {})}
        self.peak_bytes = 0

    def run(self, command: str, *arguments: object, cwd: Path | None = None) -> tuple[float, Any]:
        """A command's wall time in seconds, and its JSON."""
        seconds, output = self.timed(command, "--json", *arguments, cwd=cwd)
        return seconds, json.loads(output)

    def timed(self, *arguments: object, cwd: Path | None = None, sent: str = "") -> tuple[float, bytes]:
        """A command's wall time in seconds, and its output. `sent` is its input."""
        line = [sys.executable, "-P", self._launcher, *map(str, arguments)]
        started = time.perf_counter()
        done = subprocess.run(line, env=self._env, cwd=cwd or self.folder, input=sent.encode(), stdout=PIPE, check=True)
        return time.perf_counter() - started, done.stdout

    def client(self, url: str | None = None) -> Client:
        """As the owner of this home. Without `url`, of the resident service, which it starts."""
        url = url or self.run("up")[1]["url"]
        return Client(url, token=self.owner_key())

    def owner_key(self) -> str:
        return (self.home / "service" / "owner-key").read_text()

    def start(self, *arguments: object, **env: str) -> subprocess.Popen[str]:
        """A command that may fail, or run on."""
        line = [sys.executable, "-P", self._launcher, *map(str, arguments)]
        return subprocess.Popen(line, env=self._env | env, cwd=self.folder, stdout=PIPE, stderr=PIPE, text=True)

    @contextmanager
    def serving(self, **env: str) -> Iterator[Replica]:
        """`lorebase serve`, on a free port."""
        (port,) = free_ports(0)
        line = [sys.executable, "-P", self._launcher, "serve", "--port", str(port)]
        with (
            (self.folder / f"serve-{port}.log").open("w") as log,
            subprocess.Popen(line, env=self._env | env, cwd=self.folder, stdout=log, stderr=log) as process,
        ):
            try:
                replica = Replica(f"http://{LOOPBACK}:{port}", process)
                while not self._answers(replica.url):
                    if process.poll() is not None:
                        raise RuntimeError(f"the service did not start; see {log.name}")
                    time.sleep(0.5)
                yield replica
            finally:
                process.terminate()

    def mcp_server(self, checkout: Path) -> StdioServerParameters:
        arguments = ["-P", self._launcher, "mcp"]
        return StdioServerParameters(command=sys.executable, args=arguments, env=self._env, cwd=checkout)

    def cpu_seconds(self) -> float:
        """So far: of the commands that have ended, and of the processes that still run."""
        total = children_cpu_seconds()
        for process in self._processes():
            with suppress(psutil.Error):
                total += sum(process.cpu_times()[:2])
        return total

    def watch_memory(self, stop: threading.Event) -> None:
        while not stop.wait(0.5):
            total = 0
            for process in self._processes():
                with suppress(psutil.Error):
                    total += process.memory_info().rss
            self.peak_bytes = max(self.peak_bytes, total)

    def _answers(self, url: str) -> bool:
        with suppress(Unavailable, FileNotFoundError):
            return bool(self.client(url).post("status", {}))
        return False

    def _processes(self) -> Iterator[psutil.Process]:
        """Those of this home: CLI, workers, git, service and Neo4j."""
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                homes = map(process.environ().get, ("LOREBASE_HOME", "NEO4J_HOME"))
                if any(home and Path(home).is_relative_to(self.folder) for home in homes):
                    yield process


@contextmanager
def scratch_lorebase(*, model: str | None = None, home: Path | None = None, embeds: bool = True) -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory(prefix="lorebase-benchmark-") as name:
        scratch = Scratch(Path(name), model, home=home, embeds=embeds)
        share_downloads(scratch.folder / "cache")
        stop = threading.Event()
        threading.Thread(target=scratch.watch_memory, args=(stop,), daemon=True).start()
        try:
            yield scratch
        finally:
            stop.set()
            scratch.run("down")


def share_downloads(cache: Path) -> None:
    """The network is not what is measured."""
    cache.mkdir()
    for entry in cache_folder().glob("*"):
        if entry.is_dir() and not entry.name.startswith("vectors"):
            (cache / entry.name).symlink_to(entry)
