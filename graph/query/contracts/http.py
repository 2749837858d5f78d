"""Joins HTTP requests to routes, by the host where it is known and otherwise by the path."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graph.model.ids import symbol_id
from graph.model.ports import ANY_METHOD, EVERY_ROUTER, Mount
from graph.model.records import Confidence
from graph.query.contracts.fields import paired_shapes
from graph.query.contracts.services import AllPorts, Service, Services
from graph.query.contracts.sites import Connection, Joined, Site, Unmatched

_PARAMETER = re.compile(
    r"\{(\*{0,2})(\w*)(\.\.\.)?[^/{}]*(?:\{[^/{}]*\}[^/{}]*)*\}|<(?:(path):|\w+:)?(\w+)(\.\.)?>|(?<![\w}]):(\w+)(?:\([^/]*\))?\??"
)
_HOLE = re.compile(r"\{[^{}]*\}")

_URL = re.compile(r"(?:[\w{}]+://(?P<host>[^/]*)|(?P<bare>(?:\{[^{}]*\})+(?::[^/]*)?|[\w.-]+:[^/]+))?(?P<path>[^?#]*)")
_EVERYWHERE = re.compile(r"(?i)/(?:api/)?_?(?:health\w*|metrics|ping|ready\w*|live\w*|status|version)")
_MOST_MOUNTS = 6


class Fit(NamedTuple):
    """How well a path matches a route. Greater is better."""

    is_whole: bool  # and not just below a prefix
    literals: int


def normal_route(route: str) -> str:
    """Each framework's parameters as `{name}`, and the rest of a path as `*`."""

    def parameter(match: re.Match[str]) -> str:
        is_rest = match[1] or match[3] or match[4] or match[6]
        return "*" if is_rest else f"{{{match[2] or match[5] or match[7] or ''}}}"

    route = _PARAMETER.sub(parameter, route.replace("{$}", ""))
    return "/" + "/".join(segments(re.sub(r"\*+\w*$", "*", route)))


def segments(path: str) -> list[str]:
    return [each for each in path.split("/") if each]


def literals(path: str) -> int:
    return sum(not _HOLE.fullmatch(each) and each != "*" for each in segments(path))


def fit(path: str, route: str, *, is_prefix: bool = False) -> Fit | None:
    """Matches a request's path to a route.

    An unknown `{part}` of the path matches only a parameter, never a literal.
    """
    asked, offered = segments(path), segments(route)
    if offered and offered[-1].endswith("*"):
        offered, is_prefix = [*offered[:-1], *filter(None, [offered[-1].rstrip("*")])], True
    if len(asked) < len(offered) or (len(asked) > len(offered) and not is_prefix):
        return None
    if not all(map(_fits, asked, offered)):
        return None
    return Fit(len(asked) == len(offered), literals("/".join(offered)))


def _is_forwarded(pattern: str, route: str) -> bool:
    """Whether a request that is passed on under a wildcard can reach the route."""
    start = pattern.rstrip("*")
    return route.lower().startswith(start.lower())


def _fits(asked: str, offered: str) -> bool:
    if _HOLE.fullmatch(offered):
        return True
    # A hole at the end of a word is most often a query string.
    asked = re.sub(r"(?<=\w)\{[^{}]*\}$", "", asked) if "{" not in offered else asked
    return _HOLE.sub("{}", asked).lower() == _HOLE.sub("{}", offered).lower()


class Route(NamedTuple):
    path: str
    site: Site
    set_up_by: tuple[str, ...]


class _Target(NamedTuple):
    services: Sequence[Service]
    confidence: Confidence
    basis: str
    skipped: int = 0  # parts at the start of the path that the service does not see
    needs_literal: bool = False


