"""Matches a case of a test report to the indexed tests that it may be."""

import posixpath
from collections import defaultdict

from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.text.terms import words
from ingest.reports.junit import Case


class TestMatcher:
    def __init__(self, corpus: Corpus) -> None:
        self._by_name: defaultdict[str, list[Document]] = defaultdict(list)
        for test in corpus.symbols:
            if test.kind == "test":
                for key in {_key(test.name), _key(test.qualname)}:
                    self._by_name[key].append(test)

    def matches(self, case: Case) -> list[Document]:
        found = {test.id: test for key in _keys(case) for test in self._by_name.get(key, ())}
        return [test for test in found.values() if _lies_at(case, test.path, test.qualname)]


def is_case_of(case: Case, path: str, qualname: str) -> bool:
    """Whether the case is the test with that path and name, which need not be indexed."""
    named = {_key(qualname), _key(qualname.rpartition(".")[2])}
    return not named.isdisjoint(_keys(case)) and _lies_at(case, path, qualname)


def _keys(case: Case) -> list[str]:
    return [_key(each) for each in (case.name, case.name.partition("[")[0], f"{case.classname} {case.name}")]


def _key(name: str) -> str:
    return " ".join(words(name))


def _lies_at(case: Case, path: str, qualname: str) -> bool:
    return _in_file(path, case.file) and _in_class(path, qualname, case)


def _in_file(path: str, file: str) -> bool:
    return not file or _either_ends_with(f"/{path}", f"/{file.removeprefix('./').lstrip('/')}")


def _in_class(path: str, qualname: str, case: Case) -> bool:
    """Python runners put a dotted module and class there; JavaScript ones a path, the suite or the whole title."""
    if not case.classname:
        return True
    if path.endswith(".py"):
        module = posixpath.splitext(path)[0].replace("/", ".")
        place = ".".join(filter(None, [module, qualname.rpartition(".")[0]]))
        return _either_ends_with(f".{place}", f".{case.classname}")
    return _in_file(path, case.classname) or f" {_key(case.classname)} " in f" {_key(qualname)} "


def _either_ends_with(one: str, other: str) -> bool:
    """A runner's root folder may lie above or below the repo's."""
    return one.endswith(other) or other.endswith(one)
