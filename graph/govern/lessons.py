"""Drafts lessons from past fixes, and records that a lesson did not explain a case."""

import secrets
from collections import Counter
from collections.abc import Sequence

from graph.errors import BadInput, NotFound
from graph.govern import proposals
from graph.govern.changes import Changes
from graph.govern.validation import resolve_ref
from graph.govern.wording import lesson_key
from graph.govern.writer import Writer
from graph.model.access import Caller
from graph.model.govern import DraftRequest, Drafts, Outcome, ProposeRequest, RuleOutRequest
from graph.model.ids import incident_id, repo_of
from graph.model.knowledge import Shown
from graph.model.operations import AddClaim
from graph.model.records import Claim, RuledOut
from graph.query.context import ReadContext
from graph.query.knowledge import taught_key
from graph.query.lessons.drafts import drafts_of
from graph.query.lookup import look_up
from graph.query.statements import as_unreviewed
from graph.snapshot.documents import Document

_KNOWN = "a lesson of it exists, awaits review or was turned down"
_REASON = "drafted from the quoted texts, without a model"


def draft_lessons(writer: Writer, caller: Caller, request: DraftRequest, context: ReadContext) -> Drafts:
    """Makes one proposal for each lesson, and never the same twice. Texts are read before the ledger is locked."""
    caller.require("proposer")
    answer = Drafts(revision=context.view.revision, previewed=request.preview, notes=list(context.notes))
    lessons = _choose(context, _incidents(context, request.incidents), request.limit, answer)
    answer.notes += [f"{repo}: {gap}" for repo, step in context.view.focused_steps.items() for gap in step.history_gaps]

    def plan(changes: Changes) -> Outcome:
        answer.lessons = [made for each in lessons if (made := _propose(changes, each))]
        return Outcome(revision=changes.revision, state="pending", notes=changes.notes)

    if request.preview:
        outcome = writer.preview(caller, plan)
    else:
        outcome = writer.write(caller, request, plan, reason="draft lessons")
    answer.revision = outcome.revision
    answer.notes += outcome.notes
    return answer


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


def _incidents(context: ReadContext, asked: Sequence[str]) -> list[Document]:
    if asked:
        return list({each.id: each for each in (_incident(context, name) for name in asked)}.values())
    if not context.corpora:
        raise NotFound("there is no indexed history to draft from; run: lorebase index PATH")
    found = [
        (each, corpus.history) for corpus in context.corpora.values() for each in corpus.history.incidents.values()
    ]
    found.sort(key=lambda each: (-each[0].past.time, -each[1].order[each[0].past.sha]))
    return [each for each, _ in found]


def _incident(context: ReadContext, name: str) -> Document:
    found, _ = look_up(context, name)
    incident = context.document(incident_id(repo_of(found.id), found.past.sha)) if found.past.sha else None
    if incident is None:
        raise BadInput(f"{found.id} is neither an incident nor the commit of one")
    return incident


def _choose(context: ReadContext, incidents: Sequence[Document], limit: int, answer: Drafts) -> list[AddClaim]:
    """Up to `limit` new lessons. Incidents with the same story, such as a fix and its backport, share one."""
    new = [each for each in incidents if not context.knowledge.ids_under(taught_key(each.id))]
    passed_over = Counter({_KNOWN: len(incidents) - len(new)})
    chosen: dict[str, AddClaim] = {}
    answer.unread = len(new)
    for _, lesson in drafts_of(context, new):
        if isinstance(lesson, str) or context.knowledge.ids_under(key := lesson_key(lesson)):
            passed_over[lesson if isinstance(lesson, str) else _KNOWN] += 1
        elif earlier := chosen.get(key):
            earlier.learned_from += lesson.learned_from
            earlier.about = list(dict.fromkeys([*earlier.about, *lesson.about]))
        elif len(chosen) < limit:
            chosen[key] = lesson
        else:
            break
        answer.unread -= 1
    answer.passed_over = dict((+passed_over).most_common())
    return list(chosen.values())


def _propose(changes: Changes, lesson: AddClaim) -> Shown | None:
    # Somebody else may have drafted it since the texts were read.
    if any(map(changes.visible.knowledge.ids_under, [lesson_key(lesson), *map(taught_key, lesson.learned_from)])):
        return None
    request = ProposeRequest(operations=[lesson], reason=_REASON)
    try:
        outcome = proposals.propose(changes, request, proposals.new_proposal_id(request.operations))
    except (BadInput, NotFound) as refusal:
        changes.notes.append(f"the draft from {lesson.learned_from[0]} was refused: {refusal}")
        return None
    draft = next(each.after for each in outcome.changes if each.after and each.id == outcome.id)
    return as_unreviewed(draft)
