"""What `ingest` needs to know of one format of files."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from graph.model.base import Request
from graph.model.extraction import Extraction
from graph.model.files import ReadOptions
from graph.model.index import Skipped
from ingest.sources.destination import Destination


class Content(NamedTuple):
    name: str  # as its user gave it
    data: bytes
    source: str  # the name to keep it under, which is the same from whichever folder it is read
    in_checkout: bool = False  # whether `source` is the name of a checkout's folder, and then a path in it
    # A call, since it asks the service.
    destination: Callable[[], Destination] = lambda: Destination(None, is_named=True)


class Upload(NamedTuple):
    """A request to the service, whose `repo` and `checkout` are yet to be filled in."""

    command: str
    request: Request
    reports: Sequence[str] = ()  # if it is of a tested commit: the names of the files that it was read from


class Reader(NamedTuple):
    format: str
    endings: tuple[str, ...]  # of the files to take from a folder
    claims: Callable[[Content], bool]  # asked where no format was named
    # Takes all the files that it claimed. Each `Skipped` is a fault, and a string is a note.
    read: Callable[[Sequence[Content], ReadOptions], Iterable[Extraction | Upload | Skipped | str]]
