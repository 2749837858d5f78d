"""The references within a repo's code that one read may see, from the snapshot.

They serve ranking, which looks at thousands of edges and shows none. What an answer shows is walked in Neo4j.
"""

from collections.abc import Sequence

from graph.model.ids import repo_of
from graph.query.context import ReadContext
from graph.snapshot.references import End, References
from graph.store.edges import Direction, Group


class VisibleReferences:
    def __init__(self, context: ReadContext) -> None:
        self._context, self._sight = context, context.sight
        self._hidden = set(context.hidden)
        self._hidden_edges = set(map(tuple, context.hidden_edges))
        self._by_repo: dict[str, References] = {}

    def ends(self, node: str, direction: Direction, edge_type: str) -> Sequence[End]:
        """Certain ones first, and then by id. `node` is of a repo in view."""
        if (repo := repo_of(node)) not in self._by_repo:
            self._by_repo[repo] = self._context.sources.corpora.references(self._context.view.steps[repo])
        ends = self._by_repo[repo].ends(node, direction, edge_type)
        if ends and (self._hidden or self._hidden_edges):
            ends = [each for each in ends if self._is_seen(edge_type, node, each[1], direction)]
        if self._sight.changes(node, direction, edge_type):
            stored = Group(node, edge_type, len(ends), [each[::-1] for each in ends])
            ends = [each[::-1] for each in self._sight.overlaid(stored, direction, ("certain", "possible")).edges]
        return ends

    def _is_seen(self, edge_type: str, node: str, other: str, direction: Direction) -> bool:
        edge = (edge_type, node, other) if direction == "out" else (edge_type, other, node)
        return other not in self._hidden and edge not in self._hidden_edges
