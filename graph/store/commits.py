"""Commits as checkouts reported them. A Step's history is made from these, so no clone has to send one twice."""

import json
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from graph.model.ids import commit_id
from graph.model.index import BLAMED_FIXES
from graph.model.sources import Blame, CommitRecord
from graph.store.blobs import pack, unpack
from graph.store.database import Database, Transaction
from graph.text.hashing import digest


class Move(NamedTuple):
    """A file, or a symbol where the qualified names are not empty, that continues under another id."""

    old_path: str
    old_qualname: str
    new_path: str
    new_qualname: str
    confidence: str


class KnownCommit(NamedTuple):
    parents: list[str]
    time: int
    digest: str
    reader: str
    partial: bool
    encoded_moves: str | None
    assumed_parent: str | None
    is_fix: bool | None
    encoded_blame: str | None
    blame_reader: str | None

    @property
    def blame(self) -> Blame | None:
        return Blame.model_validate_json(self.encoded_blame) if self.encoded_blame else None

    @property
    def moves(self) -> list[Move]:
        return [Move(*move) for move in json.loads(self.encoded_moves or "[]")]


class Commits:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._known: dict[str, tuple[int, dict[str, KnownCommit]]] = {}

    def add(self, repo: str, records: Sequence[CommitRecord], *, reader: str) -> None:
        rows = [_row(repo, record, reader) for record in records]
        self._database.writing(lambda tx: tx.run("sources.add_commits", serial=_next_serial(tx, repo), rows=rows))

    def annotate(self, repo: str, sha: str, *, moves: Sequence[Move], assumed_parent: str | None) -> None:
        values = {"key": commit_id(repo, sha), "moves": json.dumps(moves), "assumed_parent": assumed_parent}
        self._database.writing(lambda tx: tx.run("sources.annotate_commit", serial=_next_serial(tx, repo), **values))

    def add_blames(self, repo: str, blames: Sequence[Blame], *, reader: str) -> None:
        rows = [
            {"key": commit_id(repo, each.sha), "blame": each.model_dump_json(), "partial": each.partial}
            for each in blames
        ]
        values = {"rows": rows, "reader": reader}
        self._database.writing(lambda tx: tx.run("sources.add_blames", serial=_next_serial(tx, repo), **values))

    def blame_bound(self, repo: str, new: int | None) -> int:
        """How many of the newest fixes are blamed. It is stored, so that a plain `index` keeps a raised bound."""
        bound = self._database.write_idempotent("sources.blame_bound", repo=repo, bound=new)[0]["bound"]
        return BLAMED_FIXES if bound is None else int(bound)

    def known(self, repo: str) -> Mapping[str, KnownCommit]:
        """Every stored commit of the repo. Only what arrived since the last call is read."""
        with self._lock:
            seen, known = self._known.get(repo, (0, {}))
            serial, rows = self._database.write_idempotent("sources.commits_since", repo=repo, serial=seen)[0]
            if rows:
                known = known | {sha: KnownCommit(*rest) for sha, *rest in rows}
            self._known[repo] = serial, known
            return known

    def forget(self) -> None:
        with self._lock:
            self._known.clear()

    def records(self, repo: str, shas: Iterable[str]) -> list[CommitRecord]:
        found = self._database.read("sources.commit_records", keys=[commit_id(repo, sha) for sha in shas])
        return [CommitRecord.model_validate_json(unpack(record["record"])) for record in found]

    def repos_with(self, repos: Iterable[str], hashes: Iterable[str]) -> set[str]:
        """Those of `repos` that have one of these commits. A hash may be abbreviated."""
        starts = [each.strip().lower() for each in hashes]
        return set(self._database.read("sources.repos_with_commits", repos=list(repos), hashes=starts)[0]["repos"])

    def messages(self, repo: str, shas: Iterable[str]) -> dict[str, str]:
        found = self._database.read("sources.commit_records", keys=[commit_id(repo, sha) for sha in shas])
        return {each["sha"]: each["message"] for each in (json.loads(unpack(record["record"])) for record in found)}


def _next_serial(tx: Transaction, repo: str) -> int:
    return int(tx.run("sources.next_serial", repo=repo)[0]["serial"])


def _row(repo: str, record: CommitRecord, reader: str) -> dict[str, object]:
    text = record.model_dump_json(exclude_defaults=True)
    return {
        "key": commit_id(repo, record.sha),
        "repo": repo,
        "sha": record.sha,
        "parents": record.parents,
        "time": record.time,
        "record": pack(text),
        "digest": digest(text),
        "reader": reader,
        "partial": record.partial,
        "is_fix": record.is_fix,
    }
