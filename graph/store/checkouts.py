"""Which repo a checkout belongs to, and which branch a repo's head follows.

A checkout sends marks, each as `kind:hash`:

place    its git folder on its machine
common   the git folder that it shares with its linked worktrees
name     the name of that folder's project, in lower case
origin   the address of the team's remote
slug     that remote's `owner/name`
project  that remote's name alone
remote   another remote that may be the same project
hub      without any remote: the folder from which its history comes
line     HEAD and the commits before it, the newest first
tip      the tips of the branches that may be the default one
past     some older commits, and some that it had checked out
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from graph.model.index import BranchRule
from graph.store.database import Database, Transaction


class Branch(NamedTuple):
    """The default branch, and the last moments at which it was seen to hold the head, and to end at it."""

    name: str | None
    rule: BranchRule
    on_branch_at: float | None
    at_tip_at: float


class CheckoutMarks:
    def __init__(self, marks: Sequence[str]) -> None:
        self._by_kind: defaultdict[str, list[str]] = defaultdict(list)
        for kind, _, value in (each.partition(":") for each in marks):
            self._by_kind[kind].append(value)

    def of(self, *kinds: str) -> list[str]:
        return [each for kind in kinds for each in self._by_kind[kind]]

    @property
    def home(self) -> str | None:
        """Its origin, or else its hub."""
        return next(iter(self.of("origin", "hub")), None)


@dataclass(frozen=True)
class Candidate:
    """What one repo has in common with a checkout."""

    checkout: CheckoutMarks
    repo: str
    since: int  # a revision
    marks: list[dict[str, Any]]  # those that were stored. Format 4 gave them no kind
    origins: list[str]  # the addresses and slugs whose default branch the head follows
    hub: str | None
    commits: list[str]
    heads: list[str]  # those of `commits` that were the head once

    def has(self, *kinds: str) -> bool:
        return any(each["mark"] in self.checkout.of(*kinds) for each in self.marks)

    @property
    def binding(self) -> dict[str, Any] | None:
        """The stored mark which says that this very checkout was indexed as the repo, if there is one."""
        places = self.checkout.of("place")
        return next((each for each in self.marks if each["mark"] in places and each["kind"] == "place"), None)

    @property
    def is_same(self) -> bool:
        """Whether the checkout is of this repo.

        The same origin is enough, even after a rewritten history. Any other mark also needs shared commits, since a
        folder can be reused for another repository.
        """
        if self.has("origin"):
            return True
        if not self.commits:
            return False
        if self.has("hub", "remote", "slug"):
            return True
        # Projects from one template share only what came before either was indexed, and have commits of their own.
        newest = [*self.checkout.of("line")[:1], *self.checkout.of("tip")]
        is_close = bool(self.heads) or any(each in self.commits for each in newest)
        if self.origins and self.checkout.of("origin"):
            return is_close and self.has("place", "common", "project")
        return is_close or self.has("place", "common")

    @property
    def followed(self) -> list[str]:
        """The checkout's remotes whose default branch may move the head. A fork's is not among them."""
        remotes, home = self.checkout.of("origin", "remote"), self.checkout.home
        of_format_4 = [each["mark"] for each in self.marks if each["kind"] is None]
        if known := [each for each in remotes if each in (*self.origins, *of_format_4)]:
            return known
        is_alias = any(each in self.origins for each in self.checkout.of("slug"))
        return [home] if home and (is_alias or not self.origins or self.has_moved) else []

    @property
    def has_moved(self) -> bool:
        """The checkout had the repo's origin when it was last indexed, and has another one now."""
        before = self.binding and self.binding["origin"]
        return bool(before) and before in (*self.origins, self.hub) and before != self.checkout.home

    @property
    def is_hub(self) -> bool:
        """Whether the checkout's history comes from the folder in which the repo without a remote lives."""
        return self.hub in self.checkout.of("hub") or self.has_moved


class Checkouts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def candidates(self, marks: Sequence[str], *, everywhere: bool = True, repo: str | None = None) -> list[Candidate]:
        """Every repo that is not retired, or the named one. Without `everywhere`, only those with one of the marks."""
        checkout = CheckoutMarks(marks)
        found = self._database.read(
            "checkouts.candidates",
            marks=checkout.of("place", "common", "origin", "slug", "project", "remote", "hub"),
            commits=sorted(set(checkout.of("line", "tip", "past"))),
            everywhere=everywhere,
            repo=repo or "",
        )
        return [Candidate(checkout, **each) for each in found]

    def repos(self, marks: Sequence[str]) -> list[str]:
        """The repos that a checkout belongs to, the likeliest first."""
        if not marks:
            return []
        same = [each for each in self.candidates(marks, everywhere=False) if each.is_same]
        if not any(mark["kind"] and mark["kind"] != "project" for each in same for mark in each.marks):
            same = [each for each in self.candidates(marks) if each.is_same]
        return self.ranked(same)

    def ranked(self, same: Sequence[Candidate]) -> list[str]:
        """A checkout keeps the repo that it was last indexed as, and any other takes the oldest.

        Format 4 made a repo of every clone and worktree. Among those, one that people wrote to comes first.
        """
        governed: list[str] = []
        is_old = any(not (each.origins or each.hub) for each in same)
        if len(same) > 1 and is_old and not any(each.binding for each in same):
            governed = self._database.read("checkouts.governed", repos=[each.repo for each in same])[0]["repos"]

        def order(each: Candidate) -> tuple[object, ...]:
            is_governed = each.repo in governed
            return (
                -(each.binding["seen"] if each.binding else 0),
                not is_governed,
                not (is_governed and each.has("place")),
                not (is_old or each.has("place", "common", "origin", "hub")),
                each.since,
            )

        return [each.repo for each in sorted(same, key=order)]

    def bind(self, repo: str, marks: Sequence[str], *, is_team: bool) -> None:
        """Records that a checkout was indexed as the repo. With `is_team`, its origin is the team's."""
        checkout = CheckoutMarks(marks)
        found = next(iter(self.candidates(marks, repo=repo)), None)
        if found is None or not checkout.home:
            return
        is_team = is_team or checkout.home in found.followed
        rows = [
            {"mark": mark, "kind": kind} for kind in ("origin", "slug", "project", "hub") for mark in checkout.of(kind)
        ]
        rows += [{"mark": mark, "kind": "common"} for mark in checkout.of("common") if not found.has("common")]
        rows += [{"mark": mark, "kind": "place", "origin": checkout.home} for mark in checkout.of("place")]
        self._database.write_idempotent(
            "checkouts.bind",
            repo=repo,
            rows=rows,
            origins=checkout.of("origin", "slug") if is_team else [],
            hub=next(iter(checkout.of("hub")), None) if found.has_moved or (is_team and not found.hub) else None,
        )

    def release(self, tx: Transaction, revision: int, *, repo: str) -> None:
        """Frees the name, checkouts and commits of a repo that is retired in this revision."""
        tx.run("checkouts.retire", repo=repo, revision=revision)

    def branch(self, repo: str) -> Branch:
        return Branch(*self._database.read("checkouts.branch", repo=repo)[0])

    def set_branch(self, repo: str, branch: Branch) -> None:
        self._database.write_idempotent("checkouts.set_branch", repo=repo, **branch._asdict())
