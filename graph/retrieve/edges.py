"""From an edge's id to the edge."""

from typing import NamedTuple

from graph.retrieve.reading import Reading
from graph.retrieve.tested import tested_intervals
from graph.wire.records import EdgeRef


class EdgeInterval(NamedTuple):
    edge: EdgeRef
    confidence: str
    timeline: str
    frm: int
    to: int
    via: str | None


def edge_intervals(reading: Reading, edge_id: str, source: str | None = None) -> list[EdgeInterval]:
    """Each time that the edge began, oldest first. Without `source`, that must be in the view."""
    corpora = [*map(reading.code, reading.view.steps), *reading.knowledge.corpora.values()] if source is None else []
    sources = (
        [source] if source else [each for corpus in corpora for each in corpus.edge_sources.get(edge_id[:-16], ())]
    )
    found = reading.store.edges.intervals(sources, reading.view.at)
    for case in sources:
        found += tested_intervals(reading, case, edge_id, own=[each for each in found if each.source == case])
    intervals = (EdgeInterval(EdgeRef.between(each.type, each.source, each.target), *each[3:]) for each in found)
    return [each for each in intervals if each.edge.id == edge_id]


def present_edge(reading: Reading, edge_id: str, source: str | None = None) -> EdgeInterval | None:
    """The edge if it holds in the view and was not retracted."""
    current = (each for each in edge_intervals(reading, edge_id, source) if reading.view.at[each.timeline] < each.to)
    hidden = set(reading.hidden)
    return next((each for each in current if hidden.isdisjoint((edge_id, each.edge.source, each.edge.target))), None)
