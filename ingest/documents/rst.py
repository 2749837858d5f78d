"""Splits reStructuredText into blocks, by its indentation alone.

docutils is not used: it runs directives, which may read files, and drops the content of those that only Sphinx knows.
"""

import re

from ingest.documents.blocks import Block, Kind

_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1+")
_EXPLICIT = re.compile(r"\.\.(?: +(?:(?P<name>[\w:+.-]+?) ?::(?: +(?P<argument>.*))?|_`?(?P<label>[^`]+?)`?:|.*))?")
_BULLET = re.compile(r"(?:[-*+•]|\(?(?:\d{1,3}|#)[.)]) +(?=\S)")
_FIELD = re.compile(r":([^:`]{1,60}):(?: +(.*))?")
# Each row gets a cell for each column, however short it is.
_SIMPLE_BORDER = re.compile(r"=++(?: ++=++){1,49}")
_GRID_BORDER = re.compile(r"\+[-=+]+\+")
_VERBATIM = {
    *("code", "code-block", "code-cell", "sourcecode", "parsed-literal", "literalinclude", "include", "raw", "math"),
    *("console", "doctest", "testcode", "testoutput", "testsetup", "ipython", "plot", "graphviz", "mermaid"),
    *("toctree", "index", "image", "meta", "productionlist", "prompt"),
}
_OBJECTS = {
    *("class", "exception", "function", "method", "classmethod", "staticmethod", "attribute", "property", "data"),
    *("decorator", "struct", "member", "type", "macro"),
}
_NAME = re.compile(r"([^\W\d][\w.:]*)\s*(?:[(\[=]|: |$)")


def rst_blocks(text: str) -> list[Block]:
    return _Scanner(text).scan()


