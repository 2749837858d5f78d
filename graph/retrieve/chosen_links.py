"""`resolve --links`: who calls this, what it calls, or what tests it, and nothing else."""

from graph.retrieve.documents import Document
from graph.retrieve.hops import far_end, hop
from graph.retrieve.impact.dispatch import possible_callers
from graph.retrieve.impact.unseen import hidden_callers
from graph.retrieve.reading import Reading
from graph.wire.options import LinkChoice
from graph.wire.reads import Direction, LinkGroup, Resolved

_REACHING = ("CALLS", "USES", "CONSUMES", "IMPORTS")
_EDGES: dict[LinkChoice, tuple[tuple[str, ...], Direction]] = {
    "callers": (_REACHING, "in"),
    "callees": (_REACHING, "out"),
    "tests": (("TESTS",), "in"),
}
_MOST_EDGES = 1000


def only_links(
    reading: Reading, document: Document, choice: LinkChoice, *, limit: int, moved_from: str | None
) -> Resolved:
    types, direction = _EDGES[choice]
    groups = hop(reading, [document.id], types=types, direction=direction, fan_out=_MOST_EDGES, across=True)[
        document.id
    ]
    answer = Resolved(
        id=document.id,
        kind=document.kind,
        name=document.name,
        path=document.path or None,
        moved_from=moved_from,
        links=[_best(reading, each, limit) for each in groups],
    )
    if choice == "callers" and document.kind == "function":
        callers = possible_callers(reading, document)
        answer.possible_callers, answer.possible_caller_count = callers[:limit], len(callers)
        known = {document.id, *(each.id for each in callers), *(link.source for each in groups for link in each.edges)}
        reading.notes += hidden_callers(reading, [document], known=known)
    elif choice == "callees" and document.unresolved:
        reading.notes.append(f"{document.unresolved:,} of its own calls are unresolved")
    if not groups and not answer.possible_callers:
        reading.notes.append(f"no {choice} are known")
    return reading.complete(answer)


def _best(reading: Reading, group: LinkGroup, limit: int) -> LinkGroup:
    """Product code before tests, and otherwise in the order of the hop."""

    def is_test(end: str) -> bool:
        return bool((document := reading.document(end)) and document.is_test)

    edges = sorted(group.edges, key=lambda each: is_test(far_end(each, group.direction)))
    return group.model_copy(update={"edges": edges[:limit]})
