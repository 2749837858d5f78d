"""Each candidate file and symbol of one repo as a row of signals."""

import math
import posixpath
from collections.abc import Mapping, Sequence

import numpy as np

from graph.query.bug_report import Report
from graph.query.locate.clues import Clue, Clues
from graph.query.locate.mentions import NAMED
from graph.query.locate.scoring import WORDS
from graph.query.locate.words import Matches
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document, Partition
from graph.snapshot.postings import Scores
from graph.text.path_kinds import HEADER_ENDINGS, is_beside_product, is_fixture
from graph.text.terms import name_terms

Columns = dict[str, Scores]
_STUBS = (".d.ts", ".d.mts", ".d.cts", ".pyi")
_IMPLEMENTATIONS = (".c", ".cc", ".cpp", ".cxx")


def note_owners(clues: Clues, symbols: Sequence[Document]) -> None:
    """A report names a class far more often than the method that is at fault."""
    naming = [clues.signals[each] for each in (*NAMED, "base_class")]
    owners = set().union(*naming)
    for symbol in symbols:
        owner = symbol.id.rpartition(".")[0]
        if "." not in symbol.qualname or owner not in owners:
            continue
        title, *others, base = (each.get(owner, Clue(0, "")) for each in naming)
        clues.note_only("owner_in_title", symbol, *title)
        clues.note_only("owner_named", symbol, *max(others))
        clues.note_only("inherited", symbol, *base)


def file_columns(report: Report, matches: Matches, files: Sequence[Document]) -> Columns:
    title, whole = _term_weights(report, matches, Partition.SOURCE_FILE)
    paths = [
        posixpath.splitext(each.path)[0].removesuffix("/__init__").removesuffix("/index").removesuffix("/mod")
        for each in files
    ]
    return _shared_columns(matches, files) | {
        "path_in_title": np.array([_overlap(path, title) for path in paths]),
        "path_in_report": np.array([_overlap(path, whole) for path in paths]),
        "is_package": np.array([each.name.partition(".")[0] in ("__init__", "index", "mod") for each in files], float),
        "is_test": np.array([each.is_test for each in files], float),
        "is_sideline": np.array([is_beside_product(each.path) or is_fixture(each.path) for each in files], float),
        "not_own": np.array([matches.corpus.origin_of(each.path) != "own" for each in files], float),
        "is_declaration": np.array([_declares_only(matches.corpus, each) for each in files], float),
        "stem_in_report": np.array([_covered(posixpath.basename(path), whole) for path in paths]),
        "not_source": np.array([each.partition == Partition.OTHER_FILE for each in files], float),
    }


def symbol_columns(report: Report, matches: Matches, symbols: Sequence[Document]) -> Columns:
    title, whole = _term_weights(report, matches, Partition.SYMBOL)
    names = [each.qualname or each.name.partition(".")[0] for each in symbols]
    own = [name.rpartition(".")[2] for name in names]
    return _shared_columns(matches, symbols) | {
        "path_in_title": np.array([_overlap(name, title) for name in names]),
        "name_in_report": np.array([_overlap(name, whole) for name in own]),
        "is_class": np.array([each.kind == "class" for each in symbols], float),
        "is_field": np.array([each.kind == "field" for each in symbols], float),
        "is_private": np.array([name.startswith(("_", "#")) and not name.endswith("__") for name in own], float),
    }


def clue_columns(clues: Clues, documents: Sequence[Document]) -> Columns:
    rows = {each.id: row for row, each in enumerate(documents)}
    columns = {signal: np.zeros(len(documents)) for signal in clues.signals}
    for signal, found in clues.signals.items():
        ids = found.keys() & rows.keys()
        columns[signal][[rows[each] for each in ids]] = [found[each].strength for each in ids]
    return columns


def _declares_only(corpus: Corpus, file: Document) -> float:
    """A header may hold all the code. It counts only if a source file has its name, and is no test or example."""
    stem, suffix = posixpath.splitext(file.name)
    sources = (each for end in _IMPLEMENTATIONS for each in corpus.files_by_name.get(stem + end, ()))
    if suffix in HEADER_ENDINGS and any(not (each.is_test or is_beside_product(each.path)) for each in sources):
        return 1 / 3
    return float(file.name.endswith(_STUBS))


def _shared_columns(matches: Matches, documents: Sequence[Document]) -> Columns:
    columns = dict(zip(WORDS, np.minimum(matches.of(documents), 1), strict=True))
    columns["size"] = np.log1p([each.length for each in documents]) / 5
    return columns


def _term_weights(report: Report, matches: Matches, partition: Partition) -> tuple[dict[str, float], dict[str, float]]:
    """Of the title's terms and of all: from 0 for one that every document has to 1 for one that few have."""
    rarity = matches.rarity(partition)
    whole = {term: min(rarity[term] / 5, 1) for term in report.query.weights if term in rarity}
    return {term: whole[term] for term in report.title_query.weights if term in whole}, whole


def _overlap(name: str, weights: Mapping[str, float]) -> float:
    terms = name_terms(name)
    return min(math.fsum(filter(None, map(weights.get, terms))) / math.sqrt(len(terms)), 1.5) if terms else 0.0


def _covered(name: str, weights: Mapping[str, float]) -> float:
    """1 if all of the name's words are there."""
    terms = name_terms(name.replace("_", " "))
    return float(bool(terms) and terms <= weights.keys())
