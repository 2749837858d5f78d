"""Whether a commit fixed a bug. A false fix points later searches at innocent code, so doubt means no."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from ingest.code.languages import is_source, is_test_path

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
_CONVENTIONAL = re.compile(r"(\w+)(?:\(([^)]*)\))?!?[:：]")
_OTHER_TYPES = _words("feat|feature|docs?|style|refactor|perf|tests?|build|ci|chore|release|deps")
_UNDOING = re.compile(r"^(?:revert|(?:fixup|squash|amend)!|回滚)|\brevert(?:ed|s)? [\"']", re.IGNORECASE)
_FIX = _words(r"(?:bug|hot)?fix(?:e[sd]|ing)?(?![- ](?:width|size|point|length|up)\b)", "修复|修正|修補|修復|修好")
_SYMPTOM = _words(
    r"bugs?(?! report| track)|regressions?(?! test| model)|crash(?:e[sd]|ing)?(?! report)|segfaults?|deadlocks?"
    r"|race conditions?|(?:memory|resource) leaks?|infinite (?:loop|recursion)|CVE-\d+-\d+",
    "崩溃|闪退|死锁|死循环|内存泄[漏露]|(?:修复|修正).{0,40}(?:失败|报错|异常)|空指针|缺陷|解决.{0,40}(?:问题|错误|异常|报错|失败)",
)
_REPAIR = re.compile(r"(?:correct(?:ed|s)?|prevent(?:ed|s)?|repair(?:ed|s)?)\b", re.IGNORECASE)
_COSMETIC = _words(
    r"typos?|spelling|misspel\w+|grammar|wording|capitali[sz]ation|lint(?:s|ing|ers?)?|[et]slint|flake8?|pyflakes|pylint|ruff|mypy"
    r"|pyright|pep ?-?8|prettier|isort|docstrings?|jsdocs?|documentation|readme|changelog|(?:code|coding) style"
    r"|code format\w*|merge conflicts?|docs?",
    "错别字|错字|拼写|笔误|文档|注释|代码格式|代码风格|排版|缩进",
)
# Real bugs concern these too ("Fix date formatting"), so they count only as the very thing that was fixed.
_COSMETIC_OBJECT = _words(
    r"(?:fix(?:e[sd]|ing)?|correct(?:ed)?)(?:\([^)]*\))?:?(?: (?:a|an|the|some|few|more|minor|small|broken|failing))*"
    r" (?:formatting|format|style|styling|whitespace|indentation|indent|comments?|tests?|ci|examples?|links?)"
    r"(?=\s*$|\s*[.,(#]| (?:in|of|for|on|and|issues?|errors?|failures?)\b)"
    r"|^(?:\w+ )?(?:formatting|format|style|whitespace|indentation|comment|test|link) fix(?:es)?"
)
_NEW_WORK = re.compile(
    r"(?:add|allow|implement|introduc|deprecat|document|support|refactor|renam|mov|optimi[sz]|simplif|improv|drop"
    r"|adapt|enabl|extend|remov|reduc|upgrad)"
    r"(?:e|e?s|p?ed|y|ied)?\b(?! missing)",
    re.IGNORECASE,
)
_PROSE_SUFFIXES = frozenset({".md", ".mdx", ".markdown", ".rst", ".adoc", ".rdoc"})
_PROSE_NAMES = re.compile(r"(?:readme|changes|changelog|history|news|authors|contributors|licen[cs]e|notice)\b", re.I)
_PROSE_FOLDERS = frozenset({"doc", "docs", "documentation", ".github", ".changeset", "changelog.d"})


def is_fix(message: str, paths: Sequence[str]) -> bool:
    return len(paths) <= MAX_FIX_FILES and any(map(_is_product, paths)) and says_fix(message)


def may_close_ticket(message: str, paths: Sequence[str]) -> bool:
    """Whether the commit changes product code and names a ticket. Only the ticket can tell if that was a bug."""
    is_product_code = any(is_source(path) and _is_product(path) for path in paths)
    return len(paths) <= MAX_FIX_FILES and is_product_code and _NAMES_TICKET.search(message) is not None


def says_fix(message: str) -> bool:
    first_line, _, body = message.partition("\n")
    subject = _TAGS.sub("", first_line[:300])
    if _UNDOING.search(subject) or _is_other_type(subject) or _is_cosmetic(subject):
        return False
    # "Fixes #12" closes feature requests as well, so the rest of the subject decides.
    description = _TAGS.sub("", _CLOSES.sub("", subject))
    if _FIX.search(description) or _SYMPTOM.search(description) or _REPAIR.match(description):
        return True
    closes = _CLOSES.search(subject) or _CLOSES.search(body)
    return bool(closes) and not _NEW_WORK.match(description)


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
