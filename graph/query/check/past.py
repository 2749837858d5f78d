"""The past incidents that a change touches, and the fixes among them that it undoes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

from graph.model.check import Place, TouchedIncident, UndoneFix
from graph.model.ids import commit_id
from graph.query.changes.edits import Edit
from graph.query.context import ReadContext, day_of
from graph.query.tickets import superseded
from graph.snapshot.documents import Document
from graph.snapshot.history import History
from graph.text.diffs.patching import Row
from graph.text.fingerprints import code_of, fingerprint, squeezed, without_layout
from graph.text.phrasing import counted

Effect = Literal["restores", "removes", "edits"]
# Shorter lines, such as `else:` and `return rv`, come and go with any change.
_TELLING_CHARS = 12
_WORD = re.compile(r"\w+")

_EFFECTS = ("restores", "removes", "edits")
_PROSE = re.compile(r"\.(?:mdx?|rst|adoc)$|(?:^|/)(?:CHANGE|HISTORY|NEWS|README)[A-Z]*(?:\.txt)?$")


class Part(NamedTuple):
    """What a fix did in one symbol."""

    added: Counter[str]
    removed: Counter[str]


class Verdict(NamedTuple):
    effect: Effect
    place: Place
    lost: int  # lines of the fix that the change removes
    back: int  # lines from before the fix that it brings back


class _Line(NamedTuple):
    key: str
    code: str
    row: Row


class CodeChange:
    """An edit's lines of code, without comments and layout."""

    def __init__(self, edit: Edit) -> None:
        self.edit = edit
        self._old = _code([row for row in edit.rows if row.in_old], edit.path)
        new = _code([row for row in edit.rows if row.in_new], edit.path)
        self.removed, self.added = _lines_only_in(self._old, new), _lines_only_in(new, self._old)
        self._before: dict[str, Counter[str]] = {}
        runs = enumerate(groupby(edit.rows, key=lambda row: row.is_changed))
        self._run_of = {row: number for number, (_, rows) in runs for row in rows}

    def before(self, symbol: str) -> Counter[str]:
        """The keys of the lines that a symbol had before the edit. For "", those of the file."""
        if symbol not in self._before:
            own = (code for row, code in self._old.items() if not symbol or symbol in row.owners)
            self._before[symbol] = Counter(map(fingerprint, filter(squeezed, own)))
        return self._before[symbol]

    def within(self, symbol: str) -> tuple[list[_Line], list[_Line]]:
        """The lines removed from a symbol, and those added to it or in their place. For "", those of the file."""
        removed = [each for each in self.removed if not symbol or symbol in each.row.owners]
        runs = {self._run_of[each.row] for each in removed}
        added = [
            each for each in self.added if not symbol or symbol in each.row.owners or self._run_of[each.row] in runs
        ]
        return removed, added


class Undoing:
    """Decides whether a change undoes the lines of a past fix. Rewriting, reformatting or moving them does not."""

    def __init__(self, changes: Iterable[CodeChange]) -> None:
        self._changes = list(changes)

    @cached_property
    def _balance(self) -> Counter[str]:
        """Times added minus times removed, for each line of the whole change. A line that only moves has 0."""
        balance = _keys(line for each in self._changes for line in each.added)
        balance.subtract(_keys(line for each in self._changes for line in each.removed))
        return balance

    def verdict(self, change: CodeChange, symbol: str, part: Part, whole: Sequence[Part]) -> Verdict | None:
        """For the `part` of a fix that lies in `symbol`, or anywhere in the file for "". None if it is left alone."""
        removed, added = change.within(symbol)
        went, came = _keys(removed) - _keys(added), _keys(added) - _keys(removed)
        lost, back = part.added & went, part.removed & came
        if not (lost or back):
            return None
        standing = part.added & change.before(symbol)
        lines = {each.key: each for each in (*removed[::-1], *added[::-1]) if each.key in lost or each.key in back}
        place = change.edit.place_of(min((each.row for each in lines.values()), key=lambda row: row.line))
        is_telling = any(len(squeezed(each.code)) >= _TELLING_CHARS for each in lines.values())
        edited = Verdict("edits", place, lost.total(), back.total()) if lost and is_telling else None
        # What only moves is neither lost nor back, unless the fix itself moved it the other way.
        lost = Counter({k: n for k, n in lost.items() if self._balance[k] < 0 or any(k in p.removed for p in whole)})
        back = Counter({k: n for k, n in back.items() if self._balance[k] > 0 or any(k in p.added for p in whole)})
        is_most = 2 * (lost.total() + back.total()) > went.total() + came.total()
        if not (is_telling or is_most) or (part.added and not standing) or 2 * lost.total() < standing.total():
            return edited
        if _is_rewrapped([each for each in removed if each.key in lost], added):
            return edited
        if back and 2 * back.total() >= part.removed.total() and (lost or is_most):
            return Verdict("restores", place, lost.total(), back.total())
        is_gone = lost == standing and 2 * lost.total() >= part.added.total() > 2 * part.removed.total()
        if is_gone and is_most and not self._is_rewritten([each for each in removed if each.key in lost]):
            return Verdict("removes", place, lost.total(), back.total())
        return edited

    def _is_rewritten(self, lost: Sequence[_Line]) -> bool:
        words = _words(lost)
        return 2 * len(words & self._added_words) >= len(words)

    @cached_property
    def _added_words(self) -> set[str]:
        return _words(line for each in self._changes for line in each.added if self._balance[line.key] > 0)


