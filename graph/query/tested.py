"""TESTS edges, which are derived from CALLS.

A test case tests what it calls outside test code. A function that is defined inside it calls on its behalf.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from graph.model.ids import edge_id, repo_of, symbol_id
from graph.query.context import ReadContext
from graph.snapshot.documents import Document
from graph.store.edges import Direction, Group
from graph.store.facts import Interval

TESTS = "TESTS"


def calling_nodes(context: ReadContext, node: str, direction: Direction) -> list[str]:
    """The nodes from whose CALLS edges a node's TESTS edges follow."""
    if not (document := context.document(node)):
        return []
    if direction == "out":
        return _callers_for(context, document)
    return [node] if document.qualname and not document.is_test else []


def tested_group(context: ReadContext, node: str, direction: Direction, calls: Iterable[Group]) -> Group:
    """All TESTS edges of a node. `calls` holds the CALLS edges of the node's `calling_nodes`."""
    is_out = direction == "out"
    retracted = {(source, target) for kind, source, target in context.hidden_edges if kind == TESTS}
    found: dict[str, str] = {}
    for near, _, _, edges in calls:
        for other, confidence in edges:
            caller, callee = (near, other) if is_out else (other, near)
            case = _case_of(context, caller)
            if case and _is_product(context, callee) and (case, callee) not in retracted:
                far = callee if is_out else case
                found[far] = min(confidence, found.get(far, confidence))
    return Group(node, TESTS, len(found), sorted(found.items(), key=lambda end: (end[1], end[0])))


def tested_intervals(context: ReadContext, case: str, wanted: str, *, own: Sequence[Interval]) -> list[Interval]:
    """Of the TESTS edge that has the id `wanted`, if it starts at `case`. `own` has the stored edges of `case`."""
    if (document := context.document(case)) and document.kind != "test":
        return []
    stored = list(own)
    while inner := {each.target for each in own if each.type == "DEFINES" and not _is_case(context, each.target)}:
        stored += (own := context.store.edges.intervals(inner, context.view.at, context.overlay))
    calls = [
        each
        for each in stored
        if each.type == "CALLS" and edge_id(TESTS, case, each.target) == wanted and _is_product(context, each.target)
    ]
    merged: list[Interval] = []
    for frm, to in pairwise(sorted({position for each in calls for position in (each.frm, each.to)})):
        holding = [each for each in calls if each.frm <= frm < each.to]
        if surest := min(holding, key=lambda each: each.confidence, default=None):
            continues = merged and (merged[-1].to, merged[-1].confidence) == (frm, surest.confidence)
            merged.append(surest._replace(source=case, type=TESTS, frm=merged.pop().frm if continues else frm, to=to))
    return merged


def _callers_for(context: ReadContext, case: Document) -> list[str]:
    if case.kind != "test":
        return []
    members = (each.id for each in context.code(repo_of(case.id)).members(case))
    return [case.id, *(each for each in members if _case_of(context, each) == case.id)]


def _case_of(context: ReadContext, caller: str) -> str | None:
    """The innermost test case that is `caller` or encloses it."""
    document = context.document(caller)
    path, qualname = (document.path, document.qualname) if document and document.is_test else ("", "")
    while qualname:
        if _is_case(context, enclosing := symbol_id(repo_of(caller), path, qualname)):
            return enclosing
        qualname = qualname.rpartition(".")[0]
    return None


def _is_case(context: ReadContext, entity_id: str) -> bool:
    document = context.document(entity_id)
    return document is not None and document.kind == "test"


def _is_product(context: ReadContext, callee: str) -> bool:
    document = context.document(callee)
    return not (document and document.is_test)
