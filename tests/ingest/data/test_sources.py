"""Connections read, and only read; the catalog holds no row that it should not."""

import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from graph.errors import BadInput, Unavailable
from graph.model.data import End, ForeignKey
from ingest.data.addresses import split_password
from ingest.data.catalog import read_catalog
from ingest.data.database import QueryFailed
from ingest.data.search import find_joins
from ingest.data.sources import connect, is_data
from tests.ingest.data.databases import Maker, catalog_of, cycle, grades, ids, join, verified

ENDLESS = "with recursive r(n) as (select 1 union all select 1 from r) select count(*) as n from r"


def test_the_catalog_has_types_defaults_and_keys(engine):
    location = engine.run(
        "create table steps (route text, step integer, code text unique, primary key (route, step))",
        "create table runs (id integer primary key, r text, s integer not null default 7,"
        " cost numeric(8, 2), began date, foreign key (r, s) references steps (route, step))",
        "create view late as select id from runs",
        "insert into steps values ('a', 1, 'x')",
        "insert into runs (id, r, s) values (1, 'a', 1), (2, 'a', 1), (3, 'a', 1)",
    )
    late, runs, steps = catalog_of(location).tables
    assert (late.view, late.rows, runs.view, runs.rows) == (True, None, False, 3)
    assert [(each.kind, each.nullable, each.default) for each in runs.columns] == [
        ("integer", False, None),
        ("text", True, None),
        ("integer", False, "7"),
        ("decimal", True, None),
        ("time", True, None),
    ]
    assert (steps.primary_key, steps.unique_keys) == (("route", "step"), [("code",)])
    assert runs.foreign_keys == [ForeignKey(columns=("r", "s"), parent=End(table="steps", columns=("route", "step")))]
    assert grades(location) == {"runs.(r, s) -> steps.(route, step)": "verified"}


def test_any_name_is_only_a_name(engine):
    table, column = 'se"lect; 客户 %s', "o'rder\\ ?.$1"
    location = engine.make({table: {"from": ids(9)}, "p": {column: cycle(ids(9), 30), "r0": ["a"] * 30}})
    given = join("p.x", f"{table}.from", "code")
    given.child = End(table="p", columns=(column,))
    assert verified(location, [given]) == {f"p.{column} -> {table}.from"}


def test_nothing_can_be_written_and_a_slow_query_is_stopped(engine):
    location = engine.make({"t": {"id": ids(3)}})
    with connect(location, timeout=60) as database:
        with pytest.raises(QueryFailed, match=r"read.?only"):
            database.rows("delete from t")
        database.timeout = 0.1
        with pytest.raises(QueryFailed, match=r"more than 0\.1 s"):
            database.rows(ENDLESS)
        database.timeout = 60
        assert database.rows("select count(*) from t") == [(3,)]


def test_a_join_that_fails_is_reported_and_the_rest_are_measured(sqlite):
    sqlite.make({"users": {"id": ids(9)}, "posts": {"user_id": cycle(ids(9), 30)}})
    location = sqlite.run("create view broken as select abs(-9223372036854775807 - id) as n from users")
    with connect(location) as database:
        survey = find_joins(database, read_catalog(database).tables, [join("broken.n", "users.id", "proposed")])
    assert [str(each.join) for each in survey.joins] == ["posts.user_id -> users.id"]
    assert "overflow" in survey.unmeasured[0].reason


def test_only_small_harmless_enumerations_are_kept(engine):
    few = cycle(["alpha", "beta"], 40)
    private = dict.fromkeys(["password", "first_name", "gender", "created_by", "owner", "姓名", "sjh", "c7"], few)
    shapes = {
        "a_type": cycle(["a@b.example"], 40),
        "b_type": cycle(["138-0000-1111"], 40),
        "c_type": [f"v{n}" for n in ids(40)],
    }
    kept = {"status": cycle(["open", "paid"], 40), "user_type": cycle([10, 2], 40)}
    catalog = catalog_of(engine.make({"big": private | shapes | kept, "tiny": {"status": ["only", "only"]}}))
    found = {each.name: each.values for table in catalog.tables for each in table.columns if each.values}
    assert found == {"status": ["open", "paid"], "user_type": ["2", "10"]}


