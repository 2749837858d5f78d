"""Published Steps and tags: which state of a repo a commit, a tag or a date stands for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

from neo4j import Record

from graph.model.ids import code_timeline
from graph.store import models
from graph.store.database import Database
from graph.store.facts import OPEN
from graph.store.schema import fetch


@dataclass(frozen=True)
class Step:
    repo: str
    number: int
    commit: str
    commit_time: int
    head: int  # the Step that default reads use, once this one is published
    extractor: str
    fingerprint: str  # a hash of all inputs: the same one again would change nothing
    history_gaps: list[str]  # what the history lacks, in words
    revision: int | None = None

    @property
    def key(self) -> str:
        return f"{self.repo}#{self.number}"

    @property
    def timeline(self) -> str:
        return code_timeline(self.repo)


class Head(NamedTuple):
    step: Step
    newest: int  # the number of the repo's last Step, which may be of another commit


class Steps:
    def __init__(self, database: Database) -> None:
        self._database = database

    def numbered(self, repo: str, number: int) -> Step | None:
        node = fetch(self._database, models.Step, f"{repo}#{number}")
        return _step(node) if node else None

    def heads(self, revision: int = OPEN, *, repo: str | None = None, with_retired: bool = False) -> list[Head]:
        rows = self._database.read("steps.heads", repo=repo, revision=revision, with_retired=with_retired)[0]["rows"]
        # Every read asks for all of these, and neomodel would take longer to inflate them than Neo4j to find them.
        return [
            Head(Step(**{name: value for name, value in step.items() if name != "key"}), newest)
            for step, newest in rows
        ]

    def of_commit(self, repos: Sequence[str], prefix: str, revision: int = OPEN) -> list[Step]:
        return _steps(self._database.read("steps.of_commit", repos=list(repos), prefix=prefix, revision=revision))

    def nearest(self, repo: str, commits: Sequence[str], revision: int) -> Step | None:
        """The newest Step of the first of these commits that has one."""
        found = self._database.read("steps.nearest", repo=repo, commits=list(commits), revision=revision)
        return next(iter(_steps(found)), None)

    def former_heads(self, repo: str) -> list[str]:
        return list(self._database.read("steps.former_heads", repo=repo)[0]["commits"])

    def heads_before(self, step: Step) -> list[tuple[int, str]]:
        """The number and commit of each earlier Step that was the head, oldest first."""
        return sorted(map(tuple, self._database.read("steps.heads_before", repo=step.repo, number=step.number)[0][0]))

    def head_by_time(self, head: Step, time: float, revision: int) -> tuple[Step, bool] | None:
        """The newest former head by then, and whether `head` descends from it. An abandoned one comes last."""
        found = self._database.read(
            "steps.head_by_time", repo=head.repo, head=head.number, time=time, revision=revision
        )
        return (
            (self.of_commit([head.repo], found[0]["commit"], revision)[0], found[0]["is_ancestor"]) if found else None
        )

    def commits(self, repo: str) -> list[tuple[str, int]]:
        """Each Step's commit and number."""
        return list(self._database.read("steps.commits", repo=repo)[0]["rows"])

    def tags(self, repo: str, revision: int = OPEN, *, name: str | None = None) -> dict[str, str]:
        found = self._database.read("steps.tags", repo=repo, revision=revision, name=name)
        return {record["name"]: record["commit"] for record in found}


def _steps(records: Iterable[Record]) -> list[Step]:
    return [_step(models.Step.inflate(record["step"])) for record in records]


def _step(node: models.Step) -> Step:
    return Step(**{field.name: getattr(node, field.name) for field in fields(Step)})
