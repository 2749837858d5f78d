"""Secrets as people tell them: "the db password is …". Those that are written as code are `redact`'s.

A word too many is better lost than a password kept, which is why this is for what a person says, and not for documents.
"""

import re
from collections.abc import Iterator

from graph.text.prose import FULL_WIDTH
from graph.text.redaction import REDACTED, Span, redact, replaced

_FLAGS = re.IGNORECASE | re.VERBOSE
_PASSWORD = r"(?:pass(?:\ ?word|wd|\ ?phrase|code)|(?<![a-z])(?:pwd?|creds|credentials))(?![a-z])|密码|密碼|口令"
_OTHER = r"""(?:secret|token|(?:api|access|private|ssh|licen[sc]e|my)[\ _-]?key|credential
    |(?<![a-z])(?:pin|pass(?=\ is|:)|login(?=\ is|:)))(?![a-z])|密钥|秘钥|令牌"""
_NAMED = re.compile(rf"(?P<password>{_PASSWORD})|{_OTHER}", _FLAGS)
_VALUE = (
    rf"""(?:(?P<quote>[`'"“‘「])(?P<quoted>[^`'"”’」\n]{{1,200}})[`'"”’」]|(?P<bare>[^\s{FULL_WIDTH}]{{1,500}}+))"""
)
_WHICH = r"""(?:[`'"*]{1,2}(?!s))?(?:\ (?:for|of|to|on|in|at|that|which|i|we|you)(?:\ [\w.@'’/-]{1,60}){1,6}?)??"""
_STATED = re.compile(
    rf"""{_WHICH}(?:(?:\ (?:is|was|are|remains|(?:has\ been\ |got\ )?(?:re)?(?:set|changed)\ to)\b|['’]s\b)
            (?:\ (?:now|just|still|actually|currently|simply|literally|(?:re)?(?:set|changed)\ to)\b){{0,3}}[:,]?
        | \ ?(?:现在|还|就|已经?|默认)?(?:是|为|改成了?|改为|设为|设置[成为])[:：]? | \ ?[:：=]\**
    )\s{{0,10}}{_VALUE}""",
    _FLAGS,
)
_FOLLOWING = re.compile(
    rf"(?:{_WHICH}(?:(?P<becomes>\ (?:to|as)\b)|\ (?:(?:should|will|must)\ )?be\b|就?用|\ [-–—]))?\s{{0,10}}{_VALUE}",
    _FLAGS,
)
_SETS = re.compile(r"(?i)\b(?:(?:re)?set|changed?|updated?|rotated?)(?: \S+){0,4} \S*$")
_LOGIN = re.compile(r"(?i)\b(?:log|sign)(?:ged|ed)? ?in (?:\S+ ){0,4}?(?:with|as|using) [\w.@-]{1,60} ?[/:] ?(\S+)")
_ASKS = re.compile(
    r"(?i)\b(?:what|which|give|send|paste|provide|share|enter|tell|need|you have)\b|什么|多少|提供|告诉|需要"
)
_SENTENCE = re.compile(r"(?i)(?:[^\n.!?。！？]|[.!?](?=\S| it(?:['’]s| is) )|(?<=[:：])\n)+")
_WORD = re.compile(rf"""[^\s{FULL_WIDTH}`'"“”‘’()]+""")
_NO_SECRET = re.compile(
    rf"""(?:{REDACTED}|\[erased\]).* | [<{{].* | \$(?:\{{.*|(?-i:[A-Z_]+)) | [*x.]+ | \w+://.*
      | (?:sha|md|base|utf|aes|rsa|hs|rs|es|argon|pbkdf|oauth|ed|ipv|x|tls|python|int|varchar)-?\d+(?:id|[+-][a-z-]*)?
      | \d{{1,3}}-?(?:char|digit|bit|byte|day|hour|min)[a-z]* | v?\d+(?:\.\d+)+ | \d{{4}}-\d\d-\d\d""",
    _FLAGS,
)
# A file, a ticket, an address or a name in code.
_REFERENCE = re.compile(
    r"[\w./@-]+\.[a-z]{1,4}(?::\d+)?|(?:[A-Z]{2,10}-|#)\d+|/[\w./-]+|@\w+|v\d+\w?|[A-Za-z]+(?:[_.][A-Za-z]+\d?)+"
)
_GLUE = """a an the this that these those it its my our your their his her no not never always only also too very so
    in on at of for from to with without by as and or but if when what where which how because since than then now
    is are was be being been has have will must should can we i you they there here same both each every any all
    using via under over about after before between within like more less just still already again please"""
