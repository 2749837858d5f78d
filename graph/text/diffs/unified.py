"""Reads unified diffs: those of git and `diff -u`, and series of them with messages in between.

`unidiff` is not used because it silently drops changed lines past a hunk's count, which would then go unchecked.
"""

import re
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile
from typing import NamedTuple

from graph.errors import BadInput, TooLarge
from graph.text.diffs.quoting import unquoted
from graph.text.diffs.text import plain_lines

_QUOTED = r'"(?>[^"\\]|\\.)*+"'
_QUOTED_PAIR = re.compile(rf'({_QUOTED}) (.+)|([^"]+) ({_QUOTED})')
# What follows a name after a tab, also where an editor has made spaces of that.
_STAMP = re.compile(r"\t.*|(?<! ) ++(?:\d{4}-\d\d-\d\d \d\d:\d\d.*|\((?:revision \d+|working copy|nonexistent)\))$")
_ABSENT = re.compile(r"\s(?:1970-01-01 \d\d:[03]0:00|1969-12-31 \d\d:[03]0:00)(?:\.0+)? |\(nonexistent\)$")
_MOST_PARTS = 50

MAX_DIFF_FILES = 10_000
_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_GIT_HEADER = re.compile(
    r"(rename from|rename to|copy from|copy to|new file mode|deleted file mode|old mode|new mode|index"
    r"|(?:dis)?similarity index) (.*)"
)
_MAIL = re.compile(r"From [0-9a-f]{40,64} Mon Sep 17 00:00:00 2001")
_BINARY = re.compile(r"(?:Binary files|Files) (?>(.+?) and )(.+) differ")
_USUAL_CONTEXT = 3


def named(label: str) -> str | None:
    """The path after `---` or `+++`. None for a file that this side lacks."""
    name = _STAMP.sub("", label, count=1).rstrip()
    return None if name in ("/dev/null", "NUL", "nul") else unquoted(name)


def _is_dated_absent(label: str) -> bool:
    """`diff -N` gives a missing file the time zero. So do some archives, so the hunk has to agree."""
    return _ABSENT.search(label) is not None


def _git_path(names: str) -> str | None:
    """From the rest of a `diff --git` line, whose two names are the same apart from their prefixes."""
    if quoted := _QUOTED_PAIR.fullmatch(names):
        first, second = (unquoted(each) for each in quoted.groups() if each)
        return _shared_tail(first, second) or None
    # A name may hold spaces, so the space between the two is the one at which they agree.
    spaces = (space.start() for space in islice(re.finditer(" ", names), _MOST_PARTS))
    return max((_shared_tail(names[:at], names[at + 1 :]) for at in spaces), key=len, default="") or None


def _plain_paths(old: str | None, new: str | None) -> list[str]:
    """What another tool's two names may stand for in a repository, likeliest first."""
    names = [_tidy(each) for each in (new, old) if each]
    tail = _shared_tail(*names) if len(set(names)) == 2 else ""
    likeliest = [tail] if tail else [re.sub("^[ab]/", "", each) for each in names]
    tails = (name.split("/", depth)[-1] for name in names for depth in range(min(name.count("/") + 1, _MOST_PARTS)))
    return list(dict.fromkeys([*likeliest, *tails]))


def _shared_tail(first: str, second: str) -> str:
    pairs = zip(reversed(first.split("/")), reversed(second.split("/")), strict=False)
    return "/".join(reversed([ours for ours, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]))


def _tidy(name: str) -> str:
    return name.replace("\\", "/").removeprefix("./")


class Hunk(NamedTuple):
    old_start: int  # how many lines come before it
    new_start: int
    lines: list[tuple[str, str]]  # each one's sign, and its text

    def inverted(self) -> "Hunk":
        signs = {"+": "-", "-": "+", " ": " "}
        return Hunk(self.new_start, self.old_start, [(signs[sign], text) for sign, text in self.lines])


@dataclass
class FileDiff:
    old: str | None  # None for a new file
    new: str | None  # None for a deleted one
    other_paths: list[str] = field(default_factory=list)  # what else its names may stand for
    hunks: list[Hunk] = field(default_factory=list)
    is_binary: bool = False
    is_copy: bool = False
    mode: str = ""
    old_blob: str = ""  # as far as git printed the hash
    new_blob: str = ""

    def inverted(self) -> "FileDiff":
        hunks = [each.inverted() for each in self.hunks]
        return replace(self, old=self.new, new=self.old, hunks=hunks, old_blob=self.new_blob, new_blob=self.old_blob)


class Diff(NamedTuple):
    files: list[FileDiff]
    unlisted: list[str]  # files that `diff -r` found on one side only, and did not print


def read_diff(text: str) -> Diff:
    return _Reader(plain_lines(text)).read()