def test_sqlite_with_loose_types_and_a_log_is_read_without_a_trace(sqlite):
    location = sqlite.run(
        "pragma journal_mode = wal; create table users (id integer primary key); create table posts (user_id, t text)",
        "insert into users values (1), (2)",
        "insert into posts values (1, cast(x'bfcdbba7' as text)), ('1', ''), (2, ''), ('', ''), ('2', '')",
    )
    assert verified(location) == {"posts.user_id -> users.id"}
    assert [each.name for each in Path(location).parent.iterdir()] == [Path(location).name]
    with closing(sqlite3.connect(location, isolation_level=None)) as writer:
        writer.execute("insert into users values (3)")
        assert catalog_of(location).tables[1].rows == 3


def test_a_duckdb_view_cannot_read_other_files(tmp_path):
    (tmp_path / "private.csv").write_text("a\n1\n")
    location = Maker("duckdb", tmp_path, None).run(f"create view v as from '{tmp_path}/private.csv'")
    with connect(location) as database, pytest.raises(QueryFailed, match="Permission"):
        database.rows("from v")


def test_postgres_schemas_partitions_and_what_a_user_may_not_read(postgres, tmp_path):
    location = Maker("postgresql", tmp_path, postgres).run(
        *(f"create schema {each}; create table {each}.users (id uuid)" for each in ("crm", "shop")),
        "create table shop.orders (user_id uuid) partition by hash (user_id)",
        "create table shop.orders_0 partition of shop.orders for values with (modulus 1, remainder 0)",
        *(
            f"insert into {each}.users select md5(n::text)::uuid from generate_series(1, 9) n"
            for each in ("crm", "shop")
        ),
        "insert into shop.orders select id from shop.users, generate_series(1, 3)",
        "create table closed (id int); create table fenced (id int); alter table fenced enable row level security",
        "create role reader login password 'p@ss/w:rd'; grant usage on schema crm, shop to reader",
        "grant select on crm.users, shop.users, shop.orders, fenced to reader",
    )
    host = location.rpartition("@")[2]
    catalog = catalog_of(f"postgresql+psycopg2://reader:p@ss/w:rd@{host}")
    assert catalog.source == f"postgresql://reader@{host}"
    assert [each.name for each in catalog.tables] == ["crm.users", "shop.orders", "shop.users"]
    assert [each.subject for each in catalog.skipped] == ["closed", "fenced"]
    assert verified(location) == {"shop.orders.user_id -> shop.users.id"}
    with pytest.raises(Unavailable, match="authentication failed") as refusal:
        catalog_of(f"postgresql://reader:hunter2@{host}")
    assert "hunter2" not in str(refusal.value)


def test_a_server_that_is_down_is_unavailable():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(Unavailable, match="could not connect to postgresql://u@127"):
            catalog_of(f"postgres://u:hunter2@127.0.0.1:{ours.getsockname()[1]}/d")


@pytest.mark.parametrize(
    ("url", "address", "password"),
    [
        ("postgres://u:a%40b@h/d", "postgresql://u@h/d", "a@b"),
        (
            "postgresql://h:5432/d?user=a@b&password=x&sslmode=require",
            "postgresql://h:5432/d?user=a@b&sslmode=require",
            "x",
        ),
        ("postgresql://u@h:5432/d", "postgresql://u@h:5432/d", None),
        ("postgresql://me@corp:x@h:5432/d", "postgresql://me@corp@h:5432/d", "x"),
        ("postgresql://u:x@h/d?application_name=a@b", "postgresql://u@h/d?application_name=a@b", "x"),
        ("postgresql:///d?host=/run/pg", "postgresql:///d?host=/run/pg", None),
    ],
)
def test_a_password_is_split_from_its_address(url, address, password):
    assert split_password(url) == (address, password)


def test_what_is_no_database_is_refused_by_name(tmp_path):
    (tmp_path / "notes.db").write_text("hello")
    (tmp_path / "cut.sqlite").write_bytes(b"SQLite format 3\0" + b"\7" * 200)
    causes = {"notes.db": "is not a SQLite or DuckDB", "cut.sqlite": "cannot be read as", "none.db": "does not exist"}
    for name, cause in {**causes, "": "holds no CSV"}.items():
        with pytest.raises(BadInput, match=cause):
            catalog_of(tmp_path / name)
    with pytest.raises(BadInput, match="cannot connect to mysql"):
        catalog_of("mysql://u:p@h/d")
    assert not is_data(str(tmp_path / "notes.db"))
    assert not (tmp_path / "none.db").exists()
