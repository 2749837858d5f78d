"""C and C++: gdb, lldb, the sanitizers, valgrind, failed asserts and GoogleTest."""

import re
from collections.abc import Sequence

from graph.text.stacks import rust
from graph.text.stacks.frame import Found, Frame, slashed, without_brackets

_SUFFIX = r"\.(?:c|cc|cpp|cxx|h|hh|hpp|hxx|inl|ipp|tcc|rs)"
_PATH = rf"(?P<path>(?:[A-Za-z]:)?[^\s:()]{{1,400}}{_SUFFIX})"
_PLACE = rf"{_PATH}:(?P<line>\d{{1,7}})"
_NUMBERED = re.compile(r"[\s>*]*+(?:frame )?#\d{1,4}:? ++(?:0x[0-9a-f]++ (?:in )?)?(?:[^\s`]++`)?(?P<rest>.*)")
_LAST_PLACE = re.compile(rf"(?: at)? {_PLACE}(?::\d++)?(?: \(\S++\)| \[opt\])?(?: \(BuildId: \w++\))?\s*$")
_NO_SOURCE = re.compile(r"(?:\) from \S++| \(\S+\+0x[0-9a-f]++\)(?: \(BuildId: \w++\))?)\s*$")
_ONE_LINE = [
    # valgrind
    rf"[\s>]*+(?:==\d++==\s++)?(?:at|by) 0x[0-9A-F]++: (?P<name>.*) \((?:{_PLACE}|in [^()]++)\)",
    # glibc
    rf"(?:\S++ )?{_PLACE}: (?P<name>.*?): Assertion [`'‘]",
    # macOS and the BSDs, musl, and Windows
    rf"\W*+Assertion failed: .*?,(?: function (?P<name>[^,]{{1,200}}),)? file {_PATH}, line (?P<line>\d{{1,7}})",
    rf"\W*+Assertion failed: .* \({_PATH}: (?P<name>\w++): (?P<line>\d{{1,7}})\)",
    # GoogleTest, Catch2 and UndefinedBehaviorSanitizer
    rf"[\s>]*+(?:\d++: )?{_PLACE}(?::\d++)?: (?:Failure\s*$|FAILED:|runtime error:)",
    rf"[\s>]*+{_PATH}\((?P<line>\d{{1,7}})\): (?:error: (?:Expected|Value of)|FAILED:)",
]
_PATTERNS = [re.compile(each) for each in _ONE_LINE]
_ANONYMOUS = re.compile(r"(?:\(anonymous namespace\)|\{anonymous\})::")
_RETURNS_LAMBDA = re.compile(r"#\d+\} [\w:]+\(")
_OPERATOR = re.compile(r"\boperator(?:\(\)|[^\w\s(]{1,3})")
_SYSTEM = re.compile(
    r"/include/c\+\+/|/bits/|/sysdeps/|/libsanitizer/|/compiler-rt/|/glibc-|^vg_replace_"
    r"|^\.\.?/(?:nptl|csu|stdlib|assert|libio|malloc|stdio-common)/"
)


def read(lines: Sequence[str]) -> Found | None:
    if numbered := _NUMBERED.match(lines[0]):
        return _numbered(numbered["rest"], lines[1:])
    if match := next(filter(None, (each.match(lines[0]) for each in _PATTERNS)), None):
        name = match.groupdict().get("name") or ""
        return Found([_frame(match, name)] if match["path"] else _without_source(name))
    return None


def _numbered(text: str, following: Sequence[str]) -> Found | None:
    """gdb wraps a long frame, and indents the rest."""
    for used, line in enumerate([*following, ""], 1):
        if place := _LAST_PLACE.search(text, max(len(text) - 500, 0)):
            return Found([_frame(place, text[: place.start()])], used)
        if binary := _NO_SOURCE.search(text, max(len(text) - 500, 0)):
            return Found(_without_source(text[: binary.start()]), used)
        if not line.startswith(" ") or _NUMBERED.match(line):
            break
        text += f" {line.strip()}"
    return Found(_without_source(text), used) if text.endswith(" ()") else None


def _without_source(name: str) -> list[Frame]:
    """Only a namespace tells whose function it is."""
    *scope, function = _parts(name)
    return [Frame("", None, function, "native", tuple(scope), is_runtime=scope[0] == "std")] if scope else []


def _frame(place: re.Match[str], name: str) -> Frame:
    path, line = slashed(place["path"]), int(place["line"])
    if path.endswith(".rs"):
        return rust.frame_at(path, line, name.partition(" (")[0])
    *scope, function = _parts(name)
    is_runtime = bool(_SYSTEM.search(path)) or scope[:1] in (["std"], ["__gnu_cxx"]) or function.startswith("__GI_")
    return Frame(path, line, function, "native", tuple(scope), is_runtime=is_runtime)


def _parts(name: str) -> list[str]:
    """Without return type, parameters and lambdas. Only its line tells an operator or a test's body."""
    name = without_brackets(_OPERATOR.sub("operator", _ANONYMOUS.sub("", name)).replace("->", ""), "<[", ">]")
    outer = name.partition("(")[0].split()
    parts = outer[-1].lstrip("*&").split("::") if outer else [""]
    # A template's return type may be a lambda, which has the name of another function.
    is_misleading = _RETURNS_LAMBDA.search(name) or parts[-1] in ("operator", "TestBody")
    return [""] if is_misleading or any(each.endswith("operator") for each in outer[:-1]) else parts
