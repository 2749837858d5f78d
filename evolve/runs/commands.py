"""The commands on task runs, and the log of their reads. Only a proposal that comes from a run makes a revision."""

import re
import secrets
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from pydantic import BaseModel

from evolve.runs import evidence
from evolve.runs.finished import Judge, finished_runs, focused
from evolve.runs.fixes import ticket_name
from evolve.runs.report import report
from evolve.runs.suggestions import chosen, propose, skill_suggestions
from graph.errors import BadInput, Conflict, Forbidden, NotFound
from graph.govern.commands import Governance
from graph.model import runs as wire
from graph.model.access import Caller
from graph.model.check import TestToRun, TouchedIncident
from graph.model.govern import Outcome
from graph.model.impact import Impact
from graph.model.joins import CheckedJoin, ListedJoin, ListedTable
from graph.model.knowledge import Passage
from graph.model.reads import Answer, FileHit, IncidentHit, Located, Rationale, ReadRequest, Resolved, SectionHit
from graph.model.recall import Recalled, VersionHistory
from graph.model.runs import LoggedRead, Served
from graph.model.ticket_names import sole_reference
from graph.query.context import ReadContext
from graph.query.excerpts import shortened
from graph.query.lookup import look_up
from graph.query.paging import is_shown
from graph.store.steps import Step
from graph.store.task_runs import Closing, LogEntry, StoredRun
from graph.store.views import listing_view
from graph.text.hashing import digest
from graph.text.phrasing import counted
from graph.text.redaction import redacted

# These name things, and tell nothing of them.
_POINTERS = ("near_misses", "code_notes", "anchors", "edges", "links", "events", "possible_callers", "diffs")
_KINDS = (
    (FileHit, "file"),
    (IncidentHit | TouchedIncident | Rationale, "incident"),
    (Passage | SectionHit, "section"),
    (TestToRun, "test"),
    (ListedTable, "table"),
    (ListedJoin | CheckedJoin, "link"),
)

_REPORTED_RUNS = 2000
_TEXT_CHARS = 3000


