"""Finds the decisions that still hold at the end of a conversation. A later one on a topic replaces an earlier one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from graph.model.chats import Turn
from graph.text.hashing import digest
from ingest.chats.cleaning import sentences
from ingest.chats.remarks import Remark, remarks_in
from ingest.chats.replies import reply_to
from ingest.chats.terms import terms

_PURPOSE = re.compile(r"\s(?:for|in|on|when|to|as|inside)\s|来|做|存")
_MOST_COMPARED = 200


@dataclass
class Decision:
    turn: int
    remark: Remark
    quotes: list[str]
    replaced: list["Decision"] = field(default_factory=list)

    @property
    def key(self) -> str:
        return digest(*self.quotes)[:12]


def decisions_in(turns: Sequence[Turn]) -> list[Decision]:
    standing: list[Decision] = []
    for number, turn in enumerate(turns):
        for new in _decisions(number, turn):
            recent = standing[-_MOST_COMPARED:]
            new.replaced = [old for old in recent if _reverses(new.remark, old.remark)]
            last = [old for old in recent[-1:] if number - old.turn <= _reach(new.remark, old.remark)]
            if not new.replaced and last and _takes_back(new.remark, last[0].remark):
                new.replaced = last
            standing = [each for each in standing if not any(each is old for old in new.replaced)]
            said = (each.remark.text.casefold() for each in standing[-_MOST_COMPARED:])
            if new.remark.words and new.remark.text.casefold() not in said:
                standing.append(new)
    return standing


def _decisions(number: int, turn: Turn) -> Iterator[Decision]:
    if not turn.said:
        return
    remarks = remarks_in(turn.said, is_first=number == 0)
    question, answer = turn.asked.rpartition("\n")[2], turn.said.partition("\n")[0][:300]
    reply = reply_to(turn.asked, turn.said) if turn.asked else None
    if reply and reply.chosen:
        remarks = [each for each in remarks if each.words and each.words[0] not in sentences(answer)[0]]
        chosen = Remark([f"Chosen: {reply.chosen}"], "decision", [reply.chosen], reply.rejected)
        yield Decision(number, chosen, [turn.asked, answer])
    elif reply and remarks and remarks[0].words:
        remarks[0].rejected = remarks[0].rejected or reply.rejected
        remarks[0].kind = "decision"
    elif reply:
        refused = Remark([f"Turned down: {reply.rejected[0]}"], "decision", [], reply.rejected)
        yield Decision(number, refused, [question, answer])
    elif turn.asked and not remarks:
        yield Decision(number, Remark([f"{question} Answer: {answer}"], "decision", [answer]), [question, answer])
    yield from (Decision(number, each, list(each.words)) for each in remarks)


def _reverses(new: Remark, old: Remark) -> bool:
    """Whether a remark overturns an earlier one. "Redis for the cache" and "no Redis for sessions" can both hold."""
    purposes = [frozenset().union(*(_parts(each)[1] for each in (*one.chosen, *one.rejected))) for one in (new, old)]
    if all(purposes) and not purposes[0] & purposes[1]:
        return False
    is_exception = purposes[0] and not purposes[1] and not new.changes
    if not is_exception and (_share(new.rejected, old.chosen) or _share(new.chosen, old.rejected)):
        return True
    if not new.changes or _share(new.chosen, old.chosen) or _share(new.rejected, old.rejected):
        return False
    if new.chosen and old.chosen and purposes[0] and purposes[0] == purposes[1]:
        return True
    ours, theirs = terms(new.text), terms(old.text)
    plain = [{word for word in each if not word[0].isdigit()} for each in (ours, theirs)]
    if ours - plain[0] and theirs - plain[1] and plain[0] and 2 * len(plain[0] & plain[1]) > len(plain[0]):
        return True  # Another figure for the same thing.
    is_named = any((name := _parts(each)[0]) and name <= theirs for each in new.rejected) and not old.rejected
    return is_named or (len(ours & theirs) > 1 and 2 * len(ours & theirs) >= max(len(ours), len(theirs)))


def _reach(new: Remark, last: Remark) -> int:
    """How many turns back a remark may point without naming what it replaces."""
    return 3 if (new.takes_back and new.words) or terms(new.text) & terms(last.text) else 1


def _takes_back(new: Remark, last: Remark) -> bool:
    """Whether it replaces the last decision without naming it, as "scratch that" and "use X instead" do."""
    if new.rejected or _share(new.chosen, last.chosen):
        return False
    names_purpose = any(_parts(each)[1] - terms(last.text) for each in new.chosen)
    is_swap = bool(new.changes and new.chosen and last.chosen) and not new.corrects
    return (new.takes_back or is_swap) and not names_purpose


def _share(these: Sequence[str], those: Sequence[str]) -> bool:
    pairs = ((_parts(one)[0], _parts(other)[0]) for one in these for other in those)
    return any(one and other and (one <= other or other <= one) for one, other in pairs)


def _parts(option: str) -> tuple[frozenset[str], frozenset[str]]:
    """The terms of the thing that an option names, and the terms of its purpose."""
    thing, *purpose = _PURPOSE.split(option, maxsplit=1)
    return terms(thing), terms("".join(purpose))


def turned_down(decision: Decision) -> dict[str, str | None]:
    """The rejected options with their reasons, including what the decision replaced."""
    remark = decision.remark
    options: dict[str, str | None] = dict.fromkeys(remark.rejected, remark.reason)
    for old in decision.replaced:
        earlier = old.remark.chosen or ([] if old.remark.rejected else [old.remark.text])
        if not _share(earlier, list(options)):
            options |= dict.fromkeys(earlier, remark.reason or "it was chosen first, and then taken back")
    return options
