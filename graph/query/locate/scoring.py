"""The signals that rank a file or a symbol, and the weighted sums that turn them into scores."""

import json
from collections.abc import Mapping
from enum import IntFlag
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graph.query.bug_report import VIEWS
from graph.query.locate.meaning import MEANING
from graph.query.locate.mentions import NAMED
from graph.query.locate.words import PHRASES
from graph.snapshot.postings import Places, Scores

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
Weights = Mapping[str, Mapping[str, float]]
# The columns that one sum hands to the next.
OF_SYMBOLS, OF_FILE, OF_SIBLINGS = "its_symbols", "its_file", "its_siblings"


class Layer(IntFlag):
    WORDS = 1  # the text of files and symbols
    CODE = 2  # names, tracebacks, vectors and the code graph
    MESSAGES = 4  # commit messages, as more text of what they changed
    COMMITS = 8  # single commits: similar ones, cited ones, what changes with a test
    INCIDENTS = 16  # fixes, their symbols, tickets and lessons
    SEMANTICS = 32  # concepts, documents, and the lessons on named code


WORDS = tuple(f"{view}_words" for view in VIEWS)
MESSAGES = ("messages", "title_messages")
_SIGNALS = {
    Layer.WORDS: (*WORDS, "name_in_report", "path_in_title", "path_in_report", "stem_in_report"),
    Layer.CODE: (
        *(*NAMED, *PHRASES, *MEANING, "named_path", "named_module"),
        *("traceback", "linked_line", "owner_in_title", "owner_named", "inherited"),
        *("callee", "caller", "base_class"),
        *("uses_title_name", "uses_name", "quoted_message"),
    ),
    Layer.MESSAGES: MESSAGES,
    Layer.COMMITS: ("similar_commit", "cited_commit", "changed_with_test"),
    Layer.INCIDENTS: ("similar_fix", "cited_fix"),
    Layer.SEMANTICS: ("concept", "lesson_on_named", "defined_with", "documented", "documented_with"),
}
# These do not depend on the report, so they only order hits and never create one.
_PRIORS = {
    Layer.WORDS: (
        "size",
        "is_class",
        "is_field",
        "is_private",
        "is_test",
        "is_sideline",
        "not_source",
        "not_own",
        "is_declaration",
    ),
    Layer.CODE: ("importers", "is_package", "no_branch", "comment_share"),
}
LAYER_OF = {name: layer for table in (_SIGNALS, _PRIORS) for layer, names in table.items() for name in names}
PRIORS = frozenset(name for names in _PRIORS.values() for name in names)


class Table(NamedTuple):
    columns: dict[str, Scores]  # a signal that no row has may be left out
    layers: Places  # for each row, the layers that made it a candidate

    def sum(self, weights: Mapping[str, float]) -> Scores:
        total = np.zeros(len(self.layers))
        for name, weight in weights.items():
            if name in self.columns:
                total += weight * self.columns[name]
        return total.round(9)

    def has_evidence(self, weights: Mapping[str, float]) -> Scores:
        """Positive where a signal that counts points at the row."""
        handed_on = (OF_SYMBOLS, OF_FILE, OF_SIBLINGS)
        return self.sum({name: each > 0 for name, each in weights.items() if name not in (*PRIORS, *handed_on)})


class Tables(NamedTuple):
    files: Table
    symbols: Table
    file_of_symbol: Places

    def files_given(self, evidence: Scores) -> Table:
        """With the log of the summed odds of each file's symbols."""
        odds = np.bincount(self.file_of_symbol, np.exp(evidence), len(self.files.layers))
        return self.files._replace(columns=self.files.columns | {OF_SYMBOLS: np.log(np.maximum(odds, 1e-30))})

    def symbols_given(self, files: Table, file_scores: Scores) -> Table:
        handed_on = {OF_FILE: file_scores, OF_SIBLINGS: files.columns[OF_SYMBOLS]}
        more = {name: column[self.file_of_symbol] for name, column in handed_on.items()}
        return self.symbols._replace(columns=self.symbols.columns | more)


class Scored(NamedTuple):
    files: Scores
    symbols: Scores
    file_order: list[int]  # best first, without those that nothing points at
    symbol_order: list[int]


@cache
def default_weights() -> Weights:
    weights: Weights = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return weights


def score(tables: Tables, weights: Weights) -> Scored:
    """Scores in three weighted sums, so that each hit can say what put it there.

    First `evidence` scores each symbol by its own signals. Then `files` scores each file by its own signals and its
    symbols' evidence. Last, `symbols` scores each symbol again, now also by its file's score.
    """
    files = tables.files_given(tables.symbols.sum(weights["evidence"]))
    file_scores = files.sum(weights["files"])
    symbol_scores = tables.symbols_given(files, file_scores).sum(weights["symbols"])
    of_symbols = tables.symbols.has_evidence(weights["evidence"]) + tables.symbols.has_evidence(weights["symbols"])
    of_files = files.has_evidence(weights["files"]) + np.bincount(tables.file_of_symbol, of_symbols, len(file_scores))
    return Scored(file_scores, symbol_scores, _order(file_scores, of_files), _order(symbol_scores, of_symbols))


def _order(scores: Scores, evidence: Scores) -> list[int]:
    order = (-scores).argsort(kind="stable")
    return [int(place) for place in order[evidence[order] > 0]]
