"""A breadth-first walk under limits on hops, fan-out, nodes and time."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from graph.breadth_first import Frontier, breadth_first
from graph.errors import BadInput
from graph.model.documents import Section
from graph.model.reads import Direction, Link, Reached, StopReason, TraverseRequest, Walk
from graph.query.context import ReadContext
from graph.query.hops import Links, walkable_types
from graph.query.impact.hidden import hidden_callers
from graph.query.lookup import look_up
from graph.query.sections import id_of
from graph.query.statements import formula_of
from graph.store.walks import OutOfTime, Route

_SECONDS = 5.0


def traverse(context: ReadContext, request: TraverseRequest) -> Walk:
    start, moved_from = look_up(context, id_of(context, request.id))
    known = walkable_types(context)
    types = _types(request.via, known) or [each for each in known if each != "TOUCHED" or start.kind == "commit"]
    if moved_from:
        context.notes.append(f"{moved_from} moved to {start.id}")
    # Whoever asks where an old id went wants to see it go there.
    origin = moved_from if moved_from and types == ["MOVED_TO"] else start.id
    walker = _Walker(context, request, types, origin)
    stopped_by = walker.walk()
    _note_blind_spots(context, request, types, list(walker.depths))
    nodes = [_reached(context, node, depth) for node, depth in walker.depths.items()]
    return context.complete(Walk(nodes=nodes, edges=list(walker.edges.values()), stopped_by=stopped_by))


class _Walker:
    def __init__(self, context: ReadContext, request: TraverseRequest, types: list[str], origin: str) -> None:
        both: tuple[Direction, ...] = ("out", "in")
        self._links = Links(
            context,
            types=dict.fromkeys(both if request.direction == "both" else [request.direction], types),
            budgets=Route(fan_out=request.fan_out or request.max_nodes, max_nodes=request.max_nodes, seconds=_SECONDS),
            certain=request.certain,
            across=True,
        )
        self._request = request
        self._is_cut = False
        self.depths = {origin: 0}
        self.edges: dict[str, Link] = {}

    def walk(self) -> StopReason | None:
        try:
            for depth, node in breadth_first(self.depths, self._onward):
                if len(self.depths) >= self._request.max_nodes:
                    return "max_nodes"
                self.depths[node] = depth
            return "fan_out" if self._is_cut else "hops" if self._goes_on() else None
        except OutOfTime:
            return "time"

    def _onward(self, frontier: Frontier[str]) -> Iterator[str]:
        """Takes the types in turn, so that a thousand callers do not crowd out the one base class."""
        hops = self._request.hops - frontier.depth
        for groups in self._links.of(frontier.nodes, hops=hops, probe=True) if hops else ():
            self._is_cut |= any(group.total > len(group.edges) for group in groups)
            turns = sorted((turn, place) for place, group in enumerate(groups) for turn in range(len(group.edges)))
            for turn, place in turns:
                link = groups[place].edges[turn]
                yield link.far_end(groups[place].direction)
                # The walk went on, so it had room for the far end.
                self.edges[link.id] = link

    def _goes_on(self) -> bool:
        last = [node for node, depth in self.depths.items() if depth == self._request.hops]
        return any(
            group.total > len(group.edges)
            or any(link.far_end(group.direction) not in self.depths for link in group.edges)
            for groups in self._links.of(sorted(last, key=self._links.has, reverse=True))
            for group in groups
        )


def _types(via: Sequence[str], known: Sequence[str]) -> list[str]:
    types = list(dict.fromkeys(part.strip().upper() for each in via for part in each.split(",")))
    for each in types:
        if each not in known:
            choices = get_close_matches(each[:100], known) or known
            raise BadInput(f"there is no edge type {each[:100]!r}; try {', '.join(choices)}")
    return types


def _reached(context: ReadContext, node: str, depth: int) -> Reached:
    if document := context.document(node):
        record = document.record if document.body else None
        name = record.address if isinstance(record, Section) else document.name
        status = record.status if record else None
        return Reached(id=node, kind=document.kind, name=name, hops=depth, status=status, formula=formula_of(document))
    _, is_symbol, qualname = node.partition("::")
    name = qualname.rpartition(".")[2] if is_symbol else node.partition(":")[2].rpartition("/")[2]
    return Reached(id=node, kind="symbol" if is_symbol else "file", name=name, hops=depth, present=False)


def _note_blind_spots(
    context: ReadContext, request: TraverseRequest, types: Sequence[str], nodes: Sequence[str]
) -> None:
    documents = [document for node in nodes if (document := context.document(node))]
    if "CALLS" in types and request.direction != "in" and (count := sum(each.unresolved for each in documents)):
        context.notes.append(f"{count:,} calls made by these nodes are unresolved")
    if "CALLS" in types and request.direction == "in":
        context.notes += hidden_callers(context, documents[:1], known=set(nodes), has_callers=len(nodes) > 1)
    context.notes.extend(f"{each.id} was not read: {each.skip}" for each in documents[:1] if each.skip)
