"""Go's panics, race reports and test failures. A function's line is followed by that of its place."""

import re
from collections.abc import Sequence

from graph.text.stacks.frame import Found, Frame, slashed

_PLACE = re.compile(
    r"[\s>]*+(?:Error Trace:\s*+)?(?P<path>(?:[A-Za-z]:[^:]{1,400}|/[^:]{1,400}|[^\s:]{1,400})\.go):(?P<line>\d{1,7})"
    r"(?::| \+0x| \(0x|\s*$)"
)
_FUNCTION = re.compile(
    r"[\s>]*+(?:created by )?(?P<package>(?>[\w.~%-]++/)*+[\w%-]++)"
    r"(?P<name>(?>\.(?:\(\*?\w++(?:\[\.\.\.\])?\)|[\w-]*+(?:\[\.\.\.\])?))*+)"
    r"(?P<arguments>\([^()]*+\))?(?: in goroutine \d++)?\s*$"
)
_DUMPED = re.compile(r"(?=.*0x[0-9a-f]{10})[0-9a-fx(){}?,._ ]+")
_CLOSURE = re.compile(r"\.(?:(?:func|gowrap|deferwrap)?\d+)(?:\.|$)|-(?:fm|range\d+)")
_STANDARD = re.compile(
    r"(?:^|/src/)(?P<root>archive|bufio|bytes|compress|container|context|crypto|database|encoding|errors|flag|fmt|go"
    r"|hash|html|image|internal|io|iter|log|maps|math|mime|net|os|path|reflect|regexp|runtime|slices|sort|strconv"
    r"|strings|sync|syscall|testing|text|time|unicode)/"
)
_GOROOT = re.compile(r"/(?:[Gg]o|golang|libexec|x64|go-?1[\d.]+|toolchain@[^/]+)/src/")
_MODULE = re.compile(
    r"(?:/(?P<name>[^/@]++)(?:/v\d++)?@v\d[^/]*+|/vendor/[^/]++/[^/]++/(?P<vendored>[^/]++))/(?P<inside>.+)"
)


def read(lines: Sequence[str]) -> Found | None:
    if place := _PLACE.match(lines[0]):
        return Found([_frame(place, "", "")])
    if not (function := _FUNCTION.match(lines[0])):
        return None
    if len(lines) > 1 and (function["name"] or function["arguments"]) and (place := _PLACE.match(lines[1])):
        return Found([_frame(place, function["package"], function["name"])], 2)
    # Without its place, only a pointer receiver or a dumped argument tells it from a call in any language.
    is_go = "(*" in function["name"] or _DUMPED.fullmatch(function["arguments"] or "")
    return Found([]) if is_go else None


def _frame(place: re.Match[str], package: str, name: str) -> Frame:
    *scope, function = re.findall(r"\w+", _CLOSURE.split(name, maxsplit=1)[0]) or [""]
    path = slashed(place["path"])
    frame = Frame(path, int(place["line"]), "" if function == "glob" else function, "go", tuple(scope))
    if standard := _STANDARD.search(path):
        is_named_so = bool(package) and (not name or package.partition("/")[0] == standard["root"])
        if is_named_so or _GOROOT.search(path[: standard.end()]):
            return frame._replace(is_runtime=True)
    if module := _MODULE.search(path):
        return frame._replace(path=module["inside"], library=module["name"] or module["vendored"])
    return frame
