"""The past incidents that a change touches, and the fixes among them that it undoes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graph.ids import commit_id
from graph.phrasing import counted
from graph.retrieve.check.edits import Edit
from graph.retrieve.check.undoing import CodeChange, Part, Undoing, Verdict
from graph.retrieve.documents import Document
from graph.retrieve.history import History
from graph.retrieve.reading import Reading, day_of
from graph.retrieve.tickets import superseded
from graph.wire.check import Place, TouchedIncident, UndoneFix

_EFFECTS = ("restores", "removes", "edits")
_PROSE = re.compile(r"\.(?:mdx?|rst|adoc)$|(?:^|/)(?:CHANGE|HISTORY|NEWS|README)[A-Z]*(?:\.txt)?$")


class Brush(NamedTuple):
    """One way in which a change meets an incident. The lowest rank tells most."""

    rank: int
    reason: str
    place: Place


class Past(NamedTuple):
    undone: list[UndoneFix]
    incidents: list[TouchedIncident]
    messages: dict[str, str]


def past_of(reading: Reading, repo: str, edits: Sequence[Edit]) -> Past:
    history, lapsed = reading.code(repo).history, superseded(reading, repo)
    homes = _homes(history, edits)
    shas = {fix.past.sha for place in homes for fix in history.fixes.get(place, ())}
    commits = {each["sha"]: each for each in reading.versions(commit_id(repo, sha) for sha in shas).values()}
    changes = {id(edit): CodeChange(edit) for edit in edits if commits and not (edit.file and edit.file.is_test)}
    undoing = Undoing(changes.values())
    brushes: defaultdict[str, list[Brush]] = defaultdict(list)
    for sha, commit in commits.items():
        parts = dict(_parts(history, sha, commit.get("lines") or []))
        fixed_at = history.touched(history.incidents[sha])
        for place, part in parts.items():
            edit, symbol = homes.get(place) or homes.get(place.partition("::")[0]) or (None, "")
            # A place whose edge to the incident was retracted says nothing of it.
            if edit and id(edit) in changes and any(_same_file(place, each) for each in fixed_at):
                verdict = undoing.verdict(changes[id(edit)], symbol, part, list(parts.values()))
                brushes[sha] += [_of_lines(verdict, symbol or edit.path)] if verdict else []
    for sha, brush in _by_place(history, edits):
        brushes[sha].append(brush)
    past = Past([], [], {history.incidents[sha].id: each["doc"] for sha, each in commits.items()})
    best = {sha: min(found, key=lambda each: each.rank) for sha, found in brushes.items() if found}
    for sha in sorted(best, key=lambda sha: (sha in lapsed, best[sha].rank, -history.order[sha])):
        incident, rank = _shown(history, history.incidents[sha], best[sha], lapsed.get(sha)), best[sha].rank
        if rank < _EFFECTS.index("edits") and sha not in lapsed:
            past.undone.append(UndoneFix(**dict(incident), confidence="possible" if rank else "certain"))
        else:
            past.incidents.append(incident)
    return past


def _homes(history: History, edits: Sequence[Edit]) -> dict[str, tuple[Edit, str]]:
    """Where the lines of a fix at each id are to be looked for: in which edit, and which symbol of it."""
    homes: dict[str, tuple[Edit, str]] = {}
    by_name: dict[str, tuple[Edit, str]] = {}
    for edit in (each for each in edits if each.file):
        homes[edit.id_of()] = edit, ""
        for name in edit.blob.outline:
            homes[edit.id_of(name)] = edit, name
            if edit.id_of(name) in edit.touched:
                by_name[name.rpartition(".")[2]] = edit, name
    # The history does not know every move. A namesake is only a place to look: the lines themselves must match.
    for place in history.fixes:
        name = place.partition("::")[2].rpartition(".")[2]
        if name in by_name and not name.startswith("__") and not history.is_present(place):
            homes[place] = by_name[name]
    return homes


def _same_file(first: str, second: str) -> bool:
    return first.partition("::")[0] == second.partition("::")[0]


def _parts(history: History, sha: str, lines: Sequence[str]) -> Iterator[tuple[str, Part]]:
    for place, added, removed in zip(lines[::3], lines[1::3], lines[2::3], strict=True):
        yield history.follow(place, sha), Part(Counter(added.split()), Counter(removed.split()))


def _of_lines(verdict: Verdict, name: str) -> Brush:
    lost = f"{counted(verdict.lost, 'line')} that the fix added"
    back = f"brings back {counted(verdict.back, 'line')} that the fix removed"
    reasons = {
        "restores": f"{back}, in place of {lost}" if verdict.lost else back,
        "removes": f"removes {lost}, with nothing like it in its place",
        "edits": f"changes {lost}",
    }
    return Brush(_EFFECTS.index(verdict.effect), f"in {name}, this {reasons[verdict.effect]}", verdict.place)


def _by_place(history: History, edits: Sequence[Edit]) -> Iterator[tuple[str, Brush]]:
    rank = len(_EFFECTS)
    of_tests = (each for each in edits if each.file and each.file.is_test)
    deleted = {each: edit.touched.get(each) for edit in of_tests for each in edit.deleted}
    for sha, incident in history.incidents.items() if deleted else ():
        for touch in filter(None, map(deleted.get, history.tests_of(incident))):
            yield sha, Brush(rank, "this deletes its regression test", touch.place)
    # Every change edits the changelog, whatever was once fixed there.
    for edit in (each for each in edits if not _PROSE.search(each.path)):
        for incident in history.untraced_in(edit.id_of()):
            reason = (
                f"fixed somewhere in {edit.path}; see `git show {incident.past.sha[:12]}` for whether this undoes it"
            )
            yield incident.past.sha, Brush(rank + 2, reason, edit.touched[edit.id_of()].place)
        for place, touch in edit.touched.items():
            if touch.is_direct:
                name, is_file = place.partition("::")[2] or edit.path, place == edit.id_of()
                for incident, origin in history.caused.get(place, ()):
                    reason = f"{'caused' if origin.confidence == 'certain' else 'possibly caused'} in {name}"
                    yield incident.past.sha, Brush(rank + 2 * is_file, reason, touch.place)
                for incident in history.fixes.get(place, ()):
                    yield incident.past.sha, Brush(rank + 1 + 2 * is_file, f"fixed in {name}", touch.place)


def _shown(history: History, incident: Document, brush: Brush, lapse: str | None) -> TouchedIncident:
    return TouchedIncident(
        id=incident.id,
        commit=incident.past.sha,
        date=day_of(incident.past.time),
        title=incident.name,
        reason=brush.reason,
        place=brush.place,
        tests=history.present(history.tests_of(incident)),
        superseded=lapse,
    )
