"""Whether a file is the repo's own product: by its path, its first lines and the repo's `.gitattributes`."""

import re
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from typing import Literal, TypeAlias

Origin: TypeAlias = Literal["own", "generated", "vendored"]
ATTRIBUTES_FILE = ".gitattributes"
HEADER_ENDINGS = (".h", ".hh", ".hpp", ".hxx")
C_ENDINGS = (".c", ".cc", ".cpp", ".cxx", ".inl", ".ipp", *HEADER_ENDINGS)  # with those of C++

_VENDORED = re.compile(
    r"""(^|/)( _?vendor(ed|s)? | node_modules | bower_components | jspm_packages | site-packages | third[-_]?party
             | 3rd[-_]?party | extern | \.?venv | Godeps | Carthage | (?-i:Pods) | \.yarn )/""",
    re.VERBOSE | re.IGNORECASE,
)
_GENERATED = re.compile(
    r"""(^|/)( (__)?generated(__)? | generated-sources | dist | \.next | \.nuxt | \.svelte-kit
             | build/(lib|generated) )/
    | [.-]min\.(js|css)$ | \.(js|css)\.map$ | \.bundle\.js$
    | _pb2\w*\.pyi?$ | \.pb(\.gw)?\.\w+$ | _pb\.(js|ts|d\.ts|rb)$ | \.connect\.go$ | (?-i:\wGrpc)\.(java|cs|kt)$
    | [._]generated\.\w+$ | \.(g|designer)\.(cs|dart|vb)$ | \.gen\.\w+$ | (^|/)zz_generated[^/]*$
    | (^|/)( package-lock\.json | pnpm-lock\.yaml | go\.sum | [^/]+\.lock )$""",
    re.VERBOSE | re.IGNORECASE,
)
_FIXTURES = re.compile(r"(?i)(^|/)(testdata|test[-_]data|(__)?(fixtures?|snapshots)(__)?)/")
_SUPPORTING = re.compile(r"(?i)(^|/)migrations/|\.d\.ts$")
# Only near the root: deeper down these are ordinary names of packages, as in `src/main/java/com/example`.
_BESIDE_PRODUCT = re.compile(
    r"""^(?!src/|lib/|app/)(?:[^/]+/)?_?(?:examples?|samples?|demos?|benchmarks?|benches|sandbox|playground)/
    | ^(?:docs?|scripts?|website|\.[^/]+)/""",
    re.VERBOSE | re.IGNORECASE,
)
_HEADER_CHARS = 2000
# Comments and blank lines, up to the first line of code.
_HEADER = re.compile(r"(?>\s++|<\?php|/\*(?s:.*?)(?:\*/|\Z)|<!--(?s:.*?)(?:-->|\Z)|(?://|#|--).*+)*+")
_GENERATOR_MARK = re.compile(r"@generated\b|<auto-?generated|(?i:generated\b(?s:.{0,200}?)\bdo not (?:edit|modify))")
_RULE = re.compile(r'\s*(?:"([^"]+)"|([^\s#!"]\S*))(\s.*)')
_ATTRIBUTE = re.compile(r"(?<=\s)([-!]?)linguist-(generated|vendored)(?:=(\S*))?(?!\S)")


def origin_marks(path: str, text: str) -> list[str]:
    """What `Origins` needs of a file's text: the rules of a `.gitattributes`, or a generator's mark in its header."""
    if path.rpartition("/")[2] == ATTRIBUTES_FILE:
        return [line for line in text.split("\n") if _ATTRIBUTE.search(line)]
    header = _HEADER.match(text[:_HEADER_CHARS])
    return ["generated"] if header and _GENERATOR_MARK.search(header[0]) else []


class Origins:
    """The one rule for generated, built and vendored files. What a repo's attributes say outranks all else."""

    def __init__(self, attributes: Mapping[str, Sequence[str]], marked: Container[str]) -> None:
        """`attributes` has the lines of each `.gitattributes` by its path, and `marked` the files with a mark."""
        from pathspec import GitIgnoreSpec  # slow to import, and the command line needs only the rules for paths

        self._marked = marked
        self._known: dict[str, Origin] = {}
        # The weakest first. None leaves the attribute unspecified.
        self._rules: list[tuple[str, GitIgnoreSpec, dict[str, bool | None]]] = []
        for path in sorted(attributes, key=len):
            for rule in filter(None, map(_RULE.match, attributes[path])):
                found = _ATTRIBUTE.findall(rule[3])
                values = {name: None if sign == "!" else not sign and value != "false" for sign, name, value in found}
                with suppress(ValueError, re.error):  # git too passes over a pattern that it cannot read
                    pattern = GitIgnoreSpec.from_lines([rule[1] or rule[2]], backend="simple")
                    self._rules.append((path.removesuffix(ATTRIBUTES_FILE), pattern, values))

    def of(self, path: str) -> Origin:
        if path not in self._known:
            self._known[path] = self._find(path)
        return self._known[path]

    def _find(self, path: str) -> Origin:
        said: dict[str, bool | None] = {}
        for folder, pattern, values in self._rules:
            if path.startswith(folder) and pattern.match_file(path.removeprefix(folder)):
                said |= values
        if said.get("vendored") or (said.get("vendored") is None and is_vendored(path)):
            return "vendored"
        seems_generated = path in self._marked or is_generated(path)
        return "generated" if said.get("generated") or (said.get("generated") is None and seems_generated) else "own"


def is_vendored(path: str) -> bool:
    """By its path alone. Where there is a snapshot, ask its `origin_of`."""
    return _VENDORED.search(path) is not None


def is_generated(path: str) -> bool:
    """Whether a generator or a build wrote it, by its path alone."""
    return _GENERATED.search(path) is not None


def is_fixture(path: str) -> bool:
    return _FIXTURES.search(path) is not None


def is_foreign(path: str) -> bool:
    """Whether it is vendored code or a test fixture, which says nothing about the repo that holds it."""
    return is_vendored(path) or is_fixture(path)


def is_supporting(path: str) -> bool:
    """Whether it is a fixture, a migration or a file of declarations: the repo's own, but not where its logic lies."""
    return is_fixture(path) or _SUPPORTING.search(path) is not None


def is_beside_product(path: str) -> bool:
    """Whether it belongs to the examples, benchmarks, documentation or tooling."""
    return _BESIDE_PRODUCT.search(path) is not None
