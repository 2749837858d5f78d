"""Lines of code without their layout and comments, and short hashes by which a later change can recognise them."""

import re
from collections.abc import Sequence

from graph.text.hashing import digest

# Loops are unrolled, and each alternative begins with a literal, which `re` finds many times as fast.
_QUOTED = "|".join(rf"{quote}[^{quote}\\\n]*(?:\\.[^{quote}\\\n]*)*{quote}?" for quote in "\"'")
_TRIPLE = "|".join(rf"{x * 3}[^{x}\\]*(?:(?:\\.|{x}(?!{x * 2}))[^{x}\\]*)*(?:{x * 3}|\Z)" for x in "\"'")
# Strings are matched so that what looks like a comment inside one is passed over. None needs its end, so none rescans.
_PYTHON = re.compile(rf"#[^\n]*|{_TRIPLE}|{_QUOTED}", re.DOTALL)
_RUBY = re.compile(rf"#[^\n]*|{_QUOTED}", re.DOTALL)
_BRACES = re.compile(rf"\\.|//[^\n]*|/\*.*?(?:\*/|\Z)|`[^`\\]*(?:\\.[^`\\]*)*`?|{_QUOTED}", re.DOTALL)
# A quote that does not close a character at once begins a lifetime or a label.
_RUST = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|\b[bc]?r(#*+)"[^\n]*?(?:"\1|(?=\n)|\Z)|"(?>[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)[']""",
    re.DOTALL,
)
_SYNTAX = {"py": _PYTHON, "pyi": _PYTHON, "pyw": _PYTHON, "pyx": _PYTHON, "rb": _RUBY, "rs": _RUST}
_IMPORT = re.compile(
    r"\s*(?:import\b|from\s+\S+\s+import\b|#\s*include\b|extern\s+crate\b"
    r"|(?:pub(?:\([^)]*\))?\s+)?use\s+(?:\w*::|\{|\w+(?:\s+as\s+\w+)?;)"
    r"|(?:global\s+)?using\s+(?:static\s+|namespace\s+)?[\w.:]+\s*;)"
)
_WRAPPING = str.maketrans("'", '"', "(),;\\")
_LOOK_BACK = 200


def code_of(lines: Sequence[str], path: str) -> list[str]:
    """Each line without comments and docstrings."""
    syntax = _SYNTAX.get(path.rpartition(".")[2].lower(), _BRACES)
    return syntax.sub(_unless_comment, "\n".join(lines)).split("\n") if lines else []


def squeezed(code: str) -> str:
    """What a formatter leaves of a line. Empty for one that has only brackets."""
    text = "".join(code.split()).replace("'", '"').rstrip(",;\\")
    return text if any(map(str.isalnum, text)) else ""


def without_layout(code: str) -> str:
    """Also without the brackets and commas that come and go when lines are wrapped or joined."""
    return "".join(code.split()).translate(_WRAPPING)


def fingerprint(code: str) -> str:
    return digest(squeezed(code))[:8]


def is_import(code: str) -> bool:
    return _IMPORT.match(code) is not None


def _unless_comment(token: re.Match[str]) -> str:
    is_comment = token[0][0] in "#/" or (token[0].startswith(('"""', "'''")) and _starts_statement(token))
    return "\n" * token[0].count("\n") if is_comment else token[0]


def _starts_statement(token: re.Match[str]) -> bool:
    """Whether a triple-quoted string is a docstring. One that is an argument follows a bracket or a comma."""
    before = token.string[max(token.start() - _LOOK_BACK, 0) : token.start()].rstrip("rRuU")
    return not before.rpartition("\n")[2].strip() and not before.rstrip().endswith(("(", "[", ",", "\\"))
