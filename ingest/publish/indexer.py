"""Turns an uploaded tree and history into the repo's next Step."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from graph.errors import BadInput
from graph.ids import commit_id, digest, file_id
from graph.retrieve.corpus import Corpus
from graph.store.commits import KnownCommit
from graph.store.database import Transaction
from graph.store.drafts import Draft
from graph.store.facts import Bundle
from graph.store.leases import Lease
from graph.store.ledger import Cause
from graph.store.seals import add_records
from graph.store.steps import Step
from graph.store.store import Store
from graph.wire.index import Change, IndexRequest, Sighting
from graph.wire.sources import Blame
from ingest.code.model import FileParse
from ingest.publish import blame_facts, code_facts, history_facts
from ingest.publish.ancestry import Ancestry, ancestry_of
from ingest.publish.code_facts import TreeFile
from ingest.publish.first_corpus import FirstCorpus
from ingest.publish.head import becomes_head, record_sighting
from ingest.publish.succession import record_succession
from ingest.publish.uploads import tree_of
from ingest.publish.workspace import Workspace, decoded_parse
from ingest.versions import FACTS, extractor_of

_WAIT_SECONDS = 1800
_WORKSPACES_KEPT = 3
# Given a written Step, returns what else to write in the transaction that publishes it. That may add notes.
NewHeadHook = Callable[[Step, list[str]], Callable[[Transaction, int], None]]


class Indexed(NamedTuple):
    step: Step
    revision: int
    changed: bool
    is_head: bool
    file_changes: Change
    notes: list[str]
    corpus: Corpus | None = None  # if it was made along the way
    blame_due: Sequence[str] = ()


class Indexer:
    def __init__(self, store: Store, on_new_head: NewHeadHook) -> None:
        self._store = store
        self._on_new_head = on_new_head
        self._lock = threading.Lock()
        self._workspaces: OrderedDict[str, Workspace] = OrderedDict()
        store.ledger.on_erasure.append(self.forget)

    def index(self, request: IndexRequest, *, actor: str) -> Indexed:
        tree = tree_of(request)
        self._check_uploaded(request, tree)
        with Lease(self._store.database, f"repo {request.repo}").held(wait=_WAIT_SECONDS) as lease:
            self._store.ledger.revision()  # Drops the caches that an erasure has outdated, also while this waited.
            # Taken out while in use: after a failure it may be half updated, and the next run starts afresh.
            with self._lock:
                workspace = self._workspaces.pop(request.repo, None) or Workspace(self._store.blobs)
            indexed = _Run(self._store, lease, workspace, request, tree, actor, self._on_new_head).complete()
            if indexed.is_head:
                record_sighting(self._store, request)
            if request.checkout:
                is_team = isinstance(request.head, Sighting) and request.head.sets_origin
                self._store.checkouts.bind(request.repo, request.checkout, is_team=is_team)
            with self._lock:
                self._workspaces[request.repo] = workspace
                if len(self._workspaces) > _WORKSPACES_KEPT:
                    self._workspaces.popitem(last=False)
        return indexed

    def forget(self) -> None:
        with self._lock:
            self._workspaces.clear()
        decoded_parse.cache_clear()

    def _check_uploaded(self, request: IndexRequest, tree: Mapping[str, TreeFile]) -> None:
        if missing := self._store.blobs.missing({file.blob for file in tree.values() if file.blob}):
            path = next(path for path, file in tree.items() if file.blob in missing)
            raise BadInput(f"{len(missing)} blobs, such as that of {path}, were not sent to /v1/index/blobs first")
        if request.commit not in self._store.commits.known(request.repo):
            raise BadInput(f"commit {request.commit} was not sent to /v1/index/commits first")


@dataclass
class _Run:
    """One `index`, under the repo's lease."""

    store: Store
    lease: Lease
    workspace: Workspace
    request: IndexRequest
    tree: Mapping[str, TreeFile]
    actor: str
    on_new_head: NewHeadHook
    known: Mapping[str, KnownCommit] = field(default_factory=dict)
    blames: Mapping[str, Blame] = field(default_factory=dict)

    def complete(self) -> Indexed:
        repo, commit = self.request.repo, self.request.commit
        head = next((each.step for each in self.store.steps.heads(repo=repo)), None)
        earlier = next(iter(self.store.steps.of_commit([repo], commit)), None)
        is_head = becomes_head(self.store, self.request, head, self.store.commits.known(repo))
        if head and not earlier:
            record_succession(self.store, self.workspace, self.request, self.tree, head, is_head=is_head)
        self.known = self.store.commits.known(repo)
        ancestry = ancestry_of(commit, self.known)
        due = self._choose_blames(ancestry)
        history = {sha: self._commit_hash(sha) for sha in ancestry.commits}
        step = self._next_step(None if is_head else head, ancestry, history)
        tags = sorted(self.request.tags.items() - self.store.steps.tags(repo).items())
        if earlier and earlier.fingerprint == step.fingerprint and (not is_head or head == earlier):
            revision = self._publish("new tags", tags) if tags else self.store.ledger.revision()
            return Indexed(earlier, revision, bool(tags), is_head, Change(), [], blame_due=due)
        draft = Draft(self.store.database, self.lease, step)
        first = FirstCorpus(step.timeline) if step.number == 1 else None
        file_changes = self._write(draft, step, history, first)
        notes: list[str] = []
        revision = self._publish("index", tags, draft.publish, *([self.on_new_head(step, notes)] if is_head else []))
        corpus = first.complete() if first else None
        return Indexed(replace(step, revision=revision), revision, True, is_head, file_changes, notes, corpus, due)

    def _choose_blames(self, ancestry: Ancestry) -> list[str]:
        """Returns the fixes that a checkout has yet to blame."""
        bound = self.store.commits.blame_bound(self.request.repo, self.request.blame)
        newest = blame_facts.newest_fixes(ancestry.commits, self.known, bound)
        self.blames = blame_facts.stored_blames(newest, ancestry.commits, self.known)
        return [
            sha for sha in newest if self.known[sha].blame_reader != self.request.reader or self.blames[sha].partial
        ]

    def _next_step(self, beside: Step | None, ancestry: Ancestry, history: Mapping[str, str]) -> Step:
        """`beside` is the head, if that stays."""
        request = self.request
        newest = self.store.steps.newest(request.repo)
        number = newest.number + 1 if newest else 1
        extractor = extractor_of(request.reader)
        return Step(
            repo=request.repo,
            number=number,
            commit=request.commit,
            commit_time=self.known[request.commit].time,
            head=beside.number if beside else number,
            extractor=extractor,
            fingerprint=digest(extractor, sorted(self.tree.items()), sorted(history.values())),
            history_gaps=ancestry.gaps(),
        )

    def _commit_hash(self, sha: str) -> str:
        return digest(FACTS, self.known[sha].digest, self.known[sha].encoded_moves, self.blames.get(sha))

    def _write(self, draft: Draft, step: Step, history: Mapping[str, str], first: FirstCorpus | None) -> Change:
        repo = step.repo
        draft.begin()
        self.workspace.move_to(self.tree, while_resolving=partial(self._declare, draft, step))
        paths = {file_id(repo, path): path for path in self.tree}
        shas = {commit_id(repo, sha): sha for sha in history}
        wanted = {owner: digest(FACTS, self.workspace.inputs[path]) for owner, path in paths.items()}
        wanted |= {owner: history[sha] for owner, sha in shas.items()}

        def make(owners: Sequence[str]) -> dict[str, Bundle]:
            bundles = {}
            for file in self.workspace.read([paths[owner] for owner in owners if owner in paths]):
                owner = file_id(repo, file.path)
                bundles[owner] = code_facts.file_bundle(repo, file, bundle_hash=wanted[owner])
            for record in self.store.commits.records(repo, [shas[owner] for owner in owners if owner in shas]):
                owner, moves = commit_id(repo, record.sha), self.known[record.sha].moves
                bundles[owner] = history_facts.commit_bundle(repo, record, moves, bundle_hash=wanted[owner])
                if record.sha in self.blames:
                    blame_facts.add_causes(bundles[owner], repo, self.blames[record.sha])
            if first:
                first.add(bundles.values())
            return bundles

        cached = self.workspace.stored
        stored = cached[1] if cached and cached[0] == step.number - 1 else draft.stored_bundles()
        differing = sorted(owner for owner in wanted.keys() | stored.keys() if wanted.get(owner) != stored.get(owner))
        draft.write(differing, known=stored, make=make)
        self.workspace.stored = (step.number, wanted)
        files = [owner for owner in differing if owner.startswith(f"{repo}:")]
        added, removed = sum(owner not in stored for owner in files), sum(owner not in wanted for owner in files)
        return Change(added=added, removed=removed, changed=len(files) - added - removed)

    def _declare(self, draft: Draft, step: Step, parses: Mapping[str, FileParse]) -> AbstractContextManager[None]:
        """After the first Step, nearly all entities are there already."""
        return draft.declaring(code_facts.code_identities(step.repo, self.tree, parses) if step.number == 1 else ())

    def _publish(self, reason: str, tags: list[tuple[str, str]], *parts: Callable[[Transaction, int], None]) -> int:
        repo = self.request.repo

        def write(tx: Transaction, revision: int) -> None:
            for part in parts:
                part(tx, revision)
            rows = [{"repo": repo, "name": name, "commit": commit, "revision": revision} for name, commit in tags]
            add_records(tx, revision, "Tag", rows)

        cause = Cause(self.actor, reason, commit_id(repo, self.request.commit), (repo,))
        return self.store.ledger.publish(cause, write)
