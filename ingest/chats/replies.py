"""What a short answer to an agent's question decides: "yes", "no", "option B", 方案二."""

import re
from typing import NamedTuple

from graph.text.prose import HAN
from ingest.chats.terms import terms

_OPTION = re.compile(r"(?:[-*]\s+|#+ )?(?:Option |方案)?([A-E1-9一二三四])(?:[.):：、]| [-–—])\s*(.+)")
_PICK = re.compile(
    r"""(?ix)(?:(?:ok(?:ay)?|yes|好的?)\W+)?(?:(?:let['’]?s\ |we['’]ll\ |please\ )?(?:go\ with
          |do|use|take|pick)\ |就?[用选按])?
    (?: (?:option\ |方案|\#)([A-E1-9一二三四])(?![a-z\d]) | ([A-E1-9])(?=\s*(?:$|[.,!，。吧]|please))
      | the\ (first|second|third|fourth)(?=\ one|\ option|[.,!]|$) | 第([一二三四])[个种])"""
)
_NUMBERS = ("a 1 一 first", "b 2 二 second", "c 3 三 third", "d 4 四 fourth", "e 5")
_YES = re.compile(
    r"(?i)(?:yes|yep|yeah|sure|ok(?:ay)?|agreed|go ahead|do it|sounds good)\b"
    rf"|(?:好的?|可以|是的|对|行|同意)[啊吧的]?(?![{HAN}])"
)
_NO = re.compile(r"(?i)(?:no|nope)\s*(?:[,.!—-]|$)|(?:不要|不用|不行|不)了?(?:[，。！,]|$)")
_ASSENT = re.compile(
    r"(?i)\b(?:go ahead|no (?:objection|problem)|don['’]t mind|why not|not against)|没问题|没意见|不反对"
)
_BUT = re.compile(r"(?i)\b(?:but|except|however|wait|actually|instead|not|don['’]t)\b|但|不过|别|不要|\?|？")
_DESIGN = re.compile(
    r"""(?ix)(?:should\ (?:i|we)|shall\ (?:i|we)|(?:do\ you\ )?want\ me\ to
          |would\ you\ like\ me\ to|can\ i)\ (?:also\ )?
        ((?:use|switch|store|keep|replace|drop|remove|make|treat|move|migrate|cache|return|rename|allow|retry)\b.+)\?
    | (?:要不要|是否|需要我)((?:把|用|改|使用|换|保留|删|去掉|迁移).+?)吗?[?？]"""
)


class Reply(NamedTuple):
    chosen: str
    rejected: list[str]


def reply_to(asked: str, said: str) -> Reply | None:
    """None unless it is plain which option was meant, and that the question was about the design."""
    *lines, question = asked.split("\n")
    options = {_number(each[1]): each[2].strip() for each in map(_OPTION.match, lines) if each}
    if len(options) > 1 and len(options) == len(lines) and (pick := _PICK.match(said)):
        chosen = options.pop(_number(next(filter(None, pick.groups()))), None)
        return Reply(chosen, list(options.values())) if chosen and not _BUT.search(said.split(".")[0]) else None
    if not (design := _DESIGN.search(question)):
        return None
    proposal = design[1] or design[2]
    if len(sides := re.split(r",? or |，?还是", proposal)) > 1:
        named = [each for each in sides if terms(said) and terms(said) <= terms(each)]
        is_plain = len(named) == 1 and not _BUT.search(said)
        return Reply(named[0], [each for each in sides if each not in named]) if is_plain else None
    if _NO.match(said):
        return None if _ASSENT.search(said) else Reply("", [proposal])
    return Reply(proposal, []) if _YES.match(said) and not _BUT.search(said) else None


def _number(mark: str) -> int:
    return next((at for at, names in enumerate(_NUMBERS) if mark.lower() in names.split()), ord(mark[0]))
