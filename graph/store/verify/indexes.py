"""Checks that Neo4j's indexes are there, and that every summary has its vector."""

from graph.store.database import Database
from graph.store.schema import Index, declared_indexes, index_states
from graph.store.vectors import Vectors
from graph.store.verify.findings import Findings


def check_schema(findings: Findings, database: Database, vectors: Vectors, timelines: list[str]) -> bool:
    wanted: dict[str, Index | str] = {index.name: index for index in declared_indexes()}
    if any(each.stored for each in vectors.progress(timelines).values()):
        wanted[vectors.index_name] = vectors.index_name
    states = index_states(database)
    findings.checked["indexes"] += len(wanted)
    faulty = sorted(name for name, index in wanted.items() if states.get(index) != "ONLINE")
    for name in faulty:
        findings.fault("indexes", f"index {name}", f"is {states.get(wanted[name], 'missing').lower()}")
    return not faulty


def check_vectors(findings: Findings, vectors: Vectors, timelines: list[str]) -> list[str]:
    """Returns the timelines that are still being embedded."""
    progress = vectors.progress(timelines)
    for timeline, before in progress.items():
        lacking = vectors.wanted(timeline, after=0, until=before.position)
        if lacking and vectors.progress([timeline])[timeline].position >= before.position:
            findings.fault("indexes", timeline, f"{len(lacking):,} of its summaries have lost their vector")
    return [timeline for timeline, each in progress.items() if each.pending]
