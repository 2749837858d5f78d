"""The ends of contracts in one source file, among them the tables that it queries or maps."""

import re
from collections.abc import Iterator

from graph.model.ports import End, Ports
from ingest.code import chains
from ingest.code.contracts.annotations import Annotations
from ingest.code.contracts.clients import Clients
from ingest.code.contracts.nested_routes import NestedRoutes
from ingest.code.contracts.routes import Routers, Routes
from ingest.code.contracts.rpc import Rpcs
from ingest.code.contracts.shapes import Shapes
from ingest.code.contracts.texts import Texts
from ingest.code.contracts.topics import Topics
from ingest.code.contracts.tracing import Bound, Frame, Tracer, spine
from ingest.code.forms import CONFIGURED, QUERY, Call, decode_form
from ingest.code.languages import family_of
from ingest.code.model import FileParse
from ingest.code.resolve.facts import TooDeep
from ingest.code.specs.settings import plain_settings
from ingest.code.testing import is_test_code

# Prose can begin with "select" or "update" too.
_SURELY_SQL = re.compile(r"\s*(?:SELECT|INSERT|UPDATE|DELETE|WITH|CREATE)\b|.*[*=?(]|.*,.* from \w+ *;?\s*$", re.DOTALL)
_NAMES_TABLE = r"__tablename__|Meta\.db_table|TableName\treturns"
_TABLE_MEMBERS = {"ruby": "table_name=", "php": "table"}
_ONLY_NESTED_ROUTES = ("ruby", "php")

_SITES = chains.sites_key("")
# A hole that the caller fills with more than one part of a path, or with a whole topic.
_OPEN = re.compile(r"(?i)^\{\^\w+\}$|(?<![/=:])(?<!^)\{\^|\{\^\w*(?:path|endpoint|route|resource|topic|ur[il])\}(?!/)")
_NEXT_ROUTE = re.compile(r"(?:^|/)(?:app((?:/[^/]+)*)/route|pages(/api/.*?)(?:/index)?)\.[jt]s$")
_DOMAIN = re.compile(r"^(\w+://[\w-]*)\.\{\w*\}")
_MOST_CHARS = 500
_MOST_WRAPPERS = 3


class EndReader:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._texts = texts = Texts(tracer)
        self._routers = Routers(tracer, texts)
        self._routes = Routes(tracer, texts, self._routers)
        self._annotations = Annotations(tracer, texts, self._routers)
        self._nested = NestedRoutes(tracer, texts, self._annotations)
        self._clients = Clients(tracer, texts)
        self._topics = Topics(tracer, texts)
        self._rpcs = Rpcs(tracer)
        self._shapes = Shapes(tracer)

    def read(self, path: str, parse: FileParse) -> Ports:
        ports = Ports()
        self._routes.inline.clear()
        sources = (key.removesuffix(_SITES) for key in parse.bindings if key.endswith(_SITES))
        actions = (each.qualname for each in parse.symbols if each.name == "__invoke")
        for source in (each for each in dict.fromkeys([*sources, *actions]) if not is_test_code(path, parse, each)):
            ports.ends += [each.model_copy(update={"source": source}) for each in self._in(path, source, ports)]
        self._tracer.begin()
        ports.ends += [*_mapped_by_member(self._texts, path, parse), *_file_routes(path, parse)]
        if self._rpcs.may_take_part(parse):
            ports.ends += [*self._rpcs.calls(path, parse), *self._rpcs.subclasses(path, parse)]
        ends = (self._finished(path, each) for each in ports.ends if not is_test_code(path, parse, each.source))
        ends = (each for each in ends if ":///" not in each.name and len(each.name) <= _MOST_CHARS)
        ports.ends = list(
            {(each.title, each.role, each.handler or (each.source, each.line)): each for each in ends}.values()
        )
        return ports

    def _in(self, path: str, source: str, ports: Ports) -> Iterator[End]:
        self._tracer.begin()
        yield from self._annotations.ends(path, source)
        for site in self._tracer.sites(path, source):
            self._tracer.begin()
            bound, row = Bound(site, Frame(path)), list(spine(site))
            if nested := list(self._nested.of(bound, source)):
                yield from nested
                continue
            ports.mounts += self._nested.mounts(bound, source)
            for call in row:
                if call.name == QUERY:
                    yield from _queried(self._texts, bound, call)
                    continue
                if call.name == CONFIGURED:
                    ports.settings |= plain_settings(
                        [(self._texts.first(bound.at(call.argument(0))), self._texts.first(bound.at(call.argument(1))))]
                    )
                    continue
                yield from self._rpcs.registered(bound, call, source)
                if call.is_decorator:
                    yield from (*_mapped_by_annotation(self._texts, bound, call), *self._topics.of(bound, call))
                elif family_of(path) not in _ONLY_NESTED_ROUTES and (routes := list(self._routes.of(bound, call, row))):
                    yield from routes
                else:
                    mounts = (each for each in self._routers.mounts(bound, call) if each.router != each.parent)
                    ports.mounts += (each.model_copy(update={"source": source}) for each in mounts)
                    sent = self._sent(bound.at(call), call, row, _MOST_WRAPPERS)
                    yield from (each for each in sent if not _OPEN.search(each.name.partition("?")[0]))

    def _sent(self, bound: Bound, call: Call, row: list[Call], depth: int) -> list[End]:
        """The requests and messages that a call sends, itself or through a wrapper that takes the address from it."""
        function = self._tracer.function(bound.frame.path, call.callee) if call.arguments or call.keywords else None
        found: list[End] = []
        for each, inner in self._open_calls(function.path, function.name, depth) if function and depth else ():
            assert function
            found += self._sent(Bound(each, self._tracer.inside(bound, function)), each, inner, depth - 1)
        found = [each.model_copy(update={"line": call.line}) for each in found]
        return found or [*self._clients.of(bound, call, row), *self._topics.of(bound, call)]

    def _open_calls(self, path: str, function: str, depth: int) -> list[tuple[Call, list[Call]]]:
        """A function's calls that send to an address which its callers complete, each with its row of calls."""
        try:
            return self._tracer.facts.ask(self._find_open_calls, path, function, depth)
        except TooDeep:
            return []

    def _find_open_calls(self, path: str, function: str, depth: int) -> list[tuple[Call, list[Call]]]:
        found = []
        for row in (list(spine(site)) for site in self._tracer.sites(path, function)):
            with self._tracer.fresh_budget():
                for call in row:
                    alone = self._sent(Bound(call, Frame(path)), call, row, depth - 1)
                    if any(_OPEN.search(end.name.partition("?")[0]) for end in alone):
                        found.append((call, row))
        return found

    def _finished(self, path: str, end: End) -> End:
        name = re.sub(r"\{@([^{}]*)\}", lambda hole: self._routes.inline.get(hole[1], "{url}"), end.name)
        end.name = name.replace("{^", "{")
        is_route = end.kind == "http" and end.role == "provides"
        if end.kind == "http" and not is_route:
            end.name = _DOMAIN.sub(r"\1", end.name.partition("?")[0])
            end.hints += end.source.split(".")[:-1]
        place = end.handler or (path, "" if is_route else end.source)
        if place[1] and (end.kind in ("http", "topic") or end.role == "maps"):
            end.fields = self._shapes.around(*place)
        if end.kind == "grpc" and end.handler:
            symbols = self._tracer.facts.whole(place[0]).symbols
            end.line = next((each.ranges[0][0] for each in symbols if each.qualname == place[1]), 0)
        return end


