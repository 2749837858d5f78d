"""The options that a decision record turned down. Where it is unclear which one won, none is named."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from graph.model.parts import RejectedOption
from graph.query.excerpts import shortened
from graph.text.prose import HAN
from graph.text.terms import count_terms
from ingest.documents.blocks import Block
from ingest.documents.inline import plain
from ingest.documents.page import Part, prose_of, sentences

_FLAGS = re.IGNORECASE | re.VERBOSE
_CHOICE = re.compile(
    r"""cho(?:se|ose|ice)|decided|agreed|prefer|select|proceed|go(?:ing)?\ with|\bwe(?:\ will)?\ (?:use|adopt)
      | in\ favou?r\ of | ^(?:we\ (?:will\ )?)?(?:move|migrate|switch|replace)\b | 选择|采用|选用|决定|[改转]用""",
    _FLAGS,
)
_AFTER_CHOICE = re.compile(
    r"""(?<=[\ ,])(?:because|since|as\ it|as\ (?!an?\b|the\b|fall|back)|due\ to|over|(?:rather|other)\ than|except
        |(?:(?<=,\ )|(?<=and\ ))not|instead\ of|but|while)\b | 因为|由于|而不是|而非|，不""",
    _FLAGS,
)
_NEGATION = re.compile(
    r"""\b(?:decided|chose|agreed|opted)\ (?:not\ to|to\ not|against)\b
      | (?:\bnot|n['’]t|\bnever|no\ longer)\ (?:be\ )?(?:use|cho|adopt|go|proceed|select)
      | (?<!not\ )(?<!n['’]t\ )(?:\brejected\b|(?:^|\bwe\ |\bwe\ will\ |decided\ to\ )reject\b)
      | (?<!不能)(?<!不得)不再?(?:采用|选|使用) | (?<![不未])(?:放弃|否决)""",
    _FLAGS,
)
_CLAUSE_END = re.compile(r"[,;] | and | for | (?=in favou?r of)|[，；]|(?<!不)(?<!不再)(?=[改转采选]用)")
# An outcome may open with the bare name of the winner, or with a remark on a loser.
_REMARK = re.compile(r"(?i)\b(?:is|are|was|were|has|have|would|needs|requires|lacks|fails|cannot|does)\b|不|无法|太")
_BLAMES = re.compile(r"(?i)\b(?:too|cannot|can't|lacks?|fails?|not|no|would)\b|n['’]t\b|不|无法|太|缺[少乏]")
_THING = r"((?:[^,;，；.。]|\.(?=\w)){1,120}?)"
_END = r"(?=[,;，；。]|\.(?!\w)|$|\ (?:to|onto|towards?|with|by|for|and|in\ favou?r|we)\b|[改转采使]用|并)"
_LEFT = re.compile(
    rf"""\b(?:from|off|replac(?:e|es|ing)|swap(?:ping)?|in\ place\ of|instead\ of|rather\ than|unlike
          |successor\ (?:of|to)|drop(?:ping)?|retir(?:e|ing)|remov(?:e|ing)
          |abandon(?:ing)?|phas(?:e|ing)\ out|stop\ using)\ {_THING}{_END}
      | (?:^|(?<=,\ )){_THING}\ (?:is|are|will\ be)\ (?:replaced|dropped|retired|removed)
      | [从把将由]{_THING}(?:迁移|迁|切换|替换|更换|改|换)[到至为成用]
      | (?:取代|替代|代替|替换)(?![为成]){_THING}{_END}""",
    _FLAGS,
)
_BESIDE = re.compile(
    rf"""(?:(?<=,\ )with|(?<!go\ )(?<!going\ )(?<!proceed\ )\bwith(?=\ an?\ [^,;]{{1,60}}(?:fall-?back|backup))
          |\bfall(?:s|ing)?\ back\ (?:to|on)|\bin\ front\ of|\bon\ top\ of|\bbacked\ by|\balongside|\bbehind|\bbesides
          |\buntil|\bunless)\ {_THING}(?=[,;]|\.(?!\w)|$)
      | (?:\bwith|\band|\bkeep|[,;])\ ((?:(?!\ with\ |\ and\ )[^,;]){{1,80}}?)
        \ as\ (?:an?\ |the\ )?(?:fall-?back|backup)
      | [，；]([^，；。]{{1,40}}?)(?:作为|做|作)?(?:兜底|备用|后备|降级)""",
    _FLAGS,
)
_KEEPS = re.compile(
    r"(?i)\b(?:keep|kept|stays?|remains?|retain\w*|continues?|fall-?back|as well|in addition)\b|保留|继续"
)

_LOSERS = re.compile(
    r"(?i)(?:rejected|discarded) (?:options?|alternatives?|ideas?|approach(?:es)?|solutions?|designs?)"
    r"|(?:options|alternatives) (?:\w+ ){0,3}(?:rejected|not chosen)"
    r"|[被已]?(?:否决|放弃|未采[纳用]|拒绝)的?(?:备选)?(?:方案|选项)"
)
_ALTERNATIVES = re.compile(
    r"(?i)(?:considered )?alternatives?(?: \w+){0,2}|other (?:options|alternatives).*|(?:替代|其他|其它)方案"
)
_OPTIONS = re.compile(
    r"(?i)considered .*options.*|options(?: considered)?|(?:备选|候选|可选|考虑过?的)(?:方案|选项)|方案对比|选项"
)
_WEIGHING = re.compile(r"(?i)pros (?:and|&) cons.*|.*(?:优缺点|利弊).*")
_WORD = r"(?:options?|solution|alternative|approach|idea|方案|选项)"
_MARK = r"(\d+(?:\.\d+)?|(?-i:[A-H])(?![A-Za-z])|[一二三四五六])"
_LABEL = re.compile(
    rf"(?i)\W*(?:(?:\w+ )?{_WORD} ?#?{_MARK}|(\d+(?:\.\d+)?(?=[.)、]? )|(?-i:[A-H])(?=[.)] )))[\]\s.:：)、–—-]*"
)
_NAMED_OPTION = re.compile(rf"(?i)\W*{_WORD} ?#?{_MARK}")
_QUOTED = re.compile(r'["“]([^"“”]{8,300})["”]')
_CITED = re.compile(rf"(?i){_WORD}[\s:：\"'“#–-]{{0,5}}{_MARK}((?:(?:, ?| and | & |、|和)#?\d+(?:\.\d+)?)*)")
_AGAINST = re.compile(
    r"(?i)(?:bad|cons?|disadvantages?|drawbacks?|downsides?|rejected|not chosen|缺点|不足|劣势|不好|坏|(?:否决"
    r"|放弃|拒绝)(?:原因|理由)?)(?:[,，:：]? ?(?:because|因为)|[:：,，]|$) ?"
)
_FAULT = re.compile(r"(?i)\b(?:but|too|cannot|can't|lacks?|rejected)\b|不采用|不[便支能够适]|无法|但|太|缺[少乏]")
_TURNED_DOWN = re.compile(
    r"(?i)(?:we (?:have )?(?:rejected|decided against) (?P<object>.{2,80}?)|(?P<subject>.{2,80}?) (?:was"
    r"|were) rejected)"
    r",? (?:because|since) (?P<reason>.+)"
)
_FOR = re.compile(r"(?i)(?:good|neutral|pros?|advantages?|benefits?|优点|优势|好)(?:[,，:：]|$)")
_ASIDE = re.compile(r"(?i)(?:pros|cons|examples?|comparison|summary|notes?|decision|consequences|overview)\b|优点|缺点")
_NAME_END = re.compile(r": |：| [-–—] |——|\. (?=[A-Z])|。|,? (?=(?:was |is )?rejected)|，(?=因为)")
_MOST_REASON_CHARS = 500
_MOST_OPTIONS = 30


@dataclass
class _Choice:
    """The clauses of a decision's outcome, by what they say of the options."""

    chosen: list[str] = field(default_factory=list)
    opening: list[str] = field(default_factory=list)  # it names the winner if nothing else does
    refused: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)  # what the choice replaces
    beside: list[str] = field(default_factory=list)  # what stays next to it, as a fallback does
    neutral: list[str] = field(default_factory=list)


def _read_choice(decided: str) -> _Choice:
    said = _Choice()
    for number, sentence in enumerate(sentences(decided)):
        head, *reasons = _AFTER_CHOICE.split(sentence)
        said.left += _things(_LEFT, head)
        said.beside += _things(_BESIDE, head)
        said.neutral += [each for each in reasons if _KEEPS.search(each) and not _BLAMES.search(each)]
        said.neutral += reasons if re.match(r"(?i)chosen options\b", head) else []
        if _NEGATION.search(head):
            for clause in _CLAUSE_END.split(head):
                is_refusal = _NEGATION.search(clause)
                (said.refused if is_refusal else said.chosen if _CHOICE.search(clause) else said.neutral).append(clause)
        elif _CHOICE.search(head):
            said.chosen.append(head)
        elif number == 0 and not _REMARK.search(head):
            said.opening.append(head)
        elif _KEEPS.search(head) or not _BLAMES.search(sentence):
            said.neutral.append(head)
    return said


def _things(pattern: re.Pattern[str], clause: str) -> list[str]:
    return [thing for found in pattern.finditer(clause) for thing in found.groups() if thing]


class _Option(NamedTuple):
    mark: str  # its number or letter, if it has one
    name: str
    rest: str
    blocks: Sequence[Block]


class Verdict(NamedTuple):
    chosen: list[str]
    rejected: list[RejectedOption]


def verdict_of(parts: Sequence[Part], every: Sequence[Part], decided: str) -> Verdict:
    """`parts` are those that belong to one outcome, whose text is `decided`."""
    chosen: list[str] = []
    rejected: dict[str, RejectedOption] = {}
    weighing = [each for each in every if _WEIGHING.fullmatch(each.topic)]
    headed = [_headed(child) for part in weighing for child in part.children][:_MOST_OPTIONS]
    for part in sorted(parts, key=lambda each: bool(_WEIGHING.fullmatch(each.topic))):
        is_lost, is_other = _LOSERS.fullmatch(part.topic), _ALTERNATIVES.fullmatch(part.topic)
        # The pros and cons name the options again, which helps where their list did not show the winner.
        is_repeat = _WEIGHING.fullmatch(part.topic) and part.children and len(parts) == len(every) and not chosen
        if not (is_lost or is_other or _OPTIONS.fullmatch(part.topic) or (is_repeat and not rejected)):
            continue
        options = _options(part, parts)[:_MOST_OPTIONS]
        won, lost = ([], options) if is_lost else _winners_and_losers(options, decided, are_others=bool(is_other))
        chosen += [each.name for each in won]
        for option in lost:
            reason = _reason(option, _weighed(option, options, headed), is_verdict=bool(is_lost or is_other))
            reason = reason or _said_against(option, options, decided)
            fields = {"option": shortened(option.name, 300)} | ({"reason": reason} if reason else {})
            rejected.setdefault(option.name, RejectedOption(**fields))
    for found in filter(None, map(_TURNED_DOWN.fullmatch, [] if rejected else sentences(decided))):
        name = (found["object"] or found["subject"]).removeprefix("- ")
        if name.lower() not in ("it", "this", "that", "they", "them", "these", "both"):
            rejected[name] = RejectedOption(option=name, reason=found["reason"])
    return Verdict(chosen, list(rejected.values()))


def _options(part: Part, parts: Sequence[Part]) -> list[_Option]:
    headed = [each for each in part.children if not _ASIDE.match(each.topic)]
    labelled = [each for each in headed if _LABEL.match(each.headings[-1])]
    # Authors let the level of their headings slip.
    strays = [each for each in parts if each.start > part.start and each.level == part.level]
    labelled += takewhile(lambda each: _NAMED_OPTION.match(each.topic), strays)
    if labelled or (headed and not any(each.kind == "item" for each in part.blocks)):
        found = [_headed(each) for each in labelled or headed]
    else:
        found = list(_in_blocks(part.blocks))
    return [each for each in found if re.search(r"\w", each.name)]


def _headed(part: Part) -> _Option:
    """A heading that is only "Option 2" leaves it to the first sentence to say what that is."""
    heading = part.headings[-1]
    opening = [] if _bare(heading) or not part.prose else sentences(plain(part.prose[0].text))[:1]
    return _option(": ".join([heading.rstrip(":："), *opening]), _all_blocks(part), whole=True)


def _in_blocks(blocks: Sequence[Block]) -> Iterator[_Option]:
    """Paragraphs that begin in bold, or a list's outer items, or a table's rows."""
    outermost = min((each.depth for each in blocks if each.kind == "item"), default=0)
    bold = [
        place
        for place, each in enumerate(blocks)
        if each.kind == "text" and each.depth == 0 and each.text.startswith("**") and _LABEL.match(plain(each.text))
    ]
    starts = bold or [place for place, each in enumerate(blocks) if (each.kind, each.depth) == ("item", outermost)]
    starts = [each for each in starts if not _AGAINST.match(text := plain(blocks[each].text)) and not _FOR.match(text)]
    if not bold and starts:
        # A later list is one of something else.
        breaks = [n for n in range(starts[0], len(blocks)) if blocks[n].kind == "text" and blocks[n].depth < outermost]
        starts = [each for each in starts if not breaks or each < breaks[0]]
    for start, end in zip(starts, [*starts[1:], len(blocks)], strict=False):
        below = list(takewhile(lambda each: bold or each.depth >= outermost, blocks[start + 1 : end]))
        yield _option(re.sub(r"^\*\*([^*]+?)[.:：]?\*\*[.:：]?\s+(?![-–—])", r"\1: ", blocks[start].text), below)
    if not starts:
        yield from (_option(f"{each.cells[0]}: {each.cells[-1]}", []) for each in blocks if each.kind == "row")


def _option(written: str, blocks: Sequence[Block], *, whole: bool = False) -> _Option:
    text = plain(written)
    label = _LABEL.match(text)
    end = None if whole else _NAME_END.search(text, label.end() if label else 0)
    name, rest = (text[: end.start()], text[end.end() :]) if end else (text, "")
    return _Option((label[1] or label[2]).upper() if label else "", name.rstrip(".。"), rest, blocks)


def _winners_and_losers(
    options: Sequence[_Option], decided: str, *, are_others: bool
) -> tuple[list[_Option], list[_Option]]:
    marks = [each.mark for each in options if each.mark]
    if len(set(marks)) < len(marks):
        return [], []
    said = _read_choice(decided)

    def named(clauses: Sequence[str]) -> set[int]:
        return {place for each in clauses for place in _named_in(each, options)}

    left, refused = named(said.left), named(said.refused)
    won = (named(said.chosen) or named(said.opening)) - left - named(said.beside)
    won, lost = won - refused, refused - won
    if won or are_others:
        # The others lost, unless the outcome may be speaking for them in words of its own.
        spared = named([*said.beside, *said.neutral]) | _alluded_to(said, options)
        lost |= set(range(len(options))) - won - (spared - left)
    return [options[place] for place in sorted(won)], [options[place] for place in sorted(lost)]


def _alluded_to(said: _Choice, options: Sequence[_Option]) -> set[int]:
    """The options that are named loosely, as "SES" names "Amazon SES": by a unique proper name, or half their words."""
    names = [set(count_terms(_bare(each.name))) for each in options]
    found = set()
    for clause in (*said.chosen, *said.opening, *said.beside, *said.neutral):
        # The rest of an outcome shares common words with every option.
        words = set() if clause in said.neutral else set(count_terms(clause))
        proper = set(count_terms(" ".join(re.findall(r"(?<=.)(?<![A-Za-z])[A-Z][A-Za-z\d]+|^[A-Z]{2,}", clause))))
        for place, name in enumerate(names):
            own = name.difference(*names[:place], *names[place + 1 :])
            if own & proper or (own and 2 * len(own & words) >= len(own)):
                found.add(place)
    return found


def _named_in(clause: str, options: Sequence[_Option]) -> set[int]:
    marks = {
        mark.upper() for first, more in _CITED.findall(clause) for mark in (first, *re.findall(r"[\d.]{0,20}\d", more))
    }
    is_marked = any(each.mark for each in options)
    if cited := {place for place, each in enumerate(options) if (each.mark if is_marked else str(place + 1)) in marks}:
        return cited
    words = _words(clause)
    names = {place: name for place, each in enumerate(options) if (name := _words(_bare(each.name))).strip()}
    inside = {place: name for place, name in names.items() if name in words}
    if not inside and (quoted := _QUOTED.search(clause)):
        close = get_close_matches(_words(quoted[1]), list(names.values()), 2, 0.8)
        return {place for place, name in names.items() if [name] == close}
    # "MIT" is not chosen by the choice of "MIT and CC0".
    return {
        place
        for place, name in inside.items()
        if words.count(name) > sum(name in other for other in inside.values() if other != name)
    }


def _weighed(option: _Option, options: Sequence[_Option], headed: Sequence[_Option]) -> Sequence[Block]:
    """The blocks under the option's heading among the pros and cons, where it may be worded differently."""
    if same := [each for each in headed if _is_same(option, each)]:
        return same[0].blocks
    nearest = max(headed, key=partial(_likeness, option), default=None)
    if nearest and _likeness(option, nearest) >= 0.3 and max(options, key=partial(_likeness, nearest)) is option:
        return nearest.blocks
    return []


def _likeness(one: _Option, other: _Option) -> float:
    first, second = (set(_words(_bare(each.name)).split()) for each in (one, other))
    return len(first & second) / (len(first | second) or 1)


def _said_against(option: _Option, options: Sequence[_Option], decided: str) -> str:
    """A later sentence of the outcome that speaks of it alone."""
    place = options.index(option)
    said = (each for each in sentences(decided)[1:] if _named_in(each, options) == {place})
    return shortened(next((each for each in said if _NEGATION.search(each)), ""), _MOST_REASON_CHARS)


def _reason(option: _Option, weighed: Sequence[Block], *, is_verdict: bool) -> str:
    blocks = [*option.blocks, *weighed]
    reason = "; ".join(each.rstrip(".。;；") for each in _drawbacks([option.rest], blocks) if each)
    if not reason and (is_verdict or _FAULT.search(option.rest)):
        reason = " ".join(filter(None, [option.rest, prose_of(blocks, _MOST_REASON_CHARS).replace("\n", " ")]))
    return shortened(
        re.sub(r"(?i)^(?:(?:was |is )?rejected,? )?(?:because |因为)", "", reason), _MOST_REASON_CHARS
    ).strip()


def _drawbacks(texts: Sequence[str], blocks: Sequence[Block]) -> Iterator[str]:
    is_listing = False
    lines = [
        *(("text", each) for each in texts),
        *((each.kind, plain(each.text)) for each in blocks if each.kind != "code"),
    ]
    for kind, text in lines:
        if found := _AGAINST.match(text):
            is_listing = found.end() == len(text)
            yield text[found.end() :]
        elif is_listing and kind == "item" and not _FOR.match(text):
            yield text
        else:
            is_listing = False
            yield from (each[found.end() :] for each in sentences(text)[1:] if (found := _AGAINST.match(each)))


def _is_same(one: _Option, other: _Option) -> bool:
    return one.mark == other.mark if one.mark and other.mark else _words(_bare(one.name)) == _words(_bare(other.name))


def _all_blocks(part: Part) -> list[Block]:
    return [*part.blocks, *(block for each in part.descendants() for block in (each.heading, *each.blocks) if block)]


def _bare(name: str) -> str:
    label = _LABEL.match(name)
    return re.sub(r" ?[(（][^()（）]*[)）]$", "", name[label.end() if label else 0 :])


def _words(text: str) -> str:
    words = re.findall(rf"[{HAN}]|[^\W{HAN}]+[+#]*", text.lower())
    return f" {' '.join(each for each in words if each not in ('a', 'an', 'the'))} "
