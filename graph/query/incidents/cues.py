"""Keyword rules for what a sentence says about a bug, in English or Chinese. In doubt they answer no."""

import re

from graph.text.terms import count_terms


def _cue(english: str, chinese: str = "") -> re.Pattern[str]:
    # In ASCII mode a Chinese character is a word boundary.
    return re.compile(rf"\b(?:{english})\b" + (f"|{chinese}" if chinese else ""), re.IGNORECASE | re.ASCII)


_EXCEPTION = r"(?-i:[A-Z]\w{1,60}(?:Error|Exception))"
_FAULT = (
    r"crash(?:e[sd]|ing)?|seg(?:mentation )?faults?|deadlock(?:s|ed)?|hang(?:s|ing)?|freez(?:es?|ing)|panic(?:s|ked)?"
    r"|leak(?:s|ed|ing)?|infinite (?:loop|recursion)|race conditions?|(?:over|under)flow(?:s|ed)"
    r"|(?:will|to|can|could|would|an|integer|buffer|stack) (?:over|under)flow(?! flag)"
    rf"|corrupt(?:s|ed|ion)|data loss|stall(?:s|ed|ing)|undefined behaviou?r|out[- ]of[- ]bounds|{_EXCEPTION}"
)
_FAULT_ZH = "崩溃|闪退|死锁|死循环|卡死|泄[漏露]|溢出|空指针|乱码|白屏|丢失|报错|失败|超时|越界"
_NAMED_FAULT = _cue(rf"{_FAULT}|failures?|failing|(?:is |are |was |were )?not (?:being \w+|\w+ing)", _FAULT_ZH)
_FAILURE = _cue(
    rf"{_FAULT}|fail(?:s|ed|ing|ures?)?|broken?(?! by| in \w*\d| since)|breaks|wrong(?:ly)?|incorrect(?:ly)?"
    rf"|erroneous(?:ly)?|silently"
    r"|unexpected(?:ly)?|(?:is|are|was|were|gets?|got|being) (?:\w+ly )?(?:lost|ignored|dropped|truncated"
    r"|charged twice)"
    r"|(?:does|do|did|would|wo|will)(?:n['’]t| not) (?:work|compile|build|start|load)|not working"
    r"|(?:is|are|was|were) unable to|times? out|timed out"
    r"|(?:was|were)(?:n['’]t| not) (?:being )?\w+ed|stop(?:s|ped) working"
    r"|(?:rais|throw|threw|caus|giv|gave|get|got|produc|result|lead|led)\w{0,4} (?:\S{1,30} ){0,3}(?:errors?"
    r"|exceptions?|warnings?)",
    f"{_FAULT_ZH}|无法|异常|出错|不生效|不正确|没有反应|错误",
)
_COMPLAINT = _cue(
    r"(?:does|do|is|are|was|ca|could|wo)n['’]t|(?:does|do|is|are|was|can) ?not|not \w+ed|unable to|no effect|ignores"
    r"|inconsisten\w+|misleading|errors?",
    "不能|不显示|不一致|没有|无效",
)
_UNSURE = _cue(
    r"maybe|perhaps|probably|possibly|presumably|apparently|likely|might|seems?|seemed|appears? to|looks like|not sure"
    r"|unclear|(?:may|could) be|(?:I|we) (?:\w+ )?(?:think|thought|guess|suspect|believe|wonder|assume|suppose)|IMO"
    r"|AFAI[KC]T?"
    r"|(?:not|n['’]t) (?:know|caused|because|due)|unknown|no idea|from what I|as far as I",
    r"可能|也许|或许|大概|好像|似乎|怀疑|估计|猜|不确定|不知道|不清楚|未知|不明|不是因为|并非|是否|[?？]\W{0,3}$",
)
_IS_FINE = _cue(
    r"(?<!n['’]t )(?<!not )(?:works?|worked|working|runs?|builds?|compiles?) (?:just )?(?:fine|well|correctly"
    r"|as expected)"
    r"|(?:not |un)affected|(?:does|do|did)(?:n['’]t| not) (?:happen|occur|affect|crash|fail|reproduce)",
    "不受影响|不影响|不会(?:出现|发生|复现|崩溃|报错)|没有?问题|(?<![不非])正常",
)
_NO_FAULT = _cue(
    r"(?:no|never|without|not|n['’]t|no longer) (?:\w+ )?(?:crash|fail|leak|overflow|break|hang|rais|throw|error)\w*"
    r"|harmless|should|ought|to (?:avoid|prevent)|avoiding|preventing|(?:makes? sure|ensures?) "
    r"|(?:adds?|added) (?:an? )?failing|while at it|(?:than|instead of) (?:crash|fail|rais)\w*"
)
_VERBS = (
    r"add|allow|always|append|avoid|call|cast|catch|change|check|clamp|clear|close|compare|convert|copy|decode|disable"
    r"|do not|don['’]t|drop|encode|ensure|escape|guard|handle|ignore|initiali[sz]e|keep|limit|lock|make|mark|move"
    r"|normali[sz]e|only|pass|prevent|put|raise|reject|release|remove|replace|reset|restore|retry|return|set|skip|sort"
    r"|stop|strip|switch|treat|use|validate|wrap"
)
# What follows shows that the first word was a noun: "Return values were lost".
_ORDER = re.compile(
    rf"(?:instead,? |so,? )?(?:{_VERBS}) (?!(?:\S{{1,40}} ){{0,2}}(?:is|are|was|were|has|had|fails?|happens?|occurs?"
    rf"|of)\b)",
    re.IGNORECASE,
)
_REMEDY = _cue(
    r"(?:fix|solv|resolv|avoid|address|prevent|work)\w{0,3} (?:around )?(?:\S{1,40} ){0,6}by (?:not |\w+ly )?\w+ing"
    r"|(?:the|this) (?:fix|solution) (?:is|was|\w+s)|^to (?:fix|solve|avoid|prevent) (?:this|that|it)",
    "改为|改成|改用|通过.{1,60}(?:解决|修复|避免)|(?:解决|修复)(?:办法|方法|方案)是",
)
_CHANGE = _cue(
    r"(?<!before )(?<!without )(?<!prior to )this (?:commit|patch|PR|pull request|change|MR)|now|no longer"
    r"|after (?:this|the fix)|^by \w+ing"
    r"|^this (?:\w+ly |also )?(?:ensures|adds|allows|makes|changes|removes|fixes|avoids|prevents|uses|moves|replaces)",
    "现在|修复后|本次",
)
_HOUSEKEEPING = _cue(
    r"also|tests?|testing|changelog|docs?|documentation|comments?|typos?|sure|out"
    r"|^this(?: \w+){0,2} (?:fixes|closes|is|was)",
    "测试|文档|注释",
)
_CAUSE = _cue(
    r"caused by|root cause|the (?:underlying |real |actual )?(?:problem|issue|bug) (?:here )?(?:is|was) that"
    r"|the cause (?:is|was)|(?:this|it|that|which) (?:\w+ )?(?:happens|happened|occurs|occurred) (?:because|since"
    r"|due to)",
    "原因[是在为]|根因|是(?:因为|由于)|由.{1,80}(?:导致|引起|造成)",
)
_ORIGIN = _cue(r"(?:this|bug|regression|issue|problem|it) was introduced (?:\S{1,80} ){0,3}(?:by \w+ing|when)")
_BECAUSE = _cue(r"(?:because|due to)(?! (?:of )?(?:this|that|it)\W{0,2}$)", "因为|由于")
_HENCE = _cue(
    r"(?<=, )(?:and )?(?:so|therefore|thus|causing|leading to|resulting in)|which (?:causes?d?|leads|led)", "导致|造成"
)
_FOLLOWS = re.compile(
    r"(?:this|that) (?:\w+ )?(?:cause[sd]?|means|meant|leads?|led|result(?:s|ed)?)\b|as a result|这会?导致", re.I
)
_PAST = _cue("was|were|previously|used to")
_CONTRACT = re.compile(r"(?<!\bthis)(?<!\bit)(?<!\bone) (?:expects|assumes|assumed) (?!to )", re.IGNORECASE)
_WHEN = re.compile(
    r"(?P<not>\b(?:check|test|see|as|even|determin|decid|detect|know|verif|not|except)\w{0,3} )?"
    r"\b(?P<clause>(?:only )?(?:when(?:ever)?|if) (?!possible|needed|necessary|you want|any\b[,.)])\S.{3,300}?)"
    r"(?=, | because | due to | by \w+ing | to (?:avoid|prevent) |\. | - | \((?:\w+ )?#|[.:;!]?$)",
    re.IGNORECASE,
)
_WHEN_ZH = re.compile(
    r"(?:^|(?<=[，,；：:])|(?<=修复)|(?<=解决))(?!修复"
    r"|解决)\s?(?P<clause>[^，,。；：:]{2,60}?(?<![超同及临暂小有实定延耗])"
    r"(?:时候?(?![间区长钟效])|的情况下)|(?:如果|只有|仅当|一旦)[^，,。；]{2,60})"
)
_EMPTY_WORDS = count_terms(
    "fix fixed bug bugfix hotfix issue problem error minor small some few more another again various stuff thing close "
    "resolve ref see merge pull request branch wip oops quick attempt try last previous commit "
    "修复 修正 解决 问题 错误 缺陷 一个 一些 若干 修复问题 修复一个问题 修复一些问题 解决问题 修复了 修复错误 修改"
)
_REFERENCE_TO_TICKET = re.compile(r"\b(?:fix|close|resolve|ref)\w{0,2}:? (?:issue )?(?:#|gh-)\d+(?:, #\d+)*", re.I)
_AREA = re.compile(r"^(?:\W{0,5}(?:[\w./()!-]{1,40}[:：]|\[[^\]]{1,40}\]))*\W*")
_ONLY_REPAIR = _cue(
    r"(?:bug|hot)?fix\w{0,3}|bugs?|regression|^(?:prevent|correct|repair|resolv|solv|merge|address)\w*",
    "修复|修正|解决",
)
_DEED = re.compile(
    r"(?!un|nested|shared|cached|duplicated)(?:[a-z]{3,20}ed|made|kept|swap|update|include|exclude|respect|accept"
    r"|support|preserve|force|enable|define|rename|require|declare|quote|default to|fall back) "
    r"|改|增加|添加|使用|去掉|移除",
    re.IGNORECASE,
)
_REPAIRS_LAST = re.compile(r"(?:we |so |to )?fix (?:this|that|it)(?: by |,|\.$)", re.IGNORECASE)
_ELSEWHERE = _cue(r"still|remaining|unrelated|conflicts? (?:was|were)|in (?:the )?future")
_REFERENCE = re.compile(r"https?://\S+|#\d+|\b[A-Z]{2,10}-\d+|\b\d+\b")


