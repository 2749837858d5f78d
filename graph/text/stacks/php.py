"""PHP's stack traces. Each line has a place and what is called there, so the line below names a place's function."""

import re
from collections.abc import Sequence

from graph.text.stacks.frame import Found, Frame, slashed

_PATH = r"(?P<path>(?:[A-Za-z]:)?[^\s:()]{1,400}\.ph(?:p|tml))"
_NUMBERED = re.compile(
    rf"(?<!\S)#\d{{1,4}} (?:{_PATH}\((?P<line>\d{{1,7}})\)|\[internal function\]): (?P<called>[^(]*+)"
)
# Where it was thrown, and the bare places that PHPUnit and Pest list.
_THROWN = re.compile(
    rf"(?:(?<!thrown )(?<!\S)(?:in|at) |^[\s>]*+(?:\d++ ++)?){_PATH}(?::| on line )(?P<line>\d{{1,7}})"
)


def read(lines: Sequence[str]) -> Found | None:
    if ".ph" not in lines[0]:
        return None
    text = "\n".join(lines[:3])
    calls = list(_NUMBERED.finditer(text))
    own = [each for each in calls if each.start() < len(lines[0]) and each["path"]]
    frames = []
    for place in [*_THROWN.finditer(lines[0]), *own]:
        called = next((each["called"] for each in calls if each.start() > place.start()), "")
        name = re.split(r"->|::|\\", called)[-1].strip()
        is_function = name.isidentifier() and not name.startswith(("require", "include"))
        frames.append(Frame(slashed(place["path"]), int(place["line"]), name if is_function else ""))
    return Found(frames) if frames else None
