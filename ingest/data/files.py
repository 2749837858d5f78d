"""Which files hold tables of data."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

DATA_FILE = re.compile(r"\.(?:[ct]sv(?:\.gz)?|parquet|pq)$", re.IGNORECASE)


def data_files(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX", "_delta_log")))
        yield from (Path(parent, name) for name in sorted(files) if DATA_FILE.search(name) and name[0] != ".")


def is_parquet(path: Path) -> bool:
    return first_bytes(path).startswith(b"PAR1") or path.suffix.lower() in (".parquet", ".pq")


def first_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as file:
            return file.read(20)
    except OSError:
        return b""
