"""The running service: its store, caches and workers, and the commands that need several of them."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from functools import partial, wraps
from typing import Any, TypeVar

from api.turns import Turns
from embeddings.embedder import Embedder
from evolve.runs.commands import RunCommands
from evolve.runs.tickets import ticket_asked
from graph.access import Caller
from graph.errors import Importing, NotFound
from graph.folders import cache_folder
from graph.govern.erasing import catching_up_with_erasures, erase, redact_stored
from graph.govern.governance import Governance
from graph.govern.mismatches import propose_mismatches
from graph.govern.present import PresentKeeper
from graph.govern.retiring import end_knowledge
from graph.govern.snapshots import diff, list_snapshots
from graph.govern.staleness import Linker, on_new_head
from graph.govern.vocabulary import ontology_state
from graph.ids import is_code_id, repo_of
from graph.redaction import redacted
from graph.render.check.report import report
from graph.render.joins import sql_checked_text
from graph.retrieve.across.answer import contracts
from graph.retrieve.browse import browse
from graph.retrieve.check.answer import check
from graph.retrieve.chronicle import history
from graph.retrieve.data.listing import list_joins, list_tables
from graph.retrieve.embedding import VectorWorker
from graph.retrieve.gaps import gaps
from graph.retrieve.impact.answer import impact
from graph.retrieve.locate.answer import locate
from graph.retrieve.reading import Reading, Sources
from graph.retrieve.recall.answer import recall
from graph.retrieve.resolve import resolve
from graph.retrieve.status import status
from graph.retrieve.traverse import traverse
from graph.retrieve.wiki import note_unread
from graph.settings import Settings
from graph.snapshot.cache import SnapshotCache
from graph.store.store import Store
from graph.store.views import listing_view, open_view, repos_read_in
from graph.verify.answer import verify
from graph.wire import access, govern, index, reads
from graph.wire.backup import Verified
from graph.wire.base import Request
from graph.wire.check import Checked, CheckRequest
from graph.wire.contracts import Contracts, ContractsRequest
from graph.wire.files import ReadOptions
from graph.wire.impact import Impact, ImpactRequest
from graph.wire.joins import Joins, JoinsRequest, SqlChecked, SqlCheckRequest, Tables, TablesRequest
from graph.wire.recall import Chronicle, HistoryRequest, Recalled, RecallRequest
from graph.wire.status import Status, StatusRequest
from graph.wire.tickets import TicketUpload
from ingest.chats.folders import Destination
from ingest.chats.intake import store_chats
from ingest.files import ingest_files, sent_files
from ingest.git.content import file_secrets
from ingest.publish import uploads
from ingest.publish.indexer import Indexer
from ingest.publish.outcome import index_result
from ingest.reports.intake import ingest_reports
from ingest.schemas.intake import store_upload
from ingest.sources.following import Following
from ingest.sources.intake import scope_of, store_extractions
from ingest.tickets.intake import store_deliveries
from ingest.tickets.linking import prepare, relink
from ingest.tickets.tracing import with_ticket_fixes
from ingest.traces.intake import store_traces
from ingest.wiki.intake import store_sent_documents

T = TypeVar("T")
# Longer than a dead writer keeps its lease.
_PRESENT_WAIT_SECONDS = 60
_TAKE_TURNS = ("locate", "browse", "resolve", "traverse", "recall", "check", "impact")
# A tree holds only paths, files are redacted where they are parsed, and `erase` is given the very secret.
_UNREDACTED = ("index", "index/plan", "index/blobs", "erase")


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._turns = Turns()
        self.store = Store(settings)
        self.vectors = VectorWorker(self.store, Embedder(settings.model, cache=cache_folder()))
        corpora = SnapshotCache(self.store, most_documents=settings.cached_documents)
        self._sources = Sources(self.store, corpora, self.vectors)
        self._indexer = Indexer(self.store, partial(on_new_head, self._sources, Linker(prepare, relink)))
        self.governance = Governance(self._sources)
        self.runs = RunCommands(self.governance)
        self.following = Following(self._sources)
        self.present = PresentKeeper(self._sources)
        self.store.ledger.on_write.append(self.present.follow)
        self.store.ledger.redact_stored = partial(redact_stored, self.store, file_secrets)
        with suppress(Importing):
            self.store.ledger.revision()
            self.present.follow(wait=0)

    def intake(self, command: str, run: Callable[[Caller, Any], T]) -> Callable[[Caller, Any], T]:
        """The one way in for every request and every source, so that no command sees a secret that it could store."""
        is_upload = command.startswith(("index/blobs", "index/commits", "ingest/"))

        @wraps(run)
        def admitted(caller: Caller, request: Any) -> T:
            with (
                catching_up_with_erasures(self._sources) if is_upload else nullcontext(),
                self._turns.taken() if command in _TAKE_TURNS else nullcontext(),
            ):
                return run(caller, request if command in _UNREDACTED else redacted(request))

        return admitted

    def start(self) -> None:
        """The work behind answers."""
        if self.settings.embeds:
            self.vectors.start()
        self.following.start()
        self.present.start()

    def close(self) -> None:
        self.following.stop()
        self.present.stop()
        self.vectors.stop()
        self.store.close()

    def plan(self, caller: Caller, request: index.PlanRequest) -> index.Plan:
        caller.require("ingester", [request.repo])
        reading = self.reading(caller, reads.ReadRequest())
        plan = uploads.plan(self.store, request, self._indexer.bases(request.repo, request.reader))
        return with_ticket_fixes(plan, request, reading) if request.commits else plan

    def add_blobs(self, caller: Caller, request: index.BlobUpload) -> index.Stored:
        caller.require("ingester", [request.repo])
        return uploads.add_blobs(self.store, self._indexer.packs, request)

    def add_commits(self, caller: Caller, request: index.CommitUpload) -> index.Stored:
        caller.require("ingester", [request.repo])
        return uploads.add_commits(self.store, request)

    def add_blames(self, caller: Caller, request: index.BlameUpload) -> index.Stored:
        caller.require("ingester", [request.repo])
        return uploads.add_blames(self.store, request)

    def index(self, caller: Caller, request: index.IndexRequest) -> index.IndexResult:
        caller.require("ingester", [request.repo])
        indexed = self._indexer.index(request, actor=caller.actor)
        timeline, position = indexed.step.timeline, indexed.step.number
        if indexed.corpus:
            self._sources.corpora.keep(indexed.corpus)
        corpus = self._sources.corpora.at(timeline, position)
        self.present.follow(wait=_PRESENT_WAIT_SECONDS)
        pending = self.vectors.vectors.progress([timeline])[timeline].position < position
        self.vectors.wake()
        result = index_result(indexed, corpus, vectors_pending=pending)
        if indexed.is_head:
            revision, notes = propose_mismatches(self.governance.desk, caller, request.repo)
            result.revision, result.notes = revision or result.revision, [*result.notes, *notes]
            result.add_documents(self.following.after_index(indexed.step, caller))
        return result

    def retire(self, caller: Caller, request: govern.RetireRequest) -> govern.Outcome:
        """Knowledge goes first: if this is cut off, the repo is still there to be retired again."""
        repo, reason = request.repo, f"retire {request.repo}" + (f": {request.reason}" if request.reason else "")
        caller.require("admin", [repo])
        if not self.store.steps.heads(repo=repo):
            raise NotFound(f"no repo named {repo!r} is indexed; `lorebase status` lists them")
        desk = self.governance.desk
        desk.refuse_erased(request)
        with self.following.paused(repo):
            outcome = desk.write(caller, govern.Write(), partial(end_knowledge, repo=repo), reason=reason)
            outcome.revision = self._indexer.retire(repo, actor=caller.actor, reason=reason)
        self.present.follow(wait=_PRESENT_WAIT_SECONDS)
        return outcome

    def ingest(self, caller: Caller, request: govern.IngestRequest) -> govern.Ingested:
        caller.require("ingester", filter(None, [request.repo]))
        desk, scope = self.governance.desk, {"repo": request.repo, "checkout": request.checkout}
        stores: dict[str, Callable[[Caller, Any], govern.Ingested]] = {
            "ingest/sources": partial(store_extractions, desk),
            "ingest/data": partial(store_upload, desk, thresholds=self.settings.join),
            "ingest/documents": partial(store_sent_documents, desk),
            "ingest/chats": partial(store_chats, desk),
            "ingest/tickets": partial(store_deliveries, desk),
            "ingest/traces": partial(store_traces, desk),
        }

        def store(command: str, upload: Request) -> govern.Ingested:
            return self.intake(command, stores[command])(caller, upload.model_copy(update=scope))

        return ingest_files(
            sent_files(request.files),
            ReadOptions.model_validate(request.model_dump(include=set(ReadOptions.model_fields))),
            store_reports=lambda files: ingest_reports(
                desk, caller, request.model_copy(update={"files": redacted(files)})
            ),
            store_tickets=lambda each: store("ingest/tickets", TicketUpload(deliveries=each)),
            store_traces=partial(store, "ingest/traces"),
            store=lambda each: store(each.command, each.request),
            destination=lambda: Destination(scope_of(desk, caller, request.repo, request.checkout), bool(request.repo)),
        )

    def locate(self, caller: Caller, request: reads.LocateRequest) -> reads.Located:
        answer = locate(reading := self.reading(caller, request), request)
        answer.ticket = ticket_asked(reading, request)
        return answer

    def browse(self, caller: Caller, request: reads.BrowseRequest) -> reads.Browsed:
        return browse(self._of_documents(caller, request), request)

    def resolve(self, caller: Caller, request: reads.ResolveRequest) -> reads.Resolved:
        return resolve(self._of_documents(caller, request, about=request.id), request)

    def traverse(self, caller: Caller, request: reads.TraverseRequest) -> reads.Walk:
        return traverse(self.reading(caller, request, about=request.id), request)

    def recall(self, caller: Caller, request: RecallRequest) -> Recalled:
        return recall(self._of_documents(caller, request), request)

    def check(self, caller: Caller, request: CheckRequest) -> Checked:
        reading = self.reading(caller, request)
        if request.checkout and reading.view.focus is None:
            raise NotFound(
                "this checkout is not indexed, so its rules are unknown; run `lorebase index .`, or pass --repo"
            )
        present = self.reading(caller, request.model_copy(update={"at": None})) if request.at else reading
        answer = check(reading, present, request)
        answer.report = request.format and report(answer, request.format, request.max_chars)
        return answer

    def impact(self, caller: Caller, request: ImpactRequest) -> Impact:
        return impact(self.reading(caller, request, about=request.id), request)

    def contracts(self, caller: Caller, request: ContractsRequest) -> Contracts:
        return contracts(self.listing(caller, request, with_projects=True), request)

    def tables(self, caller: Caller, request: TablesRequest) -> Tables:
        return list_tables(self.listing(caller, request, with_projects=True), request)

    def joins(self, caller: Caller, request: JoinsRequest) -> Joins:
        return list_joins(self.listing(caller, request, with_projects=True), request)

    def check_sql(self, caller: Caller, request: SqlCheckRequest) -> SqlChecked:
        from graph.retrieve.data.checking import check_sql  # the parser is slow to import

        answer = check_sql(self.reading(caller, request), request)
        answer.report = sql_checked_text(answer, request.max_chars)
        return answer

    def history(self, caller: Caller, request: HistoryRequest) -> Chronicle:
        return history(self.reading(caller, request, about=request.id), request)

    def gaps(self, caller: Caller, request: govern.GapsRequest) -> govern.Gaps:
        return gaps(self.listing(caller, request), request)

    def status(self, caller: Caller, request: StatusRequest) -> Status:
        return status(self.store, self.vectors, self.following.latest, caller, request)

    def ontology(self, caller: Caller, request: govern.OntologyRequest) -> govern.OntologyState:
        return ontology_state(self.reading(caller, reads.ReadRequest(known_at=request.known_at)))

    def snapshots(self, caller: Caller, request: govern.Listing) -> govern.SnapshotList:
        return list_snapshots(self.listing(caller, request.as_read()))

    def diff(self, caller: Caller, request: govern.DiffRequest) -> govern.Diff:
        return diff(self.listing(caller, request.as_read()), request)

    def erase(self, caller: Caller, request: govern.EraseRequest) -> govern.Erased:
        erased = erase(self._sources, caller, request)
        self.present.settle()
        return erased

    def verify(self, caller: Caller, _: Request) -> Verified:
        return verify(self.store, self.vectors.vectors, self.present, caller)

    def tokens(self, caller: Caller, _: Request) -> access.Tokens:
        return self.store.tokens.listed(caller)

    def revoke(self, caller: Caller, request: access.RevokeRequest) -> access.Tokens:
        return self.store.tokens.revoke(caller, request.name)

    def reflected(self, checkout: Sequence[str], answer: reads.Answer) -> tuple[str, str] | None:
        """The repo and commit that a read reflects of the caller's checkout, to compare its files with."""
        repos = repos_read_in(self.store, checkout)
        return next(((each, commit) for each in repos if (commit := answer.commits.get(each))), None)

    def reading(self, caller: Caller, request: reads.ReadRequest, *, about: str | None = None) -> Reading:
        repo = repo_of(about) if about and is_code_id(about) else None
        return Reading(self._sources, open_view(self.store, caller, request, about=repo))

    def listing(self, caller: Caller, request: reads.ReadRequest, *, with_projects: bool = False) -> Reading:
        return Reading(self._sources, listing_view(self.store, caller, request, with_projects=with_projects))

    def _of_documents(self, caller: Caller, request: reads.ReadRequest, *, about: str | None = None) -> Reading:
        reading = self.reading(caller, request, about=about)
        return note_unread(reading) if self.following.follows_heads and request.known_at is None else reading
