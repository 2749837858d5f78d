"""The context of one read: its View, and access to the code and knowledge that the View includes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple, Protocol, TypeVar

from graph.errors import LorebaseError
from graph.model.ids import commit_id, is_code_id, repo_of
from graph.model.ports import Ports, Surface
from graph.model.reads import Answer
from graph.model.records import Tombstone
from graph.model.sources import Pack
from graph.model.working_copy import CopyRead, SentCopy
from graph.query.chats import may_read
from graph.query.knowledge import Knowledge
from graph.query.overlays import retracted_ids, with_ticket_incidents, without_retracted
from graph.query.vector_worker import VectorWorker
from graph.snapshot.cache import SnapshotCache
from graph.snapshot.changes import changes_of
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.snapshot.history import Lineage
from graph.snapshot.memo import cached_property
from graph.store.blobs import Blob
from graph.store.edges import Sight
from graph.store.facts import StoredVersion
from graph.store.models import Revision
from graph.store.overlay import Overlay
from graph.store.steps import Step
from graph.store.store import Store
from graph.store.views import View
from graph.store.walks import Adjacency, Route

A = TypeVar("A", bound=Answer)
T = TypeVar("T")
_background = ThreadPoolExecutor(64, "read")


class _VersionKey(NamedTuple):
    id: str
    serial: int


class OverlayMaker(Protocol):
    """Parses and links changed files over a Step. `ingest` supplies it."""

    def of_copy(self, step: Step, copy: SentCopy, *, user: str) -> Overlay | None: ...

    def with_files(self, step: Step, below: Overlay | None, contents: Mapping[str, bytes | None]) -> Overlay | None: ...


class ChangedText(NamedTuple):
    path: str
    # Gives its text before and after: empty where it is absent, and None where it is too large or no text.
    read: Callable[[], tuple[str | None, str | None]]


@dataclass(frozen=True)
class Sources:
    """What every read of one service draws on."""

    store: Store
    corpora: SnapshotCache
    worker: VectorWorker
    overlays: OverlayMaker
    # From a repo, a commit and the head. None without a clone on this machine.
    changed_texts: Callable[[str, str, str], list[ChangedText] | None]


class ReadContext:
    def __init__(self, sources: Sources, view: View, *, unpublished: Corpus | None = None) -> None:
        """`unpublished` replaces its Step's corpus, for the writer that is about to publish that Step."""
        self.sources = sources
        self.store = sources.store
        self.worker = sources.worker
        self.view = view
        self.notes = list(view.notes)
        self.vectors_pending = False
        self._unpublished = unpublished
        self._code: dict[str, Corpus] = {}

    def given(self, knowledge: Knowledge) -> "ReadContext":
        """The same view with other knowledge, such as that of a write that is not yet committed."""
        context = ReadContext(self.sources, self.view, unpublished=self._unpublished)
        context.knowledge = knowledge
        return context

    def as_indexed(self) -> "ReadContext":
        """The same Steps, without the working copy or any other changed files."""
        return self._without_overlay if self.overlay else self

    @cached_property
    def _without_overlay(self) -> "ReadContext":
        context = ReadContext(self.sources, replace(self.view, overlay=None, checkout=None))
        context.knowledge = self.knowledge
        return context

    def with_files(self, repo: str, files: Mapping[str, bytes | None]) -> "ReadContext":
        """The same view, with these files of a repo replaced. None deletes one."""
        overlay = self.sources.overlays.with_files(self.view.steps[repo], self.overlay_of(repo), files)
        return ReadContext(self.sources, replace(self.view, overlay=overlay))

    @cached_property
    def overlay(self) -> Overlay | None:
        """The view's, unless its repo is read at another Step than it was made for."""
        overlay = self.view.overlay
        return overlay if overlay and self.view.steps.get(overlay.step.repo) == overlay.step else None

    def overlay_of(self, repo: str) -> Overlay | None:
        return self.overlay if self.overlay and self.overlay.step.repo == repo else None

    def tree_key(self, repo: str) -> str:
        """Names the code that is read of a repo, for a cache that several callers share."""
        return (self.overlay_of(repo) or self.view.steps[repo]).key

    def ports(self, repo: str) -> dict[str, Ports]:
        """What each file serves and uses of contracts, by path."""
        return self.sources.corpora.ports(self.view.steps[repo], self.overlay_of(repo))

    def surfaces(self, repo: str) -> dict[str, Surface]:
        return self.sources.corpora.surfaces(self.view.steps[repo], self.overlay_of(repo))

    @cached_property
    def knowledge(self) -> Knowledge:
        corpora = {each.name: self.sources.corpora.at(each.name, each.last) for each in self.view.timelines}
        return Knowledge(corpora, self.view.moment, partial(may_read, self.store, self.view.caller))

    @cached_property
    def corpora(self) -> dict[str, Corpus]:
        """The code to search, by timeline."""
        return {step.timeline: self.code(repo) for repo, step in self.view.focused_steps.items()}

    @cached_property
    def statement_corpora(self) -> dict[str, Corpus]:
        """The knowledge to search, by timeline."""
        focused = (each for each in self.view.timelines if self.view.is_in_focus(each.scopes))
        return {each.name: self.knowledge.corpora[each.name] for each in focused}

    @cached_property
    def hidden(self) -> list[str]:
        """The ids of nodes and edges that the store still links, and that no walk may take."""
        retracted = {each for tombstone in self._tombstones for each in tombstone.about}
        for repo in {repo_of(each) for each in retracted if is_code_id(each)} & self.view.steps.keys():
            retracted |= retracted_ids(self._whole_code(repo), frozenset(retracted))
        return sorted(retracted | self.knowledge.out_of_sight())

    @cached_property
    def hidden_edges(self) -> list[list[str]]:
        return [[each.type, each.source, each.target] for tombstone in self._tombstones for each in tombstone.edges]

    @property
    def sight(self) -> Sight:
        return Sight(self.view.at, self.hidden, self.hidden_edges, self.overlay)

    def adjacency(self, route: Route) -> Adjacency:
        """The edges that this read may see on a route. Nothing is loaded yet."""
        return Adjacency(self.store.database, self.sight, route)

    @cached_property
    def _tombstones(self) -> list[Tombstone]:
        return self.knowledge.tombstones()

    def code(self, repo: str) -> Corpus:
        """A repo's corpus, with the incidents that tickets add and without what was retracted."""
        if repo not in self._code:
            retracted = frozenset(
                each for tombstone in self._tombstones if repo in tombstone.scopes for each in tombstone.about
            )
            corpus, overlay = without_retracted(self._whole_code(repo), retracted), self.overlay_of(repo)
            # The overlay comes last, so that an edit repeats none of the work below it.
            self._code[repo] = self.sources.corpora.over(overlay, corpus) if overlay else corpus
        return self._code[repo]

    def prepare(self, repo: str) -> None:
        """Derives what the first reads of a repo's Step would otherwise wait for."""
        self.sources.corpora.references(self.view.steps[repo])
        changes_of(code := self.code(repo))
        _ = code.history.fixes

    def _whole_code(self, repo: str) -> Corpus:
        return with_ticket_incidents(self._stored(repo), repo, self.knowledge, self.view.as_at)

    def indexed(self, repo: str) -> Corpus:
        """A repo's corpus as `index` wrote it or would write it, before tickets and retractions are applied."""
        corpus, overlay = self._stored(repo), self.overlay_of(repo)
        return self.sources.corpora.over(overlay, corpus) if overlay else corpus

    def _stored(self, repo: str) -> Corpus:
        step = self.view.steps[repo]
        if self._unpublished and self._unpublished.timeline == step.timeline:
            return self._unpublished
        return self.sources.corpora.at(step.timeline, step.number)

    def corpus_of(self, entity_id: str) -> Corpus | None:
        """The code of the repo that an id belongs to."""
        repo = repo_of(entity_id)
        return self.code(repo) if repo != entity_id and repo in self.view.steps else None

    def stated_as(self, entity_id: str) -> list[str]:
        """The ids by which statements may refer to something: its own and, on a branch, its id at the head."""
        overlay = self.overlay_of(repo := repo_of(entity_id))
        if not (head := self.view.heads.get(repo) or (overlay.step if overlay else None)) or not is_code_id(entity_id):
            return [entity_id]
        own, theirs = self.indexed(head.repo).history, self.sources.corpora.at(head.timeline, head.number).history
        return list(dict.fromkeys([entity_id, theirs.follow(own.id_before(entity_id, theirs.order))]))

    def lacks(self, past: Document) -> bool:
        """Whether the caller's checkout is known not to have a commit or a fix.

        An old branch is read as changes to a newer commit, and so comes with that commit's history.
        """
        checkout, fork, sha = self.view.checkout, self.view.forked_at, past.past.sha
        if not (checkout and fork and checkout[0] == (repo := repo_of(past.id))):
            return False
        order = (corpus := self._stored(repo)).history.order
        if fork not in order or (self.view.steps[repo].history_gaps and order[sha] < order[fork]):
            return False
        return sha not in corpus.derived("ancestors", lambda: Lineage(corpus.history).ancestors(fork), given=fork)

    def document(self, entity_id: str) -> Document | None:
        corpus = self.corpus_of(entity_id)
        return corpus.documents.get(entity_id) if corpus else self.knowledge.document(entity_id)

    def versions(self, ids: Iterable[str]) -> dict[str, StoredVersion]:
        """The whole content of entities that are present."""
        stored_as = {each: self._stored_as(each) for each in ids}
        changed = self.overlay.versions if self.overlay else {}
        keys = {each: self._version_key(each) for each in stored_as.values() if each not in changed}

        def read(missing: list[_VersionKey]) -> dict[_VersionKey, StoredVersion]:
            found = self.store.versions.at((each.id for each in missing), self.view.at)
            if len(found) < len(missing):
                raise LorebaseError("the store no longer holds a version that it published; was it edited by hand?")
            return {each: found[each.id] for each in missing}

        versions = self.sources.corpora.values(keys.values(), read)
        return {
            each: (changed.get(source) or versions[keys[source]]) | {"id": each} for each, source in stored_as.items()
        }

    def _version_key(self, entity_id: str) -> _VersionKey:
        document = self.document(entity_id)
        return _VersionKey(entity_id, document.serial if document else -1)

    def _stored_as(self, entity_id: str) -> str:
        """The id that holds the content. An incident known only from a ticket uses that of its commit."""
        document, repo = self.document(entity_id), repo_of(entity_id)
        if document and document.kind == "incident" and entity_id not in self._stored(repo).documents:
            return commit_id(repo, document.past.sha)
        return entity_id

    def blobs(self, documents: Sequence[Document]) -> dict[str, Blob]:
        """The stored text of the file that each document lies in, by the document's id."""
        keys = {each.id: corpus.files[each.path].blob for each in documents if (corpus := self.corpus_of(each.id))}
        changed = self.overlay.blobs if self.overlay else {}
        blobs = changed | self.sources.corpora.blobs(key for key in keys.values() if key and key not in changed)
        return {entity_id: blobs[key] if key else Blob("", {}) for entity_id, key in keys.items()}

    def pack(self, document: Document) -> Pack:
        """Of the file that a document lies in. Unlike a blob it has the parse, and is not cached."""
        if not (key := self.indexed(repo_of(document.id)).files[document.path].blob):
            return Pack()
        if self.overlay and key in self.overlay.packs:
            return self.overlay.packs[key]
        return dict(self.store.blobs.packs([key]))[key]

    def step(self, repo: str, number: int) -> Step:
        """A published Step, by its number."""
        step = self.sources.corpora.value(("step", repo, number), lambda: self.store.steps.numbered(repo, number))
        assert step and step.revision, "a view holds only published Steps"
        return step

    def revision(self, number: int) -> Revision:
        return self.sources.corpora.value(("revision", number), lambda: self.store.ledger.record(number))

    def complete(self, answer: A) -> A:
        """Adds the revision and commits that the answer reflects, and notes on what it could not see."""
        steps = {repo: step for repo, step in self.view.steps.items() if repo in self._code} | self.view.focused_steps
        answer.revision = self.view.revision
        answer.commits = {repo: step.commit for repo, step in steps.items()}
        answer.commit = next(iter(answer.commits.values())) if len(steps) == 1 else None
        if self.view.checkout and (repo := self.view.checkout[0]) in steps:
            changed, new = (len(self.overlay.paths), self.overlay.added_ids) if self.overlay else (0, frozenset())
            answer.working_copy = CopyRead(repo=repo, name=self.view.checkout[1], changed_files=changed, new_ids=new)
        answer.skipped_files = sum(len(corpus.skipped) for corpus in self._code.values())
        answer.unresolved_calls = sum(corpus.unresolved for corpus in self._code.values())
        answer.vectors_pending = self.vectors_pending
        gaps = [f"{repo}: {gap}" for repo, step in steps.items() for gap in step.history_gaps]
        answer.notes = list(dict.fromkeys([*self.notes, *gaps]))
        return answer


def in_background(work: Callable[[], T]) -> Future[T]:
    """Runs work in a thread. This helps where it waits for Neo4j or the model, which release the GIL."""
    return _background.submit(work)


def day_of(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).date().isoformat()