def _queried(texts: Texts, bound: Bound, query: Call) -> Iterator[End]:
    for text in filter(_SURELY_SQL.match, texts.of(bound.at(query.argument(0)))):
        from ingest.code.specs.sql import tables_in  # slow to import, and most repos have no SQL

        yield from (each.model_copy(update={"line": query.line}, deep=True) for each in tables_in(text))


def _mapped_by_annotation(texts: Texts, bound: Bound, annotation: Call) -> Iterator[End]:
    if annotation.name in ("Table", "Entity", "TableName") and (name := annotation.argument(0, "name")) is not None:
        yield from _mapped(texts.first(bound.at(name)), "", annotation.line)


def _mapped_by_member(texts: Texts, path: str, parse: FileParse) -> Iterator[End]:
    names_table = re.compile(chains.forms_key(rf"(.+?)\.(?:{_TABLE_MEMBERS.get(family_of(path), _NAMES_TABLE)})"))
    for key, forms in parse.bindings.items():
        if key.endswith("forms") and forms and (match := names_table.fullmatch(key)):
            lines = [each.ranges[0][0] for each in parse.symbols if each.qualname == match[1]]
            for line in lines:
                yield from _mapped(texts.first(Bound(decode_form(forms[0]), Frame(path))), match[1], line)


def _mapped(name: str, source: str, line: int) -> Iterator[End]:
    if name.isidentifier():
        yield End(kind="table", role="maps", name=name, source=source, line=line)


def _file_routes(path: str, parse: FileParse) -> Iterator[End]:
    """Next.js takes a route from the path of its file."""
    if match := _NEXT_ROUTE.search(path):
        name = re.sub(r"/\([^/]*\)", "", match[1] or match[2] or "") or "/"
        name = re.sub(r"\[(\w+)\]", r"{\1}", re.sub(r"\[+\.\.\.\w+\]+", "*", name))
        verbs = [each for each in parse.symbols if each.qualname in ("GET", "POST", "PUT", "PATCH", "DELETE")]
        for each in verbs:
            yield End(kind="http", role="provides", name=name, method=each.name, handler=(path, each.qualname))
        if match[2]:
            yield End(kind="http", role="provides", name=name, method="*", line=1)
