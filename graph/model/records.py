"""What a knowledge timeline stores. No request has any of these types."""

import re
from datetime import datetime
from operator import not_
from typing import ClassVar, Literal

from pydantic import BaseModel, Field

from graph.model.base import Request
from graph.model.data import Verdict
from graph.model.ids import edge_id, is_chat_id
from graph.model.measurements import REVIEW_ORIGIN, JoinState, Reconciled
from graph.model.ontology import Ontology
from graph.model.operations import Operation
from graph.model.options import Grade
from graph.model.parts import ClaimBody, ConceptBody, Moment, Ref, RelationBody, Stated, with_refs
from graph.model.table_names import tables_of
from graph.model.ticket import Delivery
from graph.model.ticket_history import TicketHistory
from graph.model.traces import Traffic

Status = Literal["active", "needs_review", "superseded", "retracted"]
Confidence = Literal["certain", "possible"]
TicketLinkVerb = Literal["FIXED_BY", "MERGED_AS", "INCLUDES", "MENTIONED_BY", "DUPLICATE_OF", "SURFACED_AT"]
Risk = Literal["low", "high"]
# Begins the last line of a metric's title, so that whatever shows a title shows the formula.
FORMULA = "\nformula: "
# The fields that the service maintains, and that do not affect a record's meaning.
BOOKKEEPING = {"cites", "despite", "edges", "flags", "scopes", "status", "status_reason", "tested"}
# The status reasons of a ticket that was retracted because of its tracker.
WITHHELD, DELETED = "its tracker made it confidential", "it was deleted in its tracker"
_UNDONE = re.compile(r"revision \d+ was undone|undone back to snapshot .+", re.DOTALL)
_EXTRACTED_FROM_CHAT = re.compile(r"extracted by (?:chat|model/chat/\w+) from ")
_WEIGHT_OF_BASIS = {"code": 3, "document": 2, "person": 1, None: 1, "name": 0}


class EdgeRef(BaseModel):
    id: str
    type: str
    source: str
    target: str

    @classmethod
    def between(cls, edge_type: str, source: str, target: str) -> "EdgeRef":
        return cls(id=edge_id(edge_type, source, target), type=edge_type, source=source, target=target)


class Citation(BaseModel):
    text_hash: str
    shape_hash: str = Field(
        description="Of the text without the name that it defines or its indentation, which a move keeps."
    )
    lines: str | None = Field(
        default=None, description="For a symbol: a hash of each line of code, with spaces between."
    )
    commit: str | None = Field(default=None, description="At which it was approved.")
    origin: str | None = Field(default=None, description="The id that it had then, if it has moved since.")
    formerly: list[str] = Field(default=[], description="The ids that it had before that, for a rewritten history.")
    absent_quotes: list[str] = Field(default=[], description="Hashes of the quotes that it lacked even then.")


class Flag(BaseModel):
    """Something that happened, and that makes a statement doubtful. What the code shows needs no such record."""

    reason: str
    until: str | None = Field(default=None, description="It clears when this is back. Otherwise it needs a reviewer.")
    revision: int | None = Field(default=None, description="Tells two flags with the same reason apart.")


class Check(BaseModel):
    """The record of one machine check."""

    kind: Literal["structure", "test"]
    outcome: Literal["passed", "failed", "inconclusive"]
    subject: str
    commit: str
    detail: str | None = None


class Record(Request):
    label: ClassVar[str]

    id: str
    scopes: list[str] = Field([], description="Its own and those of all that it refers to. A reader needs every one.")
    status: Status = "active"
    status_reason: str | None = None
    edges: list[EdgeRef] = Field([], description="The ends of the edges that it refers to.")

    @property
    def is_live(self) -> bool:
        return self.status in ("active", "needs_review")

    @property
    def is_undone(self) -> bool:
        """It is retracted only because the write that made it was undone, not because it is wrong."""
        return self.status == "retracted" and bool(_UNDONE.fullmatch(self.status_reason or ""))

    @property
    def is_withdrawn(self) -> bool:
        """Somebody retracted it."""
        return self.status == "retracted" and not self.is_undone

    @property
    def title(self) -> str:
        raise NotImplementedError

    def refs(self) -> list[str]:
        """Every id that it refers to."""
        found: dict[str, str] = {}
        with_refs(self, lambda ref: found.setdefault(ref, ref))
        return list(found)


