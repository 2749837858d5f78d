"""Proposes a claim for each contract field on which provider and consumer disagree, and withdraws outdated ones."""

from contextlib import suppress

from graph.errors import BadInput, NotFound
from graph.govern import proposals
from graph.govern.changes import Changes
from graph.govern.writer import Writer
from graph.model.access import SERVICE, Caller
from graph.model.contracts import Mismatch
from graph.model.govern import Outcome, ProposeRequest, Write
from graph.model.ids import proposal_key, repo_of
from graph.model.operations import AddClaim
from graph.model.records import Proposal
from graph.query.contracts.answer import mismatches
from graph.query.contracts.crossings import system_of

_REASON = "the two sides of a contract were compared, without a model"
_WITHDRAWN = "the two sides no longer differ in this way"


def propose_mismatches(writer: Writer, caller: Caller, repo: str) -> tuple[int | None, list[str]]:
    """Returns the new revision, if any, and notes about `repo`. What a reviewer decided is not proposed again."""
    if not any(_due(writer.changes(SERVICE, writer.sources.store.ledger.revision()))):
        return None, []
    made: list[Mismatch] = []

    def plan(changes: Changes) -> Outcome:
        made.clear()
        new, lapsed = _due(changes)
        for proposal in lapsed:
            changes.update(proposal, direct=True, status="superseded", status_reason=_WITHDRAWN)
        for each in new:
            claim = AddClaim(op="add_claim", kind="mapping", text=each.text, about=[each.provider, each.consumer])
            request = ProposeRequest(operations=[claim], reason=_REASON, written_by="a parser")
            with suppress(BadInput, NotFound):  # as when one of the fields was retracted
                if proposals.propose(changes, request, each.claim).id:
                    made.append(each)
        return Outcome(revision=changes.revision, state="pending")

    revision = writer.write(SERVICE, Write(), plan, reason="compare the fields of contracts").revision
    count = sum(
        repo in pair and caller.sees(pair)
        for pair in ([repo_of(each.consumer), repo_of(each.provider)] for each in made)
    )
    return revision, [f"fields that differ across a contract: {count:,}; see `lorebase review list`"] if count else []


def _due(changes: Changes) -> tuple[list[Mismatch], list[Proposal]]:
    """The mismatches to propose, and the proposals to withdraw."""
    present = {proposal_key(each.claim): each for each in mismatches(system_of(changes.everything).joined.connections)}
    new = [
        each
        for key, each in present.items()
        if (known := changes.get(key)) is None or known.status_reason == _WITHDRAWN
    ]
    return new, [each for each in changes.live(Proposal) if each.reason == _REASON and each.id not in present]
