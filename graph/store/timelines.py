"""Knowledge lies on timelines whose positions are revisions: one for each set of scopes.

A reader is given a timeline only if it may see every one of its scopes, so one check covers search, hops and counts.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from graph.model.records import Record
from graph.model.stored import RECORDS
from graph.store.database import Database


class Timeline(NamedTuple):
    name: str
    scopes: list[str]
    last: int  # the revision of its last write
    summarised: int  # the last one that needs new vectors


def knowledge_timeline(scopes: Iterable[str]) -> str:
    return "knowledge:" + "/".join(sorted(scopes))


def record_of(body: str) -> Record:
    return RECORDS.validate_json(body)


class Timelines:
    def __init__(self, database: Database) -> None:
        self._database = database

    def by(self, revision: int) -> list[Timeline]:
        rows = self._database.read("knowledge.timelines", revision=revision)[0]["rows"]
        return [
            Timeline(name, scopes, min(last, revision), min(summarised, revision))
            for name, scopes, last, summarised in rows
        ]

    def changed(self, *, after: int, until: int) -> list[str]:
        """The ids of the records that got a new version in those revisions, in any scope."""
        names = [each.name for each in self.by(until) if each.last > after]
        return sorted(
            self._database.read("knowledge.opened_between", timelines=names, after=after, until=until)[0]["ids"]
        )

    def records_at(self, ids: Sequence[str], revision: int) -> dict[str, Record]:
        found = self._database.read("knowledge.bodies_at", ids=list(ids), revision=revision)
        return {record.id: record for record in (record_of(body) for (body,) in found)}
