import subprocess
import sys

import pytest

from ingest.code.languages import is_source, is_test_path, language_of


@pytest.mark.parametrize(
    ("path", "language", "source"),
    [
        ("a/b.PY", "python", True),
        ("文档/a b.mjs", "javascript", True),
        ("a.d.ts", "typescript", True),
        ("a.tsx", "tsx", True),
        ("web/package.json", "package.json", False),
        ("tsconfig.base.json", "tsconfig.json", False),
        ("a.py/README", None, False),
        ("py", None, False),
    ],
)
def test_a_file_name_gives_the_language(path: str, language: str | None, source: bool) -> None:
    assert (language_of(path), is_source(path)) == (language, source)


def test_test_tools_that_a_library_ships_are_product_code() -> None:
    product = ["django/test/client.py", "numpy/testing/a.py", "src/flask/testing.py", "latest_news.py", "contest.js"]
    tests = ["a/tests/b.json", "test/a.py", "testing/a.py", "a/__tests__/b.js", "a/test_b.py", "a/b_test.py"]
    tests += ["conftest.py", "a/b.test.ts", "a/b.spec.js", "shop/tests.py", "web/test/a.js"]
    assert list(filter(is_test_path, product + tests)) == tests


def test_asking_for_a_language_or_resolving_loads_no_grammar() -> None:
    code = "import sys, ingest.code.resolver as r; r.Resolver(); print([m for m in sys.modules if 'tree_sitter' in m])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
