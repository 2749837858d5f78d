"""How a newly indexed commit follows from stored ones: its ancestors, and what moved since an earlier Step."""

from collections.abc import Mapping
from dataclasses import dataclass

from graph.model.ids import code_timeline
from graph.model.index import IndexRequest
from graph.store.blobs import Blob, blob_sha
from graph.store.commits import KnownCommit, Move
from graph.store.steps import Step
from graph.store.store import Store
from ingest.index.code_facts import TreeFile
from ingest.index.moves import find_moves
from ingest.index.uploads import Packs
from ingest.index.workspace import Workspace

_MOST_COMMITS_BETWEEN = 2000


@dataclass(frozen=True)
class Ancestry:
    commits: set[str]  # the commit itself too
    unknown: set[str]  # parents that no clone has sent
    assumed: int  # links across such a gap

    def gaps(self, known: Mapping[str, KnownCommit]) -> list[str]:
        gaps = []
        if self.unknown:
            gaps.append(
                f"history is incomplete ({len(self.commits):,} commits so far); "
                "`lorebase index --wait` in a full clone completes it"
            )
        if self.assumed:
            gaps.append("a shallow clone left a gap in the history, and the head before it is taken as an ancestor")
        # The oldest commit of a shallow clone is partial too, and is reported as the gap that it is.
        lacking = (each for sha, each in known.items() if each.partial and sha in self.commits)
        if partial := sum(self.unknown.isdisjoint(each.parents) for each in lacking):
            gaps.append(f"the clone lacked the contents of {partial:,} commits, so some past fixes are unseen")
        return gaps


class Ancestries(dict[str, Ancestry]):
    """The ancestry of any of a repo's stored commits. Each is worked out when it is first asked for."""

    def __init__(self, known: Mapping[str, KnownCommit]) -> None:
        self.known = known

    def __missing__(self, commit: str) -> Ancestry:
        parents = self.known[commit].parents if commit in self.known else []
        # Nearly always the head's is here already, and the new commit is its child.
        if len(parents) == 1 and (parent := self.get(parents[0])) and not (parent.unknown or parent.assumed):
            self[commit] = Ancestry(parent.commits | {commit}, set(), 0)
        else:
            self[commit] = _ancestry_of(commit, self.known)
        return self[commit]


def _ancestry_of(commit: str, known: Mapping[str, KnownCommit]) -> Ancestry:
    commits: set[str] = set()
    unknown: set[str] = set()
    assumed = 0
    pending = [commit]
    while pending:
        reached = _walk(pending, known, commits, unknown)
        # A complete history needs no assumption, and overrules one that was wrong.
        guesses = {known[sha].assumed_parent for sha in reached} if unknown else set()
        pending = sorted(guess for guess in guesses if guess and guess not in commits)
        assumed += len(pending)
    return Ancestry(commits, unknown, assumed)


def _walk(pending: list[str], known: Mapping[str, KnownCommit], commits: set[str], unknown: set[str]) -> list[str]:
    reached = []
    while pending:
        sha = pending.pop()
        if sha not in known:
            unknown.add(sha)
        elif sha not in commits:
            commits.add(sha)
            reached.append(sha)
            pending.extend(known[sha].parents)
    return reached


def record_succession(
    store: Store,
    workspace: Workspace,
    request: IndexRequest,
    tree: Mapping[str, TreeFile],
    head: Step,
    ancestries: Ancestries,
    *,
    is_head: bool,
) -> bool:
    """Stores with a new commit what moved since the nearest indexed ancestor, and any parent assumed across a gap.

    Being stored with the commit, that holds at every Step that descends from it, and at no other. Returns whether
    there was anything to store.
    """
    known, ancestry = ancestries.known, ancestries[request.commit]
    moves_on = is_head and head.commit_time <= known[request.commit].time
    unrelated = head.commit not in ancestry.commits
    assumed = head.commit if moves_on and unrelated and request.shallow and ancestry.unknown else None
    indexed = [(commit, number) for commit, number in store.steps.commits(request.repo) if commit in ancestry.commits]
    if indexed and not assumed:
        base, number = max(indexed, key=lambda step: (known[step[0]].time, step[1]))
    elif moves_on and request.commit not in ancestries[head.commit].commits:
        base, number = head.commit, head.number
    else:
        return False
    between = sorted(ancestry.commits - ancestries[base].commits, key=lambda sha: (known[sha].time, sha))
    before = workspace.blobs_at(code_timeline(request.repo), number)
    moves = _moves_since(store, workspace.packs, request.repo, before, tree, between[-_MOST_COMMITS_BETWEEN:])
    if moves or assumed:
        store.commits.annotate(request.repo, request.commit, moves=moves, assumed_parent=assumed)
    return bool(moves or assumed)


def _moves_since(
    store: Store, packs: Packs, repo: str, before: Mapping[str, str], tree: Mapping[str, TreeFile], between: list[str]
) -> list[Move]:
    after = {path: file.blob for path, file in tree.items() if file.blob}
    rekeyed = {path for path, _ in before.items() ^ after.items()}
    changed = sorted(path for path in rekeyed if not _same_content(before.get(path), after.get(path)))
    keys = (side[path] for side in (before, after) for path in changed if path in side)
    blobs = {key: Blob.of(pack) for key, pack in packs.get(keys)}

    def differing(side: Mapping[str, str]) -> dict[str, Blob]:
        return {path: blobs[side[path]] for path in changed if path in side}

    records = store.commits.records(repo, between) if before.keys() - after.keys() else []
    renames = [(change.renamed_from, change.path) for each in records for change in each.changes if change.renamed_from]
    return find_moves(differing(before), differing(after), renames)


def _same_content(key: str | None, other: str | None) -> bool:
    return bool(key and other and blob_sha(key) == blob_sha(other))
