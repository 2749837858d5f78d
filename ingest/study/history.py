"""Leads from the history: a fix, a function that keeps breaking, and a revert.

A lead's value comes from its shape alone. The best is a small change with a long explanation and a test, in code that
still stands, has broken before, and has no comment that tells the same.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple

from graph.model.ids import commit_id, file_id, repo_of
from graph.model.study import Diff, Lead, Passage
from graph.model.ticket_names import spoken
from graph.query.context import ReadContext, day_of
from graph.query.excerpts import shortened
from graph.query.incidents.telling import told_of
from graph.query.tickets import reverted, superseded
from graph.snapshot.documents import Document
from graph.text.fingerprints import code_of, fingerprint, squeezed
from graph.text.terms import count_terms
from ingest.code.languages import is_code, is_test_path
from ingest.study.clues import Clue, code_passage, excerpt, is_product, lead_id, lines_of, name_of, present, prose

_MOST_PLACES = 12
_FOCUSED_PLACES = 3
_FOCUSED_LINES = 30
# An explanation of this many bytes counts in full. A stored term stands for fewer bytes than the second figure.
_FULL_EXPLANATION, _BYTES_PER_TERM = 500, 25
_FULL_COMMENT, _TELLING_CHARS = 120, 16
_HALF_LIFE_SECONDS = 4 * 365 * 86_400
_LEAST_FIXES, _SHOWN_FIXES = 3, 4
_SHOWN_PLACES, _SHOWN_TICKETS, _SHOWN_COMMENTS, _SHOWN_LATER = 3, 2, 3, 3
# Lists say what was done and not why, git words a revert by itself, and the rest are links, code and headings.
_UNEXPLAINING = re.compile(r"(?m)^[*-] .*|^This reverts commit .*|https?://\S+|^(?:    |\t).*|^#+ .*")


class _Standing(NamedTuple):
    """What is left of a fix in the present code."""

    lines: dict[str, list[int]]  # by place, the numbers of the lines that it added
    added: int
    kept: int
    changed: int
    comment_bytes: int  # of the comments right above and among those lines

    @property
    def worth(self) -> float:
        """From 0 to 1. A fix that is gone teaches nothing about the present, and one with a comment explains itself."""
        share = self.kept / self.added if self.added else 0.5  # It only removed lines, or they are not on record.
        return (0.25 + 0.75 * share) * (1 - 0.55 * min(self.comment_bytes / _FULL_COMMENT, 1))


class HistoryLeads:
    def __init__(self, context: ReadContext, repo: str) -> None:
        self._context = context
        self._repo = repo
        self._history = context.code(repo).history
        self._newest = max((each.past.time for each in self._history.commits), default=0)
        lapsed, fixes = superseded(context, repo), dict[object, Document]()
        # Of a fix and its backports, the first stands for all.
        for sha in sorted(self._history.incidents.keys() - lapsed.keys(), key=self._history.order.__getitem__):
            fix = self._history.incidents[sha]
            fixes.setdefault((fix.name, *fix.past.touched), fix)
        self._places = {each.id: self._product(self._history.touched(each)) for each in fixes.values()}
        self._fixes = [
            each for each in fixes.values() if self._places[each.id] and not each.past.touched[_MOST_PLACES:]
        ]
        self._fixes_at: defaultdict[str, list[Document]] = defaultdict(list)
        for fix in reversed(self._fixes):
            for place in (each for each in self._places[fix.id] if each.kind == "function"):
                self._fixes_at[place.id].append(fix)

    def fixes(self) -> Iterator[Clue]:
        for fix in self._fixes:
            ceiling = self._fix_value(fix, self._most_explanation(fix))
            places = [each.id for each in self._places[fix.id]]
            name = f"fix-{fix.past.sha[:10]}"
            yield Clue(name, "fix", ceiling, partial(self._fix, name, fix), places, [self._commit(fix)])

    def hotspots(self) -> Iterator[Clue]:
        for place, fixes in self._fixes_at.items():
            # A fix that changed many functions says little about any one of them.
            own = [each for each in fixes if len(self._places[each.id]) <= _FOCUSED_PLACES]
            if len(own) >= _LEAST_FIXES:
                name, shown = lead_id("hotspot", place, own[0].past.sha), own[:_SHOWN_FIXES]
                ceiling = self._hotspot_value(own, fmean(map(self._most_explanation, shown)))
                load = partial(self._hotspot, name, place, own)
                yield Clue(name, "hotspot", ceiling, load, [place], [self._commit(each) for each in shown])

    def reverts(self) -> Iterator[Clue]:
        undone: defaultdict[str, list[Document]] = defaultdict(list)
        for sha, by in reverted(self._context, self._repo).items():
            undone[by].append(self._history.commits[self._history.order[sha]])
        for sha, originals in undone.items():
            revert = self._history.commits[self._history.order[sha]]
            if files := self._product(self._history.touched(revert)):
                name = f"revert-{sha[:10]}"
                load = partial(self._revert, name, revert, originals[0], files)
                places = [each.id for each in files]
                yield Clue(name, "revert", self._revert_value(revert, 1), load, places, [revert.id, originals[0].id])

    def _fix_value(self, fix: Document, explanation: float) -> float:
        places = self._places[fix.id]
        repeats = max(len(self._fixes_at.get(each.id, [fix])) for each in places) - 1
        worth = 0.2 + 0.55 * explanation + 0.15 * bool(fix.past.tests) + 0.1 * min(repeats / 3, 1)
        return worth * self._freshness(fix) * float(min(_FOCUSED_PLACES / len(fix.past.touched), 1) ** 0.3)

    def _hotspot_value(self, fixes: Sequence[Document], explanation: float) -> float:
        recurrence = min(len(fixes) / (2 * _LEAST_FIXES), 1)
        return (0.4 + 0.3 * recurrence + 0.25 * explanation) * fmean(map(self._freshness, fixes[:_SHOWN_FIXES]))

    def _revert_value(self, revert: Document, explanation: float) -> float:
        # The code keeps no trace of what was tried, so any reason that is given is news.
        return (0.15 + 0.85 * float(explanation**0.5)) * self._freshness(revert)

    def _freshness(self, past: Document) -> float:
        return 0.5 + 0.5 * float(0.5 ** ((self._newest - past.past.time) / _HALF_LIFE_SECONDS))

    def _most_explanation(self, past: Document) -> float:
        has_tickets = self._context.knowledge.has(self._commit(past))
        return 1 if has_tickets else min(past.length * _BYTES_PER_TERM / _FULL_EXPLANATION, 1)

    def _explanation(self, told: Sequence[Passage]) -> float:
        """From 0 to 1, how much people wrote beyond titles. A ticket counts less, since it is mostly the symptom."""
        bodies = (_UNEXPLAINING.sub("", spoken(each.text.partition("\n")[2])) for each in told)
        first, *others = (len(" ".join(each.split()).encode()) for each in bodies)
        return min((first + sum(others) / 3) / _FULL_EXPLANATION, 1)

    def _fix(self, name: str, fix: Document) -> Lead:
        context, places, told = self._context, self._places[fix.id], self._told(fix)
        standing = self._standing(fix)
        size = float(min(_FOCUSED_LINES / standing.changed, 1) ** 0.3) if standing.changed else 0.5
        passages = [*told, Passage(title="its diff", diff=self._diff(fix, places, 1800))]
        shown = sorted(places, key=lambda each: -len(standing.lines.get(each.id, ())))[:_SHOWN_PLACES]
        shown = [each for each in shown if each.id in standing.lines] or [each for each in shown[:1] if each.qualname]
        title = "now" if standing.kept == standing.added else f"now, with {standing.kept} of its {standing.added} lines"
        room = 1800 // max(len(shown), 1)
        passages += [code_passage(context, title, each, room, standing.lines.get(each.id, ())) for each in shown]
        passages += map(self._test, present(context, self._history.tests_of(fix))[:1])
        fixes = {each.id: each for place in places for each in self._fixes_at.get(place.id, ())}.values()
        passages += self._later("later fixes there", fix, list(fixes))
        return Lead(
            id=name,
            kind="fix",
            value=self._fix_value(fix, self._explanation(told)) * size * standing.worth,
            title=fix.name,
            about=[each.id for each in shown or places[:_SHOWN_PLACES]],
            incidents=[fix.id],
            passages=passages,
        )

    def _hotspot(self, name: str, place_id: str, fixes: Sequence[Document]) -> Lead | None:
        self._context.versions(map(self._commit, fixes))  # One query for all.
        # A commit that changed only comments there has no lines on record.
        fixes = [x for x in fixes if any(where == place_id and any(sides) for where, *sides in self._changes(x))]
        if len(fixes) < _LEAST_FIXES:
            return None
        (place,), shown = present(self._context, [place_id]), fixes[:_SHOWN_FIXES]
        passages, explanations, standings = [], [], [self._standing(each) for each in shown]
        for fix, standing in zip(shown, standings, strict=True):
            explanations.append(self._explanation(told := self._told(fix, share=0.35)))
            marks = [mark for where, *sides in self._changes(fix) if where == place_id for mark in sides[0] + sides[1]]
            diff = Diff(commit=fix.past.sha, paths=self._paths(fix, [place])[:1], lines=marks, most_chars=600)
            is_gone = standing.added and not standing.kept
            passages += [*told[:2], Passage(title="its diff" + ", since rewritten" * bool(is_gone), diff=diff)]
        kept = [number for each in standings for number in each.lines.get(place_id, ())]
        passages.append(code_passage(self._context, "now", place, 2400, kept))
        return Lead(
            id=name,
            kind="hotspot",
            value=self._hotspot_value(fixes, fmean(explanations)) * fmean(x.worth for x in standings) ** 0.5,
            title=f"{name_of(place)} was fixed {len(fixes)} times",
            about=[place_id],
            incidents=[each.id for each in shown],
            passages=passages,
        )

    def _revert(self, name: str, revert: Document, original: Document, files: list[Document]) -> Lead:
        told, terms = self._told(revert), count_terms(original.name).keys()
        earlier = [each.model_copy(update={"title": f"reverted {each.title}"}) for each in self._told(original, 0.5)]
        touched = set(original.past.touched)
        later = self._history.commits[self._history.order[revert.past.sha] + 1 :]
        # It may have been tried again, with success.
        alike = [
            each
            for each in later
            if not touched.isdisjoint(each.past.touched)
            and 2 * len(terms & count_terms(each.name).keys()) >= len(terms)
        ]
        diff = Passage(title="the revert's diff", diff=self._diff(revert, files, 2000))
        symbols = self._product(self._history.symbols_of(original))
        now = [code_passage(self._context, "now", each, 1200) for each in symbols[:1]]
        return Lead(
            id=name,
            kind="revert",
            value=self._revert_value(revert, self._explanation(told)) * (0.5 if alike else 1),
            title=revert.name,
            about=[each.id for each in (symbols or files)[:_SHOWN_PLACES]],
            passages=[*told, *earlier[:2], diff, *now, *self._later("later commits like it", revert, alike)],
        )

    def _told(self, past: Document, share: float = 1) -> list[Passage]:
        """The commit's message, then its tickets and pull requests. `share` scales how much of each is shown."""
        commit = self._commit(past)
        message = prose(self._context.versions([commit])[commit]["doc"], int(1500 * share))
        passages = [
            Passage(title=f"commit {past.past.sha[:10]}, {day_of(past.past.time)}", text=message, source=commit)
        ]
        for ref, ticket in [each for each in told_of(self._context, commit) if each.ref.quoted][:_SHOWN_TICKETS]:
            # A squashed commit repeats its pull request.
            body = "\n".join(each for each in (ticket.body or "").split("\n") if each.strip() not in message)
            comments = [each for each in ticket.comments if not each.deleted and "[bot]" not in (each.author or "")]
            # The longest comments are those that explain. The short ones thank, or ask for a release.
            longest = sorted(comments, key=lambda each: -len(spoken(each.text)))[: int(_SHOWN_COMMENTS * share)]
            said = [f"{each.author or 'comment'}: {prose(each.text, 500)}" for each in comments if each in longest]
            text = "\n".join(filter(None, [ref.title, prose(body, int(1000 * share)), *said]))
            passages.append(Passage(title=f"{ref.kind.replace('_', ' ')} {ref.id}", text=text, source=ref.id))
        return passages

    def _later(self, title: str, past: Document, others: Sequence[Document]) -> list[Passage]:
        order = self._history.order
        later = sorted(
            (x for x in others if order[x.past.sha] > order[past.past.sha]), key=lambda x: -order[x.past.sha]
        )
        lines = [f"{x.past.sha[:10]} {day_of(x.past.time)} {shortened(x.name, 100)}" for x in later[:_SHOWN_LATER]]
        return [Passage(title=title, text="\n".join(lines))] if lines else []

    def _diff(self, past: Document, places: Sequence[Document], most: int) -> Diff:
        return Diff(commit=past.past.sha, paths=self._paths(past, places), most_chars=most)

    def _paths(self, past: Document, places: Sequence[Document]) -> list[str]:
        """As they were called then: those of the places, then other files, of which a changelog may explain most."""
        commit = self._history.commits[self._history.order[past.past.sha]]
        files = {file_id(self._repo, each.path) for each in places}
        own = {each for each in commit.past.touched if self._history.follow(each, commit.past.sha) in files}
        paths = {each: each.partition(":")[2] for each in commit.past.touched}
        chosen = sorted((x for x in paths if x in own or not is_test_path(paths[x])), key=lambda x: (x not in own, x))
        return [paths[each] for each in chosen if each in own or not is_code(paths[each])][:_MOST_PLACES]

    def _changes(self, fix: Document) -> Iterator[tuple[str, list[str], list[str]]]:
        """Each place by its present id, with the fingerprints of the lines that were added and removed there."""
        commit = self._commit(fix)
        parts = self._context.versions([commit])[commit].get("lines", [])
        for then, added, removed in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            yield self._history.follow(then, fix.past.sha), added.split(), removed.split()

    def _standing(self, fix: Document) -> _Standing:
        found: dict[str, list[int]] = {}
        added = kept = changed = comment_bytes = 0
        for place_id, marks, removed in self._changes(fix):
            added, changed = added + len(set(marks)), changed + len(marks) + len(removed)
            for place in present(self._context, [place_id] if marks else []):
                lines = lines_of(self._context, place)
                code = dict(zip(lines, code_of(list(lines.values()), place.path), strict=False))
                own = {number: mark for number, x in code.items() if squeezed(x) and (mark := fingerprint(x)) in marks}
                # A line as short as `return None` also stands elsewhere, so it marks the spot only if no other does.
                telling = [each for each in own if len(squeezed(code[each])) >= _TELLING_CHARS] or list(own)
                near = {each + step for each in telling for step in range(-3, 2)} & code.keys()
                comment_bytes += sum(len(lines[x].strip().encode()) - len(code[x].strip().encode()) for x in near)
                kept += len(set(own.values()))
                found |= {place_id: telling} if own else {}
        return _Standing(found, added, kept, changed, comment_bytes)

    def _test(self, test: Document) -> Passage:
        """From its name on, since a table of parameters may stand before that."""
        lines = lines_of(self._context, test)
        first = next((number for number, line in lines.items() if test.name in line), 0)
        text = excerpt({number: line for number, line in lines.items() if number >= first}, 500)
        return Passage(title=f"its test, in {test.path}", text=text, source=test.id)

    def _product(self, ids: Sequence[str]) -> list[Document]:
        found = (each for each in present(self._context, ids) if not each.is_test)
        return [each for each in found if is_product(self._context.code(repo_of(each.id)), each.path)]

    def _commit(self, past: Document) -> str:
        return commit_id(self._repo, past.past.sha)