def says_something(text: str) -> bool:
    """More than "fix bug" and the number of a ticket."""
    return len(count_terms(_REFERENCE.sub(" ", text)).keys() - _EMPTY_WORDS.keys()) >= 2


def is_unsure(sentence: str) -> bool:
    return bool(_UNSURE.search(sentence))


def names_fault(subject: str) -> bool:
    """For a fix's subject, where "raise an error" is the cure as often as the complaint."""
    is_repair = re.search(r"\b(?:(?:bug|hot)?fix\w{0,3}|avoid\w{0,2}|prevent\w{0,2}) |修复|解决|避免", subject, re.I)
    return bool(is_repair and _NAMED_FAULT.search(subject, is_repair.end()))


def tells_failure(sentence: str) -> bool:
    return bool(_FAILURE.search(sentence)) and not (_NO_FAULT.search(sentence) or _IS_FINE.search(sentence))


def complains(sentence: str) -> bool:
    """A weak sign of a failure, which is enough only in a report's title or under a heading for the symptom."""
    main_clause = re.split(r" (?:that|which) ", sentence)[0]
    is_wish = _NO_FAULT.search(sentence) or _ORDER.match(sentence)
    return bool(_COMPLAINT.search(main_clause)) and not (is_wish or _IS_FINE.search(sentence))


