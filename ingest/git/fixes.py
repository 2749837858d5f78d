"""Whether a commit fixed a bug, by its message, its changelog entry, its tests and the shape of its change.

A false fix points later searches at innocent code, so doubt means no.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from ingest.code.languages import is_source, is_test_path
from ingest.git.symbols import Edit

MAX_FIX_FILES = 30


def _words(english: str, chinese: str = "") -> re.Pattern[str]:
    # In ASCII mode a Chinese character is a word boundary, as in 修改bug.
    return re.compile(rf"\b(?:{english})\b" + (f"|{chinese}" if chinese else ""), re.IGNORECASE | re.ASCII)


_TICKET = r"(?:(?:[\w./-]{1,80})?#\d+|[A-Z]{2,10}-\d+|https?://\S{1,200})"
_CLOSES = re.compile(rf"\bfix(?:e[sd])?:? +(?:issue +)?{_TICKET}(?:(?:,| and|, and|, refs)? +{_TICKET})*", re.I)
_NAMES_TICKET = re.compile(
    rf"(?i:\b(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?):? +(?:issue +)?){_TICKET}|^\W?[A-Z]{{2,10}}-\d+\b"
)
_TAGS = re.compile(r"^(?:\s*\[(?![^\]]*(?:fix|bug|修复))[^\]]{0,40}\]|[\s:.,-])+", re.IGNORECASE)
# With a slash, it is the name of a squashed branch.
_CONVENTIONAL = re.compile(r"(\w+)(?:\(([^)]*)\))?!?[:：/]")
_OTHER_TYPES = _words("feat|feature|docs?|style|refactor|perf|tests?|build|ci|chore|release|deps")
_UNDOING = re.compile(r"^(?:revert|(?:fixup|squash|amend)!|回滚)|\brevert(?:ed|s)? [\"']", re.IGNORECASE)
_FIX = _words(r"(?:bug|hot)?fix(?:e[sd]|ing)?(?![- ](?:width|size|point|length|up)\b)", "修复|修正|修補|修復|修好")
_SYMPTOM = _words(
    r"bugs?(?! report| track)|regressions?(?! test| model)|crash(?:e[sd]|ing)?(?! report)|segfaults?|deadlocks?"
    r"|race conditions?|(?:memory|resource) leaks?|infinite (?:loop|recursion)|CVE-\d+-\d+"
    # GitHub's subject for the fix of a security advisory.
    r"|^Merge commit from fork$",
    "崩溃|闪退|死锁|死循环|内存泄[漏露]|(?:修复|修正).{0,40}(?:失败|报错|异常)|空指针|缺陷|解决.{0,40}(?:问题|错误|异常|报错|失败)",
)
# The last is what GitHub calls the merge of a security advisory's private fork.
_REPAIR = re.compile(r"(?:(?:correct|prevent|repair)(?:ed|s)?|merge commit from fork)\b", re.IGNORECASE)
_COSMETIC = _words(
    r"typos?|spelling|misspel\w+|grammar|wording|capitali[sz]ation|lint(?:s|ing|ers?)?|[et]slint|flake8?|pyflakes|pylint|ruff|mypy"
    r"|pre-commit|pyright|pep ?-?8|prettier|isort|docstrings?|jsdocs?|documentation|readme|changelog|flaky"
    r"|(?:code|coding) style|code format\w*|merge conflicts?|docs?",
    "错别字|错字|拼写|笔误|文档|注释|代码格式|代码风格|排版|缩进",
)
# Real bugs concern these too ("Fix date formatting"), so they count only as the very thing that was fixed.
_COSMETIC_OBJECT = _words(
    r"(?:fix(?:e[sd]|ing)?|correct(?:ed)?)(?:\([^)]*\))?:?(?: (?:a|an|the|some|few|more|minor|small|broken|failing))*"
    r" (?:formatting|format|style|styling|whitespace|indentation|indent|comments?|tests?|ci|examples?|links?"
    r"|warnings)"
    r"(?=\s*$|\s*[.,(#]| (?:in|of|for|on|and|issues?|errors?|failures?)\b)"
    r"|^(?:\w+ )?(?:formatting|format|style|whitespace|indentation|comment|test|link) fix(?:es)?"
)
_NEW_WORK = re.compile(
    r"(?:add|allow|implement|introduc|deprecat|document|support|refactor|renam|mov|optimi[sz]|simplif|improv|drop"
    r"|adapt|enabl|extend|remov|reduc|upgrad|expand|expos|export|migrat|merg|streamlin|clean|bump|updat)"
    r"(?:e|e?s|p?ed|y|ied|ing)?\b(?! missing| (?:an? )?(?:\w+ )?(?:check|guard)\b)",
    re.IGNORECASE,
)
_PROSE_SUFFIXES = frozenset({".md", ".mdx", ".markdown", ".rst", ".adoc", ".rdoc"})
_PROSE_NAMES = re.compile(r"(?:readme|changes|changelog|history|news|authors|contributors|licen[cs]e|notice)\b", re.I)
_PROSE_FOLDERS = frozenset({"doc", "docs", "documentation", ".github", ".changeset", "changelog.d"})
_CHANGELOG = re.compile(
    r"(?:^|/)(?:(?:changes|change[-_]?log|history|news|release[-_]?notes)(?:\.(?:md|rst|txt|adoc))?"
    r"|(?:\.changeset|changelog(?:\.d|s)?|changes|news(?:fragments|\.d)?|release[-_]?notes|releases)/.+\.(?:md|rst|txt))$",
    re.IGNORECASE,
)
_HEADING = re.compile(r"#{1,6} |(?:\*\*)?\w[\w ]{2,30}(?::|:?\*\*:?)\s*$")
_UNDERLINE = re.compile(r"([-=~^+*])\1{2,}\s*$")
_OF_FIXES = _words(r"fix(?:e[sd])?|bugs?|bugfix(?:es)?|security", "修复")
_OF_FEATURES = _words(
    r"added|new|features?|improvements?|enhancements?|deprecat\w+|removed|removals?|performance", "新增|优化"
)
_RELEASE = re.compile(
    r"(?:\S+ ){0,2}v?\d+\.\d+\.\d+\S*(?: \(#\d+\))?$|.*\b(?:release|bump|prepare)\b.* v?\d+\.\d+", re.IGNORECASE
)
# What went wrong, or no longer does.
_FAILURE = _words(
    r"(?:do(?:es)?n'?t|do(?:es)? not|no longer|not|never|would|could|to) (?:\w+ )?(?:fail|crash|raise|throw|hang|leak"
    r"|cause|break|panic|work)s?|fail(?:s|ed|ing)|broken|(?:in)?correct(?:ly)?|wrong(?:ly)?|(?:im)?properly|erroneous\w*"
    r"|mistake\w*|accident\w*|silently|panics?|races?|leaks?|overflows?|again(?=[.,]|$| \(| and| when| if)"
    r"|(?:on|despite) \w*(?:error|exception)s?|should(?: not|n't| never)"
)
_GUARDING = re.compile(
    r"(?:avoid|ensure|handle|guard|escape|preserve|respect|restore|don'?t|do not|never|only|always|stop"
    r"|check|fall back|add(?:s|ed)? (?:an? )?(?:\w+ )?(?:check|guard))\b",
    re.IGNORECASE,
)
_FEATURE = _words(r"deprecated|can (?:now )?be|now (?:supports?|accepts?|takes?)|new|support for|by default")
_PUBLIC_DEFINITION = re.compile(
    r"\s*(?:(?:async )?def ([a-z]\w*)|class ([A-Z]\w*)|(?:func (?:\([^)]*\) )?|type )([A-Z]\w*)"
    r"|(?:export|public|pub) [\w<>\[\],.? ]{0,200}?(\w+) ?[({=<])"
)
_SMALL_LINES = 12
_LARGE_LINES = 120


def may_be_fix(message: str, paths: Sequence[str]) -> bool:
    """Whether the commit's files are worth reading for `is_fix`."""
    if not changes_product(paths) or _is_ruled_out(subject := _subject(message)):
        return False
    if says_fix(message) or any(map(is_changelog, paths)):
        return True
    has_hint = any(map(is_test_path, paths)) or _message_score(message) > 0
    return has_hint and not _is_new_work(subject)


