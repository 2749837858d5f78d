"""Does after a start what the first read and the first update would otherwise wait for.

Most of that is Neo4j planning each query, on a JVM that has compiled nothing yet. So the service keeps a list of the
queries that it runs, and has them planned again at its next start, whenever it has no request to answer.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import msgspec

from api.service import Service
from embeddings.backend import EmbeddingError
from graph.errors import LorebaseError
from graph.folders import home_folder, home_path, write_private
from graph.model.access import SERVICE
from graph.model.reads import ReadRequest
from graph.store.plans import PlanKey

_FILE = "queries.json"
_MOST_QUERIES = 200
# The requests of one command follow each other more closely than this.
_IDLE_SECONDS = 1.0
_POLL_SECONDS = 0.05
_SAVE_SECONDS = 5
_log = logging.getLogger(__name__)


class WarmUp:
    def __init__(self, service: Service, *, is_busy: Callable[[], bool]) -> None:
        self._service = service
        self._database = service.store.database
        self._is_busy = is_busy
        self._busy_at = time.monotonic()
        self._saved = _saved_queries()

    def start(self) -> None:
        threading.Thread(target=self._serve, name="warm-up", daemon=True).start()

    def run(self) -> None:
        self._load_newest_repo()
        for key in self._saved:
            self._await_idle()
            if key not in self._database.plan_keys:
                self._database.plan(key)
        if self._service.settings.embeds and (embedder := self._service.vectors.embedder).is_downloaded:
            self._await_idle()
            embedder.load()

    def save(self) -> None:
        """This run's queries come first, so those of an earlier release drop out in time."""
        keys = list(dict.fromkeys([*self._database.plan_keys.copy(), *self._saved]))[:_MOST_QUERIES]
        if keys != self._saved:
            with suppress(OSError):
                write_private(home_folder() / _FILE, msgspec.json.encode(keys))
            self._saved = keys

    def _serve(self) -> None:
        try:
            self.run()
        except (LorebaseError, EmbeddingError) as error:
            _log.info("the first requests will take longer: %s", error)
        while True:
            self.save()
            time.sleep(_SAVE_SECONDS)

    def _load_newest_repo(self) -> None:
        context = self._service.context(SERVICE, ReadRequest())
        if newest := max(context.view.steps.values(), key=lambda step: step.revision or 0, default=None):
            context.indexed(newest.repo)
            context.code(newest.repo)
            self._await_idle()
            context.prepare(newest.repo)

    def _await_idle(self) -> None:
        while True:
            if self._is_busy():
                self._busy_at = time.monotonic()
            if time.monotonic() - self._busy_at >= _IDLE_SECONDS:
                return
            time.sleep(_POLL_SECONDS)


def _saved_queries() -> list[PlanKey]:
    try:
        return msgspec.json.decode((home_path() / _FILE).read_bytes(), type=list[PlanKey])
    except (OSError, ValueError):
        return []
