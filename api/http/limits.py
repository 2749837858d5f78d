"""How much and how often a caller may send. Each limit is checked before the work that it bounds."""

import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio
import numpy as np
from cachetools import LRUCache

from graph.errors import BadInput, TooLarge, TooMany

MB = 1024 * 1024
MAX_BODY_BYTES = 128 * MB
MAX_DEPTH = 100
MAX_VALUES = 2_000_000
MAX_MEMBERS = 100_000
IMPORT = "/v1/import"
WEBHOOKS = "/webhooks/"
# A body up to this size is read without waiting for room.
SMALL_BYTES = MB
_BYTES_BY_PATH = {
    # It goes to disk, after the caller is known to be an admin.
    IMPORT: 64 * 1024 * MB,
    "/v1/index": MAX_BODY_BYTES,
    "/v1/ingest": MAX_BODY_BYTES,
    "/v1/evolve/judge": MAX_BODY_BYTES,
    # GitHub sends no more. Anyone can make the service read this much, since the signature covers the body.
    WEBHOOKS: 25 * MB,
    # These two need no token.
    "/review/entry": MB,
    "/openapi.json": MB,
}
_OTHER_BYTES = 32 * MB
_BYTES_AT_ONCE = 2 * MAX_BODY_BYTES
_ROOM_SECONDS = 30
_BURST_SECONDS = 60
_CALLERS_KEPT = 10_000
_NOT_SIGNS = bytes(set(range(256)) - set(b"[]{}:"))
_STEPS = bytes.maketrans(b"[{]}:", b"\x01\x01\xff\xff\x00")


def check_size(path: str, size: int) -> None:
    most = next((each for start, each in _BYTES_BY_PATH.items() if path.startswith(start)), _OTHER_BYTES)
    if size > most:
        raise TooLarge(f"this request may have {most // MB:,} MB at most")


def check_json(body: bytes) -> None:
    """Refuses JSON that is too deep or too wide before it is parsed, which can take 30 times its size in memory."""
    if b"\0" in body[:4]:
        # Python would read it as UTF-16 or UTF-32, whose brackets cannot be counted as bytes.
        raise BadInput("send the body as UTF-8")
    plain = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    if plain.count(b'"') > 4 * MAX_VALUES:
        raise _too_many_values()
    structure = b"".join(plain.split(b'"')[::2])
    signs = structure.translate(_STEPS, _NOT_SIGNS)
    if max(structure.count(b","), len(signs) // 3) > MAX_VALUES:
        raise _too_many_values()
    steps = np.frombuffer(signs, np.int8)
    depths = steps.cumsum(dtype=np.int32)
    if depths.max(initial=0) > MAX_DEPTH:
        raise TooLarge(f"a request's JSON may be nested {MAX_DEPTH} deep at most")
    if len(steps) > MAX_MEMBERS:
        # Sorted by depth, each opening bracket is followed by its own colons.
        in_order = steps[np.argsort(depths, kind="stable")]
        openings = np.flatnonzero(np.append(in_order[in_order >= 0], 1))
        if np.diff(openings, prepend=-1).max() - 1 > MAX_MEMBERS:
            raise TooLarge(f"an object in a request's JSON may have {MAX_MEMBERS:,} members at most")


def _too_many_values() -> TooLarge:
    return TooLarge(f"a request's JSON may have {MAX_VALUES:,} values at most")


class Rate:
    """A leaky-bucket rate limiter. Each caller's bucket holds a minute's requests, and each replica has its own."""

    def __init__(self, per_second: float) -> None:
        self._per_second = per_second
        self._empty_at: LRUCache[int, float] = LRUCache(_CALLERS_KEPT)
        self._lock = threading.Lock()

    def admit(self, caller: str) -> None:
        now, key = time.monotonic(), hash(caller)
        with self._lock:
            empty_at = max(self._empty_at.get(key, now), now)
            is_full = empty_at - now >= _BURST_SECONDS
            self._empty_at[key] = empty_at if is_full else empty_at + 1 / self._per_second
        if is_full:
            raise TooMany(f"this service takes {self._per_second:g} requests a second from one caller; slow down")


class Room:
    """Limits the total size of the large request bodies that are in memory at once. Use it only in the event loop."""

    def __init__(self) -> None:
        self._taken = 0

    @asynccontextmanager
    async def taken(self, size: int) -> AsyncIterator[None]:
        deadline = time.monotonic() + _ROOM_SECONDS
        while size and self._taken + size > _BYTES_AT_ONCE:
            if time.monotonic() > deadline:
                raise TooMany("the service is busy with other large requests; try again")
            await anyio.sleep(0.1)
        self._taken += size
        try:
            yield
        finally:
            self._taken -= size
