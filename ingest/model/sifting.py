"""One anchor's way from a model's reply to the review queue. Each stage can only drop a candidate."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import ValidationError

from graph.errors import BadInput
from graph.ontology.ontology import verb_name
from graph.wire.modelling import Anchor, Candidate, Receipts
from graph.wire.parts import ClaimBody
from ingest.model import shapes
from ingest.model.asking import Asker
from ingest.model.questions import Unanswered
from ingest.model.report import Entry, Fate
from ingest.model.statements import Drafter, Unquoted
from ingest.model.wording import Verdict, Wording

# Says what the write path would do with candidates, and stores nothing.
Vet = Callable[[list[Candidate]], Receipts]


@dataclass
class Survivor:
    entry: Entry
    written: dict[str, Any]  # as the model gave it
    candidate: Candidate


class Sifting:
    def __init__(self, anchor: Anchor, wording: Wording, asker: Asker, vet: Vet) -> None:
        self._anchor = anchor
        self._wording = wording
        self._asker = asker
        self._vet = vet
        note = f"proposed by the model {wording.model}, with the prompt {wording.label(anchor.kind)}"
        self._drafter = Drafter(anchor, describes=wording.library.sources[anchor.kind].describes, note=note)
        self.entries: list[Entry] = []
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
        # Before the reviews, which cost more.
        self.settle(self._vet([each.candidate for each in self.survivors]))
        fallen = self._review([each for each in new if each.entry.fate == "proposed"])
        self.survivors = [each for each in self.survivors if each.entry.fate != "vetoed"]
        return fallen

    def _items(self, reply: dict[str, Any]) -> list[tuple[str, Any]]:
        lists = {sort: reply.get(sort) or [] for sort in self._wording.lists(self._anchor.kind)}
        for sort, items in lists.items():
            if not isinstance(items, list):
                raise Unanswered(f"in the reply, `{sort}` is no list")
            if extra := len(items[self._wording.most :]):
                self.notes.append(f"{extra:,} {sort} of {self._anchor.id} lie past --per-anchor, and were not read")
        return [(sort, item) for sort, items in lists.items() for item in items[: self._wording.most]]

    def _draft(self, sort: str, written: Any, *, second_try: bool) -> Survivor | None:
        entry = Entry(anchor=self._anchor.id, sort=sort[:-1], text=_gist(written), second_try=second_try)
        self.entries.append(entry)
        try:
            item = shapes.PROPOSABLE[sort].model_validate(written)
            if isinstance(item, shapes.Relation):
                entry.verb_allowed = verb_name(item.verb) in self._wording.library.ontology.verbs
            candidate = self._drafter.candidate(item)
        except ValidationError as error:
            _drop(entry, "malformed", shapes.fault_of(error))
        except BadInput as error:
            _drop(entry, "unquoted" if isinstance(error, Unquoted) else "refused", str(error))
        else:
            if entry.verb_allowed is not False:
                return Survivor(entry, {"sort": entry.sort, **item.model_dump(exclude_defaults=True)}, candidate)
            _drop(entry, "bad_verb", "the ontology has no such verb")
        return None

    def _admit(self, new: Survivor) -> bool:
        """Two claims may rest on one quote."""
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
        fallen = [place for place in sorted(vetoes) if 2 * len(vetoes[place]) > len(questions)]
        for place in fallen:
            _drop(standing[place].entry, "vetoed", " | ".join(dict.fromkeys(vetoes[place])))
        return [standing[place] for place in fallen]


def _verdicts(reply: dict[str, Any], *, count: int) -> dict[int, Verdict]:
    """One vote on each entry, however often a review repeats itself."""
    if verdicts := {each.number: each for each in _valid(reply.get("verdicts")) if 1 <= each.number <= count}:
        return verdicts
    raise Unanswered("the review has no verdict")


def _valid(written: Any) -> Iterator[Verdict]:
    for each in written if isinstance(written, list) else []:
        with suppress(ValidationError):
            yield Verdict.model_validate(each)


def _drop(entry: Entry, fate: Fate, reason: str) -> None:
    entry.fate, entry.reason, entry.id, entry.verified, entry.join = fate, reason, None, False, None


def _gist(written: Any) -> str:
    fields = written if isinstance(written, dict) else {"text": written}
    ends = " ".join(str(fields[name]) for name in ("source", "verb", "target") if fields.get(name))
    join = " -> ".join(str(fields[name]) for name in ("child", "parent") if fields.get(name))
    words = ": ".join(str(fields[name]) for name in ("name", "definition", "text") if fields.get(name))
    return " ".join((ends or join or words).split())[:600]
