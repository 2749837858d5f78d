"""The arms of the ablation. Each ranks a saved case with some of the layers, and with weights fitted for those."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evolve.eval.saved import Saved
from graph.query.locate.scoring import Layer, Table, Tables, Weights, default_weights, score

ARM_WEIGHTS_FILE = Path(__file__).with_name("arms.json")
_CODE = Layer.WORDS | Layer.CODE
_HISTORY = _CODE | Layer.MESSAGES | Layer.COMMITS


class Arm(NamedTuple):
    name: str
    layers: Layer  # none for plain BM25
    summary: str


ARMS = (
    Arm("bm25", Layer(0), "plain BM25"),
    Arm("words", Layer.WORDS, "the code as text"),
    Arm("flat", Layer.WORDS | Layer.MESSAGES, "code and history as flat text"),
    Arm("code", _CODE, "the code layer"),
    Arm("code+flat", _CODE | Layer.MESSAGES, "the code layer, and history as flat text"),
    Arm("code+commits", _HISTORY, "and single commits"),
    Arm("code+bugs", _HISTORY | Layer.INCIDENTS, "and incidents"),
    Arm("all", _HISTORY | Layer.INCIDENTS | Layer.SEMANTICS, "and the semantic layer: what `locate` does"),
)
PRODUCT = ARMS[-1]


class Order(NamedTuple):
    files: list[str]
    symbols: list[str]


def restricted(saved: Saved, layers: Layer) -> Saved:
    """The case without the candidates that only other layers found."""
    tables, listing = saved.tables, saved.listing
    files, symbols = (np.flatnonzero(each.layers & layers) for each in (tables.files, tables.symbols))
    kept = (
        Table({name: column[rows] for name, column in table.columns.items()}, table.layers[rows])
        for table, rows in ((tables.files, files), (tables.symbols, symbols))
    )
    names = {"files": [listing.files[row] for row in files], "symbols": [listing.symbols[row] for row in symbols]}
    file_of_symbol = np.searchsorted(files, tables.file_of_symbol[symbols])
    return Saved(saved.id, saved.repo, listing.model_copy(update=names), Tables(next(kept), next(kept), file_of_symbol))


def order_of(saved: Saved, arm: Arm, weights: Weights | None = None) -> Order:
    if not arm.layers:
        return Order(saved.listing.plain_files, saved.listing.plain_symbols)
    saved = restricted(saved, arm.layers)
    return order_under(saved, weights or weights_of(arm))


def weights_of(arm: Arm) -> Weights:
    return default_weights() if arm is PRODUCT else _arm_weights()[arm.name]


def order_under(saved: Saved, weights: Weights) -> Order:
    scored = score(saved.tables, weights)
    symbols = (saved.listing.symbols[row] for row in scored.symbol_order)
    return Order([saved.listing.files[row] for row in scored.file_order], [each for each in symbols if "::" in each])


@cache
def _arm_weights() -> dict[str, Weights]:
    weights: dict[str, Weights] = json.loads(ARM_WEIGHTS_FILE.read_text(encoding="utf-8"))
    return weights
