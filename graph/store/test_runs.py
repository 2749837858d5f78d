"""What ingested reports said of a commit: which tests passed, and which functions each of them ran."""

import json
from typing import NamedTuple

from graph.model.ids import commit_id
from graph.model.outcomes import CaseOutcomes
from graph.store.blobs import pack, unpack
from graph.store.database import Database, Transaction
from graph.store.seals import add_records


class StoredCoverage(NamedTuple):
    blobs: dict[str, str]  # by path: the key of the content of each file that was measured or holds test code
    tests: list[str]  # ids
    # By the id of each measured function: bit 0 says that it ran, and bit n + 1 that `tests[n]` ran it.
    ran: dict[str, int]


class TestRuns:
    """Holds only cases that ran."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def cases(self, repo: str, commit: str) -> CaseOutcomes:
        """A later report overrules an earlier one, case by case."""
        runs = self._database.read("knowledge.test_runs", key=commit_id(repo, commit))
        return {(test, case): outcome for (packed,) in runs for test, case, outcome in json.loads(unpack(packed))}

    def add(self, tx: Transaction, revision: int, *, repo: str, commit: str, cases: CaseOutcomes) -> None:
        packed = pack(json.dumps([[*key, outcome] for key, outcome in cases.items()]))
        run = {"key": commit_id(repo, commit), "repo": repo, "revision": revision, "outcomes": packed}
        add_records(tx, revision, "TestRun", [run])

    def covered_commits(self, repo: str, revision: int) -> dict[str, int]:
        """The commits that have coverage, each with the revision of its newest, which includes the earlier ones."""
        start = _coverage_key(repo, "")
        rows = self._database.read("knowledge.covered_commits", start=start, revision=revision)
        return {key.removeprefix(start): newest for key, newest in rows}

    def coverage(self, repo: str, commit: str, revision: int) -> StoredCoverage:
        ((packed,),) = self._database.read("knowledge.coverage", key=_coverage_key(repo, commit), revision=revision)
        blobs, tests, ran = json.loads(unpack(packed))
        return StoredCoverage(blobs, tests, {function: int(bits, 16) for function, bits in ran.items()})

    def add_coverage(self, tx: Transaction, revision: int, *, repo: str, commit: str, found: StoredCoverage) -> None:
        packed = pack(json.dumps([found.blobs, found.tests, {key: f"{bits:x}" for key, bits in found.ran.items()}]))
        run = {"key": _coverage_key(repo, commit), "repo": repo, "revision": revision, "outcomes": packed}
        add_records(tx, revision, "TestRun", [run])


def _coverage_key(repo: str, commit: str) -> str:
    return f"coverage/{commit_id(repo, commit)}"