class Statement(Record, Stated):
    author: str = ""
    supersedes: list[Ref] = []
    held_until: Moment | None = Field(None, description="For a superseded one: when its successor began to hold.")
    cites: dict[str, Citation] = {}
    despite: list[Ref] = Field([], description="The code and edges that were gone already when it was confirmed.")
    flags: list[Flag] = []
    checks: list[Check] = []
    tested: dict[str, list[Check]] = Field({}, description="Its tests' latest results, by a hash of the cited code.")

    @property
    def predates_flags(self) -> bool:
        """It was flagged in formats 1 to 4, which kept only `status_reason`."""
        return self.status == "needs_review" and "flags" not in self.model_fields_set

    def grade_at(self, moment: datetime) -> Grade:
        """The grade is computed, so no request can set it. Review gives `asserted`, and only checks give `verified`."""
        if self.verdict and self.verdict.grade != "verified":
            return self.verdict.grade
        if self.gap:
            return "gap"
        if self.has_expired(moment):
            return "candidate"
        return "verified" if self.is_verified else "asserted"

    @property
    def verdict(self) -> Verdict | None:
        """What the data showed, which outranks any review."""
        return None

    @property
    def is_found(self) -> bool:
        """It was read from a schema or measured, and did not come from a review."""
        return self.verdict is not None

    @property
    def is_verified(self) -> bool:
        if self.verdict:
            return self.status == "active" and not self.gap and self.verdict.grade == "verified"
        # Code shows what the code does, not what it should do.
        telling = [each for each in self.checks if each.kind == "test" or self.describes == "implementation"]
        outcomes = {each.outcome for each in telling}
        return self.status == "active" and not self.gap and "passed" in outcomes and "failed" not in outcomes

    def has_expired(self, moment: datetime) -> bool:
        return self.expires is not None and self.expires <= moment

    def holds_at(self, moment: datetime) -> bool:
        """Whether it applies at that valid time. An expired statement still does, with a lower grade."""
        stands = self.is_live or (self.status == "superseded" and bool(self.held_until and moment < self.held_until))
        return stands and not (self.valid_from and moment < self.valid_from)

    @property
    def evidence_weight(self) -> int:
        """Evidence from code outranks that from documents, a person's word, and last of all names."""
        weights = [_WEIGHT_OF_BASIS[each.basis] for each in self.evidence]
        return max(weights, default=_WEIGHT_OF_BASIS[None]) + (_WEIGHT_OF_BASIS["code"] if self.is_verified else 0)


class Claim(Statement, ClaimBody):
    label = "Claim"
    form: Literal["claim"]
    reconciled: Reconciled | None = Field(None, exclude_if=not_)

    @property
    def verdict(self) -> Verdict | None:
        return self.reconciled.verdict if self.reconciled else None

    @property
    def title(self) -> str:
        return self.text


class Concept(Statement, ConceptBody):
    label = "Concept"
    form: Literal["concept"]

    @property
    def title(self) -> str:
        formula = " ".join((self.whole_formula or "not recorded (missing)").split())
        return f"{self.name}: {self.definition}" + (FORMULA + formula if self.kind == "metric" else "")


class Relation(Statement, RelationBody):
    label = "Relation"
    form: Literal["relation"]
    sentence: str = Field("", description="The names of its ends around its verb.")
    join: JoinState | None = Field(None, exclude_if=not_)

    @property
    def tables(self) -> list[str]:
        """Those that it joins."""
        return tables_of([self.source, self.target]) if self.join else []

    @property
    def verdict(self) -> Verdict | None:
        return self.join.measured.verdict if self.join and self.join.measured else None

    @property
    def is_found(self) -> bool:
        return self.join is not None and REVIEW_ORIGIN not in self.join.grounds

    @property
    def is_verified(self) -> bool:
        """No test verifies a join."""
        return super().is_verified and not (self.join and self.verdict is None)

    def grade_at(self, moment: datetime) -> Grade:
        grade = super().grade_at(moment)
        return "candidate" if grade == "asserted" and self.join and not self.join.is_accepted else grade

    @property
    def title(self) -> str:
        return f"{self.sentence}: {self.text}" if self.text else self.sentence


class Remark(Record):
    text: str
    about: list[Ref] = []

    @property
    def title(self) -> str:
        return self.text


class Contradiction(Remark):
    """About its two sides."""

    label = "Contradiction"
    form: Literal["contradiction"]


class Tombstone(Remark):
    """About a retracted code fact, under every id that it has had. Indexing it again does not revive it."""

    label = "Tombstone"
    form: Literal["tombstone"]
    valid_from: Moment | None = None


class Feedback(Remark):
    label = "Feedback"
    form: Literal["feedback"]
    author: str
    verdict: str
    question: str | None = None


class RuledOut(Remark):
    """About a lesson that did not explain one case. Its text is the observation that showed so."""

    label = "RuledOut"
    form: Literal["ruled_out"]
    author: str
    time: datetime
    case: str | None = None