_PREDICATES = """wrong right correct incorrect valid invalid empty blank null none nil true false optional mandatory
    weak strong long short longer shorter secret private public safe unsafe secure insecure sensitive plain plaintext
    text string str bytes clear fine ok okay good bad old new different unique random temporary default unknown sent
    kept set reset unset read shown hidden given taken written broken known lost gone done present absent part case
    bcrypt scrypt one two three six eight ten twelve min max minimum maximum use hash store keep make don't do
    often sometimes elsewhere somewhere whatever below above inside visible invisible necessary
    length strength expiry value salt"""
_FUNCTION_WORDS = frozenset(_GLUE.split())
_ORDINARY = _FUNCTION_WORDS | frozenset(_PREDICATES.split())
_PHRASE = re.compile(r"(?m)[a-z]+(?: [a-z]+){2,7}(?=[.,;!，。；]|$)")
_INFLECTED = re.compile(r"[b-df-hj-np-tv-xz-]*+[aeiouy][a-z-]*(?:ed|ing|ly|able)")


def redact_spoken(text: str, *, after: str = "") -> str:
    """`after` is what the other side said last. If that asks for a secret, the answer need not name it."""
    text = redact(text)
    spans = [*_told(text), *_near_passwords(text), *_answered(text, after)]
    spans += (_trimmed(each, 1) for each in _LOGIN.finditer(text))
    return replaced(text, spans)


def _told(text: str) -> Iterator[Span]:
    for name in _NAMED.finditer(text):
        if stated := _STATED.match(text, name.end()):
            yield from _value(name, stated, is_stated=True)
        if following := _FOLLOWING.match(text, name.end()):
            is_set = following["becomes"] and _SETS.search(text, max(0, name.start() - 60), name.start())
            is_quoted = following["quote"] and text[name.end()] == " "
            yield from _value(name, following, is_stated=bool(is_set or is_quoted))


def _value(name: re.Match[str], told: re.Match[str], *, is_stated: bool) -> Iterator[Span]:
    start, end = told.span("quoted") if told["quote"] else _trimmed(told, "bare")
    value = told.string[start:end]
    if not value or _NO_SECRET.fullmatch(value):
        return
    if is_stated and name["password"]:
        yield from [(start, end)] if told["quote"] or _is_odd(value, 4) else _in_words(told.string, start, end)
    elif _is_odd(value, 4 if is_stated and name[0].lower() == "pin" else 6):
        yield from [(start, end)] if is_stated or not _REFERENCE.fullmatch(value) else []


def _in_words(text: str, start: int, end: int) -> Iterator[Span]:
    """A word or a run of words is a password, unless it only describes one, as "required" and "in the vault" do."""
    phrase = _PHRASE.match(text, start)
    word = text[start:end].lower()
    if word in _FUNCTION_WORDS or _INFLECTED.fullmatch(word) or len(word) < 3 or not re.search(r"[^\W\d]", word):
        return
    if phrase and _FUNCTION_WORDS.isdisjoint(words := phrase[0].split()) and len(set(words) - _ORDINARY) > 2:
        yield phrase.span()
    elif word.partition("-")[0] not in _ORDINARY:
        yield start, end


def _near_passwords(text: str) -> Iterator[Span]:
    """Every word that looks like a password, in any sentence that mentions one."""
    for sentence in _SENTENCE.finditer(text):
        if any(name["password"] for name in _NAMED.finditer(sentence[0])):
            yield from _lookalikes(text, *sentence.span())


def _answered(text: str, question: str) -> Iterator[Span]:
    if any(_NAMED.search(each) and _ASKS.search(each) for each in _SENTENCE.findall(question[-400:])):
        yield from _lookalikes(text, 0, len(text))
        lone = re.fullmatch(r"(?i)(?:it['’]s |it is )?(\S{6,200}?)\.?", text)
        if lone and lone[1].isascii() and lone[1].lower() not in (*_ORDINARY, "continue", "thanks"):
            yield lone.span(1)


def _lookalikes(text: str, start: int, end: int) -> Iterator[Span]:
    for word in _WORD.finditer(text, start, end):
        first, last = _trimmed(word, 0)
        value = text[first:last]
        is_mixed = _is_odd(value, 6) and re.search(r"[^\W\d]", value) and REDACTED not in value
        if is_mixed and not _NO_SECRET.fullmatch(value) and not _REFERENCE.fullmatch(value):
            yield first, last


def _is_odd(value: str, fewest: int) -> bool:
    """Whether a value has a digit or a symbol, unlike an ordinary word."""
    return len(value) >= fewest and bool(re.search(r"[\d@#$%^&]|\w[!*]+\w", value.rstrip("!")))


def _trimmed(found: re.Match[str], group: int | str) -> Span:
    """Without the sentence's own punctuation."""
    return found.start(group), found.start(group) + len(found[group].rstrip(".,;:?)…"))
