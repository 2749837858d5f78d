"""Tables and columns, as a knowledge timeline stores them."""

from typing import Literal, get_args

from pydantic import Field

from graph.model.records import Confidence, Material
from graph.model.schemas import Basis, ColumnFacts, TableFacts
from graph.model.table_names import column_key, origin_key, table_key


class Tabular(Material):
    partition = "table"

    scope: str
    name: str
    comment: str | None = None
    caveat: str | None = None
    is_defined: bool = Field(True, description="False if only queries name it.")
    made_from: list[str] = []
    defined_at: list[str] = Field([], description="Files and symbols.")
    used_by: list[str] = []

    @property
    def summary(self) -> str:
        return f"{self.name}: {self.comment}" if self.comment else ""

    def refs(self) -> list[str]:
        return []

    def links(self) -> list[tuple[str, str, str, Confidence]]:
        return [
            *(("DERIVED_FROM", self.id, each, "certain") for each in self.made_from),
            *(("IMPLEMENTED_BY", self.id, each, "certain") for each in self.defined_at),
            *(("USES", each, self.id, "certain") for each in self.used_by),
        ]


class Table(Tabular):
    label = "Table"
    form: Literal["table"]
    origins: dict[str, TableFacts] = {}
    columns: list[str] = []

    @property
    def facts(self) -> list[TableFacts]:
        """Best first."""
        return sorted(self.origins.values(), key=lambda each: (get_args(Basis).index(each.basis), each.origin))

    @property
    def primary_key(self) -> tuple[str, ...]:
        return next((each.primary_key for each in self.facts if each.primary_key), ())

    @property
    def title(self) -> str:
        return self.summary or self.name

    @property
    def words(self) -> str:
        columns = dict.fromkeys(column.name for each in self.facts for column in each.columns)
        return " ".join([self.name, self.name, self.comment or "", *columns])

    def lookup_keys(self) -> list[str]:
        return [table_key(self.name), *(origin_key(self.scope, each) for each in self.origins)]

    def links(self) -> list[tuple[str, str, str, Confidence]]:
        return [*super().links(), *(("DEFINES", self.id, each, "certain") for each in self.columns)]


class Column(Tabular):
    """Its `name` is `table.column`."""

    label = "Column"
    form: Literal["column"]
    table: str
    facts: ColumnFacts

    @property
    def signature(self) -> str:
        facts = self.facts
        nullability = {True: "null", False: "not null", None: ""}[facts.nullable]
        return " ".join(filter(None, [facts.type, nullability, facts.default and f"default {facts.default}"]))

    @property
    def title(self) -> str:
        return ": ".join(filter(None, [f"{self.name} {self.signature}".rstrip(), self.comment]))

    @property
    def words(self) -> str:
        return " ".join([self.name, self.comment or "", *(self.facts.values or [])])

    def lookup_keys(self) -> list[str]:
        return [column_key(self.facts.name)]
