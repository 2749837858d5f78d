"""Resolves a name that another repo imports to a symbol of a published package. A route is the name's parts."""

import posixpath
from collections.abc import Mapping, Sequence
from itertools import chain, groupby
from operator import itemgetter

from graph.breadth_first import Frontier, breadth_first
from graph.model.ports import Package, Place, Ports, Surface
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.snapshot.memo import cached_property
from graph.text.path_kinds import HEADER_ENDINGS

_CALL = "("
_NO_SURFACE = Surface()


class Library:
    def __init__(
        self,
        repo: str,
        manifest: str,
        package: Package,
        corpus: Corpus,
        surfaces: Mapping[str, Surface],
        ports: Mapping[str, Ports],
    ) -> None:
        self.repo = repo
        self.manifest = manifest
        self.package = package
        self.root = manifest[: manifest.rfind("/") + 1]
        alike = (
            path
            for path, each in ports.items()
            if each.package and each.package.name and each.package.ecosystem == package.ecosystem
        )
        roots = {path[: path.rfind("/") + 1] for path in alike} - {self.root}
        self._inner_roots = tuple(each for each in roots if each.startswith(self.root))
        self._corpus = corpus
        self._surfaces = surfaces

    def find(self, route: Sequence[str], imported: Sequence[Sequence[str]]) -> Place | None:
        """`imported` has the routes that the file imports, among which a bare name, `*`, is looked for."""
        place, rest = self._start(route, imported)
        for name in rest:
            place = place and self._step(place, name)
        return place if place and place[0] in self._corpus.files else None

    def _start(self, route: Sequence[str], imported: Sequence[Sequence[str]]) -> tuple[Place | None, Sequence[str]]:
        first, ecosystem = route[0], self.package.ecosystem
        if entry := self.package.entries.get(first):
            return (entry, ""), route[1:]
        if ecosystem == "pypi":
            tops = (self._python_module(f"{self.root}{each}{first}") for each in ("", "src/", "lib/"))
            return next(filter(None, tops), None), route[1:]
        if ecosystem == "npm" and first.startswith(f"{self.package.name}/"):
            stem = first.removeprefix(f"{self.package.name}/").removesuffix(".js")
            files = (
                f"{self.root}{a}{stem}{b}{c}" for a in ("", "src/") for b in ("", "/index") for c in (".ts", ".js")
            )
            return next(((each, "") for each in files if each in self._corpus.files), None), route[1:]
        if ecosystem == "go" and f"{first}/".startswith(f"{self.package.name}/") and route[1:]:
            folder = (self.root + first.removeprefix(self.package.name).lstrip("/")).rstrip("/")
            return _sole([each for each in self._top(route[1]) if posixpath.dirname(each.path) == folder]), route[2:]
        if ecosystem == "cmake":
            return self._in_headers(route, imported)
        if ecosystem == "gem":
            return self._constant(route)
        return self._in_namespaces(route, imported) if ecosystem in ("maven", "nuget", "composer") else (None, ())

    def _constant(self, route: Sequence[str]) -> tuple[Place | None, Sequence[str]]:
        """A Ruby name has its modules. Of the files that open it, the one that is named after it counts."""
        length = next((at for at, each in enumerate(route) if not each[:1].isupper()), len(route))
        namesakes = self._corpus.symbols_by_name.get(route[length - 1].lower(), []) if length else []
        found = [each for each in namesakes if each.qualname == ".".join(route[:length]) and self._owns(each)]
        named = [each for each in found if each.path.replace("_", "").endswith(f"/{each.name.lower()}.rb")]
        return _sole(named or found), route[length:]

    def _in_namespaces(
        self, route: Sequence[str], imported: Sequence[Sequence[str]]
    ) -> tuple[Place | None, Sequence[str]]:
        for at in range(1, len(route)):
            namespaces = {".".join(each) for each in (imported if route[0] == "*" else [route[:at]])}
            found = [each for each in self._top(route[at]) if namespaces & {*self._surface(each.path).namespaces}]
            if found or route[0] == "*":
                return _sole(found[:1]), route[at + 1 :]
        return None, ()

    def _in_headers(
        self, route: Sequence[str], imported: Sequence[Sequence[str]]
    ) -> tuple[Place | None, Sequence[str]]:
        headers = [each for name, *_ in imported for each in self._headers(name)]
        if own := self._headers(route[0]):
            return (own[0], "") if len(own) == 1 else None, ()
        for at in range(1, len(route)) if headers else ():
            if any(each.path in headers for each in self._top(route[at])):
                return _defined(self._top(route[at])), route[at + 1 :]
        return None, ()

    def _headers(self, name: str) -> list[str]:
        paths = (self.root + folder + name for folder in ("include/", "", "src/"))
        return [each for each in paths if each in self._corpus.files and name.endswith(HEADER_ENDINGS)]

    def _step(self, place: Place, name: str) -> Place | None:
        path, qualname = place
        if name == _CALL or (name, self.package.ecosystem) == ("new", "gem"):
            is_class = any(each.kind == "class" for each in self._named(path, qualname))
            return place if is_class else self._surface(path).results.get(qualname)
        if not qualname:
            return self._of_module(path, name, set())
        classes = chain([(0, place)], breadth_first([place], self._bases))
        for _, generation in groupby(classes, key=itemgetter(0)):
            if found := set(filter(None, (self._member(*each, name) for _, each in generation))):
                return found.pop() if len(found) == 1 else None
        return None

    def _bases(self, frontier: Frontier[Place]) -> list[Place]:
        return [base for path, qualname in frontier.nodes for base in self._surface(path).bases.get(qualname, ())]

    def _member(self, path: str, qualname: str, name: str) -> Place | None:
        namesakes = self._corpus.symbols_by_name.get(name.lower(), [])
        members = [each for each in namesakes if each.qualname == f"{qualname}.{name}" and self._owns(each)]
        own = [each for each in members if each.path == path and not path.endswith(HEADER_ENDINGS)]
        # Only these languages define a member in another file than its type.
        is_spread = self.package.ecosystem in ("go", "cargo", "nuget", "cmake", "gem")
        beside = [each for each in members if posixpath.dirname(each.path) == posixpath.dirname(path)]
        return _sole(own) or (_defined(beside if self.package.ecosystem == "go" else members) if is_spread else None)

    def _of_module(self, path: str, name: str, seen: set[str]) -> Place | None:
        surface = self._surface(path)
        found = surface.aliases.get(name) or _sole(self._named(path, name))
        if not found and self.package.ecosystem == "pypi" and path.endswith("__init__.py"):
            found = self._python_module(path.removesuffix("__init__.py") + name)
        if not found and name == "default" and self.package.ecosystem == "npm":
            found = surface.aliases.get("=") or (path, "")
        seen.add(path)
        others = (self._of_module(each, name, seen) for each in surface.stars if each not in seen)
        return found or next(filter(None, others), None)

    def _python_module(self, stem: str) -> Place | None:
        """A module's file. For a namespace package, that is an `__init__.py` which does not exist."""
        if f"{stem}.py" in self._corpus.files and not self._corpus.files[f"{stem}.py"].is_test:
            return f"{stem}.py", ""
        return (f"{stem}/__init__.py", "") if stem in self._python_folders else None

    @cached_property
    def _python_folders(self) -> set[str]:
        files = (path for path, each in self._corpus.files.items() if path.endswith(".py") and not each.is_test)
        return {"/".join(path.split("/")[:depth]) for path in files for depth in range(1, path.count("/") + 1)}

    def _named(self, path: str, qualname: str) -> list[Document]:
        return [each for each in self._corpus.symbols_by_path.get(path, []) if each.qualname == qualname]

    def _top(self, name: str) -> list[Document]:
        namesakes = self._corpus.symbols_by_name.get(name.lower(), [])
        return [each for each in namesakes if each.qualname == name and self._owns(each)]

    def _owns(self, symbol: Document) -> bool:
        return (
            not symbol.is_test and symbol.path.startswith(self.root) and not symbol.path.startswith(self._inner_roots)
        )

    def _surface(self, path: str) -> Surface:
        return self._surfaces.get(path, _NO_SURFACE)


def _sole(symbols: Sequence[Document]) -> Place | None:
    return (symbols[0].path, symbols[0].qualname) if len(symbols) == 1 else None


def _defined(symbols: Sequence[Document]) -> Place | None:
    """A definition outranks its prototype."""
    return _sole([each for each in symbols if not each.path.endswith(HEADER_ENDINGS)] or symbols)
