"""A Step's commits: their order, what they touched under today's ids, and what each merge brought in."""

import heapq
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from copy import copy
from itertools import islice, takewhile
from typing import NamedTuple

from more_itertools import flatten

from graph.breadth_first import Frontier, breadth_first
from graph.snapshot.documents import Document
from graph.snapshot.memo import Memo, cached_property

_SHORTEST_HASH = 7
# By how many commits with moves came before, and some ids as they were then.
_Followed = dict[tuple[int, tuple[str, ...]], tuple[str, ...]]


class Origin(NamedTuple):
    """What blame found for some of the lines that a fix changed. A retracted field is empty."""

    commit: str  # the hash of the commit that wrote them
    written_at: str  # the symbol or file that they were written in, by the id that it had then
    fixed_at: str  # where they lay just before the fix
    confidence: str


def origins_of(incident: Document) -> list[Origin]:
    parts = incident.past.causes
    return [Origin(*parts[start : start + 4]) for start in range(0, len(parts), 4)]


class History:
    def __init__(
        self, documents: Mapping[str, Document], commits: list[Document], incidents: list[Document], shared: Memo
    ) -> None:
        """`shared` lasts for all the Steps of a repo."""
        self._documents = documents
        self.commits = list(_oldest_first(commits))
        self.order = {commit.past.sha: place for place, commit in enumerate(self.commits)}
        self.incidents = {each.past.sha: each for each in incidents}
        self._moves: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
        self._origins: defaultdict[str, set[str]] = defaultdict(set)
        moving = {place: tuple(each.past.moves) for place, each in enumerate(self.commits) if each.past.moves}
        for place, moves in moving.items():
            for old, new in zip(moves[::2], moves[1::2], strict=True):
                self._moves[old].append((place, new))
                self._origins[new].add(old)
        self._moved_files = {each.partition("::")[0] for each in self._moves}
        self._later_moves: dict[str, str] = {}  # the old id of each new one
        self._moving = list(moving)
        # Where ids lead depends only on the moves, and on which of the ids that they left are in use again.
        self._known: _Followed = shared("followed ids", dict, given=(tuple(moving.values()), self._in_use_again()))

    def over(self, documents: Mapping[str, Document], moves: Sequence[tuple[str, str]]) -> "History":
        """The same commits for a changed tree, whose moves come after them all."""
        came_or_went, moved = documents.keys() ^ self._documents.keys(), set(flatten(moves))
        came = {each for each in came_or_went if each in documents}
        went = came_or_went - came
        # A tree of an earlier time has ids that were moved away since, however much the code has changed.
        returned = ((self.follow(each), each) for each in sorted(came))
        gone = {now: old for now, old in returned if now in went and moved.isdisjoint((now, old))}
        moves = [*moves, *gone.items()]
        new = copy(self)
        for name in ("fixes", "fixes once", "caused", "caused once"):
            vars(new).pop(name, None)
        new._documents, new._later_moves = documents, {later: old for old, later in moves}
        new._moves, new._origins = copy(self._moves), copy(self._origins)
        for old, later in moves:
            new._moves[old] = [*self._moves.get(old, ()), (len(self.commits), later)]
            new._origins[later] = {*self._origins.get(later, ()), old}
        new._moved_files = self._moved_files | {old.partition("::")[0] for old, _ in moves}
        if not moves and self._moved_files.isdisjoint(each.partition("::")[0] for each in came_or_went):
            new.fixes = self.fixes
        else:
            new._known = {}
        return new

    def follow(self, entity_id: str, sha: str | None = None) -> str:
        """The present id of what had `entity_id` at commit `sha`, or else when that id was last in use."""
        if entity_id not in self._moves and entity_id.partition("::")[0] not in self._moves:
            return entity_id
        after = self.order[sha] if sha else len(self.commits)
        taken = set()
        while True:
            move = self._next_move(entity_id, after)
            if move is None and entity_id not in self._documents:
                # A branch that was merged after a rename still wrote to the old path.
                move = self._last_move(entity_id)
            if move is None or move in taken:
                return entity_id
            taken.add(move)
            after, entity_id = move

    def id_before(self, entity_id: str, shared: Container[str]) -> str:
        """An id as it was before the moves of this history's own commits, which are those not in `shared`."""
        if entity_id not in self._origins and entity_id.partition("::")[0] not in self._origins:
            return entity_id
        own = (each.past.moves for each in reversed(self.commits) if each.past.moves and each.past.sha not in shared)
        for origins in (self._later_moves, *(dict(zip(each[1::2], each[::2], strict=True)) for each in own)):
            file, separator, qualname = entity_id.partition("::")
            entity_id = origins.get(entity_id) or origins.get(file, file) + separator + qualname
        return entity_id

    def touched(self, past: Document) -> list[str]:
        """The present ids of what a commit touched or an incident was fixed at, dead ones too."""
        return self._followed(past.past.touched, past)

    def symbols_of(self, commit: Document) -> list[str]:
        """The present ids of the symbols that a commit changed. They are known if it fixed a bug or closed a ticket."""
        return self._followed(commit.past.symbols, commit)

    def tests_of(self, incident: Document) -> list[str]:
        """The present ids of an incident's regression tests."""
        return self._followed(incident.past.tests, incident)

    def is_untraced(self, incident: Document) -> bool:
        """Whether a ticket alone made it a fix, and `index` kept no more of its commit than the files."""
        return incident.past.by_ticket and not self.commits[self.order[incident.past.sha]].past.symbols

    def untraced_in(self, file_id: str) -> list[Document]:
        return list(filter(self.is_untraced, self.fixes.get(file_id, ())))

    def causes_of(self, incident: Document) -> dict[str, str]:
        """The present id of each place where it was caused, by the id at which its CAUSED_AT edge ends."""
        places: dict[str, str] = {}
        for origin in origins_of(incident):
            if origin.written_at:
                now = self.follow(origin.written_at, origin.commit if origin.commit in self.order else None)
                # Blame follows lines through moves that no two Steps have shown.
                later = now if self.is_present(now) else self.follow(origin.fixed_at, incident.past.sha)
                places.setdefault(origin.written_at, later if self.is_present(later) else now)
        return places

    @cached_property
    def caused(self) -> dict[str, list[tuple[Document, Origin]]]:
        """The incidents that were caused at each present id, newest first."""
        caused = defaultdict(list)
        for sha in sorted(self.incidents, key=self.order.__getitem__, reverse=True):
            incident = self.incidents[sha]
            for then, now in self.causes_of(incident).items():
                origins = (each for each in origins_of(incident) if each.written_at == then)
                caused[now].append((incident, min(origins, key=lambda each: each.confidence)))
        return dict(caused)

    @property
    def moved_ids(self) -> Iterable[str]:
        """The ids that something was renamed or moved from."""
        return self._moves.keys()

    def is_present(self, entity_id: str) -> bool:
        return entity_id in self._documents

    def present(self, ids: Iterable[str]) -> list[str]:
        return list(filter(self.is_present, ids))

    def former_ids(self, entity_id: str) -> list[str]:
        return sorted(each for _, each in breadth_first([entity_id], self._moved_from))

    def _moved_from(self, frontier: Frontier[str]) -> Iterator[str]:
        for each in frontier.nodes:
            file, separator, qualname = each.partition("::")
            yield from self._origins.get(each, ())
            yield from (old + separator + qualname for old in self._origins.get(file, ()))

    @cached_property
    def fixes(self) -> dict[str, list[Document]]:
        """The incidents of each symbol, and of each file with all its symbols, newest first."""
        fixes: defaultdict[str, list[Document]] = defaultdict(list)
        for sha in sorted(self.incidents, key=self.order.__getitem__, reverse=True):
            incident = self.incidents[sha]
            files = self.follow_all([place.partition("::")[0] for place in incident.past.touched], sha)
            places = self.touched(incident)
            for place in {*places, *files, *(place.partition("::")[0] for place in places)}:
                fixes[place].append(incident)
        return dict(fixes)

    def follow_all(self, ids: Sequence[str], sha: str) -> Sequence[str]:
        """As `follow`, for each id. Steps share the results, since every update needs those of all commits."""
        if not self._moves:
            return ids
        if sha not in self.order:
            return [self.follow(each, sha) for each in ids]
        key = bisect_right(self._moving, self.order[sha]), tuple(ids)
        if (followed := self._known.get(key)) is None:
            followed = self._known[key] = tuple(self.follow(each, sha) for each in ids)
        return followed

    def _followed(self, ids: Sequence[str], past: Document) -> list[str]:
        return list(dict.fromkeys(self.follow_all(ids, past.past.sha)))

    def _in_use_again(self) -> frozenset[str]:
        ids = self._documents if self._moves else ()
        return frozenset(each for each in ids if each in self._moves or each.partition("::")[0] in self._moves)

    def _next_move(self, entity_id: str, after: int) -> tuple[int, str] | None:
        moves = self._moves_of(entity_id)
        place = bisect_right(moves, after, key=lambda move: move[0])
        return moves[place] if place < len(moves) else None

    def _last_move(self, entity_id: str) -> tuple[int, str] | None:
        moves = self._moves_of(entity_id)
        return self._next_move(entity_id, moves[-1][0] - 1) if moves else None

    def _moves_of(self, entity_id: str) -> list[tuple[int, str]]:
        """A symbol moves with its file, unless the same commit moved it elsewhere."""
        own = self._moves.get(entity_id, [])
        file, separator, qualname = entity_id.partition("::")
        if not separator or file not in self._moves:
            return own
        carried = [(place, f"{new}::{qualname}") for place, new in self._moves[file]]
        return sorted([*own, *carried], key=lambda move: move[0])


