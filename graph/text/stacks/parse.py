"""The stack frames in a pasted report."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from graph.text.stacks import dotnet, go, jvm, native, php, ruby, rust, scripts
from graph.text.stacks.frame import Found, Frame

__all__ = ["Frame", "is_frame", "read_stacks"]

_MOST_LINE_CHARS = 1000
_MOST_FRAME_LINES = 6
# Each prints the innermost frame first.
_COMPILED = (jvm.read, php.read, ruby.read, go.read, rust.read, native.read, dotnet.read)
_CAUSE = re.compile(r"[\s>]*+Caused by:")
_THROWN = re.compile(r'[\s>]*+(?:Exception in thread "|[\w$.]+(?:Exception|Error)\b)')


def read_stacks(text: str) -> list[list[Frame]]:
    """One list of frames for each order in which the text prints them, innermost first."""
    outermost_first: list[Frame] = []
    ranked: list[tuple[tuple[int, int], Frame]] = []
    trace = causes = 0
    for line, frames, is_innermost_first in _read(text):
        # The JVM prints the root cause last.
        if _CAUSE.match(line):
            causes += 1
        elif _THROWN.match(line):
            trace, causes = trace + 1, 0
        if is_innermost_first:
            ranked += [((trace, -causes if each.platform == "jvm" else 0), each) for each in frames]
        else:
            outermost_first += frames
    innermost_first = _named([frame for _, frame in sorted(ranked, key=lambda each: each[0])])
    return [stack for stack in (outermost_first[::-1], innermost_first) if stack]


def is_frame(line: str) -> bool:
    lines = _lines(line)
    return any(_compiled([_ends(each)]) or scripts.read(each[:_MOST_LINE_CHARS])[0] for each in lines)


def _read(text: str) -> Iterator[tuple[str, list[Frame], bool]]:
    lines = _lines(jvm.frames_apart(text))
    shortened, at = [_ends(each) for each in lines], 0
    while at < len(lines):
        if found := _compiled(shortened[at : at + _MOST_FRAME_LINES]):
            yield shortened[at], found.frames, True
        else:
            yield shortened[at], *scripts.read(lines[at][:_MOST_LINE_CHARS])
        at += found.lines if found else 1


def _lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]


def _ends(line: str) -> str:
    """Shortens a long line. A C++ frame keeps both ends, since its file and line follow a name of any length."""
    if len(line) > _MOST_LINE_CHARS and line.lstrip().startswith(("#", "==")):
        return f"{line[: _MOST_LINE_CHARS - 200]} {line[-200:]}"
    return line[:_MOST_LINE_CHARS]


def _compiled(lines: Sequence[str]) -> Found | None:
    return next(filter(None, (read(lines) for read in _COMPILED)), None)


def _named(stack: list[Frame]) -> list[Frame]:
    """A panic's message gives only a place, and its backtrace may give that place's function."""
    named = {_place(each): each for each in stack if each.function and each.platform == "rust"}
    return [each if each.function else named.get(_place(each), each) for each in stack]


def _place(frame: Frame) -> tuple[str, int | None]:
    return posixpath.basename(frame.path), frame.line
