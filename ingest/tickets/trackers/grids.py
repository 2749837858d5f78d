"""Reads CSV and xlsx as rows of text under a header, wherever the header is and whatever separates the cells.

csv.Sniffer is not used: it judges by all rows, and the free text of tickets is full of commas and quotes.
"""

import csv
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from io import BytesIO
from itertools import islice
from typing import NamedTuple

from graph.errors import BadInput
from ingest.tickets.trackers.rows import Source, shown
from ingest.tickets.trackers.vocabulary import Header, plain

_SEPARATORS = ",;\t|，；"
_HEADER_WITHIN = 50
# A workbook unpacks to ten or twenty times its size. One that is made to can reach a thousand times.
_MOST_EXPANSION = 100
_MIN_BUDGET, _MAX_BUDGET = 5_000_000, 500_000_000
_MOST_ROWS = 1_100_000
_MOST_CELLS = 50_000_000
# A description can hold a whole log, and the default is 128 KB.
csv.field_size_limit(2**31 - 1)


class Line(NamedTuple):
    place: str
    cells: list[str]
    fault: str | None = None


class Sheet(NamedTuple):
    header: Header
    lines: list[Line]


@dataclass
class _SizeBudget:
    size: int
    used: int = 0

    def take(self, size: int) -> None:
        self.used += size
        if self.used > self.size:
            raise BadInput(f"it unpacks to more than {self.size:,} bytes; save it as CSV, or split it")


def csv_sheet(text: str, source: Source) -> Sheet | None:
    lines = [each + "\n" for each in text.split("\n")]
    # Only the header decides, since a description has more commas than a row has semicolons.
    found = {each: _find_header(_csv_lines(lines[: 20 * _HEADER_WITHIN], each), source) for each in _SEPARATORS}
    sizes = {each: len(header[1].columns) for each, header in found.items() if header}
    return _sheet(list(_csv_lines(lines, max(sizes, key=sizes.__getitem__))), source) if sizes else None


def xlsx_sheets(content: bytes, source: Source) -> list[Sheet]:
    sheets = {title: (_sheet(lines, source), lines) for title, lines in _workbook(content) if lines}
    if not sheets:
        raise BadInput("it is empty")
    found = [sheet for sheet, _ in sheets.values() if sheet]
    for title, (sheet, lines) in sheets.items():
        if not sheet:
            source.skip(f"sheet {title}", no_header(", ".join(lines[0].cells)), is_fault=not found)
    return found


def no_header(first_line: str) -> str:
    return (
        "no row names the columns of tickets: a title, and an id, a description, a status or a date. "
        f"It starts with {shown(first_line)}"
    )


def _find_header(lines: Iterable[Line], source: Source) -> tuple[int, Header] | None:
    headers = (Header.of(each.cells) for each in islice(lines, _HEADER_WITHIN))
    fitting = [each for each in enumerate(headers) if each[1].holds_tickets(trusting=bool(source.options.format))]
    return max(fitting, key=lambda each: len(each[1].columns), default=None)


def _sheet(lines: list[Line], source: Source) -> Sheet | None:
    if not (found := _find_header(lines, source)):
        return None
    at, header = found
    width, names = len(header.names), list(map(plain, header.names))
    if width * len(lines) > _MOST_CELLS:
        raise BadInput(f"a table may have {_MOST_CELLS:,} cells at most; split it")
    sheet, source.has_rows = Sheet(header, []), source.has_rows or bool(lines[at + 1 :])
    for line in lines[at + 1 :]:
        if line.fault:
            source.skip(line.place, line.fault)
        elif any(line.cells[width:]):  # ZenTao ends each row with an empty cell more.
            reason = f"it has {len(line.cells)} cells and the header {width}; put quotes around a cell with a separator"
            source.skip(line.place, reason)
        elif not all(plain(cell) == name for cell, name in zip(line.cells, names, strict=False)):
            sheet.lines.append(line)
    return sheet


def _csv_lines(lines: list[str], separator: str) -> Iterator[Line]:
    """Strictly, since a quote that is never closed would otherwise swallow the rows after it without a word."""
    position, patience = 0, 5 * len(lines)
    while position < len(lines):
        start = position
        reader = csv.reader(_from(lines, start), delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                if any(cells := [each.strip() for each in cells]):
                    yield Line(f"line {position + 1}", cells)
                position = start + reader.line_num
            return
        except csv.Error:
            # Each fault may have been read to the file's end.
            if (patience := patience - (start + reader.line_num - position)) < 0:
                yield Line(f"line {position + 1}", [], "too many quotes are not closed; the rest was not read")
                return
            yield _loosely(lines[position], f"line {position + 1}", separator)
            position += 1


def _from(lines: list[str], start: int) -> Iterator[str]:
    return map(lines.__getitem__, range(start, len(lines)))


def _loosely(line: str, place: str, separator: str) -> Line:
    """A line that is whole by itself, with a space or a word after a closing quote."""
    if line.count('"') % 2:
        return Line(place, [], "a quote is not closed, or one inside a cell is not doubled")
    return Line(place, [each.strip() for each in next(csv.reader([line], delimiter=separator, skipinitialspace=True))])


def _workbook(content: bytes) -> list[tuple[str, list[Line]]]:
    from openpyxl import load_workbook

    budget = _SizeBudget(min(max(_MOST_EXPANSION * len(content), _MIN_BUDGET), _MAX_BUDGET))
    try:
        with zipfile.ZipFile(BytesIO(content)) as archive:
            _SizeBudget(budget.size).take(sum(each.file_size for each in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):
            book, sheets = load_workbook(BytesIO(content), read_only=True, data_only=True), []
            for sheet in book.worksheets:
                # Some writers state a wrong size, which would cut the rows.
                sheet.reset_dimensions()
                sheets.append((sheet.title, list(_xlsx_lines(sheet.title, sheet.iter_rows(values_only=True), budget))))
        return sheets
    except BadInput:
        raise
    except Exception as error:
        # A damaged workbook raises whatever its zip, XML and number parsers do.
        raise BadInput(f"it is a zip archive but no xlsx workbook that can be read ({type(error).__name__})") from error


def _xlsx_lines(title: str, rows: Iterable[tuple[object, ...]], budget: _SizeBudget) -> Iterator[Line]:
    """Counts against the budget, since one far cell implies many empty ones, and many cells can share one long text."""
    for number, row in enumerate(rows, 1):
        if number > _MOST_ROWS:
            raise BadInput(f"a sheet may have {_MOST_ROWS:,} rows at most; split it")
        budget.take(1 + len(row) + sum(len(each) for each in row if isinstance(each, str)))
        if row and any(cells := ["" if each is None else _cell_text(each) for each in row]):
            yield Line(f"sheet {title}, row {number}", cells)


def _cell_text(value: object) -> str:
    if isinstance(value, datetime):
        # A fraction of a day is no exact number of seconds.
        return (value + timedelta(milliseconds=500)).isoformat(timespec="seconds")
    if isinstance(value, int | float) and abs(value) >= 1e15:
        return f"{value:E}"  # A spreadsheet keeps 15 digits, so this is not the number that was typed.
    return str(value).replace("_x000D_", "\r").replace("\r\n", "\n").replace("\r", "\n").strip()
