"""Rewrites a proposal as people and models tend to write it into the form of the typed operations.

Only shapes and field names change. A field that means nothing here is left as it is, so that validation refuses it.
"""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from graph.model import operations as ops
from graph.model.parts import Evidence, LessonParts
from graph.text.fences import unfenced

Fields = dict[str, Any]


def _synonyms(**names: str) -> dict[str, str]:
    return {other: name for name, others in names.items() for other in others.split()}


_STATED = _synonyms(
    about="subject subjects file files path paths symbol symbols folder applies_to",
    conditions="condition when applies_when only_if",
    exceptions="exception unless except not_if",
    evidence="evidences citations",
    quotes="quote",
    asked_as="phrasings questions",
)
_CLAIM = _STATED | _synonyms(
    text="statement claim content description body summary rule",
    about="target targets",
    rejected_options="rejected alternatives rejected_alternatives",
    reason="why rationale cause root_cause",
    remedy="fix solution",
    learned_from="incident incidents",
    source="sources commit pr",
)
_CONCEPT = _STATED | _synonyms(name="term", definition="text description meaning", aliases="alias synonyms")
_LINK = _STATED | _synonyms(source="from", target="to", verb="relation")
_EVIDENCE = _synonyms(
    source="file path symbol id ref url link pr pull_request issue ticket sha",
    quote="text snippet excerpt content",
    note="description comment why",
)
_OPTION = _synonyms(option="name text alternative", reason="why because")
_LESSON = _synonyms(reason="cause root_cause why", remedy="fix solution")
_ADDING = {"add_claim": _CLAIM, "add_concept": _CONCEPT, "link": _LINK}
_OPS = _synonyms(
    add_claim="claim addclaim create_claim new_claim",
    add_concept="concept addconcept create_concept new_concept",
    link="add_link add_relation relation",
    revise="update edit",
)
LESSON_KINDS = ("lesson", "gotcha", "pitfall", "warning", "bug", "risk")
_KINDS_AS_OPS = ("lesson", "constraint", "decision", "definition", "rule", "preference")
_LISTS_OF_OPERATIONS = ("operations", "operation", "ops", "proposals", "proposal", "claims", "concepts", "statements")
_LISTS = (
    *("about", "conditions", "exceptions", "evidence", "quotes", "asked_as", "rejected_options", "learned_from"),
    *("aliases", "invariants", "mappings", "derived_from", "checked_by", "contradicts", "confused_with"),
)
# Only checks and reviewers rate a statement, so a proposer's own rating has no place to go.
_IGNORED = ("confidence", "severity", "priority", "tags")
_SHOWN_CONDITION = re.compile(
    r"(?:version (?P<version>[<>=!~]\S*?)(?:, |$))?(?:path (?=\S*[/.*])(?P<path>\S+?)(?:, |$))?(?P<text>.*)", re.DOTALL
)

_FORMS: dict[str, tuple[type[Any], Fields]] = {
    "add_claim": (
        ops.AddClaim,
        {
            "kind": "constraint|decision|lesson|definition",
            "text": "…",
            "about": ["path/to/file::Class.method"],
            "conditions": ["…"],
            "evidence": [{"source": "a file, symbol, commit or #12", "quote": "…"}],
            "asked_as": ["…"],
        },
    ),
    "add_concept": (
        ops.AddConcept,
        {"kind": "object", "name": "…", "definition": "…", "aliases": ["…"], "mappings": [{"target": "path::Class"}]},
    ),
    "link": (ops.Link, {"source": "a concept", "verb": "PART_OF", "target": "a concept"}),
    "revise": (ops.Revise, {"id": "claim-…", "text": "…"}),
    "narrow": (ops.Narrow, {"id": "claim-…", "conditions": ["…"], "exceptions": ["…"]}),
    "supersede": (ops.Supersede, {"id": "claim-…", "by": {"kind": "constraint", "text": "…"}}),
    "retract": (ops.Retract, {"id": "claim-…", "reason": "…"}),
    "confirm": (ops.Confirm, {"id": "claim-…"}),
    "merge": (ops.Merge, {"id": "concept-…", "into": "concept-…"}),
}


