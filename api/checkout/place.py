"""What the CLI asks git about the folder that it runs in."""

import os
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote

from graph.errors import BadInput
from graph.text.hashing import digest
from ingest.git.process import offline_environment, run_git

_URL = re.compile(r"[a-z][a-z0-9+.-]*://(?:[^/]*@)?(?P<host>\[[^]]+\]|[^:/]+)(?::\d*)?/(?P<path>.+)", re.IGNORECASE)
_SCP_LIKE = re.compile(r"(?:[^@/]*@)?(?P<host>[^:/]+):(?!//)(?P<path>.+)")
USUAL_BRANCHES = ("main", "master", "trunk", "develop")
_MOST_REMOTES = 8
_MOST_CLONES_IN_A_ROW = 5
_NEWEST_COMMITS = 20
# A read looks no further back, since walking a long history would take longer than the answer.
_READ_DEPTH = 1000


@dataclass(frozen=True)
class Remote:
    """`address` is `host/path` for any spelling of a URL, and the absolute path of a folder on this machine."""

    name: str
    address: str

    @classmethod
    def at(cls, name: str, url: str, base: Path) -> "Remote":
        if found := _URL.fullmatch(url) or _SCP_LIKE.fullmatch(url):
            return cls(name, f"{found['host']}/{found['path'].strip('/').removesuffix('.git')}".lower())
        path = unquote(url.removeprefix("file://")) if url.startswith("file://") else url
        return cls(name, os.path.realpath(base / path))

    @property
    def folder(self) -> Path | None:
        return Path(self.address) if self.address.startswith("/") else None

    @property
    def mark(self) -> str:
        return _hash(self.address.removesuffix("/.git"))

    @property
    def project(self) -> str:
        return self.address.removesuffix("/.git").rpartition("/")[2].removesuffix(".git").lower()

    @property
    def slug(self) -> str | None:
        """`owner/name`, which stays the same under an ssh alias, or another host name of the same server."""
        parts = [each for each in self.address.split("/")[1:] if each != "_git"]
        return None if self.folder or len(parts) < 2 else "/".join(parts[-2:])


