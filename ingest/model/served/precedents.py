"""What is in effect or awaits review already. A model words a thing anew each time, so words cannot tell."""

from collections.abc import Collection, Iterator

from graph.errors import BadInput
from graph.govern.proposals import public_id
from graph.govern.quotes import checked_evidence
from graph.ids import proposal_key
from graph.retrieve.knowledge import Knowledge
from graph.retrieve.names import name_key, units_of
from graph.retrieve.reading import Reading
from graph.wire.parts import ClaimBody, ConceptBody, Evidence, Stated
from graph.wire.records import Proposal, Record

_BY_A_MODEL = "extracted by model/"


class Precedents:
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
            key, body = public_id(record) if isinstance(record, Proposal) else record.id, body_of(record)
            if body and record.is_live and body.scope == self._scope and key not in self._replaced:
                yield key, body


def body_of(record: Record) -> Stated | None:
    """A statement, or the first that a proposal would add."""
    body = getattr(record.operations[0], "by", record.operations[0]) if isinstance(record, Proposal) else record
    return body if isinstance(body, Stated) else None


def unfounded(reading: Reading, repo: str) -> list[str]:
    """A model's waiting proposals whose quote is gone. No later run would end them if their anchor is gone too."""
    waiting = (each for each in reading.knowledge.live(Proposal) if (each.reason or "").startswith(_BY_A_MODEL))
    # A reviewer cannot read another person's chat, and so cannot tell.
    readable = (each for each in waiting if not each.is_from_chat or each.author == reading.view.caller.user)
    bodies = ((each.id, body_of(each)) for each in readable if each.named_scope == repo)
    return [key for key, body in bodies if body and not all(still_quoted(reading, each) for each in body.evidence)]


def still_quoted(reading: Reading, evidence: Evidence) -> bool:
    try:
        checked_evidence(reading, evidence.model_copy(update={"commit": None}))
    except BadInput:
        return False
    return True


def _quotes(body: Stated) -> set[tuple[str | None, str]]:
    return {(each.source, " ".join(each.quote.split())) for each in body.evidence if each.quote}
