"""What ingested test reports said of each test at a commit."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Literal

from graph.model.ids import commit_id
from graph.store.blobs import pack, unpack
from graph.store.database import Database, Transaction
from graph.store.seals import add_records

TestOutcome = Literal["passed", "failed", "skipped"]
# By a test's id and the name of one of its cases: a test with parameters has several.
CaseOutcomes = dict[tuple[str, str], TestOutcome]


def by_test(cases: Mapping[tuple[str, str], TestOutcome]) -> dict[str, TestOutcome]:
    """One failed case fails its test, until that same case passes."""
    seen = defaultdict(set)
    for (test, _), outcome in cases.items():
        seen[test].add(outcome)
    return {test: "failed" if "failed" in outcomes else "passed" for test, outcomes in seen.items()}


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
