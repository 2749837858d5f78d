"""One replayed case on disk: its candidates and their signals, so that fitting and ablations only rescore."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from pydantic import BaseModel

from evolve.eval.cases import Gold
from graph.query.locate.scoring import Table, Tables
from ingest.versions import SIGNALS, extractor_of, reader_version


class Listing(BaseModel):
    gold: Gold
    files: list[str]
    symbols: list[str]  # `path::name`, or a path where a file stands in for its symbols
    plain_files: list[str]  # as plain BM25 ranks them
    plain_symbols: list[str]


@dataclass(frozen=True)
class Saved:
    id: str
    repo: str
    listing: Listing
    tables: Tables

    def write(self, file: Path) -> None:
        arrays: dict[str, Any] = {"listing": np.frombuffer(self.listing.model_dump_json().encode(), np.uint8)}
        for side, table in (("files", self.tables.files), ("symbols", self.tables.symbols)):
            arrays[f"{side}_names"] = np.array(list(table.columns))
            arrays[f"{side}_columns"] = np.array(list(table.columns.values()), np.float32)
            arrays[f"{side}_layers"] = table.layers
        file.parent.mkdir(parents=True, exist_ok=True)
        with (unfinished := file.with_suffix(".part")).open("wb") as stream:
            np.savez_compressed(stream, allow_pickle=False, file_of_symbol=self.tables.file_of_symbol, **arrays)
        unfinished.replace(file)

    @classmethod
    def read(cls, file: Path, *, case: str, repo: str) -> "Saved | None":
        """None if it is missing or damaged, and must be replayed."""
        try:
            with np.load(file) as arrays:
                files, symbols = (
                    Table(
                        dict(
                            zip(arrays[f"{side}_names"].tolist(), arrays[f"{side}_columns"].astype(float), strict=True)
                        ),
                        arrays[f"{side}_layers"],
                    )
                    for side in ("files", "symbols")
                )
                listing = Listing.model_validate_json(arrays["listing"].tobytes())
                return cls(case, repo, listing, Tables(files, symbols, arrays["file_of_symbol"]))
        except (OSError, ValueError, KeyError, EOFError, BadZipFile):
            return None


def signals_version() -> str:
    """The version of saved cases. It ignores the weights, since new weights need only rescoring and no replay."""
    return f"{extractor_of(reader_version())}.{SIGNALS}"
