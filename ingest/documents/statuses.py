"""A decision record's status, and what it says of the records that it replaces or that replace it."""

import posixpath
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from graph.text.prose import HAN
from ingest.documents.blocks import Block
from ingest.documents.inline import plain, references
from ingest.documents.page import Page

Standing = Literal["accepted", "proposed", "rejected", "ended"]
_FLAGS = re.IGNORECASE | re.VERBOSE
_PARTLY = re.compile(r"(?i)\bpart(?:ly|ial|ially|s? of)\b|\bin part\b|\bamend|\bsections?\b|部分|修订|修正|补充")
# Words that put an event in the future, or deny it.
_NOT_YET = re.compile(
    r"""\b(?:not|never|may|might|could|can|will|would|should|shall|if|once|when|until|to\ be|being|soon|likely|possibly
        |probably|expected|planned|pending)\b | [不未将拟待] | 可能 | 计划""",
    _FLAGS,
)
_ON_CONDITION = re.compile(r"[\d)],? (?:once|when|if|as soon as)\b")
_PROPOSED = re.compile(
    r"""not\ yet|to\ be\ |under\ |pending|propos|draft|conditional|provisional|tentativ|\bun(?!anim)|\bif\b|subject\ to
      | on\ hold|suspend|paused|待|尚未|提议|草[案稿]|[审论]中|有条件|暂|搁置""",
    _FLAGS,
)
_REJECTED = re.compile(
    r"(?i)reject|declined|withdrawn|abandoned|not (?:accept|approv|adopt)|拒绝|否决|驳回|撤回"
    r"|[未不]予?(?:采纳|通过|接受|批准)"
)
_ENDED = re.compile(
    r"""super[sc]eded|replaced|deprecated|obsolete|retired|reverted|reversed|revoked|rescinded|rolled\ back|overturned
      | cancell?ed|discontinued|no\ longer|被.{0,200}(?:取代|替代)|已(?:取代|替代)|废[弃止除]|弃用|过时
      | 撤[销消銷]|回[滚退]|作废|失效|取消|推翻""",
    _FLAGS,
)
_ACCEPTED = re.compile(
    r"(?i)accept|approv|adopt|decided|agreed|implemented|\bactive|final|done|amended|接受|采纳|通过|批准"
    r"|生效|采用|已决定|已实[施现]"
)
_CLAUSE_END = re.compile(r"(?i)[,，;；(（)）。]|(?<!\d)\. | [-–—] |\b(?:but|and|then)\b|但")
# The rest is a name, a title or a reason, whose words say nothing of the status.
_TAIL = re.compile(r"(?i)\bby\b|super[sc]edes|replaces|amends|because|\bsee\b|因为|参见|^(?:取代|替代)")
_LEAD = re.compile(
    r"""(?:[\d\W]|(?:this|the|adr|decision|record|it|is|was|has|been|later|since|now|subsequently|partly|partially|update
      |in\ part|on|in|as\ of)\b|[后来已现于年月日被又]|随后|部分)*""",
    _FLAGS,
)
_HARMLESS = re.compile(
    r"""(?>[\d\W]|[年月日于起]|(?:on|in|at|as\ of|since|from|for|v[\d.]+|q\d|version|release|sprint|unanimously|by)\b
      |(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\b|(?-i:[A-Z][a-z]+(?<!ed)\b))*+
    | \W*(?:(?:not\ |yet\ |being\ |partly\ |partially\ |to\ be\ )*implement|in\ (?:progress|production|effect|force|use)
      |(?:extend|clarifie|update|revise|review|amend)|with\ (?:minor\ )?(?:amend|change)|\w{0,3}实[施现]).*""",
    _FLAGS,
)

