"""When a fix is reverted or its ticket reopened, what was concluded from its incident is flagged meanwhile."""

from graph.govern.changes import Changes
from graph.govern.dependants import flag_referrers, reassess
from graph.ids import incident_id
from graph.retrieve.knowledge import cites_key
from graph.retrieve.reading import Reading
from graph.retrieve.tickets import reverted, superseded


def flag_lapsed(changes: Changes, before: Reading, repo: str) -> None:
    """A reason names no ticket, since that may lie in a scope which the statement's readers cannot see."""
    if repo not in before.view.steps or not changes.ids_under(cites_key(repo)):
        return
    after = changes.everything.given(changes)
    were, are = (superseded(each, repo).keys() for each in (before, after))
    reassess(changes, [each for sha in sorted(were - are) for each in changes.ids_under(incident_id(repo, sha))])
    for sha in sorted(are - were):
        by = reverted(after, repo).get(sha)
        what_happened = f"was reverted by {by[:12]}" if by else "no longer stands as a fix: its ticket was reopened"
        flag_referrers(changes, [incident_id(repo, sha)], what_happened)
