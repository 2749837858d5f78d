"""The edges between services and between repos, for one read.

They are not stored: each side belongs to its own repo's Step, so they are joined for the Steps that a read sees. That
keeps them true at any time, for any order of indexing, and within what the reader may see.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from graph.model.ids import file_id
from graph.model.records import Observation
from graph.query.context import ReadContext
from graph.query.contracts.imports import Import, imports_between
from graph.query.contracts.services import AllPorts
from graph.query.contracts.sites import Connection
from graph.query.contracts.system import System

# From a caller to the code that sets the path of its route. Only a direct change to that code affects the caller.
ROUTED_BY = "ROUTED_BY"


class Crossing(NamedTuple):
    type: str
    source: str
    target: str
    confidence: str
    by: str  # the operation, or the package and its range
    observed: bool = False


@dataclass
class Crossings:
    system: System
    imports: list[Import]
    out_of: dict[str, list[Crossing]]
    into: dict[str, list[Crossing]]
    # Unlike `into`, it passes over the contract, from the code that serves it straight to the code that calls it.
    dependants: dict[str, list[Crossing]]


def system_of(context: ReadContext) -> System:
    seen, ports = _observations(context), _ports(context)
    stored = (context.sources.corpora.ports_hash(context.view.steps[repo]) for repo in ports if ports[repo])
    changed = [context.overlay.key] if context.overlay and context.overlay.changed_json("ports") else []
    # Those of overlays have a name of their own, so that they do not push out the ones that everybody uses.
    return context.sources.corpora.derived(
        ("system", context.view.caller.repos, bool(changed)),
        lambda: System(ports, (each.traffic for each in seen)),
        given=frozenset([*stored, *changed, *(each.id for each in seen)]),
    )


def crossings(context: ReadContext) -> Crossings:
    given = frozenset([*map(context.tree_key, context.view.steps), *(each.id for each in _observations(context))])
    return context.sources.corpora.derived(
        ("crossings", context.view.caller.repos, bool(context.overlay)), lambda: _joined(context), given=given
    )


def visible(context: ReadContext, found: Iterable[Crossing]) -> list[Crossing]:
    """The edges that do not start or end at retracted code."""
    return [each for each in found if context.document(each.source) and context.document(each.target)]


def _observations(context: ReadContext) -> list[Observation]:
    return [each for each in context.knowledge.live(Observation) if each.shows_at(context.view.as_at)]


def _ports(context: ReadContext) -> AllPorts:
    return {repo: context.ports(repo) for repo in sorted(context.view.steps)}


def _joined(context: ReadContext) -> Crossings:
    system, imports = system_of(context), list(imports_between(context, _ports(context)))
    imported = [Crossing(*each[:3], each.dependency.confidence, each.dependency.title) for each in imports]
    edges = [*imported, *(edge for each in system.joined.connections for edge in _edges(each))]
    shortcuts = [edge for each in system.joined.connections for edge in _shortcuts(each)]
    return Crossings(system, imports, _grouped(edges, 1), _grouped(edges, 2), _grouped([*edges, *shortcuts], 2))


def _edge(connection: Connection, source: str, target: str, *, is_sure: bool = True) -> Crossing:
    confidence = connection.confidence if is_sure else "possible"
    return Crossing("CONSUMES", source, target, confidence, connection.operation, connection.is_observed)


def _edges(connection: Connection) -> Iterator[Crossing]:
    yield _edge(connection, connection.consumer.symbol, connection.provider.contract)
    is_declared = connection.provider.end.kind in ("grpc", "table")
    yield from (_edge(connection, each.consumer.id, each.provider.id, is_sure=is_declared) for each in connection.pairs)


def _shortcuts(connection: Connection) -> Iterator[Crossing]:
    caller, provider = connection.consumer.symbol, connection.provider
    # Code that sets up many routes with handlers in place may change any one of them.
    is_own = provider.end.handler is not None or provider.end.kind != "http"
    yield _edge(
        connection, caller, provider.symbol, is_sure=is_own and provider.symbol != file_id(provider.repo, provider.path)
    )
    yield from (_edge(connection, caller, each) for each in connection.declarations)
    yield from (
        _edge(connection, caller, each, is_sure=False)._replace(type=ROUTED_BY) for each in connection.set_up_by
    )


def _grouped(edges: Iterable[Crossing], place: int) -> dict[str, list[Crossing]]:
    """Edges by their source (`place` 1) or target (2). Of duplicates, the most certain is kept."""
    groups: defaultdict[str, dict[tuple[str, ...], Crossing]] = defaultdict(dict)
    for edge in sorted(edges, key=lambda each: (each.confidence, not each.observed, each)):
        groups[str(edge[place])].setdefault(edge[:3], edge)
    return {node: list(found.values()) for node, found in groups.items()}
