"""Where an agent was when it called a tool. Its hook writes that down, and the stdio server reads it.

Claude Code starts a server once, and tells it nothing when the agent or a subagent enters a worktree. Hooks are told.
"""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from graph.folders import home_folder, home_path
from graph.text.hashing import digest

_FOLDER = "calls"
# A call may wait for the user's permission.
_KEPT_SECONDS = 3600


def note_call(folders: Sequence[Path], *, tool: str, arguments: object, call_id: object) -> None:
    """`folders` are where the agent may be at work, the likeliest first."""
    (notes := home_folder() / _FOLDER).mkdir(exist_ok=True)
    for each in notes.iterdir():
        with suppress(OSError):
            if not _is_recent(each):
                each.unlink()
    for name in _names(tool, arguments, call_id):
        (notes / name).write_text(json.dumps(list(map(str, folders))), "ascii")


def places_of_call(*, tool: str, arguments: object, call_id: object) -> list[Path]:
    """It uses the note up, so that it cannot mislead the same call of an agent without hooks."""
    found: list[str] = []
    for note in (home_path() / _FOLDER / name for name in _names(tool, arguments, call_id)):
        with suppress(OSError, ValueError):
            found = found or (json.loads(note.read_bytes()) if _is_recent(note) else [])
            note.unlink()
    return list(map(Path, found))


def places_named(arguments: Mapping[str, Any]) -> Iterator[Path]:
    """The absolute paths among a call's arguments."""
    about = arguments.get("about")
    for each in (*map(arguments.get, ("repo", "id", "path")), *(about if isinstance(about, list) else ())):
        if is_absolute(each):
            yield Path(str(each).partition("::")[0])


def is_absolute(argument: object) -> bool:
    """No id and no repo's name begins with a slash."""
    return isinstance(argument, str) and argument.startswith("/") and "\0" not in argument


def _names(tool: str, arguments: object, call_id: object) -> Iterator[str]:
    """The id tells equal calls of two agents apart, but Claude Code does not promise to send it to the server."""
    yield from [digest(call_id)] if call_id else []
    yield digest(tool, json.dumps(arguments or {}, sort_keys=True))


def _is_recent(note: Path) -> bool:
    return note.stat().st_mtime > time.time() - _KEPT_SECONDS
