"""A dbt project's seeds, sources and models as tables, with the keys that its tests and constraints declare."""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from graph.model.data import End
from graph.model.schemas import TableFacts
from graph.query.data.sql.parsing import dialects_for, parsed
from ingest.code.specs.yaml_tree import Table
from ingest.data.schemas.dbt_project import Declaration, Project, plain_sql, references, stem
from ingest.data.schemas.draft import FAULTS, Draft, cause_of

_MOST_VALUES = 100


def read_models(project: Project, draft: Draft, user_of: Callable[[str], str | None]) -> None:
    """`user_of` gives a file's id, if it has one."""
    for path in project.paths(".csv"):
        table = draft.ensure(stem(path), path, "model")
        header = project.texts[path].partition("\n")[0][:20_000]
        for name in next(csv.reader([header], delimiter=max(",;\t|", key=header.count))):
            if name.strip():
                draft.column(table, name.strip()[:300])
        table.complete = bool(table.columns)
    models = {stem(path): path for path in project.paths(".sql")}
    for name, path in models.items():
        draft.put(draft.new(name, path, "model"))
    for key, (entry, _) in project.sources.items():
        name = project.table_name("source", list(key))
        # `raw.orders` must not be taken for the model `orders`.
        own = (
            draft.put(draft.new(name, entry.path, "model")) if "." in name else draft.ensure(name, entry.path, "model")
        )
        _describe(project, draft, entry, own)
    described = defaultdict(list)
    for entry in project.entries("models", "seeds", "snapshots"):
        described[entry.name].append(entry)
        if entry.name not in models:
            _describe(project, draft, entry, draft.ensure(entry.name, entry.path, "model"))
    for name in _in_order(project, models):
        table = draft.ensure(name, models[name], "model")
        _select(project, draft, table, models[name], user_of(models[name]))
        for entry in described[name]:
            _describe(project, draft, entry, table)


def _in_order(project: Project, models: dict[str, str]) -> list[str]:
    """Each after those that it selects from, so that `select *` can be filled in."""
    needs = {
        name: {names[-1] for kind, names in references(project.texts[path]) if kind == "ref"} & models.keys() - {name}
        for name, path in models.items()
    }
    with suppress(CycleError):
        return list(TopologicalSorter({name: sorted(each) for name, each in needs.items()}).static_order())
    return list(models)


def _select(project: Project, draft: Draft, table: TableFacts, path: str, user: str | None) -> None:
    template, tracer = project.texts[path], draft.tracer()
    try:
        sql = plain_sql(template, project.table_name).strip().rstrip(";")
        selected = tracer.trace(parsed(sql, dialects_for(sql)).tree)
        draft.take(tracer, path, user, path)
        draft.select_into(table, selected, tracer)
    except FAULTS as error:
        draft.skip(path, f"its columns and joins were not read from its SQL: {cause_of(error)}")
    upstream = [project.table_name(*each) for each in references(template)]
    table.made_from = [each for each in dict.fromkeys([*table.made_from, *upstream]) if each != table.name]
    for name in upstream:
        draft.ensure(name, path, "query")


def _describe(project: Project, draft: Draft, entry: Declaration, table: TableFacts) -> None:
    table.comment = project.description(entry.fields) or table.comment
    table.defined_in = list(dict.fromkeys([*table.defined_in, entry.path]))
    for fields in (each for each in entry.fields.tables("columns") if each.text("name")):
        column = draft.column(table, fields.text("name"))
        column.comment = project.description(fields) or column.comment
        column.type = fields.text("data_type") or column.type
        for kind, arguments in _rules(fields):
            _apply(project, draft, entry.path, End(table=table.name, columns=(column.name,)), kind, arguments)
    for kind, arguments in _rules(entry.fields):
        listed = arguments.listed("columns") or arguments.listed("combination_of_columns")
        if names := tuple(filter(_is_name, listed or [arguments.text("column_name")])):
            _apply(project, draft, entry.path, End(table=table.name, columns=names[:32]), kind, arguments)
    if not table.primary_key:
        required = {each.name for each in table.columns if each.nullable is False}
        table.primary_key = next((key for key in table.unique_keys if required.issuperset(key)), ())


def _rules(fields: Table) -> Iterator[tuple[str, Table]]:
    """Tests and constraints, with their arguments."""
    for test in [*fields.listed("data_tests"), *fields.listed("tests")]:
        if isinstance(test, str):
            yield test, Table()
        elif isinstance(test, Table) and test:
            kind = test.text("test_name") or next(iter(test))
            arguments = test if "test_name" in test else test.at(kind)
            # With a `where`, it says nothing of the other rows.
            if kind == "relationships" or not (arguments.text("where") or arguments.at("config").text("where")):
                yield kind.rpartition(".")[2], arguments.at("arguments") or arguments
    yield from ((each.text("type"), each) for each in fields.tables("constraints"))


def _apply(project: Project, draft: Draft, path: str, end: End, kind: str, arguments: Table) -> None:
    table = draft.ensure(end.table, path, "model")
    column = table.column(end.columns[0])
    if kind == "not_null" and column:
        column.nullable = False
    elif kind == "accepted_values" and column:
        values = [each for each in arguments.listed("values") if isinstance(each, str)]
        column.values = values if 0 < len(values) <= _MOST_VALUES else None
    elif kind in ("unique", "unique_combination_of_columns"):
        table.unique_keys = [*table.unique_keys, end.columns]
    elif kind == "primary_key":
        table.primary_key = end.columns
    elif kind in ("relationships", "relationships_where", "foreign_key"):
        parent = project.referred(arguments.text("to"))
        names = tuple(filter(_is_name, arguments.listed("to_columns") or [arguments.text("field")]))
        if parent and len(names) == len(end.columns):
            target = draft.ensure(parent, path, "query")
            for owner, name in [*((table, each) for each in end.columns), *((target, each) for each in names)]:
                if owner.basis != "model" or (owner.columns and not owner.complete):
                    draft.column(owner, name)
            detail = "a constraint" if kind == "foreign_key" else "a test of relationships"
            draft.declare(end, End(table=parent, columns=names), path, detail)


def _is_name(value: object) -> bool:
    return isinstance(value, str) and re.fullmatch(r"[\w ]{1,300}", value) is not None
