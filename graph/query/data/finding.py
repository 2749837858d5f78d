"""Finds tables and columns by name or in a question, and the joins that connect them."""

import re
from collections.abc import Iterator, Sequence

from graph.model.options import Grade
from graph.model.records import Record, Relation
from graph.model.table_names import column_id, column_key, folded, joins_key, may_mean, table_key
from graph.model.tables import Column, Table, Tabular
from graph.query.context import ReadContext
from graph.query.knowledge import Knowledge
from graph.snapshot.documents import Document
from graph.text.terms import units_of

BEST_FIRST: tuple[Grade, ...] = ("verified", "asserted", "candidate", "gap", "refused")
_MOST_HOPS = 3

_WORD = re.compile(r"`[^`\n]{1,200}`|[A-Za-z_][A-Za-z0-9_$]*(?:\.[A-Za-z_][A-Za-z0-9_$]*)*")
_AS_CODE = re.compile(r"[`_.]|[a-z][A-Z]|[A-Za-z]\d")
_ABOUT_TABLES = re.compile(
    r"(?i)\b(?:tables?|models?|views?|columns?|join(?:s|ed|ing)?|foreign keys?|sql)\b|表|字段|关联"
)
_MOST_WORDS = 400
_MOST_NAMESAKES = 5
_LONGEST_NAME = 16


def tables_named(context: ReadContext, name: str) -> list[Table]:
    """The tables of that name in the scope in focus, or else in any project.

    An exact name outranks one with another schema.
    """
    namesakes = context.knowledge.under(table_key(name), Table)
    near = [each for each in namesakes if may_mean(name, each.name) and context.view.is_in_focus(each.scopes)]
    near = [each for each in near if each.scope == context.view.focus] or near
    exact = {each.scope: each for each in near if folded(each.name) == folded(name)}
    return [each for each in near if exact.get(each.scope, each) is each]


def tabular_named(context: ReadContext, name: str) -> list[Table | Column]:
    """By `table` or `table.column`, in any case, and quoted or not."""
    name = name.translate(str.maketrans("", "", '`"[]')) if not tables_named(context, name) else name
    table, _, column = name.rpartition(".")
    columns = (context.knowledge.get(column_id(each.id, column)) for each in tables_named(context, table))
    return [each for each in columns if isinstance(each, Column) and each.is_live] or [*tables_named(context, name)]


def joins_of(knowledge: Knowledge, table: str) -> list[Relation]:
    """A table's joins that hold at the time asked about, best first."""
    found = (each for each in knowledge.under(joins_key(table), Relation) if each.holds_at(knowledge.moment))
    return sorted(found, key=lambda each: (rank(knowledge, each), each.sentence))


def rank(knowledge: Knowledge, join: Relation) -> int:
    return BEST_FIRST.index(join.grade_at(knowledge.moment))


def connecting(knowledge: Knowledge, tables: Sequence[str]) -> tuple[list[Relation], list[str]]:
    """The fewest joins that connect the other tables to the first, and the tables that cannot be connected."""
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
    """The shortest chain of joins to a goal, and of those the one whose worst grade is best.

    If two tables have several joins of the best grade, as for billing and shipping, all are included.
    """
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


def called_keys(record: Tabular) -> list[str]:
    """Lookup keys for the Chinese name or short comment of a table or column, which people use in place of an obscure
    name.
    """
    own = record.facts.name if isinstance(record, Column) else record.name.rpartition(".")[2]
    names = [own, re.split(r"[\s,.;:(，。；：（]", record.comment or "", maxsplit=1)[0]]
    spelt = (units_of(each) for each in names if not each.isascii())
    return [_called(each) for each in spelt if 2 <= len(each) <= _LONGEST_NAME]


def named_tabular(context: ReadContext, text: str) -> Iterator[Document]:
    """A plain word such as "orders" counts only if it is all that was asked, or the question is about tables."""
    if not context.knowledge.has(f"#{Table.label}"):
        return
    found: list[Record] = [*tabular_named(context, text.strip()[:2000])]
    is_about_tables = _ABOUT_TABLES.search(text) is not None
    for word in dict.fromkeys(_WORD.findall(text)[:_MOST_WORDS]):
        if _AS_CODE.search(word):
            found += tabular_named(context, word) or _few(context, column_key(word.strip("`")))
        elif is_about_tables:
            found += (each for each in tabular_named(context, word) if each.is_defined)
    found += [] if text.isascii() else _called_in(context, text)
    yield from filter(None, map(context.document, dict.fromkeys(each.id for each in found)))


def _called_in(context: ReadContext, text: str) -> list[Tabular]:
    units, found, start = units_of(text)[:_MOST_WORDS], list[Tabular](), 0
    endings = [[], *map(units_of, ["表", "主表", *context.knowledge.ontology().name_suffixes])]
    while start < len(units):
        for end in range(min(len(units), start + _LONGEST_NAME), start + 1, -1):
            named = [each for ending in endings for each in _few(context, _called(units[start:end] + ending))]
            # Two characters, such as 状态, are too common a word to mean a column.
            if named := [each for each in named if isinstance(each, Table)] or (named if end - start > 2 else []):
                found, start = [*found, *named], end - 1
                break
        start += 1
    return found


def _few(context: ReadContext, key: str) -> list[Tabular]:
    found = [each for each in context.knowledge.under(key, Tabular) if context.view.is_in_focus(each.scopes)]
    return found if len(found) <= _MOST_NAMESAKES else [each for each in found if isinstance(each, Table)]


def _called(units: list[str]) -> str:
    return f"#called {' '.join(units)}"
