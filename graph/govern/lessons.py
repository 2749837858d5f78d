"""Records that a lesson did not explain a case."""

import secrets

from graph.errors import BadInput
from graph.govern.changes import Changes
from graph.govern.validation import resolve_ref
from graph.model.govern import Outcome, RuleOutRequest
from graph.model.records import Claim, RuledOut


def rule_out(changes: Changes, request: RuleOutRequest) -> Outcome:
    """Records that a lesson did not explain one case. It needs no review, and changes neither grade nor status."""
    lesson = changes.get(lesson_id := resolve_ref(changes, {}, request.id))
    if not isinstance(lesson, Claim) or lesson.kind != "lesson":
        raise BadInput(f"{lesson_id} is no lesson; to doubt anything else, use `lorebase feedback`")
    changes.caller.require("proposer", lesson.scopes)
    said = (changes.caller.user, request.observation, request.case)
    for earlier in changes.under(lesson_id, RuledOut):
        if earlier.is_live and (earlier.author, earlier.text, earlier.case) == said:
            return Outcome(id=earlier.id, revision=changes.revision, state="unchanged")
    record = RuledOut(
        form="ruled_out",
        id=f"ruled-out-{secrets.token_hex(6)}",
        about=[lesson_id],
        text=request.observation,
        case=request.case,
        author=changes.caller.user,
        time=changes.moment,
    )
    changes.put(record, direct=True)
    return Outcome(id=record.id, revision=changes.revision, state="applied")
