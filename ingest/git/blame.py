"""Where a fix's bug came from: the commits that wrote the lines which the fix had to change."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from typing import NamedTuple

from graph.model.sources import MAX_CAUSES, Blame, Cause
from graph.text.diffs.quoting import unquoted
from graph.text.fingerprints import is_import, squeezed, without_layout
from ingest.code.languages import is_code, is_test_path
from ingest.git.checkout import Checkout
from ingest.git.commits import parse_commit
from ingest.git.diffs import Change, Differ, FileHistory, Hunk
from ingest.git.objects import ObjectStore
from ingest.git.paths import path_text
from ingest.git.process import GitFailed
from ingest.git.spreading import on_all_cores
from ingest.git.symbols import Edit, FileVersion, OutlineFailed, Symbols, version_reader

LARGE_FILE_BYTES = 50_000
FIXES_PER_WORKER = 20
_MOST_LINES = 100
_MOST_REFORMATTINGS = 3
_ENTRY = re.compile(
    rb"^([0-9a-f]{40,64}) (\d+) (\d+)(?: \d+)?\n(?:[^\t\n].*\n)*?(?:previous (\S+) (.*)\n)?filename (.*)\n\t", re.M
)


class _Suspect(NamedTuple):
    """A line of the version that the fix changed."""

    path: str
    line: int
    symbol: str
    is_guess: bool


class _Origin(NamedTuple):
    commit: str
    path: str
    line: int
    previous: str | None  # the file before that commit, as git names an object
    is_guess: bool  # git had to look past a reformatting


class _Incomplete(Exception):
    """The clone lacks an object that the blame needs."""


def blame_fixes(checkout: Checkout, shas: Sequence[str]) -> Iterator[Blame]:
    """A result depends on its commit alone, and on how much of that commit's history the clone has."""
    return on_all_cores(partial(_blames, checkout), shas, least=FIXES_PER_WORKER)


def _blames(checkout: Checkout, shas: Sequence[str]) -> Iterator[Blame]:
    with checkout.objects() as objects:
        boundary = checkout.shallow_boundary()
        objects.cut_history_at(boundary)
        yield from map(_Blamer(objects, set(boundary)).blame, shas)


