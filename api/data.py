"""The commands on tables and joins, each as one function."""

from collections.abc import Callable

from graph.access import Caller
from graph.govern.desk import Desk
from graph.render.joins import sql_checked_text
from graph.retrieve.data.listing import list_joins, list_tables
from graph.retrieve.reading import Reading
from graph.wire.data import Thresholds
from graph.wire.govern import Ingested
from graph.wire.joins import Joins, JoinsRequest, SqlChecked, SqlCheckRequest, Tables, TablesRequest
from graph.wire.reads import ReadRequest
from graph.wire.schemas import DataPlan, DataPlanRequest, SchemaUpload
from ingest.schemas.intake import plan_measuring, store_upload

_Open = Callable[[Caller, ReadRequest], Reading]


class DataService:
    def __init__(self, desk: Desk, reading: _Open, listing: _Open, thresholds: Thresholds) -> None:
        self._desk = desk
        self._reading = reading
        self._listing = listing
        self._thresholds = thresholds

    def plan(self, caller: Caller, request: DataPlanRequest) -> DataPlan:
        return plan_measuring(self._desk, caller, request, self._thresholds)

    def ingest(self, caller: Caller, request: SchemaUpload) -> Ingested:
        return store_upload(self._desk, caller, request, self._thresholds)

    def tables(self, caller: Caller, request: TablesRequest) -> Tables:
        return list_tables(self._listing(caller, request), request)

    def joins(self, caller: Caller, request: JoinsRequest) -> Joins:
        return list_joins(self._listing(caller, request), request)

    def check(self, caller: Caller, request: SqlCheckRequest) -> SqlChecked:
        from graph.retrieve.data.checking import check_sql  # the parser is slow to import

        answer = check_sql(self._reading(caller, request), request)
        answer.report = sql_checked_text(answer, request.max_chars)
        return answer
