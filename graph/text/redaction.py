"""Finds secrets, and replaces them before text is sent or stored, since nothing published is ever deleted.

A secret is known by its own shape, through the rules in `secret_rules/`, or by the name that it is given. A replacement
never crosses a quote or a line end, so code keeps its syntax and its line numbers. The rules run in RE2,
and the patterns here are bounded or possessive, which keeps the time linear.
"""

import math
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import re2

from graph.text.prose import FULL_WIDTH

# Raise this when the rules find more. Every store then passes its text through them again before it answers.
RULES_VERSION = 1
# A bare word is valid wherever a secret can stand: in a string, a URL, a comment or a YAML value.
REDACTED = "REDACTED"

Span = tuple[int, int]
T = TypeVar("T")

# Fields that must go on naming what they name, and those that hold whole files, which are redacted as they are read.
_KEPT_FIELDS = frozenset(
    {"id", "key", "idempotency_key", "path", "repo", "scopes", "checkout", "about", "cites", "cited", "bases"}
    | {"commit", "commits", "content_hash", "waives", "changes", "diff", "files", "base64", "working_copy"}
)
_BETWEEN_QUOTES = re.compile(r"""(?>[^\r\n"'`\\]|\\[^\r\n"'`])++""")


def redact(text: str) -> str:
    return replaced(text, secret_spans(text))


def redacted(value: T, change: Callable[[str], str] = redact) -> T:
    """A model, or anything that JSON holds, with all its texts redacted. What holds no secret is not copied."""
    result: Any = value
    if isinstance(value, str):
        result = change(value)
    elif isinstance(value, list | tuple):
        items = [redacted(each, change) for each in value]
        result = getattr(value, "_make", type(value))(items)
    elif isinstance(value, dict):
        result = {name: each if name in _KEPT_FIELDS else redacted(each, change) for name, each in value.items()}
    elif hasattr(value, "model_fields_set"):
        fields = {name: getattr(value, name) for name in value.model_fields_set}
        changed = {name: each for name, each in redacted(fields, change).items() if each != fields[name]}
        result = result.model_copy(update=changed) if changed else value
    return value if result == value else result


def secret_spans(text: str, *, is_literal: Callable[[Span], bool] | None = None) -> list[Span]:
    """In source code, `is_literal` tells whether a span lies in a string or a comment. Nothing else is a secret."""
    data = _ascii(text)
    rules, stems = _keywords().found_in(data)
    if not (rules or stems):
        return []
    found = [span for rule in rules for span in _matches(rule, data, text)]
    if stems:
        found += [*_private_keys(text), *_kubernetes_secrets(text), *_named_values(text, data, stems)]
    pieces = (each for span in filter(is_literal, found) for each in _BETWEEN_QUOTES.finditer(text, *span))
    spans = {each.span() for each in pieces if each[0] != REDACTED}
    copies = copies_of({text[start:end] for start, end in spans})(text) if spans else ()
    return sorted({*spans, *filter(is_literal, copies)})


def replaced(text: str, spans: Iterable[Span]) -> str:
    pieces, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], REDACTED]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def copies_of(secrets: Iterable[str]) -> Callable[[str], Iterator[Span]]:
    """Finds those of `secrets` that no word or name is likely to equal, wherever they stand."""
    wanted = [each for each in secrets if len(each) >= 8 and each.isascii() and _is_mixed(each)]
    options = _options(case_sensitive=True)
    options.max_mem, options.longest_match = 2**30, True
    pattern = wanted and re2.compile(_ascii("|".join(map(re2.escape, wanted))), options)

    def copies(text: str) -> Iterator[Span]:
        for start, end in (each.span() for each in pattern.finditer(_ascii(text))) if pattern else ():
            if not re.search("[A-Za-z0-9]", text[start - 1 : start] + text[end : end + 1]):
                yield start, end

    return copies


