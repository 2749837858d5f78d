"""Joins all the contracts of some repos: RPCs, tables and topics here, and HTTP through `http`."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace

from graph.model.ports import End
from graph.model.traces import Traffic
from graph.query.contracts.fields import paired_fields, paired_messages, paired_shapes
from graph.query.contracts.http import Http, normal_route, operation_of
from graph.query.contracts.services import AllPorts, Service, Services, plain
from graph.query.contracts.sites import Connection, Joined, RepoField, Site, Unmatched

_MOST_SERVERS = 3


def rpc_key(name: str) -> str:
    """Without the package, and the same in each language's spelling."""
    service, _, method = name.strip("/").partition("/")
    return f"{plain(service.rpartition('.')[2])}/{plain(method)}"


class Rpcs:
    def __init__(self, ports: AllPorts, sites: Sequence[Site]) -> None:
        self._ports = ports
        self._declared: defaultdict[str, list[Site]] = defaultdict(list)
        self.servers: defaultdict[str, dict[str, Site]] = defaultdict(dict)
        for site in sites:
            if site.end.role == "declares":
                self._declared[rpc_key(site.end.name)].append(site)
            elif site.end.role == "provides":
                self.servers[rpc_key(site.end.name)].setdefault(site.symbol, site)

    def join(self, site: Site, into: Joined) -> None:
        own = self._copy_for(site)
        copies = ((each, self._copy_for(each)) for each in self.servers[rpc_key(site.end.name)].values())
        servers = [(each, copy) for each, copy in copies if not (own and copy and own.end.name != copy.end.name)]
        count = len({each.service for each, _ in servers})
        if not 0 < count <= _MOST_SERVERS:
            into.unmatched.append(
                Unmatched(site, f"{count} services serve it" if count else "no indexed code serves it")
            )
            return
        for server, copy in servers:
            declared = copy or own or next(iter(self._declared[rpc_key(site.end.name)]), None)
            offered = list(self._fields(copy)) if copy else []
            connection = Connection(
                operation=(declared or site).end.name,
                confidence="certain" if count == 1 else "possible",
                consumer=site,
                provider=server,
                basis="the generated names" + (f" and {declared.path}" if declared else ""),
                pairs=paired_messages(list(self._fields(own)), offered) if own and own is not copy else (),
                declarations=[*(each.symbol for each in (own, copy) if each), *(each.id for each in offered)],
            )
            into.connections.append(connection)

    def _copy_for(self, site: Site) -> Site | None:
        """The declaration that its code is generated from: its service's own, or else its repo's most central."""
        in_repo = [each for each in self._declared[rpc_key(site.end.name)] if each.repo == site.repo]
        own = [each for each in in_repo if each.service is site.service]
        return min(own or in_repo, key=lambda each: (each.path.count("/"), each.path), default=None)

    def _fields(self, declared: Site) -> Iterator[RepoField]:
        """Of its messages and of those inside them, which may lie in the files beside it."""
        files, folder = self._ports[declared.repo], declared.path[: declared.path.rfind("/") + 1]
        beside = sorted((path for path in files if path.startswith(folder)), key=lambda path: path != declared.path)
        names = [each.rpartition(".")[2] for each in declared.end.uses]
        for name in names:
            found = ([each for each in files[path].fields if each.shape.rpartition(".")[2] == name] for path in beside)
            for field in next(filter(None, found), []):
                yield RepoField(declared.repo, field)
                held = field.type.removeprefix("repeated ").rstrip(">").replace(",", ".").rpartition(".")[2]
                names += [held] if held[:1].isupper() and held not in names else []


