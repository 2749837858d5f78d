""".NET's stack traces, also Mono's and translated ones. Without debug symbols, a frame names no file."""

import re
from collections.abc import Sequence

from graph.text.stacks.frame import Found, Frame, slashed, without_brackets

_FRAME = re.compile(
    r"(?<!\S)(?:at|bei|en|em|à|в|在|於|場所) (?:async |static |new )?(?:[\w<>\[\]?]++ )?"
    r"(?P<name>[^\s()]++)(?P<gap> ?)\((?P<parameters>[^()]*+)\)(?:\+[\w(){} ]{1,80}?[)}](?= \S+ \S|\s*$))?"
    r"(?P<offset> ?\[0x[0-9a-f]++\])?"
    r"(?: \S{1,8} (?P<path>(?:[A-Za-z]:)?[^:()]{1,400}\.(?:cs|vb|fs)):(?:[^\s\d]{1,12} )?(?P<line>\d{1,7}))?"
)
_PARAMETERS = re.compile(r"(?>[\w.`&*\[\]<>+?,]++ \w++(?:, |$))*+")
# The compiler names a lambda, a local function or a state machine after the method that holds it.
_HOLDER = re.compile(r"<(\.?\w++)>(?:[a-z]__|\$)")
_GENERATED = re.compile(r"[.+/]<")


def read(lines: Sequence[str]) -> Found | None:
    frames = [_frame(match) for match in _FRAME.finditer(lines[0]) if _is_dotnet(match)]
    return Found(frames) if frames else None


def _is_dotnet(match: re.Match[str]) -> bool:
    """JavaScript and prose say `at` too."""
    if match["path"] or match["offset"]:
        return True
    stands_alone = not match.string[: match.start()].strip(" \t>") and not match.string[match.end() :].strip()
    is_method = re.search(r"\.(?:[A-Z<]|\.c?ctor|[gs]et_)[^.]*$", without_brackets(match["name"], "[", "]"))
    return bool(stands_alone and is_method and not match["gap"] and _PARAMETERS.fullmatch(match["parameters"]))


def _frame(match: re.Match[str]) -> Frame:
    name = re.sub(r"`\d+", "", without_brackets(match["name"], "[", "]"))
    if holder := _HOLDER.search(name):
        name = f"{_GENERATED.split(name, maxsplit=1)[0]}.{holder[1]}"
    *scope, function = re.findall(r"\w+", without_brackets(name, "<", ">")) or [""]
    if function in ("ctor", "cctor") and scope:
        function = scope[-1]
    function = re.sub(r"^(?:get|set|add|remove)_", "", function)
    line = int(match["line"]) if match["line"] else None
    return Frame(slashed(match["path"] or ""), line, function, "dotnet", tuple(scope))
