"""Extracts the story of a bug from one text: the clearest passage for its symptom, cause, fix and other parts."""

import re
from collections.abc import Collection, Iterator
from enum import IntEnum
from typing import Literal, NamedTuple

from graph.query.incidents import cues
from graph.query.incidents.sections import Section, sections_of
from graph.text.prose import FENCE

Part = Literal["version", "environment", "symptom", "conditions", "cause", "fix", "check", "exception", "account"]
# Who wrote a text: the author of the fix, the reporter of the bug, or anybody who commented.
Voice = Literal["fix", "report", "comment"]

_MOST_QUOTE_CHARS = 450
_MOST_SENTENCES = 120
_NUMBER = r"v?\d{1,4}(?:\.[\dx]{1,5}){1,3}[\w+-]{0,20}"
_SINCE = re.compile(
    rf"\b(?:regression|regressed|introduced|broke|broken) (?:in|since) (?:version )?(?:(\S{{1,40}}) )?{_NUMBER}", re.I
)
_VERSION_OF = re.compile(
    rf"\W{{0,6}}([\w.-]{{1,40}}?)(?: ?(?:version|版本))?[ :：=*`@|]{{1,8}}{_NUMBER}\W{{0,6}}", re.I
)
_ERROR_LINE = re.compile(
    r"(?:E +|Uncaught |Caused by: |Exception in thread \S{1,60} )?"
    r"(?:[\w$]{1,60}\.){0,9}(?:[A-Z]\w{0,60})?(?:Error|Exception|Warning): \S|panic: \S"
    r"|\S{1,200}:\d+:\d+: (?:fatal )?error: \S"
)
_NEW_OUTPUT = re.compile(r"\bnow\b[^.]{0,40}\b(?:rais|return|print|show|give|get)|^\W{0,4}after\b.{0,20}:", re.I | re.M)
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
    TITLE = 1  # a subject, which names the matter and no more
    HINT = 2
    PROSE = 3
    PLAIN = 4  # stated explicitly
    LABELLED = 5


class Passage(NamedTuple):
    text: str
    strength: Strength
    cut: bool = False


Found = Iterator[tuple[Part, Passage]]


def read_story(title: str, body: str, *, voice: Voice, names: Collection[str] = ()) -> dict[Part, Passage]:
    """`names` are the project's own, in lower case, which tell its version from that of Python or a library."""
    sections = sections_of(body)
    found = [*_from_labels(sections, voice)]
    if voice != "comment":
        found += [*_from_title(" ".join(title.split()), voice), *_versions(sections, names)]
        # A fix that improves a message quotes the new one too.
        found += [] if voice == "fix" and _NEW_OUTPUT.search(body) else _error(sections)
        found += _from_prose(sections, voice)
    story: dict[Part, Passage] = {}
    for part, passage in found:
        if len(passage.text) <= _MOST_QUOTE_CHARS and (part not in story or passage.strength > story[part].strength):
            story[part] = passage
    return story


def _from_title(title: str, voice: Voice) -> Found:
    if not cues.says_something(title) or cues.is_unsure(title):
        return
    is_failure = cues.names_fault(title) if voice == "fix" else cues.tells_failure(title)
    if is_failure:
        yield "symptom", Passage(title, Strength.TITLE if voice == "fix" else Strength.PROSE)
    elif voice == "report" and cues.complains(title):
        is_failure = True
        yield "symptom", Passage(title, Strength.PROSE)
    if (is_failure or voice == "fix") and (condition := cues.condition_in(title)):
        yield "conditions", Passage(condition, Strength.PROSE)
    if cues.names_cause(title) or (is_failure and cues.explains_failure(title, is_fix=False)):
        yield "cause", Passage(title, Strength.PROSE)
    if voice == "fix" and (cues.tells_remedy(title) or cues.names_remedy(title)):
        yield "fix", Passage(title, Strength.PROSE if cues.tells_remedy(title) else Strength.TITLE)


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
        passage = _symptom_under(section) if part == "symptom" else labelled(_opening(section, part))
        if part == "conditions" and any(is_code for run in section.runs for _, is_code in run):
            # A script that reproduces the bug tells its conditions less plainly than any sentence does.
            passage = passage._replace(strength=Strength.TITLE)
        if cues.says_something(passage.text) and not (part in ("cause", "fix") and cues.is_unsure(passage.text)):
            yield part, passage


def _opening(section: Section, part: Part) -> str:
    """Its first paragraph, or all up to a break where that only introduces code or a list."""
    prose = next((" ".join(sentences) for sentences, _ in section.paragraphs()), "")
    if part == "conditions":
        # The traceback that follows the steps is their outcome.
        return _TRACEBACK_BELOW.split(section.opening(), maxsplit=1)[0].rstrip()
    return prose if prose and part != "check" and not cues.dangles(prose) else section.opening()


