"""Finds the repo that a checkout is indexed as, and refuses a name that belongs to another repository."""

import time
from dataclasses import replace

from graph.errors import NameTaken
from graph.model.access import Caller
from graph.model.index import Identity, IdentityRequest
from graph.store.checkouts import Candidate, CheckoutMarks
from graph.store.store import Store


def identify(store: Store, caller: Caller, request: IdentityRequest) -> Identity:
    """Writes nothing, and reveals no repo that the caller may not see."""

    def with_all_heads(each: Candidate) -> Candidate:
        """Also looks for the repo's former heads, since a checkout's marks hold only a sample of its history."""
        if each.is_same or not each.commits:
            return each
        return replace(each, heads=sorted(set(request.commits).intersection(store.steps.former_heads(each.repo))))

    seen = (each for each in store.checkouts.candidates(request.checkout) if caller.sees([each.repo]))
    candidates = {each.repo: with_all_heads(each) for each in seen}
    same = store.checkouts.ranked([each for each in candidates.values() if each.is_same])
    name = request.name or next(iter(same), request.default_name)
    if name is None or (found := candidates.get(name)) is None:
        origins = CheckoutMarks(request.checkout).of("origin", "hub")
        related = same or [each.repo for each in candidates.values() if each.commits]
        return Identity(repo=name, repos=same, related=related, origins=origins, is_hub=True, time=time.time())
    # With --name, a fork joins its repo, and a checkout whose whole history was rewritten stays in its own.
    if not (found.is_same or (request.name and (found.commits or found.has("place")))):
        raise NameTaken(_name_conflict(found))
    branch = store.checkouts.branch(name)
    return Identity(
        repo=name,
        repos=same,
        related=[each for each in same if each != name],
        head=store.steps.heads(repo=name)[0].step.commit,
        origins=found.followed,
        is_hub=found.is_hub,
        branch=branch.name,
        rule=branch.rule,
        on_branch_at=branch.on_branch_at,
        time=time.time(),
    )


def _name_conflict(found: Candidate) -> str:
    problem = f"another repository is indexed as {found.repo}"
    if found.commits:
        return (
            f"{problem}: this one shares old commits with it, but not its origin. Give this one a name of its own "
            f"with --name, or pass --name {found.repo} if it is a fork"
        )
    return (
        f"{problem}: this one shares neither a commit nor its origin with it. Give this one a name of its own with "
        f"--name, or free the name with `lorebase retire {found.repo}`"
    )
