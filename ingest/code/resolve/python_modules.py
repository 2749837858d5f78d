"""Where a Python import leads, without knowing sys.path."""

import builtins
import posixpath
import sys
from collections.abc import Iterable, Iterator

from ingest.code import chains
from ingest.code.chains import Chain
from ingest.code.languages import language_of, may_be_shared_package
from ingest.code.model import FileParse
from ingest.code.resolve.facts import Entry
from ingest.code.resolve.modules import Modules, folders_above
from ingest.code.resolve.values import ANYTHING, NOTHING, Kind, Value, Values, external, foreign, only

# `_` appears among the builtins only in a REPL or once gettext is installed.
_BUILTINS = frozenset(name for name in dir(builtins) if name != "_")
_SOURCE_FOLDERS = ("src", "lib", "python")
_BUILTIN_TYPES = (str, bytes, list, dict, set, int, float, type, BaseException)
_LIBRARY_METHODS = """read readline readlines write writelines close flush seek tell open match search sub group groups
    findall send recv start run wait put acquire release exists debug info warning error exception log execute"""


class PythonModules(Modules):
    builtin_methods = frozenset([*(name for kind in _BUILTIN_TYPES for name in dir(kind)), *_LIBRARY_METHODS.split()])

    def entries(self, path: str, parse: FileParse) -> Iterator[Entry]:
        if language_of(path) != "python":
            return
        folders = list(folders_above(path))
        for folder in folders:
            yield ("python folder", folder), (path, "")
        if path.endswith("/__init__.py") and may_be_shared_package(path):
            yield ("python package", folders[0][len(folders[1]) : -1]), (folders[1], "")

    def locate(self, importer: str, specifier: str) -> Values:
        relative = specifier.lstrip(".")
        parts = relative.split(".") if relative else []
        if level := len(specifier) - len(relative):
            folders = list(folders_above(importer))
            return (self._at(folders[level - 1], parts) if level <= len(folders) else NOTHING) or ANYTHING
        if not parts:
            return ANYTHING
        if parts[0] in sys.stdlib_module_names:
            return external(parts[-1])
        return self._absolute(importer, parts)

    def _absolute(self, importer: str, parts: list[str]) -> Values:
        roots = self.facts.ask(self._roots, next(folders_above(importer), ""))
        for root in roots:
            top = self._file(root + parts[0])
            # A script named after the library that it imports means the library.
            if top and (top != importer or top.endswith("/__init__.py")):
                if found := self._at(root, parts):
                    return found
                if top.endswith("/__init__.py"):
                    return ANYTHING
        if found := self._in_other_project(parts):
            return found
        for root in roots:
            if not self._file(root + parts[0]) and (found := self._at(root, parts)):
                return found
        return foreign(*parts)

    def _roots(self, folder: str) -> tuple[str, ...]:
        """The folders that may be on sys.path when a file in this one runs: those above it and outside any package."""
        roots = []
        for above in reversed([folder, *folders_above(folder)]):
            if above and self.facts.exists(above + "__init__.py"):
                break
            named = self.facts.settings(above + "pyproject.toml").get("roots", ())
            names = [*named, *(name for name in _SOURCE_FOLDERS if name == "src" or not above)]
            sources = (f"{posixpath.normpath(above + name)}/".removeprefix("./") for name in names)
            roots += [*(source for source in sources if not self.facts.exists(source + "__init__.py")), above]
        return tuple(dict.fromkeys(reversed(roots)))

    def _in_other_project(self, parts: list[str]) -> Values:
        """A top-level package elsewhere in a monorepo. Only a project's layout proves that it is importable."""
        filed = self.facts.filed_under("python package", parts[0])
        roots = [root for root, _ in filed if root in self.facts.ask(self._roots, root)]
        if len(roots) != 1:
            return ANYTHING if roots else NOTHING
        is_project = any(self.facts.exists(roots[0] + name) for name in ("pyproject.toml", "setup.py"))
        found = self._at(roots[0], parts)
        return found if found and (is_project or roots[0].endswith("/src/")) else found | ANYTHING

    def _file(self, stem: str) -> str | None:
        candidates = (stem + ending for ending in ("/__init__.py", ".py", "/__init__.pyi", ".pyi", ".pyw"))
        return next(filter(self.facts.exists, candidates), None)

    def _at(self, folder: str, parts: list[str]) -> Values:
        stem = (folder + "/".join(parts)).rstrip("/")
        path = self._file(stem) if parts else next(filter(self.facts.exists, [folder + "__init__.py"]), None)
        if path:
            return only(Kind.MODULE, path)
        inside = stem + "/" if stem else ""
        exists = not parts or self.facts.is_filed("python folder", inside)
        return only(Kind.FOLDER, inside, "python") if exists else NOTHING

    def _submodule(self, module: Value, name: str) -> Values:
        if module.kind == Kind.FOLDER:
            return self._at(module.path, [name])
        folder, marker, ending = module.path.rpartition("__init__.py")
        return self._at(folder, [name]) if marker and ending in ("", "i") else NOTHING

    def member(self, module: Value, name: str) -> Values:
        if module.kind == Kind.FOLDER:
            return self._submodule(module, name) or only(Kind.INHERITED)  # a folder may just share a library's name
        if (bound := self._bound(module.path, name)) is not None:
            return bound
        found, otherwise = self.star_imports.find(module.path, name)
        return found or self._submodule(module, name) or otherwise

    def _bound(self, path: str, name: str) -> Values | None:
        bound = self.facts.binding(path, name)
        if bound is None:
            return None
        own = only(Kind.MODULE, path)
        for chain in bound:
            origin, _, step = chain.partition(chains.SEPARATOR)
            # `from . import x` in a package's own file asks the package for x, which would go round in a circle.
            if step == chains.MEMBER + name and super().imported(path, origin) == own:
                return self._submodule(Value(Kind.MODULE, path), name) or ANYTHING
        return self.evaluation.variable(path, name)

    def own_export(self, path: str, name: str) -> Values | None:
        if self._hides(path, name):
            return NOTHING
        bound = self._bound(path, name)
        return self._listed_submodule(path, name) or None if bound is None else bound

    def answers(self, path: str, name: str) -> bool:
        return self._hides(path, name) or super().answers(path, name) or bool(self._listed_submodule(path, name))

    def listed_exports(self, path: str) -> Iterable[str]:
        return self.facts.settings(path).get("__all__", ()) if "__init__.py" in path else ()

    def _hides(self, path: str, name: str) -> bool:
        listed = self.facts.settings(path).get("__all__", ("*",))
        return name not in listed and ("*" not in listed or name.startswith("_"))

    def _listed_submodule(self, path: str, name: str) -> Values:
        return self._submodule(Value(Kind.MODULE, path), name) if name in self.listed_exports(path) else NOTHING

    def global_name(self, path: str, name: str) -> Values:
        found, otherwise = self.star_imports.find(path, name)
        return found or (external(name) if name in _BUILTINS else otherwise)

    def imported(self, importer: str, chain: Chain) -> Values:
        origin, _, step = chain.partition(chains.SEPARATOR)
        modules = super().imported(importer, origin)
        loaded: set[Value] = set()
        for module in modules:
            is_package = step and module.kind in (Kind.MODULE, Kind.FOLDER)
            submodule = self._submodule(module, step[1:]) if is_package else NOTHING
            loaded.update(submodule if any(each.kind == Kind.MODULE for each in submodule) else [module])
        return frozenset(loaded)
