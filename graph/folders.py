"""Where Lorebase keeps its files. Every CLI read imports this, so it stays light."""

import os
import stat
from contextlib import suppress
from pathlib import Path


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
