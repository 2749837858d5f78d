"""Splits the arguments of `ingest` into databases to measure and files to read."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ingest.data.addresses import scheme_of
from ingest.data.files import DATA_FILE, data_files, is_parquet
from ingest.data.sources import is_data
from ingest.reports.coverage_files import is_data_file
from ingest.tickets.trackers.reading import read_tickets

_HEAD_BYTES = 65_536
_MOST_SAMPLED = 20
_OF_A_DATABASE = (".db", ".sqlite", ".sqlite3", ".duckdb", ".parquet")
_OF_A_PROJECT = ("dbt_project.yml", ".git")


def sort_out(names: Sequence[str], *, is_all_data: bool) -> tuple[list[list[str]], list[str]]:
    """The locations of each database, and the rest. CSV is data unless most of it has the columns of tickets."""
    data = [each for each in dict.fromkeys(names) if is_all_data or scheme_of(each) or _is_data(each)]
    flat = [each for each in data if not scheme_of(each) and _is_flat(Path(each))]
    if flat and not is_all_data and _are_tickets([file for each in flat for file in _files(Path(each))]):
        data, flat = [each for each in data if each not in flat], []
    return [*([each] for each in data if each not in flat), *([flat] if flat else [])], [
        each for each in names if each not in data
    ]


def _is_data(name: str) -> bool:
    """A folder counts if it is no project, and most of what it holds is data."""
    path = Path(name)
    if name in ("", "-") or not is_data(name):
        return path.suffix.lower() in _OF_A_DATABASE  # so that its reader reports what is wrong
    if not path.is_dir():
        return not _is_coverage(path)
    own = [each for _, _, files in os.walk(path) for each in files if each[0] not in "._"]
    is_mostly = 2 * sum(DATA_FILE.search(each) is not None for each in own) >= len(own)
    return is_mostly and not any((path / each).exists() for each in _OF_A_PROJECT)


def _is_coverage(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return is_data_file(file.read(_HEAD_BYTES))
    return False


def _is_flat(path: Path) -> bool:
    return os.path.isdir(path) or DATA_FILE.search(path.name) is not None or is_parquet(path)  # noqa: PTH112


def _files(path: Path) -> list[Path]:
    return list(islice(data_files(path), _MOST_SAMPLED)) if path.is_dir() else [path]


def _are_tickets(files: Sequence[Path]) -> bool:
    sampled = files[:_MOST_SAMPLED]
    return 2 * sum(map(_has_tickets, sampled)) > len(sampled)


def _has_tickets(path: Path) -> bool:
    if is_parquet(path) or path.suffix.lower() == ".gz":
        return False
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError:
        return True  # so that its reader reports what is wrong
    is_wide = head[:2] in (b"\xff\xfe", b"\xfe\xff")
    head = head if len(head) < _HEAD_BYTES or is_wide else head.rpartition(b"\n")[0]
    return read_tickets(path.name, head).has_rows