def proposal_of(body: Mapping[str, Any], own_fields: Collection[str]) -> Fields:
    """A request with its `operations` as a list. `own_fields` are the request's, as opposed to an operation's."""
    outer = {name: value for name, value in body.items() if name in own_fields and name != "operations"}
    inner = {name: value for name, value in body.items() if name not in outer}
    if listed := listed_in(inner):
        rest = {name: value for name, value in inner.items() if name not in _LISTS_OF_OPERATIONS}
        return outer | rest | {"operations": list(map(operation_of, listed))}
    if not inner or "operations" in inner:
        return dict(body)
    # A retraction and a lesson have a `reason` of their own.
    if "reason" in outer and (inner.get("op") == "retract" or inner.keys() & LessonParts.model_fields.keys()):
        inner["reason"] = outer["reason"]
    return outer | {"operations": [operation_of(inner)]}


def listed_in(body: Mapping[str, Any]) -> list[Any]:
    """The operations under `operations`, or under another name for that list."""
    lists = (parsed(body.get(name)) for name in _LISTS_OF_OPERATIONS)
    return [one for each in lists if isinstance(each, list | dict) for one in as_list(each)]


def operation_of(written: Any) -> Any:
    if not isinstance(written := parsed(written), dict):
        return written
    fields = _with_op(written)
    if (op := fields["op"]) == "supersede" and isinstance(by := operation_of(fields.get("by")), dict):
        return fields | {"by": {name: value for name, value in by.items() if name != "op"}}
    if not isinstance(op, str) or op not in (*_ADDING, "revise", "narrow"):
        return fields
    if op in _ADDING:
        fields = {name: value for name, value in fields.items() if value is not None and name not in _IGNORED}
    fields = _renamed(fields, _ADDING.get(op, _STATED))
    fields |= {name: as_list(fields[name]) for name in _LISTS if fields.get(name) is not None}
    fields = _claim(fields) if op == "add_claim" else _concept(fields) if op == "add_concept" else fields
    if quotes := fields.pop("quotes", None):
        _add(fields, "evidence", [{"quote": each} if isinstance(each, str) else each for each in quotes])
    parts = {"evidence": _evidence, "conditions": condition_of, "exceptions": condition_of, "rejected_options": _option}
    return fields | {name: list(map(part, fields[name])) for name, part in parts.items() if fields.get(name)}


def parsed(value: Any) -> Any:
    """A list or an object that was sent as JSON text, perhaps in a code fence. Anything else as it is."""
    if isinstance(value, str) and (text := unfenced(value)).startswith(("[", "{")):
        try:
            return json.loads(text, strict=False)
        except (ValueError, RecursionError):
            pass
    return value


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value := parsed(value), list) else [value]


def valid_form(op: object, unknown: Sequence[str] = ()) -> str:
    """An example of the operation, after the field that each of the `unknown` ones may have meant."""
    op = next(iter(get_close_matches(str(op)[:40], _FORMS, 1)), "add_claim")
    model, example = _FORMS[op]
    known = [*model.model_fields, *Evidence.model_fields, *LessonParts.model_fields]
    meant = [(each, near[0]) for each in unknown if (near := get_close_matches(each[:40], known, 1)) and near != [each]]
    guesses = "".join(f"for `{wrong}` you may mean `{right}`; " for wrong, right in meant)
    return f"{guesses}a valid form is {json.dumps({'op': op} | example, ensure_ascii=False)}"


def _with_op(written: Fields) -> Fields:
    fields = dict(written)
    if len(fields) == 1 and isinstance(inner := next(iter(fields.values())), dict):  # as {"add_claim": {...}}
        fields = {"op": next(iter(fields)), **inner}
    for name in ("action", "operation", "type"):
        if isinstance(said := fields.get(name), str):
            place = "op" if _OPS.get(said, said) in _FORMS else "kind"
            if place not in fields:
                fields[place] = fields.pop(name)
    if not isinstance(op := fields.get("op", "add"), str):
        return fields
    op = re.sub("[- ]", "_", op.strip().lower())
    if (kind := op.removeprefix("add_")) in _KINDS_AS_OPS:
        return {"kind": kind} | fields | {"op": "add_claim"}
    if op in ("add", "create", "propose"):
        is_concept = fields.keys() & {"name", "term"} and ("definition" in fields or fields.get("kind") == "concept")
        op = "add_concept" if is_concept else "link" if "verb" in fields else "add_claim"
    return fields | {"op": _OPS.get(op, op)}


