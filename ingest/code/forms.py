"""Forms: expressions with their strings and arguments, which chains leave out. Contracts are read from them.

Only expressions that may communicate with another service are kept as forms. A local variable is replaced by its
values.
"""

from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import msgspec

from ingest.code.chains import Chain

# The names of calls that stand for syntax.
JOINED = "+"
EITHER = "|"
RECORD = "{}"
LIST = "[]"
INDEXED = "["
QUERY = "SQL"
CONFIGURED = "="  # a setting that the code itself puts into its configuration
WITHIN = "{"  # the keyword that holds the call in whose block a call stands, as routes stand in their groups

VERBS = ("get", "post", "put", "patch", "delete", "head", "options")


class Name(NamedTuple):
    name: str
    chain: Chain
    holder: "Form" = None


class Call(NamedTuple):
    name: str
    arguments: tuple["Form", ...] = ()
    keywords: tuple[tuple[str, "Form"], ...] = ()
    receiver: "Form" = None
    callee: Chain = ""
    line: int = 0
    column: int = 0
    is_decorator: bool = False

    def keyword(self, *names: str) -> "Form":
        """The keyword argument with the first of these lower-case names that the call has, ignoring case."""
        return next((value for wanted in names for name, value in self.keywords if name.lower() == wanted), None)

    def argument(self, place: int, *names: str) -> "Form":
        named = self.keyword(*names)
        return self.arguments[place] if named is None and 0 <= place < len(self.arguments) else named


class Parameter(NamedTuple):
    name: str
    chain: Chain
    function: str
    place: int
    default: "Form" = None


class Function(NamedTuple):
    """An anonymous function, such as a handler that is written inline."""

    key: str


Form: TypeAlias = "str | Name | Call | Parameter | Function | None"


def encode_form(form: Form) -> str:
    return msgspec.json.encode(form).decode()


@lru_cache(maxsize=8192)
def decode_form(text: str) -> Form:
    """Returns None, the unknown value, for a text that `encode_form` could not have written."""
    try:
        return _decode(msgspec.json.decode(text))
    except (ValueError, TypeError, RecursionError):
        return None


def _decode(row: Any) -> Form:
    match row:
        case str():
            return row
        case [str(name), str(chain), holder]:
            return Name(name, chain, _decode(holder))
        case [str(name), list(given), list(named), receiver, str(callee), int(line), int(column), bool(decorates)]:
            keywords = tuple([(str(key), _decode(value)) for key, value in named]) if named else ()
            return Call(name, tuple(map(_decode, given)), keywords, _decode(receiver), callee, line, column, decorates)
        case [str(name), str(chain), str(function), int(place), default]:
            return Parameter(name, chain, function, place, _decode(default))
        case [str(key)]:
            return Function(key)
    return None
