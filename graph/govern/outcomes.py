"""Builds the `Outcome` that a write returns to its caller."""

from graph.govern.changes import Changes
from graph.govern.contradictions import close_settled
from graph.model.govern import Altered, Outcome
from graph.model.records import Proposal
from graph.query.statements import shown
from graph.query.versions import describe_change


def outcome_of(changes: Changes, **fields: object) -> Outcome:
    """The changes as far as the caller may see them."""
    close_settled(changes)
    seen = changes.as_seen()
    outcome = Outcome.model_validate(
        {"revision": changes.revision, "notes": list(dict.fromkeys(changes.notes)), **fields}
    )
    for before, after in changes.altered():
        if after.id in seen.records and not isinstance(after, Proposal):
            direct = after.id in changes.direct
            before = seen.base.get(after.id) if before else None
            altered = Altered(
                id=after.id, change=describe_change(before, after), after=shown(seen, after, evidence=direct)
            )
            altered.before = shown(seen.base, before) if before and direct else None
            had, has = (getattr(each, "asked_as", []) for each in (before, after))
            altered.asked_as = [each for each in has if each not in had]
            altered.no_longer_asked_as = [each for each in had if each not in has]
            (outcome.changes if direct else outcome.dependants).append(altered)
    return outcome