class Proposal(Remark):
    """It awaits review while it is live."""

    label = "Proposal"
    form: Literal["proposal"]
    author: str
    reason: str | None = None
    operations: list[Operation]
    named_scope: str | None = Field(description="The scope of a new statement that names none.")
    home: str | None = Field(description="Failing that, the scope of one that refers to nothing.")
    risk: Risk
    risk_reasons: list[str] = []
    asked_risk: Risk
    bases: dict[str, str] = Field(description="A hash of each statement that it changes, as it was when proposed.")
    cited: dict[str, str] = Field(description="A hash of the code that it cites, likewise.")
    cites: dict[str, dict[str, Citation]] = Field({}, description="The same in full, for each statement.")
    decided_in: int | None = None
    written_by: str | None = Field(None, description="The agent, model or program that wrote it for its author.")
    lead: str | None = Field(None, description="The lead of `study` that it answers.")
    value: float | None = Field(None, description="Of that lead, from 0 to 1.")
    edited_by: str | None = Field(None, description="The reviewer who last changed its operations.")
    edited_in: int | None = None
    edits: str | None = Field(None, description="What that reviewer changed, and what it was before.")

    @property
    def is_from_chat(self) -> bool:
        """Then only its author and reviewers see it. Up to format 4, a chat's id was like a document's."""
        bodies = (getattr(each, "by", each) for each in self.operations)
        sources = (one.source or "" for each in bodies for one in getattr(each, "evidence", None) or [])
        is_marked = _EXTRACTED_FROM_CHAT.match(self.reason or "") or (self.lead or "").startswith("chat-")
        return bool(is_marked) or any(map(is_chat_id, sources))


class Snapshot(Remark):
    label = "Snapshot"
    form: Literal["snapshot"]
    revision: int
    home: str | None = Field(default=None, description="The repo in whose checkout it was taken.")


class OntologyVersion(Remark):
    label = "OntologyVersion"
    form: Literal["ontology"]
    version: int
    extension: Ontology


class Tracked(Record):
    """What a tracker holds."""

    dossier: TicketHistory

    @property
    def delivery(self) -> Delivery:
        """All its deliveries as one."""
        return self.dossier.present

    @property
    def title(self) -> str:
        return self.delivery.title or f"{self.delivery.key} (no title)"

    def existed_at(self, moment: datetime | None) -> bool:
        """None means now, and is always true, even if the tracker's clock or time zone dates it in the future."""
        return moment is None or self.dossier.first_sign <= moment

    def refs(self) -> list[str]:
        return []


class Ticket(Tracked):
    label = "Ticket"
    form: Literal["ticket"]


class PullRequest(Tracked):
    label = "PullRequest"
    form: Literal["pull"]


class TicketLink(Record):
    """An edge from a ticket or a pull request, with what it rests on. It needs the scopes of both its ends."""

    label = "Tie"
    form: Literal["tie"]
    verb: TicketLinkVerb
    source: Ref
    target: Ref
    confidence: Confidence
    basis: str
    repo: str = Field(description="Whose commits and pull requests it was found in.")
    commit: str | None = Field(None, description="It holds only where this commit of `repo` is in the history.")
    since: Moment | None = None
    rests_on: list[str] = Field([], description="The pull request and the links that it follows from.")
    commits: list[str] = Field([], description="For a fix: it lapses where all of these stand reverted.")
    reopenings: list[tuple[Moment, Moment | None]] = Field([], description="For a fix: when it did not count.")
    incident: str | None = Field(None, description="For the fix of a bug: the Incident of `commit`.")
    fixed_at: list[str] = Field([], description="Only where the commit's message did not make it an Incident.")
    tests: list[str] = Field([], description="Likewise, the regression tests.")
    surfaced_at: list[str] = []

    @property
    def title(self) -> str:
        return f"{self.source} {self.verb} {self.target} ({self.confidence}): {self.basis}"

    @property
    def incident_via(self) -> str:
        """The `via` of the edges that it gives its incident."""
        return f"{self.id}/incident"

    def reopened_at(self, moment: datetime | None) -> datetime | None:
        """The reopening that is in force then. None is the present."""
        if moment is None:
            return next((start for start, end in self.reopenings if end is None), None)
        return next((start for start, end in self.reopenings if start <= moment and (not end or moment < end)), None)

    def refs(self) -> list[str]:
        return [self.source, self.target]


class Observation(Record):
    """A call between services that a trace showed."""

    label = "Observation"
    form: Literal["observation"]
    traffic: Traffic
    first: Moment | None = None

    @property
    def title(self) -> str:
        return self.traffic.title

    def shows_at(self, moment: datetime | None) -> bool:
        return moment is None or self.first is None or self.first <= moment


class Material(Record):
    """A source or a part of one: a document, a section, a table. It is read and not decided, so it has no grade."""

    partition: ClassVar[str] = "unsearched"

    def lookup_keys(self) -> list[str]:
        """What finds it while it is live, besides the ids that it refers to."""
        return []

    def links(self) -> list[tuple[str, str, str, Confidence]]:
        """Its edges, as type, source, target and confidence."""
        return []

    @property
    def summary(self) -> str:
        """The text to embed. If it is empty, the record has no vector."""
        return ""

    @property
    def words(self) -> str:
        """The text that search indexes."""
        return ""


class Withheld(Material):
    """That a ticket is confidential, or comments that came before their ticket. No caller sees its scopes."""

    label = "Ticket"
    form: Literal["withheld"]
    scope: str
    ticket: str = Field(description="The id that the ticket has, or would have.")
    dossier: TicketHistory

    @property
    def title(self) -> str:
        return f"{self.ticket} (withheld)"

    def refs(self) -> list[str]:
        return []
