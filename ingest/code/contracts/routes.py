"""HTTP routes that a call puts on a router, and the prefixes under which routers are mounted."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graph.model.ports import ANY_METHOD, EVERY_ROUTER, End, Mount, Place
from ingest.code import chains
from ingest.code.contracts.texts import Texts
from ingest.code.contracts.tracing import Bound, Tracer, spine
from ingest.code.forms import LIST, RECORD, Call, Form, Function, Name, Parameter
from ingest.code.resolve.values import Kind

_GROUPS = ("Group", "MapGroup", "PathPrefix", "scope", "basePath", "Party", "prefix", "RouteTableDef")
_MOUNTS = {"use", "register", "include_router", "register_blueprint", "mount", "Mount", "nest", "merge", "route"}

_MOUNTS |= {"Route", "Group", "service", "configure", "add_subapp", "StripPrefix"}
_VERBS = "get|post|put|patch|delete|del|head|options"
_SPELT = re.compile(rf"(?i)(?:method)?({_VERBS})")
_CALLED = re.compile(
    rf"(?i)(?:map|http|add_)?({_VERBS})(?:mapping|exchange|_response|_form|for(?:object|entity|location)|form|json"
    r"|(?:string|stream|bytearray|fromjson|asjson)?async)?"
)

CLIENT_LIBRARY = re.compile(
    r"\b(?:axios|requests?|superagent|got|ky|needle|httpx|urllib3?|reqwest|resty|cpr|ureq|jquery|ofetch|undici)\b"
    r"|httpclient|httpservice|resttemplate|webclient|restclient|clientsession|requestentity|okhttp|unirest|locust"
    r"|faraday|httparty|guzzle|excon|typhoeus|net http|facades http|ktor client"
)
_ROUTER = re.compile(r"rout|mux|\b(?:app|server|express|fastify|koa|hono|gin|echo|chi|fiber|restify|aiohttp)\b|group")
_HANDLES = {"HandleFunc", "Handle", "add_url_rule", "add_api_route", "add_route", "Route", "route", "all", "Any", "Map"}
_DJANGO = ("path", "re_path", "url")
_GIVES_PATH = ("Path", "PathPrefix", "route", "resource")
_VIEW_SET = (("GET", ""), ("POST", ""), ("GET", "{pk}"), ("PUT", "{pk}"), ("PATCH", "{pk}"), ("DELETE", "{pk}"))


_PREFIXES = ("prefix", "url_prefix")
_ROUTER_NAME = re.compile(r"(?i)rout|group|mux|^(?:app|api|r|rg|g|e|v\d)$")
_MOST_DEPTH = 200


class Router(NamedTuple):
    key: str
    prefix: str = ""


def joined(*paths: str) -> str:
    return re.sub("/+", "/", "/" + "/".join(each for each in paths if each))


class Routers:
    def __init__(self, tracer: Tracer, texts: Texts) -> None:
        self._tracer = tracer
        self._texts = texts

    def of(self, bound: Bound) -> Router:
        """A router is known by the call that makes it, or by the function that is given it."""
        prefixes: list[str] = []
        for _ in range(_MOST_DEPTH):
            bound = self._tracer.follow(bound)[0]
            if not isinstance(call := bound.form, Call):
                break
            own = call.argument(0) if call.name in _GROUPS else self._option(bound, call)
            prefixes += [self._texts.first(bound.at(own))] if isinstance(own, str | Name | Call) else []
            if not isinstance(self._tracer.follow(bound.at(call.receiver))[0].form, Call | Parameter):
                break
            bound = bound.at(call.receiver)
        return Router(self._key(bound), joined(*reversed(prefixes)) if prefixes else "")

    def mounts(self, bound: Bound, call: Call) -> Iterator[Mount]:
        function = self._tracer.function(bound.frame.path, call.callee)
        if call.name == "setGlobalPrefix" and call.arguments:
            yield Mount(router=EVERY_ROUTER, parent="", prefix=self._texts.first(bound.at(call.arguments[0])))
        elif not function and (call.name in _MOUNTS or self._included(call)):
            yield from self._mounted(bound, call)
        elif function:
            for given in (each for each in call.arguments if isinstance(each, Call | Name | Parameter)):
                parent = self.of(bound.at(given))
                if parent.prefix or (isinstance(given, Parameter) and _ROUTER_NAME.search(given.name)):
                    yield Mount(router=f"{function.path}::{function.name}", parent=parent.key, prefix=parent.prefix)

    def _mounted(self, bound: Bound, call: Call) -> Iterator[Mount]:
        first = self._texts.first(bound.at(call.argument(0))) if call.arguments else ""
        has_path = isinstance(call.argument(0), str) or "/" in first
        option = self._option(bound, call)
        prefix = first if has_path else "" if option is None else self._texts.first(bound.at(option))
        included = self._included(call)
        parent = Router(bound.frame.path) if included else self.of(bound.at(call.receiver))
        for given in included.arguments[:1] if included else call.arguments[has_path:]:
            if child := self._child(bound, given):
                yield Mount(router=child, parent=parent.key, prefix=joined(parent.prefix, prefix.lstrip("^")))

    def _included(self, call: Call) -> Call | None:
        """Django's `path("a/", include(...))`."""
        inner = call.argument(1)
        return inner if isinstance(inner, Call) and inner.name == "include" else None

    def _child(self, bound: Bound, given: Form) -> str:
        path = bound.frame.path
        if isinstance(given, str):
            modules = self._tracer.values(path, chains.MODULE + given) if path.endswith(".py") else ()
            return next((each.path for each in modules if each.kind == Kind.MODULE), "")
        if isinstance(given, Name) and given.name == "urls":
            module = self._tracer.function(path, given.chain, (Kind.MODULE,))
            return module.path if module else self.of(bound.at(given.holder)).key
        if isinstance(given, Name) and (function := self._tracer.function(path, given.chain)):
            return f"{function.path}::{function.name}"
        if isinstance(given, Call) and given.name == "require":
            given = Name("", chains.then(f"{chains.MODULE}{given.argument(0)}"))
        is_option = given is None or (isinstance(given, Call) and given.name == RECORD)
        return "" if is_option else self.of(bound.at(given)).key

    def _option(self, bound: Bound, call: Call) -> Form:
        records = (each for each in call.arguments if isinstance(each, Call) and each.name == RECORD)
        found = (each.keyword(*_PREFIXES) for each in (call, *records))
        return next((each for each in found if each is not None), None)

    def _key(self, bound: Bound) -> str:
        form, path = bound.form, bound.frame.path
        if isinstance(form, Call):
            return f"{path}:{form.line}:{form.column}"
        if isinstance(form, Parameter | Function):
            return f"{path}::{form.function if isinstance(form, Parameter) else form.key}"
        named = self._tracer.values(path, form.chain) if isinstance(form, Name) else ()
        return min((f"{each.path}::{each.name}" for each in named if each.path), default="")


