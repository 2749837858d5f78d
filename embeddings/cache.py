"""An SQLite cache of vectors, keyed by model and text. A failure here only means that vectors are computed again."""

import hashlib
import logging
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from embeddings.backend import Vectors

MAX_BYTES = 1024**3
_SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (key BLOB NOT NULL UNIQUE, vector BLOB NOT NULL, checksum INTEGER)"
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

log = logging.getLogger(__name__)


class VectorCache:
    def __init__(self, file: Path, space: str, *, max_bytes: int = MAX_BYTES) -> None:
        self._file = file
        self._space = space
        self._max_bytes = max_bytes
        self._has_warned = False

    def get(self, texts: Sequence[str]) -> dict[str, Vectors]:
        found: dict[str, Vectors] = {}
        with self._tolerating_failure(), self._connect() as database:
            for text in texts:
                key = self._key(text)
                row = database.execute("SELECT vector, checksum FROM vectors WHERE key = ?", (key,)).fetchone()
                # SQLite does not notice damage inside a value.
                if row and isinstance(row[0], bytes) and zlib.crc32(key + row[0]) == row[1]:
                    found[text] = np.frombuffer(row[0], dtype="<f4")
        return found

    def put(self, vectors: Mapping[str, Vectors]) -> None:
        rows = [(self._key(text), vector.astype("<f4").tobytes()) for text, vector in vectors.items()]
        with self._tolerating_failure(), self._connect() as database, database:
            database.executemany(
                "INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)",
                [(key, data, zlib.crc32(key + data)) for key, data in rows],
            )
            self._evict_oldest(database)

    def clear(self) -> None:
        with self._tolerating_failure():
            self._file.unlink(missing_ok=True)

    def _key(self, text: str) -> bytes:
        return hashlib.sha256(f"{self._space}\0{text}".encode()).digest()

    def _evict_oldest(self, database: sqlite3.Connection) -> None:
        while _used_bytes(database) > self._max_bytes:
            oldest_tenth = "SELECT rowid FROM vectors ORDER BY rowid LIMIT (SELECT count(*) / 10 + 1 FROM vectors)"
            if not database.execute(f"DELETE FROM vectors WHERE rowid IN ({oldest_tenth})").rowcount:
                return

    @contextmanager
    def _tolerating_failure(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if not self._has_warned:
                log.warning("The vector cache %s failed, so vectors are computed again: %s", self._file, error)
            self._has_warned = True
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
                with suppress(OSError):
                    self._file.unlink()

    def _connect(self) -> closing[sqlite3.Connection]:
        """A connection for each call, so that threads share nothing and a deleted file is simply made again."""
        self._file.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self._file, timeout=10)
        try:
            database.execute("PRAGMA synchronous = OFF")  # What a power cut damages is detected and computed again.
            database.execute("PRAGMA page_size = 16384")  # The default page wastes a quarter of its room on these rows.
            database.execute(_SCHEMA)
        except sqlite3.Error:
            database.close()
            raise
        return closing(database)


def _used_bytes(database: sqlite3.Connection) -> int:
    query = "SELECT (page_count - freelist_count) * page_size"
    return int(
        database.execute(f"{query} FROM pragma_page_count, pragma_freelist_count, pragma_page_size").fetchone()[0]
    )
