"""A Maven repository on loopback that can fail in the ways real ones do."""

import hashlib
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from api.local.neo4j.jars import Coordinates, Jar


class Mirror(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files: dict[str, bytes] = {}
        self.offsets_asked: list[int] = []
        self.honours_ranges = True
        self.drops_after: int | None = None
        # A reply stops at `drops_after` and waits for this before it hangs up.
        self.may_hang_up = threading.Event()
        self.may_hang_up.set()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}"

    def publish(self, artifact: str, size: int = 300_000) -> Jar:
        content = random.Random(artifact).randbytes(size)
        jar = Jar(Coordinates("org.example", artifact, "1.0"), size, hashlib.sha256(content).hexdigest())
        self.files[jar.coordinates.repository_path] = content
        return jar

    def content(self, jar: Jar) -> bytes:
        return self.files[jar.coordinates.repository_path]


class _Handler(BaseHTTPRequestHandler):
    server: Mirror

    def do_GET(self) -> None:
        mirror = self.server
        content = mirror.files.get(self.path.lstrip("/"))
        if content is None:
            self.send_error(404)
            return
        asked = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        mirror.offsets_asked.append(asked)
        offset = asked if mirror.honours_ranges else 0
        self.send_response(206 if offset else 200)
        self.send_header("Content-Length", str(len(content) - offset))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(content[offset:][: mirror.drops_after])
        if mirror.drops_after is not None:
            mirror.may_hang_up.wait()

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serving() -> Iterator[Mirror]:
    with Mirror() as mirror:
        threading.Thread(target=mirror.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield mirror
        finally:
            mirror.may_hang_up.set()
            mirror.shutdown()
