"""Turns an uploaded tree and history into the repo's next Step."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from cachetools import FIFOCache

from graph.collector import collector_paused
from graph.errors import BadInput, NotFound, TooLarge, UnknownBase
from graph.model.ids import commit_id, file_id
from graph.model.index import MAX_FILES, Change, IndexRequest, IndexResult, Sighting, Skipped
from graph.model.limits import IGNORE_FILE
from graph.model.sources import Blame
from graph.snapshot.cache import SnapshotCache
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.store.blobs import blob_sha
from graph.store.commits import KnownCommit
from graph.store.database import Transaction
from graph.store.drafts import Draft
from graph.store.facts import Bundle
from graph.store.leases import Lease
from graph.store.ledger import Cause
from graph.store.progress import NO_STEP, set_followed
from graph.store.seals import add_records
from graph.store.steps import Step
from graph.store.store import Store
from graph.text.hashing import digest
from ingest.code.model import FileParse
from ingest.index import code_facts, history_facts
from ingest.index.code_facts import TreeFile
from ingest.index.head import becomes_head, record_sighting
from ingest.index.succession import Ancestries, Ancestry, record_succession
from ingest.index.uploads import Packs, files_of
from ingest.index.workspace import EMPTY_TREE, Tree, Workspace, delete_saved
from ingest.versions import FACTS, extractor_of

_WAIT_SECONDS = 1800
_WORKSPACES_KEPT = 3
_BASES_KEPT = 4
# Given a written Step and its snapshot, returns what else to write in the transaction that publishes it. That may add
# notes.
NewHeadHook = Callable[[Step, Corpus, list[str]], Callable[[Transaction, int], None]]


class Indexed(NamedTuple):
    step: Step
    revision: int
    changed: bool
    is_head: bool
    file_changes: Change
    notes: list[str]
    blame_due: Sequence[str] = ()


class Indexer:
    """Writes Steps, and keeps each recently indexed repo's resolved tree in memory for the next update."""

    def __init__(self, store: Store, snapshots: SnapshotCache, on_new_head: NewHeadHook) -> None:
        self._store = store
        self._snapshots = snapshots
        self._on_new_head = on_new_head
        self._lock = threading.Lock()
        # Both are by repo. The one that was indexed longest ago is dropped first.
        self._workspaces: FIFOCache[str, Workspace] = FIFOCache(_WORKSPACES_KEPT)
        self._bases: FIFOCache[str, dict[str, Tree]] = FIFOCache(_WORKSPACES_KEPT)
        self.packs = Packs(store.blobs)
        store.ledger.on_erasure.append(self.forget)
        store.ledger.on_import.append(self.forget)

    def bases(self, repo: str, reader: str) -> list[str]:
        """The trees from which a checkout may send only a difference, the newest first."""
        if repo not in self._bases and (workspace := Workspace(self._store, self.packs, repo)).tree.sha:
            with self._lock:
                if repo not in self._bases:
                    self._keep(repo, workspace, workspace.tree)
        return [sha for sha, tree in reversed(self._recent_trees(repo).items()) if tree.reader == reader]

    def index(self, request: IndexRequest, *, actor: str) -> Indexed:
        sent = files_of(request, request.tree)
        tree = self._tree(request, sent)
        self._check_uploaded(sent)
        with Lease(self._store.database, f"repo {request.repo}").held(wait=_WAIT_SECONDS) as lease:
            self._store.ledger.revision()  # Drops the caches that an erasure has outdated, also while this waited.
            # Taken out while in use: after a failure it may be half updated, and the next run starts afresh.
            with self._lock:
                kept = self._workspaces.pop(request.repo, None)
            workspace = kept or Workspace(self._store, self.packs, request.repo)
            run = _Run(self._store, self._snapshots, lease, workspace, request, tree, actor, self._on_new_head)
            indexed = run.complete()
            if indexed.is_head:
                record_sighting(self._store, request)
            if request.checkout:
                is_team = isinstance(request.head, Sighting) and request.head.sets_origin
                self._store.checkouts.bind(request.repo, request.checkout, is_team=is_team)
            with self._lock:
                self._keep(request.repo, workspace, tree)
        self.packs.release(file.blob for file in sent.values() if file.blob)
        return indexed

    def retire(self, repo: str, *, actor: str, reason: str) -> int:
        """Makes an empty Step the head, which ends every fact and deletes none. Returns its revision."""
        with Lease(self._store.database, f"repo {repo}").held(wait=_WAIT_SECONDS) as lease:
            if not (heads := self._store.steps.heads(repo=repo)):
                raise NotFound(f"{repo} was retired meanwhile")
            with self._lock:
                self._bases.pop(repo, None)
                kept = self._workspaces.pop(repo, None)
            workspace = kept or Workspace(self._store, self.packs, repo)
            head, newest = heads[0]
            request = IndexRequest(repo=repo, reader="none", parse_format=0, commit=head.commit, tree=[])
            run = _Run(self._store, self._snapshots, lease, workspace, request, EMPTY_TREE, actor, self._on_new_head)
            return run.retire(replace(head, number=newest + 1, head=newest + 1, fingerprint="", revision=None), reason)

    def parses(self, repo: str) -> dict[str, FileParse]:
        """By blob key, those that are in memory from the repo's last `index`. Empty while another runs."""
        with self._lock:
            return workspace.loaded_parses() if (workspace := self._workspaces.get(repo)) else {}

    def close(self) -> None:
        """Saves the workspaces that are not in use, so that the first update after a start links only its change."""
        with self._lock:
            while self._workspaces:
                self._workspaces.popitem()[1].save()

    def forget(self) -> None:
        """Drops every cached workspace and pack, which an erasure or an import has outdated."""
        with self._lock:
            self._workspaces.clear()
            self._bases.clear()
        self.packs.release()
        delete_saved(self._store)

    def _recent_trees(self, repo: str) -> dict[str, Tree]:
        """By git's hash, the newest last."""
        with self._lock:
            return self._bases.get(repo, {})

    def _keep(self, repo: str, workspace: Workspace, tree: Tree) -> None:
        self._workspaces[repo] = workspace
        older = [each for each in self._bases.get(repo, {}).items() if each[0] != tree.sha]
        self._bases[repo] = dict([*older, (tree.sha, tree)][-_BASES_KEPT:] if tree.sha else older)

    def _tree(self, request: IndexRequest, sent: Mapping[str, TreeFile]) -> Tree:
        base = self._recent_trees(request.repo).get(request.base) if request.base else EMPTY_TREE
        if base is None or (request.base and base.reader != request.reader):
            raise UnknownBase(f"the service does not hold tree {request.base}; send every file, and no base")
        tree = base.changed({**dict.fromkeys(request.removed), **sent}, reader=request.reader, sha=request.tree_sha)
        if len(tree.files) > MAX_FILES:
            raise TooLarge(f"this commit has {len(tree.files):,} files, and a repo may have {MAX_FILES:,}")
        return tree

    def _check_uploaded(self, tree: Mapping[str, TreeFile]) -> None:
        if missing := self._store.blobs.missing({file.blob for file in tree.values() if file.blob}):
            path = next(path for path, file in tree.items() if file.blob in missing)
            raise BadInput(f"{len(missing)} blobs, such as that of {path}, were not sent to /v1/index/blobs first")


