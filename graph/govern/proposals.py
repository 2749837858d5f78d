"""Proposing changes, and applying a proposal once it is approved."""

import secrets
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graph.errors import BadInput, Forbidden, NotFound, StaleProposal
from graph.govern.changes import Changes
from graph.govern.dependants import meaning_of, reassess
from graph.govern.outcomes import outcome_of
from graph.govern.planning import Planner, form_created_by
from graph.govern.quotes import find_quote
from graph.model.access import EVERYTHING
from graph.model.evolution import Tuned
from graph.model.govern import Outcome, ProposeRequest
from graph.model.ids import is_code_id, proposal_key
from graph.model.operations import AddPhrasings, Operation, Supersede
from graph.model.parts import Evidence, M
from graph.model.records import Citation, Claim, Proposal, Record, Risk, Statement
from graph.query.knowledge import ONTOLOGY_ID, Knowledge
from graph.query.statement_text import one_line
from graph.store.views import View
from graph.text.hashing import digest
from graph.text.phrasing import some

_RISKY = {
    "merge": "it merges two statements",
    "split": "it splits a concept",
    "undo": "it reverses an earlier decision",
}


class Drafted(NamedTuple):
    proposal: Proposal
    outcome: Outcome


def new_proposal_id(operations: Sequence[Operation]) -> str:
    return f"{form_created_by(operations[0]) or 'change'}-{secrets.token_hex(6)}"


def public_id(proposal: Proposal) -> str:
    return proposal.id.removeprefix(proposal_key(""))


def draft(changes: Changes, request: ProposeRequest, proposal_id: str) -> Drafted:
    """Applies the operations to `changes`, and returns a proposal for them with its outcome."""
    home, author = changes.visible.view.focus, changes.caller.user
    operations = Planner(changes, proposal=proposal_id, author=author, named_scope=request.repo, home=home).plan(
        request.operations
    )
    bases = _bases(changes)
    if request.base_revision is not None:
        then = changes.store.timelines.records_at(list(bases), min(request.base_revision, changes.revision))
        _refuse_stale({each: _state(then[each]) if each in then else "" for each in bases}, changes)
    outcome = outcome_of(changes, id=proposal_id, state="previewed", **_risk(changes, operations, request.risk))
    proposal = Proposal(
        form="proposal",
        id=proposal_key(proposal_id),
        scopes=changes.direct_scopes(),
        text=_summary(outcome),
        author=author,
        written_by=request.written_by or ("an agent" if changes.caller.agent else None),
        reason=request.reason,
        operations=operations,
        named_scope=request.repo,
        home=home,
        risk=outcome.risk,
        risk_reasons=outcome.risk_reasons,
        asked_risk=request.risk,
        bases=bases,
        cited=_cited(changes),
        cites={each.id: each.cites for each in _statements(changes) if each.cites},
    )
    return Drafted(proposal, outcome)


def _summary(outcome: Outcome) -> str:
    first = (f"{each.change}: {one_line(each.after.text, 400)}" for each in outcome.changes[:3] if each.after)
    return "; ".join(first) + (f"; and {len(outcome.changes) - 3} more" if len(outcome.changes) > 3 else "")


def draft_in(tree: View | None, changes: Changes, request: ProposeRequest, proposal_id: str) -> Drafted:
    """Drafts against the code that the proposer has, or else against the head. It leaves `changes` as they are."""
    if not tree or not (tree.overlay or tree.heads):
        return draft(changes.again(), request, proposal_id)
    try:
        drafted = draft(changes.in_tree(tree), request, proposal_id)
    except BadInput as refusal:
        try:
            return draft(changes.again(), request, proposal_id)
        except BadInput:
            raise refusal from None
    if absent := _not_at_head(changes, drafted.proposal):
        drafted.outcome.notes.append(f"it can be approved once the indexed default branch has {some(absent, 3)}")
    return drafted


def _not_at_head(changes: Changes, proposal: Proposal) -> list[str]:
    """The code that it cites, which the head has under no name."""
    corpora = ((ref, changes.visible.corpus_of(ref)) for ref in proposal.cited)
    return [ref for ref, corpus in corpora if corpus and corpus.history.follow(ref) not in corpus.documents]


def propose(changes: Changes, request: ProposeRequest, proposal_id: str, *, tree: View | None = None) -> Outcome:
    proposal, outcome = draft_in(tree, changes, request, proposal_id)
    if not outcome.changes:
        return outcome.model_copy(update={"id": None, "state": "unchanged"})
    changes.put(proposal, direct=True)
    return outcome.model_copy(update={"state": "pending"})