def is_fix(message: str, paths: Sequence[str], edits: Mapping[str, Edit]) -> bool:
    """`edits` has the changed code and changelogs that could be read, by path."""
    if not may_be_fix(message, paths):
        return False
    product = [edits.get(path) for path in paths if _is_product(path) and not is_changelog(path)]
    code = [each for each in product if each and _changes_code(each)]
    if not code and all(product):
        return False
    if says_fix(message):
        return True
    entries = [_entry(path, edit) for path, edit in edits.items() if is_changelog(path)]
    section, entry = next((each for each in entries if each[1]), ("", ""))
    if not code or (_NEW_WORK.match(entry) and not _OF_FIXES.search(section)):
        return False
    if _OF_FIXES.search(section) or _OF_FEATURES.search(section):
        return bool(_OF_FIXES.search(section))
    if _FIX.search(entry) or _SYMPTOM.search(entry) or _REPAIR.match(entry):
        return not _is_cosmetic(entry[:80])
    tests = [edit for path, edit in edits.items() if is_test_path(path)]
    size = sum(len(_code_lines(each, added=True)) + len(_code_lines(each, added=False)) for each in code)
    score = _message_score(message) + bool(entry) + bool(_FAILURE.search(entry)) - 2 * bool(_FEATURE.search(entry))
    score += sum(len(hunk.added) - len(hunk.removed) for each in tests for hunk in each.hunks) > 0
    score += (size <= _SMALL_LINES) - (size > _LARGE_LINES) - any(map(_adds_interface, code))
    return score - 2 * _is_new_work(_subject(message)) >= 2


