"""Loads CSV into DuckDB.

DuckDB's sniffer finds the dialect. No option of it reliably tells a title above the header from a ragged row, or
refuses a file without a header, so that is checked here. Types are chosen from all of a column's values, so that `0042`
and a 20-digit id stay text.
"""

import glob
import gzip
import re
from pathlib import Path
from typing import IO

from graph.errors import TooLarge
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


def load_csv(database: Database, name: str, pieces: list[Path], *, scratch: Path) -> None:
    if not any(piece.stat().st_size for piece in pieces):
        raise QueryFailed("the file is empty")
    try:
        _read(database, pieces)
    except QueryFailed:
        # DuckDB streams a file of any size, but takes only UTF-8 with one kind of line end.
        _read(database, [_recode(piece, scratch / str(number)) for number, piece in enumerate(pieces)])
    names = _header(database)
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


def _is_a_row(names: dict[str, str], types: dict[str, str | None]) -> bool:
    """Whether the header is really a row of values, which must not be stored as names. Years count as names."""
    shapes = dict(_TYPES)
    typed = [(names[column], shapes[kind]) for column, kind in types.items() if kind]
    fits = [re.fullmatch(rf"(?:{shape})(_\d+)?", name) for name, shape in typed if not _UNNAMED.fullmatch(name)]
    return all(fits) and not all(re.fullmatch(r"(19|20)\d\d", name) for name, _ in typed) and bool(fits)


def _type_of(database: Database, column: str) -> str | None:
    value = f"nullif(trim({column}), '')"
    if database.rows(f"select 1 from temp.raw where {value} is not null limit 1"):
        for name, shape in _TYPES:
            fits = f"regexp_full_match({value}, {literal(shape)}) and try_cast({value} as {name}) is not null"
            # Most values are written as DuckDB would write them, which is quicker to tell.
            usual = f"cast(try_cast({column} as {name}) as text) = {column}" if name in _ROUND_TRIPS else "false"
            misfit = f"case when {usual} then false else {value} is not null and not ({fits}) end"
            if not database.rows(f"select 1 from temp.raw where {misfit} limit 1"):
                return name
    return None


def _typed(database: Database, column: str, kind: str | None) -> str:
    if kind:
        return f"try_cast({column} as {kind})" if kind != "boolean" else f"try_cast(trim({column}) as boolean)"
    # A space before every value belongs to the delimiter.
    return (
        column if database.rows(f"select 1 from temp.raw where {column} not like ' %' limit 1") else f"trim({column})"
    )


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
