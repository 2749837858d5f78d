"""What `check` asks of a parser about a change."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from graph.model.check import Breakage, Place
from graph.model.parts import Ban
from graph.model.records import Confidence
from graph.query.changes.sides import Change
from graph.query.changes.trees import TreeChange
from graph.query.context import ReadContext


class Inspected(NamedTuple):
    broken: list[Breakage]
    unexamined: list[str]


class Violation(NamedTuple):
    source: str  # the id of the symbol or file
    place: Place
    confidence: Confidence


class Inspector(Protocol):
    """`ingest` supplies it."""

    def inspect(self, change: Change, difference: TreeChange) -> Inspected: ...

    def violations(self, context: ReadContext, repo: str, ban: Ban, paths: Sequence[str]) -> list[Violation]: ...

    def targets(self, context: ReadContext, repo: str, name: str) -> list[str]:
        """The ids of the symbols that a ban on calls of this name is about."""

    def unreadable(self, change: Change) -> list[str]:
        """The changed files with code whose new imports and calls are not known."""
