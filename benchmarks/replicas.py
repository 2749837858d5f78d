"""Four ingest jobs on two replicas over neo4j://, of which one is killed, against the same commits one after another.

usage: python -m benchmarks.replicas CLONE CLONE CLONE CLONE [--commits 8]

A job is `lorebase index --rev` for each of its repo's last commits. If its replica is unavailable it turns to the
other, as a load balancer would have it. Exits with 1 if the two stores differ.
"""

import argparse
import json
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from pydantic import SecretStr

from api.local.neo4j.local import LocalNeo4j
from benchmarks import workload
from benchmarks.scratch import Replica, Scratch, scratch_lorebase
from graph.model.ids import code_timeline
from graph.model.settings import Settings
from graph.progress import announce
from graph.store.database import Database
from graph.store.versions import Versions

_EDGES = """CYPHER 25
MATCH (a)-[fact]->(b) WHERE fact.timeline = $timeline AND fact.frm <= $position < fact.to
RETURN [a.id, replace(type(fact), 'PAST_', ''), b.id, fact.confidence] AS row"""
# A record's body and a version's first position depend on the order of the writes.
_IN_ANY_ORDER = ("id", "terms", "status", "grade")
_DRAFTS = "MATCH (step:Step) WHERE step.revision IS NULL RETURN step.repo"
_STEPS = "MATCH (step:Step) RETURN step.repo, step.commit, max(step.number)"
Facts = dict[str, list[str]]


class Run:
    def __init__(self, scratch: Scratch, jobs: Mapping[Path, Sequence[str]]) -> None:
        self._scratch, self._jobs = scratch, jobs
        address = LocalNeo4j(scratch.home).ensure()
        uri = address.uri.replace("bolt://", "neo4j://")
        self._env = {"NEO4J_URI": uri, "NEO4J_PASSWORD": address.password}
        self._database = Database(Settings(neo4j_uri=uri, neo4j_password=SecretStr(address.password)))
        self._names = {clone: f"repo-{number}" for number, clone in enumerate(jobs)}
        self._published = 0
        self.figures: dict[str, object] = {}

    def serial(self) -> Facts:
        with self._scratch.serving(**self._env) as replica:
            for clone in self._jobs:
                self._job(clone, [replica])
            return self._facts(replica)

    def together(self) -> Facts:
        with (
            self._scratch.serving(**self._env) as doomed,
            self._scratch.serving(**self._env) as survivor,
            ThreadPoolExecutor(len(self._jobs)) as pool,
        ):
            orders = [[doomed, survivor], [survivor]] * len(self._jobs)
            jobs = [pool.submit(self._job, clone, order) for clone, order in zip(self._jobs, orders, strict=False)]
            on_doomed = set(list(self._names.values())[::2])
            while not (self._published >= sum(map(len, self._jobs.values())) // 3 and self._drafts() & on_doomed):
                if all(job.done() for job in jobs):
                    raise RuntimeError(f"the jobs ended before a replica was killed: {[job.result() for job in jobs]}")
                time.sleep(0.02)
            doomed.process.kill()
            self.figures |= {"commits done at the kill": self._published, "Steps being written": len(self._drafts())}
            self.figures["commands sent again"] = sum(job.result() for job in jobs)
            return self._facts(survivor)

    def _drafts(self) -> set[str]:
        return {repo for (repo,) in self._database.query(_DRAFTS, {})}

    def _job(self, clone: Path, replicas: list[Replica]) -> int:
        """Returns how often it had to turn to another replica."""
        turns = 0
        for commit in self._jobs[clone]:
            arguments = "index", clone, "--name", self._names[clone], "--rev", commit, "--wait", "--blame", 5
            while True:
                command = self._scratch.start(*arguments, LOREBASE_URL=replicas[turns].url)
                said = command.communicate()[1]
                if command.returncode == 0:
                    break
                if command.returncode != 3 or (turns := turns + 1) == len(replicas):
                    raise RuntimeError(said)
            self._published += 1
            announce(f"{self._names[clone]} at {commit[:12]}")
        return turns

    def _facts(self, replica: Replica) -> Facts:
        """The code at each commit, and the knowledge from the documents at the end."""
        verified = json.loads(self._scratch.client(replica.url).post("verify", {}))
        self.figures["faults that verify found"] = verified["faults"]
        with closing(self._database):
            return {name: self._facts_at(*place) for name, place in self._places(verified["revision"])}

    def _facts_at(self, timeline: str, position: int) -> list[str]:
        edges = self._database.query(_EDGES, {"timeline": timeline, "position": position})
        versions = Versions(self._database).changes(timeline, base=0, position=position).added
        contents = (
            {name: value for name, value in sorted(each.items()) if name in _IN_ANY_ORDER}
            if "body" in each
            else {name: value for name, value in sorted(each.items()) if name != "frm"}
            for each in versions
        )
        return sorted(map(str, [*(row for (row,) in edges), *contents]))

    def _places(self, revision: int) -> Iterator[tuple[str, tuple[str, int]]]:
        for repo, commit, number in self._database.query(_STEPS, {}):
            yield f"{repo}@{commit}", (code_timeline(repo), number)
        for (name,) in self._database.query("MATCH (timeline:Timeline) RETURN timeline.name", {}):
            yield name, (name, revision)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=lambda path: Path(path).absolute(), nargs=4)
    parser.add_argument("--commits", type=int, default=8)
    options = parser.parse_args()
    jobs = {clone: workload.last_commits(clone, options.commits) for clone in options.clones}
    with scratch_lorebase() as scratch:
        found = (together := Run(scratch, jobs)).together()
    with scratch_lorebase() as scratch:
        expected = Run(scratch, jobs).serial()
    differing = {
        name: sorted(set(found.get(name, [])) ^ set(expected.get(name, [])))[:5]
        for name in found.keys() | expected.keys()
        if found.get(name) != expected.get(name)
    }
    compared = {"states compared": len(expected), "facts compared": sum(map(len, expected.values()))}
    print(json.dumps(together.figures | compared | {"differing": differing}, indent=2))
    sys.exit(bool(differing or together.figures["faults that verify found"]))


if __name__ == "__main__":
    main()
