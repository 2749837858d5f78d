"""gRPC servers and clients, recognised by the names that protoc's plugins generate."""

import re
from collections.abc import Iterator

from graph.model.ports import End, Place
from ingest.code import chains
from ingest.code.chains import Chain
from ingest.code.contracts.tracing import Bound, Tracer, word_of
from ingest.code.forms import Call, Form, Name
from ingest.code.model import FileParse
from ingest.code.resolve.facts import TooDeep
from ingest.code.resolve.values import Kind, Value

_STUB = re.compile(r"(?:New)?([A-Z]\w*?)(?:Blocking|Future|Async|Promise)?(?:Client|Stub)")
_MAKES_STUB = re.compile(r"[nN]ew\w*Stub|Stub|connect|new|with_interceptor")
_SAME_STUB = re.compile(r"with[A-Z_]\w*|clone|unwrap|expect|lock|get|accept_compressed|send_compressed")
_BASE = re.compile(r"(?:Unimplemented(\w+)(?:Server|Handler)|(\w+?)(?:ImplBase|Servicer|Base|Server))")
_REGISTERS = re.compile(r"Register(\w+)Server|add_(\w+)Servicer_to_server|New(\w+)Handler")
_GENERATED = re.compile(r"(?i)grpc|proto(?!col|type)|pb\b|pb2|tonic|\wconnect\b|connectrpc")
_NO_METHODS = re.compile(
    r"_|close$|wait_?for_?ready|get_?channel|mustEmbed|with[A-Z_]|clone$|unwrap$|bind$", re.IGNORECASE
)
_VERB = re.compile(r"(?:Add|Get|Create|Make|Build|Use)[A-Z]")
_MOST_DEPTH = 5


def rpc_key(name: str) -> str:
    """The same for each language's spelling of a service's or a method's name."""
    return name.replace("_", "").lower()


