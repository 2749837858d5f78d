"""Where Lorebase keeps its files, and small private files there. Every CLI read imports this, so it stays light."""

import json
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any


def home_path() -> Path:
    """State: the local database, its password, logs and the record of running processes."""
    if chosen := os.environ.get("LOREBASE_HOME"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("lorebase", appauthor=False)


def cache_path() -> Path:
    """What can be fetched or computed again. It is apart from the home, so that a new home costs no download."""
    if chosen := os.environ.get("LOREBASE_CACHE"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_cache_path

    return user_cache_path("lorebase", appauthor=False)


def home_folder() -> Path:
    """The home, for code that writes there: it exists, and other users cannot enter it."""
    return _private(home_path())


def cache_folder() -> Path:
    """The cache, for code that writes there: it exists, and other users cannot enter it."""
    return _private(cache_path())


def _private(folder: Path) -> Path:
    # If it cannot be made, the write that follows names the cause.
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        mode = stat.S_IMODE(folder.stat().st_mode)
        # A sticky folder, such as /tmp, is everybody's.
        if mode & 0o077 and not mode & stat.S_ISVTX:
            folder.chmod(mode & ~0o077)
    return folder


def write_private(path: Path, content: str | bytes) -> None:
    """Replaces `path` atomically, since other processes may be reading it. Only its owner can read the file."""
    draft = path.with_name(f"{path.name}.{os.getpid()}.draft")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
    draft.replace(path)


def read_record(path: Path) -> dict[str, Any]:
    """The record's fields, or none if it is missing or damaged."""
    try:
        fields = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return fields if isinstance(fields, dict) else {}
