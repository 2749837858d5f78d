"""The commands on task runs, and the log of their reads. Only a proposal that comes of them makes a revision."""

import re
import secrets
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from evolve.runs import evidence
from evolve.runs.finished import Judge, finished_runs, focused
from evolve.runs.report import report
from evolve.runs.served import logged
from evolve.runs.skills import skill_suggestions
from evolve.runs.suggestions import chosen, propose
from evolve.runs.tickets import ticket_name
from graph.access import Caller
from graph.errors import BadInput, Conflict, Forbidden, NotFound
from graph.govern.governance import Governance
from graph.ids import digest
from graph.phrasing import counted
from graph.redaction import redacted
from graph.retrieve.excerpts import shortened
from graph.retrieve.lookup import look_up
from graph.retrieve.reading import Reading
from graph.store.task_runs import Closing, Entry, StoredRun
from graph.store.views import listing_view
from graph.tickets.references import sole_reference
from graph.wire import runs as wire
from graph.wire.govern import Outcome
from graph.wire.reads import Answer, Located, ReadRequest

_REPORTED_RUNS = 2000
_TEXT_CHARS = 3000


class RunCommands:
    def __init__(self, governance: Governance) -> None:
        self._governance = governance
        self._desk = governance.desk
        self._store = governance.desk.sources.store

    def open(self, caller: Caller, request: wire.OpenRequest) -> wire.Run:
        self._desk.refuse_erased(request)
        reading = self._reading(caller)
        repo = self._home(reading, self._governance.indexed_home(caller, request))
        ticket = request.ticket and ticket_name(focused(reading, repo), repo, request.ticket)
        run = _new_run(reading, repo, request.goal, ticket).model_copy(update={"acceptance": request.acceptance})
        if request.idempotency_key:
            run.id = f"run-{digest(caller.user, caller.actor, request.idempotency_key)[:12]}"
        stored = self._store.task_runs.open(run)
        if (stored.repo, stored.goal, stored.acceptance) != (run.repo, run.goal, run.acceptance):
            raise Conflict("this idempotency key was used for another request; use a new key")
        return _judged(reading, stored)

    def note(self, caller: Caller, request: wire.NoteRequest) -> wire.Run:
        if not (request.uses or request.failure):
            raise BadInput("give `uses` or `failure`")
        self._desk.refuse_erased(request)
        run, reading = self._own(caller, request.run), self._reading(caller)
        self._store.task_runs.append(run.id, _entry(reading, run, request))
        answer = _judged(reading, run)
        answer.notes += [f"recorded {counted(len(request.uses), 'use')}"] if request.uses else []
        return answer

    def close(self, caller: Caller, request: wire.CloseRequest) -> wire.Run:
        # A report stays readable though it holds erased text, and little of it is kept.
        self._desk.refuse_erased(request.model_copy(update={"reports": []}))
        run, reading = self._own(caller, request.run), self._reading(caller)
        if request.fix and not (re.fullmatch("[0-9a-fA-F]{7,64}", request.fix) or _is_reference(request.fix, run)):
            raise BadInput(f"the fix {request.fix} is neither a commit's hash nor a pull request such as #13")
        tested = evidence.read_reports(reading, run, request.reports) if request.reports else None
        run.closing = closing = Closing(
            time=datetime.now(UTC),
            request=digest(request.model_dump_json()),
            said=request.outcome,
            commit=request.commit and request.commit.lower(),
            tested=tested and self._desk.without_erased(tested),
            **request.model_dump(include={"summary", "steps", "fix"}),
        )
        if not self._store.task_runs.close(run, _entry(reading, run, request)):
            run = self._own(caller, request.run)
            if not run.closing or run.closing.request != closing.request:
                raise Conflict(f"{run.id} is closed already; `lorebase run use` and `run attribute` still add to it")
        answer = _judged(reading, run)
        if answer.result == "succeeded" and answer.steps and caller.may("proposer"):
            skills = [each for each in skill_suggestions(finished_runs(reading, run.repo)) if run.id in each.runs]
            answer.notes += propose(self._desk, caller, skills).notes if skills else []
        return answer

    def show(self, caller: Caller, request: wire.ShowRunRequest) -> wire.Run:
        return _judged(self._reading(caller), self._seen(caller, request.run))

    def listed(self, caller: Caller, request: wire.ListRunsRequest) -> wire.Runs:
        reading = self._reading(caller, request)
        judge = Judge(reading)
        lines = (judge.verdict(each).line for each in judge.stored(_scopes(reading)))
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
        return propose(self._desk, caller, chosen(self._report(caller, request), request.ids), explains=True)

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
            read = logged(command, request, answer, text or getattr(answer, "report", None), next(iter(steps), None))
            self._store.task_runs.append(run.id, Entry(read=self._desk.without_erased(read)))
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
            self._desk.without_erased(_new_run(self._reading(caller), repo, goal, ticket))
        )

    def _report(self, caller: Caller, request: wire.RunsRequest) -> wire.RunReport:
        reading = self._reading(caller, request)
        judge = Judge(reading)
        stored = judge.stored(_scopes(reading))
        answer = report(reading, judge.runs(islice(stored, _REPORTED_RUNS)))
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

    def _home(self, reading: Reading, named: str | None) -> str:
        scopes = _scopes(reading)
        if named is None and len(scopes) != 1:
            raise BadInput("say which repo the run is in, with --repo")
        if named and named not in scopes:
            raise NotFound(f"no repo named {named!r} was indexed; run: lorebase index PATH")
        return named or scopes[0]

    def _reading(self, caller: Caller, request: wire.RunsRequest | None = None) -> Reading:
        asked = ReadRequest(repo=request.repo, checkout=request.checkout) if request else ReadRequest()
        return Reading(self._desk.sources, listing_view(self._store, caller, asked))


