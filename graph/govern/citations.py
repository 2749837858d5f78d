"""Updates a record's references when the code that it cites is renamed or moved."""

from collections.abc import Callable
from typing import TypeVar

from graph.govern.changes import Changes
from graph.govern.checks import Outcomes, with_checks
from graph.govern.dependants import flags_of, reassess
from graph.govern.quotes import find_quote
from graph.govern.reliance import is_left_to_extractor
from graph.model.ids import repo_of
from graph.model.parts import Evidence, with_refs
from graph.model.records import Check, Citation, EdgeRef, Record, Statement, Tombstone
from graph.query.context import ReadContext
from graph.query.hops import HISTORY_EDGES

R = TypeVar("R", bound=Record)


def follow_code(changes: Changes, record: Record, outcomes: Outcomes) -> None:
    """Updates a record's references and checks for the current code, then flags or clears it."""
    follow_moves(changes, record, outcomes)
    reassess(changes, [record.id])


def follow_moves(changes: Changes, record: Record, outcomes: Outcomes) -> None:
    """Updates a record's references and checks. The caller must then call `reassess`."""
    context = changes.code
    if isinstance(record, Tombstone):
        moved = _moved(record, lambda ref: _followed(context, ref))
        if not set(moved.about) <= set(record.about):
            edges = list({each.id: each for each in (*record.edges, *moved.edges)}.values())
            changes.update(record, about=list(dict.fromkeys([*record.about, *moved.about])), edges=edges)
    elif isinstance(record, Statement) and not is_left_to_extractor(changes, record):
        new = with_checks(context, _at_present(context, record), outcomes)
        if new.model_dump() != record.model_dump():
            changes.update(new, flags=flags_of(changes, record))


def _at_present(context: ReadContext, old: Statement) -> Statement:
    places = {ref: _place_of(context, ref, citation) for ref, citation in old.cites.items()}

    def follow(ref: str) -> str:
        return places.get(ref) or _place_of(context, ref, None)

    def moved_check(check: Check) -> Check:
        return check.model_copy(update={"subject": follow(check.subject)}) if check.kind == "test" else check

    cites = {}
    for ref, citation in old.cites.items():
        origin = citation.origin or ref
        cites[places[ref]] = citation.model_copy(update={"origin": origin if origin != places[ref] else None})
    new = _moved(old, follow)
    fields = {
        "cites": cites,
        "evidence": [
            _relocated(context, before, after) for before, after in zip(old.evidence, new.evidence, strict=True)
        ],
        "checks": list(map(moved_check, old.checks)),
        "tested": {content: list(map(moved_check, checks)) for content, checks in old.tested.items()},
    }
    return new.model_copy(update=fields)


def _place_of(context: ReadContext, ref: str, citation: Citation | None) -> str:
    """The current id of cited code, or its original id if it is gone.

    Moves are followed from the commit at which the statement was approved, so a move that a force-push removed from the
    history has no effect.
    """
    if (corpus := context.corpus_of(ref)) is None:
        return ref
    history, origin = corpus.history, (citation and citation.origin) or ref
    if citation and citation.commit in history.order:
        places = [history.follow(origin, citation.commit), origin]
    else:
        known = [origin, *(citation.formerly if citation else []), ref]
        places = [origin, *map(history.follow, known)]
    present = context.indexed(repo_of(ref)).documents
    return next((each for each in places if each in present), origin)


def _followed(context: ReadContext, ref: str) -> str:
    corpus = context.corpus_of(ref)
    return ref if corpus is None or ref in corpus.documents else corpus.history.follow(ref)


def _moved(record: R, follow: Callable[[str], str]) -> R:
    # An edge of the history keeps the ends that it had then.
    edges = {
        each.id: each
        if each.type in (*HISTORY_EDGES, "MOVED_TO")
        else EdgeRef.between(each.type, follow(each.source), follow(each.target))
        for each in record.edges
    }
    moved = with_refs(record, lambda ref: edges[ref].id if ref in edges else follow(ref))
    return moved.model_copy(update={"edges": list(edges.values())})


def _relocated(context: ReadContext, before: Evidence, after: Evidence) -> Evidence:
    """The evidence with its current line numbers. A quote that is no longer found keeps its old ones."""
    found = find_quote(context, after)
    if found is None or (after.source, found.lines) == (before.source, before.lines):
        return after
    return found.model_copy(update={"source": after.source})
