"""The table of commands: the function behind each, and its text form."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from inspect import signature
from itertools import islice
from typing import Any, NamedTuple

from api.render import admin, governance, joins, reads, runs
from api.render.admin import verified_text
from api.render.check import report_text
from api.render.contracts import contracts_text
from api.render.impact import impact_text
from api.render.memory import memory_text
from api.render.study import code_facts_text, study_text
from api.service import Memories, Service
from evolve.learn.commands import Evolution
from graph.errors import BadInput
from graph.model.access import Caller
from graph.model.slips import valid_form
from graph.query.recall import text
from graph.store.progress import sync_cursor
from ingest.chats.intake import store_chats
from ingest.data.schemas.intake import plan_measuring, store_upload
from ingest.documents.intake import store_sent_documents
from ingest.index.identity import identify
from ingest.llm.briefing import briefing
from ingest.reports.coverage import store_coverage
from ingest.reports.traces import store_traces
from ingest.sources.intake import store_extractions
from ingest.study.commands import list_code_facts, study
from ingest.tickets.intake import store_deliveries

_MOST_FAULTS = 5


class Command(NamedTuple):
    name: str  # the path below /v1/
    run: Callable[[Caller, Any], Any]  # from the caller and the request
    text: Callable[[Any, int], str] | None  # from the answer and a budget of characters
    summary: str

    @property
    def request_type(self) -> Any:
        return list(signature(self.run).parameters.values())[1].annotation

    @property
    def answer_type(self) -> Any:
        return signature(self.run).return_annotation


def commands(service: Service) -> list[Command]:
    govern, writer = service.governance, service.governance.writer
    outcome, ingested = governance.outcome_text, governance.ingested_text
    memories = Memories(service.context)
    evolution = Evolution(writer, service.context)
    names, cursor = partial(identify, service.store), partial(sync_cursor, service.store.database)
    plan_data = partial(plan_measuring, writer, thresholds=service.settings.join)
    store_data = partial(store_upload, writer, thresholds=service.settings.join)
    propose, show = service.with_violations(govern.propose), service.with_violations(govern.show)
    table = [
        Command("status", service.status, admin.status_text, "The newest revision, and what is being filled in."),
        Command("doctor", service.checkup, None, "The release, and what is wrong with the index."),
        Command("index/names", names, None, "The repo of a checkout, and the branch that its head follows."),
        Command("index/plan", service.plan, None, "Which blobs and commits of a checkout the service lacks."),
        Command("index/blobs", service.add_blobs, None, "Stores files' text and parse results, unseen as yet."),
        Command("index/commits", service.add_commits, None, "Stores commits, unseen as yet."),
        Command("index/blames", service.add_blames, None, "Stores where fixed bugs came from, unseen as yet."),
        Command("index", service.index, admin.index_text, "Publishes a tree and its history as the next Step."),
        Command("retire", service.retire, admin.retired_text, "Ends a repo, and frees its name and its checkouts."),
        Command("ingest", service.ingest, ingested, "Reads tickets, test reports and traces."),
        Command("ingest/tickets", partial(store_deliveries, writer), ingested, "Stores and links tickets."),
        Command("ingest/traces", partial(store_traces, writer), ingested, "Stores calls that traces showed."),
        Command("ingest/coverage", partial(store_coverage, writer), ingested, "Stores which functions tests ran."),
        Command("ingest/sources", partial(store_extractions, writer), ingested, "Stores what extractors found."),
        Command("ingest/documents", partial(store_sent_documents, writer), ingested, "Stores documents' text."),
        Command("extract/briefing", partial(briefing, writer), None, "What a command needs before it calls a model."),
        Command("ingest/chats", partial(store_chats, writer), ingested, "Stores chats, as leads for `study`."),
        Command("extract/code", partial(list_code_facts, writer), code_facts_text, "Enums, guards and defaults."),
        Command("study", partial(study, writer), study_text, "Takes a model's answers, and hands out the next leads."),
        Command("ingest/data/plan", plan_data, None, "The joins and thresholds that a database is to measure."),
        Command("ingest/data", store_data, ingested, "Stores schemas, and judges figures."),
        Command("sync/cursor", cursor, None, "Reads or sets how far a `sync` has come."),
        Command("locate", service.locate, reads.located_text, "Where a bug is likely to be, and why."),
        Command("browse", service.browse, reads.browsed_text, "Entry points by name, words or meaning."),
        Command("resolve", service.resolve, reads.resolved_text, "One thing with its links."),
        Command("traverse", service.traverse, reads.walk_text, "A walk under limits, which says what ended it."),
        Command("recall", service.recall, text.recalled_text, "Whole bundles for a question, or a refusal."),
        Command("memory", memories.index, memory_text, "A brief of the repo, and an index of reviewed knowledge."),
        Command("memory/file", memories.of_file, None, "A file's rules and lessons, but for those already told."),
        Command("memory/task", memories.of_task, None, "The statements that bear on a task, but for those told."),
        Command("wiki", memories.wiki, None, "Reviewed knowledge as linked Markdown pages."),
        Command("skills", memories.skills, None, "Reviewed knowledge as SKILL.md folders."),
        Command("check", service.check, report_text, "What a diff breaks, and its rules, past fixes and tests."),
        Command("check/sql", service.check_sql, joins.sql_checked_text, "Which joins of a query are unverified."),
        Command("tables", service.tables, joins.tables_text, "The tables and their columns."),
        Command("joins", service.joins, joins.joins_text, "How tables join, and each verdict's figures."),
        Command("impact", service.impact, impact_text, "What depends on some code, and the tests to run."),
        Command("contracts", service.contracts, contracts_text, "The links between services and between repos."),
        Command(
            "history", service.history, text.version_history_text, "Every version of one thing, and who changed it."
        ),
        Command("propose", propose, outcome, "Validates and previews operations, and queues them."),
        Command("review/overview", service.overview, governance.overview_text, "What a repo's memory holds and lacks."),
        Command("review/list", govern.queue, governance.queue_text, "What awaits a reviewer."),
        Command("review/gaps", service.gaps, governance.gaps_text, "Known unknowns, and what is stale or expired."),
        Command("review/rights", govern.rights, None, "Who is calling, whether they may review, and their scopes."),
        Command("review/show", show, outcome, "What approving an item would do now."),
        Command("review/approve", govern.approve, outcome, "Applies a proposal, or confirms a flagged statement."),
        Command("review/reject", govern.reject, outcome, "Closes a proposal, a contradiction or feedback."),
        Command("review/decide", govern.decide, outcome, "Approves or rejects many items in one revision."),
        Command("retract", govern.retract, outcome, "Takes back a statement or a fact of the code."),
        Command("undo", govern.undo, outcome, "Reverses a revision, or returns to a snapshot."),
        Command("feedback", govern.feedback, outcome, "Queues what a user says of an answer."),
        Command("run/open", service.runs.open, runs.opened_text, "Begins a task run, whose reads are logged."),
        Command("run/note", service.runs.note, runs.noted_text, "What recalled items changed, or why a run failed."),
        Command("run/close", service.runs.close, runs.noted_text, "Ends a run, with its evidence."),
        Command("run/show", service.runs.show, runs.run_text, "A run with its reads, evidence and causes."),
        Command("run/list", service.runs.listed, runs.runs_text, "Runs and their results, newest first."),
        Command("run/report", service.runs.report, runs.run_report_text, "What runs recalled, applied and left."),
        Command("run/propose", service.runs.propose, outcome, "Queues the checks and skills that runs suggest."),
        Command("lessons/rule-out", govern.rule_out, outcome, "Records that a lesson did not explain a case."),
        Command("evolve/state", evolution.state, None, "What a repo has learned, and every round so far."),
        Command("evolve/runs", evolution.runs, None, "A repo's finished runs, as tasks to learn from."),
        Command("evolve/recall", evolution.learn_recall, None, "Learns phrasings from the questions of runs."),
        Command("evolve/judge", evolution.judge, None, "Runs the gate on scored candidates, and adopts a winner."),
        Command("snapshot", govern.snapshot, outcome, "Names the present revision."),
        Command("snapshots", service.snapshots, governance.snapshots_text, "The named revisions."),
        Command("diff", service.diff, governance.diff_text, "How knowledge differs between snapshots or revisions."),
        Command("erase", service.erase, governance.erased_text, "Removes leaked text from every version and index."),
        Command("verify", service.verify, verified_text, "Checks the whole store, and finds edits made in Browser."),
        Command("ontology/show", service.ontology, governance.ontology_text, "The kinds and verbs that are allowed."),
        Command("ontology/apply", govern.apply_ontology, outcome, "Sets the team's extension of the ontology."),
        Command("token/create", service.store.tokens.issue, admin.issued_text, "Issues a token, shown once."),
        Command("token/list", service.tokens, admin.tokens_text, "The tokens that were issued."),
        Command("token/revoke", service.revoke, admin.tokens_text, "Revokes a token at once."),
    ]
    return [each._replace(run=service.intake(each.name, each.run)) for each in table]


def invalid(faults: Iterable[tuple[Sequence[str | int], str]], *, skipped: int = 0) -> BadInput:
    """From each fault's place and message. It names the fields, and does not echo their values, which may be huge.

    The first `skipped` parts of a place are not shown. For a fault in an operation, it adds a valid one.
    """
    first = list(islice(faults, _MOST_FAULTS))
    named = [
        f"{'.'.join(map(str, place[skipped:] or place)) or 'the body'}: {message.removeprefix('Value error, ')}"
        for place, message in first
    ]
    if places := [place for place, _ in first if "operations" in place[:1]]:
        named.append(valid_form("".join(map(str, places[0][2:3])), [str(each[-1]) for each in places if each[3:]]))
    return BadInput("; ".join(named))
