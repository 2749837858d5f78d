"""What star imports give a name: `from a import *`, `export * from "a"` and `use a::*`.

The name is looked for in each imported module, and behind those that say nothing about it. Near the importer, that is
a plain walk. A barrel of a thousand modules would be walked for each name of each importer, so further out the star
imports are mapped once, and the search runs backwards from the few modules that have the name.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ingest.code import chains
from ingest.code.chains import Chain
from ingest.code.resolve.values import ANYTHING, INHERITED, Kind, Value, Values

if TYPE_CHECKING:
    from ingest.code.resolve.modules import Modules

# The imports that are followed one by one, before a shared map of those behind them takes over.
MOST_WALKED = 16
_MOST_ALIASES = 4


class _StarMap(NamedTuple):
    """All that one module reaches by star imports, whatever the name."""

    modules: frozenset[str]
    importers: Mapping[str, Sequence[str]]  # of each module, the nearest first
    listing: Mapping[str, Sequence[str]]  # by name, the modules that may export it without binding it
    open: Sequence[str]  # those that take over another package's names
    unmapped: Mapping[str, Sequence[Chain]]  # stars whose own target may be found through stars


class Stars:
    def __init__(self, modules: "Modules") -> None:
        self._modules = modules
        self._facts = modules.facts
        self._evaluation = modules.evaluation

    def find(self, path: str, name: str) -> tuple[Values, Values]:
        """The values that star imports give the name, and what to assume if they give none."""
        found: set[Value] = set()
        is_open, budget = False, MOST_WALKED
        # Each importer comes with its stars, and with whether a map has left them out.
        seen, pending = {path}, deque([(path, self._of(path), False)])
        while pending:
            importer, stars, is_unmapped = pending.popleft()
            if len(stars) > max(budget, 0) and not is_unmapped:
                search = _Search(self._modules, self._facts.ask(self._map, importer), importer, name, seen)
                found.update(value for each in search.exporters() for value in self._export(each, name))
                is_open = is_open or (not found and search.is_open())
                pending += ((each, unmapped, True) for each, unmapped in search.unmapped())
                continue
            budget -= len(stars)
            for module in (each for chain in stars for each in self._evaluation.evaluate(importer, chain)):
                is_open = is_open or module.kind == Kind.EXTERNAL
                if module.kind == Kind.MODULE and module.path not in seen:
                    seen.add(module.path)
                    if (values := self._modules.own_export(module.path, name)) is None:
                        pending.append((module.path, self._of(module.path), False))
                    found.update(values or ())
        return frozenset(found), INHERITED if is_open else ANYTHING

    def _of(self, path: str) -> Sequence[Chain]:
        return self._facts.binding(path, chains.STARS) or ()

    def _export(self, path: str, name: str) -> Iterable[Value]:
        return self._modules.own_export(path, name) or ()

    def _map(self, root: str) -> _StarMap:
        importers: dict[str, list[str]] = {root: []}
        listing, unmapped, opened = defaultdict(list), defaultdict(list), []
        for importer in (order := [root]):
            for name in self._modules.listed_exports(importer):
                listing[name].append(importer)
            for chain in self._of(importer):
                if not self._is_plain(importer, chain, _MOST_ALIASES):
                    unmapped[importer].append(chain)
                    continue
                for module in self._evaluation.evaluate(importer, chain):
                    if module.kind == Kind.EXTERNAL:
                        opened.append(importer)
                    elif module.kind == Kind.MODULE:
                        order += [] if module.path in importers else [module.path]
                        importers.setdefault(module.path, []).append(importer)
        return _StarMap(frozenset(importers), importers, listing, opened, unmapped)

    def _is_plain(self, path: str, chain: Chain, aliases: int) -> bool:
        """Whether it can be evaluated without asking any star, which might lead back to the map being made."""
        head, *steps = chain.split(chains.SEPARATOR)
        if head[:1] not in (chains.MODULE, chains.DEFINITION) and not (
            head[:1] == chains.VARIABLE and self._binds_plainly(path, head[1:], aliases)
        ):
            return False
        for length, step in enumerate(steps):
            key = self._modules.export_key(step[1:])
            for holder in self._evaluation.evaluate(path, chains.then(head, *steps[:length])):
                is_module = holder.kind == Kind.MODULE and step[:1] == chains.MEMBER
                if holder.kind != Kind.EXTERNAL and not (is_module and self._binds_plainly(holder.path, key, aliases)):
                    return False
        return True

    def _binds_plainly(self, path: str, key: str, aliases: int) -> bool:
        bound = self._facts.binding(path, key) if aliases else None
        return bound is not None and all(self._is_plain(path, each, aliases - 1) for each in bound)


class _Search:
    """Finds the modules of a map that export a name to its root. Those in `seen` are left to the plain walk."""

    def __init__(self, modules: "Modules", stars: _StarMap, root: str, name: str, seen: set[str]) -> None:
        self._modules = modules
        self._map = stars
        self._root = root
        self._name = name
        self._seen = seen
        self._closed: set[str] = set()

    def exporters(self) -> list[str]:
        binders = self._modules.facts.binders(self._map.modules, self._modules.export_key(self._name))
        candidates = sorted(binders.union(self._map.listing.get(self._name, ())) - self._seen)
        return [each for each in candidates if self._any_passes(self._map.importers[each])]

    def is_open(self) -> bool:
        return self._any_passes(self._map.open)

    def unmapped(self) -> Iterator[tuple[str, Sequence[Chain]]]:
        return (each for each in self._map.unmapped.items() if self._any_passes([each[0]]))

    def _any_passes(self, modules: Iterable[str]) -> bool:
        """Whether the name reaches one of these, and goes on to its stars."""
        visited: set[str] = set()
        stack = [iter(modules)]
        while stack:
            if (module := next(stack[-1], None)) == self._root:
                return True
            if module is None:
                stack.pop()
            elif module not in visited and module not in self._closed and module not in self._seen:
                visited.add(module)
                if not self._modules.answers(module, self._name):
                    stack.append(iter(self._map.importers[module]))
        self._closed |= visited
        return False
