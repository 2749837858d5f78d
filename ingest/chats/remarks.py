"""The sentences of a message that decide or correct something, in English and Chinese."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ingest.chats.cleaning import sentences
from ingest.chats.terms import terms

_FLAGS = re.IGNORECASE | re.VERBOSE
_QUOTED = re.compile(
    r"""“[^“”]{1,2000}” | 「[^「」]{1,2000}」 | ‘[^‘\n]{1,600}?’(?![a-z]) | `[^`\n]{1,600}`
      | (?<![a-z\d])"(?=\S)[^"]{1,2000}" | (?<![a-z\d])'(?=\S)(?>[^'\n]|(?<=[a-z])'(?=[a-z])){1,600}+'""",
    _FLAGS,
)
_REPORTS = re.compile(
    r"""(?<!\bi\ )(?<!\bwe\ )(?<!\bi['’]m\ )(?<!\bi['’]ve\ )(?<!\bi\ just\ )(?<!\bi\ already\ )(?<!\bthat\ )
        \b(?:says|said|saying|wrote|(?:told|tells|telling)\ (?:me|us|you|them|him|her|people|users)
          |suggest(?:s|ed|ing)|recommend(?:s|ed)|propose[sd]|insist(?:s|ed)|argue[sd]|claimed|advise[sd]|thinks|believes
          |(?:wants|wanted|asks|asked)\ (?:me\ |us\ )?to|prefers|mentioned|commented|replied)\b
      | \bthat\ (?:says|said(?!,))\b | \b(?:claims|states|stated)(?=\ that|\ we|:) | \breads:
      | \b(?:they|people|others|some|docs|guides|should|must|to)\ (?:say|suggest|recommend)\b
      | \baccording\ to\b | \bin\ \w+['’]s\ (?:view|opinion|words) | \b\w+['’]s\ (?:suggestion|advice|proposal|idea)\b
      | (?<![我咱来再如以话是])(?<!我们)(?<!我刚才)(?<!我之前)(?<!我跟你)(?:说(?![明错法])|建议|认为|觉得|主张|提议)
      | 写着|写道|声称""",
    _FLAGS,
)
_ENDORSES = re.compile(r"(?i)(?:\b(?:as|like) (?:\S+ ){1,3}|按照?.{1,10})$")
_SPEAKER = re.compile(r"[,，—(] ?(?! |because|since|因为)(?:\S+ ){0,3}\S*$")
_DISOWNS = re.compile(
    r"""(?:\bnot|n['’]t|\bnever|\bnobody|\bno\ one)\ (?:\w+\ )?(?:say(?:s|ing)?|said|mean[ts]?|ask(?:ed|ing)|told
          |tell(?:ing)?\ you|suggest(?:ed|ing)|decided|agreed)\b(?!\ ["'“])
      | \b(?:not|isn['’]t)\ (?:true\ |the\ case\ |like\ )?that\ (?:we|i|you)\b | \bno\ reason\ (?:not\ )?to\b
      | 不是说|没有?说|没有?让你|不是让你|不是要你|谁说|(?:不是|并非)(?:不|别)""",
    _FLAGS,
)
_CLAUSE_END = re.compile(r"[,;:—，；：]| - |\b(?:and|but|because|since|so|if|when|unless|that|which)\b|因为|但", re.I)
_DENIES = re.compile(r"(?i)\b(?:not|never|cannot|dont|no longer|stop|avoid)\b|n['’]t\b|不(?![对过同])|别|没|禁止")
_EXCEPTS = re.compile(r"(?i)\b(?:any|no)(?:thing| \w+)? (?:else )?(?:but|except|other than|besides)\b|以外|之外")

_OPENING = re.compile(
    r"""(?: [-*•]\s+ | \d+[.)]\s+
      | (?:(?P<objects>(?:undo|revert)\ (?:that|it|this)(?=[,.!])|(?:no\ ){0,3}no+(?=\s*[,.!—–-]|$)
            |nope|wrong(?=\s*[,.!:])|correction(?=:)
            |(?:that|this|it)(?:['’]?s|\ is)\ (?:wrong|incorrect|not\ (?:right|correct|what\ i\ \w+)))
          | (?P<reverses>scratch\ that|never\ ?mind|forget\ (?:that|what\ i\ said(?:\ earlier)?)|on\ second\ thoughts?
            |i(?:['’]ve|\ have)?\ changed\ my\ mind|change\ of\ plans?|i\ was\ wrong)
          | (?P<turns>actually|wait(?=\s*[,.!—-])) | ok(?:ay)?|hm+|well|so|and|also|but|oh|yes|yeah|good|great|thanks
          | sorry|please|fine(?=,)|one\ more\ thing|(?:can|could)\ you(?=.*\b(?:instead|rather)\b)
        )\b(?!['’])[\s,.!:;—–-]*
      | (?:(?P<objects_zh>不对|不是这样的?|不是(?=[，,。])|不(?=[，,。])|不行|错了|你(?:理解|搞)错了)
          | (?P<reverses_zh>算了|我改主意了|刚才说错了|我想了想|想了一下)
          | 等等|等一下|其实|好的|好(?=[，,])|嗯|另外|还有|对了|请
        )[\s，,。！!：:]*)""",
    _FLAGS,
)
_POLITE = re.compile(r"(?i)(?:can|could) you ")
_UNSURE = re.compile(
    r"""[?？]\W*$ | \b(?:maybe|perhaps|might|not\ sure|wonder(?:ing)?|what\ if
          |haven['’]t\ decided|thinking\ (?:about|of))\b
      | ^(?:why|how|what|which|should\ (?:we|i)|is\ it|are\ we|does|do\ (?:we|you)|can\ we|could\ we)\b
      | [吗呢]\W*$ | 也许|或许|要不要|是不是|是否|能不能|为什么|不确定|没想好|还没决定""",
    _FLAGS,
)
# About the conversation, and not about the project.
_PASSING = re.compile(
    r"""\b(?:don['’]?t|do\ not|never)\ (?:worry|bother|know|think|understand|see|care|mind
          |explain|ask|stop|apologi[sz]e)\b
      | \b(?:yet|this\ time|right\ now|just\ now|for\ a\ (?:sec|moment)\w*|(?:change|do|touch|edit)\ anything)\b
      | ^(?:don['’]?t|do\ not)\ (?:commit|push|run\ (?:it|them|the\ tests))(?:\ (?:it|this|that))?\W*$
      | ^keep\ (?:going|working|trying|it\ up) | \bstill\ (?:fail|broken|does|not|get|see) | \bgo\ with\ (?:that|it)\W*$
      | ^(?:use|try)\ (?:the\ )?\w+\ (?:tool|agent|skill|mcp)\b
      | ^use\b.*\bto\ (?:reproduce|check|see|find|verify|debug|look|search|test)\b | ^(?:switch|go)\b.*\bbranch\b
      | ^keep\ (?:it|this|your\ \w+)\ (?:short|brief|simple)\b | 用[中英]文(?:回|说|跟|和)
      | 先别|先不|暂时不|不用担心|不用解释|不用管|别急|不要停|还是(?:报错|不行|失败|不对|有问题)""",
    _FLAGS,
)
_THING = r"(?:[^,;.!?—，。；！]|\.(?=\w))+?"
_END = (
    r"(?=\s*(?:[,;!—，。；！]|\.(?!\w)|\ -\ |$)|\ (?:because|since|as\ it|so|and|but|instead|anymore|any\ more)\b|因为)"
)
_TAKE = r"(?:use|using|go\ with|going\ with|st(?:ick|ay)\ (?:with|to)|keep|prefer|switch\ to|(?:\w+\ back|revert)\ to)"
_TAKE_ZH = r"(?:[改换][用成为回]|使用|采用|保留|用回|(?<![不别调作费引应])(?<!不要)用)"
_REJECTS = [
    re.compile(each, _FLAGS)
    for each in (
        rf"\b(?:instead\ of|rather\ than|decided?\ against|ruled\ out|rejected"
        rf"|not\ (?:going\ with|using))\ (?:using\ )?({_THING}){_END}",
        rf"(?:,\ |\ and\ |\ —\ )(?:not|never)\ (?:in\ |as\ )?({_THING}){_END}",
        rf"\b(?:don['’]?t|do\ not|never|not\ going\ to|won['’]t|must\ not|shouldn['’]t|should\ not|let['’]s\ not|stop"
        rf"|no\ longer|can['’]t|cannot)\ (?:want\ to\ use|use|using|want|add|introduce|go\ with)\ ({_THING}){_END}",
        rf"\b(?:(?:switch|move|migrate)\ (?:\w+\ )?from|replace)\ ({_THING})\ (?:to|with)\ ",
        rf"\b(?:considered|tried|looked\ at)\ ({_THING}),?\ but\ ",
        rf"\b(?:prefer|choose|chose|pick)\ {_THING}\ over\ ({_THING}){_END}",
        rf"^(?:let['’]s\ )?(?:drop|ditch|forget|avoid|no\ more)\ (?:about\ |using\ )?({_THING}){_END}",
        rf"(?:(?:不要|别|不能|不应该?|禁止|不再|不准|不许|不)再?(?:使用|采用|用|引入)|而不是|而非|[，,]不是"
        rf"|放弃)\s*({_THING})了?{_END}",
        rf"把\s*({_THING})\s*(?:换成|替换[成为])",
    )
]
_CHOOSES = [
    re.compile(each, _FLAGS)
    for each in (
        rf"\b(?:(?:switch|move|migrate)\ (?:\w+\ )?from|replace)\ {_THING}\ (?:to|with)\ ({_THING}){_END}",
        rf"(?<!n['’]t\ )(?<!dont\ )(?<!not\ )(?<!never\ )(?<!stop\ )(?<!of\ )(?<!than\ )(?<!longer\ )(?<!avoid\ )"
        rf"(?<!want\ to\ )(?<!going\ to\ )\b{_TAKE}\ ({_THING})(?:{_END}|(?=\ (?:rather|over|after\ all)\b))",
        rf"(?<![不别止能再准许该])(?<!不要)(?<![使采]){_TAKE_ZH}\s*({_THING})吧?(?:{_END}|(?=而不是|而非))",
    )
]
_DECIDES = re.compile(
    rf"""^(?:(?:for|in)\ [^,]{{1,60}},\ )?(?:let['’]?s\ |we(?:['’]ll|\ will|\ should
          |['’]re(?:\ going\ to)?)\ |just\ )?{_TAKE}\b
      | \b(?:let['’]?s|we['’]ll|we\ will)\ (?:just\ )?{_TAKE}\b | \b(?:we|i)(?:['’]ve
          |\ have)?\ (?:decided|agreed|settled|chose)\b
      | \b(?:final\ )?decision(?::|\ is) | \binstead\W*$ | \bafter\ all\W*$ | \bi(?:['’]d|\ would)?\ (?:prefer|rather)\b
      | 决定|就用|就按|还是[用改]|改用|改回|换回|换成|采用|定为|敲定|^用""",
    _FLAGS,
)
_RULES = re.compile(
    r"""(?:^|[,;:—]\ |\b(?:we|you|should|and|but)\ )(?:never|always)\ (?!(?:\w+(?:ed|[^s]s)|get|got|see|saw)\b)
      | (?:^|[,;:—]\ |\b(?:but|and|please)\ )(?:don['’]?t|do\ not)\ | \b(?:must|mustn['’]t)\b(?!\ have\ \w+(?:ed|en)\b)
      | \b(?:from\ now\ on|going\ forward|by\ convention|our\ (?:convention|rule|policy)|not\ allowed)\b
      | \bshould(?:n['’]t|\ not|\ only|\b.*\bbecause)\b | ^only\ | \bput\ it\ back\b
      | 不应该?|只能|(?:不能|应该).*(?:因为|否则)
      | ^remember(?::|\ that) | ^stop\ \w+ing\b | \bwe\ (?:don['’]t|do\ not)\ (?:use|allow|support)\b
      | 必须|禁止|严禁|不得|不准|不允许|一律|统一|永远|务必|以后都|今后|记住|不要|(?:^|[，,])别(?![的人])""",
    _FLAGS,
)
_SHOULD = re.compile(r"(?i)\b(?:should|has to|have to|needs? to)\b|应该|要|^(?:make|set|change|store|put)\b")
_TELLS = re.compile(
    r"\b(?:i\ (?:(?:don['’]?t|do\ not)(?!\ want)|never|always|get|see|got)|it\ (?:says|said)|error:)", _FLAGS
)
_COMPLAINS = re.compile(
    r"\b(?:(?:does|did|is)(?:n['’]?t| not) work\w*|try again|same error|fails?|failed|broke)\b|报错", re.I
)
_REASON = re.compile(
    r"(?:because|since|otherwise|the\ reason|it(?:['’]s|\ is|\ was|\ has|\ \w+s)|they|that\ (?:way|would|\w+s)"
    r"|we\ (?:had|have|can['’]t|cannot|need|don['’]t|do\ not|only|already|got))\b|因为|否则|不然|原因|它",
    _FLAGS,
)
_BECAUSE = re.compile(r"(?:\b(?:because|since)\ |因为|由于)([^;。；]+?)[.!。！]?(?:[;；]|$)", _FLAGS)
_CHANGES = re.compile(
    r"\b(?:instead|after\ all|back\ to|switch\ to|no\ longer|any\ ?more)\b|还是|[改换][用成为回]", _FLAGS
)
_NARRATES = re.compile(
    r"(?i)^(?:it|this|that|the \w+) (?:is|was|\w+s|\w+ed)\b|^i (?:got|see|am|tried|can)|\bwas rejected"
)
_NEXT_TASK = re.compile(
    r"(?i)(?:now|then|next|run|add|fix|commit|push|show|tell|try|continue|go|check|update|let me|thank)\b"
    r"|然后|再|接着|继续|跑"
)
_POINTS_BACK = re.compile(
    r"(?i)(?:(?:don['’]?t|do not|never|always) )?(?:\w+ )?(?:it|that|them|they)\b|它|不要这[样么]"
)
_FORBIDS = re.compile(r"(?i)\b(?:don['’]?t|do not|never)\b|不要|别|不能")
_MOST_SENTENCE_CHARS = 600


class _Sentence(NamedTuple):
    written: str
    own: str  # of the same length, with filler in place of what others said


def _own_sentences(message: str, is_directive: Callable[[str], bool]) -> Iterator[_Sentence]:
    """The sentences of a message, with other people's words masked.

    A quoted instruction is somebody else's, and is masked as a whole. A quotation that only names a thing is kept.
    """

    def hidden(quote: re.Match[str]) -> str:
        inner, following = quote[0][1:-1], message[quote.end() : quote.end() + 2]
        if not (is_directive(inner) or sentences(inner)[1:] or inner.endswith((".", "。"))):
            return quote[0]
        ends = inner.endswith((".", "!", "?", "。")) and not following.strip().islower()
        return "…" * (len(quote[0]) - 1) + ("…" if not ends else "." if inner.isascii() else "。")

    own, at = _QUOTED.sub(hidden, message), 0
    reported_until = 0
    for each in sentences(own):
        start = own.index(each, at)
        at = start + len(each)
        if start >= reported_until:
            yield _Sentence(message[start:at], each)
        # What a colon introduces runs to the end of its line, or of the message if it begins on the next.
        if (report := _REPORTS.search(each)) and re.match(r"[^,，]{0,30}[:：](?!\s*…)", each[report.end() - 1 :]):
            line_end = own.find("\n", at)
            reported_until = len(own) if each.endswith((":", "：")) or line_end < 0 else line_end


def _own_part(sentence: str, is_directive: Callable[[str], bool]) -> str:
    """The part of a sentence in which the speaker may decide something. Empty if it only reports others' words."""
    if _DISOWNS.search(sentence):
        return ""
    report = _REPORTS.search(sentence)
    if not report or _ENDORSES.search(sentence, max(0, report.start() - 60), report.start()):
        return sentence
    before, after = sentence[: report.start()], sentence[report.end() :]
    is_attribution = _SPEAKER.search(before[-60:]) and len(after.split()) < 3 and after.isascii()
    if is_attribution or report[0].lower() == "according to":
        return ""
    return before if is_directive(before) or not (is_directive(after.strip(" :：,，")) or "…" in after) else ""


def _is_negated(sentence: str, start: int) -> bool:
    """Whether the phrase at `start` is negated, as "stop using Redis" is after "don't"."""
    if sentence[start] in ",，" or sentence[start : start + 3] in (" an", " — "):
        return False
    before = _CLAUSE_END.split(sentence[:start])[-1]
    return bool(_DENIES.search(before) or _EXCEPTS.search(sentence))


@dataclass
class Remark:
    words: list[str]  # whole sentences of the message, without their openings
    kind: str
    chosen: list[str] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)
    reason: str | None = None
    corrects: bool = False  # it objects to what the agent did
    changes: bool = False  # it says that it departs from something earlier
    takes_back: bool = False  # it withdraws the speaker's last decision

    @property
    def text(self) -> str:
        return re.sub("(?<=[。！]) ", "", " ".join(self.words))


def remarks_in(message: str, *, is_first: bool) -> list[Remark]:
    """The decisions and corrections in a message.

    The first message sets a task, so it corrects nothing. A remark without words only withdraws the last one.
    """
    found: list[Remark] = []
    marks: set[str] = set()
    is_adjacent, before = False, ""
    for written, whole in _own_sentences(message, _is_directive):
        sentence = whole
        while opening := _OPENING.match(sentence):
            marks |= {opening.lastgroup.removesuffix("_zh")} if opening.lastgroup and not is_first else set()
            sentence = sentence[opening.end() :]
        if not sentence:
            continue
        start = len(whole) - len(sentence)
        sentence = sentence.rstrip("?") if _POLITE.match(whole) and start else sentence
        is_firm = len(sentence) <= _MOST_SENTENCE_CHARS and not (_UNSURE.search(sentence) or _PASSING.search(sentence))
        own, sentence = _own_part(sentence, _is_directive) if is_firm else "", written[start : start + len(sentence)]
        is_firm = bool(own)
        remark = _remark(sentence, own, marks) if is_firm else None
        if (
            is_adjacent
            and is_firm
            and not marks
            and not whole.startswith(("-", "*"))
            and _continues(found[-1], sentence, remark)
        ):
            _join(found[-1], sentence, remark)
        else:
            if remark and before and not is_adjacent and _POINTS_BACK.match(sentence):
                remark.words.insert(0, before)
            found += filter(None, [remark])
            is_adjacent = remark is not None
        marks = marks & {"reverses"} if is_firm and not remark else set()
        before = sentence if len(sentence) <= _MOST_SENTENCE_CHARS else ""
    return [*found, Remark([], "decision", takes_back=True)] if "reverses" in marks and not found else found


def _is_directive(words: str) -> bool:
    """Whether the words would decide something, if they were the speaker's own."""
    words = words[:_MOST_SENTENCE_CHARS]
    opening = _OPENING.match(words)
    is_order = any(each.search(words) for each in (_DECIDES, _RULES, _SHOULD, *_REJECTS, *_CHOOSES))
    return is_order or bool(opening and opening.lastgroup)


def _remark(written: str, sentence: str, marks: set[str]) -> Remark | None:
    """`sentence` is `written` with other people's words masked, so positions in the two agree."""
    if len(terms(written)) < 1 or _TELLS.match(sentence):
        return None
    against, towards = (
        [each for pattern in patterns for each in pattern.finditer(sentence) if terms(each[1])]
        for patterns in (_REJECTS, _CHOOSES)
    )
    decides, rules = _DECIDES.search(sentence), _RULES.search(sentence)
    # After "use X", an "instead of" is no second denial. After "don't use X", it is.
    if any(_is_negated(sentence, each.start()) for each in against):
        return Remark([written], "constraint" if rules else "decision") if rules or decides else None
    rejected = [written[slice(*each.span(1))] for each in against]
    chosen = [written[slice(*each.span(1))] for each in towards if not _is_negated(sentence, each.start())][:1]
    is_directive = _SHOULD.search(sentence)
    is_statement = len(terms(written)) > 1 and not _COMPLAINS.search(written)
    corrects = is_statement and (bool(marks & {"objects", "reverses"}) or bool(marks and is_directive))
    is_contrast = rejected and (chosen or is_directive or marks or not _NARRATES.search(sentence))
    if not (decides or rules or corrects or is_contrast):
        return None
    because = _BECAUSE.search(written)
    return Remark(
        [written],
        "decision" if decides or (rejected and chosen) or (rejected and not rules) else "constraint",
        chosen=chosen,
        rejected=list(dict.fromkeys(each.strip().removesuffix(" here") for each in rejected)),
        reason=because[1].strip() if because else None,
        corrects="objects" in marks,
        changes=bool(marks or _CHANGES.search(sentence)),
        takes_back="reverses" in marks,
    )


def _continues(earlier: Remark, sentence: str, remark: Remark | None) -> bool:
    """Whether the sentence gives the earlier remark's reason, or is the second half of "Don't use X. Use Y"."""
    if len(earlier.words) > 2:
        return False
    if remark is None:
        is_open = earlier.corrects or earlier.rejected or _FORBIDS.search(earlier.text) or earlier.chosen
        explains = _REASON.match(sentence) or _BECAUSE.search(sentence)
        return bool(explains or (is_open and len(earlier.words) == 1 and not _NEXT_TASK.match(sentence)))
    if sentence.lower().startswith("only ") and _FORBIDS.search(earlier.text):
        return True
    halves = [(bool(each.chosen), bool(each.rejected)) for each in (earlier, remark)]
    is_aside = len(sentence) < 40 or bool(re.match(r"(?i)(?:we|i) (?:considered|tried|looked|rejected)", sentence))
    return halves == [(False, True), (True, False)] or (halves == [(True, False), (False, True)] and is_aside)


def _join(earlier: Remark, sentence: str, remark: Remark | None) -> None:
    earlier.words.append(sentence)
    if remark:
        earlier.kind = "decision"
        earlier.chosen += remark.chosen
        earlier.rejected += remark.rejected
        earlier.reason = earlier.reason or remark.reason
        earlier.changes |= remark.changes
    elif _REASON.match(sentence) and not earlier.reason:
        earlier.reason = re.sub(r"(?i)^(?:because|since|因为)\s*", "", sentence).rstrip(".。") or None
