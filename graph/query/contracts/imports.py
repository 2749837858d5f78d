"""Joins one repo's imports to the packages that other repos publish."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from graph.model.contracts import Dependency
from graph.model.ids import symbol_id
from graph.model.ports import Package, Place, Ports, Surface
from graph.query.context import ReadContext
from graph.query.contracts.library import Library
from graph.query.contracts.services import AllPorts

# npm's `1 || 2`, Composer's `1 | 2`, and Maven's `[1,2),[3,4)`.
_ALTERNATIVES = re.compile(r"\|\|?|(?<=[\])])\s*,\s*(?=[\[(])")
_TERM = re.compile(r"(\^|~[=>]?|[<>=!]=?=?)?\s*v?(\d+(?:\.\d+)*)(\.[x*])?[\w.+-]*")

_SUFFIXES = {
    "pypi": r"\.(?:py[iw]?|ipynb)$",
    "npm": r"\.(?:[cm]?[jt]sx?|vue|svelte)$",
    "go": r"\.go$",
    "cargo": r"\.rs$",
    "maven": r"\.(?:java|kts?)$",
    "gem": r"\.(?:rb|rake|ru)$",
    "composer": r"\.(?:php|phtml)$",
    "nuget": r"\.cs$",
    "cmake": r"\.(?:[ch](?:pp|xx)?|cc|hh)$",
}
# An import names no file in these, so a file imports those whose names it uses.
_BY_USE = ("go", "maven", "nuget", "gem", "composer")

Published = tuple[str, str, Package]  # a repo, and the path of a manifest


class Import(NamedTuple):
    type: str
    source: str
    target: str
    dependency: Dependency


def imports_between(context: ReadContext, ports: AllPorts) -> Iterator[Import]:
    """The imports across repos. Only the code of repos that publish an imported package is loaded."""
    # A project may say its name in two manifests.
    manifests = ((repo, path, each.package) for repo, files in ports.items() for path, each in files.items())
    named = {
        (repo, path.rpartition("/")[0], each.ecosystem): (repo, path, each)
        for repo, path, each in manifests
        if each and each.name
    }
    cache, is_changed = context.sources.corpora, context.overlay is not None
    for repo in ports:
        others = [each for each in named.values() if each[0] != repo]
        wanted = partial(_wanted_by, context, repo, ports)
        names = cache.derived(("wanted", repo, is_changed), wanted, given=context.tree_key(repo)) if others else set()
        if offered := [each for each in others if _normal_name(each[2].name) in names]:
            given = frozenset(map(context.tree_key, [repo, *(each[0] for each in offered)]))
            join = partial(_joined, context, repo, ports, offered)
            yield from cache.derived(("imports", repo, is_changed), join, given=given)


def admits(wanted: str, version: str, ecosystem: str) -> bool | None:
    """Whether a version is in a range.

    None if that is unknown, as for a path, a variable or a computed version. Ranges are translated for `packaging` here
    because `univers` cannot parse Cargo's syntax.
    """
    number = re.match(r"v?(\d+(?:\.\d+)*)", version)
    if not number or not wanted or re.search(r"[$/:]", wanted):
        return None
    try:
        choices = [SpecifierSet(",".join(_terms(each, ecosystem))) for each in _ALTERNATIVES.split(wanted)]
        return any(each.contains(Version(number[1])) for each in choices)
    except (InvalidSpecifier, InvalidVersion):
        return None


def _terms(wanted: str, ecosystem: str) -> list[str]:
    if interval := re.fullmatch(r"\s*([\[(])([\d.]*)(,?)\s*([\d.]*)([\])])\s*", wanted):
        opener, low, comma, high, closer = interval.groups()
        ends = [(">=" if opener == "[" else ">", low), ("<=" if closer == "]" else "<", high if comma else low)]
        return [sign + number for sign, number in ends if number]
    if span := re.fullmatch(r"\s*([\d.]+) - ([\d.]+)\s*", wanted):
        return [f">={span[1]}", *_term("<=", span[2], "", ecosystem)]
    return [term for sign, number, star in _TERM.findall(wanted) for term in _term(sign, number, star, ecosystem)]


def _term(sign: str, number: str, star: str, ecosystem: str) -> list[str]:
    parts = number.split(".")
    # For npm and Cargo, `1.2` stands for all of 1.2.x, so `<=1.2` holds 1.2.5 and `>1.2` does not.
    is_partial = bool(star) or (ecosystem in ("npm", "cargo") and len(parts) < 3)
    if is_partial and sign in ("<=", ">"):
        return [("<" if sign == "<=" else ">=") + ".".join([*parts[:-1], str(int(parts[-1]) + 1)])]
    if is_partial and (sign in ("=", "==", "!=") or (not sign and (star or ecosystem == "npm"))):
        return [f"{'!=' if sign == '!=' else '=='}{number}.*"]
    # A bare version is the oldest that will do for these three, and exact for the others but Cargo.
    sign = sign or (">=" if ecosystem in ("go", "nuget", "cmake") else "^" if ecosystem == "cargo" else "==")
    if sign == "~>" or (sign, ecosystem) == ("~", "composer"):  # only the last number that is written may rise
        return [f"~={number}" if len(parts) > 1 else f"=={number}.*"]
    if sign not in ("^", "~"):
        return [("==" if sign == "=" else sign) + number]
    fixed = 2 if sign == "~" else next((at for at, each in enumerate(parts, 1) if each != "0"), len(parts))
    return [f">={number}", f"=={'.'.join(parts[:fixed])}.*"]


class Imports:
    """Resolves the imports of one repo against the packages of others."""

    def __init__(self, repo: str, ports: Mapping[str, Ports], libraries: Sequence[Library]) -> None:
        self._repo = repo
        self._manifests = sorted(
            ((path, each.package) for path, each in ports.items() if each.package), key=_deepest_first
        )
        self._libraries = libraries

    def of(self, surfaces: Mapping[str, Surface]) -> Iterator[Import]:
        for ecosystem, suffix in _SUFFIXES.items():
            offered = [each for each in self._libraries if each.package.ecosystem == ecosystem]
            for path in filter(re.compile(suffix).search, surfaces) if offered else ():
                yield from self._of_file(path, surfaces[path], offered)

    def _of_file(self, path: str, surface: Surface, offered: Sequence[Library]) -> Iterator[Import]:
        imported = [route.split("\t") for route, takers in surface.taken.items() if "IMPORTS" in takers]
        for route, takers in surface.taken.items():
            found = [(each, place) for each in offered if (place := each.find(route.split("\t"), imported))]
            wanted = [(each, place, self._dependency(path, each)) for each, place in found]
            declared = [each for each in wanted if each[2].range is not None]
            # Undeclared, a module's name must at least be that of the package: many projects have a `utils`.
            chosen = declared or [each for each in wanted if _is_namesake(each[0].package, route)]
            for library, place, dependency in chosen:
                if len(chosen) > 1:
                    dependency = dependency.model_copy(update={"confidence": "possible"})
                for link_type, source, target in _edges(takers, place, library.package):
                    ends = symbol_id(self._repo, path, source), symbol_id(library.repo, *target)
                    yield Import(link_type, *ends, dependency)

    def _dependency(self, path: str, library: Library) -> Dependency:
        package = library.package
        above = (each for each in self._manifests if path.startswith(each[0][: each[0].rfind("/") + 1]))
        asked = [
            (manifest, wanted)
            for manifest, own in above
            for name, wanted in own.requires.items()
            if own.ecosystem == package.ecosystem and _normal_name(name) == _normal_name(package.name)
        ]
        manifest, wanted = next((each for each in asked if each[1] != "*"), asked[0] if asked else (None, None))
        is_met = admits(wanted, package.version, package.ecosystem) if wanted else None
        return Dependency(
            package=package.name,
            consumer=self._repo,
            required_in=manifest,
            range=wanted,
            provider=library.repo,
            published_in=library.manifest,
            version=package.version or None,
            in_range=is_met,
            confidence="certain" if wanted and is_met is not False else "possible",
        )


def _edges(takers: Mapping[str, list[str]], place: Place, package: Package) -> Iterator[tuple[str, str, Place]]:
    for link_type, sources in takers.items():
        if link_type == "IMPORTS" or (package.ecosystem in _BY_USE and "." not in place[1]):
            yield "IMPORTS", "", (place[0], "")
        if link_type != "IMPORTS" and place[1]:
            yield from ((link_type, source, place) for source in sources)


def _is_namesake(package: Package, route: str) -> bool:
    return package.ecosystem != "pypi" or _normal_name(route.partition("\t")[0]) == _normal_name(package.name)


def _normal_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name.lower())


def _deepest_first(manifest: tuple[str, Package]) -> tuple[int, str]:
    return -manifest[0].count("/"), manifest[0]


def _wanted_by(context: ReadContext, repo: str, ports: AllPorts) -> set[str]:
    """The packages that it requires, and those that its imports may name."""
    names = {name for each in ports[repo].values() if each.package for name in each.package.requires}
    surfaces = context.surfaces(repo)
    for first in {route.partition("\t")[0] for each in surfaces.values() for route in each.taken}:
        parts = first.split("/")
        names.update("/".join(parts[:length]) for length in range(1, len(parts) + 1))
    return set(map(_normal_name, names))


def _joined(context: ReadContext, repo: str, ports: AllPorts, offered: list[Published]) -> list[Import]:
    libraries = [
        Library(other, path, package, context.indexed(other), context.surfaces(other), ports[other])
        for other, path, package in offered
    ]
    return list(Imports(repo, ports[repo], libraries).of(context.surfaces(repo)))