_STATUS = re.compile(r"(?i)(?:(?:adr|decision|current) )?status|(?:决策|当前)?状态|狀態")
_STATUS_LINE = re.compile(rf"(?:{_STATUS.pattern.removeprefix('(?i)')}) ?[:：|] ?(.+)", re.IGNORECASE)
_DATED = re.compile(r"(?i)[\d\W]*(?:accepted|approved|rejected|withdrawn|已(?:接受|采纳|拒绝|否决))(?: on)?[\d\W]*")
_REPLACED_BY = re.compile(
    r"(?i)\b(?:super[sc]eded|replaced|amended)(?: in part| partly)?[ -]by\b|[被由](?=.{1,120}?(?:取代|替代|修订))"
)
_REPLACES = re.compile(r"(?i)\b(?:super[sc]edes|replaces|amends)\b|(?:取代|替代|修订)了?(?=[:： ]*(?:\[|ADR|\d))")
_NUMBERED = re.compile(
    rf"(?i)(?:\b|(?<=[{HAN}]))(?:ADR|decision|record)[ #-]{{0,3}}(\d{{1,5}})(?!\d)|^[:： ]*#?(\d{{1,5}})(?![\d.]\d)"
)
_OF_ITSELF = re.compile(
    r"(?i)\W*(?:(?:note|update)\W+)?(?:(?:this|the present)(?: adr| decision| record| document)?|it"
    r"|本\w{0,4})?\W*(?:(?:is|was|has|been|now|fully)\W+)*已?"
)


def _standing_of(written: str) -> Standing:
    """What a status means, with its qualifiers. Of a history the last entry counts; an unknown one is a proposal."""
    first, *rest = [each.strip() for each in _CLAUSE_END.split(re.split(r"→|->", written)[-1]) if each.strip()] or [""]
    standing = "proposed" if _ON_CONDITION.search(first) else _meaning(_TAIL.split(first)[0])
    in_tail = bool(_TAIL.search(first))
    for clause in rest:
        own = _TAIL.split(clause)[0]
        if standing == "accepted":
            standing = _after_acceptance(clause, own, in_tail=in_tail)
        elif standing != "proposed" and not in_tail and _revives(own):
            standing = "proposed"
        in_tail |= own != clause
    return standing


def _tells_of_end(written: str) -> bool:
    """True of "reverted in March", but not of "will be reverted" or "the old API is deprecated"."""
    lead = _LEAD.match(written)
    rest = written[lead.end() if lead else 0 :]
    is_end = _ENDED.match(rest) or _ENDED.match(f"被{rest}") or _REJECTED.match(rest)
    return bool(is_end) and not _ON_CONDITION.search(written) and not _NOT_YET.match(rest)


def is_partly_ended(written: str) -> bool:
    return bool(_PARTLY.search(written) and _ENDED.search(written))


def _meaning(words: str) -> Standing:
    if _PROPOSED.search(words):
        return "proposed"
    if _ENDED.search(words):
        return "proposed" if _NOT_YET.search(words) else "accepted" if _PARTLY.search(words) else "ended"
    if rejected := _REJECTED.search(words):
        is_plain = not (_PARTLY.search(words) or _NOT_YET.search(words[: rejected.start()]))
        return "rejected" if is_plain else "proposed"
    is_qualified = _NOT_YET.search(words.replace("May", "")) or re.search(r"(?i)\bpart|部分", words)
    return "accepted" if _ACCEPTED.search(words) and not is_qualified else "proposed"


def _after_acceptance(clause: str, own: str, *, in_tail: bool) -> Standing:
    if _tells_of_end(clause):
        if not _PARTLY.search(clause):
            return "ended"
        return "accepted" if _ENDED.search(own) else "proposed"
    if _ENDED.search(own) and (_NOT_YET.search(own) or _ON_CONDITION.search(clause)):
        return "accepted"
    if _PROPOSED.search(own) and "implement" not in own.lower() and not in_tail:
        return "proposed"
    return "accepted" if in_tail or _HARMLESS.fullmatch(own) or _meaning(own) == "accepted" else "proposed"


def _revives(words: str) -> bool:
    is_back = re.search(r"(?i)reinstat|restored|revived|again|恢复|重新", words)
    return bool(is_back or (re.search(r"(?i)later|now|后|现", words) and _meaning(words) == "accepted"))


