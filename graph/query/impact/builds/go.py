"""`go test`, one package at a time."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from graph.query.impact.builds.project import Invocation, NoCommand, Project, Selection, below
from graph.snapshot.documents import Document

_CONSTRAINT = re.compile(r"^//go:build (.*)", re.MULTILINE)
# The toolchain sets these itself.
_BUILT_IN = re.compile(
    r"go1\.\d+|goexperiment\.\w+|cgo|gc|gccgo|race|[am]san|unix|linux|darwin|windows|\w+bsd|android|ios|js|wasip1|plan9"
    r"|solaris|illumos|aix|dragonfly|386|amd64|arm|arm64|wasm|(?:mips|ppc64|riscv|loong|s390)\w*"
)


def select(project: Project, test: Document) -> Iterator[Selection]:
    if (module := project.nearest(test.path, "go.mod")) is None:
        raise NoCommand("no go.mod lies above it")
    package = below(module, posixpath.dirname(test.path))
    words = ("go", "test", f"./{package}" if package else ".", *_tags(project.text(test.path)))
    suite, _, name = test.qualname.rpartition(".")
    if not suite:
        yield Invocation(module, words, _benchmarks if name.startswith("Benchmark") else _tests), name
    elif starters := _starters(project, test, suite):
        yield from ((Invocation(module, words, _subtests), f"{each}/{name}") for each in starters)
    else:
        yield Invocation(module, words, _everything), ""


def _tags(text: str) -> list[str]:
    constraint = _CONSTRAINT.search(text.partition("\npackage ")[0])
    wanted = re.findall(r"(?<![!\w.])[\w.]+", constraint[1]) if constraint and "!(" not in constraint[1] else []
    tags = [each for each in wanted if not _BUILT_IN.fullmatch(each)]
    return [f"-tags={','.join(tags)}"] if tags else []


def _starters(project: Project, test: Document, suite: str) -> list[str]:
    """testify runs a suite's methods as subtests of the function that hands it to `suite.Run`."""
    texts = map(project.text, project.paths_in(posixpath.dirname(test.path), "_test.go"))
    functions = (each for text in texts for each in text.split("\nfunc ") if each.startswith("Test"))
    bodies = (each.partition("\n}")[0] for each in functions)
    starting = (each for each in bodies if "suite.Run(" in each and re.search(rf"\b{re.escape(suite)}\b", each))
    return [each.partition("(")[0].strip() for each in starting]


def _any_of(names: Sequence[str]) -> str:
    return f"^({'|'.join(map(re.escape, dict.fromkeys(names)))})$"


def _tests(names: Sequence[str]) -> list[str]:
    return ["-run", _any_of(names)]


def _benchmarks(names: Sequence[str]) -> list[str]:
    return ["-run", "^$", "-bench", _any_of(names), "-benchtime=1x"]


def _subtests(names: Sequence[str]) -> list[str]:
    starters, _, methods = zip(*(each.partition("/") for each in names), strict=True)
    return ["-run", f"{_any_of(starters)}/{_any_of(methods)}"]


def _everything(_: Sequence[str]) -> list[str]:
    return []
