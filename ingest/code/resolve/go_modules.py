"""Where a Go name leads. A package is a folder, which `go.mod` gives its import path."""

import posixpath
from collections.abc import Iterable, Iterator

from ingest.code import chains
from ingest.code.languages import language_of
from ingest.code.model import FileParse
from ingest.code.resolve.facts import Entry
from ingest.code.resolve.modules import folders_above, nearest
from ingest.code.resolve.namespaces import Namespaces
from ingest.code.resolve.values import ANYTHING, NOTHING, Kind, Value, Values, external, foreign

_BUILTINS = """any append bool byte cap clear close comparable complex copy delete error false float32 float64 imag int
    int8 int16 int32 int64 iota len make max min new panic print println real recover rune string true uint uint8 uint16
    uint32 uint64 uintptr complex64 complex128"""
_BUILTIN_NAMES = frozenset(_BUILTINS.split())
_METHODS = """Add Bytes Close Done Err Error Errorf Fatal Fatalf Get Len Lock Name Printf Read Run Set String Unlock
    Wait Write WriteString"""
_TEST = "_test.go"
_SHAPE = chains.shape_key("")


class GoModules(Namespaces):
    family = "go"
    builtin_methods = frozenset(_METHODS.split())
    imports_by_use = True

    def entries(self, path: str, parse: FileParse) -> Iterator[Entry]:
        yield from super().entries(path, parse)
        if language_of(path) == "go.mod":
            yield from ((("go module", name), (path, "")) for name in parse.settings.get("name", ()))
        elif language_of(path) == "go":
            yield ("go package", next(folders_above(path)), "".join(parse.settings.get("package", ()))), (path, "")
            for each in (each for each in parse.symbols if each.kind == "function" and each.qualname != each.name):
                yield ("go methods", next(folders_above(path)), each.qualname.rpartition(".")[0]), (path, each.name)
            for key, methods in parse.bindings.items():
                listed = (each[1:] for each in methods if key.endswith(_SHAPE) and each[0] == chains.MEMBER)
                yield from ((("interface", each), (path, key.removesuffix(_SHAPE))) for each in listed)

    def declared(self, path: str, parse: FileParse) -> Iterable[tuple[str, Iterable[str]]]:
        names = [each.qualname for each in parse.symbols if each.qualname == each.name]
        return [(_package(path, parse.settings.get("package", ())), names)]

    def locate(self, importer: str, specifier: str) -> Values:
        parts = specifier.split("/")
        home = next((each for each in folders_above(importer) if self.facts.exists(each + "go.mod")), None)
        own = self.facts.settings(f"{home or ''}go.mod")
        for length in range(len(parts), 0, -1):
            for replacement in own.get("folder " + "/".join(parts[:length]), ()):
                folder = f"{posixpath.normpath(posixpath.join(home or '', replacement, *parts[length:]))}/"
                if found := self.namespace(importer, _key(folder.removeprefix("./"))):
                    return found
            for manifest, _ in nearest(importer, self.facts.filed_under("go module", "/".join(parts[:length]))):
                folder = manifest.removesuffix("go.mod") + "".join(f"{each}/" for each in parts[length:])
                if found := self.namespace(importer, _key(folder)):
                    return found
        if "." not in parts[0]:
            return external(parts[-1])
        # Without a go.mod, the repo's own import path is not known: it may be the first three parts.
        is_old = parts[3:] and home is None
        found = self.namespace(importer, _key("/".join(parts[3:]) + "/")) if is_old else NOTHING
        return found | ANYTHING if found else foreign(specifier)

    def member(self, module: Value, name: str) -> Values:
        return self.named(module.key, module.path, name) or ANYTHING

    def named(self, importer: str, namespace: str, name: str) -> Values:
        """Keeps every definition of the name: several in one package are variants under different build tags."""
        members = sorted(self.facts.filed_under("member", self.family, namespace, name))
        return self.values_of([each for each in members if importer.endswith(_TEST) or not each[0].endswith(_TEST)])

    def global_name(self, path: str, name: str) -> Values:
        found = self.named(path, _package(path, self.facts.settings(path).get("package", ())), name)
        found = found or self.in_stars(path, self.facts.binding(path, chains.STARS) or (), name)[0]
        if found or name in _BUILTIN_NAMES:
            return found or external(name)
        # A package need not be named as its folder is.
        imported = (each for chain in self.facts.imports(path) for each in self.evaluation.evaluate(path, chain))
        folders = (each for each in imported if each.kind == Kind.FOLDER)
        same_name = (each for each in folders if self.facts.is_filed("go package", each.path.replace("\t", "."), name))
        return frozenset(same_name) or ANYTHING


def _key(folder: str) -> str:
    """Dots would make a folder look like nested namespaces."""
    return folder.replace(".", "\t")


def _package(path: str, names: tuple[str, ...]) -> str:
    return _key(next(folders_above(path))) + "_test" * "".join(names).endswith("_test")
