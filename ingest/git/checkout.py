"""A git repository on this machine: its commits, trees and tags. The working tree is never read."""

import os
from dataclasses import dataclass
from pathlib import Path

from graph.errors import BadInput
from graph.model.sources import TreeEntry
from ingest.git.commits import parse_commit
from ingest.git.objects import SHA, ObjectStore
from ingest.git.paths import path_skip, path_text
from ingest.git.process import GitFailed, offline_environment, run_git

_SKIPPED_MODES = {b"120000": "symlink", b"160000": "submodule"}


@dataclass(frozen=True)
class Checkout:
    root: Path
    _git_dir: Path
    _common_dir: Path
    _object_format: str

    @classmethod
    def open(cls, path: Path) -> "Checkout":
        """`path` is a work tree, a folder in one, a linked worktree or a bare repository."""
        if not path.is_dir():
            problem = "is a file, not a folder" if path.exists() else "does not exist"
            raise BadInput(f"{path} {problem}. Give the folder of a git repository.")
        try:
            in_work_tree, object_format = _rev_parse(path, "--is-inside-work-tree", "--show-object-format").split()
        except GitFailed as failure:
            raise _refusal(path, failure) from failure
        git_dir = Path(_rev_parse(path, "--absolute-git-dir"))
        common_dir = Path(_rev_parse(path, "--path-format=absolute", "--git-common-dir"))
        if in_work_tree == "true":
            root = Path(_rev_parse(path, "--show-toplevel"))
        else:
            root = git_dir.parent if git_dir.name == ".git" else git_dir
        return cls(root, git_dir, common_dir, object_format)

    @property
    def name(self) -> str:
        name = path_text(os.fsencode(self.root.name))
        return name.removesuffix(".git") if self.root == self._git_dir else name

    @property
    def is_shallow(self) -> bool:
        return bool(self.shallow_boundary())

    def objects(self) -> ObjectStore:
        return ObjectStore(self._common_dir / "objects", self._object_format)

    def commit(self, rev: str | None) -> str:
        """The full hash of the commit that `rev` names; of HEAD by default."""
        with self.objects() as objects:
            named = self._object_named("HEAD" if rev is None else rev)
            if named and (sha := objects.peel(named)):
                return sha
        if rev in (None, "HEAD"):
            raise BadInput(
                f"{self.root} has no commit yet on its current branch. Lorebase reads commits, not the working tree: "
                "commit the files first, or name another branch with --rev."
            )
        remedy = "This clone is shallow: run `git fetch --unshallow`" if self.is_shallow else "Run `git fetch`"
        raise BadInput(f"{rev!r} names no commit in {self.root}. {remedy}, or check the spelling.")

    def tree(self, commit: str) -> list[TreeEntry]:
        with self.objects() as objects:
            try:
                listing = objects.run("ls-tree", "-r", "-z", "--end-of-options", commit)
            except GitFailed as failure:
                raise BadInput(
                    f"{self.root} lacks the file listing of commit {commit[:12]} ({failure.stderr}). "
                    "If it is a partial clone, check that commit out once, so that git fetches it."
                ) from failure
        lines = (line.partition(b"\t") for line in listing.split(b"\0") if line)
        return [_tree_entry(path, *fields.split()[::2]) for fields, _, path in lines]

    def content(self, commit: str, path: str) -> bytes | None:
        """None if the commit has no such file. Raises BadInput if it has, but the clone lacks the content."""
        with self.objects() as objects:
            fields = objects.run("ls-tree", "--end-of-options", commit, path).split()
            if not fields or fields[1] != b"blob":
                return None
            if (content := objects.read(fields[2].decode())) is None:
                raise BadInput(f"{self.root} lacks the content of {path}; check {commit[:12]} out once to fetch it")
        return content

    def tree_sha(self, commit: str) -> str | None:
        """None if the clone lacks that tree."""
        with self.objects() as objects:
            info = objects.info(commit + "^{tree}")
        return info and info.sha

    def tree_changes(self, base: str, commit: str) -> tuple[list[TreeEntry], list[str]] | None:
        """The files that differ from those of another tree, and the paths that are gone. None if the clone lacks it."""
        with self.objects() as objects:
            try:
                fields = objects.run("diff-tree", "-r", "-z", "--end-of-options", base, commit, "--").split(b"\0")
            except GitFailed:
                return None
        entries, removed = [], []
        for change, path in zip(fields[::2], fields[1::2], strict=False):
            _, mode, _, sha, status = change.split()
            if status == b"D":
                removed.append(path_text(path))
            else:
                entries.append(_tree_entry(path, mode, sha))
        return entries, removed

    def tags(self) -> dict[str, str]:
        """Each tag's commit. Tags of trees, of blobs and of commits that this clone lacks are left out."""
        listing = self._git("for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/tags")
        tags = [line.split(b" ", 1) for line in listing.splitlines()]
        if not tags:
            return {}
        with self.objects() as objects:
            commits = objects.infos([target.decode() + "^{commit}" for target, _ in tags])
        return {path_text(name): commit.sha for (_, name), commit in zip(tags, commits, strict=True) if commit}

    def ancestry(self, commit: str) -> dict[str, tuple[str, ...]]:
        """The commit and the ancestors that this clone has, children first. Every parent listed is also a key."""
        with self.objects() as objects:
            objects.cut_history_at(self.shallow_boundary())
            try:
                return _walk(objects, commit)
            except GitFailed:
                if not SHA.fullmatch(commit) or objects.peel(commit) is None:
                    raise
                objects.cut_history_at(_boundary_of_missing_parents(objects, commit))
                return _walk(objects, commit)

    def _object_named(self, rev: str) -> str | None:
        if rev.startswith("-") or "\0" in rev:
            return None
        try:
            named = self._git("rev-parse", "--verify", "--quiet", "--end-of-options", rev).decode().strip()
        except GitFailed:
            return None
        return named if SHA.fullmatch(named) else None

    def shallow_boundary(self) -> list[str]:
        file = self._common_dir / "shallow"
        return file.read_text().split() if file.exists() else []

    def _git(self, *args: str) -> bytes:
        return run_git(args, cwd=self.root, env=offline_environment())


