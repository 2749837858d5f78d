"""Loads CSV into DuckDB.

DuckDB's sniffer finds the dialect. No option of it reliably tells a title above the header from a ragged row, or
refuses a file without a header, so that is checked here. Types are chosen from all of a column's values, so that `0042`
and a 20-digit id stay text. Rows of units and totals are left out, and decimal commas and grouped digits are read.
"""

import glob
import gzip
import re
from collections import Counter
from pathlib import Path
from typing import IO

from graph.errors import TooLarge
from graph.model.data import Unmeasured
from graph.text.phrasing import counted
from ingest.data.database import Database, QueryFailed, literal, quoted
from ingest.text.decoding import Skip, decode

MAX_RECODED_BYTES = 1 << 30

_ROUND_TRIPS = ("bigint", "date", "timestamp")
_MAX_TITLE_ROWS = 10
_UNNAMED = re.compile(r"column\d+")
# `#1001` starts an order number, not a comment.
_DIALECT = "header = true, all_varchar = true, comment = ''"
_OPTIONS = r"union_by_name = true, nullstr = ['', 'NULL', 'null', '\N']"
# A type, and what a value of it looks like. The first that fits a whole column wins.
_TYPES = (
    ("bigint", r"-?(0|[1-9]\d*)"),
    ("double", r"-?(0|[1-9]\d{0,14})?(\.\d+)?([eE][-+]\d+)?|-?\d{1,15}\.0+"),
    ("date", r"\d{4}[-/]\d\d?[-/]\d\d?"),
    ("timestamp", r"\d{4}[-/]\d\d?[-/]\d\d?([ T].*)?"),
    ("boolean", "(?i:true|false)"),
)
_SPACES = "'’ \u00a0\u202f"
_TOTAL = (
    r"(?i)((grand|sub)[ -]?)?totals?( general| général)?|sum|(gesamt|zwischen)?summe|gesamt|totaal|totale|итого"
    "|合计|总计|小计|合計|總計|総計|小計|합계"
)
_UNIT = (
    r"(?i)[(\[（].{1,12}[)\]）]|[^\d\s]{1,5}/[^\d\s]{1,5}|[%€$£¥-]|°[cf]?|[kcmµ]?[gmlswv]|t|h|min|kwh|pcs|[kmg]b"
    "|eur|usd|gbp|chf|cny|rmb|jpy|万?元|个|件|台|吨|units?|单位|einheit"
)


def load_csv(database: Database, name: str, pieces: list[Path], *, scratch: Path) -> None:
    if not any(piece.stat().st_size for piece in pieces):
        raise QueryFailed("the file is empty")
    try:
        _read(database, pieces)
    except QueryFailed:
        # DuckDB streams a file of any size, but takes only UTF-8 with one kind of line end.
        _read(database, [_recode(piece, scratch / str(number)) for number, piece in enumerate(pieces)])
    names = _header(database)
    _drop_units_and_totals(database, name, list(names))
    _respell_numbers(database, list(names), is_semicolon=b";" in _head(pieces[0]).partition(b"\n")[0])
    types = {column: _type_of(database, column) for column in names}
    if _is_a_row(names, types):
        raise QueryFailed("its first row holds values, not names; add a header row")
    typed = ", ".join(f"{_typed(database, column, types[column])} as {quoted(names[column])}" for column in names)
    filled = " or ".join(f"{column} is not null" for column in names)
    database.rows(f"create table memory.main.{quoted(name)} as select {typed} from temp.raw where {filled}")
    database.rows("drop table temp.raw")


def path_list(paths: list[Path]) -> str:
    return f"[{', '.join(literal(glob.escape(str(path))) for path in paths)}]"


