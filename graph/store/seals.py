"""Checksums that let `verify` tell Lorebase's writes from an edit made in the database itself.

A node's seal is a hash of what never changes in it, so an edit names the node. A tally counts and sums what one
position of a timeline wrote, which also shows what is missing. Neither is a signature: whoever can write to the
database can forge both. How they are computed is part of the store's format.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from hashlib import blake2b
from typing import Any, Literal, NamedTuple
from zlib import crc32

from graph.store.database import Transaction

# The timeline of the records that belong to a revision itself: Steps, tags, tokens, test runs and erasures.
LEDGER = "ledger"
Kind = Literal[
    "opened_versions", "closed_versions", "opened_packs", "closed_packs", "opened_edges", "closed_edges", "records"
]
# A later position closes an interval, and its tally covers that. Up to format 4, a version had `to` as text too.
_UNSEALED = ("seal", "to", "to_key")
_encode = json.JSONEncoder(
    sort_keys=True, default=lambda value: value.hex() if isinstance(value, bytes | bytearray) else repr(value)
).encode


class Sum(NamedTuple):
    items: int = 0
    hashes: int = 0

    def plus(self, item: Iterable[object]) -> "Sum":
        text = "\0".join(map(str, item))
        return Sum(self.items + 1, self.hashes + crc32(text.encode(errors="surrogatepass")))


def seal_of(labels: Iterable[str], properties: Mapping[str, Any]) -> int:
    kept = {name: value for name, value in properties.items() if value is not None and name not in _UNSEALED}
    return int.from_bytes(blake2b(_encode([sorted(labels), kept]).encode(), digest_size=4).digest(), signed=True)


def sealed(label: str, properties: dict[str, Any]) -> dict[str, Any]:
    return properties | {"seal": seal_of([label], properties)}


def resealed(labels: Iterable[str], node: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`changes` with the node's new seal. A broken seal stays broken."""
    if node.get("seal") != seal_of(labels, node):
        return dict(changes)
    return {**changes, "seal": seal_of(labels, {**node, **changes})}


def tally_key(timeline: str, position: int) -> str:
    return f"{timeline}#{position}"


class Sums(defaultdict[tuple[str, int, Kind], Sum]):
    """By timeline, position and kind."""

    def __init__(self) -> None:
        super().__init__(Sum)

    def count(self, timeline: str, position: int, kind: Kind, item: Iterable[object]) -> None:
        self[timeline, position, kind] = self[timeline, position, kind].plus(item)

    def add_to_tallies(self, tx: Transaction) -> None:
        rows = [
            {"key": tally_key(timeline, position), "timeline": timeline, "position": position, "kind": kind}
            | total._asdict()
            for (timeline, position, kind), total in self.items()
        ]
        if rows:
            tx.run("seals.tally", rows=rows)


def tally_records(tx: Transaction, revision: int, label: str, records: Iterable[Mapping[str, Any]]) -> None:
    sums = Sums()
    for each in records:
        sums.count(LEDGER, revision, "records", [seal_of([label], each)])
    sums.add_to_tallies(tx)


def add_records(tx: Transaction, revision: int, label: str, records: list[dict[str, Any]]) -> None:
    if records:
        tx.run("seals.add_records", label=label, records=records)
        tally_records(tx, revision, label, records)
