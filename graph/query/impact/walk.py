"""What depends on changed code, hop by hop: first along certain edges alone, and then along any."""

import re
from collections.abc import Hashable, Iterator, Sequence, Set
from functools import partial
from typing import NamedTuple

from graph.breadth_first import Frontier, breadth_first
from graph.model.reads import StopReason
from graph.query.context import ReadContext
from graph.query.contracts.crossings import ROUTED_BY
from graph.query.impact.dependence import Inbound, dependants, dependence
from graph.query.impact.hierarchy import Hierarchy, holders, is_constructor, label, last_name, owner_of, shared_parts
from graph.snapshot.documents import Document
from graph.store.walks import OutOfTime, Route

_VERBS = {
    "CALLS": "calls",
    "EXTENDS": "extends",
    "USES": "uses",
    "IMPORTS": "imports",
    "CONSUMES": "consumes",
    ROUTED_BY: "consumes",
}
_SPECIAL = re.compile(r"~|operator\b|this\[")  # destructors, operators and indexers
# Long enough for a cold server to plan its first queries.
_SECONDS = 15.0


class Arrival(NamedTuple):
    document: Document
    origin: Document  # the changed code that it leads to
    through: Document
    hops: int = 0
    doubts: int = 0  # the edges on the way that are only possible
    reason: str = ""
    is_across: bool = False  # whether its last step led from one service or repo to another

    @classmethod
    def at_start(cls, document: Document, *, is_certain: bool = True) -> "Arrival":
        return cls(document, document, document, doubts=0 if is_certain else 1)


class _Target(NamedTuple):
    """Code with an edge of these types to `document` depends on the arrival that this was made for."""

    document: Document
    types: tuple[str, ...]
    doubts: int = 0
    why: str = ""


class ImpactWalk:
    def __init__(self, context: ReadContext, starts: Sequence[Arrival], *, hops: int, max_nodes: int) -> None:
        self._context = context
        self._hops = hops
        budgets = Route(fan_out=max_nodes, max_nodes=len(starts) + max_nodes, seconds=_SECONDS)
        self._adjacency = dependence(context, budgets)
        self._hierarchy = Hierarchy(context)
        self._links: dict[str, list[Inbound]] = {}
        self._found = {each.document.id: each for each in starts}
        self._room = max_nodes
        self.stopped_by: StopReason | None = None
        try:
            self._adjacency.load(self._found, hops=hops + 1)
            # Certain edges go first, so that nearby guesses do not use up the budget for certain code farther off.
            self._walk([each for each in starts if not each.doubts], is_certain=True)
            self._walk(starts, is_certain=False)
        except OutOfTime:
            self._stop("time")
        # With the starts; the surest first, and then the nearest.
        self.arrivals = sorted(self._found.values(), key=_order)

    def is_unused(self, document: Document) -> bool:
        """Whether it is known that no code refers to it, apart from methods that override it."""
        links = self._links.get(document.id)
        return links is not None and all(each.source.endswith(f".{last_name(document)}") for each in links)

    def _walk(self, starts: Sequence[Arrival], *, is_certain: bool) -> None:
        onward = partial(self._onward, is_certain=is_certain)
        for depth, arrival in breadth_first(starts, onward, key=lambda each: each.document.id):
            if arrival.document.id not in self._found:
                if depth > self._hops or not self._room:
                    self._stop("hops" if depth > self._hops else "max_nodes")
                    return
                self._found[arrival.document.id] = arrival
                self._room -= 1

    def _stop(self, reason: StopReason) -> None:
        """Records why the walk stopped.

        Any other limit outranks "hops", since it lost results within the hops asked for.
        """
        if self.stopped_by in (None, "hops"):
            self.stopped_by = reason

    def _onward(self, frontier: Frontier[Arrival], *, is_certain: bool) -> list[Arrival]:
        # The hop past the last only tells whether there is more.
        if not (hops := self._hops + 1 - frontier.depth):
            return []
        self._adjacency.load((each.document.id for each in frontier.nodes), hops=hops)
        targets = [(each, target) for each in frontier.nodes for target in self._targets(each, is_certain=is_certain)]
        self._load({target.document.id for _, target in targets}, hops)
        arrivals = (self._through(target, behind, frontier.seen, is_certain=is_certain) for behind, target in targets)
        return sorted((each for some in arrivals for each in some), key=_order)

    def _targets(self, arrival: Arrival, *, is_certain: bool) -> Iterator[_Target]:
        document, name = arrival.document, last_name(arrival.document)
        yield from [] if arrival.hops else [_Target(document, (ROUTED_BY,), why=", whose path is set there")]
        if document.kind == "file":
            # A module whose top level only calls the change does not pass it on to all who import it.
            yield _Target(document, ("CONSUMES",) if arrival.hops else ("CONSUMES", "IMPORTS"))
            return
        yield _Target(document, ("CALLS", "EXTENDS", "USES", "CONSUMES"))
        if _may_override(document) and not is_certain:
            why = f", which {label(document)} overrides"
            bases = self._hierarchy.overridden(document)
            yield from (_Target(each, ("CALLS", "USES", "CONSUMES"), 1, why) for each in bases)
        elif needs_no_call(document) and (owner := owner_of(self._context, document)):
            yield from [_Target(owner, ("CALLS",))] if is_constructor(document) else []
            yield from (
                [] if is_certain else [_Target(owner, ("CALLS", "EXTENDS"), 1, f", whose {name} needs no call by name")]
            )

    def _load(self, ids: set[str], hops: int) -> None:
        found = dependants(self._context, self._adjacency, ids - self._links.keys(), hops=hops)
        self._links |= found.edges
        if found.is_cut:
            self._stop("max_nodes")

    def _through(self, target: _Target, behind: Arrival, seen: Set[Hashable], *, is_certain: bool) -> Iterator[Arrival]:
        for link in self._links[target.document.id]:
            doubts = behind.doubts + target.doubts + (link.confidence != "certain")
            if link.type not in target.types or (is_certain and doubts):
                continue
            if not (source := self._context.document(link.source)):
                continue
            # Another override that calls its base reaches that base, and never this one.
            is_namesake = target.document.kind != "class" and last_name(source) == last_name(target.document)
            if target.doubts and is_namesake and not link.by:
                continue
            # As in `save.alters_data = True`: the users of a class do not depend on each method that its body names.
            if link.type == "USES" and source.kind == "class" and behind.document.id.startswith(f"{source.id}."):
                continue
            if source.is_test:
                source = next((each for each in holders(self._context, source) if each.kind == "test"), source)
            if source.id in seen:
                continue
            verb = _VERBS[link.type] if link.confidence == "certain" else f"may {_VERBS[link.type][:-1]}"
            what = (
                link.by
                if link.type in ("CONSUMES", ROUTED_BY)
                else label(target.document) + (f" of {link.by}" if link.by else "")
            )
            reason = f"{verb} {what}{target.why}"
            yield Arrival(source, behind.origin, behind.document, behind.hops + 1, doubts, reason, bool(link.by))


def needs_no_call(document: Document) -> bool:
    name = last_name(document)
    is_special = (name.startswith("__") and name.endswith("__")) or _SPECIAL.match(name) is not None
    return document.kind != "test" and (is_constructor(document) or is_special)


def _may_override(document: Document) -> bool:
    return document.kind == "function" and "." in document.qualname and not needs_no_call(document)


def _order(arrival: Arrival) -> tuple[int, int, int, str]:
    """Certain and near arrivals first, and then those in the nearer folder."""
    shared = shared_parts(arrival.document.path, arrival.through.path)
    return arrival.doubts, arrival.hops, -shared, arrival.document.id
