"""One hop along the edges that a read may see, following renames."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from graph.ids import edge_id
from graph.retrieve.across.crossings import Crossing, crossings, visible
from graph.retrieve.reading import Reading
from graph.retrieve.tested import TESTS, Tested
from graph.retrieve.tickets import closed_ways
from graph.retrieve.wiki import absent_sections
from graph.store.edges import EVERY_EDGE, Group, Hop
from graph.store.entities import edge_types
from graph.wire.reads import Direction, Link, LinkGroup

# These keep pointing at the id that their target had when the commit was made.
HISTORY_EDGES = ("FIXED_AT", "TOUCHED")


def hop(
    reading: Reading,
    ids: Sequence[str],
    *,
    types: Sequence[str],
    direction: Direction,
    fan_out: int,
    certain: bool = False,
    across: bool = False,
) -> dict[str, list[LinkGroup]]:
    """Each node's edges by type, in the order of `types`: at most `fan_out` of each, and how many there are."""
    confidences = ["certain"] if certain else ["certain", "possible"]
    inbound_history = [each for each in types if each in HISTORY_EDGES and direction == "in"]
    inbound_causes = direction == "in" and "CAUSED_AT" in types
    plain = [each for each in types if each not in inbound_history and not (inbound_causes and each == "CAUSED_AT")]
    groups: dict[str, list[LinkGroup]] = {node: [] for node in ids}
    for node, group in _groups(reading, ids, plain, direction, fan_out, confidences):
        groups[node].append(group)
    for node, group in _past_groups(reading, ids, inbound_history, fan_out):
        groups[node].append(group)
    for node, group in _caused_groups(reading, ids if inbound_causes else [], fan_out, confidences):
        groups[node].append(group)
    if across:
        edges = crossings(reading).into if direction == "in" else crossings(reading).out_of
        for node in ids:
            wanted = (each for each in edges.get(node, ()) if each.type in types and each.confidence in confidences)
            _add_crossings(groups[node], visible(reading, wanted), direction, fan_out)
    return {node: sorted(found, key=lambda group: types.index(group.type)) for node, found in groups.items()}


def walkable_types(reading: Reading) -> list[str]:
    return list(dict.fromkeys([*edge_types(), *reading.knowledge.ontology().verbs]))


def far_end(link: Link, direction: Direction) -> str:
    return link.target if direction == "out" else link.source


def _add_crossings(groups: list[LinkGroup], edges: list[Crossing], direction: Direction, fan_out: int) -> None:
    """They go first: a package's own callers would otherwise crowd out those that its owner cannot see."""
    for edge_type in dict.fromkeys(each.type for each in edges):
        if not (group := next((each for each in groups if each.type == edge_type), None)):
            groups.append(group := LinkGroup(type=edge_type, direction=direction, total=0, edges=[]))
        links = [Link(id=edge_id(*each[:3]), **each._asdict()) for each in edges if each.type == edge_type]
        ids = {each.id for each in links}
        own = [each for each in group.edges if each.id not in ids]
        group.total += len(links) + len(own) - len(group.edges)
        group.edges = sorted([*links, *own], key=lambda each: each.confidence)[:fan_out]


def _groups(
    reading: Reading, ids: Sequence[str], types: list[str], direction: Direction, fan_out: int, confidences: list[str]
) -> Iterator[tuple[str, LinkGroup]]:
    for node, edge_type, total, edges in _ask(reading, ids, types, direction, fan_out, confidences):
        ends = (((node, other) if direction == "out" else (other, node), confidence) for other, confidence in edges)
        links = {link.id: link for link in (_link(reading, edge_type, *pair, confidence) for pair, confidence in ends)}
        if edge_type == "MENTIONS":
            links = _in_documents_then(reading, links, direction)
        total -= len(edges) - len(links)
        if total:
            yield node, LinkGroup(type=edge_type, direction=direction, total=total, edges=list(links.values()))


def _in_documents_then(reading: Reading, links: dict[str, Link], direction: Direction) -> dict[str, Link]:
    """Without those that lead to a section which the read's commit lacks."""
    absent = absent_sections(reading, [far_end(each, direction) for each in links.values()])
    return {key: each for key, each in links.items() if far_end(each, direction) not in absent}


def _past_groups(
    reading: Reading, ids: Sequence[str], types: list[str], fan_out: int
) -> Iterator[tuple[str, LinkGroup]]:
    """The commits and incidents of a node under all the ids that it has had, newest first."""
    corpora = {node: corpus for node in ids if types and (corpus := reading.corpus_of(node))}
    asked = sorted({each for node, corpus in corpora.items() for each in (node, *corpus.history.former_ids(node))})
    found: defaultdict[tuple[str, str], dict[int, tuple[str, str]]] = defaultdict(dict)
    for then, edge_type, _, edges in _ask(reading, asked, types, "in", EVERY_EDGE, ["certain"]):
        for source, _ in edges:
            if (corpus := reading.corpus_of(source)) and (past := corpus.documents.get(source)):
                order = corpus.history.order[past.past.sha]
                found[corpus.history.follow(then, past.past.sha), edge_type][-order] = (source, then)
    for (node, edge_type), ends in found.items():
        if node in corpora:
            links = [_link(reading, edge_type, *ends[order], "certain") for order in sorted(ends)[:fan_out]]
            yield node, LinkGroup(type=edge_type, direction="in", total=len(ends), edges=links)


def _caused_groups(
    reading: Reading, ids: Sequence[str], fan_out: int, confidences: list[str]
) -> Iterator[tuple[str, LinkGroup]]:
    """The incidents that were caused at a node, whatever it was called then, newest first."""
    for node in ids:
        corpus = reading.corpus_of(node)
        links = [
            _link(reading, "CAUSED_AT", incident.id, origin.written_at, origin.confidence)
            for incident, origin in (corpus.history.caused.get(node, []) if corpus else [])
            if origin.confidence in confidences
        ]
        if links:
            yield node, LinkGroup(type="CAUSED_AT", direction="in", total=len(links), edges=links[:fan_out])


def _ask(
    reading: Reading, ids: Sequence[str], types: list[str], direction: Direction, fan_out: int, confidences: list[str]
) -> list[Group]:
    sight = reading.sight._replace(hidden=[*reading.hidden, *closed_ways(reading, ids)])
    stored = Hop(ids, [each for each in types if each != TESTS], direction, fan_out, confidences)
    if TESTS not in types:
        return reading.store.edges.groups(sight, stored)[0]
    tested = Tested(reading, stored)
    groups, calls = reading.store.edges.groups(sight, stored, tested.calls)
    return [*groups, *tested.groups(calls)]


def _link(reading: Reading, edge_type: str, source: str, target: str, confidence: str) -> Link:
    shown = target
    if (
        edge_type in (*HISTORY_EDGES, "CHECKED_BY")
        and (corpus := reading.corpus_of(source))
        and source in corpus.documents
    ):
        shown = corpus.history.follow(target, corpus.documents[source].past.sha)
    elif edge_type == "CAUSED_AT" and (corpus := reading.corpus_of(source)) and source in corpus.documents:
        shown = corpus.history.causes_of(corpus.documents[source]).get(target, target)
    return Link(
        id=edge_id(edge_type, source, target), type=edge_type, source=source, target=shown, confidence=confidence
    )
