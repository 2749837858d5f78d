"""From what a user typed to an open database. Telling what a location is imports no driver."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from graph.errors import BadInput
from graph.model.data import Engine
from ingest.data.addresses import scheme_of, split_password
from ingest.data.files import DATA_FILE, data_files, first_bytes

if TYPE_CHECKING:
    from ingest.data.database import Database


def is_data(location: str) -> bool:
    return scheme_of(location) == "postgresql" or _engine_of(_path(location)) is not None


def without_password(location: str) -> str:
    return split_password(location)[0]


@contextmanager
def connect(*locations: str, timeout: float = 300) -> Iterator["Database"]:
    """One database, or CSV and Parquet files and folders, which together are one. `timeout` is for each query."""
    with closing(_open(locations, timeout)) as database:
        yield database


def _open(locations: tuple[str, ...], timeout: float) -> "Database":
    engines = [_checked_engine(location) for location in locations]
    if set(engines) == {"files"}:
        from ingest.data.duck import FlatFiles

        return FlatFiles([_path(location) for location in locations], timeout=timeout)
    if len(locations) != 1:
        raise BadInput("joins are measured within one database: give one, or only CSV and Parquet files")
    if engines == ["postgresql"]:
        from ingest.data.postgres import Postgres

        return Postgres(locations[0], timeout=timeout)
    if engines == ["sqlite"]:
        from ingest.data.sqlite import Sqlite

        return Sqlite(_path(locations[0]), timeout=timeout)
    from ingest.data.duck import Duck

    return Duck(_path(locations[0]), timeout=timeout)


def _checked_engine(location: str) -> Engine:
    scheme, path = scheme_of(location), _path(location)
    if scheme == "postgresql":
        return "postgresql"
    if scheme not in (None, "sqlite", "duckdb"):
        raise BadInput(f"Lorebase cannot connect to {scheme}. It reads PostgreSQL, SQLite, DuckDB, CSV and Parquet")
    if re.search(r"\b(password|dbname) *=", location) and not os.path.exists(path):  # noqa: PTH110
        raise BadInput("write a PostgreSQL address as a URL: postgresql://USER@HOST/DATABASE")
    if not os.access(path, os.R_OK):
        raise BadInput(f"{without_password(location)} does not exist, or may not be read")
    if engine := _engine_of(path):
        return engine
    if path.is_dir():
        raise BadInput(f"{location} holds no CSV or Parquet file")
    raise BadInput(f"{location} is not a SQLite or DuckDB database, nor a CSV or Parquet file")


def _path(location: str) -> Path:
    return Path(os.path.realpath(re.sub(r"^(?:sqlite|duckdb):///", "", location)))


def _engine_of(path: Path) -> Engine | None:
    if os.path.isdir(path):  # noqa: PTH112
        return "files" if any(data_files(path)) else None
    start = first_bytes(path)
    if start.startswith(b"SQLite format 3\0"):
        return "sqlite"
    if start[8:12] == b"DUCK" and b"\0" in start[12:]:
        return "duckdb"
    return "files" if start.startswith(b"PAR1") or (DATA_FILE.search(path.name) and path.is_file()) else None
