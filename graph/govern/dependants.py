"""Flags the statements that depend on something which changed, ended or was reverted, and clears them again."""

import re
from collections.abc import Collection, Iterable

from graph.govern.changes import Changes
from graph.govern.checks import failure_of
from graph.govern.record_facts import all_refs
from graph.govern.reliance import code_doubt
from graph.model.ids import incident_id, is_code_id, repo_of
from graph.model.parts import with_refs
from graph.model.records import BOOKKEEPING, Feedback, Flag, Record, Statement, Tombstone
from graph.query.context import ReadContext
from graph.query.knowledge import cites_key
from graph.query.statements import subjects_of
from graph.query.tickets import reverted, superseded
from graph.text.hashing import digest

NO_LONGER_STATED = "its source no longer says it"
CALLED_WRONG = "feedback that it is wrong was accepted"
# Formats 1 to 4 stored a reason and no `flags`. These match the reasons that `reassess` computes, and those which say
# that something ended.
_COMPUTED_REASON = re.compile(r".+ (changed|ended|needs review|is needs_review)|the check of .+", re.DOTALL)
_ENDED_REASON = re.compile(
    r"(?:its source )?(.+) (?:(?:is|was) (?:gone|retracted|superseded|split|reverted by \w+)|no longer stands as .+)"
)


def reassess(changes: Changes, ids: Iterable[str]) -> None:
    """Sets or clears `needs_review` on these statements, and on all that are derived from them.

    Nothing else sets that status. It depends only on the current state, not on the order of earlier events.
    """
    group: dict[str, Statement] = {}
    pending = list(ids)
    while pending:
        if isinstance(each := changes.get(pending.pop()), Statement) and each.is_live and each.id not in group:
            group[each.id] = each
            pending += _derived(changes, each.id)
    flags = {key: _in_force(changes, each) for key, each in group.items()}
    reasons = {key: _own_reasons(changes, each, flags[key]) for key, each in group.items()}
    # Spread from the causes, so that statements which derive from each other do not keep each other flagged.
    outside = filter(None, (changes.get(ref) for each in group.values() for ref in _sources(each) if ref not in group))
    pending = [key for key in group if reasons[key]] + [each.id for each in outside if each.status == "needs_review"]
    doubted = set()
    while pending:
        if (key := pending.pop()) not in doubted:
            doubted.add(key)
            pending += (each for each in _derived(changes, key) if each in group)
    for key, each in group.items():
        why = reasons[key] or [f"its source {ref} needs review" for ref in _sources(each) if ref in doubted][:1]
        status, reason = ("needs_review", "; ".join(why)) if why else ("active", None)
        if (status, reason, flags[key]) != (each.status, each.status_reason, each.flags):
            changes.update(each, status=status, status_reason=reason, flags=flags[key])


def flag(changes: Changes, statement: Statement, reason: str, *, direct: bool = False) -> None:
    """Raises a flag that only a reviewer can clear."""
    _add(changes, statement, Flag(reason=reason, revision=changes.revision + 1), direct=direct)
    reassess(changes, [statement.id])


def flag_derived(changes: Changes, source: str, what_happened: str, *, spare: Collection[str] = ()) -> None:
    """Flags what is derived from a changed source. A reason names only that source, which its readers may see."""
    raised = Flag(reason=f"its source {source} {what_happened}", revision=changes.revision + 1)
    dependants = [each for each in _derived(changes, source) if each not in spare]
    for each in map(changes.get, dependants):
        _add(changes, each, raised)
    reassess(changes, dependants)


def flag_referrers(changes: Changes, ended_refs: Iterable[str], what_happened: str) -> None:
    """Flags every statement that refers to one of these ended things, until that thing is restored."""
    referrers = []
    for ref in ended_refs:
        for each in [each for each in changes.under(ref, Statement) if ref not in each.supersedes]:
            _add(changes, each, flag_for(each, ref, what_happened))
            referrers.append(each.id)
    reassess(changes, referrers)


def flag_for(statement: Statement, ref: str, what_happened: str) -> Flag:
    return Flag(reason=f"{'its source ' * (ref in statement.derived_from)}{ref} {what_happened}", until=ref)


def reassess_restored(changes: Changes) -> None:
    """Reassesses the statements that refer to a record which these changes restore."""
    back = [after.id for before, after in changes.altered() if before and after.is_live and not before.is_live]
    reassess(changes, [each for ref in back for each in changes.ids_under(ref)])


