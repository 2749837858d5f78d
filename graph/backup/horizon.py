"""One revision as a position on every timeline, and what a node or an edge looked like then."""

from dataclasses import dataclass, field
from typing import Any

from graph.store.database import Database
from graph.store.facts import OPEN, is_code_timeline
from graph.store.steps import Steps

Properties = dict[str, Any]
# The property that holds the revision which made a node.
MADE_IN = {
    "Erasure": "revision",
    "Receipt": "revision",
    "Revision": "number",
    "Step": "revision",
    "Tag": "revision",
    "TestRun": "revision",
    "Timeline": "first",
    "Token": "issued",
}


@dataclass
class Horizon:
    """A write only adds, or closes an interval at its own position, so all that is later can be taken off again.

    A value of the wrong type is let through, for `verify` to name.
    """

    revision: int
    steps: dict[str, int]
    # The furthest position of anything that was left out, by timeline.
    beyond: dict[str, int] = field(default_factory=dict)

    @classmethod
    def at(cls, database: Database, revision: int) -> "Horizon":
        heads = Steps(database).heads(revision, with_retired=True)
        return cls(revision, {step.timeline: newest for step, newest in heads})

    def position(self, timeline: str) -> int:
        return self.steps.get(timeline, 0) if is_code_timeline(timeline) else self.revision

    def is_later(self, timeline: object, position: object) -> bool:
        if not isinstance(timeline, str) or not isinstance(position, int) or position <= self.position(timeline):
            return False
        self.beyond[timeline] = max(self.beyond.get(timeline, 0), position)
        return True

    def fact(self, properties: Properties) -> Properties | None:
        """A pack, a version or an edge."""
        timeline, end = properties.get("timeline"), properties.get("to")
        if self.is_later(timeline, properties.get("frm")):
            return None
        if end != OPEN and self.is_later(timeline, end):
            return properties | {"to": OPEN}
        return properties

    def node(self, label: str, properties: Properties) -> Properties | None:
        def is_later(name: str) -> bool:
            return self.is_later("ledger", properties.get(name))

        if label == "Tally":
            return None if self.is_later(properties.get("timeline"), properties.get("position")) else properties
        if (label in MADE_IN and is_later(MADE_IN[label])) or (label == "Step" and "revision" not in properties):
            return None
        if label == "Timeline":
            return properties | {name: self.revision for name in ("last", "summarised") if is_later(name)}
        if label == "Repo" and isinstance(retired := properties.get("retired_in"), list):
            properties = properties | {"retired_in": [each for each in retired if not self.is_later("ledger", each)]}
        later = [name for name in ("revoked", "first_revision") if is_later(name)]
        return {name: value for name, value in properties.items() if name not in later}
