"""Valid code that a grammar rejects, spelt in a way that it accepts.

These rules are tried only on a file with a syntax error. Every token keeps its offset and its line, and names are still
read from the file's own text.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from ingest.code.languages import LANGUAGES
from ingest.code.syntax.nodes import blanked


class Rule(NamedTuple):
    """Replaces what the pattern's first group matches. A text is padded with spaces."""

    pattern: bytes
    replacement: bytes | Callable[[bytes], bytes] = b""


def _as_name(text: bytes) -> bytes:
    return b"_" * len(text)


_PYTHON_TOKEN = re.compile(
    rb"""'''(?:[^\\]|\\.)*?(?:'''|\Z) | \"\"\"(?:[^\\]|\\.)*?(?:\"\"\"|\Z)
    | '(?>[^'\\\n]|\\.)*+'? | "(?>[^"\\\n]|\\.)*+"? | [][(){}] | (?P<gap>(?>\s|\\\n|\#[^\n]*+)++)""",
    re.VERBOSE | re.DOTALL,
)


def _joined_lines(source: bytes) -> bytes:
    """Inside brackets the grammar takes less indentation for the end of a block, unless a backslash joins the lines."""
    depth = 0

    def joined(token: re.Match[bytes]) -> bytes:
        nonlocal depth
        depth += (token[0] in b"([{") - (token[0] in b")]}")
        joints = b"\\\n" * token[0].count(b"\n")
        return joints.ljust(len(token[0])) if token["gap"] and depth > 0 and len(joints) <= len(token[0]) else token[0]

    result = _PYTHON_TOKEN.sub(joined, source)
    return source if depth else result


_DIRECTIVE = re.compile(rb"(?m)^[ \t]*#(?:.*\\\n)*.*")


def _one_block(branches: bytes) -> bytes:
    """Each branch of an `#if` opens the same block, so all but the last end as statements."""
    *earlier, last = _DIRECTIVE.sub(lambda line: blanked(line[0]), branches).split(b"{")
    return b";".join(earlier) + b"{" + last