class RunCommands:
    def __init__(self, governance: Governance) -> None:
        self._governance = governance
        self._writer = governance.writer
        self._store = governance.writer.sources.store

    def open(self, caller: Caller, request: wire.OpenRequest) -> wire.Run:
        self._writer.refuse_erased(request)
        context = self._context(caller)
        repo = self._home(context, self._governance.indexed_home(caller, request))
        ticket = request.ticket and ticket_name(focused(context, repo), repo, request.ticket)
        run = _new_run(context, repo, request.goal, ticket).model_copy(update={"acceptance": request.acceptance})
        if request.idempotency_key:
            run.id = f"run-{digest(caller.user, caller.actor, request.idempotency_key)[:12]}"
        stored = self._store.task_runs.open(run)
        if (stored.repo, stored.goal, stored.acceptance) != (run.repo, run.goal, run.acceptance):
            raise Conflict("this idempotency key was used for another request; use a new key")
        return _judged(context, stored)

    def note(self, caller: Caller, request: wire.NoteRequest) -> wire.Run:
        if not (request.uses or request.failure):
            raise BadInput("give `uses` or `failure`")
        self._writer.refuse_erased(request)
        run, context = self._own(caller, request.run), self._context(caller)
        self._store.task_runs.append(run.id, _entry(context, run, request))
        answer = _judged(context, run)
        answer.notes += [f"recorded {counted(len(request.uses), 'use')}"] if request.uses else []
        return answer

    def close(self, caller: Caller, request: wire.CloseRequest) -> wire.Run:
        # A report stays readable though it holds erased text, and little of it is kept.
        self._writer.refuse_erased(request.model_copy(update={"reports": []}))
        run, context = self._own(caller, request.run), self._context(caller)
        if request.fix and not (re.fullmatch("[0-9a-fA-F]{7,64}", request.fix) or _is_reference(request.fix, run)):
            raise BadInput(f"the fix {request.fix} is neither a commit's hash nor a pull request such as #13")
        tested = evidence.read_reports(context, run, request.reports) if request.reports else None
        run.closing = closing = Closing(
            time=datetime.now(UTC),
            request=digest(request.model_dump_json()),
            said=request.outcome,
            commit=request.commit and request.commit.lower(),
            tested=tested and self._writer.without_erased(tested),
            **request.model_dump(include={"summary", "steps", "fix"}),
        )
        if not self._store.task_runs.close(run, _entry(context, run, request)):
            run = self._own(caller, request.run)
            if not run.closing or run.closing.request != closing.request:
                raise Conflict(f"{run.id} is closed already; `lorebase run use` and `run attribute` still add to it")
        answer = _judged(context, run)
        if answer.result == "succeeded" and answer.steps and caller.may("proposer"):
            skills = [each for each in skill_suggestions(finished_runs(context, run.repo)) if run.id in each.runs]
            answer.notes += propose(self._writer, caller, skills).notes if skills else []
        return answer

    def show(self, caller: Caller, request: wire.ShowRunRequest) -> wire.Run:
        return _judged(self._context(caller), self._seen(caller, request.run))

    def listed(self, caller: Caller, request: wire.ListRunsRequest) -> wire.Runs:
        context = self._context(caller, request)
        judge = Judge(context)
        lines = (judge.verdict(each).line for each in judge.stored(_scopes(context)))
        found = list(islice((each for each in lines if request.result in (None, each.result)), request.limit + 1))
        return wire.Runs(runs=found[: request.limit], has_more=len(found) > request.limit)

    def report(self, caller: Caller, request: wire.RunsRequest) -> wire.RunReport:
        answer = self._report(caller, request)
        for name in ("statements", "unapplied", "skills"):
            entries = getattr(answer, name)
            answer.left_out |= {name: len(entries) - request.limit} if entries[request.limit :] else {}
            del entries[request.limit :]
        return answer

    def propose(self, caller: Caller, request: wire.ProposeFromRunsRequest) -> Outcome:
        caller.require("proposer")
        return propose(self._writer, caller, chosen(self._report(caller, request), request.ids), explains=True)

    def shown(
        self, caller: Caller, command: str, request: object, answer: object, render: Callable[[Any, int], str] | None
    ) -> str | None:
        """The text of any command's answer, if `render` asks for one. The read of a run is logged on the way."""
        if not isinstance(request, ReadRequest) or not isinstance(answer, Answer):
            return render(answer, getattr(request, "max_chars", _TEXT_CHARS)) if render else None
        request = redacted(request)  # As the command was given it.
        run = self._run_of(caller, request, answer)
        text = render(answer, request.max_chars) if render else None
        if run:
            commit = answer.commits.get(run.repo)
            steps = self._store.steps.of_commit([run.repo], commit, answer.revision) if commit else []
            read = _logged(command, request, answer, text or getattr(answer, "report", None), next(iter(steps), None))
            self._store.task_runs.append(run.id, LogEntry(read=self._writer.without_erased(read)))
        return text

    def _run_of(self, caller: Caller, request: ReadRequest, answer: Answer) -> StoredRun | None:
        if request.run:
            if not (run := self._own(caller, request.run)).closing:
                return run
            answer.notes.insert(0, f"{run.id} is closed, so this read was not logged")
        elif isinstance(answer, Located) and answer.ticket:
            run = self._on_ticket(caller, answer.ticket, next(iter(answer.commits)), getattr(request, "text", ""))
            answer.notes.append(f"logged in {run.id}, which the fix of {answer.ticket} will close")
            return run
        return None

    def _on_ticket(self, caller: Caller, ticket: str, repo: str, text: str) -> StoredRun:
        if run := self._store.task_runs.open_on(ticket, repo=repo, author=caller.user):
            return run
        goal = shortened(text.strip().partition("\n")[0], 200)
        return self._store.task_runs.open(
            self._writer.without_erased(_new_run(self._context(caller), repo, goal, ticket))
        )

    def _report(self, caller: Caller, request: wire.RunsRequest) -> wire.RunReport:
        context = self._context(caller, request)
        judge = Judge(context)
        stored = judge.stored(_scopes(context))
        answer = report(context, judge.runs(islice(stored, _REPORTED_RUNS)))
        answer.notes += [f"only the newest {_REPORTED_RUNS:,} runs are counted"] if next(stored, None) else []
        return answer

    def _seen(self, caller: Caller, run_id: str) -> StoredRun:
        run = self._store.task_runs.get(run_id)
        if run is None or not caller.sees(run.scopes):
            raise NotFound(f"there is no run {run_id}; see `lorebase run list`")
        return run

    def _own(self, caller: Caller, run_id: str) -> StoredRun:
        run = self._seen(caller, run_id)
        if run.author != caller.user and not caller.may("reviewer"):
            raise Forbidden(f"{run.id} is {run.author}'s, and only its author or a reviewer adds to it")
        return run

    def _home(self, context: ReadContext, named: str | None) -> str:
        scopes = _scopes(context)
        if named is None and len(scopes) != 1:
            raise BadInput("say which repo the run is in, with --repo")
        if named and named not in scopes:
            raise NotFound(f"no repo named {named!r} was indexed; run: lorebase index PATH")
        return named or scopes[0]

    def _context(self, caller: Caller, request: wire.RunsRequest | None = None) -> ReadContext:
        asked = ReadRequest(repo=request.repo, checkout=request.checkout) if request else ReadRequest()
        return ReadContext(self._writer.sources, listing_view(self._store, caller, asked))


