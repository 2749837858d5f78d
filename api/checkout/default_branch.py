"""A repo's default branch as one checkout knows it: its name, its tip, and how old that knowledge is."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from api.checkout.place import USUAL_BRANCHES, Repository
from graph.errors import BadInput
from graph.model.index import BranchRule, Identity, Sighting

_REFLOG_ENTRIES = 1000


@dataclass(frozen=True)
class DefaultBranch:
    repository: Repository  # has the tip
    name: str
    rule: BranchRule
    tip: str
    # The branch was at `tip` at some moment between these two.
    seen: float
    seen_at_latest: float
    # The tip as this checkout last fetched it, where `repository` is another one.
    fetched: str | None = None
    sets_origin: bool = False

    def has(self, commit: str) -> bool:
        return commit == self.tip or self.repository.git("merge-base", "--is-ancestor", commit, self.tip) is not None

    def newest_in(self, here: Repository) -> str | None:
        """Its newest commit that can be indexed from here."""
        return next((each for each in (self.tip, self.fetched) if each and _holds(here, each) and self.has(each)), None)

    def sighting(self, here: Repository, head: str | None) -> Sighting:
        lacks = head if head and not self.has(head) else None
        return Sighting(
            branch=self.name,
            rule=self.rule,
            tip=self.tip,
            seen=self.seen,
            seen_at_latest=self.seen_at_latest,
            sets_origin=self.sets_origin,
            lacks=lacks,
            knows_head=bool(lacks and _holds(here, lacks)),
        )


def default_branch(here: Repository, repo: Identity, *, offset: float, named: str | None) -> DefaultBranch | None:
    """None if this checkout cannot tell, or if it is a fork's. It reads only this machine's disk.

    `offset` is what to add to this machine's time to get the service's.
    """
    source = here.source()
    origins = source.origins() or [source.as_remote]
    remote = origins[0] if named else next((each for each in origins if each.mark in repo.origins), None)
    if remote is None:
        return None
    # A bare mirror fetches into its own branches, and so has none under the remote's name.
    prefix = f"refs/remotes/{remote.name}/"
    tips = _tips(source, prefix) if remote.name else {}
    if not tips and not (tips := _tips(source, prefix := "refs/heads/")):
        source, tips = here, _tips(here, prefix)  # Nothing was pushed yet.
    is_own = prefix == "refs/heads/"
    is_origin = not remote.name and (source.is_bare or repo.is_hub)
    pointer = ("HEAD" if source.is_bare else None) if is_own else f"{prefix}HEAD"
    declared = pointer and _target(source, pointer, prefix)
    if named and named not in tips:
        raise BadInput(f"there is no branch {named!r} in {prefix} of {source.common_dir}; push or fetch it first")
    choices: list[tuple[str | None, BranchRule]] = [(named, "named"), *_choices(source, repo, declared, is_origin)]
    if repo.rule == "guessed" and (not repo.head or (is_own and (repo.is_hub or not repo.branch))):
        if len(tips) == 1:
            choices.append((next(iter(tips)), "guessed"))
        elif is_own and not repo.branch:
            choices.append((_target(source, "HEAD", prefix), "guessed"))
    if not (choice := next(((name, rule) for name, rule in choices if name and name in tips), None)):
        return None
    name, rule = choice
    now = time.time() + offset
    branch = DefaultBranch(source, name, rule, tips[name], now, now, sets_origin=bool(named))
    if source != here and here.remotes:
        branch = replace(branch, fetched=_tips(here, f"refs/remotes/{here.remotes[0].name}/").get(name))
    if is_origin or (named and (named != repo.branch or remote.mark not in repo.origins)):
        return branch
    seen, latest = _last_seen(branch, prefix, repo.head)
    return replace(branch, seen=seen + offset, seen_at_latest=latest + offset)


def _choices(
    source: Repository, repo: Identity, declared: str | None, is_origin: bool
) -> Sequence[tuple[str | None, BranchRule]]:
    """The names that the default branch may have, the best first."""
    if repo.rule == "named":
        return [(repo.branch, "named")]
    if repo.rule == "declared":
        # A clone's origin/HEAD stays as it was on the day of cloning.
        names = [declared, repo.branch] if is_origin else [repo.branch, declared]
        return [(each, "declared") for each in names]
    guesses = [repo.branch if repo.branch in USUAL_BRANCHES else None, *USUAL_BRANCHES]
    guesses += [repo.branch, source.git("config", "init.defaultBranch")]
    return [(declared, "declared"), *((each, "guessed") for each in guesses)]


def _last_seen(branch: DefaultBranch, prefix: str, head: str | None) -> tuple[float, float]:
    """When git last wrote or confirmed the branch, at the earliest and at the latest.

    A reflog entry has whole seconds. Its file's time is exact, but a copy or `git gc` makes that too late.
    """
    repository, ref = branch.repository, prefix + branch.name
    folder, is_tracking = repository.common_dir, prefix != "refs/heads/"
    if entries := _reflog(repository, ref):
        logged, written = entries[0][1], _modified(folder / "logs" / ref)
    elif is_tracking and (cloning := _reflog(repository, f"{prefix}HEAD") or _reflog(repository, "HEAD")):
        # A clone begins no reflog for the branches that it fetches.
        logged, written = cloning[-1][1], _modified(folder / "logs" / prefix / "HEAD")
    else:
        logged = written = _modified(folder / ref) or _modified(folder / "HEAD")
    latest = max(written or logged + 1, _confirmed(repository, branch))
    if head and not branch.has(head) and head in (sha for sha, _ in entries):
        return latest, latest  # It saw the head go.
    if not is_tracking and not repository.is_bare:
        return 0, latest  # No origin vouches for the branch of a mere copy.
    return latest if written < logged + 2 else logged, latest


def _confirmed(repository: Repository, branch: DefaultBranch) -> float:
    """When a fetch last found the branch at this tip, even if that fetch changed nothing."""
    try:
        lines = (file := repository.git_dir / "FETCH_HEAD").read_text(errors="replace").splitlines()
    except OSError:
        return 0
    is_listed = any(each.startswith(branch.tip) and f"\tbranch '{branch.name}' of " in each for each in lines)
    return _modified(file) if is_listed else 0


def _reflog(repository: Repository, ref: str) -> list[tuple[str, float]]:
    """Commits and times, the newest first."""
    options = ("--walk-reflogs", f"--max-count={_REFLOG_ENTRIES}", "--no-show-signature", "--date=unix")
    if repository.git("reflog", "exists", ref) is None:
        return []
    lines = (repository.git("log", *options, "--format=%H %gd", ref, "--") or "").splitlines()
    return [(each.partition(" ")[0], float(each.rpartition("{")[2].rstrip("}"))) for each in lines]


def _tips(repository: Repository, prefix: str) -> dict[str, str]:
    lines = (repository.git("for-each-ref", "--format=%(objectname) %(refname)", prefix) or "").splitlines()
    tips = {ref.removeprefix(prefix): sha for sha, _, ref in (each.partition(" ") for each in lines)}
    return {name: sha for name, sha in tips.items() if name != "HEAD"}


def _target(repository: Repository, pointer: str, prefix: str) -> str:
    return (repository.git("symbolic-ref", "--quiet", pointer) or "").removeprefix(prefix)


def _holds(repository: Repository, commit: str) -> bool:
    return repository.git("cat-file", "-e", commit) is not None


def _modified(file: Path) -> float:
    return file.stat().st_mtime if file.is_file() else 0