def _read(database: Database, files: list[Path]) -> None:
    if any(b"\0" in _head(each) for each in files):
        raise QueryFailed("it is not text")  # DuckDB would read UTF-16 as UTF-8 with NULs.
    sniffed = f"select Delimiter, SkipRows, len(Columns) from sniff_csv({path_list(files[:1])}[1], {_DIALECT})"
    ((delimiter, skipped, width),) = database.rows(sniffed)
    lines = _head(files[0]).decode(errors="replace").splitlines()
    # Faced with a ragged row, DuckDB reads each line as one cell, or takes the rows above it for a title.
    one_cell = width == 1 and re.search(r"[,;\t|]", lines[skipped] if skipped < len(lines) else "")
    cells = (sum(bool(cell.strip()) for cell in line.split(delimiter)) for line in lines[:skipped])
    if one_cell or any(count > max(1, width // 2) for count in cells):
        raise QueryFailed("its rows have different numbers of cells")
    options = f"{_DIALECT}, {_OPTIONS}, hive_partitioning = {'=' in files[0].parent.name}"
    database.rows(f"create or replace temp table raw as from read_csv({path_list(files)}, {options})")


def _header(database: Database) -> dict[str, str]:
    """Each loaded column, quoted, with its name. A spreadsheet may have a title above the real header."""
    columns = [row[0] for row in database.rows("describe temp.raw")]
    named = sum(not _UNNAMED.fullmatch(column) for column in columns)
    if 2 * named <= len(columns) + 1 and named < len(columns):
        top = database.rows(f"select rowid, * from temp.raw order by rowid limit {_MAX_TITLE_ROWS}")
        for number, *cells in top:
            if sum(map(bool, cells)) > max(1, named):
                if any(re.fullmatch(shape, cell or "-") for cell in cells for _, shape in _TYPES):
                    break
                database.rows(f"delete from temp.raw where rowid <= {number}")
                return {quoted(column): (cell or column).strip() for column, cell in zip(columns, cells, strict=True)}
    return {quoted(column): column for column in columns}


def _drop_units_and_totals(database: Database, table: str, columns: list[str]) -> None:
    """A row of totals has a label and then only numbers. One of units comes first, and has nothing else."""
    label = f"rtrim(trim(coalesce({', '.join(columns)})), ':：')"
    totals = database.rows(f"select rowid, * from temp.raw where regexp_full_match({label}, {literal(_TOTAL)})")
    dropped = {
        number: "totals"
        for number, *cells in totals
        if (figures := [each for each in cells if each and each.strip()][1:])
        and all(re.fullmatch(rf"-?[\d.,{_SPACES}]+", each.strip()) for each in figures)
    }
    top = database.rows("select rowid, * from temp.raw order by rowid limit 2")
    units = [(a.strip(), b or "") for a, b in zip(top[0][1:], top[1][1:], strict=True) if a] if top[1:] else []
    if all(re.fullmatch(_UNIT, unit) for unit, _ in units) and any(re.match(r" *-?\d", below) for _, below in units):
        dropped[top[0][0]] = "units"
    if dropped:
        database.rows(f"delete from temp.raw where rowid in ({', '.join(map(str, dropped))})")
    for what, count in Counter(dropped.values()).items():
        database.skipped.append(Unmeasured(subject=table, reason=f"{counted(count, 'row')} of {what}: not data"))


def _respell_numbers(database: Database, columns: list[str], *, is_semicolon: bool) -> None:
    """Rewrites `1.234,50` and `1,234.50` as `1234.50`.

    What `1,234` or `1.234` means is decided by the file's other numbers, or else by its delimiter.
    """

    def fits(column: str, point: str, groups: str) -> bool:
        shape = rf"-?(0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}([{groups}{_SPACES}]\d{{3}}){{1,4}})([{point}]\d+)?|"
        return not _any_row(database, f"not regexp_full_match(trim({column}), {literal(shape)})")

    # A column of plain integers would be read to its end twice, so one without a separator is passed over.
    marked = [each for each in columns if _any_row(database, f"regexp_matches({each}, {literal(f'[.,{_SPACES}]')})")]
    readings = {each: {point for point, groups in (".,", ",.") if fits(each, point, groups)} for each in marked}
    told = {next(iter(points)) for points in readings.values() if len(points) == 1}
    usual = told.pop() if len(told) == 1 else "," if is_semicolon else "."
    for column, points in readings.items():
        point = usual if usual in points else next(iter(points), None)
        marks = f"[{_SPACES},.]" if point == "," else f"[{_SPACES},]"
        if point and _any_row(database, f"regexp_matches(trim({column}), {literal(marks)})"):
            digits = f"regexp_replace({column}, {literal(marks.replace(point, ''))}, '', 'g')"
            database.rows(f"update temp.raw set {column} = replace({digits}, ',', '.')")


def _any_row(database: Database, condition: str) -> bool:
    return bool(database.rows(f"select 1 from temp.raw where {condition} limit 1"))


def _is_a_row(names: dict[str, str], types: dict[str, str | None]) -> bool:
    """Whether the header is really a row of values, which must not be stored as names. Years count as names."""
    shapes = dict(_TYPES)
    typed = [(names[column], shapes[kind]) for column, kind in types.items() if kind]
    fits = [re.fullmatch(rf"(?:{shape})(_\d+)?", name) for name, shape in typed if not _UNNAMED.fullmatch(name)]
    return all(fits) and not all(re.fullmatch(r"(19|20)\d\d", name) for name, _ in typed) and bool(fits)


def _type_of(database: Database, column: str) -> str | None:
    value = f"nullif(trim({column}), '')"
    if _any_row(database, f"{value} is not null"):
        for name, shape in _TYPES:
            fits = f"regexp_full_match({value}, {literal(shape)}) and try_cast({value} as {name}) is not null"
            # Most values are written as DuckDB would write them, which is quicker to tell.
            usual = f"cast(try_cast({column} as {name}) as text) = {column}" if name in _ROUND_TRIPS else "false"
            misfit = f"case when {usual} then false else {value} is not null and not ({fits}) end"
            if not _any_row(database, misfit):
                return name
    return None


def _typed(database: Database, column: str, kind: str | None) -> str:
    if kind:
        return f"try_cast({column} as {kind})" if kind != "boolean" else f"try_cast(trim({column}) as boolean)"
    # A space before every value belongs to the delimiter.
    return column if _any_row(database, f"{column} not like ' %'") else f"trim({column})"


def _open(path: Path) -> IO[bytes] | gzip.GzipFile:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _head(path: Path) -> bytes:
    with _open(path) as file:
        return file.read(1 << 20)


def _recode(path: Path, folder: Path) -> Path:
    with _open(path) as file:
        data = file.read(MAX_RECODED_BYTES + 1)
    if len(data) > MAX_RECODED_BYTES:
        raise TooLarge("a CSV file over 1 GB must be UTF-8 with one kind of line end; convert it")
    text = decode(data)
    if isinstance(text, Skip):
        raise QueryFailed("it is not text")
    target = folder.joinpath(*(part for part in path.parent.parts if "=" in part), "recoded.csv")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(re.sub(r"(?m)^ +$", "", text), encoding="utf-8", newline="")
    return target
