"""The edges of nodes as a read shows them: stored edges, derived edges, and edges to a node's former ids."""

from collections.abc import Iterator, Mapping, Sequence

from graph.model.ids import edge_id
from graph.model.reads import Direction, Link, LinkGroup
from graph.query.context import ReadContext
from graph.query.contracts.crossings import Crossing, crossings, visible
from graph.query.sections import absent_sections
from graph.query.tested import TESTS, calling_nodes, tested_group
from graph.query.tickets import closed_ways
from graph.store.edges import Group
from graph.store.entities import edge_types
from graph.store.walks import Route

# These keep pointing at the id that their target had when the commit was made.
HISTORY_EDGES = ("FIXED_AT", "TOUCHED")


class Links:
    """Each node's edges by direction and type, in the order given: at most `fan_out` of each, and how many in all."""

    def __init__(
        self,
        context: ReadContext,
        *,
        types: Mapping[Direction, Sequence[str]],
        budgets: Route,
        certain: bool = False,
        across: bool = False,
    ) -> None:
        self._context = context
        self._types = types
        self._fan_out = budgets.fan_out
        self._confidences = ["certain"] if certain else ["certain", "possible"]
        self._crossings = crossings(context) if across else None
        outward, inward = types.get("out", ()), types.get("in", ())
        self._history = [each for each in inward if each in HISTORY_EDGES]
        with_tests = TESTS in outward or TESTS in inward
        route = budgets._replace(
            outward=_stored_types(outward),
            inward=_stored_types(inward),
            confidences=self._confidences,
            uncut=[*self._history, *(["CALLS"] if with_tests else [])],
            with_tests=with_tests,
        )
        self._adjacency = context.adjacency(route)

    def has(self, node: str) -> bool:
        """Whether the node's edges are already loaded."""
        return all(each in self._adjacency for each in self._needed([node]))

    def of(self, nodes: Sequence[str], *, hops: int = 1, probe: bool = False) -> Iterator[list[LinkGroup]]:
        """The edges of each node in turn. For `hops` and `probe`, see `Adjacency.load`."""
        for place, node in enumerate(nodes):
            if not self.has(node):
                self._adjacency.load(self._needed(nodes[place:]), hops=hops, probe=probe)
            yield [group for direction in self._types for group in self._groups(node, direction)]

    def _needed(self, nodes: Sequence[str]) -> list[str]:
        """The ids whose stored edges must be loaded for these nodes.

        Also hides the edges of fixes that no longer stand.
        """
        ids = [*nodes, *(each for node in nodes for each in self._former_ids(node))]
        self._adjacency.hide(closed_ways(self._context, ids))
        if TESTS in self._types.get("out", ()):
            ids += [each for node in nodes for each in calling_nodes(self._context, node, "out")]
        return ids

    def _former_ids(self, node: str) -> list[str]:
        """The node's earlier ids, at which edges from commits and incidents may end."""
        if not self._history or not (corpus := self._context.corpus_of(node)):
            return []
        former = corpus.history.former_ids(node)
        if "TOUCHED" in self._history or node in corpus.history.fixes:
            return former
        # Nothing was fixed under them, unless a ticket says so.
        return list(filter(self._context.knowledge.has, former))

    def _groups(self, node: str, direction: Direction) -> list[LinkGroup]:
        context, fan_out, types = self._context, self._fan_out, self._types[direction]
        apart = (*HISTORY_EDGES, "CAUSED_AT") if direction == "in" else ()
        stored = [each for each in self._adjacency.groups(node, direction) if each.type in types]
        if TESTS in types:
            calls = (
                self._adjacency.group(each, direction, "CALLS") for each in calling_nodes(context, node, direction)
            )
            stored.append(tested_group(context, node, direction, calls))
        groups = [_shown(context, each, direction, fan_out) for each in stored if each.total and each.type not in apart]
        if direction == "in":
            ids = sorted([node, *self._former_ids(node)])
            for edge_type in self._history:
                under_each = [self._adjacency.group(each, "in", edge_type) for each in ids]
                groups += _past_group(context, node, under_each, fan_out)
            groups += _caused_group(context, node, fan_out, self._confidences) if "CAUSED_AT" in types else []
        groups = [each for each in groups if each.total]
        if self._crossings:
            edges = (self._crossings.into if direction == "in" else self._crossings.out_of).get(node, ())
            wanted = (each for each in edges if each.type in types and each.confidence in self._confidences)
            _add_crossings(groups, visible(context, wanted), direction, fan_out)
        return sorted(groups, key=lambda group: types.index(group.type))


