"""Routes and clients that decorators, annotations and attributes declare."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from graph.model.ports import ANY_METHOD, End, Role
from ingest.code.contracts.routes import Router, Routers, joined, verb_called, verbs_given
from ingest.code.contracts.texts import Texts
from ingest.code.contracts.tracing import Bound, Frame, Tracer
from ingest.code.forms import RECORD, Call
from ingest.code.languages import family_of

_GIVE_PATH = (
    "RequestMapping",
    "Path",
    "Route",
    "RoutePrefix",
    "Controller",
    "HttpExchange",
    "route",
    "api_route",
    "All",
)
_CLIENTS = ("FeignClient", "HttpExchange", "RegisterRestClient", "Client")
_REPOSITORY = (("GET", ""), ("POST", ""), ("GET", "{id}"), ("PUT", "{id}"), ("PATCH", "{id}"), ("DELETE", "{id}"))


class Annotations:
    def __init__(self, tracer: Tracer, texts: Texts, routers: Routers) -> None:
        self._tracer = tracer
        self._texts = texts
        self._routers = routers

    def on(self, path: str, symbol: str) -> list[Call]:
        return [each for each in self._tracer.sites(path, symbol) if isinstance(each, Call) and each.is_decorator]

    def ends(self, path: str, symbol: str) -> Iterator[End]:
        at, own = Bound(None, Frame(path)), self.on(path, symbol)
        if self._tracer.facts.kind(path, symbol) == "class":
            yield from self._repository(at, symbol, own)
            return
        holder = symbol.rpartition(".")[0]
        outer = self.on(path, holder) if self._tracer.facts.kind(path, holder) == "class" else []
        verbs = [each for each in own if verb_called(each.name)]
        routes = [each for each in own if each.name in _GIVE_PATH]
        if symbol.endswith(".__invoke") and not own:  # Symfony's controller with one action
            routes, outer = [each for each in outer if each.name == "Route"], []
        for annotation in verbs or routes:
            methods = (
                [verb_called(annotation.name)]
                if verbs
                else verbs_given(self._tracer, at.at(annotation.keyword("methods", "method")))
            )
            paths = self._paths(at, annotation) or [each for other in routes for each in self._paths(at, other)] or [""]
            is_python = family_of(path) == "python"
            if is_python and (not self._paths(at, annotation) or paths[0][:1] not in ("", "/", "$", "{")):
                continue
            if annotation.name == "Path" and not methods:  # it only leads to another resource
                continue
            for end in self._ends(at, symbol, annotation, outer, paths):
                for method in methods or ["GET" if is_python else ANY_METHOD]:
                    yield end.model_copy(update={"method": method})

    def _ends(self, at: Bound, symbol: str, annotation: Call, outer: Sequence[Call], paths: list[str]) -> Iterator[End]:
        path, (holder, _, action) = at.frame.path, symbol.rpartition(".")
        client = next((each for each in outer if each.name in _CLIENTS), None)
        # Retrofit and Refit name the path in the method's own annotation.
        spelt = {"java": verb_called(annotation.name), "csharp": verb_called(annotation.name).title()}
        is_bare = annotation.arguments and annotation.name == spelt.get(family_of(path))
        role: Role = "consumes" if client or is_bare or annotation.name.endswith("Exchange") else "provides"
        router = self._routers.of(at.at(annotation.receiver)) if annotation.receiver else Router(f"{path}::{symbol}")
        given = [(each.name, text) for each in outer if each.name in _GIVE_PATH for text in self._paths(at, each)]
        # What Spring's `@Controller` takes is a bean's name.
        prefixes = [text for name, text in given if name != "Controller" or "/" in text or family_of(path) != "java"]
        for prefix, own in product(prefixes or [""], paths):
            is_absolute = family_of(path) == "csharp" and own.startswith(("/", "~/"))
            name = joined(router.prefix, "" if is_absolute else prefix, own.lstrip("~"))
            name = name.replace("[controller]", holder.rpartition(".")[2].removesuffix("Controller").lower())
            name = name.replace("[action]", action.removesuffix("Async").lower())
            name = self._base(at, client) + name if client else name
            handler = (path, symbol) if role == "provides" else None
            yield End(
                kind="http",
                role=role,
                name=name,
                line=annotation.line,
                handler=handler,
                router=router.key,
                hints=[holder],
            )

    def _base(self, at: Bound, client: Call) -> str:
        address = client.keyword("url", "baseuri") if client.name != "HttpExchange" else None
        named = client.argument(0, "name", "value", "id", "configkey") if client.name != "HttpExchange" else None
        host = "" if address is None and named is None else self._texts.first(at.at(address or named))
        path = client.keyword("path")
        host = host if address is not None or not host or "/" in host else f"http://{host}"
        return host.rstrip("/") + ("" if path is None else joined(self._texts.first(at.at(path))))

    def _paths(self, at: Bound, annotation: Call) -> list[str]:
        given = annotation.argument(0, "value", "path", "rule", "template", "uri", "url")
        given = given.keyword("path") if isinstance(given, Call) and given.name == RECORD else given
        return [] if given is None else self._texts.of(at.at(given))

    def _repository(self, at: Bound, symbol: str, annotations: Sequence[Call]) -> Iterator[End]:
        """Spring Data REST."""
        path = at.frame.path
        for annotation in (
            each for each in annotations if each.name == "RepositoryRestResource" and each.keyword("path")
        ):
            base = self._texts.first(at.at(annotation.keyword("path")))
            made = End(
                kind="http", role="provides", name="", line=annotation.line, handler=(path, symbol), is_generated=True
            )
            for verb, tail in _REPOSITORY:
                yield made.model_copy(update={"name": joined(base, tail), "method": verb})
            for method in self._tracer.facts.whole(path).symbols:
                if method.parent == symbol and re.match("find|count|exists|get|read|query", method.name):
                    renamed = [each for other in self.on(path, method.qualname) for each in self._paths(at, other)]
                    name = joined(base, "search", next((each for each in renamed if " " not in each), method.name))
                    place = {"handler": (path, method.qualname), "line": method.ranges[0][0]}
                    yield made.model_copy(update={"name": name, "method": "GET", **place})
