"""What an answer shows of a table, a column, a join, a metric or a reconciliation, besides its words."""

from itertools import groupby, islice
from operator import attrgetter, itemgetter
from typing import Any

from graph.breadth_first import Frontier, breadth_first
from graph.model.measurements import JoinState
from graph.model.records import Claim, Concept, Record, Relation
from graph.model.schemas import REPO_ORIGIN
from graph.model.table_names import tables_of
from graph.model.tables import Column, Table, Tabular
from graph.query.data.finding import connecting, ruled_out_between
from graph.query.knowledge import Knowledge

_MOST_STEPS = 12


def data_card(knowledge: Knowledge, record: Record, *, figures: bool) -> dict[str, Any]:
    card: dict[str, Any] = {}
    if isinstance(record, Table):
        card = _table(knowledge, record)
    elif isinstance(record, Column):
        card = record.facts.model_dump(exclude={"made_from"}) | {"name": record.name, "table": record.table}
        card |= {"lineage": _lineage(knowledge, [record]), "caveat": _caveat(record)}
    elif isinstance(record, Relation) and record.join:
        card = _join(record.join, figures)
    elif isinstance(record, Claim) and record.reconciled:
        result = record.reconciled
        card = {"measured_in": result.source, "reasons": result.verdict.reasons, "figures": result.figures.model_dump()}
    elif isinstance(record, Concept) and record.kind == "metric":
        card = _metric(knowledge, record)
    return {name: value for name, value in card.items() if value not in (None, [], "")}


def reasons_of(join: JoinState) -> list[str]:
    if join.measured:
        return join.measured.verdict.reasons
    labels = {"declared": "a declared key", "code": "a JOIN in code", "proposed": "proposed", "names": "the names"}
    grounds = {each.kind: each for each in reversed(join.all_grounds)}
    stated = [f"{label}: {grounds[kind].detail}" for kind, label in labels.items() if kind in grounds]
    return ["no data has been measured", *stated]


def _join(join: JoinState, figures: bool) -> dict[str, Any]:
    card: dict[str, Any] = {"child": str(join.child), "parent": str(join.parent), "reasons": reasons_of(join)}
    if measured := join.measured:
        card |= {"measured_in": measured.source, "on": join.condition}
        card |= measured.model_dump(mode="json", include={"figures", "thresholds"}) if figures else {}
    return card


def _table(knowledge: Knowledge, table: Table) -> dict[str, Any]:
    columns = [each for each in map(knowledge.get, table.columns) if isinstance(each, Column) and each.is_live]
    facts = [each for each in table.facts if each.basis != "query"]
    return {
        "name": table.name,
        "view": table.facts[0].view or None,
        "rows": table.facts[0].rows,
        "primary_key": list(table.primary_key),
        "columns": [
            {"name": each.facts.name, "signature": each.signature}
            | each.facts.model_dump(include={"comment", "values"}, exclude_none=True)
            | ({"caveat": each.caveat} if each.caveat else {})
            for each in columns
        ],
        "made_from": [each.name for each in map(knowledge.get, table.made_from) if isinstance(each, Table)],
        "read_from": [
            name for each in facts for name in (each.defined_in if each.origin == REPO_ORIGIN else [each.origin])
        ],
        "caveat": _caveat(table),
    }


def _caveat(record: Tabular) -> str | None:
    return record.caveat if record.is_defined else "only queries name it; no definition of it is known"


def _metric(knowledge: Knowledge, metric: Concept) -> dict[str, Any]:
    sources = [each for each in map(knowledge.get, metric.sources) if isinstance(each, Tabular)]
    tables = tables_of(metric.sources)
    joins, apart = connecting(knowledge, tables)
    names = {each.id: each.name for each in map(knowledge.get, tables) if isinstance(each, Table)}
    warnings = [
        f"no known join connects {names[each]} to {names[tables[0]]}" for each in apart if len(names) == len(tables)
    ]
    warnings += [
        f"do not use {each.id}, which {'the data refused' if each.is_live else 'was retracted'}"
        + (f": {each.sentence}" if each.is_live else "")
        for each in ruled_out_between(knowledge, tables)
    ]
    return {
        "formula": metric.whole_formula,
        "formula_missing": metric.whole_formula is None or None,
        "source_columns": [each.name + ("" if each.is_live else " (gone)") for each in sources],
        "lineage": _lineage(knowledge, sources),
        "joins": [f"{each.sentence} ({each.grade_at(knowledge.moment)})" for each in joins],
        "warnings": warnings,
    }


def _lineage(knowledge: Knowledge, starts: list[Tabular] | list[Column]) -> list[str]:
    """For each table or column, one line that lists what it is made from, step by step."""

    def upstream(frontier: Frontier[Tabular]) -> list[Tabular]:
        sources = (knowledge.get(ref) for each in frontier.nodes for ref in each.made_from)
        return [each for each in sources if isinstance(each, Tabular) and each.is_live]

    lines = []
    for start in starts:
        levels = groupby(breadth_first([start], upstream, key=attrgetter("id")), key=itemgetter(0))
        steps = [[start], *([each for _, each in level] for _, level in islice(levels, _MOST_STEPS))]
        names = [", ".join(each.name for each in step[:6]) + (", …" if step[6:] else "") for step in steps]
        lines += [" <- ".join(names) + (" <- …" if len(steps) > _MOST_STEPS else "")] if steps[1:] else []
    return lines
