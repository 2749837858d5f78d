"""Statements that cannot both be true. Both stay, shown as contested, until a person decides."""

from collections.abc import Iterator

from graph.govern.changes import Changes
from graph.govern.dependants import flag_referrers
from graph.govern.wording import wording_key, wording_of
from graph.model.records import Claim, Concept, Contradiction, Record, Relation, Statement
from graph.query.statements import subjects_of
from graph.text.hashing import digest

_SAME_WORDS = 0.8


def record_contradiction(
    changes: Changes, one: Statement, other: Statement, why: str, *, declared: bool = False
) -> None:
    sides = sorted([one.id, other.id])
    record_id = f"contradiction-{digest(*sides)[:12]}"
    # A contradiction that a reviewer dismissed is reopened only if somebody declares it explicitly.
    known = changes.get(record_id)
    if declared or not (known and (known.is_live or known.is_withdrawn)):
        changes.put(Contradiction(form="contradiction", id=record_id, about=sides, text=why))


def find_contradictions(changes: Changes, statement: Statement, *, may_supersede: bool = True) -> None:
    """Records each conflict between the statement and live ones with the same subject or wording."""
    rivals: dict[str, Statement] = {
        each.id: each for subject in subjects_of(statement)[:20] for each in changes.under(subject, type(statement))
    }
    if isinstance(statement, Claim):
        alike = changes.under(wording_key(statement.text), Claim)
        rivals |= {
            each.id: each for each in alike if each.scope == statement.scope and not (each.about and statement.about)
        }
    for rival in rivals.values():
        if rival.id == statement.id or not rival.is_live or not _can_both_apply(statement, rival):
            continue
        if isinstance(statement, Relation) and isinstance(rival, Relation):
            _settle_single_value(changes, statement, rival, may_supersede)
        elif why := next(_disagreements(statement, rival), None):
            record_contradiction(changes, statement, rival, why)


def close_settled(changes: Changes) -> None:
    """Closes each contradiction of which one side is no longer live."""
    for side in [each for each in changes.records.values() if not each.is_live]:
        for each in list(changes.under(side.id, Contradiction)):
            if each.is_live:
                changes.update(each, status="superseded", status_reason=f"{side.id} is {side.status}")


def retire(changes: Changes, old: Statement, *, by: Statement, reason: str) -> None:
    """Marks `old` as superseded. It still holds for times before `by.valid_from`."""
    reason += f" from {by.valid_from.date()} on" if by.valid_from else ""
    changes.update(old, direct=True, status="superseded", status_reason=reason, held_until=by.valid_from)


def _settle_single_value(changes: Changes, new: Relation, old: Relation, may_supersede: bool) -> None:
    """Resolves two links that give a single-valued verb different targets.

    The newer one supersedes the older if its evidence is at least as good. Otherwise they contradict each other.
    """
    if (old.source, old.verb) != (new.source, new.verb) or old.target == new.target:
        return
    if not changes.ontology().verbs[new.verb].single:
        return
    is_later = not (old.valid_from and new.valid_from and new.valid_from < old.valid_from)
    replaces = may_supersede and is_later and set(map(str, new.conditions)) == set(map(str, old.conditions))
    if replaces and new.evidence_weight >= old.evidence_weight and changes.seen(old.id):
        retire(changes, old, by=new, reason=f"{new.verb} holds one value")
        current = changes.get(new.id)
        assert isinstance(current, Relation)
        changes.update(current, supersedes=[*current.supersedes, old.id])
        flag_referrers(changes, [old.id], "was superseded")
    else:
        record_contradiction(changes, new, old, f"{new.verb} holds one value")


def _can_both_apply(one: Statement, other: Statement) -> bool:
    """Whether both can apply at once: they describe the same thing for the same user, time and conditions."""
    if one.gap or other.gap or one.describes != other.describes or _personal(one) != _personal(other):
        return False
    for first, second in ((one, other), (other, one)):
        if first.expires and second.valid_from and first.expires <= second.valid_from:
            return False
        if set(map(str, first.exceptions)) & set(map(str, second.conditions)):
            return False
    conditions = [set(map(str, each.conditions)) for each in (one, other)]
    return conditions[0] <= conditions[1] or conditions[1] <= conditions[0]


def _personal(record: Record) -> list[str]:
    return [scope for scope in record.scopes if scope.startswith("@")]


def _disagreements(one: Statement, other: Statement) -> Iterator[str]:
    if isinstance(one, Claim) and isinstance(other, Claim):
        if one.assertion and other.assertion == one.assertion.model_copy(update={"holds": not one.assertion.holds}):
            yield "one asserts an edge that the other denies"
        first, second = wording_of(one.text), wording_of(other.text)
        if len(first.terms & second.terms) >= _SAME_WORDS * max(len(first.terms | second.terms), 1):
            if first.negated != second.negated and first.numbers == second.numbers:
                yield "one denies what the other says"
            elif (
                first.negated == second.negated and first.numbers != second.numbers and first.numbers and second.numbers
            ):
                yield "they say the same with different numbers"
    if isinstance(one, Concept) and isinstance(other, Concept):
        for mine, theirs in ((mine, theirs) for mine in one.mappings for theirs in other.mappings):
            if mine.field and (mine.target, mine.field, mine.version) == (theirs.target, theirs.field, theirs.version):
                pairs = {"unit": (mine.unit, theirs.unit), "default": (mine.default, theirs.default)}
                yield from (
                    f"they give {mine.field} another {name}" for name, (a, b) in pairs.items() if a and b and a != b
                )
