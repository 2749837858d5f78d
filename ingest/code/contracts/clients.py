"""Calls that send an HTTP request."""

import re
from collections.abc import Iterator, Sequence

from graph.model.ports import ANY_METHOD, End
from ingest.code.contracts.routes import CLIENT_LIBRARY, verb_called, verbs_given
from ingest.code.contracts.texts import Texts
from ingest.code.contracts.tracing import Bound, Tracer
from ingest.code.forms import RECORD, Call, Form, Name, Parameter
from ingest.code.languages import family_of

# These take the method, if at all, as an argument or an option.
_SENDS = {"fetch", "$fetch", "useFetch", "request", "axios", "got", "ky", "ajax", "exchange", "urlopen", "Request"}
_SENDS |= {"NewRequest", "NewRequestWithContext", "HttpRequestMessage", "RestRequest", "stream", "open", "ofetch"}
_SENDS |= {"curl_init", "file_get_contents", "requestAsync"}
_SURELY_SENDS = re.compile(r"\$?fetch|axios|urlopen|NewRequest\w*|HttpRequestMessage|request|curl_\w+")
_BUILDS = ("uri", "url", "newBuilder", "target")
_CLIENT_LIKE = re.compile(r"http|client|session|\bapi\b|rest|agent|fetch")
_BASES = ("baseurl", "base_url", "baseaddress", "prefixurl", "base_uri")
_TAKES_BASE = (
    "baseUrl",
    "rootUri",
    "SetBaseURL",
    "SetHostURL",
    "create",
    "RestClient",
    "Client",
    "ClientSession",
    "new",
)
_ABSOLUTE = re.compile(r"https?://|\$\{[^{}]*:https?://")
_ROOTED = re.compile(r"(?:\$?\{[^/]*\})?/|\$\{")
_URL_NAME = re.compile(r"(?i)ur[il]|link|href|path|endpoint")
_INCOMING = re.compile(r"(?i)cookies|args|form|headers?|\w*params|query|get|post|meta|json|data|files|values")
_MOST_DEPTH = 12


