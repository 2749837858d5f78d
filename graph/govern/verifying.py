"""`verify`: reads the whole store as of one revision, and changes nothing."""

from itertools import chain

from graph.govern.present import PresentKeeper
from graph.model.access import EVERYTHING, Caller
from graph.model.admin import Verified
from graph.model.ids import code_timeline
from graph.store.backup.exporting import Contents, Cutoff
from graph.store.database import Database
from graph.store.ledger import lock
from graph.store.schema import unique_keys
from graph.store.store import Store
from graph.store.vectors import Vectors
from graph.store.verify.facts import Facts
from graph.store.verify.findings import Findings
from graph.store.verify.indexes import check_schema, check_vectors
from graph.store.verify.records import EDITED, Records


def verify(store: Store, vectors: Vectors, present: PresentKeeper, caller: Caller) -> Verified:
    caller.require("admin", [EVERYTHING])
    database, findings, notes = store.database, Findings(), []
    contents = Contents(database, store.ledger)
    records = Records(findings, sealed_after=(sealed_after := contents.state["sealed_after"] or 0))
    for node in chain(contents.logs(), contents.records()):
        records.read(node)
    records.check_ledger(revision := contents.cutoff.revision)
    facts = Facts(findings, records)
    facts.read_versions(contents.versions())
    for source, edges in contents.edges():
        facts.read_edges(source, edges)
    records.check_tallies()
    _check_beyond(findings, contents.cutoff, store)
    _check_strays(findings, database, revision)
    timelines = [*contents.cutoff.steps, *records.timelines]
    # These are worked out from the packs and versions, by way of the indexes, so all of those must be sound.
    if not check_schema(findings, database, vectors, timelines) or findings.faults:
        notes.append("the plain nodes and the vectors were not checked")
    else:
        notes += _check_nodes(findings, present)
        if check_vectors(findings, vectors, timelines):
            notes.append("vectors that are still being made were not checked")
    if sealed_after:
        notes.append(f"revisions up to {sealed_after} predate seals: an edit there is found only if it breaks a rule")
    return Verified(
        revision=revision,
        ok=not findings.faults,
        checked=dict(findings.checked),
        faults=findings.faults,
        fault_counts=dict(findings.fault_counts),
        notes=notes,
    )


def _check_nodes(findings: Findings, present: PresentKeeper) -> list[str]:
    if (wrong := present.wrong_nodes()) is None:
        return ["the plain nodes are still being made, and were not checked"]
    for entity_id in wrong:
        findings.fault("seals", entity_id, f"its node is missing, is one too many, or {EDITED}")
    return []


def _check_beyond(findings: Findings, then: Cutoff, store: Store) -> None:
    """Anything past the cutoff must have been published meanwhile, or belong to a Step that is being written."""
    now = Cutoff.at(store.database, store.database.writing(lock))
    for timeline, position in then.beyond.items():
        repo = timeline.removeprefix(code_timeline(""))
        is_draft = repo != timeline and store.steps.numbered(repo, position)
        if position > now.position(timeline) and not is_draft:
            findings.fault("ledger", timeline, f"something lies at position {position}, which was never written")


def _check_strays(findings: Findings, database: Database, revision: int) -> None:
    for labels, count, example in database.read("backup.stray_nodes", keys=unique_keys()):
        subject = f"node {example} ({', '.join(labels) or 'no label'})"
        findings.fault("provenance", subject, f"is no part of what Lorebase wrote ({count:,} such)")
    for kind, count, example in database.read("backup.stray_edges"):
        findings.fault("provenance", f"edge {example} ({kind})", f"is no part of what Lorebase wrote ({count:,} such)")
    for (key,) in database.read("backup.unlinked_steps", revision=revision):
        findings.fault("provenance", f"Step {key}", "does not lead to its repo and its revision")
