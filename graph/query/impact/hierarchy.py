"""The classes above and below a symbol's class, and who may call a method through one that it overrides."""

import posixpath
from collections.abc import Iterable, Iterator
from functools import lru_cache

from graph.breadth_first import Frontier, breadth_first
from graph.model.ids import repo_of, symbol_id
from graph.model.reads import Direction, PossibleCaller
from graph.query.context import ReadContext
from graph.query.impact.dependence import dependants, dependence
from graph.snapshot.documents import Document
from graph.store.walks import Adjacency, Route

# How many levels of a class hierarchy one query loads.
_GENERATIONS = 4

_MOST_CALLERS = 1000


def last_name(document: Document) -> str:
    return document.qualname.rpartition(".")[2]


def label(document: Document) -> str:
    return document.qualname or document.path or document.name


def holders(context: ReadContext, document: Document) -> Iterator[Document]:
    """The symbols that enclose a symbol, innermost first, and then its file."""
    qualname, repo = document.qualname, repo_of(document.id)
    while qualname:
        qualname = qualname.rpartition(".")[0]
        if holder := context.code(repo).documents.get(symbol_id(repo, document.path, qualname)):
            yield holder


def class_of(context: ReadContext, member: Document) -> Document | None:
    holder = next(holders(context, member), None)
    return holder if holder and holder.kind == "class" else None


def is_constructor(document: Document) -> bool:
    *holder, name = document.qualname.split(".")
    own = {".rb": "initialize", ".php": "__construct"}.get(posixpath.splitext(document.path)[1])
    return bool(holder) and name in ("__init__", "__new__", "__post_init__", "constructor", holder[-1], own)


def owner_of(context: ReadContext, member: Document) -> Document | None:
    """Its class, which C++ may declare in another file."""
    holder = member.qualname.rpartition(".")[0]
    if (own := class_of(context, member)) or not member.path.endswith((".cc", ".cpp", ".cxx")):
        return own
    namesakes = context.code(repo_of(member.id)).symbols_by_name.get(holder.rpartition(".")[2].lower(), [])
    classes = (each for each in namesakes if each.kind == "class" and each.qualname == holder)
    return max(classes, key=lambda each: shared_parts(each.path, member.path), default=None)


def member_of(context: ReadContext, owner: Document, name: str) -> Document | None:
    return context.document(symbol_id(repo_of(owner.id), owner.path, f"{owner.qualname}.{name}"))


def members_of(context: ReadContext, document: Document) -> list[Document]:
    return context.code(repo_of(document.id)).members(document)


@lru_cache(maxsize=4096)
def shared_parts(path: str, other: str) -> int:
    own, others = path.split("/"), other.split("/")
    return next((at for at, pair in enumerate(zip(own, others, strict=False)) if pair[0] != pair[1]), len(own))


class _Hierarchy:
    def __init__(self, context: ReadContext, adjacency: Adjacency, edge_type: str, direction: Direction) -> None:
        self._context = context
        self._adjacency = adjacency
        self._edge_type = edge_type
        self._direction = direction

    def load(self, symbols: Iterable[Document]) -> None:
        """Loads the hierarchy of many symbols at once, which saves `of` a query for each."""
        for _ in breadth_first([each.id for each in symbols], self._onward):
            pass

    def of(self, symbol: Document) -> list[Document]:
        """All symbols above or below this one, nearest first."""
        found = (self._context.document(node) for _, node in breadth_first([symbol.id], self._onward))
        return list(filter(None, found))

    def _onward(self, frontier: Frontier[str]) -> Iterator[str]:
        self._adjacency.load(frontier.nodes, hops=_GENERATIONS if self._edge_type == "EXTENDS" else 1)
        groups = (self._adjacency.group(node, self._direction, self._edge_type) for node in frontier.nodes)
        return (end for group in groups for end, _ in group.edges)


class ClassHierarchy(_Hierarchy):
    """The bases of classes (`out`) or their subclasses (`in`), at any distance."""

    def __init__(self, context: ReadContext, direction: Direction) -> None:
        route = Route(outward=["EXTENDS"]) if direction == "out" else Route(inward=["EXTENDS"])
        super().__init__(context, Adjacency(context.store.database, context.sight, route), "EXTENDS", direction)


class Overridden(_Hierarchy):
    """The methods that a method overrides, at any distance. `adjacency` comes from `dependence`."""

    def __init__(self, context: ReadContext, adjacency: Adjacency) -> None:
        super().__init__(context, adjacency, "OVERRIDES", "out")


def possible_callers(context: ReadContext, method: Document) -> list[PossibleCaller]:
    """Product code first, then through the nearest base, along certain edges, and from the nearest folder."""
    adjacency = dependence(context, Route(fan_out=_MOST_CALLERS))
    bases = Overridden(context, adjacency).of(method)
    found = dependants(context, adjacency, [each.id for each in bases]).edges
    ranked = sorted(
        (caller.is_test, distance, link.confidence, -shared_parts(caller.path, method.path), caller.id, label(base))
        for distance, base in enumerate(bases)
        for link in found[base.id]
        # Another override that calls its base reaches that base, and never this one.
        if link.type == "CALLS" and (caller := context.document(link.source)) and last_name(caller) != last_name(base)
    )
    nearest = {caller: base for *_, caller, base in reversed(ranked)}
    callers = dict.fromkeys(each[-2] for each in ranked)
    return [PossibleCaller(id=each, reason=f"calls {nearest[each]}, which this overrides") for each in callers]
