"""Keeps what is known from a repo's documents, rules and schemas in line with its head."""

import logging
import threading
import time
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from graph.errors import LorebaseError, Unavailable
from graph.govern.changes import Changes
from graph.govern.writer import Writer
from graph.model.access import SERVICE, Caller
from graph.model.index import FindingCounts, Followed
from graph.query.context import ReadContext, Sources
from graph.snapshot.corpus import Corpus
from graph.store.leases import Lease, LeaseBusy
from graph.store.progress import NO_STEP, documents_lease, followed_steps, set_followed
from graph.store.steps import Step
from graph.store.views import view_at
from ingest.data.schemas.following import follow_schemas
from ingest.documents.agent_files.following import follow_agent_files
from ingest.documents.follower import follow_documents
from ingest.documents.paths import is_markup
from ingest.documents.rule_files import follow_rule_files
from ingest.sources.intake import apply_extraction
from ingest.sources.tree import Follower, Tree

FOLLOWERS: list[Follower] = [
    follow_documents,
    follow_agent_files,
    follow_rule_files,
    follow_schemas,
]

_FEW_FILES, _FEW_DOCUMENTS = 500, 50
_WAIT_SECONDS = 1800
# How long `index` waits if the background thread has begun the same small read.
_SMALL_CHANGE_WAIT_SECONDS = 60
_IDLE_SECONDS = 5
_RETRY_SECONDS = 60
# The first questions come right after `index`, and should not share the interpreter with a long read.
_HEAD_START_SECONDS = 2
_log = logging.getLogger(__name__)


class Following:
    """Runs each of FOLLOWERS when a repo's head moves: at once for a small change, else in a background thread."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._store = sources.store
        self.follows_heads = True  # turned off by callers that `align` to other Steps themselves
        self.latest: dict[str, Followed] = {}  # of this process, by repo
        self._store.ledger.on_erasure.append(self.latest.clear)
        self._retry_at: dict[str, float] = {}
        self._last_indexed: dict[str, int] = {}  # by repo, the revision of the Step that `after_index` last had
        self._wake = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="following", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join(10)

    def align(self, step: Step) -> Followed:
        """Brings the knowledge in line with any published Step. It waits for no vector."""
        with self.paused(step.repo) as lease:
            return self._align(step, SERVICE, lease)

    def paused(self, repo: str) -> AbstractContextManager[Lease]:
        return self._lease(repo).held(wait=_WAIT_SECONDS)

    def after_index(self, step: Step, caller: Caller) -> Followed | None:
        """Reads the changed documents of a new head. Returns None if that is left to the background thread."""
        if not self.follows_heads:
            return Followed()
        if self._retry_at.pop(step.repo, None):
            self.latest.pop(step.repo, None)
        revision = step.revision or 0
        is_new, self._last_indexed[step.repo] = self._last_indexed.get(step.repo) != revision, revision
        code = self._sources.corpora.at(step.timeline, step.number)
        if _is_small_change(self._previous(step), code) and (
            done := self._follow(step.repo, caller, wait=_SMALL_CHANGE_WAIT_SECONDS)
        ):
            # If the background came first, its findings are this index's.
            latest = self.latest.get(step.repo, done)
            return latest if is_new and not done.error and latest.revision > revision else done
        self._wake.set()
        return None

    def _serve(self) -> None:
        self._wake.wait(_HEAD_START_SECONDS)
        while not self._stopping.is_set():
            self._wake.clear()
            try:
                heads = {step.repo: step.number for step, _ in self._store.steps.heads()}
                for repo, number in followed_steps(self._store.database, heads).items():
                    is_due = number != heads[repo] and self._retry_at.get(repo, 0) <= time.monotonic()
                    if is_due and not self._stopping.wait(_HEAD_START_SECONDS) and self.follows_heads:
                        self._follow(repo, SERVICE, wait=0)
            except Exception:
                _log.exception("could not look for unread documents")
            self._wake.wait(_IDLE_SECONDS)

    def _follow(self, repo: str, caller: Caller, *, wait: float) -> Followed | None:
        """The Step is already published, so a failure here is reported in the result and not raised."""
        try:
            with self._lease(repo).held(wait=wait) as lease:
                if not (heads := self._store.steps.heads(repo=repo)):
                    return None  # It was retired meanwhile.
                done = self._align(heads[0].step, caller, lease)
        except LeaseBusy:
            return None
        except Exception as error:
            _log.exception("reading the documents of %s failed", repo)
            self._retry_at[repo] = time.monotonic() + _RETRY_SECONDS
            done = Followed(error=str(error) if isinstance(error, LorebaseError) else type(error).__name__)
        if done.revision or done.error or repo not in self.latest or self.latest[repo].error:
            self.latest[repo] = done
        return done

    def _align(self, step: Step, caller: Caller, lease: Lease) -> Followed:
        writer, previous, done = _StepWriter(self._sources, step), self._previous(step), Followed()
        mark = partial(set_followed, repo=step.repo)
        revision = self._store.ledger.revision()
        for follower in FOLLOWERS:
            for work in follower(Tree(writer.context(revision), step.repo, previous)):
                if self._stopping.is_set():
                    raise Unavailable("the service is stopping")
                lease.writing(partial(mark, number=NO_STEP))
                with self._sources.worker.deferring():
                    result = apply_extraction(writer, caller, step.repo, work)
                counts = {name: n + getattr(done.findings, name) for name, n in result.findings or ()}
                done.revision, done.findings = result.revision, FindingCounts(**counts)
                revision = self._store.ledger.revision()
                done.skipped += result.skipped
                done.notes += [each for each in result.notes if each not in done.notes]
        lease.writing(partial(mark, number=step.number))
        return done

    def _previous(self, step: Step) -> Corpus | None:
        number = followed_steps(self._store.database, [step.repo])[step.repo]
        return None if number == NO_STEP else self._sources.corpora.at(step.timeline, number)

    def _lease(self, repo: str) -> Lease:
        return documents_lease(self._store.database, repo)


class _StepWriter(Writer):
    """Checks quotes and references against one Step, which need not be the head."""

    def __init__(self, sources: Sources, step: Step) -> None:
        super().__init__(sources)
        self._step = step

    def context(self, revision: int) -> ReadContext:
        view = view_at(self._store, SERVICE, revision, datetime.now(UTC))
        return ReadContext(self.sources, replace(view, steps=view.steps | {self._step.repo: self._step}))

    def changes(self, caller: Caller, revision: int, *, focus: str | None = None) -> Changes:
        everything = self.context(revision)
        return Changes(everything, ReadContext(self.sources, everything.view.seen_by(caller, focus)))


def _is_small_change(previous: Corpus | None, code: Corpus) -> bool:
    old = previous.files if previous else {}
    changed = [path for path, file in code.files.items() if path not in old or old[path].text_hash != file.text_hash]
    return len(changed) <= _FEW_FILES and sum(map(is_markup, changed)) <= _FEW_DOCUMENTS
