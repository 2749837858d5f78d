"""Which repos publish what a repo imports. Only their code is then loaded."""

from collections.abc import Iterator
from functools import partial

from graph.retrieve.across.imports import Import, Imports, normal_name
from graph.retrieve.across.library import Library
from graph.retrieve.across.services import AllPorts
from graph.retrieve.reading import Reading
from graph.wire.ports import Package

Published = tuple[str, str, Package]  # a repo, and the path of a manifest


def imports_between(reading: Reading, ports: AllPorts) -> Iterator[Import]:
    # A project may say its name in two manifests.
    manifests = ((repo, path, each.package) for repo, files in ports.items() for path, each in files.items())
    named = {
        (repo, path.rpartition("/")[0], each.ecosystem): (repo, path, each)
        for repo, path, each in manifests
        if each and each.name
    }
    cache, steps = reading.sources.corpora, reading.view.steps
    for repo in ports:
        others = [each for each in named.values() if each[0] != repo]
        wanted = partial(_wanted_by, reading, repo, ports)
        names = cache.derived(("wanted", repo), wanted, given=steps[repo].number) if others else set()
        if offered := [each for each in others if normal_name(each[2].name) in names]:
            given = frozenset([steps[repo].key, *(steps[each[0]].key for each in offered)])
            yield from cache.derived(("imports", repo), partial(_joined, reading, repo, ports, offered), given=given)


def _wanted_by(reading: Reading, repo: str, ports: AllPorts) -> set[str]:
    """The packages that it requires, and those that its imports may name."""
    names = {name for each in ports[repo].values() if each.package for name in each.package.requires}
    surfaces = reading.sources.corpora.surfaces(reading.view.steps[repo])
    for first in {route.partition("\t")[0] for each in surfaces.values() for route in each.taken}:
        parts = first.split("/")
        names.update("/".join(parts[:length]) for length in range(1, len(parts) + 1))
    return set(map(normal_name, names))


def _joined(reading: Reading, repo: str, ports: AllPorts, offered: list[Published]) -> list[Import]:
    surfaces = reading.sources.corpora.surfaces
    libraries = [
        Library(other, path, package, reading.indexed(other), surfaces(reading.view.steps[other]), ports[other])
        for other, path, package in offered
    ]
    return list(Imports(repo, ports[repo], libraries).of(surfaces(reading.view.steps[repo])))
