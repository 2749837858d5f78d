"""Keeps a command short enough to show, by naming groups of tests in place of their members."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

# A test's place, from the widest group to its own name: folders, file, class and method, or the words of a name.
Place = tuple[str, ...]
MOST_NAMES = 20
# A name stays if doing without it would add more than this share of the tests.
_DEAR = 0.005
_LAST = "\U0010ffff"  # sorts after every name


class AllPlaces:
    """The places of all tests of a suite."""

    def __init__(self, places: Iterable[Place]) -> None:
        self._places = sorted(dict.fromkeys(places))

    def __contains__(self, place: Place) -> bool:
        return self._places[(at := bisect_left(self._places, place)) : at + 1] == [place]

    def size(self, group: Place) -> int:
        """How many places the group holds."""
        return bisect_left(self._places, (*group, _LAST)) - bisect_left(self._places, group)


def fewest(chosen: Iterable[Place], everything: AllPlaces, *, most: int = MOST_NAMES) -> list[Place]:
    """About `most` places, and at most twice that, which hold the chosen ones and few others. `()` holds all."""
    kept = _outermost(dict.fromkeys(chosen))
    unknown = _sizes(each for each in kept if each not in everything)
    size = cache(lambda group: everything.size(group) + unknown[group])
    while len(kept) > most:
        members, held = Counter[Place](), Counter[Place]()
        for each in kept:
            for group in _groups(each):
                members[group] += 1
                held[group] += size(each)
        excess = len(kept) - most
        # The cost of a group is the number of tests that it adds, for each name that it saves.
        costs = {
            each: (size(each) - held[each]) / min(count - 1, excess) for each, count in members.items() if count > 1
        }
        ranked = sorted(costs, key=lambda each: (costs[each], -len(each), each))
        if len(kept) <= 2 * most and costs[ranked[0]] > _DEAR * size(()):
            break
        # Many at a time while the list is long, so that the number of rounds stays small.
        merged: set[Place] = set()
        for group in ranked:
            if merged and (excess < len(kept) / 2 or costs[group] > 2 * costs[ranked[0]]):
                break
            merged.add(group)
            excess -= members[group] - 1
        kept = list(dict.fromkeys(next((x for x in _groups(each) if x in merged), each) for each in kept))
    return kept


def or_their_classes(methods: Sequence[str]) -> list[str]:
    """Dotted names of methods, or those of their classes where they are too many."""
    return list(dict.fromkeys(each.rpartition(".")[0] for each in methods) if methods[MOST_NAMES:] else methods)


def _sizes(places: Iterable[Place]) -> Counter[Place]:
    return Counter(group for each in places for group in (*_groups(each), each))


def _groups(place: Place) -> list[Place]:
    return [place[:length] for length in range(len(place))]


def _outermost(places: dict[Place, None]) -> list[Place]:
    return [each for each in places if not any(group in places for group in _groups(each))]
