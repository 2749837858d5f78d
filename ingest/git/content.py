"""The rules that turn a blob's bytes into a pack. They see no path, since a pack serves every copy of a blob."""

import re
from functools import cache
from pkgutil import resolve_name

import zstandard
from tree_sitter import Node, Parser

from graph.errors import Unavailable
from graph.model.limits import MAX_FILE_BYTES
from graph.model.sources import MAX_PACK_BYTES, Pack
from graph.text.marks import EXPORTED, seal_of, without_blocks
from graph.text.redaction import Span, replaced, secret_spans
from ingest.code.languages import LANGUAGES
from ingest.code.packs import make_pack
from ingest.code.parse import load_grammar, parse
from ingest.text.decoding import Skip, decode

TOO_LARGE = "too large"
PARSER_CRASHED = "parser crashed"

_LFS_POINTER = re.compile(r"version https://\S+/spec/v1\n(?:ext-.*\n)*oid sha256:[0-9a-f]{64}\nsize \d+\s*")
_LONG_LINE = 1000
_LITERAL = re.compile(
    r"(?:string|string_literal|string_expression|comment|jsx_text|heredoc_body|nowdoc|^text|^uninterpreted)$"
)
_INTERPOLATIONS = ("interpolation", "template_substitution")


def is_too_large(size: int) -> bool:
    return size > MAX_FILE_BYTES


def packed(data: bytes, language: str | None) -> bytes:
    text = readable_text(data, language)
    if isinstance(text, Skip):
        return Pack(skip=text.reason).encode()
    try:
        pack = make_pack(text, parse(text, language) if language else None).encode()
    except Unavailable:
        raise
    except Exception:
        # One odd file must not stop a whole repository; the skip is reported with its path.
        return Pack(skip=PARSER_CRASHED).encode()
    fits = len(text) <= 2 * MAX_FILE_BYTES and zstandard.frame_content_size(pack) <= MAX_PACK_BYTES
    return pack if fits else Pack(skip=TOO_LARGE).encode()


def readable_text(data: bytes, language: str | None) -> str | Skip:
    text = unredacted_text(data, language)
    return text if isinstance(text, Skip) else without_secrets(text, language)


def unredacted_text(data: bytes, language: str | None) -> str | Skip:
    text = decode(data)
    if isinstance(text, Skip):
        return text
    if _LFS_POINTER.fullmatch(text):
        return Skip("Git LFS pointer")
    if _can_be_minified(language) and _is_minified(text):
        return Skip("minified")
    if language is None and seal_of(text):
        return Skip(EXPORTED)
    return text if language else without_blocks(text)


def without_secrets(text: str, language: str | None) -> str:
    return replaced(text, file_secrets(text, language))


def file_secrets(text: str, language: str | None) -> list[Span]:
    """In source code, only strings and comments hold secrets. Few files have a candidate, and only those are parsed."""
    if language not in LANGUAGES or language == "notebook":  # whose code and outputs are all strings of JSON
        return secret_spans(text)
    row = LANGUAGES[language]

    @cache
    def parsed() -> tuple[str, Node]:
        # One byte for each character, so that offsets are those of the text.
        source = re.sub(r"[^\0-\x7f]", "_", text.replace("\ufeff", " ")).encode()
        source = resolve_name(row.dialect).prepared(source) if row.is_embedded else source
        return source.decode(), Parser(load_grammar(language)).parse(source).root_node

    def is_literal(span: Span) -> bool:
        code, root = parsed()
        is_markup = row.is_embedded and code[slice(*span)] != text[slice(*span)]
        return is_markup or _is_literal(root, span, text)

    return secret_spans(text, is_literal=is_literal)


def _is_literal(root: Node, span: Span, text: str) -> bool:
    start, end = span
    node = innermost = root.descendant_for_byte_range(start, end)
    while node and node.type not in _INTERPOLATIONS:
        # A macro's body is not parsed, nor is what surrounds a syntax error.
        if node.type in ("preproc_arg", "ERROR"):
            return text[start - 1] in "\"'`" or not text[start:end].isidentifier()
        if _LITERAL.search(node.type):
            inside = innermost.children if innermost else []
            return not any(
                each.type in _INTERPOLATIONS and each.start_byte < end and start < each.end_byte for each in inside
            )
        node = node.parent
    return False


def _can_be_minified(language: str | None) -> bool:
    """Python's long lines are data with real code around them, and a manifest on one line is still needed."""
    return language is None or (language in LANGUAGES and LANGUAGES[language].family == "javascript")


def _is_minified(text: str) -> bool:
    dense = sum(len(line) for line in text.split("\n") if len(line) > _LONG_LINE and _is_packed(line))
    return dense > 0.75 * len(text)


def _is_packed(line: str) -> bool:
    """Unwrapped prose has more spaces, and an embedded image has less punctuation."""
    return line.count(" ") < 0.1 * len(line) and sum(map(line.count, "{}();,:")) > 0.03 * len(line)
