"""Routes that are written inside the blocks of their groups: Ktor, Rails, Sinatra, Laravel and Slim."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graph.model.ports import ANY_METHOD, End, Mount, Place
from ingest.code import chains
from ingest.code.contracts.annotations import Annotations
from ingest.code.contracts.routes import CLIENT_LIBRARY, joined, verbs_given
from ingest.code.contracts.texts import Texts
from ingest.code.contracts.tracing import Bound, Tracer, spine
from ingest.code.forms import JOINED, LIST, RECORD, VERBS, WITHIN, Call, Form, Function, Name
from ingest.code.languages import language_of
from ingest.code.resolve.values import Kind
from ingest.text.inflection import camel_case, plural, singular

# Each action of a resource: its names in Rails and in Laravel, its methods, and its path in Rails.
_ACTIONS = (
    ("index", "index", ["GET"], ""),
    ("create", "store", ["POST"], ""),
    ("new", "create", ["GET"], "new"),
    ("show", "show", ["GET"], "{id}"),
    ("edit", "edit", ["GET"], "{id}/edit"),
    ("update", "update", ["PUT", "PATCH"], "{id}"),
    ("destroy", "destroy", ["DELETE"], "{id}"),
)
_PHP_ROUTER = re.compile(r"rout|slim|group|\bapp\b")


class _Route(NamedTuple):
    verbs: Sequence[str]
    path: str
    handler: Place | None = None


class _RailsScope(NamedTuple):
    path: str = ""
    module: str = ""
    controller: str = ""
    collection: str = ""  # the paths of the resource around it
    member: str = ""
    shallow_path: str = ""  # the path without any resources
    is_shallow: bool = False


class NestedRoutes:
    def __init__(self, tracer: Tracer, texts: Texts, annotations: Annotations) -> None:
        self._tracer = tracer
        self._texts = texts
        self._annotations = annotations

    def of(self, bound: Bound, source: str) -> Iterator[End]:
        """The routes that a whole site registers."""
        path, row, groups = bound.frame.path, list(spine(bound.form)), _groups(bound.form)
        read = {"kotlin": self._ktor, "ruby": self._ruby, "php": self._php}.get(language_of(path) or "")
        for call in row if read else ():
            for verbs, name, handler in read(bound, call, groups) if read and not call.is_decorator else ():
                made = End(kind="http", role="provides", name=joined(name).rstrip("/") or "/", line=call.line)
                made.handler, made.router = handler, f"{path}::{source}"
                yield from (made.model_copy(update={"method": verb}) for verb in verbs)

    def mounts(self, bound: Bound, source: str) -> Iterator[Mount]:
        """A function of Ktor routes that is called inside a group."""
        path, call = bound.frame.path, bound.form
        is_grouped = isinstance(call, Call) and WITHIN in dict(call.keywords) and language_of(path) == "kotlin"
        if is_grouped and isinstance(call, Call) and (function := self._tracer.function(path, call.callee)):
            router, prefix = f"{function.path}::{function.name}", self._ktor_prefix(bound, _groups(call))
            yield Mount(router=router, parent=f"{path}::{source}", prefix=prefix, source=source)

    def _text(self, bound: Bound, form: Form) -> str:
        is_given = form is not None and not isinstance(form, Function) and not _is(form, RECORD)
        return self._texts.first(bound.at(form)) if is_given else ""

    def _words(self, bound: Bound, form: Form) -> list[str]:
        items = form.arguments if isinstance(form, Call) and form.name == LIST else [form]
        return [self._text(bound, each) for each in items if each is not None]

    def _method(self, bound: Bound, holder: str, name: str) -> Place | None:
        chain = chains.then(holder, chains.INSTANCE, chains.MEMBER + name)
        found = self._tracer.function(bound.frame.path, chain) if holder else None
        return found and (found.path, found.name)

    def _ktor(self, bound: Bound, call: Call, groups: Sequence[Call]) -> Iterator[_Route]:
        """Also Spring's router, whose verbs are in capitals."""
        is_grouped = WITHIN in dict(call.keywords)
        is_verb = call.name.lower() in VERBS and call.receiver is None and call.arguments
        if is_grouped and is_verb and not self._tracer.function(bound.frame.path, call.callee):
            last = call.arguments[-1]
            named = self._tracer.function(bound.frame.path, last.chain) if isinstance(last, Name) else None
            if named or isinstance(last, Function):
                name = joined(self._ktor_prefix(bound, groups), self._ktor_path(bound, call.arguments[0]))
                yield _Route([call.name.upper()], name, named and (named.path, named.name))

    def _ktor_prefix(self, bound: Bound, groups: Sequence[Call]) -> str:
        given = (
            each.receiver if each.name == "nest" else each.argument(0, "path")
            for each in groups
            if each.name != "install"
        )
        paths = (each.argument(0) if isinstance(each, Call) and each.name == "path" else each for each in given)
        return joined(*(self._text(bound, each) for each in paths if not _is(each, "accept")))

    def _ktor_path(self, bound: Bound, given: Form) -> str:
        """In `get<Articles> { }`, the class and those around it have the path."""
        kinds = (Kind.CLASS, Kind.FUNCTION)
        typed = self._tracer.function(bound.frame.path, given.chain, kinds) if isinstance(given, Name) else None
        if typed is None:
            return self._text(bound, given)
        names = typed.name.split(".")
        marks = (each for n in range(len(names)) for each in self._annotations.on(typed.path, ".".join(names[: n + 1])))
        return joined(*(self._text(bound, each.argument(0)) for each in marks if each.name == "Resource"))

    def _ruby(self, bound: Bound, call: Call, groups: Sequence[Call]) -> Iterator[_Route]:
        names = [each.name for each in groups]
        if call.receiver is not None or "concern" in names:
            return
        if "draw" in names or "config/routes" in bound.frame.path:
            scope = _RailsScope()
            for group in groups:
                scope = self._inside(bound, scope, group)
            yield from (self._resources if call.name in ("resources", "resource") else self._rails)(bound, call, scope)
        elif call.name in VERBS and call.arguments and isinstance(call.arguments[-1], Function):  # Sinatra
            name = joined(*(self._text(bound, each.argument(0)) for each in (*groups, call)))
            if {*names} <= {"namespace"} and (groups or self._text(bound, call.arguments[0]).startswith("/")):
                yield _Route([call.name.upper()], name.removesuffix("?"))

    def _inside(self, bound: Bound, scope: _RailsScope, group: Call, name: str = "") -> _RailsScope:
        name = name or self._text(bound, group.argument(0))
        path, module, controller = (self._text(bound, group.keyword(each)) for each in ("path", "module", "controller"))
        path = name if group.keyword("path") is None else path
        if group.name in ("member", "collection"):
            return scope._replace(path=getattr(scope, group.name))
        if group.name == "controller":
            return scope._replace(controller=name)
        if group.name in ("namespace", "scope"):
            module = joined(scope.module, module or (name if group.name == "namespace" else ""))
            inner = scope._replace(path=joined(scope.path, path), shallow_path=joined(scope.shallow_path, path))
            return inner._replace(module=module, controller=controller or scope.controller)
        if group.name not in ("resources", "resource"):
            return scope
        is_shallow, collection = scope.is_shallow or "shallow" in dict(group.keywords), joined(scope.path, path)
        start = joined(scope.shallow_path, path) if is_shallow else collection
        key = self._text(bound, group.keyword("param")) or "id"
        member, nested = joined(start, f"{{{key}}}"), joined(start, f"{{{singular(name)}_{key}}}")
        if group.name == "resource":
            member, nested, name = collection, collection, plural(name)
        module = joined(scope.module, module)
        return _RailsScope(nested, module, controller or name, collection, member, scope.shallow_path, is_shallow)

    def _resources(self, bound: Bound, call: Call, outer: _RailsScope) -> Iterator[_Route]:
        only, left_out = call.keyword("only"), self._words(bound, call.keyword("except"))
        for name in (each for each in call.arguments if isinstance(each, str)):
            scope = self._inside(bound, outer, call, name)
            controller = _controller(scope.module, scope.controller)
            is_known = self._tracer.function(bound.frame.path, controller, (Kind.CLASS,))
            for action, _, verbs, tail in _ACTIONS[call.name == "resource" :]:
                handler = self._method(bound, controller, action)
                is_wanted = action in self._words(bound, only) if only else bool(handler or not is_known)
                if is_wanted and action not in left_out:
                    start = scope.member if tail.startswith("{") else scope.collection
                    yield _Route(verbs, joined(start, tail.removeprefix("{id}")), handler)

    def _rails(self, bound: Bound, call: Call, scope: _RailsScope) -> Iterator[_Route]:
        given, target = call.argument(0), call.keyword("to")
        if call.name == "root":
            given, target = "", target or given
        elif call.name not in (*VERBS, "match"):
            return
        elif given is None and call.keywords:  # `get "cart" => "carts#show"`
            given, target = call.keywords[0]
        name, place = self._text(bound, given), self._text(bound, call.keyword("on"))
        controller, _, action = target.rpartition("#") if isinstance(target, str) else ("", "", "")
        implied, _, last = name.strip("/").rpartition("/")
        controller = controller or self._text(bound, call.keyword("controller")) or scope.controller or implied
        action = action or self._text(bound, call.keyword("action")) or (last.replace("-", "_") if not target else "")
        verbs = verbs_given(self._tracer, bound.at(call.keyword("via"))) or [ANY_METHOD]
        start = getattr(scope, place) if place in ("member", "collection") else scope.path
        yield _Route(
            verbs if call.name == "match" else ["GET" if call.name == "root" else call.name.upper()],
            re.sub(r"\((?:[^()]|\([^()]*\))*\)", "", joined(start, self._text(bound, call.keyword("path")) or name)),
            self._method(bound, _controller(scope.module, controller), action),
        )

    def _php(self, bound: Bound, call: Call, groups: Sequence[Call]) -> Iterator[_Route]:
        is_resource = call.name in ("resource", "apiResource")
        given = call.arguments[call.name in ("match", "map") :]
        if len(given) < 2 or not (is_resource or call.name in (*VERBS, "any", "match", "map")):
            return
        root = list(spine(call))[-1]
        words = self._tracer.words(bound.frame.path, root.callee.rpartition(chains.SEPARATOR)[0])
        receiver = getattr(root.receiver, "name", "").lower()
        if CLIENT_LIBRARY.search(words) or not (groups or _PHP_ROUTER.search(f"{receiver} {words}")):
            return
        # Laravel serves this file under /api.
        paths, controller = ["api" if f"/{bound.frame.path}".endswith("/routes/api.php") else ""], ""
        namespace = "App.Http.Controllers"
        for each in (each for group in (*groups, call) for each in reversed(list(spine(group)))):
            first = each.argument(0)
            options = first if isinstance(first, Call) and first.name == RECORD else Call(RECORD)
            if each.name in ("prefix", "group"):
                paths.append(self._text(bound, options.keyword("prefix") or first))
            if inner := self._text(bound, first if each.name == "namespace" else options.keyword("namespace")):
                namespace = _php_class(namespace, inner)
            controller = first.chain if each.name == "controller" and isinstance(first, Name) else controller
        name = self._text(bound, given[0])
        if is_resource:
            yield from self._laravel_resource(bound, call, joined(*paths), namespace)
        elif _is_action(given[1], controller):
            verbs = verbs_given(self._tracer, bound.at(call.argument(0) if given != call.arguments else call.name))
            name = re.sub(r"\[/.*\]$", "", joined(*paths, name)).replace("?}", "}")
            yield _Route(verbs or [ANY_METHOD], name, self._action(bound, given[1], namespace, controller))

    def _laravel_resource(self, bound: Bound, call: Call, prefix: str, namespace: str) -> Iterator[_Route]:
        *parents, own = self._text(bound, call.argument(0)).split(".")
        start = joined(prefix, *(f"{each}/{{{singular(each)}}}" for each in parents), own)
        limits = {
            each.name: [word for given in each.arguments for word in self._words(bound, given)]
            for each in spine(bound.form)
        }
        if isinstance(options := call.argument(2), Call):
            limits |= {key: self._words(bound, value) for key, value in options.keywords}
        left_out = [*limits.get("except", ()), *(("create", "edit") if call.name == "apiResource" else ())]
        for _, action, verbs, tail in _ACTIONS:
            if action in limits.get("only", [action]) and action not in left_out:
                tail = tail.replace("new", "create").replace("id", singular(own.rpartition("/")[2]), tail[:1] == "{")
                yield _Route(
                    verbs, joined(start, tail), self._action(bound, Call(LIST, (call.argument(1), action)), namespace)
                )

    def _action(self, bound: Bound, given: Form, namespace: str, controller: str = "") -> Place | None:
        """`[Carts::class, 'show']`, `Carts::class . ':show'`, `'Carts@show'`, or a class that can be invoked."""
        given = given.keyword("uses") if isinstance(given, Call) and given.name == RECORD else given
        holder, name = given, "__invoke"
        if isinstance(given, Call) and given.name in (LIST, JOINED) and len(given.arguments) == 2:
            holder, name = given.arguments[0], self._text(bound, given.arguments[1]).lstrip(":@")
        elif isinstance(given, str):
            holder, _, name = given.rpartition("@")
        if isinstance(holder, str) and holder:
            controller = chains.MODULE + _php_class(namespace, holder)
        return self._method(bound, holder.chain if isinstance(holder, Name) else controller, name + chains.METHOD)


def _is(form: Form, name: str) -> bool:
    return isinstance(form, Call) and form.name == name


def _is_action(form: Form, controller: str) -> bool:
    """A cache's `get` looks like a route but for this argument, which is its default."""
    if isinstance(form, str):
        return bool(controller or re.fullmatch(r"[\w\\]+[@:]\w+", form))
    if isinstance(form, Call):
        return form.keyword("uses") is not None or (form.name in (LIST, JOINED) and len(form.arguments) == 2)
    return isinstance(form, Function) or (isinstance(form, Name) and form.name == "class")


def _php_class(namespace: str, written: str) -> str:
    dotted = re.sub(r"\\+", ".", written)
    return dotted.lstrip(".") if dotted.startswith((".", "App.")) else f"{namespace}.{dotted}"


def _groups(form: Form) -> list[Call]:
    """Outermost first."""
    groups = []
    while isinstance(form, Call) and isinstance(form := form.keyword(WITHIN), Call):
        groups.append(form)
    return groups[::-1]


def _controller(module: str, name: str) -> str:
    """The chain of a Rails controller."""
    parts = joined("" if name.startswith("/") else module, name).strip("/").split("/")
    return f"{chains.GLOBAL}|{'::'.join(map(camel_case, parts))}Controller"
