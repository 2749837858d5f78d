"""CTest, where the CMake files show that it knows a test by name or runs its GoogleTest program."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from graph.query.impact.runners.project import Invocation, NoCommand, Project, Selection, folders_above
from graph.query.impact.runners.shortening import MOST_NAMES, or_their_classes
from graph.snapshot.documents import Document

_WORDS = ("ctest", "--test-dir", "build", "--output-on-failure", "--no-tests=error")
_BUILD_FIRST = "ctest builds nothing; first run: cmake -B build && cmake --build build"
_COMMENT = re.compile(r"#.*")
_GOOGLE_TEST = re.compile(r"\b(?:TYPED_)?TEST(?:_[FP])?\s*\(\s*(\w+)\s*,\s*(\w+)\s*\)")


def select(project: Project, test: Document) -> Iterator[Selection]:
    folders, cmake = _cmake(project, test)
    text = project.text(test.path)
    macro = project.memo(("macros", test.path), partial(_google_macros, text)).get(test.qualname)
    if macro and re.search(r"\bgtest_(?:discover|add)_tests\s*\(", cmake):
        yield Invocation(folders[-1], _WORDS, _instances), test.qualname
    elif macro and re.search(r"\badd_test\s*\(", cmake):
        invocation = Invocation(folders[-1], _WORDS, _google_filter, "GTEST_FILTER")
        yield invocation, _google_pattern(macro, test.qualname)
    elif re.search(r"\b(?:catch|doctest)_discover_tests\s*\(", cmake) and f'"{test.name}"' in text:
        yield Invocation(folders[-1], _WORDS, _titles), test.name
    else:
        yield suite(project, test), ""
    project.context.notes.append(_BUILD_FIRST)


def suite(project: Project, test: Document) -> Invocation:
    folders, cmake = _cmake(project, test)
    if not re.search(r"\b(?:add_test|\w+_(?:discover|add)_tests)\s*\(", cmake):
        raise NoCommand("its test runner is not known")
    project.context.notes.append(_BUILD_FIRST)
    return Invocation(folders[-1], _WORDS)


def _cmake(project: Project, test: Document) -> tuple[list[str], str]:
    """The folders above a test that have a CMakeLists.txt, and all that those say."""
    folders = [each for each in folders_above(test.path) if project.has(each, "CMakeLists.txt")]
    return folders, _COMMENT.sub("", "\n".join(project.text(each, "CMakeLists.txt") for each in folders)).lower()


def _google_macros(text: str) -> dict[str, str]:
    """By each test's name, the first macro that defines it."""
    return {".".join(each.groups()): each[0] for each in reversed(list(_GOOGLE_TEST.finditer(text)))}


def _google_pattern(macro: str, name: str) -> str:
    if macro.startswith("TYPED_"):
        return f"*{name.replace('.', '/*.')}"
    return f"*{name}/*" if macro.startswith("TEST_P") else name


def _google_filter(patterns: Sequence[str]) -> list[str]:
    return [":".join(patterns)]


def _instances(names: Sequence[str]) -> list[str]:
    """A parameterised test has a prefix and a suffix, and a typed one its type."""
    return ["-R", f"(^|/)({_any_of(or_their_classes(names))})($|[/<{'.' if names[MOST_NAMES:] else ''}])"]


def _titles(names: Sequence[str]) -> list[str]:
    return ["-R", f"^(Scenario: )?({_any_of(names)})$"]


def _any_of(names: Sequence[str]) -> str:
    return "|".join(re.sub(r"[\\^$.|?*+()\[\]]", r"\\\g<0>", each) for each in names)
