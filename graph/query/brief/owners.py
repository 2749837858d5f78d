"""What a repo declares about people: its CODEOWNERS and its .mailmap."""

import re
from collections import Counter
from collections.abc import Sequence

from pathspec import PathSpec

from graph.model.brief import CodeOwners
from graph.query.brief.tree import Tree

# In the order in which GitHub looks for them, and then GitLab's own.
_CODEOWNERS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_SECTION = re.compile(r"\^?\[[^\]]+\](?:\[\d+\])?(?=\s|$)")
_RENAMING = re.compile(r"(?m)^([^#<\n]+)<[^>\n]*>([^#<\n]+)<")
# Each is matched against every rule, so a large folder is judged by an even sample of its files.
_MOST_PATHS = 300


def proper_names(tree: Tree) -> dict[str, str]:
    """By a commit's name in lower case. Addresses are not stored, so only lines that give both names can apply."""
    pairs = _RENAMING.findall(tree.text(".mailmap"))
    return {used.strip().casefold(): proper.strip() for proper, used in pairs if used.strip() and proper.strip()}


def code_owners(tree: Tree, paths: Sequence[str]) -> list[CodeOwners]:
    """The rules that decide who owns these files, those that decide most first.

    The last rule that matches a file wins. GitLab decides each section by itself.
    """
    if not (source := tree.folder("").first(*_CODEOWNERS)):
        return []
    sample = paths[:: len(paths) // _MOST_PATHS + 1]
    deciding: dict[tuple[str, str], tuple[str, tuple[str, ...]]] = {}
    section, defaults = "", tuple[str, ...]()
    for line in (re.sub(r"(?:^|\s)#.*", "", each).strip() for each in tree.text(source).split("\n")):
        if heading := _SECTION.match(line):
            section, defaults = heading[0].lstrip("^").lower(), tuple(line[heading.end() :].split())
        elif line:
            pattern, *owners = re.split(r"(?<!\\)\s+", line)
            deciding |= {(section, each): (pattern, tuple(owners) or defaults) for each in _matching(pattern, sample)}
    rules = Counter(deciding.values()).most_common()
    return [CodeOwners(owners=list(owners), pattern=pattern, source=source) for (pattern, owners), _ in rules if owners]


def _matching(pattern: str, paths: Sequence[str]) -> list[str]:
    """As in .gitignore, but `docs/*` does not reach into the folders of `docs`."""
    try:
        found = list(map(str, PathSpec.from_lines("gitignore", [pattern], backend="re2").match_files(paths)))
    except ValueError:  # GitHub skips such a line too.
        return []
    if pattern.endswith("/*") and "**" not in pattern:
        return [each for each in found if each.count("/") == pattern.lstrip("/").count("/")]
    return found
