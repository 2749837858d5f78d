"""Merging two concepts into one, and splitting one into several."""

from collections.abc import Sequence
from typing import TypeVar

from graph.errors import BadInput
from graph.govern.changes import Changes
from graph.govern.contradictions import find_contradictions, retire
from graph.govern.dependants import flag, flag_referrers, reassess
from graph.govern.validation import check_vocabulary, ground, sentence_of, without_checks
from graph.model.parts import MAX_PHRASINGS, with_refs
from graph.model.records import Concept, Relation, Statement

T = TypeVar("T")
_JOINED_LISTS = ("mappings", "invariants", "evidence", "derived_from", "confused_with", "sources", "built_on")
_SINGLE_FIELDS = ("state_of", "advanced_by", "completion", "formula", "numerator", "denominator", "grain")


def merge(changes: Changes, old: Statement, into: Statement) -> None:
    if not (isinstance(old, Concept) and isinstance(into, Concept)) or old.id == into.id:
        raise BadInput("`merge` takes two different concepts; for two claims, supersede or retract one")
    for name in ("kind", "describes", "conditions", "exceptions", "filters", *_SINGLE_FIELDS):
        mine, theirs = getattr(old, name), getattr(into, name)
        if mine != theirs and (name not in _SINGLE_FIELDS or (mine and theirs)):
            raise BadInput(f"{old.name} and {into.name} differ in `{name}`; revise one first, or link them instead")
    pair = (old.id, into.id)
    lists = {
        name: [each for each in _joined(getattr(into, name), getattr(old, name)) if each not in pair]
        for name in _JOINED_LISTS
    }
    fields: dict[str, object] = {**lists} | {name: getattr(into, name) or getattr(old, name) for name in _SINGLE_FIELDS}
    aliases = [each for each in _joined(into.aliases, [old.name, *old.aliases]) if each != into.name]
    changes.update(old, direct=True, status="superseded", status_reason="merged")
    fields |= {"aliases": aliases, "supersedes": [*into.supersedes, old.id]}
    if old.asked_as:
        fields["asked_as"] = _joined(into.asked_as, old.asked_as)[:MAX_PHRASINGS]
    merged = into.model_copy(update=fields | {"cites": old.cites | into.cites, "despite": into.despite + old.despite})
    if any(getattr(merged, name) != getattr(into, name) for name in ("mappings", "invariants", *_SINGLE_FIELDS)):
        merged = without_checks(changes, merged)
    changes.notes.append(f'the definition of {into.name} stays, and that of {old.name} goes: "{old.definition}"')
    merged = ground(changes, merged, trusted=old.evidence)
    if old.status == "needs_review":
        flag(changes, merged, f"{old.id} needed review when it was merged")
    for referrer in changes.ids_under(old.id):
        if referrer != into.id:
            _repoint(changes, referrer, old.id, into.id)


def split(changes: Changes, whole: Statement, parts: Sequence[tuple[Statement, list[str]]]) -> None:
    """Replaces a concept with its parts. A statement about it that no part takes over is flagged for review."""
    if not isinstance(whole, Concept):
        raise BadInput("`split` takes a concept; for a claim, supersede it and add the other")
    retire(changes, whole, by=parts[0][0], reason="split")
    for part, takes in parts:
        ground(changes, part)
        for taken in takes:
            if taken not in changes.ids_under(whole.id):
                raise BadInput(f"{taken} does not refer to {whole.name}, or another part took it")
            _repoint(changes, taken, whole.id, part.id)
    flag_referrers(changes, [whole.id], "was split")


def reword_links(changes: Changes, concept: str) -> None:
    for relation in list(changes.under(concept, Relation)):
        changes.update(relation, sentence=sentence_of(changes, relation))


def _repoint(changes: Changes, referrer: str, old: str, new: str) -> None:
    statement = changes.get(referrer)
    if not isinstance(statement, Statement) or not statement.is_live or old in statement.supersedes:
        return
    statement = changes.put(with_refs(statement, lambda ref: new if ref == old else ref))
    if isinstance(statement, Relation):
        if statement.source == statement.target:
            changes.update(statement, status="superseded", status_reason="its two ends were merged")
            return
        statement = changes.update(statement, sentence=sentence_of(changes, statement))
        try:
            check_vocabulary(changes, changes.ontology(), statement)
        except BadInput as error:
            flag(changes, statement, str(error))
            return
    reassess(changes, [statement.id])
    find_contradictions(changes, statement, may_supersede=False)


def _joined(first: Sequence[T], second: Sequence[T]) -> list[T]:
    return [*first, *(each for each in second if each not in first)]