class _Scanner:
    def __init__(self, text: str) -> None:
        lines = [line.expandtabs().rstrip() for line in text.split("\n")]
        self._texts = [*(line.lstrip() for line in lines), "", ""]
        self._indents = [*(len(line) - len(line.lstrip()) for line in lines), 0, 0]
        self._count = len(lines)
        self._blocks: list[Block] = []
        self._styles: list[tuple[str, bool]] = []
        self._classes: list[tuple[int, str]] = []  # the indentation and name of those that are being described
        self._glossaries: list[tuple[int, int]] = []  # of each open glossary: its terms' indentation, and its end

    def scan(self) -> list[Block]:
        at = 0
        while at < self._count:
            at = (self._heading(at) or self._block(at)) if self._texts[at] else at + 1
        return self._blocks

    def _heading(self, at: int) -> int | None:
        first, second, third = self._texts[at : at + 3]
        if self._indents[at]:
            return None
        if _ADORNMENT.fullmatch(first) and second and third == first:
            title, style, end = second, (first[0], True), at + 3
        elif _ADORNMENT.fullmatch(second) and len(second) >= min(len(first), 4) and not self._indents[at + 1]:
            title, style, end = first, (second[0], False), at + 2
        else:
            return None
        if style not in self._styles:
            self._styles.append(style)
        self._blocks.append(Block("heading", title, at, end, self._styles.index(style) + 1))
        self._classes = []
        return end

    def _block(self, at: int) -> int:
        text, indent = self._texts[at], self._indents[at]
        self._classes = [each for each in self._classes if each[0] < indent]
        if explicit := _EXPLICIT.fullmatch(text):
            return self._explicit(at, explicit)
        self._glossaries = [each for each in self._glossaries if at < each[1]]
        if any(indent == each[0] for each in self._glossaries):
            return self._add("entry", text.partition(" : ")[0], at, at + 1)
        if _SIMPLE_BORDER.fullmatch(text):
            return self._simple_table(at)
        if _GRID_BORDER.fullmatch(text):
            return self._grid_table(at)
        if _ADORNMENT.fullmatch(text) and text != "::":
            return at + 1
        if text.startswith(">>>"):
            return self._add("code", text, at, self._texts.index("", at))
        if field := _FIELD.fullmatch(text):
            end = self._run(at + 1, indent + 1)
            value = " ".join([field[2] or "", *self._texts[at + 1 : end]]).strip()
            self._blocks.append(Block("field", value, at, end, indent, (field[1], value)))
            return end
        if bullet := _BULLET.match(text):
            self._texts[at], self._indents[at] = text[bullet.end() :], indent + bullet.end()
            return self._paragraph("item", at)
        if self._texts[at + 1] and self._indents[at + 1] > indent and not text.endswith("::"):
            return self._add("term", text.partition(" : ")[0], at, at + 1)
        return self._paragraph("text", at)

    def _paragraph(self, kind: Kind, at: int) -> int:
        end = self._run(at + 1, self._indents[at])
        text = "\n".join(self._texts[at:end])
        if not text.endswith("::"):
            return self._add(kind, text, at, end)
        self._add(kind, text[:-1], at, end)
        return self._add("code", "", end, self._indented(end, self._indents[at]))

    def _explicit(self, at: int, found: re.Match[str]) -> int:
        name, argument = (found["name"] or "").lower().rpartition(":")[2], found["argument"] or ""
        if found["label"]:
            return self._add("label", found["label"], at, at + 1)
        if not name or name in _VERBATIM:
            end = self._indented(at + 1, self._indents[at])
            return self._add("code", "", at, end) if name else end
        body = at + 1
        while self._indents[body] > self._indents[at] and _FIELD.fullmatch(self._texts[body]):
            body += 1
        if name == "glossary":
            end = self._indented(body, self._indents[at])
            self._glossaries.append(
                (min((self._indents[n] for n in range(body, end) if self._texts[n]), default=0), end)
            )
        elif name == "list-table":
            return self._list_table(body, self._indented(body, self._indents[at]))
        elif name in ("module", "currentmodule", "automodule"):
            self._blocks.append(Block("module", argument, at, body, cells=(name,)))
        elif name.removeprefix("auto") in _OBJECTS and (named := _NAME.search(argument[:300])):
            self._object(at, named[1], is_class=name.removeprefix("auto") in ("class", "exception"))
        elif " " in argument:
            return self._add("text", "\n".join([argument, *self._texts[body : (end := self._rest(body, at))]]), at, end)
        return body

    def _object(self, at: int, name: str, *, is_class: bool) -> None:
        owner = self._classes[-1][1] if self._classes else ""
        if owner and "." not in name:
            name = f"{owner}.{name}"
        self._classes += [(self._indents[at], name)] if is_class else []
        self._add("object", name, at, at + 1)

    def _simple_table(self, at: int) -> int:
        border, indent = self._texts[at], self._indents[at]
        starts = [each.start() for each in re.finditer("=+", border)]
        rows: list[tuple[int, int, list[str]]] = []
        end, has_header = at + 1, False
        while end < self._count and (not self._texts[end] or self._indents[end] >= indent):
            line, end = " " * (self._indents[end] - indent) + self._texts[end], end + 1
            if line == border and not self._texts[end]:
                break
            has_header |= line == border
            if line.strip(" =-"):
                _add_line(rows, end - 1, _columns(line, starts), is_new=bool(line[: starts[1]].strip()))
        return self._rows(rows, end, has_header=has_header)

    def _grid_table(self, at: int) -> int:
        end = self._texts.index("", at)
        rows: list[tuple[int, int, list[str]]] = []
        for number in range(at + 1, end):
            if not _GRID_BORDER.fullmatch(line := self._texts[number]):
                cells = [each.strip() for each in line.strip("|").split("|")]
                _add_line(rows, number, cells, is_new=self._texts[number - 1][0] == "+")
        return self._rows(rows, end, has_header=any(line.startswith("+=") for line in self._texts[at:end]))

    def _list_table(self, body: int, end: int) -> int:
        rows: list[tuple[int, int, list[str]]] = []
        for number in (each for each in range(body, end) if self._texts[each]):
            line = self._texts[number]
            if first := re.match(r"\* +-(?: +|$)", line):
                rows.append((number, number + 1, [line[first.end() :]]))
            elif rows:
                start, _, cells = rows.pop()
                is_new = line == "-" or line.startswith("- ")
                cells = [*cells, line[2:]] if is_new else [*cells[:-1], f"{cells[-1]} {line}"]
                rows.append((start, number + 1, cells))
        return self._rows(rows, end, has_header=True)

    def _rows(self, rows: list[tuple[int, int, list[str]]], end: int, *, has_header: bool) -> int:
        for place, (start, last, cells) in enumerate(rows):
            kind: Kind = "header" if has_header and place == 0 else "row"
            self._blocks.append(Block(kind, " | ".join(cells), start, last, self._indents[start], tuple(cells)))
        return end

    def _add(self, kind: Kind, text: str, start: int, end: int) -> int:
        self._blocks.append(Block(kind, text, start, end, self._indents[start]))
        return end

    def _run(self, at: int, indent: int) -> int:
        """The end of the lines from `at` on that have text, at that indentation or deeper."""
        while self._texts[at] and self._indents[at] >= indent:
            at += 1
        return at

    def _rest(self, body: int, at: int) -> int:
        return self._run(body, self._indents[at] + 1)

    def _indented(self, at: int, indent: int) -> int:
        """The end of what is indented deeper, through blank lines."""
        end = at
        while at < self._count and (not self._texts[at] or self._indents[at] > indent):
            at += 1
            end = at if self._texts[at - 1] else end
        return end


def _columns(line: str, starts: list[int]) -> list[str]:
    """A Chinese character takes two columns."""
    wide = re.sub(r"[\u2e80-\ud7af\uff00-\uff60]", lambda found: found[0] + "\0", line)
    return [wide[a:b].replace("\0", "").strip() for a, b in zip(starts, [*starts[1:], None], strict=True)]


def _add_line(rows: list[tuple[int, int, list[str]]], number: int, cells: list[str], *, is_new: bool) -> None:
    if is_new or not rows or len(cells) != len(rows[-1][2]):
        rows.append((number, number + 1, cells))
    else:
        start, _, above = rows.pop()
        rows.append((start, number + 1, [f"{a} {b}".strip() for a, b in zip(above, cells, strict=True)]))
