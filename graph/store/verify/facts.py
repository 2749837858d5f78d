"""Checks each pack, version and edge: its interval, where it came from, and its seal."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise

from graph.model.stored import RECORDS
from graph.store import facts
from graph.store.backup.exporting import Edge, Node, Properties
from graph.store.fact_packs import links_in, versions_in
from graph.store.facts import OPEN
from graph.store.seals import Kind, seal_of
from graph.store.verify.findings import Findings
from graph.store.verify.records import EDITED, Records

_EDGE_PROPERTIES = frozenset({"timeline", "frm", "to", "confidence", "via"})
Interval = tuple[int, int]


class Facts:
    def __init__(self, findings: Findings, records: Records) -> None:
        self._findings = findings
        self._records = records

    def read_versions(self, nodes: Iterable[Node]) -> None:
        for (label, subject), owned in groupby(nodes, key=lambda node: (node.label, _subject(node.properties))):
            held = [(interval, node.properties) for node in owned if (interval := self._read_version(subject, node))]
            self._check_apart(subject, "versions", (interval for interval, _ in held))
            if label == "FactPack":
                self._read_packs(subject, held)
            else:
                self._read_record(subject, (properties for _, properties in held))

    def read_edges(self, source: str, edges: Sequence[Edge]) -> None:
        self._findings.checked["edges"] += len(edges)
        alike = defaultdict(list)
        for kind, target, properties in edges:
            subject = f"{source} -{kind}-> {target}"
            if not properties.keys() <= _EDGE_PROPERTIES:
                self._findings.fault("seals", subject, EDITED)
            if interval := self._interval(subject, properties):
                item = kind, source, target, str(properties.get("confidence")), str(properties.get("via"))
                alike[subject, properties["timeline"], item].append(interval)
                self._count(properties["timeline"], interval, ("opened_edges", "closed_edges"), item)
        for (subject, *_), intervals in alike.items():
            self._check_apart(subject, "copies", intervals)

    def _read_version(self, subject: str, node: Node) -> Interval | None:
        properties, is_pack = node.properties, node.label == "FactPack"
        if not (interval := self._interval(subject, properties)):
            return None
        timeline, frm = properties["timeline"], interval[0]
        kinds: tuple[Kind, Kind] = (
            ("opened_packs", "closed_packs") if is_pack else ("opened_versions", "closed_versions")
        )
        self._count(timeline, interval, kinds, [subject])
        is_sealed = is_pack or "seal" in properties or self._records.is_sealed(timeline, frm)
        if is_sealed and properties.get("seal") != seal_of(node.labels, properties):
            self._findings.fault("seals", subject, f"its version of {self._records.place(timeline, frm)} {EDITED}")
        return interval

    def _read_packs(self, subject: str, packs: Sequence[tuple[Interval, Properties]]) -> None:
        """Checks one owner's packs, and counts the edges that their links say each Step opened and closed."""
        ids: set[str] = set()
        links: set[facts.Edge] = set()
        end, timeline = OPEN, ""
        for (frm, to), pack in packs:
            try:
                versions, new = versions_in(pack), links_in(pack)
            except (KeyError, TypeError, ValueError, StopIteration, zlib.error):
                self._findings.fault("provenance", subject, "its pack cannot be read")
                continue
            timeline, kept = pack["timeline"], links & new if end == frm else set()
            self._expect(timeline, end, "closed_edges", links - kept)
            self._expect(timeline, frm, "opened_edges", new - kept)
            links, end = new, to
            ids.update(each["id"] for each in versions)
            self._findings.checked["versions"] += sum(each["frm"] == frm for each in versions)
            if "blob" in pack and pack["blob"] not in self._records.blobs:
                self._findings.fault("provenance", subject, "its text is not stored")
            if "path" not in pack and subject not in self._records.commits:
                self._findings.fault("provenance", subject, "its commit is not stored")
        if end != OPEN:
            self._expect(timeline, end, "closed_edges", links)
        self._findings.checked["entities"] += len(ids)

    def _read_record(self, subject: str, versions: Iterable[Properties]) -> None:
        self._findings.checked["entities"] += 1
        for version in versions:
            self._findings.checked["versions"] += 1
            try:
                RECORDS.validate_json(version.get("body", ""))
            except ValueError:
                self._findings.fault("provenance", subject, "its record cannot be read")

    def _expect(self, timeline: str, position: int, kind: Kind, edges: Iterable[facts.Edge]) -> None:
        for edge in edges:
            self._records.written.count(timeline, position, kind, edge)

    def _count(self, timeline: str, interval: Interval, kinds: tuple[Kind, Kind], item: Sequence[object]) -> None:
        for position, kind in zip(interval, kinds, strict=True):
            if position != OPEN:
                self._findings.sums.count(timeline, position, kind, item)

    def _interval(self, subject: str, properties: Properties) -> Interval | None:
        timeline, frm, to = properties.get("timeline"), properties.get("frm"), properties.get("to")
        if not (isinstance(timeline, str) and isinstance(frm, int) and isinstance(to, int)):
            self._findings.fault("intervals", subject, "has no timeline or interval, so no revision wrote it")
            return None
        if to <= frm:
            self._findings.fault("intervals", subject, f"ends at {to}, and begins at {frm}")
        if not all(self._is_published(timeline, each) for each in (frm, to) if each != OPEN):
            self._findings.fault("provenance", subject, f"lies on {timeline} where nothing was published")
        return frm, to

    def _is_published(self, timeline: str, position: int) -> bool:
        if (timeline, position) in self._records.steps:
            return True
        span = self._records.timelines.get(timeline)
        return bool(
            span and span["first"] <= position <= span["last"] and self._records.revision_of(timeline, position)
        )

    def _check_apart(self, subject: str, what: str, intervals: Iterable[Interval]) -> None:
        if any(end > start for (_, end), (start, _) in pairwise(sorted(intervals))):
            self._findings.fault("intervals", subject, f"two {what} of it hold at once")


def _subject(properties: Properties) -> str:
    return str(properties.get("owner") or properties.get("id"))