class Http:
    def __init__(self, services: Services, ports: AllPorts, sites: Sequence[Site]) -> None:
        self._services = services
        self._mounts: defaultdict[tuple[str, str], list[tuple[Mount, str]]] = defaultdict(list)
        self._everywhere: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        for repo, path, mount in ((r, p, m) for r, files in ports.items() for p in files for m in files[p].mounts):
            self._mounts[repo, mount.router].append((mount, symbol_id(repo, path, mount.source)))
            self._everywhere[repo] += [(path, mount.prefix)] if mount.router == EVERY_ROUTER else []
        self.routes: defaultdict[Service, list[Route]] = defaultdict(list)
        for site in (each for each in sites if each.end.role != "consumes"):
            self.routes[site.service] += self._routes(site)

    def join(self, site: Site, into: Joined) -> None:
        reasons = []
        for url in site.service.expanded(site.end.name):
            parts = _URL.match(url)
            assert parts
            host, path = parts["host"] or parts["bare"] or "", "/" + "/".join(segments(parts["path"]))
            found = self._connections(site, host, path)
            if not isinstance(found, str):
                into.connections += found
                return
            reasons.append(found)
        into.unmatched.append(Unmatched(site, reasons[0]))

    def best(self, service: Service, method: str, path: str) -> list[Route]:
        """The best matching routes. Written code outranks generated routes, which outrank a specification."""
        routes = [
            each
            for each in self.routes[service]
            if ANY_METHOD in (method, each.site.end.method) or each.site.end.method == method
        ]
        if path.endswith("*"):
            routes = [each for each in routes if _is_forwarded(path, each.path)]
            return [each for each in routes if each.site.end.role == "provides"] or routes
        fits = [(found, each) for each in routes if (found := fit(path, each.path, is_prefix=each.site.end.is_prefix))]
        # A route for every path says nothing of this one, unless it is for one method alone.
        fits = [
            (found, each)
            for found, each in fits
            if found.is_whole or found.literals or each.site.end.method != ANY_METHOD
        ]
        ranks = [
            (end.role == "provides", *found, not end.is_generated, end.method == method)
            for found, each in fits
            for end in [each.site.end]
        ]
        return [each for rank, (_, each) in zip(ranks, fits, strict=True) if rank == max(ranks)]

    def _connections(self, site: Site, host: str, path: str) -> list[Connection] | str:
        """The connections of a request, or the reason why there are none."""
        is_unknown = "{" in host.partition(":")[0].partition(".")[0]
        known = [] if is_unknown or not host else self._services.at(host)
        if known is None:
            return "its host is not among the indexed services"
        targets = [_Target(known, "certain", f"the host {host}")] if known else list(self._guesses(site, host, path))
        for target in [*targets, *self._behind_prefixes(known, path)]:
            rest = "/" + "/".join(segments(path)[target.skipped :])
            fitting = ((each, self._fitting(each, site, rest, is_unknown)) for each in target.services)
            found = {
                each: routes
                for each, routes in fitting
                if routes and (literals(routes[0].path) or not target.needs_literal)
            }
            if len(found) == 1:
                (routes,) = found.values()
                return [
                    _connection(site, rest, each, self._described(each), target, is_sole=len(routes) == 1)
                    for each in routes
                ]
            if found:
                return f"it fits routes of {', '.join(sorted(each.name for each in found))}"
        if known:
            return f"{known[0].name} has no such route"
        return "no indexed route fits" if literals(path) or not is_unknown else "its URL is known only at run time"

    def _described(self, route: Route) -> Site:
        """The site that declares a route's fields: its code, or else its service's specification."""
        end = route.site.end
        stated = (
            each
            for each in self.routes[route.site.service]
            if each.site.end.fields and each.site.end.method == end.method
        )
        same = (each.site for each in stated if fit(each.path, route.path) and fit(route.path, each.path))
        return route.site if end.fields else next(same, route.site)

    def _guesses(self, site: Site, host: str, path: str) -> Iterator[_Target]:
        if not host:
            yield _Target([site.service], "possible", "a relative URL")
        for hint in [*re.findall(r"[\w.-]+", host)[:1], *site.end.hints]:
            yield _Target(self._services.like(hint), "possible", f"the name {hint}")
        is_named = re.match(r"(?!localhost|\d)[\w-]+(?:[.:]|$)", host)
        if not is_named and (literals(path) or not host):
            yield _Target(self._services.told_of(site.service), "possible", "an address in its service's settings")
        if not is_named and literals(path) and not _EVERYWHERE.fullmatch(path):
            others = [each for each in self.routes if each is not site.service]
            yield _Target(others, "possible", "no other service has such a route", needs_literal=True)
            yield _Target([site.service], "possible", "its own service has such a route", needs_literal=True)

    def _behind_prefixes(self, known: list[Service], path: str) -> Iterator[_Target]:
        """Services that the start of the path names. A gateway or a context path strips such a prefix."""
        for count, part in enumerate(segments(path)[:-1][:3], 1):
            if named := self._services.like(part):
                chosen = [each for each in named if each in known] or [
                    each for each in named if not any(map(self.routes.get, known))
                ]
                yield _Target(chosen, "possible", f"the path names it, with /{part}", count)

    def _fitting(self, service: Service, site: Site, path: str, has_unknown_base: bool) -> list[Route]:
        found = self.best(service, site.end.method, path)
        if not found and has_unknown_base and literals(path):  # the base may end in a path such as /api/v1
            starts = {
                match[0] for each in self.routes[service] if (match := re.match(r"(?:/(?:api|v\d+))+", each.path))
            }
            found = [each for start in sorted(starts) for each in self.best(service, site.end.method, start + path)]
        return found

    def _routes(self, site: Site) -> Iterator[Route]:
        service, end = site.service, site.end
        shared = [prefix for path, prefix in self._everywhere[site.repo] if path.startswith(service.root)]
        shared += service.settings.get("serverservletcontextpath", [])[:1]
        own = [
            symbol_id(site.repo, site.path, each) for each in (end.source, end.source.rpartition(".")[0] or end.source)
        ]
        for prefix, mounters in self._prefixes(site.repo, end.router, _MOST_MOUNTS):
            whole = "/".join([*(shared if end.role == "provides" else ()), prefix, end.name])
            # A setting that nobody sets is no part of the path.
            unset = re.sub(r"\$\{([\w.-]+)\}", lambda match: f"${{{match[1]}:/}}", whole)
            yield Route(normal_route(service.expanded(unset)[0]), site, (*own, *mounters))

    def _prefixes(self, repo: str, router: str, depth: int) -> list[tuple[str, tuple[str, ...]]]:
        mounts = self._mounts.get((repo, router), [])[:_MOST_MOUNTS] if router and depth else []
        found = {
            f"{above}/{each.prefix}": (*mounters, source)
            for each, source in mounts
            for above, mounters in self._prefixes(repo, each.parent, depth - 1)
        }
        return list(found.items())[:_MOST_MOUNTS] or [("", ())]


def operation_of(method: str, path: str, route: Route) -> str:
    """The method and path to show. For a route that serves a whole prefix, the path is the request's."""
    end = route.site.end
    shown = route.path
    if end.is_prefix:
        shown = f"{route.path.rstrip('/')}/*" if path.endswith("*") else re.sub(r"\{\w*\}", "{id}", path)
    return f"{method if end.method == ANY_METHOD else end.method} {shown}"


def _connection(site: Site, path: str, route: Route, described: Site, target: _Target, *, is_sole: bool) -> Connection:
    is_passed_on = path.endswith("*")
    return Connection(
        operation=operation_of(site.end.method, path, route),
        confidence=target.confidence if is_sole and not is_passed_on else "possible",
        consumer=site,
        provider=route.site,
        basis=target.basis
        + (f", to which {path} is passed on" if is_passed_on else "" if is_sole else ", where several routes fit"),
        set_up_by=route.set_up_by,
        pairs=paired_shapes(site, described),
    )
