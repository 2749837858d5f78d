"""Short ways to read a test repository, and to make clones that lack something."""

from pathlib import Path

from graph.model.sources import CommitRecord, Pack
from ingest.git.blobs import MissingBlob, read_blobs
from ingest.git.checkout import Checkout
from ingest.git.history import read_commits
from tests.repos import GitRepo


def files_of(path: Path, rev: str | None = None) -> dict[str, Pack | MissingBlob]:
    checkout = Checkout.open(path)
    entries = checkout.tree(checkout.commit(rev))
    by_sha = {
        each.sha: each if isinstance(each, MissingBlob) else Pack.decode(each.pack)
        for each in read_blobs(checkout, entries)
    }
    return {entry.path: by_sha[entry.sha] for entry in entries if not entry.skip}


def commit_of(path: Path, sha: str) -> CommitRecord:
    (record,) = read_commits(Checkout.open(path), [sha])
    return record


def clone(repo: GitRepo, *options: str) -> Path:
    target = repo.path.with_name("clone")
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "--quiet", *options, repo.path.as_uri(), str(target))
    return target


def lose_object(repo: GitRepo, name: str) -> str:
    sha = repo.git("rev-parse", name)
    (repo.path / ".git/objects" / sha[:2] / sha[2:]).unlink()
    return sha


def object_files(clone: Path) -> list[Path]:
    return sorted((clone / ".git/objects").rglob("*"))
