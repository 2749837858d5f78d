"""Measures a database on the user's side, so that only names and figures are sent to the service."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from graph.errors import LorebaseError
from graph.model import data
from graph.model.index import Skipped
from graph.model.schemas import (
    ColumnFacts,
    DataPlan,
    MeasuredReconciliation,
    Measurements,
    Schema,
    SchemaUpload,
    StatedJoin,
    TableFacts,
)
from graph.model.table_names import TableNames
from ingest.data.catalog import read_catalog
from ingest.data.database import Database, QueryFailed
from ingest.data.reconciling import reconcile
from ingest.data.search import find_joins


def survey(database: Database, locations: Sequence[str], plan: DataPlan) -> tuple[SchemaUpload, list[Skipped]]:
    """Its tables, its joins, and again every reconciliation that was kept for it."""
    catalog = read_catalog(database)
    names = TableNames(each.name for each in catalog.tables)
    known = [_spelt(each, names) for each in plan.joins]
    found = find_joins(database, list(_commented(catalog.tables, plan)), known, thresholds=plan.thresholds)
    skipped = [Skipped(path=each.subject, reason=each.reason) for each in (*catalog.skipped, *found.unmeasured)]
    measured = Measurements(source=catalog.source, survey=found)
    for asked in (
        each for each in plan.reconciliations if names.find(each.summary.table) and names.find(each.detail.table)
    ):
        try:
            measured.reconciliations = [*measured.reconciliations, _reconciled(database, asked)]
        except (LorebaseError, QueryFailed) as error:
            skipped.append(Skipped(path=f"the reconciliation of {asked.summary.table}", reason=str(error)))
    return SchemaUpload(described=_schema(catalog, locations), measured=measured), skipped


def reconciliation(
    database: Database, locations: Sequence[str], plan: DataPlan, asked: data.Reconciliation
) -> SchemaUpload:
    """Measures one reconciliation. The database's tables are sent too, if the service does not know these two."""
    measured = Measurements(source=database.source, reconciliations=[_reconciled(database, asked)])
    known = TableNames(plan.comments)
    is_known = known.find(asked.summary.table) and known.find(asked.detail.table)
    schema = Schema(origins=[]) if is_known else _schema(read_catalog(database), locations)
    return SchemaUpload(described=schema, measured=measured)


def _reconciled(database: Database, asked: data.Reconciliation) -> MeasuredReconciliation:
    return MeasuredReconciliation(asked=asked, figures=reconcile(database, asked))


def _schema(catalog: data.Catalog, locations: Sequence[str]) -> Schema:
    """The origin of flat files is their folder. If only some of its files are given, the schema is partial."""
    origin, is_whole = catalog.source, not catalog.skipped
    if catalog.engine == "files":
        origin = origin if Path(origin).is_dir() else str(Path(origin).parent)
        is_whole = is_whole and len(locations) == 1 and Path(locations[0]).is_dir()
    tables = [
        TableFacts(
            **table.model_dump(exclude={"columns", "foreign_keys"}),
            origin=origin,
            basis="data",
            complete=True,
            columns=[_column(each, catalog.engine) for each in table.columns],
        )
        for table in catalog.tables
    ]
    grounds = [data.Ground(kind="declared", detail="a foreign key of the database")]
    joins = [
        StatedJoin(
            child=data.End(table=table.name, columns=key.columns), parent=key.parent, grounds=grounds, origin=origin
        )
        for table in catalog.tables
        for key in table.foreign_keys
    ]
    return Schema(origins=[origin], tables=tables, joins=joins, is_partial=not is_whole)


def _column(column: data.Column, engine: data.Engine) -> ColumnFacts:
    """A flat file does not say what may be null."""
    unsaid = {"kind", "nullable"} if engine == "files" else {"kind"}
    return ColumnFacts.model_validate(column.model_dump(exclude=unsaid) | {"type": column.type or None})


def _spelt(join: data.Join, names: TableNames) -> data.Join:
    child, parent = (
        data.End(table=names.find(end.table) or end.table, columns=end.columns) for end in (join.child, join.parent)
    )
    return data.Join(child=child, parent=parent, grounds=join.grounds)


def _commented(tables: Sequence[data.Table], plan: DataPlan) -> Iterator[data.Table]:
    """SQLite and flat files have no comments of their own, and the rules for names read them."""
    known = TableNames(plan.comments)
    for table in (each.model_copy(deep=True) for each in tables):
        comments = plan.comments.get(known.find(table.name) or "", {})
        table.comment = table.comment or comments.get("")
        for column in table.columns:
            column.comment = column.comment or comments.get(column.name.casefold())
        yield table