class _Reader:
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._at = 0

    def read(self) -> Diff:
        diff = Diff([], [])
        while self._at < len(self._lines):
            line = self._line()
            if line.startswith("diff --git "):
                diff.files.append(self._git_file())
            elif line.startswith(("diff --cc ", "diff --combined ")):
                raise self._error("this is a merge's combined diff; use `git diff MERGE^ MERGE`")
            elif self._is_at_names():
                diff.files.append(self._with_hunks(None))
            elif _HUNK.match(line):
                raise self._error("this hunk has no `---` and `+++` lines before it, or the one before is miscounted")
            elif _MAIL.match(line):
                self._skip_message()
            else:
                if binary := _BINARY.fullmatch(line):
                    diff.files.append(replace(_plain_file(named(binary[1]), named(binary[2])), is_binary=True))
                diff.unlisted.extend(re.findall("^Only in (.+)", line))
                self._at += 1
            if len(diff.files) > MAX_DIFF_FILES:
                raise TooLarge(f"a diff may have {MAX_DIFF_FILES:,} files; leave generated ones out of it")
        if not (diff.files or diff.unlisted) and any(map(str.strip, self._lines)):
            raise BadInput("this is no unified diff: it names no file. Make one with `git diff` or `diff -u`")
        return diff

    def _git_file(self) -> FileDiff:
        path, start = _git_path(self._line().removeprefix("diff --git ").rstrip()), self._at
        self._at += 1
        said: dict[str, str] = {}
        while header := _GIT_HEADER.fullmatch(self._line().rstrip()):
            said[header[1]] = unquoted(header[2])
            self._at += 1
        old, new = (said.get(f"rename {end}") or said.get(f"copy {end}") or path for end in ("from", "to"))
        file = FileDiff(None if "new file mode" in said else old, None if "deleted file mode" in said else new)
        if self._is_at_names():
            file = self._with_hunks(file if old and new else None)
        elif not (old and new):
            self._at = start
            raise self._error("its two names are not those of one file")
        elif self._line().startswith(("Binary files ", "GIT binary patch")):
            file.is_binary = True
            self._at += 1
        elif not said.keys() - {"index"}:
            raise self._error("the file's hunks are missing; the diff is cut off")
        file.is_copy, file.mode = "copy to" in said, said.get("new mode", "")
        file.old_blob, _, file.new_blob = said.get("index", "").partition(" ")[0].partition("..")
        return file

    def _is_at_names(self) -> bool:
        return self._line().startswith("--- ") and self._line(1).startswith("+++ ")

    def _with_hunks(self, file: FileDiff | None) -> FileDiff:
        labels = [self._line(0)[4:], self._line(1)[4:]]
        old, new = map(named, labels)
        if not (old or new):
            raise self._error("neither side names a file")
        self._at += 2
        hunks = [self._hunk()]
        while self._line().startswith("@@"):
            hunks.append(self._hunk())
        if file is None:
            file, signs = _plain_file(old, new), {sign for hunk in hunks for sign, _ in hunk.lines}
            file.old = None if _is_dated_absent(labels[0]) and signs == {"+"} and not hunks[0].old_start else file.old
            file.new = None if _is_dated_absent(labels[1]) and signs == {"-"} and not hunks[0].new_start else file.new
        return replace(file, old=old and file.old, new=new and file.new, hunks=hunks)

    def _hunk(self) -> Hunk:
        if not (header := _HUNK.match(self._line())):
            raise self._error("a hunk must begin here, with its line numbers, as in `@@ -1,3 +1,4 @@`")
        old_start, old_left, new_start, new_left = (int(each or 1) for each in header.groups())
        # An empty side is numbered by the line before it.
        hunk = Hunk(max(old_start - bool(old_left), 0), max(new_start - bool(new_left), 0), [])
        self._at += 1
        while old_left or new_left or self._line().startswith("\\"):
            if self._at >= len(self._lines) and old_left == new_left <= _USUAL_CONTEXT:
                break  # Blank context at the very end, which trimming the text removes.
            # Editors and mail strip the space of a blank line of context.
            sign, text = self._line()[:1] or " ", self._line()[1:].lstrip("\ufeff")
            old_left, new_left = old_left - (sign in "- "), new_left - (sign in "+ ")
            if sign not in "+- \\" or min(old_left, new_left) < 0 or self._at >= len(self._lines):
                raise self._error(f"the hunk `{header[0]}` is cut off or miscounted, or this is a word diff")
            if sign != "\\" and (self._line() or self._at < len(self._lines) - 1):
                # The index ends a line at a lone carriage return, and git does not.
                hunk.lines.extend((sign, part) for part in text.split("\r"))
            self._at += 1
        self._refuse_surplus(header[0])
        return hunk

    def _refuse_surplus(self, header: str) -> None:
        """Changed lines past a hunk's count would go unchecked."""
        while self._line().startswith(" "):
            self._at += 1
        if self._line()[:1] in ("+", "-") and self._line().rstrip() not in ("--", "---") and not self._is_at_names():
            raise self._error(f"the hunk `{header}` has more lines than it says")

    def _skip_message(self) -> None:
        """It may quote a diff."""
        while self._at < len(self._lines) and self._line() != "---" and not self._line().startswith("diff --git "):
            self._at += 1

    def _line(self, ahead: int = 0) -> str:
        return self._lines[self._at + ahead] if self._at + ahead < len(self._lines) else ""

    def _error(self, problem: str) -> BadInput:
        return BadInput(f"line {min(self._at + 1, len(self._lines)):,} of the diff: {problem}")


def _plain_file(old: str | None, new: str | None) -> FileDiff:
    path, *others = _plain_paths(old, new) or ["/dev/null"]
    return FileDiff(old and path, new and path, others)