def hop(
    context: ReadContext,
    ids: Sequence[str],
    *,
    types: Sequence[str],
    direction: Direction,
    fan_out: int,
    across: bool = False,
) -> dict[str, list[LinkGroup]]:
    links = Links(context, types={direction: types}, budgets=Route(fan_out=fan_out), across=across)
    return dict(zip(ids, links.of(ids), strict=True))


def walkable_types(context: ReadContext) -> list[str]:
    return list(dict.fromkeys([*edge_types(), *context.knowledge.ontology().verbs]))


def _stored_types(types: Sequence[str]) -> list[str]:
    return list(dict.fromkeys("CALLS" if each == TESTS else each for each in types))


def _add_crossings(groups: list[LinkGroup], edges: list[Crossing], direction: Direction, fan_out: int) -> None:
    """Adds edges between services or repos. They go first, so that a package's own callers do not crowd them out."""
    for edge_type in dict.fromkeys(each.type for each in edges):
        if not (group := next((each for each in groups if each.type == edge_type), None)):
            groups.append(group := LinkGroup(type=edge_type, direction=direction, total=0, edges=[]))
        links = [Link(id=edge_id(*each[:3]), **each._asdict()) for each in edges if each.type == edge_type]
        ids = {each.id for each in links}
        own = [each for each in group.edges if each.id not in ids]
        group.total += len(links) + len(own) - len(group.edges)
        group.edges = sorted([*links, *own], key=lambda each: each.confidence)[:fan_out]


def _shown(context: ReadContext, group: Group, direction: Direction, fan_out: int) -> LinkGroup:
    node, edge_type, total, edges = group._replace(edges=group.edges[:fan_out])
    ends = (((node, other) if direction == "out" else (other, node), confidence) for other, confidence in edges)
    links = {link.id: link for link in (_link(context, edge_type, *pair, confidence) for pair, confidence in ends)}
    if edge_type == "MENTIONS":
        links = _in_documents_then(context, links, direction)
    total -= len(edges) - len(links)
    return LinkGroup(type=edge_type, direction=direction, total=total, edges=list(links.values()))


def _in_documents_then(context: ReadContext, links: dict[str, Link], direction: Direction) -> dict[str, Link]:
    """Drops the links to sections that do not exist at the read's commit."""
    absent = absent_sections(context, [each.far_end(direction) for each in links.values()])
    return {key: each for key, each in links.items() if each.far_end(direction) not in absent}


def _past_group(context: ReadContext, node: str, stored: Sequence[Group], fan_out: int) -> Iterator[LinkGroup]:
    """The commits or incidents of a node, newest first. `stored` has them under each id that it has had."""
    ends: dict[int, tuple[str, str]] = {}
    for then, _, _, edges in stored:
        for source in (source for source, confidence in edges if confidence == "certain"):
            corpus, past = context.corpus_of(source), context.document(source)
            if corpus and past and corpus.history.follow(then, past.past.sha) == node:
                ends[-corpus.history.order[past.past.sha]] = (source, then)
    if ends and context.corpus_of(node):
        links = [_link(context, stored[0].type, *ends[order], "certain") for order in sorted(ends)[:fan_out]]
        yield LinkGroup(type=stored[0].type, direction="in", total=len(ends), edges=links)


def _caused_group(context: ReadContext, node: str, fan_out: int, confidences: list[str]) -> Iterator[LinkGroup]:
    """The incidents that were caused at a node, whatever it was called then, newest first."""
    corpus = context.corpus_of(node)
    links = [
        _link(context, "CAUSED_AT", incident.id, origin.written_at, origin.confidence)
        for incident, origin in (corpus.history.caused.get(node, []) if corpus else [])
        if origin.confidence in confidences
    ]
    if links:
        yield LinkGroup(type="CAUSED_AT", direction="in", total=len(links), edges=links[:fan_out])


def _link(context: ReadContext, edge_type: str, source: str, target: str, confidence: str) -> Link:
    shown = target
    if (
        edge_type in (*HISTORY_EDGES, "CHECKED_BY")
        and (corpus := context.corpus_of(source))
        and source in corpus.documents
    ):
        shown = corpus.history.follow(target, corpus.documents[source].past.sha)
    elif edge_type == "CAUSED_AT" and (corpus := context.corpus_of(source)) and source in corpus.documents:
        shown = corpus.history.causes_of(corpus.documents[source]).get(target, target)
    return Link(
        id=edge_id(edge_type, source, target), type=edge_type, source=source, target=shown, confidence=confidence
    )
