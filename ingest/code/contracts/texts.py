"""Evaluates a form to the strings that it may have.

Unknown parts stay as holes: `{name}` is any value, `{^name}` one that the caller passes, `{@function}` the path of a
handler's incoming request, and `${KEY:default}` a setting.
"""

import re
from collections.abc import Iterable
from itertools import islice, product

from ingest.code.contracts.tracing import Bound, Tracer
from ingest.code.forms import EITHER, INDEXED, JOINED, LIST, Call, Form, Name, Parameter

_MOST_TEXTS = 6
_MOST_DEPTH = 12
_MOST_CHARS = 4000
_SAME_AS_ARGUMENT = {"create", "URI", "URL", "Uri", "Url", "str", "String", "from", "of", "valueOf", "parse", "Parse"}
_SAME_AS_ARGUMENT |= {"fromHttpUrl", "fromUriString", "Value", "TrimSuffix", "TrimRight", "text", "dedent", "url"}
_SAME_AS_ARGUMENT |= {"Ok", "Some", "string", "requireNonNull", "Field", "asList", "singletonList", "singleton"}
_SAME_AS_RECEIVER = re.compile(
    r"(?i)to_?(?:ur[il])?_?(?:string|owned)?|string|c_str|as_str|into|clone|[lr]?strip|trim\w*|replace|unwrap|expect|parse"
    r"|build(?:AndExpand)?|encode|query_?params?"
)
_APPENDS = ("append", "concat", "path", "resolve", "pathSegment", "JoinPath", "join", "urljoin")
_FORMATS = ("format", "format!", "Sprintf", "sprintf", "Format", "formatted")
_SLOT = re.compile(r"%\(\w+\)s|%[-+#\d.]{0,6}[sdvqfxi]|(?<!\$)\{[\w:?.]{0,40}\}")
_SETTINGS = re.compile(r"(?i)^(?:env(?:iron(?:ment)?)?|_?config(?:uration)?(?:service)?|viper|System|cfg|conf)$")
_READS_SETTING = re.compile(
    r"(?i)\w{0,60}env(?:ironment_?variable|_?var|_?or\w*|_?with\w*|_?default)?|config|ConfigProperty"
)
_OR_ELSE = re.compile(r"unwrap_or|orElse|getOrDefault")
_INCOMING = ("url", "originalUrl", "path", "Path", "RequestURI")
_ONLY_SETTING = re.compile(r"\$\{([^{}:]*)\}")


