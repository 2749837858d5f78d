"""Tables and columns by name, and the joins that connect tables."""

from collections.abc import Iterator, Sequence

from graph.data.names import column_id, folded, joins_key, may_mean, table_key
from graph.retrieve.knowledge import Knowledge
from graph.retrieve.reading import Reading
from graph.wire.options import Grade
from graph.wire.records import Relation
from graph.wire.tables import Column, Table

BEST_FIRST: tuple[Grade, ...] = ("verified", "asserted", "candidate", "gap", "refused")
_MOST_HOPS = 3


def tables_named(reading: Reading, name: str) -> list[Table]:
    """Those of the scope in focus, or else of any project. The same name outranks one that differs by a schema."""
    namesakes = reading.knowledge.under(table_key(name), Table)
    near = [each for each in namesakes if may_mean(name, each.name) and reading.view.is_in_focus(each.scopes)]
    near = [each for each in near if each.scope == reading.view.focus] or near
    exact = {each.scope: each for each in near if folded(each.name) == folded(name)}
    return [each for each in near if exact.get(each.scope, each) is each]


def tabular_named(reading: Reading, name: str) -> list[Table | Column]:
    """By `table` or `table.column`, in any case, and quoted or not."""
    name = name.translate(str.maketrans("", "", '`"[]')) if not tables_named(reading, name) else name
    table, _, column = name.rpartition(".")
    columns = (reading.knowledge.get(column_id(each.id, column)) for each in tables_named(reading, table))
    return [each for each in columns if isinstance(each, Column) and each.is_live] or [*tables_named(reading, name)]


def joins_of(knowledge: Knowledge, table: str) -> list[Relation]:
    """Those that hold at the time asked about, best first."""
    found = (each for each in knowledge.under(joins_key(table), Relation) if each.holds_at(knowledge.moment))
    return sorted(found, key=lambda each: (rank(knowledge, each), each.sentence))


def rank(knowledge: Knowledge, join: Relation) -> int:
    return BEST_FIRST.index(join.grade_at(knowledge.moment))


def connecting(knowledge: Knowledge, tables: Sequence[str]) -> tuple[list[Relation], list[str]]:
    """The fewest joins that tie the other tables to the first, and the tables that none reaches."""
    reached, joins, apart = set(tables[:1]), list[Relation](), []
    for table in tables[1:]:
        path = [] if table in reached else _path(knowledge, table, reached)
        if path is None:
            apart.append(table)
        joins += path or []
        reached.update(end for join in path or [] for end in join.tables)
    return joins, apart


def ruled_out_between(knowledge: Knowledge, tables: Sequence[str]) -> Iterator[Relation]:
    """The joins among some tables that were retracted, or that the data refused."""
    found = {each.id: each for table in tables for each in knowledge.under(joins_key(table), Relation)}
    for join in found.values():
        is_out = join.is_withdrawn or (join.is_live and join.grade_at(knowledge.moment) == "refused")
        if is_out and len(join.tables) > 1 and set(join.tables) <= set(tables):
            yield join


def _path(knowledge: Knowledge, start: str, goals: set[str]) -> list[Relation] | None:
    """Where two tables have several joins of the best grade, as for billing and shipping, it has them all."""
    paths: dict[str, list[Relation]] = {start: []}
    frontier = [start]
    for _ in range(_MOST_HOPS):
        steps: dict[str, list[list[Relation]]] = {}
        for table in frontier:
            usable = [each for each in joins_of(knowledge, table) if each.grade_at(knowledge.moment) != "refused"]
            for other in dict.fromkeys(end for each in usable for end in each.tables if end not in paths):
                between = [each for each in usable if other in each.tables]
                best = [each for each in between if rank(knowledge, each) == rank(knowledge, between[0])]
                steps.setdefault(other, []).append([*paths[table], *best])

        def worst(path: list[Relation]) -> int:
            return max(rank(knowledge, each) for each in path)

        paths |= {table: min(ways, key=worst) for table, ways in steps.items()}
        if arrived := [paths[table] for table in steps if table in goals]:
            return min(arrived, key=worst)
        frontier = list(steps)
    return None
