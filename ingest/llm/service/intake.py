"""Takes a model's candidates into the review queue, unless they are in effect or waiting already."""

from collections.abc import Collection, Iterator

from graph.errors import BadInput
from graph.govern.changes import Changes
from graph.govern.checks import failure_of, run_checks
from graph.govern.data.joins import known_join
from graph.govern.extraction import SourceUpdater
from graph.govern.proposals import public_id
from graph.govern.quotes import checked_evidence
from graph.model.extraction import Body, Extraction, Finding
from graph.model.ids import proposal_key
from graph.model.llm import BY_NAME, CandidateUpload, Receipt
from graph.model.origins import Source, Yield, source_id
from graph.model.parts import ClaimBody, ConceptBody, Evidence, RelationBody, Stated
from graph.model.records import Claim, Proposal, Record, Statement
from graph.model.table_names import JOINS, join_key
from graph.model.tables import Table, Tabular
from graph.query.context import ReadContext
from graph.query.data.finding import tabular_named
from graph.query.knowledge import Knowledge
from graph.text.terms import name_key, units_of
from ingest.llm.service.candidates import is_chat, source_of

_BY_A_MODEL = "extracted by model/"


class Intake:
    """Takes one anchor's candidates into the review queue. None is accepted without review, whoever sends it."""

    def __init__(self, changes: Changes, upload: CandidateUpload) -> None:
        self._changes = changes
        self._upload = upload
        self._earlier = self._yields()
        self._keeps = [key for key, each in self._earlier.items() if self._is_decided(each)]
        replaced = [each.id for key, each in self._earlier.items() if key not in self._keeps]
        self._existing = _ExistingStatements(changes.visible.knowledge, upload.repo, replaced=replaced)
        self._own: dict[str, str] = {}  # the concepts that go along, by name
        self.receipts: dict[str, Receipt] = {}

    def take(self, updater: SourceUpdater) -> None:
        candidates, berth = self._upload.candidates, self._upload.berth
        if len({each.key for each in candidates}) < len(candidates):
            raise BadInput("two candidates have the same key")
        findings = []
        for each in sorted(candidates, key=lambda each: isinstance(each.statement, RelationBody)):
            try:
                if statement := self._admitted(each.key, each.statement):
                    findings.append(Finding(key=each.key, statement=statement))
            except BadInput as refusal:
                self.receipts[each.key] = Receipt(fate="refused", reason=str(refusal))
        source = self._source()
        text = berth.text or (source.text if source else None)
        head = {"name": berth.source, "text": text, "extractor": berth.extractor, "version": berth.stamp}
        head |= {"kind": "chat"} if is_chat(berth) else {}
        updater.take([Extraction.model_validate(head | {"findings": findings, "keeps": self._keeps})])
        yields, reasons = self._yields(), [each.reason for each in updater.skipped]
        for key in (each.key for each in findings):
            why = next((each.removeprefix(f"{key}: ") for each in reasons if each.startswith(f"{key}: ")), None)
            refused = Receipt(fate="refused", reason=why or "; ".join(reasons))
            checked = self.receipts.get(key, Receipt(fate="proposed"))
            self.receipts[key] = self._receipt(yields[key].id, checked) if key in yields else refused

    def _admitted(self, key: str, body: Body) -> Body | None:
        if key in self._keeps:
            self.receipts[key] = self._receipt(self._earlier[key].id, Receipt(fate="known"))
            return None
        if isinstance(body, ConceptBody):
            if other := self._existing.concept(body.name):
                self.receipts[key] = Receipt(id=other, fate="known", reason="there is a concept of this name")
                return None
            body = body.model_copy(update={"sources": self._sources(body)}) if body.sources else body
            self._own[body.name.casefold()] = f"${key}"
        elif isinstance(body, RelationBody) and body.verb == JOINS:
            return self._join(key, body)
        elif isinstance(body, RelationBody):
            body = body.model_copy(update={"source": self._end(body.source), "target": self._end(body.target)})
            if body.source == body.target:
                raise BadInput("it links a thing to itself")
        elif other := self._existing.claim(body):
            self.receipts[key] = Receipt(id=other, fate="known", reason="a claim rests on this quote already")
            return None
        elif body.assertion:
            self.receipts[key] = Receipt(fate="proposed", verified=self._is_verified(body))
        return body

    def _join(self, key: str, link: RelationBody) -> RelationBody | None:
        """Proposes a join, unless it is stored already. A stored one is checked against the data without a review."""
        child, parent = self._tabular(link.source), self._tabular(link.target)
        receipt = self.receipts[key] = Receipt(fate="proposed", join=(child.name, parent.name))
        if (known := known_join(self._changes, join_key([(child.id, parent.id)]))) is None:
            return link.model_copy(update={"source": child.id, "target": parent.id})
        receipt.id, receipt.fate, receipt.verified = known.id, "known", known.is_verified
        receipt.reason = f"it is {known.grade_at(self._changes.moment) if known.is_live else known.status}"
        return None

    def _sources(self, metric: ConceptBody) -> list[str]:
        """Where no schema is known, a document's metric stands without its columns."""
        has_schema = any(each.scope == self._upload.repo for each in self._changes.live(Table))
        return [self._tabular(each).id for each in metric.sources] if has_schema else []

    def _tabular(self, ref: str) -> Tabular:
        context = self._changes.visible
        record = context.knowledge.get(ref)
        found = [record] if isinstance(record, Tabular) else tabular_named(context, ref)
        if len(own := [each for each in found if each.scope == self._upload.repo]) != 1:
            raise BadInput(f"{ref[:80]!r} is not one table or column of {self._upload.repo}")
        return own[0]

    def _is_verified(self, body: ClaimBody) -> bool:
        """Raises if the code graph shows the opposite."""
        code, assertion = self._changes.visible, body.assertion
        if not assertion or not all(map(code.document, (assertion.source, assertion.target))):
            return False
        claim = Claim(form="claim", id="", **body.model_dump(exclude_unset=True, exclude={"checked_by"}))
        claim.checks = run_checks(code, claim, lambda _: {})
        if failure := failure_of(claim):
            raise BadInput(failure)
        return claim.is_verified

    def _end(self, ref: str) -> str:
        if not ref.startswith(BY_NAME):
            return ref
        name = ref.removeprefix(BY_NAME)
        if found := self._own.get(name.casefold()) or self._existing.concept(name):
            return found
        raise BadInput(f"no concept is named {name[:80]!r}")

    def _is_decided(self, earlier: Yield) -> bool:
        """Whether a reviewer decided on it. That stands while its quotes do, however a model words it the next time."""
        record = self._standing(earlier.id)
        body = _body_of(record) if record else None
        if record is None or body is None or record.status == "needs_review":
            return False
        is_decided = isinstance(record, Statement) or record.status == "retracted"
        return is_decided and all(map(self._stands, body.evidence))

    def _stands(self, evidence: Evidence) -> bool:
        text = self._upload.berth.text
        if text and evidence.source == source_id(self._upload.repo, self._upload.berth.source):
            return " ".join((evidence.quote or "").split()) in " ".join(text.split())
        return _still_quoted(self._changes.code, evidence)

    def _receipt(self, statement_id: str, checked: Receipt) -> Receipt:
        record = self._standing(statement_id)
        if isinstance(record, Proposal) and record.is_live:
            return checked.model_copy(update={"id": statement_id, "fate": "proposed"})
        if record is None or not self._changes.caller.sees(record.scopes):
            return Receipt(fate="known")
        verified = isinstance(record, Statement) and record.is_verified
        reason = "a reviewer turned it down" if record.status == "retracted" else f"it is {record.status}"
        return Receipt(id=statement_id, fate="known", reason=reason, verified=verified)

    def _standing(self, statement_id: str) -> Record | None:
        return self._changes.get(statement_id) or self._changes.get(proposal_key(statement_id))

    def _source(self) -> Source | None:
        return source_of(self._changes.visible.given(self._changes.as_seen()), self._upload.repo, self._upload.berth)

    def _yields(self) -> dict[str, Yield]:
        source = self._source()
        extracted = source.harvests.get(self._upload.berth.extractor) if source else None
        return extracted.yields if extracted else {}


