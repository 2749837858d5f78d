"""A CI job's clone. It is usually shallow, and is deepened only as far as needed."""

import os
from collections.abc import Callable
from contextlib import suppress

from api.checkout.place import local_commit
from api.cli.ci.jobs import Change
from graph.errors import BadInput
from ingest.git.checkout import Checkout
from ingest.git.commits import parse_commit
from ingest.git.objects import SHA
from ingest.git.process import GitFailed, run_git

_DEEPENINGS = ("--deepen=20", "--deepen=500", "--unshallow")


class Clone:
    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout

    def diff(self, change: Change) -> tuple[str, bytes]:
        """The base commit of a pull request, and the diff against it."""
        try:
            merged = None if change.is_named else self._test_merge(change)
            base, head = merged or (self._fork_point(change), change.head)
        except GitFailed as failure:
            raise BadInput(
                f"this clone lacks the change's commits, and cannot fetch them: {failure.stderr}"
            ) from failure
        return base, self._git("diff-tree", "-p", "-M", "--no-ext-diff", "--no-textconv", base, head)

    def reach(self, commit: str, is_known: Callable[[str], bool]) -> None:
        """Fetches until the history of `commit` joins that which the service has."""
        self._have(commit)
        for deepening in _DEEPENINGS:
            ends = self.checkout.ancestry(commit).keys() & set(self.checkout.shallow_boundary())
            if all(map(is_known, ends)):
                return
            self._fetch(deepening, commit)

    def tip_of(self, branch: str) -> str:
        """Where the origin has the branch now. That commit is fetched."""
        ref = f"refs/heads/{branch}"
        lines = os.fsdecode(self._git("ls-remote", "origin", ref)).splitlines()
        if not (tip := next((each.partition("\t")[0] for each in lines if each.endswith(f"\t{ref}")), None)):
            raise GitFailed(f"the origin has no branch {branch}", f"there is no {ref}")
        self._have(tip)
        return tip

    def commit_of(self, name: str) -> str:
        """A branch as the origin has it, or else any commit that this clone can name or fetch."""
        with suppress(GitFailed):
            return self.tip_of(name.removeprefix("origin/"))
        if not (commit := name if SHA.fullmatch(name) else local_commit(name, self.checkout.root)):
            raise BadInput(f"neither the origin nor this clone has a branch or commit {name!r}")
        return commit

    def _test_merge(self, change: Change) -> tuple[str, str] | None:
        """The base and the merge commit, if the job checked out the change already merged into its target."""
        commit = self.checkout.commit(None)
        parents = parse_commit(self._git("cat-file", "commit", commit)).parents
        if len(parents) != 2 or parents[1] != change.head:
            return None
        self._have(parents[0])
        return parents[0], commit

    def _fork_point(self, change: Change) -> str:
        self._have(change.base)
        self._have(change.head)
        for deepening in (None, *_DEEPENINGS):
            if deepening and self.checkout.is_shallow:
                self._fetch(deepening, change.base, change.head)
            with suppress(GitFailed):
                return self._git("merge-base", change.base, change.head).decode().strip()
        raise BadInput(f"{change.head[:12]} shares no history with its target {change.base[:12]}")

    def _have(self, commit: str) -> None:
        try:
            self._git("cat-file", "-e", commit)
        except GitFailed:
            self._fetch(*(["--depth=1"] if self.checkout.is_shallow else []), commit)

    def _fetch(self, *arguments: str) -> None:
        self._git("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "origin", *arguments)

    def _git(self, *arguments: str) -> bytes:
        return run_git(arguments, cwd=self.checkout.root, env={**os.environ, "GIT_TERMINAL_PROMPT": "0"})