class Rpcs:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._facts = tracer.facts

    def may_take_part(self, parse: FileParse) -> bool:
        return self._facts.is_filed("rpc") or _GENERATED.search(" ".join(parse.imports)) is not None

    def calls(self, path: str, parse: FileParse) -> Iterator[End]:
        for source, counts in parse.references.items():
            for chain in counts:
                parts = chain.split(chains.SEPARATOR)[:40]
                for at in (
                    at for at in range(1, len(parts) - 1) if parts[at + 1] == chains.CALL and parts[at][0] == "."
                ):
                    service = self._service(path, chains.SEPARATOR.join(parts[:at]))
                    if service and (method := self._method(service, word_of(parts[at]))):
                        yield End(kind="grpc", role="consumes", name=f"{service}/{method}", source=source)

    def subclasses(self, path: str, parse: FileParse) -> Iterator[End]:
        """Classes that extend a generated base, at any distance."""
        for symbol in (each for each in parse.symbols if chains.bases_key(each.qualname) in parse.bindings):
            try:
                order = self._tracer.evaluator.classes.order(own := Value(Kind.CLASS, path, symbol.qualname))
            except TooDeep:
                continue
            holders = [own, *(each for each in order if each.kind == Kind.CLASS)]
            bases = ((each.path, chain) for each in holders for chain in self._bases(each))
            if service := next(filter(None, (self._served(*each) for each in bases)), ""):
                yield from self._methods_of(service, own, symbol.qualname)

    def registered(self, bound: Bound, call: Call, source: str) -> Iterator[End]:
        path = bound.frame.path
        if call.name in ("GrpcMethod", "GrpcStreamMethod") and call.is_decorator:
            *holder, own = source.split(".")
            names = [each for each in call.arguments if isinstance(each, str)] + [*holder[-1:], own][
                len(call.arguments) :
            ]
            yield End(kind="grpc", role="provides", name="/".join(names[:2]), handler=(path, source))
        elif call.name == "addService" and len(call.arguments) == 2:
            yield from self._added(bound, call.arguments[0], call.arguments[1])
        elif (match := _REGISTERS.fullmatch(call.name)) and self._is_service(
            service := next(filter(None, match.groups())), path, call.callee
        ):
            for given in self._instances(bound, call.arguments):
                yield from self._methods_of(service, given, "")

    def _added(self, bound: Bound, definition: Form, methods: Form) -> Iterator[End]:
        """Node's `addService(package.Cart.service, {...})`."""
        is_dynamic = isinstance(definition, Name) and definition.name == "service"
        named = definition.holder if isinstance(definition, Name) and is_dynamic else definition
        if not isinstance(named, Name):
            return
        service = named.name if is_dynamic else named.name.removesuffix("Service")
        for given in self._instances(bound, [methods]):
            yield from self._methods_of(service, given, "")
        for record in self._tracer.follow(bound.at(methods)):
            for name, value in record.form.keywords if isinstance(record.form, Call) else ():
                value = value.receiver if isinstance(value, Call) and value.name == "bind" else value
                found = self._tracer.function(record.frame.path, value.chain) if isinstance(value, Name) else None
                yield End(
                    kind="grpc", role="provides", name=f"{service}/{name}", handler=found and (found.path, found.name)
                )

    def _instances(self, bound: Bound, given: list[Form] | tuple[Form, ...]) -> Iterator[Value]:
        for form in given:
            chain = chains.then(form.callee, chains.CALL) if isinstance(form, Call) and form.callee else ""
            values = self._tracer.contents(self._tracer.values(bound.frame.path, chain or getattr(form, "chain", "")))
            yield from sorted(each._replace(inner=None) for each in values if each.kind in (Kind.INSTANCE, Kind.SELF))

    def _methods_of(self, service: str, owner: Value, source: str) -> Iterator[End]:
        try:
            parts = self._tracer.evaluator.classes.parts(Value(Kind.CLASS, owner.path, owner.name))
        except TooDeep:
            return
        for part in parts:
            for each in self._facts.whole(part.path).symbols:
                is_own = each.kind == "function" and each.qualname == f"{part.name}.{each.name}"
                is_own = is_own and each.name != part.name.rpartition(".")[2]
                if (
                    is_own
                    and (method := self._method(service, each.name))
                    and self._is_defined((part.path, each.qualname))
                ):
                    name = f"{service}/{method}"
                    yield End(
                        kind="grpc", role="provides", name=name, source=source, handler=(part.path, each.qualname)
                    )

    def _is_defined(self, place: Place) -> bool:
        return chains.PROTOTYPE not in (self._facts.binding(*place) or ())

    def _method(self, service: str, name: str) -> str:
        """Empty for a name that the repo's own .proto files, or its spelling, show to be no RPC."""
        spellings = [name, name.removesuffix("Async")]
        if self._facts.is_filed("rpc", rpc_key(service)):
            return next(
                (each for each in spellings if self._facts.is_filed("rpc", rpc_key(service), rpc_key(each))), ""
            )
        return "" if _NO_METHODS.match(name) else spellings[1]

    def _bases(self, owner: Value) -> tuple[Chain, ...]:
        return self._facts.binding(owner.path, chains.bases_key(owner.name)) or ()

    def _served(self, path: str, base: Chain) -> str:
        *holders, name = map(word_of, base.split(chains.SEPARATOR))
        if name in ("Service", "CallbackService") and holders and path.endswith((".h", ".cc", ".cpp", ".hpp")):
            service = holders[-1]
        elif path.endswith(".rs"):
            return name if f"{rpc_key(name)}server" in rpc_key(self._tracer.words(path, base)) else ""
        else:
            service = next(filter(None, match.groups())) if (match := _BASE.fullmatch(name)) else ""
        return service if service and (holders[-1:] == [service] or self._is_service(service, path, base)) else ""

    def _is_service(self, service: str, path: str, chain: Chain) -> bool:
        if self._facts.is_filed("rpc", rpc_key(service)):
            return True
        places = " ".join(each.path for each in self._tracer.values(path, chain))
        return _GENERATED.search(f"{places} {self._tracer.words(path, chain)}") is not None

    def _service(self, path: str, receiver: Chain) -> str:
        try:
            return self._facts.ask(self._stub, path, receiver, _MOST_DEPTH)
        except TooDeep:
            return ""

    def _stub(self, path: str, chain: Chain, depth: int) -> str:
        """The service of which an expression is a stub."""
        parts = chain.split(chains.SEPARATOR)
        is_value = False
        while len(parts) > 1 and parts[-1][:1] != chains.MEMBER:
            is_value = is_value or parts[-1] in (chains.CALL, chains.INSTANCE, chains.DECLARED)
            parts.pop()
        name, holder, named = word_of(parts[-1]), chains.SEPARATOR.join(parts[:-1]), chains.SEPARATOR.join(parts)
        outer = word_of(parts[-2]) if holder else ""
        values = sorted(self._tracer.values(path, named), key=lambda each: each[:3])
        for route in (each.key.split("\t") for each in values if each.kind == Kind.EXTERNAL and not holder):
            outer, name = route[-2:] if len(route) > 1 and _STUB.fullmatch(route[-1]) else (outer, name)  # an alias
        if is_value:
            made = outer if _MAKES_STUB.fullmatch(name) and outer else name
            stub = _STUB.fullmatch(made)
            service = stub[1] if stub else made.removesuffix("Grpc") if "Stub" in name else ""
            is_generated = (
                outer == service
                or "Stub" in name
                or (path.endswith(".rs") and "_client" in self._tracer.words(path, named))
            )
            is_generated = is_generated or (not _VERB.match(name) and self._is_service(service, path, named))
            if service and is_generated:
                return service
            if (
                path.endswith(("js", "ts"))
                and name[:1].isupper()
                and "loadpackagedefinition" in self._tracer.words(path, holder)
            ):
                return name
            if holder and _SAME_STUB.fullmatch(name):
                return self._facts.ask(self._stub, path, holder, depth - 1) if depth else ""
        sources = [(path, named[1:])] if named[:1] == chains.VARIABLE and not holder else []
        for value in values:
            sources += [(value.path, value.key)] if value.kind == Kind.FIELD else []
            sources += (
                [(value.path, chains.returns_key(value.name))] if value.kind == Kind.FUNCTION and is_value else []
            )
        origins = (
            (at, each) for at, key in dict.fromkeys(sources) for each in self._facts.binding(at, key) or () if depth
        )
        return next(filter(None, (self._facts.ask(self._stub, *each, depth - 1) for each in origins)), "")
