"""Decodes the quoted paths that git prints without `-z`."""

import re

_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")
_CONTROLS = dict(zip(b"abfnrtv", b"\a\b\f\n\r\t\v", strict=True))


def unquoted(path: str) -> str:
    """In quotes, git writes C's escapes, and each byte of a Chinese name in octal."""
    if len(path) < 2 or not path[0] == path[-1] == '"':
        return path
    return _ESCAPE.sub(_byte, path[1:-1].encode()).decode(errors="backslashreplace")


def _byte(escape: re.Match[bytes]) -> bytes:
    code = escape[1]
    return bytes([int(code, 8) if len(code) == 3 else _CONTROLS.get(code[0], code[0])])
