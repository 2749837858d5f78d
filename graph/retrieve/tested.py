"""TESTS edges, which are derived from CALLS.

A test case tests what it calls outside test code. A function that is defined inside it calls on its behalf.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from graph.ids import edge_id, repo_of, symbol_id
from graph.retrieve.documents import Document
from graph.retrieve.reading import Reading
from graph.store.edges import EVERY_EDGE, Group, Hop
from graph.store.facts import Interval

TESTS = "TESTS"


class Tested:
    """The TESTS edges of one hop: `calls` asks the store, and `groups` reads its answer."""

    def __init__(self, reading: Reading, hop: Hop) -> None:
        self._reading = reading
        self._hop = hop
        documents = filter(None, map(reading.document, hop.ids))
        if hop.direction == "out":
            asked = [caller for each in documents for caller in _callers_for(reading, each)]
        else:
            asked = [each.id for each in documents if each.qualname and not each.is_test]
        self.calls = Hop(list(dict.fromkeys(asked)), ["CALLS"], hop.direction, EVERY_EDGE, hop.confidences)

    def groups(self, calls: Iterable[Group]) -> Iterator[Group]:
        reading, is_out = self._reading, self._hop.direction == "out"
        retracted = {(source, target) for kind, source, target in reading.hidden_edges if kind == TESTS}
        found: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for node, _, _, edges in calls:
            for other, confidence in edges:
                caller, callee = (node, other) if is_out else (other, node)
                case = _case_of(reading, caller)
                if case and _is_product(reading, callee) and (case, callee) not in retracted:
                    near, far = (case, callee) if is_out else (callee, case)
                    found[near][far] = min(confidence, found[near].get(far, confidence))
        for node in self._hop.ids:
            if ends := sorted(found[node].items(), key=lambda end: (end[1], end[0])):
                yield Group(node, TESTS, len(ends), ends[: self._hop.fan_out])


def tested_intervals(reading: Reading, case: str, wanted: str, *, own: Sequence[Interval]) -> list[Interval]:
    """Of the TESTS edge that has the id `wanted`, if it starts at `case`. `own` has the stored edges of `case`."""
    if (document := reading.document(case)) and document.kind != "test":
        return []
    stored = list(own)
    while inner := {each.target for each in own if each.type == "DEFINES" and not _is_case(reading, each.target)}:
        stored += (own := reading.store.edges.intervals(inner, reading.view.at))
    calls = [
        each
        for each in stored
        if each.type == "CALLS" and edge_id(TESTS, case, each.target) == wanted and _is_product(reading, each.target)
    ]
    merged: list[Interval] = []
    for frm, to in pairwise(sorted({position for each in calls for position in (each.frm, each.to)})):
        holding = [each for each in calls if each.frm <= frm < each.to]
        if surest := min(holding, key=lambda each: each.confidence, default=None):
            continues = merged and (merged[-1].to, merged[-1].confidence) == (frm, surest.confidence)
            merged.append(surest._replace(source=case, type=TESTS, frm=merged.pop().frm if continues else frm, to=to))
    return merged


def _callers_for(reading: Reading, case: Document) -> list[str]:
    if case.kind != "test":
        return []
    members = (each.id for each in reading.code(repo_of(case.id)).members(case))
    return [case.id, *(each for each in members if _case_of(reading, each) == case.id)]


def _case_of(reading: Reading, caller: str) -> str | None:
    """The innermost test case that is `caller` or encloses it."""
    document = reading.document(caller)
    path, qualname = (document.path, document.qualname) if document and document.is_test else ("", "")
    while qualname:
        if _is_case(reading, enclosing := symbol_id(repo_of(caller), path, qualname)):
            return enclosing
        qualname = qualname.rpartition(".")[0]
    return None


def _is_case(reading: Reading, entity_id: str) -> bool:
    document = reading.document(entity_id)
    return document is not None and document.kind == "test"


def _is_product(reading: Reading, callee: str) -> bool:
    document = reading.document(callee)
    return not (document and document.is_test)
