"""Which files a path pattern names.

A pattern is a git pathspec from the repo's root. It names what `git ls-files` lists for it with or without `:(glob)`,
so `*` also crosses folders and `**/` also stands for none. It also names all that lies in a folder which it matches.
The library `pathspec` follows .gitignore instead, where `db/` also means `lib/db/`.
"""

import glob
import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

_WILDCARD = re.compile(r"[*?\[\\]")
# Git's spellings that fnmatch lacks.
_GIT_SYNTAX = re.compile(r"\\(.)|\[\^|\[:(?:digit|lower|upper|alpha|alnum):\]")
_AS_FNMATCH = {"[^": "[!", "[:digit:]": "0-9", "[:lower:]": "a-z", "[:upper:]": "A-Z"}
_AS_FNMATCH |= {"[:alpha:]": "a-zA-Z", "[:alnum:]": "a-zA-Z0-9"}


def matches(pattern: str, path: str) -> bool:
    """Whether the pattern names the file, or a folder that it lies in."""
    return any(fnmatchcase(path, each) or _matches_by_folder(each, path) for each in _globs(pattern))


def matches_any(pattern: str, paths: Iterable[str]) -> bool:
    start = fixed_start(pattern)
    return any(path.startswith(start) and matches(pattern, path) for path in paths)


def may_match_in(pattern: str, folder: str) -> bool:
    """Whether a file in the folder or below it could match. The root is the empty folder."""
    names = folder.split("/") if folder else []
    heads = ((each.partition("*")[0] + "*").split("/") for each in _globs(pattern) if "*" in each)
    return any(all(map(fnmatchcase, names, head)) for head in heads)


def fixed_start(pattern: str) -> str:
    """What every path that matches begins with."""
    return _WILDCARD.split(_normal(pattern), maxsplit=1)[0]


def is_literal(pattern: str) -> bool:
    return not _WILDCARD.search(pattern)


def _normal(pattern: str) -> str:
    """Without `./`, `..` and a leading slash. A trailing slash stays, since only a folder matches that."""
    path = posixpath.normpath(pattern.lstrip("/"))
    return "" if path == "." else path + "/" * pattern.endswith("/")


@lru_cache(maxsize=4096)
def _globs(pattern: str) -> tuple[str, ...]:
    """Brackets are a set of characters and also themselves, as in `app/[id]/*.tsx`."""
    plain = _normal(pattern)
    translated = _GIT_SYNTAX.sub(lambda found: glob.escape(found[1]) if found[1] else _AS_FNMATCH[found[0]], plain)
    spellings = dict.fromkeys([plain, translated, plain.replace("[", "[[]")])
    return (*spellings, *(posixpath.join(each, "**") for each in spellings))


def _matches_by_folder(pattern: str, path: str) -> bool:
    """Name by name, where `**` stands for any number of folders."""
    if "**/" not in pattern:
        return False
    names, (*folders, last) = path.split("/"), pattern.split("/")
    depths = {0}  # how many of the names the pattern so far can account for
    for part in folders:
        if part == "**":
            depths = set(range(min(depths, default=len(names)), len(names)))
        else:
            depths = {at + 1 for at in depths if at < len(names) - 1 and fnmatchcase(names[at], part)}
    return any(fnmatchcase("/".join(names[at:]), last) for at in depths)
