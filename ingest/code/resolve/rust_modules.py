"""Where a Rust path leads: `mod` declarations make a tree of files, and Cargo.toml names its root."""

import posixpath
from collections.abc import Iterator, Sequence

from ingest.code import chains
from ingest.code.chains import Chain
from ingest.code.languages import language_of
from ingest.code.model import FileParse
from ingest.code.resolve.facts import Entry
from ingest.code.resolve.modules import Modules, folders_above, nearest
from ingest.code.resolve.namespaces import part_entries
from ingest.code.resolve.values import ANYTHING, NOTHING, UNKNOWN, Kind, Value, Values, external, foreign, only

_METHODS = """add all and_then any as_bytes as_ref as_str borrow clear clone cmp collect contains default deref drop eq
    expect extend filter find flush fmt from get hash insert into into_iter is_empty is_none is_some iter iter_mut join
    last len lock map map_or new next ok parse pop push read remove send take to_string try_into unwrap unwrap_or write
"""
_GIVE_SELF = ("default", "into_iter")
_MAX_DEPTH = 30


class RustModules(Modules):
    builtin_methods = frozenset(_METHODS.split())
    is_typed = True

    def entries(self, path: str, parse: FileParse) -> Iterator[Entry]:
        if language_of(path) == "Cargo.toml":
            root = posixpath.normpath(path.removesuffix("Cargo.toml") + parse.settings.get("lib", ("src/lib.rs",))[0])
            names = parse.settings.get("lib name") or parse.settings.get("name", ())
            yield from ((("crate", name.replace("-", "_")), (root, "")) for name in names)
            yield from ((("cargo package", name), (root, "")) for name in parse.settings.get("name", ()))
        elif language_of(path) == "rust":
            yield from part_entries(path, parse)
            yield from ((("macro", each.rpartition(".")[2]), (path, each)) for each in parse.settings.get("macros", ()))
            declared = (chain[1:] for chain in parse.imports if chain.startswith(("m./", "m=")) and "\t" not in chain)
            yield from ((("rust parent", child), (path, "")) for each in declared for child in _children(path, each))

    def locate(self, importer: str, specifier: str) -> Values:
        if specifier.startswith(":"):
            return self._crate(importer, specifier[1:]) or external()
        if specifier.startswith(("./", "=")):
            child = next(filter(self._is_rust, _children(importer, specifier)), None)
            return only(Kind.MODULE, child) if child else ANYTHING
        path = importer
        for _ in range(_MAX_DEPTH if specifier == "crate" else specifier.count("../")):
            if parents := self.facts.filed_under("rust parent", path):
                path = min(parents, key=lambda each: (not each[0].endswith("lib.rs"), each))[0]
            elif specifier != "crate":
                return ANYTHING
        return only(Kind.MODULE, path)

    def _is_rust(self, path: str) -> bool:
        return self.facts.exists(path) and language_of(path) == "rust"

    def _crate(self, importer: str, name: str) -> Values:
        package = self.facts.ask(self._renamed, next(folders_above(importer)), name)
        filed = self.facts.filed_under("cargo package", package) if package else self.facts.filed_under("crate", name)
        if roots := [root for root, _ in nearest(importer, filed) if self._is_rust(root)]:
            return frozenset(Value(Kind.MODULE, root) for root in roots)
        if package:
            return foreign(package.replace("-", "_"))
        for folder in folders_above(importer):
            settings = self.facts.settings(folder + "Cargo.toml")
            if f"requires {name}" in settings or f"requires {name.replace('_', '-')}" in settings:
                return foreign(name)
        return NOTHING

    def _renamed(self, folder: str, name: str) -> str:
        """The package that the nearest manifest, or the workspace that it inherits from, calls by this name."""
        manifests = (self.facts.settings(each + "Cargo.toml") for each in (folder, *folders_above(folder)))
        for settings in filter(None, manifests):
            if f"alias {name}" in settings or f"inherits {name}" not in settings:
                return "".join(settings.get(f"alias {name}", ()))
        return ""

    def member(self, module: Value, name: str) -> Values:
        found = self.own_export(module.path, name)
        if found is None:
            found, otherwise = self.star_imports.find(module.path, name)
            return found or otherwise
        return found

    def own_export(self, path: str, name: str) -> Values | None:
        return None if self.facts.binding(path, name) is None else self.evaluation.variable(path, name)

    def global_name(self, path: str, name: str) -> Values:
        if name.endswith("!"):
            macros = nearest(path, self.facts.filed_under("macro", name))
            return frozenset(Value(Kind.FUNCTION, *each) for each in macros) or external(name)
        if name in ("std", "core", "alloc"):
            return external(name)
        return self._crate(path, name) or self.star_imports.find(path, name)[0] or external(name)

    def special_member(self, receiver: Value, name: str) -> Values | None:
        """A derived `default` makes an instance, and an iterator's `into_iter` gives that iterator."""
        if chains.plain_name(name) in _GIVE_SELF and not self.evaluation.classes.declared(receiver, name):
            return frozenset({Value(Kind.EXTERNAL, inner=Value(Kind.INSTANCE, receiver.path, receiver.name))})
        return None

    def extension(self, order: Sequence[Value], name: str) -> Values | None:
        """Through `Deref` or a blanket implementation, a type has more than it declares."""
        for part in self.evaluation.classes.parts(order[0]):
            if self.facts.binding(part.path, key := chains.target_key(part.name)) is not None:
                found = self.evaluation.step(self.evaluation.variable(part.path, key), chains.MEMBER + name)
                if all(each.path for each in found):
                    return found
        return None if chains.plain_name(name) in self.builtin_methods else ANYTHING

    def extensions(self, path: str, name: str, receivers: Values) -> tuple[list[tuple[str, str]], bool]:
        """The methods that the repo's traits add to other crates' types, which are not told apart."""
        plain = chains.plain_name(name)
        if UNKNOWN in receivers or plain in self.builtin_methods:
            return [], False
        return [each for each in self.facts.filed_under("method", "rust", plain) if self._is_added(*each)], False

    def _is_added(self, path: str, method: str) -> bool:
        owner = method.rpartition(".")[0]
        wholes = (
            self.evaluation.evaluate(path, each) for each in self.facts.binding(path, chains.part_key(owner)) or ()
        )
        traits = (each for values in self.evaluation.classes.bases(path, owner) for each in values)
        return any(not each.path for values in wholes for each in values) and any(each.path for each in traits)

    def imported(self, importer: str, chain: Chain) -> Values:
        """The last module on the way."""
        head, *steps = chain.split(chains.SEPARATOR)
        values = modules = self.evaluation.evaluate(importer, head)
        for step in steps:
            values = self.evaluation.step(values, step)
            modules = values if any(each.kind == Kind.MODULE for each in values) else modules
        return modules


def _children(parent: str, specifier: str) -> list[str]:
    """The files that may hold a declared module. Whether the parent is a crate's root is not known here."""
    folder, name = next(folders_above(parent)), posixpath.basename(parent)
    if specifier.startswith("="):
        return [posixpath.normpath(folder + specifier[1:])]
    is_root = name == "build.rs" or folder.endswith(("tests/", "examples/", "benches/", "bin/"))
    homes = [folder] if name in ("lib.rs", "main.rs", "mod.rs") else [f"{parent[:-3]}/", *[folder] * is_root]
    return [f"{home}{specifier[2:]}{ending}" for home in homes for ending in (".rs", "/mod.rs")]