def _logged(command: str, request: ReadRequest, answer: Answer, text: str | None, step: Step | None) -> LoggedRead:
    """The log entry for a read. `text` is the answer as shown, unless it was JSON. `step` is of the run's repo."""
    asked = getattr(request, "text", None)
    entries: list[Any] = [answer] if isinstance(answer, Resolved | VersionHistory) else []
    lists = (value for name, value in answer if name not in _POINTERS and isinstance(value, list))
    entries += [Served(id=each, kind="other") for each in answer.changed] if isinstance(answer, Impact) else []
    entries += [each for value in lists for each in value if getattr(each, "id", None)]
    private = answer.working_copy.new_ids if answer.working_copy else frozenset()
    entries = [each for each in entries if each.id not in private]
    shown = {each.id: _kind(each) for each in entries if text is None or _is_in(text, answer, each)}
    unconfirmed = {each.id for each in answer.unconfirmed} if isinstance(answer, Recalled) else set()
    return LoggedRead(
        command=command,
        time=datetime.now(UTC),
        text=asked,
        scopes=[request.repo] if request.repo else list(answer.commits) if len(answer.commits) == 1 else [],
        revision=answer.revision,
        commit=step.commit if step else None,
        step=step.number if step else None,
        ranking=[each.id for each in answer.files if each.id not in private] if isinstance(answer, Located) else [],
        items=[Served(id=name, kind=kind, unconfirmed=name in unconfirmed) for name, kind in shown.items()],
        refused=isinstance(answer, Recalled) and not answer.anchored,
    )


def _kind(entry: BaseModel) -> str:
    return getattr(entry, "kind", None) or next((kind for form, kind in _KINDS if isinstance(entry, form)), "other")


def _is_in(text: str, answer: Answer, entry: BaseModel) -> bool:
    label = entry.name if isinstance(entry, ListedTable) else getattr(entry, "address", None)
    return is_shown(answer, getattr(entry, "id", ""), text) or bool(label and label in text)


def _scopes(context: ReadContext) -> list[str]:
    """The repos and projects in focus."""
    view = context.view
    projects = (scope for each in view.timelines for scope in each.scopes if scope[0] not in "@#")
    return [view.focus] if view.focus else sorted({*view.steps, *projects})


def _new_run(context: ReadContext, repo: str, goal: str, ticket: str | None) -> StoredRun:
    step, record = context.view.steps.get(repo), context.knowledge.get(ticket) if ticket else None
    return StoredRun(
        id=f"run-{secrets.token_hex(6)}",
        repo=repo,
        scopes=sorted({repo, *(record.scopes if record else ())}),
        author=context.view.caller.user,
        opened=datetime.now(UTC),
        commit=step.commit if step else None,
        commit_time=step.commit_time if step else 0,
        goal=goal,
        acceptance=[],
        ticket=ticket,
    )


def _judged(context: ReadContext, run: StoredRun) -> wire.Run:
    return Judge(context).runs([run])[0]


def _is_reference(name: str, run: StoredRun) -> bool:
    return bool(sole_reference(name) or sole_reference(name.removeprefix(run.repo)))


def _entry(context: ReadContext, run: StoredRun, request: wire.NoteRequest) -> LogEntry:
    """The log entry for a note. It may name an item that the run recalled, even if that is retracted or gone now."""
    caller, here = context.view.caller, focused(context, run.repo)
    recalled = _judged(context, run).recalled if request.uses or request.failure else {}

    def full_id(name: str) -> str:
        known = (each for each in (name, f"{run.repo}:{name}") if each in recalled or here.document(each))
        return next(known, None) or look_up(here, name)[0].id

    uses = [wire.StatedUse(**each.model_dump() | {"id": full_id(each.id)}, author=caller.user) for each in request.uses]
    if (failure := request.failure) is None:
        return LogEntry(uses=uses)
    said = failure.model_dump() | {"about": list(dict.fromkeys(map(full_id, failure.about)))}
    stated = wire.StatedDiagnosis(**said, author=caller.user, by="agent" if caller.agent else "person")
    return LogEntry(uses=uses, failure=stated)
