"""What follows from the neomodel declarations: constraints, indexes, and the access to one node by its key."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple, TypeVar

from neomodel import StructuredNode

from cypher.catalog import queries
from graph.store import entities, models
from graph.store.database import Database, Transaction

M = TypeVar("M", bound=StructuredNode)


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


def fetch(database: Database, model: type[M], key: str | int, *, on_leader: bool = False) -> M | None:
    """The node that has this unique key."""
    found = database.query(_about(model, "nodes.fetch"), {"key": key}, on_leader=on_leader)
    node: M | None = model.inflate(found[0]["node"]) if found else None
    return node


def put(tx: Transaction, node: StructuredNode) -> None:
    """Creates the node, or replaces the properties of the one that has its unique key."""
    model = type(node)
    properties = model.deflate(node.__properties__, node, skip_empty=True)
    list(tx.stream(_about(model, "nodes.put"), {"properties": properties}))


def index_states(database: Database) -> dict[Index | str, str]:
    """A range index goes by what it covers, since an earlier release may have named it otherwise. Others go by name."""
    return {
        Index(label, tuple(properties), is_unique) if kind == "RANGE" else name: state
        for name, kind, state, label, properties, is_unique in database.latest("ledger.indexes")
    }


def missing_indexes(database: Database) -> list[Index]:
    states = index_states(database)
    return [index for index in declared_indexes() if index not in states]


def _about(model: type[StructuredNode], query: str) -> str:
    return queries()[query].replace("_LABEL_", model.__name__).replace("_KEY_", str(unique_keys()[model.__name__]))


def _models() -> list[Any]:
    declared = (each for each in (vars(entities) | vars(models)).values() if isinstance(each, type))
    return [each for each in declared if each.__base__ is StructuredNode]


def _indexes_of(model: Any) -> Iterator[Index]:
    for name, each in model.defined_properties(aliases=False, rels=False).items():
        if each.unique_index or each.index:
            yield Index(model.__name__, (each.get_db_property_name(name),), each.unique_index)
    for properties in getattr(model, "composite_indexes", ()):
        yield Index(model.__name__, properties, is_unique=False)