def _renamed(fields: Fields, synonyms: Mapping[str, str]) -> Fields:
    """A synonym beside its proper name is kept, unless both are lists that can be joined."""
    result = {name: value for name, value in fields.items() if name not in synonyms}
    for name in (each for each in fields if each in synonyms):
        if (proper := synonyms[name]) in _LISTS:
            _add(result, proper, as_list(fields[name]))
        else:
            value = f"#{fields[name]}" if name == "pr" and str(fields[name]).isdigit() else fields[name]
            result[name if proper in result else proper] = value
    return result


def _add(fields: Fields, name: str, more: list[Any]) -> None:
    fields[name] = [*as_list(fields.get(name) or []), *more]


def _claim(fields: Fields) -> Fields:
    lesson = parsed(fields.pop("lesson", {}))
    if isinstance(lesson, str) and "text" not in fields:
        fields, lesson = {"kind": "lesson", "text": lesson} | fields, {}
    if isinstance(fields.get("title"), str) and isinstance(text := fields.get("text", ""), str):
        fields["text"] = f"{fields.pop('title').rstrip('.')}: {text}" if text else fields.pop("title")
    has_parts = lesson or fields.keys() & {"symptom", "trigger", "remedy", "learned_from"}
    if has_parts and str(fields.get("kind", "lesson")).lower() in LESSON_KINDS:
        fields["kind"] = "lesson"
    flat = [name for name in LessonParts.model_fields if name in fields]
    if fields.setdefault("kind", "constraint") == "lesson" and isinstance(lesson, dict):
        lesson = _renamed(lesson, _LESSON) | {name: fields.pop(name) for name in flat}
    elif isinstance(fields.get("text"), str):
        # Only a lesson has places for these.
        fields["text"] = " ".join([fields["text"], *(f"{name.title()}: {fields.pop(name)}" for name in flat)])
        if "learned_from" in fields:
            _add(fields, "evidence", [{"source": each} for each in fields.pop("learned_from")])
    if "source" in fields:
        sources, quotes = as_list(fields.pop("source")), fields.get("quotes") or []
        if len(sources) == 1 and quotes and all(isinstance(each, str) for each in [*sources, *quotes]):
            fields["quotes"] = [{"source": sources[0], "quote": each} for each in quotes]
        else:
            _add(fields, "evidence", sources)
    return fields | ({"lesson": lesson} if lesson else {})


def _concept(fields: Fields) -> Fields:
    places = [*fields.pop("mappings", []), *fields.pop("about", [])]
    mappings = [{"target": each} if isinstance(each, str) else each for each in places]
    kind = "object" if (said := fields.get("kind", "concept")) in ("concept", "term", "definition") else said
    return fields | {"kind": kind} | ({"mappings": mappings} if mappings else {})


def _evidence(written: Any) -> Any:
    if isinstance(written, str):
        is_reference = re.fullmatch(r"(?i)(?:(?:commit|pr|pull request|issue) )?[!-~]+", written.strip())
        return {"source" if is_reference else "note": written}
    if not isinstance(written, dict):
        return written
    fields = _renamed({name: value for name, value in written.items() if value not in (None, "")}, _EVIDENCE)
    # The service finds the lines, and the source tells what sort of thing it is.
    for name in ("line", "lines", "type", "kind"):
        fields.pop(name, None)
    if "commit" in fields and "source" not in fields:
        fields["source"] = fields.pop("commit")
    return fields | ({"source": f"#{fields['source']}"} if isinstance(fields.get("source"), int) else {})


def condition_of(written: Any) -> Any:
    """A range or a path may be written as answers show it. A version that is no range, such as `v2`, stays words."""
    if isinstance(written, str) and (shown := _SHOWN_CONDITION.fullmatch(written.strip())):
        written = shown.groupdict() if shown["version"] or shown["path"] else written
    if not isinstance(written, dict):
        return written
    fields = {name: value for name, value in written.items() if value not in (None, "")}
    try:
        SpecifierSet(str(fields.get("version", "")))
    except InvalidSpecifier:
        fields["text"] = ", ".join(map(str, filter(None, [f"version {fields.pop('version')}", fields.get("text")])))
    return fields


def _option(written: Any) -> Any:
    return _renamed(written, _OPTION) if isinstance(written, dict) else {"option": written}
