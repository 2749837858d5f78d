"""Filters a model's reply into statements for the review queue. Each stage can only drop a candidate."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import ValidationError

from graph.errors import BadInput
from graph.model.extraction import Body
from graph.model.llm import BY_NAME, Anchor, Candidate, Passage, Receipts
from graph.model.ontology import verb_name
from graph.model.parts import ClaimBody, ConceptBody, Describes, Evidence, LessonParts, RelationBody
from graph.model.table_names import JOINS
from graph.text.hashing import digest
from ingest.llm import shapes
from ingest.llm.asking import Asker
from ingest.llm.questions import Unanswered, Verdict, Wording
from ingest.llm.report import Fate, ReportLine

# Any source has "the" or "self". In bytes, since three Chinese characters already say something.
_LEAST_QUOTE_BYTES = 8

# Says what the write path would do with candidates, and stores nothing.
Vet = Callable[[list[Candidate]], Receipts]


class _QuoteNotFound(BadInput):
    pass


@dataclass
class Survivor:
    entry: ReportLine
    written: dict[str, Any]  # as the model gave it
    candidate: Candidate


class Sifting:
    """Processes one anchor: asks the model, checks and reviews its candidates, and sends vetoed ones back once."""

    def __init__(self, anchor: Anchor, wording: Wording, asker: Asker, vet: Vet) -> None:
        self._anchor = anchor
        self._wording = wording
        self._asker = asker
        self._vet = vet
        note = f"proposed by the model {wording.model}, with the prompt {wording.label(anchor.kind)}"
        self._drafter = _Drafter(anchor, describes=wording.library.sources[anchor.kind].describes, note=note)
        self.entries: list[ReportLine] = []
        self.survivors: list[Survivor] = []
        self.sent_back = 0
        self.unreadable_reviews = 0
        self.notes: list[str] = []

    def run(self) -> None:
        """Raises Unanswered if the first reply is of no use."""
        if vetoed := self._round([]):
            self.sent_back = len(vetoed)
            try:
                self._round([each.written | {"reasons": each.entry.reason} for each in vetoed])
            except Unanswered as fault:
                self.notes.append(f"the second try at {self._anchor.id} failed: {fault}")

    def settle(self, receipts: Receipts) -> None:
        for each in self.survivors:
            receipt = receipts.receipts[each.candidate.key]
            each.entry.fate, each.entry.reason, each.entry.id = receipt.fate, receipt.reason, receipt.id
            each.entry.verified, each.entry.join = receipt.verified, receipt.join

    def _round(self, vetoed: Sequence[dict[str, Any]]) -> list[Survivor]:
        """Returns what the reviews vetoed."""
        items = self._asker.ask(self._wording.proposing(self._anchor, vetoed), self._items)
        drafted = (self._draft(sort, item, second_try=bool(vetoed)) for sort, item in items)
        new = [each for each in drafted if each and self._admit(each)]
        if not new:
            return []
        # The service's checks come before the reviews, which cost more.
        self.settle(self._vet([each.candidate for each in self.survivors]))
        rejected = self._review([each for each in new if each.entry.fate == "proposed"])
        self.survivors = [each for each in self.survivors if each.entry.fate != "vetoed"]
        return rejected

    def _items(self, reply: dict[str, Any]) -> list[tuple[str, Any]]:
        lists = {sort: reply.get(sort) or [] for sort in self._wording.lists(self._anchor.kind)}
        for sort, items in lists.items():
            if not isinstance(items, list):
                raise Unanswered(f"in the reply, `{sort}` is no list")
            if extra := len(items[self._wording.most :]):
                self.notes.append(f"{extra:,} {sort} of {self._anchor.id} lie past --per-anchor, and were not read")
        return [(sort, item) for sort, items in lists.items() for item in items[: self._wording.most]]

    def _draft(self, sort: str, written: Any, *, second_try: bool) -> Survivor | None:
        entry = ReportLine(anchor=self._anchor.id, sort=sort[:-1], text=_summary(written), second_try=second_try)
        self.entries.append(entry)
        try:
            item = shapes.PROPOSABLE[sort].model_validate(written)
            if isinstance(item, shapes.Relation):
                entry.verb_allowed = verb_name(item.verb) in self._wording.library.ontology.verbs
            candidate = self._drafter.candidate(item)
        except ValidationError as error:
            _drop(entry, "malformed", shapes.fault_of(error))
        except BadInput as error:
            _drop(entry, "unquoted" if isinstance(error, _QuoteNotFound) else "refused", str(error))
        else:
            if entry.verb_allowed is not False:
                return Survivor(entry, {"sort": entry.sort, **item.model_dump(exclude_defaults=True)}, candidate)
            _drop(entry, "bad_verb", "the ontology has no such verb")
        return None

    def _admit(self, new: Survivor) -> bool:
        """Drops a repeat. Two different claims on one quote are both kept, under different keys."""
        key = new.candidate.key
        alike = [each for each in self.survivors if each.candidate.key.startswith(key)]
        is_claim = isinstance(new.candidate.statement, ClaimBody)
        if any(not is_claim or each.entry.text == new.entry.text for each in alike):
            _drop(new.entry, "known", "the model gave it twice")
            return False
        taken = {each.candidate.key for each in alike}
        new.candidate.key = next(each for more in range(len(taken) + 1) if (each := key + "+" * more) not in taken)
        self.survivors.append(new)
        return True

    def _review(self, standing: Sequence[Survivor]) -> list[Survivor]:
        questions = self._wording.reviewing(self._anchor, [each.written for each in standing]) if standing else []
        vetoes: defaultdict[int, list[str]] = defaultdict(list)
        for question in questions:
            verdicts: dict[int, Verdict] = {}
            with suppress(Unanswered):
                verdicts = self._asker.ask(question, partial(_verdicts, count=len(standing)))
            self.unreadable_reviews += len(verdicts) < len(standing)
            for number in (number for number, each in verdicts.items() if each.veto):
                vetoes[number - 1].append(verdicts[number].reason)
        rejected = [place for place in sorted(vetoes) if 2 * len(vetoes[place]) > len(questions)]
        for place in rejected:
            _drop(standing[place].entry, "vetoed", " | ".join(dict.fromkeys(vetoes[place])))
        return [standing[place] for place in rejected]


class _Drafter:
    """Turns an entry of a reply into a statement, checking its quotes and names against the anchor."""

    def __init__(self, anchor: Anchor, *, describes: Describes, note: str) -> None:
        self._anchor = anchor
        self._describes = describes
        self._note = note

    def candidate(self, item: shapes.Proposed) -> Candidate:
        """Raises _QuoteNotFound, BadInput or ValidationError."""
        quoted = (
            [(item.consumer.quote, "consumer"), (item.provider.quote, "provider")]
            if isinstance(item, shapes.FieldMapping)
            else [(item.quote, "")]
        )
        evidence = [self._evidence(quote, side) for quote, side in quoted]
        body = self._body(item, {"evidence": evidence, "describes": self._describes})
        return Candidate(key=_key(body), statement=body)

    def _body(self, item: shapes.Proposed, common: dict[str, Any]) -> Body:
        match item:
            case shapes.Concept():
                mappings = [self._place(each) for each in item.mappings]
                fields = item.fields() | {"kind": item.kind.lower(), "mappings": mappings}
                return ConceptBody(**fields, **common)
            case shapes.FieldMapping():
                sides = [self._place(item.consumer, "consumer"), self._place(item.provider, "provider")]
                fields = item.fields("consumer", "provider") | {"kind": "object", "mappings": sides}
                return ConceptBody(**fields, **common)
            case shapes.Metric():
                fields = item.fields() | {"sources": [self._find(each) or each for each in item.sources]}
                return ConceptBody(kind="metric", **fields, **common)
            case shapes.Claim():
                fields = item.fields("assertion") | {"kind": item.kind, "about": self._about(item.about)}
                if isinstance(item, shapes.CodeClaim) and (edge := item.assertion):
                    ends = {"source": self._known(edge.source), "target": self._known(edge.target)}
                    fields["assertion"] = ends | {"edge": edge.edge}
                return ClaimBody(**fields, **common)
            case shapes.Lesson():
                parts = LessonParts(**item.model_dump(include=set(LessonParts.model_fields)))
                fields = item.fields(*LessonParts.model_fields) | {"about": self._anchor.about, "lesson": parts}
                taught_by = [each for each in [self._anchor.incident] if each]
                return ClaimBody(kind="lesson", learned_from=taught_by, **fields, **common)
            case shapes.Join():
                child, parent = self._known(item.child), self._find(item.parent) or item.parent
                return RelationBody(source=child, verb=JOINS, target=parent, **common)
            case shapes.Relation():
                # A class and the concept that it stands for often share a name.
                is_to_code = item.verb.upper().replace(" ", "_") in ("IMPLEMENTED_BY", "STORED_IN")
                target = self._known(item.target) if is_to_code else BY_NAME + item.target
                return RelationBody(source=BY_NAME + item.source, verb=item.verb, target=target, **common)

    def _evidence(self, quote: str, side: str) -> Evidence:
        if len("".join(quote.split()).encode()) < _LEAST_QUOTE_BYTES:
            raise _QuoteNotFound(f"the quote {quote!r} is too short to show anything")
        pattern = re.compile(r"\s+".join(map(re.escape, quote.split())))
        passages = (each for each in self._passages(side) if each.quotable and pattern.search(each.text))
        if (passage := next(passages, None)) is None:
            raise _QuoteNotFound(f"the quote {quote[:60]!r} is not in the {side + ' side' if side else 'source'}")
        # What a schema alone suggests is a guess from names.
        basis = "name" if passage.source is None and self._anchor.kind == "schema" else None
        return Evidence.model_validate({"source": passage.source, "quote": quote, "note": self._note, "basis": basis})

    def _passages(self, side: str) -> list[Passage]:
        return [each for each in self._anchor.passages if side in ("", each.side)]

    def _place(self, place: shapes.Place, side: str = "") -> dict[str, Any]:
        return place.fields() | {"target": self._known(place.target, side)}

    def _about(self, names: list[str]) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self._find, names)))) or self._anchor.about

    def _known(self, name: str, side: str = "") -> str:
        if found := self._find(name, side):
            return found
        raise BadInput(f"{name[:80]!r} is not one of the names that were shown{f' for the {side}' if side else ''}")

    def _find(self, name: str, side: str = "") -> str | None:
        """By the whole name, or by an ending that only one thing has."""
        things = {each: ref for each, ref in self._anchor.things.items() if each.startswith(f"{side}." * bool(side))}
        name = name.strip("`").removesuffix("()")
        if name in things:
            return things[name]
        found = {ref for each, ref in things.items() if f".{each}".casefold().endswith(f".{name}".casefold())}
        return found.pop() if len(found) == 1 else None


def _key(body: Body) -> str:
    """A model words the same thing differently each time, so a claim is identified by its quote."""
    if isinstance(body, ConceptBody):
        return f"concept {digest(body.name.casefold())}"
    if isinstance(body, RelationBody):
        return f"link {digest(body.source.casefold(), body.verb, body.target.casefold())}"
    return f"claim {digest(*(word for each in body.evidence for word in (each.quote or '').split()))}"


def _verdicts(reply: dict[str, Any], *, count: int) -> dict[int, Verdict]:
    """One vote on each entry, however often a review repeats itself."""
    if verdicts := {each.number: each for each in _valid(reply.get("verdicts")) if 1 <= each.number <= count}:
        return verdicts
    raise Unanswered("the review has no verdict")


def _valid(written: Any) -> Iterator[Verdict]:
    for each in written if isinstance(written, list) else []:
        with suppress(ValidationError):
            yield Verdict.model_validate(each)


def _drop(entry: ReportLine, fate: Fate, reason: str) -> None:
    entry.fate, entry.reason, entry.id, entry.verified, entry.join = fate, reason, None, False, None


def _summary(written: Any) -> str:
    fields = written if isinstance(written, dict) else {"text": written}
    ends = " ".join(str(fields[name]) for name in ("source", "verb", "target") if fields.get(name))
    join = " -> ".join(str(fields[name]) for name in ("child", "parent") if fields.get(name))
    words = ": ".join(str(fields[name]) for name in ("name", "definition", "text") if fields.get(name))
    return " ".join((ends or join or words).split())[:600]
