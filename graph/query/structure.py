"""Checks a claim's assertion against the code graph."""

from graph.model.ids import edge_id, repo_of
from graph.model.parts import Assertion
from graph.model.records import Check
from graph.query.context import ReadContext
from graph.query.lookup import present_edge
from graph.snapshot.documents import Partition


def check_structure(context: ReadContext, assertion: Assertion) -> Check:
    """Checks whether the code graph has, or lacks, the asserted edge."""
    source = context.document(assertion.source)
    edge = edge_id(assertion.edge, assertion.source, assertion.target)
    found = present_edge(context, edge, assertion.source)
    subject = f"{assertion.source} {'' if assertion.holds else 'has no direct '}{assertion.edge} {assertion.target}"
    check = Check(
        kind="structure", subject=subject, outcome="inconclusive", commit=commit_of(context, assertion.source)
    )
    if found and found.confidence != "certain":
        check.detail = "the edge is only possible"
    elif edge in context.hidden:
        check.detail = "the edge was retracted, which is a person's word and no check"
    elif source is None or context.document(assertion.target) is None:
        check.detail = "an end is gone"
    elif not found and (unseen := _blind_spot(context, assertion)):
        check.detail = unseen
    else:
        check.outcome = "passed" if bool(found) == assertion.holds else "failed"
    return check


def _blind_spot(context: ReadContext, assertion: Assertion) -> str | None:
    """Why a missing edge proves nothing here, or None if the graph can be trusted."""
    source, corpus = context.document(assertion.source), context.code(repo_of(assertion.source))
    file = corpus.files.get(source.path) if source else None
    if source is None or file is None or file.skip or file.error_lines or file.partition == Partition.OTHER_FILE:
        return "its file was not parsed in full"
    if repo_of(assertion.source) != repo_of(assertion.target):
        return "edges between repos are not resolved"
    if assertion.holds:
        return "some of its calls are unresolved" if assertion.edge == "CALLS" and source.unresolved else None
    if assertion.edge in ("CALLS", "TESTS") and any(each.kind != "field" for each in corpus.members(source)):
        return "what is defined inside it has calls of its own"
    if assertion.edge == "USES":
        return "uses through values of unknown type leave no edge"
    return "some of its calls are unresolved" if source.unresolved else None


def commit_of(context: ReadContext, entity_id: str) -> str:
    return context.view.steps[repo_of(entity_id)].commit
