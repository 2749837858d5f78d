"""Converts trackers' rich text to Markdown: Jira's wiki markup, the Atlassian Document Format and HTML.

HTML is not given to markdownify, since trackers leave text such as `List<String>` unescaped, and a converter would drop
it as an unknown tag.
"""

import re
from collections.abc import Callable
from html.parser import HTMLParser
from typing import Any

from ingest.text.escapes import without_endless_references
from ingest.tickets.trackers.rows import Many, Shape

_CODE_START = re.compile(r"(?<![\\{])\{(code|noformat)(?::[^{}\n]{0,200})?\}")

# What goes between a node's children. Those of any other kind are blocks, so a new kind loses no text.
_JOINS = {"paragraph": "", "heading": "", "codeBlock": "", "taskItem": "", "decisionItem": "", "tableRow": " | "}
_JOINS |= dict.fromkeys(["listItem", "table", "taskList", "decisionList"], "\n")

_BLOCKS = frozenset(["p", "div", "li", "tr", "ul", "ol", "table", "blockquote", "hr", *(f"h{n}" for n in range(1, 7))])
_INLINE = "a b i u s em strong span font code img sub sup tbody thead td th col colgroup html body meta section strike"
_UNSEEN = ("script", "style", "head")
_KNOWN = frozenset([*_BLOCKS, *_INLINE.split(), *_UNSEEN, "br", "pre"])
_STARTS_AS_HTML = re.compile(r"\s*<(?:p|div|ol|ul|pre|table|h\d)[\s>]", re.IGNORECASE)
_HAS_HTML = re.compile(r"</(?:p|div|li|pre|span|td)>|<br ?/?>", re.IGNORECASE)
_IMAGE = re.compile(r"<img\s[^<>]*>", re.IGNORECASE)
# The parser raises on some `<![`, and reads to the text's end again for each tag or comment that is not closed.
_MARKUP = re.compile(
    r"""(?P<unseen><!--.*?(?:-->|\Z)|<!\[(?:if|else|endif)\b[^<>]*+>)
      | (?P<tag><[/!?]?[a-z](?>[^<>"']|(?<==)"[^"<]*+"|(?<==)'[^'<]*+')*+>) | <""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)


_REWRITES: list[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]] = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"\{(?:color|panel|anchor)(?::[^{}\n]{0,200})?\}", ""),
        (r"\{quote\}", "\n"),
        (r"!(?=\S)[^!|\n]{1,200}\.(?i:png|jpe?g|gif|svg|mp4|mov)(?:\|[^!\n]{0,300})?!", ""),
        (r"\[~accountid:[^\]\s]{1,100}\]", "@user"),
        (r"\[~([\w.-]{1,100})(?:@[\w.-]{1,100})?\]", r"@\1"),
        (r"\[(https?://[^|\]\s]{1,2000})(?:\|\1)?(?:\|smart-\w+)?\]", r"\1"),
        (r"\[([^|\[\]\n]{1,300})\|(https?://[^|\]\s]{1,2000})(?:\|[^\]\n]{0,100})?\]", r"[\1](\2)"),
        (r"\{\{(?:\{\})?([^\n]{1,300}?)(?:\{\})?\}\}", r"`\1`"),
        (r"^ ?#{1,6} ", "1. "),
        (r"^ ?h([1-6])\. ", lambda found: "#" * int(found[1]) + " "),
        (r"\\([\[\]{}*!|-])", r"\1"),
    )
]


def wiki_text(markup: str) -> str:
    """Jira's wiki markup as Markdown. Code keeps every character, since tracebacks are matched against it."""
    pieces, position = [], 0
    while start := _CODE_START.search(markup, position):
        closing = f"{{{start[1]}}}"
        end = markup.find(closing, start.end())
        end = len(markup) if end < 0 else end
        pieces += [_prose(markup[position : start.start()]), _fenced(markup[start.end() : end])]
        position = end + len(closing)
    return "\n".join(filter(None, [*pieces, _prose(markup[position:])]))


def _fenced(code: str) -> str:
    fence = "`" * max([3, *(len(each) + 1 for each in re.findall("`{3,}", code))])
    return "\n".join([fence, code.strip("\r\n"), fence])


def _prose(markup: str) -> str:
    for pattern, replacement in _REWRITES:
        markup = pattern.sub(replacement, markup)
    return markup.strip()


class Node(Shape):
    """A node of the Atlassian Document Format."""

    type: str
    text: str = ""
    attrs: dict[str, Any] | None = None
    marks: Many["Node"] = []  # noqa: RUF012
    content: Many["Node"] = []  # noqa: RUF012

    def attribute(self, *names: str) -> str:
        return str(next(filter(None, map((self.attrs or {}).get, names)), ""))


def adf_text(node: Node) -> str:
    parts = [text for each in node.content if (text := adf_text(each))]
    text = _JOINS.get(node.type, "\n\n").join(parts)
    match node.type:
        case "text":
            return _marked(node)
        case "hardBreak":
            return "\n"
        case "codeBlock":
            return _fenced(text)
        case "heading":
            return f"## {text}"
        case "bulletList":
            return "\n".join("- " + each.replace("\n", "\n  ") for each in parts)
        case "orderedList":
            return "\n".join(f"{number}. " + each.replace("\n", "\n   ") for number, each in enumerate(parts, 1))
    # Mentions, emoji, cards and the titles of folded parts keep their text among their attributes.
    return "\n\n".join(filter(None, [node.attribute("text", "url", "title", "shortName"), text]))


def _marked(node: Node) -> str:
    marks = {each.type: each for each in node.marks}
    text = f"`{node.text}`" if "code" in marks else node.text
    address = marks["link"].attribute("href") if "link" in marks else text
    return text if address == text else f"[{text}]({address})"


def starts_as_html(text: str) -> bool:
    return bool(_STARTS_AS_HTML.match(text)) and text.rstrip().endswith(">")


def html_text(html: str) -> str:
    """ZenTao's exports strip all tags but images. What then looks like a tag, as `List<String>` does, is text."""
    if not (_HAS_HTML.search(html) or starts_as_html(html)):
        return _IMAGE.sub("", html).strip()
    parser = _Text()
    parser.feed(
        _MARKUP.sub(lambda each: "" if each["unseen"] else each["tag"] or "&lt;", without_endless_references(html))
    )
    parser.close()
    lines = "".join(parser.pieces).replace("\xa0", " ").split("\n")
    return re.sub(r"\n{3,}", "\n\n", "\n".join(each.rstrip() for each in lines)).strip()


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces = ["\n"]
        self._is_unseen = False
        self._link, self._link_start = "", 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._is_unseen |= tag in _UNSEEN
        if tag == "a":
            self._link, self._link_start = dict(attrs).get("href") or "", len(self.pieces)
        elif tag in _BLOCKS or tag == "pre":
            self._end_line()
        if tag in _KNOWN or ":" in tag:  # Word pastes `<o:p>`.
            self._add({"br": "\n", "li": "- ", "pre": "```\n"}.get(tag, ""))
        else:
            self._add(self.get_starttag_text() or "")

    def handle_endtag(self, tag: str) -> None:
        self._is_unseen &= tag not in _UNSEEN
        if tag in _BLOCKS or tag == "pre":
            self._end_line()
        elif tag == "a" and self._link.startswith("http"):
            # A link to a commit or a pull request is what connects the ticket to its fix.
            self._add("" if self._link in "".join(self.pieces[self._link_start :]) else f" ({self._link})")
            self._link = ""
        self._add({"pre": "```\n", "td": " | ", "th": " | "}.get(tag, ""))

    def handle_data(self, data: str) -> None:
        # A line end in the source beside one of the markup's is not a second one.
        self._add(data.removeprefix("\r").removeprefix("\n") if self.pieces[-1].endswith("\n") else data)

    def _end_line(self) -> None:
        if not self.pieces[-1].endswith("\n") and self.pieces[-1] != "- ":
            self._add("\n")

    def _add(self, text: str) -> None:
        if text and not self._is_unseen:
            self.pieces.append(text)
