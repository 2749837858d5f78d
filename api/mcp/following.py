"""Which work tree a call over stdio is about. The server starts in one, and the agent may move on to another."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from api.checkout.call_places import is_absolute, places_named
from api.checkout.place import Repository, place_in_checkout
from graph.errors import BadInput


class Follower:
    def __init__(self, folder: Path) -> None:
        self._start = folder
        self._repository = Repository.around(folder)
        self._default = self._tree_at(folder) or folder
        self._roots: Sequence[Path] = ()
        self._named: Path | None = None  # by an earlier call

    def see_roots(self, roots: Sequence[Path]) -> None:
        """The folders that the client has open. One that is only added beside the present one moves nothing."""
        if roots == self._roots:
            return
        self._roots, trees = roots, list(filter(None, map(self._tree_at, roots)))
        if trees and self._default not in trees:
            self._default, self._named = trees[0], None

    def folder_for(self, arguments: Mapping[str, Any], *, hooked: Sequence[Path]) -> Path:
        """The tree that the call names, or else the one that its hook saw, or else the one that was named last."""
        if is_absolute(repo := arguments.get("repo")):
            if not (place := Path(str(repo)).is_dir() and place_in_checkout(Path(str(repo)))):
                raise BadInput(f"{repo} is no checkout; give repo a repo's name, or the folder of a work tree")
            self._named = self._tree_at(place[0]) or self._named
            return place[0]
        if named := next(filter(None, map(self._tree_at, places_named(arguments))), None):
            self._named = named
            return named
        known = (each for each in (self._named, self._default) if each and (each / ".git").exists())
        return next(filter(None, map(self._tree_at, hooked)), None) or next(known, self._start)

    def _tree_at(self, path: Path) -> Path | None:
        """The top of the work tree that holds the path, unless it is of another repository than the server's."""
        try:
            place = place_in_checkout(path)
        except (OSError, ValueError):
            return None
        if not place or not self._repository:
            return place[0] if place else None
        other = Repository.around(place[0])
        return place[0] if other and other.common_dir == self._repository.common_dir else None
