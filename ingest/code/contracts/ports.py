"""A file's ports (what it provides to other services and consumes from them) and the names that it exports."""

import posixpath
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from graph.model.ports import Package, Place, Ports, Surface
from ingest.code import chains
from ingest.code.contracts.ends import EndReader
from ingest.code.contracts.rpc import rpc_key
from ingest.code.contracts.texts import Texts
from ingest.code.contracts.tracing import Bound, Frame, Tracer, site_entries
from ingest.code.forms import Call
from ingest.code.languages import family_of, is_source, is_test_path, language_of, may_hold_contracts
from ingest.code.model import FileParse
from ingest.code.resolve.facts import Entry
from ingest.code.resolve.linker import FileLinks
from ingest.code.resolve.modules import folders_above
from ingest.code.resolve.values import Kind, Values
from ingest.code.specs.result import PORTS

_ECOSYSTEMS: dict[str, Any] = {
    **dict.fromkeys(("pyproject.toml", "setup.cfg", "requirements.txt"), "pypi"),
    "package.json": "npm",
    "go.mod": "go",
    "Cargo.toml": "cargo",
    "project.csproj": "nuget",
    "pom.xml": "maven",
    "build.gradle": "maven",
    "CMakeLists.txt": "cmake",
    **dict.fromkeys(("Gemfile", "package.gemspec"), "gem"),
    "composer.json": "composer",
}

_EXPORT, _RETURNS = chains.export_key(""), chains.returns_key("")
_NAMED = (Kind.FUNCTION, Kind.CLASS, Kind.FIELD, Kind.MODULE, Kind.OBJECT)


def contract_entries(path: str, parse: FileParse) -> Iterator[Entry]:
    if is_source(path) and not is_test_path(path):
        yield from site_entries(path, parse)
    for end in _stated(parse).ends if language_of(path) == "schema.proto" else ():
        service, _, method = end.name.rpartition(".")[2].partition("/")
        for key in ((), (rpc_key(service),), (rpc_key(service), rpc_key(method))):
            yield ("rpc", *key), (path, "")


class PortReader:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._ends = EndReader(tracer)

    def read(self, path: str, parse: FileParse) -> Ports | None:
        if not may_hold_contracts(path):
            return None
        ports = self._ends.read(path, parse) if is_source(path) else _stated(parse)
        ports.package = _package_of(self._tracer, path, parse)
        for field in (*ports.fields, *(each for end in ports.ends for each in end.fields)):
            field.place = field.place if field.place[0] else (path, "" if is_source(path) else field.place[1])
        return ports if any(value for _, value in ports) else None


def _stated(parse: FileParse) -> Ports:
    try:
        return Ports.model_validate_json(next(iter(parse.settings.get(PORTS, ())), "{}"))
    except ValidationError:
        return Ports()


def surface_of(tracer: Tracer, path: str, parse: FileParse, links: FileLinks) -> Surface:
    surface = Surface()
    for link_type, source, route in links.outward:
        surface.taken.setdefault(route, {}).setdefault(link_type, []).append(source)
    if is_test_path(path):
        return surface
    for link in (each for each in links.links if each.type == "EXTENDS" and each.confidence == "certain"):
        surface.bases.setdefault(link.source, []).append((link.target_path, link.target))
    family = family_of(path)
    surface.namespaces = [key[3:] for key in parse.settings if key.startswith("in ") and key[3:]]
    passes_on = family == "rust" or path.endswith("__init__.py")
    for key, bound in parse.bindings.items():
        if key.endswith(_RETURNS):
            is_plain = len(bound) == 1 and (family != "python" or bound[0].endswith(chains.INSTANCE))
            values = tracer.contents(tracer.variable(path, key)) if is_plain else frozenset()
            # Rust's callers unwrap a result, which leaves no trace in their route.
            values = frozenset((family == "rust" and each.inner) or each for each in values)
            if made := _only(values, (Kind.INSTANCE, Kind.SELF)):
                surface.results[key.removesuffix(_RETURNS)] = made
        elif key.endswith(_EXPORT) or (passes_on and key.isidentifier()):
            name = key.removesuffix(_EXPORT)
            if (place := _only(tracer.variable(path, key), _NAMED)) and place != (path, name):
                surface.aliases[name] = place
    stars = (each for chain in parse.bindings.get(chains.STARS, ()) for each in tracer.values(path, chain))
    surface.stars = sorted({each.path for each in stars if each.kind == Kind.MODULE} - {path})
    return surface


def _only(values: Values, kinds: tuple[Kind, ...]) -> Place | None:
    places = {(each.path, each.name) if each.kind in kinds else None for each in values}
    return next(iter(places)) if len(places) == 1 else None


def _package_of(tracer: Tracer, path: str, parse: FileParse) -> Package | None:
    if posixpath.basename(path) == "setup.py":
        return _package_of_setup_py(tracer, path)
    if not (ecosystem := _ECOSYSTEMS.get(language_of(path) or "")):
        return None
    settings = {key: values[0] for key, values in parse.settings.items() if values}
    requires = {key.removeprefix("requires "): value for key, value in settings.items() if key.startswith("requires ")}
    package = Package(ecosystem=ecosystem, name=settings.get("name", ""), version=settings.get("version", ""))
    package.requires, folder = requires, next(folders_above(path))
    if path.endswith(".csproj"):
        package.name = package.name or posixpath.basename(path).removesuffix(".csproj")
    elif path.endswith(".props"):  # its settings are for the projects below it
        package.name = ""
    elif "group" in settings:
        named = (
            tracer.facts.settings(f"{folder}settings.gradle{ending}").get("artifact", ()) for ending in ("", ".kts")
        )
        package.name = f"{settings['group']}:{next(filter(None, named), [posixpath.basename(folder[:-1])])[0]}"
    elif ecosystem == "cargo" and package.name:
        root = posixpath.normpath(folder + settings.get("lib", "src/lib.rs"))
        package.entries = {settings.get("lib name", package.name).replace("-", "_"): root}
    elif ecosystem == "npm" and package.name:
        for name in (
            package.name + key.removeprefix("exports .") for key in ("exports .", *settings) if key[:9] == "exports ."
        ):
            modules = tracer.values(f"{folder}index.ts", chains.MODULE + name)
            package.entries.update((name, each.path) for each in modules if each.kind == Kind.MODULE)
    return package if package.name or package.requires or ecosystem != "cmake" else None


def _package_of_setup_py(tracer: Tracer, path: str) -> Package:
    from ingest.code.syntax.manifests import python_requirements

    tracer.begin()
    call = next((each for each in tracer.sites(path, "") if isinstance(each, Call) and each.name == "setup"), Call(""))
    texts, at = Texts(tracer), Bound(call, Frame(path))
    name, version = (texts.first(at.at(call.keyword(key))) for key in ("name", "version"))
    listed = [
        each
        for given in tracer.follow(at.at(call.keyword("install_requires")))
        for each in getattr(given.form, "arguments", ())
    ]
    requires = {key.removeprefix("requires "): str(value) for key, value in python_requirements(listed)}
    return Package(
        ecosystem="pypi", name="" if "{" in name else name, version="" if "{" in version else version, requires=requires
    )
