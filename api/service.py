"""The service: one method for each command, which the HTTP and MCP adapters call."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial, wraps
from importlib.metadata import version
from typing import Any, TypeVar

from api.readers import Readers
from api.render.check import report
from api.render.joins import sql_checked_text
from api.render.memory import add_reminders
from api.render.skills import skill_files
from api.render.wiki import wiki_files
from api.turns import Turns
from embeddings.embedder import Embedder
from evolve.runs.commands import RunCommands
from evolve.runs.fixes import ticket_asked
from graph.errors import BadInput, Importing, NotFound, NotIndexed
from graph.folders import cache_folder
from graph.govern.commands import Governance
from graph.govern.erasing import catching_up_with_erasures, erase, redact_stored
from graph.govern.mismatches import propose_mismatches
from graph.govern.ontology import ontology_state
from graph.govern.overview import MOST_ENTRIES, overview
from graph.govern.present import PresentKeeper
from graph.govern.retiring import end_knowledge
from graph.govern.staleness import Linker, on_new_head
from graph.govern.undoing import diff, list_snapshots
from graph.govern.verifying import verify
from graph.model import admin, govern, index, reads
from graph.model.access import SERVICE, Caller
from graph.model.admin import Checkup, CheckupRequest, Verified
from graph.model.base import Request
from graph.model.check import Checked, CheckRequest
from graph.model.contracts import Contracts, ContractsRequest
from graph.model.files import ReadOptions
from graph.model.ids import is_code_id, repo_of
from graph.model.impact import Impact, ImpactRequest
from graph.model.joins import Joins, JoinsRequest, SqlChecked, SqlCheckRequest, Tables, TablesRequest
from graph.model.memory import Exported, FileMemory, FileMemoryRequest, Memory, MemoryRequest, TaskMemoryRequest
from graph.model.overview import Overview
from graph.model.reads import ReadRequest
from graph.model.recall import HistoryRequest, Recalled, RecallRequest, VersionHistory
from graph.model.records import Statement
from graph.model.runs import RunsRequest
from graph.model.settings import Settings
from graph.model.status import Status, StatusRequest
from graph.model.ticket import TicketUpload
from graph.query.browse import browse
from graph.query.changes.sides import taken_back
from graph.query.check.answer import check
from graph.query.check.assertions import violations_today
from graph.query.context import ReadContext, Sources, in_background
from graph.query.contracts.answer import contracts
from graph.query.data.listing import list_joins, list_tables
from graph.query.impact.answer import impact
from graph.query.locate.answer import locate
from graph.query.memory import code_paths, impersonal, is_read_from, known_of_file, memory, reviewed, sourced
from graph.query.paging import basis
from graph.query.recall.answer import recall_or_brief
from graph.query.recall.task import known_of_task
from graph.query.resolve import resolve
from graph.query.sections import note_unread
from graph.query.status import gaps, status
from graph.query.traverse import traverse
from graph.query.vector_worker import VectorWorker
from graph.query.versions import history
from graph.query.working_copy import with_working_copy, without_files_of
from graph.snapshot.cache import SnapshotCache
from graph.store.steps import Step
from graph.store.store import Store
from graph.store.views import listing_view, open_view, repos_read_in
from graph.text.hashing import digest
from graph.text.redaction import redacted
from ingest.chats.intake import store_chats
from ingest.check.inspector import CodeInspector
from ingest.data.schemas.intake import store_upload
from ingest.documents.intake import store_sent_documents
from ingest.files import ingest_files, sent_files
from ingest.git.content import file_secrets
from ingest.index import uploads
from ingest.index.commit_texts import changed_texts
from ingest.index.following import Following
from ingest.index.indexer import Indexer, index_result
from ingest.index.overlays import Overlays
from ingest.reports.coverage import store_coverage
from ingest.reports.intake import ingest_reports
from ingest.reports.traces import store_traces
from ingest.sources.destination import Destination
from ingest.sources.intake import scope_of, store_extractions
from ingest.tickets.intake import store_deliveries
from ingest.tickets.linking import prepare, relink, with_ticket_fixes
from ingest.versions import PARSE_FORMAT, extractor_of

T = TypeVar("T")
# Longer than a dead writer keeps its lease.
_PRESENT_WAIT_SECONDS = 60
_READS = ("locate", "browse", "resolve", "traverse", "recall", "check", "impact")
# A tree holds only paths, files are redacted where they are parsed, and `erase` needs the secret itself.
_UNREDACTED = ("index", "index/plan", "index/blobs", "erase")


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._turns = Turns()
        self._readers = Readers(partial(Service, settings), most=settings.readers)
        self.store = Store(settings)
        self.vectors = VectorWorker(self.store, Embedder(settings.model, cache=cache_folder()))
        snapshots = SnapshotCache(self.store, most_documents=settings.cached_documents)
        self.overlays = Overlays(self.store, snapshots, lambda repo: self._indexer.parses(repo))
        self._inspector = CodeInspector(self.overlays)
        from_clones = partial(changed_texts, self.store.database)
        self._sources = Sources(self.store, snapshots, self.vectors, self.overlays, from_clones)
        self._indexer = Indexer(self.store, snapshots, partial(on_new_head, self._sources, Linker(prepare, relink)))
        self.governance = Governance(self._sources)
        self.runs = RunCommands(self.governance)
        self.following = Following(self._sources)
        self.present = PresentKeeper(self._sources)
        self.store.ledger.on_write.append(self.present.follow)
        self.store.ledger.redact_stored = partial(redact_stored, self.store, file_secrets)
        with suppress(Importing):
            self.store.ledger.revision()
            self.present.follow_at_start()

    def intake(self, command: str, run: Callable[[Caller, Any], T]) -> Callable[[Caller, Any], T]:
        """Wraps a command so that its request is redacted first. Every request and every source passes through here."""
        is_upload = command.startswith(("index/blobs", "index/commits", "ingest/"))

        @wraps(run)
        def admitted(caller: Caller, request: Any) -> T:
            request = request if command in _UNREDACTED else redacted(request)
            if command in _READS:
                with self._turns.taken():
                    return self._readers.run((command, caller, request), run)
            with catching_up_with_erasures(self._sources) if is_upload else nullcontext():
                return run(caller, request)

        return admitted

    def start(self) -> None:
        """Starts the background workers."""
        if self.settings.embeds:
            self.vectors.start()
        self.following.start()
        self.present.start()

    def close(self) -> None:
        self._readers.close()
        self._indexer.close()
        self.following.stop()
        self.present.stop()
        self.vectors.stop()
        self.store.close()

    def plan(self, caller: Caller, request: index.PlanRequest) -> index.Plan:
        caller.require("ingester", [request.repo])
        context = self.context(caller, reads.ReadRequest())
        if request.commits and request.repo in context.view.steps:
            # After a restart this takes seconds, in which the checkout reads its files and Neo4j plans its queries.
            in_background(partial(context.indexed, request.repo))
        plan = uploads.plan(self.store, request, self._indexer.bases(request.repo, request.reader))
        return with_ticket_fixes(plan, request, context) if request.commits else plan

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
        corpus = self._sources.corpora.at(timeline, position)
        self.present.follow(wait=_PRESENT_WAIT_SECONDS)
        pending = self.vectors.vectors.progress([timeline])[timeline].position < position
        self.vectors.wake()
        result = index_result(indexed, corpus, vectors_pending=pending)
        if indexed.is_head:
            revision, notes = propose_mismatches(self.governance.writer, caller, request.repo)
            result.revision, result.notes = revision or result.revision, [*result.notes, *notes]
            result.add_documents(self.following.after_index(indexed.step, caller))
        if indexed.changed:
            in_background(partial(self._prepare_reads, indexed.step))
        return result

    def _prepare_reads(self, step: Step) -> None:
        view = open_view(self.store, SERVICE, ReadRequest())
        ReadContext(self._sources, view.beside_head(step)).prepare(step.repo)

    def retire(self, caller: Caller, request: govern.RetireRequest) -> govern.Outcome:
        """Knowledge goes first: if this is cut off, the repo is still there to be retired again."""
        repo, reason = request.repo, f"retire {request.repo}" + (f": {request.reason}" if request.reason else "")
        caller.require("admin", [repo])
        if not self.store.steps.heads(repo=repo):
            raise NotFound(f"no repo named {repo!r} is indexed; `lorebase status` lists them")
        writer = self.governance.writer
        writer.refuse_erased(request)
        with self.following.paused(repo):
            outcome = writer.write(caller, govern.Write(), partial(end_knowledge, repo=repo), reason=reason)
            outcome.revision = self._indexer.retire(repo, actor=caller.actor, reason=reason)
        self.present.follow(wait=_PRESENT_WAIT_SECONDS)
        return outcome

    def ingest(self, caller: Caller, request: govern.IngestRequest) -> govern.Ingested:
        caller.require("ingester", filter(None, [request.repo]))
        writer, scope = self.governance.writer, {"repo": request.repo, "checkout": request.checkout}
        tested = request.model_dump(include=set(govern.OfCommit.model_fields))
        stores: dict[str, Callable[[Caller, Any], govern.Ingested]] = {
            "ingest/sources": partial(store_extractions, writer),
            "ingest/data": partial(store_upload, writer, thresholds=self.settings.join),
            "ingest/documents": partial(store_sent_documents, writer),
            "ingest/chats": partial(store_chats, writer),
            "ingest/tickets": partial(store_deliveries, writer),
            "ingest/traces": partial(store_traces, writer),
            "ingest/coverage": lambda caller, upload: store_coverage(writer, caller, upload.model_copy(update=tested)),
        }

        def store(command: str, upload: Request) -> govern.Ingested:
            return self.intake(command, stores[command])(caller, upload.model_copy(update=scope))

        return ingest_files(
            sent_files(request.files),
            ReadOptions.model_validate(request.model_dump(include=set(ReadOptions.model_fields))),
            store_reports=lambda files: ingest_reports(
                writer, caller, request.model_copy(update={"files": redacted(files)})
            ),
            store_tickets=lambda each: store("ingest/tickets", TicketUpload(deliveries=each)),
            store_traces=partial(store, "ingest/traces"),
            store=lambda each: store(each.command, each.request),
            destination=lambda: Destination(
                scope_of(writer, caller, request.repo, request.checkout), bool(request.repo)
            ),
        )

    def locate(self, caller: Caller, request: reads.LocateRequest) -> reads.Located:
        answer = locate(context := self.context(caller, request), request)
        answer.ticket = ticket_asked(context, request)
        return answer

    def browse(self, caller: Caller, request: reads.BrowseRequest) -> reads.Browsed:
        return browse(self._of_documents(caller, request), request)

    def resolve(self, caller: Caller, request: reads.ResolveRequest) -> reads.Resolved:
        return resolve(self._of_documents(caller, request, about=request.id), request)

    def traverse(self, caller: Caller, request: reads.TraverseRequest) -> reads.Walk:
        return traverse(self.context(caller, request, about=request.id), request)

    def recall(self, caller: Caller, request: RecallRequest) -> Recalled:
        return recall_or_brief(self._of_documents(caller, request), request)

    def check(self, caller: Caller, request: CheckRequest) -> Checked:
        indexed = request.model_copy(update={"working_copy": None})  # The diff is applied to an indexed commit.
        context = present = self.context(caller, indexed.model_copy(update={"at": None}))
        if request.checkout and present.view.focus is None:
            raise NotFound(
                "this checkout is not indexed, so its rules are unknown; run `lorebase index .`, or pass --repo"
            )
        if start := request.at or request.base:
            try:
                context = self.context(caller, indexed.model_copy(update={"at": start}))
            except NotIndexed:
                # A merge base that was never indexed is the working copy with the change taken back.
                if request.at or not (copy := self.context(caller, request)).view.checkout:
                    raise
                context = taken_back(copy, copy.view.checkout[0], request.diff)
        answer = check(context, present, request, self._inspector)
        answer.report = request.format and report(answer, request.format, request.max_chars)
        return answer

    def with_violations(self, run: Callable[[Caller, Any], govern.Outcome]) -> Callable[[Caller, Any], govern.Outcome]:
        """Adds to the preview of a proposal where the code breaks its bans today."""

        @wraps(run)
        def previewed(caller: Caller, request: Any) -> govern.Outcome:
            outcome = run(caller, request)
            if any(each.after and "forbids" in each.after.card for each in outcome.changes):
                outcome.notes += violations_today(self.context(caller, ReadRequest()), self._inspector, outcome)
            return outcome

        return previewed

    def impact(self, caller: Caller, request: ImpactRequest) -> Impact:
        return impact(self.context(caller, without_files_of(request.diff, request), about=request.id), request)

    def contracts(self, caller: Caller, request: ContractsRequest) -> Contracts:
        view = listing_view(self.store, caller, request, with_projects=True)
        return contracts(ReadContext(self._sources, with_working_copy(self._sources, view, request)), request)

    def tables(self, caller: Caller, request: TablesRequest) -> Tables:
        return list_tables(self.listing(caller, request, with_projects=True), request)

    def joins(self, caller: Caller, request: JoinsRequest) -> Joins:
        return list_joins(self.listing(caller, request, with_projects=True), request)

    def check_sql(self, caller: Caller, request: SqlCheckRequest) -> SqlChecked:
        from graph.query.data.checking import check_sql  # the parser is slow to import

        answer = check_sql(self.context(caller, request), request)
        answer.report = sql_checked_text(answer, request.max_chars)
        return answer

    def history(self, caller: Caller, request: HistoryRequest) -> VersionHistory:
        stored = request.model_copy(update={"working_copy": None})  # Only what was stored has versions.
        return history(self.context(caller, stored, about=request.id), request)

    def gaps(self, caller: Caller, request: govern.GapsRequest) -> govern.Gaps:
        return gaps(self.listing(caller, request), request)

    def overview(self, caller: Caller, request: govern.Listing) -> Overview:
        answer = overview(self.listing(caller, request.as_read()))
        if answer.scope:
            runs = self.runs.report(caller, RunsRequest(repo=answer.scope, limit=1000))
            used = sorted(runs.statements, key=lambda each: (-each.applied, -each.recalled))
            answer.runs, answer.used = sum(runs.results.values()), used[:MOST_ENTRIES]
        return answer

    def status(self, caller: Caller, request: StatusRequest) -> Status:
        return status(self.store, self.vectors, self.following.latest, caller, request)

    def checkup(self, caller: Caller, request: CheckupRequest) -> Checkup:
        """The part of `doctor` that only the service can know."""
        store = self.store
        # The view is opened before the status is read, so that the status is sure to list its repo.
        view = open_view(store, caller, ReadRequest(checkout=request.checkout))
        step = view.steps.get(view.focus or "")
        extractor = step and step.extractor
        return Checkup(
            version=version("lorebase"),
            parse_format=PARSE_FORMAT,
            status=self.status(caller, StatusRequest()),
            interrupted=[name for (name,) in store.database.read("doctor.interrupted") if caller.sees([name])],
            checkout_repo=view.focus,
            checkout_commit=step.commit if step else None,
            checkout_is_outdated=bool(extractor and request.reader and extractor != extractor_of(request.reader)),
        )

    def ontology(self, caller: Caller, request: govern.OntologyRequest) -> govern.OntologyState:
        return ontology_state(self.context(caller, reads.ReadRequest(known_at=request.known_at)))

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

    def tokens(self, caller: Caller, _: Request) -> admin.Tokens:
        return self.store.tokens.listed(caller)

    def revoke(self, caller: Caller, request: admin.RevokeRequest) -> admin.Tokens:
        return self.store.tokens.revoke(caller, request.name)

    def reflected(self, checkout: Sequence[str], answer: reads.Answer) -> tuple[str, str] | None:
        """The repo and commit of the caller's checkout that an answer is based on."""
        repos = repos_read_in(self.store, checkout)
        return next(((each, commit) for each in repos if (commit := answer.commits.get(each))), None)

    def context(self, caller: Caller, request: reads.ReadRequest, *, about: str | None = None) -> ReadContext:
        repo = repo_of(about) if about and is_code_id(about) else None
        view = open_view(self.store, caller, request, about=repo)
        return ReadContext(self._sources, with_working_copy(self._sources, view, request))

    def listing(self, caller: Caller, request: reads.ReadRequest, *, with_projects: bool = False) -> ReadContext:
        return ReadContext(self._sources, listing_view(self.store, caller, request, with_projects=with_projects))

    def _of_documents(self, caller: Caller, request: reads.ReadRequest, *, about: str | None = None) -> ReadContext:
        context = self.context(caller, request, about=about)
        return note_unread(context) if self.following.follows_heads and request.known_at is None else context


