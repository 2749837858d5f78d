"""A repo's files as a test runner sees them, and the form in which each runner's module answers."""

import posixpath
import shlex
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from graph.query.context import ReadContext
from graph.query.impact.hierarchy import Hierarchy, class_of, last_name, member_of
from graph.snapshot.documents import Document, Partition
from graph.snapshot.memo import cached_property
from graph.store.blobs import Blob

T = TypeVar("T")


class Invocation(NamedTuple):
    """Tests with equal invocations share a command."""

    folder: str
    words: tuple[str, ...]
    # From the tests' names to the last arguments. By default it runs all tests.
    selecting: Callable[[Sequence[str]], list[str]] = lambda _: []
    variable: str = ""  # if set, the selection is the value of this environment variable


Selection = tuple[Invocation, str]


class Batch(NamedTuple):
    """One command: what it starts, the names by which it selects, and the tests that those stand for."""

    invocation: Invocation
    names: list[str]
    tests: list[Document]


class NoCommand(Exception):
    """No command can be built for a test. The message says why."""


class Project:
    def __init__(self, context: ReadContext, repo: str, changed: Sequence[Document] = ()) -> None:
        """Commands must build the `changed` code, whatever tags or features that takes."""
        self.context = context
        self.changed = changed
        self.corpus = context.code(repo)
        self.hierarchy = Hierarchy(context)
        self._blobs: dict[str, Blob] = {}
        self._made: dict[Hashable, Any] = {}

    def memo(self, name: Hashable, make: Callable[[], T]) -> T:
        """For this read."""
        if name not in self._made:
            self._made[name] = make()
        made: T = self._made[name]
        return made

    @cached_property
    def tests(self) -> dict[str, list[Document]]:
        """The test cases of each file that has some."""

        def find() -> dict[str, list[Document]]:
            files = self.corpus.symbols_by_path.items()
            return {path: own for path, symbols in sorted(files) if (own := [x for x in symbols if x.kind == "test"])}

        return self.of_tests("by path", find)

    def of_tests(self, name: Hashable, make: Callable[[], T], *, settings: tuple[str, ...] = ()) -> T:
        """Caches what follows from the tests' symbols and the files called `settings`, until a change touches one."""

        def cached() -> T:
            files = tuple((x.path, x.blob) for each in settings for x in self.corpus.files_by_name.get(each, ()))
            return self.corpus.postings(Partition.TEST_SYMBOL).derived(name, make, given=files)

        return self.memo(("of tests", name), cached)

    def has(self, folder: str, name: str) -> bool:
        return posixpath.join(folder, name) in self.corpus.files

    def text(self, *parts: str) -> str:
        return self.blob(posixpath.join(*parts)).text

    def blob(self, path: str) -> Blob:
        if path not in self._blobs:
            file = self.corpus.files.get(path)
            self._blobs[path] = self.context.blobs([file])[file.id] if file else Blob("", {})
        return self._blobs[path]

    def code_of(self, symbol: Document) -> str:
        """Without comments."""
        blob = self.blob(symbol.path)
        lines, ranges = blob.code(symbol.path), blob.outline.get(symbol.qualname, ())
        return "\n".join([line for first, last in ranges for line in lines[first - 1 : last]])

    def referrers(self, code: Document, *types: str, is_certain: bool = False) -> list[Document]:
        ends = (end for each in types for end in self.hierarchy.references.ends(code.id, "in", each))
        ids = (source for confidence, source in ends if confidence == "certain" or not is_certain)
        return list(filter(None, map(self.corpus.documents.get, ids)))

    def load(self, paths: Iterable[str]) -> None:
        """Reads many files in one query."""
        files = [self.corpus.files[each] for each in set(paths) - self._blobs.keys()]
        blobs = self.context.blobs(files)
        self._blobs |= {each.path: blobs[each.id] for each in files}

    def nearest(self, path: str, *names: str) -> str | None:
        """The first folder above `path` that holds one of the files."""
        return next((each for each in folders_above(path) if any(self.has(each, name) for name in names)), None)

    def paths_in(self, folder: str, suffix: str) -> list[str]:
        return sorted(each for each in self._by_folder.get(folder, []) if each.endswith(suffix))

    def classes_running(self, test: Document) -> list[Document]:
        """Its own class, unless that is abstract, and those that inherit the test."""
        owner = class_of(self.context, test)
        subclasses = self.hierarchy.subclasses(owner) if owner else []
        family = [*filter(None, [owner]), *(x for x in subclasses if not member_of(self.context, x, last_name(test)))]
        if concrete := [each for each in family if not self.memo(each.id, partial(self._is_abstract, each))]:
            return concrete
        raise NoCommand("no class is known to run its tests")

    def _is_abstract(self, owner: Document) -> bool:
        words = self.text(owner.path).replace("<", " ").replace("{", " ").replace(":", " ").split()
        heads = (words[max(at - 4, 0) : at] for at, word in enumerate(words) if word == last_name(owner))
        return any(head[-1:] == ["interface"] or (head[-1:] == ["class"] and "abstract" in head) for head in heads)

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self.corpus.files:
            paths[posixpath.dirname(path)].append(path)
        return paths


def folders_above(path: str) -> Iterator[str]:
    while path:
        yield (path := posixpath.dirname(path))


def below(folder: str, path: str) -> str:
    """`path` as seen from `folder`, which holds it or is it."""
    return f"{path}/".removeprefix(f"{folder}/" if folder else "").strip("/")


def no_option(path: str) -> str:
    """Programs take a leading `-` for an option, and some a leading `@` for a file of options."""
    return f"./{path}" if path.startswith(("-", "@")) else path


def in_folder(folder: str, command: str) -> str:
    return f"(cd {shlex.quote(no_option(folder))} && {command})" if folder else command
