"""The services that the indexed repos hold: their folders, their names, and the settings that they run with."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from graph.model.ports import Ports, Workload

_PLAIN_FOLDERS = {"src", "app", "main", "server", "service", "docker", "."}
_CONVENTIONAL = re.compile(r"(?:cmd|services|apps|microservices)/[^/]+/")
_LOOPBACK = ("localhost", "127.0.0.1", "0.0.0.0", "host.docker.internal")
_INTERNAL = re.compile(r"[^.]+(?:\.[^.]+)?\.(?:svc|local|internal)(?:\..*)?|[^.]+(?:\.default)?")
_SETTING = re.compile(r"\$\{([\w.\[\]-]+)(?::?[-?]|:)?((?:[^{}]|\{[^{}]*\})*)\}")
_CAPITALS = re.compile(r"(?<!\$)\{([A-Z][A-Z\d]*_[A-Z\d_]+)\}")  # a constant that is named after a setting
_MOST_VARIANTS = 6

AllPorts = Mapping[str, Mapping[str, Ports]]  # by repo and path


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    return re.sub(r"[^a-z\d]", "", name.lower())


@lru_cache(maxsize=4096)
def stem(name: str) -> str:
    """A name without generic endings such as "service" or "url"."""
    endings = r"(?:service|svc|api|server|app|client|base|ur[il]|addr(?:ess)?|host|endpoint)+$"
    return re.sub(endings, "", plain(name)).removesuffix("s")


@dataclass(eq=False)
class Service:
    repo: str
    root: str  # with a trailing slash; empty for the whole repo
    name: str
    names: set[str] = field(default_factory=set)
    ports: set[str] = field(default_factory=set)
    settings: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def learn(self, settings: Mapping[str, str]) -> None:
        """Adds settings, after those already known. Keys ignore case and punctuation, as in Spring and .NET."""
        for key, value in settings.items():
            self.settings[plain(key)] += [] if value in self.settings[plain(key)] else [value]

    def _values(self, key: str) -> Iterator[str]:
        """In `a.url: ${A_URL:b}`, the two names are one key, and only the default says something new."""
        for value in self.settings.get(key, ()):
            if own := _SETTING.sub(lambda match: match[2] if plain(match[1]) == key else match[0], value):
                yield own

    def expanded(self, text: str, depth: int = 5) -> list[str]:
        """Each text that results from replacing settings by their values or default.

        An unknown one becomes `{name}`.
        """
        text = _CAPITALS.sub(lambda hole: "$" * (plain(hole[1]) in self.settings) + hole[0], text) if depth else text
        match = _SETTING.search(text)
        if match is None or not depth:
            return [_SETTING.sub(r"{\1}", text)]
        values = [*self._values(plain(match[1])), *filter(None, [match[2]])] or [f"{{{match[1]}}}"]
        texts = (text[: match.start()] + value + text[match.end() :] for value in values[:_MOST_VARIANTS])
        return list(dict.fromkeys(done for each in texts for done in self.expanded(each, depth - 1)))[:_MOST_VARIANTS]


class Services:
    """All services. A folder counts only if it serves or uses a contract, so a folder of Dockerfiles is not one."""

    def __init__(self, ports: AllPorts) -> None:
        self._images = {repo: _folders(files, is_image=True) for repo, files in ports.items()}
        self._packages = {repo: _folders(files, is_image=False) for repo, files in ports.items()}
        self._built: dict[tuple[str, str | None], set[str]] = {}
        for repo, path, workload in _workloads(ports):
            self._built.setdefault((repo, _build_folder(path, workload)), set()).add(workload.name)
        self._all: dict[tuple[str, str], Service] = {}
        for repo, path in ((repo, path) for repo, files in ports.items() for path in files if files[path].ends):
            root = self._root(repo, path)
            folders = [each for each in root.split("/") if each and each not in _PLAIN_FOLDERS]
            name = folders[-1] if folders else repo
            self._all.setdefault((repo, root), Service(repo, root, name, {plain(name)}))
        self._read_files(ports, names_only=True)
        self._deploy(ports)
        self._read_files(ports, names_only=False)

    def of(self, repo: str, path: str) -> Service:
        """The service of a file that serves or uses a contract."""
        return self._all[repo, self._root(repo, path)]

    def named(self, name: str) -> list[Service]:
        return [each for each in self._all.values() if plain(name) in each.names]

    def like(self, hint: str) -> list[Service]:
        """The services that a variable's or a class's name, such as `ORDERS_URL`, suggests."""
        word = stem(hint)
        return [each for each in self._all.values() if len(word) > 2 and word in map(stem, each.names)]

    def at(self, authority: str) -> list[Service] | None:
        """The services at a host and port. None for a host on the internet."""
        host, _, port = authority.lower().rpartition("@")[2].partition(":")
        if host in _LOOPBACK:
            return [each for each in self._all.values() if port in each.ports]
        return self.named(host) or (self.named(host.partition(".")[0]) if _INTERNAL.fullmatch(host) else None)

    def told_of(self, service: Service) -> list[Service]:
        """The services whose address is in the settings of `service`."""
        values = (value for given in service.settings.values() for each in given for value in service.expanded(each))
        hosts = (each.rpartition("//")[2].partition("/")[0] for each in values if ":" in each)
        return list(dict.fromkeys(other for host in hosts for other in self.at(host) or () if other is not service))

    def _root(self, repo: str, path: str) -> str:
        above = [path[: match.end()] for match in re.finditer("/", path)][::-1]
        deployed = (each for each in above if each in self._images[repo] or (repo, each) in self._built)
        if root := next(deployed, None) or next((each for each in above if each in self._packages[repo]), None):
            return root
        if conventional := _CONVENTIONAL.match(path):
            return conventional[0]
        is_one_project = "" in self._images[repo] or "" in self._packages[repo]
        return "" if is_one_project or not above else above[-1]

    def _read_files(self, ports: AllPorts, *, names_only: bool) -> None:
        for repo, files in ports.items():
            # Deeper files first, and a plain name before a profile's.
            for path in sorted(files, key=lambda each: (-each.count("/"), len(each), each)):
                own, held = self._all.get((repo, self._root(repo, path))), files[path]
                is_shared = "/" not in path and not held.is_image
                if own and names_only:
                    published = held.package.name if held.package and path.startswith(own.root) else ""
                    names = [re.split("[:/]", published)[-1], held.settings.get("spring.application.name", "")]
                    own.names.update(filter(None, map(plain, names)))
                for service in [each for each in self._all.values() if each.repo == repo] if is_shared else [own]:
                    if service and not names_only:
                        service.learn(held.settings)
                if own and not names_only:
                    own.ports.update(
                        held.settings[key] for key in held.settings if plain(key) in ("port", "serverport")
                    )

    def _deploy(self, ports: AllPorts) -> None:
        every = [held for files in ports.values() for held in files.values()]
        maps = [each for held in every for each in held.config_maps.items()]
        selectors = [each for held in every for each in held.selectors.items()]
        for repo, path, workload in _workloads(ports):
            if service := self._running(repo, path, workload):
                behind = (name for name, selector in selectors if selector.items() <= workload.labels.items())
                service.names.update(map(plain, (workload.name, *workload.hosts, *behind)))
                service.ports.update(workload.ports)
                for settings in (
                    workload.environment,
                    *(values for name, values in maps if name in workload.config_maps),
                ):
                    service.learn(settings)

    def _running(self, repo: str, path: str, workload: Workload) -> Service | None:
        folder = _build_folder(path, workload)
        if folder and (built := self._all.get((repo, folder))):
            return built
        image = re.split("[:@]", workload.image.rpartition("/")[2])[0]
        for name in filter(None, (posixpath.basename((folder or "").rstrip("/")), image, workload.name)):
            found = self.named(name)
            if len(found := [each for each in found if each.repo == repo] or found) == 1:
                return found[0]
        return self._all.get((repo, "")) if folder == "" and self._built[repo, ""] == {workload.name} else None


def _folders(files: Mapping[str, Ports], *, is_image: bool) -> set[str]:
    marks = (path for path, held in files.items() if (held.is_image if is_image else held.package))
    return {path[: path.rfind("/") + 1] for path in marks}


def _workloads(ports: AllPorts) -> Iterator[tuple[str, str, Workload]]:
    return ((repo, path, each) for repo, files in ports.items() for path in files for each in files[path].workloads)


def _build_folder(path: str, workload: Workload) -> str | None:
    if workload.build is None:
        return None
    folder = posixpath.normpath(posixpath.join(posixpath.dirname(path), workload.build))
    return "" if folder == "." else f"{folder}/"
