"""`export`: the store's contents as the lines of an archive."""

from collections.abc import Iterator
from itertools import chain
from typing import IO

from graph.backup.archive import Line, write_archive
from graph.backup.contents import Contents
from graph.store.database import Database
from graph.store.ledger import Ledger


def export(database: Database, ledger: Ledger, file: IO[bytes]) -> None:
    contents = Contents(database, ledger)
    write_archive(file, _lines(contents), store_format=contents.state["format"])


def _lines(contents: Contents) -> Iterator[Line]:
    for node in chain(contents.logs(), contents.records()):
        yield {"node": node.labels, "properties": node.properties}
    state = {
        "revision": contents.horizon.revision,
        **{name: contents.state[name] for name in ("sealed_after", "redaction")},
    }
    yield {"node": ["Ledger"], "properties": {name: value for name, value in state.items() if value is not None}}
    for node in contents.versions():
        yield {"node": node.labels, "properties": node.properties}
    for source, edges in contents.edges():
        for edge in edges:
            yield {"edge": edge.type, "source": source, "target": edge.target, "properties": edge.properties}
