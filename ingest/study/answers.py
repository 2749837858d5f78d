"""Turns a model's answers into proposals, by the checks of any other, and records which leads were answered."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from pydantic import TypeAdapter, ValidationError

from graph.errors import BadInput, Forbidden, NotFound
from graph.govern import proposals
from graph.govern.changes import Changes
from graph.govern.planning import form_created_by
from graph.govern.references import References
from graph.model.access import personal_scope
from graph.model.govern import ProposeRequest
from graph.model.ids import proposal_key
from graph.model.operations import AddClaim, AddConcept, Link, Operation
from graph.model.parts import MAX_PROSE_CHARS, Evidence
from graph.model.slips import listed_in, operation_of
from graph.model.study import Lead, Receipt, Studied
from graph.query.statement_text import one_line
from graph.text.hashing import digest
from ingest.study.instructions import FORMS

_OPERATION: TypeAdapter[Operation] = TypeAdapter(Operation)
_NOTHING = ("nothing", "nothing_to_learn", "skip")
# A lead's text may try to steer the model, so an answer can never gate work or look verified.
_FORBIDDEN = ("blocking", "waives", "checked_by", "assertion", "scope")
_DESCRIBES = {"chat": "requirement", "document": "requirement", "schema": "hypothesis"}
_KINDS = {"fix": "lesson", "hotspot": "lesson", "revert": "decision"}
# Any source has "the" or "self". In bytes, since three Chinese characters already say something.
_LEAST_QUOTE_BYTES = 8
_MOST_COMMITS = 50


def lead_named_by(answer: Mapping[str, Any]) -> str:
    return str(answer.get("lead") or answer.get("lead_id") or answer.get("id") or "").strip()[:100]


class Answers:
    def __init__(self, changes: Changes, repo: str, written_by: str) -> None:
        self._changes = changes
        self._repo = repo
        self._written_by = written_by

    def take(self, answer: Mapping[str, Any], lead: Lead | None) -> Iterator[Receipt]:
        """A refusal concerns one statement. A lead counts as answered once any answer to it is taken."""
        if lead is None:
            reason = "there is no such lead; give `lead` as it was handed out, or ask again if the repo has changed"
            yield Receipt(lead=lead_named_by(answer), fate="refused", reason=reason)
            return
        fields = {name: each for name, each in answer.items() if each not in (None, "", [], {}, False)}
        fields = {name: each for name, each in fields.items() if name not in ("lead", "lead_id", "id")}
        prevents = fields.pop("prevents", None)
        if why := _why_nothing(fields):
            self._record(lead, why)
            yield Receipt(lead=lead.id, fate="nothing")
            return
        for written in listed_in(fields) or [fields]:
            try:
                receipt = self._propose(lead, written, prevents)
            except ValidationError as error:
                faults = "; ".join(f"{'.'.join(map(str, x['loc'][1:]))}: {x['msg']}" for x in error.errors()[:4])
                yield Receipt(lead=lead.id, fate="refused", reason=f"{faults}. The valid forms are:\n{FORMS}")
            except (BadInput, NotFound, Forbidden) as refusal:
                yield Receipt(lead=lead.id, fate="refused", reason=str(refusal))
            else:
                self._record(lead, None)
                yield receipt

    def _propose(self, lead: Lead, written: Any, prevents: object) -> Receipt:
        changes, notes = self._changes, list[str]()
        if isinstance(written, dict):
            prevents = written.get("prevents") or prevents
            written = {name: each for name, each in written.items() if name != "prevents"}
        operation = _OPERATION.validate_python(_with_defaults(lead, written))
        if not isinstance(operation, AddClaim | AddConcept | Link):
            raise BadInput(f"an answer only adds a statement; send `{operation.op}` with `propose`")
        if given := [name for name in _FORBIDDEN if getattr(operation, name, None)]:
            raise BadInput(f"an answer cannot have `{given[0]}`; send such a statement with `propose`")
        references = References(changes.visible, notes)
        operation.evidence = _evidence(references, lead, operation.evidence, self._commits_at(lead), notes)
        words = operation.model_dump(include={"text", "name", "definition", "source", "verb", "target"})
        # The same answer is proposed once, even after a rejection.
        name = f"{form_created_by(operation)}-{digest(self._repo, lead.id, words)[:12]}"
        if (earlier := changes.get(proposal_key(name))) and not earlier.is_undone:
            return Receipt(lead=lead.id, fate="known", id=name, reason=earlier.status_reason or "it awaits review")
        reason = f"prevents: {prevents}" if prevents else f"from {lead.kind}: {lead.title}"
        request = ProposeRequest(
            operations=references.completed([operation]),
            repo=self._repo,
            reason=reason[:MAX_PROSE_CHARS],
            written_by=self._written_by,
        )
        proposal = proposals.draft(changes.nested(), request, name).proposal
        changes.update(proposal, direct=True, lead=lead.id, value=round(lead.value, 2))
        text = one_line(proposal.text.removeprefix("added: "))
        return Receipt(lead=lead.id, fate="proposed", id=name, text=text, reason="; ".join(notes) or None)

    def _commits_at(self, lead: Lead) -> list[str]:
        """The newest commits to the lead's files, which an agent may have read in the log."""
        if self._repo not in self._changes.visible.view.steps:
            return []
        history = self._changes.visible.code(self._repo).history
        files = {each.partition("::")[0] for each in lead.about}
        touching = (each.id for each in reversed(history.commits) if not files.isdisjoint(history.touched(each)))
        return list(islice(touching, _MOST_COMMITS))

    def _record(self, lead: Lead, nothing: str | None) -> None:
        user, name = self._changes.caller.user, f"studied-{digest(self._repo, lead.id)[:16]}"
        if isinstance(earlier := self._changes.get(name), Studied) and earlier.is_live and not earlier.nothing:
            return
        # What a model says of a lead is for those who may read the lead.
        scopes = {self._repo, *(scope for each in lead.about for scope in self._changes.scopes_of(each))}
        record = Studied(
            form="studied",
            id=name,
            scopes=sorted(scopes | ({personal_scope(user)} if lead.kind == "chat" else set())),
            scope=self._repo,
            lead=lead.id,
            author=user,
            written_by=self._written_by,
            nothing=nothing and one_line(nothing, 300),
        )
        self._changes.put(record, direct=True)