@dataclass(frozen=True)
class Repository:
    """A git repository on this machine, as seen from one of its work trees."""

    git_dir: Path
    common_dir: Path
    is_bare: bool
    remotes: Sequence[Remote]  # the team's first

    @classmethod
    def around(cls, folder: Path) -> "Repository | None":
        found = git(folder, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir")
        if not found or len(lines := found.split("\n")) != 2:
            return None
        git_dir, common_dir = map(Path, lines)
        listing = git(folder, "config", "--null", "--get-regexp", r"^(remote\..*\.url|url\..*\.insteadof|core\.bare)$")
        settings = [each.partition("\n")[::2] for each in (listing or "").split("\0") if each]
        base = common_dir.parent if common_dir.name == ".git" else common_dir
        # A bare repository with linked worktrees is somebody's clone.
        is_bare = ("core.bare", "true") in settings and git_dir == common_dir
        return cls(git_dir, common_dir, is_bare, _remotes(settings, base))

    @property
    def as_remote(self) -> Remote:
        return Remote("", str(self.common_dir))

    def git(self, *arguments: str) -> str | None:
        return git(self.git_dir, f"--git-dir={self.git_dir}", *arguments)

    def source(self) -> "Repository":
        """Follows local remotes from clone to clone, to the first repository. It stops at a bare one."""
        source, seen = self, {self.common_dir}
        while not source.is_bare and source.remotes and len(seen) <= _MOST_CLONES_IN_A_ROW:
            folder = source.remotes[0].folder
            cloned = Repository.around(folder) if folder else None
            # Git searches upwards from a folder that is no repository any more.
            if not cloned or cloned.common_dir in seen or not (cloned.git_dir == folder or _has_git(folder)):
                break
            seen.add((source := cloned).common_dir)
        return source

    def origins(self) -> Sequence[Remote]:
        """The remotes of a `source()` that may be the team's. Empty if the history exists nowhere else."""
        if self.is_bare and (not self.remotes or self.remotes[0].folder):
            return [self.as_remote]
        return self.remotes


def checkout_marks(folder: Path, *, indexing: str | None = None) -> list[str]:
    """What the service knows a checkout by, each as `kind:hash`. `graph.store.checkouts` describes the kinds.

    `indexing` is a commit that is to be indexed, whose whole history is looked at.
    """
    if not (here := Repository.around(folder)):
        return []
    source = here.source()
    marks = [f"place:{_hash(f'{platform.node()}:{here.git_dir}')}"]
    marks += [f"common:{_hash(f'{platform.node()}:{here.common_dir}')}"]
    marks += [f"name:{digest(here.as_remote.project)}"]
    if origins := source.origins():
        team = origins[0]
        marks += [f"origin:{team.mark}", f"project:{_hash(team.project)}"]
        marks += [f"slug:{_hash(team.slug)}"] if team.slug else []
        related = (each for each in source.remotes if each.name == "upstream" or each.project == team.project)
        marks += [f"remote:{each.mark}" for each in related if each != team][:_MOST_REMOTES]
    else:
        marks += [f"hub:{source.as_remote.mark}"]
    depth = [] if indexing else [f"--max-count={_READ_DEPTH}"]
    line = (here.git("rev-list", "--first-parent", *depth, indexing or "HEAD", "--") or "").split()
    marks += [f"line:{sha}" for sha in line[:_NEWEST_COMMITS]]
    past = _thinned(line[_NEWEST_COMMITS:])
    # A host's address is evidence enough, and this saves each read two calls of git.
    if indexing or not origins or origins[0].folder:
        usual = ["refs/remotes/origin/HEAD", *(f"refs/heads/{each}" for each in USUAL_BRANCHES)]
        tips = source.git("for-each-ref", "--format=%(objectname)", *usual) or ""
        marks += [f"tip:{sha}" for sha in dict.fromkeys(tips.split()[:_MOST_REMOTES])]
        past += _thinned((source.git("rev-list", "--walk-reflogs", *depth, "HEAD", "--") or "").split())
    return marks + [f"past:{sha}" for sha in dict.fromkeys(past)]


def place_in_checkout(path: Path) -> tuple[Path, str] | None:
    """The root of the work tree, and the path relative to it. The path need not exist yet."""
    whole = path.resolve()
    root = git(next(each for each in (whole, *whole.parents) if each.is_dir()), "rev-parse", "--show-toplevel")
    return (Path(root), "/".join(whole.parts[len(Path(root).parts) :])) if root else None


def local_commit(rev: str, folder: Path = Path()) -> str | None:
    """The commit that a branch, `HEAD~2` or a new tag names here."""
    return git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{rev}^{{commit}}")


def is_rebasing(folder: Path) -> bool:
    """Also true while `git am` applies patches."""
    states = (git(folder, "rev-parse", "--git-path", each) for each in ("rebase-merge", "rebase-apply"))
    return any((folder / each).exists() for each in states if each)


def git(folder: Path, *arguments: str) -> str | None:
    """Git's output, or None if it fails. A read must also work outside a checkout, and without git."""
    try:
        return os.fsdecode(run_git(arguments, cwd=folder, env=offline_environment())).strip()
    except BadInput:
        return None


def _remotes(settings: Sequence[tuple[str, str]], base: Path) -> list[Remote]:
    """The remotes, with the team's first: `origin`, or `upstream` in a fork.

    An `upstream` with another project name is taken for a template, not for the team's repository.
    """
    aliases = {value: key[len("url.") : -len(".insteadof")] for key, value in settings if key.startswith("url.")}
    remotes: dict[str, Remote] = {}
    for key, url in settings:
        if key.startswith("remote.") and url:
            alias = max(filter(url.startswith, aliases), key=len, default="")
            name = key[len("remote.") : -len(".url")]
            remotes.setdefault(name, Remote.at(name, aliases.get(alias, "") + url.removeprefix(alias), base))
    is_fork = {"origin", "upstream"} <= remotes.keys() and remotes["origin"].project == remotes["upstream"].project
    return sorted(remotes.values(), key=lambda each: each.name != ("upstream" if is_fork else "origin"))


def _has_git(folder: Path | None) -> bool:
    return folder is not None and (folder / ".git").exists()


def _thinned(commits: Sequence[str]) -> list[str]:
    """A sample of the commits at doubling distances, and the oldest one."""
    return [*(commits[2**power - 1] for power in range(len(commits).bit_length())), *commits[-1:]]


def _hash(text: str) -> str:
    return sha256(os.fsencode(text)).hexdigest()[:32]
