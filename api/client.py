"""The HTTP client of the service. Every CLI read imports this, so it uses only the standard library."""

import getpass
import json
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import IO, NamedTuple, TypeVar
from urllib.parse import quote, unquote, urlsplit

from api.local.record import owner_key_for, resident_url
from graph.errors import BadInput, LorebaseError, TooMany, Unauthorized, Unavailable, error_for

T = TypeVar("T")
_JSON, _GZIP = "application/json", "application/gzip"
_CHUNK_BYTES = 1024 * 1024
_RATE_RETRIES = 10
# These commands send users' sources, so the client redacts them. `index` and diffs are redacted as they are read.
_SENDS_SOURCES = ("ingest", "extract/", "study", "check/sql", "run/close", "mcp/call")
_CONNECT_SECONDS = 10
_ANSWER_SECONDS = 3600


class Reply(NamedTuple):
    text: str
    # What a read reflects of the checkout that it named. Both are empty if it reflects none of it.
    repo: str
    commit: str


class Client:
    def __init__(
        self, url: str, *, token: str | None = None, restarts: bool = False, seconds: float = _ANSWER_SECONDS
    ) -> None:
        """With `restarts`, the service is the local one, and a failure brings it and its database up again."""
        self.url = url
        self._token = token or os.environ.get("LOREBASE_TOKEN", "").strip()
        self._restarts = restarts
        self._seconds = seconds

    @classmethod
    def connect(cls) -> "Client":
        """A team's service, or else the local one, which is started on demand."""
        if url := os.environ.get("LOREBASE_URL"):
            return cls(url)
        if url := resident_url():
            return cls(url, restarts=True)
        return cls(_start_local())

    @classmethod
    def if_running(cls, *, seconds: float) -> "Client":
        """For a hook, which starts nothing and waits only so long."""
        if url := os.environ.get("LOREBASE_URL") or resident_url():
            return cls(url, seconds=seconds)
        raise Unavailable("the local service is not running, or needs a restart; run: lorebase up")

    def post(self, command: str, body: Mapping[str, object] | str, *, as_text: bool = False) -> str:
        return self.exchange(command, body, as_text=as_text).text

    def exchange(self, command: str, body: Mapping[str, object] | str, *, as_text: bool = False) -> Reply:
        """`body` is JSON, or its fields; those that are None are left out."""
        if not isinstance(body, str):
            body = json.dumps({name: value for name, value in body.items() if value is not None})
        if command.startswith(_SENDS_SOURCES):
            body = _redacted(command, body)
        expected, encoded = "text/plain" if as_text else _JSON, body.encode()
        response, reply = self._with_retries(lambda: self._send(command, encoded, expected=expected))
        commit, _, repo = response.getheader("Lorebase-Checkout", "").partition(" ")
        return Reply(reply, unquote(repo), commit)

    def credential(self) -> str | None:
        """What this client sends: its token, or else the owner's key if the service is one of this home."""
        connection, _ = self._connection()
        with closing(connection), self._network_errors():
            connection.connect()
            return self._credential(connection)

    def _credential(self, connection: HTTPConnection) -> str | None:
        # By the address that answered, since a name such as localhost can lead to another user's socket.
        return self._token or owner_key_for(*connection.sock.getpeername()[:2])

    def download(self, command: str, file: IO[bytes]) -> None:
        self._with_retries(lambda: self._send(command, b"", expected=_GZIP, into=file))

    def upload(self, command: str, file: IO[bytes]) -> str:
        return self._with_retries(lambda: self._send(command, file, expected=_JSON))[1]

    def _with_retries(self, send: Callable[[], T]) -> T:
        """Sends a request, and retries it after a rate limit or after restarting a failed local service."""
        patience = _RATE_RETRIES if self._seconds == _ANSWER_SECONDS else 0
        while True:
            try:
                return send()
            except TooMany:
                if (patience := patience - 1) < 0:
                    raise
                time.sleep(1)
            except Unavailable:
                if not self._restarts:
                    raise
                self.url, self._restarts = _start_local(), False

    def _send(
        self, command: str, body: bytes | IO[bytes], *, expected: str, into: IO[bytes] | None = None
    ) -> tuple[HTTPResponse, str]:
        if not (self._token.isascii() and self._token.isprintable()):
            raise BadInput("LOREBASE_TOKEN has characters that no token has")
        connection, prefix = self._connection()
        headers = _headers(expected)
        if not isinstance(body, bytes):
            headers |= {"Content-Type": _GZIP, "Content-Length": str(body.seek(0, os.SEEK_END))}
            body.seek(0)
        with closing(connection):
            with self._network_errors():
                connection.connect()
                if credential := self._credential(connection):
                    headers["Authorization"] = f"Bearer {credential}"
                # A backup takes as long as the store is large.
                connection.sock.settimeout(None if _GZIP in headers.values() else self._seconds)
                connection.request("POST", f"{prefix}/v1/{command}", body, headers)
                response = connection.getresponse()
                is_good = response.status == 200 and response.getheader("Content-Type", "").startswith(expected)
                reply = "" if is_good and into else response.read().decode(errors="replace")
            if not is_good:
                raise self._failure(response.status, reply)
            if into:
                self._copy(response, into)
        return response, reply

    def _copy(self, response: HTTPResponse, into: IO[bytes]) -> None:
        into.seek(0)
        into.truncate()
        while response.length != 0:
            with self._network_errors():
                if not (chunk := response.read(_CHUNK_BYTES)) and response.length:
                    raise ConnectionError("the connection ended early")
            if not chunk:
                break
            into.write(chunk)

    @contextmanager
    def _network_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, HTTPException) as error:
            raise Unavailable(f"the Lorebase service at {self.url} does not answer: {error}") from error

    def _connection(self) -> tuple[HTTPConnection, str]:
        try:
            parts = urlsplit(self.url)
            kind = {"http": HTTPConnection, "https": HTTPSConnection}[parts.scheme]
            if not parts.hostname:
                raise ValueError("no host")
            return kind(parts.hostname, parts.port, timeout=_CONNECT_SECONDS), parts.path.rstrip("/")
        except (KeyError, ValueError, HTTPException) as error:
            raise BadInput(f"LOREBASE_URL must look like https://host:7690, not {self.url!r}") from error

    def _failure(self, status: int, reply: str) -> LorebaseError:
        try:
            problem = json.loads(reply)
            is_needless = problem["error"] == Unauthorized.code and self._token and not os.environ.get("LOREBASE_URL")
            hint = ", or unset it: the local service needs none from its owner" if is_needless else ""
            return error_for(problem["error"], problem["message"] + hint)
        except (ValueError, KeyError, TypeError):
            return Unavailable(f"{self.url} answered {status}, and not as a Lorebase service of this release would")


def _redacted(command: str, body: str) -> str:
    from graph.text.redaction import redacted

    fields = json.loads(body)
    if command == "ingest":
        fields["files"] = redacted(fields.get("files", []))
    return json.dumps(redacted(fields))


def _headers(accept: str) -> dict[str, str]:
    return {"Content-Type": _JSON, "Accept": accept, "Lorebase-Actor": quote(actor_name()[:40], errors="replace")}


def actor_name() -> str:
    try:
        return os.environ.get("LOREBASE_ACTOR") or getpass.getuser()
    except (KeyError, OSError):
        # A container may run under a user id that has no name.
        return "anonymous"


def _start_local() -> str:
    from api.local.resident import up

    return up().url