def verb_called(name: str) -> str:
    """The HTTP method in the name of a function or an annotation, such as `GetMapping`. Empty if there is none."""
    return _upper(_CALLED.fullmatch(name))


def verbs_given(tracer: Tracer, bound: Bound) -> list[str]:
    """The HTTP methods in an argument: `"POST"`, `HttpMethod.POST`, or a list of such."""
    found = []
    for each in [bound, *tracer.follow(bound)]:
        form = each.form
        if isinstance(form, Call) and (form.name == LIST or form.name.startswith("[]")):
            found += [verb for item in form.arguments for verb in verbs_given(tracer, each.at(item))]
        elif isinstance(form, str | Name):
            found.append(_upper(_SPELT.fullmatch(form if isinstance(form, str) else form.name)))
    return list(filter(None, dict.fromkeys(found)))


def _upper(match: re.Match[str] | None) -> str:
    return ("DELETE" if match[1].lower() == "del" else match[1].upper()) if match else ""


class Routes:
    def __init__(self, tracer: Tracer, texts: Texts, routers: Routers) -> None:
        self._tracer = tracer
        self._texts = texts
        self._routers = routers
        self.inline: dict[str, str] = {}  # the route of each handler, in the file being read

    def of(self, bound: Bound, call: Call, row: Sequence[Call]) -> Iterator[End]:
        """The routes that a call registers. `row` is the whole method chain that the call is part of."""
        path, given = bound.frame.path, call.arguments
        if call.name in _DJANGO and "django" in self._tracer.words(path, call.callee):
            yield from self._django(bound, call)
        elif call.name == "register" and "rest_framework" in self._tracer.words(path, call.callee):
            for verb, tail in _VIEW_SET if len(given) > 1 else ():
                name = joined(self._texts.first(bound.at(given[0])), tail)
                yield from self._ends(bound, call, [verb], name, given[1:2])
        elif call.name == "CROW_ROUTE" and len(given) > 1:
            yield from self._ends(bound, call, [ANY_METHOD], self._texts.first(bound.at(given[1])), ())
        elif call.name == "route" and isinstance(options := call.argument(0), Call) and options.name == RECORD:
            verbs = verbs_given(self._tracer, bound.at(options.keyword("method")))
            name = self._texts.first(bound.at(options.keyword("url", "path")))
            yield from self._ends(bound, call, verbs, name, [options.keyword("handler")])
        elif call.name in _HANDLES or verb_called(call.name) or call.name in ("Handler", "HandlerFunc"):
            yield from self._plain(bound, call, row)

    def _plain(self, bound: Bound, call: Call, row: Sequence[Call]) -> Iterator[End]:
        path = call.argument(0)
        handlers = [*call.arguments[1:], *filter(None, [call.keyword("view_func", "endpoint", "handler")])]
        givers = (each for each in spine(call.receiver) if each.name in _GIVES_PATH and len(each.arguments) == 1)
        giver = None if "/" in self._texts.first(bound.at(path)) else next(givers, None)
        if giver:  # as in `route("/a").get(handler)`
            path, handlers = giver.arguments[0], list(call.arguments)
        written, _, rest = (name := self._texts.first(bound.at(path))).partition(" ")
        name = rest if rest.startswith("/") else name
        name = name if isinstance(path, str) else re.sub(r"^\{\^?\w*\}(?=/)", "", name)
        words = self._tracer.words(bound.frame.path, call.callee.rpartition("\t")[0])
        if CLIENT_LIBRARY.search(words) or not self._is_route(bound, call, name, handlers, words):
            return
        if call.name == "route" and isinstance(handlers[0], Call):  # axum's and actix's `get(handler).post(other)`
            for each in (each for each in spine(handlers[0]) if verb_called(each.name)):
                own = each.arguments or handlers[0].arguments
                yield from self._ends(bound, call, [verb_called(each.name)], name, own, giver)
            return
        for end in self._ends(bound, call, self._verbs(bound, call, row, written * bool(rest)), name, handlers, giver):
            is_subtree = call.name.startswith("Handle") and name.endswith("/") and "gorilla" not in words
            end.is_prefix = giver.name == "PathPrefix" if giver else is_subtree
            yield end

    def _is_route(self, bound: Bound, call: Call, name: str, handlers: Sequence[Form], words: str) -> bool:
        """A map's `get` looks the same but for its receiver and its last argument."""
        if not handlers or handlers[-1] is None or isinstance(handlers[-1], str):
            return False
        if call.name.startswith("Map"):  # ASP.NET's paths need no slash
            return isinstance(call.argument(0), str) or "/" in name
        is_routed = bool(_ROUTER.search(words)) or not verb_called(call.name)
        if not re.match(r"(?:\$\{[^{}]*\})?/", name) and (name or not is_routed):
            return False
        return is_routed or isinstance(handlers[-1], Function) or self._handler(bound, handlers) is not None

    def _verbs(self, bound: Bound, call: Call, row: Sequence[Call], written: str) -> list[str]:
        if verb := verb_called(call.name) or verb_called(written):
            return [verb]
        limits = [
            call.keyword("methods"),
            *(each for other in row if other.name == "Methods" for each in other.arguments),
        ]
        if verbs := [verb for each in limits for verb in verbs_given(self._tracer, bound.at(each))]:
            return verbs
        if bound.frame.path.endswith(".py"):
            return ["GET"]
        return [] if call.name.lower() == "route" else [ANY_METHOD]  # Hono's and chi's mount a router

    def _django(self, bound: Bound, call: Call) -> Iterator[End]:
        view = call.argument(1, "view")
        if view is not None and not (isinstance(view, Call) and view.name == "include"):
            name = self._texts.first(bound.at(call.argument(0, "route")))
            if call.name != "path":
                name = (
                    re.sub(r"\((?:\?P<(\w+)>)?[^()]*\)", r"{\1}", name).strip("^$").replace("\\", "").replace("/?", "/")
                )
            handler = view.receiver if isinstance(view, Call) and view.name == "as_view" else view
            for end in self._ends(bound, call, [ANY_METHOD], name, [handler]):
                yield end.model_copy(update={"router": bound.frame.path})

    def _ends(
        self, bound: Bound, call: Call, verbs: list[str], name: str, handlers: Sequence[Form], giver: Call | None = None
    ) -> Iterator[End]:
        receiver = giver.receiver if giver else call.receiver
        router = Router("") if receiver is None else self._routers.of(bound.at(receiver))
        name, handler = joined(router.prefix, name), self._handler(bound, handlers)
        self.inline.update((each.key, name) for each in handlers if isinstance(each, Function))
        self.inline.update([(handler[1], name)] if handler else [])
        line = (giver or call).line
        for verb in verbs:
            yield End(
                kind="http", role="provides", name=name, method=verb, line=line, handler=handler, router=router.key
            )

    def _handler(self, bound: Bound, given: Sequence[Form], depth: int = 3) -> Place | None:
        """The last function that is named, even inside the calls that wrap it."""
        for form in reversed(given):
            if isinstance(form, Function):
                return None
            chain = form.chain if isinstance(form, Name) else ""
            if found := self._tracer.function(bound.frame.path, chain, (Kind.FUNCTION, Kind.CLASS)):
                return found.path, found.name
            if isinstance(form, Call) and depth:
                maker = None if len(form.arguments) > 1 else self._tracer.function(bound.frame.path, form.callee)
                inner = self._handler(bound, form.arguments, depth - 1) if len(form.arguments) <= 2 else None
                if inner or maker:
                    return inner or (maker and (maker.path, maker.name))
        return None
