"""How a newly indexed commit follows from an earlier Step: what moved, and what a shallow clone hides."""

from collections.abc import Mapping

from graph.ids import code_timeline
from graph.store.blobs import Blob, blob_sha
from graph.store.commits import Move
from graph.store.steps import Step
from graph.store.store import Store
from graph.wire.index import IndexRequest
from ingest.publish.ancestry import ancestry_of
from ingest.publish.code_facts import TreeFile
from ingest.publish.moves import find_moves
from ingest.publish.uploads import Packs
from ingest.publish.workspace import Workspace

_MOST_COMMITS_BETWEEN = 2000


def record_succession(
    store: Store,
    workspace: Workspace,
    request: IndexRequest,
    tree: Mapping[str, TreeFile],
    head: Step,
    *,
    is_head: bool,
) -> None:
    """Keeps what it finds with the commit, so that it holds at every Step that descends from it, and at no other."""
    known = store.commits.known(request.repo)
    ancestry = ancestry_of(request.commit, known)
    moves_on = is_head and head.commit_time <= known[request.commit].time
    unrelated = head.commit not in ancestry.commits
    assumed = head.commit if moves_on and unrelated and request.shallow and ancestry.unknown else None
    indexed = [(commit, number) for commit, number in store.steps.commits(request.repo) if commit in ancestry.commits]
    if indexed and not assumed:
        base, number = max(indexed, key=lambda step: (known[step[0]].time, step[1]))
    elif moves_on and request.commit not in ancestry_of(head.commit, known).commits:
        base, number = head.commit, head.number
    else:
        return
    between = sorted(ancestry.commits - ancestry_of(base, known).commits, key=lambda sha: (known[sha].time, sha))
    before = workspace.blobs_at(code_timeline(request.repo), number)
    moves = _moves_since(store, workspace.packs, request.repo, before, tree, between[-_MOST_COMMITS_BETWEEN:])
    if moves or assumed:
        store.commits.annotate(request.repo, request.commit, moves=moves, assumed_parent=assumed)


def _moves_since(
    store: Store, packs: Packs, repo: str, before: Mapping[str, str], tree: Mapping[str, TreeFile], between: list[str]
) -> list[Move]:
    after = {path: file.blob for path, file in tree.items() if file.blob}
    same = {path for path in before.keys() & after.keys() if _same_content(before[path], after[path])}
    keys = (key for side in (before, after) for path, key in side.items() if path not in same)
    blobs = {key: Blob.of(pack) for key, pack in packs.get(keys)}

    def differing(side: Mapping[str, str]) -> dict[str, Blob]:
        return {path: blobs[key] for path, key in side.items() if path not in same}

    records = store.commits.records(repo, between) if before.keys() - after.keys() else []
    renames = [(change.renamed_from, change.path) for each in records for change in each.changes if change.renamed_from]
    return find_moves(differing(before), differing(after), renames)


def _same_content(key: str, other: str) -> bool:
    return key == other or blob_sha(key) == blob_sha(other)
