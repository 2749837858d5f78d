"""`tables` and `joins`."""

from collections.abc import Sequence
from typing import TypeVar

from graph.errors import NotFound
from graph.model.joins import Joins, JoinsRequest, ListedColumn, ListedJoin, ListedTable, Tables, TablesRequest
from graph.model.records import Relation
from graph.model.table_names import ALL_JOINS
from graph.model.tables import Column, Table
from graph.query.context import ReadContext
from graph.query.data.cards import reasons_of
from graph.query.data.finding import rank, tables_named

T = TypeVar("T")
NO_TABLES = "no table is known; run `lorebase ingest DATABASE`, or index a repo that has DDL or dbt models"


def list_tables(context: ReadContext, request: TablesRequest) -> Tables:
    tables = tables_in_focus(context)
    context.notes += [] if tables else [NO_TABLES]
    listed = [_table(context, each) for each in _first(context, tables, request.limit, "tables")]
    return context.complete(Tables(tables=listed, total=len(tables)))


def list_joins(context: ReadContext, request: JoinsRequest) -> Joins:
    knowledge = context.knowledge
    found = [each for each in knowledge.under(ALL_JOINS, Relation) if context.view.is_in_focus(each.scopes)]
    if request.table:
        if not (wanted := {each.id for each in tables_named(context, request.table)}):
            raise NotFound(f"there is no table {request.table[:200]}; see `lorebase tables`")
        found = [each for each in found if wanted.intersection(each.tables)]
    if retracted := sum(each.is_withdrawn for each in found):
        context.notes.append(f"retracted, and left out: {retracted:,}")
    standing = [each for each in found if each.holds_at(knowledge.moment)]
    joins = [each for each in standing if request.grade in (None, each.grade_at(knowledge.moment))]
    joins.sort(key=lambda each: (rank(knowledge, each), each.sentence.casefold(), each.id))
    context.notes += [] if found or tables_in_focus(context) else [NO_TABLES]
    listed = [_join(context, each) for each in _first(context, joins, request.limit, "joins")]
    return context.complete(Joins(joins=listed, total=len(joins)))


def tables_in_focus(context: ReadContext) -> list[Table]:
    return [each for each in context.knowledge.live(Table) if context.view.is_in_focus(each.scopes)]


def _first(context: ReadContext, found: Sequence[T], limit: int | None, what: str) -> Sequence[T]:
    if limit and len(found) > limit:
        context.notes.append(f"beyond --limit: {len(found) - limit:,} {what}")
    return found[:limit]


def _table(context: ReadContext, table: Table) -> ListedTable:
    columns = (each for each in map(context.knowledge.get, table.columns) if isinstance(each, Column) and each.is_live)
    return ListedTable(
        **table.model_dump(include={"id", "name", "comment", "used_by"}),
        repo=table.scope,
        rows=table.facts[0].rows,
        primary_key=table.primary_key,
        columns=[ListedColumn(id=each.id, **each.facts.model_dump()) for each in columns],
        defined_in=list(dict.fromkeys(path for each in table.facts for path in each.defined_in)),
    )


def _join(context: ReadContext, link: Relation) -> ListedJoin:
    assert link.join and link.scope
    measured = link.join.measured
    return ListedJoin(
        id=link.id,
        repo=link.scope,
        child=str(link.join.child),
        parent=str(link.join.parent),
        grade=link.grade_at(context.knowledge.moment),
        status=link.status,
        reasons=[*filter(None, [link.status_reason]), *reasons_of(link.join)],
        grounds=link.join.all_grounds,
        on=link.join.condition,
        measured_in=measured.source if measured else None,
        figures=measured.figures if measured else None,
        thresholds=measured.thresholds if measured else None,
    )
