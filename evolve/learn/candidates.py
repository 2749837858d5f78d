"""Proposes ranking changes from attributed failures, without a model. It never sees a validation or a test task."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from evolve.learn.attribution import Failure, attribute, is_misobserved, leader_of
from evolve.learn.fitting import refit_files
from evolve.learn.gate import MARGIN
from evolve.learn.tasks import Task, file_mrr, older_and_newer
from graph.model.evolution import Candidate, State
from graph.model.runs import Cause
from graph.model.tuning import (
    AddVerb,
    Alias,
    Change,
    Demote,
    Mask,
    Reweigh,
    SetAliases,
    SetBudget,
    SetLinks,
    Strategy,
    Tuning,
)
from graph.query.locate.learned import has_word, holds
from graph.text.terms import count_terms, name_terms, words

# The budget of every strategy.
MOST_ITEMS = 40
ALIAS_STRENGTH = 2.0
_LINK_STRENGTHS = (0.5, 1.0, 2.0)
_BUDGETS = (1, 3, 10)
_LEAST_RIGHT = 2 / 3
_MOST_EXCEPTIONS = 20
_LEAST_SHIFT = 0.02
_LEAST_MISLED = 3

Proposed = Iterator[tuple[Change, str]]


@dataclass(frozen=True)
class Proposer:
    building: Sequence[Task]
    state: State
    told: Sequence[Failure] = ()  # by runs that have no fix

    @cached_property
    def failures(self) -> list[Failure]:
        return [*attribute(self.building, self.state), *self.told]

    def candidates(self) -> list[Candidate]:
        """The changes that gain the gate's margin on the building tasks. Any other would only waste a try."""
        makers = (self._aliases, self._narrowed, self._links, self._weights, self._filter, self._budget)
        present, proposer = file_mrr(self._tasks, self._parent), f"strategy {self._strategy.version}"
        return [
            Candidate(change=change, aim=aim, proposer=proposer)
            for make in makers
            for change, aim in make()
            if self._worth(change) >= present + MARGIN or self._is_told(change)
        ]

    def promising(self) -> list[Candidate]:
        """The candidates, without the kinds that fail a rehearsal.

        Each try makes the gate stricter for all. So a kind of change is dropped if, when proposed from the older
        building tasks, it does not help on the newer ones.
        """
        older, newer = older_and_newer(self.building)
        present = file_mrr(newer, self._parent)
        rehearsed = (each.change for each in Proposer(older, self.state).candidates())
        futile = {each.kind for each in rehearsed if file_mrr(newer, each.applied(self._parent)) <= present}
        return [each for each in self.candidates() if each.change.kind not in futile or self._is_told(each.change)]

    def _is_told(self, change: Change) -> bool:
        """Whether the change rests on a run without a fix, whose worth the building tasks cannot show."""
        told = {path for each in self.told for path in each.wanted}
        return isinstance(change, SetAliases) and any(each.path in told for each in change.aliases)

    @property
    def _parent(self) -> Tuning:
        return self.state.tuning

    @property
    def _strategy(self) -> Strategy:
        return self._parent.strategy

    @cached_property
    def _tasks(self) -> list[Task]:
        return [each for each in self.building if not is_misobserved(each)]

    def _failed(self, *causes: Cause) -> list[Failure]:
        return [each for each in self.failures if each.cause in causes]

    def _worth(self, change: Change) -> float:
        return file_mrr(self._tasks, change.applied(self._parent))

    def _aliases(self) -> Proposed:
        failures = self._failed(Cause.MISSING_CONTENT)
        known = {(name_terms(each.word), each.path) for each in self._parent.aliases}
        pairs = {
            (name_terms(word), path): word for each in failures for word in _words(each.title) for path in each.wanted
        }
        found = filter(None, (self._alias(word, key[1]) for key, word in pairs.items() if key not in known))
        best = sorted(found, key=lambda each: (-each[1], str(each[0])))[:MOST_ITEMS]
        if best:
            aim = f"find files that lack their reports' words, as in {len(failures):,} failures"
            yield SetAliases(aliases=tuple(alias for alias, _ in best)), aim

    def _alias(self, word: str, path: str) -> tuple[Alias, int] | None:
        """The alias from a word to a file and the number of tasks that support it, or None if it is too weak."""
        alias = Alias(word=word, path=path, strength=ALIAS_STRENGTH)
        right, wrong = self._titles(alias)
        met, everything = len(right) + len(wrong), len(self._tasks) + len(self.told)
        # A word that most titles have, such as "fix", means no file.
        if len(right) < max(self._strategy.support, _LEAST_RIGHT * met) or 2 * met > everything:
            return None
        return (_except(alias, right, wrong) if self._strategy.conditions else alias), len(right)

    def _titles(self, alias: Alias) -> tuple[list[str], list[str]]:
        """The titles that the alias matches: first those whose fix was in its file, then the others."""
        told = [(each.title, each.wanted) for each in self.told if holds(alias, count_terms(each.title).keys())]
        met = [*((each.title, each.wanted) for each in self._tasks if holds(alias, each.terms)), *told]
        right, wrong = ([title for title, wanted in met if (alias.path in wanted) is side] for side in (True, False))
        return right, wrong

    def _narrowed(self) -> Proposed:
        misled = self._failed(Cause.WRONG_MAPPING)
        blamed = [
            alias
            for alias in self._parent.aliases
            if any(each.shown == alias.path and holds(alias, count_terms(each.title).keys()) for each in misled)
        ]
        narrowed = [new for alias in blamed if (new := _except(alias, *self._titles(alias))) != alias][:MOST_ITEMS]
        if narrowed:
            yield SetAliases(aliases=tuple(narrowed)), f"keep aliases from misleading, as in {len(misled):,} failures"

    def _links(self) -> Proposed:
        failures = self._failed(Cause.MISSING_CONTENT if self.state.has_verb else Cause.SCHEMA_GAP)
        pairs = Counter((each.shown, path) for each in failures if each.shown for path in each.wanted)
        recurring = [pair for pair, count in pairs.most_common(MOST_ITEMS) if count >= self._strategy.support]
        if masks := tuple(filter(None, (self._mask(*pair) for pair in recurring))):
            aim = f"look behind files that show another's bugs, as in {len(failures):,} failures"
            yield (SetLinks if self.state.has_verb else AddVerb)(masks=masks), aim

    def _mask(self, shown: str, fixed: str) -> Mask | None:
        """The link from `shown` to `fixed`, at the lowest strength that does best where `shown` ranks first."""
        tasks = [task for task, leader in zip(self._tasks, self._leaders, strict=True) if leader == shown]
        masks = [Mask(shown=shown, fixed=fixed, strength=each) for each in _LINK_STRENGTHS]
        worth = [file_mrr(tasks, SetLinks(masks=(each,)).applied(self._parent)) for each in masks]
        return masks[worth.index(max(worth))] if max(worth) > file_mrr(tasks, self._parent) else None

    @cached_property
    def _leaders(self) -> list[str | None]:
        return [leader_of(task, self._parent) for task in self._tasks]

    def _weights(self) -> Proposed:
        if (
            not (failures := self._failed(Cause.NOT_RETRIEVED, Cause.MISSING_CONTENT, Cause.SCHEMA_GAP))
            or not self._tasks
        ):
            return
        cases, weights = zip(*(task.under(self._parent) for task in self._tasks), strict=True)
        start = weights[-1]
        fitted = refit_files(cases, start, ridge=self._strategy.ridge)
        shifts = {name: fitted.get(name, 0) - start["files"].get(name, 0) for name in {**start["files"], **fitted}}
        if kept := {
            name: round(max(-10, min(each, 10)), 2) for name, each in shifts.items() if abs(each) >= _LEAST_SHIFT
        }:
            yield Reweigh(shifts=kept), f"trust the signals that were right here, against {len(failures):,} failures"

    def _filter(self) -> Proposed:
        fixed = {place for task in self._tasks for path in task.wanted for place in _places(path)}
        failures = [each for each in self.failures if each.cause is not Cause.ENVIRONMENT]
        # For each failure, the widest place around what came first that no fix has touched.
        widest = (next((place for place in _places(each.shown) if place not in fixed), None) for each in failures)
        misled = Counter(filter(None, widest)).most_common(MOST_ITEMS)
        least = max(_LEAST_MISLED, self._strategy.support)
        if paths := tuple(place for place, count in misled if count >= least and place not in self._parent.demoted):
            yield Demote(paths=paths), "stop leading with code that comes first and is never what was fixed"

    def _budget(self) -> Proposed:
        if self._failed(Cause.NOT_RETRIEVED):
            best = max((SetBudget(symbols_per_file=each) for each in reversed(_BUDGETS)), key=self._worth)
            yield best, "keep large files from winning by many weak matches"


def _words(title: str) -> list[str]:
    return list(dict.fromkeys(word for word in words(title) if name_terms(word) and not word.isdigit()))


def _except(alias: Alias, right: Sequence[str], wrong: Sequence[str]) -> Alias:
    """Adds exceptions to an alias: a few words, chosen greedily, that only the wrong titles have."""
    spared, unless = {term for title in right for term in count_terms(title)}, list(alias.unless)
    while len(unless) < _MOST_EXCEPTIONS:
        telling = Counter(word for title in wrong for word in _words(title) if not has_word(spared, word))
        if not telling:
            break
        unless.append(max(telling, key=lambda word: (telling[word], len(word), word)))
        wrong = [title for title in wrong if unless[-1] not in _words(title)]
    return alias.model_copy(update={"unless": tuple(unless)})


def _places(path: str | None) -> list[str]:
    """A path's folders from the top down, and then the path itself."""
    parts = path.split("/") if path else []
    return ["/".join(parts[:end]) + "/" * (end < len(parts)) for end in range(1, len(parts) + 1)]