def _why_nothing(fields: Mapping[str, Any]) -> str | None:
    """Also as {"kind": "nothing", "reason": ...} or {"answer": "nothing to learn"}."""
    if not fields.keys() & {"text", "definition", "verb"} or fields.get("kind") in _NOTHING:
        for name, each in fields.items():
            if name in _NOTHING or str(each).lower().startswith("nothing"):
                said = [fields.get("reason"), fields.get("why"), fields.get("text"), each]
                return next((one for one in said if isinstance(one, str)), "no reason was given")
    return None


def _with_defaults(lead: Lead, written: Any) -> Any:
    """The answer as an operation, with what its lead already settles."""
    if not isinstance(fields := operation_of(written), dict):
        return fields
    if fields["op"] == "add_claim" and fields["kind"] == "constraint" and "constraint" not in written.values():
        fields = operation_of({"kind": _KINDS.get(lead.kind, "constraint")} | written)
    own = {each.rpartition("::")[2].rpartition(".")[2]: each for each in lead.about if "::" in each}
    defaults: dict[str, Any] = {"describes": _DESCRIBES.get(lead.kind, "implementation")}
    if fields["op"] == "add_claim":
        fields["about"] = [own.get(str(each), each) for each in fields.get("about") or lead.about]
        defaults |= {"learned_from": lead.incidents} if fields["kind"] == "lesson" else {}
    elif fields["op"] == "add_concept":
        defaults["mappings"] = [{"target": each} for each in lead.about]
    return defaults | fields


def _evidence(
    references: References, lead: Lead, given: list[Evidence], commits: list[str], notes: list[str]
) -> list[Evidence]:
    """The quotes that are found, each with its source. One is enough, so a stray one costs no second call."""
    sources = [*(each.source for each in lead.passages if each.source), *lead.about]
    found, missing = [], []
    for each in (each for each in given if each.quote):
        named = references.find(each.source) if each.source else None
        is_telling = len("".join((each.quote or "").split()).encode()) >= _LEAST_QUOTE_BYTES
        placed = references.quoted(each, [named.id, *sources] if named else sources) if is_telling else []
        placed = placed or (references.quoted(each, commits, alone=True) if is_telling else [])
        found += placed
        missing += [] if placed else [(each.quote or "")[:60]]
    if lead.kind == "schema":
        return found or [Evidence(note=f"read from the schema of {lead.title}", basis="name")]
    if not found:
        fault = f"the quote {missing[0]!r} is too short, or is not in" if missing else '"quotes" needs a passage of'
        raise BadInput(f"{fault} the lead's messages, tickets, chat or present code; copy one exactly")
    notes += [f"the quote {each!r} was not found, and is left out" for each in missing]
    return [*found, *(each for each in given if each.note and not each.quote)]