def propose_and_approve(changes: Changes, request: ProposeRequest, proposal_id: str) -> Outcome:
    """Applies the request in one revision if the caller may approve it. Otherwise leaves it pending."""
    proposal, outcome = draft(changes.again(), request, proposal_id)
    return _approve_or_queue(changes, proposal, outcome)


def approve_edited(changes: Changes, edited: Proposal) -> Outcome:
    """Like `propose_and_approve`, for a waiting proposal whose operations the caller has changed."""
    outcome = replan(trial := changes.again(), edited)
    if not _is_own_preference(changes, edited):
        changes.caller.require("reviewer")
    fields = {
        "text": _summary(outcome),
        "scopes": sorted({*edited.scopes, *trial.direct_scopes()}),
        "cited": _cited(trial) | edited.cited,
        **outcome.model_dump(include={"risk", "risk_reasons"}),
    }
    return _approve_or_queue(changes, edited.model_copy(update=fields), outcome)


def _approve_or_queue(changes: Changes, proposal: Proposal, outcome: Outcome) -> Outcome:
    if refusal := _refusal_to_approve(changes, proposal, outcome.risk):
        changes.put(proposal, direct=True)
        return outcome.model_copy(
            update={"state": "pending", "notes": [*outcome.notes, f"not in effect yet: {refusal}"]}
        )
    return approve(changes, proposal)


def replan(changes: Changes, proposal: Proposal) -> Outcome:
    """Applies a stored proposal to `changes`, as of now. Raises StaleProposal if its bases have changed."""
    _refuse_stale(proposal.bases, changes)
    try:
        _plan(changes, proposal)
    except NotFound as error:
        if not _not_at_head(changes, proposal):
            raise
        raise NotFound(f"{error}. If that code is new, the proposal waits until it is merged and indexed") from error
    cited = _cited(changes)
    changed = [ref for ref, text_hash in proposal.cited.items() if cited.get(ref, text_hash) != text_hash]
    risk = _risk(changes, proposal.operations, proposal.asked_risk)
    changes.notes += [f"{ref} has changed since this was proposed" for ref in changed]
    bare = {ref: Citation(text_hash=proposal.cited[ref], shape_hash="") for ref in changed}
    for each in _statements(changes):
        # Cite the code that the proposer saw, so that the statement is flagged if that has changed since.
        seen = {ref: bare[ref] for ref in each.cites if ref in bare} | proposal.cites.get(each.id, {})
        refs = (ref for ref in each.refs() if ref in bare or ref not in each.cites)
        if outdated := {ref: seen[ref] for ref in refs if ref in seen}:
            changes.update(each, cites=each.cites | outdated)
            reassess(changes, [each.id])
    return outcome_of(changes, id=public_id(proposal), state="pending", **risk)


def approve(changes: Changes, proposal: Proposal) -> Outcome:
    outcome = replan(changes, proposal)
    if refusal := _refusal_to_approve(changes, proposal, outcome.risk):
        raise Forbidden(refusal)
    how = f"approved as {proposal.edited_by} edited it: {proposal.edits}" if proposal.edits else "approved"
    changes.update(proposal, direct=True, status="superseded", status_reason=how, decided_in=changes.revision + 1)
    return outcome.model_copy(update={"state": "applied"})


def _refusal_to_approve(changes: Changes, proposal: Proposal, risk: Risk) -> str | None:
    caller = changes.caller
    if caller.agent:
        return "an agent's token cannot approve"
    if _is_own_preference(changes, proposal):
        return None
    if not caller.may("reviewer"):
        return "this token lacks the role reviewer"
    if ONTOLOGY_ID in changes.direct and not (caller.may("admin") and caller.sees([EVERYTHING])):
        return "it changes the ontology, which needs an admin's token for all repos"
    if risk == "high" and caller.in_team and caller.user == (proposal.edited_by or proposal.author):
        return f"a high-risk change needs a reviewer other than its {'editor' if proposal.edited_by else 'proposer'}"
    return None


def _plan(changes: Changes, proposal: Proposal) -> None:
    operations = [_with_quotes_dated(changes, proposal, each) for each in proposal.operations]
    scopes = {"named_scope": proposal.named_scope, "home": proposal.home}
    Planner(changes, proposal=public_id(proposal), author=proposal.author, **scopes).plan(operations, is_stored=True)


