"""Ruby's backtraces, also as RSpec, Minitest and Rails print them."""

import re
from collections.abc import Sequence

from graph.text.stacks.frame import Found, Frame, slashed

_FRAME = re.compile(
    r"""(?<![^\s"'\[(])(?P<path>(?:[A-Za-z]:)?[^\s:"'\[(]{1,400}\.(?:rb|rake|ru)):(?P<line>\d{1,7})"""
    r"(?::in [`'](?P<name>[^'`]{1,200})['`]|(?=\]:|\s*$))"
)
# Rails shortens the path of a gem to its name and version.
_GEM = re.compile(r"\s*([\w-]+) \((\d[\w.]*)\) (?=lib/)")


def read(lines: Sequence[str]) -> Found | None:
    frames = _frames(lines[0])
    after = [*frames[1:], *_frames("".join(lines[1:2])), None] if frames else []
    # A method that is written in C has the place of its caller, which comes next.
    own = [each for each, caller in zip(frames, after, strict=False) if caller is None or each[:2] != caller[:2]]
    return Found(own) if frames else None


def _frames(line: str) -> list[Frame]:
    frames = []
    for match in _FRAME.finditer(_GEM.sub(r" /gems/\1-\2/", line, 1)) if ".r" in line else ():
        name = re.split(r"[#.]| in ", match["name"] or "")[-1]
        function = "" if name.endswith(">") and "<" in name else name
        frames.append(Frame(slashed(match["path"]).removeprefix("./"), int(match["line"]), function))
    return frames