def _is_rewrapped(lost: Sequence[_Line], added: Sequence[_Line]) -> bool:
    """Whether the lost lines were only wrapped. The first half of one can equal the line from before the fix."""
    parts = [without_layout(each.code) for each in added]
    whole, texts = "".join(parts), [without_layout(each.code) for each in lost]
    return bool(texts) and all(text in whole and not any(text in part for part in parts) for text in texts)


def _code(rows: Sequence[Row], path: str) -> dict[Row, str]:
    return dict(zip(rows, code_of([row.text for row in rows], path), strict=True))


def _lines_only_in(side: Mapping[Row, str], other: Mapping[Row, str]) -> list[_Line]:
    """The lines of code that the other side lacks.

    That includes a line which a new comment mark or docstring now encloses, although the diff does not list it.
    """
    differing = ((row, code) for row, code in side.items() if code != other.get(row))
    return [
        _Line(fingerprint(code), code, row)
        for row, code in differing
        if squeezed(code) not in ("", squeezed(other.get(row, "")))
    ]


def _keys(lines: Iterable[_Line]) -> Counter[str]:
    return Counter(each.key for each in lines)


def _words(lines: Iterable[_Line]) -> set[str]:
    return {word for each in lines for word in _WORD.findall(each.code)}


class Overlap(NamedTuple):
    """One way in which a change overlaps an incident. The lowest rank is the most significant."""

    rank: int
    reason: str
    place: Place


class Past(NamedTuple):
    undone: list[UndoneFix]
    incidents: list[TouchedIncident]
    messages: dict[str, str]


def past_of(context: ReadContext, repo: str, edits: Sequence[Edit]) -> Past:
    history, lapsed = context.code(repo).history, superseded(context, repo)
    where = _where_to_look(history, edits)
    shas = {fix.past.sha for place in where for fix in history.fixes.get(place, ())}
    commits = {each["sha"]: each for each in context.versions(commit_id(repo, sha) for sha in shas).values()}
    changes = {id(edit): CodeChange(edit) for edit in edits if commits and not (edit.file and edit.file.is_test)}
    undoing = Undoing(changes.values())
    overlaps: defaultdict[str, list[Overlap]] = defaultdict(list)
    for sha, commit in commits.items():
        parts = dict(_parts(history, sha, commit.get("lines") or []))
        fixed_at = history.touched(history.incidents[sha])
        for place, part in parts.items():
            edit, symbol = where.get(place) or where.get(place.partition("::")[0]) or (None, "")
            # A place whose edge to the incident was retracted says nothing of it.
            if edit and id(edit) in changes and any(_same_file(place, each) for each in fixed_at):
                verdict = undoing.verdict(changes[id(edit)], symbol, part, list(parts.values()))
                overlaps[sha] += [_of_lines(verdict, symbol or edit.path)] if verdict else []
    for sha, overlap in _by_place(history, edits):
        overlaps[sha].append(overlap)
    past = Past([], [], {history.incidents[sha].id: each["doc"] for sha, each in commits.items()})
    best = {sha: min(found, key=lambda each: each.rank) for sha, found in overlaps.items() if found}
    for sha in sorted(best, key=lambda sha: (sha in lapsed, best[sha].rank, -history.order[sha])):
        incident, rank = _shown(history, history.incidents[sha], best[sha], lapsed.get(sha)), best[sha].rank
        incident.lacking = context.lacks(history.incidents[sha])
        if rank < _EFFECTS.index("edits") and sha not in lapsed and not incident.lacking:
            past.undone.append(UndoneFix(**dict(incident), confidence="possible" if rank else "certain"))
        else:
            past.incidents.append(incident)
    return past