class _Blamer:
    def __init__(self, objects: ObjectStore, boundary: set[str]) -> None:
        self._objects = objects
        self._boundary = boundary
        self._differ = Differ(objects)
        self._version = version_reader(objects)
        self._history = cache(partial(FileHistory, objects))
        self._blob = lru_cache(maxsize=1000)(partial(_blob_named, objects))

    def blame(self, sha: str) -> Blame:
        try:
            parents = parse_commit(self._read(sha)).parents
            if len(parents) != 1:
                return Blame(sha=sha)
            suspects = self._suspects(parents[0], sha)
            traced = [
                each for path in sorted({s.path for s in suspects}) for each in self._trace(parents[0], path, suspects)
            ]
        except _Incomplete:
            return Blame(sha=sha, partial=True)
        # Git charges every older line to the commit at which a shallow clone ends.
        known = [(suspect, origin) for suspect, origin in traced if origin.commit not in self._boundary]
        is_sole = len({origin.commit for _, origin in traced}) == 1
        counts = Counter(self._cause(suspect, origin, is_sole) for suspect, origin in known)
        return Blame(sha=sha, causes=[each for each, _ in counts.most_common(MAX_CAUSES)], partial=known != traced)

    def _suspects(self, parent: str, sha: str) -> list[_Suspect]:
        """The lines that the fix changed. If it only added some, their neighbours."""
        trees = [parse_commit(self._read(each)).tree for each in (parent, sha)]
        diff, hunks = self._differ.files(*trees), self._differ.hunks(*trees)
        if diff.partial or hunks is None:
            raise _Incomplete
        found: list[_Suspect] = []
        for change in diff.changes:
            if change.old_blob and change.new_blob and is_code(change.path) and not is_test_path(change.path):
                with suppress(OutlineFailed):
                    found += self._suspects_in(change, hunks.get((change.old_blob, change.new_blob), []))
        return ([each for each in found if not each.is_guess] or found)[:_MOST_LINES]

    def _suspects_in(self, change: Change, hunks: Sequence[Hunk]) -> Iterator[_Suspect]:
        old, new = (self._version(blob, change.path) for blob in (change.old_blob, change.new_blob))
        if not (old and new and old.has_git_line_numbers and new.has_git_line_numbers):
            return
        path = change.renamed_from or change.path
        before, after = old.code, new.code
        edit = Edit(old, new, hunks)
        for hunk in hunks:
            if path.endswith(".rs") and (_is_test(edit.removed, hunk.removed) or _is_test(edit.added, hunk.added)):
                continue  # Rust keeps tests in product files
            removed = {line: code for line in hunk.removed if (code := squeezed(before[line - 1]))}
            added = {line: code for line in hunk.added if (code := squeezed(after[line - 1]))}
            if "".join(removed.values()) == "".join(added.values()):
                continue
            changed = [line for line, code in removed.items() if code not in added.values()]
            yield from (_Suspect(path, line, edit.removed.owner(line), is_import(before[line - 1])) for line in changed)
            fresh = [line for line, code in added.items() if code not in removed.values()]
            if fresh and not changed and (line := _neighbour(old, hunk, edit.added.owner(fresh[0]))):
                yield _Suspect(path, line, old.owner(line), True)

    def _trace(self, parent: str, path: str, suspects: Sequence[_Suspect]) -> Iterator[tuple[_Suspect, _Origin]]:
        pending = {each.line: each for each in suspects if each.path == path}
        ignored: set[str] = set()
        for rounds_left in range(_MOST_REFORMATTINGS, -1, -1):
            origins = self._origins(parent, path, sorted(pending), ignored) if pending else {}
            for line, origin in origins.items():
                if rounds_left and origin.commit not in ignored and self._only_reformatted(origin):
                    continue
                yield pending.pop(line), origin
            ignored |= {origins[line].commit for line in pending if line in origins}

    def _origins(self, start: str, path: str, lines: Sequence[int], ignored: set[str]) -> dict[int, _Origin]:
        """Blames these lines.

        In a large file, git is asked about single commits, or it would redo every diff per fix.
        """
        found: dict[int, _Origin] = {}
        pending = {(start, path): {line: line for line in lines}}  # each line's number in that commit's file
        while pending:
            (commit, path), numbers = pending.popitem()
            stops: defaultdict[str | None, dict[int, int]] = defaultdict(dict)
            touched = self._last_touched(commit, path, numbers.values())
            for line, number in numbers.items():
                stop, number = touched.get(number, (None, number))
                stops[stop][line] = number
            for stop, group in stops.items():
                origins = self._git_blame(f"{stop}^!" if stop else commit, path, sorted({*group.values()}), ignored)
                for line, origin in ((line, origins[each]) for line, each in group.items() if each in origins):
                    if stop in (None, origin.commit):
                        found[line] = origin
                    else:  # It was moved or reformatted there.
                        pending.setdefault((origin.commit, origin.path), {})[line] = origin.line
        return dict(sorted(found.items()))

    def _last_touched(self, commit: str, path: str, lines: Iterable[int]) -> dict[int, tuple[str, int]]:
        """Empty for a small file, and where the clone lacks some of its history. Plain `git blame` is used then."""
        blob = self._blob(f"{commit}:{path}")
        if blob and (info := self._objects.info(blob)) and info.size >= LARGE_FILE_BYTES:
            with suppress(GitFailed):
                return self._history(path).last_touched(commit, lines)
        return {}

    def _git_blame(self, commits: str, path: str, lines: Sequence[int], ignored: set[str]) -> dict[int, _Origin]:
        options = [*(f"-L{line},{line}" for line in lines), *(f"--ignore-rev={each}" for each in sorted(ignored))]
        try:
            listing = self._objects.run("blame", "--line-porcelain", "-w", "-M", "-C", *options, commits, "--", path)
        except GitFailed as failure:
            raise _Incomplete from failure
        return {
            int(now): _Origin(
                sha.decode(),
                unquoted(path_text(file)),
                int(then),
                f"{previous.decode()}:{unquoted(path_text(previous_file))}" if previous else None,
                bool(ignored),
            )
            for sha, then, now, previous, previous_file, file in _ENTRY.findall(listing)
        }

    def _only_reformatted(self, origin: _Origin) -> bool:
        """The commit changed only quotes, comments or line breaks in the symbol that holds the line."""
        after = self._file(f"{origin.commit}:{origin.path}", origin.path)
        before = self._file(origin.previous, origin.path) if origin.previous else None
        if not (before and after and after.has_git_line_numbers):
            return False
        with suppress(OutlineFailed):
            symbol = after.owner(origin.line)
            old, new = (without_layout("".join(each.code_in(symbol))) for each in (before, after))
            return old == new
        return False

    def _cause(self, suspect: _Suspect, origin: _Origin, is_sole: bool) -> Cause:
        then, symbol = self._file(f"{origin.commit}:{origin.path}", origin.path), ""
        with suppress(OutlineFailed):
            symbol = then.owner(origin.line) if then and then.has_git_line_numbers else ""
        return Cause(
            commit=origin.commit,
            path=origin.path,
            symbol=symbol,
            fixed_path=suspect.path,
            fixed_symbol=suspect.symbol,
            confidence="certain" if is_sole and not (suspect.is_guess or origin.is_guess) else "possible",
        )

    def _file(self, name: str, path: str) -> FileVersion | None:
        return self._version(self._blob(name), path)

    def _read(self, sha: str) -> bytes:
        if (data := self._objects.read(sha)) is None:
            raise _Incomplete
        return data


def _blob_named(objects: ObjectStore, name: str) -> str | None:
    try:
        return objects.run("rev-parse", "--verify", "--end-of-options", name).decode().strip()
    except GitFailed:
        return None


def _is_test(symbols: Symbols, lines: range) -> bool:
    return bool(lines) and symbols.owner(lines[0]) in symbols.outline.tests


def _neighbour(old: FileVersion, hunk: Hunk, symbol: str) -> int | None:
    """The line of the same symbol just after an insertion, or else just before it. None if the symbol is new."""
    code, after = old.code, hunk.removed.stop if hunk.removed else hunk.removed.start + 1
    if not symbol and old.has_symbols():
        return None
    for lines in (range(after, len(code) + 1), range(after - 1, 0, -1)):
        line = next((each for each in lines if squeezed(code[each - 1])), None)
        if line and old.owner(line) == symbol:
            return line
    return None