def _scopes(reading: Reading) -> list[str]:
    """The repos and projects in focus."""
    view = reading.view
    projects = (scope for each in view.timelines for scope in each.scopes if scope[0] not in "@#")
    return [view.focus] if view.focus else sorted({*view.steps, *projects})


def _new_run(reading: Reading, repo: str, goal: str, ticket: str | None) -> StoredRun:
    step, record = reading.view.steps.get(repo), reading.knowledge.get(ticket) if ticket else None
    return StoredRun(
        id=f"run-{secrets.token_hex(6)}",
        repo=repo,
        scopes=sorted({repo, *(record.scopes if record else ())}),
        author=reading.view.caller.user,
        opened=datetime.now(UTC),
        commit=step.commit if step else None,
        commit_time=step.commit_time if step else 0,
        goal=goal,
        acceptance=[],
        ticket=ticket,
    )


def _judged(reading: Reading, run: StoredRun) -> wire.Run:
    return Judge(reading).runs([run])[0]


def _is_reference(name: str, run: StoredRun) -> bool:
    return bool(sole_reference(name) or sole_reference(name.removeprefix(run.repo)))


def _entry(reading: Reading, run: StoredRun, request: wire.NoteRequest) -> Entry:
    """What was recalled can be spoken of though it is retracted or gone by now."""
    caller, here = reading.view.caller, focused(reading, run.repo)
    recalled = _judged(reading, run).recalled if request.uses or request.failure else {}

    def full_id(name: str) -> str:
        known = (each for each in (name, f"{run.repo}:{name}") if each in recalled or here.document(each))
        return next(known, None) or look_up(here, name)[0].id

    uses = [wire.StatedUse(**each.model_dump() | {"id": full_id(each.id)}, author=caller.user) for each in request.uses]
    if (failure := request.failure) is None:
        return Entry(uses=uses)
    said = failure.model_dump() | {"about": list(dict.fromkeys(map(full_id, failure.about)))}
    stated = wire.StatedDiagnosis(**said, author=caller.user, by="agent" if caller.agent else "person")
    return Entry(uses=uses, failure=stated)