class _FirstCorpus:
    """Builds the corpus of a repo's first Step from the facts being written, so that they need not be read back."""

    def __init__(self, timeline: str) -> None:
        self.corpus = Corpus(timeline)
        self._documents: list[Document] = []

    def add(self, bundles: Iterable[Bundle]) -> None:
        for bundle in bundles:
            for identity, content in bundle.versions.items():
                self._documents.append(Document.of(identity.id, content, self.corpus.vocabulary))

    def complete(self) -> None:
        self.corpus = self.corpus.moved(1, removed=(), added=self._documents)


@dataclass
class _Run:
    """One `index`, under the repo's lease."""

    store: Store
    snapshots: SnapshotCache
    lease: Lease
    workspace: Workspace
    request: IndexRequest
    tree: Tree
    actor: str
    on_new_head: NewHeadHook
    known: Mapping[str, KnownCommit] = field(default_factory=dict)
    blames: Mapping[str, Blame] = field(default_factory=dict)

    def complete(self) -> Indexed:
        repo, commit = self.request.repo, self.request.commit
        if commit not in (known := self.store.commits.known(repo)):
            raise BadInput(f"commit {commit} was not sent to /v1/index/commits first")
        heads = self.store.steps.heads(repo=repo)
        head = heads[0].step if heads else None
        earlier = next(iter(self.store.steps.of_commit([repo], commit)), None)
        ancestries = Ancestries(known)
        is_head = becomes_head(self.store, self.request, head, ancestries)
        succeed = partial(record_succession, self.store, self.workspace, self.request, self.tree.files)
        if head and not earlier and succeed(head, ancestries, is_head=is_head):
            ancestries = Ancestries(self.store.commits.known(repo))
        self.known, ancestry = ancestries.known, ancestries[commit]
        due = self._choose_blames(ancestry)
        history = {sha: self._commit_hash(sha) for sha in ancestry.commits}
        last = heads or self.store.steps.heads(repo=repo, with_retired=True)
        step = self._next_step(last[0].newest + 1 if last else 1, None if is_head else head, ancestry, history)
        tags = sorted(self.request.tags.items() - self.store.steps.tags(repo).items())
        if earlier and earlier.fingerprint == step.fingerprint and (not is_head or head == earlier):
            revision = self._publish("new tags", tags) if tags else self.store.ledger.revision()
            return Indexed(earlier, revision, bool(tags), is_head, Change(), [], blame_due=due)
        is_present = is_head and head is not None and head.commit == commit
        draft = Draft(self.store.database, self.lease, step, is_present=is_present)
        with collector_paused(lasting=True):
            corpus = self._write(draft, step, history)
        file_changes = _change(self.snapshots.at(head.timeline, head.number).files if head else {}, corpus.files)
        notes: list[str] = []
        following = [self.on_new_head(step, corpus, notes)] if is_head else []
        revision = self._publish("index", tags, draft.publish, *following)
        # At once, or the first reader of the Step would load it again.
        self.snapshots.keep(corpus)
        self.workspace.settle(step)
        return Indexed(replace(step, revision=revision), revision, True, is_head, file_changes, notes, due)

    def retire(self, step: Step, reason: str) -> int:
        draft = Draft(self.store.database, self.lease, step)
        corpus = self._write(draft, step, {})

        def release(tx: Transaction, revision: int) -> None:
            self.store.checkouts.release(tx, revision, repo=step.repo)
            set_followed(tx, repo=step.repo, number=NO_STEP)

        return self._publish(reason, [], draft.publish, self.on_new_head(step, corpus, []), release)

    def _choose_blames(self, ancestry: Ancestry) -> list[str]:
        """Selects the stored blames that this Step uses, and returns the fixes that a checkout has yet to blame."""
        bound = self.store.commits.blame_bound(self.request.repo, self.request.blame)
        newest = history_facts.newest_fixes(ancestry.commits, self.known, bound)
        self.blames = history_facts.stored_blames(newest, ancestry.commits, self.known)
        return [
            sha for sha in newest if self.known[sha].blame_reader != self.request.reader or self.blames[sha].partial
        ]

    def _next_step(self, number: int, kept_head: Step | None, ancestry: Ancestry, history: Mapping[str, str]) -> Step:
        """`kept_head` is the current head if the new Step does not replace it."""
        request = self.request
        extractor = extractor_of(request.reader)
        return Step(
            repo=request.repo,
            number=number,
            commit=request.commit,
            commit_time=self.known[request.commit].time,
            head=kept_head.number if kept_head else number,
            extractor=extractor,
            fingerprint=digest(extractor, self.tree.checksum, sorted(history.values())),
            history_gaps=ancestry.gaps(self.known),
        )

    def _commit_hash(self, sha: str) -> str:
        """Every update needs that of every commit. Few have more than their record, whose hash is stored."""
        known, blame = self.known[sha], self.blames.get(sha)
        return f"{FACTS} {known.digest}" + (digest(known.encoded_moves, blame) if known.encoded_moves or blame else "")

    def _write(self, draft: Draft, step: Step, history: Mapping[str, str]) -> Corpus:
        """Writes the Step's facts, and returns its snapshot."""
        repo = step.repo
        first = _FirstCorpus(step.timeline) if step.number == 1 else None
        draft.begin()
        self.workspace.move_to(self.tree, while_resolving=partial(self._declare, draft, step))
        paths, shas = self.workspace.paths, {commit_id(repo, sha): sha for sha in history}
        wanted = self.workspace.bundles | {owner: history[sha] for owner, sha in shas.items()}

        def make(owners: Sequence[str]) -> dict[str, Bundle]:
            bundles = {}
            for file in self.workspace.read([paths[owner] for owner in owners if owner in paths]):
                owner = file_id(repo, file.path)
                bundles[owner] = code_facts.file_bundle(repo, file, bundle_hash=wanted[owner])
            for record in self.store.commits.records(repo, [shas[owner] for owner in owners if owner in shas]):
                owner, moves = commit_id(repo, record.sha), self.known[record.sha].moves
                bundles[owner] = history_facts.commit_bundle(repo, record, moves, bundle_hash=wanted[owner])
                if record.sha in self.blames:
                    history_facts.add_causes(bundles[owner], repo, self.blames[record.sha])
            if first:
                first.add(bundles.values())
            return bundles

        cached = self.workspace.stored
        stored = cached[1] if cached and cached[0] == step.number - 1 else draft.stored_bundles()
        differing = sorted({owner for owner, _ in wanted.items() ^ stored.items()})
        draft.write(differing, known=stored, make=make, meanwhile=first.complete if first else lambda: None)
        self.workspace.stored = (step.number, wanted)
        return first.corpus if first else self.snapshots.unpublished(step.timeline, step.number)

    def _declare(self, draft: Draft, step: Step, parses: Mapping[str, FileParse]) -> AbstractContextManager[None]:
        """Creates a first Step's entities while its links are being resolved. A later Step has nearly all of them."""
        return draft.declaring(
            code_facts.code_identities(step.repo, self.tree.files, parses) if step.number == 1 else ()
        )

    def _publish(self, reason: str, tags: list[tuple[str, str]], *parts: Callable[[Transaction, int], None]) -> int:
        repo = self.request.repo

        def write(tx: Transaction, revision: int) -> None:
            for part in parts:
                part(tx, revision)
            rows = [{"repo": repo, "name": name, "commit": commit, "revision": revision} for name, commit in tags]
            add_records(tx, revision, "Tag", rows)

        cause = Cause(self.actor, reason, commit_id(repo, self.request.commit), (repo,))
        return self.store.ledger.publish(cause, write)


