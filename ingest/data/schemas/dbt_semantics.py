"""A dbt project's semantic models, from `semantic_models` or from the newer form on the models themselves."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from graph.model.data import End
from ingest.code.specs.yaml_tree import Table
from ingest.data.schemas.dbt_project import Declaration, Project, is_enabled, is_true
from ingest.data.schemas.draft import Draft


@dataclass
class SemanticModel:
    path: str
    table: str
    time: str  # the dimension that its measures are aggregated over by default
    entities: dict[str, tuple[str, str]] = field(default_factory=dict)  # each one's type and SQL
    dimensions: dict[str, tuple[str, str]] = field(default_factory=dict)  # each one's SQL and granularity
    measures: dict[str, Table] = field(default_factory=dict)

    def is_keyed_by(self, entity: str) -> bool:
        return self.entities.get(entity, ("foreign", ""))[0] != "foreign"

    @property
    def primary(self) -> tuple[str, str] | None:
        """The entity of which it has one row each, and its SQL."""
        return next(((name, sql) for name, (kind, sql) in self.entities.items() if kind == "primary"), None)

    def add_entity(self, fields: Table, column: str = "") -> None:
        if name := fields.text("name") or column:
            self.entities[name] = (fields.text("type").lower(), column or fields.text("expr") or name)

    def add_dimension(self, fields: Table, column: str = "", granularity: str = "") -> None:
        if name := fields.text("name") or column:
            granularity = granularity or fields.text("granularity") or fields.at("type_params").text("time_granularity")
            self.dimensions[name] = (column or fields.text("expr") or name, granularity)


def semantic_models(project: Project, draft: Draft) -> list[SemanticModel]:
    """Also declares the joins that their entities make."""
    models = [*_standing_alone(project, draft), *map(_on_a_model, filter(_is_semantic, project.entries("models")))]
    for model in models:
        table = draft.ensure(model.table, model.path, "model")
        table.defined_in = list(dict.fromkeys([*table.defined_in, model.path]))
        for _, sql in (each for each in model.entities.values() if _is_column(each[1]) and not table.complete):
            draft.column(table, sql)
        if model.primary and _is_column(model.primary[1]) and not table.primary_key:
            table.primary_key = (model.primary[1],)
        for name, (_, sql) in model.entities.items():
            for parent in (each for each in models if each.is_keyed_by(name) and each.table != model.table):
                if _is_column(sql) and _is_column(key := parent.entities[name][1]):
                    ends = End(table=model.table, columns=(sql,)), End(table=parent.table, columns=(key,))
                    draft.declare(*ends, model.path, f"the entity {name}")
    return models


def _standing_alone(project: Project, draft: Draft) -> Iterator[SemanticModel]:
    for path, fields in project.entries("semantic_models"):
        if (name := project.referred(fields.text("model"))) is None:
            draft.skip(path, f"the semantic model {fields.text('name')} has no `model: ref(...)`")
            continue
        model = SemanticModel(path, name, fields.at("defaults").text("agg_time_dimension"))
        _add_listed(model, fields)
        model.measures = {each.text("name"): each for each in fields.tables("measures")}
        table = draft.ensure(name, path, "model")
        table.comment = table.comment or project.description(fields)
        yield model


def _is_semantic(entry: Declaration) -> bool:
    block = entry.fields.at("semantic_model")
    return is_true(entry.fields.text("semantic_model")) or (bool(block) and is_enabled(block))


def _on_a_model(entry: Declaration) -> SemanticModel:
    path, fields = entry
    model = SemanticModel(path, entry.name, fields.text("agg_time_dimension"))
    _add_listed(model, fields.at("derived_semantics"))
    if primary := fields.text("primary_entity"):
        model.entities[primary] = ("primary", "")
    for column in fields.tables("columns"):
        if "entity" in column:
            model.add_entity(_block(column, "entity"), column.text("name"))
        if "dimension" in column:
            model.add_dimension(_block(column, "dimension"), column.text("name"), column.text("granularity"))
    model.measures = {each.text("name"): each for each in fields.tables("metrics") if each.text("agg")}
    return model


def _add_listed(model: SemanticModel, fields: Table) -> None:
    if primary := fields.text("primary_entity"):
        model.entities[primary] = ("primary", "")
    for each in fields.tables("entities"):
        model.add_entity(each)
    for each in fields.tables("dimensions"):
        model.add_dimension(each)


def _block(column: Table, key: str) -> Table:
    """`entity: primary` is short for `entity: {type: primary}`."""
    block = column.at(key)
    if not block:
        block["type"] = column.text(key)
    return block


def _is_column(sql: str) -> bool:
    return re.fullmatch(r"[^\W\d]\w{0,299}", sql) is not None
