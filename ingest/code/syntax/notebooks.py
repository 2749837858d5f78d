"""The Python in the cells of a Jupyter notebook."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator

from ingest.code.syntax.manifests import mapping

_TOKEN = re.compile(r'("(?>[^"\\]++|\\.)*+")(\s*+:)?|[\[\]{}]')
# After any other cell magic, such as `%%bash`, the cell is not Python.
_OTHER_LANGUAGE = re.compile(r"\s*%%(?!time|capture|prun|debug)")
_TIMED = re.compile(r"^(\s*)%(?:time|timeit|prun)\s+(?!-)")
_MAGIC = re.compile(r"^(\s*)(?:([\w.]+\s*=\s*)?(?:%%?[a-zA-Z]|!(?!=)).*|\?{1,2}[\w.]+|[\w.]+\?{1,2})\s*$")


def python_of(text: str) -> tuple[str, list[int]]:
    """The code of all cells, and for each of its lines, counted from 1, the line of the file that holds it.

    Jupyter writes a line of code on each line of the file, and then the numbers are the same. Raises ValueError if the
    text is not JSON.
    """
    notebook = mapping(json.loads(text or "{}"))
    metadata, cells = mapping(notebook.get("metadata")), notebook.get("cells")
    language = mapping(metadata.get("kernelspec")).get("language") or mapping(metadata.get("language_info")).get("name")
    code, lines = list[str](), [0]
    is_python = isinstance(cells, list) and "python" in str(language or "python").lower()
    for cell, pieces in zip(cells or (), _sources(text), strict=False) if is_python else ():
        if mapping(cell).get("cell_type") != "code" or _OTHER_LANGUAGE.match("".join(each for _, each in pieces)):
            continue
        for number, piece in pieces:
            while len(lines) < number:
                code.append("")
                lines.append(len(lines))
            for line in piece.removesuffix("\n").split("\n"):
                code.append(_MAGIC.sub(r"\1\2None", _TIMED.sub(r"\1", line)))
                lines.append(number)
    return "\n".join(code), lines


def _sources(text: str) -> Iterator[list[tuple[int, str]]]:
    """For each cell, the strings of its source with their lines in the file, which a JSON parser does not give."""
    keys, depth, line, position = defaultdict[int, str](str), 0, 1, 0
    pieces: list[tuple[int, str]] = []
    for token in _TOKEN.finditer(text):
        if token[2]:
            keys[depth] = token[1]
        elif not token[1]:
            depth += 1 if token[0] in "[{" else -1
            if depth == 2 and token[0] == "}" and keys[1] == '"cells"':
                yield pieces
                pieces = []
        elif depth > 2 and (keys[1], keys[3]) == ('"cells"', '"source"'):
            line, position = line + text.count("\n", position, token.start()), token.start()
            pieces.append((line, json.loads(token[1])))
