"""Fetches jars from a Maven repository. A jar gets its final name only after its checksum matched."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from urllib.parse import urlsplit

import httpx

from api.local.locks import exclusively
from api.local.neo4j.jars import NEO4J_VERSION, Jar, file_sha256
from graph.errors import Unavailable
from graph.progress import Advance, byte_progress

THREADS = 8
ATTEMPTS = 3
TIMEOUT_SECONDS = 30
# Offsets of a resumed download count the file's own bytes, so nothing may be compressed on the way.
_HEADERS = {"Accept-Encoding": "identity"}


def repository_url() -> str:
    if mirror := os.environ.get("LOREBASE_MAVEN_MIRROR"):
        return mirror.rstrip("/")
    from jgo.constants import MAVEN_CENTRAL_URL  # Half a second to import, which a mirror's users need not pay.

    return MAVEN_CENTRAL_URL


def repository_client() -> httpx.Client:
    return httpx.Client(headers=_HEADERS, timeout=TIMEOUT_SECONDS, follow_redirects=True)


def download_jars(jars: Sequence[Jar], folder: Path) -> None:
    """Completes `folder`, keeping whatever an interrupted run left in it."""
    if not _missing(jars, folder):
        return
    # Every home shares the cache, so a lock in one home would not do.
    with exclusively(folder / "download.lock", waiting_for="another download of Neo4j"):
        if missing := _missing(jars, folder):
            title, total = f"Downloading Neo4j {NEO4J_VERSION}", sum(jar.size for jar in missing)
            with repository_client() as client, byte_progress(title, total) as advance:
                _Download(client, folder, advance).fetch_all(missing)


def _missing(jars: Sequence[Jar], folder: Path) -> list[Jar]:
    return [jar for jar in jars if _size(folder / jar.coordinates.filename) != jar.size]


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


class _Abandoned(Exception):
    """Another jar failed, or the user pressed Ctrl-C."""


class _Download:
    def __init__(self, client: httpx.Client, folder: Path, advance: Advance) -> None:
        self._client, self._folder, self._advance = client, folder, advance
        self._repository = repository_url()
        self._abandoned = threading.Event()

    def fetch_all(self, jars: Sequence[Jar]) -> None:
        largest_first = sorted(jars, key=lambda jar: -jar.size)
        pool = ThreadPoolExecutor(THREADS)
        try:
            for fetched in as_completed([pool.submit(self._fetch, jar) for jar in largest_first]):
                fetched.result()
        finally:
            self._abandoned.set()
            pool.shutdown(cancel_futures=True)

    def _fetch(self, jar: Jar) -> None:
        target = self._folder / jar.coordinates.filename
        partial = target.with_suffix(".part")
        partial.touch()
        self._advance(_size(partial))
        for attempts_left in reversed(range(ATTEMPTS)):
            try:
                self._complete(jar, partial)
                self._verify(jar, partial)
                partial.replace(target)
                return
            except Unavailable:
                if not attempts_left:
                    raise

    def _complete(self, jar: Jar, partial: Path) -> None:
        offset = _size(partial)
        if offset >= jar.size:
            return
        url = f"{self._repository}/{jar.coordinates.repository_path}"
        try:
            with self._client.stream("GET", url, headers={"Range": f"bytes={offset}-"} if offset else {}) as reply:
                if reply.status_code != httpx.codes.PARTIAL_CONTENT and not reply.is_server_error:
                    self._discard(partial)
                if not reply.is_success:
                    raise self._failure(jar, f"HTTP {reply.status_code}")
                self._append(reply, partial, limit=jar.size)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise self._failure(jar, str(error) or type(error).__name__) from error

    def _append(self, reply: httpx.Response, partial: Path, *, limit: int) -> None:
        with partial.open("ab") as file:
            for chunk in reply.iter_bytes():
                if self._abandoned.is_set():
                    raise _Abandoned
                self._advance(file.write(chunk))
                if file.tell() > limit:
                    return

    def _verify(self, jar: Jar, partial: Path) -> None:
        if (actual := file_sha256(partial)) != jar.sha256:
            self._discard(partial)
            raise Unavailable(
                f"{jar.coordinates.filename} from {self._host()} has the wrong checksum (SHA-256 {actual}, expected "
                f"{jar.sha256}) and was discarded. Set LOREBASE_MAVEN_MIRROR to a repository that serves it unchanged."
            )

    def _discard(self, partial: Path) -> None:
        self._advance(-_size(partial))
        partial.write_bytes(b"")

    def _failure(self, jar: Jar, reason: str) -> Unavailable:
        return Unavailable(
            f"Could not download {jar.coordinates.filename} from {self._host()}: {reason}. Check the network and run "
            "the command again; it resumes. Or set LOREBASE_MAVEN_MIRROR to a Maven repository that you can reach, or "
            "NEO4J_URI to a server of your own."
        )

    def _host(self) -> str:
        """The repository without the credentials that a mirror's URL may carry."""
        return urlsplit(self._repository).netloc.rpartition("@")[2] or "LOREBASE_MAVEN_MIRROR"