def tells_change(sentence: str) -> bool:
    """Whether a sentence of a fix's own text describes the change, and not the bug."""
    return bool(_CHANGE.search(sentence) or _ORDER.match(sentence) or _REMEDY.search(sentence))


def names_repair(title: str) -> bool:
    return bool(_ONLY_REPAIR.search(title))


def names_remedy(subject: str) -> bool:
    """Whether a subject says what was done. "Fix the key" and "Prevent a crash" do not."""
    rest = _AREA.sub("", _REFERENCE_TO_TICKET.sub("", subject))
    is_deed = _ORDER.match(rest) or _DEED.match(rest)
    return bool(is_deed) and not (
        _ONLY_REPAIR.search(rest) or _FAILURE.search(re.split(" (?:to|so|when|if) ", rest)[0])
    )


def tells_remedy(sentence: str) -> bool:
    return bool(_REMEDY.search(sentence))


def tells_what_was_done(sentence: str) -> bool:
    is_done = _ORDER.match(sentence) or _CHANGE.search(sentence[:30]) or re.search(r", so .{0,80} should be ", sentence)
    return bool(is_done) and not _HOUSEKEEPING.search(sentence)


def names_cause(sentence: str) -> bool:
    return bool(_CAUSE.search(sentence)) and not _ELSEWHERE.search(sentence)


