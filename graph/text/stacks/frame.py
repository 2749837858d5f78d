"""A stack frame, and what the readers of all languages share."""

import re
from typing import Literal, NamedTuple

Platform = Literal["script", "go", "rust", "native", "dotnet", "jvm"]


class Frame(NamedTuple):
    path: str  # empty if the frame names only its function
    line: int | None
    function: str  # the last part of its name; empty if the frame has none
    platform: Platform = "script"
    scope: tuple[str, ...] = ()  # the namespaces and types around the function, outermost first
    library: str = ""  # the installed package that `path` is relative to
    is_runtime: bool = False


class Found(NamedTuple):
    """The frames that a reader found at the start of some lines, and how many lines they take up."""

    frames: list[Frame]
    lines: int = 1


def slashed(path: str) -> str:
    return re.sub("/+", "/", path.replace("\\", "/"))


def without_brackets(name: str, opening: str, closing: str) -> str:
    """Drops type arguments and parameters, at any depth."""
    kept, depth = [], 0
    for character in name:
        if character in opening:
            depth += 1
        elif character in closing:
            depth = max(depth - 1, 0)
        elif not depth:
            kept.append(character)
    return "".join(kept)