def _rev_parse(path: Path, *options: str) -> str:
    return os.fsdecode(run_git(["rev-parse", *options], cwd=path, env=offline_environment()).removesuffix(b"\n"))


def _refusal(path: Path, failure: GitFailed) -> BadInput:
    if "not a git repository (or any" in failure.stderr:
        return BadInput(f"{path} is not in a git repository. Run `git init` there and commit the files, or clone one.")
    # Git's own words hold the remedy, such as the safe.directory command for a folder that another user owns.
    return BadInput(f"git refuses to read {path}: {failure.stderr.removeprefix('fatal: ')}")


def _tree_entry(path: bytes, mode: bytes, sha: bytes) -> TreeEntry:
    return TreeEntry(path=path_text(path), sha=sha.decode(), skip=_SKIPPED_MODES.get(mode) or path_skip(path))


def _walk(objects: ObjectStore, commit: str) -> dict[str, tuple[str, ...]]:
    listing = objects.run("rev-list", "--date-order", "--parents", "--end-of-options", commit, "--")
    rows = (line.split() for line in listing.decode().splitlines())
    return {sha: tuple(dict.fromkeys(parents)) for sha, *parents in rows}


def _boundary_of_missing_parents(objects: ObjectStore, commit: str) -> list[str]:
    """The commits whose parents are missing, in a copy that is not marked as shallow."""
    boundary, seen, pending = [], {commit}, [commit]
    while pending:
        sha = pending.pop()
        parents = parse_commit(objects.read(sha) or b"").parents
        if all(objects.info(parent) for parent in parents):
            pending.extend(parent for parent in parents if parent not in seen)
            seen.update(parents)
        else:
            boundary.append(sha)
    return boundary
