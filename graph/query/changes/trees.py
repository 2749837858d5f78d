"""How two trees over one Step differ in their symbols and edges."""

from typing import NamedTuple

from graph.query.context import ReadContext
from graph.snapshot.documents import Document
from graph.store.facts import Edge


class TreeChange(NamedTuple):
    paths: list[str]  # of the files whose content differs
    symbols: dict[str, tuple[Document | None, Document | None]]  # before and after: those added, removed or edited
    added_edges: set[Edge]
    removed_edges: set[Edge]


def compare(before: ReadContext, after: ReadContext, repo: str) -> TreeChange:
    assert before.view.steps[repo] == after.view.steps[repo], "only trees over one Step can be compared"
    old, new = before.indexed(repo), after.indexed(repo)
    first, second = before.overlay_of(repo), after.overlay_of(repo)
    added: set[Edge] = set()
    removed: set[Edge] = set()
    if second:
        added, removed = set(second.added_edges), set(second.removed_edges)
    if first:
        added, removed = (
            (added - first.added_edges) | (first.removed_edges - removed),
            (removed - first.removed_edges) | (first.added_edges - added),
        )
    candidates = sorted({path for each in (first, second) if each for path in each.paths})
    paths = [each for each in candidates if _hash(old.files.get(each)) != _hash(new.files.get(each))]
    ids = {each.id for corpus in (old, new) for path in paths for each in corpus.symbols_by_path.get(path, ())}
    pairs = ((each, (old.documents.get(each), new.documents.get(each))) for each in sorted(ids))
    symbols = {each: pair for each, pair in pairs if _hash(pair[0]) != _hash(pair[1])}
    return TreeChange(paths, symbols, added, removed)


def _hash(document: Document | None) -> str | None:
    return document.text_hash if document else None
