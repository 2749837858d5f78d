"""The vectors of one model. Each model has a label and an index of its own, so spaces never mix."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from neo4j import Record
from numpy.typing import ArrayLike, NDArray

from cypher.catalog import queries
from graph.store.database import Database, Transaction
from graph.store.facts import embedded_texts, timeline_key
from graph.store.versions import Versions
from graph.text.hashing import digest


class Progress(NamedTuple):
    position: int = 0  # every summary up to this position has its vector
    pending: int = 0
    stored: int = 0


def as_stored(vector: NDArray[np.float32]) -> NDArray[np.float32]:
    """What `Vectors.get` would return for it."""
    return _unit(_quantized(vector))


def _quantized(vector: NDArray[np.float32]) -> NDArray[np.int8]:
    """A byte for each dimension. A cosine ignores the scale, and the rounding moves it by less than 0.002."""
    quantized: NDArray[np.int8] = np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8)
    return quantized


def _unit(numbers: ArrayLike) -> NDArray[np.float32]:
    vector = np.asarray(numbers, np.float32)
    unit: NDArray[np.float32] = vector / np.sqrt(vector @ vector)
    return unit


class Vectors:
    def __init__(self, database: Database, space: str) -> None:
        if not re.fullmatch("[0-9a-f]+", space):
            raise ValueError(f"a vector space is named in hexadecimal, not {space!r}")
        self._database = database
        self.space = space
        self.index_name = f"vectors_{space}"

    def create_index(self, dimensions: int) -> None:
        self._database.writing(lambda tx: self._run(tx, "vectors.create_index", dimensions=dimensions))
        self._database.writing(lambda tx: self._run(tx, "vectors.await_index"))

    def progress(self, timelines: Sequence[str]) -> dict[str, Progress]:
        found = self._database.read("vectors.progress", keys=[self._prefix(timeline) for timeline in timelines])
        return dict.fromkeys(timelines, Progress()) | {
            node["timeline"]: Progress(node["position"], node["pending"], node["stored"]) for (node,) in found
        }

    def wanted(self, timeline: str, *, after: int, until: int) -> list[tuple[str, str]]:
        """Key and text of the summaries that lack a vector: live code, past fixes, then the rest. Tests get none."""
        ranked = sorted(
            (2 if to <= until else int(version["kind"] == "incident"), digest(text), text)
            for version, _, to in Versions(self._database).opened(timeline, after=after, until=until)
            if not version.get("is_test")
            for text in embedded_texts(version)
        )
        summaries = {key: summary for _, key, summary in ranked}
        found = self._database.read("vectors.lacking", keys=list(summaries), prefix=self._prefix(timeline))
        return [(key, summaries[key]) for key in found[0]["keys"]]

    def add(self, tx: Transaction, timeline: str, keys: Sequence[str], vectors: NDArray[np.float32]) -> None:
        rows = [[key, _quantized(vector).tobytes()] for key, vector in zip(keys, vectors, strict=True)]
        self._run(tx, "vectors.add", rows=rows, timeline=timeline, prefix=self._prefix(timeline))

    def record(self, tx: Transaction, timeline: str, progress: Progress) -> None:
        """`progress.stored` counts the vectors that `tx` adds."""
        tx.run("vectors.record_progress", key=self._prefix(timeline), timeline=timeline, **progress._asdict())

    def nearest(
        self, groups: Sequence[Sequence[str]], vector: NDArray[np.float32], limit: int
    ) -> list[list[tuple[str, str, float]]]:
        """For each group of timelines, from any position: timeline, summary key and cosine, best first."""
        parameters = {"groups": list(groups), "embedding": vector.tolist(), "limit": limit}
        rows = self._database.query(self._text("vectors.nearest"), parameters)[0]["rows"]
        # Neo4j maps the cosine to the range from 0 to 1.
        found = ([(timeline, key, 2 * score - 1) for timeline, key, score in group] for group in rows)
        return [sorted(group, key=lambda hit: (-hit[2], hit[1], hit[0])) for group in found]

    def get(self, timeline: str, keys: Sequence[str]) -> dict[str, NDArray[np.float32]]:
        """For each summary key that has one. Up to format 4, they were stored as floats."""
        rows = self._database.read("vectors.get", prefix=self._prefix(timeline), keys=list(keys))[0]["rows"]
        return {key: _unit(np.frombuffer(each, np.int8) if type(each) is bytes else each) for key, each in rows}

    def _prefix(self, timeline: str) -> str:
        return f"{self.space}/{timeline_key(timeline)}/"

    def _run(self, tx: Transaction, query: str, **parameters: Any) -> list[Record]:
        return list(tx.stream(self._text(query), parameters))

    def _text(self, query: str) -> str:
        return queries()[query].replace("_SPACE", f"_{self.space}")
