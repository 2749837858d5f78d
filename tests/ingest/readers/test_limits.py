import subprocess
import sys

from tests.ingest.readers.table import READERS, ingested
from tests.ingest.trackers.test_tables import workbook
from tests.service import LAUNCHER


def test_every_excess_is_answered_under_caps_on_memory_and_cpu():
    command = [sys.executable, "-m", "tests.ingest.readers.excesses"]
    done = subprocess.run(command, cwd=LAUNCHER.parent, capture_output=True, text=True)
    assert done.stdout.splitlines()[-1:] == ["all were answered"], (done.returncode, done.stderr)


def test_a_workbook_that_repeats_itself_is_within_the_limits():
    rows = [[number, "Total is wrong", "Open", "It adds twice. " * 40] for number in range(1, 301)]
    assert len(ingested("a.xlsx", workbook(bugs=[["ID", "Title", "Status", "Description"], *rows]))) == 300


def test_a_query_of_sixty_joins_is_within_the_limits():
    joins = "".join(f" left join t{n + 1} on t{n + 1}.parent_id = t{n}.id" for n in range(60))
    (upload,) = ingested("a.sql", f"select * from t0{joins} cross join a cross join b".encode())
    assert len(upload.described.joins) == 60


def test_a_chain_of_a_hundred_calls_is_within_the_limits():
    parsed, links = READERS["code"].read("a.ts", b"function f() {}\nf()" + b".b()" * 100)
    assert (parsed.error_lines, [each.target for each in links.links]) == ((), ["f"])


def test_a_table_of_too_many_columns_is_named(monkeypatch):
    monkeypatch.setattr("ingest.data.schemas.draft._MOST_COLUMNS", 2)
    assert "2 columns at most" in ingested("a.sql", b"create table a (x int, y int, z int)")[-1].reason