class Memories:
    """The commands that give reviewed knowledge to an agent unasked: `memory` and its parts, `wiki` and `skills`."""

    def __init__(self, context: Callable[[Caller, ReadRequest], ReadContext]) -> None:
        self._open = context

    def _context(self, caller: Caller, request: ReadRequest) -> ReadContext:
        """Limited to one repo or project. A search would also look into every project, but nobody asked a question."""
        context = self._open(caller, request)
        return ReadContext(context.sources, replace(context.view, focus_is_named=True))

    def index(self, caller: Caller, request: MemoryRequest) -> Memory:
        return memory(self._context(caller, request), request)

    def of_file(self, caller: Caller, request: FileMemoryRequest) -> FileMemory:
        context = self._context(caller, request)
        if (scope := context.view.focus) is None:
            return FileMemory(scope=None, revision=context.view.revision)
        statements = known_of_file(context, scope, request)
        answer = context.complete(FileMemory(scope=scope))
        add_reminders(answer, statements, request)
        return answer

    def of_task(self, caller: Caller, request: TaskMemoryRequest) -> FileMemory:
        context = self._context(caller, request)
        if (scope := context.view.focus) is None:
            return FileMemory(scope=None, revision=context.view.revision)
        statements = known_of_task(context, request)
        answer = context.complete(FileMemory(scope=scope))
        add_reminders(answer, statements, request)
        return answer

    def wiki(self, caller: Caller, request: ReadRequest) -> Exported:
        context, statements, answer = self._export(caller, request, "wiki")
        shown = [sourced(context, each, evidence=True) for each in statements]
        answer.files = wiki_files(shown, title=context.view.focus or "", basis=basis(answer), owner=answer.owner)
        return answer

    def skills(self, caller: Caller, request: ReadRequest) -> Exported:
        context, statements, answer = self._export(caller, request, "skills")
        statements = [each for each in statements if not is_read_from(context, each, ("SKILL.md", "skill.md"))]
        if copies := answer.statements - len(statements):
            answer.notes.append(f"left out, since they were read from a SKILL.md: {copies:,}")
        places = {each.id: code_paths(each) or [one.path for one in each.conditions if one.path] for each in statements}
        answer.files = skill_files([sourced(context, each) for each in statements], places, owner=answer.owner)
        answer.statements = len(statements)
        return answer

    def _export(self, caller: Caller, request: ReadRequest, form: str) -> tuple[ReadContext, list[Statement], Exported]:
        context = impersonal(self._context(caller, request))
        if context.view.focus is None:
            raise BadInput("this is no indexed checkout, so name a repo or a project with --repo")
        statements = reviewed(context)
        owner = f"{form} {digest(context.view.focus)[:8]}"
        return context, statements, context.complete(Exported(owner=owner, statements=len(statements), files=[]))