_OPENS_BLOCK = rb".*\n[^#{}]*+\{\s*+"
_MACRO = rb"(?:_*[A-Z][A-Z\d]*+_[A-Z\d_]++|[A-Z]{5,}+)"
# By language, or else by family.
_RULES: dict[str, Sequence[Rule]] = {
    "python": (
        Rule(rb"""(?:[,=\[]|\b(?:return|yield|in))[ \t]*(\*)(?=[ \t]*(?:[\[({"'~+\d-]|\w{1,2}["']))"""),
        Rule(
            rb"\b(?:def|class|type) +\w+ *(\[(?>[^\[\]]|\[(?>[^\[\]]|\[[^\[\]]*+\])*+\])*+\])",
            lambda parameters: parameters.replace(b"=", b","),
        ),
        Rule(rb"(?m)^[ \t]*(lazy +(?:import|from))\b", lambda words: words.split()[1]),
        Rule(rb"(?s)\A(.+)", _joined_lines),
    ),
    "javascript": (
        Rule(rb"\bexport +(type) +\*"),
        Rule(rb"\bimport +(defer) +\*"),
        Rule(rb"[<,]\s*+(in +out|in|out) +(?=[A-Z]\w*+\s*+(?:[,>=]|extends\b))"),
        Rule(rb"\b(accessor) +(?=[\w#$]++[?!]? *+[:=;\n])"),
        Rule(rb"""\bfrom *["'][^"'\n]*+["'] *((?:with|assert) *\{[^{}]*+\})"""),
        Rule(rb"""\btypeof +(import\(["'][^"'\n]*+["']\))""", _as_name),
        Rule(rb"""\b(import\(["'][^"'\n]*+["']\))(?=\.[A-Z])""", _as_name),
        Rule(rb"\bfor *\(((?:await +)?using) ", b"const"),
        # A generic call signature below a member that ends without a semicolon.
        Rule(
            rb"(?:[\w\])}]|(?<!=)>)\n(?>[ \t]*+(?:(?://|/?\*).*+)?\n){0,60}+\s*( )"
            rb"(?=<\s*+(?:const )?[A-Z]\w*+(?: extends\b| =|,|>\())",
            b";",
        ),
        Rule(rb"(?m)^[ \t]*(in[_\d]\w*|in|instanceof|abstract|unique)(?=\??:| =)", _as_name),
        # In JSX: an ampersand that begins no entity, and attributes that are keywords.
        Rule(rb"(?<!&)(&)(?=[\w#]|[^<>{}()\n=;&]*+</)", b"|"),
        Rule(rb"""\s(class|for)(?==["'{])""", _as_name),
    ),
    "java": (
        Rule(rb"(?:\bcase|\binstanceof|[(,])\s*+((?!new\b)(?>\w++\.)++[A-Z]\w*+)(?=\()", _as_name),
        Rule(rb"(@\w++) *+(?=\.\.\.)"),
        Rule(rb"\bcase +(final) "),
        Rule(rb"\bcase +[\w.]++ _((?>,\s*+[\w.]++ _)++)"),
        Rule(rb"(?m)^(import +module +[\w.]++;)"),
        Rule(rb"[;}]\s*+(super|this)(?=\()", _as_name),
    ),
    "go": (Rule(rb"\b(new)\((?![A-Za-z_*\[][\w.*\[\]]*+\)|(?:struct|map|chan|func|interface)\b)", _as_name),),
    "rust": (
        Rule(rb"\b(safe) +(?=fn\b|static\b)"),
        Rule(rb"\b(try|str)(?=! *[(\[{])", _as_name),
        Rule(rb"\bimpl(?:<[^<>]*+>)? +(const) "),
    ),
    "kotlin": (
        Rule(rb"\b(?:class|object|interface)\b[^\n{]{0,200}+\{.{0,200}[^\s{;]( )\}", b";"),  # a body on one line
        Rule(rb'(\$\$++)(?=")'),
        Rule(rb"(?m)^[ \t]*(context\([^()\n]*+\))(?=\s+[a-z@])"),
        Rule(rb"(?m)(?:^|\{)[ \t]*(?:is +[\w.<>*]++|else)( +if +)(?=.*->)", b" ,"),
    ),
    "c": (
        # A macro on a line of its own, between declarations.
        Rule(
            rb"(?m)^[ \t]*+(%s(?:\((?>[^()]|(?<!\w)\([^()]*+\))*+\)|(?!\s*+\})))[ \t]*+(?://.*)?$"
            rb"(?=\s*+(?:\Z|[}~#/]|%s\b|[A-Za-z_][\w:]*+(?!\s*+\()))" % (_MACRO, _MACRO)
        ),
        Rule(
            rb"\b(__(?:init|exit|user|iomem|rcu|percpu|always_inline|must_check|maybe_unused|unused|cold|weak|force))\b"
        ),
        Rule(
            rb"(?m)^([ \t]*+# *if%s(?># *el%s)++# *endif)" % (_OPENS_BLOCK, _OPENS_BLOCK),
            _one_block,
        ),
        # A condition around a part of a statement or a list.
        Rule(
            rb"(?m)^([ \t]*+# *if.*+\n(?>(?![ \t]*+#).*+\n){1,40}+[ \t]*+# *endif.*+)",
            lambda lines: _DIRECTIVE.sub(lambda line: blanked(line[0]), lines),
        ),
        Rule(rb"\bva_arg *\([^,()]++(,[^()]++)\)"),
        Rule(rb"\bnew +[\w:]++ *(\*++)(?= *\[)"),
        Rule(rb"\((\w++::)\*"),
        # A macro that stands for the head of a loop.
        Rule(rb"(?m)^[ \t]++(?i:\w*for_?each\w*+) *+\((?>[^(){};]|\([^()]*+\))*+\)( )(?=\{)", b";"),
        Rule(rb"(?m)^((?:export +)?(?:module|import)\b[^;\n(={]*+;|export\b)"),
        Rule(rb"\( *(this) +(?=\w)"),
        Rule(rb"[\w&*>] *(= *\{\})(?= *[,)])"),
    ),
}


def respelt(source: bytes, language: str) -> bytes:
    code = bytearray(source)
    for pattern, replacement in _compiled(language if language in _RULES else LANGUAGES[language].family):
        for found in pattern.finditer(bytes(code)):
            text = replacement if isinstance(replacement, bytes) else replacement(found[1])
            code[found.start(1) : found.end(1)] = text + blanked(found[1])[len(text) :]
    return bytes(code)


@cache
def _compiled(name: str) -> list[tuple[re.Pattern[bytes], bytes | Callable[[bytes], bytes]]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in _RULES.get(name, ())]
