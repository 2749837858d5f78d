"""DuckDB files, and CSV and Parquet files as the tables of a DuckDB in memory."""

import os
import re
import threading
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from graph.errors import BadInput, Unavailable
from graph.model.data import Column, End, Engine, ForeignKey, Table
from ingest.data.database import Database, QueryFailed, Row, first_line, kind_of, literal, quoted
from ingest.data.delimited import load_csv, path_list
from ingest.data.files import DATA_FILE, data_files, is_parquet

_HERE = "database_name = current_database()"

# How Spark, Hive and DuckDB name the pieces of one table.
_PIECE = re.compile(r"(?:part|data|chunk)[-_.]?\d.*|\d+(?:_\d+)?|[0-9a-f-]{32,}.*", re.IGNORECASE)


class Duck(Database):
    engine: Engine = "duckdb"
    dialect = "duckdb"

    def __init__(self, path: Path | None, *, timeout: float) -> None:
        """Without a path, an empty database in memory that may read files."""
        super().__init__(str(path), timeout=timeout)
        self._scratch = TemporaryDirectory(prefix="lorebase-data-")
        settings: dict[str, str | bool | int | float | list[str]] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": self._scratch.name,
        }
        try:
            self._connection = duckdb.connect(path or ":memory:", read_only=path is not None, config=settings)
        except duckdb.Error as error:
            self._scratch.cleanup()
            if "lock" in str(error).lower() or "different configuration" in str(error):
                raise Unavailable(f"{path} is open in another program. Close it there, or ingest a copy") from error
            raise BadInput(f"{path} cannot be read as a DuckDB database: {first_line(error)}") from error
        self._connection.execute("set enable_progress_bar = false")
        if path:
            # A view in somebody's database could otherwise read any file of this machine.
            self._connection.execute("set enable_external_access = false")

    def rows(self, sql: str) -> list[Row]:
        timer = threading.Timer(self.timeout, self._connection.interrupt)
        timer.start()
        try:
            return self._connection.execute(sql).fetchall()
        except duckdb.InterruptException as error:
            raise self._too_slow() from error
        except duckdb.Error as error:
            raise QueryFailed(first_line(error)) from error
        finally:
            timer.cancel()

    def close(self) -> None:
        self._connection.close()
        self._scratch.cleanup()

    def _register(self, schema: str, table: str) -> str:
        name = super()._register(schema, table)
        # `sales.orders` is ambiguous in a file called sales.duckdb.
        ((catalog,),) = self.rows("""select '"' || replace(current_database(), '"', '""') || '"'""")
        self._relations[name] = f"{catalog}.{self._relations[name]}"
        return name

    def _read_tables(self) -> list[Table]:
        listed = self.rows(
            f"select schema_name, table_name, comment, false from duckdb_tables() where {_HERE} union all select"
            f" schema_name, view_name, comment, true from duckdb_views() where {_HERE} and not internal order by 1, 2"
        )
        tables = {
            (schema, name): Table(name=self._register(schema, name), view=view, comment=comment or None, columns=[])
            for schema, name, comment, view in listed
        }
        for schema, table, name, declared, nullable, default, comment in self.rows(
            "select schema_name, table_name, column_name, data_type, is_nullable, column_default, comment"
            f" from duckdb_columns() where {_HERE} and not internal order by column_index"
        ):
            kind = kind_of(declared)
            tables[schema, table].columns.append(
                Column(name=name, type=declared, kind=kind, nullable=nullable, default=default, comment=comment or None)
            )
        for schema, table, constraint, columns, parent, targets in self.rows(
            "select schema_name, table_name, constraint_type, constraint_column_names, referenced_table,"
            f" referenced_column_names from duckdb_constraints() where {_HERE} order by constraint_index"
        ):
            if constraint == "PRIMARY KEY":
                tables[schema, table].primary_key = tuple(columns)
            elif constraint == "UNIQUE":
                tables[schema, table].unique_keys.append(tuple(columns))
            elif constraint == "FOREIGN KEY":
                end = End(table=self._name(schema, parent), columns=targets)
                tables[schema, table].foreign_keys.append(ForeignKey(columns=columns, parent=end))
        return list(tables.values())


class FlatFiles(Duck):
    engine = "files"

    def __init__(self, paths: list[Path], *, timeout: float) -> None:
        super().__init__(None, timeout=timeout)
        self.source = os.path.commonpath(paths)
        files = dict.fromkeys(file for path in paths for file in (data_files(path) if path.is_dir() else [path]))
        for name, pieces in _by_table(list(files)).items():
            try:
                self._load(name, pieces)
            except (BadInput, OSError, EOFError) as error:
                self._skip(name, str(error), path=str(pieces[0]))
        if not self.tables():
            self.close()
            raise BadInput("; ".join(f"{each.subject} cannot be read: {each.reason}" for each in self.skipped[:5]))

    def _load(self, name: str, pieces: list[Path]) -> None:
        if all(map(is_parquet, pieces)):
            options = f"union_by_name = true, hive_partitioning = {literal(str('=' in pieces[0].parent.name))}"
            self.rows(f"create view {quoted(name)} as from read_parquet({path_list(pieces)}, {options})")
        elif any(map(is_parquet, pieces)):
            raise QueryFailed("its folder mixes CSV and Parquet pieces")
        else:
            load_csv(self, name, pieces, scratch=Path(self._scratch.name))

    def _read_tables(self) -> list[Table]:
        return [table.model_copy(update={"view": False}) for table in super()._read_tables()]


def _by_table(files: list[Path]) -> dict[str, list[Path]]:
    """A file is a table, unless it is one piece of its folder's. Tables of one name are told apart by their paths."""
    pieces: defaultdict[Path, list[Path]] = defaultdict(list)
    for file in files:
        folder, stem = file.parent, DATA_FILE.sub("", file.name)
        while "=" in folder.name:
            folder = folder.parent
        numbered = re.fullmatch(rf"{re.escape(folder.name)}[-_.]\d+", stem)
        pieces[folder if folder != file.parent or numbered or _PIECE.fullmatch(stem) else file].append(file)
    names = {path: DATA_FILE.sub("", path.name) for path in pieces}
    for longer in (lambda path: f"{path.parent.name}.{DATA_FILE.sub('', path.name)}", lambda path: path.name, str):
        uses = Counter(name.lower() for name in names.values())
        names = {path: longer(path) if uses[name.lower()] > 1 else name for path, name in names.items()}
    return {name: pieces[path] for path, name in names.items()}
