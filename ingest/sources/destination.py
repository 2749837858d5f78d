"""Decides which folders of an agent's session belong to the repo that its transcript is ingested into."""

from collections.abc import Callable, Sequence
from typing import NamedTuple


class Place(NamedTuple):
    """What is known of a folder that lies in a git checkout."""

    root: str
    repo: str | None  # None if the checkout is not indexed


class Destination(NamedTuple):
    repo: str | None  # None where none was named, and the checkout is not indexed
    is_named: bool = False
    is_indexed: bool = False  # a project has no checkout
    root: str | None = None  # of the checkout in which `ingest` runs
    place_of: Callable[[str], Place | None] = lambda _: None

    def own_folders(self, folders: Sequence[str]) -> set[str]:
        """The folders that belong to the repo. `folders` are in the order in which the session visited them.

        Where git cannot tell, as for a transcript from another machine, a folder is matched by its name.
        """
        places = {each: self.place_of(each) for each in folders}
        own = {each for each, place in places.items() if self._is_own(each, place)}
        if own or not (self.is_named and folders):
            return own
        # Whoever names a repo says that the session is about it, unless git shows otherwise.
        if here := {each for each, place in places.items() if place == (self.root, None)}:
            return here
        first = places[folders[0]]
        if first is None:
            return {each for each, place in places.items() if place is None and is_inside(each, folders[0])}
        return set() if self.is_indexed else {each for each, place in places.items() if place == first}

    def _is_own(self, folder: str, place: Place | None) -> bool:
        return self.repo is not None and (place.repo == self.repo if place else self.repo in folder.split("/"))


def is_inside(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")
