"""Which of a repo's files are its own documents."""

import posixpath
import re
from collections.abc import Collection
from functools import lru_cache

from graph.text.path_kinds import is_foreign
from ingest.code.languages import is_test_path

ENDINGS = (".md", ".markdown", ".mdx", ".rst")
_LEFT_OUT = re.compile(
    r"""
    # Legal texts and forms.
      (^|/)(licen[cs]es?|copying|notices?|patents|authors|contributors|code[-_]of[-_]conduct)([-_.]\w+)?\.\w+$
    | (^|/)(licen[cs]es|(issue|pull_request|merge_request)_templates?|_?templates|_themes?|_static|_build)(/|\.md$)
    # What held in an earlier release would pass for what holds now.
    | (^|/)(change[-_]?logs?|release[-_]?notes?|what_?s[-_]?new)([-_.][\w.-]+)?\.\w+$
    | (^|/)(changes|releases|(?-i:HISTORY|NEWS)|更新日志)\.\w+$ | ^(history|news)\.\w+$
    | (^|/)(\.?change(logs?|sets?|s)(\.d)?|news(fragments)?|releases|release[-_]?notes|\w*what_?s[-_]?new
           |\w*api_changes|announce|versioned_docs)/
    # Instructions for agents have a reader of their own.
    | (^|/)(?-i:SKILL|AGENTS|CLAUDE)(\.\w+)?\.md$
    """,
    re.VERBOSE | re.IGNORECASE,
)
_PLAIN_TEXT = re.compile(r"(?i)(^|/)(requirements|constraints|spelling|robots|cmakelists)[^/]*$")


def is_markup(path: str) -> bool:
    """Whether the file's ending allows it to be a document."""
    return path.lower().endswith((*ENDINGS, ".txt"))


def documents_among(paths: Collection[str]) -> set[str]:
    """A `.txt` file counts only below a Sphinx `conf.py` that has an `index.txt` beside it."""
    roots = tuple(
        path.removesuffix("conf.py")
        for path in paths
        if path.endswith("conf.py") and path.removesuffix("conf.py") + "index.txt" in paths
    )
    return {path for path in paths if _is_own(path) and (not path.endswith(".txt") or path.startswith(roots))}


def stem_of(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


@lru_cache(maxsize=65536)
def _is_own(path: str) -> bool:
    if not is_markup(path) or is_foreign(path) or _LEFT_OUT.search(path):
        return False
    if path.lower().endswith(".txt"):
        return path.endswith(".txt") and not _PLAIN_TEXT.search(path) and not is_test_path(path)
    return not is_test_path(path) or path.startswith("spec/") or (path.count("/") == 1 and stem_of(path) == "README")
