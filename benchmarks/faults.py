"""Writes through the real CLI while things break, with a reader beside them. Exits with 1 if a promise is broken.

usage: python -m benchmarks.faults [--kills 100] [--drops 24] [--small-disk FOLDER] [--seed 0]

FOLDER is on a file system of its own, of 0.2 to 1 GB, which this fills: `mount -t tmpfs -o size=400m tmpfs FOLDER`.
"""

import argparse
import json
import os
import random
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path
from subprocess import Popen, TimeoutExpired
from urllib.parse import urlsplit

from api.client import Client
from api.local.lifelines import holder
from api.local.neo4j.local import LocalNeo4j
from benchmarks.proxy import Proxy
from benchmarks.scratch import Scratch, scratch_lorebase
from benchmarks.writes import Write, Writes
from graph.errors import Unavailable
from graph.folders import read_record
from graph.progress import announce

# Five against four kinds of write, so that 20 rounds have every pair. Neo4j's restart takes most of the time.
_VICTIMS = ("CLI", "service", "Neo4j", "CLI", "service")
_FREE_KB = (0, 64, 256, 1024)
_COMMAND_SECONDS = 900
Fault = Callable[[Popen[str]], object]


class Trial:
    def __init__(self, scratch: Scratch, seed: int) -> None:
        self.scratch, self.chance, self.writes = scratch, random.Random(seed), Writes(scratch.folder)
        self.outcomes: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.reads: Counter[str] = Counter()
        self.broken: list[str] = []
        self.env: dict[str, str] = {}
        self._done: list[Write] = []
        self._seconds: dict[str, float] = {}
        scratch.run(*self.writes.first)

    @property
    def client(self) -> Client:
        if not (url := read_record(self.scratch.home / "service" / "process.json").get("url")):
            raise Unavailable("the service is starting")
        return self.scratch.client(url)

    def kills(self, rounds: int) -> None:
        for kind in [*self.writes.kinds] * 2:
            self.round("no fault", kind, lambda _: None)
        for victim, kind in islice(zip(cycle(_VICTIMS), cycle(self.writes.kinds)), rounds):

            def kill(command: Popen[str], victim: str = victim, kind: str = kind) -> None:
                """A command spends its first part on starting, so the later part is hit more often."""
                with suppress(TimeoutExpired):
                    command.wait(self._seconds[kind] * self.chance.random() ** 0.5)
                self.outcomes[f"kill -9 {victim}"]["hit while the command ran"] += command.poll() is None
                if victim == "CLI":
                    command.kill()
                elif pid := holder(self.scratch.home / victim.lower() / "lifeline"):
                    os.kill(pid, signal.SIGKILL)

            self.round(f"kill -9 {victim}", kind, kill)

    def drops(self, rounds: int) -> None:
        """On a team's service, where the CLI neither restarts nor repeats anything."""
        address = LocalNeo4j(self.scratch.home).ensure()
        bolt = Proxy(urlsplit(address.uri).port or 0)
        database = {"NEO4J_URI": f"bolt://127.0.0.1:{bolt.port}", "NEO4J_PASSWORD": address.password}
        with self.scratch.serving(**database) as replica:
            http = Proxy(urlsplit(replica.url).port or 0)
            self.env = {"LOREBASE_URL": f"http://127.0.0.1:{http.port}", "LOREBASE_TOKEN": self.scratch.owner_key()}
            packets: dict[tuple[Proxy, str], int] = {}
            lines = {"Neo4j": bolt, "the service": http}
            for kind in self.writes.kinds:

                def count(command: Popen[str], kind: str = kind) -> None:
                    before = {each: each.packets for each in lines.values()}
                    command.wait()
                    packets.update({(each, kind): each.packets - count for each, count in before.items()})

                self.round("no fault", kind, count)
            pairs = [(name, kind) for name in lines for kind in self.writes.kinds]
            for name, kind in islice(cycle(pairs), rounds):

                def drop(command: Popen[str], name: str = name, kind: str = kind) -> None:
                    proxy, cuts = lines[name], lines[name].cuts
                    proxy.cut_after(self.chance.randrange(packets[proxy, kind]))
                    command.wait(_COMMAND_SECONDS)
                    proxy.cut_after(None)
                    self.outcomes[f"connection to {name} dropped"]["hit while the command ran"] += proxy.cuts > cuts

                self.round(f"connection to {name} dropped", kind, drop)
        self.env = {}

    def full_disk(self) -> None:
        filler = self.scratch.home.parent / "filler"
        for kind, free_kb in zip(self.writes.kinds, _FREE_KB, strict=True):

            def fill(command: Popen[str], free_kb: int = free_kb) -> None:
                with filler.open("wb", buffering=0) as file:
                    with suppress(OSError):
                        while file.write(bytes(1 << 20)):
                            pass
                    file.truncate(file.tell() - free_kb * 1024)
                try:
                    command.wait(_COMMAND_SECONDS)
                finally:
                    filler.unlink()

            self.round("full disk", kind, fill)

    def round(self, name: str, kind: str, fault: Fault) -> None:
        write = self.writes.next(kind, self.client)
        with self._reading(write):
            started = time.perf_counter()
            command = self.scratch.start(*write.arguments, **self.env)
            fault(command)
            said = command.communicate(timeout=_COMMAND_SECONDS)[1]
            if name == "no fault":
                self._seconds[kind] = time.perf_counter() - started
            self._expect(command.returncode in (0, 3, -signal.SIGKILL) and "Traceback" not in said, f"{name}: {said}")
            self._succeed(name, "review", "list", "--all")
            state = write.state(self.client)
            self._expect(state == "all" or command.returncode != 0, f"{name}: an acknowledged {kind} is lost")
            self._expect(state != "part", f"{name}: half of a {kind} stays")
            if command.returncode:
                self._succeed(name, *write.arguments)
                self._expect(write.state(self.client) == "all", f"{name}: the repeated {kind} is not all there")
        self._done.append(write)
        outcome = f"not acknowledged, and {state} of it there" if command.returncode else "acknowledged"
        self.outcomes[name].update(["rounds", outcome])
        announce(f"{len(self._done)}. {name}, {kind}: {outcome}. {said.strip()[-300:] if command.returncode else ''}")

    def figures(self) -> dict[str, object]:
        lost = sum(write.state(self.client) != "all" for write in self._done)
        self._expect(not lost, f"{lost} earlier writes are gone")
        verified = json.loads(self.client.post("verify", {}))
        self._expect(verified["ok"], f"verify: {verified['faults']}")
        checked = {"writes read again at the end": len(self._done), "verify": verified["checked"]}
        return {**self.outcomes, "the reader saw": self.reads, **checked, "broken": self.broken}

    @contextmanager
    def _reading(self, write: Write) -> Iterator[None]:
        """Any answer but the state before or after the write, or an outage, breaks a promise."""
        stop = threading.Event()

        def read() -> None:
            seen = "none"
            while not stop.wait(0.05):
                try:
                    state = write.state(self.client)
                except Unavailable as error:
                    self.reads["503" if "Neo4j" in str(error) else "no service"] += 1
                    time.sleep(0.5)
                    continue
                self.reads[state] += 1
                self._expect(state != "part" and (seen, state) != ("all", "none"), f"a reader saw {seen}, then {state}")
                seen = state

        with ThreadPoolExecutor(1) as pool:
            reading = pool.submit(read)
            try:
                yield
            finally:
                stop.set()
        reading.result()

    def _succeed(self, name: str, *arguments: str) -> None:
        command = self.scratch.start(*arguments, **self.env)
        said = command.communicate(timeout=_COMMAND_SECONDS)[1]
        self._expect(command.returncode == 0, f"{name}: the next command failed: {said}")

    def _expect(self, holds: bool, otherwise: str) -> None:
        if not holds:
            self.broken.append(otherwise)
            announce(f"BROKEN {otherwise}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in (("--kills", 100), ("--drops", 24), ("--seed", 0)):
        parser.add_argument(name, type=int, default=default)
    parser.add_argument("--small-disk", type=Path)
    options = parser.parse_args()
    disk = options.small_disk
    if disk and not (disk.is_mount() and shutil.disk_usage(disk).total <= 1 << 30):
        parser.error(f"{disk} is not a file system of its own, of at most 1 GB")
    with (
        tempfile.TemporaryDirectory(dir=disk) as folder,
        scratch_lorebase(home=Path(folder, "home").absolute()) as scratch,
    ):
        trial = Trial(scratch, options.seed)
        if disk:
            trial.full_disk()
        if options.drops:
            trial.drops(options.drops)
        if options.kills:
            trial.kills(options.kills)
        print(json.dumps(trial.figures(), indent=2))
    sys.exit(bool(trial.broken))


if __name__ == "__main__":
    main()
