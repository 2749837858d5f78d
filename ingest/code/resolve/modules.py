"""What the resolver needs to know about a family of languages: its module system and its builtins."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar, Protocol

from ingest.code import chains
from ingest.code.chains import Chain
from ingest.code.languages import is_test_path
from ingest.code.model import FileParse, SymbolDef
from ingest.code.resolve.facts import Entry, Facts
from ingest.code.resolve.stars import Stars
from ingest.code.resolve.values import ANYTHING, NOTHING, Value, Values

if TYPE_CHECKING:
    from ingest.code.resolve.evaluator import Classes


class Evaluation(Protocol):
    classes: "Classes"

    def contents(self, values: Values) -> Values: ...
    def evaluate(self, path: str, chain: Chain) -> Values: ...
    def variable(self, path: str, key: str) -> Values: ...
    def step(self, values: Values, step: str) -> Values: ...


class Modules(ABC):
    builtin_methods: ClassVar[frozenset[str]]  # too common to guess a repo class from
    has_open_objects: ClassVar[bool] = False  # whether variables and functions take members by assignment
    is_typed: ClassVar[bool] = False  # whether a compiler has checked that each member exists
    calls_fields: ClassVar[bool] = False  # whether `x.f(1)` may call a field, although methods are found by their marks
    imports_by_use: ClassVar[bool] = False  # an import names no file, so a file imports those whose names it uses
    reopens_classes: ClassVar[bool] = False  # whether a class has parts, although the language is not typed
    has_magic_results: ClassVar[bool] = False  # whether other packages often return the repo's objects, as ORMs do
    has_implicit_receivers: ClassVar[bool] = False  # whether a bare name may be a member of an unknown receiver

    def __init__(self, facts: Facts, evaluation: Evaluation) -> None:
        self.facts = facts
        self.evaluation = evaluation
        self.star_imports = Stars(self)

    @abstractmethod
    def entries(self, path: str, parse: FileParse) -> Iterator[Entry]:
        """What to index of any file, manifests included, for `locate` to find."""

    @abstractmethod
    def locate(self, importer: str, specifier: str) -> Values: ...

    @abstractmethod
    def member(self, module: Value, name: str) -> Values: ...

    @abstractmethod
    def global_name(self, path: str, name: str) -> Values: ...

    @abstractmethod
    def own_export(self, path: str, name: str) -> Values | None:
        """What a star import of this module takes from it for the name. None means: ask the module's own stars."""

    def extension(self, order: Sequence[Value], name: str) -> Values | None:
        """A member that a class has without declaring or inheriting it. None if it is known to be external."""
        return None if self.is_typed else ANYTHING

    def special_member(self, receiver: Value, name: str) -> Values | None:
        """A member that the language finds by rules of its own. None leaves it to the search through the bases."""
        return None

    def implied_member(self, owner: Value, name: str) -> Values:
        """A member that a class declares under another name, as a property does its getter."""
        return NOTHING

    def extensions(self, path: str, name: str, receivers: Values) -> tuple[list[tuple[str, str]], bool]:
        """The extension functions that a call on a value of no known class may reach, and whether it surely does."""
        return [], False

    def is_top_level(self, path: str, qualname: str) -> bool:
        return "." not in qualname

    def prototypes(self, path: str, function: SymbolDef) -> Iterable[tuple[str, str]]:
        """Where a function that this file defines is declared, as in a C header."""
        return ()

    def imported(self, importer: str, chain: Chain) -> Values:
        """The modules that one of FileParse.imports loads."""
        return self.facts.ask(self.locate, importer, chain[1:]) if chain[:1] == chains.MODULE else NOTHING

    def export_key(self, name: str) -> str:
        """The binding that a module exports under this name."""
        return name

    def answers(self, path: str, name: str) -> bool:
        """Whether `own_export` would give anything but None, found without evaluating it."""
        return self.facts.binding(path, self.export_key(name)) is not None

    def listed_exports(self, path: str) -> Iterable[str]:
        """The names that a module may export without binding them."""
        return ()


def folders_above(path: str) -> Iterator[str]:
    """Nearest first, each with a trailing slash, down to '' for the root."""
    while path:
        path = path[: path.rstrip("/").rfind("/") + 1]
        yield path


def nearest(importer: str, candidates: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Of several candidates, those that share the longest path with the importer. Only tests see those in tests."""
    seen = sorted(each for each in candidates if is_test_path(importer) or not is_test_path(each[0]))
    if len(seen) > 1:
        for folder in (importer, *folders_above(importer)):
            if inside := [each for each in seen if each[0].startswith(folder)]:
                return inside
    return seen
