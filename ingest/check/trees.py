"""A repo's tree before and after a change, each with what it takes to evaluate one reference in it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Literal, NamedTuple

from more_itertools import map_reduce

from graph.model.check import Breakage, BreakageKind, Place
from graph.model.ids import symbol_id
from graph.model.records import Confidence
from graph.query.changes.sides import Change
from graph.query.context import ReadContext
from graph.store.blobs import Blob
from ingest.code import chains
from ingest.code.chains import Chain
from ingest.code.languages import family_of, is_source
from ingest.code.model import FileParse
from ingest.code.resolve.evaluator import Evaluator
from ingest.code.resolve.facts import TooDeep
from ingest.code.resolve.values import ANYTHING, Values
from ingest.code.resolver import Resolver
from ingest.code.signatures import Signature
from ingest.code.usage import Usage
from ingest.index.moves import find_moves
from ingest.index.overlays import Overlays

Symbol = tuple[str, str]  # a path and a qualified name, which is empty for the file
Role = Literal["field", "method", "type", "value"]


class Missing(NamedTuple):
    name: str
    cause: str
    confidence: Confidence = "certain"


class Tree:
    def __init__(self, context: ReadContext, repo: str, overlays: Overlays) -> None:
        self.context, self.repo, self._overlays = context, repo, overlays
        self.corpus = context.indexed(repo)
        self._usages: dict[str, Usage] = {}

    @cached_property
    def resolver(self) -> Resolver:
        return self._overlays.resolver(self.context.view.steps[self.repo], self.context.overlay_of(self.repo))

    @property
    def evaluator(self) -> Evaluator:
        return self.resolver.evaluator

    def parse(self, path: str) -> FileParse | None:
        return self.resolver.parse_of(path)

    def is_parsed(self, path: str) -> bool:
        return is_source(path) and path in self.corpus.files and not self.corpus.files[path].skip

    def blobs(self, paths: Iterable[str]) -> dict[str, Blob]:
        files = [self.corpus.files[path] for path in paths if path in self.corpus.files]
        found = self.context.blobs(files)
        return {each.path: found[each.id] for each in files}

    def blob(self, path: str) -> Blob:
        return self.blobs([path]).get(path) or Blob("", {})

    def has(self, path: str, qualname: str) -> bool:
        return symbol_id(self.repo, path, qualname) in self.corpus.documents

    def usage(self, path: str) -> Usage:
        if path not in self._usages:
            self._usages[path] = Usage(path, self.blob(path).text)
        return self._usages[path]

    def signatures(self, path: str, qualname: str) -> list[Signature]:
        return self.usage(path).signatures.get(qualname, []) if self.is_parsed(path) else []

    def evaluate(self, path: str, chain: Chain) -> Values:
        with suppress(TooDeep):
            return self.evaluator.evaluate(path, chain)
        return ANYTHING

    def imports(self, path: str) -> Iterator[Chain]:
        """The modules that a file imports, and the names that it takes from them."""
        parse = self.parse(path) or FileParse()
        bound = (chain for values in parse.bindings.values() for chain in values if chain[:1] == chains.MODULE)
        yield from dict.fromkeys([*parse.imports, *(each for each in bound if chains.CALL not in each)])


class Trees:
    def __init__(self, change: Change, overlays: Overlays) -> None:
        self.repo, self.paths = change.repo, change.paths
        self.before, self.after = (Tree(each, change.repo, overlays) for each in (change.before, change.after))
        self._garbled: dict[str, set[str]] = {}
        old, new = self.before.blobs(self.paths), self.after.blobs(self.paths)
        moves = find_moves(old, new, change.renames)
        self._moved = {(each.old_path, each.old_qualname): (each.new_path, each.new_qualname) for each in moves}
        self.removed = [
            (path, name) for path, blob in old.items() for name in ("", *blob.outline) if not self.after.has(path, name)
        ]
        added = [(path, name) for path, blob in new.items() for name in blob.outline if not self.before.has(path, name)]
        self._pair_by_line(old, new, [each for each in added if each not in self._moved.values()])
        self._origins = {new: old for old, new in self._moved.items()}

    def _pair_by_line(self, old: dict[str, Blob], new: dict[str, Blob], added: list[Symbol]) -> None:
        """A symbol that is too short for `find_moves` was renamed if nothing else on its first line changed."""

        def key(blobs: dict[str, Blob], path: str, qualname: str) -> tuple[str, str, str]:
            holder, _, name = qualname.rpartition(".")
            line = next((each for each in blobs[path].text_of(qualname).split("\n") if name in each), name)
            return path, holder, line.replace(name, "", 1)

        news = map_reduce(added, lambda each: key(new, *each))
        gone = (each for each in self.removed if each[1] and each not in self._moved)
        for place, olds in map_reduce(gone, lambda each: key(old, *each)).items():
            if len(olds) == len(news.get(place, ())) == 1:
                self._moved[olds[0]] = news[place][0]

    def distrust(self, garbled: Iterable[str]) -> None:
        """Takes note of the files with a syntax error, which may hide definitions or distort them."""
        self._garbled = {path: set(re.findall(r"\w+", self.after.blob(path).text)) for path in garbled}
        self.removed = [each for each in self.removed if not self.is_hidden(*each)]

    def is_hidden(self, path: str, qualname: str) -> bool:
        return qualname.rpartition(".")[2] in self._garbled.get(path, ())

    def may_hide(self, name: str) -> bool:
        return any(name in words for words in self._garbled.values())

    def successor(self, path: str, qualname: str) -> Symbol | None:
        """What a removed symbol was renamed or moved to."""
        return self._moved.get((path, qualname))

    def origin(self, path: str, qualname: str = "") -> Symbol:
        """What a symbol was before the change."""
        return self._origins.get((path, qualname), (path, qualname))

    @cached_property
    def resigned(self) -> set[Symbol]:
        """The functions that take or return something else than before, by their present names."""
        return {
            (path, name)
            for path in self.paths
            if self.after.is_parsed(path) and path not in self._garbled
            for name, signatures in self.after.usage(path).signatures.items()
            if self.before.signatures(*self.origin(path, name)) not in ([], signatures)
        }

    @cached_property
    def demanded(self) -> list[Symbol]:
        """The abstract methods that a class or interface has gained, and that were not renamed."""
        return sorted(
            (path, name)
            for path in self.paths
            if self.after.is_parsed(path) and path not in self._garbled
            for name, signatures in self.after.usage(path).signatures.items()
            if all(each.is_abstract for each in signatures)
            and self.before.has(*self.origin(path, name.rpartition(".")[0]))
            and not any(each.is_abstract for each in self.before.signatures(*self.origin(path, name)))
        )

    @cached_property
    def lost_roles(self) -> dict[Symbol, Role]:
        """The symbols that stood for two definitions, and have lost one."""
        return {
            (path, name): role
            for path in self.paths
            if path not in self._garbled
            for name, ranges in self.before.blob(path).outline.items()
            if ranges[1:] and self.after.has(path, name) and len(was := _roles(self.before, path, name)) > 1
            for role in was - _roles(self.after, path, name)
        }

    def fate(self, path: str, qualname: str) -> str:
        """What became of a symbol or a file that is gone."""
        name = qualname or path
        if not (new := self.successor(path, qualname)):
            return f"{name} was removed"
        if new[0] == path or not qualname:
            return f"{name} was renamed to {new[1] or new[0]}"
        return f"{name} was moved to {new[0]}" + (f"::{new[1]}" if new[1] != qualname else "")

    def breakage(
        self, kind: BreakageKind, source: Symbol, line: int, cause: str, effect: str, confidence: Confidence = "certain"
    ) -> Breakage:
        place = Place(path=source[0], line=line)
        return Breakage(
            id=symbol_id(self.repo, *source), kind=kind, place=place, cause=cause, effect=effect, confidence=confidence
        )


def _roles(tree: Tree, path: str, qualname: str) -> set[Role]:
    bindings = parse.bindings if (parse := tree.parse(path)) else {}
    bound, roles = set(bindings.get(qualname, ())), set[Role]()
    if family_of(path) in ("java", "rust"):
        is_method = any(key.startswith(f"{qualname}(") for key in bindings)
        roles.update(["field"] if chains.FIELD + qualname in bound else [], ["method"] if is_method else [])
    elif family_of(path) == "javascript":
        words = set(re.findall(rf"(\w+)[ *]+{re.escape(qualname)}\b", tree.blob(path).text_of(qualname)))
        is_value = bound - {chains.DEFINITION + qualname} or words & {"class", "enum", "function", "namespace"}
        roles.update(["type"] if words & {"interface", "type", "class", "enum"} else [], ["value"] if is_value else [])
    return roles
