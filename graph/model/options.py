"""The options of each read, declared once for the CLI, HTTP and MCP.

A class lists one command's options with their types, bounds, defaults and help. Its pydantic request inherits them as
fields, and the CLI's flags and the MCP tool's schema are made from them. Only the service checks the values.

A CLI read loads this module, so it imports only the standard library.
"""

from collections.abc import Callable, Iterator
from types import UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

# So mypy knows the options as the fields of the requests that inherit them.
if TYPE_CHECKING:
    from pydantic import BaseModel as _Fields
else:
    _Fields = object

MAX_TEXT_CHARS = 200_000


class Option:
    """What `Annotated` adds to an option's type. `bounds` are those of pydantic's `Field`, such as `max_length`."""

    # The protocol by which pydantic takes constraints from `__iter__`.
    __is_annotated_types_grouped_metadata__ = True

    def __init__(
        self,
        help: str | None = None,
        *,
        hint: str | None = None,
        positional: bool = False,
        stdin: bool = False,
        before: Callable[[Any], Any] | None = None,
        after: Callable[[Any], Any] | None = None,
        **bounds: Any,
    ) -> None:
        self.help = help
        self.hint = hint  # MCP shows this in place of the help, since every conversation pays for its words.
        self.positional = positional  # In the CLI it is an argument, not a flag.
        self.stdin = stdin  # In the CLI, `-` stands for standard input.
        self._before, self._after, self._bounds = before, after, bounds

    def __iter__(self) -> Iterator[object]:
        from pydantic import AfterValidator, BeforeValidator, Field

        yield Field(description=self.help, **self._bounds)
        if self._before:
            yield BeforeValidator(self._before)
        if self._after:
            yield AfterValidator(self._after)


class Declared(NamedTuple):
    """An option, as the CLI and MCP need it."""

    type: Any  # str, int, bool or list[str]
    choices: tuple[str, ...]
    default: Any  # `...` if it is required
    option: Option


def declared(options: type) -> dict[str, Declared]:
    """A class's options by name, its own before those that it inherits."""
    hints = get_type_hints(options, include_extras=True)
    names = (name for each in options.__mro__[:-1] for name in each.__annotations__)
    return {
        name: Declared(*_plain(hints[name]), getattr(options, name, ...), hints[name].__metadata__[-1])
        for name in names
    }


def _plain(hint: Any) -> tuple[Any, tuple[str, ...]]:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _plain(arguments[0])
    if origin in (Union, UnionType):
        return _plain(str if str in arguments else arguments[0])
    return (str, arguments) if origin is Literal else (hint, ())


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("the text is empty")
    return text


def _split_at_commas(value: object) -> object:
    return value.split(",") if isinstance(value, str) else value


Text = Annotated[str, Option(max_length=MAX_TEXT_CHARS, after=_not_blank)]
Id = Annotated[str, Option(min_length=1, max_length=10_000)]
RunId = Annotated[str, Option(min_length=1, max_length=100)]
Limit = Annotated[int, Option("Entries in each list.", ge=1, le=1000)]
Depth = Literal["summary", "detail", "evidence"]
LinkChoice = Literal["callers", "callees", "tests"]
Grade = Literal["verified", "asserted", "candidate", "gap", "refused"]
ContractKind = Literal["http", "grpc", "topic", "table"]
ReportFormat = Literal["text", "markdown", "sarif"]

_Subject = Annotated[Id, Option("Such as repo:path::Class.method. A unique name will do.", positional=True)]
_MaxChars = Annotated[int, Option("The budget of a text answer.", ge=500, le=1_000_000)]
_MemoryChars = Annotated[int, Option("The budget of its text.", ge=1000, le=1_000_000)]
_Vectors = Annotated[bool, Option("Use vectors. Without them, an answer is exactly repeatable.")]
_Version = Annotated[str | None, Option("The version that you work on.", max_length=100)]
_Hops = Annotated[int, Option("The most edges between the start and a result.", ge=1, le=10)]


class Read(_Fields):
    repo: Annotated[str | None, Option("Default: the checkout's repo if it is indexed, else all.")] = None
    at: Annotated[
        str | None,
        Option("Valid time: a commit, a tag or a date.", hint="commit, tag or date", min_length=1, max_length=1000),
    ] = None
    known_at: Annotated[
        int | str | None, Option("System time: a revision or a date.", hint="as believed at a revision or date")
    ] = None
    max_chars: _MaxChars = 3000
    run: Annotated[RunId | None, Option("The task run in which to log what is shown.")] = None