def changes_product(paths: Sequence[str]) -> bool:
    """Whether a commit with these files can count as a fix, whatever its message says."""
    return len(paths) <= MAX_FIX_FILES and any(map(_is_product, paths))


def is_changelog(path: str) -> bool:
    return _CHANGELOG.search(path) is not None


def may_close_ticket(message: str, paths: Sequence[str]) -> bool:
    """Whether the commit changes product code and names a ticket. Only the ticket can tell if that was a bug."""
    is_product_code = any(is_source(path) and _is_product(path) for path in paths)
    return len(paths) <= MAX_FIX_FILES and is_product_code and _NAMES_TICKET.search(message) is not None


def says_fix(message: str) -> bool:
    if _is_ruled_out(subject := _subject(message)):
        return False
    description = _description(subject)
    if _FIX.search(description) or _SYMPTOM.search(description) or _REPAIR.match(description):
        return True
    return bool(_CLOSES.search(message)) and not _is_new_work(subject)


def _subject(message: str) -> str:
    return _TAGS.sub("", message.partition("\n")[0][:300])


def _description(subject: str) -> str:
    """Without "Fixes #12", which closes feature requests as well."""
    return _TAGS.sub("", _CLOSES.sub("", subject))


def _action(subject: str) -> str:
    """From its verb on, without a prefix such as `router: `."""
    return re.sub(r"^[\w./-]+: ", "", _description(subject))


def _is_new_work(subject: str) -> bool:
    """By its verb, unless it goes on to say what was wrong."""
    return bool(_NEW_WORK.match(_action(subject))) and not _FAILURE.search(subject)


def _is_ruled_out(subject: str) -> bool:
    is_release = _RELEASE.match(subject) and not _FIX.search(subject)
    return bool(_UNDOING.search(subject) or is_release or _is_other_type(subject) or _is_cosmetic(subject))


def _message_score(message: str) -> int:
    action = _action(_subject(message))
    signs = (_NAMES_TICKET.search(message), _FAILURE.search(message[:1000]), _GUARDING.match(action))
    return sum(map(bool, signs))


def _entry(path: str, changelog: Edit) -> tuple[str, str]:
    """The heading above the lines that a changelog gained, and their text. A fragment's name is its heading."""
    lines = changelog.new.lines

    def is_heading(number: int) -> bool:
        return bool(_HEADING.match(lines[number - 1]) or _UNDERLINE.match("".join(lines[number : number + 1])))

    grown = (hunk.added for hunk in changelog.hunks if len(hunk.added) > len(hunk.removed))
    added = [each for numbers in grown for each in numbers if len(lines[each - 1].split()) > 3 and not is_heading(each)]
    if not added:
        return "", ""
    heading = next((lines[each - 1] for each in range(added[0], 0, -1) if is_heading(each)), "")
    text = " ".join(lines[each - 1].strip(" \t*+-") for each in added[:8])
    return heading if changelog.old else f"{PurePosixPath(path).name} {heading}", text


def _changes_code(edit: Edit) -> bool:
    """Whether more than comments and blank lines changed."""
    return not edit.old or _written(edit.old.code) != _written(edit.new.code)


def _written(lines: Sequence[str]) -> list[str]:
    return [each.rstrip() for each in lines if each.strip()]


def _code_lines(edit: Edit, *, added: bool) -> list[str]:
    code = edit.new.code if added else edit.old.code if edit.old else []
    return _written([code[line - 1] for hunk in edit.hunks for line in (hunk.added if added else hunk.removed)])


def _adds_interface(edit: Edit) -> bool:
    def defined(*, added: bool) -> set[str]:
        found = map(_PUBLIC_DEFINITION.match, _code_lines(edit, added=added))
        return {each[each.lastindex or 0] for each in found if each}

    return bool(defined(added=True) - defined(added=False))


def _is_other_type(subject: str) -> bool:
    """A Conventional Commits prefix, such as `feat:` or `fix(docs):`, that rules a bug out."""
    prefix = _CONVENTIONAL.match(subject)
    return bool(prefix and (_OTHER_TYPES.fullmatch(prefix[1]) or _OTHER_TYPES.fullmatch(prefix[2] or "")))


def _is_cosmetic(subject: str) -> bool:
    return bool(_COSMETIC.search(subject) or _COSMETIC_OBJECT.search(subject)) and not _SYMPTOM.search(subject)


def _is_product(path: str) -> bool:
    file = PurePosixPath(path)
    if is_test_path(path) or file.parts[0].lower() in _PROSE_FOLDERS | {"example", "examples"}:
        return False
    if is_source(path):
        return True
    is_notice = _PROSE_NAMES.match(file.name) and file.suffix.lower() in ("", ".txt")
    return not (is_notice or file.suffix.lower() in _PROSE_SUFFIXES or _PROSE_FOLDERS.intersection(file.parts[:-1]))
