"""Asks git and the service which repo each folder of a transcript is a checkout of."""

import json
from functools import cache
from pathlib import Path

from api.checkout.place import checkout_marks, place_in_checkout
from api.client import Client
from ingest.sources.destination import Destination, Place


def destination_here(client: Client, repo: str | None) -> Destination:
    """The named repo, or else that of the working folder."""

    @cache
    def checkout(root: Path) -> Place:
        repos = json.loads(client.post("index/names", {"checkout": checkout_marks(root)}))["repos"]
        return Place(str(root), repo if repo in repos else next(iter(repos), None))

    @cache
    def place_of(folder: str) -> Place | None:
        try:
            found = place_in_checkout(Path(folder)) if Path(folder).is_absolute() else None
        except (OSError, ValueError):
            return None
        return checkout(found[0]) if found else None

    here = place_of(str(Path.cwd()))
    if repo is None:
        return Destination(here and here.repo, False, True, here and here.root, place_of)
    is_indexed = any(each["repo"] == repo for each in json.loads(client.post("status", {}))["repos"])
    return Destination(repo, True, is_indexed, here and here.root, place_of)