def flag_lapsed(changes: Changes, before: ReadContext, repo: str) -> None:
    """Flags what relies on a fix that was reverted or whose ticket was reopened, and clears the reverse.

    The reason never names the ticket, which may be in a scope that the statement's readers cannot see.
    """
    if repo not in before.view.steps or not changes.ids_under(cites_key(repo)):
        return
    after = changes.everything.given(changes)
    were, are = (superseded(each, repo).keys() for each in (before, after))
    reassess(changes, [each for sha in sorted(were - are) for each in changes.ids_under(incident_id(repo, sha))])
    for sha in sorted(are - were):
        by = reverted(after, repo).get(sha)
        what_happened = f"was reverted by {by[:12]}" if by else "no longer stands as a fix: its ticket was reopened"
        flag_referrers(changes, [incident_id(repo, sha)], what_happened)


def how_it_ended(context: ReadContext, ref: str) -> str | None:
    """How a record or a code fact ended, or None if it has not. Deleted code is left to `code_doubt`."""
    if record := context.knowledge.get(ref):
        return None if record.is_live else f"was {record.status}"
    if ref in context.hidden or any(each.is_live for each in context.knowledge.under(ref, Tombstone)):
        return "was retracted"
    repo = repo_of(ref)
    if repo in context.view.steps and ref.startswith(incident_id(repo, "")):
        lapsed = (incident_id(repo, sha) for sha in superseded(context.given(context.knowledge), repo))
        return "no longer stands as a fix" if ref in lapsed else None
    return None


def flags_of(changes: Changes, statement: Statement) -> list[Flag]:
    """The statement's flags. Formats 1 to 4 stored only one reason, so for those the flags are reconstructed."""
    if not statement.predates_flags:
        return statement.flags
    reason, refs = statement.status_reason or "", all_refs(statement)
    if (ended := _ENDED_REASON.fullmatch(reason)) and ended[1] in refs:
        flags = [Flag(reason=reason, until=ended[1])]
    else:
        flags = [] if ended or _COMPUTED_REASON.fullmatch(reason) else [Flag(reason=reason)]
    for ref in dict.fromkeys([*_sources(statement), *subjects_of(statement)]):
        if not (ended and ref == ended[1]) and (how := how_it_ended(changes.code, ref)):
            flags.append(flag_for(statement, ref, how))
    said = (each for each in changes.under(statement.id, Feedback) if each.verdict == "wrong")
    is_called_wrong = reason != CALLED_WRONG and any(each.status == "superseded" for each in said)
    return flags + [Flag(reason=CALLED_WRONG)] * is_called_wrong


def meaning_of(record: Record) -> str:
    """A hash that stays the same when cited code moves, a check runs, a flag is raised or a phrasing is added."""
    if isinstance(record, Tombstone):
        return digest(record.text, record.valid_from, record.status)
    blanked = with_refs(record, lambda ref: "code" if is_code_id(ref) or ref.startswith("edge-") else ref)
    said = blanked.model_dump_json(exclude={*BOOKKEEPING, "checks", "evidence", "asked_as"})
    return digest(said, record.is_live or record.status)


def _add(changes: Changes, record: Record | None, new: Flag, *, direct: bool = False) -> None:
    if isinstance(record, Statement) and record.is_live:
        others = [each for each in flags_of(changes, record) if (each.until or each) != (new.until or new)]
        changes.update(record, direct=direct, flags=[*others, new])


def _in_force(changes: Changes, statement: Statement) -> list[Flag]:
    return [
        each
        for each in flags_of(changes, statement)
        if each.until is None or (each.until in all_refs(statement) and how_it_ended(changes.code, each.until))
    ]


def _own_reasons(changes: Changes, statement: Statement, flags: list[Flag]) -> list[str]:
    # Retracted code also counts as missing. Do not report it twice.
    ended_refs = [each.until for each in flags if each.until]
    rest = statement.model_copy(update={"despite": [*statement.despite, *ended_refs]}) if ended_refs else statement
    reasons = [*(each.reason for each in flags), code_doubt(changes.code, rest) or failure_of(statement)]
    return list(dict.fromkeys(filter(None, reasons)))


def _sources(statement: Statement) -> list[str]:
    return [ref for ref in statement.derived_from if ref not in statement.supersedes]


def _derived(changes: Changes, source: str) -> list[str]:
    return [each.id for each in changes.under(source, Statement) if source in _sources(each)]
