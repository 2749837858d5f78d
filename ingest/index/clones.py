"""Where the clones are that were indexed from this home."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from graph.errors import BadInput
from graph.folders import home_folder, home_path, write_private
from graph.text.hashing import digest
from ingest.git.checkout import Checkout


def remember_clone(repo: str, git_folder: Path) -> None:
    # A home that cannot be written must not cost the index.
    with suppress(OSError):
        (folder := home_folder() / "clones" / digest(repo)).mkdir(parents=True, exist_ok=True)
        write_private(folder / digest(git_folder), os.fsencode(git_folder))


def clones_of(repo: str) -> Iterator[Checkout]:
    for record in (home_path() / "clones" / digest(repo)).glob("*"):
        with suppress(OSError, BadInput):
            yield Checkout.open(Path(os.fsdecode(record.read_bytes())))
