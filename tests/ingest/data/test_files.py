import gzip

import duckdb
import pytest

from graph.errors import BadInput
from ingest.data.sources import connect
from tests.ingest.data.databases import catalog_of, cycle, ids, verified

ORDERS = "订单编号,客户编号,状态\n" + "".join(
    f"{n},{n % 5 + 1:04},{'已付款' if n % 2 else '已取消'}\n" for n in ids(30)
)


@pytest.mark.parametrize(
    "saved",
    [
        ORDERS.encode(),
        ORDERS.replace("\n", "\r\n").encode("utf-8-sig"),
        ORDERS.replace("\n", "\r\n", 9).encode(),
        ORDERS.replace(",", ";").encode("gbk"),
        ORDERS.replace(",", "\t").encode("utf-16"),
        ORDERS.encode("utf-16-be"),
        ("sep=;\n" + ORDERS.replace(",", ";")).encode(),
        ("三月订单,,\n,,\n" + ORDERS + ",,\n\n  \n").encode(),
        ORDERS.replace(",", ", ").encode(),
    ],
    ids=["plain", "bom", "mixed line ends", "gbk", "utf-16", "no bom", "excel hint", "title", "spaces"],
)
def test_a_csv_is_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "订单 [1]'s.csv").write_bytes(saved)
    (table,) = catalog_of(tmp_path).tables
    assert (table.name, table.rows) == ("订单 [1]'s", 30)
    assert [(each.name, each.kind) for each in table.columns] == [
        ("订单编号", "integer"),
        ("客户编号", "text"),
        ("状态", "text"),
    ]
    assert table.columns[2].values == ["已付款", "已取消"]


def test_long_ids_keep_every_digit_and_exported_floats_are_ids(tmp_path):
    long = [f"2025030100000000000{n:02}" for n in ids(20)]
    (tmp_path / "orders.csv").write_text("\n".join(["id", *long]))
    (tmp_path / "shops.tsv.gz").write_bytes(gzip.compress(b"id\tname\n1\ta\n2\tb\n"))
    rows = (f"{order},{shop}" for order, shop in zip(long * 3, cycle(["1.0", "2.0", "", "NULL"], 60), strict=True))
    (tmp_path / "lines.csv").write_text("\n".join(["order_id,shop_id", *rows]))
    assert verified(tmp_path) == {"lines.order_id -> orders.id", "lines.shop_id -> shops.id"}


def test_the_pieces_of_a_folder_are_one_table(tmp_path):
    with duckdb.connect() as connection:
        orders = "select range % 5 as user_id, date '2025-01-01' + (range % 3 * 20)::int as dt from range(30)"
        connection.execute(f"copy ({orders}) to '{tmp_path}/orders' (format parquet, partition_by dt)")
        connection.execute(f"copy (select range as id from range(5)) to '{tmp_path}/users.parquet'")
    tables = catalog_of(tmp_path).tables
    assert [(each.name, each.rows, len(each.columns)) for each in tables] == [("orders", 30, 2), ("users", 5, 1)]
    assert verified(tmp_path) == {"orders.user_id -> users.id"}


def test_files_of_one_name_stay_apart(tmp_path):
    for folder in ("crm", "shop"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "users.csv").write_text("id\n1\n")
    assert [each.name for each in catalog_of(tmp_path).tables] == ["crm.users", "shop.users"]


def test_a_broken_file_is_skipped_aloud(tmp_path):
    broken = {
        "binary.csv": bytes(range(256)),
        "cut.parquet": b"PAR1 and no more",
        "empty.csv": b"",
        "ragged.csv": b"a,b\n1,2\n3,4,secret\n5,6\n",
        "short header.csv": b"a,b\n1,secret,x\n3,secret,y\n",
        "without header.csv": b"1,secret\n2,b\n",
    }
    for name, content in {"good.csv": b"a,b\n1,2\n", **broken}.items():
        (tmp_path / name).write_bytes(content)
    catalog = catalog_of(tmp_path)
    assert [each.name for each in catalog.tables] == ["good"]
    assert [each.subject for each in catalog.skipped] == [str(tmp_path / name) for name in broken]
    assert "secret" not in catalog.model_dump_json()
    with pytest.raises(BadInput, match=r"empty\.csv cannot be read: the file is empty"):
        catalog_of(tmp_path / "empty.csv")


@pytest.mark.parametrize(
    ("saved", "skipped"),
    [
        ("id;total;count\n1;1.010,50;1.200\n2;4,25;3\n", []),
        ('id,total,count\n1,"1,010.50","1,200"\n2,4.25,3\n', []),
        ('id,total,count\n1,"1\u00a0010,5","1.200"\n2,"4,25",3\n', []),
        ("id;total;count\n1;1'010.50;1'200\n2;4.25;3\n", []),
        ("id,total,count\n1,1010.50,1200\n2,4.25,3\nTotal:,1014.75,\n", ["1 row of totals: not data"]),
        ("id;total;count\n;EUR;[pcs]\n1;1010,5;1200\n2;4,25;3\n", ["1 row of units: not data"]),
    ],
)
def test_numbers_as_spreadsheets_write_them(tmp_path, saved, skipped):
    (tmp_path / "orders.csv").write_text(saved)
    with connect(str(tmp_path)) as database:
        assert database.rows("from orders order by id") == [(1, 1010.5, 1200), (2, 4.25, 3)]
        assert [each.reason for each in database.skipped] == skipped


def test_rows_and_values_that_only_look_like_those(tmp_path):
    (tmp_path / "firms.csv").write_text("name,town,version,share\nM,Rome,1.2.3,1.250\nTotal,Paris,1.200.1,2.500\n")
    with connect(str(tmp_path)) as database:
        assert database.rows("from firms") == [("M", "Rome", "1.2.3", 1.25), ("Total", "Paris", "1.200.1", 2.5)]
