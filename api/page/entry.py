"""One-time codes, by which a home's owner gets into the page. Standard library only: the CLI makes them.

A link ends up in terminals and in a browser's history. So it carries a code that works once and briefly, which the
page trades for the owner's key.
"""

import hmac
import secrets
import threading
import time

from graph.errors import Unauthorized

CODE_SECONDS = 120


def entry_code(owner_key: str, *, seconds: int = CODE_SECONDS) -> str:
    stamp = f"{int(time.time()) + seconds}.{secrets.token_hex(8)}"
    return f"{stamp}.{_signature(owner_key, stamp)}"


class LoginCodes:
    """Used codes are kept in memory, so those from before this service started are refused."""

    def __init__(self, owner_key: str | None) -> None:
        self._owner_key = owner_key
        self._earliest_expiry = int(time.time()) + CODE_SECONDS
        self._used: set[str] = set()
        self._lock = threading.Lock()

    def redeem(self, code: str) -> str:
        stamp, _, signature = code.rpartition(".")
        key = self._owner_key
        if key and code.isascii() and hmac.compare_digest(signature, _signature(key, stamp)):
            with self._lock:
                if max(time.time(), self._earliest_expiry) <= int(stamp.partition(".")[0]) and stamp not in self._used:
                    self._used.add(stamp)
                    return key
        raise Unauthorized("this link was used already or has expired; run `lorebase review open` again")


def _signature(owner_key: str, stamp: str) -> str:
    return hmac.new(owner_key.encode(), f"review page {stamp}".encode(), "sha256").hexdigest()[:32]
