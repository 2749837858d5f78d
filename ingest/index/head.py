"""Decides whether a commit becomes its repo's head.

History alone cannot tell a force-push from a clone that has not pulled. So a checkout reports when it last saw the
default branch on the remote (a `Sighting`), and the newest report counts.
"""

import time

from graph.errors import NameTaken
from graph.model.index import IndexRequest, Sighting
from graph.store.checkouts import Branch
from graph.store.steps import Step
from graph.store.store import Store
from ingest.index.succession import Ancestries


def becomes_head(store: Store, request: IndexRequest, head: Step | None, ancestries: Ancestries) -> bool:
    """Raises NameTaken if an unrelated repo took the name meanwhile. The caller must hold the repo's lease."""
    if head is None or head.commit == request.commit:
        return True
    known, behind_head, ancestry = ancestries.known, ancestries[head.commit].commits, ancestries[request.commit]
    if request.is_first and not ancestry.unknown and ancestry.commits.isdisjoint(behind_head):
        raise NameTaken(f"another repository was indexed as {head.repo} meanwhile; give this one a --name of its own")
    if not isinstance(sighting := request.head, Sighting):
        return sighting == "move"
    branch, is_behind = _recorded(store, head.repo, sighting), request.commit in behind_head
    is_past_a_gap = bool(ancestry.unknown) and not is_behind and known[request.commit].time > head.commit_time
    if head.commit in ancestry.commits or is_past_a_gap:
        if sighting.seen >= branch.at_tip_at:
            return True
        # A former head comes back only through a second force-push, which needs the same proof as the first.
        revives = not (ancestry.commits - behind_head).isdisjoint(store.steps.former_heads(head.repo))
        return not revives and sighting.seen_at_latest >= branch.at_tip_at
    if request.commit != sighting.tip and (is_behind or sighting.lacks != head.commit):
        return False
    if branch.on_branch_at is None:
        # The head was never seen on the default branch. It may be a feature branch's, or newer than this clone.
        return sighting.knows_head or not is_behind
    return sighting.seen > branch.on_branch_at


def record_sighting(store: Store, request: IndexRequest) -> None:
    """Stores when the default branch was seen. Call it only if the request's commit is now the head."""
    if isinstance(sighting := request.head, Sighting):
        before, seen = _recorded(store, request.repo, sighting), min(sighting.seen, time.time())
        at_tip_at = max(before.at_tip_at, seen if request.commit == sighting.tip else 0)
        on_branch_at = max(before.on_branch_at or 0, seen)
        store.checkouts.set_branch(request.repo, Branch(sighting.branch, sighting.rule, on_branch_at, at_tip_at))


def _recorded(store: Store, repo: str, sighting: Sighting) -> Branch:
    """The stored default branch. Its times are dropped if it was a guess that this sighting contradicts."""
    branch = store.checkouts.branch(repo)
    is_wrong = branch.rule == "guessed" and branch.name != sighting.branch
    return branch._replace(on_branch_at=None, at_tip_at=0) if is_wrong else branch