class Status(NamedTuple):
    written: str
    block: Block

    @property
    def is_unfilled(self) -> bool:
        return self.written.count("|") > 1 or self.written.count(" / ") > 1

    @property
    def standing(self) -> Standing:
        """A template's list of choices is a proposal."""
        return "proposed" if self.is_unfilled else _standing_of(self.written)

    @property
    def is_partly_ended(self) -> bool:
        return is_partly_ended(self.written)


class Replacement(NamedTuple):
    """What one record says of another."""

    other: str | int  # a path, or a number
    is_own_end: bool  # the other replaces this one
    is_partial: bool
    said: str


def status_of(page: Page) -> Status | None:
    for name, block in page.fields.items():
        if _STATUS.fullmatch(name) and (written := _tidy(plain(block.cells[1]))):
            return Status(written, block)
    for part in page.parts:
        if _STATUS.fullmatch(part.topic) and part.prose:
            texts = ((text, block) for block in part.prose for text in re.split(r"\n(?=[^a-z\[])", block.text))
            first, *lines = [Status(_tidy(plain(text.split("\n")[0])), block) for text, block in texts]
            # A line may be added for each change of status.
            ends = [each for each in lines if each.standing == "ended" and _tells_of_end(each.written)]
            later = [each for each in lines if _DATED.fullmatch(each.written)]
            return first if first.standing == "ended" else (ends[:1] or later or [first])[-1]
        if part.heading and (found := _STATUS_LINE.fullmatch(part.headings[-1])):
            return Status(_tidy(found[1]), part.heading)
    for block in (block for part in page.parts[:3] for block in part.blocks[:12] if block.kind != "code"):
        for line in block.text.split("\n"):
            if found := _STATUS_LINE.fullmatch(plain(line)):
                return Status(_tidy(found[1]), block)
    return None


def replacements(page: Page, status: Status | None) -> Iterator[Replacement]:
    for part in page.parts:
        for block in (each for each in part.blocks if each.kind in ("text", "item", "field", "row")):
            is_status = bool(_STATUS.fullmatch(part.topic)) or (status is not None and block == status.block)
            if is_status and status and status.is_unfilled:
                continue
            text = ": ".join(block.cells).replace("_by", " by") if block.kind == "field" else block.text
            for sentence in re.split(r"(?<=[a-z)][.;]) |[。；]|\n(?=[A-Z*])", text):
                yield from _said_in(page, " ".join(sentence.split())[:1000], is_status=is_status)


def _said_in(page: Page, sentence: str, *, is_status: bool) -> Iterator[Replacement]:
    found = _REPLACED_BY.search(sentence) or _REPLACES.search(sentence)
    if not found:
        return
    before, after = plain(sentence[: found.start()]), sentence[found.end() :]
    if _NOT_YET.search(before) or _ON_CONDITION.search(after):
        return
    paths = [written.partition("#")[0] for way, written in references(after, page.targets) if way == "link"]
    others: list[str | int] = [posixpath.normpath(posixpath.join(posixpath.dirname(page.name), each)) for each in paths]
    others = others or [int(a or b) for a, b in _NUMBERED.findall(plain(after))]
    # "These ranges are superseded by" and "supersedes the ranges in" speak of a part.
    lead = plain(re.split(r"(?i)\[|`|ADR|\d", after)[0]).strip(" :：*")
    has_subject = not is_status and not _OF_ITSELF.fullmatch(before)
    is_own_end = found.re is _REPLACED_BY
    is_narrow = has_subject if is_own_end else has_subject or lead.lower() not in ("", "the", "decision", "record")
    is_partial = (
        bool(_PARTLY.search(f"{before} {found[0]} {lead}") or re.search(r"部分|(?i:in part\W*$)", after)) or is_narrow
    )
    if re.search(r"(?i)\bADR[ #-]*\d", before) and not is_status:
        return
    yield from (Replacement(each, is_own_end, is_partial, plain(sentence)) for each in others)


def _tidy(written: str) -> str:
    return re.sub(r"(?<!\s)\s++#\s.*", "", written).strip(" {}|.。")[:200]
