"""`go test`, one package at a time, with the build tags under which the changed code and the test are both built."""

import posixpath
import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache

from more_itertools import powerset

from graph.query.impact.runners.project import Invocation, NoCommand, Project, Selection, below
from graph.query.impact.runners.shortening import AllPlaces, Place, fewest
from graph.snapshot.documents import Document

_CONSTRAINT = re.compile(r"^//go:build (.*)", re.MULTILINE)
_PLATFORM = (
    r"linux|darwin|windows|(?:free|net|open)bsd|android|ios|js|wasip1|plan9|solaris|illumos|aix|dragonfly|zos"
    r"|386|amd64|arm|arm64|wasm|(?:mips|ppc64|riscv|loong|s390)[a-z\d]*"
)
# The toolchain sets these itself.
_BUILT_IN = re.compile(rf"go1\.\d+|goexperiment\.\w+|cgo|gc|gccgo|race|[am]san|unix|{_PLATFORM}")
_USUALLY_SET = re.compile(r"go1\.\d+|cgo|gc|unix|linux|amd64")
_FILE_SUFFIX = re.compile(rf"(?:_({_PLATFORM}))?_({_PLATFORM})(?:_test)?\.go$")
_MOST_TAGS = 10
_FEW_NAMES, _MOST_NAMES = 10, 30


def select(project: Project, test: Document) -> Iterator[Selection]:
    module, folder = _module(project, test), posixpath.dirname(test.path)
    tags = _tags(" && ".join(f"({x})" for x in (_needed(project), constraint_of(project, test.path)) if x))
    if tags is None:
        return
    package = below(module, folder)
    words = ("go", "test", f"./{package}" if package else ".", *tags)
    suite, _, name = test.qualname.rpartition(".")
    if not suite:
        yield Invocation(module, words, _benchmarks if name.startswith("Benchmark") else _Tests(project, folder)), name
    elif starters := _starters(project, test, suite):
        yield from ((Invocation(module, words, _subtests), f"{each}/{name}") for each in starters)
    else:
        yield Invocation(module, words), ""


def suite(project: Project, test: Document) -> Invocation:
    return Invocation(_module(project, test), ("go", "test", "./...", *(_tags(_needed(project)) or ())))


def is_run(_: Project, test: Document) -> bool:
    return not test.name.startswith("Benchmark")


def constraint_of(project: Project, path: str) -> str:
    """When a file is built, by its `//go:build` line and the end of its name. Empty if always."""
    line = _CONSTRAINT.search(project.text(path).partition("\npackage ")[0])
    suffix = _FILE_SUFFIX.search(path)
    parts = [*([line[1].strip()] if line else []), *filter(None, suffix.groups() if suffix else ())]
    return " && ".join(f"({each})" if "||" in each and parts[1:] else each for each in parts)


def _module(project: Project, test: Document) -> str:
    if (module := project.nearest(test.path, "go.mod")) is None:
        raise NoCommand("no go.mod lies above it")
    return module


def _needed(project: Project) -> str:
    """The constraint of the changed code, all of which has the same one."""
    constraint = constraint_of(project, project.changed[0].path) if project.changed else ""
    if constraint and _solution(constraint, is_anywhere=False) is None:
        project.context.notes.append(f"{project.changed[0].path} is built only for {constraint}; test it there")
    return constraint


def _tags(constraint: str) -> tuple[str, ...] | None:
    """None if no tags meet the constraint."""
    for is_anywhere in (False, True):
        if (tags := _solution(constraint, is_anywhere=is_anywhere)) is not None:
            own = [each for each in tags if not _BUILT_IN.fullmatch(each)]
            return (*(["-race"] if "race" in tags else []), *([f"-tags={','.join(own)}"] if own else []))
    return None


@lru_cache(maxsize=1024)
def _solution(constraint: str, *, is_anywhere: bool) -> tuple[str, ...] | None:
    """The fewest tags that meet a constraint, on an ordinary Linux machine or else on any."""
    tokens = re.findall(r"[\w.]+|&&|\|\||[!()]", constraint)[:200]
    names = list(dict.fromkeys(each for each in tokens if each[0] not in "&|!()"))
    given = set() if is_anywhere else set(filter(_USUALLY_SET.fullmatch, names))
    free = [each for each in names if is_anywhere or each == "race" or not _BUILT_IN.fullmatch(each)][:_MOST_TAGS]
    return next((tags for tags in powerset(free) if not tokens or _holds(tokens[::-1], given.union(tags))), None)


def _holds(rest: list[str], tags: Set[str]) -> bool:
    """Evaluates an expression, whose tokens it takes from the end of `rest`."""

    def operand() -> bool:
        token = rest.pop() if rest else ""
        return not operand() if token == "!" else _holds(rest, tags) if token == "(" else token in tags

    alternatives = [operand()]
    while rest and (operator := rest.pop()) != ")":
        alternatives.append(operand() & (alternatives.pop() if operator == "&&" else True))
    return any(alternatives)


def _starters(project: Project, test: Document, suite: str) -> list[str]:
    """testify runs a suite's methods as subtests of the function that hands it to `suite.Run`."""
    texts = map(project.text, project.paths_in(posixpath.dirname(test.path), "_test.go"))
    functions = (each for text in texts if "suite.Run(" in text for each in text.split("\nfunc "))
    bodies = (each.partition("\n}")[0] for each in functions if each.startswith("Test"))
    starting = (each for each in bodies if "suite.Run(" in each and re.search(rf"\b{re.escape(suite)}\b", each))
    return [each.partition("(")[0].strip() for each in starting]


def _any_of(names: Sequence[str]) -> str:
    return f"^({'|'.join(map(re.escape, dict.fromkeys(names)))})$"


@dataclass(frozen=True)
class _Tests:
    """Selects tests of one package. Where they are many, the first words of a name stand for all that share them."""

    project: Project
    folder: str

    def __call__(self, names: Sequence[str]) -> list[str]:
        files = self.project.paths_in(self.folder, "_test.go")
        everything = [each.qualname for path in files for each in self.project.tests.get(path, ())]
        usual = (x for path in files if not constraint_of(self.project, path) for x in self.project.tests.get(path, ()))
        if names[_FEW_NAMES:] and set(names) >= {each.qualname for each in usual if is_run(self.project, each)}:
            return []
        places = fewest(map(_words, names), AllPlaces(map(_words, everything)), most=_FEW_NAMES)
        if () in places or ("Test",) in places:
            return []
        return ["-run", f"^({'|'.join(''.join(each) + ('.*' if each[-1] else '') for each in places)})$"]


def _words(name: str) -> Place:
    """The last is empty, which sets a whole name apart from the start of longer ones."""
    return (*re.findall(r".[^A-Z_]*", name), "")


def _benchmarks(names: Sequence[str]) -> list[str]:
    return ["-run", "^$", "-bench", _any_of(names), "-benchtime=1x"]


def _subtests(names: Sequence[str]) -> list[str]:
    starters, _, methods = zip(*(each.partition("/") for each in names), strict=True)
    return ["-run", _any_of(starters) + ("" if names[_MOST_NAMES:] else f"/{_any_of(methods)}")]