def _change(old: Mapping[str, Document], new: Mapping[str, Document]) -> Change:
    def content(file: Document) -> str | None:
        return blob_sha(file.blob) if file.blob else file.skip

    kept = old.keys() & new.keys()
    changed = sum(content(old[path]) != content(new[path]) for path in kept if old[path] is not new[path])
    return Change(added=len(new) - len(kept), removed=len(old) - len(kept), changed=changed)


def index_result(indexed: Indexed, corpus: Corpus, *, vectors_pending: bool) -> IndexResult:
    step = indexed.step
    notes = [*indexed.notes, *step.history_gaps]
    if broken := sorted(path for path, file in corpus.files.items() if file.error_lines):
        notes.append(f"syntax errors may hide symbols in {len(broken):,} files, such as {', '.join(broken[:3])}")
    if IGNORE_FILE in corpus.files:
        notes.append(f"the files that {IGNORE_FILE} names are left out")
    return IndexResult(
        repo=step.repo,
        commit=step.commit,
        revision=indexed.revision,
        step=step.number,
        changed=indexed.changed,
        is_head=indexed.is_head,
        files=len(corpus.files),
        symbols=sum(map(len, corpus.symbols_by_path.values())),
        commits=len(corpus.history.commits),
        unresolved_calls=corpus.unresolved,
        file_changes=indexed.file_changes,
        skipped=[Skipped(path=file.path, reason=file.skip or "") for file in corpus.skipped],
        vectors_pending=vectors_pending,
        unblamed_fixes=sum(each.past.blamed != "wholly" for each in corpus.history.incidents.values()),
        blame_due=list(indexed.blame_due),
        notes=notes,
    )
