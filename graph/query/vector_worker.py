"""Fills in vectors behind published Steps. The work is leased from the database, so any replica can carry it on."""

import logging
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial

import numpy as np
from more_itertools import chunked
from numpy.typing import NDArray

from embeddings.backend import EmbeddingError
from embeddings.embedder import Embedder
from graph.errors import LorebaseError
from graph.model.ids import code_timeline
from graph.overlapping import map_ahead
from graph.store.database import Transaction
from graph.store.leases import Lease, LeaseBusy
from graph.store.store import Store
from graph.store.vectors import Progress, Vectors
from graph.workers import usable_cores

_SUMMARIES_PER_BATCH = 200
_BATCHES_AHEAD = 10
# Enough for any proposal. More means the sections of a large manual, for which no write should wait.
_MOST_AT_ONCE = 1000
_IDLE_SECONDS = 5
_RETRY_SECONDS = 60
_is_deferring = ContextVar("is_deferring", default=False)
_log = logging.getLogger(__name__)


class VectorWorker:
    def __init__(self, store: Store, embedder: Embedder) -> None:
        self._store = store
        self.embedder = embedder
        self.vectors = Vectors(store.database, embedder.space)
        self.error: str | None = None
        self.embeds_knowledge = True  # in the background
        self._wake = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="vectors", daemon=True)
        self._pool = ThreadPoolExecutor(min(usable_cores(), 8), "embed", _yield_to_requests)
        self._index_ready = False
        self._progress: dict[str, Progress] = {}
        store.ledger.on_erasure.append(self._forget)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        """Looks for work now, also after a failure."""
        self.error = None
        self._wake.set()

    def stop(self) -> None:
        self._stopping.set()
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join(10)
        self._pool.shutdown(wait=False, cancel_futures=True)

    def progress_to(self, positions: Mapping[str, int]) -> dict[str, Progress]:
        """The progress of each timeline.

        Only those last seen behind are queried, since only an erasure removes vectors.
        """
        known = self._progress
        if behind := [name for name, needed in positions.items() if name not in known or known[name].position < needed]:
            known |= self.vectors.progress(behind)
        return {name: known[name] for name in positions}

    def _forget(self) -> None:
        self._progress = {}
        self.embedder.clear_cache()

    @contextmanager
    def deferring(self) -> Iterator[None]:
        """Within this block, the vectors for this thread's writes are left to the background thread."""
        token = _is_deferring.set(True)
        try:
            yield
        finally:
            _is_deferring.reset(token)

    def embed_now(self, timeline: str, position: int) -> None:
        """Embeds a small write at once, so that it can be found even while a large repo is being embedded."""
        if _is_deferring.get() or not self.embedder.is_downloaded:
            return self.wake()
        try:
            done = self.vectors.progress([timeline])[timeline].position
            if len(self.vectors.wanted(timeline, after=done, until=position)) > _MOST_AT_ONCE:
                return self.wake()
            with self._lease(timeline).held(wait=_IDLE_SECONDS) as lease:
                self._embed(lease, timeline, position, map)
        except (EmbeddingError, LorebaseError) as error:
            # The write is committed. Reads say that its vectors are pending, and the worker tries again.
            _log.warning("vectors are delayed: %s", error)

    def _lease(self, timeline: str) -> Lease:
        return Lease(self._store.database, f"vectors {self.vectors.space} {timeline}")

    def _serve(self) -> None:
        self._wake.wait(_IDLE_SECONDS)  # After a start, Neo4j is busy planning the first command's queries.
        while not self._stopping.is_set():
            self._wake.clear()
            try:
                self._catch_up()
                self.error = None
            except (EmbeddingError, LorebaseError) as error:
                self.error = str(error)
                _log.warning("vectors are delayed: %s", error)
            except Exception as error:
                self.error = f"{type(error).__name__}: {error}"
                _log.exception("embedding failed")
            self._wake.wait(_RETRY_SECONDS if self.error else _IDLE_SECONDS)

    def _catch_up(self) -> None:
        positions = self._store.positions()
        if not self.embeds_knowledge:
            positions = {name: each for name, each in positions.items() if name.startswith(code_timeline(""))}
        progress = self.vectors.progress(list(positions))
        for timeline, position in positions.items():
            if progress[timeline].position >= position or self._stopping.is_set():
                continue
            try:
                with self._lease(timeline).held(wait=0) as lease:
                    self._embed(lease, timeline, position, partial(map_ahead, pool=self._pool, ahead=_BATCHES_AHEAD))
            except LeaseBusy:
                _log.debug("another replica embeds %s", timeline)

    def _embed(
        self, lease: Lease, timeline: str, position: int, each: Callable[..., Iterable[NDArray[np.float32]]]
    ) -> None:
        done = self.vectors.progress([timeline])[timeline].position
        wanted = self.vectors.wanted(timeline, after=done, until=position)
        left = len(wanted)
        if wanted:
            lease.writing(partial(self.vectors.record, timeline=timeline, progress=Progress(done, left)))
            self._prepare()
        batches = list(chunked(wanted, _SUMMARIES_PER_BATCH))
        embedded = each(self.embedder.embed, [[summary for _, summary in batch] for batch in batches])
        for batch, vectors in zip(batches, embedded, strict=True):
            if self._stopping.is_set():
                return
            left -= len(batch)
            keys = [key for key, _ in batch]
            lease.writing(partial(self._save, timeline, keys, vectors, Progress(done, left, len(batch))))
        lease.writing(partial(self.vectors.record, timeline=timeline, progress=Progress(max(done, position))))

    def _prepare(self) -> None:
        self.embedder.load()
        if not self._index_ready:
            self.vectors.create_index(self.embedder.dimensions)
            self._index_ready = True

    def _save(
        self, timeline: str, keys: list[str], vectors: NDArray[np.float32], progress: Progress, tx: Transaction
    ) -> None:
        self.vectors.add(tx, timeline, keys, vectors)
        self.vectors.record(tx, timeline, progress)


def _yield_to_requests() -> None:
    # Only Linux gives each thread a priority of its own.
    if sys.platform == "linux":
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19)