def proposals_without_quote(context: ReadContext, repo: str) -> list[str]:
    """A model's waiting proposals whose quote is gone. If their anchor is gone too, no later run would end them."""
    waiting = (each for each in context.knowledge.live(Proposal) if (each.reason or "").startswith(_BY_A_MODEL))
    # A reviewer cannot read another person's chat, and so cannot tell.
    readable = (each for each in waiting if not each.is_from_chat or each.author == context.view.caller.user)
    bodies = ((each.id, _body_of(each)) for each in readable if each.named_scope == repo)
    return [key for key, body in bodies if body and not all(_still_quoted(context, each) for each in body.evidence)]


class _ExistingStatements:
    """Finds what is in effect or awaits review already, by name or by quote, since a model's wording varies."""

    def __init__(self, knowledge: Knowledge, scope: str, *, replaced: Collection[str]) -> None:
        """`replaced` are being proposed anew. They do not count, nor does what they were to supersede."""
        self._knowledge = knowledge
        self._scope = scope
        waiting = (knowledge.get(proposal_key(each)) for each in replaced)
        olds = [getattr(each.operations[0], "id", "") for each in waiting if isinstance(each, Proposal)]
        self._replaced = {*replaced, *olds}

    def concept(self, name: str) -> str | None:
        records = [*self._knowledge.under(name_key(units_of(name)), Record), *self._knowledge.live(Proposal)]
        cards = ((key, each) for key, each in self._bodies(records) if isinstance(each, ConceptBody))
        return next(
            (key for key, each in cards if name.casefold() in map(str.casefold, [each.name, *each.aliases])), None
        )

    def claim(self, claim: ClaimBody) -> str | None:
        """One of the same kind, from the same words of the same source."""
        quotes = _quotes(claim)
        records = [each for source, _ in quotes for each in self._knowledge.under(source or "", Record)]
        claims = ((key, each) for key, each in self._bodies(records) if isinstance(each, ClaimBody))
        return next((key for key, each in claims if each.kind == claim.kind and quotes & _quotes(each)), None)

    def _bodies(self, records: list[Record]) -> Iterator[tuple[str, Stated]]:
        for record in records:
            key, body = public_id(record) if isinstance(record, Proposal) else record.id, _body_of(record)
            if body and record.is_live and body.scope == self._scope and key not in self._replaced:
                yield key, body


def _body_of(record: Record) -> Stated | None:
    """A statement, or the first that a proposal would add."""
    body = getattr(record.operations[0], "by", record.operations[0]) if isinstance(record, Proposal) else record
    return body if isinstance(body, Stated) else None


def _still_quoted(context: ReadContext, evidence: Evidence) -> bool:
    try:
        checked_evidence(context, evidence.model_copy(update={"commit": None}))
    except BadInput:
        return False
    return True


def _quotes(body: Stated) -> set[tuple[str | None, str]]:
    return {(each.source, " ".join(each.quote.split())) for each in body.evidence if each.quote}
