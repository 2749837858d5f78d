"""Splits a report or a commit message into sections and paragraphs, keeping its exact words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from graph.text.prose import FENCE

_MOST_CHARS = 40_000
_MOST_HEADING_CHARS = 70
_WRAPPED_AT = 45
_HEADINGS = {
    "symptom": r"(?:actual|current|observed)(?: (?:behaviou?rs?|results?|output|outcome))?|describe the (?:bug|problem)"
    r"|what (?:actually )?happen(?:ed|s)(?: instead)?|what is the current (?:bug )?behaviou?r|symptoms?"
    r"|(?:bug|problem) (?:description|summary)|(?:the )?problem|(?:实际|实际的)?结果|实际(?:行为|表现|情况)"
    r"|(?:问题|故障|错误)?现象|(?:问题|缺陷|bug ?)描述",
    "steps": r"(?:steps?(?:/code)? |how |code )?to reproduce(?: (?:it|this|the \w+))?|steps|preconditions?|trigger"
    r"|(?:minimal )?repro(?:duction|ducer)?(?: steps)?|(?:重现|复现|操作)?步骤|(?:如何)?(?:重现|复现)(?:方法|方式)?"
    r"|(?:前置|触发|重现|复现)条件",
    "version": r"(?:affected |affects |app |product |library |package )?versions?(?: affected| used)?"
    r"|(?:影响|发现|软件)?版本号?",
    "environment": r"(?:your |my )?environment(?: \w+)?|system(?: info(?:rmation)?)?|(?:运行|测试|系统)?环境(?:信息)?",
    "cause": r"(?:root )?cause(?: analysis)?|(?:根本|问题|故障)?原因(?:分析)?|根因(?:分析)?",
    "fix": r"(?:the )?(?:fix|solution)|(?:解决|修复|修改)(?:方案|方法|办法|方式)",
    "check": r"how to (?:test|verify|check)(?: it| this)?|verification|test plan|(?:验证|测试)(?:方法|方式|步骤)",
    # What should be, or might be done, is not what happened.
    "aside": r"expected(?: \w+)?|what (?:did you expect|you expected|should|is the expected)[\w ]{0,30}|checklist"
    r"|(?:possible|proposed|suggested) (?:fix(?:es)?|solutions?|causes?)|workarounds?|alternatives?[\w ]{0,30}"
    r"|conflicts|(?:期望|预期)的?(?:结果|行为|表现)?|建议(?:方案)?|临时(?:解决)?(?:方案|办法)|可能的?原因",
}
_ROLES = {role: re.compile(pattern, re.IGNORECASE) for role, pattern in _HEADINGS.items()}
_MARKED = re.compile(r"(?:#{1,6}|h[1-6]\.) +\S|\*\*[^*]+\*\*:?$|[\[【][^\]】]+[\]】]$")
_LABEL = re.compile(r"[\[【]([^\]】]{1,40})[\]】][:：]?|\*{0,2}([^:：*]{1,40})\*{0,2}[:：]\*{0,2}")
_FENCE = re.compile(rf"{FENCE}|\{{(?:code|noformat)\b")
_BULLET = re.compile(r"(?:[-*+•] +|-(?=[a-z])|\d{1,2}(?:[.)] +|、))")
_NOT_SAID = re.compile(
    r">|[-*] +\[[ xX]\]|[-=_*]{3,}$|!\[|</?(?:details|summary|img)\b|\[\d+\][ :]|\(cherry picked|https?://\S+$"
    r"|(?:[\w-]+-by|change-id|git-svn-id|tree-sha512|acks for [\w ]+):"
    # What a template leaves behind where nobody filled it in.
    r"|_no response_$|a clear and concise description|steps to reproduce the behaviou?r:?$"
    r"|\d\. (?:go to|click on|scroll down to) '\.+'$|\d\. see error$|\d[.、]$"
    r"|(?:n/?a|none|unknown|tbd|todo|无|暂无|未知)[.。]?$",
    re.IGNORECASE,
)


@dataclass
class Section:
    role: str = ""  # a key of `_HEADINGS`, or empty under any other heading
    heading: str = ""
    is_inline: bool = False  # the heading is a label at the start of a line
    # Runs of lines with nothing left out between them, each line with whether it is code.
    runs: list[list[tuple[str, bool]]] = field(default_factory=lambda: [[]])

    def lines(self) -> list[str]:
        return [line.strip() for run in self.runs for line, _ in run if line.strip()]

    def opening(self) -> str:
        """What it says first, code included."""
        texts = ("\n".join(line for line, _ in run).strip() for run in self.runs)
        return next((text for text in texts if re.search(r"\w", _FENCE.sub("", text))), "")

    def paragraphs(self) -> Iterator[tuple[str, bool]]:
        """Each paragraph of prose, and whether that is an item of a list."""
        for run in self.runs:
            for text in _unwrapped(["" if is_code else line.strip() for line, is_code in run]):
                bullet = _BULLET.match(text)
                yield text[bullet.end() if bullet else 0 :], bool(bullet)


def sections_of(text: str) -> list[Section]:
    sections = [Section()]
    for line, is_code in _lines(text[:_MOST_CHARS]):
        if line is not None and not (is_code or line.startswith(">")) and (opened := _heading(line.strip())):
            sections.append(opened[0])
            line = opened[1]
            if line and opened[0].role == "version":
                # Such a line often opens a list of other things' versions, or stands in the midst of prose.
                sections[-1].runs[-1].append((line, False))
                sections.append(Section("environment" if sections[-2].role == "environment" else ""))
                continue
        if line is None or (not is_code and _NOT_SAID.match(line.strip())):
            sections[-1].runs.append([])
        else:
            sections[-1].runs[-1].append((line, is_code))
    return sections


def _lines(text: str) -> Iterator[tuple[str | None, bool]]:
    """Each line, and whether it is code. None stands for an HTML comment, in which templates give instructions."""
    fenced = commented = indented = False
    after_blank = True
    for line in text.splitlines():
        if commented or (not fenced and "<!--" in line):
            if not commented and (before := line.partition("<!--")[0]).strip():
                yield before, False
            commented = "-->" not in line
            yield None, False
            continue
        fences = len(_FENCE.findall(line)) if _FENCE.match(line.lstrip()) else 0
        indented = line.startswith(("    ", "\t")) and (after_blank or indented)
        yield line, fenced or bool(fences) or indented
        fenced ^= fences == 1
        after_blank = not line.strip()


def _heading(line: str) -> tuple[Section, str] | None:
    """The section that a line opens, and what else is on the line."""
    if len(line) <= _MOST_HEADING_CHARS:
        name = re.sub(r"^h[1-6]\.", "", line).strip("#*_[]【】:：?？ ")
        if (role := _role(name)) or _MARKED.match(line):
            return Section(role, name), ""
    if (label := _LABEL.match(line)) and (role := _role(name := label[1] or label[2])):
        return Section(role, name, is_inline=True), line[label.end() :].strip()
    return None


def _role(name: str) -> str:
    plain = re.sub(r"^[\W\d]+", "", name.strip())
    return next((role for role, pattern in _ROLES.items() if pattern.fullmatch(plain)), "")


def _unwrapped(lines: list[str]) -> Iterator[str]:
    """Commit messages are wrapped at a margin, while in a ticket a new line is often a new thought."""
    held: list[str] = []
    for line in [*lines, ""]:
        last = held[-1] if held else ""
        goes_on = line[:1].islower() or last.endswith((",", "，")) or (len(last) >= _WRAPPED_AT and last[-1] != ":")
        if held and not (line and goes_on and not _BULLET.match(line)):
            yield " ".join(" ".join(held).split())
            held = []
        if line:
            held.append(line)