def could_be(masked: str, text: str) -> bool:
    """Whether `masked` may be `text` with some parts redacted."""
    if REDACTED not in masked:
        return masked == text
    first, *middle, last = masked.split(REDACTED)
    if not (text.startswith(first) and text.endswith(last)):
        return False
    at = len(first)
    for part in middle:
        if (at := text.find(part, at + 1)) < 0:
            return False
        at += len(part)
    return at < len(text) - len(last)


def _ascii(text: str) -> bytes:
    """One byte for each character, so that offsets are those of the text."""
    return text.encode("ascii", errors="replace")


# Secrets that are known by their shape.

# Our own rules stand in for these, which take names, commit hashes or whole lines for secrets.
_UNUSED_RULES = (
    "generic-api-key",
    "private-key",
    "slack-webhook-url",
    "sourcegraph-access-token",
    "curl-auth-header",
    "curl-auth-user",
)
# Gitleaks wants a quote or a space after a token. In prose and markup, any punctuation may follow.
_THEIR_END, _OUR_END = r"""(?:[\x60'"\s;]|\\[nr]|$)""", r"(?:[^\w-]|$)"
_STEMS = ("pass", "pw", "secret", "token", "key", "auth", "cred", "salt", "sig")
_NOT_ASCII = "??"  # What a Chinese name becomes in `_ascii`.
_CHINESE_NAME = re.compile("密码|密碼|口令|密钥|秘钥|令牌")


class _Rule(NamedTuple):
    regex: str
    group: int
    entropy: float
    allowed: tuple[str, ...]
    is_chosen: bool


class _Keywords:
    """One pass over a text tells which rules and which names can match in it at all."""

    def __init__(self, rules: Iterable[dict[str, Any]]) -> None:
        self._set = re2.Set.SearchSet(_options(case_sensitive=False))
        self._meanings: list[_Rule | str] = [*_STEMS, _NOT_ASCII]
        for stem in self._meanings:
            self._set.Add(re2.escape(stem).encode())
        for rule in rules:
            self._set.Add("|".join(map(re2.escape, rule["keywords"])).encode())
            allowed = tuple(regex for each in rule.get("allowlists", []) for regex in each.get("regexes", []))
            regex, group = rule["regex"].replace(_THEIR_END, _OUR_END), rule.get("secretGroup", 0)
            self._meanings.append(_Rule(regex, group, rule.get("entropy", 0), allowed, rule.get("chosen", False)))
        self._set.Compile()

    def found_in(self, data: bytes) -> tuple[list[_Rule], list[str]]:
        found = [self._meanings[each] for each in self._set.Match(data) or ()]
        return [each for each in found if isinstance(each, _Rule)], [each for each in found if isinstance(each, str)]


@cache
def _keywords() -> _Keywords:
    files = sorted((Path(__file__).parent / "secret_rules").glob("*.toml"))
    rules = (rule for file in files for rule in tomllib.loads(file.read_text("utf-8"))["rules"])
    return _Keywords(rule for rule in rules if rule["id"] not in _UNUSED_RULES and "path" not in rule)


def _options(*, case_sensitive: bool) -> Any:
    options = re2.Options()
    options.encoding, options.case_sensitive, options.log_errors = re2.Options.Encoding.LATIN1, case_sensitive, False
    return options


@cache
def _compiled(regex: str) -> Any:
    return re2.compile(regex.encode(), _options(case_sensitive=True))


def _matches(rule: _Rule, data: bytes, text: str) -> Iterator[Span]:
    pattern, end = _compiled(rule.regex), 0
    while found := pattern.search(data, end):
        groups = (number for number in range(1, pattern.groups + 1) if found.start(number) >= 0)
        start, end = found.span(rule.group or next(groups, 0))
        # Some rules have a group for another purpose than to mark the secret.
        if not rule.is_chosen and not rule.group and end < found.end() - 2:
            start, end = found.span()
        value = text[start:end]
        is_allowed = any(_compiled(each).search(data[start:end]) for each in rule.allowed)
        if is_allowed or _entropy(value) < rule.entropy or (rule.is_chosen and _is_stand_in(value)):
            continue
        yield start, end


def _entropy(value: str) -> float:
    return -sum(count / len(value) * math.log2(count / len(value)) for count in Counter(value).values())


