"""Where a name of C or C++ leads, without knowing the include path or what is linked together."""

import posixpath
from collections.abc import Iterable, Iterator, Set

from ingest.code import chains
from ingest.code.languages import family_of
from ingest.code.model import FileParse, SymbolDef
from ingest.code.resolve.facts import Entry
from ingest.code.resolve.modules import folders_above, nearest
from ingest.code.resolve.namespaces import Namespaces, joined, with_outer
from ingest.code.resolve.stars import MOST_WALKED
from ingest.code.resolve.values import ANYTHING, Kind, Values, external, foreign, only

_METHODS = """append at back begin c_str clear count data emplace emplace_back empty end erase find first front get
    insert length lock pop pop_back push push_back release reserve reset resize second size str substr swap unlock"""
_UNITS = (".c", ".cc", ".cpp", ".cxx")
_ROOTS = ("include/", "src/", "lib/")


class CModules(Namespaces):
    family = "c"
    standard = ("std",)
    builtin_methods = frozenset(_METHODS.split())

    def entries(self, path: str, parse: FileParse) -> Iterator[Entry]:
        if family_of(path) == self.family:
            yield from super().entries(path, parse)
            yield ("header", posixpath.basename(path)), (path, "")
            # In `void util::f() {}`, what looks like a class may be a namespace.
            for each in parse.symbols:
                holder = each.qualname.removesuffix(f".{each.name}")
                if holder.islower() and chains.part_key(holder) in parse.bindings and each.qualname in parse.bindings:
                    yield ("qualified", holder.rpartition(".")[2], each.name), (path, each.qualname)

    def declared(self, path: str, parse: FileParse) -> Iterable[tuple[str, Iterable[str]]]:
        return [*super().declared(path, parse), ("", parse.settings.get("macros", ()))]

    def locate(self, importer: str, specifier: str) -> Values:
        if specifier.startswith(":"):
            around = (joined(each, specifier[1:]) for each in self._around(importer))
            return next(filter(None, (self.namespace(importer, each) for each in around)), self.outside(specifier[1:]))
        return self.facts.ask(self._header, next(folders_above(importer)), specifier)

    def _header(self, folder: str, specifier: str) -> Values:
        is_quoted, name = specifier[0] == '"', specifier[1:]
        beside = posixpath.normpath(folder + name)
        if is_quoted and self.facts.exists(beside) and family_of(beside) == self.family:
            return only(Kind.MODULE, beside)
        name = posixpath.normpath(name).replace("../", "")
        filed = self.facts.filed_under("header", posixpath.basename(name))
        fitting = {(path, path.removesuffix(name)) for path, _ in filed if f"/{path}".endswith(f"/{name}")}
        usual = {(path, root) for path, root in fitting if folder.startswith(root) or root.endswith(_ROOTS)}
        chosen = nearest(folder + "/", usual or (fitting if is_quoted or "/" in name else ()))
        return frozenset().union(*[only(Kind.MODULE, path) for path, _ in chosen]) or foreign(name)

    def _includes(self, path: str, other: str) -> bool:
        """At any depth. A file counts as including itself."""
        return any(other in each for each in self.facts.ask(self._included, path))

    def _included(self, path: str) -> list[Set[str]]:
        """The headers near the file, and then sets of those further out, which all their includers share."""
        near, shared, budget = {path}, [], MOST_WALKED
        for importer in (order := [path]):
            headers = self.facts.ask(self._headers, importer)
            if len(headers) > budget:
                shared.append(self.facts.ask(self._closure, importer))
            else:
                budget -= len(headers)
                order += (each for each in headers if each not in near)
                near.update(headers)
        return [near, *shared]

    def _closure(self, path: str) -> Set[str]:
        found, pending = {path}, [path]
        while pending:
            headers = [each for each in self.facts.ask(self._headers, pending.pop()) if each not in found]
            found.update(headers)
            pending += headers
        return found

    def _headers(self, path: str) -> list[str]:
        located = (self.locate(path, specifier) for specifier in self.facts.settings(path).get("includes", ()))
        return sorted({each.path for values in located for each in values if each.kind == Kind.MODULE})

    def _around(self, path: str) -> list[str]:
        opened = self.facts.settings(path).get("namespaces", ())
        return sorted({"", *(each for own in opened for each in with_outer(own))}, key=lambda each: (-len(each), each))

    def named(self, importer: str, namespace: str, name: str) -> Values:
        everyone = self.facts.filed_under("member", self.family, namespace, name)
        if namespace and everyone:
            everyone = everyone | self.facts.filed_under("qualified", namespace.rpartition(".")[2], name)
        if not everyone:
            return frozenset()
        defined = [each for each in everyone if chains.PROTOTYPE not in (self.facts.binding(*each) or ())]
        if own := [each for each in defined if each[0] == importer]:
            return self.values_of(own)
        if seen := [each for each in defined if self._includes(importer, each[0])]:
            return self.values_of(seen)
        linked = nearest(importer, (each for each in defined if not self._is_private(*each)))
        if prototypes := [each for each in everyone if self._includes(importer, each[0])]:
            return self.values_of(linked or prototypes)
        # A header may rely on what its includer has seen, and a type on a forward declaration.
        is_plain = not importer.endswith(_UNITS) or all(self.facts.kind(*each) == "class" for each in linked)
        return self.values_of(linked) if is_plain else self.values_of(linked) | ANYTHING

    def prototypes(self, path: str, function: SymbolDef) -> Iterable[tuple[str, str]]:
        if chains.PROTOTYPE in (self.facts.binding(path, function.qualname) or ()):
            return ()
        holder = function.qualname.removesuffix(function.name)[:-1]
        if wholes := self.facts.binding(path, chains.part_key(holder)):
            found = [
                (each.path, f"{each.name}.{function.name}")
                for each in self.evaluation.evaluate(path, wholes[0])
                if each.kind == Kind.CLASS
            ]
        else:
            filed = (
                self.facts.filed_under("member", self.family, each, function.qualname) for each in self._around(path)
            )
            found = [each for places in filed for each in places if self._includes(path, each[0])]
        return [each for each in found if each[0] != path and self.facts.kind(*each) == "function"]

    def _is_private(self, path: str, name: str) -> bool:
        if not path.endswith(_UNITS):
            return False
        settings = self.facts.settings(path)
        is_hidden = name in settings.get("private", ()) or name in settings.get("macros", ())
        return is_hidden or self.facts.kind(path, name) == "class"

    def global_name(self, path: str, name: str) -> Values:
        if used := self.facts.settings(path).get(f"using {name}"):
            first, *rest = used[0].split(".")
            values = self.locate(path, f":{first}")
            for each in rest:
                values = self.evaluation.step(values, chains.MEMBER + each)
            return values
        for namespace in self._around(path):
            if found := self.named(path, namespace, name) or self.namespace(path, joined(namespace, name)):
                return found
        found, _ = self.in_stars(path, self.facts.binding(path, chains.STARS) or (), name)
        return found or (external(name) if name in self.standard else foreign("*", name))
