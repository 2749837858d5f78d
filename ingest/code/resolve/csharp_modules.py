"""Where a C# name leads: the namespaces around it, then its `using` directives and those of its project."""

from collections.abc import Iterator, Sequence

from ingest.code import chains
from ingest.code.languages import language_of
from ingest.code.model import FileParse
from ingest.code.resolve.facts import Entry
from ingest.code.resolve.modules import folders_above, nearest
from ingest.code.resolve.namespaces import Namespaces, joined, with_outer
from ingest.code.resolve.values import NOTHING, UNKNOWN, Value, Values, external, foreign

_METHODS = """Add AddRange Any Append Clear Contains ContainsKey Count Dispose Equals First FirstOrDefault Format
    GetEnumerator GetHashCode GetType Invoke Read Remove Select ToArray ToList ToString TryGetValue Where Write"""


class CSharpModules(Namespaces):
    family = "csharp"
    standard = ("System",)
    builtin_methods = frozenset(_METHODS.split())
    calls_fields = True
    imports_by_use = True

    def entries(self, path: str, parse: FileParse) -> Iterator[Entry]:
        yield from super().entries(path, parse)
        if language_of(path) == "project.csproj" and path.endswith(".csproj"):
            yield ("csharp project", next(folders_above(path))), (path, "")
        elif language_of(path) == "csharp":
            yield from ((("global using",), (path, each)) for each in parse.settings.get("global using", ()))
        if language_of(path) in ("csharp", "project.csproj"):
            yield from ((("global using",), (path, chains.MODULE + each)) for each in parse.settings.get("using", ()))
            aliases = ((key, each[0]) for key, each in parse.settings.items() if key.startswith("alias "))
            yield from ((("global using", key), (path, chains.MODULE + target)) for key, target in aliases)

    def global_name(self, path: str, name: str) -> Values:
        aliased = [each for each in self.facts.binding(path, name) or () if each[0] == chains.MODULE]
        if aliased := aliased or self._shared(path, f"alias {name}"):
            return self.evaluation.evaluate(path, aliased[0])
        for namespace in dict.fromkeys(each for own in [*self.own_namespaces(path), ""] for each in with_outer(own)):
            if found := self.named(path, namespace, name) or self.namespace(path, joined(namespace, name)):
                return found
        found, is_open = self.in_stars(path, self.facts.ask(self.stars, path), name)
        return found or (foreign("*", name) if is_open else external(name))

    def stars(self, path: str) -> tuple[str, ...]:
        return (*(self.facts.binding(path, chains.STARS) or ()), *self._shared(path))

    def _shared(self, path: str, *key: str) -> list[str]:
        """What the file's project, or a `Directory.Build.props` above it, has every file use."""
        return sorted(
            chain
            for other, chain in self.facts.filed_under("global using", *key)
            if self._project(other) == self._project(path)
            or (other.endswith(".props") and path.startswith(next(folders_above(other))))
        )

    def locate(self, importer: str, specifier: str) -> Values:
        """A `using` inside a namespace may name one beside it."""
        around = (each for own in self.own_namespaces(importer) for each in with_outer(own)[:-1])
        found = (self.namespace(importer, joined(each, specifier)) for each in ("", *around))
        return next(filter(None, found), NOTHING) or super().locate(importer, specifier)

    def named(self, importer: str, namespace: str, name: str) -> Values:
        """The first part of a partial class stands for all of it."""
        everyone = self.facts.filed_under("member", self.family, namespace, name)
        candidates = nearest(importer, everyone)
        if len(everyone) > 1 and candidates and self._is_part(*candidates[0]):
            project = self._project(candidates[0][0])
            candidates = [min(each for each in everyone if self._is_part(*each) and self._project(each[0]) == project)]
        return self.values_of(candidates)

    def extension(self, order: Sequence[Value], name: str) -> Values | None:
        return self.extensions_of(order, name) or None

    def extensions(self, path: str, name: str, receivers: Values) -> tuple[list[tuple[str, str]], bool]:
        found = self.facts.filed_under("extension", self.family, chains.plain_name(name))
        return [] if UNKNOWN in receivers else list(found), False

    def _is_part(self, path: str, name: str) -> bool:
        return self.facts.binding(path, chains.part_key(name)) is not None

    def _project(self, path: str) -> str:
        return next((each for each in folders_above(path) if self.facts.is_filed("csharp project", each)), "")
