"""Links between the files of one tree, kept up to date as files change."""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from graph.collector import collector_paused
from ingest.code.contracts.ports import PortReader, contract_entries, surface_of
from ingest.code.contracts.tracing import Tracer
from ingest.code.languages import is_source
from ingest.code.model import FileParse
from ingest.code.resolve.evaluator import Evaluator
from ingest.code.resolve.facts import Entry, Facts, ReadSets, packed, unpacked
from ingest.code.resolve.linker import FileLinks, Guesses, Link, Linker, Overrides, method_entries

__all__ = ["FileLinks", "Link", "Resolver", "ResolverState"]

_SPARE_GROUPS = 1000
_NONE: Mapping[str, FileParse] = {}


class ResolverState(NamedTuple):
    """What a resolver knows besides the parses. It holds names and checksums, and no other text of a file."""

    reads: dict[str, bytes]
    groups: dict[bytes, int]
    entries: list[tuple[tuple[str, ...], set[tuple[str, str]]]]


class Resolver:
    """Any sequence of updates gives the links of one update with the final tree. Not for use by two threads at once."""

    def __init__(
        self, state: ResolverState | None = None, load: Callable[[str], FileParse] = _NONE.__getitem__
    ) -> None:
        """With a `state`, it goes on from there, and calls `load` for those parses of that tree which it needs."""
        self._facts = Facts(load)
        self._evaluator = Evaluator(self._facts)
        self._overrides = Overrides(self._evaluator)
        self._guesses = Guesses(self._evaluator)
        self._tracer = Tracer(self._evaluator)
        self._ports = PortReader(self._tracer)
        self._reads: dict[str, bytes] = {}  # for each file, the facts that its links rest on
        if state:
            self._reads, self._facts.groups, self._facts.index = state.reads, state.groups, dict(state.entries)
            self._facts.paths.update(state.reads)
        self._live_groups = len(self._facts.groups)

    def state(self) -> ResolverState:
        """Valid until the next update."""
        return ResolverState(self._reads, self._facts.groups, list(self._facts.index.items()))

    @property
    def evaluator(self) -> Evaluator:
        return self._evaluator

    def fork(self) -> "Resolver":
        """A copy whose updates leave this one as it is. This one must not be updated afterwards."""
        fork = Resolver(ResolverState(dict(self._reads), dict(self._facts.groups), list(self._facts.index.items())))
        fork._facts.share(self._facts)
        return fork

    def loaded(self) -> Mapping[str, FileParse]:
        """The parses that are in memory, by path."""
        return self._facts.parses

    def parse_of(self, path: str) -> FileParse | None:
        return self._facts.parses[path] if path in self._facts.paths else None

    @collector_paused()
    def update(self, changes: Mapping[str, FileParse | None]) -> dict[str, FileLinks]:
        """Takes new parses, or None for a removed file. Returns the links of every file that may be affected."""
        try:
            return {path: self.link(path) for path in self._change(changes)}
        finally:
            self.release()

    def _change(self, changes: Mapping[str, FileParse | None]) -> list[str]:
        changed: set[int] = set()
        for path, parse in changes.items():
            changed |= self._facts.refile(self._entries(path, self.parse_of(path)), self._entries(path, parse))
            changed |= self._facts.replace(path, parse)
            self._reads.pop(path, None)
        stale = [path for path, parse in changes.items() if parse is not None]
        if changed:
            self._facts.drop_groups(changed)
            paths = list(self._reads)
            stale += [paths[each] for each in ReadSets(self._reads.values()).holding(changed)]
        return sorted(stale)

    def link(self, path: str) -> FileLinks:
        """Computes the links of one file. Call `release` before the next update."""
        self._facts.reads, parse = set(), self._facts.parses[path]
        links = FileLinks((), frozenset(), {})
        if is_source(path):
            links = Linker(self._evaluator, self._overrides, self._guesses, path).link()
            links = links._replace(surface=surface_of(self._tracer, path, parse, links))
        links = links._replace(ports=self._ports.read(path, parse))
        self._reads[path] = packed(self._facts.reads)
        return links

    def release(self) -> None:
        """Frees the memoised answers, which hold for one tree only."""
        self._facts.forget_answers()
        if len(self._facts.groups) > 2 * self._live_groups + _SPARE_GROUPS:
            self._facts.keep_groups(set(chain.from_iterable(map(unpacked, self._reads.values()))))
            self._live_groups = len(self._facts.groups)

    def _entries(self, path: str, parse: FileParse | None) -> Iterator[Entry]:
        if parse is not None:
            yield from method_entries(path, parse)
            yield from contract_entries(path, parse)
            for modules in self._evaluator.families.values():
                yield from modules.entries(path, parse)
