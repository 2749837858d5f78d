"""Applies a repo's learned tuning to a report's candidates. `evolve` and `locate` both use it."""

from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np

from graph.model.evolution import Tuned
from graph.model.tuning import MASKS, Alias, Tuning
from graph.query.bug_report import Report
from graph.query.knowledge import Knowledge
from graph.query.locate.scoring import Table, Tables, Weights, score
from graph.snapshot.postings import Scores
from graph.text.terms import count_terms, name_terms

LEARNED = "learned"
_DEMOTED, _OVER_BUDGET = "demoted", "over_budget"
_DEMOTION = -2.5
_IGNORED = -1000.0


class Adjusted(NamedTuple):
    tables: Tables
    weights: Weights
    reasons: dict[int, str]  # for each row of a file that an alias or a link lifts


def tuning_id(repo: str) -> str:
    return f"tuning/{repo}"


def tuning_of(knowledge: Knowledge, repo: str) -> Tuning:
    """A repo's tuning. Its `masks` count only while the ontology has their verb."""
    record = knowledge.get(tuning_id(repo))
    if not (isinstance(record, Tuned) and record.is_live):
        return Tuning()
    if record.tuning.masks and MASKS not in knowledge.ontology().verbs:
        return record.tuning.model_copy(update={"masks": ()})
    return record.tuning


def title_terms(report: Report) -> frozenset[str]:
    """Aliases read only the title: a long report has nearly any word somewhere."""
    return frozenset(count_terms(report.title))


def has_word(terms: Set[str], word: str) -> bool:
    return bool(own := name_terms(word)) and own <= terms


def holds(alias: Alias, terms: Set[str]) -> bool:
    return has_word(terms, alias.word) and not any(has_word(terms, each) for each in alias.unless)


def adjusted(tables: Tables, weights: Weights, tuning: Tuning, paths: Sequence[str], terms: Set[str]) -> Adjusted:
    """Applies a tuning. It reorders the candidates and adds none, so it needs no further retrieval."""
    if not tuning.alters_ranking:
        return Adjusted(tables, weights, {})
    if tuning.symbols_per_file:
        over = _places_in_file(tables, tables.symbols.sum(weights["evidence"])) >= tuning.symbols_per_file
        tables = tables._replace(symbols=_with(tables.symbols, _OVER_BUDGET, over.astype(float)))
    shifted = {name: weights["files"].get(name, 0) + shift for name, shift in tuning.shifts.items()}
    weights = {
        **weights,
        "evidence": {**weights["evidence"], _OVER_BUDGET: _IGNORED},
        "files": {**weights["files"], **shifted, LEARNED: 1, _DEMOTED: _DEMOTION},
    }
    folders = tuple(each for each in tuning.demoted if each.endswith("/"))
    demoted = np.array([path in tuning.demoted or path.startswith(folders) for path in paths], float)
    lifts, reasons, rows = np.zeros(len(paths)), {}, {path: row for row, path in enumerate(paths)}
    tables = tables._replace(files=_with(_with(tables.files, _DEMOTED, demoted), LEARNED, lifts))
    for alias in tuning.aliases:
        if (row := rows.get(alias.path)) is not None and alias.strength > lifts[row] and holds(alias, terms):
            lifts[row], reasons[row] = alias.strength, f'learned: reports that say "{alias.word}" were fixed here'
    leaders = [paths[row] for row in score(tables, weights).file_order[:1]] if tuning.masks else []
    for mask in tuning.masks:
        if (row := rows.get(mask.fixed)) is not None and mask.shown in leaders:
            lifts[row] += mask.strength
            reasons.setdefault(row, f"learned: what looked like a bug of {mask.shown} was fixed here")
    return Adjusted(tables, weights, reasons)


def _with(table: Table, name: str, column: Scores) -> Table:
    return table._replace(columns=table.columns | {name: column})


def _places_in_file(tables: Tables, evidence: Scores) -> Scores:
    """0 for the best symbol of each file, 1 for the next."""
    order = np.lexsort((-evidence, tables.file_of_symbol))
    files = tables.file_of_symbol[order]
    places = np.empty(len(order))
    places[order] = np.arange(len(order)) - np.searchsorted(files, files)
    return places
