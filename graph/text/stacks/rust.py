"""Rust's panics and backtraces. A function's line is followed by that of its place, if the build kept it."""

import re
from collections.abc import Sequence

from graph.text.stacks.frame import Found, Frame, slashed, without_brackets

_AT = r"(?P<path>[^:'\"]{0,400}(?::[\\/][^:'\"]{1,400})?\.rs):(?P<line>\d{1,7})"
_PLACE = re.compile(rf"[\s>]*+at {_AT}")
# Before Rust 1.73 the message stood between, and it may have several lines.
_PANIC = re.compile(rf"(?:.*?panicked at (?!')|.*', ){_AT}:\d+")
_FUNCTION = re.compile(r"[\s>]*+\d{1,4}: ++(?:0x[0-9a-f]++ - )?(?P<name>(?:<|\w++::).*)")
_IMPL = re.compile(r"^<(?>&|mut |dyn )*+(?P<type>[\w:]++)|<impl (?:.{1,300}? for )?&?(?P<late>[\w:]++)")
_GENERATED = re.compile(r"::h[0-9a-f]{16}$|\[[0-9a-f]{8,16}\]")
_STANDARD = re.compile(
    r"/rustc/[0-9a-f]{7}|/rustlib/src/|^/rust/deps/|^(?:library/|(?:src/)?lib)(?:std|core|alloc|test)/"
)
_CRATE = re.compile(
    r"/(?:registry/src/[^/]++/(?P<name>[\w-]+?)-\d++\.[^/]++|git/checkouts/(?P<cloned>[\w.-]+?)-[0-9a-f]{16}/[^/]++)"
    r"/(?P<inside>.+)"
)


def read(lines: Sequence[str]) -> Found | None:
    if ".rs:" in lines[0] and (place := _PLACE.match(lines[0]) or _PANIC.match(lines[0])):
        return Found([frame_at(place["path"], int(place["line"]), "")])
    if not (function := _FUNCTION.match(lines[0])) or "::" not in function["name"]:
        return None
    if len(lines) > 1 and (place := _PLACE.match(lines[1])):
        return Found([frame_at(place["path"], int(place["line"]), function["name"])], 2)
    # Node numbers its C++ frames in the same way, and ends them with their program.
    return None if lines[0].rstrip().endswith(("]", ")")) else Found([frame_at("", None, function["name"])])


def frame_at(path: str, line: int | None, name: str) -> Frame:
    *scope, function = _parts(_GENERATED.sub("", name.strip()).replace("->", "")) or [""]
    frame = Frame(slashed(path), line, function, "rust", tuple(scope))
    if crate := _CRATE.search(frame.path):
        return frame._replace(path=crate["inside"], library=crate["name"] or crate["cloned"])
    is_standard = _STANDARD.search(frame.path) or (not path and scope[:1] in (["std"], ["core"], ["alloc"], ["test"]))
    return frame._replace(is_runtime=bool(is_standard))


def _parts(name: str) -> list[str]:
    """`<shop::Cart<T> as Display>::fmt::{{closure}}` is in `shop::Cart::fmt`."""
    if impl := _IMPL.search(name):
        name = (impl["type"] or impl["late"]) + without_brackets(name[impl.start() :], "<", ">")
    return re.findall(r"\w+", without_brackets(name, "<{", ">}"))
