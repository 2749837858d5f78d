"""The files that parsed before a change, and no longer do."""

import ast
import json
import tomllib
import warnings
from collections.abc import Callable, Iterator, Mapping

from graph.model.check import Breakage
from graph.text.redaction import REDACTED
from ingest.check.trees import Trees
from ingest.code.languages import family_of

# Unlike a tree-sitter grammar, these accept nothing that is wrong.
_PARSERS: Mapping[str, Callable[[str], object]] = {"py": ast.parse, "json": json.loads, "toml": tomllib.loads}


def syntax_errors(trees: Trees, path: str) -> Iterator[Breakage]:
    old_path = trees.origin(path)[0]
    old, new = trees.before.corpus.files.get(old_path), trees.after.corpus.files[path]
    before, lines = trees.before.blob(old_path), trees.after.blob(path).lines
    if new.skip or (old and old.skip):
        return
    parser = _PARSERS.get(path.rpartition(".")[2])
    # A new JSON file may be one with comments.
    if parser and (old or parser is not json.loads) and not (old and _failure(parser, before.text)):
        line, message = _failure(parser, trees.after.blob(path).text) or (0, "")
        # The code may be for a newer Python than the service's, whose grammar would then accept it.
        is_sure = parser is not ast.parse or bool(new.error_lines) or "indent" in message
    else:
        known = {"".join(before.lines[each - 1 : each]) for each in (old.error_lines if old else ())}
        fresh = [each for each in new.error_lines if "".join(lines[each - 1 : each]) not in known]
        is_worse = len(new.error_lines) > len(old.error_lines if old else ())
        line, message = fresh[0] if fresh and is_worse else 0, "syntax error"
        # Macros make errors in sound C.
        is_sure = not known and family_of(path) != "c"
    if line and REDACTED not in "".join(lines[line - 1 : line]):
        cause = f"{path} {'no longer parses' if old else 'does not parse'}"
        yield trees.breakage("syntax", (path, ""), line, cause, message, "certain" if is_sure else "possible")


def _failure(parser: Callable[[str], object], text: str) -> tuple[int, str] | None:
    """The line of the first error, and what it is."""
    try:
        with warnings.catch_warnings(action="ignore"):
            parser(text)
    except (SyntaxError, ValueError) as error:
        return getattr(error, "lineno", None) or 1, str(getattr(error, "msg", error))
    except (RecursionError, MemoryError):  # Nested too deeply to tell.
        pass
    return None
