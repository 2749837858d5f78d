"""What a FROM clause offers, and which columns of stored tables lie behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

# Each CTE that selects `*` from the one before, twice, doubles the list.
MOST_OPEN = 200


class Origin(NamedTuple):
    table: str
    column: str
    is_plain: bool = True  # it arrives as it is stored, apart from a cast
    is_sure: bool = True  # no other table could have been meant


class Output(NamedTuple):
    name: str
    origins: frozenset[Origin]


@dataclass(eq=False)
class Source:
    """A table, a CTE or a subquery."""

    alias: str = ""
    outputs: dict[str, Output] = field(default_factory=dict)  # by their names in lower case
    open: list[str] = field(default_factory=list)  # tables whose columns pass through it and are not all known
    tables: list[str] = field(default_factory=list)  # all that it reads
    stored: str | None = None  # the table that it is

    def origins(self, name: str) -> frozenset[Origin]:
        if output := self.outputs.get(name.casefold()):
            return output.origins
        tables = [self.stored] if self.stored else self.open
        return frozenset(Origin(table, name, is_sure=len(tables) == 1) for table in tables)

    def named(self, alias: str, columns: Sequence[str] = ()) -> "Source":
        """`columns` rename the first of its outputs."""
        outputs = list(self.outputs.values())
        if columns and (self.open or len(outputs) < len(columns)):
            every = [origin for each in outputs for origin in each.origins]
            unsure = frozenset(each._replace(is_plain=False, is_sure=False) for each in every)
            outputs = [Output(name, unsure) for name in columns]
        outputs[: len(columns)] = [Output(name, each.origins) for name, each in zip(columns, outputs, strict=False)]
        return Source(alias, {each.name.casefold(): each for each in outputs}, self.open, self.tables, self.stored)


Bound = list[tuple[Source, frozenset[Origin]]]


def bound(name: str, qualifier: str, frames: Sequence[Sequence[Source]]) -> Bound:
    """The sources that a column may be of. `frames` holds those of each enclosing query, innermost first."""
    for sources in frames:
        if qualifier:
            found = [each for each in sources if each.alias.casefold() == qualifier.casefold()]
        else:
            found = [each for each in sources if name.casefold() in each.outputs]
            found = found or [each for each in sources if each.open]
        is_sure = len(found) == 1 or all(name.casefold() in each.outputs for each in found)
        if found:
            return [(each, each.origins(name) if is_sure else unsure(each.origins(name))) for each in found]
    return []


def unsure(origins: frozenset[Origin]) -> frozenset[Origin]:
    return frozenset(each._replace(is_sure=False) for each in origins)


def computed(origins: frozenset[Origin]) -> frozenset[Origin]:
    return frozenset(each._replace(is_plain=False) for each in origins)


def united(branches: Sequence[Source]) -> Source:
    """The result of a UNION, whose columns pair up by their places."""
    outputs = {}
    for place, (key, first) in enumerate(branches[0].outputs.items()):
        origins = set(first.origins)
        for branch in branches[1:]:
            others = list(branch.outputs.values())
            origins |= branch.origins(key) if branch.open or len(others) <= place else others[place].origins
        outputs[key] = Output(first.name, frozenset(origins))
    tables = list(dict.fromkeys(table for each in branches for table in each.tables))
    opened = [table for each in branches for table in each.open] if branches[0].open else []
    return Source("", outputs, opened[:MOST_OPEN], tables)
