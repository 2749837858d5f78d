"""`study` in the service: stores the answers of a request, then hands out the next leads. It never calls a model."""

from collections import Counter
from dataclasses import replace

from graph.errors import NotFound
from graph.govern.changes import Changes
from graph.govern.writer import Writer
from graph.model.access import Caller
from graph.model.govern import Outcome, Write
from graph.model.reads import ReadRequest
from graph.model.study import LEAD_KINDS, CodeFacts, CodeFactsRequest, Receipt, Study, StudyRequest
from graph.query.context import ReadContext
from graph.query.ticket_keys import tracked_in
from graph.store.views import open_view
from ingest.sources.intake import scope_of
from ingest.study.answers import Answers, lead_named_by
from ingest.study.facts import code_facts
from ingest.study.instructions import instructions
from ingest.study.leads import DEFAULT_KINDS, answered_leads, best_leads, clues_of, loaded, selected


def study(writer: Writer, caller: Caller, request: StudyRequest) -> Study:
    repo = scope_of(writer, caller, request.repo, request.checkout)
    # Now, and not when the first answer has been paid for. CI's token may propose what it reads, too.
    caller.require("proposer" if caller.may("proposer") else "ingester", [repo])
    context, asked = context_of(writer, caller, repo), [lead_named_by(each) for each in request.answers]
    if repo not in context.view.scopes:
        raise NotFound(f"{repo} is no indexed repo and no project; run: lorebase index PATH")
    # Chosen first, so that a request with a wrong path stores nothing.
    clues = selected(context, repo, clues_of(context, repo, request.kinds or DEFAULT_KINDS, asked).values(), request)
    receipts = _store(writer, context, repo, request) if asked else []
    context = context_of(writer, caller, repo) if asked else context
    answered = answered_leads(context, repo)
    # A lead whose answer was refused is still in the caller's hands.
    passed = {*asked, *([] if request.again else answered)}
    leads, left = best_leads(context, [each for each in clues if each.id not in passed], request.limit)
    for each in leads:
        each.value = round(each.value, 2)
    step, notes = context.view.steps.get(repo), list(dict.fromkeys(context.notes))
    if step and not asked:
        notes += step.history_gaps
        if any(each.incidents for each in leads) and not context.knowledge.has(tracked_in(repo)):
            notes.append("no tickets are stored, so leads lack their discussions; see `lorebase sync --help`")
    return Study(
        repo=repo,
        commit=step.commit if step else None,
        revision=context.view.revision,
        previewed=request.preview,
        receipts=receipts,
        instructions=instructions(context),
        leads=leads,
        left=dict(Counter(each.kind for each in left).most_common()),
        answered=len(answered),
        notes=notes,
    )


def list_code_facts(writer: Writer, caller: Caller, request: CodeFactsRequest) -> CodeFacts:
    repo = scope_of(writer, caller, request.repo, request.checkout)
    caller.require("reader", [repo])
    return code_facts(context_of(writer, caller, repo), repo, request)


def context_of(writer: Writer, caller: Caller, repo: str) -> ReadContext:
    """At the head, whatever branch the caller is on. Projects are in focus too, for the team's advice."""
    view = open_view(writer.sources.store, caller, ReadRequest())
    return ReadContext(writer.sources, replace(view, focus=repo, focus_is_named=False))


def _store(writer: Writer, context: ReadContext, repo: str, request: StudyRequest) -> list[Receipt]:
    """The leads are loaded before the ledger is locked."""
    caller, asked = context.view.caller, [lead_named_by(each) for each in request.answers]
    kinds = [kind for kind in LEAD_KINDS if any(each.startswith(f"{kind}-") for each in asked)]
    clues = clues_of(context, repo, kinds, asked)
    leads = {each: loaded(context, clues[each]) for each in clues.keys() & asked}
    receipts: list[Receipt] = []

    def plan(changes: Changes) -> Outcome:
        answers = Answers(changes, repo, f"{request.written_by or 'an agent'} (study)"[-200:])
        receipts[:] = [one for each in request.answers for one in answers.take(each, leads.get(lead_named_by(each)))]
        return Outcome(revision=changes.revision, state="pending")

    writer.refuse_erased(request)
    proposer = replace(caller, roles=caller.roles | {"proposer"})
    if request.preview:
        writer.preview(proposer, plan, focus=repo)
    else:
        writer.write(proposer, Write(), plan, reason="study", focus=repo)
    return receipts
