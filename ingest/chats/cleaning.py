"""Reduces a chat message to what a person wrote: no pasted logs or code, no text that a tool injected, no secrets."""

import re

from graph.text.prose import CHAT_SENTENCE_END, FENCE
from graph.text.redaction import redact
from graph.text.spoken_secrets import redact_spoken

_REQUEST = re.compile(r"(?m)^## My request(?: for \w+)?:")
_INJECTED = re.compile(
    r"""\s*(?:Caveat:\ The\ messages\ below | This\ session\ is\ being\ continued | \#\ AGENTS\.md\ instructions
      | Base\ directory\ for\ this\ skill | Stop\ hook\ feedback | Another\ language\ model\ started | \#\ Context\ from
      | (?i:observation|tool[ _](?:result|output|response)|function\ result|execution\ result)\b[^\n:]{0,40}:)""",
    re.VERBOSE,
)
# A tag that starts a line, or is named as agents' tools name theirs. `List<T>` or `<div>` in a sentence is neither.
_TAG = re.compile(r"(?m)^[ \t]*<([A-Za-z][\w-]*)(?: [^<>\n]*)?>|<([A-Za-z]+[_-][\w-]+|lorebase)(?: [^<>\n]*)?>")
_FENCE = re.compile(rf"(?s)({FENCE}).*?(?:\1|\Z)")
_RECALLED = re.compile(
    r"""(?mx) ^[ \t]*(?:-\ )?(?:claim|concept|relation)-[0-9a-f]{12}\S*\ \[.*(?:\n[ \t]+\S.*)*
      | ^[ \t]*(?:anchored\ on|Refused:\ the\ question|cut\ to\ fit:|only\ if:|evidence\ \().*
      | ^.*(?:"grade":|\b(?:claim|concept|relation)-[0-9a-f]{12}\b).*"""
)
_DUMP = re.compile(
    r"""(?:\s{4}|\t)(?!\s*(?:[-*•]|\d+[.)])\s) | \s*(?:
        [>$%{}\[\]|+\#] | @(?:@|\S+$) | //|/\*|--- | \d+[→:|\t] | \d{4}-\d\d-\d\d[T\ ]\d | \d\d:\d\d:\d\d | at\ \S+[(:]
      | File\ " | Traceback | (?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|FAIL(?:ED)?|PASS(?:ED)?|E|npm\ \w+!?)[\s:]
      | [\w.]*(?:Error|Exception|Warning):| (?:error|warning|fatal|hint|note|panic)(?:\[\w+\])?:
      | \S+\.\w+:\d+:\S*\s | (?:export\ )?[A-Z][A-Z0-9_]+= | diff\ --git | [\w-]+@[\w.-]+[:\s]\S*[$\#%]
      | (?:def|class|func|function|const|import|from|public|private)\ .*[;{:)]\s*$
      | .*[;{]\s*$(?<![a-z];))""",
    re.VERBOSE,
)
_OPTION = re.compile(r"\s*(?:[-*]\s+)?(?:\*\*|#+ )?(?:Option |方案)?[A-E1-9一二三四](?:[.):：、]|\*\*| [-–—])")
_MOST_LINE_CHARS = 2_000
_MOST_QUESTION_CHARS = 1_200


def own_words(message: str, *, after: str) -> str:
    """The part of a user's message that they wrote themselves. `after` is the agent's message that it answers."""
    message = _REQUEST.split(message)[-1].strip()
    if _INJECTED.match(message):
        return ""
    text = _RECALLED.sub("", _FENCE.sub("\n", _without_tags(redact(message.replace("\r\n", "\n")))))
    kept: list[str] = []
    for paragraph in re.split(r"\n\s*\n", text):
        lines = paragraph.split("\n")
        dumps = [number for number, line in enumerate(lines) if len(line) > _MOST_LINE_CHARS or _DUMP.match(line)]
        # Lines between two lines of a log belong to the log.
        kept += lines[: dumps[0]] + lines[dumps[-1] + 1 :] if dumps else lines
    return redact_spoken("\n".join(filter(None, map(str.strip, kept))), after=after)


def closing_question(message: str) -> str:
    """The question that ends an agent's message, preceded by the options that it lists. Empty if there is none."""
    lines = _RECALLED.sub("", _FENCE.sub("\n", redact(message))).strip().split("\n")[-30:]
    options = [redact_spoken(line.strip())[:200] for line in lines if _OPTION.match(line)][-5:]
    closing = [line for line in lines if line.strip() and not _OPTION.match(line)][-1:]
    questions = [each for line in closing for each in sentences(line) if each.rstrip("*").endswith(("?", "？"))]
    if not questions or "lorebase" in message.lower():
        return ""
    text = "\n".join([*options, questions[-1]]).replace("**", "")
    return redact_spoken(text) if len(text) <= _MOST_QUESTION_CHARS else ""


def sentences(text: str) -> list[str]:
    return [each.strip() for line in text.split("\n") for each in CHAT_SENTENCE_END.split(line) if each.strip()]


def _without_tags(text: str) -> str:
    pieces, at, last_closed = [], 0, {each[0]: each.start() for each in re.finditer(r"</[\w-]+>", text)}
    while tag := _TAG.search(text, at):
        pieces.append(text[at : tag.start()])
        closing = f"</{tag[1] or tag[2]}>"
        if last_closed.get(closing, -1) >= tag.end():
            at = text.index(closing, tag.end()) + len(closing)
        elif tag[1] and re.search("[_-]", tag[1]):
            at = len(text)
        else:
            pieces.append(tag[0])
            at = tag.end()
    return "".join([*pieces, text[at:]])