class Tables:
    def __init__(self, sites: Sequence[Site]) -> None:
        self.defined: defaultdict[str, list[Site]] = defaultdict(list)
        for site in (each for each in sites if each.end.role != "consumes"):
            self.defined[site.end.name.lower()].append(site)

    def join(self, site: Site, into: Joined) -> None:
        """Connects code to the table that it uses.

        If nothing creates the table, an ORM model takes its place. Across repos, only the name is compared.
        """
        every = [each for each in self.defined[site.end.name.lower()] if each is not site]
        roles = ("provides",) if site.end.role == "maps" else ("provides", "maps")
        circles = [
            [each for each in every if each.service is site.service],
            [each for each in every if each.repo == site.repo],
        ]
        near = [(circle, role) for role in roles for circle in circles]
        searched = [*near, *((every, role) for role in roles)]
        makers = ((circle, [each for each in circle if each.end.role == role]) for circle, role in searched)
        circle, found = next((each for each in makers if each[1]), ([], []))
        newest = {each.service: each for each in found}
        for provider in newest.values():
            altered = (each for each in circle if each.service is provider.service and each.end.role == "declares")
            columns = [RepoField(provider.repo, field) for each in (provider, *altered) for field in each.end.fields]
            used = {each.lower() for each in site.end.uses}
            own = [RepoField(site.repo, each) for each in site.end.fields if each.shape == site.end.source]
            connection = Connection(
                operation=provider.end.name,
                confidence="certain" if provider.repo == site.repo and len(newest) == 1 else "possible",
                consumer=site,
                provider=provider,
                basis="the table's name",
                pairs=paired_fields(own, columns),
                declarations=[each.id for each in columns if used & {each.field.name.lower(), "*"}],
            )
            into.connections.append(connection)
        if not found and site.end.role == "consumes":
            into.unmatched.append(Unmatched(site, "nothing indexed creates this table"))


def _topic_of(site: Site) -> str:
    return site.service.expanded(site.end.name)[0]


def _join_topic(site: Site, sites: Sequence[Site], into: Joined) -> None:
    wanted, found = _topic_of(site), []
    for publisher in (each for each in sites if (each.end.role, each.end.method) == ("provides", site.end.method)):
        topic = _topic_of(publisher)
        exchanges = {each.service.expanded("".join(each.end.uses[:1]))[0] for each in (site, publisher)}
        is_elsewhere = len(exchanges) == 2 and all(each and "{" not in each for each in exchanges)
        if not is_elsewhere and (topic == wanted or _covers(wanted, topic)):
            is_known = "{" not in wanted + topic and len(exchanges) == 1
            basis = f"{site.end.method}, " + ("the same name" if topic == wanted else f"the pattern {wanted}")
            pairs = paired_shapes(site, publisher)
            found.append(Connection(topic, "certain" if is_known else "possible", site, publisher, basis, pairs))
    into.connections += found
    is_bound = any(
        each.service is site.service and each.end.uses[1:] == [site.end.name] for each in sites if each is not site
    )
    into.unmatched += [] if found or is_bound else [Unmatched(site, "no indexed code publishes to it")]


def _covers(pattern: str, topic: str) -> bool:
    """Whether a pattern with the wildcards of AMQP, NATS or MQTT matches a topic.

    An unknown `{part}` matches one part.
    """
    asked, offered = re.split("[./:]", pattern), re.split("[./:]", topic)
    if asked[-1] in ("#", ">"):
        asked, offered = asked[:-1], offered[: len(asked) - 1]
    if len(asked) != len(offered) or not any(a == b and "{" not in a for a, b in zip(asked, offered, strict=True)):
        return False
    return all(a == b or a in ("*", "+") or "{" in a + b for a, b in zip(asked, offered, strict=True))


