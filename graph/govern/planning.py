"""Applies a proposal's operations, in order, to a write's `Changes`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from more_itertools import unique_everseen
from pydantic import ValidationError

from graph.errors import BadInput, LorebaseError, NotFound, StaleProposal
from graph.govern import reshaping
from graph.govern.changes import Changes
from graph.govern.checks import without_failures
from graph.govern.contradictions import find_contradictions, record_contradiction, retire
from graph.govern.data.joins import adopt_join, retract_columns, with_data_ids
from graph.govern.dependants import flag_derived, flag_referrers, flags_of
from graph.govern.ontology import extend_ontology, ontology_state
from graph.govern.undoing import undo
from graph.govern.validation import check_conditions, ground, resolve_ref, without_checks
from graph.model import operations as ops
from graph.model.evolution import Round, Tuned
from graph.model.ids import created_id, is_edge_id, repo_of
from graph.model.ontology import Ontology, Verb
from graph.model.operations import Retract
from graph.model.origins import Chat
from graph.model.parts import MAX_PHRASINGS, ClaimBody, ConceptBody, M, RelationBody, Stated, with_refs
from graph.model.records import Claim, Concept, Material, Relation, Statement, Tombstone
from graph.model.tuning import MASKS, AddVerb, LearnPhrasings
from graph.query.chats import turns_of
from graph.query.locate.learned import tuning_id, tuning_of
from graph.query.overlays import retracted_ids
from graph.query.statements import subjects_of
from graph.text.hashing import digest

_MASKS = Verb.model_validate({"from": ["file"], "to": ["file"], "synonyms": ["hides a bug of"]})

_FORMS: dict[str, tuple[type[Stated], type[Statement]]] = {
    "claim": (ClaimBody, Claim),
    "concept": (ConceptBody, Concept),
    "relation": (RelationBody, Relation),
}
# Revising only these fields does not change a statement's meaning, so no flag is raised or cleared.
_INCIDENTAL = {
    *("aliases", "evidence", "checked_by", "assertion", "confused_with", "rejected_options", "expires"),
    *("blocking", "forbids", "learned_from", "asked_as"),
}


class Planner:
    """Applies the operations of one proposal."""

    def __init__(
        self, changes: Changes, *, proposal: str, author: str, named_scope: str | None, home: str | None
    ) -> None:
        self._changes = changes
        self._proposal = proposal
        self._author = author
        self._named_scope = named_scope
        self._home = home
        self._local: dict[str, str] = {}

    def plan(self, operations: Sequence[ops.Operation], *, is_stored: bool = False) -> list[ops.Operation]:
        """Returns the operations with their references resolved."""
        resolved, resolve = [], partial(resolve_ref, self._changes, self._local, is_stored=is_stored)
        for number, operation in enumerate(operations):
            try:
                resolved.append(with_refs(with_data_ids(self._changes, operation), resolve))
                self._apply(resolved[-1], number)
            except LorebaseError as error:
                if len(operations) == 1:
                    raise
                raise type(error)(f"operation {number + 1} ({operation.op}): {error}") from error
        return resolved

    def _apply(self, op: ops.Operation, number: int) -> None:
        changes = self._changes
        match op:
            case ops.AddClaim() | ops.AddConcept() | ops.Link():
                self._add(op, number)
            case ops.Supersede():
                self._supersede(op, number)
            case ops.Revise():
                self._revise(self._statement(op.id), op.model_dump(exclude_unset=True, exclude={"op", "id"}))
            case ops.Narrow():
                self._narrow(self._statement(op.id), op)
            case ops.AddPhrasings():
                _add_phrasings(changes, self._statement(op.id), op.asked_as)
            case ops.Confirm():
                self._confirm(self._statement(op.id))
            case ops.Retract():
                _retract(changes, op)
                retract_columns(changes, op)
            case ops.Merge():
                reshaping.merge(changes, self._statement(op.id), self._statement(op.into))
            case ops.Split():
                whole = self._statement(op.id)
                parts = [self._new(part, number, place, inherits=whole) for place, part in enumerate(op.into)]
                reshaping.split(
                    changes, whole, [(part, given.takes) for part, given in zip(parts, op.into, strict=True)]
                )
            case ops.Undo():
                undo(changes, op.target, self._named_scope or self._home)
            case ops.Adopt():
                _adopt(changes, op.round)

    def _add(self, op: ops.AddClaim | ops.AddConcept | ops.Link, number: int) -> None:
        statement = self._settle(self._new(op, number), op.ref)
        for other in op.contradicts if isinstance(op, ops.AddClaim) else []:
            record_contradiction(
                self._changes, statement, self._statement(other), "declared by its proposer", declared=True
            )

    def _supersede(self, op: ops.Supersede, number: int) -> None:
        old = self._statement(op.id)
        new = self._new(op.by, number, inherits=old)
        if type(new) is not type(old):
            raise BadInput(f"{old.id} is a {old.label.lower()}, and only another can supersede it")
        if old.asked_as and not new.asked_as:
            # The questions that led to the old statement must lead to its correction.
            new = new.model_copy(update={"asked_as": old.asked_as})
        retire(self._changes, old, by=new, reason="a newer statement replaces it")
        self._settle(new, op.ref)
        flag_referrers(self._changes, [old.id], "was superseded")

    def _revise(self, statement: Statement, fields: dict[str, Any]) -> None:
        body = _FORMS[statement.label.lower()][0]
        if foreign := sorted(fields.keys() - body.model_fields.keys()):
            raise BadInput(f"a {statement.label.lower()} has no {', '.join(foreign)}")
        if isinstance(statement, Claim) and statement.reconciled:
            raise BadInput(f"{statement.id} is what the data showed; run `lorebase reconcile` again, or retract it")
        if fields.get("lesson") and isinstance(statement, Claim) and statement.lesson:
            fields["lesson"] = statement.lesson.model_dump() | fields["lesson"]
        changes_meaning = not fields.keys() <= _INCIDENTAL
        # A new meaning clears the flags on the old one, except those that wait for an ended source to return.
        flags = [each.model_dump() for each in flags_of(self._changes, statement) if each.until or not changes_meaning]
        revised = validated(type(statement), statement.model_dump(exclude_unset=True) | fields | {"flags": flags})
        if changes_meaning:
            revised = without_failures(without_checks(self._changes, revised, keep=fields))
        self._settle(revised, anew=changes_meaning)
        if changes_meaning:
            flag_derived(self._changes, statement.id, "was revised")
        if "name" in fields:
            reshaping.reword_links(self._changes, statement.id)

    def _narrow(self, statement: Statement, op: ops.Narrow) -> None:
        if not op.conditions and not op.exceptions:
            raise BadInput("`narrow` needs `conditions` or `exceptions`")
        conditions, exceptions = [*statement.conditions, *op.conditions], [*statement.exceptions, *op.exceptions]
        narrowed = self._changes.update(statement, direct=True, conditions=conditions, exceptions=exceptions)
        self._changes.caller.require("proposer", narrowed.scopes)
        check_conditions(self._changes, narrowed)
        flag_derived(self._changes, statement.id, "was narrowed")

    def _confirm(self, statement: Statement) -> None:
        """Clears a statement's flags on a reviewer's word. It keeps its references to sources that ended."""
        changes = self._changes
        confirmed = ground(changes, without_failures(statement).model_copy(update={"flags": []}), anew=True)
        ended = [each for each in map(changes.get, subjects_of(statement)) if each and not each.is_live]
        doubted = [each for each in map(changes.get, statement.derived_from) if each and each.status == "needs_review"]
        obstacles = [f"{each.id} is {each.status}" for each in ended + doubted if each.id not in statement.supersedes]
        if obstacle := next(iter(obstacles), confirmed.status_reason):
            raise BadInput(f"{statement.id} cannot be confirmed while {obstacle}")
        if statement.status == "needs_review":
            changes.notes.append(f"confirming {statement.id} clears its flag: {statement.status_reason}")

    def _settle(self, statement: Statement, ref: str | None = None, *, anew: bool = False) -> Statement:
        """Validates and stores a statement, looks for contradictions, and registers its `$ref` name."""
        if isinstance(statement, Relation):
            statement = adopt_join(self._changes, statement)
        statement = ground(self._changes, statement, anew=anew)
        find_contradictions(self._changes, statement)
        if ref:
            self._local[ref] = statement.id
        return statement

    def _new(self, body: Stated, number: int, part: int = 0, *, inherits: Statement | None = None) -> Statement:
        form, (kind, stored) = next(each for each in _FORMS.items() if isinstance(body, each[1][0]))
        fields = body.model_dump(include=set(kind.model_fields), exclude_unset=True)
        identity = {"id": created_id(self._proposal, form, number, part), "form": form, "author": self._author}
        statement = validated(stored, fields | identity | {"supersedes": [inherits.id] if inherits else []})
        referred = (scope for ref in [*subjects_of(statement), *statement.refs()] for scope in self._scopes_of(ref))
        scope = body.scope or (inherits and inherits.scope) or self._named_scope or next(referred, None) or self._home
        return statement.model_copy(update={"scope": scope})

    def _scopes_of(self, ref: str) -> list[str]:
        edge = self._changes.known_edges.get(ref)
        return [scope for scope in self._changes.scopes_of(edge.source if edge else ref) if not scope.startswith("@")]

    def _statement(self, ref: str) -> Statement:
        statement = self._changes.get(ref)
        if not isinstance(statement, Statement):
            what = "an observation" if statement else "a fact of the code"
            what = f"a {statement.label.lower()}" if isinstance(statement, Material) else what
            raise BadInput(f"{ref} is {what}, which can only be retracted")
        return statement


def form_created_by(operation: ops.Operation) -> str | None:
    body = operation.by if isinstance(operation, ops.Supersede) else operation
    return next((form for form, (kind, _) in _FORMS.items() if isinstance(body, kind)), None)


def adding(body: ClaimBody | ConceptBody | RelationBody) -> ops.Operation:
    """The operation that adds this body."""
    fields = body.model_dump(exclude_unset=True)
    if isinstance(body, ClaimBody):
        return ops.AddClaim(op="add_claim", **fields)
    return (
        ops.AddConcept(op="add_concept", **fields) if isinstance(body, ConceptBody) else ops.Link(op="link", **fields)
    )


def _add_phrasings(changes: Changes, statement: Statement, given: list[str]) -> None:
    changes.caller.require("proposer", statement.scopes)
    phrasings = list(unique_everseen([*statement.asked_as, *given], key=str.casefold))
    if len(phrasings) > MAX_PHRASINGS:
        raise BadInput(f"{statement.id} would have over {MAX_PHRASINGS} phrasings; `revise` its `asked_as` instead")
    changes.update(statement, direct=True, asked_as=phrasings)


def _adopt(changes: Changes, round_id: str) -> None:
    """Applies the winner of an `evolve` round. It is read from the stored round, so it must have passed the gate."""
    found = changes.seen(round_id)
    if not (isinstance(found, Round) and found.is_live):
        raise NotFound(f"there is no round {round_id}; `lorebase evolve PATH --log` lists them")
    if (winner := found.winner) is None:
        raise BadInput(f"no candidate of {round_id} passed the gate")
    (repo,), change = found.scopes, winner.candidate.change
    if isinstance(change, LearnPhrasings):
        for statement_id, text in change.phrasings:
            statement = changes.seen(statement_id)
            if isinstance(statement, Statement) and statement.is_live and len(statement.asked_as) < MAX_PHRASINGS:
                _add_phrasings(changes, statement, [text])
        return
    parent = tuning_of(changes, repo)
    if parent.key != found.parent:
        raise StaleProposal(f"{tuning_id(repo)} is no longer as {round_id} scored it; run `lorebase evolve` again")
    if isinstance(change, AddVerb) and MASKS not in changes.ontology().verbs:
        extend_ontology(changes, ontology_state(changes.code).extension.extended(Ontology(verbs={MASKS: _MASKS})))
    tuned = Tuned(
        form="tuned",
        id=tuning_id(repo),
        scopes=[repo],
        text=f"locate on {repo}, from {round_id} ({change.level}): {change}",
        tuning=change.applied(parent),
        risk=winner.risk,
    )
    changes.put(tuned, direct=True)


def _retract(changes: Changes, op: Retract) -> None:
    """Retracts a record, or hides a code fact behind a tombstone, and flags what refers to it."""
    ended_refs = {op.id}
    if record := changes.get(op.id):
        for each in turns_of(changes, record) if isinstance(record, Chat) else [record]:
            changes.update(each, direct=True, status="retracted", status_reason=op.reason)
            ended_refs.add(each.id)
    else:
        if not is_edge_id(op.id):
            ended_refs = retracted_ids(changes.code.code(repo_of(op.id)), frozenset(ended_refs))
        tombstone = Tombstone(
            form="tombstone",
            id=f"tombstone-{digest(op.id)[:12]}",
            text=op.reason,
            about=[op.id],
            edges=[changes.known_edges[op.id]] if is_edge_id(op.id) else [],
            valid_from=op.valid_from,
        )
        changes.put(tombstone, direct=True)
    flag_referrers(changes, sorted(ended_refs), "was retracted")


def validated(kind: type[M], fields: dict[str, Any]) -> M:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise BadInput(
            "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        ) from None