class Texts:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer

    def of(self, bound: Bound, depth: int = _MOST_DEPTH) -> list[str]:
        """Never empty. A list gives the texts of its items."""
        if depth <= 0:
            return ["{}"]
        found = [text for each in self._tracer.follow(bound) for text in self._plain(each, depth - 1)]
        return _chosen([text[:_MOST_CHARS] for text in found], _hole(bound.form))

    def first(self, bound: Bound) -> str:
        return self.of(bound)[0]

    def _plain(self, bound: Bound, depth: int) -> list[str]:
        form = bound.form
        if isinstance(form, str):
            return [form]
        if isinstance(form, Call):
            return self._called(form, bound, depth)
        if isinstance(form, Parameter) and form.default is not None and not bound.frame.call:
            return self.of(bound.at(form.default), depth)
        if isinstance(form, Name) and isinstance(holder := form.holder, Name) and holder.name == "env":
            return [f"${{{form.name}}}"]
        return [_hole(form)]

    def _called(self, call: Call, bound: Bound, depth: int) -> list[str]:
        def each_of(forms: Iterable[Form]) -> list[list[str]]:
            return [self.of(bound.at(each), depth) for each in forms]

        name, given, receiver = call.name, call.arguments, call.receiver
        if name == JOINED:
            return _joined(each_of(given), "")
        if name in (LIST, EITHER) or name.startswith("[]"):
            return [text for texts in each_of(given) for text in texts]
        if name in _FORMATS and (given or receiver):
            is_method = receiver is not None and not self.of(bound.at(receiver), depth)[0].startswith("{")
            is_method = is_method or (receiver is not None and _SLOT.search("".join(map(str, given[:1]))) is None)
            is_method = is_method and not (isinstance(receiver, Name) and receiver.name in ("fmt", "String", "util"))
            named = {key: self.of(bound.at(value), depth)[0] for key, value in call.keywords}
            filled = product(*each_of([receiver, *given] if is_method else given))
            return [_filled(texts[0], texts[1:], named) for texts in islice(filled, _MOST_TEXTS)]
        if setting := self._setting(call, bound, depth):
            return [setting]
        if _OR_ELSE.match(name) and given:
            return [text for texts in each_of([receiver, given[-1]]) for text in texts]
        if name == "join" and isinstance(receiver, str) and given and isinstance(given[0], Call):
            return _joined(each_of(given[0].arguments), receiver)
        if given and (name in _APPENDS or (name in ("URL", "Uri") and len(given) == 2)):
            parts = [receiver] if isinstance(receiver, Call) or name == "concat" else []
            parts += given[::-1] if name == "URL" else given
            joined = _joined(each_of(parts), "" if name in ("append", "concat") else "/")
            return [re.sub(r"(?<!:)//+", "/", each) for each in joined]
        if name in _SAME_AS_ARGUMENT and (given or call.keywords):
            return self.of(bound.at(call.argument(0, "value", "default")), depth)
        return self.of(bound.at(receiver), depth) if receiver and _SAME_AS_RECEIVER.fullmatch(name) else [_hole(call)]

    def _setting(self, call: Call, bound: Bound, depth: int) -> str:
        """`getenv("A", "b")`, `config["A"]` and their like."""
        holder = call.receiver.name if isinstance(call.receiver, Name | Parameter | Call) else ""
        is_look_up = call.name == INDEXED or call.name.lower().startswith(("get", "var", "fetch"))
        if not (_READS_SETTING.fullmatch(call.name) or (is_look_up and _SETTINGS.search(holder))):
            return ""
        key = self.of(bound.at(call.argument(0, "name")), depth)[0]
        default = call.argument(1, "default", "defaultvalue")
        fallback = "" if default is None else self.of(bound.at(default), depth)[0]
        return "" if "{" in key else _with_default(key.replace(":", "."), fallback)


def _with_default(key: str, default: str) -> str:
    return f"${{{key}:{default}}}" if default and not re.fullmatch(r"\{[^{}]*\}", default) else f"${{{key}}}"


def _chosen(texts: list[str], hole: str) -> list[str]:
    """What is known outranks a hole, and a setting takes a plain text beside it as its default."""
    known = [each for each in dict.fromkeys(texts) if not re.fullmatch(r"\{[^{}^@]*\}", each)]
    settings = [each for each in known if _ONLY_SETTING.fullmatch(each)]
    if len(settings) == 1 and len(known) == 2:
        return [_with_default(settings[0][2:-1], next(each for each in known if each not in settings))]
    return known[:_MOST_TEXTS] or [next((each for each in texts if each != "{}"), hole)]


def _hole(form: Form) -> str:
    if isinstance(form, Parameter):
        return f"{{{'^' * (form.function[:1] not in ('', '@'))}{form.name}}}"
    root: Form = form
    while isinstance(root, Name) and root.holder is not None:
        root = root.holder
    if isinstance(form, Name) and isinstance(root, Parameter) and form.name in _INCOMING and root.name[:1] == "r":
        return f"{{@{root.function}}}"
    return "{" + (re.sub(r"\W", "", form.name) if isinstance(form, Name | Call) else "") + "}"


def _joined(parts: list[list[str]], separator: str) -> list[str]:
    return [separator.join(each) for each in islice(product(*parts), _MOST_TEXTS)]


def _filled(template: str, given: tuple[str, ...], named: dict[str, str]) -> str:
    rest = iter(given)

    def value(slot: re.Match[str]) -> str:
        key = re.sub(r"^%\(|\)s$|[{}]", "", slot[0]).partition(":")[0]
        if key.isdigit():
            return "".join(given[int(key) : int(key) + 1]) or "{}"
        return named.get(key, f"{{{key}}}") if key.isidentifier() else next(rest, "{}")

    return _SLOT.sub(value, template)
