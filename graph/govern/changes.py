"""The uncommitted changes of a write, laid over the stored knowledge. Nothing is saved until the write is complete."""

from collections import defaultdict
from copy import copy
from dataclasses import replace
from typing import Any, TypeVar

from graph.govern.record_facts import all_refs, lookup_keys
from graph.model.access import Caller, personal_scope
from graph.model.ids import is_code_id, repo_of
from graph.model.origins import Chat
from graph.model.records import Claim, EdgeRef, Record, Statement, Tombstone
from graph.query.context import ReadContext
from graph.query.knowledge import Knowledge
from graph.store.views import View

R = TypeVar("R", bound=Record)


class Overlay(Knowledge):
    """Stored knowledge, with some records replaced or added in memory."""

    def __init__(self, base: Knowledge) -> None:
        super().__init__(base.corpora, base.moment, base.may_read)
        self.base = base
        self.records: dict[str, Record] = {}
        self.keys: dict[str, list[str]] = {}
        self._by_key: defaultdict[str, set[str]] = defaultdict(set)

    def lay(self, record: Record, keys: list[str]) -> None:
        for key in self.keys.get(record.id, ()):
            self._by_key[key].discard(record.id)
        self.records[record.id], self.keys[record.id] = record, keys
        for key in keys:
            self._by_key[key].add(record.id)

    def get(self, record_id: str) -> Record | None:
        return self.records.get(record_id) or self.base.get(record_id)

    def ids_under(self, key: str) -> list[str]:
        unchanged = (each for each in self.base.ids_under(key) if each not in self.records)
        return sorted({*unchanged, *self._by_key.get(key, ())})


class Changes(Overlay):
    """The working copy that a write reads and edits.

    It covers every scope, since a write can affect records that its caller may not see. `everything` reads all scopes,
    `visible` only the caller's, and `code` reads all scopes with these changes applied.
    """

    def __init__(self, everything: ReadContext, visible: ReadContext) -> None:
        super().__init__(everything.knowledge)
        # The same records, for `code`. Given this object, it would make a cycle that keeps whole snapshots in memory.
        self._overlay: Overlay = copy(self)
        self.everything = everything
        self.visible = visible
        self.store = everything.store
        self.revision = everything.view.revision
        self.caller: Caller = visible.view.caller
        self.direct: dict[str, None] = {}  # the ids that the caller asked to change, in order
        self.notes: list[str] = []
        self.known_edges: dict[str, EdgeRef] = {}
        self.code = everything.given(self._overlay)

    def again(self) -> "Changes":
        """A fresh working copy of the same revision, without these changes."""
        return Changes(self.everything, self.visible)

    def in_tree(self, tree: View) -> "Changes":
        """Like `again`, with the code that a read of that view sees."""

        def seeing(context: ReadContext) -> ReadContext:
            steps = context.view.steps | {repo: tree.steps[repo] for repo in tree.heads}
            return ReadContext(context.sources, replace(context.view, steps=steps, overlay=tree.overlay))

        return Changes(seeing(self.everything), seeing(self.visible))

    def nested(self) -> "Changes":
        """A working copy on top of this one, for a step that may fail halfway. `absorb` keeps its result."""
        return Changes(self.code, self.visible)

    def absorb(self, nested: "Changes") -> None:
        for record in nested.records.values():
            self.lay(record, nested.keys[record.id])
        if any(isinstance(each, Tombstone) for each in nested.records.values()):
            self.code = self.everything.given(self._overlay)
        self.direct |= nested.direct
        self.notes += nested.notes

    def put(self, record: R, *, direct: bool = False) -> R:
        """Adds or replaces a record, and recomputes its scopes. `direct` means that the caller asked for it."""
        before = self.get(record.id)
        refs = all_refs(record)
        scopes = sorted(self._own_scopes(record).union(*map(self.scopes_of, refs)))
        record = record if scopes == record.scopes else record.model_copy(update={"scopes": scopes})
        self.lay(record, lookup_keys(record, refs))
        if direct:
            self.direct[record.id] = None
        if isinstance(record, Tombstone):
            self.code = self.everything.given(self._overlay)
        if before and (added := sorted(set(scopes) - set(before.scopes))):
            self._widen_referrers(record, added)
        return record

    def update(self, record: R, *, direct: bool = False, **fields: Any) -> R:
        return self.put(record.model_copy(update=fields), direct=direct)

    def scopes_of(self, ref: str) -> list[str]:
        if is_code_id(ref):
            return [repo_of(ref)]
        record = self.get(ref)
        if isinstance(record, Chat):
            # A statement shares its quote, and nothing else of the chat, with the readers of the repo.
            return [record.scope]
        return record.scopes if record else []

    def seen(self, record_id: str) -> Record | None:
        """The record, if the caller may read it."""
        record = self.get(record_id)
        return record if record and self._may_read(record) else None

    def as_seen(self) -> Overlay:
        """These changes, limited to the records that the caller may read."""
        overlay = Overlay(self.visible.knowledge)
        for record in self.records.values():
            if self._may_read(record):
                overlay.lay(record, self.keys[record.id])
        return overlay

    def altered(self) -> list[tuple[Record | None, Record]]:
        """Each record that really differs, as (before, after). `before` is None for a new one."""
        pairs = ((self.base.get(record.id), record) for record in self.records.values())
        return [
            (before, after) for before, after in pairs if before is None or before.model_dump() != after.model_dump()
        ]

    def direct_scopes(self) -> list[str]:
        return sorted({scope for each in self.direct for scope in self.records[each].scopes})

    def _may_read(self, record: Record) -> bool:
        return self.caller.sees(record.scopes) and self.visible.knowledge.may_read(record)

    def _own_scopes(self, record: Record) -> set[str]:
        if not isinstance(record, Statement):
            return set(record.scopes)
        personal = personal_scope(record.author) if isinstance(record, Claim) and record.kind == "preference" else None
        named = [record.scope, personal, *(each.repo for each in (*record.conditions, *record.exceptions))]
        return set(filter(None, named))

    def _widen_referrers(self, record: Record, added: list[str]) -> None:
        """Passes new scopes on to the records that refer to this one, so that no reference leaks it."""
        if record.id in self.direct:
            self.notes.append(
                f"{record.id}, and what refers to it, will be seen only with access to {', '.join(added)} too"
            )
        for referrer in list(self.under(record.id, Record)):
            self.put(referrer)
