"""Reading commits: what each one says, what it changed, and fingerprints of a fix's lines."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from functools import partial

from graph.errors import BadInput
from graph.model.sources import (
    MAX_AUTHOR_CHARS,
    MAX_CHANGES,
    MAX_FINGERPRINTS,
    MAX_MESSAGE_CHARS,
    ChangedLines,
    CommitRecord,
    FileChange,
)
from graph.text.fingerprints import fingerprint, is_import, squeezed
from graph.text.redaction import redact
from ingest.code.languages import is_code, is_source, is_test_path, language_of
from ingest.git.checkout import Checkout
from ingest.git.commits import Commit, parse_commit
from ingest.git.diffs import Change, Differ, TreeDiff
from ingest.git.fixes import is_changelog, is_fix, may_be_fix, may_close_ticket
from ingest.git.objects import SHA, ObjectStore
from ingest.git.spreading import on_all_cores
from ingest.git.symbols import Edit, OutlineFailed, version_reader

COMMITS_PER_WORKER = 100


def read_commits(checkout: Checkout, shas: Sequence[str], *, traced: Container[str] = ()) -> Iterator[CommitRecord]:
    """Yields the records in the order given. Each depends on its commit alone, never on the others in the call.

    Changed symbols are read for fixes, for commits that may close a ticket, and for those in `traced`.
    """
    return on_all_cores(partial(_records, checkout, traced), shas, least=COMMITS_PER_WORKER)


def _records(checkout: Checkout, traced: Container[str], shas: Sequence[str]) -> Iterator[CommitRecord]:
    with checkout.objects() as objects:
        reader = _HistoryReader(objects)
        yield from (reader.record(sha, is_traced=sha in traced) for sha in shas)


class _HistoryReader:
    def __init__(self, objects: ObjectStore) -> None:
        self._objects = objects
        self._differ = Differ(objects)
        self._version = version_reader(objects)

    def record(self, sha: str, *, is_traced: bool) -> CommitRecord:
        commit = self._commit(sha)
        if commit is None:
            raise BadInput(f"This clone has no commit {sha}. Run `git fetch`, then try again.")
        message = redact(commit.message)[:MAX_MESSAGE_CHARS]  # Cutting first could leave half a secret.
        base = self._base_tree(commit)
        diff = self._differ.files(base, commit.tree) if base else TreeDiff([], partial=self._lacks_parent(commit))
        # A first commit adds code; whatever it says, there was nothing to fix.
        paths = [change.path for change in diff.changes if commit.parents]
        needs_symbols = is_traced or may_close_ticket(message, paths)
        is_read = needs_symbols or may_be_fix(message, paths)
        edits, complete = self._edits(base, commit.tree, diff.changes) if base and is_read else ({}, True)
        fix = is_fix(message, paths, edits)
        traced = {path: edit for path, edit in edits.items() if (fix or needs_symbols) and is_code(path)}
        return CommitRecord(
            sha=sha,
            parents=list(commit.parents),
            time=commit.time,
            author=redact(commit.author)[:MAX_AUTHOR_CHARS],
            message=message,
            is_fix=fix,
            is_traced=is_traced,
            changes=[_file_change(change, traced.get(change.path)) for change in _within_limit(diff.changes)],
            changes_cut=max(len(diff.changes) - MAX_CHANGES, 0),
            partial=diff.partial or not complete,
        )

    def _commit(self, sha: str) -> Commit | None:
        data = self._objects.read(sha) if SHA.fullmatch(sha) else None
        return parse_commit(data) if data and data.startswith(b"tree ") else None

    def _base_tree(self, commit: Commit) -> str | None:
        """What to compare the commit with. None for a merge, whose changes belong to the commits that it brings in."""
        if not commit.parents:
            return self._differ.empty_tree
        parent = self._commit(commit.parents[0]) if len(commit.parents) == 1 else None
        return parent.tree if parent else None

    def _lacks_parent(self, commit: Commit) -> bool:
        return not all(map(self._objects.info, commit.parents))

    def _edits(self, base: str, tree: str, changes: list[Change]) -> tuple[dict[str, Edit], bool]:
        """The changed code and changelogs, by path, and whether the clone had every blob that this needs."""
        wanted = [c for c in changes if is_code(c.path) or is_changelog(c.path)]
        wanted = [c for c in wanted if c.new_blob and c.new_blob != c.old_blob]
        known = [c for c in wanted if all(self._objects.info(blob) for blob in (c.old_blob, c.new_blob) if blob)]
        hunks = self._differ.hunks(base, tree) if known else {}
        edits = {}
        for change in known:
            old, new = (self._version(blob, change.path) for blob in (change.old_blob, change.new_blob))
            # A file that indexing would skip has no edit, though the change to it is still recorded.
            if new and (old or not change.old_blob):
                edits[change.path] = Edit(old, new, (hunks or {}).get((change.old_blob or "", change.new_blob or "")))
        return edits, hunks is not None and known == wanted


def _file_change(change: Change, edit: Edit | None) -> FileChange:
    found = FileChange(path=change.path, renamed_from=change.renamed_from)
    if edit is None:
        return found
    with suppress(OutlineFailed):
        found.symbols = list(edit.symbols)
        if is_test_path(change.path):
            found.added_tests, found.edited_tests = edit.tests()
        else:
            found.lines = _changed_lines(edit)
            if language_of(change.path) == "rust":
                _separate_rust_tests(found, edit)
    return found


def _changed_lines(edit: Edit) -> list[ChangedLines]:
    """Fingerprints of the added and removed lines, by symbol. Lines that only moved within a symbol are left out."""
    lines = list(_lines(edit))
    # Imports come and go with the code that uses them, so they tell only where the fix is nothing else.
    significant = [line for line in lines if not is_import(line[1])] or lines
    balance: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for symbol, code, sign in significant:
        balance[symbol][fingerprint(code)] += sign
    return [
        ChangedLines(
            symbol=symbol,
            added=list((+counts).elements())[:MAX_FINGERPRINTS],
            removed=list((-counts).elements())[:MAX_FINGERPRINTS],
        )
        for symbol, counts in sorted(balance.items())
        if any(counts.values())
    ]


def _lines(edit: Edit) -> Iterator[tuple[str, str, int]]:
    """Each line's symbol, its code, and 1 if it was added or -1 if removed."""
    after = edit.new.redacted_code([line for hunk in edit.hunks for line in hunk.added])
    before = edit.old.redacted_code([line for hunk in edit.hunks for line in hunk.removed]) if edit.old else {}
    for hunk in edit.hunks:
        added = [(edit.added.owner(line), code) for line in hunk.added if squeezed(code := after[line])]
        yield from ((symbol, code, 1) for symbol, code in added)
        owners = {symbol for symbol, _ in added}
        for line in hunk.removed:
            if squeezed(code := before[line]):
                # The old version is parsed only where the new lines leave a doubt.
                yield added[0][0] if len(owners) == 1 else edit.removed.owner(line, among=edit.surviving), code, -1


def _separate_rust_tests(change: FileChange, edit: Edit) -> None:
    """Rust's unit tests lie beside the code. Neither they nor the rest of their module are what a fix repaired."""
    symbols, lines = edit.new.outline, edit.new.lines
    holders = {case.rsplit(".", up)[0] for case in symbols.tests for up in range(1, case.count(".") + 1)}
    starts = {name: symbols[name][0][0] for name in holders if name in symbols}
    modules = [name for name, line in starts.items() if "cfg(test)" in "".join(lines[max(line - 2, 0) : line + 1])]
    inside = tuple(f"{name}." for name in (*modules, *symbols.tests))
    change.added_tests, change.edited_tests = edit.tests()
    cases = [*change.added_tests, *change.edited_tests]
    change.symbols = [name for name in change.symbols if not f"{name}.".startswith(inside)] + cases
    change.lines = [each for each in change.lines if not f"{each.symbol}.".startswith(inside)]


def _within_limit(changes: list[Change]) -> list[Change]:
    kept = sorted(changes, key=lambda change: not is_source(change.path))[:MAX_CHANGES]
    return sorted(kept, key=lambda change: change.path)