def _symptom_under(section: Section) -> Passage:
    """Under "Describe the bug", people often begin with what they were trying to do."""
    for sentences, _ in section.paragraphs():
        whole = sentences[:-1] if sentences and cues.dangles(sentences[-1]) else sentences
        if any(cues.tells_failure(each) or cues.complains(each) for each in whole):
            return labelled(" ".join(whole))
    text = _opening(section, "symptom")
    is_outcome = re.match(r"actual|observed|what|实际|结果", section.heading, re.IGNORECASE)
    is_traceback = "\n" in text and any(_error([section]))
    return labelled(text) if is_outcome and not is_traceback else labelled(text)._replace(strength=Strength.TITLE)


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
        yield "symptom", Passage(text.removesuffix("```"), Strength.PLAIN, cut=cues.dangles(text))


def _versions(sections: list[Section], names: Collection[str]) -> Found:
    for section in (each for each in sections if each.role != "aside"):
        lines = [line for line in section.lines() if len(line) <= _MOST_QUOTE_CHARS]
        is_own = section.role == "version" or section.heading.lower().removesuffix(" version") in names
        if is_own and lines and re.fullmatch(rf"`?{_NUMBER}`?(?: \([^)]*\))?", lines[0], re.I):
            yield "version", Passage(lines[0], Strength.LABELLED)
        for line in lines:
            if (named := _VERSION_OF.fullmatch(line)) and named[1].lower() in names:
                yield "version", Passage(line.lstrip("-* "), Strength.PLAIN)
            if (
                (since := _SINCE.search(line))
                and (not since[1] or since[1].lower() in names)
                and not cues.is_unsure(line)
            ):
                yield "version", Passage(since[0], Strength.PROSE)


def _from_prose(sections: list[Section], voice: Voice) -> Found:
    paragraphs = [each for section in sections if section.role in ("", "symptom") for each in section.paragraphs()]
    left = _MOST_SENTENCES
    for sentences, is_item in paragraphs:
        if voice == "fix" and not is_item and cues.says_something(text := " ".join(sentences)):
            yield "account", labelled(text)
        for before, sentence in list(zip(["", *sentences], sentences, strict=False))[: max(left, 0)]:
            if len(sentence) <= _MOST_QUOTE_CHARS and cues.says_something(sentence) and not cues.is_unsure(sentence):
                yield from _from_sentence(sentence, before, voice, is_item=is_item)
        left -= len(sentences)


def _from_sentence(sentence: str, before: str, voice: Voice, *, is_item: bool) -> Found:
    is_fix = voice == "fix"
    if cues.dangles(sentence) or sentence.startswith("which "):
        # What went wrong may follow as code, while when it did is told here.
        if not is_fix and cues.tells_failure(sentence) and (condition := cues.condition_in(sentence)):
            yield "conditions", Passage(condition, Strength.HINT)
        return
    if cues.names_cause(sentence):
        yield "cause", Passage(sentence, Strength.PLAIN)
    if is_fix and cues.repairs_last(sentence) and _is_statement(before) and not cues.tells_failure(before):
        yield "cause", Passage(before, Strength.HINT)
    if is_fix and cues.tells_remedy(sentence):
        yield "fix", Passage(sentence, Strength.PLAIN)
    # A squashed commit lists every commit of its branch, the fix among them.
    elif is_fix and not is_item and sentence.endswith((".", "。")) and cues.tells_what_was_done(sentence):
        yield "fix", Passage(sentence, Strength.HINT)
    if not (is_fix and cues.tells_change(sentence)):
        yield from _of_the_bug(sentence, before, is_fix=is_fix)


def _of_the_bug(sentence: str, before: str, *, is_fix: bool) -> Found:
    is_failure = cues.tells_failure(sentence)
    if is_failure:
        yield "symptom", Passage(sentence, Strength.HINT)
    if cues.is_limited(sentence):
        yield "conditions", Passage(sentence, Strength.PLAIN)
    elif is_failure and (condition := cues.condition_in(sentence)):
        yield "conditions", Passage(condition, Strength.HINT)
    if cues.tells_exception(sentence):
        yield "exception", Passage(sentence, Strength.PROSE)
    if cues.explains_failure(sentence, is_fix=is_fix):
        yield "cause", Passage(sentence, Strength.PROSE)
    elif cues.follows_from_last(sentence) and _is_statement(before):
        yield "cause", Passage(before, Strength.PROSE)
    elif cues.tells_origin(sentence) or (is_fix and cues.tells_contract(sentence)):
        yield "cause", Passage(sentence, Strength.HINT)


def _is_statement(sentence: str) -> bool:
    """Whether the sentence describes the state before the fix, and can be quoted on its own."""
    leans = re.match(r"(?:this|that|it)\b", sentence, re.IGNORECASE)
    return cues.says_something(sentence) and not (leans or cues.is_unsure(sentence) or cues.tells_change(sentence))