class Clients:
    def __init__(self, tracer: Tracer, texts: Texts) -> None:
        self._tracer = tracer
        self._texts = texts

    def of(self, bound: Bound, call: Call, row: Sequence[Call]) -> Iterator[End]:
        address = self._address(bound, call)
        is_incoming = call.name != "new" and isinstance(call.receiver, Name) and _INCOMING.fullmatch(call.receiver.name)
        if address is None or is_incoming:
            return
        words = self._tracer.words(bound.frame.path, call.callee)
        is_library = bool(CLIENT_LIBRARY.search(words) or _SURELY_SENDS.fullmatch(call.name))
        is_library = is_library or (isinstance(call.receiver, Name) and call.receiver.name == "http")
        options = [
            each for given in call.arguments for each in self._tracer.follow(bound.at(given)) if _is_record(each)
        ]
        for text in self._urls(bound, address, options):
            is_path = _ROOTED.match(text) or re.match(r"[\w-]+/", text)
            is_open = re.fullmatch(r"(?:\{[^{}]*\})+", text) and (bound.frame.call or _URL_NAME.search(text))
            if (
                _ABSOLUTE.match(text)
                or (is_path and (is_library or _CLIENT_LIKE.search(words)))
                or (is_library and is_open)
            ):
                name = text if _ABSOLUTE.match(text) else self._with_base(bound, call, options, text)
                hints = [each.name for each in [call.receiver] if isinstance(each, Name | Parameter)]
                for method in self._methods(bound, call, row, options):
                    yield End(kind="http", role="consumes", name=name, method=method, line=call.line, hints=hints)

    def _address(self, bound: Bound, call: Call) -> Form:
        if call.name in ("curl_easy_setopt", "curl_setopt"):
            option = call.argument(1)
            return call.argument(2) if isinstance(option, Name) and option.name == "CURLOPT_URL" else None
        if verb_called(call.name) or (call.name in _BUILDS and call.receiver):
            return None if call.name.isupper() else call.argument(0, "url", "uri", "path")
        if family_of(bound.frame.path) == "ruby":  # where `fetch` reads a hash
            return call.argument(0) if _net_http_verb(call) else None
        if call.name not in _SENDS:
            return None
        given = call.arguments[call.name.endswith("Context") :]
        is_method_first = len(given) > 1 and (call.name.startswith(("New", "Http")) or self._takes_method(bound, call))
        if call.name in ("open", "stream") and not is_method_first:
            return None
        return call.keyword("url", "uri") or next(iter(given[is_method_first:]), None)

    def _takes_method(self, bound: Bound, call: Call) -> bool:
        """As its first argument."""
        given = call.argument(0)
        if call.name == "request" and bound.frame.path.endswith(".py"):
            return True
        is_named = isinstance(given, Name | Parameter) and given.name.lower() in ("method", "verb")
        return is_named or bool(verbs_given(self._tracer, bound.at(given)))

    def _urls(self, bound: Bound, address: Form, options: Sequence[Bound]) -> list[str]:
        first = self._tracer.follow(bound.at(address))[0]
        if not _is_record(first):
            return self._texts.of(bound.at(address))
        if url := self._option(options, "url", "uri"):
            return self._texts.of(url)
        host, path = self._option(options, "hostname", "host"), self._option(options, "path")
        return [f"http://{self._texts.first(host)}{each}" for each in self._texts.of(path)] if host and path else []

    def _methods(self, bound: Bound, call: Call, row: Sequence[Call], options: Sequence[Bound]) -> list[str]:
        if verb := verb_called(call.name) or _net_http_verb(call):
            return [verb]
        option = self._option([bound.at(call), *options], "method", "type")
        given = [option] if option else [bound.at(each) for each in call.arguments[:3]]
        given += [bound.at(each.argument(0)) for each in row if each.name == "method"]
        verbs = [verb for each in given for verb in verbs_given(self._tracer, each)]
        verbs = verbs or [verb for each in row if call.name in _BUILDS and (verb := verb_called(each.name))][-1:]
        if not verbs and not option and call.name in ("urlopen", "Request") and bound.frame.path.endswith(".py"):
            return ["GET" if call.argument(1, "data") is None else "POST"]
        is_unknown = (
            option or call.name.startswith(("New", "Http", "curl", "exchange")) or self._takes_method(bound, call)
        )
        return verbs or [ANY_METHOD if is_unknown else "GET"]

    def _with_base(self, bound: Bound, call: Call, options: Sequence[Bound], text: str) -> str:
        base = self._option(options, *_BASES)
        maker = bound.at(call.receiver if call.receiver else Name(call.name, call.callee))
        for _ in range(_MOST_DEPTH):
            maker = self._tracer.follow(maker)[0]
            if base or not isinstance(made := maker.form, Call):
                break
            given = [each for form in made.arguments for each in self._tracer.follow(maker.at(form))]
            base = self._option([maker, *filter(_is_record, given)], *_BASES)
            if not base and made.name == "new" and made.keyword("url"):  # Faraday
                base = maker.at(made.keyword("url"))
            if not base and made.name in _TAKES_BASE and given and not _is_record(given[0]):
                base = given[0] if "//" in self._texts.first(given[0]) or "$" in self._texts.first(given[0]) else None
            maker = maker.at(made.receiver)
        if base is None or text.startswith("$"):
            return text if _ROOTED.match(text) or text.startswith("{") else f"/{text}"
        return self._texts.first(base).rstrip("/") + ("" if text.startswith(("/", "{^")) else "/") + text

    def _option(self, records: Sequence[Bound], *names: str) -> Bound | None:
        given = ((each, each.form.keyword(*names)) for each in records if isinstance(each.form, Call))
        return next((each.at(value) for each, value in given if value is not None), None)


def _net_http_verb(call: Call) -> str:
    """Of Ruby's `Net::HTTP::Post.new(url)`."""
    made = call.receiver
    is_request = call.name == "new" and isinstance(made, Name) and getattr(made.holder, "name", "") == "HTTP"
    return verb_called(made.name) if is_request and isinstance(made, Name) else ""


def _is_record(bound: Bound) -> bool:
    return isinstance(bound.form, Call) and bound.form.name == RECORD
