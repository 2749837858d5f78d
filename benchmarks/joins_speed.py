"""Times `read_catalog` and `find_joins` on a fact table of ten million rows, against a bare scan of it.

    python -m benchmarks.joins_speed SCRATCH_FOLDER [--rows N] [--postgres URL_OF_AN_EMPTY_DATABASE]

The table has a time and three keys: a clean one, one with 1% orphans, and one written as `WO-0000042` whose parent has
a tenth as many rows. The bare scan is one query that reads every column once. For CSV it includes parsing the file.
"""

import argparse
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import duckdb
import psycopg

from benchmarks.figures import Figures, publish
from graph.model.data import Thresholds
from graph.model.join_verdicts import judge
from ingest.data.catalog import read_catalog
from ingest.data.database import literal
from ingest.data.search import find_joins
from ingest.data.sources import connect

EXPECTED = {"events.customer_id -> customers.id", "events.shop_id -> shops.id", "events.wo_no -> work_orders.id"}
SCAN = (
    "select sum(id % 7 + customer_id % 7 + shop_id % 7), count(case when wo_no != status then 1 end),"
    " count(distinct happened_on) from {}"
)


def statements(rows: int, *, sqlite: bool) -> Iterator[str]:
    def numbers(count: int) -> str:
        if sqlite:
            return f"(with recursive s(n) as (select 1 union all select n + 1 from s limit {count}) select n from s)"
        return f"generate_series(cast(1 as bigint), {count}) s(n)"

    for name, count in (("customers", 100_000), ("shops", 500), ("work_orders", rows // 10)):
        yield f"create table {name} as select n as id, 'name ' || n as name from {numbers(count)}"
    day = "date('2024-01-01', (n % 365) || ' days')" if sqlite else "date '2024-01-01' + cast(n % 365 as integer)"
    yield (
        "create table events as select n as id, n * 7919 % 100000 + 1 as customer_id, n * 31 % 503 + 1 as shop_id,"
        f" 'WO-' || substr(cast(n * 104729 % {rows // 10} + 100000001 as text), 3) as wo_no,"
        f" case n % 3 when 0 then 'open' else 'done' end as status, {day} as happened_on from {numbers(rows)}"
    )


def build(folder: Path, rows: int, postgres: str | None) -> Iterator[tuple[str, str]]:
    with duckdb.connect(folder / "big.duckdb") as connection:
        connection.execute(";".join(statements(rows, sqlite=False)))
        for form in ("parquet", "csv"):
            (folder / form).mkdir()
            for (table,) in connection.execute("show tables").fetchall():
                connection.execute(f"copy {table} to {literal(f'{folder / form / table}.{form}')}")
    yield from (
        ("duckdb", str(folder / "big.duckdb")),
        ("parquet", str(folder / "parquet")),
        ("csv", str(folder / "csv")),
    )
    with closing(sqlite3.connect(folder / "big.sqlite")) as file:
        file.executescript(";".join(statements(rows, sqlite=True)))
    yield "sqlite", str(folder / "big.sqlite")
    if postgres:
        with psycopg.connect(postgres, autocommit=True) as server:
            for statement in (*statements(rows, sqlite=False), "vacuum analyze"):
                server.execute(statement.encode())
        yield "postgresql", postgres


def measure(name: str, location: str) -> Figures:
    started, cpu = time.perf_counter(), time.process_time()
    with connect(location) as database:
        survey = find_joins(database, read_catalog(database).tables)
        checked, cpu = time.perf_counter(), time.process_time() - cpu
        database.rows(SCAN.format(literal(f"{location}/events.csv") if name == "csv" else "events"))
        scanned = time.perf_counter()
    verified = {str(each.join) for each in survey.joins if judge(each, Thresholds()).grade == "verified"}
    if verified != EXPECTED or survey.unmeasured:
        raise SystemExit(f"{name} verified {sorted(verified)}, and left {survey.unmeasured}")
    seconds, scan = checked - started, scanned - checked
    return {
        f"{name} s": seconds,
        f"{name} own CPU s": cpu,
        f"{name} bare scan s": scan,
        f"{name} ratio": seconds / scan,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--postgres")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True)
    figures: Figures = {}
    for name, location in build(arguments.folder, arguments.rows, arguments.postgres):
        figures |= measure(name, location)
    publish(figures, None)


if __name__ == "__main__":
    main()