def _oldest_first(commits: list[Document]) -> Iterator[Document]:
    """By time, but never a commit before its parent: clocks are wrong, and a rebase gives many the same second."""
    left = {commit.past.sha for commit in commits}
    waiting = defaultdict(list)  # by a parent that has yet to come
    for oldest in sorted((commit.past.time, commit.past.sha, commit) for commit in commits):
        ready = [oldest]
        while ready:
            _, sha, commit = entry = heapq.heappop(ready)
            if not left.isdisjoint(commit.past.parents):
                waiting[min(left.intersection(commit.past.parents))].append(entry)
                continue
            left.remove(sha)
            yield commit
            for child in waiting.pop(sha, ()):
                heapq.heappush(ready, child)


class Lineage:
    """Finds commits by hash, and follows their parents."""

    def __init__(self, history: History) -> None:
        self.history = history

    def commit(self, sha: str) -> Document:
        return self.history.commits[self.history.order[sha]]

    def find(self, abbreviated: str | None) -> str | None:
        """The one commit whose hash begins so."""
        start = (abbreviated or "").strip().lower()
        if start in self.history.order:
            return start
        if len(start) < _SHORTEST_HASH:
            return None
        place = bisect_left(self._hashes, start)
        found = [sha for sha in self._hashes[place : place + 2] if sha.startswith(start)]
        return found[0] if len(found) == 1 else None

    def parents(self, sha: str) -> list[str]:
        return [each for each in self.commit(sha).past.parents if each in self.history.order]

    def ancestors(self, sha: str) -> set[str]:
        """With the commit itself."""
        return {sha, *(each for _, each in breadth_first([sha], lambda near: flatten(map(self.parents, near.nodes))))}

    def is_merge(self, sha: str) -> bool:
        return len(self.commit(sha).past.parents) > 1

    def brought_in(self, merge: str) -> list[str]:
        """The commits that a merge has and its first parent lacks, oldest first. Empty if that parent is unknown."""
        order, parents = self.history.order, self.parents(merge)
        if len(parents) < 2 or parents[0] != self.commit(merge).past.parents[0]:
            return []
        is_new = dict.fromkeys(parents, True) | {parents[0]: False}
        pending = sorted((-order[sha], sha) for sha in parents)
        found = []
        # Children come before their parents, so a commit's side is settled by the time that it is taken.
        while any(is_new[sha] for _, sha in pending):
            _, sha = heapq.heappop(pending)
            found += [sha] if is_new[sha] else []
            for parent in self.parents(sha):
                if parent not in is_new:
                    heapq.heappush(pending, (-order[parent], parent))
                is_new[parent] = is_new.get(parent, True) and is_new[sha]
        return found[::-1]

    def titled(self, start: str, *, before: str) -> list[Document]:
        """The commits before another whose title begins so, newest first."""
        titles, last = self._titles, self.history.order[before]
        found = takewhile(lambda each: each[0].startswith(start), islice(titles, bisect_left(titles, (start,)), None))
        return [self.history.commits[place] for place in sorted((x for _, x in found if x < last), reverse=True)]

    @cached_property
    def _titles(self) -> list[tuple[str, int]]:
        return sorted((each.name, place) for place, each in enumerate(self.history.commits))

    @cached_property
    def _hashes(self) -> list[str]:
        return sorted(self.history.order)
