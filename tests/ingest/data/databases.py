"""Small real databases, and the verdicts on them."""

import sqlite3
from contextlib import closing
from datetime import date, timedelta

import duckdb
import psycopg

from graph.model.data import End, Ground, Join, Thresholds
from graph.model.join_verdicts import judge
from ingest.data.catalog import read_catalog
from ingest.data.database import literal, quoted
from ingest.data.search import DEFAULTS, find_joins
from ingest.data.sources import connect


class Maker:
    def __init__(self, name, folder, new_postgres):
        self.name = name
        self.location = new_postgres() if new_postgres else str(folder / f"数据 #1%.{name}")

    def run(self, *statements):
        script = ";".join(statements)
        if self.name == "sqlite":
            with closing(sqlite3.connect(self.location)) as connection:
                connection.executescript(f"pragma synchronous = off; {script}")
        elif self.name == "duckdb":
            with duckdb.connect(self.location) as connection:
                connection.execute(script)
        else:
            with psycopg.connect(self.location) as connection:
                connection.execute(script.encode())
        return self.location

    def make(self, tables):
        """From each table's columns, which hold their values."""
        return self.run(*(sql for name, columns in tables.items() for sql in _statements(name, columns)))


def _statements(name, columns):
    types = {int: "bigint", float: "double precision", date: "date", str: "text"}
    kinds = [types[type(next(each for each in values if each is not None))] for values in columns.values()]
    layout = ", ".join(f"{quoted(column)} {kind}" for column, kind in zip(columns, kinds, strict=True))
    yield f"create table {quoted(name)} ({layout})"
    rows = (", ".join(map(_sql, row)) for row in zip(*columns.values(), strict=True))
    yield f"insert into {quoted(name)} values ({'), ('.join(rows)})"


def _sql(value):
    return "null" if value is None else literal(str(value)) if isinstance(value, str | date) else repr(value)


def ids(count):
    return list(range(1, count + 1))


def cycle(keys, rows):
    return [keys[index % len(keys)] for index in range(rows)]


def days(count, *, each):
    return [date(2025, 1, 1) + timedelta(index // each) for index in range(count * each)]


def join(child, parent, kind):
    ends = [End(table=end.rpartition(".")[0], columns=(end.rpartition(".")[2],)) for end in (child, parent)]
    return Join(child=ends[0], parent=ends[1], grounds=[Ground(kind=kind)])


def survey_of(location, known=(), thresholds: Thresholds = DEFAULTS):
    with connect(str(location)) as database:
        survey = find_joins(database, read_catalog(database).tables, known, thresholds=thresholds)
    assert not survey.unmeasured
    return survey


def grades(location, known=(), thresholds: Thresholds = DEFAULTS):
    return {str(each.join): judge(each, thresholds).grade for each in survey_of(location, known, thresholds).joins}


def verified(location, known=()):
    return {join for join, grade in grades(location, known).items() if grade == "verified"}


def catalog_of(*locations):
    with connect(*map(str, locations)) as database:
        return read_catalog(database)
