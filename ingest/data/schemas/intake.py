"""Stores schemas, metrics and what a database measured, through the governed path, in one revision."""

from collections import Counter
from collections.abc import Sequence

from graph.govern.changes import Changes
from graph.govern.data.joins import judge_joins, proposed_joins, state_joins
from graph.govern.data.tables import Namespace, describe_tables, keep_reconciliation
from graph.govern.extraction import SourceUpdater
from graph.govern.writer import Writer
from graph.model import data
from graph.model.access import Caller
from graph.model.extraction import Extraction
from graph.model.govern import Altered, Ingested
from graph.model.parts import with_refs
from graph.model.records import Claim, Relation
from graph.model.schemas import DataPlan, DataPlanRequest, Schema, SchemaUpload
from graph.model.table_names import ALL_JOINS
from graph.model.tables import Table
from graph.query.data.finding import BEST_FIRST
from graph.query.statements import shown
from ingest.sources.intake import apply_extraction, scope_of


def store_schema(
    changes: Changes, updater: SourceUpdater, scope: str, schema: Schema, metrics: Sequence[Extraction]
) -> Namespace:
    describe_tables(changes, scope, schema)
    names = Namespace(changes, scope)
    state_joins(names, schema)

    def placed(ref: str) -> str:
        table, _, column = ref.rpartition(".")
        found = names.column(table, column) or names.table(ref)
        return found.id if found else ref

    updater.take([with_refs(each, placed) for each in metrics])
    return names


def store_upload(writer: Writer, caller: Caller, upload: SchemaUpload, thresholds: data.Thresholds) -> Ingested:
    upload = writer.without_erased(upload)
    scope = scope_of(writer, caller, upload.repo, upload.checkout)
    caller.require("ingester", [scope])
    results: list[Altered] = []

    def work(changes: Changes, updater: SourceUpdater) -> None:
        names = store_schema(changes, updater, scope, upload.described, upload.metrics)
        results.clear()
        if measured := upload.measured:
            judge_joins(names, measured, thresholds)
            for each in measured.reconciliations:
                if claim := changes.seen(keep_reconciliation(names, measured.source, each)):
                    results.append(Altered(id=claim.id, change="checked", after=shown(changes, claim)))
        grades = Counter(each.grade_at(changes.moment) for each in _joins(changes, scope))
        if counts := ", ".join(f"{grades[each]:,} {each}" for each in BEST_FIRST if grades[each]):
            label = "joins" if upload.measured else "joins so far"
            changes.notes.append(f"{label} in {scope}: {counts}; see `lorebase joins`")

    result = apply_extraction(writer, caller, scope, work, sent=upload)
    read = len(upload.described.tables)
    findings = result.findings if upload.metrics else None
    return result.model_copy(update={"read": read, "tables": read, "changes": results, "findings": findings})


def plan_measuring(writer: Writer, caller: Caller, request: DataPlanRequest, thresholds: data.Thresholds) -> DataPlan:
    scope = scope_of(writer, caller, request.repo, request.checkout)
    caller.require("ingester", [scope])
    changes = writer.changes(caller, writer.sources.store.ledger.revision())
    states = (each.join for each in _joins(changes, scope) if each.join)
    joins = [data.Join(child=each.child, parent=each.parent, grounds=each.all_grounds) for each in states]
    claims = (each for each in changes.live(Claim) if each.scopes == [scope])
    tables = (each for each in changes.live(Table) if each.scope == scope)
    return DataPlan(
        repo=scope,
        thresholds=thresholds,
        joins=[*joins, *proposed_joins(changes, scope)],
        reconciliations=[each.reconciled.asked for each in claims if each.reconciled],
        comments={each.name: _comments(each) for each in tables},
    )


def _joins(changes: Changes, scope: str) -> list[Relation]:
    found = changes.under(ALL_JOINS, Relation)
    return [each for each in found if each.scope == scope and each.is_live and changes.seen(each.id)]


def _comments(table: Table) -> dict[str, str]:
    written = [each for each in reversed(table.facts) if each.basis != "data"]
    comments = {column.name.casefold(): column.comment for each in written for column in each.columns if column.comment}
    return comments | ({"": table.comment} if table.comment else {})
