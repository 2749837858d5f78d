"""Checks the ledger and the nodes beside the facts, and keeps what the checks of the facts need of them."""

import json
import zlib
from collections import Counter
from collections.abc import Callable
from typing import get_args

from graph.model.ids import code_timeline, commit_id
from graph.model.sources import Pack
from graph.store.backup.exporting import MADE_IN, Node, Properties
from graph.store.blobs import unpack
from graph.store.facts import is_code_timeline
from graph.store.seals import LEDGER, Kind, Sum, Sums, seal_of
from graph.store.task_runs import LogEntry, StoredRun
from graph.store.timelines import knowledge_timeline
from graph.store.verify.findings import Findings

EDITED = "was changed after Lorebase wrote it"
_TALLIED = ("Erasure", "Step", "Tag", "TestRun", "Token")


class Records:
    def __init__(self, findings: Findings, *, sealed_after: int) -> None:
        self._findings = findings
        self._sealed_after = sealed_after
        self.blobs: set[str] = set()
        self.commits: set[str] = set()
        self.steps: dict[tuple[str, int], int] = {}  # the revision of each, by timeline and number
        self.timelines: dict[str, Properties] = {}
        self._revisions: dict[int, tuple[float, str, str]] = {}
        # What each position wrote, by its Tally. For the edges of code, the packs tell.
        self.written = Sums()
        self._repos: dict[str, int | None] = {}
        self._entries: Counter[str] = Counter()
        self._readers: dict[str, Callable[[Properties], object]] = {
            "Blob": self._blob,
            "CommitSource": self._commit,
            "Repo": lambda node: self._repos.update({code_timeline(node["name"]): node.get("first_revision")}),
            "Revision": self._revision,
            "RunEntry": self._entry,
            "Step": self._step,
            "Tally": self._tally,
            "TaskRun": self._run,
            "Timeline": self._timeline,
        }

    def read(self, node: Node) -> None:
        self._findings.checked["records"] += 1
        label, labels, properties = node
        try:
            if labels != [label]:
                raise ValueError(f"it is labelled {', '.join(labels)}")
            if label in _TALLIED:
                self._count(label, properties)
            if reader := self._readers.get(label):
                reader(properties)
        except (KeyError, TypeError, ValueError, zlib.error) as error:
            name = next((properties[key] for key in ("key", "id", "name", "number") if key in properties), "")
            how = f"it lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
            self._findings.fault("provenance", f"{label} {name}", f"cannot be read: {how}")

    def check_ledger(self, revision: int) -> None:
        fault, previous = self._findings.fault, 0.0
        for number, (time, _, _) in self._revisions.items():
            if time < previous:
                fault("ledger", f"revision {number}", "is older than the one before it")
            previous = time
        # Gaps only, since an edited counter may be of any size.
        for before, after in zip([0, *self._revisions], [*self._revisions, revision + 1], strict=True):
            if after > before + 1:
                fault("ledger", f"revision {before + 1}" + f" to {after - 1}" * (after > before + 2), "is missing")
        for (timeline, number), published in self.steps.items():
            if number > 1 and self.steps.get((timeline, number - 1), published) >= published:
                fault("ledger", self.place(timeline, number), "does not follow a published Step")
        for timeline in {*self._repos, *(timeline for timeline, _ in self.steps)}:
            if self._repos.get(timeline) != self.steps.get((timeline, 1)):
                fault("ledger", timeline, "its Repo is missing, or does not name the revision of its first Step")
        for run, missing in self._entries.items():
            if missing:
                fault("provenance", f"TaskRun {run}", f"lacks {missing} of its entries")

    def check_tallies(self) -> None:
        for place in sorted(self.written.keys() | self._findings.sums.keys()):
            timeline, position, kind = place
            written, found = self.written.get(place, Sum()), self._findings.sums.get(place, Sum())
            if written != found and (is_code_timeline(timeline) or self.is_sealed(timeline, position)):
                what = kind.replace("_", " ")
                counts = f"{written.items:,} written, {found.items:,} found"
                how = counts if written.items != found.items else f"one or more of {found.items:,} {EDITED}"
                self._findings.fault("seals", self.place(timeline, position), f"{what}: {how}")

    def revision_of(self, timeline: str, position: int) -> int | None:
        if is_code_timeline(timeline):
            return self.steps.get((timeline, position))
        return position if position in self._revisions else None

    def is_sealed(self, timeline: str, position: int) -> bool:
        return (self.revision_of(timeline, position) or 0) > self._sealed_after

    def place(self, timeline: str, position: int) -> str:
        repo = timeline.removeprefix(code_timeline(""))
        if repo != timeline:
            return f"Step {position} of {repo} (revision {self.revision_of(timeline, position)})"
        _, actor, reason = self._revisions.get(position, (0, "", ""))
        return f"revision {position}" + (f" ({actor}: {reason[:80]})" if actor else "")

    def _count(self, label: str, properties: Properties) -> None:
        made = {name: value for name, value in properties.items() if name != "revoked"}
        self._findings.sums.count(LEDGER, int(made[MADE_IN[label]]), "records", [seal_of([label], made)])
        if "revoked" in properties:
            revoked = {name: properties[name] for name in ("hash", "revoked")}
            self._findings.sums.count(LEDGER, int(revoked["revoked"]), "records", [seal_of([label], revoked)])

    def _blob(self, node: Properties) -> None:
        self.blobs.add(node["key"])
        Pack.decode(node["pack"])

    def _commit(self, node: Properties) -> None:
        self.commits.add(node["key"])
        record = json.loads(unpack(node["record"]))
        told = commit_id(node["repo"], node["sha"]), node["sha"], node["time"], node["parents"]
        if told != (node["key"], record["sha"], record["time"], record.get("parents", [])):
            self._findings.fault("seals", node["key"], EDITED)

    def _revision(self, node: Properties) -> None:
        number = node["number"]
        self._findings.checked["revisions"] += 1
        self._revisions[number] = float(node["time"]), str(node["actor"]), str(node["reason"])
        if (number > self._sealed_after or "seal" in node) and node.get("seal") != seal_of(["Revision"], node):
            self._findings.fault("seals", f"revision {number}", EDITED)

    def _step(self, node: Properties) -> None:
        self.steps[code_timeline(node["repo"]), int(node["number"])] = int(node["revision"])
        if commit_id(node["repo"], node["commit"]) not in self.commits:
            self._findings.fault("provenance", f"Step {node['key']}", "its commit is not stored")

    def _tally(self, node: Properties) -> None:
        for kind in get_args(Kind):
            if kind in node:
                self.written[str(node["timeline"]), int(node["position"]), kind] = Sum(*map(int, node[kind]))

    def _timeline(self, node: Properties) -> None:
        self.timelines[node["name"]] = {name: int(node[name]) for name in ("first", "last")}
        if node["name"] != knowledge_timeline(node["scopes"]):
            self._findings.fault("seals", node["name"], f"who may see it {EDITED}")

    def _run(self, node: Properties) -> None:
        self._entries[node["id"]] += int(node["entries"])
        StoredRun.model_validate_json(node["body"])

    def _entry(self, node: Properties) -> None:
        self._entries[node["run"]] -= 1
        LogEntry.model_validate_json(node["body"])