_KEY_START = re.compile(r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----")
# What lies between the lines of a key: line ends, real or escaped, and the quoting or commenting around them.
_GAP = r"""(?>\\{1,2}[rn]|[bru](?=["'])|//(?=\s)|[\s"'`+,.\\#*>]){0,200}+"""
_KEY_HEADERS = re.compile(rf"""(?:{_GAP}(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\"']{{0,200}}+){{0,5}}""")
_KEY_LINE = re.compile(rf"{_GAP}([A-Za-z0-9+/=]{{40,}}+)")
_KEY_TAIL = re.compile(rf"{_GAP}([A-Za-z0-9+/=]++)(?:{_GAP}(=[A-Za-z0-9+/]{{4}}))?{_GAP}-----END ")
_IS_KUBERNETES_SECRET = re.compile(r"""^kind: *+["']?Secret\b""", re.MULTILINE)
_YAML_DOCUMENT = re.compile(r"(?>^(?!---).*+\n?)++", re.MULTILINE)
_SECRET_DATA = re.compile(r"^(?:data|stringData): *+\r?\n((?>[ \t].*+\n?)++)", re.MULTILINE)
_DATA_VALUE = re.compile(r"""^ ++[\w.-]++: ++["']?([^\s"'|>#][^\s"']*+)""", re.MULTILINE)


def _private_keys(text: str) -> Iterator[Span]:
    """Each line of a key's body. Code that only mentions the markers has none."""
    for start in _KEY_START.finditer(text):
        headers = _KEY_HEADERS.match(text, start.end())
        body = position = headers.end() if headers else start.end()
        while line := _KEY_LINE.match(text, position):
            yield line.span(1)
            position = line.end()
        if position > body and (tail := _KEY_TAIL.match(text, position)):
            yield from (tail.span(group) for group in (1, 2) if tail[group])


def _kubernetes_secrets(text: str) -> Iterator[Span]:
    """Every value of a Secret, whatever its name."""
    for document in _YAML_DOCUMENT.finditer(text) if "Secret" in text and "kind:" in text else ():
        if _IS_KUBERNETES_SECRET.search(text, *document.span()):
            for data in _SECRET_DATA.finditer(text, *document.span()):
                values = _DATA_VALUE.finditer(text, *data.span(1))
                yield from (each.span(1) for each in values if not _is_stand_in(each[1]))


# Secrets that are known by their name.


class _Need(IntEnum):
    """How much a value must look like a secret. The vaguer its name or its place, the more."""

    ANY = 0
    MIXED = 1
    RANDOM = 2


_LONGEST_WORD = 1000  # A longer value is neither a name nor a reference.
_NAME_TAILS = {stem: re.compile(rf"{stem}[\w-]{{0,60}}+".encode()) for stem in _STEMS}
_NAME_HEAD = re.compile(r"[\w.-]*+", re.ASCII)  # Matched against the reversed text.
# Unlike the splitter in `terms`, this drops digits, so that `password2` is a `password`.
_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PASSWORD_NAME = re.compile(
    r"(?:passw(?:or)?d|pass_?(?:phrase|code)|secret|(?:api|secret)_?key|[a-z]_pwd?|[a-z]pwd"
    r"|(?:db|require|key|store|smtp|mail|user|admin|root|ssh|ftp|sql|redis|auth)_?pass)$"
)
_TOKEN_NAME = re.compile(
    r"(?:token|credential|cred|(?:^|_)(?:pass|pwd?|salt)|(?:master|basic|proxy|redis)_?auth|(?:passw(?:or)?d|secret|token|api_?key)_\w+"
    r"|(?:access|private|account|signing|sign|encrypt(?:ion)?|app|master|licen[sc]e|auth|client|subscription|service"
    r"|hmac|aes|jwt|shared|deploy|admin|consumer|webhook)_?key|passw(?:or)?d|secret|api_?key)s?$"
)
_VAGUE_NAME = re.compile(r"(?:key|key_data|(?:^|_)(?:auth|authorization|sig|signature))$")
_QUALIFIER = re.compile(r"(?:_(?:base|prod|production|staging|dev|test|value|string|str|b|old|new|default|plain))+$")
_DESCRIBING_NAME = re.compile(
    r"(?:^|_)(?:file|path|dir|ur[il]|endpoint|name|id|arn|ref|type|kind|field|label|len|length|hasher|regex|re|pattern"
    r"|format|header|algorithm|alg|class|chars|prefix|version|ttl|timeout|expiry|expires|at|error|message|msg|env|var"
    r"|encoding|template|view|form|(?:public|pub|cache|primary|foreign|sort|partition|idempotency|routing)_?key)s?$"
)

_QUOTE = r"""(?:\\{0,3}["'`]|&quot;)"""
_TYPE = r"""(?:\[\d{0,4}\]|\??:\ ?[&\w][\w'.\[\]<>?|\ ]{0,30}?(?=\ ?=\s)
    |\ (?i:string|text|(?:var)?char\(\d+\))(?i:\ not\ null)?)"""
_SIGN = r"(?::=|=>|<-|[?|!]{0,2}={1,3}|\?:|:(?!:)|：|\|\||\?\?|(?<=\ )(?:or|DEFAULT|default)\ )"
# Also the `value` that follows a `name`, as in Kubernetes, .NET's XML and Terraform.
_ASSIGNED = re.compile(
    rf"""(?: {_QUOTE}?[\s,]{{1,80}}+(?:\{{[^{{}}]{{0,300}}?\b)?{_QUOTE}?(?P<paired>[vV]alue|default){_QUOTE}?
           | {_QUOTE}?[\])]?\*{{0,2}}{_TYPE}?
         )[ \t]{{0,40}}+(?P<sign>{_SIGN})(?:\*\*(?=\ ))?[ \t]{{0,40}}+""",
    re.VERBOSE,
)
_STRING = re.compile(
    r"""(?:[bBrRuUfL@]{1,2}\#?|u8)?(?:
        (?P<triple>\"{3}|'{3})\s{0,80}+(?P<long>[^\s"']{1,4000}+)\s{0,80}+(?P=triple)
      | "(?P<double>(?>[^\n"\\]|\\.){0,4000}+)" | '(?P<single>(?>[^\n'\\]|\\.){0,4000}+)' | `(?P<back>[^\n`]{0,4000}+)`
      | \\{1,3}["'](?P<escaped>[^\n"'\\]{0,4000}+)\\ | &quot;(?P<entity>[^\n&"]{0,4000}+)&quot;)""",
    re.VERBOSE,
)
_BEFORE_STRING = re.compile(r"\(?(?:\\(?=\s))?\s{0,80}+")
_CONCATENATED = re.compile(r"[ \t]{0,9}+[+.\\]?\s{1,80}+(?:\+ )?")
# An argument, a default, or what follows `#define NAME` or SQL's `PASSWORD`.
_BESIDE = re.compile(rf"(?P<call>\()\s{{0,80}}+|{_QUOTE}(?:,\s{{0,80}}+|\) \{{ )|[ \t]{{1,40}}+")
_EXPRESSION = re.compile(r"(?:\[\])?[\w.:$& ]{0,60}?(?:[(\[]|\|\||\?\?| or )")
_TO_NEXT_STRING = re.compile(r"""[^"'`()\[\]]{0,80}?(?=[bru]?["'])|[)\]] ?(?:or|\|\||\?\?|\?:|\.unwrap_or\() ?""")
_DEFAULT = re.compile(r"""["']?\$\{[\w.]{1,80}+:(?![+?])[-=]?([^\s{}"']{1,500}+)\}""")
_ELEMENT = re.compile(
    r"""(?P<named>["']\s?|</\w{1,20})?>(?:\s{0,80}<(?:value|string)>)?\s{0,80}+(?:<!\[CDATA\[)?
    (?P<value>[^<>\n\]]{0,2000}[^<>\s\]])(?:\]\]>)?\s{0,80}+</""",
    re.VERBOSE,
)
_BLOCK = re.compile(r"[|>][+-]?\r?\n(?=(?P<indent>[ ]++))(?P<lines>(?>(?P=indent)\S++\r?(?:\n|\Z)){1,200}+)")
_TOLD = re.compile(
    r"""(?:(?:\ (?:for|of|to|on)(?:\ [\w.@'/-]{1,60}){1,4}?)?
        \ (?:is|was|(?:re)?set\ to|changed\ to|to)(?:\ now|\ still)?:?\ |\ ?(?:是|为|改成|改为)[:：]?\ ?|[ \t]{1,40}+)
    [`"'“]?(?P<value>[!#-&(-_a-~]{1,500}+)""",
    re.VERBOSE,
)
# Where a name begins its line, as in a settings file, its value may hold any punctuation.
_LINE_START = re.compile(r"""[ \t]*+(?>(?:[-#*>;]|//|export|set|ENV|ARG)[ \t]*+)*+["']?""")
_SETTING = re.compile(r"""(?>(?!</|\]\]>|\\[nr]|["'`][\s,;)\]/>]*+$|;\w[\w ]{0,30}=)\S)++""", re.MULTILINE)
_INLINE = re.compile(rf"""(?>(?![,&][\w.-]{{1,40}}=|&\w{{2,4}};|&&)[^\s"'`;<>\\{FULL_WIDTH}])++""")
_MORE_WORDS = re.compile(r"(?> [^\s#\"'`=\\<>-][^\s\"'`=\\<>]{0,60}+){1,12}+(?=[ \t]*+(?: #|\r?$))", re.MULTILINE)
_LINE_END = re.compile(r"[ \t]*+(?:[#;]|//|\\?\r?$)", re.MULTILINE)

_STAND_IN = re.compile(
    r"""\$\{|\$\(\w|\{\{|\#\{|<%|\{[\w.\[\]!:]*\}|%\(\w+\)|%[sdvq]'?$|^%[sdvq]\W|^%\w+%$|^@\w+@$|^<.*>$|^\[.*\]$|^\{[%$]
    |^\$(?:[A-Z_][A-Z\d_]*|[a-z_]+\d?|[a-z]+(?:[A-Z][a-z]+)+|\d|env:\w+)$|^__\w+__$|^ENC[(\[]|^REDACTED|\[erased\]|^[\W_]*$
    |(?i:example|placeholder|change.?(?:me|it|this)|replace.?me|dummy|^your|[\W_]your|xxxx|\*\*\*|\.\.\.|^fake)
    |^(?i:(?:my|test)?(?:pass(?:word|wd)?\d?|pwd?|secret|token)|test(?:ing)?|foo|bar|baz|none|null|nil|true|false)$""",
    re.VERBOSE,
)
# A path, an address, a pattern, a version, a date, a checksum, a rule of validation or a variable of the environment.
_REFERENCE = re.compile(
    r"""[.~]{0,2}/[a-z\d_./-]+ | \w+://.* | (?:arn|op|vault|file|env|classpath):.* | \#\d+ | [A-Z]{2,10}-\d+
    | [\w./-]+\.(?:py|[jt]sx?|go|rs|rb|java|json|ya?ml|txt|md|html|pem|key|crt|p12|jks|env|sh)(?::\d+)?
    | .*(?:\[\^?\w-\w|\\[dwsb]|\(\?[:P=!<]).* | [\^~<>=v]{0,2}\d+(?:\.[\dx]+)+(?:-\w+)? | \d{4}-\d\d-\d\d.*
    | \d+(?:_[a-z]+){2,}(?:_\d+)? | [a-z]+(?:_[a-z]+)+_\d | \w*\[\w+=.*\]
    | [\w/-]+@\d+\.\d+\.\d+ | sha(?:256|384|512)-[\w+/]{40,}=* | [\[{]["'].* | (?:required|sometimes|nullable)(?:\|.*)?
    | [A-Z]+\d?(?:_[A-Z]+\d?|_\d)+ | \d{1,4}(?:[.-][a-z]{1,10}|[smhd]|ms|min|bits?|px)""",
    re.VERBOSE,
)
_TERM_WITH_DIGITS = re.compile(
    r"(?i)(?:sha|md|base|utf|aes|rsa|[hre]s|argon|pbkdf|oauth|ed|ipv|tls|u?int|float|varchar|(?<![a-z])[xv])-?"
    r"(?:25519|1024|2048|4096|128|224|256|384|509|512|255|16|32|64|[1-8])(?!\d)"
)
_WORD = r"(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}(?![a-z]))"
_WORDS = re.compile(rf"(?>{_WORD}\d{{0,3}}+|[_+*/%&.:-](?:\d{{1,3}}+|[A-Za-z]\d?\b)?)++")
# Words that end in what they describe: the name of a field, a header or a variable.
_LABEL = re.compile(r"[A-Za-z_.:/ -]*?(?:(?<![A-Za-z])[pstk]|[PSTK])(?:ass(?:word|wd)?|wd|ecret|oken|ey)s?\d?:?")
_EXPRESSION_VALUE = re.compile(
    r"[&*!@:$]?[A-Za-z_][\w.]*+(?:[(\[<].*|(?:->|::|\?\.)\w.*)|[@:*&!]{1,2}[A-Za-z_.-]++|[(\[{].*"
    r"|[A-Za-z_]++\d{0,2}(?>[.+][A-Za-z_]++\d{0,2})++"
)
_NO_VALUE = re.compile(
    r"(?i:string|text|char|bool|field|input|value|empty|boolean|number|integer|object|bytes|optional|required|undefined|unknown|hidden|enabled|disabled"
    r"|default|include|inherit|same-origin|password)|(?:[A-Z][a-z]+\d*)*(?:String|Str|Array|Type|Field)"
)
_GLUE = re.compile(r"(?i)\b(?:an?|the|is|are|be|to|of|for|in|or|and|not|no|must|if|with|this|your?|password|was)\b")


def _named_values(text: str, data: bytes, stems: Iterable[str]) -> Iterator[Span]:
    lower, names = data.lower(), {}
    for stem in stems:
        for tail in _NAME_TAILS[stem].finditer(lower) if stem in _NAME_TAILS else ():
            head = _NAME_HEAD.match(text[max(tail.start() - 60, 0) : tail.start()][::-1])
            start = tail.start() - (head.end() if head else 0)
            if (need := _need_of(text[start : tail.end()])) is not None:
                names[start, tail.end()] = need
    if _NOT_ASCII in stems:
        names |= {each.span(): _Need.MIXED for each in _CHINESE_NAME.finditer(text)}
    covered = range(0)
    for (start, end), need in sorted(names.items()):
        for span in _values(text, start, end, need) if start not in covered else ():
            covered = range(*span)
            yield span


@lru_cache(maxsize=20_000)
def _need_of(name: str) -> _Need | None:
    """None if the name announces no secret."""
    words = _QUALIFIER.sub("", "_".join(_NAME_PART.findall(name)).lower())
    if _DESCRIBING_NAME.search(words):
        return None
    if _PASSWORD_NAME.search(words) or (name.isupper() and words.endswith(("_pass", "_token"))):
        return _Need.ANY
    if _TOKEN_NAME.search(words) or (name.isupper() and words.endswith(("_key", "_auth"))):
        return _Need.MIXED
    return _Need.RANDOM if _VAGUE_NAME.search(words) else None


def _values(text: str, start: int, end: int, need: _Need) -> Iterator[Span]:
    """What is given to the name between `start` and `end`, if it is a secret."""
    name, unsure = text[start:end], max(need, _Need.MIXED)
    if text.endswith("${", 0, start) and (default := _DEFAULT.match(text, start - 2)):
        yield from _if_secret(text, default.span(1), need)
    elif assigned := _ASSIGNED.match(text, end):
        yield from _assigned(text, start, assigned, need)
    elif element := _ELEMENT.match(text, end):
        is_tag = text.endswith(("<", ":"), 0, start) and not element["named"]
        yield from _if_secret(text, element.span("value"), need if is_tag else unsure)
    elif (beside := _BESIDE.match(text, end)) and (string := _STRING.match(text, beside.end())):
        is_setter = beside["call"] and re.search(r"(?:^|\.)(?:set|with)", name)
        is_sure = is_setter or name.startswith("--") or (name.isupper() and not _inside(string).isupper())
        yield from _if_secret(text, _span(string), need if is_sure else unsure)
    elif name.lower() != "pass" and (told := _TOLD.match(text, end)):
        is_sure = text.endswith("ENV ", 0, start)
        value = told["value"] if is_sure else told["value"].rstrip(".,;:?)]*")
        if not _EXPRESSION_VALUE.fullmatch(value) and not re.search(r"=[^=]|</|&\w+;", value) and len(value) >= 6:
            yield from _if_secret(
                text, (told.start("value"), told.start("value") + len(value)), need if is_sure else unsure
            )


def _assigned(text: str, name: int, assigned: re.Match[str], need: _Need) -> Iterator[Span]:
    at, unsure = assigned.end(), max(need, _Need.MIXED)
    if default := _DEFAULT.match(text, at):
        yield from _if_secret(text, default.span(1), need)
    elif block := _BLOCK.match(text, at):
        for line in re.compile(r"\S+").finditer(text, *block.span("lines")):
            yield from _if_secret(text, line.span(), unsure)
    elif string := _first_string(text, assigned):
        while string and not text.startswith(":", string.end()):
            yield from _if_secret(text, _span(string), need)
            gap, need = _CONCATENATED.match(text, string.end()), unsure
            string = gap and _STRING.match(text, gap.end())
    else:
        yield from _bare(text, name, assigned, need)
        expression = _EXPRESSION.match(text, at)
        at = expression.end() if expression else -1
        for _ in range(8 if expression else 0):
            if not ((gap := _TO_NEXT_STRING.match(text, at)) and (string := _STRING.match(text, gap.end()))):
                break
            at = string.end()
            if " " not in _inside(string) and len(_inside(string)) >= 8:
                yield from _if_secret(text, _span(string), unsure)


def _first_string(text: str, assigned: re.Match[str]) -> re.Match[str] | None:
    gap = _BEFORE_STRING.match(text, assigned.end())
    # An empty value in a settings file is not continued by the next line.
    if not gap or (gap[0].startswith(("\n", "\r")) and assigned[0] == "="):
        return None
    string = _STRING.match(text, gap.end())
    # In `"password=" + value + "&"`, the first quote ends a string.
    return None if string and re.match(r"\s|[,)+.] |/?>|[+.]\$?[a-zA-Z_.]+[+.]$", _inside(string)) else string


def _bare(text: str, name: int, assigned: re.Match[str], need: _Need) -> Iterator[Span]:
    """A value without quotes, which only its place and its looks tell from code and prose."""
    before = text[max(name - 100, 0) : name].rpartition("\n")[2]
    begins_line = bool(assigned["paired"] or _LINE_START.fullmatch(before))
    if not (found := (_SETTING if begins_line else _INLINE).match(text, assigned.end())):
        return
    if len(found[0]) > _LONGEST_WORD:
        yield found.span()
        return
    start, sign = found.start(), assigned["sign"]
    is_environment = assigned[0] == "=" and text[name : assigned.start()].isupper()
    value = found[0] if is_environment and begins_line else found[0].rstrip(".,;:)]}")
    is_whole = begins_line and value == found[0]
    if sign not in ("=", ":", "：", ":=", "?=") or (assigned[0] == ":" and re.search("[/.:@]", value)):
        return
    is_parameter = before.endswith((";", "?", "&"))  # of a connection string or a URL
    is_setting = is_environment or is_parameter or (is_whole and assigned[0] == "=")
    if not is_setting and (_EXPRESSION_VALUE.fullmatch(value) and _is_code(value)):
        return
    if _NO_VALUE.fullmatch(value) or re.match(r"[\w.]+[(\[](?:[\"'$]|[\w., ]*[)\]]?$)", found[0]):
        return
    if not is_environment and _is_variable(text, value, start):
        return
    more = _MORE_WORDS.match(text, found.end()) if is_whole else None
    if more and not _GLUE.search(more[0]) and _is_secret(value + more[0], need):
        yield start, more.end()
        return
    stands_alone = (is_whole and _LINE_END.match(text, found.end())) or text.startswith("--", name)
    is_name = sign != ":" and not is_setting and not value.isalpha() and _WORDS.fullmatch(value)
    is_sure = is_environment or is_parameter or (stands_alone and not is_name)
    yield from _if_secret(text, (start, start + len(value)), need if is_sure else max(need, _Need.MIXED))


def _is_code(value: str) -> bool:
    """A password may have dots and brackets too, but then also digits within its words, or rarer signs."""
    return not re.search(r"[a-z]\d+[A-Z]{2}|\w[#%^~]|\w[!@$]\w", value)


def _is_variable(text: str, value: str, at: int) -> bool:
    """Without a syntax tree, a name is known by being assigned, called or passed nearby."""
    if not value.isidentifier() or not value.isascii() or len(value) > 60:
        return False
    near = text[max(at - 2000, 0) : at] + " " + text[at + len(value) : at + 2000]
    uses = rf"(?:[(|]|, )\$?{value}\s?[,):|]|(?<![\w-]){value}(?: :?= |\.[a-z_]+\(|\()"
    return value in near and re.search(uses, near) is not None


def _span(string: re.Match[str]) -> Span:
    return string.span(string.lastindex or 0)


def _inside(string: re.Match[str]) -> str:
    return string[string.lastindex or 0]


def _if_secret(text: str, span: Span, need: _Need) -> list[Span]:
    return [span] if _is_secret(text[span[0] : span[1]], need) else []


def _is_secret(value: str, need: _Need) -> bool:
    if len(value) < 4 or _is_stand_in(value) or _REFERENCE.fullmatch(value):
        return False
    if " " in value:
        words = value.split()
        is_phrase = len(words) > 3 and value.isascii() and value.islower() and all(map(str.isalpha, words))
        is_odd = any(re.search(r"[A-Za-z]\d", each) and _is_mixed(each) for each in words)
        return need == _Need.ANY and len(words) < 13 and not _GLUE.search(value) and (is_phrase or is_odd)
    if need == _Need.RANDOM:
        return _is_random(value)
    if need == _Need.MIXED:
        return len(value) >= 6 and value.isascii() and (_is_mixed(value) or _is_random(value))
    is_translation = value.isalpha() and not value.isascii()
    return not is_translation and not _is_label(value)


def _is_stand_in(value: str) -> bool:
    """A placeholder or a template. A long random value holds a template's signs now and then, by chance."""
    found = _STAND_IN.search(value)
    return bool(found) and not (len(value) >= 40 and _entropy(value) > 4.5 and not re.search(r"\$\{|\{\{| ", value))


def _is_label(value: str) -> bool:
    return len(value) < 60 and _LABEL.fullmatch(_TERM_WITH_DIGITS.sub("x", value)) is not None


def _is_mixed(value: str) -> bool:
    """It has letters, and a digit or a sign that no word has."""
    rest = _TERM_WITH_DIGITS.sub("", value)
    has_both = re.search(r"[A-Za-z]", rest) and re.search(r"\d|\w[!#$%^&*@]+\w", rest)
    is_name = re.fullmatch(r"(?>[A-Za-z]++\d?[_.+-])++[A-Za-z]++\d?|[A-Za-z]++\d|[\w.+-]++@[\w-]++\.[a-z.]++", rest)
    is_short_word = is_name and value.isalnum() and len(value) <= 8
    return bool(has_both and (not is_name or is_short_word)) and not _is_label(value)


def _is_random(value: str) -> bool:
    if len(value) < 16 or not re.fullmatch(r"[\w+/=~%-]+", value, re.ASCII) or _WORDS.fullmatch(value):
        return False
    # Without digits, it is told from a name in camel case by its share of capitals.
    capitals = sum(map(str.isupper, value)) / len(value)
    return _entropy(value) > 3 and (any(map(str.isdigit, value)) or 0.3 < capitals < 0.8)