class System:
    def __init__(self, ports: AllPorts, traffic: Iterable[Traffic]) -> None:
        self._services = services = Services(ports)
        self._sites: dict[str, list[Site]] = {kind: [] for kind in ("http", "grpc", "topic", "table")}
        for repo, path, end in ((r, p, e) for r, files in ports.items() for p in files for e in files[p].ends):
            self._sites[end.kind].append(Site(services.of(repo, path), path, end))
        self._http = Http(services, ports, self._sites["http"])
        self._rpcs = Rpcs(ports, self._sites["grpc"])
        self._tables = Tables(self._sites["table"])
        self._publishers = [each for each in self._sites["topic"] if each.end.role == "provides"]
        self.joined = Joined()
        self.unplaced: list[Traffic] = []
        self._join()
        for each in traffic:
            self._observe(each)

    def _join(self) -> None:
        for kind, sites in self._sites.items():
            for site in (each for each in sites if each.end.role in ("consumes", "maps")):
                if kind == "topic":
                    _join_topic(site, sites, self.joined)
                else:
                    (self._http if kind == "http" else self._rpcs if kind == "grpc" else self._tables).join(
                        site, self.joined
                    )
        found = self.joined.connections
        distinct = {
            (each.operation, each.consumer.symbol, each.consumer.end.line, each.provider): each for each in found
        }
        self.joined.connections = list(distinct.values())
        linked = {(each.consumer.repo, each.consumer.path, each.consumer.end.line) for each in found}
        self.joined.unmatched = [
            each for each in self.joined.unmatched if (each.site.repo, each.site.path, each.site.end.line) not in linked
        ]

    def _observe(self, traffic: Traffic) -> None:
        """Marks the connections that the traffic went along, or adds one."""
        consumer, provider = (self.service(each) for each in (traffic.consumer, traffic.provider))
        reached = self._reached(traffic, provider) if consumer else []
        if not consumer or not reached:
            self.unplaced.append(traffic)
            return
        connections = self.joined.connections
        for operation, site in reached:
            along = [
                at for at, each in enumerate(connections) if each.consumer.service is consumer and each.provider is site
            ]
            along = [at for at in along if not site.end.is_prefix or connections[at].operation == operation]
            for at in along:
                connections[at] = replace(connections[at], is_observed=True)
            if not along:
                end = End(
                    kind=traffic.kind, role="consumes", name=traffic.name, method=traffic.method, line=traffic.line
                )
                caller = Site(consumer, self._file_of(consumer, traffic.file) or consumer.root, end)
                connections.append(Connection(operation, "certain", caller, site, "a trace", is_observed=True))

    def service(self, name: str) -> Service | None:
        found = (self._services.at(name) or self._services.like(name)) if name else []
        return found[0] if len(found) == 1 else None

    def may_concern(self, traffic: Traffic, repos: Container[str]) -> bool:
        """Traffic between services that nobody knows may concern any repo."""
        known = [service for each in (traffic.consumer, traffic.provider) if (service := self.service(each))]
        return not known or any(each.repo in repos for each in known)

    def _reached(self, traffic: Traffic, provider: Service | None) -> list[tuple[str, Site]]:
        if traffic.kind == "http":
            routes = self._http.best(provider, traffic.method, traffic.name) if provider else []
            routes = [each for each in routes if each.path == normal_route(traffic.name)] or routes
            return [(operation_of(traffic.method, traffic.name, each), each.site) for each in routes]
        if traffic.kind == "grpc":
            sites = list(self._rpcs.servers[rpc_key(traffic.name)].values())
        elif traffic.kind == "topic":
            sites = [each for each in self._publishers if _topic_of(each) == traffic.name]
        else:
            sites = [each for each in self._tables.defined[traffic.name.lower()] if each.end.role == "provides"]
        sites = [each for each in sites if provider in (None, each.service)]
        return [(traffic.name, each) for each in sites] if len({each.service for each in sites}) == 1 else []

    def _file_of(self, service: Service, running: str) -> str:
        """The repo's path for a span's file, which is named as it is where the service runs."""
        own = {each.path for sites in self._sites.values() for each in sites if each.service is service}
        return max(
            (each for each in sorted(own) if f"/{running}".endswith(f"/{each.removeprefix(service.root)}")),
            key=len,
            default="",
        )
