"""`lorebase index --watch`: indexes each commit that a checkout or a branch comes to."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from api.cli.checkout import git, is_rebasing, local_commit
from api.cli.client import Client
from api.local.record import resident_url
from graph.errors import BadInput, Conflict, Forbidden, LorebaseError, NameTaken, NewerFormat, Unauthorized
from graph.server.progress import announce

_SECONDS_BETWEEN_LOOKS = 1
_MOST_LOOKS_BETWEEN_TRIES = 30


class Watch:
    def __init__(self, folder: Path, rev: str | None, index: Callable[[Client, str], bool]) -> None:
        """`index` publishes a commit, prints the result, and returns whether the commit is the head."""
        self._folder = folder
        self._rev = rev or "HEAD"
        self._index = index
        self._seen: str | None = None
        # The branches that ended at it, if it is not the head: a push or a merge can make it that.
        self._branches: str | None = None
        self._failures = 0
        self._looks_to_skip = 0
        self._said = ""

    def run(self) -> None:
        for each in (signal.SIGINT, signal.SIGTERM):
            signal.signal(each, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            announce(f"Watching {self._rev} in {self._folder}; Ctrl-C stops")
            while True:
                self.look()
                time.sleep(_SECONDS_BETWEEN_LOOKS)

    def look(self) -> None:
        if not (commit := local_commit(self._rev, self._folder)):
            if not self._folder.is_dir():
                raise BadInput(f"{self._folder} is gone, so there is nothing to watch")
            self._say(f"{self._rev} names no commit; waiting for one")
        elif commit != self._seen or (self._branches is not None and self._branches != self._branches_at(commit)):
            if self._is_settled(commit):
                self._seen, self._branches, self._failures = commit, None, 0
                self._try(commit, _started_service)
        elif self._looks_to_skip:
            self._looks_to_skip -= 1
        elif self._failures:
            self._try(commit, _running_service)

    def _branches_at(self, commit: str) -> str:
        return git(self._folder, "for-each-ref", f"--points-at={commit}", "refs/heads", "refs/remotes") or ""

    def _is_settled(self, commit: str) -> bool:
        """A rebase moves HEAD through commits that nobody will ask about, and a branch only at its end."""
        if self._rev.startswith(("HEAD", "@")) and is_rebasing(self._folder):
            self._say("Waiting for the rebase to end")
            return False
        # A rebase may have ended since the first look.
        return local_commit(self._rev, self._folder) == commit

    def _try(self, commit: str, service: Callable[[], str | None]) -> None:
        try:
            if not (url := service()):
                self._say(f"{commit[:12]} waits for the local service; `lorebase up` or a new commit starts it")
                return
            branches = self._branches_at(commit)
            # This client starts nothing, so a `down` in the middle of a run holds.
            self._branches = None if self._index(Client(url), commit) else branches
            self._said = ""
        except (Unauthorized, Forbidden, NameTaken, NewerFormat):
            raise
        except LorebaseError as error:
            if isinstance(error, Conflict) or not isinstance(error, BadInput):
                self._looks_to_skip = min(2**self._failures - 1, _MOST_LOOKS_BETWEEN_TRIES)
                self._failures += 1
                self._say(f"{commit[:12]} will be tried again: {error}")
                return
            self._say(f"{commit[:12]} is left out: {error}")
        self._failures = self._looks_to_skip = 0

    def _say(self, message: str) -> None:
        if message != self._said:
            announce(message)
        self._said = message


def _started_service() -> str:
    return Client.connect().url


def _running_service() -> str | None:
    return os.environ.get("LOREBASE_URL") or resident_url()
