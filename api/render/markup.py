"""Escapes users' text for Markdown, SARIF and file names, so that it is never read as markup."""

import re
import unicodedata

from graph.text.terminal import printable

# In a skill, Claude Code runs !`this`, attaches @this and fills in $THIS.
_MARKUP = re.compile(r"[\\`*\[\]<>&|~${}#!@]|(?<![^\W_])_|_(?![^\W_])|^[-+=]")
_NUMBERED = re.compile(r"^(\d+)([.)])")
_SPAN_OR_MARKUP = re.compile(rf"((?<!`)`[^`]+`(?!`))|{_MARKUP.pattern}")


def on_one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def plain(text: str) -> str:
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", on_one_line(text)))


def prose(text: str) -> str:
    """As `plain`, but `code` stays code."""
    return _NUMBERED.sub(r"\1\\\2", _SPAN_OR_MARKUP.sub(lambda each: each[1] or f"\\{each[0]}", on_one_line(text)))


def code_span(text: str) -> str:
    fence = _fence(text, 1)
    return f"{fence} {on_one_line(text)} {fence}" if "`" in text else f"`{on_one_line(text)}`"


def code_block(text: str) -> str:
    fence = _fence(text, 3)
    return "\n".join([f"{fence}text", *map(printable, text.splitlines()), fence])


def sarif_message(text: str) -> dict[str, str]:
    """A SARIF message. Braces and `[a](b)` are escaped, since they would make a placeholder and a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(each) + 1 for each in re.findall("`+", text))])


def slug(text: str, most: int = 40) -> str:
    """Lower-case ASCII words between single hyphens. Chinese is spelt in pinyin."""
    if not text.isascii():
        from pypinyin import lazy_pinyin

        text = unicodedata.normalize("NFKD", " ".join(lazy_pinyin(text))).encode("ascii", "ignore").decode()
    return "-".join(re.findall("[a-z0-9]+", text.lower()))[:most].strip("-") or "unnamed"
