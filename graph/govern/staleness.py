"""When a repo's head moves, updates its ticket links and the statements that cite it, in the same revision."""

from collections import Counter
from collections.abc import Callable, Iterable, Set
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

from graph.govern.changes import Changes
from graph.govern.checks import stored_outcomes
from graph.govern.citations import follow_moves
from graph.govern.dependants import flag_lapsed, reassess
from graph.govern.reliance import cite
from graph.govern.saving import save
from graph.model.access import SERVICE
from graph.model.ids import is_edge_id, repo_of
from graph.model.records import Statement, Tombstone
from graph.query.context import ReadContext, Sources
from graph.query.knowledge import cites_key
from graph.query.ticket_keys import TRACKED
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.store.database import Transaction
from graph.store.steps import Step
from graph.store.views import view_at


class Linker(NamedTuple):
    """The callbacks that link tickets to a repo's commits. `ingest` supplies them."""

    prepare: Callable[[ReadContext, str], None]
    relink: Callable[[Changes, Iterable[str]], None]


def on_new_head(
    sources: Sources, linker: Linker, step: Step, corpus: Corpus, notes: list[str]
) -> Callable[[Transaction, int], None]:
    """Prepares for a written but unpublished Step, and returns the function to run in its publishing transaction."""

    def context_at(revision: int) -> ReadContext:
        view = view_at(sources.store, SERVICE, revision, datetime.now(UTC))
        return ReadContext(sources, replace(view, steps=view.steps | {step.repo: step}), unpublished=corpus)

    # Load what will be needed before the ledger is locked.
    if (newest := context_at(sources.store.ledger.revision())).knowledge.has(TRACKED):
        linker.prepare(newest, step.repo)

    def follow(tx: Transaction, revision: int) -> None:
        view = view_at(sources.store, SERVICE, revision - 1, datetime.now(UTC))
        if step.repo not in view.steps:
            # A statement about several repos outlives a retired one, whose name may be taken again.
            retired = sources.store.steps.heads(revision - 1, repo=step.repo, with_retired=True)
            view = replace(view, steps=view.steps | {each.step.repo: each.step for each in retired})
        before = ReadContext(sources, view)
        is_cited, has_tickets = before.knowledge.has(cites_key(step.repo)), before.knowledge.has(TRACKED)
        if not (is_cited or has_tickets):
            return
        context = context_at(revision - 1)
        changes = Changes(context, context)
        if has_tickets:
            linker.relink(changes, [step.repo])
        if is_cited:
            _follow_statements(changes, before, step.repo)
            flag_lapsed(changes, before, step.repo)
        if changes.altered():
            save(tx, changes, revision)
        notes[:] = _flagged_notes(changes, step.repo)

    return follow


def _follow_statements(changes: Changes, before: ReadContext, repo: str) -> None:
    outcomes, new = stored_outcomes(changes.everything), changes.everything.indexed(repo)
    touched = _differing(before.indexed(repo), new) | outcomes(repo).keys()
    documents = filter(None, map(changes.document, changes.ids_under(cites_key(repo))))
    affected = [each.id for each in documents if _is_affected(each, repo, new, touched)]
    # Tombstones first, so that a retracted edge is hidden under its new id before a check could see it.
    for record in map(changes.get, affected):
        if isinstance(record, Tombstone):
            follow_moves(changes, record, outcomes)
    for record in map(changes.get, affected):
        if isinstance(record, Statement):
            follow_moves(changes, _cited_in_full(changes, before, record), outcomes)
    reassess(changes, affected)


def _cited_in_full(changes: Changes, before: ReadContext, statement: Statement) -> Statement:
    """Completes the citations of formats 1 to 4 from the previous head, if that still has the approved text."""
    bare = {ref: each.text_hash for ref, each in statement.cites.items() if each.commit is None}
    full = cite(before, statement.model_copy(update={"cites": {}})) if bare else {}
    found = {ref: each for ref, each in full.items() if each.text_hash == bare.get(ref)}
    return changes.update(statement, cites=statement.cites | found) if found else statement


def _flagged_notes(changes: Changes, repo: str) -> list[str]:
    """Counts only what anyone who may index the repo may see."""
    turned = Counter[str](
        after.status
        for before, after in changes.altered()
        if isinstance(after, Statement) and after.scopes == [repo] and before and before.status != after.status
    )
    texts = {
        "needs_review": "statements flagged because their code changed: {:,}; see `lorebase review list`",
        "active": "statements no longer flagged: {:,}",
    }
    return [text.format(turned[status]) for status, text in texts.items() if turned[status]]


def _differing(old: Corpus, new: Corpus) -> set[str]:
    """The ids that were added or removed, and all ids in a changed file."""
    paths = {
        path for path, file in old.files.items() if path not in new.files or new.files[path].text_hash != file.text_hash
    }
    in_files = {each.id for path in paths for each in (old.files[path], *old.symbols_by_path.get(path, []))}
    return in_files.union(new.came_or_went(old))


def _is_affected(stored: Document, repo: str, new: Corpus, touched: Set[str]) -> bool:
    """Whether the record needs another look. One that cites an edge or missing code always does.

    An edge can end through a change in a third file, and missing code can reappear in any file.
    """
    if isinstance(record := stored.record, Statement):
        cites = {ref: each for ref, each in record.cites.items() if repo_of(ref) == repo}
        if record.predates_flags or any(
            ref not in new.documents or each.origin in touched for ref, each in cites.items()
        ):
            return True
    return any(key in touched or is_edge_id(key) for key in stored.keys)
