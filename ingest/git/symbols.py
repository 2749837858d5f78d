"""Which symbols a change to a file touched."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import SequenceMatcher
from functools import cached_property, lru_cache

from cachetools import LRUCache

from graph.errors import Unavailable
from graph.text.fingerprints import code_of
from graph.text.redaction import secret_spans
from ingest.code.languages import LANGUAGES, language_of
from ingest.code.parse import Outline, SyntaxTree, outline
from ingest.git.content import is_too_large, unredacted_text, without_secrets
from ingest.git.diffs import Hunk
from ingest.git.objects import ObjectStore
from ingest.text.decoding import Skip

LARGE_FILE_LINES = 300
# Rust's attributes and Kotlin's annotations stand apart from what they describe.
_READ_IN_PART = {name for name, each in LANGUAGES.items() if not each.is_embedded} - {"rust", "kotlin"}
_MOST_NAMES = 40
_SECRET_REACH = 10  # lines
_NOT_ONLY_LETTERS = re.compile(r"\d|\w[!#$%^&*@]+\w")
_LETTER = re.compile(r"\w")
_COMMENT_STARTS = ("#", "//", "/*", "* ", "*/")


class OutlineFailed(Exception):
    """The parser crashed on a version of a file."""


class Symbols:
    """The symbols that enclose some lines of a file. `outline` may have further ones."""

    def __init__(self, outline: Outline, lines: Iterable[int]) -> None:
        self.outline = outline
        numbers = sorted(set(lines))
        self.around: dict[int, set[str]] = {number: set() for number in numbers}
        for name, ranges in outline.items():
            for first, last in ranges:
                for number in numbers[bisect_left(numbers, first) : bisect_right(numbers, last)]:
                    self.around[number].add(name)

    def owner(self, line: int, *, among: Container[str] | None = None) -> str:
        """The innermost symbol at a line, or "" for none. For `self.x = 1`, the method and not the field."""
        names = {name for name in self.around[line] if among is None or name in among}
        return max(sorted(_innermost(names)), key=lambda name: sum(b - a for a, b in self.outline[name]), default="")


class FileVersion:
    """One version of a file. Of a large file, only the definitions that are asked about are read.

    `lines` and `code` still hold the file's secrets. Names of symbols and `redacted_code` do not.
    """

    def __init__(self, text: str, path: str, trees: "_Trees", *, has_git_line_numbers: bool) -> None:
        self.lines = text.split("\n")
        # Git counts lines by \n bytes, which is wrong for UTF-16 and for lines that end in \r.
        self.has_git_line_numbers = has_git_line_numbers
        self._text, self._path, self._language, self._trees = text, path, language_of(path), trees
        self._owners: dict[int, str] = {}
        self._is_large = len(self.lines) >= LARGE_FILE_LINES and self._language in _READ_IN_PART

    @cached_property
    def outline(self) -> Outline:
        with _parsing():
            return outline(self._redacted, self._language) if self._language else Outline()

    @cached_property
    def code(self) -> list[str]:
        """Each line without its comments."""
        return code_of(self.lines, self._path)

    def redacted_code(self, lines: Collection[int]) -> dict[int, str]:
        """The code of these lines without secrets. The whole file is redacted only if they may hold one.

        A secret that has only letters is recognised by a name close before it. Any other may depend on distant lines.
        """
        if not lines:
            return {}
        near = sorted({each for line in lines for each in range(max(line - _SECRET_REACH, 0), line + _SECRET_REACH)})
        is_plain = not (
            any(_NOT_ONLY_LETTERS.search(self.code[line - 1]) for line in lines)
            or secret_spans("\n".join(self.lines[each] for each in near if each < len(self.lines)))
        )
        code = (
            self.code if is_plain or self._redacted == self._text else code_of(self._redacted.split("\n"), self._path)
        )
        return {line: code[line - 1] for line in lines}

    def has_symbols(self) -> bool:
        first = range(1, len(self.lines) // 4)
        with _parsing():
            return bool((self._reads_in_part(first) and self._tree.outline_on(first[:200])) or self.outline)

    def symbols_at(self, lines: Collection[int]) -> Symbols:
        if not lines:
            return Symbols(Outline(), ())
        if not self._reads_in_part(lines):
            return Symbols(self.outline, lines)
        with _parsing():
            seen_on = {*lines, *self._tree.heads_of(lines)}
            near = Symbols(self._tree.outline_on(seen_on), lines)
        return Symbols(self.named(set().union(*near.around.values()), seen_on), lines)

    def named(self, names: Collection[str], seen_on: Collection[int] = ()) -> Outline:
        """At least those of `names` that the file has, each with all its ranges.

        Other definitions of a name may add ranges, or come first, so each line that has the name is read.
        """
        if not names:
            return Outline()
        words = {name.rpartition(".")[2] for name in names}
        # The name of a test case is its title, which the file may spell otherwise.
        is_findable = (word.isidentifier() or (word.strip() and word in self._parsed) for word in words)
        if not (self._is_large and len(words) <= _MOST_NAMES and all(is_findable)):
            return self.outline
        lines = {*seen_on, *(line for word in words for line in self._lines_with(word))}
        if not self._reads_in_part(lines):
            return self.outline
        with _parsing():
            found = self._tree.outline_on(lines)
        result = Outline((name, ranges) for name, ranges in found.items() if name in names)
        result.tests = found.tests.intersection(names)
        return result

    def code_in(self, symbol: str) -> list[str]:
        """The code of a symbol, or for "" of the file."""
        ranges = self.named([symbol]).get(symbol, ()) if symbol else [(1, len(self.lines))]
        return [line for first, last in ranges for line in self.code[first - 1 : last]]

    def owner(self, line: int) -> str:
        if line not in self._owners:
            self._owners[line] = self.symbols_at([line]).owner(line)
        return self._owners[line]

    def significant_lines(self, numbers: range) -> list[int]:
        """Leaves out blank lines, and comments if there is code. Around a new method, they would mark its class."""
        written = {number: text for number in numbers if (text := self.lines[number - 1].strip())}
        code = [number for number, text in written.items() if not f"{text} ".startswith(_COMMENT_STARTS)]
        return code or list(written)

    def _reads_in_part(self, lines: Collection[int]) -> bool:
        """False where the whole outline is needed, or costs no more."""
        with _parsing():
            return self._is_large and len(lines) <= len(self.lines) // 4 and not self._tree.needs_repair(lines)

    def _lines_with(self, word: str) -> Iterator[int]:
        line, text, position = 1, self._parsed, 0
        while (found := text.find(word, position)) >= 0:
            line, position = line + text.count("\n", position, found), found + len(word)
            is_part = _LETTER.match(text, position) or (found and _LETTER.match(text, found - 1))
            if not (is_part and word.isidentifier()):
                yield line

    @cached_property
    def _redacted(self) -> str:
        return without_secrets(self._text, self._language)

    @property
    def _parsed(self) -> str:
        """The text to parse. It is redacted only where symbols can take their names from strings, as test titles do."""
        return (
            self._redacted
            if LANGUAGES[self._language or ""].family in ("javascript", "c", "ruby", "php")
            else self._text
        )

    @cached_property
    def _tree(self) -> SyntaxTree:
        assert self._language
        tree = self._trees[self._path] = SyntaxTree(self._parsed, self._language, like=self._trees.get(self._path))
        return tree


_Trees = LRUCache[str, SyntaxTree]  # the version of each path that was parsed last


def version_reader(objects: ObjectStore) -> Callable[[str | None, str], FileVersion | None]:
    """Reads a blob as the file at a path. None for one that the clone lacks, or that indexing would skip."""
    trees = _Trees(maxsize=64)

    # One fix's old version of a file is often the next one's new version.
    @lru_cache(maxsize=64)
    def read(blob: str | None, path: str) -> FileVersion | None:
        info = objects.info(blob) if blob else None
        data = objects.read(info.sha) if info and not is_too_large(info.size) else None
        if data is None or isinstance(text := unredacted_text(data, language_of(path)), Skip):
            return None
        return FileVersion(
            text, path, trees, has_git_line_numbers=b"\0" not in data and data.count(b"\n") == text.count("\n")
        )

    return read


class Edit:
    """Two versions of a file, and the symbols around the lines in which they differ."""

    def __init__(self, old: FileVersion | None, new: FileVersion, hunks: Sequence[Hunk] | None) -> None:
        """`hunks` are git's, if it gave any."""
        self.old, self.new = old, new
        if old is None:
            hunks = [Hunk(range(0), range(1, len(new.lines) + 1))]
        elif hunks is None or not (old.has_git_line_numbers and new.has_git_line_numbers):
            hunks = _compare(old, new)
        self.hunks = hunks

    @cached_property
    def added(self) -> Symbols:
        return self.new.symbols_at([line for hunk in self.hunks for line in hunk.added])

    @cached_property
    def removed(self) -> Symbols:
        assert self.old
        return self.old.symbols_at([line for hunk in self.hunks for line in hunk.removed])

    @cached_property
    def surviving(self) -> Outline:
        """Of the symbols around removed lines, at least those that the new version still has."""
        return self.new.named(set().union(*self.removed.around.values()))

    @cached_property
    def symbols(self) -> Outline:
        """The innermost symbols of the new version that changed, in file order, and the test cases around them."""
        changed, tests = Outline(), set[str]()
        for hunk in self.hunks:
            if lines := self.new.significant_lines(hunk.added):
                known, around = self.added.outline, self.added.around
            elif self.old and (lines := self.old.significant_lines(hunk.removed)):
                # Only the old version can tell the last line of one function from the gap before the next.
                known, around = self.surviving, self.removed.around
            for names in {frozenset(around[line]) for line in lines}:
                changed.update((name, known[name]) for name in _innermost(known.keys() & names))
                tests |= known.tests & _with_parents(names)
        result = Outline(sorted(changed.items(), key=lambda each: (min(each[1]), each[0])))
        result.tests = frozenset(tests & _with_parents(result))
        return result

    def tests(self) -> tuple[list[str], list[str]]:
        """The test cases around the changed symbols: those that were added, and those that were only edited."""

        def is_added(case: str) -> bool:
            # Git may take a new test's first or last line for that of its neighbour.
            first, last = (self.added.outline.get(case) or self.surviving[case])[-1]
            lines = self.new.significant_lines(range(first, last + 1))
            kept = [line for line in lines if line not in self.added.around]
            return not kept or (len(kept) == 1 and len(lines) > 2)

        cases = sorted(self.symbols.tests)
        return [case for case in cases if is_added(case)], [case for case in cases if not is_added(case)]


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        yield
    except Unavailable:
        raise
    except Exception as error:
        raise OutlineFailed from error


def _with_parents(names: Iterable[str]) -> set[str]:
    return {name.rsplit(".", up)[0] for name in names for up in range(name.count(".") + 1)}


def _innermost(names: set[str]) -> set[str]:
    """By name and not by size: the field that `self.x = 1` defines lies in a method, and both count."""
    return {name for name in names if not any(other.startswith(f"{name}.") for other in names)}


def _compare(old: FileVersion, new: FileVersion) -> list[Hunk]:
    steps = SequenceMatcher(None, old.lines, new.lines).get_opcodes()
    return [Hunk(range(a + 1, b + 1), range(c + 1, d + 1)) for step, a, b, c, d in steps if step != "equal"]