def tells_origin(sentence: str) -> bool:
    return bool(_ORIGIN.search(sentence))


def dangles(sentence: str) -> bool:
    """Whether the sentence only introduces what follows, such as code or a list."""
    return bool(re.search(r"(?:[:：,，]|\b(?:with|as|to|following|like|is|of|the))$", sentence))


def explains_failure(sentence: str, *, is_fix: bool) -> bool:
    """A "because" explains a bug only where what it explains went wrong."""
    if because := _BECAUSE.search(sentence):
        effect = sentence[: because.start()] or sentence.replace("，", ",").partition(",")[2]
        return tells_failure(effect) or (is_fix and bool(_PAST.search(effect)))
    effect = sentence[hence.end() :] if (hence := _HENCE.search(sentence)) and hence.start() else ""
    # "So this is wrong" is a verdict, and no effect.
    return tells_failure(effect) and not re.match(r" (?:this|that|it)(?: is| was|['’]s) ", effect)


def follows_from_last(sentence: str) -> bool:
    return bool(_FOLLOWS.match(sentence)) and tells_failure(sentence)


def repairs_last(sentence: str) -> bool:
    """As "Fix that by …" does, which makes the sentence before it the fault."""
    return bool(_REPAIRS_LAST.match(sentence))


def tells_contract(sentence: str) -> bool:
    """Whether the sentence says what other code expects, which a fix gives as its reason."""
    return bool(_CONTRACT.search(sentence))


def tells_exception(sentence: str) -> bool:
    is_limited = condition_in(sentence) or re.search(r"affect|影响|\b(?:on|with|without)\b", sentence)
    return bool(_IS_FINE.search(sentence) and is_limited) and not _FAILURE.search(_IS_FINE.sub("", sentence))


def is_limited(sentence: str) -> bool:
    return bool(
        re.search(
            r"\bonly (?:happen|occur)\w* |\b(?:happens|happened|occurs|occurred) (?:only )?(?:when|if) "
            r"|(?:只有|仅)[在当]",
            sentence,
        )
    )


def condition_in(sentence: str) -> str | None:
    # In "if A, all is well, but if B, it fails", A is no condition of the bug.
    halves = re.split(r",? but (?=if |when )|; |，但", sentence)
    half = next((each for each in reversed(halves) if tells_failure(each)), sentence)
    found = _WHEN.search(half) or _WHEN_ZH.search(half)
    if found is None or found.groupdict().get("not"):
        return None
    if len(count_terms(clause := found["clause"].strip())) < 2:
        return None
    # A clause that was cut inside brackets, code or a list would say something else.
    in_list = re.match(r"(?:, \S{1,40}?){0,9}, (?:and|or) ", half[found.end() :])
    return sentence if in_list or clause.count("(") != clause.count(")") or clause.count("`") % 2 else clause