def _where_to_look(history: History, edits: Sequence[Edit]) -> dict[str, tuple[Edit, str]]:
    """Where the lines of a fix at each id are to be looked for: in which edit, and which symbol of it."""
    where: dict[str, tuple[Edit, str]] = {}
    by_name: dict[str, tuple[Edit, str]] = {}
    for edit in (each for each in edits if each.file):
        where[edit.id_of()] = edit, ""
        for name in edit.blob.outline:
            where[edit.id_of(name)] = edit, name
            if edit.id_of(name) in edit.touched:
                by_name[name.rpartition(".")[2]] = edit, name
    # The history does not know every move. A symbol of the same name is tried too; its lines must still match.
    for place in history.fixes:
        name = place.partition("::")[2].rpartition(".")[2]
        if name in by_name and not name.startswith("__") and not history.is_present(place):
            where[place] = by_name[name]
    return where


def _same_file(first: str, second: str) -> bool:
    return first.partition("::")[0] == second.partition("::")[0]


def _parts(history: History, sha: str, lines: Sequence[str]) -> Iterator[tuple[str, Part]]:
    for place, added, removed in zip(lines[::3], lines[1::3], lines[2::3], strict=True):
        yield history.follow(place, sha), Part(Counter(added.split()), Counter(removed.split()))


def _of_lines(verdict: Verdict, name: str) -> Overlap:
    lost = f"{counted(verdict.lost, 'line')} that the fix added"
    back = f"brings back {counted(verdict.back, 'line')} that the fix removed"
    reasons = {
        "restores": f"{back}, in place of {lost}" if verdict.lost else back,
        "removes": f"removes {lost}, with nothing like it in its place",
        "edits": f"changes {lost}",
    }
    return Overlap(_EFFECTS.index(verdict.effect), f"in {name}, this {reasons[verdict.effect]}", verdict.place)


def _by_place(history: History, edits: Sequence[Edit]) -> Iterator[tuple[str, Overlap]]:
    rank = len(_EFFECTS)
    of_tests = (each for each in edits if each.file and each.file.is_test)
    deleted = {each: edit.touched.get(each) for edit in of_tests for each in edit.deleted}
    for sha, incident in history.incidents.items() if deleted else ():
        for touch in filter(None, map(deleted.get, history.tests_of(incident))):
            yield sha, Overlap(rank, "this deletes its regression test", touch.place)
    # Every change edits the changelog, whatever was once fixed there.
    for edit in (each for each in edits if not _PROSE.search(each.path)):
        for incident in history.untraced_in(edit.id_of()):
            reason = (
                f"fixed somewhere in {edit.path}; see `git show {incident.past.sha[:12]}` for whether this undoes it"
            )
            yield incident.past.sha, Overlap(rank + 2, reason, edit.touched[edit.id_of()].place)
        for place, touch in edit.touched.items():
            if touch.is_direct:
                name, is_file = place.partition("::")[2] or edit.path, place == edit.id_of()
                for incident, origin in history.caused.get(place, ()):
                    reason = f"{'caused' if origin.confidence == 'certain' else 'possibly caused'} in {name}"
                    yield incident.past.sha, Overlap(rank + 2 * is_file, reason, touch.place)
                for incident in history.fixes.get(place, ()):
                    yield incident.past.sha, Overlap(rank + 1 + 2 * is_file, f"fixed in {name}", touch.place)


def _shown(history: History, incident: Document, overlap: Overlap, lapse: str | None) -> TouchedIncident:
    return TouchedIncident(
        id=incident.id,
        commit=incident.past.sha,
        date=day_of(incident.past.time),
        title=incident.name,
        reason=overlap.reason,
        place=overlap.place,
        tests=history.present(history.tests_of(incident)),
        superseded=lapse,
    )
