"""The JVM's stack traces, also where a tracker or a mail program wrapped their lines."""

import re
from collections.abc import Sequence

from graph.text.stacks.frame import Found, Frame

# What stands for an anonymous class in a frame's scope. Its symbol is named `new Base`.
ANONYMOUS = "new"
_FRAME = re.compile(
    r"(?<![\w$.<>/@-])(?:[\w.@-]*+/){0,2}(?P<name>[\w$]++\.[\w$.<>-]++) ?\("
    r"(?:(?P<file>[\w$-]++\.(?:java|kts?|scala|groovy))|Unknown Source|Native Method|SourceFile)"
    r"(?::(?P<line>\d{1,7}))?\)"
)
_RUN_ON = re.compile(rf"(?<!\S)at ++(?P<frame>{_FRAME.pattern})")
_CUT_SHORT = re.compile(r"(?<!\S)at(?: ++[\w$.<>/@(:-]++)?\s*$")
_LAMBDA = re.compile(r"(?>lambda\$|\$anonfun\$)*+([^$]*)")


def frames_apart(text: str) -> str:
    """Some trackers export a report as one line. This gives each frame a line of its own again."""
    return _RUN_ON.sub(lambda match: f"\n\tat {match['frame']}\n", text)


def read(lines: Sequence[str]) -> Found | None:
    frames = [_frame(match) for match in _FRAME.finditer(lines[0])]
    if cut := _CUT_SHORT.search(lines[0]):
        text = cut[0][2:].strip()
        for used, line in enumerate(lines[1:4], 2):
            text += line.lstrip(" \t>").rstrip()
            if match := _FRAME.match(text):
                return Found([*frames, *map(_frame, _FRAME.finditer(text, match.start()))], used)
    return Found(frames) if frames else None


def _frame(match: re.Match[str]) -> Frame:
    *package, holder, method = match["name"].split(".")
    # A name may begin with `$` itself.
    classes = re.split(r"(?<=[^$])\$(?=.)", holder)
    scope = tuple(ANONYMOUS if each.isdigit() else each.lstrip("0123456789") for each in classes)
    function = named[1] if (named := _LAMBDA.match(method)) else method
    if (match["file"] or "").endswith((".kt", ".kts")):
        # A lambda or a coroutine is a class that is named after its function, and a value class adds `-hash`.
        outer = next((at for at, each in enumerate(classes) if at and each[0].islower()), None)
        is_inner = outer is not None and function in ("invoke", "invokeSuspend", "create")
        scope, function = (scope[:outer], classes[outer or 0]) if is_inner else (scope, function.partition("-")[0])
    if function in ("<init>", "new"):
        function = "" if scope[-1] == ANONYMOUS else scope[-1]
    elif function in ("<clinit>", "static", "null") or method.startswith("access$"):
        function = ""
    path = "/".join([*package, match["file"] or f"{classes[0]}.java"])
    line = int(match["line"]) if match["line"] else None
    return Frame(path, line, function, "jvm", scope, is_runtime=package[:1] in (["java"], ["jdk"], ["sun"], ["kotlin"]))
