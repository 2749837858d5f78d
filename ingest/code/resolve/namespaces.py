"""What Java, Kotlin, C#, C++, Go and PHP share: files add names to namespaces, and members to types."""

from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

from ingest.code import chains
from ingest.code.languages import family_of
from ingest.code.model import FileParse
from ingest.code.resolve.facts import Entry
from ingest.code.resolve.modules import Modules, folders_above, nearest
from ingest.code.resolve.values import NOTHING, Kind, Value, Values, external, foreign

_PART = chains.part_key("")


def parts_key(path: str, owner: str) -> tuple[str, ...]:
    """Where the parts of a type are filed. In Go they lie in its own folder."""
    family = family_of(path)
    return "part", family, next(folders_above(path)) if family == "go" else "", owner.rpartition(".")[2]


def part_entries(path: str, parse: FileParse) -> Iterator[Entry]:
    for key in parse.bindings:
        if key.endswith(_PART):
            owner = key.removesuffix(_PART)
            yield parts_key(path, owner), (path, owner)


def with_outer(namespace: str) -> list[str]:
    """`a.b`, `a` and the global one."""
    parts = namespace.split(".") if namespace else []
    return [".".join(parts[:length]) for length in range(len(parts), -1, -1)]


def joined(namespace: str, name: str) -> str:
    return f"{namespace}.{name}" if namespace else name


class Namespaces(Modules):
    is_typed = True
    family: ClassVar[str]
    standard: ClassVar[tuple[str, ...]]  # the top namespaces of the standard library

    def entries(self, path: str, parse: FileParse) -> Iterator[Entry]:
        if family_of(path) == self.family:
            yield from part_entries(path, parse)
            for each in parse.settings.get("extensions", ()):
                yield ("extension", self.family, each.rpartition(".")[2]), (path, each)
            for namespace, names in self.declared(path, parse):
                yield from ((("member", self.family, namespace, name), (path, name)) for name in names)
                yield from ((("namespace", self.family, each), (path, "")) for each in with_outer(namespace))

    def declared(self, path: str, parse: FileParse) -> Iterable[tuple[str, Iterable[str]]]:
        return ((key[3:], names) for key, names in parse.settings.items() if key.startswith("in "))

    def own_namespaces(self, path: str) -> list[str]:
        return [key[3:] for key in self.facts.settings(path) if key.startswith("in ")]

    def own_export(self, path: str, name: str) -> Values | None:
        return NOTHING

    def namespace(self, importer: str, name: str) -> Values:
        exists = self.facts.is_filed("namespace", self.family, name)
        return frozenset({Value(Kind.FOLDER, name, self.family, key=importer)}) if exists else NOTHING

    def named(self, importer: str, namespace: str, name: str) -> Values:
        """What the namespace declares under this name, if anything."""
        candidates = nearest(importer, self.facts.filed_under("member", self.family, namespace, name))
        return self.values_of(candidates)

    def values_of(self, candidates: Iterable[tuple[str, str]]) -> Values:
        return NOTHING.union(*[self.evaluation.variable(*each) for each in candidates])

    def member(self, module: Value, name: str) -> Values:
        inner = joined(module.path, name)
        return self.named(module.key, module.path, name) or self.namespace(module.key, inner) or self.outside(inner)

    def outside(self, dotted: str) -> Values:
        parts = dotted.split(".")
        return external(parts[-1]) if parts[0] in self.standard else foreign(*parts)

    def locate(self, importer: str, specifier: str) -> Values:
        values = frozenset({Value(Kind.FOLDER, "", self.family, key=importer)})
        for name in specifier.split("."):
            values = self.evaluation.step(values, chains.MEMBER + name)
        return values

    def extensions_of(self, order: Sequence[Value], name: str) -> Values:
        """The extension functions of this name whose receiver is one of these classes."""
        classes = {(each.path, each.name) for each in order if each.kind == Kind.CLASS}
        return frozenset(
            Value(Kind.FUNCTION, path, function)
            for path, function in self.facts.filed_under("extension", self.family, chains.plain_name(name))
            if any((each.path, each.name) in classes for each in self.extended(path, function))
        )

    def extended(self, path: str, function: str) -> Values:
        bound = self.facts.binding(path, chains.alias_key(function)) or ()
        return NOTHING.union(*[self.evaluation.evaluate(path, chain) for chain in bound])

    def in_stars(self, path: str, stars: Iterable[str], name: str) -> tuple[Values, bool]:
        """Looks a name up in wildcard imports. Also returns whether one of them is of another package."""
        found: set[Value] = set()
        is_open = False
        for holder in (each for chain in stars for each in self.evaluation.evaluate(path, chain)):
            is_open = is_open or (holder.kind == Kind.EXTERNAL and bool(holder.key))
            if holder.kind == Kind.FOLDER:
                found |= self.named(path, holder.path, name)
            elif holder.kind in (Kind.CLASS, Kind.MODULE):
                members = self.evaluation.step(frozenset({holder}), chains.MEMBER + name)
                found.update(each for each in members if each.path)
        return frozenset(found), is_open
