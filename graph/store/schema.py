"""The constraints and indexes that follow from the neomodel declarations."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from neomodel import StructuredNode

from graph.store import entities, models
from graph.store.database import Database


class Index(NamedTuple):
    label: str
    properties: tuple[str, ...]
    is_unique: bool

    @property
    def name(self) -> str:
        return "_".join([*re.findall("[A-Z][a-z]*", self.label), *self.properties]).lower()

    @property
    def statement(self) -> str:
        keys = ", ".join(f"n.{each}" for each in self.properties)
        if self.is_unique:
            return (
                f"CYPHER 25 CREATE CONSTRAINT {self.name} IF NOT EXISTS FOR (n:{self.label}) REQUIRE {keys} IS UNIQUE"
            )
        return f"CYPHER 25 CREATE INDEX {self.name} IF NOT EXISTS FOR (n:{self.label}) ON ({keys})"


@cache
def declared_indexes() -> list[Index]:
    return [index for model in _models() for index in _indexes_of(model)]


@cache
def unique_keys() -> dict[str, str | None]:
    """Each label of ours, with the property that identifies its nodes if there is one."""
    keys = {index.label: index.properties[0] for index in declared_indexes() if index.is_unique}
    return {model.__name__: keys.get(model.__name__) for model in _models()}


def index_states(database: Database) -> dict[Index | str, str]:
    """A range index goes by what it covers, since an earlier release may have named it otherwise. Others go by name."""
    return {
        Index(label, tuple(properties), is_unique) if kind == "RANGE" else name: state
        for name, kind, state, label, properties, is_unique in database.latest("ledger.indexes")
    }


def missing_indexes(database: Database) -> list[Index]:
    states = index_states(database)
    return [index for index in declared_indexes() if index not in states]


def _models() -> list[Any]:
    declared = (each for each in (vars(entities) | vars(models)).values() if isinstance(each, type))
    return [each for each in declared if each.__base__ is StructuredNode]


def _indexes_of(model: Any) -> Iterator[Index]:
    for name, each in model.defined_properties(aliases=False, rels=False).items():
        if each.unique_index or each.index:
            yield Index(model.__name__, (each.get_db_property_name(name),), each.unique_index)
    for properties in getattr(model, "composite_indexes", ()):
        yield Index(model.__name__, properties, is_unique=False)
