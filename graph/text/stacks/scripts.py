"""Python's and JavaScript's frames."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from graph.text.stacks.frame import Frame

_NAME = r"(?P<name>[\w.<>$]+)"


class _Format(NamedTuple):
    pattern: re.Pattern[str]
    innermost_first: bool


_FORMATS = [
    # CPython
    _Format(
        re.compile(rf"""File ["“'](?P<path>[^"”]{{1,400}})["”'],? line (?P<line>\d{{1,7}})(?:,? in {_NAME})?"""), False
    ),
    # IPython 8, and pytest's short and long styles
    _Format(
        re.compile(rf"^\W{{0,8}}?(?:File )?(?P<path>[^\s]{{1,400}}\.pyw?):(?P<line>\d{{1,7}})[,:](?: in {_NAME})?"),
        False,
    ),
    # IPython 7, and Django's debug page
    _Format(re.compile(rf"""^\W{{0,8}}?(?:File ")?(?P<path>[^\s"]{{1,400}}\.py)"? in {_NAME}"""), False),
    # V8
    _Format(
        re.compile(
            r"\bat (?:async |new )?(?:(?P<name>[^\s()]{1,200})(?: \[as \S{1,80}\])? \()?"
            r"(?P<path>[^()]{1,400}?):(?P<line>\d{1,7}):\d+"
        ),
        True,
    ),
    # Firefox and Safari
    _Format(re.compile(r"^\s*(?P<name>[\w.$/<]{0,200})@(?P<path>\S{1,400}?):(?P<line>\d{1,7}):\d+"), True),
]


def read(line: str) -> tuple[list[Frame], bool]:
    """The line's frames, and whether their format prints the innermost first."""
    for pattern, innermost_first in _FORMATS:
        if matches := list(pattern.finditer(line)):
            return [_frame(match.groupdict()) for match in matches], innermost_first
    return [], True


def _frame(parts: dict[str, str | None]) -> Frame:
    path = (parts["path"] or "").replace("\\", "/")
    if "://" in path:
        path = unquote(path.partition("?")[0])
    function = (parts["name"] or "").rpartition(".")[2]
    line = parts.get("line")
    return Frame(re.sub("/+", "/", path), int(line) if line else None, "" if "<" in function else function)
