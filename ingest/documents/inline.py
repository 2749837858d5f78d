"""Inline markup of Markdown and reStructuredText: its plain text, and what it refers to."""

import html
import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from graph.model.documents import Way
from graph.text.prose import FULL_WIDTH
from ingest.text.escapes import without_endless_references

_SPAN = re.compile(
    r"""
      (?: :(?P<role>\w[\w:+-]{0,40}): | \{(?P<myst>[\w:+-]{1,40})\} ) `(?P<content>[^`]{1,500})`
    | ``(?P<literal>.{1,500}?)``
    | `(?P<code>[^`]{1,500})`(?P<underscores>_{1,2}(?![\w`]))?
    | (?P<image>!)?\[(?P<caption>(?:[^\[\]]|\[[^\[\]]{0,100}\]){0,300})\]
      (?: \(\s*+(?:<(?P<angled>[^<>]{1,500})>|(?P<href>(?:[^()\s]|\([^()\s]{0,100}\)){0,500}))
          (?:\s++"[^"]{0,300}")?\s*+\)
        | \[(?P<reference>[^\[\]]{0,100})\] )
    | <!--.{0,2000}?--> | (?P<tag></?(?:a|b|br|i|p|em|strong|img|span|sub|sup|code|kbd|font|u)\b[^<>]{0,500}>)
    | (?P<url>https?://[^\s<>]+)
    """,
    re.VERBOSE | re.DOTALL,
)
_UNDERLINED = re.compile(r"(?<![\w\0])(_{1,2})(?![\s_])([^_\0]{1,300})(?<!\s)\1(?!\w)")
_STARRED = re.compile(r"\*\*|(?<![A-Za-z\d*])\*(?=[^\s*])([^*]{1,300})(?<!\s)\*")
_CODE_ROLES = {"class", "exc", "func", "meth", "attr", "data", "const", "obj", "mod", "member", "struct", "type"}
_WAY_OF_ROLE: dict[str, Way] = {
    **dict.fromkeys(_CODE_ROLES, "role"),
    **dict.fromkeys(["file", "source", "code", "any"], "code"),
    "ref": "label",
    "doc": "page",
}
_NAME = re.compile(r"[@.]?([^\W\d]\w*(?:(?:\.|::|#)[^\W\d]\w*)*)(?:<[^<>]*>)?(\(.*\))?;?", re.DOTALL)
_PATH = re.compile(r"[\w.@-]*(?:/[\w.@-]+)*\.\w+(?:::[\w.:]+)?")
_CAMEL_CASE = re.compile(r"(?<![A-Za-z\d_./-])[A-Z]+[a-z\d]+(?:[A-Z]+[a-z\d]+)+(?![A-Za-z\d_/-])")
_BETWEEN_WIDE = re.compile(rf"(?<=[{FULL_WIDTH}])\n\s*(?=[{FULL_WIDTH}])")
_MOST_CHARS = 200


def plain(text: str) -> str:
    """On one line, as a reader sees it."""
    kept: list[str] = []

    def set_aside(span: re.Match[str]) -> str:
        kept.append(_shown(span))
        return "\0"

    bare = _STARRED.sub(r"\1", _UNDERLINED.sub(r"\2", _SPAN.sub(set_aside, text.replace("\0", ""))))
    pieces = html.unescape(without_endless_references(re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", bare))).split("\0")
    whole = "".join(piece + span for piece, span in zip(pieces, [*kept, ""], strict=True))
    return " ".join(_BETWEEN_WIDE.sub("", whole).split())


def references(text: str, targets: Mapping[str, str]) -> Iterator[tuple[Way, str]]:
    """Each thing that it may refer to, as written. `targets` says where reference links lead."""
    for span in _SPAN.finditer(text):
        if span["content"]:
            way = _WAY_OF_ROLE.get((span["role"] or span["myst"]).rpartition(":")[2])
            target = _split(span["content"])[1].lstrip("~")
            if way in ("role", "code"):
                yield from _named(way, target)
            elif way and len(target) <= _MOST_CHARS:
                yield way, target.lower() if way == "label" else target
        elif href := _href(span, targets):
            yield from references(span["caption"] or "", {})
            if not re.match(r"[a-zA-Z][\w+.-]*:|//", href) and not href.endswith("_") and len(href) <= _MOST_CHARS:
                yield "link", unquote(re.sub(r"\?[^#]*", "", href))
        elif code := span["literal"] or span["code"]:
            yield from _named("code", code.strip().lstrip("~"))
    yield from (("prose", each) for each in _CAMEL_CASE.findall(_SPAN.sub(" ", text)) if len(each) <= _MOST_CHARS)


def is_link(text: str) -> bool:
    """Whether it begins with one, as an entry in a list of contents does."""
    span = _SPAN.match(text.lstrip("*_ "))
    return bool(span and (span["caption"] is not None or span["underscores"] or span["role"] in ("doc", "ref")))


def _href(span: re.Match[str], targets: Mapping[str, str]) -> str | None:
    if span["underscores"] and span["code"].endswith(">"):
        return _split(span["code"])[1]
    if span["image"] or span["caption"] is None:
        return None
    return span["angled"] or span["href"] or targets.get((span["reference"] or span["caption"]).lower())


def _named(way: Way, text: str) -> Iterator[tuple[Way, str]]:
    if (name := _NAME.fullmatch(text)) and len(name[1]) <= _MOST_CHARS:
        yield way, name[1] + ("()" if name[2] else "")
    elif len(text) <= _MOST_CHARS and _PATH.fullmatch(text):
        yield "code", text


def _split(content: str) -> tuple[str, str]:
    """The caption and the target of `caption <target>`."""
    caption, bracket, target = content.rpartition("<")
    if bracket and target.endswith(">"):
        return caption.strip() or target[:-1], "".join(target[:-1].split("\n"))
    return content, content


def _shown(span: re.Match[str]) -> str:
    if span["content"]:
        caption = _split(span["content"])[0].lstrip("!")
        return caption.rpartition(".")[2] if caption.startswith("~") else caption
    if span["underscores"]:
        return _split(span["code"])[0]
    if span["caption"] is not None:
        return (
            ""
            if span["image"]
            else span[0]
            if span["reference"] and span["reference"].isdigit()
            else plain(span["caption"])
        )
    return span["literal"] or span["code"] or span["url"] or (" " if span[0].startswith("<br") else "")
