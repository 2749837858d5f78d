"""Which symbols of a file are tests."""

from ingest.code.languages import LANGUAGES, is_test_path, language_of
from ingest.code.model import FileParse


def cases_in(path: str, parse: FileParse) -> frozenset[str]:
    """The file's test cases. Outside test paths, only those with a marker such as `#[test]`."""
    if is_test_path(path):
        return frozenset(parse.tests)
    language = LANGUAGES.get(language_of(path) or "")
    is_marked = language is not None and language.marks_tests
    return frozenset(parse.tests).difference(parse.settings.get("test functions", ())) if is_marked else frozenset()


def is_test_code(path: str, parse: FileParse, qualname: str) -> bool:
    """Whether it lies on a test path, or in a module that is built only for tests."""
    return is_test_path(path) or any(f"{qualname}.".startswith(f"{m}.") for m in parse.settings.get("test modules", ()))
