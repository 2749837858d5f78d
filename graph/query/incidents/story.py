"""Quotes the parts of a bug's story that a text labels itself: by a heading, a version line or a traceback.

Nothing here guesses what a sentence means. Free prose is shown as its author's account, and `study` has it read.
"""

import re
from collections.abc import Collection, Iterator
from enum import IntEnum
from typing import Literal, NamedTuple

from graph.query.incidents.sections import Section, sections_of
from graph.text.prose import FENCE
from graph.text.terms import count_terms

Part = Literal["version", "environment", "symptom", "conditions", "cause", "fix", "check", "account"]
# Who wrote a text: the author of the fix, the reporter of the bug, or anybody who commented.
Voice = Literal["fix", "report", "comment"]

_MOST_QUOTE_CHARS = 450
_LEAST_ACCOUNT_TERMS = 3
_REFERENCE = re.compile(r"https?://\S+|\S*#\d+|\b[A-Z]{2,10}-\d+")
_NUMBER = r"v?\d{1,4}(?:\.[\dx]{1,5}){1,3}[\w+-]{0,20}"
_VERSION_OF = re.compile(
    rf"\W{{0,6}}([\w.-]{{1,40}}?)(?: ?(?:version|版本))?[ :：=*`@|]{{1,8}}{_NUMBER}\W{{0,6}}", re.I
)
_ERROR_LINE = re.compile(
    r"(?:E +|Uncaught |Caused by: |Exception in thread \S{1,60} )?"
    r"(?:[\w$]{1,60}\.){0,9}(?:[A-Z]\w{0,60})?(?:Error|Exception|Warning): \S|panic: \S"
    r"|\S{1,200}:\d+:\d+: (?:fatal )?error: \S"
)
_TRACEBACK_BELOW = re.compile(rf"\n\n(?:(?:{FENCE})\w{{0,20}}\n)?Traceback \(most recent")
_RAISED = re.compile(r"[A-Za-z_][\w.]{2,120}(?:: .*)?")
_UNDER: dict[str, Part] = {
    "symptom": "symptom",
    "steps": "conditions",
    "cause": "cause",
    "fix": "fix",
    "check": "check",
}


class Strength(IntEnum):
    LOOSE = 1  # under a heading such as "Describe the bug", or a whole script
    PLAIN = 2  # a line of a known form
    LABELLED = 3


class Passage(NamedTuple):
    text: str
    strength: Strength
    cut: bool = False


Found = Iterator[tuple[Part, Passage]]


def read_story(body: str, *, voice: Voice, names: Collection[str] = ()) -> dict[Part, Passage]:
    """`names` are the project's own, in lower case, which tell its version from that of Python or a library."""
    sections = sections_of(body)
    found = [*_from_labels(sections, voice)]
    if voice != "comment":
        found += _versions(sections, names)
    # An error that a fix quotes may be the new, better one.
    found += _error(sections) if voice == "report" else _account(sections) if voice == "fix" else []
    story: dict[Part, Passage] = {}
    for part, passage in found:
        if len(passage.text) <= _MOST_QUOTE_CHARS and (part not in story or passage.strength > story[part].strength):
            story[part] = passage
    return story


def _from_labels(sections: list[Section], voice: Voice) -> Found:
    for section in sections:
        part, text = _UNDER.get(section.role), section.opening()
        if section.role == "environment" and text and voice == "report":
            yield "environment", labelled(text)
        # In a report, a fix is only a suggestion. In a comment, a symptom may be that of another bug.
        if part is None or (voice, part) == ("report", "fix") or (voice == "comment" and part not in ("cause", "fix")):
            continue
        # Without other labels, "Fix: …" is the subject of a commit that was squashed or merged.
        if section.heading.lower() == "fix" and section.is_inline and {each.role for each in sections} <= {"", "fix"}:
            continue
        passage = labelled(_opening(section, part))
        is_outcome = re.match(r"actual|observed|what|symptom|实际|结果|.*现象", section.heading, re.IGNORECASE)
        has_code = any(is_code for run in section.runs for _, is_code in run)
        if (part == "symptom" and not is_outcome) or (part in ("symptom", "conditions") and has_code):
            passage = passage._replace(strength=Strength.LOOSE)
        if passage.text:
            yield part, passage


def _opening(section: Section, part: Part) -> str:
    """Its first paragraph, or all up to a break where that only introduces code or a list."""
    prose = next((text for text, _ in section.paragraphs()), "")
    if part == "conditions":
        # The traceback that follows the steps is their outcome.
        return _TRACEBACK_BELOW.split(section.opening(), maxsplit=1)[0].rstrip()
    return prose if prose and part != "check" and not prose.endswith((":", "：")) else section.opening()


def _account(sections: list[Section]) -> Found:
    """A squashed commit lists the commits of its branch, and "Fixes #12" explains nothing."""
    for section in (each for each in sections if each.role in ("", "symptom")):
        for text, is_item in section.paragraphs():
            if not is_item and len(count_terms(_REFERENCE.sub("", text))) >= _LEAST_ACCOUNT_TERMS:
                yield "account", labelled(text)


def labelled(text: str) -> Passage:
    """A passage from under a heading. A long one is cut after a line or a sentence, and marked as cut."""
    if len(text) <= _MOST_QUOTE_CHARS:
        return Passage(text, Strength.LABELLED)
    end = max(text.rfind(mark, 0, _MOST_QUOTE_CHARS) for mark in ("\n", ". ", "。"))
    return Passage(text[: end + 1].strip() or text, Strength.LABELLED, cut=True)


def _error(sections: list[Section]) -> Found:
    """The last line of a traceback. In a chain of them, the last is the one that was seen."""
    raised, errors, in_frames = [], [], False
    for line in (line for each in sections if each.role != "aside" for run in each.runs for line, _ in run):
        if line.lstrip().startswith('File "'):
            in_frames, margin = True, len(line) - len(line.lstrip())
        elif in_frames and line.strip() and len(line) - len(line.lstrip()) < margin:
            in_frames = False
            raised += [line.strip()] if _RAISED.fullmatch(line.strip()) else []
        elif _ERROR_LINE.match(line.strip()):
            errors.append(line.strip())
    for text in raised[-1:] or errors[:1]:
        yield "symptom", Passage(text.removesuffix("```"), Strength.PLAIN, cut=text.endswith((":", ",")))


def _versions(sections: list[Section], names: Collection[str]) -> Found:
    for section in (each for each in sections if each.role != "aside"):
        lines = [line for line in section.lines() if len(line) <= _MOST_QUOTE_CHARS]
        is_own = section.role == "version" or section.heading.lower().removesuffix(" version") in names
        if is_own and lines and re.fullmatch(rf"`?{_NUMBER}`?(?: \([^)]*\))?", lines[0], re.I):
            yield "version", Passage(lines[0], Strength.LABELLED)
        for line in lines:
            if (named := _VERSION_OF.fullmatch(line)) and named[1].lower() in names:
                yield "version", Passage(line.lstrip("-* "), Strength.PLAIN)