class Locate(Read):
    text: Annotated[Text, Option("A bug report or a traceback.", positional=True, stdin=True)]
    limit: Limit = 10
    vectors: _Vectors = True


class Browse(Read):
    text: Annotated[Text, Option("A name, a path or some words.", positional=True, stdin=True)]
    kind: Annotated[
        str | None, Option("Such as file, function, test or claim.", hint="file, function, incident, concept, claim...")
    ] = None
    limit: Limit = 10
    vectors: _Vectors = True


class Resolve(Read):
    id: _Subject
    depth: Annotated[Depth, Option("How much to show.")] = "summary"
    links: Annotated[LinkChoice | None, Option("Show only these links, and nothing else that is known of it.")] = None
    limit: Limit = 10


class Traverse(Read):
    id: _Subject
    via: Annotated[
        list[str],
        Option("Edge types, such as CALLS. Default: all, but TOUCHED only from a commit.", before=_split_at_commas),
    ] = []
    direction: Annotated[Literal["in", "out", "both"], Option("Which way to follow edges.")] = "both"
    hops: _Hops = 1
    max_nodes: Annotated[int, Option("The most nodes to visit.", ge=1, le=5000)] = 50
    fan_out: Annotated[int | None, Option("Edges per node and type. Default: the most nodes.", ge=1, le=5000)] = None
    certain: Annotated[bool, Option("Follow only edges that are certain.")] = False


class Recall(Read):
    text: Annotated[Text, Option("A question.", positional=True, stdin=True)]
    max_tokens: Annotated[int, Option("Bundles that do not fit are left out whole.", ge=1, le=200_000)] = 700
    version: _Version = None
    path: Annotated[str | None, Option("The file you work on.", hint="the file you work on", max_length=4096)] = None
    conversation: Annotated[str | None, Option('Any id; lets "it" mean what was last anchored.', max_length=200)] = None
    candidates: Annotated[bool, Option("Also show, labelled, what awaits review or has expired.")] = False
    limit: Limit = 10
    vectors: _Vectors = True


class History(Read):
    id: _Subject
    limit: Limit = 100


class Contracts(Read):
    kind: Annotated[ContractKind | None, Option("Only links of this kind.")] = None
    internal: Annotated[bool, Option("Also list a service's links to itself.")] = False
    limit: Annotated[int, Option("Entries in each list.", ge=1, le=100_000)] = 1000


class Impact(Read):
    id: Annotated[Id | None, Option("A symbol, a field, a file, a concept or a claim.", positional=True)] = None
    diff: Annotated[str | None, Option("A unified diff, in place of `id`.")] = None
    hops: _Hops = 3
    max_nodes: Annotated[int, Option("The most nodes to visit.", ge=1, le=20_000)] = 1000
    version: _Version = None
    limit: Limit = 10


class Check(Read):
    diff: Annotated[str, Option("A unified diff.")]
    base: Annotated[
        str | None,
        Option("The branch or commit that the change is against. Default: the default branch.", max_length=1000),
    ] = None
    format: Annotated[ReportFormat | None, Option("Also write the answer out, as its `report`.")] = None
    allow_empty: Annotated[bool, Option("Pass an empty diff, which is otherwise refused.")] = False
    version: _Version = None
    limit: Limit = 10
    max_chars: _MaxChars = 6000


class SqlCheck(Read):
    sql: Text
    dialect: Annotated[
        str | None, Option("The SQL's dialect, as sqlglot names it. Default: the first that fits.", max_length=40)
    ] = None


class Tables(Read):
    limit: Annotated[int | None, Option("The most to list. Default: all.", ge=1)] = None


class Joins(Tables):
    table: Annotated[str | None, Option("Only the joins of this table.", positional=True, max_length=2000)] = None
    grade: Annotated[Grade | None, Option("Only the joins of this grade.")] = None


class Gaps(Read):
    limit: Limit = 50


class Memory(Read):
    max_chars: _MemoryChars = 6000


class FileMemory(Read):
    max_chars: _MemoryChars = 4000