def _with_quotes_dated(changes: Changes, proposal: Proposal, part: M) -> M:
    """Pins each quote that is no longer in the code to the commit at which it was proposed."""
    if isinstance(part, Supersede):
        return part.model_copy(update={"by": _with_quotes_dated(changes, proposal, part.by)})

    def dated(evidence: Evidence) -> Evidence:
        source, cites = evidence.source or "", (each for one in proposal.cites.values() for each in one.items())
        if not (evidence.quote and is_code_id(source)) or evidence.commit or find_quote(changes.code, evidence):
            return evidence
        commit = next((each.commit for ref, each in cites if ref == source or ref.startswith(f"{source}::")), None)
        return evidence.model_copy(update={"commit": commit})

    evidence = getattr(part, "evidence", None)
    return part.model_copy(update={"evidence": list(map(dated, evidence))}) if evidence else part


def _is_own_preference(changes: Changes, proposal: Proposal) -> bool:
    """Nobody else can see a personal preference, so nobody else could review it."""
    if not any(scope.startswith("@") for scope in proposal.scopes):
        return False
    trial = changes.again()
    _plan(trial, proposal)
    records = (record for pair in trial.altered() for record in pair if record)
    return all(any(scope.startswith("@") for scope in record.scopes) for record in records)


def _risk(changes: Changes, operations: Sequence[Operation], asked: Risk) -> dict[str, object]:
    """The fields of an Outcome."""
    reasons = list(dict.fromkeys(_risk_reasons(changes, operations, asked)))
    return {"risk": "high" if reasons else "low", "risk_reasons": reasons}


def _risk_reasons(changes: Changes, operations: Sequence[Operation], asked: Risk) -> Iterator[str]:
    """How a mistake would spread to other statements, block work, or look verified."""
    if asked == "high":
        yield "its proposer asked for a second person"
    yield from (_RISKY[each.op] for each in operations if each.op in _RISKY)
    if all(isinstance(each, AddPhrasings) for each in operations):
        return
    for before, after in changes.altered():
        if isinstance(after, Tuned) and after.risk == "high":
            yield "it changes much of how `locate` ranks"
        if after.id not in changes.direct:
            is_lowered = isinstance(before, Statement) and after.status not in (before.status, "active")
            if is_lowered and changes.caller.sees(after.scopes):
                yield "it flags or ends other statements"
        elif isinstance(after, Statement):
            if _blocks_or_waives(before) or _blocks_or_waives(after):
                yield "it sets, changes or lifts a block on changes to the code"
            if _checks_of(after) != _checks_of(before):
                yield "it changes a check, which can make a statement verified"
            if isinstance(before, Statement) and before.is_verified:
                yield "it changes a verified statement"


def _blocks_or_waives(record: Record | None) -> bool:
    """Whether it blocks or waives. One person alone must not be able to set or lift a block on a team's work."""
    return isinstance(record, Claim) and (record.blocking or record.waives is not None)


def _checks_of(record: Record | None) -> list[object]:
    assertion = [record.assertion.model_dump()] if isinstance(record, Claim) and record.assertion else []
    return [*assertion, *record.checked_by] if isinstance(record, Statement) else []


def _bases(changes: Changes) -> dict[str, str]:
    """A hash of each stored record that the proposal changes or derives from, to detect later edits."""
    ids = [*changes.direct, *(ref for each in _statements(changes) for ref in each.derived_from)]
    return {each: _state(before) for each in ids if (before := changes.base.get(each))}


def _cited(changes: Changes) -> dict[str, str]:
    return {ref: citation.text_hash for each in _statements(changes) for ref, citation in each.cites.items()}


def _statements(changes: Changes) -> list[Statement]:
    return [each for each in map(changes.get, changes.direct) if isinstance(each, Statement)]


def _state(record: Record) -> str:
    return digest(
        meaning_of(record),
        record.status,
        *(each.quote or each.note for each in getattr(record, "evidence", [])),
        *record.refs(),
        *((each.reason, each.revision) for each in getattr(record, "flags", [])),
    )


def stale_base(knowledge: Knowledge, bases: dict[str, str]) -> str | None:
    """The id of a base that has changed since the proposal was made, if there is one."""
    return next(
        (each for each, state in bases.items() if not (now := knowledge.get(each)) or _state(now) != state), None
    )


def is_as_read(changes: Changes, statement: Statement, revision: int) -> bool:
    """Whether the statement is unchanged since `revision`."""
    then = changes.store.timelines.records_at([statement.id], min(revision, changes.revision)).get(statement.id)
    return then is not None and (_state(then), then.status_reason) == (_state(statement), statement.status_reason)


def _refuse_stale(bases: dict[str, str], changes: Changes) -> None:
    if stale := stale_base(changes.base, bases):
        raise StaleProposal(f"{stale} has changed since this was proposed; reject it, and propose anew")
