"""The classes above and below a symbol's class, and who may call a method through one that it overrides."""

import posixpath
from collections.abc import Iterator
from functools import lru_cache

from graph.breadth_first import Frontier, breadth_first
from graph.model.ids import repo_of, symbol_id
from graph.model.reads import Direction, PossibleCaller
from graph.query.context import ReadContext
from graph.query.impact.dependence import dependants, dependence
from graph.query.references import VisibleReferences
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.store.walks import Route

_MOST_CALLERS = 1000


def last_name(document: Document) -> str:
    return document.qualname.rpartition(".")[2]


def label(document: Document) -> str:
    return document.qualname or document.path or document.name


def has_namesake(corpus: Corpus, code: Document) -> bool:
    return any(each.id != code.id for each in corpus.symbols_by_name.get(last_name(code).lower(), ()))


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


class Hierarchy:
    """The classes and methods above or below others: at any distance, nearest first."""

    def __init__(self, context: ReadContext) -> None:
        self._context = context
        self.references = VisibleReferences(context)

    def bases(self, owner: Document) -> list[Document]:
        return self._along(owner, "out", "EXTENDS")

    def subclasses(self, owner: Document) -> list[Document]:
        return self._along(owner, "in", "EXTENDS")

    def overridden(self, method: Document) -> list[Document]:
        return self._along(method, "out", "OVERRIDES")

    def _along(self, symbol: Document, direction: Direction, edge_type: str) -> list[Document]:
        def onward(frontier: Frontier[str]) -> Iterator[str]:
            return (end for node in frontier.nodes for _, end in self.references.ends(node, direction, edge_type))

        return [each for _, node in breadth_first([symbol.id], onward) if (each := self._context.document(node))]


def possible_callers(context: ReadContext, method: Document) -> list[PossibleCaller]:
    """Product code first, then through the nearest base, along certain edges, and from the nearest folder."""
    adjacency = dependence(context, Route(fan_out=_MOST_CALLERS))
    bases = Hierarchy(context).overridden(method)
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
