"""Reads the content that code and records had at any position of their timeline."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, cast

from graph.store.database import Database
from graph.store.facts import StoredVersion


class Changes(NamedTuple):
    removed: list[str]
    added: Iterable[StoredVersion]  # with their terms


class Span(NamedTuple):
    """A version, and the position at which it ends."""

    version: StoredVersion
    timeline: str
    to: int


class Versions:
    """`at` maps each timeline that a read may see to its position."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def changes(self, timeline: str, *, base: int, position: int) -> Changes:
        """What turns the versions at `base` into those at `position`, which may be earlier. Nothing is at 0."""
        after, until = sorted((base, position))
        appeared, vanished = ("opened", "closed") if position > base else ("closed", "opened")

        def read(which: str) -> list[StoredVersion]:
            found = self._database.read(f"reads.versions_{which}", timeline=timeline, after=after, until=until)
            return [_with_terms(version) for (version,) in found]

        return Changes([each["id"] for each in read(vanished)] if base else [], read(appeared))

    def at(self, ids: Iterable[str], at: Mapping[str, int]) -> dict[str, StoredVersion]:
        """Without their terms. An id that has no version there is left out."""
        found = self._database.read("reads.versions", ids=wanted, at=at) if (wanted := sorted(set(ids))) else []
        return {version["id"]: version for (version,) in found}

    def history(self, entity_id: str, at: Mapping[str, int]) -> list[Span]:
        """Every version that had begun by then, oldest first."""
        found = self._database.read("knowledge.versions_of", id=entity_id, at=at)
        return [Span(version, version["timeline"], version["to"]) for (version,) in found]

    def ports(self, repo: str, position: int) -> dict[str, str]:
        """By path, the JSON of each file that has ports."""
        return dict(sorted(self._database.read("across.ports", repo=repo, position=position)[0]["rows"]))

    def surfaces(self, repo: str, position: int) -> dict[str, str]:
        return dict(sorted(self._database.read("across.surfaces", repo=repo, position=position)[0]["rows"]))


def _with_terms(version: dict[str, Any]) -> StoredVersion:
    return cast(StoredVersion, version | {"terms": Counter(version.get("terms", "").split())})
