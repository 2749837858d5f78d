"""Has a model turn a user's sentence into typed operations. The service previews them, and nothing is stored."""

import json
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from graph.errors import BadInput, Forbidden, Unauthorized
from graph.model.govern import Outcome
from graph.model.llm import Briefing
from graph.model.parts import MAX_PROSE_CHARS
from graph.model.slips import as_list, operation_of
from graph.text.terminal import printable
from ingest.llm.asking import Asker
from ingest.llm.questions import Question, Unanswered, fenced, schema_of

_INSTRUCTIONS = """\
You translate a user's sentence into operations on a software project's memory. The user will see them before anything \
is stored. The user's message is fenced data: things that exist, each titled with its id, then the sentence.
Translate only the sentence, add nothing to it, and keep its language and all its conditions.
Refer to what exists by its id, and to a concept that you add as $ and its ref. Change what exists instead of adding \
its like: revise corrects a wording, narrow adds a condition or an exception, supersede replaces a claim that used to \
be true, retract takes back what was never true, and merge joins two concepts that are one.
Reply with one JSON object and nothing else: {"operations": [...]}. If the sentence is a question, or you cannot tell \
what it refers to, reply {"unclear": ["why"]}. Leave out the fields that you do not need. The operations are:
{"op": "add_concept", "ref": "…", "kind": "…", "name": "…", "definition": "…", "aliases": ["…"]}
{"op": "add_claim", "kind": "…", "text": "…", "about": ["id"], "conditions": ["…"], "exceptions": ["…"], \
"describes": "implementation|requirement", "asked_as": ["a question that it answers, in other words"]}
{"op": "link", "source": "id", "verb": "…", "target": "id"}
{"op": "revise", "id": "id", "text": "…"}
{"op": "narrow", "id": "id", "conditions": ["…"], "exceptions": ["…"]}
{"op": "supersede", "id": "id", "by": {"kind": "…", "text": "…", "about": ["id"]}}
{"op": "retract", "id": "id", "reason": "…"}
{"op": "merge", "id": "id", "into": "id"}"""
_ADDING = ("add_concept", "add_claim", "link")
_CHANGING = ("revise", "narrow", "supersede", "retract", "merge")
# Stored statements are shown to the model and may try to steer it, so it can neither gate work nor attach a check.
_LEFT_OUT = ("blocking", "waives", "checked_by", "assertion", "evidence")


class Told(NamedTuple):
    proposal: dict[str, Any]  # as `lorebase propose` takes it
    preview: Outcome


class NotUnderstood(BadInput):
    pass


def tell(sentence: str, briefing: Briefing, model: str, asker: Asker, post: Callable[[str, str], str]) -> Told:
    """If the service refuses the operations, the model gets the reason and one more try."""
    ontology = briefing.ontology
    words: dict[str, Iterable[str]] = {
        "Kinds of claim": ontology.claim_kinds,
        "Kinds of concept": ontology.concept_kinds,
        "Verbs": ontology.verbs,
    }
    instructions = "\n".join([_INSTRUCTIONS, *(f"{title}: {', '.join(each)}." for title, each in words.items())])
    blocks = [*((each.id, f"{each.kind}: {each.text}") for each in briefing.mentions), ("the sentence", sentence)]

    def previewed(reply: dict[str, Any]) -> Told:
        head = {"repo": briefing.repo, "reason": sentence, "written_by": model, "base_revision": briefing.revision}
        proposal = head | {"operations": _operations(reply, briefing, sentence)}
        try:
            preview = post("propose", json.dumps(proposal | {"preview": True}))
        except (Forbidden, Unauthorized):
            raise
        except BadInput as refusal:
            raise Unanswered(str(refusal)) from None
        return Told(proposal, Outcome.model_validate_json(preview))

    question = Question(model, instructions, fenced(blocks), schema_of(operations="object", unclear="string"))
    try:
        return asker.ask(question, previewed)
    except Unanswered as first:
        second_try = question.sent_back(str(first))
    try:
        return asker.ask(second_try, previewed, corrects=question)
    except Unanswered as second:
        raise NotUnderstood(f"{model} made no valid operations of the sentence in two tries: {second}") from None


def _operations(reply: dict[str, Any], briefing: Briefing, sentence: str) -> list[dict[str, Any]]:
    if reply.get("unclear") or not reply.get("operations"):
        why = printable("; ".join(map(str, as_list(reply.get("unclear") or "it found nothing to change"))))
        raise NotUnderstood(f"the model made no operations of the sentence: {why}")
    evidence = [{"note": f"a model's reading of: {sentence}"[:MAX_PROSE_CHARS], "basis": "person"}]

    def without_checks(fields: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in fields.items() if name not in _LEFT_OUT}

    operations = []
    for each in map(operation_of, as_list(reply["operations"])):
        if not isinstance(each, dict) or each["op"] not in (*_ADDING, *_CHANGING):
            raise Unanswered("an operation is not in one of the forms that were shown")
        if each["op"] in _CHANGING and each.get("id") not in [one.id for one in briefing.mentions]:
            raise Unanswered(f"{each.get('id')!r} is not the id of anything that was shown")
        if isinstance(by := each.get("by"), dict):
            each["by"] = without_checks(by) | {"evidence": evidence}
        operations.append(without_checks(each) | ({"evidence": evidence} if each["op"] in _ADDING else {}))
    return operations
