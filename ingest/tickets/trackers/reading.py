"""Reads an export or a webhook payload of any tracker into deliveries. A new tracker is added to `_READERS`."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, TypeGuard, get_args

from graph.errors import BadInput
from graph.model.files import ReadOptions
from graph.model.index import Skipped
from graph.model.ticket import Delivery, Tracker
from ingest.text.decoding import decode
from ingest.tickets.trackers import github, gitlab, jira, objects
from ingest.tickets.trackers.documents import is_json, json_rows
from ingest.tickets.trackers.grids import Sheet, csv_sheet, no_header, xlsx_sheets
from ingest.tickets.trackers.rows import Row, Source, clean, shown
from ingest.tickets.trackers.table import read_sheets
from ingest.tickets.trackers.xml_exports import is_xml_export, xml_rows


class Read(NamedTuple):
    deliveries: list[Delivery]
    skipped: list[Skipped]
    notes: list[str]
    faults: int  # how many of the skipped are wrong, and not left out on purpose
    notices: list[Delivery]  # of tickets and comments that are confidential or deleted
    has_rows: bool  # under a header of tickets, even if none could be read


class _Reader(NamedTuple):
    recognises: Callable[[dict[str, Any]], bool]
    read: Callable[[list[Row], Source], Iterator[Delivery]]


# A JSON object goes to the first that recognises it.
_READERS: dict[Tracker, _Reader] = {
    "gitlab": _Reader(gitlab.recognises, gitlab.read),
    "jira": _Reader(jira.recognises, jira.read),
    "zentao": _Reader(objects.is_zentao, partial(objects.read, tracker="zentao")),
    "tapd": _Reader(objects.is_tapd, partial(objects.read, tracker="tapd")),
    "github": _Reader(github.recognises, github.read),
    "table": _Reader(lambda _: True, partial(objects.read, tracker="table")),
}
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def read_tickets(name: str, content: bytes, **options: Any) -> Read:
    """`options` are those of ReadOptions, such as `format`. What cannot be read is named among the skipped."""
    source, deliveries = Source(name, ReadOptions(**options)), []
    try:
        for each in _deliveries(content, source):
            deliveries.append(Delivery.model_validate(_cleaned(each.model_dump())))
    except BadInput as error:
        source.skip("", str(error))
    return Read(deliveries, source.skipped, source.notes, source.faults, source.notices, source.has_rows)


def _is_tracker(name: str) -> TypeGuard[Tracker]:
    return name in get_args(Tracker)


def _deliveries(content: bytes, source: Source) -> Iterator[Delivery]:
    tracker = source.options.format
    if tracker is not None and not _is_tracker(tracker):
        raise BadInput(f"{tracker} is no format of tickets")
    if content.startswith(_OLD_OFFICE):
        raise BadInput("it is an old .xls workbook, or has a password; save it as plain .xlsx or CSV")
    if content.startswith(b"PK\x03\x04"):
        return read_sheets(xlsx_sheets(content, source), source, tracker=tracker)
    text = decode(content)
    if not isinstance(text, str) or not text.strip():
        raise BadInput("it is empty" if isinstance(text, str) else f"it is {text.reason}")
    if is_xml_export(text):
        rows, tracker = xml_rows(text)
        return objects.read(rows, source, tracker=tracker)
    if is_json(text):
        return _from_json(json_rows(text, source), source, tracker)
    return read_sheets([_csv(text, source)], source, tracker=tracker)


def _from_json(rows: list[Row], source: Source, tracker: Tracker | None) -> Iterator[Delivery]:
    by_tracker = defaultdict(list)
    for row in rows:
        if failure := _failure(row.fields):
            source.skip(row.place, f"it is a tracker's error reply: {shown(failure)}")
        else:
            by_tracker[tracker or next(each for each in _READERS if _READERS[each].recognises(row.fields))].append(row)
    for each, its_rows in by_tracker.items():
        yield from _READERS[each].read(its_rows, source)


def _failure(fields: dict[str, Any]) -> str | None:
    names = ("message", "errorMessages", "error")
    if fields.keys() <= {*names, "errors", "status", "documentation_url"}:
        return next((str(fields[name]) for name in names if fields.get(name)), None)
    return None


def _csv(text: str, source: Source) -> Sheet:
    if sheet := csv_sheet(text, source):
        return sheet
    raise BadInput(no_header(text.lstrip().partition("\n")[0]))


def _cleaned(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _cleaned(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_cleaned(each) for each in value]
    return clean(value) if isinstance(value, str) else value
