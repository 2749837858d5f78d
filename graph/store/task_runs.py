"""Stores task runs as the agent reported them. Their results are computed when they are read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from pydantic import BaseModel

from graph.model.base import Request
from graph.model.outcomes import TestOutcome
from graph.model.runs import LoggedRead, Said, StatedDiagnosis, StatedUse
from graph.store.database import Database, Transaction
from graph.store.models import TaskRun
from graph.store.schema import fetch
from graph.text.hashing import digest


class Tested(Request):
    """What reports said. A test is named by its id where that is known."""

    passed: int
    failed: list[str]
    accepted: dict[int, TestOutcome]  # by the place of the acceptance condition that names the test


class Closing(BaseModel):
    time: datetime
    request: str  # a hash, by which a retry is known
    said: Said
    summary: str | None
    steps: list[str]
    commit: str | None
    tested: Tested | None
    fix: str | None


class StoredRun(Request):
    id: str
    repo: str
    scopes: list[str]  # its repo and its ticket's
    author: str
    opened: datetime
    commit: str | None
    commit_time: int
    goal: str
    acceptance: list[str]
    ticket: str | None = None
    closing: Closing | None = None


class LogEntry(BaseModel):
    read: LoggedRead | None = None
    uses: list[StatedUse] = []
    failure: StatedDiagnosis | None = None


class TaskRuns:
    def __init__(self, database: Database) -> None:
        self._database = database

    def open(self, run: StoredRun) -> StoredRun:
        """Returns the run that has its id, which is an earlier one after a retry."""
        subject = run.ticket and digest(run.repo, run.author, run.ticket)
        fields = {"id": run.id, "repo": run.repo, "subject": subject, "opened": run.opened.timestamp()}
        return next(_runs(self._database.write("runs.open", **fields, body=run.model_dump_json())))

    def get(self, run_id: str) -> StoredRun | None:
        node = fetch(self._database, TaskRun, run_id)
        return StoredRun.model_validate_json(node.body) if node else None

    def open_on(self, ticket: str, *, repo: str, author: str) -> StoredRun | None:
        """The newest that nobody has closed."""
        return next(_runs(self._database.read("runs.open_on", subject=digest(repo, author, ticket))), None)

    def of_repos(self, repos: Iterable[str]) -> Iterator[StoredRun]:
        """Newest first."""
        return _runs(self._database.read("runs.of_repos", repos=list(repos)))

    def append(self, run_id: str, entry: LogEntry) -> None:
        self._database.write("runs.append", id=run_id, body=entry.model_dump_json())

    def close(self, run: StoredRun, last: LogEntry) -> bool:
        """False if it was closed already, and then nothing is stored."""

        def work(tx: Transaction) -> bool:
            if not tx.run("runs.close", id=run.id, body=run.model_dump_json()):
                return False
            tx.run("runs.append", id=run.id, body=last.model_dump_json())
            return True

        return self._database.writing(work)

    def entries(self, run_ids: Sequence[str]) -> defaultdict[str, list[LogEntry]]:
        """Oldest first."""
        found = defaultdict(list)
        for run_id, body in self._database.read("runs.entries", ids=list(run_ids)):
            found[run_id].append(LogEntry.model_validate_json(body))
        return found


def _runs(rows: Iterable[Sequence[str]]) -> Iterator[StoredRun]:
    return (StoredRun.model_validate_json(body) for (body,) in rows)
