"""A changed tree, such as a working copy, as its difference from a Step. It lives in memory, and is never stored."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, cast

from graph.model.sources import Pack
from graph.store.blobs import Blob
from graph.store.facts import Bundle, Content, Edge, StoredVersion
from graph.store.steps import Step

# A node, a direction and an edge type.
GroupKey = tuple[str, str, str]


@dataclass(frozen=True, eq=False)
class Overlay:
    step: Step
    key: str  # a hash of the Step and of the changed files' contents
    paths: frozenset[str]  # of the files that were added, edited or deleted
    # By path, the facts of those files and of the others that now link differently. `before` has no search terms.
    before: Mapping[str, Bundle]
    after: Mapping[str, Bundle]
    packs: Mapping[str, Pack]  # of `paths`, by blob key
    moves: Sequence[tuple[str, str]]  # the old and the new id of what was renamed

    @cached_property
    def blobs(self) -> dict[str, Blob]:
        return {key: Blob.of(pack) for key, pack in self.packs.items()}

    @cached_property
    def versions(self) -> dict[str, StoredVersion]:
        """Those that are new, or differ from the Step's."""
        return {
            entity_id: cast(StoredVersion, {**content, "id": entity_id, "frm": self.step.number})
            for entity_id, content in self._new.items()
            if content | {"terms": {}} != self._old.get(entity_id, {}) | {"terms": {}}
        }

    @cached_property
    def added_ids(self) -> frozenset[str]:
        return frozenset(self._new.keys() - self._old.keys())

    @cached_property
    def removed_ids(self) -> frozenset[str]:
        return frozenset(self._old.keys() - self._new.keys())

    @cached_property
    def added_edges(self) -> frozenset[Edge]:
        return _edges(self.after) - _edges(self.before)

    @cached_property
    def removed_edges(self) -> frozenset[Edge]:
        return _edges(self.before) - _edges(self.after)

    @cached_property
    def added_groups(self) -> dict[GroupKey, list[Edge]]:
        return _by_group(self.added_edges)

    @cached_property
    def removed_groups(self) -> dict[GroupKey, list[Edge]]:
        return _by_group(self.removed_edges)

    @cached_property
    def most_removed(self) -> int:
        """The most edges that one group loses."""
        return max(map(len, self.removed_groups.values()), default=0)

    def changed_json(self, field: Literal["ports", "surface"]) -> dict[str, str | None]:
        """By path, a field of the files in which it differs from the Step's. None where it is gone."""

        def values(contents: Mapping[str, Content]) -> dict[str, str]:
            return {each["path"]: each[field] for each in contents.values() if field in each}

        old, new = values(self._old), values(self._new)
        return {path: new.get(path) for path, _ in old.items() ^ new.items()}

    @cached_property
    def _old(self) -> dict[str, Content]:
        return _contents(self.before)

    @cached_property
    def _new(self) -> dict[str, Content]:
        return _contents(self.after)


def _contents(bundles: Mapping[str, Bundle]) -> dict[str, Content]:
    return {identity.id: content for each in bundles.values() for identity, content in each.versions.items()}


def _edges(bundles: Mapping[str, Bundle]) -> frozenset[Edge]:
    return frozenset(edge for each in bundles.values() for edge in each.edges)


def _by_group(edges: Iterable[Edge]) -> dict[GroupKey, list[Edge]]:
    groups = defaultdict(list)
    for edge in edges:
        groups[edge.source, "out", edge.type].append(edge)
        groups[edge.target, "in", edge.type].append(edge)
    return dict(groups)
